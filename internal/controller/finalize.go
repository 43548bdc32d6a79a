package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// releaseTimeout bounds the one try at marking an organization as released.
const releaseTimeout = 15 * time.Second

// finalize carries out the deletion policy, then lets the resource go.
func (o *Operator) finalize(ctx context.Context, union *tenancy.Union) (status.Result, error) {
	org, result := union.Organization, status.Result{Union: union}
	circumstances := removal.Circumstances{NotAllowed: union.NotAllowed(), Dismantling: union.Uninstalling[api.KindOrganization]}
	if !circumstances.DeletesOrganization(org) {
		return result, o.release(ctx, union.Name, org)
	}
	quay, err := o.takeTurn(ctx, union, union.ConnectionProblem)
	if err == nil {
		result, err = o.deleteInQuay(ctx, union, quay)
	}
	if obstacle, waits := errors.AsType[*problem.Problem](err); waits {
		if giveUp, due := o.mustGiveUp(ctx, union, org, obstacle); !giveUp {
			result.Due = append(result.Due, due)
			return result, err
		}
		o.markReleased(ctx, quay.Connection, org)
	} else if err != nil {
		return status.Result{Union: union}, err
	}
	return status.Result{Union: union}, o.release(ctx, union.Name, org)
}

// deleteInQuay returns no error if the organization is to stay, or is gone with all its Secrets.
func (o *Operator) deleteInQuay(ctx context.Context, union *tenancy.Union, quay access) (status.Result, error) {
	org, result := union.Organization, status.Result{Union: union}
	seen, deletion, failure := converge.PlanDeletion(ctx, quay.Connection, union, ownership.ClaimOf(org, o.options.OwnerID), false)
	if failure != nil {
		return result, failure
	}
	if until, err := o.memories.doubtClaim(union.Name, seen.Contradicted, seen.Began); err != nil || deletion == nil && seen.Observed.Exists {
		result.Due = append(result.Due, until)
		return result, err
	}
	if deletion != nil {
		result.Host, result.Outcome = quay.Host, deletion.Outcome
		if deletion.Obstacle != nil {
			// The Secrets are kept up for as long as the deletion waits.
			undelivered, err := delivery.Sync(ctx, o.cluster, delivery.Want(union, deletion.Outcome, quay.registries, seen.Ended(deletion.Outcome)))
			result.Undelivered = undelivered
			return result, cmp.Or(err, error(deletion.Obstacle))
		}
		if err := converge.DeleteOrganization(ctx, quay.Connection, seen, deletion, func(ctx context.Context) error { return o.unchanged(ctx, union, item.Key{}) }); err != nil {
			return result, err
		}
		log.FromContext(ctx).Info("Deleted the organization in Quay", "organization", org.OrganizationName())
		o.record(ctx, org, status.Deleted(org.OrganizationName()))
	}
	return result, errors.Join(delivery.Withdraw(ctx, o.cluster, union.Name, org.OrganizationName(), quay.registries), o.withdrawCopies(ctx, org))
}

// release lets a resource go, and leaves the Secrets that it still has. They are those delivered for the given name.
func (o *Operator) release(ctx context.Context, name types.NamespacedName, resource api.Resource) error {
	if err := delivery.Disown(ctx, o.cluster, name, func(owner types.UID) bool { return owner == resource.GetUID() }); err != nil {
		return err
	}
	return o.cluster.RemoveFinalizers(ctx, resource, api.Finalizer, api.AnsibleFinalizer)
}

// mustGiveUp reports whether to orphan a blocked deletion, so that its namespace can be deleted. If that is for later, due says when.
func (o *Operator) mustGiveUp(ctx context.Context, union *tenancy.Union, resource api.Resource, obstacle *problem.Problem) (giveUp bool, due time.Time) {
	if !union.Terminating[resource.GetNamespace()] {
		return false, time.Time{}
	}
	needsDecision := obstacle.Reason == api.ReasonHasImages || obstacle.Reason == api.ReasonApprovalRequired
	if deadline := resource.GetDeletionTimestamp().Add(o.options.OrphanAfter); !needsDecision && time.Now().Before(deadline) {
		return false, deadline
	}
	log.FromContext(ctx).Info("Orphaning, so that the namespace can be deleted",
		"kind", o.cluster.KindOf(resource).Kind, "resource", resource.GetNamespace()+"/"+resource.GetName(), "reason", obstacle.Reason, "message", obstacle.Error())
	o.Metrics.ForcedOrphans.Inc()
	return true, time.Time{}
}

// markReleased keeps the next namespace of this name from inheriting the organization, where Quay can be reached.
func (o *Operator) markReleased(ctx context.Context, conn *connection.Connection, org *api.QuayOrganization) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	if failure := converge.ReleaseOrganization(ctx, conn, org.OrganizationName(), ownership.ClaimOf(org, o.options.OwnerID)); failure != nil {
		log.FromContext(ctx).Info("The orphaned organization's marker still names this resource", "message", failure.Error())
	}
}

// releaseOrphans lets go of the deleted attachments whose item stays in Quay. That needs neither credentials nor a turn.
func (o *Operator) releaseOrphans(ctx context.Context, union *tenancy.Union) {
	for _, verdict := range union.Verdicts {
		if verdict.Attachment.GetDeletionTimestamp() != nil && !verdict.Leaving {
			// The report tries again, and shows a failure on the attachment.
			_ = o.release(ctx, union.Name, verdict.Attachment)
		}
	}
}

// mayRelease reports whether an attachment is being deleted and its item has been dealt with, or never can be.
func (o *Operator) mayRelease(ctx context.Context, union *tenancy.Union, verdict tenancy.Verdict, obstacle *problem.Problem) (release bool, due time.Time) {
	if !verdict.Leaving || obstacle == nil || union.Organization.Status.Ownership == "" {
		return verdict.Attachment.GetDeletionTimestamp() != nil, time.Time{}
	}
	return o.mustGiveUp(ctx, union, verdict.Attachment, obstacle)
}
