package inventory_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

type (
	items  = map[item.Key]inventory.Record
	record = inventory.Record
)

var (
	noon          = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)
	ci, devs, web = item.Robot("ci"), item.Team("devs"), item.Repository("web")
)

func key(kind api.ItemKind, of, name string) item.Key {
	return item.Key{Kind: kind, Of: of, Name: name}
}

func statusOf(t *testing.T, text string) *api.QuayOrganizationStatus {
	t.Helper()
	var status api.QuayOrganizationStatus
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &status))
	return &status
}

// storedForm is some entries of status.inventory, and what they mean.
type storedForm struct {
	entries string
	want    inventory.Inventory
	// rewritten is set where today's release stores that meaning in other entries.
	rewritten string
}

func checkStoredForms(t *testing.T, cases map[string]storedForm) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			loaded := inventory.Load(statusOf(t, "inventory: ["+c.entries+"]"))
			assert.Equal(t, c.want.Clone(), loaded)
			var again api.QuayOrganizationStatus
			loaded.Store(&again)
			assert.Equal(t, statusOf(t, "inventory: ["+cmp.Or(c.rewritten, c.entries)+"]").Inventory, again.Inventory)
		})
	}
}

// holding is the stored form of these items and nothing else.
func holding(entries string, want items) storedForm {
	return storedForm{entries: entries, want: inventory.Inventory{Items: want}}
}

func TestWhatTheFirstReleaseStoredIsReadWhole(t *testing.T) {
	checkStoredForms(t, map[string]storedForm{
		"like items share an entry": holding("{kind: robot, names: [ci, sync]}, {kind: team, names: [devs]}", items{ci: {}, item.Robot("sync"): {}, devs: {}}),
		"an attachment's item": holding("{kind: repository, names: [api]}, {kind: repository, names: [web], source: shop/web}",
			items{item.Repository("api"): {}, web: {Source: "shop/web"}}),
		"users": holding("{kind: password, of: dana, note: f00d}, {kind: password, of: erin, note: unconfirmed}, {kind: user, names: [dana]}, {kind: user, names: [erin], note: adopted}", items{
			item.User("dana"): {}, key(api.KindPassword, "dana", ""): {Sent: "f00d"}, item.User("erin"): {Adopted: true}, key(api.KindPassword, "erin", ""): {Sent: "unconfirmed"},
		}),
		"a federation": holding("{kind: federation, of: ci, names: ['https://id.example.test main']}", items{key(api.KindFederation, "ci", "https://id.example.test main"): {}}),
		"a team's parts": holding("{kind: member, of: devs, names: [acme+ci, alice]}, {kind: sync, of: devs}",
			items{item.Member("devs", "acme+ci"): {}, item.Member("devs", "alice"): {}, key(api.KindTeamSync, "devs", ""): {}}),
		"a default permission": holding("{kind: default permission, names: [robot/ci when created by alice], note: write}",
			items{key(api.KindDefaultPermission, "", "robot/ci when created by alice"): {Role: api.RoleWrite}}),
		"applications": holding("{kind: application, names: [fresh]}, {kind: application, names: [portal], note: CLIENT}",
			items{item.Application("fresh"): {}, item.Application("portal"): {ClientID: "CLIENT"}}),
		"prune policies": holding("{kind: prune policy, names: [keep 5]}, {kind: prune policy, of: web, names: [older than 2w matching ^pr-]}",
			items{key(api.KindPrunePolicy, "", "keep 5"): {}, key(api.KindPrunePolicy, "web", "older than 2w matching ^pr-"): {}}),
		"immutability policies": holding("{kind: immutability policy, names: [v.*]}, {kind: immutability policy, of: web, names: [stable]}",
			items{key(api.KindImmutabilityPolicy, "", "v.*"): {}, key(api.KindImmutabilityPolicy, "web", "stable"): {}}),
		"a quota": holding("{kind: quota}, {kind: quota limit, names: [Reject, Warning]}",
			items{key(api.KindQuota, "", ""): {}, key(api.KindQuotaLimit, "", "Reject"): {}, key(api.KindQuotaLimit, "", "Warning"): {}}),
		"what has credentials": holding("{kind: mirror, note: f00d}, {kind: mirror, of: web, note: beef}, {kind: proxy cache, note: cafe}",
			items{key(api.KindMirror, "", ""): {Sent: "f00d"}, key(api.KindMirror, "web", ""): {Sent: "beef"}, key(api.KindProxyCache, "", ""): {Sent: "cafe"}}),
		"a repository's parts": holding("{kind: grant, of: web, names: [team/devs]}, {kind: notification, of: web, names: [pushes]}",
			items{key(api.KindGrant, "web", "team/devs"): {}, item.Notification("web", "pushes"): {}}),
		"a robot that Quay would not delete": {
			entries: "{kind: refused deletion, names: [ci], note: '2030-03-01T12:00:00Z'}, {kind: robot, names: [ci]}",
			want:    inventory.Inventory{Items: items{ci: {}}, InUse: map[string]time.Time{"ci": noon}},
		},
	})
}

