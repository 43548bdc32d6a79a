package connection

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func connect(t *testing.T, pool *Pool, host string, pairs ...string) *Connection {
	t.Helper()
	credentials, err := ParseSecret(secret(append([]string{KeyHost, host, KeyToken, "t0ken"}, pairs...)...))
	require.NoError(t, err)
	connection, err := pool.Get(credentials)
	require.NoError(t, err)
	return connection
}

func noContent(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }

func TestPoolSharesAConnectionOnlyBetweenEqualCredentials(t *testing.T) {
	pool := NewPool(Options{})
	first := connect(t, pool, "quay.example/reg")
	assert.Equal(t, "quay.example/reg", first.Host)
	assert.Same(t, first, connect(t, pool, "https://QUAY.example:443/reg/api/v1", KeyToken, "t0ken\n"))
	assert.NotSame(t, first, connect(t, pool, "http://quay.example/reg"))
	assert.NotSame(t, first, connect(t, pool, "quay.example"))
	assert.NotSame(t, first, connect(t, pool, "quay.example/reg", KeyToken, "other"))
	assert.NotSame(t, first, connect(t, pool, "quay.example/reg", KeyValidateCerts, "no"))
	// Knowing a user's name must not be enough to ride on that user's session.
	assert.NotSame(t,
		connect(t, pool, "quay.example", KeyToken, "", KeyUser, "admin", KeyPassword, "right"),
		connect(t, pool, "quay.example", KeyToken, "", KeyUser, "admin", KeyPassword, "wrong"))

	_, err := pool.Get(Credentials{})
	require.Error(t, err)
}

func TestPoolEvictsWhatIsNoLongerAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Options{})
		kept, dropped := connect(t, pool, "kept.example"), connect(t, pool, "dropped.example")
		for range 4 {
			time.Sleep(defaultTTL)
			assert.Same(t, kept, connect(t, pool, "kept.example"))
		}
		assert.Len(t, pool.entries, 1)
		assert.Len(t, pool.limiters, 1)
		assert.Len(t, pool.transports, 1)
		assert.NotSame(t, dropped, connect(t, pool, "dropped.example"))
	})
}

func TestHungHostHoldsBackItsOwnIdentitiesOnly(t *testing.T) {
	arrived, release := make(chan struct{}, 2), make(chan struct{})
	hung := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		noContent(w, r)
	}))
	defer hung.Close()
	healthy := httptest.NewServer(http.HandlerFunc(noContent))
	defer healthy.Close()
	pool := NewPool(Options{Concurrency: 1})

	var group sync.WaitGroup
	defer group.Wait()
	defer close(release)
	first := connect(t, pool, hung.URL)
	group.Go(func() { assert.NoError(t, first.Client.DeleteTeam(t.Context(), "o", "devs")) })
	<-arrived

	require.NoError(t, connect(t, pool, healthy.URL).Client.DeleteTeam(t.Context(), "o", "devs"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, connect(t, pool, hung.URL, KeyToken, "other").Client.DeleteTeam(ctx, "o", "devs"), context.DeadlineExceeded)
	assert.Empty(t, arrived)
}

func TestConnectionsAreKeptOpenForTheFullConcurrency(t *testing.T) {
	var dialled, observed atomic.Int64
	arrived, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		noContent(w, r)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dialled.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := connect(t, NewPool(Options{ObserveRequest: func(string, string, int, time.Duration) { observed.Add(1) }}), server.URL).Client

	for range 3 {
		var group sync.WaitGroup
		for range DefaultConcurrency {
			group.Go(func() { assert.NoError(t, client.DeleteTeam(t.Context(), "o", "devs")) })
			<-arrived
		}
		for range DefaultConcurrency {
			release <- struct{}{}
		}
		group.Wait()
	}
	assert.EqualValues(t, DefaultConcurrency, dialled.Load())
	assert.EqualValues(t, 3*DefaultConcurrency, observed.Load())
}

func TestIdentitiesShareSocketsOnlyIfTheyTrustTheHostAlike(t *testing.T) {
	var seen []string
	sockets := map[string]bool{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen, sockets[r.RemoteAddr] = append(seen, r.Header.Get("Authorization")), true
		noContent(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	pool := NewPool(Options{Concurrency: 1})
	write := func(pairs ...string) error {
		return connect(t, pool, server.URL, pairs...).Client.DeleteTeam(t.Context(), "o", "devs")
	}

	require.NoError(t, write(KeyToken, "first", KeyValidateCerts, "false"))
	require.NoError(t, write(KeyToken, "second", KeyValidateCerts, "false"))
	require.ErrorContains(t, write(KeyToken, "strict"), "unknown authority")
	server.Close()
	assert.Equal(t, []string{"Bearer first", "Bearer second"}, seen)
	assert.Len(t, sockets, 1)
}

func TestTheHeadersOfAReplyAreBounded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Long", strings.Repeat("x", maxHeaderBytes))
	}))
	defer server.Close()
	err := connect(t, NewPool(Options{}), server.URL).Client.DeleteTeam(t.Context(), "o", "devs")
	require.ErrorIs(t, err, quayclient.ErrUnavailable)
	assert.ErrorContains(t, err, "headers exceeded 32768 bytes")
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(noContent))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	var bundle []byte
	pool := NewPool(Options{ExtraCAs: func() []byte { return bundle }})
	write := func(pairs ...string) error {
		return connect(t, pool, server.URL, pairs...).Client.DeleteTeam(t.Context(), "o", "devs")
	}

	require.ErrorContains(t, write(), "unknown authority")
	require.NoError(t, write(KeyCA, string(ca)))
	require.NoError(t, write(KeyValidateCerts, "false"))

	bundle = ca
	require.NoError(t, write(), "the bundle appeared")
	require.NoError(t, write(KeyCA, string(ca)), "the bundle and the Secret's CA together")
	bundle = []byte("\n")
	require.ErrorIs(t, write(), quayclient.ErrUnavailable, "the bundle was emptied")

	_, err := newTransport([]byte("not PEM"), false, 1)
	require.ErrorContains(t, err, "no PEM certificate")
}
