package tenancy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/setting"
)

func notAllowed(faults field.ErrorList) *problem.Problem {
	return problem.OfFields(api.ReasonNotAllowed, faults)
}

func isNotAllowed(refusal *problem.Problem) bool {
	return refusal != nil && refusal.Reason == api.ReasonNotAllowed
}

// NotAllowed reports whether the organization asks for more than its connection allows.
func (u *Union) NotAllowed() bool { return isNotAllowed(u.Problem) }

// audit collects the fields that ask for more than a connection allows.
type audit struct {
	*Union
	faults  field.ErrorList
	lacking []api.Privilege
}

func (a *audit) need(privilege api.Privilege, path *field.Path, asked bool) {
	if asked && !a.allows(privilege) {
		a.lacking = append(a.lacking, privilege)
		needed, lesser := privilege, ""
		if privilege == api.AllowCreateRepositories {
			needed, lesser = api.AllowAdminAccess, ", or only "+string(privilege)
		}
		a.faults = append(a.faults, field.Forbidden(path, fmt.Sprintf("needs %s in spec.allow of QuayConnection %q%s", needed, a.Connection.Name, lesser)))
	}
}

// checkOrganization returns the organization's own declaration, or why it cannot be applied.
func (u *Union) checkOrganization() (declaration, *problem.Problem) {
	org := u.Organization
	if org == nil {
		return declaration{}, nil
	} else if org.Spec.Suspend {
		return declaration{}, problem.Stall(api.ReasonSuspended, "spec.suspend is true, so nothing is read or changed")
	}
	own, faults := org.Canonical()
	setting.Restore(&own.Contents, u.Inventory)
	a := audit{Union: u}
	a.claim(org)
	refusal := cmp.Or(u.CredentialsProblem(), problem.OfFields(api.ReasonInvalidSpec, faults), notAllowed(append(a.faults, u.exceeds(own)...)))
	return declaration{Declaration: own, rotations: rotationRequests(org, own, robotsToRotate(org)...)}, refusal
}

// CredentialsProblem says why the organization may not use the credentials that it names, if it may not.
func (u *Union) CredentialsProblem() *problem.Problem {
	return cmp.Or(u.ConnectionProblem, u.AssignedAway(), u.checkConnection())
}

func (a *audit) adoption(org *api.QuayOrganization) {
	spec := field.NewPath("spec")
	a.need(api.AllowAdoption, spec.Child("adoptionPolicy"), org.Spec.AdoptionPolicy == api.AdoptionAdopt)
	a.need(api.AllowAdoption, spec.Child("takeOverFrom"), org.Spec.TakeOverFrom != "")
	a.need(api.AllowAdoption, field.NewPath("metadata", "finalizers").Key(api.AnsibleFinalizer), slices.Contains(org.Finalizers, api.AnsibleFinalizer))
}

// OwnsName reports whether a namespace may have an organization's name without organizationNames: Any.
func OwnsName(namespace, name string) bool {
	// Quay takes "_" in a name for a wildcard, which reaches other organizations' robots.
	return name == namespace || strings.HasPrefix(name, namespace+".") && !strings.Contains(name, "_")
}

// checkConnection returns why the organization may not use its connection at all, if it may not.
func (u *Union) checkConnection() *problem.Problem {
	if u.Connection == nil {
		return nil
	}
	name, namespace, rules := u.Organization.OrganizationName(), u.Name.Namespace, u.Connection.Spec
	if !u.Selects(rules.NamespaceSelector, namespace) {
		return problem.Stall(api.ReasonNotAllowed, "spec.connectionRef: namespaceSelector of QuayConnection %q does not select namespace %q", u.Connection.Name, namespace)
	}
	if !OwnsName(namespace, name) && rules.OrganizationNames != api.NamesAny && u.assignment == nil {
		return problem.Stall(api.ReasonNotAllowed, `spec.quayOrgName: organizationNames of QuayConnection %q allows only %q or "%s.<suffix>" without "_", not %q`,
			u.Connection.Name, namespace, namespace, name)
	}
	if invalid := notAllowed(u.Connection.Validate()); invalid != nil {
		return invalid.About("spec.connectionRef: QuayConnection %q is not valid", u.Connection.Name)
	}
	return nil
}

