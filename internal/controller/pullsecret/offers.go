package pullsecret

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// Offered returns what an organization's last reconcile has left for its QuayPullSecrets.
func (r *Reconciler) Offered(org types.NamespacedName) tenancy.Offer {
	stored, _ := r.offers.Load(org)
	offer, _ := stored.(tenancy.Offer)
	return offer
}

// Offer replaces an organization's offer, and wakes the QuayPullSecrets whose robot is affected.
func (r *Reconciler) Offer(ctx context.Context, org types.NamespacedName, next tenancy.Offer) {
	earlier := r.Offered(org)
	if next.Empty() {
		next = tenancy.Offer{}
		r.offers.Delete(org)
	} else {
		r.offers.Store(org, next)
	}
	for _, request := range r.pullSecretsOf(ctx, org, func(robot string) bool { return !earlier.SameFor(robot, next) }) {
		r.waker.Wake(request.NamespacedName)
	}
}

// WithdrawCopies takes away all copies of an organization that is gone from Quay, or is another namespace's. Once its resource is gone too, nothing
// could tell that from an orphaning. A copy that cannot be deleted holds the resource up for no longer than OrphanAfter.
func (r *Reconciler) WithdrawCopies(ctx context.Context, org *api.QuayOrganization) error {
	name := client.ObjectKeyFromObject(org)
	r.Offer(ctx, name, tenancy.EndedOffer(org))
	pullSecrets, err := snapshot.PullSecretsOf(ctx, r.cluster, name)
	if err != nil {
		return err
	}
	var running errgroup.Group
	running.SetLimit(pullSecretWorkers)
	for _, pullSecret := range pullSecrets {
		running.Go(func() error {
			// The links and the status are left to its own reconcile, so that a consumer cannot hold this one up.
			secret := delivery.Copy{Cluster: r.cluster, Name: client.ObjectKeyFromObject(pullSecret), Resource: pullSecret}
			if err := r.awaitCopy(ctx, secret.Name); err != nil {
				return err
			}
			have, err := secret.Find(ctx)
			return cmp.Or(err, secret.Delete(ctx, have))
		})
	}
	if err = running.Wait(); err != nil && ctx.Err() == nil && org.DeletionTimestamp != nil && time.Since(org.DeletionTimestamp.Time) > r.orphanAfter {
		log.FromContext(ctx).Error(err, "A QuayPullSecret may keep its Secret, so that the organization's resource can go")
		return nil
	}
	return err
}

// pullSecretsOf returns an organization's QuayPullSecrets for some of its robots. Each namespace's first comes before
// any namespace's second, so that one with thousands does not delay the others.
func (r *Reconciler) pullSecretsOf(ctx context.Context, org types.NamespacedName, concerns func(robot string) bool) []reconcile.Request {
	pullSecrets, err := snapshot.PullSecretsOf(ctx, r.cluster, org)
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
