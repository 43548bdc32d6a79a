package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestValidateChecksExtrasAndAssignments(t *testing.T) {
	const (
		resource = "---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: %s, metadata: {name: acme, namespace: shop}, spec: {%s}}\n"
		central  = "secretRef: {namespace: quay, name: admin}, namespaceSelector: {}, assignments: [{organization: acme, namespace: %s, allow: [AdminAccess]}]"
	)
	assignedTo := func(namespace string) string {
		return fmt.Sprintf(resource, "QuayConnection", fmt.Sprintf(central, namespace)) +
			fmt.Sprintf(resource, "QuayOrganization", "connectionRef: {name: acme}, adoptionPolicy: Adopt, quayTeams: [{name: leads, role: admin}]")
	}
	w := newWorld(t, quaytest.Options{})
	for manifest, want := range map[string]string{
		fmt.Sprintf(resource, "QuayPullSecret", `organizationRef: {name: acme}, robot: ci, data: {a: "$(token)"}`):  `spec.data[a]: "$(token)"`,
		fmt.Sprintf(resource, "QuayRobot", `organizationRef: {name: acme}, secret: {name: push, labels: {a: b c}}`): "spec.secret.labels[a]: is not a valid value",
		assignedTo("shop"):  " 0 faults",
		assignedTo("other"): "to another namespace",
	} {
		assert.Contains(t, w.run(manifest, "validate", "-f", "-").stdout, want)
	}
}
