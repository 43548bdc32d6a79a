package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

func listAttachments(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]api.Attachment, error) {
	var attachments []api.Attachment
	for _, list := range []client.ObjectList{&api.QuayTeamList{}, &api.QuayRobotList{}, &api.QuayRepositoryList{}} {
		// A kind whose CRD has been deleted has no resources.
		if err := reader.List(ctx, list, options...); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			attachments = append(attachments, item.(api.Attachment))
			return nil
		})
	}
	return attachments, nil
}

func itemOf(attachment api.Attachment) plan.Key {
	kind, name := attachment.Item()
	return plan.Key{Kind: kind, Name: name}
}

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
		repository, isRepository := attachment.(*api.QuayRepository)
		if inventory.Items[item].Source != client.ObjectKeyFromObject(attachment).String() || !slices.Contains(attachment.GetFinalizers(), api.Finalizer) ||
			isRepository && repository.Spec.DeletionPolicy == api.DeletionOrphan || tenancy.CheckAttachment(p.org, attachment.GetNamespace(), labels) != nil {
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

// reportAttachments gives each attachment its conditions, or lets it go. whole is the organization's own problem.
// It reports whether any of them is worth another try soon.
func (p *pass) reportAttachments(ctx context.Context, whole *plan.Problem) (retry bool, err error) {
	problemOf, err := p.attachmentProblems(ctx, whole)
	if err != nil {
		return false, err
	}
	warnings := map[plan.Key][]plan.Finding{}
	if p.outcome != nil {
		for _, warning := range p.outcome.Warnings {
			warnings[warning.Key.Item()] = append(warnings[warning.Key.Item()], warning)
		}
	}
	var failures []error
	p.attachments = slices.DeleteFunc(p.attachments, func(attachment api.Attachment) bool {
		problem := problemOf(attachment)
		gone, err := p.letGo(ctx, attachment, problem)
		if !gone && err == nil {
			// The organization's arrival is an event, so waiting for it needs no retry.
			retry = retry || problem != nil && problem.Passing && problem.Reason != api.ReasonOrganizationMissing
			err = p.writeAttachmentStatus(ctx, attachment, problem, warnings[itemOf(attachment)])
		}
		failures = append(failures, client.IgnoreNotFound(err))
		return gone
	})
	return retry, errors.Join(failures...)
}

// attachmentProblems returns the function that says what, if anything, is wrong with an attachment.
func (p *pass) attachmentProblems(ctx context.Context, whole *plan.Problem) (func(api.Attachment) *plan.Problem, error) {
	if p.org == nil || p.org.DeletionTimestamp != nil {
		missing := plan.Stall(api.ReasonOrganizationMissing, "QuayOrganization %s does not exist, or is being deleted; this resource waits for it", p.key)
		missing.Passing = true
		return func(api.Attachment) *plan.Problem { return missing }, nil
	}
	parts, problems, pending := map[api.Attachment]*tenancy.Part{}, map[plan.Key][]plan.Problem{}, map[plan.Key][]*plan.Change{}
	if p.union != nil {
		for _, part := range p.union.Parts {
			parts[part.Resource] = part
		}
	}
	if p.outcome != nil {
		for _, problem := range p.outcome.Problems {
			problems[problem.Key.Item()] = append(problems[problem.Key.Item()], problem)
		}
		for _, change := range p.pendingChanges() {
			pending[change.Key.Item()] = append(pending[change.Key.Item()], change)
		}
	}
	labels, err := p.namespaceLabels(ctx)
	return func(attachment api.Attachment) *plan.Problem {
		part, item := parts[attachment], itemOf(attachment)
		switch refusal := tenancy.CheckAttachment(p.org, attachment.GetNamespace(), labels); {
		case refusal != nil:
			return refusal
		case part != nil && part.Problem != nil:
			return part.Problem
		case whole != nil:
			return &plan.Problem{Reason: whole.Reason, Message: fmt.Sprintf("QuayOrganization %s: %s", p.key, whole.Error()), Passing: whole.Passing}
		case len(pending[item]) > 0:
			return plan.Stall(api.ReasonChangesPending, "the organization is in Plan mode: %s", enumerate(lines(pending[item]), maxMessageBytes))
		default:
			return summarize(problems[item])
		}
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

func (p *pass) writeAttachmentStatus(ctx context.Context, attachment api.Attachment, problem *plan.Problem, warnings []plan.Finding) error {
	if problem != nil && problem.Reason == api.ReasonSuspended && settled(attachment) {
		return nil
	}
	before, item := attachment.DeepCopyObject(), itemOf(attachment)
	conclude(attachment, problem, readyMessage(item, warnings))
	informed := p.outcome != nil && p.union.Desired.Sources[item] == client.ObjectKeyFromObject(attachment).String()
	var write func() error
	switch resource := attachment.(type) {
	case *api.QuayTeam:
		write = func() error { return writeStatus(ctx, p.Operator, resource, resource.Status) }
	case *api.QuayRobot:
		if informed && p.org.Spec.Mode != api.ModePlan {
			resource.Status.TokenIssuedAt = p.outcome.Inventory.Tokens[item.Name].TokenIssuedAt
		}
		write = func() error { return writeStatus(ctx, p.Operator, resource, resource.Status) }
	case *api.QuayRepository:
		if informed {
			resource.Status.MirrorSyncStatus = p.outcome.Mirrors[item.Name]
		}
		write = func() error { return writeStatus(ctx, p.Operator, resource, resource.Status) }
	}
	if equality.Semantic.DeepEqual(before, attachment) {
		return nil
	}
	return p.wrote(attachment, write())
}
