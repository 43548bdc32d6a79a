package tenancy

import (
	"cmp"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// maxTokenBytes bounds what a host can have the operator keep in memory. Quay's tokens have 64.
const maxTokenBytes = 256

// Offer is the tokens that a reconcile has read for an organization, with the specs that it checked them against.
// It holds secrets, and is never changed. The zero Offer has no tokens.
type Offer struct {
	// Name is the organization's in Quay, and Registries are the names of that Quay.
	Name       string
	Registries []string

	organization, connection snapshot.SpecVersion
	robots                   map[string]offered
	// gone holds the robots that QuayPullSecrets ask for, and that are known to be deleted or given up.
	gone map[string]bool
	// ended is set once the organization is gone from Quay.
	ended bool
}

type offered struct {
	holder snapshot.SpecVersion
	// account is the short name that goes with the token.
	account string
	Token
}

// Token is what an Offer has for one robot.
type Token struct {
	// Value is empty unless it may be handed out.
	Value string
	// Refusal says why the connection does not allow that.
	Refusal *problem.Problem
	// Unexamined is set if nobody had asked for it, so that it is not known whom the robot was created for.
	Unexamined bool
}

func (u *Union) connectionVersion() snapshot.SpecVersion {
	return snapshot.VersionOf(cmp.Or(u.Connection, &api.QuayConnection{}))
}

// Shares reports whether a QuayPullSecret could be given a robot's token: it has shareWith, or its own namespace asks.
func (u *Union) Shares(robot api.Robot) bool {
	return robot.ShareWith != nil || u.Asks[snapshot.Ask{Namespace: u.HolderOf(item.Robot(robot.Name)).GetNamespace(), Robot: robot.Name}]
}

// Offer returns the tokens of the declared robots. It needs only the outcome's Tokens and Inventory.Tokens.
func (u *Union) Offer(outcome *action.Outcome, registries []string, ended func(item.Key) bool) Offer {
	offer := Offer{Name: u.Desired.Name, Registries: registries, organization: snapshot.VersionOf(u.Organization), connection: u.connectionVersion(), robots: map[string]offered{}, gone: map[string]bool{}}
	for ask := range u.Asks {
		if ended(item.Robot(ask.Robot)) {
			offer.gone[ask.Robot] = true
		}
	}
	for _, robot := range u.Desired.QuayRobots {
		entry := offered{holder: snapshot.VersionOf(u.HolderOf(item.Robot(robot.Name))), account: outcome.Inventory.Account(robot.Name)}
		switch token := outcome.Tokens[robot.Name]; {
		case token == "" || len(token) > maxTokenBytes:
			continue
		case u.forRobot(robot.Name).allows(api.AllowAdoption) || u.MayHandOut(outcome.Inventory.Tokens[robot.Name], token):
			entry.Value = token
		case u.Shares(robot):
			entry.Refusal = u.ForeignRobot(robot.Name)
		default:
			entry.Unexamined = true
		}
		offer.robots[robot.Name] = entry
	}
	return offer
}

// ForeignRobot is the refusal of a QuayPullSecret whose robot was found in Quay.
func (u *Union) ForeignRobot(robot string) *problem.Problem {
	return problem.Stall(api.ReasonNotAllowed, "spec.robot: robot %q was not created by its organization's resources, so its token needs %s in spec.allow of QuayConnection %q",
		robot, api.AllowAdoption, u.Connection.Name)
}

// EndedOffer is the offer of an organization that is gone from Quay.
func EndedOffer(org *api.QuayOrganization) Offer {
	return Offer{organization: snapshot.VersionOf(org), ended: true}
}

// Ended reports whether this organization has given up all its copies.
func (o Offer) Ended(org *api.QuayOrganization) bool {
	return o.ended && org != nil && o.organization.UID == org.UID
}

// Lacks reports whether a robot was found to be gone, under this very spec of the organization.
func (o Offer) Lacks(org *api.QuayOrganization, robot string) bool {
	return o.gone[robot] && org != nil && o.organization == snapshot.VersionOf(org)
}

// Under returns what is left of an offer now that the resources are as in this union.
func (o Offer) Under(u *Union) Offer {
	if u.Organization == nil || u.Problem != nil || o.organization != snapshot.VersionOf(u.Organization) || o.connection != u.connectionVersion() {
		return Offer{}
	}
	o.robots = maps.Clone(o.robots)
	maps.DeleteFunc(o.robots, func(robot string, entry offered) bool {
		return snapshot.VersionOf(u.HolderOf(item.Robot(robot))) != entry.holder
	})
	return o
}

// Updated returns the offer with the tokens of a later one, which may have only some of them.
func (o Offer) Updated(later Offer) Offer {
	if o.organization == later.organization && o.connection == later.connection {
		robots := map[string]offered{}
		maps.Copy(robots, o.robots)
		maps.Copy(robots, later.robots)
		later.robots, later.gone = robots, o.gone
	}
	return later
}

// Empty reports whether there is nothing to remember.
func (o Offer) Empty() bool { return len(o.robots)+len(o.gone) == 0 && !o.ended }

// Token returns a robot's token, if it was read under exactly these specs.
func (o Offer) Token(org *api.QuayOrganization, holder api.Resource, robot string) Token {
	if entry := o.robots[robot]; o.organization == snapshot.VersionOf(org) && entry.holder == snapshot.VersionOf(holder) {
		return entry.Token
	}
	return Token{}
}

// Username returns the one that goes with a robot's token.
func (o Offer) Username(robot string) string {
	return api.RobotUsername(o.Name, cmp.Or(o.robots[robot].account, robot))
}

// SameFor reports whether two offers mean the same for the copies of a robot.
func (o Offer) SameFor(robot string, other Offer) bool {
	a, b := o.robots[robot], other.robots[robot]
	return o.organization == other.organization && o.ended == other.ended && o.gone[robot] == other.gone[robot] && slices.Equal(o.Registries, other.Registries) &&
		a.holder == b.holder && a.Value == b.Value && a.Unexamined == b.Unexamined
}
