package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	underRemove  = "unmanagedAccess: Remove\n"
	keepNoRobots = "safeguards: {keepRobotsFor: 0}\n"
	keepsCI      = `remove robot "ci" (loses its access now, and is deleted after 7d)`
	robotCI      = "quayRobots: [{name: ci}]\n"
	teamDevs     = "quayTeams: [{name: devs}]\n"
	repoWeb      = "quayRepositories: [{name: web}]\n"
	webForDevs   = "quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]\n"
)

var ciKey, devsKey, webKey = item.Robot("ci"), item.Team("devs"), item.Repository("web")

// removalCase is an edit of the spec, and all that the plan must say about it.
type removalCase struct {
	before, byHand, after        string
	edit                         func(*plan.Input)
	changes, withheld, unmanaged []string
}

func checkRemovals(t *testing.T, cases map[string]removalCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			in := edited(t, c.before, c.byHand, c.after)
			if c.edit != nil {
				c.edit(&in)
			}
			in.Inventory = in.Inventory.Without(in.Desired.Fates)
			planned := plan.Build(in)
			assert.Equal(t, c.changes, linesOf(planned.Changes), "changes")
			assert.Equal(t, c.withheld, linesOf(planned.Withheld), "withheld")
			assert.Equal(t, c.unmanaged, linesOf(planned.Unmanaged), "unmanaged")
		})
	}
}

func fated(key item.Key, fate item.Fate) func(*plan.Input) {
	return func(in *plan.Input) { in.Desired.Fates[key] = fate }
}

func TestARemovalNeedsGrounds(t *testing.T) {
	const access = robotCI + "quayTeams: [{name: devs}, {name: owners, members: [bob]}]\nquayDefaultPerms: [{name: carol}]\nquayRepositories: [{name: web, perms: [{name: alice}]}]\n"
	checkRemovals(t, map[string]removalCase{
		"what left the spec goes": {
			before:  robotCI + teamDevs + repoWeb + "quayApplications: [{name: portal}]",
			changes: []string{keepsCI, `remove team "devs"`, `remove repository "web"`}, withheld: []string{`application "portal": it waits for approval`},
		},
		"access made by hand is reported": {
			byHand:    access,
			unmanaged: []string{`default permission "user/carol": read`, `grant "user/alice" of repository "web": read`, `member "bob" of team "owners"`, `robot "ci"`, `team "devs"`},
		},
		"access made by hand goes under Remove": {
			byHand: access, after: underRemove,
			changes: []string{
				`remove default permission "user/carol" (read)`, `remove grant "user/alice" of repository "web" (read)`, `remove member "bob" of team "owners"`,
				keepsCI, `remove team "devs"`,
			},
		},
		"a given list is exact": {
			before: teamDevs, byHand: "{quayTeams: [{name: devs, members: [bob]}], quayPrune: [{method: tags, value: 5}]}", after: "{quayTeams: [{name: devs, members: []}], quayPrune: []}",
			changes: []string{`remove member "bob" of team "devs"`, `remove prune policy "keep 5"`},
		},
		"an omitted list loses only what the spec had added": {
			before: "quayTeams: [{name: devs, members: [alice]}]", byHand: "quayTeams: [{name: devs, members: [bob]}]", after: teamDevs,
			changes: []string{`remove member "alice" of team "devs"`}, unmanaged: []string{`member "bob" of team "devs"`},
		},
		"a lost inventory removes nothing": {
			before: robotCI + repoWeb, edit: func(in *plan.Input) { in.Inventory = inventory.New() }, unmanaged: []string{`robot "ci"`},
		},
		"a team takes its members and grants along": {
			before: "quayTeams: [{name: devs, members: [alice]}]\n" + webForDevs, after: repoWeb, changes: []string{`remove team "devs"`},
		},
		"a robot loses its grants first, since Quay may refuse to delete it": {
			before: keepNoRobots + robotCI + "quayRepositories: [{name: web, perms: [{name: ci, type: robot}]}]", after: keepNoRobots + repoWeb,
			changes: []string{`remove grant "robot/ci" of repository "web" (read)`, `remove robot "ci"`},
		},
	})
}

