package controller

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// holdAttachments gives a finalizer to each attachment that is about to be applied. It returns the items of those
// that the API server refused it, as a webhook may.
func (o *Operator) holdAttachments(ctx context.Context, union *tenancy.Union) map[plan.Key]*problem.Problem {
	refused := map[plan.Key]*problem.Problem{}
	for _, verdict := range union.Verdicts {
		if verdict.Active && plan.Applies(union.Organization) {
			if err := o.cluster.AddFinalizer(ctx, verdict.Attachment, api.Finalizer); err != nil {
				refused[verdict.Item] = finalizerRefused("this resource", err)
			}
		}
	}
	return refused
}

func finalizerRefused(object string, err error) *problem.Problem {
	return &problem.Problem{
		Reason: api.ReasonPartiallyApplied, Cause: fmt.Sprintf("Kubernetes did not accept a change to the finalizers of %s (%v)", object, err),
		Advice: "the operator keeps trying; if an admission policy refuses it, exempt the operator", Transient: true,
	}
}

// recordIntent makes sure that whatever the plan does can be finished or undone after a crash.
func (o *Operator) recordIntent(ctx context.Context, org *api.QuayOrganization, quay access, planned *plan.Plan) error {
	if err := o.cluster.AddFinalizer(ctx, org, api.Finalizer); err != nil {
		return finalizerRefused("this resource", err)
	}
	intended := status.Intended(org, quay.Host, planned)
	if len(planned.Changes) > 0 {
		if err := o.saveStatus(ctx, org, intended); err != nil {
			return err
		}
	}
	if holdsCredentials(intended) && quay.secret.DeletionTimestamp == nil {
		if err := o.holdSecret(ctx, quay.secret); err != nil {
			return finalizerRefused(fmt.Sprintf("Secret %q", quay.secret.Name), err)
		}
	}
	return nil
}

// saveStatus turns etcd's refusal of a status into a problem of the spec. The API server gives it no type of its own.
func (o *Operator) saveStatus(ctx context.Context, stored, next *api.QuayOrganization) error {
	err := o.cluster.SaveStatus(ctx, stored, next)
	if text := fmt.Sprint(err); apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(text, "request is too large") || strings.Contains(text, "larger than max") {
		return problem.Stall(api.ReasonInvalidSpec, "spec: together with its inventory, the resource is too large for etcd").
			Advise("shorten it, or move repositories to QuayRepository resources")
	}
	return err
}
