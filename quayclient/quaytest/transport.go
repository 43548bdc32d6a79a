package quaytest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// URL is an address to use with [Quay.Client] or [Quay.RoundTrip]. Any other works too, since they dial nothing.
const URL = "https://quay.example.test"

// Start serves HTTP on a loopback port. Closing the server waits for stalled requests, which [Quay.ClearFaults] ends.
func (q *Quay) Start() *httptest.Server { return httptest.NewServer(q) }

// StartTLS is like [Quay.Start], with the self-signed certificate that the server's Certificate method returns.
func (q *Quay) StartTLS() *httptest.Server { return httptest.NewTLSServer(q) }

// Client returns a client that reaches the simulator in memory, and follows no redirects.
func (q *Quay) Client() *http.Client {
	return &http.Client{Transport: q, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// ServeHTTP answers a request that came over a socket.
func (q *Quay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answered := q.exchange(r)
	if answered == nil {
		panic(http.ErrAbortHandler)
	}
	for name, values := range answered.header {
		w.Header()[name] = values
	}
	w.WriteHeader(answered.status)
	if _, err := io.Copy(w, answered.body); err != nil {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// RoundTrip answers a request in memory, with the same faults as over a socket.
func (q *Quay) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	var answered *response
	if r.Context().Err() == nil {
		answered = q.exchange(r)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if answered == nil {
		return nil, io.EOF
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", answered.status, http.StatusText(answered.status)), StatusCode: answered.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: answered.header, Body: io.NopCloser(answered.body), ContentLength: answered.length, Request: r,
	}, nil
}

// passage is one request between its arrival and its reply.
type passage struct {
	request   *http.Request
	body      []byte
	entry     Request
	latency   time.Duration
	throttled bool
	struck    []*Injection
	// fault is the first of struck that has a kind, and removed tells when it is gone.
	fault   Fault
	removed <-chan struct{}
}

// exchange takes a request through faults, latency and the API. Nil means a closed connection.
func (q *Quay) exchange(r *http.Request) *response {
	p := &passage{request: r}
	if r.Body != nil {
		var err error
		if p.body, err = io.ReadAll(r.Body); err != nil {
			return nil
		}
	}
	q.arrive(p)
	defer q.depart()

	for _, i := range p.struck {
		if i.fault.Before != nil {
			i.fault.Before(p.entry)
		}
	}
	sleep(r.Context(), p.latency)
	answered := q.commit(p)
	if p.fault.Kind == Stall {
		select {
		case <-r.Context().Done():
		case <-p.removed:
		}
	}
	for _, i := range p.struck {
		if i.fault.After != nil {
			i.fault.After(p.entry)
		}
	}
	return answered
}

func (q *Quay) arrive(p *passage) {
	r := p.request
	p.entry = Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Body: string(p.body), Organization: subject(r, p.body)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if u := q.identify(r).user; u != nil {
		p.entry.User = u.name
	}
	q.traffic.inFlight++
	q.traffic.peak = max(q.traffic.peak, q.traffic.inFlight)
	p.latency = q.options.Latency
	p.throttled = q.options.RateLimit > 0 && strings.HasPrefix(r.URL.Path, "/api/") &&
		!q.limiter.take(q.now(), q.options.RateLimit, max(q.options.RateBurst, 1))
	for _, i := range q.faults {
		if !i.strikes(p.entry) {
			continue
		}
		p.struck = append(p.struck, i)
		if p.fault.Kind == "" {
			p.fault, p.removed = i.fault, i.removed
		}
	}
}

func (q *Quay) depart() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.traffic.inFlight--
}

// commit lets Quay act, and logs the request in the same step.
func (q *Quay) commit(p *passage) *response {
	q.mu.Lock()
	defer q.mu.Unlock()
	c := q.newCall(p.request, p.body)
	if p.fault.Kind != DeadToken {
		c.caller = q.identify(p.request)
	}
	var answered *response
	switch intercepted := p.fault.intercept(); {
	case p.request.Context().Err() != nil, p.fault.Kind == DropBefore, p.fault.Kind == Stall:
	case intercepted != nil:
		answered = intercepted.encode(c.origin)
	case p.throttled:
		answered = htmlPage(http.StatusTooManyRequests).encode(c.origin)
	default:
		answered = p.fault.spoil(c.dispatch().encode(c.origin), c.origin)
	}
	if c.user == nil {
		p.entry.User = ""
	}
	if answered != nil {
		p.entry.Status = answered.status
	}
	q.record(p.entry)
	return answered
}

func (q *Quay) newCall(r *http.Request, body []byte) *call {
	scheme, host := cmp.Or(r.URL.Scheme, "http"), cmp.Or(r.Host, r.URL.Host)
	if r.TLS != nil {
		scheme = "https"
	}
	return &call{Quay: q, method: r.Method, origin: scheme + "://" + host, host: host, url: r.URL, query: r.URL.Query(), header: r.Header, body: body}
}

func sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// bucket is a leaky bucket, like that of Quay's front end. It starts empty.
type bucket struct {
	level   float64
	updated time.Time
}

func (b *bucket) take(now time.Time, rate float64, burst int) bool {
	b.level = max(0, b.level-now.Sub(b.updated).Seconds()*rate)
	b.updated = now
	if b.level+1 > float64(burst) {
		return false
	}
	b.level++
	return true
}
