//go:build cluster

// Package cluster installs the operator in the cluster of the current context, and has a kubelet pull with the Secrets
// that it delivers. Run it with "make test-cluster".
package cluster

import (
	"fmt"
	"testing"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// organization delivers the deployer's token to the account "own".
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
`

// pullSecret asks for a copy of the deployer's token, for the account of the same name.
func (s *site) pullSecret(name string) string {
	return fmt.Sprintf(`
---
apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayPullSecret
metadata: {name: %[2]s}
spec: {organizationRef: {name: %[1]s}, robot: deployer, serviceAccounts: [%[2]s], scoped: true}
`, s.name, name)
}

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

	// A pod takes its account's Secrets only when it is created, which may be before the link.
	s.step("it pulls when applied together with its QuayPullSecret, if it names the Secret", func(s *site) {
		s.createAccount("together")
		s.apply(deployment("together", "together", s.push(), "together") + s.pullSecret("together"))
		s.wait("deployment/together", "--for=condition=Available")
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
	s.apply(fmt.Sprintf(organization, s.name) + s.pullSecret("copy"))
	s.wait("quayorganization/"+s.name, "quaypullsecret/copy", "--for=condition=Ready")
}
