package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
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
	org := union.Organization
	result, quay, err := o.deleteInQuay(ctx, union)
	if obstacle, ok := errors.AsType[*problem.Problem](err); ok {
		giveUp, due := o.mustGiveUp(ctx, union, org, obstacle)
		if !giveUp {
			result.Due = due
			if result.Outcome != nil {
				// Workloads go on pulling while a deletion waits. A foreground deletion has taken their Secrets already.
				result.Undelivered, err = delivery.Sync(ctx, o.cluster, delivery.Want(union, result.Outcome, quay.registries))
				return result, cmp.Or(err, error(obstacle))
			}
			return result, err
		}
		o.markReleased(ctx, quay.Connection, org)
	} else if err != nil {
		return status.Result{Union: union}, err
	}
	if err := errors.Join(delivery.Withdraw(ctx, o.cluster, union.Name), o.withdrawCopies(ctx, org)); err != nil {
		return status.Result{Union: union}, err
	}
	return status.Result{Union: union}, o.cluster.RemoveFinalizers(ctx, org, api.Finalizer, api.AnsibleFinalizer)
}

func deletesInQuay(union *tenancy.Union) bool {
	circumstances := removal.Circumstances{NotAllowed: union.NotAllowed(), Dismantling: union.Uninstalling[api.KindOrganization]}
	return union.Organization != nil && union.Organization.DeletionTimestamp != nil && circumstances.DeletesOrganization(union.Organization)
}

// deleteInQuay returns no error if the organization is gone or is to stay. It also returns the access, if it got that far.
func (o *Operator) deleteInQuay(ctx context.Context, union *tenancy.Union) (status.Result, access, error) {
	org, result := union.Organization, status.Result{Union: union}
	if !deletesInQuay(union) {
		return result, access{}, nil
	}
	quay, err := o.takeTurn(ctx, union, union.ConnectionProblem)
	if err != nil {
		return result, quay, err
	}
	seen, deletion, failure := converge.PlanDeletion(ctx, quay.Connection, union, ownership.ClaimOf(org, o.options.OwnerID), false)
	if failure != nil {
		return result, quay, failure
	}
	if err := o.memories.believe(union.Name, seen.Contradictions, seen.Began); err != nil || deletion == nil {
		return result, quay, err
	}
	result.Host, result.Outcome = quay.Host, deletion.Outcome
	if deletion.Obstacle != nil {
		return result, quay, deletion.Obstacle
	}
	if err := converge.DeleteOrganization(ctx, quay.Connection, seen, deletion, o.stillWanted(union)); err != nil {
		return result, quay, err
	}
	log.FromContext(ctx).Info("Deleted the organization in Quay", "organization", org.OrganizationName())
	o.record(ctx, org, status.Deleted(org.OrganizationName()))
	return result, quay, nil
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
	if deletesInQuay(union) {
		// The deletion may have to wait, and their Secrets must then outlive them.
		return
	}
	for _, verdict := range union.Verdicts {
		if verdict.Attachment.GetDeletionTimestamp() != nil && !verdict.Leaving {
			// The report tries again, and shows a failure on the attachment.
			_ = o.cluster.RemoveFinalizers(ctx, verdict.Attachment, api.Finalizer)
		}
	}
}

// mayRelease reports whether an attachment is being deleted and its item has been dealt with, or never can be.
func (o *Operator) mayRelease(ctx context.Context, result status.Result, verdict tenancy.Verdict, obstacle *problem.Problem) (release bool, due time.Time) {
	union := result.Union
	if deleted := verdict.Attachment.GetDeletionTimestamp() != nil; deleted && verdict.Item.Kind == api.KindRobot && deletesInQuay(union) && result.Stopped != nil && result.Outcome == nil {
		// Its Secret still has the owner reference, so Kubernetes would delete the Secret with this resource.
		return o.mustGiveUp(ctx, union, verdict.Attachment, result.Stopped)
	}
	if !verdict.Leaving || obstacle == nil || union.Organization.Status.Ownership == "" {
		return verdict.Attachment.GetDeletionTimestamp() != nil, time.Time{}
	}
	return o.mustGiveUp(ctx, union, verdict.Attachment, obstacle)
}
