package connection

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// profileHost counts the requests for a profile, and fails those for the path in broken.
type profileHost struct {
	requests atomic.Int64
	broken   string
}

func (h *profileHost) connect(t *testing.T) *Connection {
	t.Helper()
	return &Connection{Host: "quay.example", ttl: time.Minute, Client: limitedClient(t, newLimiter(8, 0), quayclient.Options{},
		func(req *http.Request) (*http.Response, error) {
			h.requests.Add(1)
			switch req.URL.Path {
			case h.broken:
				return respond(http.StatusBadGateway, "")
			case "/config":
				return respond(http.StatusOK, `{"features": {"AUTO_PRUNE": true}}`)
			}
			return respond(http.StatusOK, `{"username": "admin", "organizations": [], "robots": []}`)
		})}
}

func profileAtOnce(t *testing.T, c *Connection, want error) {
	t.Helper()
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() {
			profile, err := c.Profile(t.Context())
			assert.Equal(t, want == nil, profile.User.Username == "admin" && profile.Config.Features["AUTO_PRUNE"])
			assert.ErrorIs(t, err, want)
		})
	}
	group.Wait()
}

func TestProfileIsReadOnceUntilItExpiresOrIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var host profileHost
		c := host.connect(t)
		profileAtOnce(t, c, nil)
		time.Sleep(time.Minute - time.Second)
		profileAtOnce(t, c, nil)
		assert.EqualValues(t, 2, host.requests.Load())

		time.Sleep(time.Second)
		profileAtOnce(t, c, nil)
		assert.EqualValues(t, 4, host.requests.Load())

		c.Forget()
		profileAtOnce(t, c, nil)
		assert.EqualValues(t, 6, host.requests.Load())
	})
}

func TestProfileFailureIsSharedButNotKept(t *testing.T) {
	for path, requests := range map[string]int64{"/api/v1/user/": 1, "/config": 2} {
		synctest.Test(t, func(t *testing.T) {
			host := profileHost{broken: path}
			c := host.connect(t)
			profileAtOnce(t, c, quayclient.ErrUnavailable)
			assert.Equal(t, requests, host.requests.Load(), path)
			host.broken = ""
			profileAtOnce(t, c, nil)
		})
	}
}

func TestProfileWaiterLeavesWithoutFailingTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var host profileHost
		c, start := host.connect(t), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := c.Profile(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, err, quayclient.ErrUnavailable)
		assert.Equal(t, time.Millisecond, time.Since(start))

		profileAtOnce(t, c, nil)
		assert.EqualValues(t, 2, host.requests.Load())
	})
}
