// Package connection turns a credentials Secret into a shared Quay client: one session for each host and
// identity, one transport for each host and way of trusting it, and one limiter for each host.
package connection

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	// DefaultConcurrency is the default of Options.Concurrency.
	DefaultConcurrency = 8

	defaultTTL    = 5 * time.Minute
	minIdleTime   = 15 * time.Minute
	sweepInterval = time.Minute
)

// Options configures a Pool. The zero value is usable.
type Options struct {
	// Concurrency is the most requests in flight to one host.
	Concurrency int
	// QPS is the most requests a second to one host; 0 means no limit.
	QPS float64
	// TTL is how long a Profile is kept; five minutes by default.
	TTL time.Duration
	// ExtraCAs returns PEM certificates that every connection trusts besides the system's, or nothing.
	// Each Get calls it, and a changed result replaces all connections.
	ExtraCAs func() []byte
	// UserAgent is sent with every request.
	UserAgent string
	// ObserveRequest is told about each request that was sent, including each repeat.
	ObserveRequest quayclient.Observer
	// ReadOnly has the transport refuse every request but a GET or a sign-in.
	ReadOnly bool
	// KeepOrganizations has each Profile hold its user's organizations, of which there can be many thousands.
	KeepOrganizations bool
	// Transport replaces the network, and with it all TLS settings.
	Transport http.RoundTripper
	// WrapTransport, if set, sees each request after its wait for the host's limiter, just before it is sent.
	WrapTransport func(http.RoundTripper) http.RoundTripper
}

// Pool hands out connections. It is safe for concurrent use, and starts no goroutine.
type Pool struct {
	opts Options

	mu         sync.Mutex
	entries    map[identity]*entry
	limiters   map[string]*limiter // by server
	transports map[trust]*http.Transport
	extraCAs   []byte
	lastSweep  time.Time
}

type identity struct {
	address
	access
}

// trust is what identities must agree on to share sockets and parsed certificates, which are most of a connection's memory.
type trust struct {
	registry, ca string
	insecure     bool
}

func (i identity) trust() trust { return trust{i.registry, i.ca, i.insecure} }

type entry struct {
	connection *Connection
	lastUsed   time.Time
	evicted    bool
}

// NewPool returns an empty pool.
func NewPool(opts Options) *Pool {
	if opts.Concurrency <= 0 {
		opts.Concurrency = DefaultConcurrency
	}
	opts.TTL = cmp.Or(opts.TTL, defaultTTL)
	return &Pool{opts: opts, entries: map[identity]*entry{}, limiters: map[string]*limiter{}, transports: map[trust]*http.Transport{}}
}

// Get returns the connection for credentials, the same one for equal credentials. It sends no request.
func (p *Pool) Get(credentials Credentials) (*Connection, error) {
	if credentials.access == nil {
		return nil, errors.New("the credentials are empty")
	}
	extraCAs := p.currentExtraCAs()

	p.mu.Lock()
	defer p.mu.Unlock()
	if !bytes.Equal(extraCAs, p.extraCAs) {
		p.extraCAs = bytes.Clone(extraCAs)
		p.evict(func(*entry) bool { return true })
	}
	key := identity{credentials.address, credentials.access()}
	found := p.entries[key]
	if found == nil {
		connection, err := p.connect(credentials)
		if err != nil {
			return nil, err
		}
		found = &entry{connection: connection}
		p.entries[key], connection.pooled = found, found
	}
	found.lastUsed = time.Now()
	p.sweep()
	return found.connection, nil
}

// Keeps reports whether Get would still return this connection for its credentials. Like Get, it counts as a use.
func (p *Pool) Keeps(connection *Connection) bool {
	extraCAs := p.currentExtraCAs()
	p.mu.Lock()
	defer p.mu.Unlock()
	connection.pooled.lastUsed = time.Now()
	return !connection.pooled.evicted && bytes.Equal(extraCAs, p.extraCAs)
}

func (p *Pool) currentExtraCAs() []byte {
	if p.opts.ExtraCAs == nil {
		return nil
	}
	return bytes.TrimSpace(p.opts.ExtraCAs())
}

func (p *Pool) connect(credentials Credentials) (*Connection, error) {
	server, _ := SplitHost(credentials.Host())
	shared := p.limiters[server]
	if shared == nil {
		shared = newLimiter(p.opts.Concurrency, p.opts.QPS)
		p.limiters[server] = shared
	}
	wrap := func(next http.RoundTripper) http.RoundTripper {
		if p.opts.WrapTransport != nil {
			next = p.opts.WrapTransport(next)
		}
		if p.opts.ReadOnly {
			next = readOnlyTransport{next}
		}
		return &limitedTransport{limiter: shared, next: next}
	}
	access := credentials.access()
	transport, err := p.transport(identity{credentials.address, access}.trust())
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", credentials.Host(), err)
	}
	client, err := quayclient.New(quayclient.Options{
		URL: credentials.address.url(), Token: access.token, Username: access.username, Password: access.password,
		Transport: transport, WrapTransport: wrap, UserAgent: p.opts.UserAgent, Observe: p.opts.ObserveRequest,
	})
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", credentials.Host(), err)
	}
	return &Connection{
		Client: client, Host: credentials.Host(), access: credentials.access, bootstrap: access.bootstrap,
		ttl: p.opts.TTL, keepsOrganizations: p.opts.KeepOrganizations,
	}, nil
}

func (p *Pool) transport(key trust) (http.RoundTripper, error) {
	if p.opts.Transport != nil {
		return p.opts.Transport, nil
	}
	if p.transports[key] == nil {
		extraCAs := bytes.TrimSpace(slices.Concat(p.extraCAs, []byte("\n"+key.ca)))
		transport, err := newTransport(extraCAs, key.insecure, p.opts.Concurrency)
		if err != nil {
			// The credentials' own CA was checked when they were parsed.
			return nil, fmt.Errorf("%w: %w", ErrExtraCAs, err)
		}
		p.transports[key] = transport
	}
	return p.transports[key], nil
}

// sweep drops what several resyncs have not asked for, such as the connection of a replaced token.
func (p *Pool) sweep() {
	if time.Since(p.lastSweep) < sweepInterval {
		return
	}
	p.lastSweep = time.Now()
	p.evict(func(e *entry) bool { return time.Since(e.lastUsed) > max(3*p.opts.TTL, minIdleTime) })
	inUse := map[string]bool{}
	for key := range p.entries {
		server, _ := SplitHost(key.registry)
		inUse[server] = true
	}
	maps.DeleteFunc(p.limiters, func(server string, l *limiter) bool { return !inUse[server] && l.slots.idle() })
}

// evict forgets entries. Whoever still holds their connections can go on using them.
func (p *Pool) evict(unwanted func(*entry) bool) {
	inUse := map[trust]bool{}
	for key, e := range p.entries {
		if unwanted(e) {
			e.evicted = true
			delete(p.entries, key)
		} else {
			inUse[key.trust()] = true
		}
	}
	for key, transport := range p.transports {
		if !inUse[key] {
			transport.CloseIdleConnections()
			delete(p.transports, key)
		}
	}
}

// ErrExtraCAs is the cause of a failure that lies with Options.ExtraCAs, and not with the credentials.
var ErrExtraCAs = errors.New("the extra CAs cannot be used")

// ErrReadOnly is the cause of a write's failure under Options.ReadOnly.
var ErrReadOnly = errors.New("not sent: this connection only reads")

type readOnlyTransport struct{ next http.RoundTripper }

func (t readOnlyTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || quayclient.IsSignIn(req) {
		return t.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, ErrReadOnly
}
