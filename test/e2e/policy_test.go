package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// newPerson creates a user who can sign in to the registry.
func (s *space) newPerson(prefix string) registryLogin {
	s.Helper()
	person := registryLogin{Username: rig.UniqueName(prefix), Password: rig.UniqueName("password")}
	s.byHand(s.quay.EnsureUsers(s.Context(), person.Username))
	s.byHand(s.quay.Client.UpdateUser(s.Context(), person.Username, quayclient.UserUpdate{Password: person.Password}))
	return person
}

// pushNew pushes to a repository that does not exist, which creates it.
func (s *space) pushNew(as registryLogin, repository string) image {
	s.Helper()
	if s.quay.Simulator == nil {
		return s.push(as, repository)
	}
	creation := fmt.Sprintf(`{"namespace": %q, "repository": %q, "visibility": "private", "description": ""}`, s.name, repository)
	got(s.quay.Simulator.Do(as.Username, http.MethodPost, "/api/v1/repository", creation))(s)
	s.byHand(s.quay.PushTag(s.Context(), s.name, repository, imageTag))
	return image{repository: repository}
}

// awaitFleet waits until the space's connection has counted its one organization under its present spec.
func (s *space) awaitFleet(lacking int) api.QuayConnectionStatus {
	s.Helper()
	var status api.QuayConnectionStatus
	s.eventually(func(c *assert.CollectT) {
		status = await(s, s.quayConnection(), api.ReasonConverged).Status
		assert.EqualValues(c, 1, status.Organizations)
		assert.Len(c, status.LackingPolicy, lacking)
	})
	return status
}

func TestPlatformPolicyReachesPushedRepositoriesAndATenantCannotUndoIt(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	auditor, leaver := s.newPerson("auditor"), s.newPerson("leaver")
	const creating = `allow: [CreateRepositories], `
	s.offer(creating)
	n := s.tenant("edit")
	own := s.through() + `quayRobots: [{name: deploy, secret: {name: deploy}}], quayRepositoryPerms: [{name: deploy, type: robot, repositories: "release-*"}], `
	devs := `{name: devs, role: creator, members: [` + leaver.Username + `]}`
	n.gets(n.org(), own+`quayTeams: [`+devs+`]`, api.ReasonConverged)
	release, scratch := n.pushNew(leaver, "release-1/web"), n.pushNew(leaver, "scratch")
	require.Equal(t, map[string]string{leaver.Username: "admin"}, n.userGrants("scratch"))
	require.False(t, n.pulls(auditor, scratch))

	baseline := `baseline: {quayTeams: [{name: security, members: [` + auditor.Username + `]}], quayRepositoryPerms: [{name: security, type: team, role: write}],
		quayDefaultPerms: [{name: security, type: team, role: write}], quayPrune: [{method: date, value: 30d, tagPattern: "^pr-"}]}, `
	s.offer(creating + baseline)
	s.approveOn(s.quayConnection(), await(s, s.quayConnection(), api.ReasonApprovalRequired).Status.ApprovalCode)
	s.awaitFleet(0)
	deploy := n.deliveredLogin("deploy")
	assert.True(t, n.pulls(auditor, scratch))
	assert.True(t, n.pulls(deploy, release))
	assert.False(t, n.pulls(deploy, scratch))
	assert.Len(t, n.prunePolicies(""), 1)
	assert.True(t, n.pulls(auditor, n.pushNew(leaver, "later")), "a default permission needs no resync")
	assert.Empty(t, n.resync(api.ReasonConverged).Writes().Strings())
	n.requireIdle()
	assert.Empty(t, n.events("DriftRepaired"))

	n.requireNoWrite(func() {
		message := n.gets(n.org(), own+`quayPrune: [], unmanagedAccess: Remove, quayDefaultPerms: [{name: security, type: team}],
			quayTeams: [`+devs+`, {name: security, members: [$org+deploy]}]`, api.ReasonPartiallyApplied)
		assert.Contains(t, message, "cannot redeclare or join")
		assert.Contains(t, message, "cannot lower")
		n.gets(n.quayTeam("security"), n.ref()+`members: [alice]`, api.ReasonPartiallyApplied)
		n.deletes(n.quayTeam("security"))
		n.gets(n.quayRepository("scratch"), n.ref()+`deletionPolicy: Orphan, perms: [{name: security, type: team}, {name: `+leaver.Username+`, role: admin}]`, api.ReasonNotAllowed)
		n.deletes(n.quayRepository("scratch"))
		n.gets(n.org(), own+`quayTeams: [`+devs+`], quayQuota: {limit: 1Gi}`, api.ReasonNotAllowed)
	})

	assert.Contains(t, s.awaitFleet(1).LackingPolicy[0], n.name+"/"+n.name+": ")
	s.offer(creating + baseline + `deniedUsers: [` + leaver.Username + `]`)
	n.eventually(func(c *assert.CollectT) { assert.NotEmpty(c, n.events("UserDenied")) })
	assert.False(t, n.pulls(leaver, scratch), "though the spec is not allowed")
	assert.Contains(t, n.gets(n.org(), own+`quayTeams: [`+devs+`], quayRepositories: [{name: scratch, perms: [{name: security, type: team}]}]`, api.ReasonPartiallyApplied), "cannot lower")
	assert.Equal(t, map[string]string{"security": "write"}, n.teamGrants("scratch"))
	assert.Contains(t, n.gets(n.org(), own+`quayTeams: [`+devs+`]`, api.ReasonConverged), "deniedUsers")
	assert.Empty(t, n.members("devs"))
	s.awaitFleet(0)

	s.offer(creating + `deniedUsers: [` + leaver.Username + `]`)
	s.awaitFleet(0)
	assert.False(t, n.pulls(auditor, scratch))
	assert.Empty(t, n.prunePolicies(""))
	assert.True(t, n.pulls(deploy, release))
	n.requireIdle()
}

