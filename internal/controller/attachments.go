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
			retry = retry || problem != nil && problem.Transient && problem.Reason != api.ReasonOrganizationMissing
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
		missing.Transient = true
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
			return &plan.Problem{Reason: whole.Reason, Message: fmt.Sprintf("QuayOrganization %s: %s", p.key, whole.Error()), Transient: whole.Transient}
		case len(pending[item]) > 0:
			return plan.Stall(api.ReasonChangesPending, "the organization is in Plan mode: %s", enumerate(lines(pending[item]), maxMessageBytes))
		default:
			return summarize(problems[item])
		}
	}, err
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
