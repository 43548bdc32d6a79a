package preview

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// claimant returns the claim that the operator would make for a union.
type claimant func(*tenancy.Union) ownership.Claim

// claimant works out where the operator would find the resource. What the cluster does not tell is taken from the marker, if that may be the resource's.
func (p *previewer) claimant(ctx context.Context, org *api.QuayOrganization, marker ownership.Marker) claimant {
	home := ownership.Home{
		Cluster:      ownership.Cluster{OwnerID: p.OwnerID, UID: cmp.Or(p.uidOf(ctx, metav1.NamespaceSystem), org.Status.ClusterUID)},
		NamespaceUID: p.uidOf(ctx, org.Namespace),
	}
	namesake, assumed := strings.HasSuffix(marker.Owner, "/"+p.key.String()), false
	switch {
	case p.OwnerID != "":
	case p.Cluster == nil:
		namesake = namesake || org.Namespace == p.GuessedNamespace && strings.HasSuffix(marker.Owner, "/"+org.Name)
		if assumed = namesake && marker.Owner != org.Spec.TakeOverFrom && !org.IsReference(); assumed {
			p.note("the marker names the owner %s, and this plan assumes that is this resource; give --owner-id to check", marker.Owner)
		}
	case namesake && (org.Status.Ownership != "" || home.UID != "" && home.UID == marker.ClusterUID):
		assumed = true
	default:
		// Whoever may not read the UID gets a refusal that names the marker's owner, and can give --owner-id.
		home.OwnerID = home.UID
	}
	if assumed || home.Marked(marker) {
		home.UID, home.NamespaceUID = cmp.Or(home.UID, marker.ClusterUID), cmp.Or(home.NamespaceUID, marker.NamespaceUID)
	}
	return func(union *tenancy.Union) ownership.Claim {
		claim := union.Claim(home)
		if assumed {
			claim.Owner, claim.OwnerID = marker.Owner, marker.OwnerID()
		} else if claim.Assigned && p.Cluster == nil && p.OwnerID == "" && marker.Owner != "" && marker.Owner != org.Spec.TakeOverFrom {
			p.note("the marker names the owner %s, and this plan assumes that is in this cluster; give --owner-id to check", marker.Owner)
			claim = union.Claim(ownership.Home{Cluster: ownership.Cluster{OwnerID: marker.OwnerID(), UID: marker.ClusterUID}})
		}
		return claim
	}
}

// recordMove shows that an assignment takes the organization from another namespace, which the operator does before it plans.
func (p *previewer) recordMove(seen observe.Observation) {
	for _, move := range seen.Claim.Warnings(seen.Observed) {
		key := item.Key{Kind: api.KindOrganization, Name: p.Organization}
		p.recordChanges([]*action.Change{{Verb: item.Update, Key: key, Detail: move.Detail, Loss: item.LossCredential}}, false)
	}
}

// uidOf returns that of a namespace, or nothing if it cannot be read.
func (p *previewer) uidOf(ctx context.Context, name string) string {
	var namespace corev1.Namespace
	if p.Cluster != nil {
		_ = p.Cluster.Get(ctx, client.ObjectKey{Name: name}, &namespace)
	}
	return string(namespace.UID)
}