func TestADenialReachesASuspendedOrganizationAndOneWithoutAResource(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	leaver := s.newPerson("leaver")
	s.offer(`allow: [CreateRepositories]`)
	spec := s.through() + `deletionPolicy: Orphan, quayDefaultPerms: [{name: ` + leaver.Username + `}], quayTeams: [{name: devs, role: creator, members: [alice, ` + leaver.Username + `]}], `
	suspending, orphaning := s.tenant("edit"), s.tenant("edit")
	images := map[tenant]image{}
	for _, n := range []tenant{suspending, orphaning} {
		n.gets(n.org(), spec, api.ReasonConverged)
		images[n] = n.pushNew(leaver, "web")
		require.True(t, n.pulls(leaver, images[n]))
	}
	require.NoError(t, suspending.submit(suspending.user, suspending.org(), spec+`suspend: true`))
	orphaning.deletes(orphaning.org())

	s.offer(`allow: [CreateRepositories], deniedUsers: [` + leaver.Username + `]`)

	s.awaitFleet(0)
	for n, pushed := range images {
		assert.False(t, n.pulls(leaver, pushed))
		assert.Equal(t, []string{"alice"}, n.members("devs"))
		assert.Empty(t, got(n.quay.Client.ListDefaultPermissions(t.Context(), n.name))(n.space))
	}
	assert.Len(t, suspending.events("UserDenied"), 1)
	assert.Contains(t, suspending.gets(suspending.org(), spec+`suspend: false`, api.ReasonConverged), "deniedUsers")
	assert.False(t, suspending.pulls(leaver, images[suspending]))
}

func TestADeniedUserLosesAGrantThatNoRouteReaches(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	leaver := s.newPerson("leaver")
	s.offer(`allow: [CreateRepositories]`)
	n := s.customer()
	settle(n, n.org(), s.through()+`quayTeams: [{name: devs, role: creator, members: [`+leaver.Username+`]}]`, api.ReasonConverged)
	n.pushNew(leaver, "tools/build")

	s.offer(`allow: [CreateRepositories], deniedUsers: [` + leaver.Username + `]`)

	s.awaitFleet(0)
	assert.Empty(t, got(n.quay.Client.ListCollaborators(t.Context(), n.name))(n))
	assert.Empty(t, n.members("devs"))
	n.eventually(func(c *assert.CollectT) { assert.Len(c, await(n, n.org(), api.ReasonConverged).Status.Warnings, 1) })
	n.requireIdle()
}
