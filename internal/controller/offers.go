package controller

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// offers holds each organization's tokens for its QuayPullSecrets, which therefore never ask Quay.
// Only the organization's own reconcile writes its entry.
type offers struct{ byName sync.Map }

func (o *offers) of(org types.NamespacedName) tenancy.Offer {
	stored, _ := o.byName.Load(org)
	offer, _ := stored.(tenancy.Offer)
	return offer
}

// offer replaces an organization's offer, and wakes the QuayPullSecrets whose robot is affected.
func (o *Operator) offer(ctx context.Context, org types.NamespacedName, next tenancy.Offer) {
	earlier := o.offers.of(org)
	if next.Empty() {
		next = tenancy.Offer{}
		o.offers.byName.Delete(org)
	} else {
		o.offers.byName.Store(org, next)
	}
	for _, request := range o.pullSecretsOf(ctx, org, func(robot string) bool { return !earlier.SameFor(robot, next) }) {
		o.pullSecrets.wake(request.NamespacedName)
	}
}

// reviseOffer drops the tokens that were read under other specs, before a reconcile waits for Quay.
func (o *Operator) reviseOffer(ctx context.Context, union *tenancy.Union) {
	o.offer(ctx, union.Name, o.offers.of(union.Name).Under(union))
}

// retractOffer drops all tokens after a refusal, such as that of an organization which is now someone else's. They outlast an outage.
func (o *Operator) retractOffer(ctx context.Context, result status.Result, ending error) {
	if refusal, is := errors.AsType[*problem.Problem](ending); is && !refusal.Transient && (result.Outcome == nil || !result.Outcome.Marked) {
		o.offer(ctx, result.Name, tenancy.Offer{})
	}
}

// withdrawCopies takes away all copies of an organization that is gone from Quay. Once its resource is gone too, nothing
// could tell that from an orphaning. A copy that cannot be deleted holds the resource up for no longer than OrphanAfter.
func (o *Operator) withdrawCopies(ctx context.Context, org *api.QuayOrganization) error {
	name := client.ObjectKeyFromObject(org)
	o.offer(ctx, name, tenancy.EndedOffer(org))
	pullSecrets, err := snapshot.PullSecretsOf(ctx, o.cluster, name)
	if err != nil {
		return err
	}
	var running errgroup.Group
	running.SetLimit(pullSecretWorkers)
	for _, pullSecret := range pullSecrets {
		running.Go(func() error {
			// The links and the status are left to its own reconcile, so that a consumer cannot hold this one up.
			secret := delivery.Copy{Cluster: o.cluster, Name: client.ObjectKeyFromObject(pullSecret), Resource: pullSecret}
			defer o.lockCopy(secret.Name)()
			have, err := secret.Find(ctx)
			return cmp.Or(err, secret.Delete(ctx, have))
		})
	}
	if err = running.Wait(); err != nil && ctx.Err() == nil && time.Since(org.DeletionTimestamp.Time) > o.options.OrphanAfter {
		log.FromContext(ctx).Error(err, "A QuayPullSecret may keep its Secret, so that the organization's resource can go")
		return nil
	}
	return err
}

// pullSecretsOf returns an organization's QuayPullSecrets for some of its robots. Each namespace's first comes before
// any namespace's second, so that one with thousands does not delay the others.
func (o *Operator) pullSecretsOf(ctx context.Context, org types.NamespacedName, concerns func(robot string) bool) []reconcile.Request {
	pullSecrets, err := snapshot.PullSecretsOf(ctx, o.cluster, org)
	if err != nil {
		log.FromContext(ctx).Error(err, "A change does not reach the organization's QuayPullSecrets")
	}
	var requests []reconcile.Request
	counts, ranks := map[string]int{}, map[reconcile.Request]int{}
	for _, pullSecret := range pullSecrets {
		if request := (reconcile.Request{NamespacedName: client.ObjectKeyFromObject(pullSecret)}); concerns(pullSecret.RobotName()) {
			counts[request.Namespace]++
			requests, ranks[request] = append(requests, request), counts[request.Namespace]
		}
	}
	slices.SortFunc(requests, func(a, b reconcile.Request) int { return cmp.Compare(ranks[a], ranks[b]) })
	return requests
}
