package quaytest

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

type proxyCache struct {
	registry, username, password string
	expiration                   *int
	insecure                     bool
}

func proxyCacheRoutes() []route {
	const path = orgPath + "/proxycache"
	return behind(featureProxyCache,
		on(get, path, orgMember, getProxyCache),
		onJSON(post, path, orgAdmin, createProxyCache),
		on(del, path, orgAdmin, deleteProxyCache),
	)
}

// proxyCacheView has strings for all three fields when there is no cache.
type proxyCacheView[Seconds, Flag any] struct {
	Registry   string  `json:"upstream_registry"`
	Expiration Seconds `json:"expiration_s"`
	Insecure   Flag    `json:"insecure"`
}

func getProxyCache(c *call) *reply {
	if cache := c.org.proxyCache; cache != nil {
		return ok(proxyCacheView[*int, bool]{cache.registry, cache.expiration, cache.insecure})
	}
	return ok(proxyCacheView[string, string]{})
}

type proxyCacheRequest struct {
	OrgName    string           `json:"org_name"`
	Registry   string           `json:"upstream_registry" required:"true"`
	Username   nullable[string] `json:"upstream_registry_username"`
	Password   nullable[string] `json:"upstream_registry_password"`
	Expiration nullable[int]    `json:"expiration_s"`
	Insecure   bool             `json:"insecure"`
}

func createProxyCache(c *call, in proxyCacheRequest) *reply {
	switch {
	case c.org.proxyCache != nil:
		return invalid("Proxy Cache Configuration already exists")
	case c.org.mirror != nil:
		return mirroredOrganization("create proxy cache")
	case slices.ContainsFunc(c.org.oldestFirst, (*repository).hasImmutableTag):
		return invalid("Cannot convert organization to proxy cache: immutable tags exist")
	case c.since(18) && isPrivateURL("https://"+in.Registry):
		return refusedURL()
	case !c.since(18) && (in.OrgName != c.org.name || hasUnknownKey[proxyCacheRequest](c.body)):
		return crash()
	}
	c.org.proxyCache = &proxyCache{
		registry: in.Registry, username: valueOr(in.Username.value, ""), password: valueOr(in.Password.value, ""),
		expiration: new(day), insecure: in.Insecure,
	}
	if in.Expiration.sent {
		c.org.proxyCache.expiration = in.Expiration.value
	}
	c.log("create_proxy_cache_config")
	return created("Created")
}

func deleteProxyCache(c *call) *reply {
	if c.org.proxyCache == nil {
		return notFound()
	}
	c.org.proxyCache = nil
	c.log("delete_proxy_cache_config")
	return created("Deleted")
}

func (r *repository) hasImmutableTag() bool {
	for _, t := range r.tags {
		if t.immutable {
			return true
		}
	}
	return false
}

// isPrivateURL reports whether Quay would refuse an upstream, going by its text alone. Loopback is allowed, as in the recordings.
func isPrivateURL(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil {
		return true
	}
	host := parsed.Hostname()
	address, _ := netip.ParseAddr(host)
	return address.IsPrivate() || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal")
}

func refusedURL() *reply { return invalid("The provided registry URL is not allowed") }
