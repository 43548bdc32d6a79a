package cli_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/audit"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func withShop(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, quaytest.Options{})
	w.apply(schematest.Organization(`quayRobots: [{name: ci}],
		quayTeams: [{name: devs, role: creator, members: [alice]}, {name: others, members: [carol]}],
		quayRepositories: [{name: docs, visibility: public, perms: [{name: others, type: team}]},
			{name: shop/web, visibility: public, perms: [{name: devs, type: team, role: write}, {name: ci, type: robot}]}]`))
	return w
}

func TestAuditOfOneRepository(t *testing.T) {
	w := withShop(t)
	want := outcome{stdout: `ORGANIZATION   REPOSITORY   TYPE     NAME      ROLE    THROUGH
acme           *            user     admin     admin   team owners
acme           shop/web     anyone   -         read    public
acme           shop/web     robot    acme+ci   read    grant
acme           shop/web     user     admin     admin   grant
acme           shop/web     user     alice     write   team devs
`}
	for _, typed := range []string{
		"acme/shop/web", " Acme/shop/web/\r", "acme/shop/web:v1", "acme/shop/web@sha256:00", w.conn.Host + "/acme/shop/web:v1",
		w.env["QUAY_HOST"] + "/repository/acme/shop/web?tab=tags",
	} {
		assert.Equal(t, want, w.run("", "audit", typed), typed)
	}

	for i := range 150 {
		require.NoError(t, w.byHand.CreateRepository(t.Context(), "acme", fmt.Sprint("more", i), "", false))
	}
	assert.Equal(t, want, w.run("", "audit", "acme/shop/web"))
	assert.Equal(t, 8, w.quay.Counts().Requests, "two for the connection, the organization, three for the repository, and two teams")

	assert.Regexp(t, `(?s)docs +user +carol.*shop/web +user +alice`, w.run("", "audit", "acme/shop/web", "acme/docs").stdout)
	assert.Equal(t, w.run("", "audit", "acme"), w.run("", "audit", "acme/docs", "acme", "acme/shop/web"))
	assert.Contains(t, w.run("", "audit", "acme/docs", "--user", "alice").stdout, `"alice" has no such access`)

	require.NoError(t, w.createUnroutable("acme"))
	assert.Regexp(t, `^.*\n.*owners\n.*web/tag/v1 +user +admin +unknown +grant\n$`, w.run("", "audit", "acme/web/tag/v1", "--role", "admin").stdout)
}

func TestAFaultyArgumentIsNamedAsTheCause(t *testing.T) {
	w := withShop(t)
	for line, says := range map[string]string{
		"audit acme/missing":                  `error: acme: there is no repository "missing"`,
		"audit missing/web":                   "error: missing: there is no such organization at",
		"audit acme,shop":                     "an argument of its own",
		"audit https://other.test/acme":       "no organization or repository of this Quay",
		"export acme/docs":                    "give a whole organization, such as acme",
		"audit acme/docs --unused 90d":        "give a whole organization",
		"audit acme --role owner":             "must be one of read, write, admin",
		"audit acme --unused 90":              "with its unit",
		"audit acme --unused 3M":              "with its unit",
		"audit acme --unused 0d":              "above 0",
		"audit acme --unused 1d --role write": "none of the others can be",
	} {
		out := w.run("", strings.Fields(line)...)
		assert.Equal(t, 2, out.status, line)
		assert.Empty(t, out.stdout, line)
		assert.Contains(t, out.stderr, says, line)
	}
}

func TestAuditOfARoleAndThoseAbove(t *testing.T) {
	w := withShop(t)
	assert.Equal(t, outcome{stdout: `ORGANIZATION,REPOSITORY,TYPE,NAME,ROLE,THROUGH
acme,(new),user,alice,create,team devs
acme,*,user,admin,admin,team owners
acme,docs,user,admin,admin,grant
acme,shop/web,user,admin,admin,grant
acme,shop/web,user,alice,write,team devs
`}, w.run("", "audit", "acme", "--role", "Write", "-o", "csv"))
	assert.Equal(t, w.run("", "audit", "acme"), w.run("", "audit", "acme", "--role", "read"))
	assert.Equal(t, "ORGANIZATION,REPOSITORY,TYPE,NAME,ROLE,THROUGH\n", w.run("", "audit", "--user", "alice", "--role", "admin", "-o", "csv").stdout)
}

