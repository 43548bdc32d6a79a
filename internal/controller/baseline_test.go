package controller_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	viaCentral = "connectionRef: {name: central}\n"
	// securityBaseline leaves the baseline's braces open.
	securityBaseline = `baseline: {quayTeams: [{name: security, members: [carol]}],
quayRepositoryPerms: [{name: security, type: team, role: write}], quayDefaultPerms: [{name: security, type: team, role: write}]`
	pruneBaseline = `baseline: {quayPrune: [{method: date, value: 30d, tagPattern: "^pr-"}]}`
	ownPolicy     = `quayPrune: [{method: tags, value: 7}]`

	pruneByHand specs.Edit = `POST /organization/acme/autoprunepolicy/ {"method":"number_of_tags","value":7}`
)

// under applies the connection with these fields.
func (w *world) under(fields string) *world {
	w.connect(fields)
	return w
}

func (w *world) approveOnConnection() *world {
	w.Helper()
	require.NotEmpty(w, w.central().Status.ApprovalCode)
	return w.annotate(w.central(), api.ApproveAnnotation, w.central().Status.ApprovalCode)
}

func (w *world) requireSecurity() *world {
	w.Helper()
	have := w.inQuay()
	require.Equal(w, quaytest.Team{Role: "member", Members: []string{"carol"}}, have.Teams["security"])
	require.Equal(w, []quaytest.DefaultPermission{{Kind: "team", Name: "security", Role: "write"}}, have.DefaultPermissions)
	require.NotEmpty(w, have.Repositories)
	for name, repo := range have.Repositories {
		require.Equal(w, "write", repo.TeamGrants["security"], name)
	}
	require.Empty(w, w.central().Status.LackingPolicy)
	return w
}

func (w *world) requireLacking(cause string) *world {
	w.Helper()
	require.Len(w, w.central().Status.LackingPolicy, 1)
	require.Regexp(w, "^shop/acme: .*"+cause, w.central().Status.LackingPolicy[0])
	require.EqualValues(w, 1, w.central().Status.LackingPolicyCount)
	return w
}

func (w *world) pruneValues() (values []string) {
	for _, policy := range w.inQuay().Prune {
		values = append(values, policy.Value)
	}
	return values
}

func TestABaselineComesAndGoesWithoutBeingDrift(t *testing.T) {
	run(t, "whatever allow says", func(w *world) {
		before := w.under("").declare(viaCentral+"unmanagedAccess: Remove").converge().pushedBy("admin", "old").converge().inQuay()
		assert.Zero(w, w.org().Status.Policy)
		w.under(securityBaseline+"}").converge().pushedBy("admin", "new").converge().requireSecurity()
		assert.EqualValues(w, 1, w.central().Status.Organizations)
		assert.Subset(w, w.events(), []string{"PolicyChanged", "PolicyApplied"})

		w.under("baseline: {quayTeams: [{name: security, role: admin, members: [bob]}]}").converge()
		assert.Equal(w, quaytest.Team{Role: "admin", Members: []string{"bob"}}, w.inQuay().Teams["security"])
		assert.Empty(w, w.rolesOf("security"))

		after := w.under("").converge().inQuay()
		delete(after.Repositories, "new")
		assert.Equal(w, before, after)
		assert.Zero(w, w.org().Status.Policy)
		assert.NotContains(w, w.events(), "DriftRepaired")
	})
	run(t, "but an edit by hand is", func(w *world) {
		w.under(securityBaseline+"}").declare(viaCentral).converge().pushedBy("admin", "web").byHand(`PUT /organization/acme/team/security/members/bob`)
		assert.Contains(w, w.converge().requireSecurity().events(), "DriftRepaired")
	})
	run(t, "under the safeguards", func(w *world) {
		const guarded = "safeguards: {maxRemovals: 0}, "
		w.under(guarded+securityBaseline+"}").declare(viaCentral).converge().pushedBy("admin", "web")
		w.converge().under(guarded).requireWaiting(`team "security"`).requireLacking("waits for approval")
		assert.NotContains(w, w.approve().converge().inQuay().Teams, "security")
	})
	run(t, "and is no reason to approve an organization's deletion", func(w *world) {
		w.under("safeguards: {maxRemovals: 0}, " + securityBaseline + "}").declare(viaCentral).converge().remove(w.org())
		assert.Empty(w, w.settle().quay.Organizations())
	})
}

