package controller_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// accessOf lists all that a user has in the organization.
func (w *world) accessOf(user string) (access []string) {
	have := w.inQuay()
	for name, team := range have.Teams {
		if slices.Contains(slices.Concat(team.Members, team.Invited), user) {
			access = append(access, "team "+name)
		}
	}
	for name := range w.rolesOf(user) {
		access = append(access, "repository "+name)
	}
	for _, permission := range have.DefaultPermissions {
		if permission.Name == user {
			access = append(access, "default permission")
		}
	}
	return slices.Sorted(slices.Values(access))
}

const (
	creating   = "allow: [CreateRepositories], safeguards: {maxRemovals: 0}, "
	denyingBob = creating + "deniedUsers: [Bob]"
	withBob    = viaCentral + `quayTeams: [{name: devs, role: creator, members: [alice, bob]}]
quayDefaultPerms: [{name: bob}]
quayRepositoryPerms: [{name: bob}]
`
)

// giveBobEverything gives him access of each kind, declared and not, and a creator's grants. No route reaches the one on odd/tag.
func (w *world) giveBobEverything() *world {
	w.under(creating).declare(withBob).attach("quayRepositories: [{name: web, perms: [{name: bob, role: write}]}]").converge().pushedBy("bob", "pushed", "odd/tag")
	w.byHand(`PUT /organization/acme/team/owners/members/bob`, `POST /organization/acme/prototypes {"role":"write","delegate":{"kind":"user","name":"bob"}}`).converge()
	require.Len(w, w.accessOf("bob"), 7)
	return w
}

func TestADeniedUserLosesEverythingAtOnce(t *testing.T) {
	run(t, "and gets back what is declared when no longer denied", func(w *world) {
		w.giveBobEverything().under(denyingBob).round()
		assert.Empty(w, w.accessOf("bob"))
		assert.Equal(w, []string{"team devs"}, w.requireReason(api.ReasonConverged).requireIdle().accessOf("alice"))
		assert.Contains(w, w.ready().Message, `user "bob": a spec names this user, who is in the connection's deniedUsers`)
		assert.Contains(w, w.events(), "UserDenied")
		assert.NotContains(w, w.events(), "DriftRepaired")
		assert.Empty(w, w.central().Status.LackingPolicy)

		assert.Empty(w, w.byHand(`PUT /repository/acme/web/permissions/user/bob {"role":"admin"}`).converge().accessOf("bob"))
		assert.Equal(w, []string{"default permission", "repository pushed", "repository web", "team devs"}, w.under(creating).converge().accessOf("bob"))
	})
	for name, obstruct := range map[string]func(*world){
		"an invalid spec":       func(w *world) { w.declare(viaCentral + "quayRobots: [{name: other+ci}]") },
		"a spec that asks more": func(w *world) { w.declare(viaCentral + "quayQuota: {limit: 1Gi}") },
		"an invalid attachment": func(w *world) { w.attach("quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]") },
		"removals that wait":    func(w *world) { w.declare(viaCentral) },
		"a deletion that waits": func(w *world) { w.remove(w.org()) },
		"a spec that asks more, restored without its status": func(w *world) {
			org := w.declare(viaCentral + "quayQuota: {limit: 1Gi}").org()
			delete(w.objects, idOf(org))
			w.restore(org, false, false)
		},
		"too long a list":        func(w *world) { w.overflow(repositoryList) },
		"that and a broken spec": func(w *world) { w.overflow(repositoryList).declare(viaCentral + "quayQuota: {limit: 1Gi}") },
	} {
		run(t, "beside "+name, func(w *world) {
			obstruct(w.giveBobEverything())
			w.under(denyingBob).round()
			assert.Empty(w, w.accessOf("bob"))
			assert.Equal(w, []string{"team devs"}, w.accessOf("alice"))
			assert.Contains(w, w.events(), "UserDenied")
			w.forgetRequests().round()
			assert.Empty(w, w.quay.Requests().Writes())
		})
	}
	run(t, "and soon after a fault, beside an invalid spec", func(w *world) {
		w.giveBobEverything().declare(viaCentral + "quayQuota: {limit: 1Gi}").under(denyingBob)
		w.quay.Inject(quaytest.Fault{Method: "GET", Path: orgPath + "/members", Nth: 1, Kind: quaytest.FailBefore})
		assert.LessOrEqual(w, w.reconcile().RequeueAfter, 30*time.Second)
		assert.Empty(w, w.settle().requireReason(api.ReasonNotAllowed).accessOf("bob"))
	})
	t.Run("invitations too", func(t *testing.T) {
		inWorld(t, quaytest.Options{Invitations: true}, func(w *world) {
			w.under("").declare(viaCentral + "quayOrgEmail: acme@example.test\nquayTeams: [{name: devs, members: [bob]}]").converge()
			w.byHand(`PUT /organization/acme/team/owners/invite/Bob@example.test`, `PUT /organization/acme/team/owners/invite/erin@example.test`)
			have := w.under("deniedUsers: [bob, bob@example.test]").converge().inQuay()
			assert.Empty(w, have.Teams["devs"].Invited)
			assert.Equal(w, []string{"erin@example.test"}, have.Teams["owners"].Invited)
		})
	})
}

