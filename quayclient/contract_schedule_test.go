package quayclient

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startAt has a zone and a fraction, neither of which Quay takes.
var startAt = time.Date(2098, 1, 1, 4, 30, 0, 5e8, time.FixedZone("", 2*60*60))

const startAtJSON = `, "sync_start_date": "2098-01-01T02:30:00Z"`

func mirrorDue(date string) answer {
	return literal(200, `{"sync_status": "CANCEL", "root_rule": {"rule_kind": "tag_glob_csv"}, "sync_start_date": `+date+`}`)
}

func syncRepositoryMirror(ctx context.Context, c *Client) (any, error) {
	return nil, c.SyncRepositoryMirror(ctx, "o", "app")
}

var scheduleContracts = []contract{
	{
		name: "CreateRepositoryMirror with a start",
		call: func(ctx context.Context, c *Client) (any, error) {
			mirror := repoMirror
			mirror.StartAt = startAt
			return nil, c.CreateRepositoryMirror(ctx, "o", "app", mirror, upstream)
		},
		script: []exchange{
			{"GET /api/v1/organization/o/robots/bot", "", recorded("repository-mirror-sync", 1)},
			{"POST /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + startAtJSON + credentialsJSON + "}", recorded314("repository-mirror-sync", 5)},
		},
	},
	{
		name: "UpdateRepositoryMirror with a start",
		call: func(ctx context.Context, c *Client) (any, error) {
			mirror := repoMirror
			mirror.StartAt = startAt
			return nil, c.UpdateRepositoryMirror(ctx, "o", "app", mirror, nil)
		},
		script: []exchange{
			readIdleMirror,
			{"PUT /api/v1/repository/o/app/mirror", "{" + repoMirrorJSON + timeoutJSON + startAtJSON + "}", recorded("repository-mirror-sync", 9)},
			{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror", 16)},
		},
	},
	{
		name: "CreateOrganizationMirror with a start",
		call: func(ctx context.Context, c *Client) (any, error) {
			mirror := orgMirror
			mirror.StartAt = startAt
			return nil, c.CreateOrganizationMirror(ctx, "o", mirror, upstream)
		},
		script: []exchange{
			{"POST /api/v1/organization/o/mirror", "{" + orgMirrorJSON + startAtJSON + credentialsJSON + "}", recorded("organization-mirror-sync", 4)},
		},
	},
	{
		name: "UpdateOrganizationMirror with a start",
		call: func(ctx context.Context, c *Client) (any, error) {
			mirror := orgMirror
			mirror.StartAt = startAt
			return nil, c.UpdateOrganizationMirror(ctx, "o", mirror, nil)
		},
		script: []exchange{{"PUT /api/v1/organization/o/mirror", "{" + orgMirrorJSON + startAtJSON + "}", recorded("organization-mirror-sync", 5)}},
	},
	{
		name: "SyncRepositoryMirror",
		call: syncRepositoryMirror,
		script: []exchange{
			{"GET /api/v1/repository/o/app/mirror", "", recorded("repository-mirror-sync", 8)},
			{"POST /api/v1/repository/o/app/mirror/sync-now", "", recorded("repository-mirror-sync", 12)},
		},
	},
	{
		name: "SyncRepositoryMirror gives a cancelled mirror a date first",
		call: syncRepositoryMirror,
		script: []exchange{
			{"GET /api/v1/repository/o/app/mirror", "", mirrorDue("null")},
			{"PUT /api/v1/repository/o/app/mirror", `{"sync_start_date": "2000-01-01T00:00:00Z"}`, recorded("repository-mirror-sync", 7)},
			{"POST /api/v1/repository/o/app/mirror/sync-now", "", recorded("repository-mirror-sync", 12)},
		},
	},
	{
		name:   "SyncOrganizationMirror",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.SyncOrganizationMirror(ctx, "o") },
		script: []exchange{{"POST /api/v1/organization/o/mirror/sync-now", "", recorded("organization-mirror-sync", 7)}},
	},
}

func TestNextSyncIsReadWithFractionsOrAsNone(t *testing.T) {
	for date, want := range map[string]time.Time{
		`"2098-01-01T02:30:00.500000Z"`: startAt.UTC(),
		"null":                          {},
	} {
		mirror, err := scripted(t, exchange{answer: mirrorDue(date)}).GetRepositoryMirror(t.Context(), "o", "app")
		require.NoError(t, err)
		assert.Equal(t, want, mirror.Status.NextSync)
	}
}

func TestSyncThatBeginsAfterTheReadIsNotTakenForAMissingMirror(t *testing.T) {
	client := scripted(t, exchange{answer: recorded("repository-mirror-sync", 8)}, exchange{answer: recorded("repository-mirror-sync", 15)})
	assertKind(t, ErrSyncInProgress, client.SyncRepositoryMirror(t.Context(), "o", "app"))
}
