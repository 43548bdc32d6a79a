package item

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// level tells apart the entries of a kind that both the organization and its repositories have.
type level struct {
	name      api.ItemKind
	hasParent bool
}

var kindsByLevel = func() map[level]*Kind {
	index := map[level]*Kind{}
	for i, kind := range kinds {
		index[level{kind.name, kind.Parent != ""}] = &kinds[i]
	}
	return index
}()

// Known reports whether the table has an entry for an item. Only a stored inventory can hold one that it has not.
func Known(key Key) bool { return kindsByLevel[level{key.Kind, key.Of != ""}] != nil }

// KindOf returns the entry for an item, and nil for one that is not Known: no default is right for every kind.
func KindOf(key Key) *Kind { return kindsByLevel[level{key.Kind, key.Of != ""}] }

// GoingWith returns the scopes that Quay empties when it deletes an item, other than the item's own children.
func GoingWith(key Key) (scopes []Key) {
	for _, kind := range kinds {
		if kind.GoesWith == key.Kind {
			scopes = append(scopes, Scope(kind.name, key.Of))
		}
	}
	return scopes
}

// Edit is what a kind of log entry says has been done.
type Edit struct {
	Verb Verb
	Kind api.ItemKind
}

var editsByEntry = func() map[string]Edit {
	edits := map[string]Edit{}
	for _, kind := range kinds {
		for verb, entries := range kind.Logged {
			for _, entry := range entries {
				edits[entry] = Edit{verb, kind.name}
			}
		}
	}
	return edits
}()

// EditIn returns the zero Edit for a kind of log entry that the table does not list.
func EditIn(entry string) Edit { return editsByEntry[entry] }
