package quayclient

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testPassword = "correct horse"

// signInServer signs users in as Quay does, and accepts any other request in its one live session.
type signInServer struct {
	t *testing.T

	mu       sync.Mutex
	password string
	live     string
	refusal  answer            // for a request outside the live session
	replies  map[string]answer // by path, in place of the usual reply
	requests map[string]int    // by path
}

func newSession(t *testing.T) (*Client, *signInServer) {
	t.Helper()
	server := &signInServer{t: t, password: testPassword, refusal: recorded("auth", 3), replies: map[string]answer{}, requests: map[string]int{}}
	client, _ := mockClient(t, Options{Username: "admin", Password: testPassword}, func(req *http.Request) (*http.Response, error) {
		time.Sleep(10 * time.Millisecond)
		return server.answer(req)(t)(req)
	})
	return client, server
}

func (s *signInServer) answer(req *http.Request) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, cookies, csrf := req.URL.Path, req.Header.Get("Cookie"), req.Header.Get("X-CSRF-Token")
	s.requests[path]++
	assert.Empty(s.t, req.Header.Get("Authorization"))
	assert.Equal(s.t, path == csrfRoute || path == signInRoute, IsSignIn(req))
	switch {
	case s.replies[path] != nil:
		return s.replies[path]
	case path == csrfRoute:
		return literal(200, `{"csrf_token": "csrf-visitor"}`, "Set-Cookie", "session=visitor; Secure; HttpOnly")
	case path == signInRoute:
		var body signInBody
		if json.NewDecoder(req.Body).Decode(&body) != nil {
			return html(400)
		}
		assert.Equal(s.t, "session=visitor csrf-visitor admin", cookies+" "+csrf+" "+body.Username)
		if body.Password != s.password {
			return literal(403, `{"invalidCredentials": true, "message": "Invalid Username or Password"}`)
		}
		s.live = fmt.Sprint("login", s.requests[path])
		return literal(200, `{"success": true}`, "Set-Cookie", "session="+s.live, "X-Next-CSRF-Token", "csrf-"+s.live)
	case cookies == "session="+s.live && csrf == "csrf-"+s.live:
		return literal(204, "")
	}
	return s.refusal
}

const probePath = "/api/v1/organization/o"

func probe(ctx context.Context, client *Client) error { return client.DeleteOrganization(ctx, "o") }

func probeAtOnce(t *testing.T, client *Client, callers int, want error) {
	t.Helper()
	var group sync.WaitGroup
	for range callers {
		group.Go(func() { assert.ErrorIs(t, probe(t.Context(), client), want) })
	}
	group.Wait()
}

func TestSessionIsOpenedLazilyAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		assert.Empty(t, server.requests)
		probeAtOnce(t, client, 20, nil)
		probeAtOnce(t, client, 20, nil)
		assert.Equal(t, map[string]int{csrfRoute: 1, signInRoute: 1, probePath: 40}, server.requests)
		assert.EqualValues(t, 1, client.SignIns())
	})
}

func TestDeadSessionIsRenewedOnceForAllCallers(t *testing.T) {
	for name, refusal := range map[string]answer{
		"expired":     recorded("auth", 3),
		"cookie lost": recorded("auth", 21),
		"not fresh":   literal(401, `{"error_type": "fresh_login_required", "detail": "Requires fresh login"}`),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, server := newSession(t)
				require.NoError(t, probe(t.Context(), client))
				server.live, server.refusal = "ended", refusal
				probeAtOnce(t, client, 20, nil)
				assert.Equal(t, 2, server.requests[signInRoute])
				assert.EqualValues(t, 2, client.SignIns())
			})
		})
	}
}

func TestOtherFailuresCauseNoSignInAndNoRepeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		for _, reply := range []answer{recorded("auth", 22), html(500), html(429)} {
			server.replies[probePath] = reply
			require.Error(t, probe(t.Context(), client))
		}
		assert.Equal(t, map[string]int{csrfRoute: 1, signInRoute: 1, probePath: 3}, server.requests)
	})
}

