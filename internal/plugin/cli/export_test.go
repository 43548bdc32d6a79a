package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAnExportIsTheTidyResourceThatMadeTheOrganization(t *testing.T) {
	for _, file := range []string{"testdata/everything.yaml", "testdata/mirror.yaml"} {
		t.Run(file, func(t *testing.T) {
			want, err := os.ReadFile(file)
			require.NoError(t, err)
			w := newWorld(t, quaytest.Options{
				Authentication: quaytest.LDAP, DirectoryGroups: map[string][]string{"cn=qa": {"carol"}},
				Features: map[string]bool{"SUPERUSERS_FULL_ACCESS": true, "TEAM_SYNCING": true},
			})
			w.apply(string(want))
			out := w.run("", "export", "acme")
			assert.Equal(t, string(want), out.stdout)
			assert.NotContains(t, out.stderr, "left out")
			assert.Contains(t, out.stderr, `its marker names the owner "prod/team/acme"`)
		})
	}
}

func TestAnExportRebuildsTheOrganizationElsewhere(t *testing.T) {
	first, second := newWorld(t, quaytest.Options{}), newWorld(t, quaytest.Options{})
	first.apply(schematest.TeamOrg)
	second.apply(first.run("", "export", "teamorg").stdout)
	want, _ := first.quay.Snapshot("teamorg")
	got, _ := second.quay.Snapshot("teamorg")
	assert.Equal(t, want, got)
}

func TestWhatAnExportLeavesOutIsNamed(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	ctx, c := t.Context(), w.byHand
	require.NoError(t, c.CreateOrganization(ctx, "acme", ""))
	require.NoError(t, c.CreateRepository(ctx, "acme", "web", "", false))
	require.NoError(t, w.createUnroutable("acme"))
	require.NoError(t, c.PutTeam(ctx, "acme", "devs", "creator", new(strings.Repeat("x", 20000))))
	require.NoError(t, failure(c.CreateNotification(ctx, "acme", "web", quayclient.Notification{
		Title: "chat", Event: "repo_push", Method: "slack", Config: quayclient.NotificationConfig{URL: "https://quay.io/" + secret},
	})))
	for _, value := range []string{"5", "9999999999"} {
		require.NoError(t, failure(c.CreatePrunePolicy(ctx, "acme", "web", quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: value, TagPatternMatches: true})))
	}

	out := w.run("", "export", "acme")
	assert.Zero(t, out.status)
	assert.True(t, strings.HasSuffix(out.stdout, "  quayTeams:\n    - name: devs\n      role: creator\n  quayRepositories:\n    - name: web\n"), out.stdout)
	for _, note := range []string{
		`acme: left out notification "chat" of repository "web": its URL is a secret`,
		`acme: left out quayTeams["devs"].description`,
		`acme: left out quayRepositories["web"].prune`,
		`acme: left out quayRepositories["web/tag/v1"]: name: Quay reads`,
	} {
		assert.Contains(t, out.stderr, note)
	}
}

func TestAnExportWritesAccessWhereItFits(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayRobots: [{name: ci, access: [{role: admin}]}],
		quayTeams: [{name: devs, access: [{role: read}]}, {name: old}, {name: some, access: [{role: write}]}],
		quayDefaultPerms: [{name: bob}], quayRepositoryPerms: [{name: old, type: team}],
		quayRepositories: [{name: api, perms: [{name: devs, type: team, role: write}, {name: some, type: team}]},
			{name: up, perms: [{name: ci, type: robot, role: admin}], mirror: {source: quay.io/up/web, tags: [v1], robot: ci}}]`))
	out := w.run("", "export", "acme")
	_, contents, _ := strings.Cut(out.stdout, "maxRemovals: 5}\n")
	contents, _, _ = strings.Cut(contents, "      mirror:")
	assert.Equal(t, `  quayRobots:
    - name: ci
      access:
        - {role: admin}
  quayTeams:
    - name: devs
      access:
        - {role: read}
    - name: old
    - name: some
  quayDefaultPerms:
    - {name: some, type: team, role: write}
    - {name: bob}
  quayRepositories:
    - name: api
      perms:
        - {name: devs, type: team, role: write}
        - {name: old, type: team}
        - {name: some, type: team}
        - {name: bob}
    - name: up
      repoState: MIRROR
      perms:
        - {name: ci, type: robot, role: admin}
        - {name: old, type: team}
        - {name: some, type: team, role: write}
        - {name: bob}
`, contents, out.stderr)
	w.quay.ResetRequests()
	w.apply(out.stdout)
	assert.Empty(t, w.quay.Requests().Writes())
}

func TestThePlanOfAnExportInManyResourcesIsEmpty(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayRobots: [{name: ci, access: [{role: write}]}], quayDefaultPerms: [{name: bob}]`))
	require.NoError(t, w.byHand.DeleteTeam(t.Context(), "acme", "managed-by-kubernetes"))
	for _, name := range strings.Fields("a-b a_b a.b a/b a..b " + strings.Repeat("x", 255)) {
		for i := range 5 {
			require.NoError(t, w.byHand.CreateRepository(t.Context(), "acme", fmt.Sprint(i, name[1:]), strings.Repeat("x", 60000), false))
		}
	}
	out := w.run("", "export", "acme")
	require.Equal(t, 30, strings.Count(out.stdout, "kind: QuayRepository"), out.stderr)
	status, report := w.planJSON(out.stdout)
	assert.Zero(t, status, report)
	assert.Empty(t, report.Unmanaged)
}