func TestNoCellOfACSVFileIsAFormula(t *testing.T) {
	for group, cell := range map[string]string{
		`=1+1`: `'=1+1`, `+a`: `'+a`, `-a`: `'-a`, `@SUM(A1)`: `'@SUM(A1)`, `  =1`: `'  =1`, "\t=1": `\t=1`, "＝1": "'＝1", `a;"=1`: `a;'"=1`, `cn="a",ou=b`: `cn="a",ou=b`,
	} {
		w := newWorld(t, quaytest.Options{Authentication: quaytest.OIDC, Features: map[string]bool{"SUPERUSERS_FULL_ACCESS": true}})
		w.apply(schematest.Organization(`quayTeams: [{name: devs, role: creator}]`))
		require.NoError(t, w.byHand.SyncTeam(t.Context(), "acme", "devs", quayclient.TeamSync{GroupName: group}))
		rows, err := csv.NewReader(strings.NewReader(w.run("", "audit", "acme", "-o", "csv").stdout)).ReadAll()
		require.NoError(t, err)
		assert.Equal(t, []string{"acme", "(new)", "group", cell, "create", "team devs"}, rows[1])
	}
}

func (w *world) signIn(robot string) {
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, quaytest.URL+"/v2/auth", nil)
	require.NoError(w.t, err)
	request.SetBasicAuth("acme+"+robot, w.quay.RobotTokens("acme")[robot])
	reply, err := w.quay.RoundTrip(request)
	require.NoError(w.t, err)
	require.NoError(w.t, reply.Body.Close())
}

// aged is an organization that began 200 days ago.
func aged(t *testing.T, options quaytest.Options) *world {
	t.Helper()
	const day = 24 * time.Hour
	options.Now = func() time.Time { return time.Now().Add(-200 * day) }
	w := newWorld(t, options)
	pushAndDelete := func(repo string) {
		require.NoError(t, w.quay.PushTag("acme", repo, "pr-1"))
		require.NoError(t, failure(w.quay.Do("admin", "DELETE", "/api/v1/repository/acme/"+repo+"/tag/pr-1", "")))
	}
	w.apply(schematest.Organization(`quayRobots: [{name: busy}, {name: idle}, {name: never}],
		quayRepositories: [{name: busy}, {name: collected}, {name: deleted}, {name: empty}, {name: idle}]`))
	w.signIn("idle")
	for _, repo := range []string{"collected", "deleted", "idle"} {
		require.NoError(t, w.quay.PushTag("acme", repo, "v1"))
	}
	w.quay.Advance(115 * day)
	w.signIn("busy")
	pushAndDelete("collected")
	require.NoError(t, w.quay.PushTag("acme", "busy", "v1"))
	require.NoError(t, failure(w.byHand.CreateRobot(t.Context(), "acme", "new", "", nil)))
	require.NoError(t, w.byHand.CreateRepository(t.Context(), "acme", "new", "", false))
	w.quay.Advance(85 * day)
	pushAndDelete("deleted")
	w.quay.CollectGarbage()
	return w
}

func TestUnusedIsWhatQuayShowsNoUseOf(t *testing.T) {
	const robots, gap = "acme+idle acme+never ", `(?s)repository "empty" is unused or new.*would not show in \d of the listed`
	for name, c := range map[string]struct {
		options        quaytest.Options
		unused, doubts string
	}{
		"by default":       {quaytest.Options{}, robots + "empty idle", "^$"},
		"west of UTC":      {quaytest.Options{Log: quaytest.LogOptions{UTCOffset: -12 * time.Hour}}, robots + "empty idle", "^$"},
		"nothing logged":   {quaytest.Options{Log: quaytest.LogOptions{Silenced: []string{"acme"}}}, robots + "collected idle", `(?s)"empty" is unused or new.*"new" is`},
		"no sign-ins":      {quaytest.Options{Features: map[string]bool{"USER_LAST_ACCESSED": false}}, "empty idle", "does not record sign-ins"},
		"a rotated log":    {quaytest.Options{Features: map[string]bool{"ACTION_LOG_ROTATION": true}}, robots + "idle", gap},
		"no counts":        {quaytest.Options{Features: map[string]bool{"AGGREGATED_LOG_COUNT_RETRIEVAL": false}}, robots + "collected idle", gap},
		"no search in log": {quaytest.Options{Log: quaytest.LogOptions{Unsearchable: true}}, robots + "collected idle", gap},
	} {
		t.Run(name, func(t *testing.T) {
			out := aged(t, c.options).run("", "audit", "--unused", "90d", "-o", "json")
			var result struct{ Organizations []audit.Disuse }
			require.NoError(t, json.Unmarshal([]byte(out.stdout), &result), out.stderr)
			var names []string
			for _, unused := range result.Organizations[0].Unused {
				names = append(names, unused.Name)
			}
			assert.Equal(t, c.unused, strings.Join(names, " "))
			assert.Regexp(t, c.doubts, out.stderr)
		})
	}
	assert.Regexp(t, `^ORGANIZATION +TYPE +NAME +LAST USED
acme +robot +acme\+idle +\d{4}-\d\d-\d\d
acme +robot +acme\+never +not on record
acme +repository +empty +not on record
acme +repository +idle +\d{4}-\d\d-\d\d
$`, aged(t, quaytest.Options{}).run("", "audit", "acme", "--unused", "90 days").stdout)
}

