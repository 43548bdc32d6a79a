package organization

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/secretguard"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// holdAttachments gives a finalizer to each attachment that is about to be applied. It returns the items of those
// that the API server refused it, as a webhook may.
func (r *Reconciler) holdAttachments(ctx context.Context, union *tenancy.Union) map[item.Key]*problem.Problem {
	refused := map[item.Key]*problem.Problem{}
	for _, verdict := range union.Verdicts {
		if verdict.Active && removal.Applies(union.Organization) {
			if err := r.Cluster.AddFinalizer(ctx, verdict.Attachment, api.Finalizer); err != nil {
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
func (r *Reconciler) recordIntent(ctx context.Context, org *api.QuayOrganization, quay shared.Access, planned *plan.Plan) error {
	if err := r.Cluster.AddFinalizer(ctx, org, api.Finalizer); err != nil {
		return finalizerRefused("this resource", err)
	}
	intended := status.Intended(org, quay.Host, planned)
	if len(planned.Changes) > 0 {
		if err := r.saveStatus(ctx, org, intended); err != nil {
			return err
		}
	}
	if secretguard.Needed(intended) && quay.Secret.DeletionTimestamp == nil {
		if err := secretguard.Hold(ctx, r.Cluster, quay.Secret); err != nil {
			return finalizerRefused(fmt.Sprintf("Secret %q", quay.Secret.Name), err)
		}
	}
	return nil
}

// saveStatus turns etcd's refusal of a status into a problem of the spec. The API server gives it no type of its own.
func (r *Reconciler) saveStatus(ctx context.Context, stored, next *api.QuayOrganization) error {
	err := r.Cluster.SaveStatus(ctx, stored, next)
	if text := fmt.Sprint(err); apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(text, "request is too large") || strings.Contains(text, "larger than max") {
		return problem.Stall(api.ReasonInvalidSpec, "spec: together with its inventory, the resource is too large for etcd").
			Advise("shorten it, or move repositories to QuayRepository resources")
	}
	return err
}
