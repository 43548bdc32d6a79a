package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

const keepsCI = "remove robot ci (loses its access now, and is deleted after 7d)"

func TestWhatEachAreaProposesToRemove(t *testing.T) {
	const access = robotCI + "quayTeams: [{name: devs}, {name: owners, members: [bob]}]\nquayRepositories: [{name: web, perms: [{name: alice}]}]\n"
	const referredTo, orphaned = ": kept, because a resource refers to it", ": kept, because its resource was deleted without it"
	carol := byHand("quayDefaultPerms: [{name: carol}]")
	checkEdits(t, map[string]edit{
		"what left the spec": {
			before: robotCI + teamDevs + repoWeb + "quayApplications: [{name: portal}]",
			want:   lines{keepsCI, "remove team devs", "remove repository web", "waits: remove application portal"},
		},
		"access made by hand is reported": {byHand: access, given: steps{carol}, want: lines{
			"unmanaged: default permission user/carol: read", "unmanaged: grant user/alice of repository web", "unmanaged: member bob of team owners",
			"unmanaged: robot ci", "unmanaged: team devs",
		}},
		"access made by hand goes under Remove": {byHand: access, given: steps{carol}, after: underRemove, want: lines{
			"remove default permission user/carol (read)", "remove grant user/alice of repository web (read)", "remove member bob of team owners", keepsCI, "remove team devs",
		}},
		"Remove spares repositories, applications and prune policies": {
			byHand: repoWeb + "quayApplications: [{name: portal}]\nquayPrune: [{method: tags, value: 5}]", after: underRemove, want: lines{"unmanaged: application portal", "unmanaged: prune policy keep 5"},
		},
		"what Remove spares is reported": {
			byHand: teamDevs + webForDevs, after: underRemove + webForDevs, want: lines{"withheld: team devs" + referredTo, "unmanaged: team devs"},
		},
		"orphans are spared in every later plan": {
			before: teamDevs + webForDevs, given: steps{fated(webKey, item.FateOrphaned), applied(teamDevs), applied(underRemove + teamDevs)}, after: underRemove + teamDevs,
			want: lines{"withheld: grant team/devs of repository web" + orphaned, "unmanaged: grant team/devs of repository web: read"},
		},
		"also through a time of being frozen": {
			before: teamDevs + webForDevs, after: underRemove + teamDevs,
			given: steps{fated(webKey, item.FateOrphaned), applied(teamDevs), fated(webKey, item.FateFrozen), applied(teamDevs), fated(webKey, item.FateUsual)},
			want:  lines{"withheld: grant team/devs of repository web" + orphaned, "unmanaged: grant team/devs..."},
		},
		"an orphaned notification keeps its team": {
			before: teamDevs + "quayRepositories: [{name: web, notifications: [{title: news, event: repo_push, method: quay_notification, target: {kind: team, name: devs}}]}]",
			given:  steps{fated(webKey, item.FateOrphaned), applied(teamDevs), func(w *world) { w.managed.Forget(devsKey) }}, after: underRemove,
			want: lines{"withheld: team devs" + referredTo, "unmanaged: team devs"},
		},
		"a team's members are forgotten with it": {
			before: devs("members: [alice]"), given: steps{applied(""), byHand(devs("members: [alice]"))}, after: teamDevs, want: lines{"unmanaged: member alice of team devs"},
		},
		"a lost inventory removes nothing": {before: robotCI + repoWeb, given: steps{statusLost}, want: lines{"unmanaged: robot ci"}},
		"nor does Remove, as a restore is resumed": {
			byHand: teamDevs, given: steps{resumed}, after: underRemove, want: lines{"withheld: team devs: kept for ten minutes...", "unmanaged: team devs"},
		},
		"a team takes its members and grants along": {
			before: "quayTeams: [{name: devs, members: [alice]}]\n" + webForDevs, after: repoWeb, want: lines{"remove team devs"},
		},
		"the grants that no revert brings back are named": {
			before: teamDevs + webForDevs + ruled("{name: devs, type: team, repositories: aa}"), after: repoWeb,
			byHand: ruled("{name: devs, type: team}") + "quayRepositories: [{name: aa}, {name: bb}, {name: cc}, {name: dd}, {name: ee}, {name: ff}, {name: gg}]",
			want:   lines{"remove team devs (with access that no spec declares, 6 in all: read on bb, read on cc, read on dd, read on ee, read on ff, read on gg)"},
		},
		"so are a renamed team's members and default permissions": {
			before: devs("members: [alice]"), byHand: devs("members: [alice, bob]") + "quayDefaultPerms: [{name: devs, type: team, role: write}]", after: "quayTeams: [{name: coders}]",
			want: lines{"remove team devs (with access that no spec declares, 2 in all: write by default, member bob)", "add team coders (member)"},
		},
		"and a robot's teams": {
			before: robotCI + teamDevs, byHand: devs("members: [acme+ci]"), after: teamDevs,
			want: lines{"remove member acme+ci of team devs", "remove robot ci (loses its access now, and is deleted after 7d; with access that no spec declares, 1 in all: member of devs)"},
		},
	})
}

