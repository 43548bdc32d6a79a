package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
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
}

// ClaimOf returns the claim of a resource in the cluster that has this owner id.
func ClaimOf(org *api.QuayOrganization, ownerID string) Claim {
	return Claim{
		Owner:        ownerID + "/" + org.Namespace + "/" + org.Name,
		Held:         org.Status.Ownership,
		Adopt:        org.Spec.AdoptionPolicy == api.AdoptionAdopt || slices.Contains(org.Finalizers, api.AnsibleFinalizer),
		TakeOverFrom: org.Spec.TakeOverFrom,
	}
}

// Decide returns the marker that the organization is to carry, or why it must not be touched.
func Decide(claim Claim, name string, observed *Observed) (Marker, *problem.Problem) {
	adopted := Marker{Owner: claim.Owner, Adopted: true}
	if marker, ours := claim.Proven(observed); ours {
		return marker, nil
	}
	marker, marked := observed.Marker()
	switch {
	case !observed.Exists:
		return Marker{Owner: claim.Owner}, nil
	case marked && marker.Owner != claim.Owner && marker.Owner == claim.TakeOverFrom:
		return adopted, nil
	case marked && marker.Owner != claim.Owner:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q is owned by %q", name, marker.Owner).
			Advise("choose another name, or set takeOverFrom to that owner to take it over")
	case claim.Adopt, !marked && (claim.Held == api.OwnershipCreated || claim.Held == api.OwnershipAdopted):
		return adopted, nil
	default:
		return Marker{}, problem.Stall(api.ReasonAlreadyExists, "organization %q already exists and is not managed by this resource", name).
			Advise("choose another name, or set adoptionPolicy: Adopt to take it on")
	}
}

// Proven reports whether Quay itself shows the organization to be the claimant's. Only then may it be deleted.
func (c Claim) Proven(observed *Observed) (Marker, bool) {
	if marker, marked := observed.Marker(); marked {
		return marker, marker.Owner == c.Owner && !marker.Released
	}
	// The reply to the creation was lost, or the operator stopped before marking.
	return Marker{Owner: c.Owner}, c.Held == api.OwnershipCreating && observed.untouched()
}

// untouched reports whether nothing seen so far tells the organization from one that the operator has just created.
func (o *Observed) untouched() bool {
	owners := o.Teams[api.OwnersTeam]
	if owners == nil || len(o.Teams) != 1 || owners.MemberCount != 1 || len(owners.Members) > 0 && !owners.Members[o.Self].Joined {
		return false
	}
	return len(o.Robots)+len(o.Repositories)+len(o.DefaultPermissions)+len(o.Applications)+len(o.Prune) == 0
}
