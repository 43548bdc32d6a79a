package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReconcileConnection shows what is behind a QuayConnection, and holds it while organizations use it.
func (o *Operator) ReconcileConnection(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, resource := request.NamespacedName, &api.QuayConnection{}
	err := o.live.Get(ctx, key, resource)
	if apierrors.IsNotFound(err) {
		o.timer.Resync(key)
		o.Metrics.Record(key, metrics.Report{})
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	stored := resource.Status.DeepCopy()
	if resource.DeletionTimestamp != nil {
		if err = o.releaseConnection(ctx, resource); err == nil {
			return reconcile.Result{}, nil
		}
	} else if err = o.addFinalizer(ctx, resource, api.Finalizer); err == nil {
		err = o.probe(ctx, resource)
	}
	problem, isProblem := errors.AsType[*plan.Problem](err)
	if err != nil && !isProblem || ctx.Err() != nil {
		return reconcile.Result{}, err
	}
	conclude(resource, problem, fmt.Sprintf("signed in to %s as %q", resource.Status.Host, resource.Status.Identity))
	o.Metrics.Record(key, metrics.Report{Resources: []metrics.Readiness{o.readiness(resource)}})
	if !equality.Semantic.DeepEqual(stored, &resource.Status) {
		if err := writeStatus(ctx, o, resource, resource.Status); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
	}
	if problem != nil && problem.Transient {
		return reconcile.Result{RequeueAfter: o.timer.Retry(key)}, nil
	}
	return reconcile.Result{RequeueAfter: o.timer.Resync(key)}, nil
}

func (o *Operator) probe(ctx context.Context, resource *api.QuayConnection) error {
	status, asked := &resource.Status, reconcileRequest(resource) != resource.Status.LastHandledReconcile
	*status = api.QuayConnectionStatus{Progress: status.Progress}
	if faults := resource.Validate(); len(faults) > 0 {
		return tenancy.InvalidSpec(faults)
	}
	conn, _, err := o.connect(ctx, secretOfConnection(resource))
	if err != nil {
		return err
	}
	if status.Host = conn.Host; asked {
		conn.Forget()
	}
	profile, err := conn.Profile(ctx)
	if err != nil {
		return converge.Explain(err, conn)
	}
	status.Identity, status.Version, status.Features = profile.User.Username, clip(profile.Config.Version, 255), plan.EnabledFlags(profile.Config)
	if quota := resource.Spec.DefaultQuota; quota != nil {
		if problem := plan.CheckQuota(quota, profile.Config); problem != nil {
			return plan.Stall(problem.Reason, "spec.defaultQuota: %s", problem.Message)
		}
	}
	return nil
}

// releaseConnection lets a deleted connection go once no organization is held through it.
func (o *Operator) releaseConnection(ctx context.Context, resource *api.QuayConnection) error {
	uninstalling, err := o.uninstalling(ctx, resource)
	if err != nil {
		return err
	}
	// The API server is asked only once the cache shows no user.
	for _, reader := range []client.Reader{o.cached, o.live} {
		orgs, err := listOrganizations(ctx, reader)
		if err != nil {
			return err
		}
		var users []string
		for i := range orgs {
			if heldThrough(&orgs[i]) == resource.Name {
				users = append(users, client.ObjectKeyFromObject(&orgs[i]).String())
			}
		}
		if len(users) > 0 && !uninstalling {
			return plan.Stall(api.ReasonInUse, "it is being deleted, and waits for %s, such as %s; delete those, or give them other credentials",
				count(len(users), "QuayOrganization"), slices.Min(users))
		}
	}
	return o.removeFinalizers(ctx, resource, api.Finalizer)
}

// heldThrough returns the name of the connection that an organization is held through, or "".
func heldThrough(org *api.QuayOrganization) string {
	if org.Spec.ConnectionRef == nil || org.Status.Ownership == "" || !slices.Contains(org.Finalizers, api.Finalizer) {
		return ""
	}
	return org.Spec.ConnectionRef.Name
}
