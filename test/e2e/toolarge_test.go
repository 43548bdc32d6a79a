package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestRevocationsAndDeleteWorkWhileTheRepositoriesAreTooManyToRead(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci}, {name: old}], quayTeams: [{name: devs, members: [alice, bob]}],
		quayRepositories: [{name: web, visibility: public, perms: [{name: devs, type: team, role: write}, {name: ci, type: robot}, {name: old, type: robot}, {name: bob}]}]`)
	s.byHand(s.quay.Client.CreateRepository(t.Context(), s.name, "by-hand", "", false))
	s.byHand(s.quay.Client.SetUserPermission(t.Context(), s.name, "by-hand", s.name+"+old", "write"))
	// The operator revokes it without having seen it.
	s.byHand(s.quay.Client.DeleteUserPermission(t.Context(), s.name, "web", "bob"))
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		if r.Method == http.MethodGet && r.URL.Path == "/api/v1/repository" {
			_, _ = io.WriteString(w, `{"repositories":[`+strings.Repeat("{},", 150_000)+`{}]}`)
		} else {
			quay.ServeHTTP(w, r)
		}
	})

	s.declare(`deletionPolicy: Delete, quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [alice]}],
		quayRepositories: [{name: web, visibility: private, perms: [{name: devs, type: team, role: read}]}]`)
	message := ready(await(s, s.org(), api.ReasonQuayUnavailable)).Message
	assert.Contains(t, message, "the limit of 32 MiB")
	assert.NotContains(t, message, "failed")
	assert.Equal(t, []string{"alice"}, s.members("devs"))
	s.assertKept("old")
	assert.False(t, s.repositories()["web"].Public)
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("web"))
	assert.NotContains(t, s.userGrants("web"), s.name+"+ci")

	s.remove(s.org())
	assert.False(t, s.existsInQuay())
}
