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
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func central(fields string) string {
	return schematest.Manifest("QuayConnection", "central", "secretRef: {namespace: quay, name: quay}, namespaceSelector: {}, organizationNames: Any, "+fields) + "---\n"
}

func TestAConnectionsPlanSumsUpManyOrganizations(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	fleet := ""
	for i := range 13 {
		name, spec := fmt.Sprintf("org%02d", i), fmt.Sprintf("quayRepositories: [{name: app%d}, {name: web}]", i)
		switch i {
		case 1, 2:
			spec += ", quayTeams: [{name: devs, members: [bob]}]"
		case 3:
			spec += ", quayTeams: [{name: security, members: [alice]}], safeguards: {maxRemovals: 0}"
		}
		w.apply(schematest.Manifest("QuayOrganization", name, "quaySecret: {name: quay}, "+spec))
		if i == 0 {
			spec += ", suspend: true"
		}
		fleet += schematest.Manifest("QuayOrganization", name, "connectionRef: {name: central}, "+spec) + "---\n"
	}
	after := central("deniedUsers: [bob], baseline: {quayTeams: [{name: security, members: [carol]}], quayRepositoryPerms: [{name: security, type: team}]}") +
		strings.Replace(fleet, "app12}", "app12, description: Mine}", 1)
	args := []string{"plan", "-f", "-", "-n", "team", "--owner-id", "prod", "--previous", tempFile(t, central("")+fleet)}

	out := w.run(after, args...)
	assert.Equal(t, `QuayConnection central (changed)
  note: a denial also reaches this cluster's organizations that have other credentials or no resource; kubectl quay audit shows those
  note: its effect on organizations that are not in the files is unknown, and this plan does not look at a cluster; add their files with -f, or plan with a cluster and without --previous
  changes in 12 of 13 organizations
  suspended, so only a denial reaches: team/org00
  error: PartiallyApplied: team "security": the connection's baseline has this team, and an organization cannot redeclare or join it; drop the entry, or choose another name (in team/org03)
  - member "bob" of team "devs" (denied) in team/org01, team/org02
  - member "alice" of team "security" [waits for approval] in team/org03
  + team "security" (member) in 10 organizations
  + member "carol" of team "security" in 11 organizations
  + grant "team/security" (read) on 20 repositories in 10 organizations
  note: the resource is suspended or being deleted, so the operator would not apply it (in team/org00)
  note: user "bob": a spec names this user, who is in the connection's deniedUsers and gets no access (in team/org01, team/org02)
  note: team "security": it gets no further access while it has members that the connection's baseline does not list (in team/org03)
  why: safeguards.maxRemovals is 0 (in team/org03)
  approval required: set the annotation quay.conclusionxforce.cloud/approve: bkkcbdhsqq on the QuayOrganization team/org03
  --detailed lists each organization by itself

org12 (team/org12)
  + team "security" (member)
  + member "carol" of team "security"
  ~ repository "app12" (description)
  + grant "team/security" of repository "app12" (read)
  + grant "team/security" of repository "web" (read)

45 to add, 1 to change, 3 to remove, 1 error.
`, out.stdout)
	assert.Equal(t, 13, strings.Count(w.run(after, append(args, "--detailed")...).stdout, " (team/org"))
}

func TestABaselinesPrunePolicyGetsOneCodeForAllOrganizations(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	fleet := ""
	for i := range 12 {
		name := fmt.Sprintf("org%02d", i)
		w.apply(schematest.Manifest("QuayOrganization", name, "quaySecret: {name: quay}, quayRepositories: [{name: web}]"))
		if i > 0 {
			for tag := range 8 + i {
				require.NoError(t, w.quay.PushTag(name, "web", fmt.Sprint("v", tag)))
			}
		}
		fleet += schematest.Manifest("QuayOrganization", name, "connectionRef: {name: central}, quayRepositories: [{name: web}]") + "---\n"
	}
	after := central("baseline: {quayPrune: [{method: tags, value: 9}]}") + fleet
	args := []string{"plan", "-f", "-", "-n", "team", "--owner-id", "prod", "--previous", tempFile(t, central("")+fleet)}
	var result struct{ Connections []preview.ConnectionReport }
	require.NoError(t, json.Unmarshal([]byte(w.run(after, append(args, "-o", "json")...).stdout), &result))
	assert.Len(t, result.Connections[0].Waiting, 11)
	annotation := api.ApproveAnnotation + ": " + result.Connections[0].ApprovalCode

	out := w.run(after, args...).stdout
	assert.Contains(t, out, `  why: the baseline's prune policies make Quay delete tags in 11 organizations
  approval required: set the annotation `+annotation+` on the QuayConnection
  changes in 12 of 12 organizations
  + prune policy "keep 9" [cannot be undone] in team/org00
  + prune policy "keep 9" [cannot be undone] [waits for approval] in 11 organizations
  tags: org11/web loses 10 of 19 tags: v9, v8, v7, v6, v5 and 5 more
`)
	assert.Contains(t, out, "  tags: org02/web loses 1 of 10 tags: v0\n  tags: Quay would delete 55 tags now\n")
	assert.NotContains(t, out, "on the QuayOrganization")

	out = w.run(strings.Replace(after, `"central"`, "central, annotations: {"+annotation+"}", 1), args...).stdout
	assert.Contains(t, out, `+ prune policy "keep 9" [cannot be undone] in 12 organizations`)
	assert.NotContains(t, out, "approval")
}

