package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

func atMost(removals int) string { return fmt.Sprintf("safeguards: {maxRemovals: %d}\n", removals) }

// teamsNamed returns the spec of the teams in a list such as "aa bb".
func teamsNamed(names string) string {
	spec := "quayTeams:\n"
	for name := range strings.FieldsSeq(names) {
		spec += "- name: " + name + "\n"
	}
	return spec
}

func waitingIn(admission removal.Admission) (items []string) {
	for _, request := range admission.Waiting {
		items = append(items, request.Key.String())
	}
	return items
}

func TestWhatTheSafeguardsCount(t *testing.T) {
	const members = "quayTeams: [{name: devs, members: [alice, bob]}]\n"
	const pullSecret = "quayRobots: [{name: ci, secret: {name: pull}}]\n"
	for name, c := range map[string]struct {
		before, byHand, after string
		waiting, changes      []string
	}{
		"a team once, with its members and grants": {before: members + webForDevs, after: repoWeb, waiting: []string{`team "devs"`}},
		"a robot once, with its access and Secret": {
			before: pullSecret + "quayTeams: [{name: devs, members: [acme+ci]}]\nquayRepositories: [{name: web, perms: [{name: acme+ci}]}]",
			after:  "quayTeams: [{name: devs, members: []}]\n" + repoWeb, waiting: []string{`robot "ci"`},
		},
		"a repository once, with its grants":   {before: teamDevs + webForDevs, after: teamDevs, waiting: []string{`repository "web"`}},
		"an application once, with its Secret": {before: "quayApplications: [{name: portal, secret: {name: portal}}]", waiting: []string{`application "portal"`}},
		"each member of a team that stays":     {before: members, after: teamDevs, waiting: []string{`member "alice" of team "devs"`, `member "bob" of team "devs"`}},
		"the Secret of a robot that stays":     {before: pullSecret, after: robotCI, waiting: []string{`Secret "pull" of robot "ci"`}},
		"what Remove finds":                    {byHand: robotCI + members, after: underRemove, waiting: []string{`robot "ci"`, `team "devs"`}},
		"not an addition beside a removal":     {before: teamDevs, after: robotCI, waiting: []string{`team "devs"`}, changes: []string{`add robot "ci"`}},
		"not a dropped prune policy":           {before: "quayPrune: [{method: tags, value: 5}]", changes: []string{`remove prune policy "keep 5"`}},
		"not making a repository private": {
			before: "quayRepositories: [{name: web, visibility: public}]", after: "quayRepositories: [{name: web, visibility: private}]",
			changes: []string{`change visibility of repository "web" (public to private)`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, c.before, c.byHand, atMost(0)+c.after)
			planned := plan.Build(in)
			assert.Equal(t, c.waiting, waitingIn(planned.Admission))
			assert.Equal(t, c.changes, linesOf(planned.Changes))
			assert.Empty(t, planned.Problems)
			for key := range in.Inventory.Items {
				assert.True(t, planned.Intent.Has(key), "%s is still in the inventory", key)
			}
		})
	}
}

