package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/naming"
)

// checkNames drops each resource that gives a user the name of a robot or team, as far as the input shows those.
func (l *loader) checkNames() {
	baselines, organizations := map[string]v1alpha1.Contents{}, map[types.NamespacedName]string{}
	for _, resource := range l.Resources {
		switch object := resource.Resource.(type) {
		case *v1alpha1.QuayConnection:
			baselines[object.Name] = object.CanonicalBaseline()
		case *v1alpha1.QuayOrganization:
			organizations[types.NamespacedName{Namespace: object.Namespace, Name: object.Name}] = object.OrganizationName()
		}
	}
	type part struct {
		organization types.NamespacedName
		v1alpha1.Declaration
	}
	parts, contents := map[v1alpha1.Resource]part{}, map[types.NamespacedName][]*v1alpha1.Contents{}
	for _, resource := range l.Resources {
		var p part
		switch object := resource.Resource.(type) {
		case *v1alpha1.QuayOrganization:
			p.organization = types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
			p.Declaration, _ = object.Canonical()
			if ref := object.Spec.ConnectionRef; ref != nil {
				contents[p.organization] = append(contents[p.organization], new(baselines[ref.Name]))
			}
		case v1alpha1.Attachment:
			p.organization = object.Organization()
			p.Declaration, _ = object.Canonical(organizations[p.organization])
		}
		parts[resource.Resource], contents[p.organization] = p, append(contents[p.organization], &p.Contents)
	}
	taken := map[types.NamespacedName]naming.Taken{}
	for organization, all := range contents {
		taken[organization] = naming.TakenBy(all...)
	}
	l.Resources = slices.DeleteFunc(l.Resources, func(resource Resource) bool {
		p := parts[resource.Resource]
		clashes := taken[p.organization].Clashes(organizations[p.organization], p.Declaration)
		for _, clash := range clashes {
			l.refuseField(resource, clash.Path, clash.Problem)
		}
		return len(clashes) > 0
	})
}
