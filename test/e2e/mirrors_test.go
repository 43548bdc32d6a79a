package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func TestAMirrorStartsWhenToldAndSyncsOnRequest(t *testing.T) {
	for name, c := range map[string]struct {
		flag, spec string
		status     func(*space) quayclient.MirrorStatus
	}{
		"of a repository": {"REPO_MIRROR", `quayRepositories: [{name: web, mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: sync, startAt: %q}}]`,
			func(s *space) quayclient.MirrorStatus {
				return got(s.quay.Client.GetRepositoryMirror(s.Context(), s.name, "web"))(s).Status
			}},
		"of an organization": {"ORG_MIRROR", `quayMirror: {type: quay, url: "https://` + upstreamRegistry + `", namespace: base, robot: sync, startAt: %q}`,
			func(s *space) quayclient.MirrorStatus {
				return got(s.quay.Client.GetOrganizationMirror(s.Context(), s.name))(s).Status
			}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			startingAt := func(start string) string { return `quayRobots: [{name: sync}], ` + fmt.Sprintf(c.spec, start) }
			if !s.quayConfig().Features[c.flag] {
				s.declare(startingAt("2099-01-31T02:00:00Z"))
				assert.Contains(t, ready(await(s, s.org(), api.ReasonUnsupported)).Message, c.flag)
				return
			}
			for _, start := range []string{"2099-01-31T02:00:00Z", "2098-06-01T12:30:00+02:00"} {
				s.converge(startingAt(start))
				assert.Equal(t, got(time.Parse(time.RFC3339, start))(s).UTC(), c.status(s).NextSync)
				s.requireIdle()
			}

			s.patch(s.org(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "1"}}}`, api.SyncAnnotation))

			s.eventually(func(collect *assert.CollectT) { assert.NotEqual(collect, "NEVER_RUN", c.status(s).SyncStatus) })
			assert.Empty(t, s.resync(api.ReasonConverged).Writes())
		})
	}
}

func TestAMirrorCopiesOnlyItsArchitectures(t *testing.T) {
	s := newSpace(t)
	const spec = `quayRobots: [{name: sync}], quayRepositories: [{name: web, mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: sync, architectures: %s}}]`
	mirror := func() *quayclient.RepositoryMirror {
		return got(s.quay.Client.GetRepositoryMirror(t.Context(), s.name, "web"))(s)
	}
	if !s.quayConfig().Features["SPARSE_INDEX"] {
		s.declare(fmt.Sprintf(spec, "[arm64]"))
		assert.Contains(t, ready(await(s, s.org(), api.ReasonUnsupported)).Message, "FEATURE_SPARSE_INDEX")
		assert.Nil(t, mirror())
		return
	}
	for _, architectures := range []string{"[arm64]", "[s390x]", "[]"} {
		s.converge(fmt.Sprintf(spec, architectures))
		require.Equal(t, architectures, fmt.Sprint(mirror().Architectures))
		require.True(t, mirror().Enabled)
		s.requireIdle()
	}
}
