package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestARobotsNameDoesNotGoToTheUserOfThatName(t *testing.T) {
	s := newSpace(t)
	const spec = `quayRobots: [{name: bob}], quayTeams: [{name: devs, members: [%s]}], quayRepositories: [{name: web, perms: [{name: bob, role: write%s}]}]`
	s.converge(fmt.Sprintf(spec, "$org+bob", ", type: robot"))

	s.requireNoWrite(func() {
		s.declare(fmt.Sprintf(spec, "bob", ""))
		assert.Contains(t, ready(await(s, s.org(), api.ReasonPartiallyApplied)).Message, "for the robot, or type: user for the user")
	})

	s.converge(fmt.Sprintf(spec, "user/bob", ", type: user"))
	assert.Equal(t, []string{"bob"}, s.members("devs"))
	assert.Equal(t, map[string]string{s.quay.Username: "admin", "bob": "write"}, s.userGrants("web"))
}
