package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateProxyCache sets up the proxy cache. Quay cannot change one, so Replace first deletes the one there is.
	CreateProxyCache struct {
		op
		Cache       quayclient.ProxyCache
		Credentials quayclient.RegistryCredentials
		Replace     bool
	}
	// DeleteProxyCache removes it.
	DeleteProxyCache struct{ op }
)

func (p *planner) proxyCache() {
	key, want, have := Key{Kind: api.KindProxyCache}, p.Desired.QuayProxyCache, p.Observed.ProxyCache
	if !p.available(key, want != nil) {
		return
	}
	if want == nil {
		if have != nil {
			p.leftover(Change{Key: key, Op: DeleteProxyCache{}})
		}
		return
	}
	p.declare(key)
	secret, ok := p.writeOnly(key)
	if !ok {
		return
	}
	var cache quayclient.ProxyCache
	if have != nil {
		cache = *have
	}
	var changed differences
	manage(&changed, "registry", &cache.Registry, &want.Registry)
	manage(&changed, "insecure", &cache.Insecure, want.Insecure)
	manage(&changed, "expiration", &cache.ExpirationSeconds, given(want.Expiration, want.Expiration.Seconds()))
	change := Change{Verb: Update, Key: key, Op: CreateProxyCache{Cache: cache, Credentials: secret.credentials(), Replace: have != nil}, Stage: StagePrincipals}
	if change.Routine = len(changed) == 0; p.unsent(key, secret) {
		changed = append(changed, "credentials")
	}
	if change.Detail = changed.String(); have == nil {
		change.Verb, change.Detail = Add, want.Registry
	}
	if len(changed) > 0 {
		p.sends(p.change(change), secret)
	}
}
