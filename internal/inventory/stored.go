package inventory

import (
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// orphaned is the source that status gives an orphan. No resource has this name, which lacks a slash.
const orphaned = "orphaned"

// FromAttachment reports whether an entry's items are held by an attached resource.
func FromAttachment(entry api.InventoryEntry) bool {
	return entry.Source != "" && entry.Source != orphaned
}

// Load reads the inventory that Store wrote.
func Load(status *api.QuayOrganizationStatus) Inventory {
	inventory := New()
	inventory.Safeguards, inventory.Refused, inventory.RestoredAt = status.Safeguards, status.RefusedChanges, status.RestoredAt
	for _, entry := range status.Inventory {
		names := entry.Names
		if len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			if key := (item.Key{Kind: entry.Kind, Of: entry.Of, Name: name}); entry.Source == orphaned {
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
		scope  item.Key
		record Record
	}
	position := map[group]int{}
	status.Inventory, status.Robots = nil, nil
	status.Safeguards, status.RefusedChanges, status.RestoredAt, status.KeptRobots = i.Safeguards, i.Refused, i.RestoredAt, i.KeptRobots()
	records := maps.Collect(maps.All(i.Items))
	for key := range i.Orphans {
		records[key] = Record{Source: orphaned}
	}
	for _, key := range slices.SortedFunc(maps.Keys(records), item.Key.Compare) {
		record := records[key]
		at, grouped := position[group{item.Scope(key.Kind, key.Of), record}]
		if !grouped {
			at = len(status.Inventory)
			status.Inventory = append(status.Inventory, api.InventoryEntry{Kind: key.Kind, Of: key.Of, Source: record.Source, Baseline: record.Baseline, Note: record.Note})
		}
		if key.Name != "" {
			position[group{item.Scope(key.Kind, key.Of), record}] = at
			status.Inventory[at].Names = append(status.Inventory[at].Names, key.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.Tokens)) {
		status.Robots = append(status.Robots, i.Tokens[name])
	}
}

// AboutRobots reports whether an entry says who holds a robot, or that it has been given up.
func AboutRobots(entry api.InventoryEntry) bool {
	return entry.Kind == api.KindRobot || entry.Kind == item.KindKept || entry.Kind == KindRefusal
}
