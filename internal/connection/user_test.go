package connection

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// account is a Quay with one user, who can be renamed, promoted and locked out, as the simulator's cannot.
type account struct {
	name                 string
	superuser, dead, out bool
	requests             []string
}

func (a *account) answer(req *http.Request) (*http.Response, error) {
	path := strings.TrimPrefix(req.URL.Path, "/api/v1")
	a.requests = append(a.requests, path)
	switch {
	case a.out:
		return respond(http.StatusBadGateway, "")
	case path == "/config":
		return respond(http.StatusOK, `{"features": {}}`)
	case a.dead:
		return respond(http.StatusUnauthorized, `{"error_type": "invalid_token"}`)
	case path == "/user/", path == "/organization/"+a.name+"/robots", path == "/superuser/users/"+a.name && a.superuser:
		return respond(http.StatusOK, fmt.Sprintf(`{"username": %q, "super_user": %t, "organizations": [], "robots": []}`, a.name, a.superuser))
	default:
		return respond(http.StatusForbidden, `{"error_type": "insufficient_scope"}`)
	}
}

func TestConfigAloneSendsNoTokenAndLeavesTheUserToBeChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quay := account{name: "ann"}
		c := &Connection{ttl: time.Minute, Client: limitedClient(t, newLimiter(8, 0), quayclient.Options{Token: "token"}, quay.answer)}
		for range 5 {
			_, err := c.Config(t.Context())
			require.NoError(t, err)
			time.Sleep(time.Minute / 2)
		}
		assert.Equal(t, []string{"/user/", "/config", "/config", "/config"}, quay.requests)

		quay.name = "anna"
		profile, err := c.Profile(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "anna", profile.User.Username)
	})
}

func TestUserIsReadAgainOnlyOnceItHasChanged(t *testing.T) {
	const name, rights, user, config = "/organization/ann/robots", "/superuser/users/ann", "/user/", "/config"
	plain, promoted := account{name: "ann"}, account{name: "ann", superuser: true}
	tests := map[string]struct {
		before, after account
		follow, doubt bool
		requests      []string
		failure       error
	}{
		"nothing changed":            {before: promoted, after: promoted, requests: []string{name, config}},
		"still a superuser":          {before: promoted, after: promoted, follow: true, requests: []string{name, rights, config}},
		"still no superuser":         {before: plain, after: plain, follow: true, requests: []string{name, rights, config}},
		"doubted":                    {before: promoted, after: promoted, doubt: true, requests: []string{user, config}},
		"renamed":                    {before: plain, after: account{name: "anna"}, requests: []string{name, user, config}},
		"made a superuser":           {before: plain, after: promoted, follow: true, requests: []string{name, rights, user, config}},
		"no longer a superuser":      {before: promoted, after: plain, follow: true, requests: []string{name, rights, user, config}},
		"the credentials have died":  {before: plain, after: account{dead: true}, requests: []string{name, user, "/user/notifications"}, failure: quayclient.ErrUnauthorized},
		"Quay is down, which passes": {before: plain, after: account{out: true}, requests: []string{name}, failure: quayclient.ErrUnavailable},
	}
	for title, test := range tests {
		t.Run(title, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				quay := test.before
				c := &Connection{ttl: time.Minute, Client: limitedClient(t, newLimiter(8, 0), quayclient.Options{Token: "token"}, quay.answer)}
				if test.follow {
					c.FollowSuperuser()
				}
				_, err := c.Profile(t.Context())
				require.NoError(t, err)
				require.Equal(t, []string{user, config}, quay.requests)

				if test.doubt {
					c.DoubtUser()
				}
				quay = test.after
				time.Sleep(time.Minute)
				profile, err := c.Profile(t.Context())
				require.ErrorIs(t, err, test.failure)
				assert.Equal(t, test.requests, quay.requests)
				assert.Equal(t, quayclient.Identity{Username: quay.name, SuperUser: quay.superuser}, profile.User)

				if test.after.out {
					quay = test.before
					_, err = c.Profile(t.Context())
					require.NoError(t, err)
					assert.Equal(t, []string{name, config}, quay.requests)
				}
			})
		})
	}
}
