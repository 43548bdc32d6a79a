package tenancy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Unchecked is for an organization whose connection could not be read. For each resource, it returns what a
// connection that allows nothing would refuse, with the first field that needs each privilege.
func (u *Union) Unchecked(namespaceKnown bool) map[api.Resource]field.ErrorList {
	org := u.Organization
	strictest := &api.QuayConnection{}
	strictest.Name = org.Spec.ConnectionRef.Name
	strict := &Union{Snapshot: &snapshot.Snapshot{Name: u.Name, Organization: org, Connection: strictest, Inventory: u.Inventory}}

	a := audit{Union: strict}
	if name := org.OrganizationName(); namespaceKnown && !OwnsName(org.Namespace, name) {
		a.faults = append(a.faults, field.Forbidden(field.NewPath("spec", "quayOrgName"),
			fmt.Sprintf("%q in namespace %q needs an assignment or organizationNames: Any in QuayConnection %q", name, org.Namespace, strictest.Name)))
	}
	a.claim(org)
	a.contents(u.own.Declaration)
	unchecked := map[api.Resource]field.ErrorList{org: firstOfEach(a.faults)}
	for _, v := range u.Verdicts {
		unchecked[v.Attachment] = firstOfEach(strict.exceeds(v.declaration.Declaration))
	}
	return unchecked
}

func firstOfEach(faults field.ErrorList) field.ErrorList {
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Detail, b.Detail) })
	return slices.CompactFunc(faults, func(a, b *field.Error) bool { return a.Detail == b.Detail })
}
