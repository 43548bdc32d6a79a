package quayclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// There is no way to delete a mirror: a DELETE of this route deletes the repository "{repo}/mirror".
const repoMirrorRoute = repoRoute + "/mirror"

const defaultMirrorTimeoutSeconds = 300

// RepositoryMirror has Quay copy tags from another repository. It needs FEATURE_REPO_MIRROR.
type RepositoryMirror struct {
	MirrorSettings
	// ExternalReference is the source, as host[:port]/path.
	ExternalReference string
	// Tags holds at least one glob. Quay keeps their order.
	Tags           []string
	UnsignedImages bool
	// Architectures limits the sync to some of "amd64", "arm64", "ppc64le" and "s390x". It needs Quay 3.17 and
	// FEATURE_SPARSE_INDEX. Quay keeps the order. No limit reads as nil; in an update, nil leaves the limit as
	// it is, and an empty list lifts it.
	Architectures []string
	// StartAt is only written, in whole seconds, and reads back as Status.NextSync. Zero means now for a new
	// mirror, and leaves the schedule of an existing one.
	StartAt time.Time
	Status  MirrorStatus
}

type repoMirrorFields struct {
	mirrorFields
	Reference string `json:"external_reference"`
	Timeout   int64  `json:"skopeo_timeout_interval,omitempty"`
	Rule      struct {
		Kind string   `json:"rule_kind"`
		Tags []string `json:"rule_value"`
	} `json:"root_rule"`
}

type architectureFields struct {
	// Architectures is nil in the reply of a Quay that has no such filter.
	Architectures []string `json:"architecture_filter"`
}

type repoMirrorReply struct {
	repoMirrorFields
	mirrorStatusFields
	architectureFields
}

func (r repoMirrorReply) complete() bool { return r.SyncStatus != "" && r.Rule.Kind != "" }

type repoMirrorBody struct {
	repoMirrorFields
	*mirrorCredentialFields
	Start string `json:"sync_start_date,omitempty"`
}

func (m RepositoryMirror) body(credentials *RegistryCredentials) repoMirrorBody {
	fields := repoMirrorFields{mirrorFields: m.fields(), Reference: m.ExternalReference, Timeout: m.TimeoutSeconds}
	fields.Config.UnsignedImages = &m.UnsignedImages
	fields.Rule.Kind, fields.Rule.Tags = "tag_glob_csv", m.Tags
	return repoMirrorBody{repoMirrorFields: fields, mirrorCredentialFields: credentials.mirrorFields(), Start: syncDate(m.StartAt)}
}