func TestAConnectionThatCannotBeUsedRemovesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"deleted, and held": func(w *world) { w.remove(w.central()) },
		"gone":              func(w *world) { delete(w.objects, idOf(w.central())) },
		"unreadable":        func(w *world) { w.refuse("get", "QuayConnection", errRefused) },
		"invalid": func(w *world) {
			w.under("baseline: {quayRepositoryPerms: [{name: security, type: team}]}")
		},
		"without its Secret": func(w *world) { w.setSecret("quay") },
	} {
		run(t, name, func(w *world) {
			before := w.under(securityBaseline+"}").declare(viaCentral+"unmanagedAccess: Remove").converge().pushedBy("admin", "web").converge().inQuay()
			spoil(w)
			w.forgetRequests().rounds().elapse(11 * time.Minute)
			assert.Empty(w, w.quay.Requests().Writes())
			assert.Equal(w, before, w.inQuay())
		})
	}
}

func TestATenantCannotWeakenOrJoinTheBaseline(t *testing.T) {
	for name, c := range map[string]struct{ spec, attached, message string }{
		"redeclaring the team":            {spec: "quayTeams: [{name: security, members: []}]", message: "cannot redeclare"},
		"joining it as an admin":          {spec: "quayRobots: [{name: ci}]\nquayTeams: [{name: security, role: admin, members: [carol, acme+ci]}]", message: "cannot redeclare"},
		"joining it with a QuayTeam":      {attached: "quayTeams: [{name: security, members: [carol, bob]}]", message: "cannot redeclare"},
		"lowering a grant":                {spec: "quayRepositories: [{name: web, perms: [{name: security, type: team}]}]", message: "cannot lower"},
		"the same with a QuayRepository":  {attached: "quayRepositories: [{name: new, perms: [{name: security, type: team}]}]", message: "cannot lower"},
		"lowering the default permission": {spec: "quayDefaultPerms: [{name: security, type: team}]", message: "cannot lower"},
		"the same for one creator":        {spec: "quayDefaultPerms: [{name: security, type: team, creator: bob}]", message: "cannot lower"},
		"taking a member's account":       {spec: "quayUsers: [{username: carol, password: let-me-in}]", message: "may create or change the account"},
	} {
		run(t, name, func(w *world) {
			const rest = viaCentral + "quayOrgEmail: new@example.test\n"
			w.under("allow: [Users], "+securityBaseline+"}").declare(viaCentral).converge().pushedBy("admin", "web")
			w.declare(rest + c.spec).attach(c.attached).settle().requireSecurity().requireIdle()
			var refused api.Resource = w.org()
			if c.attached != "" {
				refused = all[api.Attachment](w.store)[0]
			}
			assert.Equal(w, api.ReasonPartiallyApplied, readyOf(refused).Reason)
			assert.Contains(w, readyOf(refused).Message, c.message)
			assert.Equal(w, "new@example.test", w.inQuay().Email, "the rest converges")

			for _, attachment := range all[api.Attachment](w.store) {
				w.remove(attachment)
			}
			w.declare(rest).converge().requireSecurity()
		})
	}
	run(t, "a lower rule has no effect", func(w *world) {
		w.under(securityBaseline+"}").declare(viaCentral+"quayRepositoryPerms: [{name: security, type: team}]").converge().pushedBy("admin", "web").converge()
		w.requireSecurity().declare(viaCentral).converge().requireSecurity()
	})
	run(t, "an invalid QuayRepository gets the grant too", func(w *world) {
		w.under("").declare(viaCentral).attach("quayRepositories: [{name: web}]").converge()
		w.attach("quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]").under(securityBaseline + "}").converge().requireSecurity()
	})
	run(t, "having the team first gains nothing, even while its members' removal waits", func(w *world) {
		w.under("").declare(viaCentral+limit(0)+"quayTeams: [{name: security, members: [bob]}]").converge().pushedBy("admin", "web")
		w.under(securityBaseline + "}").requireWaiting(`member "bob" of team "security"`).requireLacking("waits for approval")
		assert.Empty(w, w.rolesOf("security"))
		assert.Empty(w, w.inQuay().DefaultPermissions)
		w.approve().settle().requireSecurity()
	})
	run(t, "nor does taking the team after it, while its admin grants wait", func(w *world) {
		w.under("baseline: {quayTeams: [{name: security}], quayRepositoryPerms: [{name: security, type: team, role: admin}]}")
		w.declare(viaCentral + limit(0) + "quayRepositories: [{name: web}]\nquayTeams: [{name: security, members: [bob]}]").settle()
		w.under("").requireWaiting(`team "security"`)
		assert.Empty(w, w.inQuay().Teams["security"].Members)
		w.approve().settle().converge()
		assert.Equal(w, []string{"bob"}, w.inQuay().Teams["security"].Members)
		assert.Empty(w, w.rolesOf("security"))
	})
}

