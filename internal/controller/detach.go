package controller

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// dismissAttachments lets go of the deleted attachments whose item stays in Quay. That needs no credentials.
func (p *pass) dismissAttachments(ctx context.Context) error {
	if !slices.ContainsFunc(p.attachments, func(a api.Attachment) bool { return a.GetDeletionTimestamp() != nil }) {
		return nil
	}
	mayRemove, err := p.mayRemoveItems(ctx)
	if err != nil {
		return err
	}
	var staying []api.Attachment
	for _, attachment := range p.attachments {
		if attachment.GetDeletionTimestamp() == nil {
			staying = append(staying, attachment)
		} else if removes, err := mayRemove(attachment); err != nil {
			return err
		} else if removes {
			staying = append(staying, attachment)
		} else if err := p.removeFinalizers(ctx, attachment, api.Finalizer); err != nil {
			return err
		}
	}
	p.attachments = staying
	return nil
}

// mayRemoveItems returns the test of whether deleting an attachment is to remove its item.
func (p *pass) mayRemoveItems(ctx context.Context) (func(api.Attachment) (bool, error), error) {
	never := func(api.Attachment) (bool, error) { return false, nil }
	if p.org == nil || p.org.DeletionTimestamp != nil || p.org.Spec.Suspend || p.org.Spec.Mode == api.ModePlan {
		return never, nil
	}
	// A namespace's kinds are deleted in no fixed order, so the organization may be about to be orphaned.
	if terminating, err := p.terminating(ctx, namespaceKind, p.org.Namespace); terminating || err != nil {
		return never, err
	}
	if uninstalling, err := p.uninstalling(ctx, p.org); uninstalling || err != nil {
		return never, err
	}
	labels, err := p.namespaceLabels(ctx)
	inventory, uninstalled := plan.LoadInventory(&p.org.Status), map[api.ItemKind]bool{}
	return func(attachment api.Attachment) (bool, error) {
		item := itemOf(attachment)
		if inventory.Items[item].Source != client.ObjectKeyFromObject(attachment).String() || tenancy.OrphansOnDeletion(attachment) ||
			tenancy.CheckAttachment(p.org, attachment.GetNamespace(), labels) != nil {
			return false, nil //nolint:nilerr // A refusal is the answer, not a failure.
		}
		if _, asked := uninstalled[item.Kind]; !asked {
			uninstalling, err := p.uninstalling(ctx, attachment)
			if err != nil {
				return false, err
			}
			uninstalled[item.Kind] = uninstalling
		}
		return !uninstalled[item.Kind], nil
	}, err
}

// letGo removes the finalizer of a deleted attachment whose item has been dealt with, or never can be.
func (p *pass) letGo(ctx context.Context, attachment api.Attachment, obstacle *plan.Problem) (bool, error) {
	if attachment.GetDeletionTimestamp() == nil {
		return false, nil
	}
	if obstacle != nil && obstacle.Reason != api.ReasonNotAllowed && p.org != nil && p.org.Status.Ownership != "" {
		if giveUp, err := p.mustGiveUp(ctx, attachment, obstacle); !giveUp {
			return false, err
		}
	}
	err := p.removeFinalizers(ctx, attachment, api.Finalizer)
	return err == nil, err
}

// spareOrphans keeps unmanagedAccess Remove from deleting the items of attachments that were let go because
// their namespace or their CRD is being deleted.
func (p *pass) spareOrphans(ctx context.Context) error {
	if !p.prepared.Desired.RemoveUnmanaged || len(p.prepared.Plan.Changes) == 0 {
		return nil
	}
	dismantling, err := p.terminating(ctx, namespaceKind, p.org.Namespace)
	for _, kind := range []api.Resource{p.org, &api.QuayTeam{}, &api.QuayRobot{}, &api.QuayRepository{}} {
		if !dismantling && err == nil {
			dismantling, err = p.uninstalling(ctx, kind)
		}
	}
	if dismantling {
		p.prepared.Desired.RemoveUnmanaged = false
		p.prepared.Plan = plan.Build(p.prepared.Input)
	}
	return err
}
