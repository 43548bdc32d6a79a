package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func withPeople(people ...string) quaytest.Options {
	return quaytest.Options{Authentication: quaytest.LDAP, DirectoryUsers: people}
}

func TestAHigherRoleNeverGoesToANamesake(t *testing.T) {
	inWorld(t, withPeople("gus.lee", "gus_lee"), func(w *world) {
		w.declare(`quayRepositories: [{name: web, perms: [{name: gus.lee, role: read}]}]`).converge()
		w.declare(`quayRepositories: [{name: web, perms: [{name: gus_lee, role: admin}]}]`).round()
		assert.Equal(w, "read", w.inQuay().Repositories["web"].UserGrants["gus_lee"], "account of %s; %s", w.quay.Users()["gus_lee"].Email, w.ready().Reason)
	})
}

func TestAHangingDirectoryHoldsUpNoRevocation(t *testing.T) {
	var people []string
	for i := range 200 {
		people = append(people, fmt.Sprintf("p%03d", i))
	}
	inWorld(t, withPeople(people...), func(w *world) {
		w.declare(`quayTeams: [{name: ops, members: [bob]}]`).converge()
		w.relay = func(r *http.Request) (*http.Response, error) {
			if strings.Contains(r.URL.Path, "/entities/") {
				<-r.Context().Done()
				return nil, r.Context().Err()
			}
			return w.quay.RoundTrip(r)
		}
		w.declare(`quayTeams: [{name: ops, members: []}, {name: devs, members: [` + strings.Join(people, ",") + `]}]`)
		w.round()
		assert.Empty(w, w.inQuay().Teams["ops"].Members, w.ready().Message)
	})
}

func TestAnInvalidAttachmentKeepsItsAccounts(t *testing.T) {
	inWorld(t, withPeople("acme"), func(w *world) {
		const good = `quayTeams: [{name: devs, members: [acme]}]`
		w.declare(`{}`).converge().attach(good).converge()
		before := w.inQuay().Teams["devs"].Members
		w.attach(`quayTeams: [{name: devs, members: [acme], sync: {groupDN: cn=x}}]`).round()
		w.quay.Inject(quaytest.Fault{Path: "/api/v1/entities/*", Kind: quaytest.ServerError, Times: quaytest.Always})
		w.attach(good).round()
		assert.Equal(w, before, w.inQuay().Teams["devs"].Members)
	})
}
