package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// The simulator has users called bob and carol, who stand for strangers here.
const rivals = "quayRobots: [{name: bob}]\nquayTeams: [{name: carol}, {name: devs, members: [%s]}]\n"

func withMembers(members string) string { return fmt.Sprintf(rivals, members) }

func TestANameOfAnotherKindNeverGoesToAUser(t *testing.T) {
	const web = "quayRepositories: [{name: web}]\n"
	type place struct{ spec, meant, bare, user, says string }
	places := map[string]place{
		"a member":                 {spec: rivals, meant: "acme+bob", bare: "bob", user: "user/bob", says: "write acme+bob for the robot, or user/bob for the user"},
		"a member that is a team":  {spec: rivals, meant: "", bare: "carol", user: "user/carol", says: "list its members, or write user/carol for the user"},
		"a creator":                {spec: withMembers("") + "quayDefaultPerms: [{name: alice, creator: '%s'}]", meant: "", bare: "bob", user: "user/bob", says: "write user/bob for the user"},
		"a grant, in another case": {spec: withMembers("") + "quayRepositories: [{name: web, perms: [{%s}]}]", meant: "name: bob, type: robot", bare: "name: Bob", user: "name: bob, type: user", says: "type: robot"},
	}
	for name, spec := range map[string]string{
		"a grant": "quayRepositories: [{name: web, perms: [{%s}]}]", "a rule": web + "quayRepositoryPerms: [{%s}]", "a default permission": web + "quayDefaultPerms: [{%s}]",
	} {
		spec = withMembers("") + spec
		places[name+" for a robot"] = place{spec: spec, meant: "name: bob, type: robot, role: write", bare: "name: bob", user: "name: bob, type: user", says: "write type: robot (or the name acme+bob) for the robot, or type: user for the user"}
		places[name+" for a team"] = place{spec: spec, meant: "name: carol, type: team, role: write", bare: "name: carol", user: "name: carol, type: user", says: "write type: team for the team, or type: user for the user"}
	}
	for name, p := range places {
		for _, start := range []string{p.meant, p.user} {
			run(t, name+", after "+start, func(w *world) {
				spec := func(entry string) string { return "unmanagedAccess: Remove\n" + fmt.Sprintf(p.spec, entry) }
				before := w.declare(spec(start)).converge().inQuay()

				w.declare(spec(p.bare)).settle().requireReason(api.ReasonPartiallyApplied).requireIdle()
				assert.Contains(w, w.ready().Message, p.says)
				assert.Equal(w, before, w.inQuay(), "it gives and removes nothing")

				w.declare(spec(p.meant)).converge()
				assert.NotRegexp(w, `[ \[](bob|carol)[:\]} ]`, accessOfUsers(w.inQuay()), "the correction takes what the user had")
				assert.Regexp(w, `[ \[](bob|carol)[:\]} ]`, accessOfUsers(w.declare(spec(p.user)).converge().inQuay()))
			})
		}
	}
}

// accessOfUsers spells out each place that names a user or a robot.
func accessOfUsers(org quaytest.Organization) string {
	text := fmt.Sprint(org.Teams["devs"].Members, org.Repositories["web"].UserGrants)
	for _, byDefault := range org.DefaultPermissions {
		if byDefault.Kind == "user" {
			text += fmt.Sprint([]string{byDefault.Name, byDefault.Creator})
		}
	}
	return text
}

func TestWhereANameIsKnownAsAnotherKind(t *testing.T) {
	const central, toBob = "connectionRef: {name: central}\n", "quayRepositories: [{name: web, perms: [{name: bob}, {name: alice}]}]\n"
	for name, story := range map[string]func(*world){
		"in an attachment": func(w *world) { w.declare(toBob).attach("quayRobots: [{name: bob}]") },
		"in one that is refused": func(w *world) {
			w.declare(toBob).attach("quayTeams: [{name: bob, members: [alice], sync: {groupDN: cn=one}}]")
		},
		"in the baseline": func(w *world) {
			w.connect("baseline: {quayTeams: [{name: bob}]}")
			w.declare(central + toBob)
		},
		"as a kept robot": func(w *world) { w.declare("quayRobots: [{name: bob}]").converge().declare(toBob) },
		"as a hand-made robot that the entry was for": func(w *world) {
			w.declare("{}").converge().byHand("PUT /organization/acme/robots/bob {}")
			w.declare(strings.Replace(toBob, "bob", "acme+bob", 1)).converge().declare(toBob)
		},
	} {
		run(t, name, func(w *world) {
			story(w)
			assert.Contains(w, w.settle().requireReason(api.ReasonPartiallyApplied).ready().Message, `spec.quayRepositories[0].perms[0].name: "bob" would mean a user`)
			assert.NotContains(w, w.inQuay().Repositories["web"].UserGrants, "bob")
			assert.Contains(w, w.inQuay().Repositories["web"].UserGrants, "alice", "the rest is applied")
		})
	}
	run(t, "an attachment shows its own refusal", func(w *world) {
		w.declare("quayRobots: [{name: bob}]").attach(toBob).settle().requireReason(api.ReasonConverged)
		assert.Contains(w, readyOf(find[*api.QuayRepository](w, "acme-web")).Message, `spec.perms[0].name: "bob" would mean a user`)
	})
	run(t, "not as the team that it is a member of", func(w *world) {
		assert.Equal(w, []string{"bob"}, w.declare("quayTeams: [{name: bob, members: [bob]}]").converge().inQuay().Teams["bob"].Members)
	})
}

func TestNoNameHoldsUpABaseline(t *testing.T) {
	const spec = "connectionRef: {name: central}\nquayRobots: [{name: bob}]\nquayRepositories: [{name: web, perms: [{name: bob}]}]\n"
	run(t, "its grants come and go", func(w *world) {
		w.connect("baseline: {quayRepositoryPerms: [{name: bob, role: admin}], quayTeams: [{name: audit, members: [bob]}]}")
		have := w.declare(spec).settle().inQuay()
		require.Equal(w, "admin", have.Repositories["web"].UserGrants["bob"])
		require.Equal(w, []string{"bob"}, have.Teams["audit"].Members)
		w.connect("allow: []")
		assert.NotContains(w, w.settle().inQuay().Repositories["web"].UserGrants, "bob")
	})
	run(t, "its teams lose their outsiders", func(w *world) {
		w.connect("allow: []")
		w.declare(spec + "quayTeams: [{name: audit, members: [user/bob]}]").settle().connect("baseline: {quayTeams: [{name: audit, role: admin}]}")
		assert.Empty(w, w.declare(spec + "quayTeams: [{name: audit, members: [bob]}]").settle().inQuay().Teams["audit"].Members)
	})
}

func TestARefusedNameKeepsItsAccountInADirectory(t *testing.T) {
	options := specs.Directory()
	options.DirectoryUsers = []string{"erin.smith"}
	inWorld(t, options, func(w *world) {
		const team = "quayTeams: [{name: devs, members: [erin.smith]}]\n"
		w.declare(team).converge().declare(team + "quayRobots: [{name: erin.smith}]").settle().requireReason(api.ReasonPartiallyApplied).requireIdle()
		assert.Equal(w, []string{"erin_smith"}, w.inQuay().Teams["devs"].Members)
	})
}
