package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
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
	keys, sound := pruneKeys(repo, wanted), true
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
	needs, dropping := p.created(item.Repository(repo)), Change{}
	if repo == "" {
		dropping = p.droppingShelter(keys)
	}
	for _, policy := range have {
		dropping.Key = item.PrunePolicy(repo, policy)
		if !slices.Contains(keys, dropping.Key) && p.removePrunePolicy(dropping, policy.ID, want != nil) && dropping.Stage != StageLast {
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
func (p *planner) droppingShelter(successors []item.Key) (dropping Change) {
	dropping.Needs = []item.Key{model.RepositoryList}
	for _, name := range removal.Sheltered(p.Observed) {
		dropping.Needs = append(dropping.Needs, item.Scope(api.KindPrunePolicy, name))
	}
	dropping.Needs = slices.DeleteFunc(dropping.Needs, func(list item.Key) bool { return !p.unknown(list) })
	if len(successors) > 0 && p.removals.WithIgnoredPolicies() != "" {
		dropping.Stage, dropping.Needs = StageLast, append(dropping.Needs, successors...)
	}
	return dropping
}

// pruneKeys names each policy once.
func pruneKeys(repo string, policies []api.PrunePolicy) (keys []item.Key) {
	for _, policy := range policies {
		if key := item.PrunePolicy(repo, item.DeclaredPrunePolicy(policy)); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// removePrunePolicy reports whether the policy is to go. exact is set if the spec gives the whole list.
func (p *planner) removePrunePolicy(dropping Change, id string, exact bool) bool {
	key, r := dropping.Key, proposal{Change: dropping, on: removal.LeftSpec}
	if exact {
		r.on = removal.Unlisted
	}
	verdict := p.remove(r, call2((*quay).DeletePrunePolicy, key.Of, id))
	if verdict == stays && key.Of == "" {
		p.report(key, "")
	}
	return verdict != stays
}

// addPrunePolicy creates a policy once the changes in needs are made, which drop the earlier ones. It reports false if that must wait.
func (p *planner) addPrunePolicy(key item.Key, needs []item.Key, decision removal.Decision) bool {
	policy, change := item.PrunePolicyIn(key), Change{Verb: item.Add, Key: key, Loss: item.LossData, Stage: StageChildren, Needs: needs}
	if !p.admits(&change, key, decision) {
		return false
	}
	if policy.TagPattern == "" {
		p.change(change, create((*quay).CreatePrunePolicy, key.Of, policy))
		return true
	}
	// From 3.16 Quay tells its version.
	trusted := item.QuayIsAtLeast(p.Observed.Config, item.FeaturePrune.Since)
	p.change(change, func(ctx context.Context, run *Run) error {
		if !trusted && !run.patternsWork.Load() {
			// The pruner could run before the policy is read back, so the pattern is first tried on one that deletes nothing.
			trial := quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "999999999", TagPattern: policy.TagPattern, TagPatternMatches: policy.TagPatternMatches}
			if err := run.tryPrunePolicy(ctx, key.Of, trial, false); err != nil {
				return err
			}
			run.patternsWork.Store(true)
		}
		return run.tryPrunePolicy(ctx, key.Of, policy, true)
	})
	return true
}

// tryPrunePolicy creates a policy and reads it back, since Quay before 3.13 drops a pattern without a word.
// It deletes the policy again unless it is seen to be right, and is to be kept.
func (r *Run) tryPrunePolicy(ctx context.Context, repo string, policy quayclient.PrunePolicy, keep bool) (err error) {
	if policy.ID, err = r.Quay.CreatePrunePolicy(ctx, r.Org, repo, policy); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	var stored []quayclient.PrunePolicy
	// A replica of Quay's database may take a moment to show it.
	err = wait.ExponentialBackoffWithContext(ctx, wait.Backoff{Duration: time.Second, Factor: 2, Steps: 5}, func(ctx context.Context) (bool, error) {
		listed, err := r.Quay.ListPrunePolicies(ctx, r.Org, repo)
		stored = slices.DeleteFunc(listed, func(have quayclient.PrunePolicy) bool { return have.ID != policy.ID })
		return len(stored) > 0, err
	})
	switch {
	case wait.Interrupted(err):
		err = problem.Retry("Quay does not list the policy that was just created; the operator tries again")
	case err != nil:
	case stored[0] != policy:
		err = Futile{ReadsBackDifferently(", so it was deleted again. A tagPattern needs Quay " + item.FeaturePrune.Since + " or later")}
	case keep:
		return nil
	}
	return cmp.Or(r.Quay.DeletePrunePolicy(ctx, r.Org, repo, policy.ID), err)
}
