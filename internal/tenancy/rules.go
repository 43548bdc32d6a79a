package tenancy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

func notAllowed(faults field.ErrorList) *plan.Problem {
	return plan.Stall(api.ReasonNotAllowed, "%s", describe(faults))
}

func (u *Union) allows(privilege api.Privilege) bool {
	return u.Connection == nil || slices.Contains(u.Connection.Spec.Allow, privilege)
}

// audit collects the fields that ask for more than a connection allows.
type audit struct {
	*Union
	faults field.ErrorList
}

func (a *audit) need(privilege api.Privilege, path *field.Path, asked bool) {
	if asked && !a.allows(privilege) {
		a.faults = append(a.faults, field.Forbidden(path, fmt.Sprintf("needs %s in spec.allow of QuayConnection %q", privilege, a.Connection.Name)))
	}
}

// CheckNamespace returns why an organization may not use a connection at all, if it may not.
func CheckNamespace(org *api.QuayOrganization, connection *api.QuayConnection, namespaceLabels map[string]string) *plan.Problem {
	name := org.OrganizationName()
	if !selects(connection.Spec.NamespaceSelector, namespaceLabels) {
		return plan.Stall(api.ReasonNotAllowed, "spec.connectionRef: namespaceSelector of QuayConnection %q does not select namespace %q", connection.Name, org.Namespace)
	}
	// Quay takes "_" in a name for a wildcard, which reaches other organizations' robots.
	own := name == org.Namespace || strings.HasPrefix(name, org.Namespace+".") && !strings.Contains(name, "_")
	if !own && connection.Spec.OrganizationNames != api.NamesAny {
		return plan.Stall(api.ReasonNotAllowed, `spec.quayOrgName: organizationNames of QuayConnection %q allows only %q or "%s.<suffix>" without "_", not %q`,
			connection.Name, org.Namespace, org.Namespace, name)
	}
	return nil
}

func (u *Union) checkOrganization() *plan.Problem {
	org, spec := u.Organization, field.NewPath("spec")
	if u.Connection == nil {
		return nil
	}
	if problem := CheckNamespace(org, u.Connection, u.NamespaceLabels(org.Namespace)); problem != nil {
		return problem
	}
	if faults := u.Connection.Validate(); len(faults) > 0 {
		return plan.Stall(api.ReasonNotAllowed, "spec.connectionRef: QuayConnection %q is not valid: %s", u.Connection.Name, describe(faults))
	}
	a := audit{Union: u}
	a.need(api.AllowAdoption, spec.Child("adoptionPolicy"), org.Spec.AdoptionPolicy == api.AdoptionAdopt)
	a.need(api.AllowAdoption, spec.Child("takeOverFrom"), org.Spec.TakeOverFrom != "")
	a.need(api.AllowAdoption, field.NewPath("metadata", "finalizers").Key(api.AnsibleFinalizer), slices.Contains(org.Finalizers, api.AnsibleFinalizer))
	if faults := slices.Concat(a.faults, u.exceeds(u.own)); len(faults) > 0 {
		return notAllowed(faults)
	}
	return nil
}

// exceeds returns the fields of a declaration that the connection does not allow.
func (u *Union) exceeds(d api.Declaration) field.ErrorList {
	a, spec := audit{Union: u}, field.NewPath("spec")
	if u.Connection == nil {
		return nil
	}
	a.need(api.AllowUsers, spec.Child("quayUsers"), len(d.QuayUsers) > 0)
	a.need(api.AllowQuota, spec.Child("quayQuota"), d.QuayQuota != nil)
	a.need(api.AllowOutboundConnections, spec.Child("quayProxyCache"), d.QuayProxyCache != nil)
	a.need(api.AllowOutboundConnections, spec.Child("quayMirror"), d.QuayMirror != nil)
	a.need(api.AllowPublicRepositories, spec.Child("quayMirror", "visibility"), d.QuayMirror != nil && d.QuayMirror.Visibility == api.VisibilityPublic)
	a.teams(d, nil)
	for i, grant := range d.QuayDefaultPerms {
		a.need(api.AllowAdminAccess, d.Path("quayDefaultPerms", i).Child("role"), grant.Role == api.RoleAdmin)
	}
	for i := range d.QuayRepositories {
		a.repository(&d.QuayRepositories[i], d.Path("quayRepositories", i))
	}
	return a.faults
}

