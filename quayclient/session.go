package quayclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const (
	csrfRoute   = "/csrf_token"
	signInRoute = "/api/v1/signin"

	firstHoldOff = 2 * time.Second
	maxHoldOff   = 5 * time.Minute

	// maxLoginCost is twice the longest line of cookies that nginx, in front of Quay, accepts by default.
	maxLoginCost = 16 << 10
)

// SignIns counts the successful sign-ins; with a token it stays 0. If it grew while a caller was reading,
// the earlier replies may have been those for an anonymous caller.
func (c *Client) SignIns() uint64 {
	if c.session == nil {
		return 0
	}
	return c.session.signIns.Load()
}

// IsSignIn reports whether req is one of a sign-in's two requests: the GET of a CSRF token, or the POST of
// the password. A layer added with Options.WrapTransport must not repeat the POST, since Quay counts it
// against the user.
func IsSignIn(req *http.Request) bool {
	route := routeOf(req)
	return route == csrfRoute || route == signInRoute
}

// login is the result of one sign-in. It never changes, so a late reply cannot disturb its successor, as it
// could through a cookie jar.
type login struct {
	cookies []*http.Cookie
	csrf    string
}

// newLogin keeps only what is sent back, since a login lasts as long as its client.
func newLogin(r request, resp *response, csrf string) (*login, error) {
	kept := &login{csrf: strings.Clone(csrf), cookies: convert(resp.Cookies(), func(c *http.Cookie) *http.Cookie {
		return &http.Cookie{Name: strings.Clone(c.Name), Value: strings.Clone(c.Value), Quoted: c.Quoted}
	})}
	if meter.SizeOf(kept).Cost() > maxLoginCost {
		return nil, transportError(r, &meter.TooLarge{Limit: fmt.Sprintf("the cookies and the CSRF token are larger than the limit of %d KiB", maxLoginCost>>10)}, nil)
	}
	return kept, nil
}

func (l *login) secrets() []string {
	return append(convert(l.cookies, func(c *http.Cookie) string { return c.Value }), l.csrf)
}

// session signs in on demand, once for all callers.
type session struct {
	client             *Client
	username, password string
	flight             singleflight.Group
	signIns            atomic.Uint64

	mu      sync.Mutex
	current *login
	// refusal is returned instead of signing in, until notBefore.
	refusal   error
	notBefore time.Time
	holdOff   time.Duration
	// forgotten counts the calls of forgetRefusal.
	forgotten atomic.Uint64
}

// do sends a request, and once more in a new session if Quay does not accept the present one.
func (s *session) do(ctx context.Context, r request, path string) (*response, error) {
	first, err := s.login(ctx, nil)
	if err != nil {
		return nil, err
	}
	resp, err := s.client.send(ctx, r, path, first)
	if !errors.Is(err, ErrUnauthorized) {
		return resp, err
	}
	second, err := s.login(ctx, first)
	if err != nil {
		return nil, err
	}
	resp, err = s.client.send(ctx, r, path, second)
	if errors.Is(err, ErrUnauthorized) {
		// Signing in does not help, so the next request must not do it again at once.
		s.mu.Lock()
		s.refusal, s.notBefore = err, time.Now().Add(max(s.holdOff, firstHoldOff))
		s.mu.Unlock()
	}
	return resp, err
}

// login returns a session other than stale, signing in if there is none.
func (s *session) login(ctx context.Context, stale *login) (*login, error) {
	if known, err := s.known(stale); known != nil || err != nil {
		return known, err
	}
	done := s.flight.DoChan("", func() (any, error) {
		if known, err := s.known(stale); known != nil || err != nil {
			return known, err
		}
		// The sign-in serves every waiter, so it outlives the one that started it.
		ctx, end := meter.Detach(ctx)
		defer end()
		began := s.forgotten.Load()
		fresh, err := s.signIn(ctx)
		if err != nil && s.forgotten.Load() != began {
			fresh, err = s.signIn(ctx) // The user may have been created since Quay looked.
		}
		return s.record(fresh, err)
	})
	select {
	case <-ctx.Done():
		return nil, transportError(post(signInRoute), nameLimit(ctx, ctx.Err(), false), nil)
	case result := <-done:
		fresh, _ := result.Val.(*login)
		if fresh != nil && fresh == stale {
			return s.login(ctx, stale) // That flight began before the session was found dead.
		}
		return fresh, result.Err
	}
}

