package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// flowDocument takes one line after its separator, so the nth document of a file is on line 2n.
func flowDocument(kind, metadata, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: %s, metadata: {%s}, spec: {%s}}\n", kind, metadata, spec)
}

func tenantOrganization(spec string) string {
	return flowDocument("QuayOrganization", "name: acme", "connectionRef: {name: central}, "+spec)
}

func TestValidateChecksTheRulesBetweenItsResources(t *testing.T) {
	central := func(spec string) string {
		return flowDocument("QuayConnection", "name: central", "secretRef: {namespace: quay, name: quay}, "+spec)
	}
	const all, attached, public = "namespaceSelector: {}, ", "organizationRef: {name: acme, namespace: acme}, ", "quayRepositories: [{name: web, visibility: public}]"
	w := newWorld(t, quaytest.Options{})
	for name, c := range map[string]struct{ namespace, files, fault string }{
		"a privilege":              {"acme", central(all) + tenantOrganization(public), "<stdin>:4: QuayOrganization/acme: spec.quayRepositories[0].visibility: needs PublicRepositories"},
		"one that is allowed":      {"acme", central(all+"allow: [PublicRepositories]") + tenantOrganization(public), ""},
		"while suspended":          {"acme", central(all) + tenantOrganization("suspend: true, "+public), "needs PublicRepositories"},
		"an attachment's":          {"acme", central(all) + tenantOrganization("") + flowDocument("QuayTeam", "name: ops", attached+"role: admin"), "<stdin>:6: QuayTeam/ops: spec.role: needs AdminAccess"},
		"a name":                   {"shop", central(all) + tenantOrganization(""), "organizationNames"},
		"no known namespace":       {"", central(all) + tenantOrganization(""), ""},
		"an assignment":            {"", central(all+"assignments: [{organization: acme, namespace: shop}]") + tenantOrganization(""), ""},
		"one to another namespace": {"acme", central(all+"assignments: [{organization: acme, namespace: shop}]") + tenantOrganization(""), "assign"},
		"a group":                  {"acme", central(all) + tenantOrganization("quayTeams: [{name: devs, membersFrom: [{group: devs}]}]"), "needs TeamSync"},
		"members from the cluster": {"acme", central(all) + tenantOrganization("quayTeams: [{name: devs, membersFrom: [{role: edit}]}]"), ""},
		"no selector":              {"acme", central("") + tenantOrganization(""), "does not select"},
		"unknown labels":           {"acme", central("namespaceSelector: {matchLabels: {quay: enabled}}") + tenantOrganization(""), ""},
		"the baseline's team":      {"acme", central(all+"baseline: {quayTeams: [{name: audit}]}") + tenantOrganization("quayTeams: [{name: audit}]"), "baseline has this team"},
		"two versions":             {"acme", central(all+"allow: [PublicRepositories]") + central(all) + tenantOrganization(public), ""},
		"an item twice":            {"acme", tenantOrganization("quayTeams: [{name: ops}]") + flowDocument("QuayTeam", "name: ops", attached), "is declared by QuayOrganization"},
		"a foreign attachment":     {"acme", tenantOrganization("") + flowDocument("QuayTeam", "name: ops, namespace: shop", attached), "allowAttachments"},
		"no consent":               {"acme", tenantOrganization("quayRobots: [{name: ci}]") + flowDocument("QuayPullSecret", "name: pull, namespace: shop", attached+"robot: ci"), "shareWith"},
		"consent":                  {"acme", tenantOrganization("quayRobots: [{name: ci, shareWith: {matchLabels: {a: b}}}]") + flowDocument("QuayPullSecret", "name: pull, namespace: shop", attached+"robot: ci"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			out := w.run(c.files, "validate", "-f", "-", "-n", c.namespace)
			if c.fault == "" {
				assert.Zero(t, out.status, out.stdout)
			} else {
				assert.Equal(t, 1, out.status)
				assert.Contains(t, out.stdout, c.fault)
				assert.Contains(t, out.stdout, ", 1 fault.")
			}
		})
	}
}

func TestValidateNotesWhatItCannotDecide(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	for spec, note := range map[string]string{
		"quayRepositories: [{name: web, visibility: public}, {name: db, visibility: public}]":     `spec.quayRepositories[0].visibility: needs PublicRepositories in spec.allow of QuayConnection "central"`,
		"quayRepositories: [{name: acme/web}]":                                                    "spec.quayRepositories[0].name: repeats the organization's name",
		"quayRobots: [{name: ci, federations: [{issuer: 'https://id.test', subject: 'repo:*'}]}]": "spec.quayRobots[0].federations[0]: Quay knows no wildcard",
	} {
		out := w.run(tenantOrganization(spec), "validate", "-f", "-")
		assert.Equal(t, "1 valid resource, 0 faults.\n", out.stdout)
		assert.Contains(t, out.stderr, "note: <stdin>:2: QuayOrganization/acme: "+note)
		assert.Equal(t, 1, strings.Count(out.stderr, "\n"))
	}
}

func TestAnAddressWithAPathNamesThePath(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	server := w.env["QUAY_HOST"]
	for _, path := range []string{"/v2", "/api", "/organization/acme"} {
		for _, env := range []map[string]string{{"QUAY_TOKEN": w.quay.AdminToken()}, {"QUAY_USERNAME": "admin", "QUAY_PASSWORD": secret}} {
			w.env, env["QUAY_HOST"] = env, server+path+"/"
			assert.Contains(t, w.run("", "audit", "acme").stderr, fmt.Sprintf("ends in the path %q", path))
		}
	}
}