func TestAPushByDigestIsNotTakenForDisuse(t *testing.T) {
	w := aged(t, quaytest.Options{})
	for _, repo := range []string{"empty", "just-made"} {
		require.NoError(t, w.quay.PushByDigest("admin", "acme", repo))
	}
	out := w.run("", "audit", "acme", "--unused", "90d")
	assert.NotRegexp(t, "empty|just-made", out.stdout)
	assert.Regexp(t, `(?s)"empty" is unused or new.*"just-made" is`, out.stderr)
}

func TestARobotAndItsTwinAreOne(t *testing.T) {
	w := aged(t, quaytest.Options{})
	ctx := t.Context()
	robot, err := w.byHand.GetRobot(ctx, "acme", "idle")
	require.NoError(t, err)
	require.NoError(t, failure(w.byHand.CreateRobot(ctx, "acme", "idle-twin", model.TwinDescription("idle"), map[string]string{model.TwinField: model.Identity(robot)})))
	for _, account := range []string{"acme+idle", "acme+idle-twin"} {
		require.NoError(t, w.byHand.SetUserPermission(ctx, "acme", "busy", account, "write"))
	}
	assert.Contains(t, w.run("", "audit", "--unused", "90d").stdout, "acme+idle ")
	w.signIn("idle-twin")
	assert.NotContains(t, w.run("", "audit", "--unused", "90d").stdout, "acme+idle")

	for _, line := range []string{"audit acme", "audit acme/busy", "audit --user acme+idle-twin"} {
		out := w.run("", strings.Fields(line)...).stdout
		assert.Regexp(t, `busy +robot +acme\+idle +write`, out, line)
		assert.NotContains(t, out, "twin", line)
	}
	assert.NotContains(t, w.run("", "export", "acme").stdout, "twin")
}

func TestStatusWithoutACluster(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	const owner = "prod/team/a"
	for org, marker := range map[string]ownership.Marker{
		"held": {Owner: owner}, "left": {Owner: owner, Released: true}, "kept": {Owner: owner, Released: true, Archived: true, ClusterUID: "c", NamespaceUID: "n"},
	} {
		require.NoError(t, w.byHand.CreateOrganization(t.Context(), org, ""))
		require.NoError(t, w.byHand.PutTeam(t.Context(), org, api.MarkerTeam, "member", new(marker.String())))
	}
	for _, org := range []string{"by-hand", "by-others"} {
		require.NoError(t, w.byHand.CreateOrganization(t.Context(), org, ""))
	}
	out := w.run("", "status")
	assert.Equal(t, `ORGANIZATION   STATE       OWNER         REASON
by-hand        Unmanaged   -             -
by-others      Unmanaged   -             -
held           Managed     prod/team/a   Unknown
kept           Archived    prod/team/a   -
left           Orphaned    prod/team/a   -
`, out.stdout)
	assert.Contains(t, out.stderr, "may be orphaned, since its resource was not read (no cluster is configured")
	assert.Equal(t, 3+5, w.quay.Counts().Requests)

	var result struct{ Organizations []struct{ State string } }
	require.NoError(t, json.Unmarshal([]byte(w.run("", "status", "-o", "json").stdout), &result))
	assert.Len(t, result.Organizations, 5)
}
