package quayclient

import (
	"context"
	"strconv"
)

const proxyCacheRoute = orgRoute + "/proxycache"

// RegistryCredentials are what Quay signs in to another registry with. The zero value means none.
type RegistryCredentials struct {
	Username, Password string
}

// ProxyCache makes an organization a cache of another registry. It needs FEATURE_PROXY_CACHE.
type ProxyCache struct {
	// Registry is host[:port][/namespace], without a scheme.
	Registry string
	// ExpirationSeconds is how long a cached tag is kept; 0 leaves Quay's default of a day.
	ExpirationSeconds int64
	Insecure          bool
}

// proxyCacheReply is loose because Quay sends "" for all three fields when there is no cache.
type proxyCacheReply struct {
	Registry   *string     `json:"upstream_registry"`
	Expiration looseString `json:"expiration_s"`
	Insecure   looseString `json:"insecure"`
}

func (r proxyCacheReply) complete() bool { return r.Registry != nil }

// GetProxyCache returns the organization's proxy cache, or nil if it has none. Quay shows no sign of the
// credentials.
func (c *Client) GetProxyCache(ctx context.Context, org string) (*ProxyCache, error) {
	got, err := fetch[proxyCacheReply](ctx, c, get(proxyCacheRoute, org))
	if err != nil || *got.Registry == "" {
		return nil, err
	}
	expiration, _ := strconv.ParseInt(string(got.Expiration), 10, 64) // Quay stores a null as given.
	return &ProxyCache{Registry: *got.Registry, ExpirationSeconds: expiration, Insecure: got.Insecure == "true"}, nil
}

// CreateProxyCache sets up a proxy cache. To change one, delete it and create it again.
func (c *Client) CreateProxyCache(ctx context.Context, org string, cache ProxyCache, credentials RegistryCredentials) error {
	return c.write(ctx, post(proxyCacheRoute, org).withBody(struct {
		Org        string `json:"org_name"`
		Registry   string `json:"upstream_registry"`
		Username   string `json:"upstream_registry_username,omitempty"`
		Password   string `json:"upstream_registry_password,omitempty"`
		Expiration int64  `json:"expiration_s,omitempty"`
		Insecure   bool   `json:"insecure"`
	}{org, cache.Registry, credentials.Username, credentials.Password, cache.ExpirationSeconds, cache.Insecure}, credentials.Password))
}

// DeleteProxyCache removes the proxy cache. The cached repositories stay.
func (c *Client) DeleteProxyCache(ctx context.Context, org string) error {
	return c.write(ctx, del(proxyCacheRoute, org))
}
