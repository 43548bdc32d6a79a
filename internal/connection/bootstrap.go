package connection

import (
	"context"
	"errors"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// commitTime is left to Quay for a bootstrap token, which it writes to the Secret before it commits it to its database.
const commitTime = time.Second

// HasBootstrapToken reports whether the credentials are the token that Quay wrote to token.json.
func (c *Connection) HasBootstrapToken() bool { return c.bootstrap }

// Username is the user who signs in with a password. It is empty for a token.
func (c *Connection) Username() string { return c.access().username }

// CreateFirstUser makes that user, with that password, the first of a Quay that has none.
func (c *Connection) CreateFirstUser(ctx context.Context, email string) error {
	return c.Client.CreateFirstUser(Urgent(ctx), c.Username(), email, c.access().password)
}

// currentUser gives a bootstrap token that is refused at its first use one more try.
func (c *Connection) currentUser(ctx context.Context) (quayclient.Identity, error) {
	user, err := c.Client.CurrentUser(ctx)
	if tried := c.tried.Swap(true); tried || !c.HasBootstrapToken() || !errors.Is(err, quayclient.ErrUnauthorized) {
		return user, err
	}
	time.Sleep(commitTime)
	return c.Client.CurrentUser(ctx)
}
