// Package pullsecret reconciles QuayPullSecrets.
package pullsecret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Reconciler keeps the Secrets of QuayPullSecrets. It never asks Quay.
type Reconciler struct {
	cluster   *cluster.Client
	prompter  *watch.Prompter
	metrics   *metrics.Metrics
	confirmer *snapshot.Confirmer
	// period is the time between resyncs, and orphanAfter how long a copy may hold up its organization's deletion.
	period, orphanAfter time.Duration
	// offers holds each organization's tokens. Only the organization's own reconcile writes its entry.
	offers sync.Map
	// copying holds a channel for each QuayPullSecret that is being reconciled, which is closed at the end.
	copying  sync.Map
	handover handover
	waker    watch.Waker
}

// New returns a Reconciler without offers.
func New(c *cluster.Client, prompter *watch.Prompter, series *metrics.Metrics, period, orphanAfter time.Duration) *Reconciler {
	return &Reconciler{
		cluster: c, prompter: prompter, metrics: series, period: period, orphanAfter: orphanAfter, confirmer: snapshot.NewConfirmer(c.Live),
		handover: handover{pending: map[types.NamespacedName]map[types.NamespacedName]tenancy.Withdrawal{}},
	}
}

// Reconcile delivers, keeps or withdraws one copy of a robot's token. It has workers of its own, and writes
// nothing but the resource's own namespace and an Event, so a consumer has no say in the organization.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := cluster.PullSecretKey(request.NamespacedName)
	defer r.beginCopy(request.NamespacedName)()
	ctx, cancel := context.WithTimeout(ctx, pullSecretTimeout)
	defer cancel()
	defer r.cluster.CatchUp(ctx, key)

	rotateAt := r.handover.takeAnswer(request.NamespacedName)
	secret, resource := delivery.Copy{Cluster: r.cluster, Name: request.NamespacedName}, &api.QuayPullSecret{}
	if err := r.cluster.Get(ctx, secret.Name, resource); apierrors.IsNotFound(err) {
		r.metrics.Record(key, metrics.Report{})
		return reconcile.Result{}, unlinkOnceGone(ctx, secret)
	} else if err != nil {
		return reconcile.Result{}, err
	}
	secret.Resource = resource
	job, err := r.gatherCopy(ctx, secret)
	if err != nil {
		return reconcile.Result{}, err
	}
	job.rotateAt = rotateAt
	result, err := r.serve(ctx, job)
	result.Problem = cmp.Or(job.invalid, result.Problem)
	switch {
	case err == nil && resource.DeletionTimestamp != nil:
		r.metrics.Record(key, metrics.Report{})
		return reconcile.Result{}, nil
	case errors.Is(err, cluster.ErrOutdated):
		return reconcile.Result{RequeueAfter: behindRetry}, nil
	case apierrors.IsConflict(err), ctx.Err() != nil:
		return reconcile.Result{}, cmp.Or(err, ctx.Err())
	case err != nil && result.Problem == nil:
		result.Problem = &problem.Problem{Reason: api.ReasonPartiallyApplied, Cause: err.Error(), Advice: "the operator keeps trying", Transient: true}
	}
	shared.Record(ctx, r.cluster, resource, status.DeletionWaits(resource, result.Problem)...)
	err = errors.Join(err, client.IgnoreNotFound(r.cluster.SaveStatus(ctx, resource, status.PullSecret(resource, result))))
	r.metrics.Record(key, status.Metrics(metrics.Report{}, resource))
	if errors.Is(err, cluster.ErrOutdated) {
		return reconcile.Result{RequeueAfter: behindRetry}, nil
	}
	return reconcile.Result{}, err
}

const (
	pullSecretWorkers = 16
	// pullSecretTimeout bounds one reconcile, which only talks to Kubernetes.
	pullSecretTimeout = time.Minute
	// behindRetry is the wait for a cache that is behind.
	behindRetry = 200 * time.Millisecond
)

// copyJob is all that one reconcile of a QuayPullSecret decides by.
type copyJob struct {
	delivery.Copy
	// have is its Secret, if it has one.
	have    *metav1.PartialObjectMetadata
	owner   *snapshot.Snapshot
	consent tenancy.Consent
	offer   tenancy.Offer
	// invalid is the fault of the resource's spec, if it has one. That stops only the creation of the Secret.
	invalid *problem.Problem
	// rotateAt is set if the owner has just scheduled a rotation for the withdrawal of this copy.
	rotateAt time.Time
}

// delivered reports whether the namespace is known to have been given the token that it asks for. Unlike the Secret, status cannot be forged.
func (j copyJob) delivered() bool { return j.Resource.Status.DeliveredRobot == j.Resource.RobotName() }

// linksLater reports whether a copy whose Secret has just come or gone leaves its links to its next reconcile. The Secret's
// event queues that behind the other copies that wait, so one update of a service account then serves them all.
func (j copyJob) linksLater(ctx context.Context) bool {
	return len(j.Resource.Spec.ServiceAccounts) > 0 && len(j.Siblings(ctx)) > 0
}

