package quaytest_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const mirrorWeb = "POST " + web + `/mirror {"external_reference":"registry.example.test/web","sync_interval":60,
	"sync_start_date":"2099-01-01T00:00:00Z","robot_username":"acme+ci","root_rule":{"rule_kind":"tag_glob_csv","rule_value":["v*"]},
	"external_registry_username":"u","external_registry_password":"p","skopeo_timeout_interval":300}`

func TestSnapshotShowsEverythingWhateverTheOrder(t *testing.T) {
	calls := []string{
		"PUT " + acme + `/team/devs {"role":"creator","description":"d"}`,
		"PUT " + acme + "/team/owners/members/acme+ci",
		"PUT " + web + `/permissions/team/owners {"role":"read"}`,
		"POST " + acme + `/prototypes {"role":"read","delegate":{"kind":"user","name":"bob"},"activating_user":{"name":"alice"}}`,
		"POST " + acme + `/applications {"name":"b"}`,
		"POST " + acme + `/applications {"name":"a"}`,
		"POST " + acme + `/autoprunepolicy/ {"method":"number_of_tags","value":5}`,
		"POST " + acme + `/autoprunepolicy/ {"method":"creation_date","value":"7d"}`,
		"POST " + acme + `/robots/ci/federation [{"issuer":"https://issuer.example.test","subject":"s"}]`,
		"POST " + acme + `/proxycache {"upstream_registry":"registry.example.test","upstream_registry_password":"p"}`,
		`POST /api/v1/superuser/organization/acme/quota {"limit_bytes":9}`,
		"POST " + web + `/immutabilitypolicy/ {"tagPattern":"v.*"}`,
		"POST " + web + `/notification/ {"title":"t","event":"repo_push","method":"slack","config":{"url":"u","a":1},"eventConfig":{}}`,
		"POST " + acme + `/notifications {"title":"t","event":"quota_error","method":"email","config":{},"eventConfig":{}}`,
		mirrorWeb,
	}
	want := quaytest.Organization{
		Name: "acme", TagExpirationSeconds: 1209600,
		Teams: map[string]quaytest.Team{
			"owners": {Role: "admin", Members: []string{"acme+ci", "admin"}},
			"devs":   {Role: "creator", Description: "d"},
		},
		Robots:             map[string]quaytest.Robot{"ci": {Federations: []quaytest.Federation{{Issuer: "https://issuer.example.test", Subject: "s"}}}},
		DefaultPermissions: []quaytest.DefaultPermission{{Kind: "user", Name: "bob", Role: "read", Creator: "alice"}},
		Applications:       []quaytest.Application{{Name: "a"}, {Name: "b"}},
		Prune: []quaytest.PrunePolicy{
			{Method: "creation_date", Value: "7d", TagPatternMatches: true},
			{Method: "number_of_tags", Value: "5", TagPatternMatches: true},
		},
		Quota:         &quaytest.Quota{Bytes: 9},
		ProxyCache:    &quaytest.ProxyCache{Registry: "registry.example.test", Password: "p", ExpirationSeconds: 86400},
		Notifications: []quaytest.Notification{{Title: "t", Event: "quota_error", Method: "email", Config: "{}", EventConfig: "{}"}},
		Repositories: map[string]quaytest.Repository{"web": {
			State: "MIRROR", Tags: []string{"v1"},
			UserGrants: map[string]string{"admin": "admin", "acme+ci": "write"}, TeamGrants: map[string]string{"owners": "read"},
			Immutability:  []quaytest.ImmutabilityPolicy{{TagPattern: "v.*", TagPatternMatches: true}},
			Notifications: []quaytest.Notification{{Title: "t", Event: "repo_push", Method: "slack", Config: `{"a":1,"url":"u"}`, EventConfig: "{}", Failures: 3}},
			Mirror: &quaytest.RepositoryMirror{Reference: "registry.example.test/web", Tags: []string{"v*"}, Mirror: quaytest.Mirror{
				Enabled: true, Robot: "acme+ci", Username: "u", Password: "p", IntervalSeconds: 60, TimeoutSeconds: 300, VerifyTLS: true, SyncStatus: "FAIL",
			}},
		}},
	}
	for range 2 {
		quay := withAcme(t, quaytest.Options{})
		do(t, quay, calls...)
		require.NoError(t, quay.PushTag("acme", "web", "v1"))
		require.NoError(t, quay.FailNotification("acme", "web", "t", 3))
		require.NoError(t, quay.SetMirrorStatus("acme", "web", "FAIL"))
		assert.Equal(t, want, snapshot(t, quay))
		id, secret := quay.ApplicationCredentials("acme", "a")
		assert.Contains(t, do(t, quay, "GET "+acme+"/applications/"+id), `"client_secret":"`+secret+`"`)
		slices.Reverse(calls)
	}
}

