// Package naming keeps a name that is a robot's or a team's from silently going to a user. Anyone may have signed up under that name.
package naming

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Taken holds the robots and teams that an organization's resources declare or refer to.
type Taken map[item.Key]bool

// TakenBy returns those of canonical contents, and the team that every organization has.
func TakenBy(all ...*api.Contents) Taken {
	taken := Taken{item.Team(api.OwnersTeam): true}
	for _, contents := range all {
		for key := range item.Roots(contents) {
			taken.Add(key)
		}
		item.EachDeclared(contents, func(declared item.Declared) { taken.Add(declared.Names.Key()) })
	}
	return taken
}

// Add notes an item if it is a robot or a team, or else the one that it is a grant for.
func (t Taken) Add(key item.Key) {
	if key.Kind == api.KindGrant {
		key = item.ParseGrantee(key.Name).Key()
	}
	if key.Kind == api.KindRobot || key.Kind == api.KindTeam {
		t[key] = true
	}
}

// rivals returns the other kinds that a name may mean. A directory ignores case, and no team can be meant as its own member.
func (t Taken) rivals(name, memberOf string) (rivals []api.GranteeType) {
	if t[item.Robot(strings.ToLower(name))] {
		rivals = append(rivals, api.GranteeRobot)
	}
	if t[item.Team(strings.ToLower(name))] && !strings.EqualFold(name, memberOf) {
		rivals = append(rivals, api.GranteeTeam)
	}
	return rivals
}

// Clash is a bare name that may mean another kind.
type Clash struct {
	api.BareName
	// Problem says what to write.
	Problem *problem.Problem
}

// Clashes returns those of a resource. org is empty if the organization's name is not known.
func (t Taken) Clashes(org string, declaration api.Declaration) (clashes []Clash) {
	for _, bare := range declaration.BareNames {
		memberOf := ""
		if bare.Kind == api.KindMember {
			memberOf = bare.Of
		}
		if rivals := t.rivals(bare.Name, memberOf); len(rivals) > 0 {
			cause := problem.Stall(api.ReasonPartiallyApplied, "%q would mean a user, but is also the name of a %s", bare.Name, rivals[0])
			clashes = append(clashes, Clash{bare, cause.Advise(problem.Advice(spellings(cmp.Or(org, "ORGANIZATION"), bare, rivals)))})
		}
	}
	return clashes
}

func spellings(org string, bare api.BareName, rivals []api.GranteeType) string {
	robot, user := api.RobotUsername(org, strings.ToLower(bare.Name)), api.UserPrefix+bare.Name
	switch {
	case bare.IsCreator:
		return fmt.Sprintf("only a user can be the creator, so drop it, or write %s for the user", user)
	case bare.Kind == api.KindMember && rivals[0] == api.GranteeRobot:
		return fmt.Sprintf("write %s for the robot, or %s for the user", robot, user)
	case bare.Kind == api.KindMember:
		return fmt.Sprintf("a team cannot be a member, so list its members, or write %s for the user", user)
	}
	advice := "write "
	if slices.Contains(rivals, api.GranteeRobot) {
		advice += fmt.Sprintf("type: robot (or the name %s) for the robot, ", robot)
	}
	if slices.Contains(rivals, api.GranteeTeam) {
		advice += "type: team for the team, "
	}
	return advice + "or type: user for the user"
}

// Spell marks the users whose names are taken, in contents as a person would write them.
func (t Taken) Spell(contents *api.Contents) {
	mark := func(name *string, memberOf string) {
		if len(t.rivals(*name, memberOf)) > 0 {
			*name = api.UserPrefix + *name
		}
	}
	give := func(grant *api.Permission) {
		if grant.Type == "" && len(t.rivals(grant.Name, "")) > 0 {
			grant.Type = api.GranteeUser
		}
	}
	for _, team := range contents.QuayTeams {
		for i := range team.Members {
			mark(&team.Members[i], team.Name)
		}
	}
	for i := range contents.QuayDefaultPerms {
		give(&contents.QuayDefaultPerms[i].Permission)
		mark(&contents.QuayDefaultPerms[i].Creator, "")
	}
	for i := range contents.QuayRepositories {
		for j := range contents.QuayRepositories[i].Perms {
			give(&contents.QuayRepositories[i].Perms[j])
		}
	}
}
