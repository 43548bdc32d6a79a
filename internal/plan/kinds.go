package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type quay = quayclient.Client

// Scopes returns the scopes, beyond an organization's core, that must be observed to plan for it.
func Scopes(d *model.Desired, inventory inventory.Inventory) map[item.Key]bool {
	scopes := map[item.Key]bool{}
	for key := range inventory.Items {
		// A frozen item is read only to learn which teams and robots Remove must spare for it.
		if !d.IsFrozen(key) || d.RemoveUnmanaged {
			scopes[item.Scope(key.Kind, key.Of)] = true
		}
	}
	for key := range inventory.Orphans {
		if key.Kind == api.KindNotification && d.RemoveUnmanaged {
			scopes[item.Scope(key.Kind, key.Of)] = true
		}
	}
	item.EachDeclared(&d.Contents, func(declared item.Declared) { scopes[item.Scope(declared.Key.Kind, declared.Key.Of)] = true })
	return scopes
}
