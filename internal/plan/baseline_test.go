package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestABaselinesTeam(t *testing.T) {
	const held = "warning: team devs: it gets no further access while it has members that the connection's baseline does not list"
	const forDevs = "{name: devs, type: team}"
	full := devs("role: creator, members: [alice]") + ruled(forDevs) + byDefault(forDevs)
	intruder, synced := devs("members: [alice, bob]")+repoWeb, devs("sync: {groupDN: cn=one}")+ruled(forDevs)
	checkEdits(t, map[string]edit{
		"it gets access once its outsiders are out": {byHand: intruder, after: baseline + full, want: lines{
			"remove member bob of team devs", "change team devs (member to creator) after member bob of team devs",
			"add default permission team/devs (read) after member bob of team devs", "add grant team/devs of repository web (read) after member bob of team devs",
		}},
		"and none while their removal waits": {byHand: intruder, after: allWait + baseline + full, want: lines{"waits: remove member bob of team devs", held}},
		"nor until a denied outsider is out": {
			byHand: intruder, given: steps{denying("bob")}, after: baseline + devs("role: creator, members: [alice]"),
			want: lines{held},
		},
		"what it has stays, and it gets no more": {
			before: repoWeb + baseline + full, byHand: intruder, given: steps{byHand("quayRepositories: [{name: api}]"), request("DELETE", "repository/acme/api/permissions/team/devs", "")},
			after: allWait + repoWeb + baseline + full, want: lines{"waits: remove member bob of team devs", held},
		},
		"the group's people are no outsiders": {
			quay: specs.Directory(), before: repoWeb + baseline + synced, given: steps{groupsSynced}, after: repoWeb + baseline + synced,
		},
		"a sync that was made by hand holds it up": {
			quay: specs.Directory(), byHand: devs("sync: {groupDN: cn=two}") + repoWeb, after: baseline + synced, want: lines{held},
		},
		"it is emptied before it is synced": {
			quay: specs.Directory(), byHand: devs("members: [bob]") + repoWeb, after: baseline + devs("sync: {groupDN: cn=one}, members: []") + ruled(forDevs),
			want: lines{"remove member bob of team devs", held}, then: lines{"add sync of team devs (cn=one)", "add grant team/devs of repository web (read)"},
		},
		"one that it made goes with it": {before: baseline + devs("members: [alice]"), after: baseline, want: lines{"remove team devs"}},
		"one that was there stays": {
			byHand: teamDevs, given: steps{applied(baseline + devs("members: [alice]"))}, after: baseline, want: lines{"remove member alice of team devs", "unmanaged: team devs"},
		},
	})
}

func TestATeamGoesBackToTheAttachmentThatHadIt(t *testing.T) {
	w := edit{given: steps{attached(devsKey, "shop/devs"), applied(teamDevs), attached(devsKey, ""), applied(baseline + teamDevs)}}.world(t)
	planned := plan.Build(w.input(baseline))
	assert.Empty(t, planned.Changes)
	assert.Equal(t, inventory.Record{Source: "shop/devs"}, planned.Intent.Items[devsKey])
}

func TestAnOrganizationCannotLowerABaselinesGrants(t *testing.T) {
	const below, bob = ": the connection's baseline gives write, and an organization cannot lower that...", "default permission user/bob"
	frozen := fated(webKey, item.FateFrozen)
	checkEdits(t, map[string]edit{
		"not in perms": {
			byHand: repoWeb, after: bobReadsWeb + baseline + ruled(writes), want: lines{"add " + bobsGrant + " (write)", "PartiallyApplied: " + bobsGrant + below},
		},
		"it can raise one": {byHand: repoWeb, after: bobWritesWeb + baseline + ruled(reads), want: lines{"add " + bobsGrant + " (write)"}},
		"not by a default": {after: byDefault(reads) + baseline + byDefault(writes), want: lines{"add " + bob + " (write)", "PartiallyApplied: " + bob + below}},
		"nor for one creator": {
			after: byDefault("{name: bob, creator: alice}") + baseline + byDefault(writes), want: lines{"add " + bob + " (write)", "PartiallyApplied: " + bob + " when created by alice" + below},
		},
		"it can raise a default":     {after: byDefault(writes) + baseline + byDefault(reads), want: lines{"add " + bob + " (write)"}},
		"not by an invalid resource": {before: repoWeb, given: steps{frozen}, after: baseline + ruled(reads), want: lines{"add " + bobsGrant + " (read)"}},
		"which keeps no dropped grant": {
			before: repoWeb + baseline + ruled(reads), given: steps{frozen}, after: baseline, want: lines{"remove " + bobsGrant + " (read)"},
		},
		"unless its own perms gave that": {before: bobReadsWeb + baseline + ruled(reads), given: steps{frozen}, after: baseline},
		"nor does a team with outsiders get the baseline's role by perms": {
			before: repoWeb + baseline + devs("members: []") + ruled("{name: devs, type: team, role: write}"), byHand: devs("members: [bob]") + webForDevs,
			after: allWait + webForDevs + baseline + devs("members: []") + ruled("{name: devs, type: team, role: write}"),
			want:  lines{"waits: remove member bob of team devs", "PartiallyApplied: grant team/devs of repository web" + below, "warning: team devs..."},
		},
	})
}

