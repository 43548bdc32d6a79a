// Package ownership decides, by the marker, whether an organization is a resource's to change.
package ownership

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Claim is a resource's case for holding an organization.
type Claim struct {
	// Owner is <owner-id>/<namespace>/<name>.
	Owner string
	// Held is what the resource's status says.
	Held api.Ownership
	// Adopt is set by adoptionPolicy or by the Ansible operator's finalizer.
	Adopt        bool
	TakeOverFrom string
	// TookOver is set when the resource has held the organization under this TakeOverFrom before.
	TookOver bool
}

// ClaimOf returns the claim of a resource in the cluster that has this owner id.
func ClaimOf(org *api.QuayOrganization, ownerID string) Claim {
	return Claim{
		Owner:        ownerID + "/" + org.Namespace + "/" + org.Name,
		Held:         org.Status.Ownership,
		Adopt:        org.Spec.AdoptionPolicy == api.AdoptionAdopt || slices.Contains(org.Finalizers, api.AnsibleFinalizer),
		TakeOverFrom: org.Spec.TakeOverFrom,
		TookOver:     org.Spec.TakeOverFrom != "" && org.Spec.TakeOverFrom == org.Status.UsedTakeOverFrom,
	}
}

// Decide returns the marker that the organization is to carry, or why it must not be touched.
func Decide(claim Claim, name string, observed *model.Observed) (Marker, *problem.Problem) {
	adopted := Marker{Owner: claim.Owner, Adopted: true}
	if marker, ours := claim.Proven(observed); ours {
		return marker, nil
	}
	marker, marked := MarkerIn(observed)
	switch {
	case !observed.Exists:
		return Marker{Owner: claim.Owner}, nil
	case marked && marker.Owner != claim.Owner && marker.Owner == claim.TakeOverFrom && claim.TookOver:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q has been taken over by %q, and takeOverFrom works only once", name, marker.Owner).
			Advise("to take it back, remove takeOverFrom, apply that, and set it again")
	case marked && marker.Owner != claim.Owner && marker.Owner == claim.TakeOverFrom:
		return adopted, nil
	case marked && marker.Owner != claim.Owner:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q is owned by %q", name, marker.Owner).
			Advise("choose another name, or set takeOverFrom to that owner to take it over; to only have its robots' Secrets here, set mode: Reference")
	case claim.Adopt, !marked && (claim.Held == api.OwnershipCreated || claim.Held == api.OwnershipAdopted):
		return adopted, nil
	default:
		return Marker{}, problem.Stall(api.ReasonAlreadyExists, "organization %q already exists and is not managed by this resource", name).
			Advise("choose another name, or set adoptionPolicy: Adopt to take it on")
	}
}

// Proven reports whether Quay itself shows the organization to be the claimant's. Only then may it be deleted.
func (c Claim) Proven(observed *model.Observed) (Marker, bool) {
	if marker, marked := MarkerIn(observed); marked {
		return marker, marker.Owner == c.Owner && !marker.Released
	}
	// The reply to the creation was lost, or the operator stopped before marking.
	return Marker{Owner: c.Owner}, c.Held == api.OwnershipCreating && untouched(observed)
}

// untouched reports whether nothing seen so far tells the organization from one that the operator has just created.
func untouched(o *model.Observed) bool {
	owners := o.Teams[api.OwnersTeam]
	if owners == nil || len(o.Teams) != 1 || owners.MemberCount != 1 || len(owners.Members) > 0 && !owners.Members[o.Self].Joined {
		return false
	}
	return len(o.Robots)+len(o.Repositories)+len(o.DefaultPermissions)+len(o.Applications)+len(o.Prune) == 0
}

// DeletionPolicy returns what deleting a resource does to the organization as Quay shows it.
func (c Claim) DeletionPolicy(org *api.QuayOrganization, observed *model.Observed) api.DeletionPolicy {
	if marker, ours := c.Proven(observed); ours {
		return org.EffectiveDeletionPolicy(marker.Ownership())
	}
	return api.DeletionOrphan
}

// Contradicted reports whether the resource held the organization, and Quay no longer shows that.
func (c Claim) Contradicted(observed *model.Observed) bool {
	_, ours := c.Proven(observed)
	return !ours && (c.Held == api.OwnershipCreated || c.Held == api.OwnershipAdopted)
}