// exceeds returns the fields of a declaration that the connection does not allow.
func (u *Union) exceeds(d api.Declaration) field.ErrorList {
	a := audit{Union: u}
	if u.Connection != nil {
		a.contents(d)
	}
	return a.faults
}

func (a *audit) contents(d api.Declaration) {
	spec := field.NewPath("spec")
	a.need(api.AllowUsers, spec.Child("quayUsers"), len(d.QuayUsers) > 0)
	a.need(api.AllowQuota, spec.Child("quayQuota"), d.QuayQuota != nil)
	a.need(api.AllowPublicRepositories, spec.Child("quayMirror", "visibility"), d.QuayMirror != nil && d.QuayMirror.Visibility == api.VisibilityPublic)
	a.teams(d, nil)
	for i, team := range d.QuayTeams {
		a.access(team.Access, d.Path("quayTeams", i))
	}
	for i, robot := range d.QuayRobots {
		a.access(robot.Access, d.Path("quayRobots", i))
	}
	for i, grant := range d.QuayDefaultPerms {
		a.need(api.AllowAdminAccess, d.Path("quayDefaultPerms", i).Child("role"), grant.Role == api.RoleAdmin)
	}
	for i, rule := range d.QuayRepositoryPerms {
		a.need(api.AllowAdminAccess, d.Path("quayRepositoryPerms", i).Child("role"), rule.Role == api.RoleAdmin)
	}
	parents := map[string]*field.Path{"": spec}
	for i := range d.QuayRepositories {
		repo, path := &d.QuayRepositories[i], d.Path("quayRepositories", i)
		parents[repo.Name] = path
		a.repository(repo, path)
	}
	item.EachDeclared(&d.Contents, func(item item.Declared) {
		if item.Outbound != "" {
			a.need(api.AllowOutboundConnections, parents[item.Key.Of].Child(item.Outbound), true)
		}
	})
}

func (a *audit) teams(d api.Declaration, observed *model.Observed) {
	for i, team := range d.QuayTeams {
		if a.reserved[team.Name] != nil {
			continue // That entry alone is refused.
		}
		role := roleAtStake(team, observed, a.Inventory.Has(item.Team(team.Name)))
		a.need(api.AllowAdminAccess, d.Path("quayTeams", i).Child("role"), role == api.TeamAdmin)
		a.need(api.AllowCreateRepositories, d.Path("quayTeams", i).Child("role"), role == api.TeamCreator && !a.allows(api.AllowAdminAccess))
		a.need(api.AllowTeamSync, d.Path("quayTeams", i).Child("sync"), team.Sync != nil)
		for j, from := range team.MembersFrom {
			a.need(api.AllowTeamSync, d.Path("quayTeams", i).Child("membersFrom").Index(j).Child("group"), from.Group != "")
		}
	}
}

func (a *audit) access(entries []api.Access, owner *field.Path) {
	for i, access := range entries {
		a.need(api.AllowAdminAccess, owner.Child("access").Index(i).Child("role"), access.Role == api.RoleAdmin)
	}
}

func (a *audit) repository(repo *api.Repository, path *field.Path) {
	a.need(api.AllowPublicRepositories, path.Child("visibility"), repo.Visibility == api.VisibilityPublic)
	for i, grant := range repo.Perms {
		a.need(api.AllowAdminAccess, path.Child("perms").Index(i).Child("role"), grant.Role == api.RoleAdmin)
	}
}

