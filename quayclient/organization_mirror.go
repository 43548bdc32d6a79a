package quayclient

import (
	"cmp"
	"context"
	"time"
)

const orgMirrorRoute = orgRoute + "/mirror"

// OrganizationMirror has Quay copy the repositories of another registry's namespace. It needs Quay 3.17
// and FEATURE_ORG_MIRROR.
type OrganizationMirror struct {
	MirrorSettings
	// RegistryType is "quay" or "harbor". An update cannot change it.
	RegistryType string
	// RegistryURL includes the scheme.
	RegistryURL string
	Namespace   string
	// Public is the visibility of the repositories that the mirror creates.
	Public bool
	// RepositoryFilters holds globs; without any, every repository is copied.
	RepositoryFilters []string
	// StartAt is only written, in whole seconds, and reads back as Status.NextSync. Zero means now for a new
	// mirror, and leaves the schedule of an existing one.
	StartAt time.Time
	Status  MirrorStatus
}

type orgMirrorFields struct {
	mirrorFields
	Type       string   `json:"external_registry_type"`
	URL        string   `json:"external_registry_url"`
	Namespace  string   `json:"external_namespace"`
	Visibility string   `json:"visibility"`
	Filters    []string `json:"repository_filters"`
	Timeout    int64    `json:"skopeo_timeout,omitempty"`
}

type orgMirrorReply struct {
	orgMirrorFields
	mirrorStatusFields
}

func (r orgMirrorReply) complete() bool { return r.Type != "" && r.URL != "" }

type orgMirrorBody struct {
	orgMirrorFields
	*mirrorCredentialFields
	Start string `json:"sync_start_date,omitempty"`
}

func (m OrganizationMirror) body(credentials *RegistryCredentials) orgMirrorBody {
	return orgMirrorBody{mirrorCredentialFields: credentials.mirrorFields(), Start: syncDate(m.StartAt), orgMirrorFields: orgMirrorFields{
		mirrorFields: m.fields(), Type: m.RegistryType, URL: m.RegistryURL, Namespace: m.Namespace,
		Visibility: visibility(m.Public), Filters: append([]string{}, m.RepositoryFilters...), Timeout: m.TimeoutSeconds,
	}}
}

// GetOrganizationMirror returns the organization's mirror, or nil if it has none.
func (c *Client) GetOrganizationMirror(ctx context.Context, org string) (*OrganizationMirror, error) {
	got, err := fetch[orgMirrorReply](ctx, c, get(orgMirrorRoute, org))
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &OrganizationMirror{
		MirrorSettings: got.settings(got.Timeout), RegistryType: got.Type, RegistryURL: got.URL, Namespace: got.Namespace,
		Public: got.Visibility == visibility(true), RepositoryFilters: got.Filters, Status: got.status(),
	}, nil
}

// CreateOrganizationMirror sets up a mirror whose first sync is due at StartAt. The organization must have
// no repository, proxy cache or immutability policy.
func (c *Client) CreateOrganizationMirror(ctx context.Context, org string, mirror OrganizationMirror, credentials RegistryCredentials) error {
	body := mirror.body(&credentials)
	body.Start = cmp.Or(body.Start, startNow())
	return c.write(ctx, post(orgMirrorRoute, org).withBody(body, mirror.secrets(&credentials)...))
}

// UpdateOrganizationMirror replaces the mirror's settings. Nil credentials are left as they are, and empty
// ones are cleared. It does a running sync no harm. Whatever the source and the filters, an organization's mirror deletes
// no tag and no repository; it only overwrites the tags that the source has too.
func (c *Client) UpdateOrganizationMirror(ctx context.Context, org string, mirror OrganizationMirror, credentials *RegistryCredentials) error {
	return c.write(ctx, put(orgMirrorRoute, org).withBody(mirror.body(credentials), mirror.secrets(credentials)...))
}

// SyncOrganizationMirror asks for a sync now, from which Quay then counts the intervals. It fails with
// ErrSyncInProgress until the last sync has dealt with every repository. A mirror that is switched off takes
// the request, and syncs once it is switched on.
func (c *Client) SyncOrganizationMirror(ctx context.Context, org string) error {
	return c.write(ctx, post(orgMirrorRoute+"/sync-now", org))
}

// DeleteOrganizationMirror removes the mirror. Its repositories stay, in the state "NORMAL", and keep a new
// mirror from being created. A running sync stops after the tag that it is copying.
func (c *Client) DeleteOrganizationMirror(ctx context.Context, org string) error {
	return c.write(ctx, del(orgMirrorRoute, org))
}
