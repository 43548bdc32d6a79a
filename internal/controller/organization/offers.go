package organization

import (
	"cmp"
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// reviseOffer drops the tokens that were read under other specs, before a reconcile waits for Quay.
func (r *Reconciler) reviseOffer(ctx context.Context, union *tenancy.Union) {
	r.copies.Offer(ctx, union.Name, r.copies.Offered(union.Name).Under(union))
}

// retractOffer drops all tokens after a refusal, such as that of an organization which is now someone else's. They outlast an outage.
func (r *Reconciler) retractOffer(ctx context.Context, result status.Result, ending error) {
	if refusal, is := errors.AsType[*problem.Problem](ending); is && !refusal.Transient && (result.Outcome == nil || !result.Outcome.Marked) {
		r.copies.Offer(ctx, result.Name, tenancy.Offer{})
	}
}

// linkAhead links the Secrets that are yet to come, also while the credentials are missing, and undoes that if the resource goes first.
func (r *Reconciler) linkAhead(ctx context.Context, union *tenancy.Union) error {
	switch org := union.Organization; {
	case org == nil && r.memories.of(union.Name).linkedAhead:
		// Without that memory, this may be a restore that brings the accounts before the Secrets.
		return delivery.UnlinkMissing(ctx, r.Cluster, union.Name)
	case org == nil, org.DeletionTimestamp != nil, org.Spec.Mode == api.ModePlan, union.Problem != nil && union.Problem != union.ConnectionProblem:
		return nil
	}
	awaited, err := delivery.LinkAhead(ctx, r.Cluster, union)
	r.memories.update(union.Name, func(last *memory) { last.linkedAhead = awaited })
	if err != nil {
		log.FromContext(ctx).Info("A service account is not linked ahead of its Secret; the delivery tries again", "message", err.Error())
	}
	r.Cluster.CatchUp(ctx, union.Name)
	return nil
}

// deliver writes the Secrets of an applied plan. If all went well, it ends the takeover from the Ansible operator.
func (r *Reconciler) deliver(ctx context.Context, result status.Result, quay shared.Access, ended func(item.Key) bool) (_ status.Result, err error) {
	union, outcome := result.Union, result.Outcome
	if outcome.Marked {
		r.copies.Offer(ctx, union.Name, union.Offer(outcome, quay.Registries, ended))
		result.DeletedSecrets, result.Undelivered, err = delivery.Sync(ctx, r.Cluster, delivery.Want(union, outcome, quay.Registries, ended))
	}
	if err := cmp.Or(outcome.Superseded, shared.AsError(outcome.Halted), err); err != nil {
		return result, err
	}
	return result, r.Cluster.RemoveFinalizers(ctx, union.Organization, api.AnsibleFinalizer)
}

// refresh puts the tokens at hand in the declared Secrets and copies, since the old ones may be dead already. It takes nothing away.
func (r *Reconciler) refresh(ctx context.Context, union *tenancy.Union, quay shared.Access, tokens map[string]string, records map[string]api.RobotStatus) {
	outcome := &action.Outcome{Known: model.Known{Tokens: tokens}, Inventory: inventory.Inventory{Tokens: records}}
	nothingEnded := func(item.Key) bool { return false }
	r.copies.Offer(ctx, union.Name, r.copies.Offered(union.Name).Updated(union.Offer(outcome, quay.Registries, nothingEnded)))
	delivery.Refresh(ctx, r.Cluster, delivery.Want(union, outcome, quay.Registries, nothingEnded))
}
