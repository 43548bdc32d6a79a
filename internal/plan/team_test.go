package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func devs(fields string) string { return "quayTeams: [{name: devs, " + fields + "}]\n" }

func TestTeamsAndTheirMembers(t *testing.T) {
	checkEdits(t, map[string]edit{
		"a new team": {after: robotCI + devs("members: [alice, acme+ci]"), want: lines{
			"add robot ci", "add team devs (member)", "add member acme+ci of team devs after team devs, robot ci", "add member alice of team devs after team devs",
		}},
		"its settings":          {before: teamDevs, after: devs("role: creator, description: new"), want: lines{"change team devs (member to creator, description)"}},
		"omitted settings stay": {before: devs("role: creator, description: old"), after: teamDevs},
		"a robot that is not there": {
			before: teamDevs, after: devs("members: [acme+ci]"), want: lines{"PartiallyApplied: member acme+ci of team devs: there is no robot ci..."},
		},
		"a given list is exact": {before: teamDevs, byHand: devs("members: [bob]"), after: devs("members: []"), want: lines{"remove member bob of team devs"}},
		"an omitted list loses only what the spec had added": {
			before: devs("members: [alice]"), byHand: devs("members: [bob]"), after: teamDevs, want: lines{"remove member alice of team devs", "unmanaged: member bob of team devs"},
		},
		"nobody joins before it is demoted": {
			before: devs("role: admin"), after: devs("role: member, members: [bob]"), want: lines{"change team devs (admin to member)", "add member bob of team devs after team devs"},
		},
		"a frozen team is left alone": {
			before: devs("members: [alice]"), byHand: devs("members: [bob]"), given: steps{fated(devsKey, item.FateFrozen)}, after: underRemove,
		},
	})
}

func TestTheOperatorStaysAnAdmin(t *testing.T) {
	const last = "left as it is, because the operator's own user would lose its last admin team"
	const leaveOwners, self = "quayTeams:\n- {name: owners, members: [alice]}\n", "member admin of team owners"
	const inDevs = leaveOwners + "- {name: devs, role: admin, members: [admin]}\n"
	const owners = "quayTeams: [{name: owners, members: [admin, alice]}]"
	checkEdits(t, map[string]edit{
		"it does not leave its only admin team": {before: owners, after: leaveOwners, want: lines{"withheld: " + self + ": " + last, "warning: " + self + ": " + last}},
		"nor when the list is omitted":          {before: owners, want: lines{"remove member alice of team owners"}},
		"it leaves at once beside another":      {before: inDevs, byHand: owners, after: inDevs, want: lines{"remove " + self}},
		"it leaves once it is in the next": {before: owners, after: inDevs, want: lines{
			"add team devs (admin)", "add member admin of team devs after team devs", "remove " + self + " after team devs, member admin of team devs",
		}},
		"or once a team of its own is promoted": {
			before: owners, byHand: devs("members: [admin]"), after: leaveOwners + "- {name: devs, role: admin}",
			want: lines{"change team devs (member to admin)", "remove " + self + " after team devs, member admin of team devs"},
		},
		"its last admin team is not removed": {before: inDevs, after: leaveOwners, want: lines{"withheld: team devs: " + last, "warning: team devs: " + last}},
		"nor demoted, and nobody joins it": {
			before: inDevs, after: leaveOwners + "- {name: devs, role: member, members: [admin, bob]}",
			want: lines{"warning: member bob of team devs: not added, because the team has to stay an admin team", "warning: team devs: " + last},
		},
		"of two that it would lose, owners stays": {
			before: inDevs, byHand: owners, after: leaveOwners, want: lines{"remove team devs", "withheld: " + self + "...", "warning: " + self + "..."},
		},
		"a frozen team will do": {before: inDevs, byHand: owners, given: steps{fated(devsKey, item.FateFrozen)}, after: leaveOwners, want: lines{"remove " + self}},
		"so will one made by hand": {
			before: owners, byHand: devs("role: admin, members: [admin]"), after: leaveOwners, want: lines{"remove " + self, "unmanaged: team devs"},
		},
		"its last admin team is not synced": {
			quay: specs.Directory(), after: "quayTeams: [{name: owners, sync: {groupDN: cn=one}}]", want: lines{"warning: sync of team owners: " + last},
		},
		"it is, once there is another": {
			quay: specs.Directory(), after: "quayTeams: [{name: owners, sync: {groupDN: cn=one}}, {name: devs, role: admin, members: [admin]}]",
			want: lines{"add team devs (admin)", "add member admin...", "add sync of team owners (cn=one) after team devs, member admin of team devs"},
		},
		"a synced team will not do": {
			quay: specs.Directory(), before: owners, byHand: devs("role: admin, members: [admin]"), given: steps{byHand(devs("sync: {groupDN: cn=one}"))}, after: leaveOwners,
			want: lines{"withheld: " + self + "...", "warning: " + self + "...", "unmanaged: team devs"},
		},
	})
}

var groupsSynced step = func(w *world) { w.quay.SyncTeams() }

