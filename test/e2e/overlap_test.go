package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// overlapping is a spec whose robot pull may push to web, and create repositories.
func overlapping(fields string) string {
	return `deletionPolicy: Delete, quayRobots: [{name: pull, secret: {name: push}, shareWith: {}, access: [{role: write, repositories: web}], ` + fields + `}],
		quayTeams: [{name: makers, role: creator, members: [$org+pull]}], quayRepositories: [{name: web}]`
}

// pusher is a workload that pushes without a pause, and keeps its login until it is given another.
type pusher struct {
	*space
	secret string
	// login is the one that it has read, and used the last with which it has pushed to every repository.
	login, used atomic.Pointer[registryLogin]
}

func (p *pusher) run(ctx context.Context, org string, repositories ...string) {
	for ctx.Err() == nil {
		login := p.login.Load()
		for _, repository := range repositories {
			if _, err := p.quay.Push(p.Context(), login.basic(), org, repository, p.secret); err != nil {
				p.Errorf("a push to %s as %s: %v", repository, login.Username, err)
			}
		}
		p.used.Store(login)
	}
}

// awaitRound has it take a login, and waits until it has pushed with that.
func (p *pusher) awaitRound(login registryLogin) {
	p.Helper()
	p.login.Store(&login)
	p.eventually(func(c *assert.CollectT) { assert.Same(c, &login, p.used.Load()) })
}

func TestPushesGoOnThroughRotationsWithAnOverlapInTwoClusters(t *testing.T) {
	own := startOwnCluster(t, rig.ClusterOptions{})
	startOwnManager(t, own, "--resync-period=1s")
	t.Log("against", quay)
	first := newSpaceIn(t, cluster, quay, quay.NewProxy())
	first.converge(overlapping("rotateOverlap: 1h"))
	second := &space{T: t, cluster: own, quay: quay, proxy: quay.NewProxy(), name: first.name}
	require.NoError(t, own.CreateNamespace(t.Context(), second.name, nil))
	require.NoError(t, own.CreateSecret(t.Context(), second.key(secretName), second.proxy.Credentials()))
	second.converge(`mode: Reference, ` + overlapping("rotateOverlap: 1h"))
	consumer := second.customer()
	consumer.asksForPull(second)

	logins := []registryLogin{first.deliveredLogin("push")}
	if quay.Simulator != nil {
		// Its registry protocol creates no repository.
		first.byHand(quay.Simulator.Push(logins[0].Username, first.name, "made", imageTag))
	}
	got(quay.Push(t.Context(), logins[0].basic(), first.name, "made", imageTag))(first)
	pushers := []*pusher{{space: first, secret: "push"}, {space: consumer, secret: "images"}}
	var running sync.WaitGroup
	pushing, stop := context.WithCancel(t.Context())
	defer running.Wait()
	defer stop()
	for _, p := range pushers {
		p.login.Store(new(p.deliveredLogin(p.secret)))
		running.Go(func() { p.run(pushing, first.name, "web", "made") })
	}

	for i, account := range []string{"+pull-twin", "+pull", "+pull-twin"} {
		old := logins[i]
		first.askForRotation(first.org(), fmt.Sprint("pull@", i))
		await(first, first.org(), api.ReasonConverged)
		logins = append(logins, first.deliveredLogin("push"))
		require.Equal(t, first.name+account, logins[i+1].Username)
		for _, p := range pushers {
			p.awaitRound(old)
			p.awaitRound(p.awaitLogin(p.secret, func(login registryLogin) bool { return login == logins[i+1] }))
		}
		assert.False(t, slices.ContainsFunc(logins[:i], first.signsIn), "a second rotation ends an overlap")
	}

	first.converge(overlapping(""))
	assert.False(t, first.signsIn(logins[2]), "dropping the field ends the overlap")
	for _, p := range pushers {
		p.awaitRound(p.deliveredLogin(p.secret))
	}
	assert.Equal(t, logins[3], second.deliveredLogin("push"))
	assert.Empty(t, second.proxy.Requests().Writes().Strings())
	assert.Empty(t, first.events("DriftRepaired"))
}

func TestAnOverlapEndsByItselfAndThePluginShowsOneRobot(t *testing.T) {
	s := newSpace(t)
	spec := overlapping(`rotateOverlap: 1s, federations: [{issuer: "https://issuer.example.test", subject: main}]`) + `, quayDefaultPerms: [{name: pull, type: robot}]`
	s.converge(spec)
	old := s.deliveredLogin("push")
	views := func() []string {
		_, exported, _ := s.plugin("", "export", s.name, "--secret", secretName)
		exported = strings.Replace(exported, "      rotateOverlap: 24h\n", "", 1)
		changes, report := s.pluginPlan(pluginOrganization(spec))
		return append(changes, exported, s.pluginSays("audit", s.name), s.pluginSays("audit", s.name+"/web"), fmt.Sprint(report.Unmanaged))
	}
	before := views()

	s.askForRotation(s.org(), "pull")
	current := s.awaitLogin("push", func(login registryLogin) bool { return login != old })
	s.eventually(func(c *assert.CollectT) { assert.False(c, s.signsIn(old)) })
	assert.True(t, s.signsIn(current))
	assert.Len(t, await(s, s.org(), api.ReasonConverged).Status.Robots, 1)
	assert.Equal(t, before, views())

	s.converge(`deletionPolicy: Delete, quayTeams: [{name: makers, role: creator}], quayRepositories: [{name: web}]`)
	assert.NotContains(t, s.pluginSays("audit", s.name), "pull", "a kept robot has no access under either name")
	s.converge(spec)
	assert.Equal(t, current, s.deliveredLogin("push"))

	s.askForRotation(s.converge(overlapping("")), "pull@leak")
	await(s, s.org(), api.ReasonConverged)
	assert.False(t, s.signsIn(current))
	assert.True(t, s.signsIn(s.deliveredLogin("push")))
	assert.Equal(t, []string{"pull"}, slices.Collect(maps.Keys(s.robots())))
}
