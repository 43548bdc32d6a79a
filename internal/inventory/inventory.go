// Package inventory is the record of what the specs have put in Quay, and its stored form.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Inventory is what a spec has put in Quay. Nothing else is removed when it leaves the spec.
type Inventory struct {
	Items map[item.Key]Record
	// Orphans is the access that deleted attachments have left in Quay on purpose. It is not managed, but Remove spares it.
	Orphans map[item.Key]bool
	// Spared holds the repositories whose QuayRepository has, or last had, deletionPolicy: Orphan.
	Spared map[string]bool
	// Former holds the items that had Quay delete images, and were in force a short while ago.
	Former map[item.Key]Former
	// Ends holds the expiresAt with which an item was last applied. An orphan keeps its own.
	Ends map[item.Key]time.Time
	// LapsedUntil is the time up to which ends have been dealt with since the last plan.
	LapsedUntil time.Time

	// Tokens follows each declared robot's token. Like the next two, it goes by the robot's short name.
	Tokens map[string]api.RobotStatus
	// Kept holds when each kept robot is to be deleted.
	Kept map[string]time.Time
	// InUse holds when Quay was last found unable to delete a robot, so that not every resync asks again.
	InUse map[string]time.Time

	// Accounts holds the account that Quay gave each person from its directory.
	Accounts item.Accounts
	// Following is set while the organization has a connection, and no prune policy of its own.
	Following Following

	// These are as in api.QuayOrganizationStatus. Copies of an inventory share their lists, so those are replaced and never edited.
	Safeguards api.SafeguardsStatus
	Refused    []api.RefusedChange
	RestoredAt metav1.Time
}

// Record is what is remembered about an item. Each field after the first two is for the kinds that it names.
type Record struct {
	// Source is the attached resource that declared the item, as <namespace>/<name>.
	Source string
	// Baseline is set if the connection's baseline declared it.
	Baseline bool

	// Departed is set for a team, robot or repository whose attachment was let go before the removal was made.
	// WithImages is set too if that attachment had deletionPolicy: Delete.
	Departed, WithImages bool
	// DepartedFrom is the UID of its namespace, if that is not the organization's. A later one of that name cannot resume the item.
	DepartedFrom types.UID
	// TakenOver is set for a baseline's team that was there before it. TakenFrom is the attachment that held it, if one did.
	TakenOver bool
	TakenFrom string
	// Adopted is set for a user that existed before the spec named it.
	Adopted bool
	// Unmailed is set for a member whose invitation Quay answered with a failure.
	Unmailed bool
	// OfAccess is set for a rule that stands for the access of its team or robot.
	OfAccess bool
	// ClientID tells an application from its namesakes.
	ClientID string
	// Role tells a default permission from its namesakes.
	Role api.Role
	// Namespace is that of a Secret which an attachment asked for, and Scoped is set if its entries are scoped.
	Namespace string
	Scoped    bool
	// Sent stands for what Quay was last given, and does not show: a password, credentials, a mirror's start time, or a request to sync.
	Sent string
	// LastPush is the time of the newest tag that a mirror has made, by Quay's clock.
	LastPush int64
}

// Former is what lets a revert put something back in force without approval.
type Former struct {
	Until time.Time
	// LastPush is as in Record.
	LastPush int64
}

// Following shows whether an approval on a connection is newer than the organization's need for the baseline's prune policies.
type Following struct {
	Connection string
	// Approval is a digest of the connection's approve annotation, as the last plan saw it.
	Approval string
}

// New returns an empty inventory.
func New() Inventory {
	return Inventory{
		Items: map[item.Key]Record{}, Orphans: map[item.Key]bool{}, Spared: map[string]bool{}, Former: map[item.Key]Former{}, Ends: map[item.Key]time.Time{},
		Tokens: map[string]api.RobotStatus{}, Kept: map[string]time.Time{}, InUse: map[string]time.Time{}, Accounts: item.Accounts{},
	}
}

// Clone returns a copy that can be changed.
func (i Inventory) Clone() Inventory {
	clone := New()
	clone.Following, clone.Safeguards, clone.Refused, clone.RestoredAt = i.Following, i.Safeguards, i.Refused, i.RestoredAt
	clone.LapsedUntil = i.LapsedUntil
	maps.Copy(clone.Items, i.Items)
	maps.Copy(clone.Orphans, i.Orphans)
	maps.Copy(clone.Spared, i.Spared)
	maps.Copy(clone.Former, i.Former)
	maps.Copy(clone.Ends, i.Ends)
	maps.Copy(clone.Tokens, i.Tokens)
	maps.Copy(clone.Kept, i.Kept)
	maps.Copy(clone.InUse, i.InUse)
	maps.Copy(clone.Accounts, i.Accounts)
	return clone
}

// Has reports whether the spec put the item in Quay.
func (i Inventory) Has(key item.Key) bool {
	_, has := i.Items[key]
	return has
}

// Edit changes an item's record, and adds the item if need be.
func (i Inventory) Edit(key item.Key, edit func(*Record)) {
	record := i.Items[key]
	edit(&record)
	i.Items[key] = record
}

