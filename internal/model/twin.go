package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Twin is the second account of a robot, which lets two logins work at once. An observation shows the two as one robot,
// with the token that is in use and the access that either has.
type Twin struct {
	quayclient.Robot
	// InUse is set while its login is the current one. Quay keeps that as its membership of the marker's team.
	InUse bool
	// SpareToken is that of whichever account is not in use.
	SpareToken string
	// Holdings has what each of the two accounts has itself, by short name.
	Holdings map[string]*Holdings
}

// Holdings is the access of one account, apart from default permissions.
type Holdings struct {
	Teams       map[string]bool
	Grants      map[string]api.Role
	Federations []quayclient.Federation
}

// TwinField is the entry of a twin's metadata that identifies its robot. A spec can give a robot any name and description, but no metadata.
const TwinField = "twinOf"

// TwinSuffix follows a robot's name in that of its twin, before any number that makes it unique.
const TwinSuffix = "-twin"

const twinPrefix = "Second login, kept by the operator, of the robot "

// TwinDescription is that of a robot's twin. Unlike metadata, the list of robots shows it.
func TwinDescription(robot string) string { return fmt.Sprintf("%s%.200s", twinPrefix, robot) }

// MayBeTwin reports whether it is worth reading the robot's metadata.
func (r *Robot) MayBeTwin() bool { return strings.HasPrefix(r.Description, twinPrefix) }

// Identity is the value of TwinField for a robot. One that is made later under its name has another.
func Identity(robot quayclient.Robot) string {
	return fmt.Sprint(robot.Name, " ", robot.Created.Unix())
}

// IsStrayTwin reports whether a robot is the twin of one that somebody has deleted.
func (o *Observed) IsStrayTwin(name string) bool {
	return o.Robots[name] != nil && o.Robots[name].Metadata[TwinField] != ""
}

// IsTwin reports whether a name is that of a twin, stray or not.
func (o *Observed) IsTwin(name string) bool {
	for _, twin := range o.Twins {
		if twin.Name == name {
			return true
		}
	}
	return o.IsStrayTwin(name)
}

// Pair makes a robot of the observation the twin of another.
func (o *Observed) Pair(robot string, account quayclient.Robot) {
	twin := &Twin{Robot: account, InUse: slices.Contains(account.Teams, api.MarkerTeam), SpareToken: account.Token, Holdings: map[string]*Holdings{}}
	for _, name := range []string{robot, twin.Name} {
		twin.Holdings[name] = &Holdings{Teams: map[string]bool{}, Grants: map[string]api.Role{}}
	}
	if have := o.Robots[robot]; have != nil {
		have.LastAccessed = slices.MaxFunc([]time.Time{have.LastAccessed, twin.LastAccessed}, time.Time.Compare)
		if twin.InUse {
			have.Token, twin.SpareToken = twin.Token, have.Token
		}
	}
	o.Twins[robot] = twin
	delete(o.Robots, twin.Name)
}

// Accounts returns the short names of the account that is in use, and of the spare one.
func (t *Twin) Accounts(robot string) (inUse, spare string) {
	if t.InUse {
		return t.Name, robot
	}
	return robot, t.Name
}

// Describe has a robot's record say which accounts it has. The twin may be nil.
func (t *Twin) Describe(record api.RobotStatus) api.RobotStatus {
	if record.Twin, record.TwinInUse = "", false; t != nil {
		record.Twin, record.TwinInUse = t.Name, t.InUse
	}
	return record
}

// Overlaps reports whether the spare account still has the token that a record knows as the old one. The twin may be nil.
func (t *Twin) Overlaps(record api.RobotStatus) bool {
	return t != nil && record.Overlap.TokenFingerprint == item.Digest(t.SpareToken)
}

