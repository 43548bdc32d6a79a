package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
)

// pluginSays runs a command with the space's Secret, and returns all that it prints, with $org for the space's name.
func (s *space) pluginSays(args ...string) string {
	_, stdout, stderr := s.plugin("", append(args, "-o", "csv", "--secret", secretName)...)
	return strings.ReplaceAll(stdout+stderr, s.name, "$org")
}

func TestAuditOfARepositoryAndOfWhatIsUnused(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: idle}, {name: pusher, access: [{role: write}]}], quayTeams: [{name: devs, members: [alice], access: [{role: read}]}],
		quayRepositories: [{name: empty}, {name: tools/web}]`)
	writers := s.pluginSays("audit", s.name+"/tools/web", "--role", "write")
	assert.Contains(t, writers, "\n$org,tools/web,robot,$org+pusher,write,grant\n")
	assert.NotRegexp(t, "alice|empty", writers)
	assert.Contains(t, s.pluginSays("audit", s.name+"/missing"), `there is no repository "missing"`)

	pusher := got(s.quay.Client.GetRobot(t.Context(), s.name, "pusher"))(s)
	got(s.quay.Push(t.Context(), authn.Basic{Username: s.name + "+pusher", Password: pusher.Token}, s.name, "tools/web", "v1"))(s)
	require.NoError(t, s.quay.DeleteTag(t.Context(), s.name, "tools/web", "v1"))
	assert.Equal(t, "ORGANIZATION,TYPE,NAME,LAST USED\n", s.pluginSays("audit", s.name, "--unused", "90d"), "all of it is new")
	s.eventually(func(c *assert.CollectT) {
		assert.Regexp(c, `USED\n.*\+idle,not on record\n.*\+pusher,[-0-9]+\n.*,tools/web,[-0-9]+\n$`, s.pluginSays("audit", s.name, "--unused", "1s"))
	})
}

func TestStatusFollowsAnOrganizationThroughItsLife(t *testing.T) {
	s := newSpace(t)
	shows := func(row string, args ...string) {
		t.Helper()
		assert.Regexp(t, `\n\$org,`+row+`\n`, s.pluginSays(append([]string{"status"}, args...)...))
	}
	const owner = `\S+/\$org/\$org`
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, s.name+"@example.test"))
	shows("Unmanaged,,")

	s.converge("adoptionPolicy: Adopt, deletionPolicy: Orphan")
	shows("Managed," + owner + ",Converged")
	nobody, err := s.cluster.UserKubeconfig(s.name)
	require.NoError(t, err)
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: secrets}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}`)
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: secrets}, roleRef: {kind: Role, name: secrets}, subjects: [{kind: User, name: $org}]}`)
	s.eventually(func(c *assert.CollectT) {
		assert.Regexp(c, `\n\$org,Managed,`+owner+`,Unknown\n`, s.pluginSays("status", "--kubeconfig", nobody))
	})

	s.remove(s.org())
	shows("Orphaned," + owner + ",")

	s.converge("adoptionPolicy: Adopt, deletionPolicy: Archive")
	s.remove(s.org())
	shows("Archived," + owner + ",")

	foreign := ownership.Marker{Owner: "other/shop/acme", ClusterUID: "other", NamespaceUID: "other"}
	s.byHand(s.quay.Client.PutTeam(t.Context(), s.name, api.MarkerTeam, "member", new(foreign.String())))
	shows("Managed,other/shop/acme,OwnedElsewhere")
	shows("Orphaned,other/shop/acme,", "--owner-id", "other")
}