func TestWhereADenialDoesNotReach(t *testing.T) {
	for name, spare := range map[string]func(*world){
		"a suspended organization":    func(w *world) { w.declare(withBob + "suspend: true") },
		"one in Plan mode":            func(w *world) { w.declare(withBob + "mode: Plan") },
		"a reference":                 func(w *world) { w.declare(withBob + "mode: Reference") },
		"an invalid one in Plan mode": func(w *world) { w.declare(viaCentral + "mode: Plan\nquayQuota: {limit: 1Gi}") },
		"an invalid one that was taken over": func(w *world) {
			require.NoError(w, w.declare(viaCentral+"quayQuota: {limit: 1Gi}").takenOver())
		},
	} {
		run(t, name, func(w *world) {
			spare(w.giveBobEverything())
			w.under(denyingBob).forgetRequests().settle().requireLacking("")
			assert.Empty(w, w.quay.Requests().Writes())
		})
	}
	run(t, "the operator's own user", func(w *world) {
		w.giveBobEverything().under(creating + "deniedUsers: [admin, bob]").converge()
		assert.Contains(w, w.accessOf("admin"), "team owners")
		assert.Empty(w, w.accessOf("bob"))
		assert.Equal(w, api.ReasonInvalidSpec, readyOf(w.central()).Reason)
		assert.Contains(w, readyOf(w.central()).Message, "cannot be denied")
	})
	run(t, "a misspelt name, which is looked up once", func(w *world) {
		w.under("deniedUsers: [bob, mallroy]").declare(viaCentral).converge()
		assert.Equal(w, []string{"mallroy"}, w.central().Status.UnknownDeniedUsers)
		assert.Contains(w, w.events(), "UnknownUser")
		assert.NotContains(w, w.quay.Requests().Strings(), "GET /api/v1/users/mallroy")
	})
	t.Run("a synced team", func(t *testing.T) {
		inWorld(t, specs.Directory(), func(w *world) {
			w.under("allow: [TeamSync]").declare(viaCentral + "quayTeams: [{name: devs, sync: {groupDN: cn=two}}]").converge().quay.SyncTeams()
			w.under("allow: [TeamSync], deniedUsers: [bob]").converge().requireLacking("remove the user there")
			assert.Equal(w, []string{"team devs"}, w.accessOf("bob"))
			assert.Empty(w, w.declare(viaCentral+devs).converge().accessOf("bob"), "once the sync ends")
		})
	})
}

func TestAPersonIsDeniedByTheDirectorysNameOnlyWhereThatIsCertain(t *testing.T) {
	t.Run("a spec has named them", func(t *testing.T) {
		inWorld(t, withPeople("Erin.Smith"), func(w *world) {
			w.under("").declare(viaCentral + "quayTeams: [{name: devs, members: [Erin.Smith]}]").converge()
			for _, denied := range []string{"erin.smith", "erin_smith"} {
				assert.Empty(w, w.under("deniedUsers: ["+denied+"]").converge().accessOf("erin_smith"))
				assert.NotEmpty(w, w.under("").converge().accessOf("erin_smith"))
			}
		})
	})
	t.Run("an account only looks like theirs", func(t *testing.T) {
		inWorld(t, withPeople("Erin.Smith"), func(w *world) {
			w.under("").declare(viaCentral).converge().byHand(`POST /entities/link/Erin.Smith`, `PUT /organization/acme/team/owners/members/erin_smith`)
			assert.NotEmpty(w, w.under("deniedUsers: [Erin.Smith]").converge().requireLacking("write the account's name").accessOf("erin_smith"))
		})
	})
}
