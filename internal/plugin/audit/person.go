package audit

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// Membership is the Access.Repository of a place in a team, whose Role is the team's. Quay does not allow it as a name.
const Membership = "(team)"

// Person is whom an audit is about. One of the fields may be empty.
type Person struct {
	// Account is a user's or a robot's name in Quay, and Email an address that invitations may have gone to.
	Account, Email string
}

func (p Person) has(access Access) bool {
	switch access.Type {
	case "user", "robot":
		return access.Name == p.Account
	case "email":
		return strings.EqualFold(access.Name, p.Email)
	default:
		return false
	}
}

// Reach lists one person's teams, even those that give nothing yet, and then that person's access.
func Reach(name string, observed *model.Observed, person Person) Report {
	for robot, twin := range observed.Twins {
		if person.Account == api.RobotUsername(name, twin.Name) {
			person.Account = api.RobotUsername(name, robot)
		}
	}
	report := Organization(name, observed)
	var memberships []Access
	for _, team := range observed.Teams {
		memberships = append(memberships, throughTeam(team, Access{Repository: Membership, Role: team.Role})...)
	}
	slices.SortFunc(memberships, func(a, b Access) int {
		return slices.Compare([]string{a.Team, a.Type, a.Name}, []string{b.Team, b.Type, b.Name})
	})
	memberships = slices.Collect(where(slices.Values(memberships), person.has))
	report.Access = slices.Values(slices.AppendSeq(memberships, where(report.Access, person.has)))
	return report
}