func TestWhatRemoveSpares(t *testing.T) {
	const referredTo, orphaned = ": kept, because a resource refers to it", ": kept, because its resource was deleted without it"
	restored := func(ago time.Duration) func(*plan.Input) {
		return func(in *plan.Input) { in.Inventory.RestoredAt = metav1.NewTime(noon.Add(-ago)) }
	}
	checkRemovals(t, map[string]removalCase{
		"repositories, applications and prune policies": {
			byHand: repoWeb + "quayApplications: [{name: portal}]\nquayPrune: [{method: tags, value: 5}]", after: underRemove, unmanaged: []string{`prune policy "keep 5"`},
		},
		"the grants of the operator's user and of a repository's creator": {
			byHand: "quayRepositories: [{name: web, perms: [{name: admin, role: admin}, {name: alice, role: admin}]}]", after: underRemove,
			unmanaged: []string{`grant "user/alice" of repository "web": admin`},
		},
		"as much of a grant as a default permission explains": {
			before: "quayDefaultPerms: [{name: alice}, {name: bob}]", after: underRemove + "quayDefaultPerms: [{name: alice}, {name: bob}]",
			byHand:  "quayRepositories: [{name: web, perms: [{name: alice}, {name: bob, role: write}]}]",
			changes: []string{`change grant "user/bob" of repository "web" (write to read)`},
		},
		"a team that a grant names": {
			byHand: teamDevs + webForDevs, after: underRemove + webForDevs, withheld: []string{`team "devs"` + referredTo}, unmanaged: []string{`team "devs"`},
		},
		"a robot that a team lists": {
			byHand: robotCI + "quayTeams: [{name: devs, members: [acme+ci]}]", after: underRemove + "quayTeams: [{name: devs, members: [acme+ci]}]",
			withheld: []string{`robot "ci"` + referredTo}, unmanaged: []string{`robot "ci"`},
		},
		"a team that a refused resource names": {
			byHand: teamDevs, after: underRemove, edit: func(in *plan.Input) { in.Desired.Frozen = desiredOf(t, webForDevs).Contents },
			withheld: []string{`team "devs"` + referredTo}, unmanaged: []string{`team "devs"`},
		},
		"a team that has a grant on a frozen repository": {
			byHand: teamDevs + webForDevs, after: underRemove, edit: fated(webKey, item.FateFrozen),
			withheld: []string{`team "devs"` + referredTo}, unmanaged: []string{`team "devs"`},
		},
		"an orphaned team and its members, but not a later one": {
			before: "quayTeams: [{name: devs, members: [alice]}]", byHand: "quayTeams: [{name: devs, members: [bob]}]", after: underRemove, edit: fated(devsKey, item.FateOrphaned),
			changes:  []string{`remove member "bob" of team "devs"`},
			withheld: []string{`member "alice" of team "devs"` + orphaned, `team "devs"` + orphaned}, unmanaged: []string{`member "alice" of team "devs"`, `team "devs"`},
		},
		"anything, while the namespace or a CRD is being deleted": {
			byHand: robotCI, after: underRemove, edit: func(in *plan.Input) { in.Desired.Dismantling = true },
			withheld: []string{`robot "ci": kept while the namespace or a CRD is being deleted`}, unmanaged: []string{`robot "ci"`},
		},
		"anything, just after a restore": {
			byHand: robotCI, after: underRemove, edit: restored(9 * time.Minute),
			withheld: []string{`robot "ci": kept for ten minutes after a restore, in case its resource follows`}, unmanaged: []string{`robot "ci"`},
		},
		"nothing, ten minutes after a restore": {byHand: robotCI, after: underRemove, edit: restored(10 * time.Minute), changes: []string{keepsCI}},
		"not a team that left the spec, even if a grant names it": {
			before: teamDevs + webForDevs, after: underRemove + webForDevs, changes: []string{`remove team "devs"`},
		},
	})
}

func TestOrphansAreSparedInEveryLaterPlan(t *testing.T) {
	in := edited(t, teamDevs+webForDevs, "", underRemove+teamDevs)
	in.Inventory = in.Inventory.Without(map[item.Key]item.Fate{webKey: item.FateOrphaned})
	for range 3 {
		planned := plan.Build(in)
		require.Empty(t, linesOf(planned.Changes))
		require.False(t, planned.Intent.Has(webKey))
		in.Inventory = throughStatus(planned.Intent)
	}
}

