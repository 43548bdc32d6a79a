package e2e

import (
	"fmt"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestDroppedSettingsReturnToTheirSafeValues(t *testing.T) {
	s := newSpaceIf(t, quay.Config.Features["REPO_MIRROR"], quaytest.Options{})
	ctx, c := t.Context(), s.quay.Client
	require.NoError(t, s.cluster.CreateSecret(ctx, s.key("upstream"), map[string]string{"username": "reader", "password": "throwaway"}))
	const mirror = `mirror: {source: ` + upstreamRegistry + `/ubi, tags: [latest], robot: sync, enabled: false%s}`
	const risks = `, verifyTLS: false, unsignedImages: true, proxy: {httpsProxy: "http://` + upstreamRegistry + `"}, credentialsSecretRef: {name: upstream}`
	s.converge(fmt.Sprintf(`quayTagExpiration: 1d, quayRobots: [{name: sync}], quayTeams: [{name: ops, role: admin}],
		quayApplications: [{name: portal, redirectUri: "https://portal.example.test"}],
		quayRepositories: [{name: web, visibility: public}, {name: kept, %[1]s}, {name: retired, %[1]s}]`, fmt.Sprintf(mirror, risks)))
	s.byHand(s.quay.PushTag(ctx, s.name, "web", imageTag))
	require.True(t, s.repositories()["web"].Public)
	require.True(t, got(c.GetRepositoryMirror(ctx, s.name, "retired"))(s).Insecure)

	s.converge(`quayRobots: [{name: sync}], quayTeams: [{name: ops}], quayApplications: [{name: portal}],
		quayRepositories: [{name: web}, {name: kept, ` + fmt.Sprintf(mirror, "") + `}, {name: retired}]`)

	_, err := s.quay.Pull(ctx, authn.Basic{}, s.name, "web", imageTag)
	require.ErrorContains(t, err, "UNAUTHORIZED")
	assert.EqualValues(t, 14*24*60*60, got(c.GetOrganization(ctx, s.name))(s).TagExpirationSeconds)
	assert.Equal(t, "member", s.teams()["ops"].Role)
	assert.Empty(t, got(c.ListApplications(ctx, s.name))(s)[0].RedirectURI)
	for _, repo := range []string{"kept", "retired"} {
		have := got(c.GetRepositoryMirror(ctx, s.name, repo))(s)
		assert.False(t, have.Insecure || have.UnsignedImages, repo)
		assert.Equal(t, quayclient.MirrorProxy{}, have.Proxy, repo)
		assert.Empty(t, have.Status.Username, repo)
	}
	assert.NotContains(t, s.userGrants("retired"), s.name+"+sync")
	s.requireIdle()
}
