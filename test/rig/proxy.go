package rig

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// Interceptor stands between the operator and Quay. It answers by itself, calls quay, or does both.
type Interceptor func(w http.ResponseWriter, r *http.Request, quay http.Handler)

// Proxy is an address under which the operator reaches Quay. It records every request.
// To the operator, each proxy is a host of its own.
type Proxy struct {
	// URL is the value for quayHost.
	URL string

	server  *httptest.Server
	forward http.Handler
	login   login

	mu          sync.Mutex
	requests    quaytest.Requests
	interceptor Interceptor
	// showsQuaysName leaves SERVER_HOSTNAME as Quay gives it.
	showsQuaysName atomic.Bool
}

// NewProxy starts a further proxy, for a test that wants its requests or its faults to itself. It ends with q.
func (q *Quay) NewProxy() *Proxy { return q.startProxy((*httptest.Server).Start) }

// NewTLSProxy is NewProxy over HTTPS, with a certificate that only Proxy.CACertificate vouches for.
func (q *Quay) NewTLSProxy() *Proxy { return q.startProxy((*httptest.Server).StartTLS) }

// NewProxyOn is NewProxy at an address of the caller's choice, such as one that pods reach.
func (q *Quay) NewProxyOn(listener net.Listener) *Proxy {
	return q.startProxy(func(server *httptest.Server) {
		_ = server.Listener.Close()
		server.Listener = listener
		server.Start()
	})
}

func (q *Quay) startProxy(start func(*httptest.Server)) *Proxy {
	// Refused handshakes and dropped connections are what tests ask for.
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{login: q.login}
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(q.target)
			if isConfig(r.Out) {
				r.Out.Header.Del("Accept-Encoding")
			}
		},
		ModifyResponse: p.giveOwnName, Transport: q.ledger, ErrorLog: quiet,
	}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.Config.ErrorLog = quiet
	start(p.server)
	p.URL = p.server.URL

	q.mu.Lock()
	defer q.mu.Unlock()
	q.proxies = append(q.proxies, p)
	return p
}

// NewServiceProxy is NewProxy for an address that is not the name that Quay gives itself, as that of a Service is not.
func (q *Quay) NewServiceProxy() *Proxy {
	p := q.NewProxy()
	p.showsQuaysName.Store(true)
	return p
}

var serverHostname = regexp.MustCompile(`"SERVER_HOSTNAME":\s*"[^"]*"`)

func isConfig(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/config") }

// giveOwnName has Quay call itself by the proxy's address, as it does behind a real front end.
func (p *Proxy) giveOwnName(reply *http.Response) error {
	if !isConfig(reply.Request) || p.showsQuaysName.Load() {
		return nil
	}
	body, err := io.ReadAll(reply.Body)
	_ = reply.Body.Close()
	body = serverHostname.ReplaceAllLiteral(body, fmt.Appendf(nil, `"SERVER_HOSTNAME":%q`, p.server.Listener.Addr()))
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	reply.Header.Set("Content-Length", strconv.Itoa(len(body)))
	return err
}

// Credentials returns the content of a Secret that leads the operator here. The caller may change it.
func (p *Proxy) Credentials() map[string]string {
	if p.login.token != "" {
		return map[string]string{"quayHost": p.URL, "quayToken": p.login.token}
	}
	return map[string]string{"quayHost": p.URL, "quayUser": p.login.username, "quayPassword": p.login.password}
}

// CACertificate returns, for a TLS proxy, the value for the Secret's ca.crt.
func (p *Proxy) CACertificate() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw}))
}

// Requests returns all requests so far, in the order of their arrival and without Body and User.
// Those since an earlier call are Requests()[len(earlier):].
func (p *Proxy) Requests() quaytest.Requests {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Intercept sends later requests through interceptor; nil ends that.
func (p *Proxy) Intercept(interceptor Interceptor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interceptor = interceptor
}

// Close makes the address unreachable, as a Quay that is down.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	about, err := subject(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	w = &statusRecorder{ResponseWriter: w, proxy: p, index: len(p.requests)}
	p.requests = append(p.requests, quaytest.Request{
		Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Organization: about.organization,
	})
	interceptor := p.interceptor
	p.mu.Unlock()

	if interceptor == nil {
		p.forward.ServeHTTP(w, r)
		return
	}
	interceptor(w, r, p.forward)
}

// statusRecorder notes a reply's status before the client can see it.
type statusRecorder struct {
	http.ResponseWriter
	proxy   *Proxy
	index   int
	started bool
}

func (s *statusRecorder) WriteHeader(status int) {
	s.started = true
	s.proxy.mu.Lock()
	s.proxy.requests[s.index].Status = status
	s.proxy.mu.Unlock()
	s.ResponseWriter.WriteHeader(status)
}

func (s *statusRecorder) Write(body []byte) (int, error) {
	if !s.started {
		s.WriteHeader(http.StatusOK)
	}
	return s.ResponseWriter.Write(body)
}

// Unwrap lets http.ResponseController flush and hijack.
func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
