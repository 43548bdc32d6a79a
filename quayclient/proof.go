package quayclient

import (
	"context"
	"errors"
	"net/url"
)

// The calls here answer parts of what CurrentUser does. Its cost to Quay grows with the user's organizations, and theirs does not.

// Prove fails for a dead token, and renews a dead session. A live token passes, whatever its scopes.
func (c *Client) Prove(ctx context.Context) error {
	_, err := c.mayListRobots(ctx, get(currentUserRoute+"robots"))
	return err
}

// IsCalled reports whether the user still has this name, and proves the credentials as Prove does. It is false for a token
// that lacks the scope org:admin. It is also true of the user's organizations and, for a superuser who may read everything, of any name.
func (c *Client) IsCalled(ctx context.Context, username string) (bool, error) {
	// Quay counts each user as a member of an organization with the user's name.
	return c.mayListRobots(ctx, get(orgRoute+"/robots", username))
}

// mayListRobots takes only Quay's own refusal for a no, since a gateway's says nothing about the credentials.
func (c *Client) mayListRobots(ctx context.Context, r request) (bool, error) {
	_, err := fetchList[named](ctx, c, r.withQuery(url.Values{"limit": {"1"}, "token": {"false"}}), "robots")
	if refusal, ok := errors.AsType[*APIError](err); ok && refusal.Type == "insufficient_scope" {
		return false, nil
	}
	return err == nil, err
}
