package quayclient

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func mirrorOf(architectures []string) RepositoryMirror {
	mirror := repoMirror
	mirror.Architectures = architectures
	return mirror
}

func updateArchitectures(architectures []string) func(context.Context, *Client) (any, error) {
	return func(ctx context.Context, c *Client) (any, error) {
		return nil, c.UpdateRepositoryMirror(ctx, "o", "app", mirrorOf(architectures), nil)
	}
}

const getMirror, putMirror = "GET /api/v1/repository/o/app/mirror", "PUT /api/v1/repository/o/app/mirror"

var (
	putOtherSettings  = exchange{putMirror, "{" + repoMirrorJSON + timeoutJSON + "}", recorded("repository-mirror", 12)}
	readOtherSettings = exchange{getMirror, "", recorded("repository-mirror", 16)}
	mirrorOffJSON     = strings.Replace(repoMirrorJSON, `"is_enabled": true`, `"is_enabled": false`, 1)
)

var architectureContracts = []contract{
	{
		name:   "GetRepositoryMirror with architectures",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRepositoryMirror(ctx, "o", "app") },
		script: []exchange{{getMirror, "", recorded("mirror-architectures", 21)}},
		want: &RepositoryMirror{
			MirrorSettings:    MirrorSettings{Enabled: true, Robot: "o+bot", IntervalSeconds: 3600, TimeoutSeconds: 300},
			ExternalReference: "registry.example.test/app", Tags: []string{"latest"}, Architectures: []string{"arm64", "amd64"},
			Status: MirrorStatus{SyncStatus: "NEVER_RUN", NextSync: recordedStart},
		},
	},
	{
		name: "CreateRepositoryMirror switches the mirror on once it has its architectures",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateRepositoryMirror(ctx, "o", "app", mirrorOf([]string{"arm64"}), upstream)
		},
		script: []exchange{
			{"GET /api/v1/organization/o/robots/bot", "", recorded("mirror-architectures", 1)},
			{"POST /api/v1/repository/o/app/mirror", "{" + mirrorOffJSON + firstSyncJSON + credentialsJSON + "}", recorded("mirror-architectures", 3)},
			{"POST /api/v1/repository/o/app/mirror", "{" + mirrorOffJSON + firstSyncJSON + credentialsJSON + timeoutJSON + "}", recorded("mirror-architectures", 4)},
			{getMirror, "", recorded("mirror-architectures", 5)},
			{putMirror, `{"architecture_filter": ["arm64"]}`, recorded("mirror-architectures", 8)},
			{putMirror, `{"is_enabled": true}`, recorded("repository-mirror", 19)},
		},
	},
	{
		name: "UpdateRepositoryMirror sends the architectures first",
		call: updateArchitectures([]string{"arm64"}),
		script: []exchange{
			{getMirror, "", recorded("mirror-architectures", 7)},
			{putMirror, `{"architecture_filter": ["arm64"]}`, recorded("mirror-architectures", 8)},
			putOtherSettings, readOtherSettings,
		},
	},
	{
		name: "UpdateRepositoryMirror clears the architectures",
		call: updateArchitectures([]string{}),
		script: []exchange{
			{getMirror, "", recorded("mirror-architectures", 10)},
			{putMirror, `{"architecture_filter": []}`, recorded("mirror-architectures", 13)},
			putOtherSettings, readOtherSettings,
		},
	},
	{
		name:   "UpdateRepositoryMirror does not send the architectures that are there",
		call:   updateArchitectures([]string{"arm64"}),
		script: []exchange{{getMirror, "", recorded("mirror-architectures", 10)}, putOtherSettings, readOtherSettings},
	},
	{
		name:   "UpdateRepositoryMirror has no architectures to clear on Quay 3.14",
		call:   updateArchitectures([]string{}),
		script: []exchange{{getMirror, "", recorded314("mirror-architectures", 5)}, putOtherSettings, readOtherSettings},
	},
}

func TestRefusedArchitecturesNeverSwitchAMirrorOn(t *testing.T) {
	unfiltered := exchange{getMirror, "", recorded("mirror-architectures", 5)}
	for complaint, refusal := range map[string][]exchange{
		"needs Quay 3.17":               {{getMirror, "", recorded314("mirror-architectures", 5)}},
		"requires FEATURE_SPARSE_INDEX": {unfiltered, {answer: recorded("mirror-architectures-off", 5)}},
		"Invalid architectures":         {unfiltered, {answer: recorded("mirror-architectures", 11)}},
	} {
		t.Run(complaint, func(t *testing.T) {
			mirror := mirrorOf([]string{"riscv64"})
			created := []exchange{{answer: recorded("mirror-architectures", 1)}, {answer: recorded("mirror-architectures", 4)}}
			for _, err := range []error{
				scripted(t, append(created, refusal...)...).CreateRepositoryMirror(t.Context(), "o", "app", mirror, upstream),
				scripted(t, refusal...).UpdateRepositoryMirror(t.Context(), "o", "app", mirror, nil),
			} {
				assertKind(t, nil, err)
				require.ErrorContains(t, err, complaint)
			}
		})
	}
}
