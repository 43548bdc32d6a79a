// Package inventory is the record of what the specs have put in Quay, and its stored form.
package inventory

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Inventory is what a spec has put in Quay. Nothing else is removed when it leaves the spec.
type Inventory struct {
	Items map[item.Key]Record
	// Orphans is the access that deleted attachments have left in Quay on purpose. It is not managed, but Remove spares it.
	Orphans map[item.Key]bool
	// Tokens follows each declared robot's token, by the robot's short name.
	Tokens map[string]api.RobotStatus
	// These are as in api.QuayOrganizationStatus. Copies of an inventory share their lists, so those are replaced and never edited.
	Safeguards api.SafeguardsStatus
	Refused    []api.RefusedChange
	RestoredAt metav1.Time
}

// Record is what is remembered about an item; see api.InventoryEntry.
type Record struct {
	Source, Note string
	Baseline     bool
}

// New returns an empty inventory.
func New() Inventory {
	return Inventory{Items: map[item.Key]Record{}, Orphans: map[item.Key]bool{}, Tokens: map[string]api.RobotStatus{}}
}

// Has reports whether the spec put the item in Quay.
func (i Inventory) Has(key item.Key) bool {
	_, has := i.Items[key]
	return has
}

// Clone returns a copy that can be changed.
func (i Inventory) Clone() Inventory {
	clone := New()
	clone.Safeguards, clone.Refused, clone.RestoredAt = i.Safeguards, i.Refused, i.RestoredAt
	maps.Copy(clone.Items, i.Items)
	maps.Copy(clone.Orphans, i.Orphans)
	maps.Copy(clone.Tokens, i.Tokens)
	return clone
}

// Note replaces an item's note.
func (i Inventory) Note(key item.Key, note string) {
	record := i.Items[key]
	record.Note = note
	i.Items[key] = record
}

// RestoreWindow is how long after an organization's resource its attachments may come back from a backup.
const RestoreWindow = 10 * time.Minute

// Restoring reports whether a time lies before the end of the window that follows a restore.
func (i Inventory) Restoring(at time.Time) bool {
	return !i.RestoredAt.IsZero() && at.Before(i.RestoredAt.Add(RestoreWindow))
}

// orphanKinds are those that Remove could take, or that name a team which it could.
var orphanKinds = []api.ItemKind{api.KindTeam, api.KindRobot, api.KindMember, api.KindGrant, api.KindNotification}

// Without returns the inventory once the orphaned items are no longer managed.
func (i Inventory) Without(fates map[item.Key]item.Fate) Inventory {
	rest := i.Clone()
	for key := range i.Items {
		if fates[key.Root()] == item.FateOrphaned {
			delete(rest.Items, key)
			if slices.Contains(orphanKinds, key.Kind) {
				rest.Orphans[key] = true
			}
		}
	}
	return rest
}

// Inherit passes an item from its attachment to the organization, which goes on trying to remove it.
func (i Inventory) Inherit(key item.Key) {
	if i.Items[key].Source != "" {
		i.Items[key] = Record{}
	}
}

// Departures are the inventory notes for an item whose attachment is gone, while its removal waits or the robot is kept.
var Departures = map[item.Fate]string{item.FateUsual: "departed", item.FateDeleteIfEmpty: "departed", item.FateDelete: "departed with images"}

// Departed reports whether an item's attachment was let go before its removal was made.
func (r Record) Departed() bool {
	return r.Source != "" && (r.Note == Departures[item.FateUsual] || r.Note == Departures[item.FateDelete])
}

// FateWithoutResource returns what becomes of an item whose attachment is not there.
func (r Record) FateWithoutResource(restoring bool) item.Fate {
	switch {
	case r.Note == Departures[item.FateDelete]:
		return item.FateDelete
	case r.Departed():
		return item.FateUsual
	case restoring:
		return item.FateFrozen
	default:
		return item.FateOrphaned
	}
}

// TakenOver starts the note of a baseline's team that was there before it. The attachment that held it follows, if one did.
const TakenOver = "taken over "

// HeldBy reports whether an item is an attachment's, or was until the baseline took it over.
func (r Record) HeldBy(source string) bool {
	return r.Source == source || r.Baseline && r.Note == TakenOver+source
}

// KindAccount is the kind of the inventory entry that says which account Quay gave a person from its directory.
// Its note is the account's name, or empty for the usual one, which lets status group such entries.
const KindAccount api.ItemKind = "directory user"

// Accounts returns those that Quay has named before.
func (i Inventory) Accounts() item.Accounts {
	accounts := item.Accounts{}
	for key, record := range i.Items {
		if key.Kind == KindAccount {
			accounts[key.Name] = cmp.Or(record.Note, item.UsualAccount(key.Name))
		}
	}
	return accounts
}

func ScopeOf(secret item.Key) item.Key {
	return item.Key{Kind: item.KindScoped, Of: secret.Of, Name: secret.Name}
}

// Scoped reports whether a pull Secret was last asked for with scoped entries.
func (i Inventory) Scoped(secret item.Key) bool { return i.Has(ScopeOf(secret)) }
