package connection

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// maxProfileCost is three times that of Quay 3.18, with its 89 feature flags.
const maxProfileCost = 96 << 10

// Connection is one identity at one Quay. It is safe for concurrent use.
type Connection struct {
	Client *quayclient.Client
	// Host is that of the Credentials.
	Host string

	access    func() access
	bootstrap bool
	// tried is set once Quay has been asked about the credentials.
	tried atomic.Bool
	ttl   time.Duration
	// keepsOrganizations is off where profiles are many and long-lived.
	keepsOrganizations bool
	profile            atomic.Pointer[Profile]
	reads              singleflight.Group
}

// Profile is who the credentials stand for, and what their Quay can do. Callers share its slices and map,
// and must not change them.
type Profile struct {
	// User has its organizations only under Options.KeepOrganizations.
	User    quayclient.Identity
	Config  quayclient.Config
	expires time.Time
}

// Profile returns the profile, read at most once in the pool's TTL. Concurrent callers share one reading
// and its failure, but a failure is not kept for later ones.
func (c *Connection) Profile(ctx context.Context) (Profile, error) {
	// The reading serves every waiter, so it outlives this one and goes ahead of other work.
	reading := c.reads.DoChan("", func() (any, error) {
		ctx, end := budget.Detach(ctx)
		defer end()
		return c.readProfile(Urgent(ctx))
	})
	waiting, unbind := budget.Bind(ctx)
	defer unbind()
	select {
	case read := <-reading:
		return read.Val.(Profile), read.Err
	case <-waiting.Done():
		return Profile{}, fmt.Errorf("%s is %w: %w", c.Host, quayclient.ErrUnavailable, context.Cause(waiting))
	}
}

func (c *Connection) readProfile(ctx context.Context) (Profile, error) {
	if kept := c.profile.Load(); kept != nil && time.Now().Before(kept.expires) {
		return *kept, nil
	}
	user, err := c.currentUser(ctx)
	if err != nil {
		return Profile{}, err
	}
	config, err := c.Client.GetConfig(ctx)
	if err != nil {
		return Profile{}, err
	}
	// Profiles outlast the reconciles that pay for them, and there is one for each Secret.
	bare := user
	if bare.Organizations = nil; !c.keepsOrganizations {
		user = bare
	}
	if budget.SizeOf(bare).Cost()+budget.SizeOf(config).Cost() > maxProfileCost {
		return Profile{}, &budget.TooLarge{Limit: fmt.Sprintf("its user and its /config take more memory than the limit of %d KiB", maxProfileCost>>10)}
	}
	profile := Profile{User: user, Config: config, expires: time.Now().Add(c.ttl)}
	c.profile.Store(&profile)
	return profile, nil
}

// Forget makes the next Profile ask Quay again. Call it after a refusal.
func (c *Connection) Forget() { c.profile.Store(nil) }
