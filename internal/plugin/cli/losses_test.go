package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// planAfter converges one manifest, and returns a function that plans another against it.
func planAfter(t *testing.T, previous string) func(next string, args ...string) outcome {
	w := newWorld(t, quaytest.Options{})
	inQuay, _, _ := strings.Cut(previous, "---\n")
	w.apply(inQuay)
	file := tempFile(t, previous)
	return func(next string, args ...string) outcome {
		return w.run(next, append([]string{"plan", "-f", "-", "-n", "team", "--owner-id", "prod", "--previous", file}, args...)...)
	}
}

func approvalCodeOf(t *testing.T, out outcome) string {
	t.Helper()
	var result struct{ Organizations []preview.Report }
	require.NoError(t, json.Unmarshal([]byte(out.stdout), &result), out.stderr)
	require.Regexp(t, "^[a-z]{10}$", result.Organizations[0].ApprovalCode)
	return result.Organizations[0].ApprovalCode
}

func TestPlanShowsWhatApplyingWouldTakeAway(t *testing.T) {
	const ci = "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}}]"
	web := func(fields string) string {
		return documents(organization(""), attachment("QuayRepository", "name: web, "+fields))
	}
	for name, c := range map[string]struct{ previous, next, line string }{
		"a robot's Secret":    {organization(ci), organization("quayRobots: [{name: ci}]"), `- Secret "pull" of robot "ci"`},
		"a Secret's old name": {organization(ci), organization(strings.Replace(ci, "pull", "push", 1)), `- Secret "pull" of robot "ci" (once "push" can be used)`},
		"a Secret that goes to another robot": {
			organization(ci), organization("quayRobots: [{name: ci}, {name: cd, secret: {name: pull}}]"), `~ Secret "pull" of robot "ci" (gets the credentials of robot "cd")`},
		"one that goes to a QuayRobot": {
			organization(ci), documents(organization(""), attachment("QuayRobot", "name: cd, secret: {name: pull}")), `~ Secret "pull" of robot "ci" (gets the credentials of robot "cd")`},
		"one that goes to an application": {
			organization(ci), organization("quayRobots: [{name: ci}], quayApplications: [{name: portal, secret: {name: pull}}]"),
			`~ Secret "pull" of robot "ci" (gets the credentials of application "portal")`},
		"one that goes to another robot of a reference": {
			organization(ci) + "---\n" + strings.Replace(organization("mode: Reference, quayOrgName: acme, "+ci), `"acme"`, "copy", 1),
			organization(ci) + "---\n" + strings.Replace(organization("mode: Reference, quayOrgName: acme, quayRobots: [{name: cd, secret: {name: pull}}]"), `"acme"`, "copy", 1),
			`~ Secret "pull" of robot "ci" (gets the credentials of robot "cd")`},
		"a link": {organization(ci), organization("quayRobots: [{name: ci, secret: {name: pull}}]"), `- link to service account "default" of robot "ci"`},
		"an application's Secret": {
			organization("quayApplications: [{name: portal, secret: {name: oauth}}]"), organization("quayApplications: [{name: portal}]"),
			`- client Secret "oauth" of application "portal"`},
		"a robot":                            {organization(ci), organization(""), `- robot "ci" (loses its access now, and is deleted after 7d)`},
		"a robot that is not kept":           {organization("safeguards: {keepRobotsFor: 0}, " + ci), organization("safeguards: {keepRobotsFor: 0}"), `- robot "ci" [cannot be undone]`},
		"an application":                     {organization("quayApplications: [{name: portal}]"), organization(""), `- application "portal" [cannot be undone] [waits for approval]`},
		"a team, which a revert brings back": {organization("quayTeams: [{name: devs}]"), organization(""), `- team "devs"`},
		"a robot that is kept, although the field goes with it": {
			organization("safeguards: {keepRobotsFor: 30d}, " + ci), organization(""), `- robot "ci" (loses its access now, and is deleted after 30d)`},
		"the organization's deletion policy": {
			organization(""), organization("deletionPolicy: Delete"), `~ deletion policy (DeleteIfEmpty to Delete: deleting the resource will delete images)`},
		"a deletion that archives": {
			organization("deletionPolicy: Archive, quayTeams: [{name: devs, role: creator}]"), strings.ReplaceAll(organization(""), "acme", "next"), `~ team "devs" (creator to member)`},
		"a dropped Orphan": {organization("deletionPolicy: Orphan"), organization(""), `~ deletion policy (Orphan to DeleteIfEmpty)`},
		"a repository's deletion policy": {
			web(""), web("deletionPolicy: Delete"), `~ deletion policy of repository "web" (DeleteIfEmpty to Delete: deleting the resource will delete images)`},
		"looser safeguards": {
			organization("safeguards: {maxRemovals: 5}"), organization("safeguards: {maxRemovals: 6}"), `~ safeguards (looser, after ten minutes in which nothing is removed or waits)`},
	} {
		t.Run(name, func(t *testing.T) {
			out := planAfter(t, c.previous)(c.next)
			assert.Equal(t, 1, out.status, out.stderr)
			assert.Contains(t, strings.Split(out.stdout, "\n"), "  "+c.line)
		})
	}
}

