package delivery

import (
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// WantReferenced is Want in Reference mode. What the resource delivered as an owner is left as it is, since only
// an owner's plan, under its safeguards, may take that away.
func WantReferenced(union *tenancy.Union, outcome *action.Outcome, registries []string) Wanted {
	tokens := maps.Clone(outcome.Tokens)
	maps.DeleteFunc(tokens, func(robot, token string) bool { return !union.MayHandOut(outcome.Inventory.Tokens[robot], token) })
	wanted := Want(union, &action.Outcome{Known: model.Known{Tokens: tokens}, Inventory: outcome.Inventory}, registries, func(item.Key) bool { return false })
	for _, app := range union.Organization.Spec.QuayApplications {
		wanted.frozen[item.Application(app.Name)] = true
	}
	for key := range union.Inventory.Items {
		if key.IsSecret() && wanted.declared[key.Root()].Name != key.Name {
			wanted.frozen[key.Root()] = true
		}
	}
	wanted.holders, wanted.declared = map[types.UID]bool{union.Organization.UID: true}, nil
	return wanted
}
