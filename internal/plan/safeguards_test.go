package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

func TestWhatMaxRemovalsCounts(t *testing.T) {
	const members, pullSecret = "quayTeams: [{name: devs, members: [alice, bob]}]\n", "quayRobots: [{name: ci, secret: {name: pull}}]\n"
	const federated = "quayRobots: [{name: ci, federations: [{issuer: 'https://id.example.test', subject: main}]}]\n"
	cases := map[string]edit{
		"a team once, with its members and grants": {before: members + webForDevs, after: repoWeb, want: lines{"waits: remove team devs"}},
		"a robot once, with its access and Secret": {
			before: pullSecret + "quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web, perms: [{name: acme+ci}]}]",
			after:  "quayTeams: [{name: devs, members: []}]\n" + repoWeb, want: lines{"waits: remove robot ci"},
		},
		"a robot once, with its federation":    {before: federated, want: lines{"waits: remove robot ci"}},
		"a repository once, with its grants":   {before: teamDevs + webForDevs, after: teamDevs, want: lines{"waits: remove repository web"}},
		"an application once, with its Secret": {before: "quayApplications: [{name: portal, secret: {name: portal}}]", want: lines{"waits: remove application portal"}},
		"each member of a team that stays": {
			before: members, after: teamDevs, want: lines{"waits: remove member alice of team devs", "waits: remove member bob of team devs"},
		},
		"the Secret of a robot that stays": {before: pullSecret, after: robotCI, want: lines{"waits: remove Secret pull of robot ci"}},
		"what Remove finds":                {byHand: robotCI + members, after: underRemove, want: lines{"waits: remove robot ci", "waits: remove team devs"}},
		"a robot that Quay will not delete": {
			before: keepNoRobots + mirrorOf("v1"), given: steps{desiring(func(d *model.Desired) { d.Safeguards.KeepRobotsFor = "0" })}, after: repoWeb,
			want: lines{"waits: remove mirror of repository web", "waits: remove robot ci"},
		},
		"not an addition beside a removal": {before: teamDevs, after: robotCI, want: lines{"add robot ci", "waits: remove team devs"}},
		"not a dropped prune policy":       {before: "quayPrune: [{method: tags, value: 5}]", want: lines{"remove prune policy keep 5"}},
		"not a federation by itself":       {before: federated, after: robotCI, want: lines{"change federation of robot ci (0 added, 1 removed)"}},
		"not the Secret of a robot that is gone": {
			before: pullSecret, given: steps{request("DELETE", "organization/acme/robots/ci", "")}, want: lines{"remove Secret pull of robot ci"},
		},
		"not a kept robot's deletion": {before: robotCI, given: steps{applied(""), later(week)}, want: lines{"remove robot ci"}},
		"not making a repository private": {
			before: "quayRepositories: [{name: web, visibility: public}]", after: "quayRepositories: [{name: web, visibility: private}]",
			want: lines{"change visibility of repository web (public to private)"},
		},
	}
	for name, c := range cases {
		c.after = allWait + c.after
		cases[name] = c
	}
	checkEdits(t, cases)
}

func TestAnApprovalCoversOneRemoval(t *testing.T) {
	const app = "quayApplications: [{name: portal, secret: {name: login}}]\n"
	const removed = "remove application portal"
	checkEdits(t, map[string]edit{
		"it waits for as long as it takes": {before: app, given: steps{applied(""), later(week)}, want: lines{"waits: remove application portal"}},
		"a revert ends the wait":           {before: app, given: steps{applied("")}, after: app},
		"the code lets it go":              {before: app, given: steps{applied(""), approved("")}, want: lines{removed, "remove client Secret login of application portal"}},
		"a second try needs no other":      {before: app, given: steps{approved(""), refusing("DELETE", "*/applications/*", 400, 1), tried("")}, want: lines{removed}},
		"the same removal waits again": {
			before: teamDevs, given: steps{approved(allWait), applied(allWait), applied(allWait + teamDevs), later(time.Hour)}, after: allWait, want: lines{"waits: remove team devs"},
		},
		"a code that is back without its status has been used": {
			byHand: "quayTeams: [{name: devs, members: [bob]}]", after: allWait + "quayTeams: [{name: devs, members: []}]",
			given: steps{approved(allWait + "quayTeams: [{name: devs, members: []}]"), resumed}, want: lines{"waits: remove member bob of team devs"},
		},
	})
}

func TestAWaitingRemovalOutlastsItsAttachment(t *testing.T) {
	terminating := desiring(func(d *model.Desired) { d.Departures = map[item.Key]model.Departure{webKey: {Terminating: true}} })
	for name, c := range map[string]struct {
		given steps
		later item.Fate
	}{
		"images are still spared":                  {steps{fated(webKey, item.FateUsual)}, item.FateUsual},
		"Delete is remembered":                     {steps{fated(webKey, item.FateDelete)}, item.FateDelete},
		"a terminating namespace leaves an orphan": {steps{fated(webKey, item.FateDelete), terminating}, item.FateOrphaned},
	} {
		t.Run(name, func(t *testing.T) {
			in := edit{given: append(steps{attached(webKey, "shop/web"), applied(repoWeb)}, c.given...), after: allWait}.input(t)
			assert.Equal(t, c.later, throughStatus(plan.Build(in).Intent).Items[webKey].FateWithoutResource(false))
		})
	}
}

func TestWhatADeletionShowsWhileItWaits(t *testing.T) {
	spared, unspared := desiring(func(d *model.Desired) { d.Spared = map[string]bool{"web": true} }), desiring(func(d *model.Desired) { d.Spared = nil })
	for name, c := range map[string]struct {
		given   steps
		waiting lines
		spared  bool
	}{
		"nothing, if it need not wait": {},
		"a repository with Orphan":     {steps{spared}, lines{"remove repository web"}, true},
		"one whose resource has gone": {
			steps{spared, applied(robotCI + repoWeb), unspared, fated(webKey, item.FateOrphaned), applied(robotCI)}, lines{"remove repository web"}, true,
		},
		"not one that has since lost Orphan": {steps{spared, applied(robotCI + repoWeb), unspared, applied(robotCI + repoWeb)}, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			deletion := plan.BuildDeletion(edit{before: robotCI + repoWeb, byHand: teamDevs, given: c.given}.input(t), api.DeletionDeleteIfEmpty, api.OwnershipCreated)
			assertLines(t, lines{"remove repository web", "remove robot ci", "remove team devs"}, linesOf(deletion.Lost))
			assertLines(t, c.waiting, linesOf(deletion.Outcome.Waiting))
			assert.Equal(t, c.waiting != nil, deletion.Obstacle != nil)
			assert.Equal(t, c.spared, deletion.Outcome.Inventory.Spared["web"])
		})
	}
}
