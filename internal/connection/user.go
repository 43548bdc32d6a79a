package connection

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// knownUser spares Quay a second reading of the user, which takes it seconds for one with thousands of organizations.
// A token's scopes never change, so only the name and the rights of a superuser are checked again.
type knownUser struct {
	// user needs no lock, since a connection has one reading at a time.
	user                      *quayclient.Identity
	followsSuperuser, doubted atomic.Bool
}

// FollowSuperuser keeps the profile's User.SuperUser up to date from now on. That takes one more request in each TTL.
func (c *Connection) FollowSuperuser() {
	if !c.known.followsSuperuser.Swap(true) {
		c.Forget()
	}
}

// DoubtUser has the user read anew when the profile next expires. The cheap checks miss a superuser's new name, and
// a read-only superuser's promotion.
func (c *Connection) DoubtUser() { c.known.doubted.Store(true) }

// read returns the known user if Quay confirms it, and otherwise what readAnew finds.
func (k *knownUser) read(ctx context.Context, client *quayclient.Client, readAnew func(context.Context) (quayclient.Identity, error)) (quayclient.Identity, error) {
	if k.doubted.Swap(false) {
		k.user = nil
	}
	if k.user != nil {
		switch same, err := k.unchanged(ctx, client); {
		case same:
			return *k.user, nil
		case isMishap(err):
			return quayclient.Identity{}, err
		}
		k.user = nil
	}
	return readAnew(ctx)
}

func (k *knownUser) unchanged(ctx context.Context, client *quayclient.Client) (bool, error) {
	same, err := client.IsCalled(ctx, k.user.Username)
	if !same || !k.followsSuperuser.Load() {
		return same, err
	}
	_, err = client.GetUser(ctx, k.user.Username)
	if err != nil && !errors.Is(err, quayclient.ErrForbidden) && !errors.Is(err, quayclient.ErrNoRoute) {
		return false, err
	}
	mayReadUsers := err == nil
	return mayReadUsers == (k.user.SuperUser || k.user.ReadOnlySuperUser), nil
}

// isMishap reports whether a failure says nothing about the user.
func isMishap(err error) bool {
	return errors.Is(err, quayclient.ErrUnavailable) || errors.Is(err, quayclient.ErrRateLimited)
}