func TestStricterSafeguardsAndARespelledPolicyAreNoChange(t *testing.T) {
	plan := planAfter(t, organization("safeguards: {maxRemovals: 5}"))
	assert.Equal(t, outcome{stdout: "No changes.\n"}, plan(organization("deletionPolicy: DeleteIfEmpty, safeguards: {maxRemovals: 0, keepRobotsFor: 30d}")))
}

func TestPlanPrintsTheReasonsAndTheApprovalCodeInEachFormat(t *testing.T) {
	const limit = "safeguards: {maxRemovals: 1}, "
	plan := planAfter(t, organization(limit+"quayApplications: [{name: portal}], quayTeams: [{name: devs}, {name: ops}]"))
	next := organization(limit + "quayTeams: [{name: ops}, {name: new}]")
	data := plan(next, "-o", "json")
	code := approvalCodeOf(t, data)
	const loss = `removing application "portal" destroys its client secret and its tokens`
	advice := "approval required: set the annotation " + api.ApproveAnnotation + ": " + code + " on the QuayOrganization"

	assert.Equal(t, outcome{status: 1, stdout: `acme (team/acme)
  + team "new" (member)
  - application "portal" [cannot be undone] [waits for approval]
  - team "devs" [waits for approval]
  why: safeguards.maxRemovals is 1
  why: ` + loss + `
  ` + advice + `

1 to add, 0 to change, 2 to remove.
`}, plan(next))
	assert.Contains(t, plan(next, "-o", "markdown").stdout, " [waits for approval]\n! why: safeguards.maxRemovals is 1\n! why: "+loss+"\n! "+advice+"\n")
	var result struct{ Organizations []map[string]json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(data.stdout), &result))
	assert.JSONEq(t, fmt.Sprintf(`["safeguards.maxRemovals is 1", %q]`, loss), string(result.Organizations[0]["approvalReasons"]))
	assert.JSONEq(t, "true", string(result.Organizations[0]["approvalRequired"]))
	assert.JSONEq(t, `[
		{"action": "add", "kind": "team", "name": "new", "detail": "member"},
		{"action": "remove", "kind": "application", "name": "portal", "loss": "credential", "irreversible": true, "waits": true},
		{"action": "remove", "kind": "team", "name": "devs", "loss": "access", "waits": true}]`, string(result.Organizations[0]["changes"]))
}

func TestAnApprovalInTheFileCoversItsOwnRemovalsOnly(t *testing.T) {
	const limit = "safeguards: {maxRemovals: 1}, "
	plan := planAfter(t, organization(limit+"quayTeams: [{name: aa}, {name: bb}, {name: cc}]"))
	two, three := organization(limit+"quayTeams: [{name: cc}]"), organization(limit)
	code := approvalCodeOf(t, plan(two, "-o", "json"))
	approved := func(manifest string) string {
		return strings.Replace(manifest, `"acme"`, "acme, annotations: {"+api.ApproveAnnotation+": "+code+"}", 1)
	}

	out := plan(approved(two))
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stdout, "approved: the annotation has the code of these changes, "+code)
	assert.NotContains(t, out.stdout, "waits")

	assert.Contains(t, plan(approved(three)).stdout, "approval required")
	assert.NotEqual(t, code, approvalCodeOf(t, plan(approved(three), "-o", "json")))
	assert.NotContains(t, plan(organization(limit+"quayTeams: [{name: bb}, {name: cc}]")).stdout, "approv", "one removal is within the limit")
}

func TestPlanListsWhatGoesWithAnOrganization(t *testing.T) {
	const contents = "safeguards: {maxRemovals: 1}, quayRobots: [{name: ci, secret: {name: pull}}], quayTeams: [{name: devs}], " +
		"quayApplications: [{name: portal}], quayRepositories: [{name: web}]"

	assert.Equal(t, outcome{status: 1, stdout: `acme (team/acme)
  - organization "acme" (with all its images) [cannot be undone]
  - application "portal" [cannot be undone]
  - repository "web" [cannot be undone]
  - robot "ci" [cannot be undone]
  - team "devs"
  - Secret "pull" of robot "ci"

0 to add, 0 to change, 6 to remove.
`}, planAfter(t, organization("deletionPolicy: Delete, "+contents))(""), "the policy Delete needs no approval")

	plan := planAfter(t, organization(contents))
	out := plan("")
	assert.Contains(t, out.stdout, `- organization "acme" (once no repository holds an image) [cannot be undone] [waits for approval]`)
	assert.Contains(t, out.stdout, api.ApproveAnnotation+": "+approvalCodeOf(t, plan("", "-o", "json")))

	out = planAfter(t, organization("deletionPolicy: Orphan, "+contents))("")
	assert.Equal(t, outcome{stdout: "acme (team/acme)\n  note: the resource is deleted; its organization stays in Quay\n\nNo changes.\n"}, out)
}