// known returns the outcome that needs no request, if there is one.
func (s *session) known(stale *login) (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.current != nil && s.current != stale:
		return s.current, nil
	case time.Now().Before(s.notBefore):
		return nil, s.refusal
	}
	// A session that is known to be dead must not be used for the reads that succeed anonymously.
	s.current = nil
	return nil, nil
}

// forgetRefusal lets the next request sign in at once.
func (s *session) forgetRefusal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgotten.Add(1)
	s.refusal, s.notBefore, s.holdOff = nil, time.Time{}, 0
}

func (s *session) record(fresh *login, err error) (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.signIns.Add(1)
		s.current, s.refusal, s.notBefore, s.holdOff = fresh, nil, time.Time{}, 0
		return fresh, nil
	}
	if errors.Is(err, ErrUnavailable) {
		return nil, err
	}
	// Quay answers 429 after several wrong passwords; the cause is still the password.
	if !errors.Is(err, ErrRateLimited) || s.refusal == nil {
		s.refusal = err
	}
	s.holdOff = min(max(2*s.holdOff, firstHoldOff), maxHoldOff)
	s.notBefore = time.Now().Add(s.holdOff)
	return nil, s.refusal
}

type csrfReply struct {
	Token string `json:"csrf_token"`
}

func (r csrfReply) complete() bool { return r.Token != "" }

type signInBody struct {
	Username string `json:"username"`
	Password string `json:"password"`
}

func (s *session) signIn(ctx context.Context) (*login, error) {
	r := get(csrfRoute)
	resp, err := s.client.send(ctx, r, csrfRoute, nil)
	if err != nil {
		return nil, signInError(err)
	}
	csrf, err := decode[csrfReply](ctx, r, resp)
	if err != nil {
		return nil, err
	}
	visitor, err := newLogin(r, resp, csrf.Token)
	if err != nil {
		return nil, err
	}

	r = post(signInRoute).withBody(signInBody{s.username, s.password}, s.password)
	if resp, err = s.client.send(ctx, r, signInRoute, visitor); err != nil {
		return nil, signInError(err)
	}
	if _, err := decode[successReply](ctx, r, resp); err != nil {
		return nil, err
	}
	fresh, err := newLogin(r, resp, resp.Header().Get("X-Next-CSRF-Token"))
	if err != nil {
		return nil, err
	}
	if len(fresh.cookies) == 0 || fresh.csrf == "" {
		return nil, r.doubtful(resp.StatusCode(), "no session cookie or no CSRF token; a proxy may have dropped them")
	}
	// Cookies that were set only at first, such as a load balancer's, stay.
	for _, earlier := range visitor.cookies {
		if !slices.ContainsFunc(fresh.cookies, func(c *http.Cookie) bool { return c.Name == earlier.Name }) {
			fresh.cookies = append(fresh.cookies, earlier)
		}
	}
	return fresh, nil
}

// signInError keeps a failed sign-in from passing for an answer to the request that was waiting for it.
func signInError(err error) error {
	failure, ok := errors.AsType[*APIError](err)
	switch {
	case !ok, errors.Is(err, ErrUnavailable), errors.Is(err, ErrRateLimited):
	case failure.Route == csrfRoute:
		failure.kind = ErrUnavailable
	case errors.Is(err, ErrNoRoute):
		failure.kind, failure.Message = ErrUnauthorized, "this Quay offers no sign-in by password (FEATURE_DIRECT_LOGIN); use a token"
	default:
		failure.kind, failure.Message = ErrUnauthorized, oneLine("sign-in refused: "+failure.Message)
	}
	return err
}
