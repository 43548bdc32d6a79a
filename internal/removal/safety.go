package removal

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

func quayForbids(_ *Policy, r Proposal) Decision { return ptr.Deref(r.Obstacle, Decision{}) }

// Forbidden returns the obstacle of a removal that Quay's own ways rule out.
func Forbidden(why string) *Decision { return &Decision{Verdict: Blocked, Why: why} }

func failing(cause *problem.Problem) Decision {
	return Decision{Verdict: Blocked, Why: cause.Cause, Problem: cause}
}

func holdsImages(p *Policy, r Proposal) Decision {
	repo := p.observed.Repositories[r.Key.Name]
	if r.Key.Kind != api.KindRepository || p.desired.Fates[r.Key] == item.FateDelete || !repo.HoldsImages() {
		return Decision{}
	}
	return Decision{Verdict: Blocked, Why: "it has left the spec, and is kept while it holds " + contentOf(repo), Unmanaged: true}
}

// contentOf says how a repository holds images, since Quay's own pages show only the first way.
func contentOf(repo *model.Repository) string {
	switch {
	case repo.HasTags:
		return "tags"
	case repo.HasRestorableTags:
		return "deleted tags that can be restored"
	default:
		return "images without a live tag"
	}
}

// overTheLimit also holds all that goes with an item whose own removal waits, such as an application's Secret.
func overTheLimit(p *Policy, r Proposal) Decision {
	if p.Waits(r.Unit) {
		return Decision{Verdict: Wait}
	}
	return Decision{}
}

// losesClientSecret is there because Quay cannot switch an application off, as a kept robot is.
func losesClientSecret(p *Policy, r Proposal) Decision {
	if r.Key.Kind != api.KindApplication {
		return Decision{}
	}
	return p.ifApproved(r.Key, "removing %s destroys its client secret and its tokens", r.Key)
}

// CutShort reports whether a new application's name is the start of one whose removal waits, as in a file that is cut off.
// It is not created meanwhile, since a revert could not take it back without approval.
func (p *Policy) CutShort(application string) bool {
	for key := range p.waiting {
		if key.Kind == api.KindApplication && strings.HasPrefix(key.Name, application) {
			return true
		}
	}
	return false
}

func losesOrganizationMirror(p *Policy, r Proposal) Decision {
	if r.Key != organizationMirror || len(p.observed.Repositories) == 0 && !p.observed.IsUnknown(model.RepositoryList) {
		return Decision{}
	}
	return p.ifApproved(r.Key, "removing the organization's mirror is final, since Quay sets none up beside repositories")
}

func losesProxyCache(p *Policy, r Proposal) Decision {
	if r.Key.Kind != api.KindProxyCache {
		return Decision{}
	}
	if p.observed.Faulted(api.KindRepository, api.KindImmutabilityPolicy) {
		// The fault itself decides when Quay is read again, which for a doubt is no retry.
		return failing(&problem.Problem{Reason: api.ReasonProgressing, Transient: true, Cause: "not removed, because Quay did not say whether there are immutable tags"})
	}
	if repo, found := p.observed.MayHoldImmutableTags(); found {
		return p.ifApproved(r.Key, "removing the proxy cache is final if %s has immutable tags, since Quay sets none up beside them", item.Repository(repo))
	}
	for list := range p.observed.Unknown {
		if list == model.RepositoryList || list.Kind == api.KindImmutabilityPolicy && p.hasTags(list.Of) {
			return p.ifApproved(r.Key, "removing the proxy cache is final if any tag is immutable, which is not known")
		}
	}
	return p.RemakeProxyCache()
}

// RemakeProxyCache decides on deleting the cache, which any change of it takes. Quay shows no sign of a login that was entered by hand.
func (p *Policy) RemakeProxyCache() Decision {
	key := item.Key{Kind: api.KindProxyCache}
	marker, _ := ownership.MarkerIn(p.observed)
	if marker.Ownership() == api.OwnershipCreated || p.inventory.Items[key].Sent != "" || p.desired.WriteOnly[key].Fingerprint != "" {
		return Decision{Verdict: Now}
	}
	return p.ifApproved(key, "changing or removing the proxy cache deletes any upstream login that was entered by hand")
}

// takesOthersAlong is for what Quay deletes together with an item. The plan makes the declared ones again.
func takesOthersAlong(p *Policy, r Proposal) Decision {
	for _, scope := range item.GoingWith(r.Key) {
		if p.observed.IsUnknown(scope) {
			return failing(problem.Retry("not removed, because Quay did not say which %ss would go with it", scope.Kind))
		}
		handMade := map[item.Key]bool{}
		p.observed.EachReference(p.desired.Name, func(key item.Key, _ item.Grantee) {
			if item.Scope(key.Kind, key.Of) == scope && !p.inventory.Has(key) {
				handMade[key] = true
			}
		})
		item.EachDeclared(&p.desired.Contents, func(declared item.Declared) { delete(handMade, declared.Key) })
		if names := slices.SortedFunc(maps.Keys(handMade), item.Key.Compare); len(names) > 0 {
			return p.ifApproved(r.Key, "removing the %s deletes the %ss that were made by hand, such as %.100q", r.Key, scope.Kind, names[0].Name)
		}
	}
	return Decision{}
}