func TestSessionThatIsNeverAcceptedCausesNoStorm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		server.replies[probePath] = server.refusal
		for range 20 {
			assertKind(t, ErrUnauthorized, probe(t.Context(), client))
		}
		assert.Equal(t, 2, server.requests[signInRoute])
	})
}

func TestRefusedPasswordIsTriedEverMoreRarely(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		server.password = "changed"
		for _, holdOff := range []time.Duration{2, 4, 8, 16, 32, 64, 128, 256, 300, 300} {
			before := server.requests[signInRoute]
			probeAtOnce(t, client, 5, ErrUnauthorized)
			time.Sleep(holdOff*time.Second - time.Millisecond)
			probeAtOnce(t, client, 5, ErrUnauthorized)
			assert.Equal(t, before+1, server.requests[signInRoute])
			time.Sleep(time.Millisecond)
		}
		assert.Zero(t, server.requests[probePath])
		assert.Zero(t, client.SignIns())

		server.password = testPassword
		require.NoError(t, probe(t.Context(), client))
	})
}

func TestThrottleAfterAWrongPasswordStillBlamesThePassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		server.password = "changed"
		require.Error(t, probe(t.Context(), client))
		time.Sleep(time.Minute)
		server.replies[signInRoute] = literal(429, `{"message": "Too many login attempts."}`)
		assertKind(t, ErrUnauthorized, probe(t.Context(), client))
		assert.Equal(t, 2, server.requests[signInRoute])
	})
}

func TestDeadSessionIsNotUsedWhileItCannotBeRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		require.NoError(t, probe(t.Context(), client))
		server.live, server.password = "ended", "changed"
		require.Error(t, probe(t.Context(), client))

		server.replies[repositoriesRoute] = recorded("auth", 7)
		_, err := client.ListRepositories(t.Context(), "o", ListOptions{})
		assertKind(t, ErrUnauthorized, err)
	})
}

func TestFailedSignIn(t *testing.T) {
	tests := []struct {
		name, path string
		reply      answer
		want       error
		message    string
		remembered bool
	}{
		{"echoed password", signInRoute, literal(403, `{"message": "bad `+testPassword+`"}`), ErrUnauthorized, "sign-in refused: bad ***", true},
		{"direct login is off", signInRoute, html(405), ErrUnauthorized, "FEATURE_DIRECT_LOGIN", true},
		{"throttled", signInRoute, html(429), ErrRateLimited, "429", true},
		{"not Quay", csrfRoute, recorded("auth", 26), ErrUnavailable, "404", false},
		{"login page", csrfRoute, html(200), ErrUnavailable, "doubtful", false},
		{"down", signInRoute, html(503), ErrUnavailable, "503", false},
		{"second factor", signInRoute, literal(200, `{"success": false}`), ErrUnavailable, "doubtful", false},
		{"no cookie", signInRoute, literal(200, `{"success": true}`), ErrUnavailable, "no session cookie", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, server := newSession(t)
				server.replies[tt.path] = tt.reply
				err := probe(t.Context(), client)
				assertKind(t, tt.want, err)
				require.ErrorContains(t, err, tt.message)

				clear(server.replies)
				assert.Equal(t, tt.remembered, probe(t.Context(), client) != nil)
			})
		})
	}
}

func TestSignInOutlivesTheCallerThatStartedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := newSession(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, probe(ctx, client), context.DeadlineExceeded)
		require.NoError(t, probe(t.Context(), client))
		assert.Equal(t, 1, server.requests[csrfRoute])
	})
}

func TestTokenWinsOverAPassword(t *testing.T) {
	client, transport := mockClient(t, Options{Token: testToken, Username: "admin", Password: testPassword}, recorded("auth", 21)(t))
	assertKind(t, ErrUnauthorized, probe(t.Context(), client))
	assert.Equal(t, 1, transport.GetTotalCallCount())
	assert.Zero(t, client.SignIns())
}