// FoldTwins gives each robot the access of its twin, and leaves no other trace of that. It is called once, when all has been read.
func (o *Observed) FoldTwins(org string) {
	o.Listed.DefaultPermissions = o.DefaultPermissions
	robots := map[string]string{}
	for robot, twin := range o.Twins {
		robots[api.RobotUsername(org, twin.Name)] = api.RobotUsername(org, robot)
		o.foldMembers(org, robot, twin)
		o.foldGrants(robot, twin)
		if have := o.Robots[robot]; have != nil {
			twin.Holdings[robot].Federations = slices.Clone(have.Federations)
			for _, federation := range twin.Holdings[twin.Name].Federations {
				if !slices.Contains(have.Federations, federation) {
					have.Federations = append(have.Federations, federation)
				}
			}
		}
	}
	if len(robots) > 0 {
		o.foldDefaultPermissions(robots)
	}
}

func (o *Observed) foldMembers(org, robot string, twin *Twin) {
	own, other := api.RobotUsername(org, robot), api.RobotUsername(org, twin.Name)
	for name, team := range o.Teams {
		twin.Holdings[robot].Teams[name], twin.Holdings[twin.Name].Teams[name] = team.Members[own].Joined, team.Members[other].Joined
		if team.Members[other].Joined && name != api.MarkerTeam {
			team.Members[own] = team.Members[other]
		}
		delete(team.Members, other)
	}
}

func (o *Observed) foldGrants(robot string, twin *Twin) {
	own, other := item.Grantee{Type: api.GranteeRobot, Name: robot}, item.Grantee{Type: api.GranteeRobot, Name: twin.Name}
	for name, repo := range o.Repositories {
		if role, granted := repo.Grants[own]; granted {
			twin.Holdings[robot].Grants[name] = role
		}
		if role, granted := repo.Grants[other]; granted {
			twin.Holdings[twin.Name].Grants[name], repo.Grants[own] = role, item.HigherRole(repo.Grants[own], role)
			delete(repo.Grants, other)
		}
	}
}

// foldDefaultPermissions takes the username of each twin's robot, by the twin's. Either may be the grantee, or the creator.
func (o *Observed) foldDefaultPermissions(robots map[string]string) {
	var copies []quayclient.DefaultPermission
	o.DefaultPermissions, o.DefaultCopies = nil, map[string][]quayclient.DefaultPermission{}
	for _, listed := range o.Listed.DefaultPermissions {
		if robots[listed.Name]+robots[listed.Creator] != "" {
			copies = append(copies, listed)
		} else {
			o.DefaultPermissions, o.DefaultCopies[listed.ID] = append(o.DefaultPermissions, listed), []quayclient.DefaultPermission{listed}
		}
	}
	for _, listed := range copies {
		folded := listed
		folded.Name, folded.Creator = cmp.Or(robots[listed.Name], listed.Name), cmp.Or(robots[listed.Creator], listed.Creator)
		at := -1
		// Quay allows namesakes, and a copy belongs to the one with its role if there is one.
		for i, have := range o.DefaultPermissions {
			if have.Name == folded.Name && have.Creator == folded.Creator && have.Kind == folded.Kind && (at < 0 || have.Role == folded.Role) {
				at = i
			}
		}
		if at < 0 {
			at, o.DefaultPermissions = len(o.DefaultPermissions), append(o.DefaultPermissions, folded)
		}
		shown := &o.DefaultPermissions[at]
		shown.Role, o.DefaultCopies[shown.ID] = string(item.HigherRole(api.Role(shown.Role), api.Role(listed.Role))), append(o.DefaultCopies[shown.ID], listed)
	}
}

// CopiesOf returns the entries in Quay that an observed default permission stands for.
func (o *Observed) CopiesOf(permission quayclient.DefaultPermission) []quayclient.DefaultPermission {
	if copies, folded := o.DefaultCopies[permission.ID]; folded {
		return copies
	}
	return []quayclient.DefaultPermission{permission}
}

func readFederations(ctx context.Context, client *quayclient.Client, org, robot string, into *Observed) (err error) {
	into.Robots[robot].Federations, err = client.GetRobotFederations(ctx, org, robot)
	if twin := into.Twins[robot]; twin != nil && err == nil {
		twin.Holdings[twin.Name].Federations, err = client.GetRobotFederations(ctx, org, twin.Name)
	}
	return err
}
