package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/manifests"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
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
			if u.hasCopiesAndSafeguards() {
				u.prepareCopy()
				u.prepareKeptRobot()
				u.prepareWaitingRemoval()
				u.prepareWaitingSecret()
				u.prepareWaitingPrunePolicy()
				u.prepareBaseline()
				u.prepareWaitingBaseline()
			}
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
	quay    *rig.Quay

	whileStopped []func()
	afterwards   []func()
}

func startRelease(t *testing.T, release rig.Release) *upgrade {
	own := startOwnCluster(t, rig.ClusterOptions{Tree: release.Tree})
	watchForLeaks(t, own)
	released, err := own.StartManager(t.Context(), rig.ManagerOptions{Binary: release.Manager()})
	require.NoError(t, err)
	registry := quay
	if !quay.HasOwnUsers() {
		registry, err = rig.StartSimulator(t.Context(), quaytest.Options{})
		require.NoError(t, err)
		t.Cleanup(registry.Close)
	}
	return &upgrade{T: t, release: release, cluster: own, manager: released, quay: registry}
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

// hasCopiesAndSafeguards reports whether the release is 0.2.0 or later, which also brought baselines and denied users.
func (u *upgrade) hasCopiesAndSafeguards() bool {
	bundle, err := manifests.GetBundleFromDir(u.release.Path("bundle"))
	require.NoError(u, err)
	return bundle.CSV.Spec.Version.GTE(semver.MustParse("0.2.0"))
}

func (u *upgrade) newSpace() *space { return newSpaceIn(u.T, u.cluster, u.quay, u.quay.NewProxy()) }

// expect adds a subtest for the current manager.
func (u *upgrade) expect(name string, s *space, check func(*space)) {
	u.afterwards = append(u.afterwards, func() { u.Run(name, func(t *testing.T) { check(s.within(t)) }) })
}

// expectNoChange has the current manager look at every resource in spaces that share a proxy. It must write
// nothing to Quay but each marker, once, and so make no token, and must keep all that the release stored.
func (u *upgrade) expectNoChange(name string, spaces ...*space) {
	s := spaces[0]
	released := map[*space][]client.Object{}
	var earlierRequests int
	u.whileStopped = append(u.whileStopped, func() {
		earlierRequests = len(s.proxy.Requests())
		for _, each := range spaces {
			released[each] = each.objects()
		}
	})
	u.expect(name+"/nothing changes", s, func(s *space) {
		for _, each := range spaces {
			each.within(s.T).resyncEveryResource(released[each])
		}
		var markers []string
		for _, each := range spaces {
			markers = append(markers, each.within(s.T).migratedMarkers(released[each])...)
		}
		assert.NotEmpty(s, markers)
		assert.ElementsMatch(s, markers, s.proxy.Requests()[earlierRequests:].Writes().Strings(), "writes to Quay")
		for _, each := range spaces {
			assertCompatible(s, compat.Stored(released[each]...), compat.Stored(each.within(s.T).objects()...))
			for _, object := range each.within(s.T).objects() {
				assert.Empty(s, object.GetOwnerReferences(), "%s would go with its owner", object.GetName())
			}
		}
	})
}

// migratedMarkers checks that the organizations among the objects have their UIDs, and returns the request that each took.
func (s *space) migratedMarkers(objects []client.Object) (requests []string) {
	for _, object := range objects {
		if org, is := object.(*api.QuayOrganization); is && org.Status.Ownership != "" {
			name := org.OrganizationName()
			marker := (&space{T: s.T, quay: s.quay, name: name}).marker()
			assert.Equal(s, []string{s.uidOf("kube-system"), s.uidOf(s.name)}, []string{marker.ClusterUID, marker.NamespaceUID})
			assert.Equal(s, marker.ClusterUID, await(s, org, ready(org).Reason).Status.ClusterUID)
			requests = append(requests, "PUT /api/v1/organization/"+name+"/team/"+api.MarkerTeam)
		}
	}
	assert.Empty(s, s.events("DriftRepaired"))
	return requests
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
		&api.QuayPullSecretList{}, &corev1.SecretList{}, &corev1.ServiceAccountList{},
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

// resyncEveryResource expects each resource among the objects to keep the reason that it shows there.
func (s *space) resyncEveryResource(objects []client.Object) {
	s.Helper()
	var resources []api.Resource
	for _, object := range objects {
		if resource, isOurs := object.(api.Resource); isOurs {
			resources = append(resources, resource)
			s.patch(resource.DeepCopyObject().(client.Object), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, api.ReconcileAnnotation, rig.UniqueName("now")))
		}
	}
	for _, resource := range resources {
		await(s, resource, ready(resource).Reason)
	}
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
