package connection

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Connection is one identity at one Quay. It is safe for concurrent use.
type Connection struct {
	Client *quayclient.Client
	// Host and Registry are those of the Credentials.
	Host, Registry string

	ttl time.Duration

	mu     sync.Mutex
	latest *profileRead
}

// Profile is who the credentials stand for, and what their Quay can do. Callers share its slices and map,
// and must not change them.
type Profile struct {
	User   quayclient.Identity
	Config quayclient.Config
}

// profileRead is one reading of the profile. Its other fields are set when done closes.
type profileRead struct {
	done    chan struct{}
	profile Profile
	err     error
	expires time.Time
}

// usable reports whether the reading is under way, or succeeded recently enough.
func (r *profileRead) usable() bool {
	select {
	case <-r.done:
		return r.err == nil && time.Now().Before(r.expires)
	default:
		return true
	}
}

// Profile returns the profile, read at most once in the pool's TTL. Concurrent callers share one reading
// and its failure, but a failure is not kept for later ones.
func (c *Connection) Profile(ctx context.Context) (Profile, error) {
	c.mu.Lock()
	if c.latest == nil || !c.latest.usable() {
		c.latest = &profileRead{done: make(chan struct{})}
		// The reading serves every waiter, so it outlives this one and goes ahead of other work.
		go c.read(Urgent(context.WithoutCancel(ctx)), c.latest)
	}
	read := c.latest
	c.mu.Unlock()

	select {
	case <-read.done:
		return read.profile, read.err
	case <-ctx.Done():
		return Profile{}, fmt.Errorf("%s is %w: %w", c.Host, quayclient.ErrUnavailable, ctx.Err())
	}
}

func (c *Connection) read(ctx context.Context, into *profileRead) {
	defer close(into.done)
	user, err := c.Client.CurrentUser(ctx)
	if err != nil {
		into.err = err
		return
	}
	config, err := c.Client.GetConfig(ctx)
	if err != nil {
		into.err = err
		return
	}
	into.profile, into.expires = Profile{User: user, Config: config}, time.Now().Add(c.ttl)
}

// Forget makes the next Profile ask Quay again. Call it after a refusal.
func (c *Connection) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest = nil
}
