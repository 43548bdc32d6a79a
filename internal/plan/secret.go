package plan

import (
	"cmp"
	"fmt"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// secrets plans only what is taken away, so that it is counted and shown. Package delivery does the writing,
// and spares each Secret that is still in the inventory afterwards.
func (p *planner) secrets() {
	linking, names := map[item.Key]bool{}, map[item.Key]string{}
	for _, robot := range p.Desired.QuayRobots {
		if robot.Secret == nil {
			continue
		}
		key := item.Key{Kind: item.KindPullSecret, Of: robot.Name, Name: robot.Secret.Name}
		namespace := inventory.NamespaceIn(p.Desired.Sources[key.Root()], "")
		p.declare(key)
		names[key.Root()] = key.Name
		p.Intent.Edit(key, func(r *inventory.Record) { r.Namespace, r.Scoped = namespace, robot.Secret.Scoped })
		// An account that is no longer named keeps its link under "*".
		linking[key.Root()] = !slices.Contains(robot.Secret.ServiceAccounts, api.EveryServiceAccount)
		for _, account := range robot.Secret.ServiceAccounts {
			p.declare(item.Key{Kind: item.KindLink, Of: robot.Name, Name: account})
		}
	}
	for _, app := range p.Desired.QuayApplications {
		if app.Secret != nil && p.declared[item.Application(app.Name)] {
			p.declare(item.Key{Kind: item.KindClientSecret, Of: app.Name, Name: app.Secret.Name})
			names[item.Application(app.Name)] = app.Secret.Name
		}
	}
	heirs, first := p.heirsOfSecrets(), len(p.Changes)
	for key := range p.Inventory.Items {
		// A Secret that goes takes its links along. One that passes to another item has that item's.
		holder := cmp.Or(heirs[key.Root()], key.Root())
		unlinked := linking[holder] && !p.declared[item.Key{Kind: item.KindLink, Of: holder.Name, Name: key.Name}]
		if key.InCluster() && !p.declared[key] && !p.Desired.IsFrozen(key) && (key.Kind != item.KindLink || unlinked) {
			p.remove(proposal{Change: action.Change{Key: key, Stage: action.StageSecrets}, on: removal.LeftSpec}, action.NoRequest)
		}
	}
	for _, change := range p.Changes[first:] {
		if heir, inherited := heirs[change.Key.Root()]; change.Key.IsSecret() && inherited {
			change.Verb, change.Detail = item.Update, Handover(heir)
		} else if change.Key.IsSecret() && names[change.Key.Root()] != "" {
			change.Detail = fmt.Sprintf("once %q can be used", names[change.Key.Root()])
		}
	}
}

// heirsOfSecrets returns, for each robot or application whose Secret another now asks for, that other.
func (p *planner) heirsOfSecrets() map[item.Key]item.Key {
	placeOf := func(key item.Key, record inventory.Record) string {
		return cmp.Or(record.Namespace, p.Desired.Namespace) + "/" + key.Name
	}
	holders, heirs := map[string]item.Key{}, map[item.Key]item.Key{}
	for key, record := range p.Intent.Items {
		if key.IsSecret() && p.declared[key] {
			holders[placeOf(key, record)] = key.Root()
		}
	}
	for key, record := range p.Inventory.Items {
		if key.IsSecret() && !p.declared[key] {
			if holder, taken := holders[placeOf(key, record)]; taken {
				heirs[key.Root()] = holder
			}
		}
	}
	return heirs
}

// Handover is the detail of a Secret that stays, and goes to another robot or application.
func Handover(to item.Key) string { return "gets the credentials of " + to.String() }
