package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/cli"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// plugin runs kubectl quay in the space's namespace, with nothing in its environment. $org stands for the space's name.
func (s *space) plugin(stdin string, args ...string) (status int, stdout, stderr string) {
	s.Helper()
	var out, errs strings.Builder
	args = append([]string{args[0], "--kubeconfig=" + s.cluster.Kubeconfig, "--namespace=" + s.name}, args[1:]...)
	status = cli.Run(s.Context(), args, cli.Process{
		Stdin: strings.NewReader(strings.ReplaceAll(stdin, "$org", s.name)), Stdout: &out, Stderr: &errs, Getenv: func(string) string { return "" },
	})
	return status, out.String(), errs.String()
}

// pluginPlan returns the changes as the operator words them, and the whole report.
func (s *space) pluginPlan(manifests string, args ...string) ([]string, preview.Report) {
	s.Helper()
	status, stdout, stderr := s.plugin(manifests, append([]string{"plan", "-f", "-", "-o", "json"}, args...)...)
	var result struct{ Organizations []preview.Report }
	require.NoError(s, json.Unmarshal([]byte(stdout), &result), stderr)
	require.Len(s, result.Organizations, 1, stderr)
	report := result.Organizations[0]
	var changes []string
	for _, change := range report.Changes {
		changes = append(changes, string(change.Action)+" "+change.Subject())
	}
	require.Equal(s, max(min(len(changes), 1), 2*min(len(report.Errors), 1)), status, stderr)
	return changes, report
}

// pluginConnection returns what plan says of the one QuayConnection in a manifest.
func (s *space) pluginConnection(manifest string) preview.ConnectionReport {
	s.Helper()
	_, stdout, stderr := s.plugin(manifest, "plan", "-f", "-", "-o", "json")
	var result struct{ Connections []preview.ConnectionReport }
	require.NoError(s, json.Unmarshal([]byte(stdout), &result), stderr)
	require.Len(s, result.Connections, 1, stderr)
	return result.Connections[0]
}

func pluginManifest(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}\n", api.GroupVersion, kind, name, spec)
}

func pluginOrganization(fields string) string {
	return pluginManifest("QuayOrganization", "$org", "quaySecret: {name: "+secretName+"}, "+fields)
}

func (s *space) setUpByHandForExport() {
	ctx, c, org := s.Context(), s.quay.Client, s.name
	s.byHand(c.CreateOrganization(ctx, org, org+"@example.test"))
	s.byHand(c.UpdateOrganization(ctx, org, quayclient.OrganizationUpdate{TagExpirationSeconds: new(int64(86400))}))
	got(c.CreateRobot(ctx, org, "ci", "Builds", nil))(s)
	s.byHand(c.SetRobotFederations(ctx, org, "ci", []quayclient.Federation{{Issuer: "https://ci.example.test", Subject: "main"}}))
	s.byHand(c.PutTeam(ctx, org, "devs", "creator", new(" Développeurs:\r\n\t* no\n")))
	for _, member := range []string{"alice", org + "+ci"} {
		got(c.AddTeamMember(ctx, org, "devs", member))(s)
	}
	for _, role := range []string{"read", "write"} {
		got(c.CreateDefaultPermission(ctx, org, quayclient.DefaultPermission{Kind: "team", Name: "devs", Role: role}))(s)
		got(c.CreateApplication(ctx, org, quayclient.Application{Name: "portal", Description: role}))(s)
	}
	s.byHand(c.CreateRepository(ctx, org, "web", "Front end", true))
	s.byHand(c.SetUserPermission(ctx, org, "web", "bob", "write"))
	s.byHand(c.CreateRepository(ctx, org, "tools/base", "", false))
	s.byHand(c.CreateRepositoryMirror(ctx, org, "tools/base", quayclient.RepositoryMirror{
		MirrorSettings: quayclient.MirrorSettings{Robot: org + "+ci", IntervalSeconds: 3600}, ExternalReference: "registry.example.test/up/base", Tags: []string{"v2", "1.0"},
	}, quayclient.RegistryCredentials{Username: "up", Password: "upstream-password"}))
	for _, repo := range []string{"", "web"} {
		got(c.CreatePrunePolicy(ctx, org, repo, quayclient.PrunePolicy{Method: quayclient.PruneByAge, Value: "30d", TagPattern: "^v[0-9]"}))(s)
	}
	s.byHand(c.CreateQuota(ctx, org, 50<<30))
	got(c.CreateNotification(ctx, org, "web", quayclient.Notification{
		Title: "chat", Event: "repo_push", Method: "webhook", Config: quayclient.NotificationConfig{URL: "https://registry.example.test/hook-password"},
	}))(s)
	got(c.CreateNotification(ctx, org, "web", quayclient.Notification{
		Title: "pushes", Event: "repo_push", Method: "quay_notification", Config: quayclient.NotificationConfig{Target: quayclient.NotificationTarget{Kind: "user", Name: "alice"}},
	}))(s)
}

