package removal

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// While an organization has a prune policy, Quay's pruner passes over each repository that is not in the state NORMAL,
// and even ignores that repository's own policies. This file decides on the removals that end such a shelter.

func sheltered(repo *model.Repository) bool {
	return repo != nil && repo.HasTags && repo.State != string(api.StateNormal)
}

// Sheltered returns the repositories with tags that the pruner passes over while the organization has a prune policy.
func Sheltered(observed *model.Observed) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(observed.Repositories)), func(name string) bool { return !sheltered(observed.Repositories[name]) })
}

// Shelters reports whether only a repository's state keeps the organization's prune policies from its tags.
func (p *Policy) Shelters(repo string) bool {
	return sheltered(p.observed.Repositories[repo]) && p.organizationPrunes()
}

// exposesToPruning is for a mirror whose removal sets the state NORMAL. It does not in a repository whose spec gives
// a state, nor in one that has left the spec.
func exposesToPruning(p *Policy, r Proposal) Decision {
	takesPushes := func(want api.Repository) bool { return want.Name == r.Key.Of && want.RepoState == "" }
	if r.Key.Kind != api.KindMirror || !p.Shelters(r.Key.Of) || !slices.ContainsFunc(p.desired.QuayRepositories, takesPushes) {
		return Decision{}
	}
	return p.ifApproved(r.Key, "removing the %s lets the organization's prune policies delete its tags", r.Key)
}

// wakesOwnPolicies is for the organization's last prune policy.
func wakesOwnPolicies(p *Policy, r Proposal) Decision {
	if r.Key.Kind != api.KindPrunePolicy || r.Key.Of != "" || p.prunesWithoutApproval() {
		return Decision{}
	}
	if repo := p.WithIgnoredPolicies(); repo != "" {
		return p.ifApproved(r.Key, "removing %s lets Quay apply the prune policies of %s, which it passes over now", r.Key, item.Repository(repo))
	}
	return Decision{}
}

// WithIgnoredPolicies names a sheltered repository that has prune policies of its own once the plan is applied, if there is one.
func (p *Policy) WithIgnoredPolicies() string {
	declared := map[string][]api.PrunePolicy{}
	for i := range p.desired.QuayRepositories {
		declared[p.desired.QuayRepositories[i].Name] = p.desired.QuayRepositories[i].Prune
	}
	for _, name := range Sheltered(p.observed) {
		if len(declared[name]) > 0 || p.leavesPolicy(name, declared[name], p.observed.Repositories[name].Prune) {
			return name
		}
	}
	return ""
}

// organizationPrunes reports whether the organization may have a prune policy once the plan is applied. So does one count
// whose removal may wait, or which a revert would put back without approval.
func (p *Policy) organizationPrunes() bool {
	return len(p.desired.QuayPrune)+len(p.desired.Baseline.QuayPrune) > 0 || p.leavesPolicy("", p.desired.QuayPrune, p.observed.Prune) ||
		p.observed.IsUnknown(item.Scope(api.KindPrunePolicy, "")) || len(p.observed.Prune) > 0 && p.WithIgnoredPolicies() != "" ||
		len(p.inForce[item.Scope(api.KindPrunePolicy, "")]) > 0
}

// prunesWithoutApproval reports whether it has one even if nothing is approved.
func (p *Policy) prunesWithoutApproval() bool {
	wanted, ofBaseline := p.desired.QuayPrune, len(p.desired.QuayPrune) == 0
	if ofBaseline {
		wanted = p.desired.Baseline.QuayPrune
	}
	return p.leavesPolicy("", p.desired.QuayPrune, p.observed.Prune) || slices.ContainsFunc(wanted, func(want api.PrunePolicy) bool {
		return p.PrunePolicy(item.PrunePolicy("", item.DeclaredPrunePolicy(want)), p.observed.Prune, ofBaseline).Loses == ""
	})
}

// leavesPolicy reports whether a repository or the organization has a prune policy that the plan does not touch.
func (p *Policy) leavesPolicy(repo string, declared []api.PrunePolicy, inQuay []quayclient.PrunePolicy) bool {
	return declared == nil && slices.ContainsFunc(inQuay, func(have quayclient.PrunePolicy) bool {
		key := item.PrunePolicy(repo, have)
		return !p.inventory.Has(key) || p.desired.IsFrozen(key)
	})
}
