package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Status holds the whole inventory as one list of entries. These are the kinds of the entries that stand for no item.
const (
	entryKept      api.ItemKind = "kept until"
	entryInUse     api.ItemKind = "refused deletion"
	entryScoped    api.ItemKind = "scoped Secret"
	entryAccount   api.ItemKind = "directory user"
	entrySpared    api.ItemKind = "spared repository"
	entryFollowing api.ItemKind = "follows baseline"
	entryLapsed    api.ItemKind = "lapsed until"
	// formerPrefix stands before the kind of an item that is no longer in force.
	formerPrefix = "former "
	// endPrefix stands before the kind of an item that expires.
	endPrefix = "end of "
	// entryWidening is read, and no longer written: it marked a prune policy that was listed while it waited for approval.
	entryWidening api.ItemKind = "widening prune policy"
)

// orphaned is the source that status gives an orphan. No resource has this name, which lacks a slash.
const orphaned = "orphaned"

// FromAttachment reports whether an entry's items are held by an attached resource.
func FromAttachment(entry api.InventoryEntry) bool {
	return entry.Source != "" && entry.Source != orphaned
}

// AboutRobots reports whether an entry says who holds a robot, or that it has been given up.
func AboutRobots(entry api.InventoryEntry) bool {
	return entry.Kind == api.KindRobot || entry.Kind == entryKept || entry.Kind == entryInUse
}

// AboutAccounts reports whether an entry gives the account of a person in the directory.
func AboutAccounts(entry api.InventoryEntry) bool { return entry.Kind == entryAccount }

// Load reads the inventory that Store wrote, in this release or an earlier one.
func Load(status *api.QuayOrganizationStatus) Inventory {
	i := New()
	i.Safeguards, i.Refused, i.RestoredAt = status.Safeguards, status.RefusedChanges, status.RestoredAt
	marks := map[item.Key]bool{}
	for _, entry := range status.Inventory {
		names := entry.Names
		if len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			if key := (item.Key{Kind: entry.Kind, Of: entry.Of, Name: name}); !i.load(key, entry) {
				marks[key] = true
			}
		}
	}
	i.applyMarks(marks)
	for _, robot := range status.Robots {
		i.Tokens[robot.Name] = robot
	}
	return i
}

// load reports false for an entry that can only be a remark on another.
func (i *Inventory) load(key item.Key, entry api.InventoryEntry) bool {
	former, ending := key, key
	ending.Kind = api.ItemKind(strings.TrimPrefix(string(key.Kind), endPrefix))
	former.Kind = api.ItemKind(strings.TrimPrefix(string(key.Kind), formerPrefix))
	switch {
	case item.Known(key) && entry.Source == orphaned:
		i.Orphans[key] = true
	case item.Known(key):
		i.Items[key] = recordOf(entry)
	case item.Known(former):
		i.Former[former] = formerIn(entry.Note)
	case item.Known(ending):
		i.Ends[ending] = timeIn(entry.Note)
	case key.Kind == entryLapsed:
		i.LapsedUntil = timeIn(entry.Note)
	case key.Kind == entryKept:
		i.Kept[key.Of] = timeIn(entry.Note)
	case key.Kind == entryInUse:
		i.InUse[key.Name] = timeIn(entry.Note)
	case key.Kind == entryAccount:
		i.Accounts[key.Name] = cmp.Or(entry.Note, item.UsualAccount(key.Name))
	case key.Kind == entrySpared:
		i.Spared[key.Name] = true
	case key.Kind == entryFollowing:
		i.Following = Following{Connection: key.Name, Approval: entry.Note}
	default:
		return false
	}
	return true
}

func (i Inventory) applyMarks(marks map[item.Key]bool) {
	if len(marks) == 0 {
		return
	}
	for key := range i.Items {
		if key.Kind == item.KindPullSecret && marks[scopedEntry(key)] {
			i.Edit(key, func(record *Record) { record.Scoped = true })
		} else if key.Kind == api.KindPrunePolicy && isWidening(key, marks) {
			i.Forget(key) // It would pass for one that is in force.
		}
	}
}