func (a *audit) teams(d api.Declaration, observed *plan.Observed) {
	for i, team := range d.QuayTeams {
		role := roleAtStake(team, observed, a.Inventory.Has(plan.TeamKey(team.Name)))
		a.need(api.AllowAdminAccess, d.Path("quayTeams", i).Child("role"), role == api.TeamAdmin || role == api.TeamCreator)
		a.need(api.AllowTeamSync, d.Path("quayTeams", i).Child("sync"), team.Sync != nil)
	}
}

func (a *audit) repository(repo *api.Repository, path *field.Path) {
	a.need(api.AllowPublicRepositories, path.Child("visibility"), repo.Visibility == api.VisibilityPublic)
	a.need(api.AllowOutboundConnections, path.Child("mirror"), repo.Mirror != nil)
	for i, grant := range repo.Perms {
		a.need(api.AllowAdminAccess, path.Child("perms").Index(i).Child("role"), grant.Role == api.RoleAdmin)
	}
	for i, notification := range repo.Notifications {
		a.need(api.AllowOutboundConnections, path.Child("notifications").Index(i).Child("method"), notification.Method != api.NotifyInQuay)
	}
}

// roleAtStake returns the highest role that declaring a team gives control over. That includes its role in
// Quay, unless the spec is lowering a team that it manages and that the operator's user does not depend on.
func roleAtStake(team api.Team, observed *plan.Observed, managed bool) api.TeamRole {
	if team.Name == api.OwnersTeam {
		return api.TeamAdmin
	}
	if observed == nil || observed.Teams[team.Name] == nil || team.Role == api.TeamAdmin {
		return team.Role
	}
	have := observed.Teams[team.Name]
	if have.Role == string(api.TeamMember) || managed && team.Role != "" && !have.Members[observed.Self].Joined {
		return team.Role
	}
	return api.TeamRole(have.Role)
}

// Admit applies the rules that depend on what is in Quay. It returns the organization's own refusal, or
// whether refusing a part has changed what must be known about the organization, so that it must be observed again.
func (u *Union) Admit(observed *plan.Observed, owner string) (reobserve bool, refusal *plan.Problem) {
	if faults := u.exceedsIn(observed, owner, u.own); len(faults) > 0 {
		return false, notAllowed(faults)
	}
	wasActive, refused := map[*Part]bool{}, false
	for _, part := range u.Parts {
		if wasActive[part] = part.Active; !part.Active {
			continue
		}
		if faults := append(part.overreaches(observed), u.exceedsIn(observed, owner, part.declaration)...); len(faults) > 0 {
			part.refusal, refused = notAllowed(faults), true
		}
	}
	if !refused {
		return false, nil
	}
	u.resolve()
	return slices.ContainsFunc(u.Parts, func(part *Part) bool {
		// An item that nobody declares any more may go, which takes a look at its tags or at the mirror first.
		dropped := wasActive[part] && !part.Active && u.Desired.Fates[part.Key] != plan.FateFrozen
		return part.Active && !wasActive[part] || part.Leaving || dropped && (u.Inventory.Has(part.Key) || u.Desired.RemoveUnmanaged)
	}), nil
}

func (u *Union) exceedsIn(observed *plan.Observed, owner string, d api.Declaration) field.ErrorList {
	a := audit{Union: u}
	if u.Connection == nil {
		return nil
	}
	a.teams(d, observed)
	for i, robot := range d.QuayRobots {
		have := observed.Robots[robot.Name]
		if have != nil && u.Desired.OwnTokensOnly && u.Desired.UsesToken(robot) && !have.CreatedFor(owner, u.Inventory) {
			a.faults = append(a.faults, field.Forbidden(d.Path("quayRobots", i).Child("name"), fmt.Sprintf(
				"robot %q was not created by this organization's resources, so secret, federations and rotation need %s in spec.allow of QuayConnection %q",
				robot.Name, api.AllowAdoption, u.Connection.Name)))
		}
	}
	return a.faults
}
