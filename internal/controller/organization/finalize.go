package organization

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// releaseTimeout bounds the one try at marking an organization as released.
const releaseTimeout = 15 * time.Second

// finalize carries out the deletion policy, then lets the resource go.
func (r *Reconciler) finalize(ctx context.Context, union *tenancy.Union) (status.Result, error) {
	org, result := union.Organization, status.Result{Union: union}
	// A resource that asks for too much deletes nothing. Its namespace must not leave the right to push behind, though.
	refused := union.NotAllowed() && !union.Terminating[union.Name.Namespace]
	circumstances := removal.Circumstances{NotAllowed: refused, Dismantling: union.Uninstalling[api.KindOrganization]}
	if !circumstances.DeletesOrganization(org) {
		return result, shared.LetGo(ctx, r.Cluster, union.Name, org)
	}
	quay, err := r.takeTurn(ctx, union, union.ConnectionProblem)
	if err == nil {
		result, err = r.deleteInQuay(ctx, union, quay)
		err = r.archiveInstead(ctx, union, quay.Connection, err)
	}
	if obstacle, waits := errors.AsType[*problem.Problem](err); waits {
		if giveUp, due := r.mustGiveUp(ctx, union, org, obstacle); !giveUp {
			result.Due = append(result.Due, due)
			return result, err
		}
		r.markReleased(ctx, quay.Connection, union)
	} else if err != nil {
		return status.Result{Union: union}, err
	}
	return status.Result{Union: union}, shared.LetGo(ctx, r.Cluster, union.Name, org)
}

// deleteInQuay returns no error if the organization is to stay, is archived, or is gone with all its Secrets.
func (r *Reconciler) deleteInQuay(ctx context.Context, union *tenancy.Union, quay shared.Access) (status.Result, error) {
	org, result := union.Organization, status.Result{Union: union}
	seen, deletion, failure := observe.ForDeletion(ctx, quay.Connection, union, r.claim(union), false)
	if failure != nil {
		return result, failure
	}
	if until, err := r.memories.doubtClaim(union.Name, seen.Contradicted, seen.Began); err != nil || deletion == nil && seen.Observed.Exists {
		result.Due = append(result.Due, until)
		return result, err
	}
	if deletion != nil && deletion.Policy == api.DeletionArchive {
		return result, r.archive(ctx, union, quay.Connection)
	} else if deletion != nil {
		result.Host, result.Outcome = quay.Host, deletion.Outcome
		if deletion.Obstacle != nil {
			// The Secrets are kept up for as long as the deletion waits.
			var err error
			result.DeletedSecrets, result.Undelivered, err = delivery.Sync(ctx, r.Cluster, delivery.Want(union, deletion.Outcome, quay.Registries, seen.Ended(deletion.Outcome)))
			return result, cmp.Or(err, error(deletion.Obstacle))
		}
		if err := apply.DeleteOrganization(ctx, quay.Connection, seen, deletion, func(ctx context.Context) error { return r.unchanged(ctx, union, item.Key{}) }); err != nil {
			return result, err
		}
		log.FromContext(ctx).Info("Deleted the organization in Quay", "organization", org.OrganizationName())
		shared.Record(ctx, r.Cluster, org, status.Deleted(org.OrganizationName()))
	}
	return result, r.withdraw(ctx, org, quay.Registries)
}

// archive leaves the Secrets, with their links and copies, since their robots stay.
func (r *Reconciler) archive(ctx context.Context, union *tenancy.Union, conn *connection.Connection) error {
	handMade, err := apply.Archive(ctx, conn, union, r.claim(union), r.whileUnedited(union))
	shared.Record(context.WithoutCancel(ctx), r.Cluster, eventTarget(union), status.Archived(union.Desired.Name, handMade, err == nil)...)
	if err == nil {
		log.FromContext(ctx).Info("Archived the organization in Quay", "organization", union.Desired.Name)
	}
	return err
}

