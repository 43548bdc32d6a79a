package e2e

import (
	"errors"
	"net/http"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// mayPush reports whether a login can push a new tag. Any failure but a refusal fails the test.
func (s *space) mayPush(as registryLogin, repository string) bool {
	s.Helper()
	if s.quay.Simulator != nil {
		return s.quay.Simulator.ImageAccess(as.Username, s.name, repository).Push
	}
	_, err := s.quay.Push(s.Context(), as.basic(), s.name, repository, "later")
	if refusal, is := errors.AsType[*transport.Error](err); is && refusal.StatusCode == http.StatusUnauthorized {
		return false
	}
	require.NoError(s, err)
	return true
}

func TestADeletedNamespacesOrganizationIsArchived(t *testing.T) {
	platform := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	leaver := platform.newPerson("leaver")
	const allow = `allow: [AdminAccess, Reference], `
	platform.offer(allow)
	team, production := platform.customer(), platform.customer()
	spec := platform.through() + `quayRobots: [{name: ci, secret: {name: push}}], quayPrune: [{method: tags, value: 50}],
		quayTeams: [{name: leads, role: admin, members: [alice]}, {name: builders, role: creator, members: [$org+ci]}, {name: owners, members: [bob]}],
		quayDefaultPerms: [{name: builders, type: team, role: write}],
		quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}, {name: pull, type: robot}]}]`
	shared := `shareWith: {matchLabels: {quay: ` + platform.name + `}}`
	specify(team, team.quayRobot("pull"), team.ref()+shared)
	settle(team, team.org(), spec, api.ReasonConverged)
	settle(production, production.quayPullSecret("images"), team.ref()+`robot: pull, serviceAccounts: [runner]`, api.ReasonConverged)
	production.createAccount("runner")
	ci, copied := team.deliveredLogin("push"), production.deliveredLogin("images")
	pushed := team.push(ci, "web")
	require.True(t, team.mayPush(ci, "web"))
	team.byHand(team.quay.Client.SetUserPermission(t.Context(), team.name, "web", leaver.Username, "write"))
	require.True(t, team.mayPush(leaver, "web"))

	team.remove(team.ownNamespace())

	assert.True(t, team.pulls(ci, pushed))
	assert.False(t, team.mayPush(ci, "web"))
	assert.False(t, team.mayPush(ci, "new"))
	assert.Equal(t, map[string]string{"builders": "read", "leads": "read"}, team.teamGrants("web"))
	assert.NotContains(t, team.members("owners"), "bob")
	assert.Empty(t, team.prunePolicies(""))
	assert.Contains(t, team.archivedEvent(), leaver.Username)

	await(production, production.quayPullSecret("images"), api.ReasonOrganizationMissing)
	assert.Equal(t, copied, production.deliveredLogin("images"))
	assert.True(t, team.pulls(copied, pushed))
	production.awaitLinks("runner", "images")

	assert.False(t, team.mayPush(leaver, "web"))
	require.True(t, team.pulls(leaver, pushed))
	platform.offer(allow + `deniedUsers: [` + leaver.Username + `]`)
	team.eventually(func(c *assert.CollectT) { assert.NotContains(c, team.userGrants("web"), leaver.Username) })
	assert.False(t, team.pulls(leaver, pushed))

	require.NoError(t, cluster.CreateNamespace(t.Context(), team.name, map[string]string{"quay": platform.name}))
	assert.Empty(t, team.during(func() {
		settle(team, team.org(), `mode: Reference, `+spec, api.ReasonNotAllowed)
		settle(team, team.org(), spec, api.ReasonAlreadyExists)
	}).Writes())
	assert.Empty(t, team.secretNames())

	platform.offer(`allow: [AdminAccess, Adoption]`)
	specify(team, team.quayRobot("pull"), team.ref()+shared)
	specify(team, team.org(), `adoptionPolicy: Adopt, `+spec)
	team.approveWhatWaits()
	assert.Equal(t, ci, team.deliveredLogin("push"))
	assert.True(t, team.mayPush(ci, "web"))
	assert.Contains(t, team.members("owners"), "bob")
	assert.Len(t, team.prunePolicies(""), 1)
}

func (s *space) archivedEvent() string {
	var list eventsv1.EventList
	require.NoError(s, s.cluster.Client.List(s.Context(), &list, client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"regarding.name": s.name, "reason": status.ReasonArchived}))
	require.Len(s, list.Items, 1)
	return list.Items[0].Note
}
