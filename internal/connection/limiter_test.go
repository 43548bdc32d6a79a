package connection

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The tests of this file run on the simulated clock of testing/synctest.

const latency = 20 * time.Millisecond

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func respond(status int, body string) (*http.Response, error) {
	return httpmock.NewStringResponse(status, body), nil
}

// limitedClient returns a client of a host that answers with handler after latency.
func limitedClient(t *testing.T, l *limiter, opts quayclient.Options, handler roundTripFunc) *quayclient.Client {
	t.Helper()
	opts.URL = "https://quay.example"
	opts.WrapTransport = func(next http.RoundTripper) http.RoundTripper { return &limitedTransport{limiter: l, next: next} }
	opts.Transport = roundTripFunc(func(req *http.Request) (*http.Response, error) {
		defer time.Sleep(latency)
		if err := req.Context().Err(); err != nil {
			return nil, err
		}
		return handler(req)
	})
	client, err := quayclient.New(opts)
	require.NoError(t, err)
	return client
}

func accept(*http.Request) (*http.Response, error) { return respond(http.StatusNoContent, "") }

// writeAll has each of the workers make its writes one after another, and returns how long all took.
func writeAll(t *testing.T, client *quayclient.Client, workers, each int, want error) time.Duration {
	t.Helper()
	start := time.Now()
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for range each {
				assert.ErrorIs(t, client.PutTeam(t.Context(), "o", "devs", "member", nil), want)
			}
		})
	}
	group.Wait()
	return time.Since(start)
}

func TestConcurrencyIsUsedFullyAndQueueingIsNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(8, 0)
		client := limitedClient(t, l, quayclient.Options{}, accept)
		const rounds = int(2 * quayclient.Timeout / latency)
		assert.Equal(t, 2*quayclient.Timeout, writeAll(t, client, 8*rounds, 1, nil))
		assert.True(t, l.slots.idle())
	})
}

func TestSlotIsHeldUntilTheBodyIsClosed(t *testing.T) {
	transport := &limitedTransport{limiter: newLimiter(1, 0), next: roundTripFunc(accept)}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://quay.example", nil)
	require.NoError(t, err)
	resp, err := transport.RoundTrip(req)
	require.NoError(t, err)
	assert.False(t, transport.slots.idle())
	require.NoError(t, resp.Body.Close())
	require.NoError(t, resp.Body.Close())
	assert.True(t, transport.slots.idle())
}

func TestFailedAndAbandonedRequestsFreeTheirSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(2, 25)
		client := limitedClient(t, l, quayclient.Options{}, func(*http.Request) (*http.Response, error) { return nil, io.EOF })
		var group sync.WaitGroup
		for i := range 40 {
			// Some deadlines fall on the very moment at which a slot is handed over.
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*latency/4)
			group.Go(func() {
				defer cancel()
				assert.ErrorIs(t, client.DeleteTeam(ctx, "o", "devs"), quayclient.ErrUnavailable)
			})
		}
		group.Wait()
		assert.True(t, l.slots.idle())
		assert.True(t, l.throttle.head.idle())
	})
}

func TestUrgentRequestsGoFirstWithoutStarvingOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		client := limitedClient(t, newLimiter(1, 0), quayclient.Options{}, func(req *http.Request) (*http.Response, error) {
			order = append(order, strings.TrimPrefix(req.URL.Path, "/api/v1/organization/"))
			return accept(req)
		})
		var group sync.WaitGroup
		for name := range strings.FieldsSeq("n0 n1 n2 n3 u1 u2 u3 u4 u5 u6") {
			ctx := t.Context()
			if name[0] == 'u' {
				ctx = Urgent(ctx)
			}
			group.Go(func() { assert.NoError(t, client.DeleteOrganization(ctx, name)) })
			synctest.Wait()
		}
		group.Wait()
		assert.Equal(t, "n0 u1 u2 u3 u4 n1 u5 u6 n2 n3", strings.Join(order, " "))
	})
}

func TestAllWritesGetThroughARateLimit(t *testing.T) {
	tests := []struct {
		limit         float64
		burst         int
		qps           float64
		workers, each int
		maxRefused    int64
	}{
		{limit: 5, burst: 25, workers: 8, each: 15, maxRefused: 30},
		{limit: 5, burst: 25, workers: 1, each: 120, maxRefused: 30},
		{limit: 5, burst: 25, workers: 200, each: 5, maxRefused: 250},
		{limit: 1, burst: 1, workers: 8, each: 15, maxRefused: 60},
		{limit: 5, burst: 25, qps: 5, workers: 8, each: 50},
	}
	for _, tt := range tests {
		t.Run(fmt.Sprintf("%+v", tt), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				bucket := rate.NewLimiter(rate.Limit(tt.limit), tt.burst)
				var accepted, refused atomic.Int64
				client := limitedClient(t, newLimiter(DefaultConcurrency, tt.qps), quayclient.Options{}, func(req *http.Request) (*http.Response, error) {
					body, _ := io.ReadAll(req.Body)
					assert.JSONEq(t, `{"role": "member"}`, string(body))
					if !bucket.Allow() {
						refused.Add(1)
						return respond(http.StatusTooManyRequests, "<html>")
					}
					accepted.Add(1)
					return accept(req)
				})
				took := writeAll(t, client, tt.workers, tt.each, nil)
				t.Logf("%d refused, in %s", refused.Load(), took)
				total := tt.workers * tt.each
				assert.EqualValues(t, total, accepted.Load())
				assert.LessOrEqual(t, refused.Load(), tt.maxRefused)
				assert.Less(t, took.Seconds(), 2*float64(total)/tt.limit)
			})
		})
	}
}