func TestRemovalsWaitUntilTheyAreFewOrApproved(t *testing.T) {
	type step struct {
		after time.Duration
		// spec is the teams that stay, under maxRemovals 1 unless the field is dropped.
		spec    string
		dropped bool
		// approve sets the annotation to the code that the last plan showed. It then stays.
		approve bool
		// crash saves the intent, and makes none of the changes.
		crash          bool
		removed, waits string
	}
	for name, steps := range map[string][]step{
		"as many as the limit go ahead":          {{spec: "bb cc", removed: "aa"}},
		"one more makes all of them wait":        {{spec: "cc", waits: "aa bb"}},
		"those of the last ten minutes count":    {{spec: "bb cc", removed: "aa"}, {after: 9 * time.Minute, spec: "cc", waits: "bb"}},
		"earlier ones do not":                    {{spec: "bb cc", removed: "aa"}, {after: 10 * time.Minute, spec: "cc", removed: "bb"}},
		"time alone approves nothing":            {{spec: "bb cc", removed: "aa"}, {spec: "cc", waits: "bb"}, {after: 24 * time.Hour, spec: "cc", waits: "bb"}},
		"a revert ends the wait":                 {{spec: "cc", waits: "aa bb"}, {spec: "aa bb cc"}},
		"half a revert gives the rest some time": {{spec: "cc", waits: "aa bb"}, {spec: "bb cc", waits: "aa"}, {after: 30 * time.Second, spec: "bb cc", removed: "aa"}},
		"the code approves, however late":        {{spec: "cc", waits: "aa bb"}, {after: time.Hour, spec: "cc", approve: true, removed: "aa bb"}},
		"an approval survives a crash":           {{spec: "cc", waits: "aa bb"}, {spec: "cc", approve: true, crash: true, removed: "aa bb"}, {spec: "cc", removed: "aa bb"}},
		"it does not cover a longer list":        {{spec: "cc", waits: "aa bb"}, {approve: true, waits: "aa bb cc"}},
		"it works once": {
			{spec: "cc", waits: "aa bb"}, {spec: "cc", approve: true, removed: "aa bb"}, {after: time.Hour, spec: "aa bb cc"}, {spec: "cc", waits: "aa bb"},
		},
		"dropping the field approves nothing":       {{spec: "cc", dropped: true, waits: "aa bb"}, {after: time.Hour, spec: "cc", dropped: true, waits: "aa bb"}},
		"a dropped field holds for ten minutes":     {{spec: "aa bb cc", dropped: true}, {after: 9 * time.Minute, spec: "aa bb cc", dropped: true}, {dropped: true, waits: "aa bb cc"}},
		"and lapses if nothing was removed in them": {{spec: "aa bb cc", dropped: true}, {after: 10 * time.Minute, spec: "aa bb cc", dropped: true}, {dropped: true, removed: "aa bb cc"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, atMost(1)+teamsNamed("aa bb cc"), "", "")
			var shown, annotation string
			for i, step := range steps {
				in.Desired, in.Now = desiredOf(t, atMost(1)+teamsNamed(step.spec)), in.Now.Add(step.after)
				if step.dropped {
					in.Desired.Safeguards = api.Safeguards{}
				}
				if step.approve {
					annotation = shown
				}
				in.Desired.Approval = annotation
				planned := plan.Build(in)
				outcome := planned.Unapplied()
				var removed, waits []string
				for _, change := range planned.Changes {
					if change.Verb != item.Remove {
						in.Observed.Teams[change.Key.Name] = &model.Team{}
						continue
					}
					removed = append(removed, change.Key.Name)
					if !step.crash {
						delete(in.Observed.Teams, change.Key.Name)
						outcome.Record(change)
					}
				}
				for _, change := range planned.Waiting {
					waits = append(waits, change.Key.Name)
				}
				require.Equal(t, []string{step.removed, step.waits}, []string{strings.Join(removed, " "), strings.Join(waits, " ")}, "removed and waiting in step %d", i)
				shown, in.Inventory = planned.Admission.Code, throughStatus(outcome.Inventory)
			}
		})
	}
}

func TestAWaitSaysHowToApprove(t *testing.T) {
	planned := plan.Build(edited(t, robotCI, "", atMost(0)))
	assert.Equal(t, []string{`robot "ci": it waits for approval`}, linesOf(planned.Withheld))
	assert.Regexp(t, "^[a-z]{10}$", planned.Admission.Code)
	require.NotNil(t, planned.Admission.Problem())
	assert.Equal(t, api.ReasonApprovalRequired, planned.Admission.Problem().Reason)
	assert.Contains(t, planned.Admission.Problem().Advice, api.ApproveAnnotation+"="+planned.Admission.Code)
}

func TestAWaitingRemovalOutlastsItsAttachment(t *testing.T) {
	for name, c := range map[string]struct {
		fate, later item.Fate
		terminating bool
	}{
		"images are still spared":                  {fate: item.FateDeleteIfEmpty, later: item.FateUsual},
		"Delete is remembered":                     {fate: item.FateDelete, later: item.FateDelete},
		"a terminating namespace leaves an orphan": {fate: item.FateDelete, terminating: true, later: item.FateOrphaned},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, repoWeb, "", atMost(0))
			in.Inventory.Items[webKey], in.Desired.Fates[webKey], in.Desired.Terminating[webKey] = inventory.Record{Source: "shop/web"}, c.fate, c.terminating
			assert.Equal(t, c.later, throughStatus(plan.Build(in).Intent).Items[webKey].FateWithoutResource(false))
		})
	}
}

