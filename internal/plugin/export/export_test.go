package export_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/export"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func emptyOrganization() *model.Observed {
	observed := model.NewObserved("admin", quayclient.Config{Features: map[string]bool{"AUTO_PRUNE": true, "QUOTA_MANAGEMENT": true, "QUOTA_NOTIFICATIONS": true}})
	observed.Exists, observed.TagExpirationSeconds = true, 14*24*60*60
	return observed
}

func addTeam(observed *model.Observed, name string, members ...string) {
	team := &model.Team{Team: quayclient.Team{Name: name, Role: "member"}, Members: map[string]model.Membership{}}
	for _, member := range members {
		team.Members[member] = model.Membership{Joined: true}
	}
	observed.Teams[name] = team
}

func addRepositories(observed *model.Observed, count int, description string, users ...string) {
	for i := range count {
		repo := &model.Repository{Grants: map[item.Grantee]api.Role{}}
		repo.Name, repo.State, repo.Description = fmt.Sprint("r", i), "NORMAL", description
		for _, user := range users {
			repo.Grants[item.Grantee{Type: api.GranteeUser, Name: user}] = api.RoleRead
		}
		observed.Repositories[repo.Name] = repo
	}
}

// These states come from older releases of Quay, so the simulator cannot be brought into them.
func TestWhatTheAPICannotHoldIsLeftOutWithoutHarm(t *testing.T) {
	for name, c := range map[string]struct {
		arrange    func(*model.Observed)
		spec, note string
	}{
		"a made-up address": {func(o *model.Observed) { o.Email = "0b0f1c1e-8a5c-4f0e-9d55-3f1f6c1d2e3a" }, "", ""},
		"one old member takes the exact list along": {
			func(o *model.Observed) { addTeam(o, "devs", "alice", "b b", "c__d") },
			"  quayTeams:\n    - name: devs\n", `left out quayTeams["devs"].members`},
		"old teams among good ones": {
			func(o *model.Observed) {
				for _, team := range strings.Fields("A_0 A_1 A_2 A_3 A_4 A_5 A_6 A_7 A_8 aa b__b cc d__d") {
					addTeam(o, team, "b b")
				}
			},
			"  quayTeams:\n    - name: aa\n    - name: cc\n", `left out quayTeams["d__d"]`},
		"a creator that cannot be named does not widen its permission": {
			func(o *model.Observed) {
				o.DefaultPermissions = []quayclient.DefaultPermission{{Kind: "user", Name: "bob", Role: "admin", Creator: "acme+ci"}}
			},
			"", `left out quayDefaultPerms["bob"]: creator`},
		"a quota's notification goes whole with a faulty field": {
			func(o *model.Observed) {
				o.QuotaNotifications = []quayclient.Notification{
					{Title: "bad", Event: "quota_error", Method: "email", Config: quayclient.NotificationConfig{Email: "nobody"}},
					{Title: "good", Event: "quota_warning", Method: "email"},
				}
			},
			"  quayQuotaNotifications:\n    - title: good\n      event: quota_warning\n      method: email\n", `left out quayQuotaNotifications["bad"]: email`},
		"a quota's notification with a repository's setting": {
			func(o *model.Observed) {
				o.QuotaNotifications = []quayclient.Notification{{Title: "odd", Event: "quota_error", Method: "email", EventConfig: quayclient.NotificationEventConfig{Days: 3}}}
			},
			"", `left out notification "odd": it has settings`},
		"an unknown architecture takes the whole filter along": {
			func(o *model.Observed) {
				addRepositories(o, 1, "")
				repo := o.Repositories["r0"]
				repo.State, repo.Grants[item.GranteeOf("acme", "acme+sync")] = "MIRROR", api.RoleWrite
				repo.Mirror = &quayclient.RepositoryMirror{
					ExternalReference: "registry.example.test/app", Tags: []string{"v1"}, Architectures: []string{"amd64", "riscv64"},
					MirrorSettings: quayclient.MirrorSettings{Robot: "acme+sync", Enabled: true, IntervalSeconds: 86400},
				}
			},
			"  quayRepositories:\n    - name: r0\n      repoState: MIRROR\n      perms:\n        - {name: sync, type: robot, role: write}\n" +
				"      mirror:\n        source: registry.example.test/app\n        tags:\n          - v1\n        robot: sync\n",
			`left out quayRepositories["r0"].mirror.architectures`},
		"a quota of nothing": {func(o *model.Observed) { o.Quota = &quayclient.Quota{} }, "", "left out quayQuota"},
		"a period with a space": {
			func(o *model.Observed) {
				o.Prune = []quayclient.PrunePolicy{{Method: quayclient.PruneByAge, Value: "7 d"}}
			},
			"", "left out prune policy"},
		"a mirror's filter with a comma": {
			func(o *model.Observed) { o.Mirror = &quayclient.OrganizationMirror{RepositoryFilters: []string{"a,b"}} },
			"", "holds a comma or white space"},
	} {
		t.Run(name, func(t *testing.T) {
			observed := emptyOrganization()
			c.arrange(observed)
			result, err := export.Organization("acme", observed, export.Options{QuaySecret: "quay"})
			require.NoError(t, err)
			_, contents, _ := strings.Cut(string(result.YAML), "maxRemovals: 5}\n")
			assert.Equal(t, c.spec, contents)
			assert.Equal(t, c.note == "", len(result.Notes) == 0)
			assert.Contains(t, strings.Join(result.Notes, "\n"), c.note)
		})
	}
}

func TestAnOrganizationThatNoResourcesCanHoldIsAnError(t *testing.T) {
	grants, repositories, teams := emptyOrganization(), emptyOrganization(), emptyOrganization()
	addRepositories(grants, 1001, "", strings.Fields("u1 u2 u3 u4 u5 u6 u7 u8 u9")...)
	addRepositories(repositories, 5001, "", "u1")
	for i := range 1001 {
		addTeam(teams, fmt.Sprint("t", i))
	}
	for says, observed := range map[string]*model.Observed{"declares 10010 items": grants, "declares 10002 items": repositories, "quayTeams: must have at most": teams} {
		assert.ErrorContains(t, export.Check("acme", observed, export.Options{QuaySecret: "quay"}), says)
	}
}

func TestRepositoriesThatOneResourceCannotHoldGetTheirOwn(t *testing.T) {
	listed, many, wordy := emptyOrganization(), emptyOrganization(), emptyOrganization()
	addRepositories(listed, 2500, "")
	addRepositories(many, 2501, "")
	addRepositories(wordy, 30, strings.Repeat("x", 60000))
	for want, observed := range map[int]*model.Observed{0: listed, 2501: many, 30: wordy} {
		result, err := export.Organization("acme", observed, export.Options{QuaySecret: "quay"})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Count(string(result.YAML), "\nkind: QuayRepository\n"))
		assert.NotContains(t, strings.Join(result.Notes, "\n"), "left out")
	}
}
