package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/compat"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// The release's own manager makes all that the current one then finds, in the cluster and in Quay.
func TestUpgradingFromEachRelease(t *testing.T) {
	t.Parallel()
	releases, err := rig.Releases()
	require.NoError(t, err)
	for _, release := range releases {
		t.Run(release.Commit, func(t *testing.T) {
			u := startRelease(t, release)
			for _, origin := range []api.Ownership{api.OwnershipCreated, api.OwnershipAdopted} {
				u.prepareOrganization(origin, withOwnSecret)
				u.prepareOrganization(origin, withConnection)
			}
			u.prepareAttachments()
			u.prepareChangesInBetween()
			for _, story := range specs.Stories() {
				u.prepareStory(story)
			}
			u.preparePendingRotation()
			u.prepareSignals()
			u.requireEveryKindOfItem()
			u.finish()
		})
	}
}

// upgrade is a cluster on its way from a release to the current code. Each of its prepare methods works
// under the released manager, and leaves steps for the time when no manager runs and for the current manager.
type upgrade struct {
	*testing.T
	release rig.Release
	cluster *rig.Cluster
	manager *rig.Manager

	whileStopped []func()
	afterwards   []func()
}

func startRelease(t *testing.T, release rig.Release) *upgrade {
	own := startOwnCluster(t, rig.ClusterOptions{Tree: release.Tree})
	watchForLeaks(t, own)
	released, err := own.StartManager(t.Context(), rig.ManagerOptions{Binary: release.Program("manager")})
	require.NoError(t, err)
	return &upgrade{T: t, release: release, cluster: own, manager: released}
}

func (u *upgrade) finish() {
	require.NoError(u, u.manager.Stop())
	require.NoError(u, u.cluster.Upgrade(u.Context()))
	for _, step := range u.whileStopped {
		step()
	}
	u.manager = startOwnManager(u.T, u.cluster)
	for _, step := range u.afterwards {
		step()
	}
}

func (u *upgrade) newSpace() *space { return newSpaceIn(u.T, u.cluster, quay, quay.NewProxy()) }

// expect adds a subtest for the current manager.
func (u *upgrade) expect(name string, s *space, check func(*space)) {
	u.afterwards = append(u.afterwards, func() { u.Run(name, func(t *testing.T) { check(s.within(t)) }) })
}

// expectNoChange has the current manager look at every resource in spaces that share a proxy. It must write
// nothing to Quay, and so make no token, and must keep all that the release stored.
func (u *upgrade) expectNoChange(name string, spaces ...*space) {
	s := spaces[0]
	released := map[*space]compat.Surface{}
	var earlierRequests int
	u.whileStopped = append(u.whileStopped, func() {
		earlierRequests = len(s.proxy.Requests())
		for _, each := range spaces {
			released[each] = compat.Stored(each.objects()...)
		}
	})
	u.expect(name+"/nothing changes", s, func(s *space) {
		for _, each := range spaces {
			each.within(s.T).resyncEveryResource()
		}
		assert.Empty(s, s.proxy.Requests()[earlierRequests:].Writes().Strings(), "writes to Quay")
		for _, each := range spaces {
			assertCompatible(s, released[each], compat.Stored(each.within(s.T).objects()...))
		}
	})
}

func assertCompatible(t assert.TestingT, released, current compat.Surface) {
	assert.NotEmpty(t, released)
	if breaks := compat.Breaks(released, current); len(breaks) > 0 {
		t.Errorf("this breaks the release:\n%s", strings.Join(breaks, "\n"))
	}
}

// objects returns all that the operator may write to in the namespace, and the space's connection if it has one.
func (s *space) objects() []client.Object {
	s.Helper()
	var objects []client.Object
	for _, list := range []client.ObjectList{
		&api.QuayConnectionList{}, &api.QuayOrganizationList{}, &api.QuayTeamList{}, &api.QuayRobotList{}, &api.QuayRepositoryList{},
		&corev1.SecretList{}, &corev1.ServiceAccountList{},
	} {
		require.NoError(s, s.cluster.Client.List(s.Context(), list, client.InNamespace(s.name)))
		require.NoError(s, meta.EachListItem(list, func(item runtime.Object) error {
			if object := item.(client.Object); object.GetNamespace() == s.name || object.GetName() == s.name {
				objects = append(objects, object)
			}
			return nil
		}))
	}
	return objects
}

func (s *space) resyncEveryResource() {
	s.Helper()
	var resources []api.Resource
	for _, object := range s.objects() {
		if resource, isOurs := object.(api.Resource); isOurs {
			s.patch(resource, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, api.ReconcileAnnotation, rig.UniqueName("now")))
			resources = append(resources, resource)
		}
	}
	for _, resource := range resources {
		await(s, resource, api.ReasonConverged)
	}
}

