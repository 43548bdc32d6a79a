//go:build cluster

// Package cluster installs the operator in the cluster of the current context, and has a kubelet pull with the Secrets
// that it delivers. Run it with "make test-cluster".
package cluster

import (
	"fmt"
	"testing"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// organization delivers the deployer's token to the account "own", and as a copy to the account "copy".
const organization = `
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayOrganization
metadata: {name: %[1]s}
spec:
  quaySecret: {name: quay-secret}
  deletionPolicy: Orphan
  quayRobots: [{name: ci}, {name: deployer, secret: {name: own, serviceAccounts: [own]}}]
  quayRepositories:
    - {name: web, visibility: private, perms: [{name: ci, type: robot, role: write}, {name: deployer, type: robot, role: read}]}
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata: {name: copy}
spec: {organizationRef: {name: %[1]s}, robot: deployer, serviceAccounts: [copy], scoped: true}
`

func TestPodsPullWithDeliveredSecrets(t *testing.T) {
	s := newSite(t)
	s.install()

	s.step("a Deployment pulls a private image through a delivered Secret, and not without", func(s *site) {
		for _, account := range []string{"own", "copy", "none"} {
			s.createAccount(account)
		}
		s.declareOrganization()
		image := s.push()
		s.apply(deployment("no-secret", "none", image))
		s.requirePulls(image, "own", "copy")
		s.awaitRefusal("no-secret")
	})

	s.step("it pulls after a rotation, and not with the old token", func(s *site) {
		own, copied := s.login("own"), s.login("copy")
		s.createAccountWithLogin("old-token", own)
		s.kubectl("annotate", "quayorganization/"+s.name, api.RotateAnnotation+"=deployer")
		s.await("the new token", func() bool { return s.login("own") != own && s.login("copy") != copied })

		image := s.push()
		s.apply(deployment("old-token", "old-token", image))
		s.requirePulls(image, "own", "copy")
		s.awaitRefusal("old-token")
	})

	s.step("it pulls after Orphan", func(s *site) {
		s.kubectl("delete", "quayorganization/"+s.name)
		s.wait("quaypullsecret/copy", `--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+string(api.ReasonOrganizationMissing))
		s.requirePulls(s.push(), "own", "copy")
	})

	// This comes late, so that the other steps need not wait for the next readiness probe.
	s.step("install.yaml gives a Ready pod", func(s *site) {
		s.kubectl(inOperatorNamespace, "rollout", "status", "deployment/quay-config-operator")
	})

	s.step("it pulls after the uninstall", func(s *site) {
		s.declareOrganization()
		s.uninstall()
		s.requirePulls(s.push(), "own", "copy")
	})
}

// declareOrganization returns once both Secrets are linked.
func (s *site) declareOrganization() {
	s.apply(fmt.Sprintf(organization, s.name))
	s.wait("quayorganization/"+s.name, "quaypullsecret/copy", "--for=condition=Ready")
}
