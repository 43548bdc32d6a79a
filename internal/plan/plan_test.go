package plan_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestBuildLeavesItsInputAsItWas(t *testing.T) {
	const before = `
quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}, federations: [{issuer: "https://id.example.test", subject: main}]}, {name: old}]
quayTeams: [{name: devs, members: [alice, acme+ci]}]
quayDefaultPerms: [{name: devs, type: team}, {name: ci, type: robot}]
quayApplications: [{name: portal, secret: {name: portal}}]
quayPrune: [{method: tags, value: 5}]
quayRepositories: [{name: web, perms: [{name: devs, type: team}, {name: ci, type: robot}]}]`
	for name, c := range map[string]edit{
		"nothing changes":        {after: before},
		"everything goes":        {after: underRemove + keepNoRobots},
		"everything waits":       {after: underRemove + allWait},
		"robots are kept":        {after: "safeguards: {maxRemovals: 99}"},
		"a restore is resumed":   {after: underRemove, given: steps{resumed}},
		"everything is new":      {after: before, given: steps{request("DELETE", "organization/acme", "")}},
		"some items are frozen":  {given: steps{fated(ciKey, item.FateFrozen)}},
		"a token is to be fresh": {after: before, given: steps{rotating("now")}},
	} {
		t.Run(name, func(t *testing.T) {
			c.before, c.byHand = before, "quayRobots: [{name: manual}]"
			w := c.world(t)
			given, untouched := w.input(c.after), w.input(c.after)
			first := plan.Build(given)
			assert.Equal(t, untouched, given)
			again := plan.Build(given)
			assert.Equal(t, sayings(t, first), sayings(t, again), "the order is stable")
			assert.Equal(t, first.Intent, again.Intent)
		})
	}
}

var resumed = pretending(func(in *plan.Input) { in.Resumed = true })

// The file is what clusters hold in status. If a release spelt an entry otherwise, it would lose track of the item.
func TestWhatAPlanRecords(t *testing.T) {
	stored, err := os.ReadFile("testdata/inventory.yaml")
	require.NoError(t, err)
	in := edit{byHand: robotCI + "quayApplications: [{name: portal}]", after: storyOf(specs.Stories()[0])[0]}.input(t)
	in.Observed.Robots["ci"].Token, in.Observed.Applications[0].ClientID, in.Desired.Sources[item.Robot("old")] = "TOKEN", "CLIENT", "app/old"
	var status api.QuayOrganizationStatus
	plan.Build(in).Intent.Store(&status)
	assert.Equal(t, string(stored), string(must(yaml.Marshal(status))))
}

func storyOf(story specs.Story) (texts []string) {
	for _, org := range story.Steps("acme") {
		texts = append(texts, string(must(yaml.Marshal(org.Spec))))
	}
	return texts
}

func TestAllThatAPlanRecordsIsReadForTheNext(t *testing.T) {
	for _, story := range specs.Stories() {
		for _, spec := range storyOf(story) {
			in := newWorld(t, story.Quay).input(spec)
			scopes := needs.Scopes(in.Desired, inventory.New())
			for key := range plan.Build(in).Intent.Items {
				assert.True(t, !model.IsRead(key) || scopes[item.Scope(key.Kind, key.Of)], "%s is read", key)
			}
		}
	}
}

func TestTheOrganizationItself(t *testing.T) {
	gone := request("DELETE", "organization/acme", "")
	checkEdits(t, map[string]edit{
		"it is created, and then marked": {
			given: steps{gone}, after: "{quayOrgEmail: acme@example.test, quayTagExpiration: 1d}",
			want: lines{"add organization acme", "add marker (team " + api.MarkerTeam + ")", "change organization acme (tag expiration 1d)"},
		},
		"another marker is replaced": {given: steps{pretending(func(in *plan.Input) { in.Marker.Adopted = true })}, want: lines{"change marker..."}},
		"its address":                {after: "quayOrgEmail: new@example.test", want: lines{"change organization acme (e-mail new@example.test)"}},
		"dropped settings stay":      {before: "{quayOrgEmail: acme@example.test, quayTagExpiration: 4w}"},
		"not a short expiration":     {before: "quayTagExpiration: 1d", want: lines{"change organization acme (tag expiration 2w)"}},
		"unless it was set by hand":  {byHand: "quayTagExpiration: 1d"},
		"an expiration that Quay does not offer": {
			after: "quayTagExpiration: 3d", want: lines{"Unsupported: organization acme: quayTagExpiration must be one of this Quay's TAG_EXPIRATION_OPTIONS..."},
		},
		"an expiration that is fixed": {
			given: steps{turnedOff("CHANGE_TAG_EXPIRATION")}, after: "quayTagExpiration: 1d",
			want: lines{"Unsupported: organization acme: quayTagExpiration needs FEATURE_CHANGE_TAG_EXPIRATION..."},
		},
	})
}

func TestWhenAnOutcomeIsIdle(t *testing.T) {
	for name, c := range map[string]struct {
		edit
		idle bool
	}{
		"nothing to do":       {edit{before: mirrorOf("v1"), byHand: teamDevs, after: mirrorOf("v1")}, true},
		"a change":            {edit{after: teamDevs}, false},
		"a problem":           {edit{after: "quayDefaultPerms: [{name: devs, type: team}]"}, false},
		"a removal waits":     {edit{before: teamDevs, after: allWait}, false},
		"a mirror is at work": {edit{before: mirrorOf("v1"), given: steps{syncing}, after: mirrorOf("v1")}, false},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.idle, plan.Build(c.input(t)).Unapplied().Idle()) })
	}
}

func TestTheNextDeadline(t *testing.T) {
	const rotated = "quayRobots: [{name: ci, rotateEvery: 1d}]"
	for name, c := range map[string]struct {
		edit
		want time.Time
	}{
		"none":                  {edit{before: robotCI, after: robotCI}, time.Time{}},
		"a rotation":            {edit{before: rotated, after: rotated}, noon.Add(24 * time.Hour)},
		"a kept robot":          {edit{before: robotCI, given: steps{applied("")}}, noon.Add(week)},
		"the earliest of two":   {edit{before: rotated, given: steps{restored}, after: rotated}, noon.Add(10 * time.Minute)},
		"not one that has gone": {edit{before: rotated, given: steps{later(week)}, after: rotated}, time.Time{}},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input(t)
			assert.WithinDuration(t, c.want, needs.NextDeadline(in.Desired, in.Inventory, in.Now), 0)
		})
	}
}
