package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func TestASecondClusterPullsAndFollowsARotation(t *testing.T) {
	own := startOwnCluster(t, rig.ClusterOptions{})
	watchForLeaks(t, own)
	startOwnManager(t, own, "--resync-period=2s")
	t.Log("against", quay)
	first := newSpaceIn(t, cluster, quay, quay.NewProxy())
	const spec = `deletionPolicy: Delete, ` + sharedImages
	first.converge(spec)
	pushed, marker := first.push(first.deliveredLogin("push"), "base"), first.marker()

	second := &space{T: t, cluster: own, quay: quay, proxy: quay.NewProxy(), name: first.name}
	require.NoError(t, own.CreateNamespace(t.Context(), second.name, nil))
	require.NoError(t, own.CreateSecret(t.Context(), second.key(secretName), second.proxy.Credentials()))
	second.declare(spec)
	assert.Contains(t, ready(await(second, second.org(), api.ReasonOwnedElsewhere)).Message, "mode: Reference")

	consumer := second.customer()
	consumer.asksForPull(second)
	assert.Empty(t, second.converge(`mode: Reference, `+spec).Status.Ownership)
	before := consumer.deliveredLogin("images")
	assert.True(t, first.pulls(before, pushed))
	assert.True(t, first.pulls(second.deliveredLogin("push"), pushed))

	first.patch(first.org(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "pull"}}}`, api.RotateAnnotation))
	after := consumer.awaitLogin("images", func(login registryLogin) bool { return login != before })
	assert.True(t, first.pulls(after, pushed))
	assert.False(t, first.pulls(before, pushed))

	second.remove(second.org())
	assert.Equal(t, after, consumer.deliveredLogin("images"), "the robot lives on")
	assert.True(t, first.pulls(after, pushed))
	assert.Equal(t, marker, first.marker())
	assert.Empty(t, second.proxy.Requests().Writes().Strings())
}

func TestATenantCannotReferToWhatIsNotItsOwn(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	s.converge(`quayRobots: [{name: ci}]`)
	n, guest := s.tenant("edit"), s.tenant("edit")
	// Another resource stands for the tenant's own in the first cluster.
	settle(s, named(s, "first", &api.QuayOrganization{}), `quaySecret: {name: `+secretName+`}, quayOrgName: `+n.name+`, quayRobots: [{name: own}]`, api.ReasonConverged)
	got(s.quay.Client.CreateRobot(t.Context(), n.name, "scanner", "", nil))(s)
	reference := s.through() + `mode: Reference, allowAttachments: {namespaceSelector: {}}, `
	asks := func(who tenant, robot, reason string) {
		who.gets(named(who.space, "copy", &api.QuayPullSecret{}), n.ref()+`robot: `+robot, reason)
	}

	s.requireNoWrite(func() {
		n.isRefused(n.org(), reference+`quayRobots: [{name: own, secret: {name: loot}}]`, "spec.mode", "Reference")
		s.offer(`allow: [Reference]`)
		theirs := named(n.space, "theirs", &api.QuayOrganization{})
		n.isRefused(theirs, reference+`quayOrgName: `+s.name+`, quayRobots: [{name: ci, secret: {name: loot}}]`, "spec.quayOrgName", "organizationNames")

		n.isRefused(n.org(), reference+`quayRobots: [{name: scanner, secret: {name: loot}}]`, "spec.quayRobots", "Adoption")
		n.gets(n.org(), reference+`quayRobots: [{name: own}, {name: scanner}], quayTeams: [{name: owners, members: [alice]}]`, api.ReasonConverged)
		asks(n, "scanner", api.ReasonNotAllowed)
		guest.gets(guest.quayRobot("own"), n.ref()+`secret: {name: loot}, shareWith: {}`, api.ReasonIgnored)
		asks(guest, "own", api.ReasonNotAllowed)
	})
	assert.Empty(t, n.secretNames())
	assert.Empty(t, guest.secretNames())

	asks(n, "own", api.ReasonConverged)
	assert.True(t, n.signsIn(n.deliveredLogin("copy")))

	released := ownership.Marker{Owner: "first/" + n.name + "/gone", Released: true}.String()
	s.byHand(s.quay.Client.PutTeam(t.Context(), n.name, api.MarkerTeam, "member", &released))
	n.isRefused(n.org(), reference+`deletionPolicy: Delete, quayRobots: [{name: own, secret: {name: loot}}]`, "spec.mode", "has been deleted")
	s.requireNoWrite(func() { n.deletes(n.org()) })
	assert.NotContains(t, n.secretNames(), "loot")
}