func TestARepositorysFateDecidesAboutItsImages(t *testing.T) {
	const grant = `remove grant "user/alice" of repository "web" (read)`
	for name, c := range map[string]struct {
		fate                          item.Fate
		tagged                        bool
		change, withheld, reason      string
		sparesImages, leavesInventory bool
	}{
		"an empty one goes":                  {change: `remove repository "web"`, sparesImages: true},
		"one with tags only loses its grant": {tagged: true, change: grant, withheld: "it has left the spec, and is kept while it holds tags"},
		"DeleteIfEmpty deletes an empty one": {fate: item.FateDeleteIfEmpty, change: `remove repository "web"`, sparesImages: true},
		"DeleteIfEmpty stalls on tags":       {fate: item.FateDeleteIfEmpty, tagged: true, change: grant, withheld: "it holds tags", reason: api.ReasonHasImages},
		"Delete takes the images":            {fate: item.FateDelete, tagged: true, change: `remove repository "web" (with its images)`},
		"a frozen one stays managed":         {fate: item.FateFrozen},
		"an orphaned one is forgotten":       {fate: item.FateOrphaned, leavesInventory: true},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, "quayRepositories: [{name: web, perms: [{name: alice}]}]", "", "")
			in.Observed.Repositories["web"].HasTags, in.Desired.Fates[webKey] = c.tagged, c.fate
			in.Inventory = in.Inventory.Without(in.Desired.Fates)
			planned := plan.Build(in)
			var change, withheld, reason string
			for _, planned := range planned.Changes {
				change += planned.String()
				assert.Equal(t, c.sparesImages, planned.SparesImages)
			}
			for _, finding := range planned.Withheld {
				withheld += finding.Detail
			}
			for _, failure := range planned.Problems {
				reason += failure.Reason
			}
			assert.Equal(t, []string{c.change, c.withheld, c.reason}, []string{change, withheld, reason})
			assert.Equal(t, !c.leavesInventory, planned.Intent.Has(webKey), "it stays in the inventory until its removal is confirmed")
		})
	}
}

func TestQuaysOwnWaysWithholdARemoval(t *testing.T) {
	const orgMirror = `robot "ci": kept, because deleting it would delete the organization's mirror`
	settings := quayclient.MirrorSettings{Robot: "acme+ci"}
	checkRemovals(t, map[string]removalCase{
		"a robot that a repository's mirror names": {
			before: keepNoRobots + robotCI, byHand: repoWeb, after: keepNoRobots, withheld: []string{`robot "ci": ` + removal.RobotInUse},
			edit: func(in *plan.Input) {
				in.Observed.Repositories["web"].Mirror = &quayclient.RepositoryMirror{MirrorSettings: settings}
			},
		},
		"a robot that pushes the organization's mirror": {
			before: robotCI, withheld: []string{orgMirror}, unmanaged: []string{orgMirror},
			edit: func(in *plan.Input) { in.Observed.Mirror = &quayclient.OrganizationMirror{MirrorSettings: settings} },
		},
		"the last admin team of the operator's user": {
			before: "quayTeams: [{name: devs, role: admin, members: [admin]}]", edit: func(in *plan.Input) { clear(in.Observed.Teams["owners"].Members) },
			withheld: []string{`team "devs": left as it is, because the operator's own user would lose its last admin team`},
		},
	})
}

func TestTheOrganizationInheritsARemovalThatQuayRefuses(t *testing.T) {
	in := edited(t, keepNoRobots+robotCI, repoWeb, keepNoRobots)
	in.Inventory.Items[ciKey] = inventory.Record{Source: "shop/ci"}
	in.Observed.Repositories["web"].Mirror = &quayclient.RepositoryMirror{MirrorSettings: quayclient.MirrorSettings{Robot: "acme+ci"}}
	in.Inventory = throughStatus(plan.Build(in).Intent)
	assert.Empty(t, in.Inventory.Items[ciKey].Source)

	in.Observed.Repositories["web"].Mirror, in.Now = nil, noon.Add(59*time.Minute)
	assert.Empty(t, linesOf(plan.Build(in).Changes))
	in.Now = noon.Add(time.Hour)
	assert.Equal(t, []string{`remove robot "ci"`}, linesOf(plan.Build(in).Changes))
}

