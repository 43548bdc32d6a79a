package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReconcileConnection shows what is behind a QuayConnection, and holds it while organizations use it.
func (o *Operator) ReconcileConnection(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, resource := request.NamespacedName, &api.QuayConnection{}
	_, end := o.probes.Begin(key)
	defer end()
	delay, cause := o.timer.Start(key)
	if delay > 0 {
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	err := o.cluster.Live.Get(ctx, key, resource)
	if apierrors.IsNotFound(err) {
		o.timer.Resync(key)
		o.Metrics.Record(key, metrics.Report{})
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	var found api.QuayConnectionStatus
	if resource.DeletionTimestamp != nil {
		if found, err = resource.Status, o.releaseConnection(ctx, resource); err == nil {
			return reconcile.Result{}, nil
		}
	} else if err = o.cluster.AddFinalizer(ctx, resource, api.Finalizer); err == nil {
		found, err = o.probe(ctx, resource)
	}
	if errors.Is(err, schedule.ErrNoTurn) {
		o.timer.Note(key, cause)
		return reconcile.Result{}, nil
	}
	o.timer.Spend(key, cause)
	shown, isProblem := errors.AsType[*problem.Problem](err)
	if err != nil && !isProblem || ctx.Err() != nil {
		return reconcile.Result{}, err
	}
	if err := o.reportConnection(ctx, resource, found, shown); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if shown != nil && shown.Transient {
		return reconcile.Result{RequeueAfter: o.timer.Retry(key)}, nil
	}
	return reconcile.Result{RequeueAfter: o.timer.Resync(key)}, nil
}

func (o *Operator) reportConnection(ctx context.Context, resource *api.QuayConnection, found api.QuayConnectionStatus, shown *problem.Problem) error {
	fleet, err := o.fleetOf(ctx, resource)
	if err != nil {
		return err
	}
	fleet.Store(&found)
	found.Progress = status.Progress(resource, cmp.Or(shown, fleet.Problem()), fmt.Sprintf("signed in to %s as %q", found.Host, found.Identity))
	o.record(ctx, resource, append(status.ConnectionWarnings(resource.Status, found), fleet.Events(resource.Status)...)...)
	if err := o.cluster.SaveStatus(ctx, resource, &api.QuayConnection{Status: found}); err != nil {
		return err
	}
	o.Metrics.Record(client.ObjectKeyFromObject(resource), status.Metrics(metrics.Report{}, resource))
	return nil
}

// probe returns what is behind a connection, as far as it can tell.
func (o *Operator) probe(ctx context.Context, resource *api.QuayConnection) (found api.QuayConnectionStatus, err error) {
	if invalid := problem.OfFields(api.ReasonInvalidSpec, resource.Validate()); invalid != nil {
		return found, invalid
	}
	quay, err := o.connect(ctx, secretOfConnection(resource))
	if err != nil {
		return found, err
	}
	// A connection has no namespace, so it counts for that of its Secret, where the host is named.
	if !o.probes.Enter(client.ObjectKeyFromObject(resource), target(quay.secret.Namespace, quay.Host, resource.Name), schedule.Urgent) {
		return found, schedule.ErrNoTurn
	}
	found.Host = quay.Host
	if resource.Spec.DefaultQuota != nil {
		quay.FollowSuperuser()
	}
	if reconcileAsked(resource) {
		quay.DoubtUser()
		quay.Forget()
	}
	ctx, end := o.budget.Begin(ctx, secretOfConnection(resource).Namespace)
	defer end()
	profile, err := o.signIn(ctx, resource, quay.Connection)
	if err != nil {
		return found, err
	}
	found.Identity, found.Version, found.Features = profile.User.Username, status.Clip(profile.Config.Version, 255), item.EnabledFlags(profile.Config)
	if found.UnknownDeniedUsers, err = unknownDeniedUsers(ctx, quay, resource); err != nil {
		return found, err
	}
	obstacle := obstacleAt(profile, resource)
	if obstacle != nil && profile.User.ReadOnlySuperUser {
		quay.DoubtUser()
	}
	return found, asError(obstacle)
}

// obstacleAt returns the first part of a connection's spec that this Quay or this user cannot carry out. The rest still applies.
func obstacleAt(profile connection.Profile, resource *api.QuayConnection) *problem.Problem {
	policy := tenancy.PolicyOf(resource)
	if slices.Contains(policy.Denied, profile.User.Username) {
		return problem.Stall(api.ReasonInvalidSpec, "spec.deniedUsers: %q is the operator's own user, and cannot be denied", profile.User.Username).
			Advise("drop it, or first give the Secret another user's credentials")
	}
	if prune := item.FeatureOf(item.Scope(api.KindPrunePolicy, "")); len(policy.Baseline.QuayPrune) > 0 && !prune.Enabled(profile.Config) {
		return prune.Unsupported(profile.Config).About("spec.baseline.quayPrune")
	}
	for i, declared := range policy.Baseline.QuayPrune {
		if pattern := declared.TagPattern; pattern != nil {
			if fault := tagpattern.CheckPrune(*pattern); fault != nil {
				return problem.Stall(api.ReasonInvalidSpec, "spec.baseline.quayPrune[%d].tagPattern: %v", i, fault)
			}
		}
	}
	if quota := resource.Spec.DefaultQuota; quota != nil {
		if obstacle := plan.CheckQuota(quota, profile.Config, profile.User); obstacle != nil {
			return obstacle.About("spec.defaultQuota")
		}
	}
	return nil
}

// releaseConnection lets a deleted connection go once no organization is held through it.
func (o *Operator) releaseConnection(ctx context.Context, resource *api.QuayConnection) error {
	uninstalling, err := snapshot.Terminating(ctx, o.cluster.Live, cluster.CRDKind, "quayconnections."+api.Group)
	if err != nil {
		return err
	}
	// The API server is asked only once the cache shows no user.
	for _, from := range []view{o.cached(), o.live()} {
		orgs, err := from.organizations(ctx, metav1.NamespaceAll, func(org *api.QuayOrganization) bool { return heldThrough(org) == resource.Name })
		if err != nil {
			return err
		}
		var users []string
		for _, org := range orgs {
			users = append(users, client.ObjectKeyFromObject(org).String())
		}
		if len(users) > 0 && !uninstalling {
			return problem.Stall(api.ReasonInUse, "it is being deleted, and waits for %s, such as %s", status.Count(len(users), "QuayOrganization"), slices.Min(users)).
				Advise("delete those, or give them other credentials")
		}
	}
	return o.cluster.RemoveFinalizers(ctx, resource, api.Finalizer)
}

// heldThrough returns the name of the connection that an organization is held through, or "".
func heldThrough(org *api.QuayOrganization) string {
	if org.Spec.ConnectionRef == nil || org.Status.Ownership == "" || !slices.Contains(org.Finalizers, api.Finalizer) {
		return ""
	}
	return org.Spec.ConnectionRef.Name
}
