package apply_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func withDirectory(t *testing.T, people ...string) *world {
	return newWorld(t, quaytest.Options{Authentication: quaytest.LDAP, DirectoryUsers: people})
}

func devsWith(members string) string { return `quayTeams: [{name: devs, members: [` + members + `]}]` }

func (w *world) devs() []string { return w.state().Teams["devs"].Members }

func lookups(r run) []string {
	return r.requests.Where(func(r quaytest.Request) bool { return strings.Contains(r.Path, "/entities/") }).Strings()
}

func TestAPersonCanBeNamedAsTheDirectorySpellsIt(t *testing.T) {
	for name, account := range map[string]string{
		"erin.smith": "erin_smith", "Erin.SMITH": "erin_smith", "erin.smith@example.test": "erin_smith",
		"Frank": "frank", "frank": "frank", "hana@corp.test": "hana_corp_test", "Zoë.O'Neil": "zoe_o_neil", "Alice": "alice",
		"acme.": "acme0",
	} {
		t.Run(name, func(t *testing.T) {
			w := withDirectory(t, "erin.smith", "Frank", "hana@corp.test", "Zoë.O'Neil", "acme.")
			w.converge()
			w.declare(strings.ReplaceAll(`{unmanagedAccess: Remove, quayTeams: [{name: devs, members: [NAME]}],
				quayDefaultPerms: [{name: NAME}, {name: devs, type: team, creator: NAME}],
				quayRepositories: [{name: web, perms: [{name: NAME, role: write}],
					notifications: [{title: pushed, event: repo_push, method: quay_notification, target: {kind: user, name: NAME}}]}]}`, "NAME", `"`+name+`"`)).converge()

			idle := w.requireIdle()
			assert.Empty(t, lookups(idle))
			assert.Empty(t, idle.Unmanaged)
			assert.Equal(t, []string{account}, w.devs())
			assert.Equal(t, "write", w.state().Repositories["web"].UserGrants[account])

			w.declare(`{quayTeams: [{name: devs}], quayRepositories: [{name: web}]}`).converge()
			assert.Empty(t, w.devs())
			assert.NotContains(t, w.state().Repositories["web"].UserGrants, account)
			assert.Empty(t, w.state().DefaultPermissions)
			assert.Empty(t, inventory.Load(&w.org.Status).Accounts, "the account is forgotten with the name")
		})
	}
}

func TestANewcomerCostsOneSearchAndAtMostOneLink(t *testing.T) {
	w := withDirectory(t, "erin.smith").declare(`{` + devsWith(`admin, alice, erin.smith`) + `, quayRepositories: [{name: web, perms: [{name: erin.smith}]}]}`)
	assert.Equal(t, []string{"GET /api/v1/entities/alice", "GET /api/v1/entities/erin.smith", "POST /api/v1/entities/link/erin.smith"}, lookups(w.converge()))
}

func TestAPersonIsFoundBehindTenLongerNames(t *testing.T) {
	w := withDirectory(t, append(strings.Fields("u90 u91 u92 u93 u94 u95 u96 u97 u98 u99"), "u9")...)
	w.declare(devsWith("u9")).converge()
	assert.Equal(t, []string{"u9"}, w.devs())
}

func TestChangingTheSpellingOrLosingTheStatusRemovesNobody(t *testing.T) {
	w := withDirectory(t, "erin.smith")
	w.declare(devsWith("erin.smith")).converge()
	for _, name := range []string{"erin_smith", "Erin.Smith", "erin.smith, erin_smith", "erin.smith"} {
		assert.Empty(t, w.declare(devsWith(name)).converge().changes(), name)
	}
	w.org.Status.Inventory = nil
	assert.Empty(t, w.converge().changes())
}

