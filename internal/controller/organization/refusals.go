package organization

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// refusals are the creations that Quay refused in the last reconcile, whose intent was therefore taken back.
type refusals struct {
	conn     *connection.Connection
	attempts map[string]bool
}

func (m *memories) noteRefusals(name types.NamespacedName, conn *connection.Connection, outcome *action.Outcome) {
	m.update(name, func(last *memory) {
		last.refusals = refusals{conn, map[string]bool{}}
		for _, change := range outcome.NotCreated {
			last.refusals.attempts[change.Attempt] = true
		}
	})
}

// prepare records a plan's intent, and returns the plan to apply.
//
// A creation that Quay has just refused, for the same spec and credentials, is tried again without its intent: saving
// that and taking it back would cost two writes at each resync. If Quay now accepts it and the operator crashes before
// the next write of status, the item counts as one that somebody else made, which errs on the safe side.
func (r *Reconciler) prepare(ctx context.Context, org *api.QuayOrganization, quay shared.Access, planned *plan.Plan) (*plan.Plan, error) {
	last := r.memories.of(client.ObjectKeyFromObject(org)).refusals
	refused := func(change *action.Change) bool { return last.conn == quay.Connection && last.attempts[change.Attempt] }
	next := *planned
	if len(planned.Changes) == 0 || planned.Changes[0].Stage != action.StageCreate || !refused(planned.Changes[0]) {
		next.Intent.Items = maps.Clone(planned.Intent.Items)
		for _, change := range planned.Changes {
			if refused(change) {
				delete(next.Intent.Items, change.Key)
			}
		}
		return planned, r.recordIntent(ctx, org, quay, &next)
	}
	// It is the organization itself, so the whole intent follows its creation.
	creation := *planned.Changes[0]
	creation.Op = creation.Op.Then(func(ctx context.Context, _ *action.Run) error {
		if err := r.recordIntent(ctx, org, quay, planned); err != nil {
			return problem.Retry("it was created, but that could not be recorded (%v)", err)
		}
		return nil
	})
	next.Changes = slices.Concat([]*action.Change{&creation}, planned.Changes[1:])
	return &next, nil
}

// steady returns the last reconcile's problem in place of one that differs only in the request that it names. Requests
// run side by side, so another may fail first each time, and the status would change at each resync.
func (m *memories) steady(result status.Result) *problem.Problem {
	stopped := result.Stopped
	m.update(result.Name, func(last *memory) {
		switch {
		case stopped == nil || stopped.Reply == "":
			last.stopped = nil
		case last.stopped != nil && last.stopped.Reply == stopped.Reply && last.stopped.Advice == stopped.Advice && !watch.Awaited(result.Organization):
			stopped = last.stopped
		default:
			last.stopped = stopped
		}
	})
	return stopped
}
