package controller_test

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const repositoryList = "/api/v1/repository"

// hollowList is past the limit of memory, at a few hundred kilobytes.
var hollowList = "[" + strings.Repeat("{},", 150_000)

// overflow has Quay answer the reads of these paths with more than the operator reads.
func (w *world) overflow(patterns ...string) *world {
	w.relay = func(request *http.Request) (*http.Response, error) {
		for _, pattern := range patterns {
			if matches, _ := path.Match(pattern, request.URL.Path); matches && request.Method == http.MethodGet {
				return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(hollowList))}, nil
			}
		}
		return w.quay.RoundTrip(request)
	}
	return w
}

func (w *world) requireTooLarge() *world {
	w.Helper()
	require.Contains(w, w.requireReason(api.ReasonQuayUnavailable).ready().Message, "the limit of 32 MiB")
	return w
}

func TestRevocationsWorkWhenAListIsTooLarge(t *testing.T) {
	const before = `
quayRobots: [{name: ci, secret: {name: ci}}, {name: old, secret: {name: old}}]
quayTeams: [{name: devs, role: creator, members: [alice, bob]}, {name: gone, members: [carol]}]
quayDefaultPerms: [{name: carol, role: read}]
quayApplications: [{name: sso, secret: {name: sso}}]
quayRepositories:
- {name: web, visibility: public, perms: [{name: devs, type: team, role: write}, {name: ci, type: robot, role: write}, {name: bob}]}
- {name: dropped, perms: [{name: alice}]}`
	const after = `
quayRobots: [{name: ci, secret: {name: ci}}]
quayTeams: [{name: devs, role: member, members: [alice]}, {name: new}]
quayApplications: [{name: sso, secret: {name: sso}}]
quayRepositories:
- {name: web, visibility: private, perms: [{name: devs, type: team, role: read}, {name: ci, type: robot, role: read}]}
- {name: new}`
	for name, lists := range map[string][]string{
		"repositories":        {repositoryList},
		"robots":              {orgPath + "/robots"},
		"people":              {orgPath + "/collaborators"},
		"grants":              {orgPath + "/team/devs/permissions"},
		"applications":        {orgPath + "/applications"},
		"members of any sort": {orgPath + "/members", orgPath + "/team/*/members"},
	} {
		run(t, name, func(w *world) {
			w.declare(before).converge().byHand(`PUT /organization/acme/robots/stray {}`).round()
			undeclared, leaked := w.org().Status.Unmanaged, w.token("ci")
			require.NotEmpty(w, undeclared)

			w.overflow(lists...).declare(after).annotate(w.org(), api.RotateAnnotation, "ci").round()
			got := w.requireTooLarge().inQuay()
			assert.Equal(w, []string{"alice"}, got.Teams["devs"].Members)
			assert.Equal(w, "member", got.Teams["devs"].Role)
			assert.NotContains(w, got.Teams, "gone")
			assert.NotContains(w, w.activeRobots(), "old")
			assert.Nil(w, w.secret("old"))
			assert.Empty(w, got.DefaultPermissions)
			assert.False(w, got.Repositories["web"].Public)
			assert.Equal(w, map[string]string{"devs": "read"}, got.Repositories["web"].TeamGrants)
			assert.Equal(w, map[string]string{"admin": "admin", "acme+ci": "read", "carol": "read"}, got.Repositories["web"].UserGrants)
			listed := name != "repositories"
			assert.Equal(w, listed, !slices.Contains(names(got.Repositories), "dropped"), "without the list, it may hold images")
			assert.NotContains(w, got.Repositories["dropped"].UserGrants, "alice")
			assert.NotEqual(w, leaked, w.token("ci"))
			w.requireDelivered("ci", "ci")

			assert.Contains(w, got.Teams, "new", "what is known goes on")
			assert.Equal(w, listed, slices.Contains(names(got.Repositories), "new"))
			assert.Subset(w, w.org().Status.Unmanaged, undeclared, "what was not read is not taken for gone")
			assert.NotNil(w, w.secret("sso"))
			w.round()
			w.requireIdle()

			got = w.overflow().converge().inQuay()
			assert.NotContains(w, got.Repositories, "dropped", "the inventory has kept it")
			assert.Contains(w, got.Repositories, "new")
			assert.Len(w, got.Applications, 1)
		})
	}
}

func TestAListThatIsTooLargeChangesNothingByItself(t *testing.T) {
	for _, story := range specs.Stories() {
		t.Run(story.Name, func(t *testing.T) {
			inWorld(t, story.Quay, func(w *world) {
				before := w.use(story.Steps(orgName)[0]).settle().org().Status
				w.overflow(repositoryList).forgetRequests().round()
				after := w.requireTooLarge().org().Status
				assert.Empty(w, w.quay.Requests().Writes().Strings())
				before.Progress, after.Progress = api.Progress{}, api.Progress{}
				assert.Equal(w, before, after)
			})
		})
	}
}