func TestWhatTheSecondReleaseAddedIsReadWhole(t *testing.T) {
	const quota, keep5 = "{kind: quota}", "{kind: prune policy, names: [keep 5]}"
	onlyKeep5 := inventory.Inventory{Items: items{key(api.KindPrunePolicy, "", "keep 5"): {}}}
	checkStoredForms(t, map[string]storedForm{
		"removals that outlast their attachments": holding(
			"{kind: repository, names: [web], source: shop/web, note: departed with images}, {kind: robot, names: [ci], source: shop/ci, note: departed}",
			items{web: {Source: "shop/web", Departed: true, WithImages: true}, ci: {Source: "shop/ci", Departed: true}}),
		"a baseline's teams": holding(
			"{kind: team, names: [devs], baseline: true, note: taken over shop/devs}, {kind: team, names: [ops], baseline: true, note: 'taken over '}, {kind: team, names: [sre], baseline: true}",
			items{devs: {Baseline: true, TakenOver: true, TakenFrom: "shop/devs"}, item.Team("ops"): {Baseline: true, TakenOver: true}, item.Team("sre"): {Baseline: true}}),
		"a rule":               holding("{kind: repository rule, names: [team/devs read on *], baseline: true}", items{key(api.KindRepositoryRule, "", "team/devs read on *"): {Baseline: true}}),
		"a failed invitation":  holding("{kind: member, of: devs, names: [bob], note: unmailed}", items{item.Member("devs", "bob"): {Unmailed: true}}),
		"a quota notification": holding("{kind: notification, names: [full]}", items{item.Notification("", "full"): {}}),
		"Secrets": holding(
			"{kind: Secret, of: ci, names: [pull], note: shop}, {kind: Secret, of: old, names: [pull]}, {kind: client Secret, of: portal, names: [login]},"+
				"{kind: link to service account, of: ci, names: [default]}, {kind: scoped Secret, of: ci, names: [pull]}",
			items{
				key(item.KindPullSecret, "ci", "pull"): {Namespace: "shop", Scoped: true}, key(item.KindPullSecret, "old", "pull"): {},
				key(item.KindClientSecret, "portal", "login"): {}, key(item.KindLink, "ci", "default"): {},
			}),
		"what mirrors were sent": holding(
			"{kind: mirror's start time, note: early}, {kind: mirror's start time, of: web, note: late}, {kind: mirror's sync, note: one}, {kind: mirror's sync, of: web, note: two}",
			items{
				key(item.KindStartTime, "", ""): {Sent: "early"}, key(item.KindStartTime, "web", ""): {Sent: "late"},
				key(item.KindSyncRequest, "", ""): {Sent: "one"}, key(item.KindSyncRequest, "web", ""): {Sent: "two"},
			}),
		"orphans": {
			entries: "{kind: member, of: devs, names: [alice], source: orphaned}, {kind: team, names: [devs], source: orphaned}",
			want:    inventory.Inventory{Orphans: map[item.Key]bool{devs: true, item.Member("devs", "alice"): true}},
		},
		"a kept robot": {
			entries: "{kind: kept until, of: ci, note: '2030-03-01T12:00:00Z'}, {kind: robot, names: [ci]}",
			want:    inventory.Inventory{Items: items{ci: {}}, Kept: map[string]time.Time{"ci": noon}},
		},
		"people from a directory": {
			entries: "{kind: directory user, names: [Frank.Jones, erin.smith]}, {kind: directory user, names: [gus.lee], note: gus_lee0}",
			want:    inventory.Inventory{Accounts: item.Accounts{"Frank.Jones": "frank_jones", "erin.smith": "erin_smith", "gus.lee": "gus_lee0"}},
		},
		"a policy that waited is not in force": {
			entries: keep5 + ", {kind: prune policy, of: web, names: [keep 5 matching ^v]}, {kind: widening prune policy, of: web, names: [true ^v]}", want: onlyKeep5, rewritten: keep5,
		},
		"nor is one that had lost its pattern": {
			entries: keep5 + ", {kind: prune policy, of: web, names: [keep 5]}, {kind: widening prune policy, of: web, names: ['true ']}", want: onlyKeep5, rewritten: keep5,
		},
		"nor one that had lost it and kept the negation": {
			entries: keep5 + ", {kind: prune policy, of: web, names: [keep 5]}, {kind: widening prune policy, of: web, names: ['false ']}", want: onlyKeep5, rewritten: keep5,
		},
		"an organization that had its own policy does not follow the baseline": {
			entries: "{kind: own prune policy}, " + quota, want: inventory.Inventory{Items: items{key(api.KindQuota, "", ""): {}}}, rewritten: quota,
		},
	})
}

