package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/naming"
)

// checkNames drops each resource that gives a user the name of a robot or team, as far as the input shows those.
func (l *loader) checkNames() {
	baselines, organizations := map[string]v1alpha1.Contents{}, l.organizationNames()
	for _, resource := range l.Resources {
		if connection, is := resource.Resource.(*v1alpha1.QuayConnection); is {
			baselines[connection.Name] = connection.CanonicalBaseline()
		}
	}
	type part struct {
		organization types.NamespacedName
		v1alpha1.Declaration
	}
	parts, contents := map[v1alpha1.Resource]part{}, map[types.NamespacedName][]*v1alpha1.Contents{}
	for _, resource := range l.Resources {
		var p part
		p.organization, p.Declaration = declarationOf(resource, organizations)
		if org, is := resource.Resource.(*v1alpha1.QuayOrganization); is && org.Spec.ConnectionRef != nil {
			contents[p.organization] = append(contents[p.organization], new(baselines[org.Spec.ConnectionRef.Name]))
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
			l.refuseField(resource, clash.Path.String(), clash.Problem.Error())
		}
		return len(clashes) > 0
	})
}

// declarationOf returns what a valid resource declares, and for which QuayOrganization. names has their names in Quay.
func declarationOf(resource Resource, names map[types.NamespacedName]string) (org types.NamespacedName, declared v1alpha1.Declaration) {
	switch object := resource.Resource.(type) {
	case *v1alpha1.QuayOrganization:
		org = types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
		declared, _ = object.Canonical()
	case v1alpha1.Attachment:
		org = object.Organization()
		declared, _ = object.Canonical(names[org])
	}
	return org, declared
}
