package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// OLM checks each stored resource against the new OpenAPI schema alone: with its status, and without pruning, defaults or CEL rules.
func TestValidateStoredJudgesAsOLMDoes(t *testing.T) {
	const list = `apiVersion: v1
kind: List
items:
- apiVersion: quay.conclusionxforce.cloud/v1alpha1
  kind: QuayOrganization
  metadata: {name: payments, namespace: shop}
  spec:
    quaySecret: {name: quay-secret}
`
	const ansibleStatus = `  status:
    conditions:
    - {type: Failure, status: "False", reason: "", message: "", lastTransitionTime: "2026-01-05T10:00:00Z"}
    - {type: Running, status: "True", reason: Successful, message: Awaiting, lastTransitionTime: "2026-01-05T10:00:00Z", ansibleResult: {ok: 12}}
`
	w := newWorld(t, quaytest.Options{})
	for _, tc := range []struct {
		name, lines string
		validAsFile bool
		// fault is empty if OLM accepts the resource.
		fault string
	}{
		{"a null list", "    quayRobots: null\n", true,
			"<stdin>:9: shop/QuayOrganization/payments: spec.quayRobots: must be of type array, not null: give it a value or remove it"},
		{"a null in an item", "    quayTeams: [{name: devs, description: null}]\n", true, "spec.quayTeams[0].description: must be of type string, not null"},
		{"a status of the wrong type", "  status: {observedGeneration: one}\n", true, "status.observedGeneration: must be of type integer"},
		{"a value outside an enum", "    quayTeams: [{name: devs, role: owner}]\n", false, `spec.quayTeams[0].role: "owner": write one of`},
		{"a password that is no text", "    quayUsers: [{username: dana, password: 31415926}]\n", false, "password: must be of type string: put the number in quotes\n"},
		{"the Ansible operator's status", ansibleStatus, true, ""},
		{"an unknown key", "    quayTeams: [{name: devs, state: present}]\n", false, ""},
		{"a team twice", "    quayTeams: [{name: devs}, {name: devs}]\n", false, ""},
		{"a broken CEL rule", "    connectionRef: {name: central}\n", false, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			assert.Equal(t, tc.validAsFile, w.run(list+tc.lines, "validate", "-f", "-").status == 0, "without --stored")
			out := w.run(list+tc.lines, "validate", "--stored", "-f", "-")
			if tc.fault == "" {
				assert.Equal(t, outcome{stdout: "1 valid resource, 0 faults.\n"}, out)
			} else {
				assert.Equal(t, 1, out.status)
				assert.Contains(t, out.stdout, tc.fault)
			}
		})
	}
}