func (r *Reconciler) beginCopy(name types.NamespacedName) (end func()) {
	done := make(chan struct{})
	r.copying.Store(name, done)
	return func() {
		r.copying.Delete(name)
		close(done)
	}
}

// awaitCopy keeps an organization's deletion from overlooking a Secret that is being written under an earlier offer.
func (r *Reconciler) awaitCopy(ctx context.Context, name types.NamespacedName) error {
	if done, running := r.copying.Load(name); running {
		select {
		case <-done.(chan struct{}):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// unlinkOnceGone is for a resource that is not there. A Secret that is there all the same was left by an uninstall,
// or has been restored first, and keeps its links.
func unlinkOnceGone(ctx context.Context, secret delivery.Copy) error {
	if have, err := secret.Find(ctx); err != nil || have != nil {
		return err
	}
	return secret.Unlink(ctx)
}

func (r *Reconciler) gatherCopy(ctx context.Context, secret delivery.Copy) (job copyJob, err error) {
	job = copyJob{Copy: secret, offer: r.Offered(secret.Resource.Organization())}
	if secret.Resource.DeletionTimestamp == nil {
		job.invalid = problem.OfFields(api.ReasonInvalidSpec, secret.Resource.Validate())
	}
	if job.have, err = secret.Find(ctx); err != nil {
		return job, err
	}
	if job.owner, err = watch.Loader(r.cluster).LoadFor(ctx, secret.Resource); err != nil {
		return job, err
	}
	job.consent = tenancy.ConsentTo(job.owner, secret.Resource)
	if job.consent.Holder == nil && job.offer.Lacks(job.owner.Organization, secret.Resource.RobotName()) {
		job.consent.Answer = tenancy.Refused
	}
	if job.have != nil && job.consent.Answer == tenancy.Refused && mayBeNamesake(job.owner.Organization) {
		job.consent.Answer = tenancy.Undecided
	}
	return job, nil
}

// mayBeNamesake reports whether nothing shows yet that the organization is this resource's. It then has no say in the copies that an earlier one left.
func mayBeNamesake(org *api.QuayOrganization) bool {
	if !org.IsReference() {
		return org.Status.Ownership == ""
	}
	return org.Status.ObservedGeneration < 1 || org.Status.Condition(api.ConditionReady).Reason == api.ReasonAlreadyExists
}

func (r *Reconciler) serve(ctx context.Context, job copyJob) (status.Copy, error) {
	org := job.owner.Organization
	switch {
	case job.Resource.DeletionTimestamp != nil:
		return status.Copy{Delivered: job.delivered()}, r.finalizeCopy(ctx, job)
	case job.offer.Ended(org):
		return status.Copy{Problem: status.OrganizationMissing(job.Resource.Organization())}, removeCopy(ctx, job)
	case job.consent.Answer == tenancy.Refused:
		return r.withdraw(ctx, job)
	case job.invalid != nil && job.have == nil:
		return status.Copy{Delivered: job.delivered()}, nil
	}
	if err := r.holdCopy(ctx, job); err != nil {
		return status.Copy{Delivered: job.delivered()}, err
	}
	if job.consent.Answer == tenancy.Undecided {
		return keepCopy(ctx, job, tenancy.Token{})
	}
	token := job.offer.Token(org, job.consent.Holder, job.Resource.RobotName())
	if token.Unexamined {
		// Only the robot's own namespace gets here, and the next reconcile examines the robot.
		r.prompter.WakeForOutsider(job.owner.Name)
	}
	if token.Value == "" {
		return keepCopy(ctx, job, token)
	}
	return r.deliverCopy(ctx, job, token.Value)
}

// holdCopy gives the finalizer to a resource that has a Secret, or may get one. Only that tells its deletion from
// a restore in which the Secret comes back first.
func (r *Reconciler) holdCopy(ctx context.Context, job copyJob) error {
	if job.have == nil && job.consent.Answer != tenancy.Granted {
		return nil
	}
	if err := r.cluster.AddFinalizer(ctx, job.Resource, api.Finalizer); err != nil {
		return fmt.Errorf("setting the finalizer: %w", err)
	}
	return delivery.Disown(ctx, r.cluster, cluster.PullSecretKey(job.Name), func(types.UID) bool { return true })
}

// finalizeCopy takes away the Secret of a deleted resource, unless the operator is being uninstalled.
// A namespace that is being deleted takes the Secret along, and is never held up.
func (r *Reconciler) finalizeCopy(ctx context.Context, job copyJob) error {
	uninstalling, err := snapshot.Terminating(ctx, r.cluster.Live, cluster.CRDKind, "quaypullsecrets."+api.Group)
	if err != nil {
		return err
	}
	if terminating, err := snapshot.Terminating(ctx, r.cluster.Live, cluster.NamespaceKind, job.Name.Namespace); err != nil {
		return err
	} else if terminating {
		return r.cluster.RemoveFinalizers(ctx, job.Resource, api.Finalizer)
	}
	if !uninstalling {
		if err := removeCopy(ctx, job); err != nil {
			return err
		}
	}
	return shared.LetGo(ctx, r.cluster, cluster.PullSecretKey(job.Name), job.Resource)
}

func (r *Reconciler) deliverCopy(ctx context.Context, job copyJob, token string) (status.Copy, error) {
	writes := false
	err := job.Write(ctx, job.offer, token, func() error {
		if err := r.confirmer.Confirm(ctx, job.owner, job.Name.Namespace, job.consent.Holder); err != nil {
			return err
		}
		// The record comes first, so that no crash keeps the owner from hearing of a withdrawal.
		intended := *job.Resource
		intended.Status.DeliveredRobot, writes = job.Resource.RobotName(), true
		return r.cluster.SaveStatus(ctx, job.Resource, &intended)
	})
	if conflict, is := errors.AsType[*problem.Problem](err); is {
		return status.Copy{Problem: conflict, Delivered: job.delivered()}, job.Unlink(ctx)
	}
	if writes {
		// A mirror may sign in with this Secret, and the watches pass over the operator's own writes.
		r.prompter.WakeUsers(ctx, snapshot.KindSecret, cluster.Metadata(cluster.SecretKind, job.Name))
	}
	if err != nil {
		return status.Copy{Delivered: job.delivered()}, fmt.Errorf("writing Secret %q: %w", job.Name.Name, err)
	}
	if job.have == nil && job.linksLater(ctx) {
		return status.Copy{Delivered: true}, cluster.ErrOutdated
	}
	return status.Copy{Delivered: true}, job.Link(ctx)
}

// keepCopy leaves the Secret as it is, unless it is of a robot that the resource no longer asks for.
func keepCopy(ctx context.Context, job copyJob, token tenancy.Token) (status.Copy, error) {
	org, resource := job.owner.Organization, job.Resource
	result := status.Copy{Delivered: job.delivered(), Undecided: job.consent.Answer == tenancy.Undecided}
	switch {
	case org == nil || org.DeletionTimestamp != nil:
		result.Problem = status.OrganizationMissing(resource.Organization())
	case result.Undecided && (!result.Delivered || job.consent.Holder == nil && job.have == nil):
		result.Problem = status.NotShared(resource)
	case token.Refusal != nil:
		result.Problem = token.Refusal
	case !job.HoldsAskedRobot(job.have) || !status.Settled(resource):
		result.Problem = status.AwaitsToken(resource, org, cmp.Or[api.Resource](job.consent.Holder, org))
	}
	switch {
	case job.HoldsAskedRobot(job.have):
		return result, job.Link(ctx)
	case job.have == nil && job.consent.Answer == tenancy.Granted && delivery.LinksAhead(result.Problem.Reason):
		// A pod takes its account's links only when it is created, so they must not wait for Quay.
		return result, job.LinkAhead(ctx)
	default:
		return result, removeCopy(ctx, job)
	}
}

// withdraw tells the owner even if the Secret is gone already, since its token has been seen.
func (r *Reconciler) withdraw(ctx context.Context, job copyJob) (status.Copy, error) {
	if job.have != nil || job.delivered() {
		if err := r.confirmer.Confirm(ctx, job.owner, job.Name.Namespace, job.consent.Holder); err != nil {
			return status.Copy{Problem: status.NotShared(job.Resource), Delivered: job.delivered()}, err
		}
	}
	result, err := status.Copy{Problem: status.NotShared(job.Resource)}, removeCopy(ctx, job)
	org, robot := job.owner.Organization, item.Robot(job.Resource.RobotName())
	// A kept robot's token comes back to life if the robot is declared again.
	kept := job.owner.Inventory.IsKept(robot)
	if !job.delivered() || job.consent.Holder == nil {
		return result, err
	}
	result.Delivered = (job.consent.Rotates(org) || kept) && job.rotateAt.IsZero()
	switch {
	case result.Delivered && job.owner.Inventory.Has(robot):
		r.handover.add(job.owner.Name, job.Name, tenancy.Withdrawal{Ask: snapshot.Ask{Namespace: job.Name.Namespace, Robot: robot.Name}, At: time.Now()})
		r.prompter.WakeForOutsiders(job.owner.Name)
	case result.Delivered && job.have == nil:
		// The owner has been warned. A rotation follows only if the robot comes to be managed.
	case result.Delivered || !errors.Is(err, cluster.ErrOutdated):
		shared.Record(ctx, r.cluster, job.consent.Holder, status.ConsentWithdrawn(job.Resource, org, job.rotateAt, kept))
	}
	return result, err
}

func removeCopy(ctx context.Context, job copyJob) error {
	if err := job.Delete(ctx, job.have); err != nil {
		return err
	}
	if job.have != nil && job.linksLater(ctx) {
		return cluster.ErrOutdated
	}
	return job.Unlink(ctx)
}
