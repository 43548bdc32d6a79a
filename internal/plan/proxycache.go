package plan

import (
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// proxyCache replaces a cache that differs, since Quay cannot change one.
func (p *planner) proxyCache() {
	key, want, have := item.Key{Kind: api.KindProxyCache}, p.Desired.QuayProxyCache, p.Observed.ProxyCache
	if !p.single(action.Change{Key: key}, want != nil, have != nil, action.Call0((*quay).DeleteProxyCache)) {
		p.cacheStays = p.removals.Waits(key)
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
	change := action.Change{Verb: item.Update, Key: key, Stage: action.StagePrincipals, Routine: len(changed) == 0}
	if p.unsent(key, secret) {
		changed = append(changed, "credentials")
	}
	change.Detail = changed.String()
	if have == nil {
		change.Verb, change.Detail = item.Add, want.Registry
	}
	if len(changed) == 0 {
		return
	}
	if change.Routine && have != nil && p.Inventory.Restoring(p.Now) && len(p.Observed.Repositories) > 0 {
		// A restored Secret looks new, and the resources that tell of immutable tags may be yet to come.
		p.warn(key, "its credentials are sent again ten minutes after a restore")
		return
	}
	if repo, found := p.Observed.MayHoldImmutableTags(); found && have != nil {
		p.cacheStays = true
		p.raise(key, problem.Stall(api.ReasonConflict, "to change its %s, the cache must be created again, which Quay refuses if repository %q has immutable tags", changed, repo).
			Advise("if no tag is immutable, delete the cache in Quay, and the operator creates it anew"))
		return
	}
	op := action.Call2((*quay).CreateProxyCache, cache, secret.Credentials())
	if have != nil {
		if decision := p.removals.RemakeProxyCache(); decision.Verdict != removal.Now {
			p.cacheStays = true
			p.withhold(key, awaitsApproval)
			return
		} else if decision.Loses != "" {
			change.Loss, change.Request = item.LossCredential, removal.Request{Key: key, Loses: decision.Loses}
		}
		change.Needs = p.immutabilityScopes()
		op = action.Replace(action.Call0((*quay).DeleteProxyCache), op, p.putBack(key, secret, have.Registry == cache.Registry, func(credentials quayclient.RegistryCredentials) action.Op {
			return action.Call2((*quay).CreateProxyCache, *have, credentials)
		}))
	}
	p.sends(p.change(change, op), secret)
}

// immutabilityScopes returns all that MayHoldImmutableTags must know.
func (p *planner) immutabilityScopes() []item.Key {
	scopes := []item.Key{model.RepositoryList}
	for scope := range p.Observed.Unknown {
		if scope.Kind == api.KindImmutabilityPolicy {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
