package plan

import (
	"context"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// prunePolicies replaces a policy by deleting it first. Quay runs every policy, so the old and the new one together could
// delete more than either. But an organization is never left without one, even in between, where that would wake others.
func (p *planner) prunePolicies(repo string, want []api.PrunePolicy, have []quayclient.PrunePolicy) {
	wanted, ofBaseline := want, repo == "" && p.followsBaseline(have)
	if ofBaseline {
		wanted = p.Desired.Baseline.QuayPrune
	}
	inQuay := map[item.Key]bool{}
	for _, policy := range have {
		inQuay[item.PrunePolicy(repo, policy)] = true
	}
	keys, sound := item.PrunePolicies(repo, wanted), true
	for _, key := range keys {
		p.imposed[key] = p.imposed[key] || ofBaseline
		if pattern := item.PrunePolicyIn(key).TagPattern; pattern != "" {
			sound = p.checkPattern(key, tagpattern.CheckPrune(pattern), inQuay[key]) && sound
		}
	}
	if !sound {
		p.unavailable[item.Scope(api.KindPrunePolicy, repo)] = true
		return
	}
	needs, dropping := p.created(item.Repository(repo)), action.Change{}
	if repo == "" {
		dropping = p.droppingShelter(keys)
	}
	for _, policy := range have {
		dropping.Key = item.PrunePolicy(repo, policy)
		if !slices.Contains(keys, dropping.Key) && p.removePrunePolicy(dropping, policy.ID, want != nil) && dropping.Stage != action.StageLast {
			needs = append(needs, dropping.Key)
		}
	}
	for _, key := range keys {
		if !inQuay[key] && !p.addPrunePolicy(key, needs, p.removals.PrunePolicy(key, have, ofBaseline)) {
			if code := p.removals.ConnectionCode(); ofBaseline && p.Desired.Connection.Approval != code {
				p.connectionCode = code
			}
		} else if p.declare(key); ofBaseline {
			p.markBaseline(key)
		}
	}
}

// droppingShelter says when one of the organization's policies can go, given those that are to follow it.
func (p *planner) droppingShelter(successors []item.Key) (dropping action.Change) {
	dropping.Needs = []item.Key{model.RepositoryList}
	for _, name := range removal.Sheltered(p.Observed) {
		dropping.Needs = append(dropping.Needs, item.Scope(api.KindPrunePolicy, name))
	}
	dropping.Needs = slices.DeleteFunc(dropping.Needs, func(list item.Key) bool { return !p.unknown(list) })
	if len(successors) > 0 && p.removals.WithIgnoredPolicies() != "" {
		dropping.Stage, dropping.Needs = action.StageLast, append(dropping.Needs, successors...)
	}
	return dropping
}

// removePrunePolicy reports whether the policy is to go. exact is set if the spec gives the whole list.
func (p *planner) removePrunePolicy(dropping action.Change, id string, exact bool) bool {
	key, r := dropping.Key, proposal{Change: dropping, on: removal.LeftSpec}
	if exact {
		r.on = removal.Unlisted
	}
	verdict := p.remove(r, action.Call2((*quay).DeletePrunePolicy, key.Of, id))
	if verdict == stays && key.Of == "" {
		p.report(key, "")
	}
	return verdict != stays
}

// addPrunePolicy creates a policy once the changes in needs are made, which drop the earlier ones. It reports false if that must wait.
func (p *planner) addPrunePolicy(key item.Key, needs []item.Key, decision removal.Decision) bool {
	policy, change := item.PrunePolicyIn(key), action.Change{Verb: item.Add, Key: key, Loss: item.LossData, Stage: action.StageChildren, Needs: needs}
	if !p.admits(&change, key, decision) {
		return false
	}
	if policy.TagPattern == "" {
		p.change(change, action.Create((*quay).CreatePrunePolicy, key.Of, policy))
		return true
	}
	// From 3.16 Quay tells its version.
	trusted := item.QuayIsAtLeast(p.Observed.Config, item.FeaturePrune.Since)
	p.change(change, func(ctx context.Context, run *action.Run) error {
		if !trusted && !run.PatternsWork.Load() {
			// The pruner could run before the policy is read back, so the pattern is first tried on one that deletes nothing.
			trial := quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "999999999", TagPattern: policy.TagPattern, TagPatternMatches: policy.TagPatternMatches}
			if err := run.TryPrunePolicy(ctx, key.Of, trial, false); err != nil {
				return err
			}
			run.PatternsWork.Store(true)
		}
		return run.TryPrunePolicy(ctx, key.Of, policy, true)
	})
	return true
}
