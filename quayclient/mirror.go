package quayclient

import (
	"time"
)

// MirrorSettings is what repository mirrors and organization mirrors have in common. It is comparable.
type MirrorSettings struct {
	Enabled bool
	// Robot pushes the images. It is the full name, "org+name", of a robot of the same organization.
	Robot           string
	IntervalSeconds int64
	// TimeoutSeconds bounds one copy. When written, 0 means Quay's default or the present value. A repository
	// mirror needs 300 or more, and reads 0 before Quay 3.15, which has no such setting.
	TimeoutSeconds int64
	// Insecure allows plain HTTP and any certificate at the source.
	Insecure bool
	Proxy    MirrorProxy
}

// MirrorProxy is the proxy environment of a sync.
type MirrorProxy struct {
	HTTPProxy, HTTPSProxy, NoProxy string
}

// MirrorStatus is what Quay only reports about a mirror. It is ignored in writes.
type MirrorStatus struct {
	// SyncStatus is "NEVER_RUN", "SYNC_NOW", "SYNCING", "SUCCESS", "FAIL" or "CANCEL".
	SyncStatus string
	// Username is that of the stored credentials. The password cannot be read.
	Username string
	// NextSync is when the next sync is due, in UTC, or zero if none is. After a sync Quay moves it by whole
	// intervals, plus a fraction of a second.
	NextSync time.Time
	// SyncExpires is when Quay gives up on the running sync, in UTC, or zero. A repository's sync has 12 hours.
	SyncExpires time.Time
}

const (
	syncing = "SYNCING"
	syncNow = "SYNC_NOW"
)

// Running reports whether a sync may still be writing and deleting tags.
func (s MirrorStatus) Running(now time.Time) bool { return s.SyncStatus == syncing && !s.Stuck(now) }

// Stuck reports whether the status is "SYNCING" past SyncExpires, because the worker died or the mirror was edited
// during the sync. Quay does not sync such a repository again before SyncRepositoryMirror frees it.
func (s MirrorStatus) Stuck(now time.Time) bool {
	return s.SyncStatus == syncing && !s.SyncExpires.IsZero() && now.After(s.SyncExpires)
}

// mirrorFields are the fields that both kinds of mirror read and write under the same names.
type mirrorFields struct {
	Enabled  bool         `json:"is_enabled"`
	Robot    string       `json:"robot_username"`
	Interval int64        `json:"sync_interval"`
	Config   mirrorConfig `json:"external_registry_config"`
}

type mirrorConfig struct {
	VerifyTLS      *bool `json:"verify_tls"`
	UnsignedImages *bool `json:"unsigned_images,omitempty"`
	// All keys are always sent, because only a null clears one.
	Proxy struct {
		HTTP  *string `json:"http_proxy"`
		HTTPS *string `json:"https_proxy"`
		No    *string `json:"no_proxy"`
	} `json:"proxy"`
}

type mirrorStatusFields struct {
	SyncStatus string `json:"sync_status"`
	Username   string `json:"external_registry_username"`
	NextSync   string `json:"sync_start_date"`
	Expires    string `json:"sync_expiration_date"`
}

func (f mirrorStatusFields) status() MirrorStatus {
	next, _ := time.Parse(time.RFC3339, f.NextSync)   // It is null after a cancelled sync.
	expires, _ := time.Parse(time.RFC3339, f.Expires) // It is null between syncs.
	return MirrorStatus{SyncStatus: f.SyncStatus, Username: f.Username, NextSync: next, SyncExpires: expires}
}

// mirrorCredentialFields is embedded by pointer, so that both keys are sent or neither.
type mirrorCredentialFields struct {
	Username *string `json:"external_registry_username"`
	Password *string `json:"external_registry_password"`
}

func (s MirrorSettings) fields() mirrorFields {
	out := mirrorFields{Enabled: s.Enabled, Robot: s.Robot, Interval: s.IntervalSeconds, Config: mirrorConfig{VerifyTLS: new(!s.Insecure)}}
	proxy := &out.Config.Proxy
	proxy.HTTP, proxy.HTTPS, proxy.No = nullable(s.Proxy.HTTPProxy), nullable(s.Proxy.HTTPSProxy), nullable(s.Proxy.NoProxy)
	return out
}

func (f mirrorFields) settings(timeoutSeconds int64) MirrorSettings {
	proxy := f.Config.Proxy
	return MirrorSettings{
		Enabled: f.Enabled, Robot: f.Robot, IntervalSeconds: f.Interval, TimeoutSeconds: timeoutSeconds,
		Insecure: f.Config.VerifyTLS != nil && !*f.Config.VerifyTLS,
		Proxy:    MirrorProxy{HTTPProxy: orZero(proxy.HTTP), HTTPSProxy: orZero(proxy.HTTPS), NoProxy: orZero(proxy.No)},
	}
}

// secrets lists what an error must not show. A proxy's URL can hold a password.
func (s MirrorSettings) secrets(credentials *RegistryCredentials) []string {
	return []string{orZero(credentials).Password, s.Proxy.HTTPProxy, s.Proxy.HTTPSProxy}
}

func (c *RegistryCredentials) mirrorFields() *mirrorCredentialFields {
	if c == nil {
		return nil
	}
	return &mirrorCredentialFields{Username: nullable(c.Username), Password: nullable(c.Password)}
}

// syncDate writes a time in the only form that Quay takes, and the zero time as "".
func syncDate(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05Z")
}

func startNow() string { return syncDate(time.Now()) }

func orZero[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}
