package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestAnAssignedOrganizationIsAdoptedAndMovesWithItsImages(t *testing.T) {
	s := newSpace(t)
	first, second := s.tenant("edit"), s.tenant("edit")
	s.byHand(s.quay.Client.CreateOrganization(t.Context(), s.name, s.name+"@example.test"))
	jenkins := registryLogin{Username: s.name + "+jenkins", Password: got(s.quay.Client.CreateRobot(t.Context(), s.name, "jenkins", "", nil))(s).Token}
	assign := func(to tenant) {
		s.offer(fmt.Sprintf(`assignments: [{organization: $org, namespace: %s, allow: [AdminAccess]}]`, to.name))
	}
	legacy := s.through() + `quayOrgName: ` + s.name + `, adoptionPolicy: Adopt, deletionPolicy: Delete, quayTeams: [{name: leads, role: admin}],
		quayRobots: [{name: ci, secret: {name: push}}], quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]`

	assign(first)
	second.isRefused(second.org(), legacy, "spec.quayOrgName", "assignments")
	second.deletes(second.org())
	first.isRefused(named(first.space, "own", &api.QuayOrganization{}), s.through()+`quayOrgName: $org, quayTeams: [{name: leads, role: admin}]`, "spec.quayTeams[0].role", "AdminAccess")
	first.gets(first.org(), legacy, api.ReasonConverged)
	former := first.deliveredLogin("push")
	pushed := s.push(former, "web")

	assign(second)
	await(s, first.org(), api.ReasonNotAllowed)
	assert.Empty(t, first.secretNames())
	assign(first)
	assert.Equal(t, former, first.deliveredLogin("push"), "a revert brings it back")

	assign(second)
	manifest := pluginManifest("QuayOrganization", "$org", strings.ReplaceAll(legacy, "\t", " "))
	changes, report := second.pluginPlan(manifest)
	assert.Empty(t, report.Errors)
	assert.Contains(t, fmt.Sprint(changes), "moves here from QuayOrganization "+first.name)
	second.gets(second.org(), legacy, api.ReasonConverged)
	assert.True(t, s.pulls(second.deliveredLogin("push"), pushed))
	assert.False(t, s.signsIn(former))
	assert.True(t, s.signsIn(jenkins))

	s.requireNoWrite(func() { first.deletes(first.org()) })
	assert.Empty(t, first.secretNames())
	require.True(t, s.pulls(second.deliveredLogin("push"), pushed))
}