func TestEachChangeSaysWhatItLoses(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		loss          item.Loss
		destroys      bool
	}{
		"adding a robot":              {after: robotCI},
		"raising a role":              {before: "quayDefaultPerms: [{name: bob}]", after: "quayDefaultPerms: [{name: bob, role: write}]"},
		"lowering a role":             {before: "quayTeams: [{name: devs, role: creator}]", after: "quayTeams: [{name: devs, role: member}]", loss: item.LossAccess},
		"making a repository private": {before: "quayRepositories: [{name: web, visibility: public}]", after: "quayRepositories: [{name: web, visibility: private}]", loss: item.LossAccess},
		"removing a prune policy":     {before: "quayPrune: [{method: tags, value: 5}]", destroys: true},
		"removing a team":             {before: teamDevs, loss: item.LossAccess, destroys: true},
		"removing a Secret":           {before: "quayRobots: [{name: ci, secret: {name: pull}}]", after: robotCI, loss: item.LossAccess, destroys: true},
		"removing a robot":            {before: keepNoRobots + robotCI, after: keepNoRobots, loss: item.LossCredential, destroys: true},
		"keeping a robot":             {before: robotCI, loss: item.LossAccess},
		"removing an application":     {before: "quayApplications: [{name: portal}]", loss: item.LossCredential, destroys: true},
		"removing a repository":       {before: repoWeb, loss: item.LossData, destroys: true},
	} {
		t.Run(name, func(t *testing.T) {
			planned := plan.Build(edited(t, c.before, "", c.after))
			changes := append(planned.Changes, planned.Waiting...)
			require.Len(t, changes, 1)
			assert.Equal(t, c.loss, changes[0].Loss)
			assert.Equal(t, c.destroys, changes[0].Destroys())
			assert.NotNil(t, changes[0].Op)
		})
	}
}

func TestWhatDeletingAnAttachmentDoesToItsItem(t *testing.T) {
	held := metav1.ObjectMeta{Finalizers: []string{api.Finalizer}}
	team, applying := &api.QuayTeam{ObjectMeta: held}, &api.QuayOrganization{}
	repository := func(policy api.DeletionPolicy) api.Attachment {
		return &api.QuayRepository{ObjectMeta: held, Spec: api.QuayRepositorySpec{DeletionPolicy: policy}}
	}
	for name, c := range map[string]struct {
		removal.Circumstances
		attachment api.Attachment
		org        *api.QuayOrganization
		want       item.Fate
	}{
		"a team":                      {attachment: team, org: applying, want: item.FateUsual},
		"a repository":                {attachment: repository(""), org: applying, want: item.FateDeleteIfEmpty},
		"a repository under Delete":   {attachment: repository(api.DeletionDelete), org: applying, want: item.FateDelete},
		"a repository under Orphan":   {attachment: repository(api.DeletionOrphan), org: applying, want: item.FateOrphaned},
		"without the finalizer":       {attachment: &api.QuayTeam{}, org: applying, want: item.FateOrphaned},
		"while it is not allowed":     {removal.Circumstances{NotAllowed: true}, repository(api.DeletionDelete), applying, item.FateOrphaned},
		"while its CRD goes":          {removal.Circumstances{Dismantling: true}, repository(api.DeletionDelete), applying, item.FateOrphaned},
		"without an organization":     {attachment: team, want: item.FateOrphaned},
		"in a suspended organization": {attachment: team, org: &api.QuayOrganization{Spec: api.QuayOrganizationSpec{Suspend: true}}, want: item.FateOrphaned},
		"in Plan mode":                {attachment: team, org: &api.QuayOrganization{Spec: api.QuayOrganizationSpec{Mode: api.ModePlan}}, want: item.FateOrphaned},
		"in a deleted organization":   {attachment: team, org: &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}, want: item.FateOrphaned},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, c.FateOf(c.attachment, c.org)) })
	}
}