// SetSent notes what Quay was given for an item.
func (i Inventory) SetSent(key item.Key, sent string) {
	i.Edit(key, func(record *Record) { record.Sent = sent })
}

// Forget drops an item that is gone from Quay, or no longer managed.
func (i Inventory) Forget(key item.Key) {
	delete(i.Items, key)
	delete(i.Ends, key)
	if key.Kind == api.KindRobot {
		delete(i.Kept, key.Name)
	}
}

// Inherit passes an item from its attachment to the organization, which goes on trying to remove it.
func (i Inventory) Inherit(key item.Key) {
	if i.Items[key].Source != "" {
		i.Items[key] = Record{}
	}
}

// Without returns the inventory once the orphaned items are no longer managed.
func (i Inventory) Without(fates map[item.Key]item.Fate) Inventory {
	rest := i.Clone()
	for key := range i.Items {
		if fates[key.Root()] == item.FateOrphaned {
			rest.Forget(key)
			if item.KindOf(key).Orphanable {
				rest.Orphans[key] = true
			}
		}
	}
	// Forget has dropped the orphans' ends, which archiving needs.
	maps.Copy(rest.Ends, i.Ends)
	return rest
}

// RestoreWindow is how long after an organization's resource its attachments may come back from a backup.
const RestoreWindow = 10 * time.Minute

// Restoring reports whether a time lies before the end of the window that follows a restore.
func (i Inventory) Restoring(at time.Time) bool {
	return !i.RestoredAt.IsZero() && at.Before(i.RestoredAt.Add(RestoreWindow))
}

// IsKept reports whether an item is a kept robot.
func (i Inventory) IsKept(key item.Key) bool {
	_, kept := i.Kept[key.Name]
	return kept && key.Kind == api.KindRobot
}

// GivenUp reports whether a robot has been removed, and is in the inventory only because it is kept, or Quay would not delete it.
func (i Inventory) GivenUp(robot string) bool {
	_, inUse := i.InUse[robot]
	return inUse || i.IsKept(item.Robot(robot))
}

// Account returns the short name that goes with a robot's current token: its own, or its twin's.
func (i Inventory) Account(robot string) string {
	if record := i.Tokens[robot]; record.TwinInUse {
		return record.Twin
	}
	return robot
}

// KeptRobots lists them by name.
func (i Inventory) KeptRobots() (robots []api.KeptRobot) {
	for _, name := range slices.Sorted(maps.Keys(i.Kept)) {
		robots = append(robots, api.KeptRobot{Name: name, DeleteAfter: metav1.NewTime(i.Kept[name])})
	}
	return robots
}

// WaitsFor returns the deleted attachment that can resume an item whose removal waits for approval, if there is one.
func (i Inventory) WaitsFor(key item.Key) (source string, waits bool) {
	record := i.Items[key]
	// A repository may be there only for its images, which no approval ends.
	return record.Source, record.WithImages || record.Departed && !i.IsKept(key) && key.Kind != api.KindRepository
}

// BaselineGrants reads the baseline's rules and default permissions back, as they were when the inventory was written.
func (i Inventory) BaselineGrants() (baseline api.Contents) {
	for key, record := range i.Items {
		switch {
		case !record.Baseline:
		case key.Kind == api.KindRepositoryRule:
			baseline.QuayRepositoryPerms = append(baseline.QuayRepositoryPerms, item.RuleIn(key))
		case key.Kind == api.KindDefaultPermission:
			grantee, creator := item.DefaultPermissionIn(key)
			grant := api.Permission{Name: grantee.Name, Type: grantee.Type, Role: record.Role}
			baseline.QuayDefaultPerms = append(baseline.QuayDefaultPerms, api.DefaultPermission{Permission: grant, Creator: creator})
		}
	}
	return baseline
}

// TeamsWithBaselineAdmin returns the teams to which a baseline, present or past, has given admin on repositories.
func (i Inventory) TeamsWithBaselineAdmin() (teams []string) {
	note := func(grant api.Permission) {
		if grant.Type == api.GranteeTeam && grant.Role == api.RoleAdmin {
			teams = append(teams, grant.Name)
		}
	}
	recorded := i.BaselineGrants()
	for _, r := range recorded.QuayRepositoryPerms {
		note(r.Permission)
	}
	for _, grant := range recorded.QuayDefaultPerms {
		note(grant.Permission)
	}
	return teams
}

// NamespaceIn returns that of an item's source, or own for an item of the organization itself.
func NamespaceIn(source, own string) string {
	namespace, _, _ := strings.Cut(source, "/")
	return cmp.Or(namespace, own)
}

// HeldBy reports whether an item is an attachment's, or was until the baseline took it over.
func (r Record) HeldBy(source string) bool {
	return r.Source == source || r.Baseline && r.TakenOver && r.TakenFrom == source
}

// FateWithoutResource returns what becomes of an item whose attachment is not there.
func (r Record) FateWithoutResource(restoring bool) item.Fate {
	switch {
	case r.WithImages:
		return item.FateDelete
	case r.Departed:
		return item.FateUsual
	case restoring:
		return item.FateFrozen
	default:
		return item.FateOrphaned
	}
}
