package quaytest_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	acme = "/api/v1/organization/acme"
	web  = "/api/v1/repository/acme/web"
)

func frozen() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) }

// withAcme returns a registry, on a clock that stands still, in which admin has made acme/web and the robot acme+ci.
func withAcme(tb testing.TB, options quaytest.Options) *quaytest.Quay {
	tb.Helper()
	options.Now = frozen
	quay := quaytest.New(options)
	do(tb, quay, `POST /api/v1/organization/ {"name":"acme"}`, newRepository("acme", "web"), "PUT "+acme+"/robots/ci")
	return quay
}

func newRepository(org, name string) string {
	return `POST /api/v1/repository {"namespace":"` + org + `","repository":"` + name + `","visibility":"private","description":""}`
}

// split takes apart a call of the form "METHOD PATH [BODY]".
func split(call string) (method, path, body string) {
	method, rest, _ := strings.Cut(call, " ")
	path, body, _ = strings.Cut(rest, " ")
	return method, path, body
}

// do makes calls as admin, and returns the last reply.
func do(tb testing.TB, quay *quaytest.Quay, calls ...string) string {
	tb.Helper()
	var reply []byte
	for _, call := range calls {
		method, path, body := split(call)
		var err error
		reply, err = quay.Do("admin", method, path, body)
		require.NoError(tb, err)
	}
	return string(reply)
}

func snapshot(t *testing.T, quay *quaytest.Quay) quaytest.Organization {
	t.Helper()
	org, exists := quay.Snapshot("acme")
	require.True(t, exists)
	return org
}

type client struct {
	http   *http.Client
	url    string
	header http.Header
}

type result struct {
	status int
	header http.Header
	body   string
}

func withToken(quay *quaytest.Quay, token string) client {
	return client{http: quay.Client(), url: quaytest.URL, header: http.Header{"Authorization": {"Bearer " + token}}}
}

func (c client) try(ctx context.Context, call string) (result, error) {
	method, path, body := split(call)
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(body))
	if err != nil {
		return result{}, err
	}
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return result{status: response.StatusCode, header: response.Header, body: string(text)}, err
}

func (c client) send(tb testing.TB, call string) result {
	tb.Helper()
	got, err := c.try(tb.Context(), call)
	require.NoError(tb, err)
	return got
}

// signIn returns a client with a cookie, and the reply to its sign-in.
func signIn(t *testing.T, quay *quaytest.Quay, username, password string) (client, result) {
	t.Helper()
	c := client{http: quay.Client(), url: quaytest.URL, header: http.Header{}}
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	c.http.Jar = jar
	var csrf map[string]string
	require.NoError(t, json.Unmarshal([]byte(c.send(t, "GET /csrf_token").body), &csrf))
	c.header.Set("X-CSRF-Token", csrf["csrf_token"])
	got := c.send(t, `POST /api/v1/signin {"username":"`+username+`","password":"`+password+`"}`)
	c.header.Set("X-CSRF-Token", got.header.Get("X-Next-CSRF-Token"))
	return c, got
}
