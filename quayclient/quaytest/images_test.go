package quaytest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const day = 24 * time.Hour

func TestTheTimeMachineHoldsImagesForTheTagExpiration(t *testing.T) {
	for name, tt := range map[string]struct {
		expiration string
		deleted    []string
		untagged   int
	}{
		"longer than their age":  {"604800", []string{"v1"}, 1},
		"shorter than their age": {"86400", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{})
			require.NoError(t, quay.PushTag("acme", "web", "v1"))
			require.NoError(t, quay.PushByDigest("admin", "acme", "web"))
			do(t, quay, "DELETE "+web+"/tag/v1", "PUT "+acme+` {"tag_expiration_s":`+tt.expiration+"}")
			quay.Advance(2 * day)
			quay.CollectGarbage()

			repo := snapshot(t, quay).Repositories["web"]
			assert.Equal(t, tt.deleted, repo.DeletedTags)
			assert.Equal(t, tt.untagged, repo.UntaggedImages)
		})
	}
}

func TestPruningByAgeSparesYoungAndImmutableTags(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	do(t, quay, "POST "+web+`/autoprunepolicy/ {"method":"creation_date","value":"1w"}`, "POST "+web+`/immutabilitypolicy/ {"tagPattern":"release"}`)
	require.NoError(t, quay.PushTag("acme", "web", "old"))
	require.NoError(t, quay.PushTag("acme", "web", "release"))
	quay.Advance(2 * day)
	require.NoError(t, quay.PushTag("acme", "web", "young"))
	quay.Advance(6 * day)

	require.NoError(t, quay.RunPruner("acme"))
	assert.Equal(t, []string{"release", "young"}, snapshot(t, quay).Repositories["web"].Tags)
}

func TestARobotThatIsCreatedAgainHasAnotherCreationTime(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	assert.Contains(t, do(t, quay, "GET "+acme+"/robots"), "03:04:05")
	assert.Contains(t, do(t, quay, "DELETE "+acme+"/robots/ci", "PUT "+acme+"/robots/ci", "GET "+acme+"/robots"), "03:04:06")
}