func TestControlsNameWhatIsMissing(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	require.EqualError(t, quay.PushTag("nope", "web", "v1"), `there is no organization "nope"`)
	require.EqualError(t, quay.PushTag("acme", "nope", "v1"), "there is no repository acme/nope")
	require.EqualError(t, quay.SetMirrorStatus("acme", "web", "FAIL"), "there is no mirror at acme/web")
	require.EqualError(t, quay.AcceptInvitation("acme", "owners", "bob"), "bob is not invited to team owners of acme")
	_, err := quay.Do("bob", "DELETE", acme, "")
	require.ErrorContains(t, err, "403")
}

func TestPushedTagShowsInTheListAndFallsToANestedName(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	const list = "GET /api/v1/repository?namespace=acme&last_modified=true"
	require.NoError(t, quay.PushTag("acme", "web", "v1"))
	assert.Contains(t, do(t, quay, list), fmt.Sprintf(`"last_modified":%d`, frozen().Unix()))

	do(t, quay, newRepository("acme", "web/tag/v1"), "DELETE "+web+"/tag/v1")
	assert.Empty(t, snapshot(t, quay).Repositories["web"].Tags)
	assert.Contains(t, snapshot(t, quay).Repositories, "web/tag/v1")
}

func TestDeletedRepositoryPinsItsRobotUntilGarbageCollection(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	assert.Regexp(t, `"name":"[0-9a-f-]{36}"`, do(t, quay, mirrorWeb, "DELETE "+web, "GET "+acme+"/robots/ci/permissions"))
	_, err := quay.Do("admin", "DELETE", acme+"/robots/ci", "")
	require.ErrorContains(t, err, "being used by a mirror")

	quay.CollectGarbage()
	assert.JSONEq(t, `{"permissions":[]}`, do(t, quay, "GET "+acme+"/robots/ci/permissions"))
	do(t, quay, "DELETE "+acme+"/robots/ci")
}

func TestEachPutInvitesAgainAndEachDeleteWithdrawsOne(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Invitations: true})
	const members = acme + "/team/devs/members"
	assert.Contains(t, do(t, quay, putDevs, "PUT "+members+"/bob", "PUT "+members+"/bob", "PUT "+members+"/bob"), `"invited":true`)
	do(t, quay, "DELETE "+members+"/bob", "PUT "+members+"/admin")
	assert.Equal(t, quaytest.Team{Role: "member", Members: []string{"admin"}, Invited: []string{"bob", "bob"}}, snapshot(t, quay).Teams["devs"])
	assert.NotContains(t, do(t, quay, "GET "+members), "bob")
	assert.Contains(t, do(t, quay, "GET "+members+"?includePending=true"), "bob")

	require.NoError(t, quay.AcceptInvitation("acme", "devs", "bob"))
	assert.Equal(t, quaytest.Team{Role: "member", Members: []string{"admin", "bob"}}, snapshot(t, quay).Teams["devs"])
}

func TestDirectoryUsersMustBeLinkedFirst(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Authentication: quaytest.LDAP, DirectoryUsers: []string{"user911", "user9"}})
	c := withToken(quay, quay.AdminToken())
	const join = "PUT " + acme + "/team/owners/members/user9"
	assert.Contains(t, c.send(t, join).body, "Unknown user")
	assert.Regexp(t, `"user911","kind":"external".*"user9","kind":"external"`, c.send(t, "GET /api/v1/entities/user9").body)
	assert.Contains(t, c.send(t, "POST /api/v1/entities/link/user").body, "Invalid username or password.")

	do(t, quay, "POST /api/v1/entities/link/user9", join)
	assert.NotContains(t, quay.Users(), "user911")
}

