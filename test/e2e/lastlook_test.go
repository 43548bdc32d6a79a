package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// holdRequests stops the matching requests at the proxy. It returns a function that waits for the first of them,
// does something meanwhile, and lets them go on. If answerHeld is set, it answers them in Quay's place.
func (s *space) holdRequests(matches func(*http.Request) bool, answerHeld rig.Interceptor) func(meanwhile func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var first sync.Once
	var isReleased atomic.Bool
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		// A slow Quay can make the operator give up on the first, and send another that is held too.
		held := matches(r) && !isReleased.Load()
		if held {
			first.Do(func() { close(arrived) })
			select {
			case <-released:
			case <-s.Context().Done():
			}
		}
		if held && answerHeld != nil {
			answerHeld(w, r, quay)
		} else {
			quay.ServeHTTP(w, r)
		}
	})
	return func(meanwhile func()) {
		s.Helper()
		defer close(released)
		defer isReleased.Store(true)
		s.eventually(func(c *assert.CollectT) {
			select {
			case <-arrived:
			default:
				c.Errorf("no such request has come")
			}
		})
		meanwhile()
	}
}

func isDelete(r *http.Request) bool { return r.Method == http.MethodDelete }

func tooManyRequests(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
}

func TestAPushThatEndsAfterTheRepositoriesWereListedHoldsTheDeletion(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRepositories: [{name: web}]`)
	var push sync.Once
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		reply := httptest.NewRecorder()
		quay.ServeHTTP(reply, r)
		if r.URL.Path == "/api/v1/repository" {
			push.Do(func() { assert.NoError(t, s.quay.PushTag(t.Context(), s.name, "web", imageTag)) })
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})

	s.requireNoWrite(func() {
		s.delete(s.org())
		await(s, s.org(), api.ReasonHasImages)
	})

	assert.True(t, s.repositories()["web"].HasTags)
}

func TestAPushThatEndsWhileADeleteWaitsAfterA429IsKept(t *testing.T) {
	for name, c := range map[string]struct {
		remove func(*space)
		reason string
	}{
		"of a repository":    {func(s *space) { s.declare(``) }, api.ReasonConverged},
		"of an organization": {func(s *space) { s.delete(s.org()) }, api.ReasonHasImages},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t)
			s.converge(`quayRepositories: [{name: web}]`)
			atTheDelete := s.holdRequests(isDelete, tooManyRequests)

			requests := s.during(func() {
				c.remove(s)
				atTheDelete(func() { s.byHand(s.quay.PushTag(t.Context(), s.name, "web", imageTag)) })
				await(s, s.org(), c.reason)
			})

			assert.Len(t, requests.Writes(), 1, "the DELETE is not sent again")
			assert.True(t, s.repositories()["web"].HasTags)
		})
	}
}

func TestSuspendingStopsRemovalsThatHaveBegun(t *testing.T) {
	s := newSpace(t)
	const robots = 12
	const atOnce = `safeguards: {keepRobotsFor: 0}, `
	s.converge(atOnce + robotsWithSecrets(robots))
	atTheFirstDelete := s.holdRequests(isDelete, nil)

	requests := s.during(func() {
		s.declare(atOnce)
		atTheFirstDelete(func() { s.patch(s.org(), `{"spec": {"suspend": true}}`) })
		s.eventually(func(c *assert.CollectT) {
			org := s.org()
			require.NoError(c, s.cluster.Client.Get(t.Context(), s.key(s.name), org))
			assert.Equal(c, org.Generation, org.Status.ObservedGeneration)
		})
	})

	assert.Len(t, requests.Writes(), 1, "only the request that was on its way")
	left, secrets := s.tokens(), s.pullSecrets()
	assert.Len(t, left, robots-1)
	for name := range left {
		assert.Contains(t, secrets, strings.Replace(name, "bot", "pull", 1))
	}

	s.converge(`suspend: false, ` + robotsWithSecrets(robots))
	assert.Subset(t, s.tokens(), left)
}

func TestWorkloadsKeepPullingWhileAForegroundDeletionWaits(t *testing.T) {
	s := newSpace(t)
	const contents = `quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}}],
		quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]`
	s.converge(contents)
	login := s.deliveredLogin("pull")
	pushed := s.push(login, "web")

	got(s.cluster.Kubectl(t.Context(), "delete", "quayorganization/"+s.name, "--namespace="+s.name, "--cascade=foreground", "--wait=false"))(s)

	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, []string{api.Finalizer}, await(s, s.org(), api.ReasonHasImages).Finalizers, "the garbage collector has finished")
	})
	assert.Regexp(t, "being deleted.*To undo", ready(await(s, s.org(), api.ReasonHasImages)).Message)
	require.Equal(t, login, s.deliveredLogin("pull"))
	assert.True(t, s.pulls(login, pushed))
	s.awaitLinks("default", "pull")

	s.patch(s.org(), `{"spec": {"deletionPolicy": "Orphan"}}`)
	s.awaitGone(s.org())
	assert.Equal(t, login, s.deliveredLogin("pull"))
	s.converge(contents)
	assert.Equal(t, login, s.deliveredLogin("pull"))
	assert.True(t, s.pulls(login, pushed))
}