// credentialsKind says how an organization reaches Quay.
type credentialsKind string

const (
	withOwnSecret  credentialsKind = "a Secret"
	withConnection credentialsKind = "a connection"
)

const (
	openToGuests  = `allowAttachments: {namespaceSelector: {matchLabels: {quay: $org}}}, `
	lastingFields = openToGuests + `adoptionPolicy: Adopt,
		quayUsers: [{username: $org-dana, email: $org-dana@example.test, passwordSecretRef: {name: values, key: password}}], `
	fieldsAsReleased = lastingFields + `
		quayRobots: [{name: ci, rotateEvery: 30d, secret: {name: push, serviceAccounts: [builder]}}, {name: old, secret: {name: old, serviceAccounts: [builder]}}],
		quayTeams: [{name: devs, members: [alice, $org+ci]}, {name: temps}],
		quayApplications: [{name: portal, secret: {name: oauth}}],
		quayRepositories: [{name: web, perms: [{name: devs, type: team}], notifications: [
			{title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: values, key: url}}]}]`
	trimmedFields = lastingFields + `
		quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}], quayTeams: [{name: devs}], quayRepositories: [{name: web}]`
	ownSecret = "quaySecret: {name: " + secretName + "}, "
)

func (u *upgrade) prepareOrganization(origin api.Ownership, credentials credentialsKind) {
	platform := u.newSpace()
	s, source := platform, ownSecret
	if credentials == withConnection {
		await(platform, platform.offer(`allow: [Adoption, Users, OutboundConnections]`), api.ReasonConverged)
		s, source = platform.customer(), platform.through()
	}
	if origin == api.OwnershipAdopted {
		s.byHand(s.quay.Client.CreateOrganization(s.Context(), s.name, ""))
		s.byHand(s.quay.EnsureUsers(s.Context(), s.name+"-dana"))
	}
	require.Equal(u, origin, s.settleAsReleased(source).Status.Ownership)
	s.askForRotation(s.org(), "ci@1")
	await(s, s.org(), api.ReasonConverged)
	require.Equal(u, 1, s.rotations())

	name := fmt.Sprintf("%s with %s", origin, credentials)
	u.expectNoChange(name, slices.Compact([]*space{s, platform})...)
	u.expect(name+"/it can be edited", s, func(s *space) {
		specify(s, s.org(), source+trimmedFields)
		s.assertTrimmed()
		s.askForRotation(s.org(), "ci@2")
		await(s, s.org(), api.ReasonConverged)
		assert.Equal(s, 2, s.rotations())
		assert.True(s, s.signsIn(s.deliveredLogin("push")))
	})
	u.expect(name+"/it can be deleted", s, func(s *space) {
		s.remove(s.org())
		assert.Equal(s, origin == api.OwnershipAdopted, s.existsInQuay(), "only an adopted organization stays")
		s.awaitGone(named(s, "push", &corev1.Secret{}))
		s.awaitLinks("builder", "own")
		if credentials == withConnection {
			s.remove(platform.quayConnection())
		}
		s.remove(named(platform, secretName, &corev1.Secret{}))
	})
}

func (s *space) settleAsReleased(source string) *api.QuayOrganization {
	s.createValues("values", map[string]string{"password": "from-a-secret", "url": "https://" + upstreamRegistry + "/hook"})
	s.createAccount("builder", "own")
	return settle(s, s.org(), source+fieldsAsReleased, api.ReasonConverged)
}

// assertTrimmed checks that all is gone that trimmedFields leaves out.
func (s *space) assertTrimmed() {
	await(s, s.org(), api.ReasonConverged)
	assert.NotContains(s, s.teams(), "temps")
	assert.NotContains(s, s.robots(), "old")
	assert.Empty(s, s.members("devs"))
	assert.Empty(s, s.teamGrants("web"))
	assert.Empty(s, got(s.quay.Client.ListApplications(s.Context(), s.name))(s))
	assert.Empty(s, got(s.quay.Client.ListNotifications(s.Context(), s.name, "web"))(s))
	s.awaitGone(named(s, "old", &corev1.Secret{}))
	s.awaitGone(named(s, "oauth", &corev1.Secret{}))
	s.awaitLinks("builder", "own", "push")
}