func TestApplyingAnExportWritesNothingButTheMarker(t *testing.T) {
	s := newSpace(t)
	s.setUpByHandForExport()

	status, exported, notes := s.plugin("", "export", s.name, "--secret", secretName)
	require.Zero(t, status, notes)
	for _, part := range []string{"quayTagExpiration: 1d", "subject: main", "- alice", "limit: 50Gi", "interval: 1h", "title: pushes", "tagPatternMatches: false", "{name: bob, role: write}"} {
		assert.Contains(t, exported, part)
	}
	assert.Contains(t, notes, `left out notification "chat"`)
	assert.NotRegexp(t, "-password|"+s.robots()["ci"].Token, exported+notes)

	changes, report := s.pluginPlan(exported)
	assert.Empty(t, changes)
	assert.Empty(t, report.Errors)
	assert.True(t, report.Claims)
	require.Empty(t, s.proxy.Requests().Writes(), "the plugin only reads")

	_, err := s.cluster.Apply(s.Context(), exported)
	require.NoError(t, err)
	await(s, s.org(), api.ReasonConverged)
	assert.Equal(t, []string{"PUT /api/v1/organization/" + s.name + "/team/" + api.MarkerTeam}, s.proxy.Requests().Writes().Strings())

	_, again, _ := s.plugin("", "export", s.name, "--secret", secretName)
	assert.Equal(t, exported, again)
	changes, report = s.pluginPlan(exported)
	assert.Empty(t, changes)
	assert.False(t, report.Claims)
}

func TestPluginPlansWhatTheOperatorThenLists(t *testing.T) {
	s := newSpace(t)
	s.converge("quayRobots: [{name: old}], quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]")
	const next = "mode: Plan, quayRobots: [{name: new}], quayTeams: [{name: devs, role: creator}], quayRepositories: [{name: web}]"

	changes, report := s.pluginPlan(pluginOrganization(next))
	assert.Empty(t, report.Errors)
	assert.Contains(t, changes, `remove robot "old" (loses its access now, and is deleted after 7d)`, "the live inventory tells of removals")
	s.declare(next)
	assert.Equal(t, await(s, s.org(), api.ReasonChangesPending).Status.PendingChanges, changes)

	_, report = s.pluginPlan(pluginOrganization(next), "--owner-id", "renamed")
	assert.Empty(t, report.Errors)
	assert.True(t, report.Claims, "the cluster keeps it, and writes its new ID")

	_, report = s.pluginPlan(pluginOrganization(next), "--owner-id", "another-cluster", "--no-cluster", "--secret", secretName)
	require.Len(t, report.Errors, 1)
	assert.Equal(t, api.ReasonOwnedElsewhere, report.Errors[0].Reason)

	_, report = s.pluginPlan(pluginOrganization("quayOrgName: renamed"))
	require.Len(t, report.Errors, 1)
	assert.Contains(t, report.Errors[0].Message, "cannot change")
}

func TestPluginPlansLossesThatChangeNothingInQuay(t *testing.T) {
	s := newSpace(t)
	s.converge("quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}}]")
	const next = "deletionPolicy: Delete, quayRobots: [{name: ci}]"

	changes, _ := s.pluginPlan(pluginOrganization(next))

	assert.ElementsMatch(t, []string{
		"change deletion policy (DeleteIfEmpty to Delete: deleting the resource will delete images)",
		`remove Secret "pull" of robot "ci"`,
	}, changes)
	s.requireNoWrite(func() { s.converge(next) })
	assert.Empty(t, s.pullSecrets())
	s.awaitLinks("default")
	s.awaitEvent(status.ReasonSecretDeleted, `"pull"`)
	changes, _ = s.pluginPlan(pluginOrganization(next))
	assert.Empty(t, changes)
}

func TestPluginPlansAttachedResourcesThroughAConnection(t *testing.T) {
	s := newSpace(t)
	attached := func(kind, name, fields string) string {
		return pluginManifest(kind, name, "organizationRef: {name: $org}, "+fields)
	}
	org := pluginManifest("QuayOrganization", "$org", "connectionRef: {name: $org}")
	s.apply(pluginManifest("QuayConnection", "$org", "secretRef: {namespace: $org, name: "+secretName+"}, "+
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $org}}, defaultQuota: {limit: 1Gi}"))
	s.apply(org + attached("QuayTeam", "devs", "") + attached("QuayRepository", "web", "perms: [{name: devs, type: team}]"))
	await(s, named(s, "web", &api.QuayRepository{}), api.ReasonConverged)

	changes, report := s.pluginPlan(org)
	assert.Empty(t, changes, "live attachments and the default quota stay")
	assert.Empty(t, report.Errors)

	changes, _ = s.pluginPlan(attached("QuayRobot", "ci", "") + attached("QuayRepository", "web", ""))
	assert.Equal(t, []string{`remove grant "team/devs" of repository "web" (read)`, `add robot "ci"`}, changes)

	_, report = s.pluginPlan(attached("QuayRepository", "web", "visibility: public"))
	require.Len(t, report.Errors, 1)
	assert.Equal(t, api.ReasonNotAllowed, report.Errors[0].Reason)

	status, table, stderr := s.plugin("", "audit", s.name, "--connection", s.name)
	require.Zero(t, status, stderr)
	assert.Regexp(t, `web +team +devs +read`, table)
}

func TestPluginDoesNotTakeAnUnreadableClusterForAnEmptyOne(t *testing.T) {
	s := newSpace(t)
	nobody, err := s.cluster.UserKubeconfig(s.name)
	require.NoError(t, err)
	_, report := s.pluginPlan(pluginOrganization(""), "--kubeconfig", nobody)
	require.Len(t, report.Errors, 1)
	assert.Equal(t, preview.ReasonClusterUnreadable, report.Errors[0].Reason)

	previous := filepath.Join(t.TempDir(), "none.yaml")
	require.NoError(t, os.WriteFile(previous, nil, 0o600))
	changes, _ := s.pluginPlan(pluginOrganization(""), "--previous", previous)
	assert.Equal(t, []string{fmt.Sprintf("add organization %q", s.name)}, changes, "--previous needs the cluster only for the credentials")
}
