// Package connection reconciles QuayConnections, and enforces their deniedUsers.
package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Reconciler checks QuayConnections, and counts their organizations.
type Reconciler struct {
	shared.Services
	// turns are apart from the organizations', since connections have workers of their own.
	turns   *schedule.Turns
	denials *Denials
}

// New returns one that checks so many connections of a host at a time.
func New(shared shared.Services, perHost int, denials *Denials) *Reconciler {
	return &Reconciler{Services: shared, denials: denials, turns: schedule.NewTurns(perHost, shared.Prompter.Connections.Wake)}
}

// Reconcile shows what is behind a QuayConnection, and holds it while organizations use it.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, resource := request.NamespacedName, &api.QuayConnection{}
	_, end := r.turns.Begin(key)
	defer end()
	delay, cause := r.Timer.Start(key)
	if delay > 0 {
		return reconcile.Result{RequeueAfter: delay}, nil
	}
	err := r.Cluster.Live.Get(ctx, key, resource)
	if apierrors.IsNotFound(err) {
		r.Timer.Resync(key)
		r.Metrics.Record(key, metrics.Report{})
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	var found api.QuayConnectionStatus
	if resource.DeletionTimestamp != nil {
		if found, err = resource.Status, r.releaseConnection(ctx, resource); err == nil {
			return reconcile.Result{}, nil
		}
	} else if err = r.Cluster.AddFinalizer(ctx, resource, api.Finalizer); err == nil {
		found, err = r.probe(ctx, resource)
	}
	if errors.Is(err, schedule.ErrNoTurn) {
		r.Timer.Note(key, cause)
		return reconcile.Result{}, nil
	}
	r.Timer.Spend(key, cause)
	shown, isProblem := errors.AsType[*problem.Problem](err)
	if err != nil && !isProblem || ctx.Err() != nil {
		return reconcile.Result{}, err
	}
	if err := r.reportConnection(ctx, resource, found, shown); errors.Is(err, cluster.ErrOutdated) {
		r.Timer.Prompt(key)
		return reconcile.Result{RequeueAfter: r.Timer.Retry(key)}, nil
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if shown != nil && shown.Transient {
		return reconcile.Result{RequeueAfter: r.Timer.Retry(key)}, nil
	}
	return reconcile.Result{RequeueAfter: r.Timer.Resync(key)}, nil
}

func (r *Reconciler) reportConnection(ctx context.Context, resource *api.QuayConnection, found api.QuayConnectionStatus, shown *problem.Problem) error {
	fleet, err := r.fleetOf(ctx, resource, found)
	if err != nil {
		return err
	}
	fleet.Store(&found)
	found.Progress = status.Progress(resource, cmp.Or(shown, fleet.Problem()), fmt.Sprintf("signed in to %s as %q", found.Host, found.Identity))
	shared.Record(ctx, r.Cluster, resource, append(status.ConnectionWarnings(resource.Status, found), fleet.Events(resource.Status)...)...)
	if err := r.Cluster.SaveStatus(ctx, resource, &api.QuayConnection{Status: found}); err != nil {
		return err
	}
	r.Metrics.Record(client.ObjectKeyFromObject(resource), status.Metrics(metrics.Report{}, resource))
	return nil
}

// probe returns what is behind a connection, as far as it can tell.
func (r *Reconciler) probe(ctx context.Context, resource *api.QuayConnection) (found api.QuayConnectionStatus, err error) {
	// The host and its user decide where deniedUsers applies and to whom, which no other fault may change.
	found.Host, found.RegistryHosts, found.Identity = resource.Status.Host, resource.Status.RegistryHosts, resource.Status.Identity
	quay, err := r.Connect(ctx, shared.SecretOfConnection(resource))
	if err == nil {
		if quay.Host != found.Host {
			found.Identity = ""
		}
		found.Host, found.RegistryHosts = quay.Host, quay.Registries[1:]
	}
	if invalid := problem.OfFields(api.ReasonInvalidSpec, resource.Validate()); invalid != nil {
		return found, invalid
	} else if err != nil {
		return found, err
	}
	// A connection has no namespace, so it counts for that of its Secret, where the host is named.
	if !r.turns.Enter(client.ObjectKeyFromObject(resource), shared.Target(quay.Secret.Namespace, quay.Host, resource.Name), schedule.Urgent) {
		return found, schedule.ErrNoTurn
	}
	if resource.Spec.DefaultQuota != nil {
		quay.FollowSuperuser()
	}
	if watch.ReconcileAsked(resource) {
		quay.DoubtUser()
		quay.Forget()
	}
	ctx, end := r.Budget.Begin(ctx, shared.SecretOfConnection(resource).Namespace)
	defer end()
	profile, err := r.signIn(ctx, resource, quay.Connection)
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
	return found, shared.AsError(obstacle)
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
		if obstacle := item.CheckQuota(quota, profile.Config, profile.User); obstacle != nil {
			return obstacle.About("spec.defaultQuota")
		}
	}
	return nil
}

// releaseConnection lets a deleted connection go once no organization is held through it.
func (r *Reconciler) releaseConnection(ctx context.Context, resource *api.QuayConnection) error {
	uninstalling, err := snapshot.Terminating(ctx, r.Cluster.Live, cluster.CRDKind, "quayconnections."+api.Group)
	if err != nil {
		return err
	}
	// The API server is asked only once the cache shows no user.
	for _, from := range []watch.View{watch.Cached(r.Cluster), watch.Live(r.Cluster)} {
		orgs, err := from.Organizations(ctx, metav1.NamespaceAll, func(org *api.QuayOrganization) bool { return heldThrough(org) == resource.Name })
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
	return r.Cluster.RemoveFinalizers(ctx, resource, api.Finalizer)
}

// heldThrough returns the name of the connection that an organization is held through, or "".
func heldThrough(org *api.QuayOrganization) string {
	if org.Spec.ConnectionRef == nil || org.Status.Ownership == "" || !slices.Contains(org.Finalizers, api.Finalizer) {
		return ""
	}
	return org.Spec.ConnectionRef.Name
}

// unknownDeniedUsers returns the recent entries of deniedUsers that have no account. It asks Quay only after an edit or a reconcile annotation.
func unknownDeniedUsers(ctx context.Context, quay shared.Access, resource *api.QuayConnection) ([]string, error) {
	ready, signedIn := resource.Status.Condition(api.ConditionReady), len(resource.Status.Features) > 0
	if ready.ObservedGeneration == resource.Generation && resource.Status.Condition(api.ConditionReconciling).Type == "" &&
		signedIn && !watch.ReconcileAsked(resource) {
		return resource.Status.UnknownDeniedUsers, nil
	}
	// The list only grows, and each name costs a request, so only the latest entries are checked.
	names := slices.Clone(resource.Spec.DeniedUsers[max(len(resource.Spec.DeniedUsers)-api.MaxListed, 0):])
	var lookups errgroup.Group
	lookups.SetLimit(2)
	for i, name := range names {
		lookups.Go(func() (err error) {
			exists := false
			if lower := strings.ToLower(name); observe.CouldBeAccount(lower) {
				exists, err = quay.Client.UserExists(ctx, lower)
			}
			if exists {
				names[i] = ""
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return resource.Status.UnknownDeniedUsers, observe.Explain(err, quay.Connection)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}