func TestABaselinesPrunePolicy(t *testing.T) {
	const own, offered = "quayPrune: [{method: tags, value: 50}]\n", baseline + keep5
	added, waits, tag := lines{"add prune policy keep 5"}, lines{"waits: add prune policy keep 5"}, pushed("v1")
	var approvedOnConnection step = func(w *world) {
		code := plan.Build(w.input(repoWeb + offered)).Admission.ConnectionCode
		require.NotEmpty(w.t, code)
		desiring(func(d *model.Desired) { d.Connection.Approval = code })(w)
	}
	checkEdits(t, map[string]edit{
		"an organization without images gets it": {after: offered, want: added},
		"not beside its own":                     {before: own, after: own + offered},
		"nor beside one made by hand":            {byHand: own, after: offered, want: lines{"unmanaged: prune policy keep 50"}},
		"which an exact list takes away": {
			byHand: own, after: "quayPrune: []" + offered, want: lines{"remove prune policy keep 50", "add prune policy keep 5 after prune policy keep 50"},
		},
		"a restore does not make it its own": {before: offered, given: steps{statusLost, restored}, after: offered},
		"it waits over tags":                 {before: repoWeb + baseline, given: steps{tag}, after: repoWeb + offered, want: waits},
		"for the connection's approval":      {before: repoWeb + baseline, given: steps{tag, approvedOnConnection}, after: repoWeb + offered, want: added},
		"or for the organization's":          {before: repoWeb + baseline, given: steps{tag, approved(repoWeb + offered)}, after: repoWeb + offered, want: added},
		"one that loses its own later waits": {
			before: repoWeb + own + baseline, given: steps{tag, approvedOnConnection, applied(repoWeb + own + offered), applied(repoWeb + offered)}, after: repoWeb + offered, want: waits,
		},
		"a Quay without pruning": {given: steps{turnedOff("AUTO_PRUNE")}, after: offered, want: lines{"Unsupported: prune policy: needs FEATURE_AUTO_PRUNE..."}},
	})
}

func TestWhatAnOrganizationLacksOfItsConnectionsPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		edit
		gaps lines
	}{
		"not its own faults":               {edit{after: byDefault("{name: devs, type: team}") + baseline}, nil},
		"a change not yet made":            {edit{byHand: repoWeb, after: robotCI + baseline + ruled(reads)}, lines{bobsGrant + ": the organization is in Plan mode"}},
		"a problem":                        {edit{after: baseline + byDefault("{name: devs, type: team}")}, lines{"default permission team/devs: there is no team devs"}},
		"a list of access that is unknown": {edit{before: teamDevs + baseline, given: steps{membersUnread}, after: teamDevs + baseline}, lines{"member of team devs: it could not be read"}},
		"a removal that waits":             {edit{before: baseline + teamDevs, after: allWait + baseline}, lines{"team devs: it waits for approval"}},
	} {
		t.Run(name, func(t *testing.T) { assertLines(t, c.gaps, linesOf(plan.Build(c.input(t)).Unapplied().PolicyGaps())) })
	}
}

func denying(name string) step {
	return desiring(func(d *model.Desired) { d.Denied = map[string]bool{name: true} })
}

func TestAPlanPassesADeniedUserOver(t *testing.T) {
	const named = "warning: user bob: a spec names this user..."
	all, bob := devs("members: [bob]")+byDefault(reads)+bobReadsWeb, steps{denying("bob")}
	checkEdits(t, map[string]edit{
		"it gives nothing that the spec declares": {before: teamDevs + repoWeb, given: bob, after: all, want: lines{named}},
		"nor by a rule":                       {byHand: repoWeb, given: bob, after: ruled(reads), want: lines{named}},
		"no removal waits for approval":       {before: all, given: bob, after: allWait + devs("members: []") + repoWeb},
		"what was made by hand is not listed": {before: teamDevs + repoWeb, byHand: all, given: bob, after: teamDevs + repoWeb},
		"quayUsers names the user too":        {given: bob, after: "quayUsers: [{username: bob}]", want: lines{named}},
		"never the operator's own user": {
			before: teamDevs, given: steps{denying("admin")}, after: devs("members: [admin]"), want: lines{"add member admin of team devs"},
		},
	})
}
