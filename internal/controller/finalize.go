package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// releaseTimeout bounds the one try at marking an organization as released.
const releaseTimeout = 15 * time.Second

// finalize carries out the deletion policy, then lets the resource go.
func (p *pass) finalize(ctx context.Context) error {
	conn, err := p.deleteInQuay(ctx)
	if obstacle, ok := errors.AsType[*plan.Problem](err); ok {
		if giveUp, err := p.mustGiveUp(ctx, p.org, obstacle); err != nil {
			return err
		} else if !giveUp {
			return obstacle
		}
		p.release(ctx, conn)
	} else if err != nil {
		return err
	}
	if err := p.linkServiceAccounts(ctx, nil, nil); err != nil {
		return err
	}
	if err := p.removeFinalizers(ctx, p.org, api.Finalizer, api.AnsibleFinalizer); err != nil {
		return err
	}
	p.org = nil
	return nil
}

// deleteInQuay returns no error if the organization is gone or is to stay. It also returns the connection, if it got one.
func (p *pass) deleteInQuay(ctx context.Context) (*connection.Connection, error) {
	if !needsCredentials(p.org) {
		return nil, nil
	}
	if uninstalling, err := p.uninstalling(ctx, p.org); uninstalling || err != nil {
		return nil, err
	}
	through, err := p.connectionOf(ctx)
	if err != nil {
		return nil, err
	}
	if allowed, err := p.allowedThrough(ctx, through); !allowed {
		return nil, err
	}
	conn, err := p.takeTurn(ctx, through)
	if err != nil {
		return nil, err
	}
	name := p.org.OrganizationName()
	deleted, problem := converge.DeleteOrganization(ctx, conn, name, plan.ClaimOf(p.org, p.options.OwnerID), p.org.EffectiveDeletionPolicy)
	if problem != nil {
		return conn, problem
	}
	if deleted {
		log.FromContext(ctx).Info("Deleted the organization in Quay", "organization", name)
		p.recordEvent(ctx, p.org, eventDeleted, "Deleted organization "+name+" in Quay")
	}
	return conn, nil
}

// allowedThrough reports whether the connection's rules still cover the organization.
func (p *pass) allowedThrough(ctx context.Context, through *api.QuayConnection) (bool, error) {
	if through == nil {
		return true, nil
	}
	labels, err := p.namespaceLabels(ctx)
	if err != nil {
		return false, err
	}
	if tenancy.CheckNamespace(p.org, through, labels(p.org.Namespace)) != nil || p.stored.Condition(api.ConditionReady).Reason == api.ReasonNotAllowed {
		return false, nil //nolint:nilerr // A refusal is the answer, not a failure.
	}
	_, err = p.mergeWith(ctx, through)
	if problem, ok := errors.AsType[*plan.Problem](err); ok {
		return problem.Reason != api.ReasonNotAllowed, nil
	}
	return err == nil, err
}

// mustGiveUp reports whether a deletion that meets an obstacle orphans, so as not to trap its namespace.
func (p *pass) mustGiveUp(ctx context.Context, resource api.Resource, obstacle *plan.Problem) (bool, error) {
	if terminating, err := p.terminating(ctx, namespaceKind, resource.GetNamespace()); !terminating {
		return false, err
	}
	if deadline := resource.GetDeletionTimestamp().Add(p.options.OrphanAfter); obstacle.Reason != api.ReasonHasImages && time.Now().Before(deadline) {
		p.runAgainBy(deadline)
		return false, nil
	}
	log.FromContext(ctx).Info("Orphaning, so that the namespace can be deleted",
		"kind", p.kindOf(resource).Kind, "resource", resource.GetNamespace()+"/"+resource.GetName(), "reason", obstacle.Reason, "message", obstacle.Error())
	p.Metrics.ForcedOrphans.Inc()
	return true, nil
}

// release keeps the next namespace of this name from inheriting the organization, where Quay can be reached.
func (p *pass) release(ctx context.Context, conn *connection.Connection) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	if problem := converge.ReleaseOrganization(ctx, conn, p.org.OrganizationName(), plan.ClaimOf(p.org, p.options.OwnerID)); problem != nil {
		log.FromContext(ctx).Info("The orphaned organization's marker still names this resource", "message", problem.Error())
	}
}

// needsCredentials reports whether deleting the resource would need Quay.
func needsCredentials(org *api.QuayOrganization) bool {
	return slices.Contains(org.Finalizers, api.Finalizer) && org.EffectiveDeletionPolicy(org.Status.Ownership) != api.DeletionOrphan
}
