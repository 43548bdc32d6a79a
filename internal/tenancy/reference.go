package tenancy

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// claim checks how a resource comes by its organization. A reference takes nothing on, whatever the owner's fields say.
func (a *audit) claim(org *api.QuayOrganization) {
	if org.IsReference() {
		a.need(api.AllowReference, field.NewPath("spec", "mode"), true)
	} else {
		a.adoption(org)
	}
}

// Claim returns the organization's claim, under the rules of its connection.
func (u *Union) Claim(home ownership.Home) ownership.Claim {
	claim := ownership.ClaimOf(u.Organization, home)
	claim.Borrows, claim.MayInherit, claim.Assigned = u.Connection != nil, u.allows(api.AllowAdoption), u.assignment != nil
	return claim
}

// CheckReferenced returns why the observed organization may not be referred to, if it may not.
func (u *Union) CheckReferenced(claim ownership.Claim, observed *model.Observed) *problem.Problem {
	if marker, _ := ownership.MarkerIn(observed); marker.Released && u.Connection != nil {
		return problem.Stall(api.ReasonNotAllowed, "spec.mode: organization %q is archived, or its namespace has been deleted, so QuayConnection %q hands out none of its tokens",
			u.Desired.Name, u.Connection.Name).Advise("have a resource adopt the organization first")
	}
	return claim.CheckReference(u.Desired.Name, observed)
}

// WantsToken reports whether a robot's token is to go into a Secret, of its own resource or of a QuayPullSecret.
func (u *Union) WantsToken(robot api.Robot) bool { return robot.Secret != nil || u.Shares(robot) }

// ReferencedOriginMatters reports whether a reference may have only the tokens of robots that an operator has created.
func (u *Union) ReferencedOriginMatters() bool { return !u.allows(api.AllowAdoption) }

// HandMadeRobot is the refusal of a referenced robot that no operator has created.
func (u *Union) HandMadeRobot() *problem.Problem {
	return problem.Stall(api.ReasonNotAllowed, "spec.quayRobots: this robot was not created by an operator, so its token needs %s in spec.allow of QuayConnection %q", api.AllowAdoption, u.Connection.Name)
}