func TestWhatThisReleaseAddsIsReadWhole(t *testing.T) {
	mirroring, expiration := key(item.KindMirroring, "web", "f00d"), item.TagExpiration(3600)
	checkStoredForms(t, map[string]storedForm{
		"what deletes images": holding("{kind: mirroring, of: web, names: [f00d], note: '17'}, {kind: normal state, names: [api]}, {kind: tag expiration, names: ['3600']}",
			items{mirroring: {LastPush: 17}, item.NormalState("api"): {}, expiration: {}}),
		"what did until lately": {
			entries: "{kind: former mirroring, of: web, names: [f00d], note: '2030-03-01T12:00:00Z 17'}, {kind: former tag expiration, names: ['3600'], note: '2030-03-01T12:00:00Z'}",
			want:    inventory.Inventory{Former: map[item.Key]inventory.Former{mirroring: {Until: noon, LastPush: 17}, expiration: {Until: noon}}},
		},
		"an item's end": {
			entries: "{kind: end of team, names: [devs], note: '2030-03-01T12:00:00Z'}", want: inventory.Inventory{Ends: map[item.Key]time.Time{item.Team("devs"): noon}},
		},
		"what has lapsed":     {entries: "{kind: lapsed until, note: '2030-03-01T12:00:00Z'}", want: inventory.Inventory{LapsedUntil: noon}},
		"a spared repository": {entries: "{kind: spared repository, names: [web]}", want: inventory.Inventory{Spared: map[string]bool{"web": true}}},
		"following a baseline": {
			entries: "{kind: follows baseline, names: [main], note: f00d}", want: inventory.Inventory{Following: inventory.Following{Connection: "main", Approval: "f00d"}},
		},
		"a kind that is not known, or not at that level, is dropped": {
			entries: "{kind: robot, names: [ci]}, {kind: teapot, of: web, source: orphaned}, {kind: former teapot, of: web}, {kind: quota, of: web}, {kind: grant, names: [user/bob]}",
			want:    inventory.Inventory{Items: items{ci: {}}}, rewritten: "{kind: robot, names: [ci]}",
		},
	})
}

func TestTheRestOfStatusPassesThrough(t *testing.T) {
	stored := statusOf(t, `
inventory: [{kind: kept until, of: old, note: "2030-03-01T12:00:00Z"}]
keptRobots: [{name: old, deleteAfter: "2030-03-01T12:00:00Z"}]
robots:
  - {name: ci, tokenFingerprint: f00d, tokenIssuedAt: "2030-01-01T00:00:00Z", rotationRequest: now, rotationPending: true}
  - {name: old, tokenFingerprint: beef, tokenIssuedAt: "2030-01-01T00:00:00Z"}
safeguards: {maxRemovals: 5, approved: [0123456789ab], usedApprovals: [bcdfghjkmn], recent: [{at: "2030-03-01T11:59:00Z", items: [0123456789ab]}]}
refusedChanges: [{attempt: cafe, at: "2030-03-01T11:00:00Z", reason: Unsupported, message: refused}]
restoredAt: "2030-03-01T11:55:00Z"`)
	var again api.QuayOrganizationStatus
	inventory.Load(stored).Clone().Store(&again)
	want, err := yaml.Marshal(stored)
	require.NoError(t, err)
	got, err := yaml.Marshal(again)
	require.NoError(t, err)
	assert.YAMLEq(t, string(want), string(got))
}
