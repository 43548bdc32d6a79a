package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func withDevs(credentials, team string) string {
	return "---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: QuayOrganization, metadata: {name: team, namespace: team}, spec: {" +
		credentials + ", quayTeams: [{name: devs, " + team + "}]}}\n"
}

func TestValidateChecksMembersFrom(t *testing.T) {
	const through = "connectionRef: {name: central}"
	central := func(fields string) string {
		return "---\n{apiVersion: quay.conclusionxforce.cloud/v1alpha1, kind: QuayConnection, metadata: {name: central}, " +
			"spec: {secretRef: {namespace: quay, name: quay}, namespaceSelector: {}, " + fields + "}}\n"
	}
	w := newWorld(t, quaytest.Options{})
	for manifest, want := range map[string]string{
		withDevs(through, "membersFrom: [{role: edit}]") + central(""):                    "0 faults",
		withDevs(through, "membersFrom: [{group: pay}]") + central("allow: [TeamSync]"):   "0 faults",
		withDevs(through, "membersFrom: [{group: pay}]") + central(""):                    "needs TeamSync",
		withDevs(through, "membersFrom: [{role: edit, group: pay}]"):                      "exactly one of role and group",
		withDevs(through, "membersFrom: [{role: edit}], sync: {groupName: pay}"):          "a team with sync",
		central("baseline: {quayTeams: [{name: security, membersFrom: [{role: edit}]}]}"): "take only a group",
	} {
		assert.Contains(t, w.run(manifest, "validate", "-f", "-").stdout, want, manifest)
	}
}

func TestAPlanWithoutTheClusterRemovesNobodyWhoMayBeBound(t *testing.T) {
	const own = "quaySecret: {name: quay}"
	w := newWorld(t, quaytest.Options{})
	w.apply(withDevs(own, "members: [alice]"))

	_, report := w.planJSON(withDevs(own, "members: [bob], membersFrom: [{role: edit}]"), "--no-cluster")

	assert.Empty(t, report.Errors)
	if assert.Len(t, report.Changes, 1) {
		assert.Contains(t, report.Changes[0].Subject(), `member "bob"`)
	}
	assert.Contains(t, strings.Join(report.Notes, "\n"), `the RoleBindings of "edit" in namespace "team" could not be read`)
}
