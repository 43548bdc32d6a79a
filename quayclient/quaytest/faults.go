package quaytest

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/iotest"
	"time"
)

// FaultKind is a way for a request to go wrong. The empty kind does nothing but run the callbacks.
type FaultKind string

// With these kinds, Quay does not act on the request.
const (
	// FailBefore answers with [Fault.Status].
	FailBefore FaultKind = "fail before commit"
	// DropBefore closes the connection.
	DropBefore FaultKind = "drop before commit"
	// Unauthorized answers 401.
	Unauthorized FaultKind = "401"
	// Forbidden answers 403.
	Forbidden FaultKind = "403"
	// TooManyRequests answers 429, with [Fault.RetryAfter] if that is set.
	TooManyRequests FaultKind = "429"
	// ServerError answers 500.
	ServerError FaultKind = "500"
	// HTMLPage answers 200 with a web page, as a proxy's login form does.
	HTMLPage FaultKind = "HTML 200"
	// Redirect answers 302, to the same server's sign-in page.
	Redirect FaultKind = "redirect"
	// Stall sends nothing until the request's context ends or the fault is removed, and then closes the connection.
	Stall FaultKind = "stall"
)

// With these kinds, Quay acts on the request.
const (
	// DeadToken ignores the token or cookie.
	DeadToken FaultKind = "dead token"
	// FailAfter replaces the reply with [Fault.Status].
	FailAfter FaultKind = "fail after commit"
	// DropAfter closes the connection in place of the reply.
	DropAfter FaultKind = "drop after commit"
	// CutOff closes the connection halfway through the reply's body.
	CutOff FaultKind = "cut-off body"
	// Oversized streams [Fault.Size] bytes of white space ahead of the reply's body.
	Oversized FaultKind = "oversized body"
)

// ReadFaults returns the kinds after which a client cannot trust a read.
func ReadFaults() []FaultKind {
	return []FaultKind{DeadToken, Unauthorized, Forbidden, TooManyRequests, ServerError, HTMLPage, CutOff, Oversized, Redirect, Stall}
}

// Always is the [Fault.Times] of a fault that lasts until it is removed.
const Always = -1

const defaultOversize = 64 << 20

// Fault says which requests go wrong, and how. It matches the requests that pass Method, Path and Match, where those are set.
type Fault struct {
	Method string
	// Path is the whole unescaped path, without the query. A * stands for any text, slashes included.
	Path string
	// Match runs under the simulator's lock, so it must not call the simulator.
	Match func(Request) bool
	// Nth is the first matching request to go wrong, counted from 1 at the injection.
	Nth int
	// Times is the number of matching requests in a row that go wrong: one by default, or [Always].
	Times int

	Kind FaultKind
	// Status is for FailBefore and FailAfter. The default is 500.
	Status int
	// RetryAfter is for TooManyRequests, in whole seconds.
	RetryAfter time.Duration
	// Size is for Oversized. The default is 64 MiB.
	Size int64

	// Before runs before Quay acts on the request. If it ends the request's context, Quay does not act.
	Before func(Request)
	// After runs once Quay has acted, before the client gets the reply.
	After func(Request)
}

// Injection is a fault that has been put in place.
type Injection struct {
	fault         Fault
	quay          *Quay
	path          *regexp.Regexp
	matches, hits int
	removed       chan struct{}
}

// Inject puts a fault in place. When several hit one request, all their callbacks run and the oldest kind counts.
func (q *Quay) Inject(fault Fault) *Injection {
	injection := &Injection{fault: fault, quay: q, removed: make(chan struct{})}
	if fault.Path != "" {
		injection.path = regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(fault.Path), `\*`, ".*") + "$")
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.faults = append(q.faults, injection)
	return injection
}

// Hits returns the number of requests that the fault has struck.
func (i *Injection) Hits() int {
	i.quay.mu.Lock()
	defer i.quay.mu.Unlock()
	return i.hits
}

// Remove ends the fault and the requests that it stalls.
func (i *Injection) Remove() { i.quay.removeFaults(func(other *Injection) bool { return other == i }) }

// ClearFaults removes all faults.
func (q *Quay) ClearFaults() { q.removeFaults(func(*Injection) bool { return true }) }

func (q *Quay) removeFaults(chosen func(*Injection) bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, i := range q.faults {
		if chosen(i) {
			close(i.removed)
		}
	}
	q.faults = slices.DeleteFunc(q.faults, chosen)
}

func (i *Injection) strikes(r Request) bool {
	f := i.fault
	if f.Method != "" && f.Method != r.Method || i.path != nil && !i.path.MatchString(r.Path) || f.Match != nil && !f.Match(r) {
		return false
	}
	if i.matches++; i.matches < f.Nth || f.Times != Always && i.hits >= max(f.Times, 1) {
		return false
	}
	i.hits++
	return true
}

// intercept returns the reply that takes the place of Quay's work, if this fault has one.
func (f Fault) intercept() *reply {
	switch f.Kind {
	case FailBefore:
		return f.failure()
	case Unauthorized:
		return unauthenticated()
	case Forbidden:
		return forbidden()
	case TooManyRequests:
		if f.RetryAfter > 0 {
			return htmlPage(http.StatusTooManyRequests).with("Retry-After", strconv.Itoa(int(f.RetryAfter.Seconds())))
		}
		return htmlPage(http.StatusTooManyRequests)
	case ServerError:
		return crash()
	case HTMLPage:
		return htmlPage(http.StatusOK)
	case Redirect:
		return htmlPage(http.StatusFound).with("Location", "/signin/")
	default:
		return nil
	}
}

// failure has the body that goes with the status in Quay.
func (f Fault) failure() *reply {
	switch f.Status {
	case http.StatusBadRequest:
		return invalid("Injected fault")
	case http.StatusUnauthorized:
		return unauthenticated()
	case http.StatusForbidden:
		return forbidden()
	case http.StatusNotFound:
		return notFound()
	default:
		return htmlPage(cmp.Or(f.Status, http.StatusInternalServerError))
	}
}

// spoil damages a finished response. Nil means a closed connection.
func (f Fault) spoil(r *response, origin string) *response {
	switch {
	case f.Kind == FailAfter:
		return f.failure().encode(origin)
	case f.Kind == DropAfter, f.Kind == CutOff && r.length == 0:
		return nil
	case f.Kind == CutOff:
		r.body = io.MultiReader(io.LimitReader(r.body, r.length/2), iotest.ErrReader(io.ErrUnexpectedEOF))
	case f.Kind == Oversized && r.status != http.StatusNoContent:
		size := cmp.Or(f.Size, defaultOversize)
		r.body = io.MultiReader(io.LimitReader(spaces{}, size), r.body)
		r.length = -1 // Unannounced, so that only a client that counts can refuse it.
		r.header.Del("Content-Length")
	}
	return r
}

// spaces is an endless reader.
type spaces struct{}

var blankBlock = bytes.Repeat([]byte{' '}, 32<<10)

func (spaces) Read(p []byte) (int, error) { return copy(p, blankBlock), nil }
