package controller_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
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

func (w *world) denies() bool {
	return slices.ContainsFunc(all[*api.QuayConnection](w.store), func(conn *api.QuayConnection) bool { return len(conn.Spec.DeniedUsers) > 0 })
}

func (w *world) reconcileConnections() *world {
	for _, conn := range all[*api.QuayConnection](w.store) {
		_, _ = w.operator.Connections.Reconcile(w.Context(), request("", conn.Name)) // Some tests have the cluster fail.
	}
	return w
}

// sweep runs the denials of the world's Quay once.
func (w *world) sweep() reconcile.Result {
	result, _ := w.operator.Denials.Reconcile(w.Context(), request("", strings.TrimPrefix(quaytest.URL, "https://")))
	return result
}

// enforce runs all that a connection's edit prompts, and no organization's reconcile.
func (w *world) enforce() *world {
	w.reconcileConnections().sweep()
	return w.reconcileConnections()
}

// connectAs applies another connection to the same Quay, with a Secret of that name for this user.
func (w *world) connectAs(user string, denied ...string) *world {
	w.setSecret(user, connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.Token(user))
	w.apply(&api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: user}, Spec: api.QuayConnectionSpec{
		SecretRef:         api.SecretReference{Namespace: namespace, LocalReference: api.LocalReference{Name: user}},
		NamespaceSelector: &metav1.LabelSelector{}, OrganizationNames: api.NamesAny, Allow: []api.Privilege{api.AllowCreateRepositories}, DeniedUsers: denied,
	}})
	return w.reconcileConnections()
}

func (w *world) notesOf(reason string) (notes []string) {
	for _, event := range all[*eventsv1.Event](w.store) {
		if event.Reason == reason {
			notes = append(notes, event.Note)
		}
	}
	return notes
}

func (w *world) orphan() *world {
	org := w.org()
	org.Spec.DeletionPolicy, org.Spec.Suspend, org.Spec.Mode = api.DeletionOrphan, false, ""
	w.apply(org)
	w.remove(w.org())
	w.reconcile()
	return w
}

// evasions are what a tenant can do to the resource of giveBobEverything.
var evasions = map[string]func(*world){
	"suspend":                  func(w *world) { w.declare(withBob + "suspend: true") },
	"Plan mode":                func(w *world) { w.declare(withBob + "mode: Plan") },
	"Reference mode":           func(w *world) { w.declare(withBob + "mode: Reference") },
	"an invalid spec":          func(w *world) { w.declare(withBob + "quayRobots: [{name: other+ci}]") },
	"a spec that asks more":    func(w *world) { w.declare(withBob + "quayQuota: {limit: 1Gi}") },
	"an invalid attachment":    func(w *world) { w.attach("quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]") },
	"an attachment for bob":    func(w *world) { w.attach("quayTeams: [{name: friends, members: [bob]}]") },
	"removals that wait":       func(w *world) { w.declare(viaCentral) },
	"the first spec again":     func(w *world) { w.declare(withBob) },
	"a missing connection":     func(w *world) { w.declare(strings.Replace(withBob, "central", "none", 1)) },
	"a second connection":      func(w *world) { w.connectAs("admin").declare(strings.Replace(withBob, "central", "admin", 1)) },
	"a quaySecret":             func(w *world) { w.declare(strings.TrimPrefix(withBob, viaCentral)) },
	"a deletion that waits":    func(w *world) { w.remove(w.declare(withBob).org()) },
	"an orphaned organization": func(w *world) { w.declare(withBob).orphan() },
	"a removed finalizer": func(w *world) {
		org := w.declare(withBob).org()
		org.Finalizers = nil
		w.put(org)
		_ = w.delete(idOf(org)) // One that was being deleted is gone already.
	},
}

