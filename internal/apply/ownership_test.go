package apply_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const makeOrganization specs.Edit = `POST /organization/ {"name":"acme"}`

// through has the organization use a connection that allows any name and nothing else.
func (w *world) through() *world {
	w.connection = &api.QuayConnection{Spec: api.QuayConnectionSpec{NamespaceSelector: &metav1.LabelSelector{}, OrganizationNames: api.NamesAny}}
	return w
}

func TestAnOrganizationThatIsNotTheResourcesIsNeitherChangedNorDeleted(t *testing.T) {
	leave := func(w *world) {
		w.declare(`quayRobots: [{name: ci}]`).converge()
		w.byHand(`PUT /organization/acme/team/owners/members/bob`)
		_, err := w.quay.Do("bob", "DELETE", orgPath+"/team/owners/members/admin", "")
		require.NoError(w.t, err)
	}
	for name, c := range map[string]struct {
		quay         quaytest.Options
		setUp        func(*world)
		reason, says string
		// stuck is set when deleting the resource has to wait.
		stuck bool
	}{
		"made by hand":             {setUp: func(w *world) { w.byHand(makeOrganization) }, reason: api.ReasonAlreadyExists, says: "adoptionPolicy"},
		"a user's name":            {setUp: func(w *world) { w.quay.AddUser("acme") }, reason: api.ReasonAlreadyExists, says: "name of a user"},
		"a dead token":             {setUp: func(w *world) { w.quay.RevokeToken(w.quay.AdminToken()) }, reason: api.ReasonInvalidCredentials, stuck: true},
		"no admin":                 {setUp: leave, reason: api.ReasonForbidden, says: "add the user to an admin team", stuck: true},
		"a superuser but no admin": {quay: specs.Database(), setUp: leave, reason: api.ReasonForbidden, says: "add the user to an admin team", stuck: true},
		"too few scopes": {reason: api.ReasonForbidden, says: "org:admin", stuck: true, setUp: func(w *world) {
			w.converge()
			w.connect(map[string]string{connection.KeyToken: w.quay.IssueToken("admin", quaytest.ScopeUserAdmin)})
		}},
		"released": {reason: api.ReasonAlreadyExists, setUp: func(w *world) {
			w.converge()
			require.NoError(w.t, w.release())
		}},
		"touched after a lost reply": {reason: api.ReasonAlreadyExists, setUp: func(w *world) {
			w.byHand(makeOrganization, makeWeb).org.Status.Ownership = api.OwnershipCreating
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.quay)
			c.setUp(w)
			done := w.declare(`{deletionPolicy: Delete, quayTeams: [{name: devs}]}`).reconcile()
			require.NotNil(t, done.refusal)
			assert.Equal(t, c.reason, done.refusal.Reason)
			assert.Contains(t, done.refusal.Error(), c.says)
			assert.False(t, done.refusal.Transient)
			assert.Empty(t, done.writes())

			_, problem := w.delete()
			assert.Equal(t, c.stuck, problem != nil)
			assert.Empty(t, w.quay.Requests().Writes())
		})
	}
}

func TestACreationWhoseReplyIsLostIsClaimed(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(`quayTeams: [{name: devs}]`)
	w.quay.Inject(quaytest.Fault{Method: "POST", Kind: quaytest.DropAfter})
	assert.Len(t, w.reconcile().writes(), 1, "nothing follows a failed creation")
	w.converge()
	assert.Equal(t, api.OwnershipCreated, w.org.Status.Ownership)
}

func TestAnOrganizationMadeAMomentEarlierIsNotClaimed(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(`quayTeams: [{name: devs, members: [bob]}]`)
	w.quay.Inject(quaytest.Fault{Method: "POST", Before: func(quaytest.Request) { assert.NoError(t, makeOrganization.Apply(w.quay)) }})
	requireProblems(t, w.reconcile(), api.ReasonAlreadyExists)
	assert.Equal(t, api.QuayOrganizationStatus{}, w.org.Status)
	assert.Equal(t, api.ReasonAlreadyExists, w.reconcile().refusal.Reason)
}