// prepareAttachments attaches resources of every kind, from the organization's namespace and from a guest's.
func (u *upgrade) prepareAttachments() {
	s := u.newSpace()
	guest := s.customer()
	s.createAccount("builder", "own")
	guest.createAccount("builder", "own")
	specify(s, s.org(), ownSecret+openToGuests)
	near, far := s.attachEachKind(s), s.attachEachKind(guest)
	for _, resource := range slices.Concat(near, far) {
		await(s, resource, api.ReasonConverged)
	}
	s.askForRotation(guest.quayRobot(guest.name), "1")
	await(s, guest.quayRobot(guest.name), api.ReasonConverged)
	require.Equal(u, 1, s.rotations())

	u.expectNoChange("attachments", s, guest)
	u.expect("attachments/they can be edited", guest, func(guest *space) {
		for _, resource := range []api.Resource{
			specify(guest, guest.quayTeam(guest.name), s.ref()+`members: [carol]`),
			specify(guest, guest.quayRobot(guest.name), s.ref()+`secret: {name: pull}`),
			specify(guest, guest.quayRepository(guest.name), s.ref()),
		} {
			await(guest, resource, api.ReasonConverged)
		}
		assert.Equal(guest, []string{"carol"}, s.within(guest.T).members(guest.name))
		assert.Empty(guest, s.within(guest.T).teamGrants(guest.name))
		guest.awaitLinks("builder", "own")
	})
	u.expect("attachments/they can be deleted", s, func(s *space) {
		for _, resource := range slices.Concat(near, far) {
			s.delete(resource)
		}
		s.assertDetached(s, near)
		s.assertDetached(guest, far)
	})
}

// attachEachKind adds a team, a robot and a repository to the space's organization, all named after their namespace.
func (s *space) attachEachKind(from *space) []api.Resource {
	return []api.Resource{
		specify(from, from.quayTeam(from.name), s.ref()+`members: [bob]`),
		specify(from, from.quayRobot(from.name), s.ref()+`secret: {name: pull, serviceAccounts: [builder]}`),
		specify(from, from.quayRepository(from.name), s.ref()+`perms: [{name: `+from.name+`, type: team}]`),
	}
}

// assertDetached checks that nothing is left of attachEachKind's resources, once they are deleted.
func (s *space) assertDetached(from *space, resources []api.Resource) {
	for _, resource := range resources {
		s.awaitGone(resource)
	}
	assert.NotContains(s, s.teams(), from.name)
	assert.NotContains(s, s.robots(), from.name)
	assert.NotContains(s, s.repositories(), from.name)
	s.awaitGone(named(from, "pull", &corev1.Secret{}))
	from.within(s.T).awaitLinks("builder", "own")
}

// prepareChangesInBetween edits and deletes while no manager runs. The current one then has no chance
// to make records of its own first, and must understand the release's.
func (u *upgrade) prepareChangesInBetween() {
	s, doomed := u.newSpace(), u.newSpace()
	guest := s.customer()
	guest.createAccount("builder", "own")
	s.settleAsReleased(ownSecret)
	doomed.settleAsReleased(ownSecret)
	attached := s.attachEachKind(guest)
	for _, resource := range attached {
		await(s, resource, api.ReasonConverged)
	}

	u.whileStopped = append(u.whileStopped, func() {
		specify(s, s.org(), ownSecret+trimmedFields)
		for _, resource := range append(attached, doomed.org()) {
			s.delete(resource)
		}
	})
	u.expect("during the upgrade/a spec is edited", s, (*space).assertTrimmed)
	u.expect("during the upgrade/attachments are deleted", s, func(s *space) { s.assertDetached(guest, attached) })
	u.expect("during the upgrade/an organization is deleted", doomed, func(s *space) {
		s.awaitGone(s.org())
		assert.False(s, s.existsInQuay())
		s.awaitGone(named(s, "push", &corev1.Secret{}))
		s.awaitLinks("builder", "own")
	})
}

