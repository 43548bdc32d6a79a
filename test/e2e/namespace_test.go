package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const forcedOrphans = "quay_operator_forced_orphans_total"

func (s *space) ownNamespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
}

func (s *space) assertOrphaningLogged(m *rig.Manager, reason string) {
	s.Helper()
	assert.Regexp(s, `Orphaning.*`+s.name+`/`+s.name+`.*`+reason, got(m.Log())(s))
}

// The shared manager would wait five minutes for any other obstacle, which is longer than the test does.
func TestANamespaceWithImagesGoesAndTheNextOfItsNameDoesNotInheritThem(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRepositories: [{name: web}]`)
	s.byHand(s.quay.PushTag(t.Context(), s.name, "web", "v1"))
	orphans := func() float64 {
		sum, _ := got(manager.Metrics(t.Context()))(s).Sum(forcedOrphans, nil)
		return sum
	}
	before := orphans()

	s.remove(s.ownNamespace())

	assert.True(t, s.marker().Released)
	assert.Greater(t, orphans(), before)
	assert.Regexp(t, `Archiving.*`+s.name+`.*`+api.ReasonHasImages, got(manager.Log())(s))

	require.NoError(t, cluster.CreateNamespace(t.Context(), s.name, nil))
	require.NoError(t, cluster.CreateSecret(t.Context(), s.key(secretName), s.proxy.Credentials()))
	assert.Empty(t, s.during(func() {
		s.declare(`deletionPolicy: Delete, quayTeams: [{name: strangers, role: admin, members: [bob]}]`)
		await(s, s.org(), api.ReasonAlreadyExists)
		s.remove(s.org())
	}).Writes())
	assert.True(t, s.repositories()["web"].HasTags)
}

func crashInNamespaceDeletion(t *testing.T, own *rig.Cluster) {
	m := startOwnManager(t, own)
	s := newSpaceIn(t, own, quay, quay.NewProxy())
	s.converge(`quayRobots: [{name: ci, secret: {name: ci-push}}], quayRepositories: [{name: web}]`)
	var deleting atomic.Bool
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if r.Method != http.MethodDelete {
			quay.ServeHTTP(w, r)
			return
		}
		deleting.Store(true)
		<-r.Context().Done()
	})

	s.delete(s.ownNamespace())
	s.eventually(func(c *assert.CollectT) {
		secret := &corev1.Secret{}
		require.NoError(c, own.Client.Get(t.Context(), s.key(secretName), secret))
		assert.NotNil(c, secret.DeletionTimestamp)
		assert.True(c, deleting.Load())
	})
	m.Kill()
	s.proxy.Intercept(nil)
	require.True(t, s.existsInQuay())
	require.NoError(t, m.Start(t.Context()))

	s.awaitGone(s.ownNamespace())
	assert.False(t, s.existsInQuay())
	s.awaitSeries(m, forcedOrphans, nil, 0)
}

func namespaceDeletionWithQuayDown(t *testing.T, own *rig.Cluster) {
	m := startOwnManager(t, own, "--orphan-after=1h")
	s := newSpaceIn(t, own, quay, quay.NewProxy())
	s.converge(`deletionPolicy: Delete`)
	s.proxy.Close()

	s.delete(s.ownNamespace())
	s.eventually(func(c *assert.CollectT) {
		org := s.org()
		require.NoError(c, own.Client.Get(t.Context(), s.key(s.name), org))
		assert.NotNil(c, org.DeletionTimestamp)
	})
	await(s, s.org(), api.ReasonQuayUnavailable)
	s.awaitSeries(m, forcedOrphans, nil, 0)

	require.NoError(t, m.Restart(t.Context(), "--orphan-after=3s"))
	s.awaitGone(s.ownNamespace())
	s.awaitSeries(m, forcedOrphans, nil, 1)
	s.assertOrphaningLogged(m, api.ReasonQuayUnavailable)
	assert.True(t, s.existsInQuay())
}