func TestADeniedUserLosesEverything(t *testing.T) {
	run(t, "and gets back what is declared when no longer denied", func(w *world) {
		w.giveBobEverything().under(denyingBob).round()
		assert.Empty(w, w.accessOf("bob"))
		assert.Equal(w, []string{"team devs"}, w.requireReason(api.ReasonConverged).requireIdle().accessOf("alice"))
		assert.Contains(w, w.ready().Message, `user "bob": a spec names this user, who is in the connection's deniedUsers`)
		assert.Len(w, w.notesOf("UserDenied"), 1)
		assert.NotContains(w, w.events(), "DriftRepaired")
		assert.Empty(w, w.central().Status.LackingPolicy)

		assert.Empty(w, w.byHand(`PUT /repository/acme/web/permissions/user/bob {"role":"admin"}`).converge().accessOf("bob"))
		for range 3 {
			w.requireIdle()
		}
		assert.Equal(w, []string{"default permission", "repository pushed", "repository web", "team devs"}, w.under(creating).converge().accessOf("bob"))
	})
	for name, evade := range evasions {
		run(t, "despite "+name, func(w *world) {
			evade(w.giveBobEverything())
			w.reconcile()
			w.under(denyingBob).enforce()
			assert.Empty(w, w.accessOf("bob"))
			assert.Equal(w, []string{"team devs"}, w.accessOf("alice"))
			assert.Len(w, w.notesOf("UserDenied"), 1)
			assert.Empty(w, w.central().Status.LackingPolicy)
			assert.Equal(w, []string{"No denied user has access to any of 1 checked organization"}, w.notesOf("PolicyApplied"))
			w.round()
			assert.Empty(w, w.accessOf("bob"))
		})
	}
	for name, fault := range map[string]string{
		"a typo in the baseline": ", baseline: {quayRepositoryPerms: [{name: nobody, type: team}]}",
		"a faulty default quota": ", defaultQuota: {limit: 0Gi}",
	} {
		run(t, "despite "+name, func(w *world) {
			assert.Empty(w, w.giveBobEverything().under(denyingBob+fault).enforce().accessOf("bob"))
			assert.Equal(w, api.ReasonInvalidSpec, readyOf(w.central()).Reason)
		})
	}
	run(t, "where the marker is released", func(w *world) {
		marker, _ := ownership.ParseMarker(w.giveBobEverything().orphan().inQuay().Teams[api.MarkerTeam].Description)
		marker.Released = true
		w.byHand(specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, marker)))
		assert.Empty(w, w.under(denyingBob).enforce().accessOf("bob"))
	})
	run(t, "where the marker was deleted by hand", func(w *world) {
		w.giveBobEverything().byHand("DELETE /organization/acme/team/" + api.MarkerTeam)
		assert.Empty(w, w.under(denyingBob).enforce().accessOf("bob"))
	})
	run(t, "where only a second connection's user is an admin", func(w *world) {
		w.connectAs("carol").declare(strings.Replace(withBob, "central", "carol", 1)).converge().orphan()
		assert.Empty(w, w.connectAs("alice", "bob").enforce().accessOf("bob"))
	})
	run(t, "where only a quaySecret's user is one", func(w *world) {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.Token("carol"))
		w.declare(strings.TrimPrefix(withBob, viaCentral)).converge()
		assert.Empty(w, w.connectAs("alice", "bob").enforce().accessOf("bob"))
	})
	run(t, "with a session that has ended", func(w *world) {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyUser, "admin", connection.KeyPassword, quaytest.Password("admin"))
		w.giveBobEverything().declare(withBob + "suspend: true").under(denyingBob).enforce()
		w.byHand(`PUT /organization/acme/team/devs/members/bob`).quay.ExpireSessions()
		assert.Empty(w, w.enforce().accessOf("bob"))
	})
	t.Run("invitations too", func(t *testing.T) {
		inWorld(t, quaytest.Options{Invitations: true}, func(w *world) {
			w.under("").declare(viaCentral + "quayOrgEmail: acme@example.test\nquayTeams: [{name: devs, members: [bob]}]").converge()
			w.byHand(`PUT /organization/acme/team/devs/members/bob`, `PUT /organization/acme/team/owners/invite/Bob@example.test`, `PUT /organization/acme/team/owners/invite/erin@example.test`)
			have := w.under("deniedUsers: [bob, bob@example.test]").enforce().inQuay()
			assert.Empty(w, have.Teams["devs"].Invited)
			assert.Equal(w, []string{"erin@example.test"}, have.Teams["owners"].Invited)
			assert.Len(w, w.byHand(`PUT /organization/acme/team/owners/invite/bob@example.test`).converge().inQuay().Teams["owners"].Invited, 1)
		})
	})
}

