package quaytest_test

import (
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestScopesOpenTheirCallsOnly(t *testing.T) {
	tests := []struct {
		call           string
		enough, tooFew []string
		refusal        int
	}{
		{"GET /api/v1/user/", []string{"user:read"}, []string{"org:admin", "repo:admin"}, 401},
		{"GET /api/v1/user/robots", []string{"user:admin"}, []string{"user:read", "org:admin"}, 403},
		{"GET /api/v1/organization/admin/robots", []string{"org:admin"}, []string{"user:admin"}, 403},
		{`POST /api/v1/organization/ {"name":"beta"}`, []string{"user:admin"}, []string{"org:admin"}, 403},
		{putDevs, []string{"org:admin"}, []string{"user:admin", "super:user"}, 403},
		{"GET " + acme + "/robots/ci/permissions", []string{"org:admin", "user:admin"}, []string{"org:admin"}, 403},
		{newRepository("acme", "api"), []string{"org:admin"}, []string{"repo:admin"}, 403},
		{"GET " + web + "/permissions/user/", []string{"repo:admin"}, []string{"org:admin", "repo:write"}, 403},
		{"GET /api/v1/superuser/users/alice", []string{"super:user"}, []string{"user:admin"}, 403},
	}
	for _, test := range tests {
		t.Run(test.call, func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{})
			assert.Equal(t, test.refusal, withToken(quay, quay.IssueToken("admin", test.tooFew...)).send(t, test.call).status)
			assert.Less(t, withToken(quay, quay.IssueToken("admin", test.enough...)).send(t, test.call).status, 300)
		})
	}
}

func TestRevokedTokenReadsAsAnEmptyOrganization(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	c := withToken(quay, quay.AdminToken())
	assert.Contains(t, c.send(t, "GET /api/v1/user/").body, `"name":"acme"`)
	quay.RevokeToken(quay.AdminToken())
	assert.Equal(t, http.StatusUnauthorized, c.send(t, "GET /api/v1/user/").status)
	assert.JSONEq(t, `{"repositories":[]}`, c.send(t, "GET /api/v1/repository?namespace=acme").body)
}

func TestFullAccessShowsAForeignOrganizationButNotItsRobotsGrants(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Features: map[string]bool{"FEATURE_SUPERUSERS_FULL_ACCESS": true}})
	do(t, quay, "PUT "+acme+"/team/owners/members/other")
	withToken(quay, quay.Token("other")).send(t, "DELETE "+acme+"/team/owners/members/admin")

	assert.Contains(t, do(t, quay, "GET "+acme), `"is_admin":true`)
	assert.NotRegexp(t, "repositories|token", do(t, quay, "GET "+acme+"/robots?permissions=true"))
}

func TestSessionsEnd(t *testing.T) {
	tests := map[string]struct {
		event                     func(*quaytest.Quay)
		read, write, deleteStatus int
		deleteBody                string
	}{
		"not while fresh":   {func(*quaytest.Quay) {}, 200, 200, 204, ""},
		"stale":             {(*quaytest.Quay).MakeSessionsStale, 200, 200, 401, "fresh_login_required"},
		"after ten minutes": {func(q *quaytest.Quay) { q.Advance(11 * time.Minute) }, 200, 200, 401, "fresh_login_required"},
		"expired":           {(*quaytest.Quay).ExpireSessions, 401, 403, 403, "CSRF"},
		"signed out":        {func(q *quaytest.Quay) { q.SignOut("admin") }, 401, 401, 401, "invalid_token"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{})
			c, _ := signIn(t, quay, "admin", quaytest.Password("admin"))
			test.event(quay)
			assert.Equal(t, test.read, c.send(t, "GET "+acme+"/robots").status)
			assert.Equal(t, test.write, c.send(t, putDevs).status)
			got := c.send(t, "DELETE "+acme)
			assert.Equal(t, test.deleteStatus, got.status)
			assert.Contains(t, got.body, test.deleteBody)
		})
	}
}

