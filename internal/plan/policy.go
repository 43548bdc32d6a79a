package plan

import (
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// policies plans those of a repository or, if repo is empty, of the organization.
func (p *planner) policies(repo string, prune []api.PrunePolicy, immutability []api.ImmutabilityPolicy, have model.Policies) {
	fromBaseline := repo == "" && len(p.Desired.Baseline.QuayPrune) > 0
	if fromBaseline {
		p.imposed[item.Scope(api.KindPrunePolicy, "")] = true
	}
	if p.available(item.Scope(api.KindPrunePolicy, repo), len(prune) > 0 || fromBaseline) {
		p.prunePolicies(repo, prune, have.Prune)
	}
	if p.available(item.Scope(api.KindImmutabilityPolicy, repo), len(immutability) > 0) {
		p.immutabilityPolicies(repo, immutability, have.Immutability)
	}
}

func (p *planner) immutabilityPolicies(repo string, want []api.ImmutabilityPolicy, have []quayclient.ImmutabilityPolicy) {
	byPattern := map[string]quayclient.ImmutabilityPolicy{}
	for _, policy := range have {
		byPattern[policy.TagPattern] = policy
	}
	sound := true
	for _, declared := range want {
		old, exists := byPattern[declared.TagPattern]
		inQuay := exists && old.TagPatternMatches == ptr.Deref(declared.TagPatternMatches, true)
		sound = p.checkPattern(item.Key{Kind: api.KindImmutabilityPolicy, Of: repo, Name: declared.TagPattern}, tagpattern.CheckImmutability(declared.TagPattern), inQuay) && sound
	}
	if !sound {
		p.unavailable[item.Scope(api.KindImmutabilityPolicy, repo)] = true
		return
	}
	for _, declared := range want {
		key := item.Key{Kind: api.KindImmutabilityPolicy, Of: repo, Name: declared.TagPattern}
		p.declare(key)
		policy := quayclient.ImmutabilityPolicy{TagPattern: declared.TagPattern, TagPatternMatches: ptr.Deref(declared.TagPatternMatches, true)}
		old, exists := byPattern[declared.TagPattern]
		change := action.Change{Verb: item.Add, Key: key, Stage: action.StageChildren, Needs: p.created(item.Repository(repo))}
		op := action.Create((*quay).CreateImmutabilityPolicy, repo, policy)
		if exists {
			change.Verb, change.Detail = item.Update, "tagPatternMatches"
			op = action.Replace(action.Call2((*quay).DeleteImmutabilityPolicy, repo, old.ID), op, action.Create((*quay).CreateImmutabilityPolicy, repo, old))
		}
		if !exists || old.TagPatternMatches != policy.TagPatternMatches {
			p.change(change, op)
		}
	}
	var obstacle *removal.Decision
	if p.cacheStays {
		obstacle = removal.Forbidden("kept until the proxy cache is as the spec says, since nothing else shows that tags may be immutable")
	}
	for _, policy := range have {
		if key := (item.Key{Kind: api.KindImmutabilityPolicy, Of: repo, Name: policy.TagPattern}); !p.declared[key] {
			p.remove(proposal{Change: action.Change{Key: key}, on: removal.LeftSpec, obstacle: obstacle}, action.Call2((*quay).DeleteImmutabilityPolicy, repo, policy.ID))
		}
	}
}

// checkPattern reports false for a policy whose pattern Quay would misread. The policies beside it then stay as they are, as under any
// invalid spec. One that Quay has already gets a warning, since refusing it would protect nothing.
func (p *planner) checkPattern(key item.Key, fault error, inQuay bool) bool {
	switch {
	case fault == nil:
	case inQuay:
		p.warn(key, "tagPattern: "+fault.Error())
	default:
		p.raise(key, problem.Stall(api.ReasonInvalidSpec, "tagPattern: %v", fault))
	}
	return fault == nil || inQuay
}