func TestAConnectionThatCannotBePlannedSaysWhy(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	alone := w.run(central("deniedUsers: [bob]"), "plan", "-f", "-")
	assert.Equal(t, 2, alone.status)
	assert.Contains(t, alone.stderr, "the files hold none of its organizations")

	invalid := central("baseline: {quayRepositoryPerms: [{name: devs, type: team}, {name: ci, type: robot}]}")
	assert.Contains(t, w.run(invalid, "plan", "-f", "-").stdout, "not valid removes nothing")
	out := w.run(invalid, "validate", "-f", "-")
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stdout, `:4: QuayConnection/central: spec.baseline.quayRepositoryPerms[0].name: team "devs" is not in baseline.quayTeams`)
	assert.Contains(t, out.stdout, `quayRepositoryPerms[1].name: "ci" is a robot`)
}

func TestAuditAnswersWhatOnePersonCanReach(t *testing.T) {
	w := newWorld(t, quaytest.Options{Invitations: true})
	w.apply(schematest.Organization(`quayRobots: [{name: ci}], quayTeams: [{name: devs, role: creator, members: [alice, acme+ci]}, {name: idle}],
		quayDefaultPerms: [{name: alice}],
		quayRepositories: [{name: docs, visibility: public}, {name: web, perms: [{name: devs, type: team, role: write}, {name: alice, role: admin}]}]`))
	require.NoError(t, w.quay.AcceptInvitation("acme", "devs", "alice"))
	for _, edit := range []specs.Edit{
		`PUT /organization/acme/team/idle/members/alice`, `PUT /organization/acme/team/idle/invite/Eve+ci@example.test`, `POST /organization/ {"name":"empty","email":"e@example.test"}`,
		`POST /organization/ {"name":"shop","email":"s@example.test"}`, `PUT /organization/shop/team/owners/members/alice`,
	} {
		require.NoError(t, edit.Apply(w.quay))
	}

	want := outcome{stderr: "note: public repositories in these organizations, which anyone can read: 1\n", stdout: `ORGANIZATION   REPOSITORY   TYPE   NAME    ROLE      THROUGH
acme           (team)       user   alice   creator   team devs
acme           (team)       user   alice   member    team idle
acme           (new)        user   alice   read      grant
acme           (new)        user   alice   create    team devs
acme           docs         user   alice   read      grant
acme           web          user   alice   admin     grant
acme           web          user   alice   write     team devs
shop           (team)       user   alice   admin     team owners, once invitation is accepted
shop           *            user   alice   admin     team owners, once invitation is accepted
`}
	for _, typed := range []string{"alice", " Alice\r\n", "@alice"} {
		assert.Equal(t, want, w.run("", "audit", "--user", typed), typed)
	}
	assert.NotContains(t, w.run("", "audit", "shop", "--user", "alice").stdout, "acme")

	for typed, c := range map[string]struct {
		status int
		says   string
	}{
		"bob":                       {0, `"bob" has no team, grant or invitation in the 3 organizations that could be read.`},
		"acme+ci":                   {0, "acme+ci   write"},
		"Eve <eve+ci@example.test>": {0, "team idle, once invitation is accepted"},
		"alice@example.test":        {0, "give the account's name"},
		"acme+cii":                  {2, `there is no user "acme+cii"`},
		"alicia":                    {2, `there is no user "alicia"`},
		"acme":                      {2, `there is no user "acme"`},
		"alice.":                    {2, `but there is a user "alice"`},
		"alice,bob":                 {2, "takes one name"},
		"../user":                   {2, "takes one name"},
		"":                          {2, "takes one name"},
	} {
		out := w.run("", "audit", "--all", "--user", typed)
		assert.Equal(t, c.status, out.status, typed)
		assert.Contains(t, out.stdout+out.stderr, c.says, typed)
	}
	assert.JSONEq(t, `{"user": "bob", "organizationsRead": 3, "organizations": []}`, w.run("", "audit", "--user", "bob", "-o", "json").stdout)
}

