package quayclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

const maxHeaderBytes = 32 << 10

// NewTransport returns the transport that New makes from opts. It holds no credentials, so clients may share it.
func NewTransport(opts Options) (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: opts.InsecureSkipVerify}
	if len(opts.ExtraCAs) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("load the system's CA certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM(opts.ExtraCAs) {
			return nil, errors.New("the CA bundle holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: cmp.Or(opts.Timeout, DefaultTimeout),
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: opts.IdleConnections,
		IdleConnTimeout:     time.Minute,
		// Go's defaults let a host fill megabytes for each request, before any of the body is read.
		MaxResponseHeaderBytes: maxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxReceiveBufferPerStream: 128 << 10, MaxReadFrameSize: 16 << 10,
			// Without pings, every later request would be sent into an HTTP/2 connection that died silently.
			SendPingTimeout: 30 * time.Second,
		},
	}, nil
}

type routeKey struct{}

func routeOf(req *http.Request) string {
	route, _ := req.Context().Value(routeKey{}).(string)
	return route
}

// timedTransport bounds and reports each request. It stands in for http.Client.Timeout, which would also
// count the time that a request waits in the layers above.
type timedTransport struct {
	next    http.RoundTripper
	timeout time.Duration
	observe Observer
}

type timeoutKey struct{}

// timeoutOf returns the client's timeout, or the request's own if that is shorter.
func timeoutOf(ctx context.Context, ofClient time.Duration) time.Duration {
	own, _ := ctx.Value(timeoutKey{}).(time.Duration)
	return min(cmp.Or(own, ofClient), ofClient)
}

func (t *timedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), timeoutOf(req.Context(), t.timeout))
	start := time.Now()
	finish := func(status int) {
		cancel()
		if t.observe != nil {
			t.observe(req.Method, routeOf(req), status, time.Since(start))
		}
	}
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		finish(0)
		return nil, err
	}
	OnBodyClose(resp, func() { finish(resp.StatusCode) })
	return resp, nil
}

// OnBodyClose has done called once, when the body of resp is closed. A layer added with
// Options.WrapTransport learns from it that a request has ended.
func OnBodyClose(resp *http.Response, done func()) {
	resp.Body = &watchedBody{ReadCloser: resp.Body, done: sync.OnceFunc(done)}
}

type watchedBody struct {
	io.ReadCloser
	done func()
}

func (b *watchedBody) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
