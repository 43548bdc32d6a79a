package connection

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// maxProfileCost is three times that of Quay 3.18, with its 89 feature flags.
const maxProfileCost = 96 << 10

// Connection is one identity at one Quay. It is safe for concurrent use.
type Connection struct {
	Client *quayclient.Client
	// Host is that of the Credentials.
	Host string

	// pooled is guarded by the pool.
	pooled *entry

	access    func() access
	bootstrap bool
	// tried is set once Quay has been asked about the credentials.
	tried atomic.Bool
	ttl   time.Duration
	// keepsOrganizations is off where profiles are many and long-lived.
	keepsOrganizations bool
	profile            atomic.Pointer[Profile]
	reads              singleflight.Group
	known              knownUser
}

// Profile is who the credentials stand for, and what their Quay can do. Callers share its slices and map,
// and must not change them.
type Profile struct {
	// User has its organizations only under Options.KeepOrganizations.
	User    quayclient.Identity
	Config  quayclient.Config
	expires time.Time
	// configExpires is later if Config has read it since.
	configExpires time.Time
}

// Profile returns the profile, checked at most once in the pool's TTL. Concurrent callers share one reading
// and its failure, but a failure is not kept for later ones.
func (c *Connection) Profile(ctx context.Context) (Profile, error) {
	return c.share(ctx, "profile", c.readProfile)
}

// Config is Profile for a caller that does not depend on the user. Its request carries no token for Quay to hash.
func (c *Connection) Config(ctx context.Context) (quayclient.Config, error) {
	profile, err := c.share(ctx, "config", c.readConfig)
	return profile.Config, err
}

func (c *Connection) share(ctx context.Context, key string, read func(context.Context) (Profile, error)) (Profile, error) {
	// The reading serves every waiter, so it outlives this one and goes ahead of other work.
	reading := c.reads.DoChan(key, func() (any, error) {
		ctx, end := meter.Detach(ctx)
		defer end()
		return read(Urgent(ctx))
	})
	select {
	case read := <-reading:
		return read.Val.(Profile), read.Err
	case <-ctx.Done():
		return Profile{}, fmt.Errorf("%s is %w: %w", c.Host, quayclient.ErrUnavailable, context.Cause(ctx))
	}
}

func (c *Connection) readProfile(ctx context.Context) (Profile, error) {
	if kept := c.profile.Load(); kept != nil && time.Now().Before(kept.expires) {
		return *kept, nil
	}
	user, err := c.known.read(ctx, c.Client, c.currentUser)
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
	if err := checkSize(bare, config); err != nil {
		return Profile{}, err
	}
	expires := time.Now().Add(c.ttl)
	profile := Profile{User: user, Config: config, expires: expires, configExpires: expires}
	c.profile.Store(&profile)
	c.known.user = &profile.User
	return profile, nil
}

func (c *Connection) readConfig(ctx context.Context) (profile Profile, err error) {
	kept := c.profile.Load()
	if kept == nil {
		return c.Profile(ctx)
	} else if profile = *kept; time.Now().Before(kept.configExpires) {
		return profile, nil
	}
	if profile.Config, err = c.Client.GetConfig(ctx); err != nil {
		return Profile{}, err
	}
	if err := checkSize(profile.User, profile.Config); err != nil {
		return Profile{}, err
	}
	profile.configExpires = time.Now().Add(c.ttl)
	c.profile.CompareAndSwap(kept, &profile)
	return profile, nil
}

func checkSize(user quayclient.Identity, config quayclient.Config) error {
	if meter.SizeOf(user).Cost()+meter.SizeOf(config).Cost() > maxProfileCost {
		return &meter.TooLarge{Limit: fmt.Sprintf("its user and its /config take more memory than the limit of %d KiB", maxProfileCost>>10)}
	}
	return nil
}

// Forget makes the next Profile ask Quay again. Call it after a refusal.
func (c *Connection) Forget() { c.profile.Store(nil) }
