package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestSecretsOutliveAnOrphanedResourceAndGoWithTheirRobot(t *testing.T) {
	const contents = `quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [default]}, ` + shareWithCustomers + `}],
		quayApplications: [{name: portal, secret: {name: oauth}}], quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]`
	for _, cascade := range []string{"background", "foreground"} {
		t.Run(cascade, func(t *testing.T) {
			s := newSpace(t)
			n := s.tenant("edit")
			witness := s.dependentOf(s.converge(`deletionPolicy: Orphan, ` + contents))
			n.asks(s, `robot: ci, serviceAccounts: [default]`, api.ReasonConverged)
			pushed := s.push(s.deliveredLogin("push"), "web")
			held := func() (secrets []corev1.Secret) {
				s.awaitLinks("default", "push")
				n.awaitLinks("default", "images")
				for _, secret := range []*corev1.Secret{s.storedSecret("push"), s.storedSecret("oauth"), n.storedSecret("images")} {
					secret.ResourceVersion, secret.Labels, secret.ManagedFields = "", nil, nil
					secrets = append(secrets, *secret)
				}
				return secrets
			}
			before := held()

			got(s.cluster.Kubectl(t.Context(), "delete", "quayorganization/"+s.name, "--namespace="+s.name, "--cascade="+cascade))(s)
			s.awaitGone(witness)
			await(s, n.quayPullSecret("images"), api.ReasonOrganizationMissing)
			assert.Equal(t, before, held())
			assert.True(t, s.pulls(n.deliveredLogin("images"), pushed))

			s.converge(`deletionPolicy: Delete, ` + contents)
			await(s, n.quayPullSecret("images"), api.ReasonConverged)
			assert.Equal(t, before, held())

			got(s.cluster.Kubectl(t.Context(), "delete", "quaypullsecret/images", "--namespace="+n.name, "--cascade="+cascade))(s)
			assert.Empty(t, n.secretNames())
			n.awaitLinks("default")

			got(s.cluster.Kubectl(t.Context(), "delete", "quayorganization/"+s.name, "--namespace="+s.name, "--cascade="+cascade))(s)
			assert.Equal(t, []string{secretName}, s.secretNames())
			s.awaitLinks("default")
		})
	}
}