// prepareStory runs the release's own version of a story, since the current one may have newer fields.
// The stories need Quays with special settings, so they always run on simulators.
func (u *upgrade) prepareStory(story specs.Story) {
	text, err := os.ReadFile(u.release.Path("test", "specs", "testdata", story.Name+".yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		return // newer than the release
	}
	require.NoError(u, err)
	steps := strings.Split(string(text), "\n---\n")
	everything, changed, removed := steps[0], steps[1], steps[2]
	begin := func() *space {
		simulated, err := rig.StartSimulator(u.Context(), story.Quay)
		require.NoError(u, err)
		u.Cleanup(simulated.Close)
		s := newSpaceIn(u.T, u.cluster, simulated, simulated.Proxy)
		for _, secret := range specs.Secrets(s.name) {
			require.NoError(u, u.cluster.Client.Create(u.Context(), secret))
		}
		await(s, s.specifyStep(everything), api.ReasonConverged)
		return s
	}

	kept := begin()
	u.expectNoChange(story.Name+" story", kept)
	u.expect(story.Name+" story/it can be edited and deleted", kept, func(s *space) {
		await(s, s.specifyStep(changed), api.ReasonConverged)
		s.requireIdle()
		s.remove(s.org())
		assert.False(s, s.existsInQuay())
	})

	// The current manager never sees the full spec of this one, so only the release's inventory says what to remove.
	trimmed, trimmedByRelease := begin(), begin()
	await(trimmedByRelease, trimmedByRelease.specifyStep(removed), api.ReasonConverged)
	want := trimmedByRelease.contentInQuay()
	u.whileStopped = append(u.whileStopped, func() { trimmed.specifyStep(removed) })
	u.expectNoChange(story.Name+" story after its removals", trimmedByRelease)
	u.expect(story.Name+" story/what left the spec during the upgrade is removed", trimmed, func(s *space) {
		await(s, s.org(), api.ReasonConverged)
		assert.JSONEq(s, want, s.contentInQuay())
		assert.ElementsMatch(s, []string{secretName, "first", "second"}, s.secretNames())
	})
}

func (s *space) specifyStep(spec string) *api.QuayOrganization {
	s.Helper()
	inBraces := got(yaml.YAMLToJSON([]byte(spec)))(s)
	return specify(s, s.org(), ownSecret+string(inBraces[1:len(inBraces)-1]))
}

// contentInQuay returns the simulator's organization as JSON, without the space's name and the marker.
func (s *space) contentInQuay() string {
	org, exists := s.quay.Simulator.Snapshot(s.name)
	require.True(s, exists)
	delete(org.Teams, api.MarkerTeam)
	return strings.ReplaceAll(string(got(json.Marshal(org))(s)), s.name, "$org")
}

// requireEveryKindOfItem keeps the stories from covering less than they seem to.
func (u *upgrade) requireEveryKindOfItem() {
	var list api.QuayOrganizationList
	require.NoError(u, u.cluster.Client.List(u.Context(), &list))
	kinds, withNote := map[api.ItemKind]bool{}, map[api.ItemKind]bool{}
	for _, org := range list.Items {
		for _, entry := range org.Status.Inventory {
			kinds[entry.Kind] = true
			if entry.Note != "" {
				withNote[entry.Kind] = true
			}
		}
	}
	require.Subset(u, slices.Collect(maps.Keys(kinds)), []api.ItemKind{
		api.KindRobot, api.KindFederation, api.KindTeam, api.KindMember, api.KindTeamSync, api.KindPrunePolicy,
		api.KindImmutabilityPolicy, api.KindQuota, api.KindQuotaLimit, api.KindRepository, api.KindGrant, api.KindNotification,
	})
	require.Subset(u, slices.Collect(maps.Keys(withNote)), []api.ItemKind{
		api.KindUser, api.KindPassword, api.KindDefaultPermission, api.KindApplication, api.KindProxyCache,
		api.KindMirror, "refused deletion",
	})
}

func (u *upgrade) preparePendingRotation() {
	s := u.newSpace()
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}}]`)
	before := s.deliveredLogin("pull")
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/regenerate") {
			http.Error(w, "not now", http.StatusServiceUnavailable)
			return
		}
		quay.ServeHTTP(w, r)
	})
	s.askForRotation(s.org(), "ci")
	require.True(u, await(s, s.org(), api.ReasonPartiallyApplied).Status.Robots[0].RotationPending)

	var refused int
	u.whileStopped = append(u.whileStopped, func() {
		s.proxy.Intercept(nil)
		refused = s.rotations()
	})
	u.expect("a pending rotation happens once", s, func(s *space) {
		await(s, s.org(), api.ReasonConverged)
		s.requireIdle()
		assert.Equal(s, refused+1, s.rotations())
		assert.NotEqual(s, before, s.deliveredLogin("pull"))
	})
}

// prepareSignals compares the Events and the metrics of the two managers, after each has done the same.
func (u *upgrade) prepareSignals() {
	earlier := u.newSpace()
	earlier.causeEachKindOfEvent()
	metrics := compat.Metrics(got(u.manager.Metrics(u.Context()))(earlier))

	u.expect("Events and metrics stay as released", u.newSpace(), func(s *space) {
		s.causeEachKindOfEvent()
		assertCompatible(s, earlier.within(s.T).eventKinds(), s.eventKinds())
		assertCompatible(s, metrics, compat.Metrics(got(u.manager.Metrics(s.Context()))(s)))
	})
}

func (s *space) causeEachKindOfEvent() {
	settle(s, s.org(), `quaySecret: {name: absent}`, api.ReasonSecretMissing)
	s.converge(`quayTeams: [{name: devs}]`)
	s.byHand(s.quay.Client.DeleteTeam(s.Context(), s.name, "devs"))
	s.resync(api.ReasonConverged)
	s.remove(s.org())
}

func (s *space) eventKinds() compat.Surface {
	var list eventsv1.EventList
	require.NoError(s, s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.name)))
	return compat.Events(list.Items)
}
