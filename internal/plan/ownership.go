package plan

import (
	"fmt"
	"regexp"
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
func Decide(claim Claim, name string, observed *Observed) (Marker, *problem.Problem) {
	adopted := Marker{Owner: claim.Owner, Adopted: true}
	if marker, ours := claim.Proven(observed); ours {
		return marker, nil
	}
	marker, marked := observed.Marker()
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

// Marker says who holds an organization. It is kept in the description of api.MarkerTeam.
type Marker struct {
	// Owner is <owner-id>/<namespace>/<name>.
	Owner string
	// Adopted is set unless the owner created the organization.
	Adopted bool
	// Released is set once the owner is gone and no successor may take its place unasked.
	Released bool
}

// Only the bracket is read, so the sentence may change, and later releases may add fields at the bracket's end.
var markerShape = regexp.MustCompile(`\[owner=(\S+) origin=(created|adopted) state=(held|released)(?: [^\]]*)?\]`)

// ParseMarker reads a marker team's description.
func ParseMarker(description string) (Marker, bool) {
	fields := markerShape.FindStringSubmatch(description)
	if fields == nil {
		return Marker{}, false
	}
	return Marker{Owner: fields[1], Adopted: fields[2] == "adopted", Released: fields[3] == "released"}, true
}

// String returns the description for the marker team.
func (m Marker) String() string {
	sentence, origin, state := "This organization is managed from Kubernetes: change it there, and keep this team.", "created", "held"
	if m.Adopted {
		origin = "adopted"
	}
	if m.Released {
		sentence, state = "This organization was managed from a Kubernetes namespace that has been deleted.", "released"
	}
	return fmt.Sprintf("%s [owner=%s origin=%s state=%s]", sentence, m.Owner, origin, state)
}

// Ownership returns how the marker's owner holds the organization.
func (m Marker) Ownership() api.Ownership {
	if m.Adopted {
		return api.OwnershipAdopted
	}
	return api.OwnershipCreated
}

// Marker returns the organization's marker, if it has one.
func (o *Observed) Marker() (Marker, bool) {
	if team := o.Teams[api.MarkerTeam]; team != nil {
		return ParseMarker(team.Description)
	}
	return Marker{}, false
}
