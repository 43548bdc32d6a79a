package plan

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Inventory is what a spec has put in Quay. Nothing else is removed when it leaves the spec.
type Inventory struct {
	Items map[Key]Record
	// Orphans is the access that deleted attachments have left in Quay on purpose. It is not managed, but Remove spares it.
	Orphans map[Key]bool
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

// orphaned is the source that status gives an orphan. No resource has this name, which lacks a slash.
const orphaned = "orphaned"

// FromAttachment reports whether an entry's items are held by an attached resource.
func FromAttachment(entry api.InventoryEntry) bool {
	return entry.Source != "" && entry.Source != orphaned
}

// NewInventory returns an empty inventory.
func NewInventory() Inventory {
	return Inventory{Items: map[Key]Record{}, Orphans: map[Key]bool{}, Tokens: map[string]api.RobotStatus{}}
}

// LoadInventory reads the inventory that Store wrote.
func LoadInventory(status *api.QuayOrganizationStatus) Inventory {
	inventory := NewInventory()
	inventory.Safeguards, inventory.Refused, inventory.RestoredAt = status.Safeguards, status.RefusedChanges, status.RestoredAt
	for _, entry := range status.Inventory {
		names := entry.Names
		if len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			if key := (Key{entry.Kind, entry.Of, name}); entry.Source == orphaned {
				inventory.Orphans[key] = true
			} else {
				inventory.Items[key] = Record{entry.Source, entry.Note, entry.Baseline}
			}
		}
	}
	for _, robot := range status.Robots {
		inventory.Tokens[robot.Name] = robot
	}
	return inventory
}

// Store writes the inventory to a status, in a stable order and with like items grouped to save space.
func (i Inventory) Store(status *api.QuayOrganizationStatus) {
	type group struct {
		scope  Key
		record Record
	}
	position := map[group]int{}
	status.Inventory, status.Robots = nil, nil
	status.Safeguards, status.RefusedChanges, status.RestoredAt, status.KeptRobots = i.Safeguards, i.Refused, i.RestoredAt, i.KeptRobots()
	records := maps.Collect(maps.All(i.Items))
	for key := range i.Orphans {
		records[key] = Record{Source: orphaned}
	}
	for _, key := range slices.SortedFunc(maps.Keys(records), Key.Compare) {
		record := records[key]
		at, grouped := position[group{Scope(key.Kind, key.Of), record}]
		if !grouped {
			at = len(status.Inventory)
			status.Inventory = append(status.Inventory, api.InventoryEntry{Kind: key.Kind, Of: key.Of, Source: record.Source, Baseline: record.Baseline, Note: record.Note})
		}
		if key.Name != "" {
			position[group{Scope(key.Kind, key.Of), record}] = at
			status.Inventory[at].Names = append(status.Inventory[at].Names, key.Name)
		}
	}
	for _, name := range sortedKeys(i.Tokens) {
		status.Robots = append(status.Robots, i.Tokens[name])
	}
}

// Has reports whether the spec put the item in Quay.
func (i Inventory) Has(key Key) bool {
	_, has := i.Items[key]
	return has
}

// Clone returns a copy that can be changed.
func (i Inventory) Clone() Inventory {
	clone := NewInventory()
	clone.Safeguards, clone.Refused, clone.RestoredAt = i.Safeguards, i.Refused, i.RestoredAt
	maps.Copy(clone.Items, i.Items)
	maps.Copy(clone.Orphans, i.Orphans)
	maps.Copy(clone.Tokens, i.Tokens)
	return clone
}

// Note replaces an item's note.
func (i Inventory) Note(key Key, note string) {
	record := i.Items[key]
	record.Note = note
	i.Items[key] = record
}

// restoreWindow is how long after an organization's resource its attachments may come back from a backup.
const restoreWindow = 10 * time.Minute

// Restoring reports whether a time lies before the end of the window that follows a restore.
func (i Inventory) Restoring(at time.Time) bool {
	return !i.RestoredAt.IsZero() && at.Before(i.RestoredAt.Add(restoreWindow))
}

// orphanKinds are those that Remove could take, or that name a team which it could.
var orphanKinds = []api.ItemKind{api.KindTeam, api.KindRobot, api.KindMember, api.KindGrant, api.KindNotification}

// Without returns the inventory once the orphaned items are no longer managed.
func (i Inventory) Without(fates map[Key]Fate) Inventory {
	rest := i.Clone()
	for key := range i.Items {
		if fates[key.Root()] == FateOrphaned {
			delete(rest.Items, key)
			if slices.Contains(orphanKinds, key.Kind) {
				rest.Orphans[key] = true
			}
		}
	}
	return rest
}

// inherit passes an item from its attachment to the organization, which goes on trying to remove it.
func (i Inventory) inherit(key Key) {
	if i.Items[key].Source != "" {
		i.Items[key] = Record{}
	}
}

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
