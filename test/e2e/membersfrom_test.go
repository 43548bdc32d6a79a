package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const editorsPush = `quayTeams: [{name: devs, membersFrom: [{role: edit}], access: [{role: write}]}], quayRepositories: [{name: web}], `

// newPeopleSpace is for a test whose people are created with a password, and join a team without an invitation.
func newPeopleSpace(t *testing.T) *space {
	return newSpaceIf(t, quay.HasOwnUsers() && !quay.Invites(), quaytest.Options{})
}

func (s *space) create(object client.Object) client.Object {
	s.Helper()
	require.NoError(s, s.cluster.Client.Create(s.Context(), object))
	return object
}

func (s *space) bindToEdit(subjects ...rbacv1.Subject) client.Object {
	s.Helper()
	return s.create(specs.Binding(s.name, rig.UniqueName("editors"), "edit", subjects...))
}

func (s *space) awaitMembers(team string, members ...string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) { assert.ElementsMatch(c, members, s.members(team)) })
}

// No resync comes unasked in this suite, so only a watch can bring each change about.
func TestAPersonPushesForAsLongAsTheyAreBoundToEdit(t *testing.T) {
	s := newPeopleSpace(t)
	person, newcomer := s.newPerson("dev"), rig.UniqueName("newcomer")
	s.bindToEdit(specs.Users(newcomer, s.name+"+ci", "Alice", "bob@example.test", "kube:admin", "https://sso.example.test/#carol", "..")...)
	org := s.converge(editorsPush + `quayRobots: [{name: ci}], safeguards: {maxRemovals: 0}`)
	assert.EqualValues(t, 7, org.Status.WarningsCount, org.Status.Warnings)
	require.False(t, s.mayPush(person, "web"))

	binding := s.bindToEdit(specs.Users(person.Username)...)
	s.awaitMembers("devs", person.Username)
	assert.True(t, s.mayPush(person, "web"))

	changes, _ := s.pluginPlan(pluginManifest("QuayOrganization", s.name,
		`quaySecret: {name: `+secretName+`}, safeguards: {maxRemovals: 0}, quayRobots: [{name: ci}], quayTeams: [{name: devs, membersFrom: [{role: view}], access: [{role: write}]}], quayRepositories: [{name: web}]`))
	assert.Equal(t, []string{`remove member "` + person.Username + `" of team "devs"`}, changes)

	s.delete(binding)
	s.awaitMembers("devs")
	assert.False(t, s.mayPush(person, "web"))

	s.byHand(s.quay.EnsureUsers(t.Context(), newcomer))
	s.resync(api.ReasonConverged)
	s.awaitMembers("devs", newcomer)
	s.requireIdle()
	assert.Empty(t, s.events("DriftRepaired"))
}

// installGroups gives the cluster OpenShift's Group, after the operator has started without it.
func (s *space) installGroups() {
	s.Helper()
	if _, err := s.cluster.Client.RESTMapper().RESTMapping(snapshot.GroupKind.GroupKind(), "v1"); meta.IsNoMatchError(err) {
		s.declare(`quayTeams: [{name: devs, membersFrom: [{group: $org}]}]`)
		assert.Contains(s, ready(await(s, s.org(), api.ReasonUnsupported)).Message, "Group API")
	}
	got(envtest.InstallCRDs(s.cluster.Config, envtest.CRDInstallOptions{Paths: []string{"testdata/groups.yaml"}, ErrorIfPathMissing: true, MaxTime: patience}))(s)
}

func TestATenantCannotUseMembersFromToExceedItsConnection(t *testing.T) {
	s := newPeopleSpace(t)
	s.installGroups()
	group, auditors := s.create(specs.Group(s.name, "bob")), s.create(specs.Group(s.name+"-auditors"))
	denied := s.newPerson("denied")
	policy := `deniedUsers: [` + denied.Username + `], baseline: {quayTeams: [{name: security, membersFrom: [{group: $org-auditors}]}]}, `
	s.offer(policy)
	n := s.tenant("edit")
	own := s.through() + editorsPush

	n.isRefused(n.org(), s.through()+`quayTeams: [{name: devs, membersFrom: [{group: `+s.name+`}]}]`, "membersFrom[0].group", "TeamSync")
	n.isRefused(n.org(), s.through()+`quayTeams: [{name: owners, membersFrom: [{role: edit}]}]`, "role", "AdminAccess")
	n.bindToEdit(specs.Users("alice", denied.Username)...)
	n.gets(n.org(), own, api.ReasonConverged)
	assert.Equal(t, []string{"alice"}, n.members("devs"))
	assert.False(t, n.mayPush(denied, "web"))
	n.requireNoWrite(func() {
		n.gets(n.quayTeam("security"), n.ref()+`membersFrom: [{role: edit}]`, api.ReasonPartiallyApplied)
		n.bindToEdit(rbacv1.Subject{Kind: rbacv1.GroupKind, Name: s.name})
		assert.Contains(t, ready(await(n.space, n.org(), api.ReasonNotAllowed)).Message, "TeamSync")
	})

	s.offer(policy + `allow: [TeamSync]`)
	n.awaitMembers("devs", "alice", "bob")
	s.patch(group, `{"users": ["carol"]}`)
	n.awaitMembers("devs", "alice", "carol")
	s.patch(auditors, `{"users": ["bob"]}`)
	n.awaitMembers("security", "bob")
	s.delete(group)
	n.awaitMembers("devs", "alice")
}
