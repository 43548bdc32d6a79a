package preview

import (
	"context"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// planReference shows what the operator would refuse in Reference mode, and the Secrets that it would take away.
// What the owner has yet to create is only noted, since the same commit may create it.
func (p *previewer) planReference(ctx context.Context, conn *connection.Connection, now, earlier group, claimOf claimant) *problem.Problem {
	inventory := inventory.Load(&now.org.Status)
	union, failure := p.merge(ctx, now, p.connectionsAfterwards(), inventory)
	if failure != nil {
		return failure
	}
	p.note("the resource has mode: Reference, so the operator would change nothing in Quay, and only deliver the Secrets of quayRobots")
	p.reportAttachments(union.Verdicts)
	if earlier.org.IsReference() {
		p.recordDroppedSecrets(earlier.org, union.Desired.QuayRobots, inventory)
	}
	p.recordSharing(earlier, group{org: p.current.groups[p.key].org})
	p.recordPolicies(earlier, now, assumedOwnership(now.org))
	granted := p.recordAnswers(ctx, union.Snapshot, &plan.Plan{}, earlier)
	found, failure := observe.ForReference(ctx, conn, union, claimOf(union), nil)
	if failure != nil && failure.Reason == api.ReasonOrganizationMissing {
		p.note("%v", failure)
		return nil
	} else if failure != nil {
		return failure
	}
	for _, failure := range found.Outcome.Problems {
		if about := failure.About("%s", failure.Key); about.Transient {
			p.note("%v", about)
		} else {
			p.fail(about)
		}
	}
	for _, pullSecret := range granted {
		robot := pullSecret.RobotName()
		if token := found.Outcome.Tokens[robot]; token != "" && !union.MayHandOut(found.Outcome.Inventory.Tokens[robot], token) {
			p.fail(union.ForeignRobot(robot).About("%s", label(pullSecret)))
		}
	}
	return nil
}

// recordDroppedSecrets leaves out those in the inventory, which stay until the resource is an owner again.
func (p *previewer) recordDroppedSecrets(earlier *api.QuayOrganization, robots []api.Robot, inventory inventory.Inventory) {
	for _, was := range earlier.Spec.QuayRobots {
		if was.Secret == nil {
			continue
		}
		key := item.Key{Kind: item.KindPullSecret, Of: api.ShortRobotName(was.Name), Name: was.Secret.Name}
		change := &action.Change{Verb: item.Remove, Key: key, Loss: item.LossAccess}
		holder := slices.IndexFunc(robots, func(robot api.Robot) bool { return robot.Secret != nil && robot.Secret.Name == key.Name })
		if holder >= 0 {
			change.Verb, change.Detail = item.Update, plan.Handover(item.Robot(robots[holder].Name))
		}
		if !inventory.Has(key) && (holder < 0 || robots[holder].Name != key.Of) {
			p.recordChanges([]*action.Change{change}, false)
		}
	}
}