// archiveInstead archives an organization whose deletion has ended with an obstacle that its namespace cannot wait for.
// It returns what then stands in the way.
func (r *Reconciler) archiveInstead(ctx context.Context, union *tenancy.Union, conn *connection.Connection, ending error) error {
	obstacle, waits := errors.AsType[*problem.Problem](ending)
	if !waits || union.Organization.Spec.DeletionPolicy == api.DeletionArchive {
		return ending
	}
	if outwaited, _ := r.outwaited(union, union.Organization, obstacle); !outwaited {
		return ending
	}
	log.FromContext(ctx).Info("Archiving, so that the namespace can be deleted", "resource", union.Name.String(), "reason", obstacle.Reason, "message", obstacle.Error())
	err := r.archive(ctx, union, conn)
	if err == nil {
		r.Metrics.ForcedOrphans.Inc()
	}
	return err
}

// outwaited reports whether a resource's namespace is being deleted, and cannot wait for an obstacle. If that is for later, due says when.
func (r *Reconciler) outwaited(union *tenancy.Union, resource api.Resource, obstacle *problem.Problem) (outwaited bool, due time.Time) {
	if !union.Terminating[resource.GetNamespace()] {
		return false, time.Time{}
	}
	since := resource.GetDeletionTimestamp()
	if resource.GetNamespace() == union.Name.Namespace && since.Before(union.Namespace.DeletionTimestamp) {
		since = union.Namespace.DeletionTimestamp
	}
	needsDecision := obstacle.Reason == api.ReasonHasImages || obstacle.Reason == api.ReasonApprovalRequired
	if deadline := since.Add(r.options.OrphanAfter); !needsDecision && time.Now().Before(deadline) {
		return false, deadline
	}
	return true, time.Time{}
}

// mustGiveUp is outwaited for a resource that is then orphaned.
func (r *Reconciler) mustGiveUp(ctx context.Context, union *tenancy.Union, resource api.Resource, obstacle *problem.Problem) (giveUp bool, due time.Time) {
	if outwaited, due := r.outwaited(union, resource, obstacle); !outwaited {
		return false, due
	}
	log.FromContext(ctx).Info("Orphaning, so that the namespace can be deleted",
		"kind", r.Cluster.KindOf(resource).Kind, "resource", resource.GetNamespace()+"/"+resource.GetName(), "reason", obstacle.Reason, "message", obstacle.Error())
	r.Metrics.ForcedOrphans.Inc()
	return true, time.Time{}
}

// markReleased keeps the next namespace of this name from inheriting the organization, where Quay can be reached.
func (r *Reconciler) markReleased(ctx context.Context, conn *connection.Connection, union *tenancy.Union) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	if failure := apply.ReleaseOrganization(ctx, conn, union.Desired.Name, r.claim(union)); failure != nil {
		log.FromContext(ctx).Info("The orphaned organization's marker still names this resource", "message", failure.Error())
	}
}

// releaseOrphans lets go of the deleted attachments whose item stays in Quay. That needs neither credentials nor a turn.
func (r *Reconciler) releaseOrphans(ctx context.Context, union *tenancy.Union) {
	for _, verdict := range union.Verdicts {
		if verdict.Attachment.GetDeletionTimestamp() != nil && !verdict.Leaving {
			// The report tries again, and shows a failure on the attachment.
			_ = shared.LetGo(ctx, r.Cluster, union.Name, verdict.Attachment)
		}
	}
}

// mayRelease reports whether an attachment is being deleted and its item has been dealt with, or never can be.
func (r *Reconciler) mayRelease(ctx context.Context, union *tenancy.Union, verdict tenancy.Verdict, obstacle *problem.Problem) (release bool, due time.Time) {
	if !verdict.Leaving || obstacle == nil || union.Organization.Status.Ownership == "" {
		return verdict.Attachment.GetDeletionTimestamp() != nil, time.Time{}
	}
	return r.mustGiveUp(ctx, union, verdict.Attachment, obstacle)
}
