package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Observed is an organization as it was read from Quay. Outside the core (teams with their members,
// robots, repositories with their grants, default permissions), only Desired.Scopes are filled in.
type Observed struct {
	// Self is the user that the operator acts as.
	Self   string
	Config quayclient.Config

	// Partial is set if the organization is too large to read. What is missing may then be in Quay all the same.
	Partial bool

	Exists               bool
	Email                string
	TagExpirationSeconds int64

	Teams        map[string]*Team
	Robots       map[string]*Robot
	Repositories map[string]*Repository
	// ForeignRobots belong to other organizations, yet Quay would delete them with this one.
	ForeignRobots      []string
	DefaultPermissions []quayclient.DefaultPermission

	// Users holds the declared users that exist. Email is read only where it is managed.
	Users        map[string]quayclient.User
	Applications []quayclient.Application
	Policies
	Quota              *quayclient.Quota
	QuotaNotifications []quayclient.Notification
	ProxyCache         *quayclient.ProxyCache
	Mirror             *quayclient.OrganizationMirror

	Listed Listed

	// Unreadable holds the scopes that Quay has no route for, and the users that the operator may not read.
	Unreadable map[Key]*problem.Problem
}

// Listed is what no plan needs of the replies, but a later read is compared with.
type Listed struct {
	Quotas []quayclient.Quota
	// People are the members and the collaborators.
	People []quayclient.Member
	// WithTags is set if the repositories say whether they hold tags.
	WithTags bool
}

// Policies are the tag policies of an organization or a repository.
type Policies struct {
	Prune        []quayclient.PrunePolicy
	Immutability []quayclient.ImmutabilityPolicy
}

// Team is an observed team.
type Team struct {
	quayclient.Team
	// Members is keyed by username.
	Members map[string]Membership
	// InvitedAddresses counts the invitations that name only an e-mail address.
	InvitedAddresses map[string]int
	Sync             *quayclient.TeamSync
}

// Membership is a place in a team, or an offer of one.
type Membership struct {
	Joined      bool
	Invitations int
}

// Robot is an observed robot.
type Robot struct {
	quayclient.Robot
	Federations []quayclient.Federation
}

// Repository is an observed repository.
type Repository struct {
	quayclient.Repository
	// Grants has an empty role for a user whose role makes no difference to the plan.
	Grants map[Grantee]api.Role
	Policies
	Notifications []quayclient.Notification
	Mirror        *quayclient.RepositoryMirror
}

// NewObserved returns the observation of an organization that does not exist.
func NewObserved(self string, config quayclient.Config) *Observed {
	return &Observed{
		Self: self, Config: config,
		Teams: map[string]*Team{}, Robots: map[string]*Robot{}, Repositories: map[string]*Repository{},
		Users: map[string]quayclient.User{}, Unreadable: map[Key]*problem.Problem{},
	}
}

// Has reports whether a team, robot or repository exists.
func (o *Observed) Has(item Key) bool {
	switch item.Kind {
	case api.KindTeam:
		return o.Teams[item.Name] != nil
	case api.KindRobot:
		return o.Robots[item.Name] != nil
	case api.KindRepository:
		return o.Repositories[item.Name] != nil
	default:
		return false
	}
}

// eachReference visits each member, grant and notification with the user, team or robot that it names.
func (o *Observed) eachReference(org string, visit func(item Key, named Grantee)) {
	for name, team := range o.Teams {
		for username := range team.Members {
			visit(MemberKey(name, username), GranteeOf(org, username))
		}
	}
	for name, repo := range o.Repositories {
		for grantee := range repo.Grants {
			visit(GrantKey(name, grantee), grantee)
		}
		for _, notification := range repo.Notifications {
			visit(NotificationKey(name, notification.Title), Grantee{api.GranteeType(notification.Config.Target.Kind), notification.Config.Target.Name})
		}
	}
}

func (o *Observed) policiesOf(repo string) *Policies {
	if repo == "" {
		return &o.Policies
	}
	return &o.Repositories[repo].Policies
}

// SelfInAdminTeam reports whether the operator's user is a member of an admin team.
func (o *Observed) SelfInAdminTeam() bool {
	for _, team := range o.Teams {
		if team.Role == string(api.TeamAdmin) && team.Members[o.Self].Joined {
			return true
		}
	}
	return false
}

// onceCreated returns what Quay will hold right after creating the organization.
func (o *Observed) onceCreated(email string) *Observed {
	created := *o
	created.Email, created.TagExpirationSeconds = email, -1
	created.Teams = map[string]*Team{api.OwnersTeam: {
		Team:    quayclient.Team{Name: api.OwnersTeam, Role: string(api.TeamAdmin), MemberCount: 1},
		Members: map[string]Membership{o.Self: {Joined: true}},
	}}
	return &created
}