func TestARepositorysFateDecidesAboutItsImages(t *testing.T) {
	const web, grant = "quayRepositories: [{name: web, perms: [{name: alice}]}]", "remove grant user/alice of repository web"
	const kept = "repository web: it has left the spec, and is kept while it holds "
	tag := pushed("v1")
	checkEdits(t, map[string]edit{
		"one with tags only loses its grant": {before: web, given: steps{tag}, want: lines{grant, "withheld: " + kept + "tags", "unmanaged: " + kept + "tags"}},
		"so does one with a deleted tag": {
			before: web, given: steps{tag, request("DELETE", "repository/acme/web/tag/v1", "")}, want: lines{grant, "withheld: " + kept + "...", "unmanaged: " + kept + "..."},
		},
		"Delete takes the images":    {before: web, given: steps{tag, fated(webKey, item.FateDelete)}, want: lines{"remove repository web (with its images)"}},
		"a frozen one is left alone": {before: web, given: steps{fated(webKey, item.FateFrozen)}},
		"and stays managed": {
			before: web, given: steps{fated(webKey, item.FateFrozen), applied(""), fated(webKey, item.FateUsual)}, want: lines{"remove repository web"},
		},
		"an orphaned one is forgotten": {
			before: repoWeb, given: steps{fated(webKey, item.FateOrphaned), applied(""), fated(webKey, item.FateUsual)},
		},
		"a failed removal is tried again": {before: repoWeb, given: steps{refusing("DELETE", "*/web", 400, 1), tried("")}, want: lines{"remove repository web"}},
	})
}

func TestEachChangeSaysWhatItLoses(t *testing.T) {
	const app, keep5 = "quayApplications: [{name: portal}]", "quayPrune: [{method: tags, value: 5}]"
	type marks struct {
		loss                   item.Loss
		destroys, sparesImages bool
	}
	for name, c := range map[string]struct {
		edit
		want marks
	}{
		"adding a robot":              {edit{after: robotCI}, marks{}},
		"raising a role":              {edit{before: "quayDefaultPerms: [{name: bob}]", after: "quayDefaultPerms: [{name: bob, role: write}]"}, marks{}},
		"lowering a role":             {edit{before: "quayTeams: [{name: devs, role: creator}]", after: "quayTeams: [{name: devs, role: member}]"}, marks{loss: item.LossAccess}},
		"adding a prune policy":       {edit{after: keep5}, marks{loss: item.LossData}},
		"removing one":                {edit{before: keep5}, marks{}},
		"removing a team":             {edit{before: teamDevs}, marks{loss: item.LossAccess}},
		"removing a Secret":           {edit{before: "quayRobots: [{name: ci, secret: {name: pull}}]", after: robotCI}, marks{loss: item.LossAccess}},
		"keeping a robot":             {edit{before: robotCI}, marks{loss: item.LossAccess}},
		"deleting a robot":            {edit{before: keepNoRobots + robotCI, after: keepNoRobots}, marks{loss: item.LossCredential, destroys: true, sparesImages: false}},
		"removing an application":     {edit{before: app, given: steps{approved("")}}, marks{loss: item.LossCredential, destroys: true, sparesImages: false}},
		"removing a repository":       {edit{before: repoWeb}, marks{loss: item.LossData, destroys: true, sparesImages: true}},
		"removing it with its images": {edit{before: repoWeb, given: steps{fated(webKey, item.FateDelete)}}, marks{loss: item.LossData, destroys: true, sparesImages: false}},
		"handing one to a mirror":     {edit{before: robotCI + repoWeb, after: mirrorOf("v1")}, marks{destroys: true, sparesImages: true}},
	} {
		t.Run(name, func(t *testing.T) {
			changes := plan.Build(c.input(t)).Changes
			require.NotEmpty(t, changes)
			last := changes[len(changes)-1]
			assert.Equal(t, c.want, marks{loss: last.Loss, destroys: last.Destroys(), sparesImages: last.SparesImages})
		})
	}
}

func TestWhichChangesOnlyRevoke(t *testing.T) {
	for name, c := range map[string]struct {
		edit
		revokes bool
	}{
		"a removal":                 {edit{before: teamDevs}, true},
		"a lower role":              {edit{before: bobWritesWeb, after: bobReadsWeb}, true},
		"a rotation":                {edit{before: robotCI, given: steps{rotating("now")}, after: robotCI}, true},
		"not an addition":           {edit{after: teamDevs}, false},
		"not what cannot be undone": {edit{before: repoWeb}, false},
	} {
		assert.Equal(t, c.revokes, plan.Build(c.input(t)).Changes[0].Revokes(), name)
	}
}