func TestNoEditOfATenantKeepsADeniedUser(t *testing.T) {
	check(t, func(t *rapid.T) func(*world) {
		// Each step is an edit, or something that the operator does meanwhile.
		moves := maps.Clone(evasions)
		moves["a reconcile"] = func(w *world) { w.reconcile() }
		moves["a restart"] = (*world).restart
		step := rapid.SampledFrom(append(slices.Sorted(maps.Keys(moves)), slices.Repeat([]string{"a reconcile"}, 6)...))
		before, after := rapid.SliceOfN(step, 0, 5).Draw(t, "before"), rapid.SliceOfN(step, 1, 6).Draw(t, "after")
		return func(w *world) {
			w.giveBobEverything()
			for _, name := range before {
				moves[name](w)
			}
			require.Empty(w, w.under(denyingBob).enforce().accessOf("bob"))
			for _, name := range after {
				moves[name](w)
				w.reconcile()
				require.Empty(w, w.accessOf("bob"), name)
			}
		}
	})
}

func TestADenialCostsFourRequestsWhereThePersonHasNothing(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.Token("bob"))
		w.under("").declare(viaCentral + devs).converge().connectAs("bob")
		for range 3 {
			w.requireIdle()
		}
		_, err := w.quay.Do("bob", "POST", "/api/v1/organization/", `{"name":"unmarked","email":"unmarked@example.test"}`)
		require.NoError(w, err)
		w.under("deniedUsers: [carol]").reconcileConnections().forgetRequests().enforce()
		assert.ElementsMatch(w, []string{
			"GET /api/v1/user/", "GET /api/v1/user/", "GET /api/v1/organization/unmarked",
			"GET " + orgPath, "GET " + orgPath + "/members", "GET " + orgPath + "/collaborators", "GET " + orgPath + "/prototypes",
		}, w.quay.Requests().Strings(), "one list for each connection")
		w.forgetRequests().round()
		assert.Len(w, w.quay.Requests(), 2, "the organization's next resync is quiet")
		assert.Empty(w, w.writes)
	})
}

func TestWhenAnOrganizationIsCheckedAgain(t *testing.T) {
	const returns specs.Edit = `PUT /organization/acme/team/devs/members/bob`
	run(t, "a suspended one at each resync", func(w *world) {
		w.giveBobEverything().declare(withBob + "suspend: true").under(denyingBob).enforce().byHand(returns)
		assert.LessOrEqual(w, w.sweep().RequeueAfter, resyncPeriod*11/10)
		assert.Empty(w, w.accessOf("bob"))
	})
	run(t, "one without a resource in each full-read period", func(w *world) {
		w.giveBobEverything().orphan().under(denyingBob).enforce().byHand(returns)
		began := time.Now()
		for wait := time.Duration(0); len(w.accessOf("bob")) > 0 && time.Since(began) <= fullReadPeriod; wait = w.sweep().RequeueAfter {
			time.Sleep(wait)
		}
		assert.LessOrEqual(w, time.Since(began), fullReadPeriod)
		assert.Greater(w, time.Since(began), fullReadPeriod*8/10)
	})
	run(t, "and for the reconcile annotation", func(w *world) {
		w.giveBobEverything().orphan().under(denyingBob).enforce().byHand(returns)
		assert.Empty(w, w.annotate(w.central(), api.ReconcileAnnotation, "now").enforce().accessOf("bob"))
	})
}

func TestAConnectionClaimsOnlyWhatWasChecked(t *testing.T) {
	run(t, "nothing before the check", func(w *world) {
		w.giveBobEverything().under(denyingBob).reconcileConnections().reconcileConnections()
		assert.Equal(w, []string{"deniedUsers: the organizations have yet to be checked"}, w.central().Status.LackingPolicy)
		assert.Empty(w, w.notesOf("PolicyApplied"))
	})
	run(t, "a restart takes nothing back", func(w *world) {
		w.giveBobEverything().under(denyingBob).converge().restart()
		assert.Empty(w, w.forgetRequests().enforce().writes)
	})
	for name, fault := range map[string]quaytest.Fault{
		"the list of organizations": {Method: "GET", Path: "/api/v1/user/"},
		"the organization":          {Method: "GET", Path: orgPath},
		"its members":               {Method: "GET", Path: orgPath + "/members"},
		"its default permissions":   {Method: "GET", Path: orgPath + "/prototypes"},
		"the removal":               {Method: "DELETE", Path: orgPath + "/members/bob"},
	} {
		run(t, "not after a fault at "+name, func(w *world) {
			w.giveBobEverything().orphan().under(denyingBob).reconcileConnections()
			fault.Kind = quaytest.FailBefore
			w.quay.Inject(fault)
			assert.Less(w, w.sweep().RequeueAfter, 2*time.Second)
			require.Len(w, w.reconcileConnections().central().Status.LackingPolicy, 1)
			assert.Contains(w, w.central().Status.LackingPolicy[0], "a denied user may have access")
			assert.Empty(w, w.notesOf("PolicyApplied"))

			w.quay.ClearFaults()
			assert.Empty(w, w.enforce().accessOf("bob"))
			assert.Empty(w, w.central().Status.LackingPolicy)
			assert.Len(w, w.notesOf("PolicyApplied"), 1)
		})
	}
	run(t, "not where it is no admin, and the resource is suspended", func(w *world) {
		w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.Token("alice"))
		w.under(denyingBob).setSecret("own", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.Token("carol"))
		org := specs.Organization(orgName, devs)
		org.Namespace, org.Spec.QuaySecret = namespace, &api.LocalReference{Name: "own"}
		w.apply(org)
		w.reconcile()
		org.Spec.Suspend = true
		w.apply(org)
		w.enforce().requireLacking("is not its admin")
	})
}