func TestAuditFindsTheAccountOfADirectorysPerson(t *testing.T) {
	w := withPeople(t, quaytest.Options{}, `POST /entities/link/gus.lee`, `PUT /organization/acme/team/devs/members/gus_lee`)
	out := w.run("", "audit", "--user", "Gus.Lee")
	assert.Regexp(t, `gus_lee +creator +team devs`, out.stdout)
	assert.Contains(t, out.stderr, `has the account "gus_lee"`)
}

func TestAnExportLeavesOutWhatItsConnectionDecides(t *testing.T) {
	const policy = `allow: [Adoption], defaultQuota: {limit: 1Gi}, baseline: {quayTeams: [{name: security, role: admin, members: [carol]}],
		quayRepositoryPerms: [{name: security, type: team, role: write}, {name: alice, repositories: "w*"}],
		quayDefaultPerms: [{name: security, type: team, role: write}], quayPrune: [{method: tags, value: 9}]}`
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayQuota: {limit: 1Gi}, quayPrune: [{method: tags, value: 9}],
		quayTeams: [{name: security, role: admin, members: [carol]}, {name: devs, members: [alice, bob]}],
		quayDefaultPerms: [{name: security, type: team, role: write}, {name: security, type: team, creator: alice}, {name: bob}],
		quayRepositories: [{name: api, perms: [{name: alice}]}, {name: web, perms: [{name: alice}]}, {name: www, perms: [{name: alice, role: write}]}]`))
	require.NoError(t, w.byHand.DeleteTeam(t.Context(), "acme", "managed-by-kubernetes"))

	out := w.run(central(policy), "export", "acme", "--connection-file", "-")
	assert.Contains(t, out.stderr, "needs allow: [Adoption]")
	assert.NotContains(t, out.stderr, "differs")
	assert.NotContains(t, out.stdout, "security")
	status, report := w.planJSON(central(policy) + out.stdout)
	assert.Zero(t, status, report)

	denying := central(policy + ", deniedUsers: [BOB, admin]")
	out = w.run(denying, "export", "acme", "--connection-file", "-")
	assert.Equal(t, `  quayTeams:
    - name: devs
      members:
        - alice
  quayRepositories:
    - name: api
      perms:
        - {name: alice}
    - name: web
    - name: www
      perms:
        - {name: alice, role: write}
`, out.stdout[max(strings.Index(out.stdout, "  quayTeams"), 0):], out.stderr)
	assert.Contains(t, out.stderr, `left out user "bob": the connection denies`)
	assert.Contains(t, out.stderr, "applying it will remove")
	_, report = w.planJSON(denying + out.stdout)
	assert.Empty(t, report.Errors)
	require.Len(t, report.Changes, 5)
	for _, change := range report.Changes {
		assert.Equal(t, "denied", change.Detail)
	}

	require.NoError(t, specs.Edit(`POST /organization/acme/autoprunepolicy/ {"method":"number_of_tags","value":3}`).Apply(w.quay))
	assert.Equal(t, 2, strings.Count(w.run(central(policy), "export", "acme", "--connection-file", "-").stdout, "method: tags"), "a list without one would delete it")

	assert.Contains(t, w.run("", "export", "acme", "--connection-ref", "central").stderr, `warning: QuayConnection "central" was not read`)
	for input, says := range map[string]string{
		organization(""): "holds no QuayConnection",
		central("") + strings.Replace(central(""), "central", "other", 1):  "name one with --connection-ref",
		central("baseline: {quayDefaultPerms: [{name: ci, type: robot}]}"): "is a robot",
	} {
		out := w.run(input, "export", "acme", "--connection-file", "-")
		assert.Equal(t, 2, out.status)
		assert.Contains(t, out.stderr, says)
	}
}