func TestDeletionPolicies(t *testing.T) {
	for name, c := range map[string]struct {
		spec            string
		adopted, tagged bool
		deleted         bool
		reason          string
	}{
		"created and empty":  {deleted: true},
		"created, with tags": {tagged: true, reason: api.ReasonHasImages},
		"Delete, with tags":  {spec: `deletionPolicy: Delete`, tagged: true, deleted: true},
		"Orphan":             {spec: `deletionPolicy: Orphan`},
		"adopted":            {adopted: true},
		"Plan":               {spec: `{deletionPolicy: Delete, mode: Plan}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, specs.Database())
			if c.adopted {
				w.byHand(makeOrganization)
			}
			// The tag is on the second page of the list.
			w.use(specs.WithRepositories(specs.Organization("acme", `{adoptionPolicy: Adopt, quayRepositories: [{name: a}]}`), 101)).reconcile()
			if c.tagged {
				w.byHand(`PUSH acme app0101`).byHand(makeWeb, `PUSH acme web`)
			}
			deleted, problem := w.declare(c.spec).delete()
			assert.Equal(t, c.deleted, deleted)
			assert.Equal(t, c.deleted, len(w.quay.Organizations()) == 0)
			if assert.Equal(t, c.reason != "", problem != nil) && problem != nil {
				assert.Equal(t, c.reason, problem.Reason)
			}
		})
	}
}

func TestAnotherOrganizationsRobotsAreLeftAlone(t *testing.T) {
	w := newWorld(t, specs.Database()).use(specs.Organization("a_b", `{unmanagedAccess: Remove, deletionPolicy: Delete}`))
	w.converge()
	w.byHand(`POST /organization/ {"name":"a-b"}`, `PUT /organization/a-b/robots/ci {}`)
	assert.Empty(t, w.requireIdle().outcome.Tokens)

	_, problem := w.delete()
	require.NotNil(t, problem)
	assert.Equal(t, api.ReasonConflict, problem.Reason)
	assert.Contains(t, problem.Error(), "a-b+ci")
	assert.Empty(t, w.quay.Requests().Writes())
}

func TestATakeoverBetweenPlanAndDeletionSavesTheRepository(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.declare(`quayRepositories: [{name: web}]`).converge()
	prepared, _ := w.declare(`{}`).prepare()
	w.byHand(markAs(ownership.Marker{Owner: "elsewhere/shop/acme"}))
	require.ErrorIs(t, prepared.Apply(t.Context()).Superseded, observe.ErrSuperseded)
	assert.Empty(t, w.quay.Requests().Writes())
}

func TestAnItemMovesBetweenTheListAndItsOwnResourceWithoutAWrite(t *testing.T) {
	const items = `{quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [bob]}], quayRepositories: [{name: web, perms: [{name: bob}]}]}`
	w := newWorld(t, specs.Database())
	w.declare(items).converge()
	assert.Empty(t, w.attach(namespace, items).converge().changes())
	assert.Empty(t, w.declare(`{}`).converge().changes())
	assert.Empty(t, w.declare(items).deleteAttachments().converge().changes())
	w.attachments = nil
	assert.Len(t, w.declare(`{}`).converge().changes(), 3)
}

func TestDeletingAQuayRepositoryFollowsItsPolicy(t *testing.T) {
	for policy, c := range map[api.DeletionPolicy]struct {
		stays, granted bool
	}{
		"":                 {stays: true},
		api.DeletionDelete: {},
		api.DeletionOrphan: {stays: true, granted: true},
	} {
		t.Run(string(policy), func(t *testing.T) {
			w := newWorld(t, specs.Database()).attach(namespace, `quayRepositories: [{name: web, perms: [{name: bob}]}]`)
			w.converge()
			w.attachments[0].(*api.QuayRepository).Spec.DeletionPolicy = policy
			requireProblems(t, w.byHand(`PUSH acme web`).deleteAttachments().reconcile())
			repo, stays := w.state().Repositories["web"]
			assert.Equal(t, c.stays, stays)
			assert.Equal(t, c.granted, repo.UserGrants["bob"] != "")
		})
	}
}

func TestAnAttachmentThatIsNoLongerSelectedLeavesItsItemAsItIs(t *testing.T) {
	w := newWorld(t, specs.Database()).attach("app", `{quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [bob]}], quayRepositories: [{name: web, perms: [{name: bob}]}]}`)
	assert.Len(t, w.declare(`allowAttachments: {namespaceSelector: {}}`).converge().changes(), 7)
	w.declare(`unmanagedAccess: Remove`).requireIdle()
}

func TestARefusedAttachmentHidesNothingFromThePlan(t *testing.T) {
	const open = `allowAttachments: {namespaceSelector: {}}`
	t.Run("the mirror of a robot", func(t *testing.T) {
		w := newWorld(t, specs.Database()).declare(`{unmanagedAccess: Remove, ` + open + `}`)
		w.converge()
		w.byHand(makeRobot, makeMirror).attach("app", `quayRobots: [{name: ci}]`).requireIdle()
	})
	t.Run("the tags of a repository", func(t *testing.T) {
		w := newWorld(t, specs.Database())
		w.declare(`quayRepositories: [{name: web}]`).converge()
		w.byHand(`PUSH acme web`).declare(open).attach("app", `quayRepositories: [{name: web}]`).requireIdle()
	})
}

func TestThroughAConnectionOnlyTheTokensOfOwnRobotsAreHandedOut(t *testing.T) {
	w := newWorld(t, specs.Database()).through().declare(`quayRobots: [{name: ci, secret: {name: ci}}]`)
	w.converge()
	w.org.Status = api.QuayOrganizationStatus{}
	w.converge()

	done := w.byHand(`DELETE /organization/acme/robots/ci`, makeRobot).reconcile()
	require.NotNil(t, done.refusal)
	assert.Equal(t, api.ReasonNotAllowed, done.refusal.Reason)
}
