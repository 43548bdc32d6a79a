// Package model is an organization as its resources declare it, and as it was read from Quay.
package model

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Desired is an organization as all its resources together declare it.
type Desired struct {
	// Name is the organization's name in Quay.
	Name string
	// Namespace is that of the QuayOrganization.
	Namespace string
	// Contents is in canonical form.
	api.Contents
	// Accounts holds the names in Contents that the resources spell otherwise, and written the contents as they do.
	Accounts item.Accounts
	Written  []*api.Contents
	// Rosters holds, by team, what has come of membersFrom. Those people are among the members in Contents.
	Rosters map[string]*Roster
	// Frozen is what refused resources declare. It is not applied, and may be invalid.
	Frozen api.Contents
	// AccessRules holds the rules that stand for a team's or robot's access.
	AccessRules map[item.Key]bool
	// Expired holds what has left the contents by time: each entry with its expiresAt, and what depends on one without.
	Expired map[item.Key]api.Timestamp
	// Ends holds the time of each item that has an expiresAt, past or future.
	Ends map[item.Key]time.Time

	// Connection is the zero value if the organization has credentials of its own.
	Connection Connection
	// Baseline is what the connection puts in the organization, in canonical form. Its teams are in Contents too.
	Baseline api.Contents
	// Denied is that of all the connections of the organization's Quay.
	Denied Denied
	// Refusals are the organization's own entries that were left out of Contents, for the baseline's or for their names.
	Refusals []item.Problem
	// Undecided holds, with their lists, the names in lower case that may mean a user or another kind. Those lists keep what they have under them.
	Undecided map[item.Key]bool

	// RemoveUnmanaged removes undeclared access, where it would otherwise be reported.
	RemoveUnmanaged bool
	// Dismantling is set while the organization's namespace or one of the CRDs is being deleted.
	Dismantling bool
	// Safeguards is the stricter of the organization's and its connection's, and Approval the code in the annotation.
	Safeguards api.Safeguards
	Approval   string
	// AdoptUsers allows setting the e-mail and password of users that already exist.
	AdoptUsers bool
	// OwnUsersOnly is set when a user that was taken on earlier, under other credentials, is no longer managed.
	OwnUsersOnly bool

	// Sources names the attached resource that declares an item.
	Sources map[item.Key]string
	// Fates holds the exceptions for items that are no longer declared.
	Fates map[item.Key]item.Fate
	// Spared holds the repositories whose QuayRepository has deletionPolicy: Orphan.
	Spared map[string]bool
	// Departures holds the items of deleted attachments.
	Departures map[item.Key]Departure
	// Revisions changes, for an attached item, with its resource. The zero Key has the organization's.
	Revisions map[item.Key]string
	// WriteOnly holds the secret values, by what they belong to.
	WriteOnly map[item.Key]WriteOnly
	// RotationRequests identifies, by robot, the request for a new token that stands now.
	RotationRequests map[string]string
	// RotateAnnotated is set while the organization itself has a rotate annotation.
	RotateAnnotated bool
	// SyncRequests identifies, by repository, the request to sync its mirror that stands now; "" is the organization's.
	SyncRequests map[string]string
}

// Connection is what a plan needs of a QuayConnection, beside its policy.
type Connection struct {
	Name       string
	Generation int64
	// Approval is the code in its annotation.
	Approval string
}

// IsFrozen reports whether an item belongs to a resource that is invalid or refused, and so stays as it is.
func (d *Desired) IsFrozen(key item.Key) bool {
	return len(d.Fates) > 0 && d.Fates[key.Root()] == item.FateFrozen
}

// InBaseline reports whether an item is one of the baseline's teams, or belongs to one.
func (d *Desired) InBaseline(key item.Key) bool {
	return slices.ContainsFunc(d.Baseline.QuayTeams, func(team api.Team) bool { return item.Team(team.Name) == key.Root() })
}

// MayMean reports whether an entry that was refused for its name may be for a grantee, in the list of a kind and a parent.
func (d *Desired) MayMean(kind api.ItemKind, of string, grantee item.Grantee) bool {
	return d.Undecided[item.Key{Kind: kind, Of: of, Name: grantee.Name}]
}

// UseAccounts puts accounts in the place of people's names, so that nothing later has two names for one person.
// It is called once, when the contents are complete.
func (d *Desired) UseAccounts(accounts item.Accounts) {
	if len(accounts) == 0 {
		return
	}
	d.Accounts = item.Accounts{}
	for _, contents := range []*api.Contents{&d.Contents, &d.Baseline} {
		d.Written, *contents = append(d.Written, new(*contents)), *contents.DeepCopy()
		item.EachUser(contents, accounts, func(name *string, _ item.Key) {
			if account, known := accounts[*name]; known {
				d.Accounts[*name], *name = account, account
			}
		})
	}
	undecided := item.GroupBy(slices.Collect(maps.Keys(d.Undecided)), func(key item.Key) string { return key.Name })
	for name, account := range accounts {
		if d.Denied.HasPerson(name) {
			d.Accounts[name] = account
		}
		for _, key := range undecided[strings.ToLower(name)] {
			key.Name = account
			d.Accounts[name], d.Undecided[key] = account, true
		}
	}
	d.Denied = d.Denied.With(accounts)
}

// WriteOnly is a secret value that the spec holds or refers to.
type WriteOnly struct {
	Username, Value string
	// Fingerprint changes with the value, and gives no way to guess it.
	Fingerprint string
	// Problem is set when the value could not be read.
	Problem *problem.Problem
	// Unknown is set when it was not asked for, as in a preview. It is then taken to be unchanged.
	Unknown bool
}

// Credentials returns the value as the login to a registry.
func (w WriteOnly) Credentials() quayclient.RegistryCredentials {
	return quayclient.RegistryCredentials{Username: w.Username, Password: w.Value}
}

// Departure tells of the namespace of a deleted attachment.
type Departure struct {
	// Namespace is its UID, if it is not the organization's.
	Namespace types.UID
	// Terminating is set if it is being deleted too.
	Terminating bool
}

// ShortensTagExpiration reports whether the spec has Quay keep deleted tags for less long.
func ShortensTagExpiration(d *Desired, observed *Observed) bool {
	return d.QuayTagExpiration != "" && d.QuayTagExpiration.Seconds() < observed.TagExpirationSeconds
}

// RotationDue returns when a token is to be replaced, if the robot has a schedule or a copy was withdrawn.
func RotationDue(robot api.Robot, token api.RobotStatus) (time.Time, bool) {
	regular := token.TokenIssuedAt.Add(time.Duration(robot.RotateEvery.Seconds()) * time.Second)
	if !token.RotateAt.IsZero() && (robot.RotateEvery == "" || token.RotateAt.Time.Before(regular)) {
		return token.RotateAt.Time, true
	}
	return regular, robot.RotateEvery != ""
}

// ManagesUser reports whether an existing user's e-mail and password are this resource's to set.
func ManagesUser(d *Desired, name string, inventory inventory.Inventory) bool {
	record, has := inventory.Items[item.User(name)]
	return d.AdoptUsers || has && (!record.Adopted || !d.OwnUsersOnly)
}