func TestWhatHoldsUpAnOrganizationsDeletion(t *testing.T) {
	for name, c := range map[string]struct {
		spec, reason string
		policy       api.DeletionPolicy
		tagged       bool
	}{
		"nothing":                        {spec: atMost(3), policy: api.DeletionDeleteIfEmpty},
		"more items than the limit":      {spec: atMost(2), policy: api.DeletionDeleteIfEmpty, reason: api.ReasonApprovalRequired},
		"tags, ahead of the limit":       {spec: atMost(2), policy: api.DeletionDeleteIfEmpty, tagged: true, reason: api.ReasonHasImages},
		"neither of those, under Delete": {spec: atMost(0), policy: api.DeletionDelete, tagged: true},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, robotCI, teamDevs+repoWeb, c.spec)
			in.Observed.Repositories["web"].HasTags = c.tagged
			deletion := plan.BuildDeletion(in, c.policy, api.OwnershipCreated)
			assert.Equal(t, []string{`remove repository "web"`, `remove robot "ci"`, `remove team "devs"`}, linesOf(deletion.Lost))
			var reason string
			if deletion.Obstacle != nil {
				reason = deletion.Obstacle.Reason
			}
			assert.Equal(t, c.reason, reason)
		})
	}
}

func TestAKeptRobotLosesAllItsAccessAtOnce(t *testing.T) {
	planned := plan.Build(edited(t,
		`quayRobots: [{name: ci, secret: {name: pull}, federations: [{issuer: "https://id.example.test", subject: main}]}]
quayTeams: [{name: devs, members: [acme+ci]}]`,
		"{quayRepositories: [{name: web, perms: [{name: acme+ci}]}], quayDefaultPerms: [{name: acme+ci}]}",
		"safeguards: {keepRobotsFor: 7d}\n"+teamDevs))
	assert.ElementsMatch(t, []string{
		`remove robot "ci" (loses its access now, and is deleted after 7d; with grants that no spec declares: read on web)`,
		`change federation of robot "ci" (0 added, 1 removed)`, `remove Secret "pull" of robot "ci"`,
		`remove member "acme+ci" of team "devs"`, `remove grant "robot/ci" of repository "web"`, `remove default permission "robot/ci"`,
	}, linesOf(planned.Changes))
	for _, change := range planned.Changes {
		assert.Equal(t, item.LossAccess, change.Loss, change)
	}
}

func TestWhatBecomesOfAKeptRobot(t *testing.T) {
	const keep, week = "safeguards: {keepRobotsFor: 7d}\n", 7 * 24 * time.Hour
	for name, c := range map[string]struct {
		after        time.Duration
		spec, source string
		changes      []string
		problems     int
		kept         bool
	}{
		"it stays until its date":                       {after: week - time.Second, spec: keep, kept: true},
		"a dropped field does not bring that forward":   {after: week - time.Second, kept: true},
		"it is deleted then, and not counted again":     {after: week, spec: atMost(0), changes: []string{`remove robot "ci"`}, kept: true},
		"nothing grants to it":                          {spec: keep + "quayDefaultPerms: [{name: acme+ci}]", problems: 1, kept: true},
		"the same resource gets it back with its token": {spec: keep + robotCI},
		"another namespace gets a new token": {
			spec: keep + robotCI, source: "other/ci", changes: []string{`change robot "ci" (a new token, since another namespace had the robot)`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := edited(t, robotCI, "", keep)
			in.Inventory = throughStatus(plan.Build(in).Intent)
			require.Equal(t, noon.Add(week), plan.NextDeadline(in.Desired, in.Inventory, noon))

			in.Desired, in.Now = desiredOf(t, c.spec), noon.Add(c.after)
			in.Desired.Sources[ciKey] = c.source
			planned := plan.Build(in)
			assert.Equal(t, c.changes, linesOf(planned.Changes))
			assert.Len(t, planned.Problems, c.problems)
			assert.Equal(t, c.kept, len(planned.Intent.KeptRobots()) == 1, "it is listed until it is deleted or declared")
			assert.Equal(t, c.source == "", planned.Unapplied().Tokens["ci"] != "", "its old token may be delivered")
		})
	}
}