func TestSessionWritesNeedTheCSRFToken(t *testing.T) {
	c, _ := signIn(t, withAcme(t, quaytest.Options{}), "admin", quaytest.Password("admin"))
	c.header.Del("X-CSRF-Token")
	assert.Equal(t, http.StatusForbidden, c.send(t, putDevs).status)
}

func TestWrongPasswordPausesSignIns(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	quay.AddUser("dave")
	status := func(password string) int {
		_, got := signIn(t, quay, "dave", password)
		return got.status
	}
	assert.Equal(t, http.StatusForbidden, status("wrong"))
	assert.Equal(t, http.StatusTooManyRequests, status(quaytest.Password("dave")))
	quay.Advance(time.Second)
	assert.Equal(t, http.StatusOK, status(quaytest.Password("dave")))
}

func TestRegistryAcceptsLiveCredentialsOnly(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	status := func(name, password string) int {
		header := http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))}}
		return client{http: quay.Client(), url: quaytest.URL, header: header}.send(t, "GET /v2/auth").status
	}
	old := quay.RobotTokens("acme")["ci"]
	assert.Equal(t, http.StatusOK, status("acme+ci", old))
	do(t, quay, "POST "+acme+"/robots/ci/regenerate", `PUT /api/v1/superuser/users/bob {"password":"new-password"}`)

	assert.Equal(t, http.StatusUnauthorized, status("acme+ci", old))
	assert.Equal(t, http.StatusOK, status("acme+ci", quay.RobotTokens("acme")["ci"]))
	assert.Equal(t, http.StatusOK, status("bob", "new-password"))
	assert.Equal(t, http.StatusUnauthorized, status("bob", quaytest.Password("bob")))
	assert.Equal(t, quaytest.User{Email: "bob@example.test", Password: "new-password", Enabled: true}, quay.Users()["bob"])
}

func TestAbsentRoutesAnswerAsInQuay(t *testing.T) {
	quay := withAcme(t, quaytest.Options{
		Features:     map[string]bool{"PROXY_CACHE": false, "REPO_MIRROR": false, "AUTO_PRUNE": false, "DIRECT_LOGIN": false},
		AbsentRoutes: []string{"federation"},
	})
	const html, json = "text/html", "application/json"
	tests := []struct {
		call        string
		status      int
		contentType string
	}{
		{"GET " + acme + "/proxycache", 308, html},
		{"GET " + acme + "/proxycache/", 404, html},
		{"DELETE " + acme + "/proxycache", 405, html},
		{"GET " + acme + "/robots/ci/federation", 308, html},
		{"POST " + acme + "/robots/ci/federation []", 405, html},
		{"GET " + web + "/autoprunepolicy/", 404, html},
		{"POST " + web + "/autoprunepolicy/ {}", 405, html},
		{"GET " + web + "/mirror", 404, json},
		{"POST " + web + "/mirror {}", 405, json},
		{"PUT " + web + `/changestate {"state":"NORMAL"}`, 400, json},
		{"DELETE " + web + "/autoprunepolicy/1", 204, json},
		{"POST /api/v1/signin {}", 405, html},
	}
	c := withToken(quay, quay.AdminToken())
	for _, test := range tests {
		got := c.send(t, test.call)
		assert.Equal(t, test.status, got.status, test.call)
		assert.Contains(t, got.header.Get("Content-Type"), test.contentType, test.call)
	}
	quay.SetFeature("PROXY_CACHE", true)
	assert.Equal(t, http.StatusOK, c.send(t, "GET "+acme+"/proxycache").status)
}

func TestOldReleaseAdvertisesAFlagThatItIgnores(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Version: quaytest.Version314, Features: map[string]bool{"ORG_MIRROR": true}})
	c := withToken(quay, quay.AdminToken())
	config := c.send(t, "GET /config").body
	assert.Contains(t, config, `"ORG_MIRROR":true`)
	assert.NotRegexp(t, "version_number|IMMUTABLE_TAGS", config)
	assert.Equal(t, http.StatusPermanentRedirect, c.send(t, "GET "+acme+"/mirror").status)
}