func TestWhatLeavesTheBaselineLeavesWhateverATenantApplies(t *testing.T) {
	const mighty = "baseline: {quayTeams: [{name: security, role: admin, members: [carol]}], quayRepositoryPerms: [{name: carol, role: admin}]}"
	for name, c := range map[string]struct{ spec, attached string }{
		"an invalid QuayRepository":  {attached: "quayRepositories: [{name: web, perms: [{name: bob}, {name: bob}]}]"},
		"a QuayTeam that asks more":  {attached: "quayTeams: [{name: security, role: admin}]"},
		"a team that omits its role": {spec: "quayTeams: [{name: security}]"},
	} {
		run(t, name, func(w *world) {
			w.under(mighty).declare(viaCentral).attach("quayRepositories: [{name: web}]").converge().declare(viaCentral + c.spec).attach(c.attached).settle()
			assert.Empty(w, w.under("").converge().accessOf("carol"))
			assert.NotEqual(w, "admin", w.inQuay().Teams["security"].Role)
		})
	}
}

func TestATeamThatWasThereBeforeTheBaseline(t *testing.T) {
	const adminRule = "baseline: {quayTeams: [{name: security, members: [carol]}], quayRepositoryPerms: [{name: security, type: team, role: admin}]}"
	run(t, "is as it was after a slip and its revert", func(w *world) {
		const guarded = "safeguards: {maxRemovals: 1}, "
		before := w.under(guarded).declare(viaCentral+"quayRepositories: [{name: web}]").converge().byHand(`PUT /organization/acme/team/security {"role":"creator"}`,
			`PUT /organization/acme/team/security/members/alice`, `PUT /organization/acme/team/security/members/bob`,
			`PUT /repository/acme/web/permissions/team/security {"role":"read"}`).inQuay()
		w.under(guarded + adminRule).settle().requireReason(api.ReasonApprovalRequired)
		assert.Equal(w, before, w.under(guarded).settle().converge().inQuay())
	})
	run(t, "goes back to its QuayTeam in another namespace", func(w *world) {
		team := &api.QuayTeam{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: "security"}}
		team.Spec.OrganizationRef, team.Spec.Members = api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}, []string{"bob"}
		w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "app"}})
		w.add(team)
		before := w.under("").declare(viaCentral + open + "quayRepositories: [{name: web}]").converge().inQuay()
		assert.Empty(w, w.under(adminRule).converge().accessOf("bob"))
		assert.Equal(w, before, w.under("").settle().settle().converge().inQuay())
	})
	t.Run("loses its members before it follows the baseline's group", func(t *testing.T) {
		inWorld(t, specs.Directory(), func(w *world) {
			w.under("").declare(viaCentral + limit(0) + "quayTeams: [{name: security, members: [bob]}]").converge()
			w.under("baseline: {quayTeams: [{name: security, role: admin, sync: {groupDN: cn=one}}]}").requireWaiting(`member "bob" of team "security"`)
			assert.Equal(w, quaytest.Team{Role: "member", Members: []string{"bob"}}, w.inQuay().Teams["security"])
			w.approve().settle().settle().quay.SyncTeams()
			assert.Equal(w, quaytest.Team{Role: "admin", Members: []string{"alice"}, SyncGroup: "cn=one"}, w.requireIdle().inQuay().Teams["security"])
		})
	})
}

