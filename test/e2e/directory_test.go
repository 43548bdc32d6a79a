package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	devsGroup = "cn=devs,ou=groups"
	opsGroup  = "cn=ops,ou=groups"
)

// newDirectorySpace needs LDAP. CONTRIBUTING.md asks a real directory for the same people and groups.
func newDirectorySpace(t *testing.T) *space {
	return newSpaceIf(t, quay.Config.AuthenticationType == string(quaytest.LDAP), quaytest.Options{
		Authentication:  quaytest.LDAP,
		DirectoryUsers:  []string{"user911", "user9", "erin.smith", "Frank.Jones", "gus.lee", "gus_lee"},
		DirectoryGroups: map[string][]string{devsGroup: {"alice"}, opsGroup: {"bob"}},
	})
}

// awaitSync waits until Quay's worker has given a synced team these members.
func (s *space) awaitSync(team string, members ...string) {
	s.Helper()
	if s.quay.Simulator != nil {
		s.quay.Simulator.SyncTeams()
	}
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, members, s.members(team)) })
}

func TestADirectoryUserIsLinkedByExactName(t *testing.T) {
	s := newDirectorySpace(t)

	s.converge(`quayTeams: [{name: devs, members: [user9]}]`)

	assert.Equal(t, []string{"user9"}, s.members("devs"))
	assert.False(t, got(s.quay.Client.UserExists(t.Context(), "user911"))(s))
	s.requireIdle()
}

func TestAPersonIsNamedAsTheDirectorySpellsIt(t *testing.T) {
	s := newDirectorySpace(t)
	const spec = `unmanagedAccess: Remove, quayTeams: [{name: devs, members: [erin.smith, Frank.Jones]}],
		quayDefaultPerms: [{name: Frank.Jones, creator: erin.smith}], quayRepositories: [{name: web, perms: [{name: erin.smith, role: write}]}]`

	assert.Empty(t, s.converge(spec).Status.Unmanaged)
	assert.ElementsMatch(t, []string{"erin_smith", "frank_jones"}, s.members("devs"))
	assert.Equal(t, "write", s.userGrants("web")["erin_smith"])

	// A link names no organization, so this counts all writes.
	before := len(s.proxy.Requests())
	s.requireIdle()
	s.converge(strings.ReplaceAll(spec, "erin.smith", "erin_smith"))
	assert.Empty(t, s.proxy.Requests()[before:].Writes().Strings())

	s.converge(`quayTeams: [{name: devs}], quayRepositories: [{name: web}]`)
	assert.Empty(t, s.members("devs"))
	assert.NotContains(t, s.userGrants("web"), "erin_smith")
}

func TestANameThatFitsTwoPeopleGetsNothing(t *testing.T) {
	s := newDirectorySpace(t)
	assert.Equal(t, "gus_lee", got(s.quay.Client.LinkUser(t.Context(), "gus.lee"))(s))

	s.declare(`quayTeams: [{name: devs, members: [gus_lee]}]`)

	assert.Contains(t, ready(await(s, s.org(), api.ReasonConflict)).Message, `the Quay account "gus_lee" and the directory user "gus_lee" are different people`)
	assert.Empty(t, s.members("devs"))
}

func TestTeamSyncIsKeptAsDeclared(t *testing.T) {
	check := func(s *space, field string, first, second quayclient.TeamSync) {
		lifecycle[*quayclient.TeamSync]{
			flag: "TEAM_SYNCING", without: `quayTeams: [{name: devs}]`,
			first: `quayTeams: [{name: devs, sync: {` + field + `: "` + devsGroup + `"}}]`, wantFirst: &first,
			second: `quayTeams: [{name: devs, sync: {` + field + `: "` + opsGroup + `"}}]`, wantSecond: &second,
			read: func() *quayclient.TeamSync {
				return got(s.quay.Client.GetTeamMembers(s.Context(), s.name, "devs"))(s).Sync
			},
			drift: func() { s.byHand(s.quay.Client.UnsyncTeam(s.Context(), s.name, "devs")) },
		}.run(s)
	}
	t.Run("LDAP", func(t *testing.T) {
		check(newDirectorySpace(t), "groupDN", quayclient.TeamSync{GroupDN: devsGroup}, quayclient.TeamSync{GroupDN: opsGroup})
	})
	t.Run("OIDC", func(t *testing.T) {
		s := newSimulatedSpace(t, quaytest.Options{Authentication: quaytest.OIDC})
		check(s, "groupName", quayclient.TeamSync{GroupName: devsGroup}, quayclient.TeamSync{GroupName: opsGroup})
	})
}

func TestASyncExplainsItsMembersAndOutlastsAFullDN(t *testing.T) {
	s := newDirectorySpace(t)
	s.converge(`quayTeams: [{name: devs, sync: {groupDN: "` + devsGroup + `"}}]`)
	s.awaitSync("devs", "alice")

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())
	assert.Empty(t, await(s, s.org(), api.ReasonConverged).Status.Unmanaged)

	team := func() quayclient.TeamMembers {
		return got(s.quay.Client.GetTeamMembers(t.Context(), s.name, "devs"))(s)
	}
	s.declare(`quayTeams: [{name: devs, sync: {groupDN: "` + opsGroup + `,` + team().BaseDN + `"}}]`)
	assert.Contains(t, ready(await(s, s.org(), api.ReasonPartiallyApplied)).Message, `so write "`+opsGroup+`"`)
	assert.Equal(t, &quayclient.TeamSync{GroupDN: devsGroup}, team().Sync)
}
