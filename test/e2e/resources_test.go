package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// These declare the kinds that self-service adds, which space.declare does not cover.

func (s *space) quayTeam(name string) *api.QuayTeam   { return named(s, name, &api.QuayTeam{}) }
func (s *space) quayRobot(name string) *api.QuayRobot { return named(s, name, &api.QuayRobot{}) }

func (s *space) quayRepository(name string) *api.QuayRepository {
	return named(s, name, &api.QuayRepository{})
}

func (s *space) quayPullSecret(name string) *api.QuayPullSecret {
	return named(s, name, &api.QuayPullSecret{})
}

// quayConnection returns an empty QuayConnection with the space's name.
func (s *space) quayConnection() *api.QuayConnection {
	return &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
}

// ref starts the spec of a resource that attaches to the space's organization.
func (s *space) ref() string {
	return fmt.Sprintf("organizationRef: {namespace: %s, name: %[1]s}, ", s.name)
}

// submit applies a resource as some user. fields is its whole spec, without braces; $org stands for the space's name.
func (s *space) submit(as client.Client, resource api.Resource, fields string) error {
	s.Helper()
	kind := got(as.GroupVersionKindFor(resource))(s).Kind
	fields = strings.NewReplacer("$org", s.name, "\t", "  ").Replace(fields)
	object := got(rig.DecodeManifests(fmt.Sprintf("---\n{apiVersion: %s, kind: %s, spec: {%s}}", api.GroupVersion, kind, fields)))(s)[0]
	object.SetNamespace(resource.GetNamespace())
	object.SetName(resource.GetName())
	object.SetFinalizers(resource.GetFinalizers())
	return as.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"), client.ForceOwnership)
}

// specify applies a resource as the cluster's administrator, and returns its argument.
func specify[T api.Resource](s *space, resource T, fields string) T {
	s.Helper()
	require.NoError(s, s.submit(s.cluster.Client, resource, fields))
	return resource
}

// settle is specify and then await.
func settle[T api.Resource](s *space, resource T, fields, reason string) T {
	s.Helper()
	return await(s, specify(s, resource, fields), reason)
}

// setQuayLabel gives the space's namespace the label that connections select by, or with "" takes it away.
func (s *space) setQuayLabel(value string) {
	s.Helper()
	encoded := "null"
	if value != "" {
		encoded = fmt.Sprintf("%q", value)
	}
	s.patch(s.ownNamespace(), fmt.Sprintf(`{"metadata": {"labels": {"quay": %s}}}`, encoded))
}

const offeredFields = `secretRef: {namespace: $org, name: ` + secretName + `}, namespaceSelector: {matchLabels: {quay: $org}}, `

// offer applies the space's QuayConnection, for the namespaces that carry the label quay=<the space's name>.
func (s *space) offer(fields string) *api.QuayConnection {
	s.Helper()
	return specify(s, s.quayConnection(), offeredFields+fields)
}

// through starts the spec of an organization that uses the space's connection.
func (s *space) through() string { return "connectionRef: {name: " + s.name + "}, " }

// customer returns a namespace that has no Secret, and that the space's connection selects.
func (s *space) customer() *space {
	s.Helper()
	customer := &space{T: s.T, cluster: s.cluster, quay: s.quay, proxy: s.proxy, name: rig.UniqueName("e2e")}
	require.NoError(s, s.cluster.CreateNamespace(s.Context(), customer.name, map[string]string{"quay": s.name}))
	return customer
}

// requireNoWrite checks that nothing at all is written to Quay, in any organization, while something is done.
func (s *space) requireNoWrite(do func()) {
	s.Helper()
	before := len(s.proxy.Requests())
	do()
	require.Empty(s, s.proxy.Requests()[before:].Writes().Strings())
}