// GetRepositoryMirror returns a repository's mirror, or nil if it has none. It is nil too when the feature
// is off, which only GetConfig can tell.
func (c *Client) GetRepositoryMirror(ctx context.Context, org, repo string) (*RepositoryMirror, error) {
	got, err := fetch[repoMirrorReply](ctx, c, get(repoMirrorRoute, org, repo))
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &RepositoryMirror{
		MirrorSettings: got.settings(got.Timeout), ExternalReference: got.Reference, Tags: got.Rule.Tags,
		UnsignedImages: orZero(got.Config.UnsignedImages), Status: got.status(),
		Architectures: append([]string(nil), got.Architectures...),
	}, nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// CreateRepositoryMirror sets up a mirror whose first sync is due at StartAt, puts the repository in the
// state "MIRROR", and gives the robot write access. It takes two requests, or three from Quay 3.15.
// Architectures take up to three more; if Quay refuses them, the mirror is left switched off.
func (c *Client) CreateRepositoryMirror(ctx context.Context, org, repo string, mirror RepositoryMirror, credentials RegistryCredentials) error {
	if len(mirror.Architectures) == 0 {
		return c.postRepositoryMirror(ctx, org, repo, mirror, credentials)
	}
	// A POST whose filter Quay refuses or ignores still makes a mirror, which would copy every architecture.
	off := mirror
	off.Enabled = false
	if err := c.postRepositoryMirror(ctx, org, repo, off, credentials); err != nil {
		return err
	}
	stored, err := c.idleMirror(ctx, org, repo)
	if err != nil {
		return err
	}
	if err := c.filterArchitectures(ctx, org, repo, stored.Architectures, mirror.Architectures); err != nil || !mirror.Enabled {
		return err
	}
	return c.switchRepositoryMirror(ctx, org, repo, true)
}

func (c *Client) postRepositoryMirror(ctx context.Context, org, repo string, mirror RepositoryMirror, credentials RegistryCredentials) error {
	r := post(repoMirrorRoute, org, repo)
	// A POST that fails on the robot leaves a stray rule, which swallows every later change of the tags.
	robot, ours := strings.CutPrefix(mirror.Robot, org+"+")
	if !ours {
		return r.fail(0, nil, fmt.Sprintf("not sent: the robot must be named %s+NAME, not %.80q", org, mirror.Robot))
	}
	if _, err := c.GetRobot(ctx, org, robot); errors.Is(err, ErrNotFound) {
		return r.fail(0, nil, fmt.Sprintf("not sent: the robot %s does not exist", mirror.Robot))
	} else if err != nil {
		return err
	}

	// Try without the timeout first: Quay 3.14 fails on that field in the same harmful way. Later versions require it, and refuse without harm.
	body := mirror.body(&credentials)
	body.Start, body.Timeout = cmp.Or(body.Start, startNow()), 0
	err := c.write(ctx, r.withBody(body, mirror.secrets(&credentials)...))
	if failure, ok := errors.AsType[*APIError](err); !ok || failure.Status != http.StatusBadRequest || !strings.Contains(failure.Message, "required property") {
		return err
	}
	body.Timeout = cmp.Or(mirror.TimeoutSeconds, defaultMirrorTimeoutSeconds)
	return c.write(ctx, r.withBody(body, mirror.secrets(&credentials)...))
}

// UpdateRepositoryMirror replaces a mirror's settings and reads them back. Nil credentials are left as they
// are, and empty ones are cleared. It gives the robot write access, and leaves the repository's state alone.
// It fails with ErrSyncInProgress during a sync. If Quay refuses the architectures, nothing changes.
func (c *Client) UpdateRepositoryMirror(ctx context.Context, org, repo string, mirror RepositoryMirror, credentials *RegistryCredentials) error {
	before, err := c.idleMirror(ctx, org, repo)
	if err != nil {
		return err
	}
	if mirror.Architectures != nil {
		if err := c.filterArchitectures(ctx, org, repo, before.Architectures, mirror.Architectures); err != nil {
			return err
		}
	}
	r := put(repoMirrorRoute, org, repo).withBody(mirror.body(credentials), mirror.secrets(credentials)...)
	if err := c.write(ctx, r); err != nil {
		return err
	}
	stored, err := fetch[repoMirrorReply](ctx, c, get(repoMirrorRoute, org, repo))
	if err != nil {
		return err
	}
	// Quay drops the first proxy key that a mirror is ever given.
	if stored.settings(0).Proxy != mirror.Proxy {
		if stored.status().Running(time.Now()) {
			return syncInProgress(r)
		}
		if err := c.write(ctx, r); err != nil {
			return err
		}
	}
	if !slices.Equal(stored.Rule.Tags, mirror.Tags) {
		return r.fail(0, nil, "Quay accepted the new tags but kept the old ones, as it does for good once an attempt "+
			"to create this repository's mirror has failed; only a new repository takes other tags")
	}
	return nil
}

// filterArchitectures sends the filter in a request of its own, because a PUT that fails on it has already
// switched the mirror on. An older Quay, whose stored filter is nil, would accept the filter and drop it.
func (c *Client) filterArchitectures(ctx context.Context, org, repo string, stored, wanted []string) error {
	if slices.Equal(stored, wanted) {
		return nil
	}
	r := put(repoMirrorRoute, org, repo).withBody(architectureFields{wanted})
	if stored == nil {
		return r.fail(0, nil, "not sent: a filter on architectures needs Quay 3.17 and FEATURE_SPARSE_INDEX")
	}
	return c.write(ctx, r)
}

// SetRepositoryMirrorConnection sets only how a mirror reaches its source: Insecure, Proxy, UnsignedImages and, unless they are nil, the credentials.
// Unlike UpdateRepositoryMirror, it gives the robot no access. It fails with ErrSyncInProgress during a sync.
func (c *Client) SetRepositoryMirrorConnection(ctx context.Context, org, repo string, mirror RepositoryMirror, credentials *RegistryCredentials) error {
	if _, err := c.idleMirror(ctx, org, repo); err != nil {
		return err
	}
	return c.write(ctx, put(repoMirrorRoute, org, repo).withBody(struct {
		Config mirrorConfig `json:"external_registry_config"`
		*mirrorCredentialFields
	}{mirror.body(nil).Config, credentials.mirrorFields()}, mirror.secrets(credentials)...))
}

// DisableRepositoryMirror stops the scheduled syncs and changes nothing else. It fails with ErrSyncInProgress during a sync.
func (c *Client) DisableRepositoryMirror(ctx context.Context, org, repo string) error {
	if _, err := c.idleMirror(ctx, org, repo); err != nil {
		return err
	}
	return c.switchRepositoryMirror(ctx, org, repo, false)
}

func (c *Client) switchRepositoryMirror(ctx context.Context, org, repo string, on bool) error {
	return c.write(ctx, put(repoMirrorRoute, org, repo).withBody(struct {
		Enabled bool `json:"is_enabled"`
	}{on}))
}

// SyncRepositoryMirror asks for a sync now, keeps the schedule, and frees a mirror that is stuck. It fails with ErrSyncInProgress
// during a sync. Quay syncs on request even a mirror that is switched off, if the repository's state is "MIRROR".
func (c *Client) SyncRepositoryMirror(ctx context.Context, org, repo string) error {
	// Quay answers 404 both without a mirror and during a sync, so only a read tells the two apart.
	stored, err := c.idleMirror(ctx, org, repo)
	if err != nil {
		return err
	}
	if stored.status().Stuck(time.Now()) {
		if err := c.write(ctx, post(repoMirrorRoute+"/sync-cancel", org, repo)); err != nil {
			return err
		}
	}
	// A cancelled sync leaves no date, and without one Quay fails to end the next sync.
	if stored.NextSync == "" {
		err := c.write(ctx, put(repoMirrorRoute, org, repo).withBody(struct {
			Start string `json:"sync_start_date"`
		}{startNow()}))
		if err != nil {
			return err
		}
	}
	r := post(repoMirrorRoute+"/sync-now", org, repo)
	if err = c.write(ctx, r); errors.Is(err, ErrNotFound) {
		return syncInProgress(r)
	}
	return err
}

// idleMirror reads a mirror that is about to be changed, and fails during a sync. A PUT then would take the
// mirror from Quay's worker, which goes on syncing but can never say that it has finished.
func (c *Client) idleMirror(ctx context.Context, org, repo string) (repoMirrorReply, error) {
	r := get(repoMirrorRoute, org, repo)
	stored, err := fetch[repoMirrorReply](ctx, c, r)
	if err == nil && stored.status().Running(time.Now()) {
		err = syncInProgress(r)
	}
	return stored, err
}

func syncInProgress(r request) error { return r.fail(0, ErrSyncInProgress, "the mirror is syncing") }
