package plan

import (
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// secrets plans only what is taken away, so that it is counted and shown. Package delivery does the writing,
// and spares each Secret that is still in the inventory afterwards.
func (p *planner) secrets() {
	linking := map[item.Key]bool{}
	for _, robot := range p.Desired.QuayRobots {
		if robot.Secret == nil {
			continue
		}
		key := item.Key{Kind: item.KindPullSecret, Of: robot.Name, Name: robot.Secret.Name}
		namespace, _, _ := strings.Cut(p.Desired.Sources[key.Root()], "/")
		p.declare(key)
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
		}
	}
	for key := range p.Inventory.Items {
		// A Secret that goes takes its links along.
		if key.InCluster() && !p.declared[key] && !p.Desired.IsFrozen(key) && (key.Kind != item.KindLink || linking[key.Root()]) {
			p.remove(proposal{Change: action.Change{Key: key, Stage: action.StageSecrets}, on: removal.LeftSpec}, action.NoRequest)
		}
	}
}
