package quayclient

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"
)

type routeKey struct{}

func routeOf(req *http.Request) string {
	route, _ := req.Context().Value(routeKey{}).(string)
	return route
}

// timedTransport bounds and reports each request. It stands in for http.Client.Timeout, which would also
// count the time that a request waits in the layers above.
type timedTransport struct {
	next    http.RoundTripper
	observe Observer
}

type timeoutKey struct{}

// timeoutOf returns the request's own timeout, if it has one.
func timeoutOf(ctx context.Context) time.Duration {
	own, _ := ctx.Value(timeoutKey{}).(time.Duration)
	return cmp.Or(own, Timeout)
}

func (t *timedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), timeoutOf(req.Context()))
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