func TestTheConnectionNamesWhoLacksItsPolicy(t *testing.T) {
	for name, c := range map[string]struct{ spec, cause string }{
		"suspended":         {viaCentral + "suspend: true", "Suspended"},
		"in Plan mode":      {viaCentral + "mode: Plan", "Plan mode"},
		"not allowed":       {viaCentral + "quayQuota: {limit: 1Gi}", "NotAllowed"},
		"in Reference mode": {viaCentral + "mode: Reference", "Reference mode"},
		"pointed elsewhere": {"connectionRef: {name: none}", "does not use this connection now"},
	} {
		run(t, name, func(w *world) {
			w.under("baseline: {quayPrune: [{method: tags, value: 9}]}").declare(viaCentral).converge().pushedBy("admin", "web").declare(c.spec).settle()
			w.under(securityBaseline + "}").settle().requireLacking(c.cause).requireIdle()
			assert.Contains(w, w.events(), "PolicyLacking")
			assert.InDelta(w, 1, w.seriesByName()["central quay_operator_connection_organizations_lacking_policy"], 0)
			w.declare(viaCentral).converge().requireSecurity()
		})
	}
	run(t, "an invalid connection", func(w *world) {
		w.under("").declare(viaCentral).converge().under("deniedUsers: [bob], baseline: {quayDefaultPerms: [{name: none, type: team}]}").settle().requireLacking("NotAllowed")
	})
	run(t, "not reached yet", func(w *world) {
		w.under("").declare(viaCentral).converge().under(securityBaseline + "}")
		_, err := w.operator.Connections.Reconcile(w.Context(), request("", "central"))
		require.NoError(w, err)
		assert.NotContains(w, w.requireLacking("has yet to reach it").events(), "PolicyLacking")
	})
}

