package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAccessReachesPushedRepositoriesAndEndsByItself(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	developer, contractor := s.newPerson("developer"), s.newPerson("contractor")
	s.offer(`allow: [CreateRepositories], safeguards: {maxRemovals: 0}, `)
	n := s.tenant("edit")
	spec := func(role api.Role, end time.Time) string {
		return s.through() + fmt.Sprintf(`quayRobots: [{name: deploy, access: [{role: %s}], secret: {name: deploy}}], quayTeams: [{name: devs, role: creator, members: [%s]},
			{name: contractors, members: [%s], access: [{repositories: "docs-*"}], expiresAt: %q}]`, role, developer.Username, contractor.Username, end.Format(time.RFC3339))
	}
	tomorrow := time.Now().Add(24 * time.Hour)
	n.gets(n.org(), spec(api.RoleAdmin, tomorrow), api.ReasonNotAllowed)
	n.gets(n.org(), spec(api.RoleRead, tomorrow), api.ReasonConverged)

	docs, web := n.pushNew(developer, "docs-site"), n.pushNew(developer, "web")
	assert.True(t, n.pulls(n.deliveredLogin("deploy"), web), "access to every repository needs no resync")
	n.resync(api.ReasonConverged)
	assert.True(t, n.pulls(contractor, docs))
	assert.False(t, n.pulls(contractor, web))

	n.gets(n.org(), spec(api.RoleRead, time.Now().Add(3*time.Second)), api.ReasonConverged)
	n.eventually(func(c *assert.CollectT) { assert.False(c, n.pulls(contractor, docs)) })
}

func TestTemporaryAccessOutlastsNeitherATypoNorAnArchiving(t *testing.T) {
	s := newSpaceIf(t, quay.HasOwnUsers() && !quay.Config.Features["MAILING"], quaytest.Options{})
	developer, contractor, guest := s.newPerson("developer"), s.newPerson("contractor"), s.newPerson("guest")
	s.offer(`allow: [CreateRepositories], `)
	n := s.tenant("edit")
	spec := func(end time.Time) string {
		return s.through() + fmt.Sprintf(`deletionPolicy: Archive, quayRobots: [{name: audit, access: [{expiresAt: "2999-01-01"}], secret: {name: audit}}],
			quayTeams: [{name: devs, role: creator, members: [%s]}, {name: guests, members: [%s], access: [{}], expiresAt: "2999-01-01"},
			{name: contractors, members: [%s], access: [{}], expiresAt: %q}]`, developer.Username, guest.Username, contractor.Username, end.Format(time.RFC3339))
	}
	n.gets(n.org(), spec(time.Now().Add(24*time.Hour)), api.ReasonConverged)
	web, robot := n.pushNew(developer, "web"), n.deliveredLogin("audit")
	assert.True(t, n.pulls(contractor, web))

	n.gets(n.org(), spec(time.Now().Add(10*time.Second)), api.ReasonConverged)
	n.gets(n.org(), s.through()+`deletionPolicy: Archive, quayTeams: [{name: devs, expiresAt: "2030-02-30"}]`, api.ReasonInvalidSpec)
	n.eventually(func(c *assert.CollectT) { assert.False(c, n.pulls(contractor, web)) })
	assert.True(t, n.pulls(guest, web))
	assert.True(t, n.pulls(robot, web))

	n.remove(n.org())
	assert.False(t, n.pulls(guest, web))
	assert.False(t, n.pulls(robot, web))
	assert.True(t, n.pulls(developer, web))
}