func TestHostThatAlwaysRefusesFailsEveryCallerSoonAndMayRecover(t *testing.T) {
	for _, header := range []string{"", "0", "1", "86400"} {
		for _, callers := range []int{1, 100} {
			t.Run(fmt.Sprintf("Retry-After %q, %d callers", header, callers), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var sent atomic.Int64
					mended := time.Now().Add(20 * time.Second)
					client := limitedClient(t, newLimiter(8, 0), quayclient.Options{}, func(req *http.Request) (*http.Response, error) {
						if sent.Add(1); time.Now().After(mended) {
							return accept(req)
						}
						resp, err := respond(http.StatusTooManyRequests, "")
						resp.Header.Set("Retry-After", header)
						return resp, err
					})
					assert.Less(t, writeAll(t, client, callers, 1, quayclient.ErrRateLimited), 10*time.Second)
					assert.LessOrEqual(t, sent.Load(), int64(16))

					time.Sleep(maxRetryAfter + patience)
					assert.Equal(t, latency, writeAll(t, client, 8, 1, nil))
				})
			})
		}
	}
}

func TestCoolDownHoldsBackTheHostsOtherIdentities(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"": latency + firstGap, "soon": latency + firstGap, "-1": latency + firstGap,
		"3": latency + 3*time.Second, "Sat, 01 Jan 2000 00:00:02 GMT": 2 * time.Second,
	} {
		t.Run(header, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, start := newLimiter(8, 0), time.Now()
				refused := limitedClient(t, l, quayclient.Options{}, func(*http.Request) (*http.Response, error) {
					resp, err := respond(http.StatusTooManyRequests, "")
					resp.Header.Set("Retry-After", header)
					return resp, err
				})
				ctx, cancel := context.WithTimeout(t.Context(), 2*latency)
				defer cancel()
				require.ErrorIs(t, refused.DeleteTeam(ctx, "o", "devs"), context.DeadlineExceeded)

				writeAll(t, limitedClient(t, l, quayclient.Options{}, accept), 1, 1, nil)
				assert.Equal(t, want+latency, time.Since(start))
			})
		})
	}
}

func TestOnlyA429IsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := 0
		client := limitedClient(t, newLimiter(8, 0), quayclient.Options{}, func(*http.Request) (*http.Response, error) {
			sent++
			return respond(http.StatusServiceUnavailable, "")
		})
		writeAll(t, client, 1, 1, quayclient.ErrUnavailable)
		assert.Equal(t, 1, sent)
	})
}

func TestThrottledSignInIsNotRepeatedAndHoldsNobodyBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, posts := newLimiter(1, 0), 0
		client := limitedClient(t, l, quayclient.Options{Username: "u", Password: "p"}, func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodGet {
				return respond(http.StatusOK, `{"csrf_token": "csrf"}`)
			}
			posts++
			return respond(http.StatusTooManyRequests, `{"message": "Too many login attempts."}`)
		})
		writeAll(t, client, 5, 2, quayclient.ErrRateLimited)
		assert.Equal(t, 1, posts)
		assert.Equal(t, latency, writeAll(t, limitedClient(t, l, quayclient.Options{}, accept), 1, 1, nil))
	})
}

func TestASignInDoesNotWaitForAWriteThatHoldsTheLastSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimiter(1, 0)
		var signedIn atomic.Bool
		client := limitedClient(t, l, quayclient.Options{Username: "u", Password: "p"}, func(req *http.Request) (*http.Response, error) {
			if req.Method == http.MethodPost {
				signedIn.Store(true)
			}
			resp := httpmock.NewStringResponse(http.StatusOK, `{"csrf_token": "csrf", "success": true}`)
			resp.Header = http.Header{"Set-Cookie": {"_csrf_token=session"}, "X-Next-Csrf-Token": {"next"}}
			return resp, nil
		})
		require.NoError(t, l.slots.acquire(t.Context(), &job{}))
		go writeAll(t, client, 1, 1, nil)
		time.Sleep(10 * latency)
		assert.True(t, signedIn.Load())
		l.slots.release()
		time.Sleep(10 * latency)
	})
}