func TestTheBaselinesPrunePolicies(t *testing.T) {
	requireAsking := func(w *world) *world {
		w.Helper()
		w.settle().requireReason(api.ReasonApprovalRequired).elapse(11 * time.Minute).settle().requireLacking("waits for approval").requireIdle()
		require.Equal(w, []string{`add prune policy "older than 30d matching ^pr-"`}, w.org().Status.PendingChanges)
		require.Empty(w, w.pruneValues())
		return w
	}
	for name, spec := range map[string]string{"an organization without any": "", "an empty list": "quayPrune: []"} {
		run(t, "reach "+name, func(w *world) {
			assert.Equal(w, []string{"30d"}, w.under(pruneBaseline).declare(viaCentral+spec).converge().pruneValues())
			assert.Empty(w, w.under("").converge().pruneValues())
		})
	}
	run(t, "give way to a policy in the spec, and wait when that goes, each time", func(w *world) {
		w.under(pruneBaseline).declare(viaCentral).converge().pushedBy("admin", "web")
		for range 2 {
			assert.Equal(w, []string{"7"}, w.declare(viaCentral+ownPolicy).settleApproving().aWeekLater().pruneValues())
			assert.Empty(w, w.central().Status.LackingPolicy)
			assert.Equal(w, []string{"30d"}, requireAsking(w.declare(viaCentral)).approve().converge().pruneValues())
		}
	})
	run(t, "give way to a policy in Quay, and wait when that goes", func(w *world) {
		assert.Equal(w, []string{"7"}, w.under("").declare(viaCentral).converge().byHand(pruneByHand).pushedBy("admin", "web").under(pruneBaseline).converge().pruneValues())
		requireAsking(w.byHand(`DELETE /organization/acme/autoprunepolicy/*`))
		assert.Equal(w, []string{"7"}, w.byHand(pruneByHand).converge().pruneValues())
	})
	run(t, "leave an equal policy that was made by hand", func(w *world) {
		w.under("").declare(viaCentral).converge().byHand(pruneByHand).under("baseline: {quayPrune: [{method: tags, value: 7}, {method: date, value: 1w}]}").converge()
		assert.Equal(w, []string{"7"}, w.under("").converge().pruneValues())
	})
	run(t, "wait in an adopted organization, and hold up no removal", func(w *world) {
		const adopting = viaCentral + "adoptionPolicy: Adopt\n"
		w.byHand(createByHand).pushedBy("admin", "web").under("allow: [Adoption], " + pruneBaseline).declare(adopting + limit(1) + devs)
		code := requireAsking(w).org().Status.ApprovalCode
		assert.NotContains(w, requireAsking(w.declare(adopting+limit(1))).inQuay().Teams, "devs")
		assert.Equal(w, code, w.org().Status.ApprovalCode)
		assert.Equal(w, []string{"30d"}, w.approve().converge().pruneValues())
		assert.Equal(w, []string{"30d"}, w.byHand(`DELETE /organization/acme/autoprunepolicy/*`).converge().pruneValues(), "drift needs no second approval")
	})
	run(t, "go on waiting through a slip in the baseline", func(w *world) {
		requireAsking(w.under(pruneBaseline).declare(viaCentral+ownPolicy).converge().pushedBy("admin", "web").declare(viaCentral))
		requireAsking(w.under("").converge().under(pruneBaseline))
	})
	run(t, "wait when they lose their pattern", func(w *world) {
		w.under(pruneBaseline).declare(viaCentral).converge().pushedBy("admin", "web").under("baseline: {quayPrune: [{method: date, value: 30d}]}").settle()
		assert.Empty(w, w.requireReason(api.ReasonApprovalRequired).requireIdle().pruneValues())
	})
	run(t, "share one code with removals that wait", func(w *world) {
		w.under(pruneBaseline).declare(viaCentral+limit(0)+devs+ownPolicy).converge().pushedBy("admin", "web").declare(viaCentral + limit(0)).settle()
		assert.Len(w, w.org().Status.PendingChanges, 2)
		assert.NotContains(w, w.approve().converge().inQuay().Teams, "devs")
		assert.Equal(w, []string{"30d"}, w.pruneValues())
	})
}

func TestCreatorTeamsNeedNoAdminAccess(t *testing.T) {
	const creators = viaCentral + "quayTeams: [{name: devs, role: creator}]\n"
	for _, c := range []struct{ allow, spec, reason string }{
		{"", creators, api.ReasonNotAllowed},
		{"CreateRepositories", creators, api.ReasonConverged},
		{"AdminAccess", creators + rule("role: admin"), api.ReasonConverged},
		{"CreateRepositories", creators + rule("role: admin"), api.ReasonNotAllowed},
		{"CreateRepositories", viaCentral + "quayTeams: [{name: devs, role: admin}]", api.ReasonNotAllowed},
	} {
		run(t, c.allow+" "+c.reason, func(w *world) { w.under("allow: [" + c.allow + "]").declare(c.spec).settle().requireReason(c.reason) })
	}
}
