package tenancy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// userName matches what members could take for a user. Any other name would pass for a robot's, or fit no route of Quay's.
var userName = regexp.MustCompile(`^([A-Za-z0-9._@'-]|[^\x00-\x7f]){2,255}$`)

var tooManyPeople = problem.Stall(api.ReasonPartiallyApplied, "with the people of membersFrom, the organization would have more than %d items, so nobody new is added", api.MaxItems).
	Advise("name fewer roles and groups, or use sync")

// enrol turns each team's membersFrom into members. room is how many items the organization can still take.
func (u *Union) enrol(room int) {
	desired := u.Desired
	desired.Rosters, desired.Baseline.QuayTeams = map[string]*model.Roster{}, slices.Clone(desired.Baseline.QuayTeams)
	for i := range desired.QuayTeams {
		team := &desired.QuayTeams[i]
		if len(team.MembersFrom) == 0 || team.Expired(u.Time) {
			continue
		}
		roster := u.rosterOf(*team)
		if roster.People.Len() > room {
			roster.Problems = append(roster.Problems, tooManyPeople)
			for name := range roster.People {
				if !u.Inventory.Has(item.Member(team.Name, u.accounts.Of(name))) {
					roster.People.Delete(name)
				}
			}
		}
		room = max(room-roster.People.Len(), 0)
		// Only a list that is not nil is exact.
		team.Members, desired.Rosters[team.Name] = append(sets.List(roster.People), team.Members...), roster
		if at := slices.IndexFunc(desired.Baseline.QuayTeams, func(imposed api.Team) bool { return imposed.Name == team.Name }); at >= 0 {
			desired.Baseline.QuayTeams[at] = *team
		}
	}
}

// rosterOf returns whom a team's membersFrom adds to its members.
func (u *Union) rosterOf(team api.Team) *model.Roster {
	roster, sources := &model.Roster{People: sets.New[string]()}, snapshot.SourcesOf(u.HolderOf(item.Team(team.Name)).GetNamespace(), team)
	groups := sets.New[string]()
	for _, ref := range sources {
		u.take(roster, ref)
		groups.Insert(u.Sources[ref].Groups...)
	}
	for _, name := range sets.List(groups) {
		switch ref := snapshot.GroupNamed(name); {
		case !u.in(u.HolderOf(item.Team(team.Name)).GetNamespace()).allows(api.AllowTeamSync):
			// Refusing the whole resource would keep everyone in the team, bound or not.
			roster.Problems = append(roster.Problems, problem.Stall(api.ReasonNotAllowed, "a RoleBinding names group %.255q, whose people need %s in spec.allow of QuayConnection %q",
				name, api.AllowTeamSync, u.Connection.Name))
		case meta.IsNoMatchError(u.Sources[ref].Err):
			roster.Warnings = append(roster.Warnings, fmt.Sprintf("a RoleBinding names group %.255q, whose people this cluster does not list", name))
		default:
			u.take(roster, ref)
		}
	}
	for _, name := range sets.List(roster.People) {
		if !userName.MatchString(name) {
			roster.People.Delete(name)
			roster.Warnings = append(roster.Warnings, fmt.Sprintf("%.255q is left out, because no user of Quay can have that name", name))
		}
	}
	roster.People.Delete(team.Members...)
	return roster
}

// take adds the users of one role or Group.
func (u *Union) take(roster *model.Roster, ref snapshot.Reference) {
	found, read := u.Sources[ref]
	source := fmt.Sprintf("group %.255q", ref.Name)
	if ref.Kind == snapshot.KindRole {
		source = fmt.Sprintf("the RoleBindings of %q in namespace %q", ref.Name, ref.Namespace)
	}
	roster.People.Insert(found.Users...)
	roster.Incomplete = roster.Incomplete || !read || found.Err != nil
	switch {
	case found.Missing:
		roster.Warnings = append(roster.Warnings, source+" does not exist, and counts as empty")
	case meta.IsNoMatchError(found.Err):
		roster.Problems = append(roster.Problems, problem.Stall(api.ReasonUnsupported, "%s needs OpenShift's Group API, which this cluster lacks, so the team loses no user", source).
			Advise("drop it from membersFrom"))
	case u.Skipped[ref] != nil, errors.Is(found.Err, snapshot.ErrTerminating):
		roster.Warnings = append(roster.Warnings, fmt.Sprintf("%s could not be read (%v), so no change is planned for those people, and no user's removal", source, found.Err))
	case found.Err != nil:
		roster.Problems = append(roster.Problems, problem.Retry("%s could not be read (%v), so the team loses no user", source, found.Err))
	}
}

// mayBeInBaselineGroup reports whether an account of this name would get into one of the baseline's teams through a Group.
func (u *Union) mayBeInBaselineGroup(username string) bool {
	return slices.ContainsFunc(snapshot.SourcesOf("", u.Policy.Baseline.QuayTeams...), func(ref snapshot.Reference) bool {
		group := u.Sources[ref]
		unknown := group.Err != nil && u.Skipped[ref] == nil && !u.Inventory.Has(item.User(username))
		return unknown || slices.Contains(group.Users, username)
	})
}
