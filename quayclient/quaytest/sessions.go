package quaytest

import (
	"cmp"
	"net/http"
	"strconv"
	"time"
)

const (
	sessionCookie = "_csrf_token"
	sessionLasts  = 31 * 24 * time.Hour
	signInPath    = api + "/signin"
	badPassword   = "Invalid Username or Password"
)

// session is what a cookie stands for. It has no user before the sign-in and after the sign-out.
type session struct {
	csrf    string
	user    *user
	started time.Time
	stale   bool
}

func sessionRoutes() []route {
	return append(behind(featureDirectLogin, onJSON(post, signInPath, anyone, signIn)),
		on(get, "/csrf_token", anyone, getCSRFToken),
		on(post, api+"/signout", signedIn, signOut),
		on(get, "/v2/auth", anyone, getRegistryToken),
	)
}

func (q *Quay) startSession(u *user) (s *session, setCookie string) {
	s = &session{csrf: q.secret(64), user: u, started: q.now()}
	cookie := http.Cookie{ //nolint:gosec // Not Secure, since the simulator also serves plain HTTP.
		Name: sessionCookie, Value: q.secret(48), Path: "/", MaxAge: int(sessionLasts.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	q.sessions[cookie.Value] = s
	return s, cookie.String()
}

func (q *Quay) endSessions(u *user) {
	for _, s := range q.sessions {
		if s.user == u {
			s.user = nil
		}
	}
}

func getCSRFToken(c *call) *reply {
	if c.session != nil {
		return ok(keyed("csrf_token", c.session.csrf))
	}
	s, cookie := c.startSession(nil)
	return ok(keyed("csrf_token", s.csrf)).with("Set-Cookie", cookie)
}

type signInRequest struct {
	Username string `json:"username" required:"true"`
	Password string `json:"password" required:"true"`
}

type signInRefusal struct {
	NeedsEmailVerification bool    `json:"needsEmailVerification"`
	InvalidCredentials     bool    `json:"invalidCredentials"`
	Message                *string `json:"message"`
}

func signIn(c *call, in signInRequest) *reply {
	u, throttled := c.checkPassword(in.Username, in.Password)
	switch {
	case throttled != nil:
		return throttled
	case u == nil && c.options.Authentication == OIDC:
		return crash() // Quay cannot encode the provider's refusal.
	case u != nil && u.cameByBrowser:
		return answer(http.StatusForbidden, signInRefusal{InvalidCredentials: true, Message: new("Email has already been used: " + u.email)})
	case u == nil:
		return answer(http.StatusForbidden, signInRefusal{InvalidCredentials: true, Message: new(badPassword)})
	case u.unverified:
		return answer(http.StatusForbidden, signInRefusal{NeedsEmailVerification: true})
	}
	s, cookie := c.startSession(u)
	return succeeded().with("Set-Cookie", cookie).with("X-Next-CSRF-Token", s.csrf)
}

// checkPassword returns the user, if the password is right. After n wrong ones, any attempt within (2^n - 1) / 2 seconds gets 429.
func (q *Quay) checkPassword(login, password string) (u *user, throttled *reply) {
	u = cmp.Or(q.users[login], q.userEmails[login])
	if !q.active(u) {
		return nil, nil
	}
	if u.wrongPasswords > 0 {
		pause := time.Duration(1<<min(u.wrongPasswords, 30)-1) * time.Second / 2
		if left := u.lastWrongPassword.Add(pause).Sub(q.now()); left > 0 {
			return nil, answer(http.StatusTooManyRequests, page("Too many login attempts. \nPlease reset your Quay password and try again.")).
				with("Retry-After", strconv.Itoa(int(left.Seconds())))
		}
	}
	if password != u.password {
		u.wrongPasswords++
		u.lastWrongPassword = q.now()
		return nil, nil
	}
	u.wrongPasswords = 0
	return u, nil
}

func signOut(c *call) *reply {
	c.endSessions(c.user)
	return succeeded()
}

type registryError struct {
	Code    string   `json:"code"`
	Detail  struct{} `json:"detail"`
	Message string   `json:"message"`
}

// getRegistryToken is the sign-in of a container client.
func getRegistryToken(c *call) *reply {
	name, password, _ := (&http.Request{Header: c.header}).BasicAuth()
	u, throttled := c.checkPassword(name, password)
	if throttled != nil {
		return throttled
	}
	if r := c.robotNamed(name); u == nil && (r == nil || r.token != password) {
		return answer(http.StatusUnauthorized, keyed("errors", []registryError{{Code: "UNAUTHORIZED", Message: badPassword}}))
	} else if r != nil && c.has(featureLastAccessed) {
		r.accessed = c.now()
	}
	return ok(keyed("token", c.secret(64)))
}
