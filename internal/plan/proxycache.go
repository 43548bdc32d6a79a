package plan

import (
	"context"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func declaredProxyCache(contents *api.Contents, add func(Declared)) {
	if cache := contents.QuayProxyCache; cache != nil {
		add(Declared{Key: Key{Kind: api.KindProxyCache}, Value: credentialsIn(cache.CredentialsSecretRef), Outbound: "quayProxyCache"})
	}
}

func deleteProxyCache(ctx context.Context, run *Run) error {
	return run.Quay.DeleteProxyCache(ctx, run.Org)
}

// proxyCache replaces a cache that differs, since Quay cannot change one.
func (p *planner) proxyCache() {
	key, want, have := Key{Kind: api.KindProxyCache}, p.Desired.QuayProxyCache, p.Observed.ProxyCache
	if !p.single(Change{Key: key}, want != nil, have != nil, deleteProxyCache) {
		return
	}
	secret, ok := p.writeOnly(key)
	if !ok {
		return
	}
	cache := ptr.Deref(have, quayclient.ProxyCache{})
	var changed differences
	manage(&changed, "registry", &cache.Registry, &want.Registry)
	manage(&changed, "insecure", &cache.Insecure, want.Insecure)
	manage(&changed, "expiration", &cache.ExpirationSeconds, given(want.Expiration, want.Expiration.Seconds()))
	change := Change{Verb: Update, Key: key, Stage: StagePrincipals, Routine: len(changed) == 0}
	if p.unsent(key, secret) {
		changed = append(changed, "credentials")
	}
	change.Detail = changed.String()
	if have == nil {
		change.Verb, change.Detail = Add, want.Registry
	}
	if len(changed) == 0 {
		return
	}
	op := call2((*quay).CreateProxyCache, cache, secret.credentials())
	if have != nil {
		op = replace(deleteProxyCache, op, p.putBack(key, secret, have.Registry == cache.Registry, func(credentials quayclient.RegistryCredentials) Op {
			return call2((*quay).CreateProxyCache, *have, credentials)
		}))
	}
	p.sends(p.change(change, op), secret)
}