func TestAListThatIsTooLargeSparesWhatAWholeOneMight(t *testing.T) {
	run(t, "an undeclared team, robot or grant", func(w *world) {
		w.declare(`{unmanagedAccess: Remove, quayTeams: [{name: devs}], quayRepositories: [{name: web, perms: [{name: bob}]}]}`).converge()
		w.byHand(`PUT /organization/acme/team/stray {"role":"member"}`, `PUT /organization/acme/robots/stray {}`,
			`PUT /repository/acme/web/permissions/user/carol {"role":"read"}`, `PUT /organization/acme/team/devs/members/alice`)
		w.overflow(repositoryList).forgetRequests().round()
		assert.Equal(w, []string{"DELETE " + orgPath + "/team/devs/members/alice"}, w.quay.Requests().Writes().Strings())
	})
	run(t, "the operator's own admin team", func(w *world) {
		w.declare(`quayTeams: [{name: owners, members: [admin, bob]}]`).converge()
		w.overflow(orgPath+"/members", orgPath+"/team/*/members").declare(`quayTeams: [{name: owners, members: []}, {name: heirs, role: admin, members: [admin]}]`).round()
		assert.Equal(w, []string{"admin"}, w.inQuay().Teams["owners"].Members)
	})
	run(t, "the robot of the organization's mirror", func(w *world) {
		w.declare(`quayRobots: [{name: sync}]`).converge()
		w.overflow(repositoryList, orgPath+"/mirror").declare(keepNoRobots).round()
		assert.Contains(w, w.requireReason(api.ReasonPartiallyApplied).inQuay().Robots, "sync")
	})
	run(t, "everything in Plan mode", func(w *world) {
		w.declare(`quayRobots: [{name: ci}]`).converge()
		w.overflow(repositoryList).declare(`mode: Plan`).round()
		assert.Contains(w, w.requireReason(api.ReasonChangesPending).ready().Message, "the limit of 32 MiB")
		assert.Equal(w, []string{"ci"}, w.activeRobots())
	})
	run(t, "removals that wait for being too many, although it hides some of them", func(w *world) {
		w.declare(`{safeguards: {maxRemovals: 2}, quayRobots: [{name: ci}], quayRepositories: [{name: a}, {name: b}]}`).converge()
		w.declare(`safeguards: {maxRemovals: 2}`).settle().requireReason(api.ReasonApprovalRequired).overflow(repositoryList)
		for range 3 {
			w.round()
			time.Sleep(time.Hour)
		}
		assert.Contains(w, w.requireReason(api.ReasonApprovalRequired).activeRobots(), "ci")
		w.approve().round()
		assert.Empty(w, w.requireTooLarge().activeRobots())
	})
	run(t, "the limit on removals, when it is lifted by the edit whose removals are not seen", func(w *world) {
		w.declare(`{safeguards: {maxRemovals: 1}, quayRepositories: [{name: a}, {name: b}]}`).converge().overflow(repositoryList).declare(`{}`)
		for range 3 {
			w.round()
			time.Sleep(time.Hour)
		}
		assert.Len(w, w.overflow().settle().requireReason(api.ReasonApprovalRequired).inQuay().Repositories, 2)
	})
	run(t, "a kept robot, which still loses grants that were made by hand", func(w *world) {
		w.declare(`quayRobots: [{name: ci}]`).converge()
		w.byHand(`POST /repository {"namespace":"acme","repository":"pushed","visibility":"private","description":""}`, `PUT /repository/acme/pushed/permissions/user/acme+ci {"role":"write"}`)
		w.overflow(repositoryList).declare(`{}`).round()
		assert.Contains(w, w.requireTooLarge().inQuay().Robots, "ci")
		assert.NotContains(w, w.inQuay().Repositories["pushed"].UserGrants, "acme+ci")
		assert.Len(w, w.org().Status.KeptRobots, 1)
	})
}

func TestDeletionWhenAListIsTooLarge(t *testing.T) {
	everyList := []string{repositoryList, orgPath + "/robots", orgPath + "/members", orgPath + "/collaborators", orgPath + "/team/*/members"}
	run(t, "an organization goes only under Delete", func(w *world) {
		w.declare(`quayRobots: [{name: ci}]`).converge().overflow(everyList...).remove(w.org())
		w.round()
		assert.Contains(w, w.requireTooLarge().ready().Message, "set deletionPolicy to Delete")
		require.NotEmpty(w, w.quay.Organizations())

		w.declare(`{deletionPolicy: Delete, quayRobots: [{name: ci}]}`).settle()
		assert.Empty(w, w.quay.Organizations())
		assert.Nil(w, w.org())
	})
	run(t, "one that could take the robots of others along stays", func(w *world) {
		w.declare(`{quayOrgName: ac_me, deletionPolicy: Delete}`).converge().overflow("/api/v1/organization/ac_me/robots").remove(w.org())
		w.round()
		assert.NotEmpty(w, w.requireTooLarge().quay.Organizations())
	})
	run(t, "an attached repository goes only under Delete", func(w *world) {
		w.declare(`{}`).attach(`quayRepositories: [{name: full}, {name: careful}]`).converge().overflow(everyList...)
		full := find[*api.QuayRepository](w, "acme-full")
		full.Spec.DeletionPolicy = api.DeletionDelete
		w.apply(full)
		w.remove(full)
		w.remove(find[*api.QuayRepository](w, "acme-careful"))
		w.round()
		w.round()
		assert.NotContains(w, w.inQuay().Repositories, "full")
		assert.Nil(w, find[*api.QuayRepository](w, "acme-full"))
		assert.Contains(w, w.inQuay().Repositories, "careful")
		assert.NotNil(w, find[*api.QuayRepository](w, "acme-careful"))
	})
}
