package delivery

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// WantReferenced is Want in Reference mode. What the resource delivered as an owner is left as it is, since only
// an owner's plan, under its safeguards, may take that away.
func WantReferenced(union *tenancy.Union, outcome *plan.Outcome, registries []string) Wanted {
	tokens := maps.Clone(outcome.Tokens)
	maps.DeleteFunc(tokens, func(robot, token string) bool { return !union.MayHandOut(outcome.Inventory.Tokens[robot], token) })
	wanted := Want(union, &plan.Outcome{Known: model.Known{Tokens: tokens}}, registries, func(item.Key) bool { return false })
	wanted.holders, wanted.declaredIn = map[types.UID]bool{union.Organization.UID: true}, nil
	for _, app := range union.Organization.Spec.QuayApplications {
		wanted.frozen[item.Application(app.Name)] = true
	}
	for key := range union.Inventory.Items {
		if key.IsSecret() && !slices.ContainsFunc(wanted.Secrets, func(secret Secret) bool { return secret.Item == key.Root() && secret.Name.Name == key.Name }) {
			wanted.frozen[key.Root()] = true
		}
	}
	return wanted
}
