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
	Home
	// Owner is <owner-id>/<namespace>/<name>.
	Owner string
	// Held is what the resource's status says.
	Held api.Ownership
	// ClaimedHere is set if status shows that the resource has written the marker from this cluster.
	ClaimedHere bool
	// Adopt is set by adoptionPolicy or by the Ansible operator's finalizer.
	Adopt        bool
	TakeOverFrom string
	// TookOver is set when the resource has held the organization under this TakeOverFrom before.
	TookOver bool
	// Borrows is set if the credentials are a connection's, and MayInherit if that allows Adoption.
	Borrows, MayInherit bool
	// Assigned is set if the connection gives the organization to the resource's namespace.
	Assigned bool
}

// ClaimOf returns the claim of a resource that has credentials of its own.
func ClaimOf(org *api.QuayOrganization, home Home) Claim {
	return Claim{
		Home:         home,
		Owner:        home.OwnerID + "/" + org.Namespace + "/" + org.Name,
		Held:         org.Status.Ownership,
		ClaimedHere:  org.Status.ClusterUID != "" && org.Status.ClusterUID == home.UID,
		Adopt:        org.Spec.AdoptionPolicy == api.AdoptionAdopt || slices.Contains(org.Finalizers, api.AnsibleFinalizer),
		TakeOverFrom: org.Spec.TakeOverFrom,
		TookOver:     org.Spec.TakeOverFrom != "" && org.Spec.TakeOverFrom == org.Status.UsedTakeOverFrom,
	}
}

// Decide returns the marker that the organization is to carry, or why it must not be touched.
func Decide(claim Claim, name string, observed *model.Observed) (Marker, *problem.Problem) {
	if marker, ours := claim.Proven(observed); ours {
		return marker, nil
	}
	marker, marked := MarkerIn(observed)
	foreign := marked && !claim.NamedBy(marker)
	switch _, moves := claim.MovesFrom(observed); {
	case !observed.Exists:
		return claim.marker(false), nil
	case moves:
		return claim.marker(true), nil
	case foreign && marker.Owner == claim.TakeOverFrom && claim.TookOver:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q has been taken over by %q, and takeOverFrom works only once", name, marker.Owner).
			Advise("to take it back, remove takeOverFrom, apply that, and set it again")
	case foreign && marker.Owner == claim.TakeOverFrom:
		return claim.marker(true), nil
	case foreign && marker.Owner == claim.Owner:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q is owned by %q in another cluster that has the same owner ID", name, marker.Owner).
			Advise("give each cluster its own owner ID; to take the organization back, set takeOverFrom to that owner")
	case foreign:
		return Marker{}, problem.Stall(api.ReasonOwnedElsewhere, "organization %q is owned by %q", name, marker.Owner).
			Advise("choose another name, or set takeOverFrom to that owner to take it over; to only have its robots' Secrets here, set mode: Reference")
	case marked && !marker.Released:
		return Marker{}, claim.onlyANamesake(name)
	case claim.Adopt, !marked && claim.inStatus():
		return claim.marker(true), nil
	default:
		return Marker{}, problem.Stall(api.ReasonAlreadyExists, "organization %q already exists and is not managed by this resource", name).
			Advise("choose another name, or set adoptionPolicy: Adopt to take it on")
	}
}

// CheckReference refuses a reference to what an earlier namespace of the same name has left behind in this cluster.
func (c Claim) CheckReference(name string, observed *model.Observed) *problem.Problem {
	marker, _ := MarkerIn(observed)
	_, theirs := splitOwner(marker.Owner)
	if _, ours := splitOwner(c.Owner); c.wrote(marker) && theirs == ours && c.inherits(marker) && !c.MayInherit {
		return c.onlyANamesake(name)
	}
	return nil
}

func (c Claim) onlyANamesake(name string) *problem.Problem {
	return problem.Stall(api.ReasonAlreadyExists, "organization %q already exists, and may have belonged to an earlier namespace or cluster of the same name", name).
		Advise("choose another name; if the organization is yours, ask for it in spec.assignments of the QuayConnection, or for Adoption in spec.allow")
}

// Proven reports whether Quay itself shows the organization to be the claimant's, and returns the marker that it is to carry.
func (c Claim) Proven(observed *model.Observed) (Marker, bool) {
	marker, marked := MarkerIn(observed)
	if !marked {
		// The reply to the creation was lost, or the operator stopped before marking.
		return c.marker(false), c.Held == api.OwnershipCreating && untouched(observed)
	}
	adopted := marker.Adopted || c.ofAnotherCluster(marker) || c.inherits(marker)
	return c.marker(adopted), c.NamedBy(marker) && !marker.Released && (!c.inherits(marker) || c.MayInherit)
}

// NamedBy reports whether a marker has the resource's name, and no other cluster has taken it from the resource.
func (c Claim) NamedBy(marker Marker) bool {
	if c.wrote(marker) {
		return model.SameResource(marker.Owner, c.Owner)
	}
	return marker.Owner == c.Owner && !c.ClaimedHere
}

// inherits reports whether a resource with borrowed credentials has nothing but its name to show for a marker.
func (c Claim) inherits(marker Marker) bool {
	return c.Borrows && !c.inStatus() && (marker.ClusterUID != c.UID || marker.NamespaceUID != c.NamespaceUID)
}

func (c Claim) ofAnotherCluster(marker Marker) bool {
	return marker.ClusterUID != "" && marker.ClusterUID != c.UID
}

func (c Claim) inStatus() bool {
	return c.Held == api.OwnershipCreated || c.Held == api.OwnershipAdopted
}

func (c Claim) marker(adopted bool) Marker {
	return Marker{Owner: c.Owner, Adopted: adopted, ClusterUID: c.UID, NamespaceUID: c.NamespaceUID}
}

// untouched reports whether nothing seen so far tells the organization from one that the operator has just created.
func untouched(o *model.Observed) bool {
	owners := o.Teams[api.OwnersTeam]
	if owners == nil || len(o.Teams) != 1 || owners.MemberCount != 1 || len(owners.Members) > 0 && !owners.Members[o.Self].Joined {
		return false
	}
	return len(o.Robots)+len(o.Repositories)+len(o.DefaultPermissions)+len(o.Applications)+len(o.Prune) == 0
}

// Holds reports whether the organization is the claimant's, and not one that it has yet to take from another cluster.
func (c Claim) Holds(observed *model.Observed) bool {
	found, _ := MarkerIn(observed)
	_, ours := c.Proven(observed)
	return ours && !c.ofAnotherCluster(found)
}

// DeletionPolicy returns what deleting a resource does to the organization as Quay shows it.
func (c Claim) DeletionPolicy(org *api.QuayOrganization, observed *model.Observed) api.DeletionPolicy {
	if marker, _ := c.Proven(observed); c.Holds(observed) {
		return org.EffectiveDeletionPolicy(marker.Ownership())
	}
	return api.DeletionOrphan
}

// Contradicted reports whether the resource held the organization, and Quay no longer shows that.
func (c Claim) Contradicted(observed *model.Observed) bool {
	_, ours := c.Proven(observed)
	return !ours && c.inStatus()
}