func scopedEntry(secret item.Key) item.Key {
	return item.Key{Kind: entryScoped, Of: secret.Of, Name: secret.Name}
}

// isWidening allows for a policy that has lost its pattern and kept tagPatternMatches: false, which its own name does not show.
func isWidening(key item.Key, marks map[item.Key]bool) bool {
	policy := item.PrunePolicyIn(key)
	marked := func(matches bool) bool {
		return marks[item.Key{Kind: entryWidening, Of: key.Of, Name: fmt.Sprint(matches, " ", policy.TagPattern)}]
	}
	return marked(policy.TagPatternMatches) || policy.TagPattern == "" && marked(false)
}

// remark is what an entry says beside the kind, the parent and the names.
type remark struct {
	source, note string
	baseline     bool
}

// Store writes the inventory to a status, in a stable order and with like items grouped to save space.
func (i Inventory) Store(status *api.QuayOrganizationStatus) {
	type group struct {
		scope item.Key
		remark
	}
	status.Inventory, status.Robots = nil, nil
	status.Safeguards, status.RefusedChanges, status.RestoredAt, status.KeptRobots = i.Safeguards, i.Refused, i.RestoredAt, i.KeptRobots()
	remarks, position := i.remarks(), map[group]int{}
	for _, key := range slices.SortedFunc(maps.Keys(remarks), item.Key.Compare) {
		like := group{item.Scope(key.Kind, key.Of), remarks[key]}
		at, grouped := position[like]
		if !grouped {
			at = len(status.Inventory)
			status.Inventory = append(status.Inventory, api.InventoryEntry{Kind: key.Kind, Of: key.Of, Source: like.source, Baseline: like.baseline, Note: like.note})
		}
		if key.Name != "" {
			position[like] = at
			status.Inventory[at].Names = append(status.Inventory[at].Names, key.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(i.Tokens)) {
		status.Robots = append(status.Robots, i.Tokens[name])
	}
}

func (i Inventory) remarks() map[item.Key]remark {
	remarks := map[item.Key]remark{}
	for key, record := range i.Items {
		remarks[key] = remark{source: record.Source, note: noteOf(record), baseline: record.Baseline}
		if record.Scoped {
			remarks[scopedEntry(key)] = remark{}
		}
	}
	for key := range i.Orphans {
		remarks[key] = remark{source: orphaned}
	}
	for key, former := range i.Former {
		key.Kind = formerPrefix + key.Kind
		remarks[key] = remark{note: noteOfFormer(former)}
	}
	for key, end := range i.Ends {
		key.Kind = endPrefix + key.Kind
		remarks[key] = remark{note: noteOfTime(end)}
	}
	for robot, until := range i.Kept {
		remarks[item.Scope(entryKept, robot)] = remark{note: noteOfTime(until)}
	}
	for robot, at := range i.InUse {
		remarks[item.Key{Kind: entryInUse, Name: robot}] = remark{note: noteOfTime(at)}
	}
	for name, account := range i.Accounts {
		// Without a note, the entries of the usual accounts can be grouped.
		if account == item.UsualAccount(name) {
			account = ""
		}
		remarks[item.Key{Kind: entryAccount, Name: name}] = remark{note: account}
	}
	for repo := range i.Spared {
		remarks[item.Key{Kind: entrySpared, Name: repo}] = remark{}
	}
	if !i.LapsedUntil.IsZero() {
		remarks[item.Key{Kind: entryLapsed}] = remark{note: noteOfTime(i.LapsedUntil)}
	}
	if i.Following.Connection != "" {
		remarks[item.Key{Kind: entryFollowing, Name: i.Following.Connection}] = remark{note: i.Following.Approval}
	}
	return remarks
}