func TestANameNeverStandsForAnotherPerson(t *testing.T) {
	const (
		linkDotted      = specs.Edit("POST /entities/link/gus.lee")
		linkUnderscored = specs.Edit("POST /entities/link/gus_lee")
		notTheSame      = `Conflict: member "gus_lee" of team "devs": the Quay account "gus_lee" and the directory user "gus_lee" are different people; ` +
			"for the account's owner, write the name that the directory has; for the other person, write "
	)
	for name, tc := range map[string]struct {
		before   []specs.Edit
		members  string
		want     []string
		problems []string
	}{
		"the usual account is someone else's": {before: []specs.Edit{linkUnderscored}, members: "gus.lee", want: []string{"gus.lee@example.test"}},
		"both arrive together":                {members: "gus.lee, gus_lee", want: []string{"gus.lee@example.test", "gus_lee@example.test"}},
		"the name has gone to someone else":   {before: []specs.Edit{linkDotted}, members: "gus_lee", problems: []string{notTheSame + "the account that"}},
		"and its person has signed in since":  {before: []specs.Edit{linkDotted, linkUnderscored}, members: "gus_lee", problems: []string{notTheSame + "gus_lee0"}},
		"a name is someone else's address":    {members: "ivy@example.test", problems: []string{`Conflict: member "ivy@example.test" of team "devs": "ivy@example.test" fits both`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withDirectory(t, "gus.lee", "gus_lee", "ivy", "ivy@example.test").byHand(tc.before...)
			requireProblems(t, w.declare(devsWith(tc.members)).reconcile(), tc.problems...)
			var addresses []string
			for _, account := range w.devs() {
				addresses = append(addresses, w.quay.Users()[account].Email)
			}
			assert.ElementsMatch(t, tc.want, addresses)
		})
	}
}

func TestAnAccountNameThatIsGivenOutAgainGetsNothing(t *testing.T) {
	w := withDirectory(t, "gus.lee", "gus_lee")
	w.declare(devsWith("gus.lee")).converge()
	w.byHand("DELETE /superuser/users/gus_lee", "POST /entities/link/gus_lee").converge()

	assert.Equal(t, []string{"gus_lee0"}, w.devs())
	assert.Equal(t, "gus.lee@example.test", w.quay.Users()["gus_lee0"].Email)
}

func TestAMemberDoesNotPassForANamesakeWhoIsListedToo(t *testing.T) {
	w := withDirectory(t, "gus.lee", "gus_lee")
	w.declare(devsWith("gus.lee")).converge()
	requireProblems(t, w.declare(devsWith("gus.lee, gus_lee")).reconcile(), `Conflict: member "gus_lee" of team "devs": the Quay account`)
	assert.Equal(t, []string{"gus_lee"}, w.devs())
}

func TestTwoGrantsForOnePersonDoNotTakeTurns(t *testing.T) {
	w := withDirectory(t, "erin.smith").declare(`{quayDefaultPerms: [{name: erin.smith}, {name: Erin.Smith, role: admin}],
		quayRepositories: [{name: web, perms: [{name: erin.smith}, {name: Erin.Smith, role: admin}]}]}`)
	requireProblems(t, w.reconcile(), `Conflict: default permission "user/erin_smith": two entries`, `Conflict: grant "user/erin_smith" of repository "web": two entries`)
	assert.Empty(t, w.requireIdle().writes())
	assert.Equal(t, "read", w.state().Repositories["web"].UserGrants["erin_smith"])
}

func TestWhileTheDirectoryFailsOnlyThoseWhoMayBeMeantStay(t *testing.T) {
	const others = `{name: ops, members: [bob]}]`
	w := withDirectory(t, "erin.smith").byHand("POST /entities/link/erin.smith")
	w.declare(`quayTeams: [{name: devs, members: [erin_smith]}, ` + others).converge()
	outage := w.quay.Inject(quaytest.Fault{Path: "/api/v1/entities/*", Kind: quaytest.ServerError, Times: quaytest.Always})

	requireProblems(t, w.declare(`quayTeams: [{name: devs, members: [erin.smith]}, {name: ops, members: [carol]}]`).reconcile(),
		`QuayUnavailable: member "erin.smith" of team "devs": looking up`,
		`QuayUnavailable: member "carol" of team "ops": looking up "carol" in the directory`,
		`QuayUnavailable: member "erin_smith" of team "devs": waits for member "erin.smith"`)
	assert.Equal(t, []string{"erin_smith"}, w.devs())
	assert.Empty(t, w.state().Teams["ops"].Members)

	outage.Remove()
	assert.Equal(t, []string{`add member "carol" of team "ops"`}, w.converge().changes())
}

