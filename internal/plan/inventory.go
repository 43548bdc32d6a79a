package plan

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Inventory is what a spec has put in Quay. Nothing else is removed when it leaves the spec.
type Inventory struct {
	Items map[Key]Record
	// Tokens follows each declared robot's token, by the robot's short name.
	Tokens map[string]api.RobotStatus
}

// Record is what is remembered about an item; see api.InventoryEntry.
type Record struct {
	Source, Note string
}

// NewInventory returns an empty inventory.
func NewInventory() Inventory {
	return Inventory{Items: map[Key]Record{}, Tokens: map[string]api.RobotStatus{}}
}

// LoadInventory reads the inventory that Store wrote.
func LoadInventory(status *api.QuayOrganizationStatus) Inventory {
	inventory := NewInventory()
	for _, entry := range status.Inventory {
		names := entry.Names
		if len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			inventory.Items[Key{entry.Kind, entry.Of, name}] = Record{entry.Source, entry.Note}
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
	for _, key := range slices.SortedFunc(maps.Keys(i.Items), Key.Compare) {
		record := i.Items[key]
		at, grouped := position[group{Scope(key.Kind, key.Of), record}]
		if !grouped {
			at = len(status.Inventory)
			status.Inventory = append(status.Inventory, api.InventoryEntry{Kind: key.Kind, Of: key.Of, Source: record.Source, Note: record.Note})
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
	maps.Copy(clone.Items, i.Items)
	maps.Copy(clone.Tokens, i.Tokens)
	return clone
}

// Note replaces an item's note.
func (i Inventory) Note(key Key, note string) {
	i.Items[key] = Record{Source: i.Items[key].Source, Note: note}
}

func sortedKeys[V any](byName map[string]V) []string { return slices.Sorted(maps.Keys(byName)) }