func TestSyncedTeamTakesItsUsersFromTheDirectory(t *testing.T) {
	tests := map[quaytest.Authentication]struct {
		config        string
		membersAtOnce []string
	}{
		quaytest.LDAP: {`{"group_dn":"devs"}`, []string{"bob"}},
		quaytest.OIDC: {`{"group_name":"devs"}`, nil},
	}
	const devs = acme + "/team/devs"
	for directory, test := range tests {
		t.Run(string(directory), func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{Authentication: directory, DirectoryGroups: map[string][]string{"devs": {"erin"}}})
			c := withToken(quay, quay.AdminToken())
			do(t, quay, putDevs, "PUT "+devs+"/members/bob", "POST "+devs+"/syncing "+test.config)
			assert.Equal(t, test.membersAtOnce, snapshot(t, quay).Teams["devs"].Members)
			assert.Contains(t, do(t, quay, "GET "+devs+"/members"), `"config":`+test.config)
			assert.Equal(t, http.StatusInternalServerError, c.send(t, "POST "+devs+"/syncing "+test.config).status)
			assert.Equal(t, http.StatusBadRequest, c.send(t, "PUT "+devs+"/members/alice").status)

			do(t, quay, "PUT "+devs+"/members/acme+ci")
			quay.SyncTeams()
			assert.Equal(t, quaytest.Team{Role: "member", Members: []string{"acme+ci", "erin"}, SyncGroup: "devs"}, snapshot(t, quay).Teams["devs"])
		})
	}
}

func TestSnapshotShowsArchitecturesAndARequestedSync(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Features: map[string]bool{"SPARSE_INDEX": true}})
	do(t, quay, mirrorWeb, "PUT "+web+`/mirror {"architecture_filter":["s390x","amd64"]}`, "POST "+web+"/mirror/sync-now")
	mirror := snapshot(t, quay).Repositories["web"].Mirror
	assert.Equal(t, []string{"amd64", "s390x"}, mirror.Architectures)
	assert.Equal(t, "SYNC_NOW", mirror.SyncStatus)
}

func TestSyncMovesTheNextRunByWholeIntervals(t *testing.T) {
	for _, start := range []string{"2001-01-01T02:30:00Z", "2099-01-01T02:30:00Z"} {
		quay := withAcme(t, quaytest.Options{})
		do(t, quay, mirrorWeb, "PUT "+web+`/mirror {"sync_interval":86400,"sync_start_date":"`+start+`"}`)
		quay.Advance(time.Second / 4)
		require.NoError(t, quay.SetMirrorStatus("acme", "web", "SUCCESS"))
		assert.Contains(t, do(t, quay, "GET "+web+"/mirror"), `"sync_start_date":"2030-01-03T02:30:00.250000Z"`, start)
	}
}

func TestOrganizationNotificationsNeedTheirFlag(t *testing.T) {
	quay := withAcme(t, quaytest.Options{Features: map[string]bool{"QUOTA_NOTIFICATIONS": false}})
	c := withToken(quay, quay.AdminToken())
	assert.Equal(t, http.StatusMethodNotAllowed, c.send(t, "POST "+acme+"/notifications {}").status)
	quay.SetFeature("QUOTA_NOTIFICATIONS", true)
	assert.JSONEq(t, `{"notifications":[]}`, do(t, quay, "GET "+acme+"/notifications"))
}

func TestRegistryWideQuotaIsListedWithoutAnID(t *testing.T) {
	quay := withAcme(t, quaytest.Options{DefaultQuotaBytes: 1024})
	assert.JSONEq(t, `[{"id":null,"limit_bytes":1024,"limit":"1.0 KiB","default_config":true,"limits":[],"default_config_exists":true}]`,
		do(t, quay, "GET "+acme+"/quota"))
}

// BenchmarkRead shows that a request costs the same however many organizations and repositories there are.
func BenchmarkRead(b *testing.B) {
	for _, size := range []struct{ organizations, repositories int }{{1, 20}, {1000, 20}, {1, 200}, {1, 2000}} {
		quay := quaytest.New(quaytest.Options{DisableLog: true})
		for o := range size.organizations {
			org := fmt.Sprintf("org%d", o)
			do(b, quay, `POST /api/v1/organization/ {"name":"`+org+`"}`)
			for r := range size.repositories {
				do(b, quay, newRepository(org, fmt.Sprintf("repo%d", r)))
			}
		}
		c := withToken(quay, quay.AdminToken())
		b.Run(fmt.Sprintf("%dx%d", size.organizations, size.repositories), func(b *testing.B) {
			for b.Loop() {
				c.send(b, "GET /api/v1/organization/org0")
				c.send(b, "GET /api/v1/repository?namespace=org0")
			}
		})
	}
}