func TestWhereADenialDoesNotReach(t *testing.T) {
	run(t, "an organization that another cluster has taken over", func(w *world) {
		require.NoError(w, w.giveBobEverything().takenOver())
		assert.Empty(w, w.under(denyingBob).forgetRequests().enforce().quay.Requests().Writes())
	})
	run(t, "one that the operator has never managed", func(w *world) {
		w.byHand(createByHand, `PUT /organization/acme/team/owners/members/bob`)
		assert.Empty(w, w.under(denyingBob).declare(withBob).forgetRequests().settle().quay.Requests().Writes())
	})
	run(t, "the operator's own user", func(w *world) {
		w.giveBobEverything().under(creating + "deniedUsers: [admin, bob]").converge()
		assert.Contains(w, w.accessOf("admin"), "team owners")
		assert.Empty(w, w.accessOf("bob"))
		assert.Equal(w, api.ReasonInvalidSpec, readyOf(w.central()).Reason)
		assert.Contains(w, readyOf(w.central()).Message, "cannot be denied")
	})
	run(t, "the user of another connection", func(w *world) {
		w.under("").declare(viaCentral).converge().byHand(`PUT /organization/acme/team/owners/members/carol`)
		assert.NotEmpty(w, w.connectAs("carol", "admin").under("deniedUsers: [carol, bob]").converge().accessOf("carol"))
		assert.NotEmpty(w, w.accessOf("admin"))

		w.setSecret("carol", connection.KeyHost, quaytest.URL, connection.KeyToken, "expired")
		assert.NotEmpty(w, w.enforce().accessOf("carol"), "also while that connection cannot sign in")
	})
	run(t, "a name that was misspelt while the connection could not sign in", func(w *world) {
		w.under("").reconcileConnections().setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, "expired")
		w.under("deniedUsers: [mallroy]").reconcileConnections().setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.AdminToken())
		assert.Equal(w, []string{"mallroy"}, w.reconcileConnections().central().Status.UnknownDeniedUsers)
	})
	run(t, "a misspelt name, which is looked up once", func(w *world) {
		w.under("deniedUsers: [bob, mallroy]").declare(viaCentral).converge()
		assert.Equal(w, []string{"mallroy"}, w.central().Status.UnknownDeniedUsers)
		assert.Contains(w, w.events(), "UnknownUser")
		assert.NotContains(w, w.quay.Requests().Strings(), "GET /api/v1/users/mallroy")
	})
	t.Run("the directory group of a synced team", func(t *testing.T) {
		inWorld(t, specs.Directory(), func(w *world) {
			w.under("allow: [TeamSync]").declare(viaCentral + "quayTeams: [{name: devs, sync: {groupDN: cn=two}}]").converge().quay.SyncTeams()
			w.under("allow: [TeamSync], deniedUsers: [bob]").enforce().requireLacking("remove the user there")
			assert.Empty(w, w.accessOf("bob"))
			w.converge().quay.SyncTeams()
			require.NotEmpty(w, w.accessOf("bob"))
			assert.Empty(w, w.converge().accessOf("bob"), "each resync removes the user again")
		})
	})
}

func TestAPersonIsDeniedByTheDirectorysNameOnlyWhereThatIsCertain(t *testing.T) {
	t.Run("a spec has named them", func(t *testing.T) {
		inWorld(t, withPeople("Erin.Smith"), func(w *world) {
			w.under("").declare(viaCentral + "quayTeams: [{name: devs, members: [Erin.Smith]}]").converge()
			for _, denied := range []string{"erin.smith", "erin_smith"} {
				assert.Empty(w, w.under("deniedUsers: ["+denied+"]").enforce().converge().accessOf("erin_smith"))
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