func TestAnExportThatCannotSucceedReadsNoRepository(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayRepositories: [{name: web}]`))
	for i := range 1001 {
		require.NoError(t, failure(w.quay.Do("admin", "PUT", fmt.Sprint("/api/v1/organization/acme/robots/r", i), "{}")))
	}
	out := w.run("", "export", "acme")
	assert.Equal(t, outcome{status: 2, stderr: "error: acme: not exported, because no resources can hold it: spec.quayRobots: must have at most 1000 items\n"}, out)
	assert.NotContains(t, strings.Join(w.quay.Requests().Strings(), " "), "acme/web")
}

func TestExportFlagsNameTheCredentialsAndNamespace(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	require.NoError(t, w.byHand.CreateOrganization(t.Context(), "a_b", ""))
	assert.Contains(t, w.run("", "export", "a_b", "--quay-secret", "mine").stdout, "quaySecret: {name: mine}")
	assert.Contains(t, w.run("", "export", "a_b", "--connection-ref", "central", "-n", "team").stdout,
		"metadata:\n  name: a--b\n  namespace: team\nspec:\n  connectionRef: {name: central}\n  adoptionPolicy: Adopt\n  safeguards: {maxRemovals: 5}\n  quayOrgName: a_b\n")

	out := w.run("", "export", "a_b", "--quay-secret", "Not A Name")
	assert.Equal(t, 2, out.status)
	assert.Contains(t, out.stderr, "spec.quaySecret.name")
}

func TestExportAllWritesAFileForEachOrganizationOfAnAdmin(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	for _, org := range []string{"a-b", "a_b", strings.Repeat("x", 255)} {
		require.NoError(t, w.byHand.CreateOrganization(t.Context(), org, ""))
	}
	for _, call := range [][3]string{
		{"POST", "/api/v1/organization/", `{"name": "theirs"}`},
		{"PUT", "/api/v1/organization/theirs/team/guests", `{"role": "member"}`},
		{"PUT", "/api/v1/organization/theirs/team/guests/members/admin", ""},
	} {
		require.NoError(t, failure(w.quay.Do("other", call[0], call[1], call[2])))
	}
	dir := filepath.Join(t.TempDir(), "orgs")

	out := w.run("", "export", "--all", "--output-dir", dir)
	require.Zero(t, out.status, out.stderr)
	assert.Regexp(t, "^theirs: skipped, because the user is not its admin\nnote: .*\n$", out.stderr)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Len(t, files, 3)
	assert.ElementsMatch(t, files, strings.Fields(out.stdout))
	assert.Zero(t, w.run("", "plan", "-f", dir).status)
}

func TestOneFailingOrganizationCostsOnlyItself(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.TeamOrg)
	require.NoError(t, w.byHand.CreateOrganization(t.Context(), "acme", ""))
	for _, kind := range []quaytest.FaultKind{quaytest.ServerError, quaytest.HTMLPage, quaytest.CutOff, quaytest.DeadToken} {
		fault := w.quay.Inject(quaytest.Fault{Path: "/api/v1/organization/teamorg/robots*", Kind: kind, Times: quaytest.Always})
		for _, command := range []string{"export", "audit"} {
			out := w.run("", command, "teamorg", "missing", "acme", "../x")
			assert.Equal(t, 2, out.status)
			assert.Contains(t, out.stdout, "acme")
			assert.NotContains(t, out.stdout, "teamorg", "half a reading is not printed")
			assert.Regexp(t, `^error: \.\./x: .*\nerror: missing: there is no such organization.*\nerror: teamorg: .*\n$`, out.stderr)
		}
		fault.Remove()
	}
}

func TestAuditListsWhoCanDoWhat(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayRobots: [{name: ci}],
		quayTeams: [{name: devs, role: creator, members: [alice, acme+ci]}, {name: idle}],
		quayDefaultPerms: [{name: bob, creator: alice}],
		quayRepositories: [{name: web, visibility: public, perms: [{name: devs, type: team, role: write}, {name: idle, type: team}, {name: carol, role: admin}]}]`))

	assert.Equal(t, outcome{stdout: `ORGANIZATION   REPOSITORY   TYPE     NAME      ROLE     THROUGH
acme           (new)        robot    acme+ci   create   team devs
acme           (new)        user     alice     create   team devs
acme           (new)        user     bob       read     grant, if created by alice
acme           *            user     admin     admin    team owners
acme           web          anyone   -         read     public
acme           web          robot    acme+ci   write    team devs
acme           web          team     idle      read     team without members
acme           web          user     admin     admin    grant
acme           web          user     alice     write    team devs
acme           web          user     carol     admin    grant
`}, w.run("", "audit", "--all"))
	assert.Contains(t, strings.Join(strings.Fields(w.run("", "audit", "acme", "-o", "json").stdout), ""),
		`{"organizations":[{"organization":"acme","publicRepositories":["web"],"access":[{"repository":"(new)","type":"robot","name":"acme+ci","role":"create","team":"devs"},`)
}

func TestRequestsForTheTeamOrganization(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.TeamOrg)
	counts := map[string]int{}
	for _, args := range [][]string{{"export", "teamorg"}, {"audit", "teamorg"}, {"plan", "-f", "-"}} {
		out := w.run(schematest.TeamOrg, args...)
		require.Zero(t, out.status, fmt.Sprint(out))
		counts[args[0]] = w.quay.Counts().Requests
	}
	assert.Equal(t, map[string]int{"export": 137, "audit": 45, "plan": 26}, counts)
}
