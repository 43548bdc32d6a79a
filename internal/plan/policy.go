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
	fromBaseline := repo == "" && len(p.Desired.Baseline.QuayPrune) > 0
	if fromBaseline {
		p.policy[Scope(api.KindPrunePolicy, "")] = true
	}
	if p.available(Scope(api.KindPrunePolicy, repo), len(prune) > 0 || fromBaseline) {
		p.prunePolicies(repo, prune, have.Prune)
	}
	if p.available(Scope(api.KindImmutabilityPolicy, repo), len(immutability) > 0) {
		p.immutabilityPolicies(repo, immutability, have.Immutability)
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
		op := create((*quay).CreateImmutabilityPolicy, repo, policy)
		if exists {
			change.Verb, change.Detail = Update, "tagPatternMatches"
			op = replace(call2((*quay).DeleteImmutabilityPolicy, repo, old.ID), op, create((*quay).CreateImmutabilityPolicy, repo, old))
		}
		if !exists || old.TagPatternMatches != policy.TagPatternMatches {
			p.change(change, op)
		}
	}
	for _, policy := range have {
		if key := (Key{api.KindImmutabilityPolicy, repo, policy.TagPattern}); !p.declared[key] {
			p.remove(removal{Change: Change{Key: key}, on: leftSpec}, call2((*quay).DeleteImmutabilityPolicy, repo, policy.ID))
		}
	}
}