// roleAtStake returns the highest role that declaring a team gives control over. That includes its role in
// Quay, unless the spec is lowering a team that it manages and that the operator's user does not depend on.
func roleAtStake(team api.Team, observed *model.Observed, managed bool) api.TeamRole {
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

// Review applies the rules that depend on what is in Quay. It also reports whether a refusal has changed what must
// be known about the organization, so that it must be observed again.
func (u *Union) Review(observed *model.Observed, owner string) (reviewed *Union, reobserve bool) {
	next := *u
	next.Verdicts, next.Problem = slices.Clone(u.Verdicts), notAllowed(u.exceedsIn(observed, owner, u.own))
	refused := next.Problem != nil
	for i, v := range u.Verdicts {
		if v.inForce() {
			next.Verdicts[i].refusal = notAllowed(append(v.overreaches(observed), u.in(v.Attachment.GetNamespace()).exceedsIn(observed, owner, v.declaration)...))
			refused = refused || next.Verdicts[i].refusal != nil
		}
	}
	if !refused {
		return u, false
	}
	reviewed = next.resolved()
	for i, v := range reviewed.Verdicts {
		// An item that nobody declares any more may go, which takes a look at its tags or at the mirror first.
		// Under Remove, a frozen one is read for the teams that it needs.
		dropped := u.Verdicts[i].Active && !v.Active && (u.Desired.RemoveUnmanaged || u.Inventory.Has(v.Item) && reviewed.Desired.Fates[v.Item] != item.FateFrozen)
		reobserve = reobserve || dropped || v.Leaving || v.Active && !u.Verdicts[i].Active
	}
	return reviewed, reobserve
}

// inForce reports whether an attachment is about to have an effect in Quay, by its spec or by its deletion.
func (v *Verdict) inForce() bool { return v.refusal == nil && (v.Active || v.Leaving) }

func (u *Union) exceedsIn(observed *model.Observed, owner string, d declaration) field.ErrorList {
	a := audit{Union: u}
	a.teams(d.Declaration, observed)
	for i, robot := range d.QuayRobots {
		if d.usesToken(robot) && u.Unproven(robot.Name, observed, owner) {
			a.faults = append(a.faults, field.Forbidden(d.Path("quayRobots", i).Child("name"), fmt.Sprintf(
				"robot %q was not created by this organization's resources, so secret, federations and rotation need %s in spec.allow of QuayConnection %q",
				robot.Name, api.AllowAdoption, u.Connection.Name)))
		}
	}
	return a.faults
}

// UnprovenRobots returns the robots whose token would be refused to a spec or a QuayPullSecret, unless their metadata shows that they were created for the owner.
func (u *Union) UnprovenRobots(observed *model.Observed, owner string) (names []string) {
	declarations := []declaration{u.own}
	for _, v := range u.Verdicts {
		if v.inForce() {
			declarations = append(declarations, v.declaration)
		}
	}
	for _, d := range declarations {
		for _, robot := range d.QuayRobots {
			if (d.usesToken(robot) || u.Shares(robot)) && u.Unproven(robot.Name, observed, owner) {
				names = append(names, robot.Name)
			}
		}
	}
	return names
}

// usesToken reports whether a spec hands out a robot's token, gives another way to one, or replaces it.
func (d declaration) usesToken(robot api.Robot) bool {
	return robot.Secret != nil || len(robot.Federations) > 0 || robot.RotateEvery != "" || d.rotations[robot.Name] != ""
}

// Unproven reports whether a robot is someone else's, and the connection does not allow using its token.
func (u *Union) Unproven(robot string, observed *model.Observed, owner string) bool {
	have := observed.Robots[robot]
	return have != nil && !observed.IsUnknown(item.Robot(robot)) && !u.forRobot(robot).allows(api.AllowAdoption) && !have.CreatedFor(owner, u.Inventory)
}

// MayHandOut reports whether a token may go into a Secret that no spec asks for any more: it must be the one
// that the inventory knows, of a robot whose token the resources may have.
func (u *Union) MayHandOut(record api.RobotStatus, token string) bool {
	return record.TokenFingerprint == item.Digest(token) && (record.Created || u.forRobot(record.Name).allows(api.AllowAdoption))
}
