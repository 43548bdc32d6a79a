package tenancy

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// assignmentIn returns a connection's entry for the organization, or nil.
func (u *Union) assignmentIn(connection *api.QuayConnection) *api.Assignment {
	if connection == nil {
		return nil
	}
	name, all := u.Organization.OrganizationName(), connection.Spec.Assignments
	if at := slices.IndexFunc(all, func(entry api.Assignment) bool { return entry.Organization == name }); at >= 0 {
		return &all[at]
	}
	return nil
}

// ownAssignment returns the entry by which the resource's connection gives the organization to its namespace, or nil.
func (u *Union) ownAssignment() *api.Assignment {
	if entry := u.assignmentIn(u.Connection); entry != nil && entry.Namespace == u.Name.Namespace {
		return entry
	}
	return nil
}

// AssignedAway is the refusal of a resource that borrows credentials for an organization which any connection of its Quay gives to another namespace.
func (u *Union) AssignedAway() *problem.Problem {
	if u.Connection == nil {
		return nil
	}
	for _, connection := range append([]*api.QuayConnection{u.Connection}, u.HostConnections...) {
		if entry := u.assignmentIn(connection); entry != nil && entry.Namespace != u.Name.Namespace {
			return problem.Stall(api.ReasonNotAllowed, "spec.quayOrgName: assignments of QuayConnection %q gives organization %q to another namespace, so this resource changes nothing and has no Secrets",
				connection.Name, entry.Organization).Advise("delete this resource, or ask the platform team for the organization")
		}
	}
	return nil
}

// in returns the union with the rules for the resources of a namespace. An assignment gives nothing to those that attach from another.
func (u *Union) in(namespace string) *Union {
	if u.assignment == nil || namespace == u.Name.Namespace {
		return u
	}
	unassigned := *u
	unassigned.assignment = nil
	return &unassigned
}

// forRobot is in for the namespace that declares a robot.
func (u *Union) forRobot(robot string) *Union {
	return u.in(u.HolderOf(item.Robot(robot)).GetNamespace())
}

func (u *Union) allows(privilege api.Privilege) bool {
	return u.allowsEverywhere(privilege) || u.assignment != nil && (privilege == api.AllowAdoption || slices.Contains(u.assignment.Allow, privilege))
}

func (u *Union) allowsEverywhere(privilege api.Privilege) bool {
	return u.Connection == nil || slices.Contains(u.Connection.Spec.Allow, privilege)
}
