package plan

import (
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var readPrunePolicies = reads((*quay).ListPrunePolicies, func(o *Observed, repo string) *[]quayclient.PrunePolicy { return &o.policiesOf(repo).Prune })

var readImmutabilityPolicies = reads((*quay).ListImmutabilityPolicies, func(o *Observed, repo string) *[]quayclient.ImmutabilityPolicy {
	return &o.policiesOf(repo).Immutability
})

// policies plans those of a repository or, if repo is empty, of the organization.
func (p *planner) policies(repo string, prune []api.PrunePolicy, immutability []api.ImmutabilityPolicy, have Policies) {
	if p.available(Scope(api.KindPrunePolicy, repo), len(prune) > 0) {
		p.prunePolicies(repo, prune, have.Prune)
	}
	if p.available(Scope(api.KindImmutabilityPolicy, repo), len(immutability) > 0) {
		p.immutabilityPolicies(repo, immutability, have.Immutability)
	}
}

func pruneKey(repo string, policy quayclient.PrunePolicy) Key {
	name := "older than " + policy.Value
	if policy.Method == quayclient.PruneByTagCount {
		name = "keep " + policy.Value
	}
	switch {
	case policy.TagPattern == "":
	case policy.TagPatternMatches:
		name += " matching " + policy.TagPattern
	default:
		name += " not matching " + policy.TagPattern
	}
	return Key{api.KindPrunePolicy, repo, name}
}

// prunePolicies replaces a policy by deleting it first. Quay runs every policy, so the old and the
// new one together could delete more than either.
func (p *planner) prunePolicies(repo string, want []api.PrunePolicy, have []quayclient.PrunePolicy) {
	var wanted []quayclient.PrunePolicy
	for _, declared := range want {
		policy := quayclient.PrunePolicy{
			Method: quayclient.PruneByAge, Value: declared.Value.StrVal,
			TagPattern: ptr.Deref(declared.TagPattern, ""), TagPatternMatches: ptr.Deref(declared.TagPatternMatches, true),
		}
		if declared.Method == api.PruneByTags {
			policy.Method = quayclient.PruneByTagCount
		}
		if p.declare(pruneKey(repo, policy)) {
			wanted = append(wanted, policy)
		}
	}
	found, needs := map[Key]bool{}, p.created(RepositoryKey(repo))
	for _, policy := range have {
		key := pruneKey(repo, policy)
		deletion := call2((*quay).DeletePrunePolicy, repo, policy.ID)
		switch {
		case p.declared[key]:
			found[key] = true
		case want != nil:
			p.remove(removal{Change: Change{Key: key}, on: unlisted}, deletion)
			needs = append(needs, key)
		default:
			if p.remove(removal{Change: Change{Key: key}, on: leftSpec}, deletion) == stays && repo == "" {
				p.report(key, "")
			}
		}
	}
	for _, policy := range wanted {
		if key := pruneKey(repo, policy); !found[key] {
			p.change(Change{Verb: Add, Key: key, Loss: LossData, Stage: StageChildren, Needs: needs}, create((*quay).CreatePrunePolicy, repo, policy))
		}
	}
}

func (p *planner) immutabilityPolicies(repo string, want []api.ImmutabilityPolicy, have []quayclient.ImmutabilityPolicy) {
	byPattern := map[string]quayclient.ImmutabilityPolicy{}
	for _, policy := range have {
		byPattern[policy.TagPattern] = policy
	}
	for _, declared := range want {
		key := Key{api.KindImmutabilityPolicy, repo, declared.TagPattern}
		p.declare(key)
		policy := quayclient.ImmutabilityPolicy{TagPattern: declared.TagPattern, TagPatternMatches: ptr.Deref(declared.TagPatternMatches, true)}
		old, exists := byPattern[declared.TagPattern]
		change := Change{Verb: Add, Key: key, Stage: StageChildren, Needs: p.created(RepositoryKey(repo))}
		if exists {
			change.Verb, change.Detail = Update, "tagPatternMatches"
		}
		if !exists || old.TagPatternMatches != policy.TagPatternMatches {
			p.change(change, replace(exists, call2((*quay).DeleteImmutabilityPolicy, repo, old.ID), create((*quay).CreateImmutabilityPolicy, repo, policy)))
		}
	}
	for _, policy := range have {
		if key := (Key{api.KindImmutabilityPolicy, repo, policy.TagPattern}); !p.declared[key] {
			p.remove(removal{Change: Change{Key: key}, on: leftSpec}, call2((*quay).DeleteImmutabilityPolicy, repo, policy.ID))
		}
	}
}
