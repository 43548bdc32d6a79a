package quayclient

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTLS(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/quay/api/v1/organization/o", r.URL.Path)
		w.WriteHeader(http.StatusNoContent)
	})
	private := httptest.NewUnstartedServer(handler)
	private.Config.ErrorLog = log.New(io.Discard, "", 0)
	private.StartTLS()
	defer private.Close()
	plain := httptest.NewServer(handler)
	defer plain.Close()

	tests := []struct {
		name    string
		opts    Options
		wantErr string
	}{
		{"unknown CA", Options{URL: private.URL}, "TLS: x509: certificate signed by unknown authority"},
		{"given CA", Options{URL: private.URL, Transport: private.Client().Transport}, ""},
		{"wrong host name", Options{URL: strings.Replace(private.URL, "127.0.0.1", "localhost", 1), Transport: private.Client().Transport}, "not localhost"},
		{"server without TLS", Options{URL: strings.Replace(plain.URL, "http", "https", 1)}, "start the address with http://"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.opts.URL += "/quay/"
			client, err := New(tt.opts)
			require.NoError(t, err)
			err = client.DeleteOrganization(t.Context(), "o")
			if tt.wantErr == "" {
				require.NoError(t, err)
				return
			}
			assertKind(t, ErrUnavailable, err)
			require.ErrorContains(t, err, tt.wantErr)
		})
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for _, url := range []string{"", "quay.example", "ftp://quay.example", "https://u:hunter2@quay.example", "https://quay.example?x", "https://"} {
		_, err := New(Options{URL: url})
		require.EqualError(t, err, "the URL of Quay must have the form http[s]://host[:port][/prefix]", url)
	}
}

func TestPrintedClientShowsNoToken(t *testing.T) {
	assert.Equal(t, testURL, fmt.Sprintf("%+v", scripted(t)))
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestTimeoutAndObserverLeaveOutTheWaitInAWrapper(t *testing.T) {
	tests := []struct {
		name     string
		latency  time.Duration
		observed string
		wantErr  error
	}{
		{"in time", 4 * time.Second, "DELETE /api/v1/organization/{org} 204 4s", nil},
		{"too slow", time.Hour, "DELETE /api/v1/organization/{org} 0 30s", ErrUnavailable},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var observed []string
				client, _ := mockClient(t, Options{
					Observe: func(method, route string, status int, took time.Duration) {
						observed = append(observed, fmt.Sprintf("%s %s %d %s", method, route, status, took))
					},
					WrapTransport: func(next http.RoundTripper) http.RoundTripper {
						return roundTripFunc(func(req *http.Request) (*http.Response, error) {
							time.Sleep(time.Minute)
							return next.RoundTrip(req)
						})
					},
				}, func(req *http.Request) (*http.Response, error) {
					select {
					case <-time.After(tt.latency):
						return literal(204, "")(t)(req)
					case <-req.Context().Done():
						return nil, req.Context().Err()
					}
				})
				require.ErrorIs(t, client.DeleteOrganization(t.Context(), "o"), tt.wantErr)
				assert.Equal(t, []string{tt.observed}, observed)
			})
		})
	}
}

func TestCancellationShowsThroughTheError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, _ := mockClient(t, Options{}, func(*http.Request) (*http.Response, error) {
		cancel()
		return nil, ctx.Err()
	})
	err := client.DeleteOrganization(ctx, "o")
	assertKind(t, ErrUnavailable, err)
	require.ErrorIs(t, err, context.Canceled)
}
