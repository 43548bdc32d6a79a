package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// askForRotation also sets the reconcile annotation, so that await can tell when the request has been dealt with.
func (s *space) askForRotation(resource api.Resource, value string) {
	s.Helper()
	s.patch(resource, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q, %q: %[2]q}}}`, api.RotateAnnotation, value, api.ReconcileAnnotation))
}

func (s *space) rotations() int {
	return len(s.proxy.Requests().Where(func(r quaytest.Request) bool { return strings.HasSuffix(r.Path, "/regenerate") }))
}

func TestTheRotateAnnotationReplacesTheNamedTokensOncePerValue(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci, secret: {name: push}}, {name: cd, secret: {name: pull}}]`)
	old, bystander := s.deliveredLogin("push"), s.deliveredLogin("pull")

	s.askForRotation(s.org(), "ci@1")
	await(s, s.org(), api.ReasonConverged)
	assert.True(t, s.signsIn(s.deliveredLogin("push")))
	assert.False(t, s.signsIn(old), "tokens do not overlap")
	assert.Equal(t, bystander, s.deliveredLogin("pull"))
	s.requireIdle()
	assert.Equal(t, 1, s.rotations())

	s.askForRotation(s.org(), "ci, "+s.name+"+cd,typo@2")
	org := await(s, s.org(), api.ReasonConverged)
	assert.Equal(t, 3, s.rotations())
	assert.False(t, s.signsIn(bystander))
	assert.Equal(t, []string{`robot "typo": the rotate annotation names it, but quayRobots does not`}, org.Status.Warnings)
	assert.Empty(t, s.events("DriftRepaired"), "a rotation is no drift")
}

func TestAQuayRobotRotatesByItsOwnAnnotation(t *testing.T) {
	s := newSpace(t)
	s.converge(``)
	robot := settle(s, s.quayRobot("ci"), s.ref()+`secret: {name: pull}`, api.ReasonConverged)
	old := s.deliveredLogin("pull")
	assert.False(t, robot.Status.TokenIssuedAt.IsZero())

	s.patch(robot, fmt.Sprintf(`{"metadata": {"annotations": {%q: "now"}}}`, api.RotateAnnotation))

	assert.True(t, s.signsIn(s.awaitLogin("pull", func(now registryLogin) bool { return now != old })))
	assert.False(t, s.signsIn(old))
	s.resync(api.ReasonConverged)
	assert.Equal(t, 1, s.rotations())
}

func TestRotateEveryReplacesATokenOnlyOnceItIsDueAndItsAgeShows(t *testing.T) {
	s := newSpace(t)
	oldestInMetric := func(want api.RobotStatus) {
		labels := map[string]string{"namespace": s.name, "name": s.name}
		s.awaitSeries(manager, "quay_operator_oldest_token_timestamp_seconds", labels, float64(want.TokenIssuedAt.Unix()))
	}
	first := s.converge(`quayRobots: [{name: ci, secret: {name: pull}, rotateEvery: 30d}]`).Status.Robots[0]
	old := s.deliveredLogin("pull")
	oldestInMetric(first)
	s.requireIdle()

	// The second of these rotations can only come from the operator's own timer.
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}, rotateEvery: 2s}]`)
	s.eventually(func(c *assert.CollectT) { assert.GreaterOrEqual(c, s.rotations(), 2) })
	last := s.converge(`quayRobots: [{name: ci, secret: {name: pull}, rotateEvery: 30d}]`).Status.Robots[0]

	assert.True(t, s.signsIn(s.deliveredLogin("pull")))
	assert.False(t, s.signsIn(old))
	assert.True(t, first.TokenIssuedAt.Before(&last.TokenIssuedAt))
	oldestInMetric(last)
	s.requireIdle()
}

func TestAnEditKeepsTheTokenAndACrashDuringARotationRotatesOnce(t *testing.T) {
	own := startOwnCluster(t, rig.ClusterOptions{})
	operator := startOwnManager(t, own)
	s := newSpaceIn(t, own, quay, quay.NewProxy())
	s.converge(`quayRobots: [{name: ci, description: before, secret: {name: pull}}]`)
	old := s.deliveredLogin("pull")

	s.requireNoWrite(func() {
		org := s.converge(`quayRobots: [{name: ci, description: after, secret: {name: pull}}]`)
		assert.Contains(t, ready(org).Message, "cannot change a robot's description")
	})
	assert.Equal(t, old, s.deliveredLogin("pull"))

	var regenerated atomic.Bool
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/regenerate") {
			quay.ServeHTTP(w, r)
			return
		}
		quay.ServeHTTP(httptest.NewRecorder(), r)
		regenerated.Store(true)
		<-r.Context().Done()
	})
	s.askForRotation(s.org(), "ci")
	s.eventually(func(c *assert.CollectT) { assert.True(c, regenerated.Load()) })
	operator.Kill()
	s.proxy.Intercept(nil)
	require.Equal(t, old, s.deliveredLogin("pull"), "the operator never saw the new token")
	require.NoError(t, operator.Start(t.Context()))

	await(s, s.org(), api.ReasonConverged)
	assert.Equal(t, s.robots()["ci"].Token, s.deliveredLogin("pull").Password)
	assert.False(t, s.signsIn(old))
	s.requireIdle()
	assert.Equal(t, 1, s.rotations())
}
