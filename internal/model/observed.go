package model

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Observed is an organization as it was read from Quay. Outside the core (teams with their members,
// robots, repositories with their grants, default permissions), only Desired.Scopes are filled in.
type Observed struct {
	// Self is the user that the operator acts as.
	Self   string
	Config quayclient.Config

	Unknown Unknown

	Exists               bool
	Email                string
	TagExpirationSeconds int64

	Teams        map[string]*Team
	Robots       map[string]*Robot
	Repositories map[string]*Repository
	// Twins goes by the names of their robots.
	Twins map[string]*Twin
	// ForeignRobots belong to other organizations, yet Quay would delete them with this one.
	ForeignRobots      []string
	DefaultPermissions []quayclient.DefaultPermission
	// DefaultCopies is for CopiesOf.
	DefaultCopies map[string][]quayclient.DefaultPermission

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
	Unreadable map[item.Key]*problem.Problem
}

// scopeReads has an entry for each kind that is outside an organization's core.
var scopeReads = []scopeRead{
	{api.KindFederation, api.KindRobot, readFederations},
	{api.KindApplication, "", readsOnce((*quayclient.Client).ListApplications, func(o *Observed) *[]quayclient.Application { return &o.Applications })},
	{api.KindPrunePolicy, "", readPrunePolicies},
	{api.KindImmutabilityPolicy, "", readImmutabilityPolicies},
	{api.KindQuota, "", readsOnce((*quayclient.Client).GetQuota, func(o *Observed) **quayclient.Quota { return &o.Quota })},
	{api.KindNotification, "", readsOnce((*quayclient.Client).ListOrganizationNotifications, func(o *Observed) *[]quayclient.Notification { return &o.QuotaNotifications })},
	{api.KindProxyCache, "", readsOnce((*quayclient.Client).GetProxyCache, func(o *Observed) **quayclient.ProxyCache { return &o.ProxyCache })},
	{api.KindMirror, "", readsOnce((*quayclient.Client).GetOrganizationMirror, func(o *Observed) **quayclient.OrganizationMirror { return &o.Mirror })},
	{api.KindPrunePolicy, api.KindRepository, readPrunePolicies},
	{api.KindImmutabilityPolicy, api.KindRepository, readImmutabilityPolicies},
	{api.KindNotification, api.KindRepository, reads((*quayclient.Client).ListNotifications, func(o *Observed, repo string) *[]quayclient.Notification { return &o.Repositories[repo].Notifications })},
	{api.KindMirror, api.KindRepository, reads((*quayclient.Client).GetRepositoryMirror, func(o *Observed, repo string) **quayclient.RepositoryMirror { return &o.Repositories[repo].Mirror })},
}

// Listed is what no plan needs of the replies, but a later read is compared with.
type Listed struct {
	Quotas []quayclient.Quota
	// Bytes is the size of the organization's images, from before the repositories were listed.
	Bytes int64
	// People are the members and the collaborators.
	People []quayclient.Member
	// DefaultPermissions include those of twins.
	DefaultPermissions []quayclient.DefaultPermission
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

// IsAdmin reports whether its members administer the organization.
func (t *Team) IsAdmin() bool { return t.Role == string(api.TeamAdmin) }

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
	Grants map[item.Grantee]api.Role
	// HasRestorableTags is read only where nothing else shows an image, and the plan depends on that.
	HasRestorableTags bool
	Policies
	Notifications []quayclient.Notification
	Mirror        *quayclient.RepositoryMirror
}

// HoldsImages reports whether the repository has a tag, one that the time machine could restore, or bytes.
func (r *Repository) HoldsImages() bool { return r.HasTags || r.HasRestorableTags || r.Bytes > 0 }

// Mirrors reports whether Quay syncs the repository, as far as its mirror was read.
func (r *Repository) Mirrors() bool {
	return r.Mirror != nil && r.Mirror.Enabled && r.State == string(api.StateMirror)
}

// NewObserved returns the observation of an organization that does not exist.
func NewObserved(self string, config quayclient.Config) *Observed {
	return &Observed{
		Self: self, Config: config,
		Teams: map[string]*Team{}, Robots: map[string]*Robot{}, Twins: map[string]*Twin{}, Repositories: map[string]*Repository{},
		Users: map[string]quayclient.User{}, Unreadable: map[item.Key]*problem.Problem{}, Unknown: Unknown{},
	}
}

// Has reports whether a team, robot or repository exists.
func (o *Observed) Has(item item.Key) bool {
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

// EachReference visits each member, grant and notification with the user, team or robot that it names.
func (o *Observed) EachReference(org string, visit func(item item.Key, named item.Grantee)) {
	notifications := func(parent string, all []quayclient.Notification) {
		for _, notification := range all {
			target := notification.Config.Target
			visit(item.Notification(parent, notification.Title), item.Grantee{Type: api.GranteeType(target.Kind), Name: target.Name})
		}
	}
	notifications("", o.QuotaNotifications)
	for name, team := range o.Teams {
		for username := range team.Members {
			visit(item.Member(name, username), item.GranteeOf(org, username))
		}
	}
	for name, repo := range o.Repositories {
		for grantee := range repo.Grants {
			visit(item.Grant(name, grantee), grantee)
		}
		notifications(name, repo.Notifications)
	}
}

// PoliciesOf returns those of a repository that exists or, if repo is empty, of the organization.
func (o *Observed) PoliciesOf(repo string) *Policies {
	if repo == "" {
		return &o.Policies
	}
	return &o.Repositories[repo].Policies
}

// PushesMirror reports whether a robot, given by its short name, or its twin is the one of the organization's mirror.
func (o *Observed) PushesMirror(org, robot string) bool {
	twin := o.Twins[robot]
	return o.Mirror != nil && o.Mirror.Robot == api.RobotUsername(org, robot) || twin != nil && o.PushesMirror(org, twin.Name)
}

// HoldsImages reports whether any repository does, or may.
func (o *Observed) HoldsImages() bool {
	for _, repo := range o.Repositories {
		if repo.HoldsImages() {
			return true
		}
	}
	return o.IsUnknown(RepositoryList)
}

// MayHoldImmutableTags returns a repository that has tags, and an immutability policy over them.
func (o *Observed) MayHoldImmutableTags() (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(o.Repositories)) {
		if repo := o.Repositories[name]; repo.HasTags && len(repo.Immutability)+len(o.Immutability) > 0 {
			return name, true
		}
	}
	return "", false
}

// OwnAdminTeams returns the admin teams that the operator's user is in, the safest first: those that no directory can take it out of, and then owners.
func (o *Observed) OwnAdminTeams() []*Team {
	names := slices.Sorted(maps.Keys(o.Teams))
	if at := slices.Index(names, api.OwnersTeam); at >= 0 {
		names = slices.Insert(slices.Delete(names, at, at+1), 0, api.OwnersTeam)
	}
	var plain, synced []*Team
	for _, name := range names {
		switch team := o.Teams[name]; {
		case !team.IsAdmin() || !team.Members[o.Self].Joined:
		case team.IsSynced:
			synced = append(synced, team)
		default:
			plain = append(plain, team)
		}
	}
	return append(plain, synced...)
}

// OnceCreated returns what Quay will hold right after creating the organization.
func (o *Observed) OnceCreated(email string) *Observed {
	created := *o
	created.Email, created.TagExpirationSeconds = email, -1
	created.Teams = map[string]*Team{api.OwnersTeam: {
		Team:    quayclient.Team{Name: api.OwnersTeam, Role: string(api.TeamAdmin), MemberCount: 1},
		Members: map[string]Membership{o.Self: {Joined: true}},
	}}
	return &created
}

// Invites reports whether this Quay can hold invitations that someone could accept.
func (o *Observed) Invites() bool { return o.Config.Features["MAILING"] }

// Abridge returns what a plan needs of a team's or a repository's description: enough to tell whether it is the
// declared one. A digest is longer than any description that is kept as it is, so none can pass for another.
func Abridge(team, description string) string {
	if len(description) <= 2*sha256.Size || team == api.MarkerTeam {
		return description
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(description)))
}

// DescriptionDiffers reports whether a description is declared, and is not the observed one, abridged or whole.
func DescriptionDiffers(want *string, have string) bool {
	return want != nil && *want != have && Abridge("", *want) != have
}

// Lacks reports whether an item that the plan did not meet is one that Quay was asked about, and did not show.
func Lacks(o *Observed, key item.Key) bool {
	switch key.Kind {
	case api.KindTeam, api.KindRobot, api.KindRepository:
		return !o.Has(key)
	case api.KindMember:
		return o.Teams[key.Of] == nil || o.Teams[key.Of].Members[key.Name] == Membership{}
	case api.KindGrant:
		repo := o.Repositories[key.Of]
		return repo == nil || quayclient.RoutableRepository(key.Of) && !GrantsAtLeast(repo, item.ParseGrantee(key.Name), api.RoleRead)
	case api.KindDefaultPermission, api.KindTeamSync, api.KindQuotaLimit:
		return true
	default:
		return IsRead(key) || item.KindOf(key).Setting
	}
}
