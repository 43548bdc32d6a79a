package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func prunePoliciesOf(declared []api.PrunePolicy) (policies []quayclient.PrunePolicy) {
	for _, want := range declared {
		policy := quayclient.PrunePolicy{
			Method: quayclient.PruneByAge, Value: want.Value.StrVal,
			TagPattern: ptr.Deref(want.TagPattern, ""), TagPatternMatches: ptr.Deref(want.TagPatternMatches, true),
		}
		if want.Method == api.PruneByTags {
			policy.Method = quayclient.PruneByTagCount
		}
		policies = append(policies, policy)
	}
	return policies
}

// prunePolicies replaces a policy by deleting it first. Quay runs every policy, so the old and the
// new one together could delete more than either.
func (p *planner) prunePolicies(repo string, want []api.PrunePolicy, have []quayclient.PrunePolicy) {
	var wanted []quayclient.PrunePolicy
	if repo == "" {
		wanted = p.baselinePrune(have)
	}
	for _, policy := range prunePoliciesOf(want) {
		if p.declare(item.PrunePolicy(repo, policy)) {
			wanted = append(wanted, policy)
		}
	}
	found, needs := map[item.Key]bool{}, p.created(item.Repository(repo))
	for _, policy := range have {
		key := item.PrunePolicy(repo, policy)
		deletion := call2((*quay).DeletePrunePolicy, repo, policy.ID)
		switch {
		case p.declared[key]:
			found[key] = true
		case want != nil:
			p.remove(proposal{Change: Change{Key: key}, on: unlisted}, deletion)
			needs = append(needs, key)
		default:
			if p.remove(proposal{Change: Change{Key: key}, on: leftSpec}, deletion) != stays {
				needs = append(needs, key)
			} else if repo == "" {
				p.report(key, "")
			}
		}
	}
	for _, policy := range wanted {
		if key := item.PrunePolicy(repo, policy); !found[key] {
			p.addPrunePolicy(key, policy, needs)
		}
	}
}

// kindWidening is the kind of the inventory entry for a policy that is yet to be created, and that covers more than the
// one it replaces. Its name says only which tags it covers, so that editing the policy's value does not end the wait.
const kindWidening api.ItemKind = "widening prune policy"

// addPrunePolicy creates a policy once the changes in needs are made, which drop the earlier ones.
func (p *planner) addPrunePolicy(key item.Key, policy quayclient.PrunePolicy, needs []item.Key) {
	change := Change{Verb: item.Add, Key: key, Loss: item.LossData, Stage: StageChildren, Needs: needs}
	everyTag := item.PrunePolicy(key.Of, quayclient.PrunePolicy{Method: policy.Method, Value: policy.Value})
	// A truncated file can lose a policy's tagPattern. The policy would then delete tags that it had spared.
	widening := item.Key{Kind: kindWidening, Of: key.Of, Name: fmt.Sprint(policy.TagPatternMatches, " ", policy.TagPattern)}
	if p.needConsent[key] {
		change.Counts, change.Detail = key, "from the connection's baseline"
	} else if p.Inventory.Has(widening) || slices.ContainsFunc(needs, func(dropped item.Key) bool { return losesPattern(dropped, everyTag, policy) }) {
		change.Counts, change.Detail, change.Forgets = key, "it covers tags that the policy before it spared", []item.Key{widening}
		p.declare(widening)
	}
	if p.waiting[change.Counts] {
		p.awaitApproval(key)
		return
	}
	if policy.TagPattern == "" {
		p.change(change, create((*quay).CreatePrunePolicy, key.Of, policy))
		return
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
}

// losesPattern reports whether a policy is an earlier one without its pattern, or without the negation of it.
func losesPattern(earlier, everyTag item.Key, policy quayclient.PrunePolicy) bool {
	if policy.TagPattern == "" {
		return earlier.Kind == everyTag.Kind && strings.HasPrefix(earlier.Name, everyTag.Name+" ")
	}
	return policy.TagPatternMatches && earlier.Name == everyTag.Name+" not matching "+policy.TagPattern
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