func TestTeamSync(t *testing.T) {
	one, two, alice := devs("sync: {groupDN: cn=one}"), devs("sync: {groupDN: cn=two}"), "member alice of team devs"
	const refused = "fails: sync of team devs: Quay refused to "
	cases := map[string]edit{
		"a new one":                     {after: one, want: lines{"add team devs (member)", "add sync of team devs (cn=one) after team devs"}},
		"the group's people stay":       {before: one, given: steps{groupsSynced}, after: underRemove + devs("sync: {groupDN: cn=one}, members: []")},
		"the spec's people leave first": {before: devs("members: [bob]"), after: one, want: lines{"remove member bob of team devs", "add sync of team devs (cn=one)"}},
		"another group":                 {before: one, after: two, want: lines{"change sync of team devs (cn=two)"}},
		"people are changed once it ends": {before: one, given: steps{groupsSynced}, after: devs("members: [bob]"), want: lines{
			"remove sync of team devs", "remove " + alice + " after sync of team devs", "add member bob of team devs after sync of team devs",
		}},
		"one that was made by hand stays": {byHand: one, given: steps{groupsSynced}, after: devs("members: [bob]"), want: lines{
			"Conflict: member bob of team devs: the team takes its users from a directory group...", "unmanaged: " + alice + ": the team is synced with a directory group",
		}},
		"an invitation cannot be withdrawn from it": {
			before: one, after: one, want: lines{"unmanaged: member bob of team devs: invited, and Quay withdraws no such invitation..."},
			given: steps{pretending(func(in *plan.Input) { in.Observed.Teams["devs"].Members["bob"] = model.Membership{Invitations: 1} })}},
		"the wrong kind of group": {
			before: teamDevs, after: devs("sync: {groupName: devs}"), want: lines{"Unsupported: sync of team devs: this kind of group needs AUTHENTICATION_TYPE OIDC..."},
		},
		"the feature is off": {
			before: teamDevs, given: steps{turnedOff("TEAM_SYNCING")}, after: one, want: lines{"Unsupported: sync of team devs: needs FEATURE_TEAM_SYNCING..."},
		},
		"Quay hides the group": {before: one, after: one, want: lines{"Forbidden: sync of team devs: Quay does not show which directory group..."},
			given: steps{pretending(func(in *plan.Input) { in.Observed.Teams["devs"].Sync = &quayclient.TeamSync{} })}},
		"a new group that Quay refuses is tried again": {
			before: teamDevs, after: devs("sync: {groupDN: cn=none}"), want: lines{"add sync...", refused + "add it..."}, then: lines{"add sync..."},
		},
		"a replacement is not": {before: one, after: devs("sync: {groupDN: cn=none}"), want: lines{"change sync...", refused + "change it..."}, then: lines{}},
	}
	for name, c := range cases {
		c.quay = specs.Directory()
		cases[name] = c
	}
	checkEdits(t, cases)
}

func TestTheAdviceOnAGroupThatQuayCannotFind(t *testing.T) {
	for name, c := range map[string]struct {
		group, want string
		given       steps
	}{
		"a whole DN":           {group: "cn=one, DC=example,dc=test", want: `so write "cn=one"`},
		"an unknown group":     {group: "cn=none", want: `the base DN "` + quaytest.BaseDN + `", and a group that has members`},
		"the base is not told": {group: "cn=none", want: "the base DN, and a group that has members", given: steps{refusing("GET", "*/members", 400, 1)}},
	} {
		t.Run(name, func(t *testing.T) {
			w := edit{quay: specs.Directory(), before: teamDevs}.world(t)
			planned := plan.Build(w.input(devs("sync: {groupDN: '" + c.group + "'}")))
			for _, step := range c.given {
				step(w)
			}
			_, unmade := w.apply(planned)
			require.Len(t, unmade, 1)
			assert.Contains(t, unmade[0], c.want)
		})
	}
}

func inviting(email string) step {
	return request("PUT", "organization/acme/team/devs/invite/"+email, "")
}

func TestInvitations(t *testing.T) {
	const pending, address = "warning: member bob of team devs: " + action.InvitationPending, "invitation dana@example.test of team devs"
	bob, carol, dana := devs("members: [bob]"), devs("members: [carol]"), inviting("dana@example.test")
	accepted := inQuay(func(q *quaytest.Quay) error { return q.AcceptInvitation("acme", "devs", "bob") })
	cases := map[string]edit{
		"one is sent once":     {before: bob, after: bob, want: lines{pending}},
		"until it is accepted": {before: bob, given: steps{accepted}, after: bob},
		"it is withdrawn":      {before: bob, after: teamDevs, want: lines{"remove member bob of team devs (invited)"}},
		"a mail that fails": {
			before: teamDevs, after: carol, want: lines{"add member carol of team devs", "fails: member carol of team devs: Quay failed..."}, then: lines{},
		},
		"is remembered": {
			before: teamDevs, given: steps{tried(carol)}, after: carol, want: lines{"warning: member carol of team devs: invited, but the mail may not have gone out..."},
		},
		"an address is reported":      {before: teamDevs, given: steps{dana}, after: teamDevs, want: lines{"unmanaged: " + address}},
		"a given list withdraws all":  {before: teamDevs, given: steps{dana, dana}, after: devs("members: []"), want: lines{"remove " + address}},
		"a denied one is passed over": {before: teamDevs, given: steps{dana, denying("dana@example.test")}, after: teamDevs},
		"not without mailing": {
			before: teamDevs, given: steps{dana, turnedOff("MAILING")}, after: devs("members: []"),
			want: lines{"withheld: " + address + ": Quay withdraws it only while FEATURE_MAILING is on", "unmanaged: " + address + "..."},
		},
	}
	for name, c := range cases {
		c.quay = quaytest.Options{Invitations: true, Undeliverable: []string{"carol@example.test"}}
		cases[name] = c
	}
	checkEdits(t, cases)
}
