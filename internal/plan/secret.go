package plan

import (
	"context"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// The kinds of what is delivered to the cluster. The note of a Secret's entry is its namespace, if an attachment asked for it.
const (
	KindPullSecret   api.ItemKind = "Secret"
	KindClientSecret api.ItemKind = "client Secret"
	kindLink         api.ItemKind = "link to service account"
	// kindScoped marks a Secret as scoped, which it must stay while its removal waits.
	kindScoped api.ItemKind = "scoped Secret"
)

func scopeOf(secret Key) Key { return Key{kindScoped, secret.Of, secret.Name} }

// Scoped reports whether a pull Secret was last asked for with scoped entries.
func (i Inventory) Scoped(secret Key) bool { return i.Has(scopeOf(secret)) }

// IsSecret reports whether an item is a delivered Secret.
func (k Key) IsSecret() bool { return k.Kind == KindPullSecret || k.Kind == KindClientSecret }

// InCluster reports whether an item is in Kubernetes, and not in Quay.
func (k Key) InCluster() bool { return k.IsSecret() || k.Kind == kindLink }

// secrets plans only what is taken away, so that it is counted and shown. Package delivery does the writing,
// and spares each Secret that is still in the inventory afterwards.
func (p *planner) secrets() {
	linking := map[Key]bool{}
	for _, robot := range p.Desired.QuayRobots {
		if robot.Secret == nil {
			continue
		}
		key := Key{KindPullSecret, robot.Name, robot.Secret.Name}
		namespace, _, _ := strings.Cut(p.Desired.Sources[key.Root()], "/")
		p.declare(key)
		p.Intent.Note(key, namespace)
		if robot.Secret.Scoped {
			p.declare(scopeOf(key))
		}
		// An account that is no longer named keeps its link under "*".
		linking[key.Root()] = !slices.Contains(robot.Secret.ServiceAccounts, api.EveryServiceAccount)
		for _, account := range robot.Secret.ServiceAccounts {
			p.declare(Key{kindLink, robot.Name, account})
		}
	}
	for _, app := range p.Desired.QuayApplications {
		if app.Secret != nil {
			p.declare(Key{KindClientSecret, app.Name, app.Secret.Name})
		}
	}
	for key := range p.Inventory.Items {
		// A Secret that goes takes its links along.
		if key.InCluster() && !p.declared[key] && !p.Desired.frozen(key) && (key.Kind != kindLink || linking[key.Root()]) {
			change := Change{Key: key, Stage: StageSecrets}
			if key.Kind == KindPullSecret && p.Inventory.Scoped(key) {
				p.retain(scopeOf(key))
				change.Forgets = []Key{scopeOf(key)}
			}
			p.remove(removal{Change: change, on: leftSpec}, func(ctx context.Context, run *Run) error { return run.StillWanted(ctx, key) })
		}
	}
}