func TestANameThatNoAccountCanHaveRemovesNobody(t *testing.T) {
	for authentication, cause := range map[quaytest.Authentication]string{quaytest.Database: "no account can have this name", quaytest.LDAP: "Quay knows no such user"} {
		w := newWorld(t, quaytest.Options{Authentication: authentication})
		w.declare(devsWith("alice")).converge()
		requireProblems(t, w.declare(devsWith("Alice@corp.test")).reconcile(),
			`PartiallyApplied: member "Alice@corp.test" of team "devs": `+cause, `PartiallyApplied: member "alice" of team "devs": waits for`)
		assert.Equal(t, []string{"alice"}, w.devs())
	}
}

func TestAnUnknownNameCostsNoWrite(t *testing.T) {
	w := withDirectory(t).declare(devsWith("nobody"))
	assert.Equal(t, []string{`member "nobody" of team "devs": not added yet: Quay knows no such user`}, w.converge().warnings())
	assert.Empty(t, w.requireIdle().writes())
}

func TestPlanModeLinksNobody(t *testing.T) {
	w := withDirectory(t, "erin.smith").declare(devsWith("erin.smith"))
	w.org.Spec.Mode = api.ModePlan
	ready, refusal := w.prepare()
	require.Nil(t, refusal)
	assert.Contains(t, texts(ready.Plan.Changes), `add member "erin.smith" of team "devs"`)
	assert.Empty(t, w.quay.Requests().Writes())
}

func TestOnlyADeclaredSyncExplainsItsMembers(t *testing.T) {
	w := newWorld(t, specs.Directory())
	w.declare(`{unmanagedAccess: Remove, quayTeams: [{name: devs, members: [], sync: {groupDN: cn=one}}, {name: ops, members: []}]}`).converge()
	w.byHand(`POST /organization/acme/team/ops/syncing {"group_dn":"cn=one"}`).quay.SyncTeams()

	assert.Equal(t, []string{`member "alice" of team "ops": the team is synced with a directory group`}, texts(w.requireIdle().Unmanaged))
	assert.Equal(t, []string{"alice"}, w.devs())
}

func TestARefusedGroupComesWithWhatToWrite(t *testing.T) {
	const relative = `; Quay wants groupDN relative to the base DN "dc=example,dc=test", `
	for groupDN, advice := range map[string]string{
		"cn=two,dc=example,dc=test":   `so write "cn=two"`,
		"cn=two, DC=Example, DC=Test": `so write "cn=two"`,
		"dc=example,dc=test":          "and a group that has members",
		"cn=tow":                      "and a group that has members",
	} {
		t.Run(groupDN, func(t *testing.T) {
			w, wrong := newWorld(t, specs.Directory()), `quayTeams: [{name: devs, sync: {groupDN: "`+groupDN+`"}}]`
			w.now = time.Now()
			assert.Contains(t, strings.Join(w.declare(wrong).reconcile().problems(), "\n"), relative+advice)

			w.declare(`quayTeams: [{name: devs, sync: {groupDN: cn=one}}]`).converge()
			assert.Contains(t, strings.Join(w.declare(wrong).reconcile().problems(), "\n"), "the earlier one was put back)"+relative+advice)
			assert.Empty(t, w.reconcile().writes())
			assert.Equal(t, "cn=one", w.state().Teams["devs"].SyncGroup)
		})
	}
}
