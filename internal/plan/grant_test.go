package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

func web(fields string) string        { return "quayRepositories: [{name: web, " + fields + "}]\n" }
func ruled(rules string) string       { return "quayRepositoryPerms: [" + rules + "]\n" }
func byDefault(entries string) string { return "quayDefaultPerms: [" + entries + "]\n" }

const (
	bobsGrant    = "grant user/bob of repository web"
	reads        = "{name: bob}"
	writes       = "{name: bob, role: write}"
	bobReadsWeb  = "quayRepositories: [{name: web, perms: [" + reads + "]}]\n"
	bobWritesWeb = "quayRepositories: [{name: web, perms: [" + writes + "]}]\n"
)

// unroutable creates a repository whose name Quay's API takes for a tag of another.
var unroutable = request("POST", "repository", `{"namespace": "acme", "repository": "app/tag/v1", "visibility": "private", "description": ""}`)

func TestRepositories(t *testing.T) {
	checkEdits(t, map[string]edit{
		"a new one": {after: web("visibility: public, description: new, repoState: READ_ONLY"), want: lines{
			"add repository web (public)", "change state of repository web (NORMAL to READ_ONLY) after repository web, mirror of repository web",
		}},
		"its settings": {
			before: repoWeb, after: web("visibility: public, description: new"), want: lines{"change repository web (description)", "change visibility of repository web (private to public)"},
		},
		"public without a word is reported": {byHand: web("visibility: public"), after: repoWeb, want: lines{"unmanaged: repository web: public"}},
		"a nested name needs its feature": {
			given: steps{turnedOff("EXTENDED_REPOSITORY_NAMES")}, after: "quayRepositories: [{name: base/ubi, perms: [{name: bob}]}]", want: lines{"Unsupported: repository base/ubi..."},
		},
		"so does a state": {
			before: repoWeb, given: steps{turnedOff("REPO_MIRROR")}, after: web("repoState: READ_ONLY"), want: lines{"Unsupported: state of repository web..."},
		},
	})
}

func TestGrants(t *testing.T) {
	checkEdits(t, map[string]edit{
		"a new one waits for what it names": {after: teamDevs + webForDevs, want: lines{
			"add team devs (member)", "add repository web (private)", "add grant team/devs of repository web (read) after repository web, team devs",
		}},
		"a higher role": {before: bobReadsWeb, after: bobWritesWeb, want: lines{"change " + bobsGrant + " (read to write)"}},
		"a lower role comes first": {
			before: bobWritesWeb, after: teamDevs + bobReadsWeb, want: lines{"change " + bobsGrant + " (write to read)", "add team devs (member)"},
		},
		"a dropped one":            {before: teamDevs + webForDevs, after: teamDevs + repoWeb, want: lines{"remove grant team/devs of repository web (read)"}},
		"a team that is not there": {before: repoWeb, after: webForDevs, want: lines{"PartiallyApplied: grant team/devs of repository web: there is no team devs..."}},
		"a team that goes":         {before: teamDevs + webForDevs, after: webForDevs, want: lines{"remove team devs", "PartiallyApplied: grant team/devs..."}},
		"Remove spares a repository's creator": {
			byHand: web("perms: [{name: bob, role: admin}]"), after: underRemove, want: lines{"unmanaged: " + bobsGrant + ": admin"},
		},
		"not on a declared repository":      {byHand: web("perms: [{name: bob, role: admin}]"), after: underRemove + repoWeb, want: lines{"remove " + bobsGrant + " (admin)"}},
		"it spares what a default explains": {before: byDefault(reads), byHand: repoWeb, after: underRemove + byDefault(reads)},
		"and no more":                       {before: byDefault(reads), byHand: bobWritesWeb, after: underRemove + byDefault(reads), want: lines{"change " + bobsGrant + " (write to read)"}},
		"a grant that no route reaches": {
			before: teamDevs + byDefault("{name: devs, type: team}"), given: steps{unroutable, applied(teamDevs)}, after: underRemove + teamDevs,
			want: lines{"unmanaged: grant team/devs of repository app/tag/v1: read"},
		},
	})
}

func TestRules(t *testing.T) {
	frozen, thawed := fated(webKey, item.FateFrozen), fated(webKey, item.FateUsual)
	removed := lines{"remove " + bobsGrant + " (read)"}
	checkEdits(t, map[string]edit{
		"it grants where it matches": {
			byHand: "quayRepositories: [{name: web}, {name: api}]", after: ruled("{name: bob, repositories: 'w*'}"), want: lines{"add " + bobsGrant + " (read)"},
		},
		"the highest of two wins": {
			byHand: bobReadsWeb, after: ruled(reads + ", {name: bob, role: write, repositories: web}"), want: lines{"change " + bobsGrant + " (read to write)"},
		},
		"it lowers no other grant":        {byHand: bobWritesWeb, after: ruled(reads)},
		"Remove lowers that to it":        {byHand: bobWritesWeb, after: underRemove + ruled(reads), want: lines{"change " + bobsGrant + " (write to read)"}},
		"perms win over it":               {before: bobReadsWeb, after: bobReadsWeb + ruled(writes)},
		"dropped perms fall back to it":   {before: bobWritesWeb + ruled(reads), after: repoWeb + ruled(reads), want: lines{"change " + bobsGrant + " (write to read)"}},
		"Quay copies a default by itself": {before: byDefault(writes), after: repoWeb + byDefault(writes) + ruled(reads), want: lines{"add repository web (private)"}},
		"not on a repository that goes":   {before: repoWeb, after: ruled(reads), want: lines{"remove repository web"}},
		"not on a frozen one":             {before: repoWeb, given: steps{frozen}, after: ruled(reads)},
		"not where no route reaches":      {given: steps{unroutable}, after: ruled(reads), want: lines{"warning: grant user/bob of repository app/tag/v1: not granted..."}},
		"not to a team that is not there": {
			byHand: repoWeb, after: ruled("{name: devs, type: team}"), want: lines{"PartiallyApplied: repository rule team/devs read on *: there is no team devs..."},
		},
		"the organization's name is a slip": {
			byHand: repoWeb, after: ruled("{name: bob, repositories: acme/web}"), want: lines{"warning: repository rule user/bob read on acme/web: it matches no repository..."},
		},

		"a dropped one takes its grants back": {before: repoWeb + ruled(reads), after: repoWeb, want: removed},
		"also from a creator's kind of grant": {
			byHand: repoWeb, given: steps{applied(ruled("{name: bob, role: admin}"))}, want: lines{"remove " + bobsGrant + " (admin)"},
		},
		"only those of the role that it gave": {
			before: repoWeb + ruled(reads+", {name: bob, role: write, repositories: web}"), after: repoWeb, want: lines{"remove " + bobsGrant + " (write)"},
		},
		"not one that was changed by hand": {before: repoWeb + ruled(reads), byHand: bobWritesWeb, after: repoWeb, want: lines{"unmanaged: " + bobsGrant + ": write"}},
		"a lower role is no removal":       {before: repoWeb + ruled(writes), after: allWait + repoWeb + ruled(reads), want: lines{"change " + bobsGrant + " (write to read)"}},
		"it is remembered through a failure": {
			before: repoWeb + ruled(reads), given: steps{refusing("DELETE", "*/bob", 400, 1), tried(repoWeb)}, after: repoWeb, want: removed,
		},
		"and through a wait": {
			before: repoWeb + ruled(reads), given: steps{applied(allWait + repoWeb), approved(allWait + repoWeb)}, after: allWait + repoWeb, want: removed,
		},
		"and while a repository is frozen": {before: repoWeb + ruled(reads), given: steps{frozen, applied(""), thawed}, after: repoWeb, want: removed},
		"and then it is forgotten": {
			before: repoWeb + ruled(reads), given: steps{applied(repoWeb), byHand(bobReadsWeb)}, after: repoWeb, want: lines{"unmanaged: " + bobsGrant},
		},
		"a grant that is gone needs no change": {
			before: repoWeb + ruled(reads), given: steps{request("DELETE", "repository/acme/web/permissions/user/bob", "")}, after: repoWeb,
		},
	})
}

func TestWhomARuleNames(t *testing.T) {
	in := edit{before: ruled(reads + ", {name: alice}"), after: ruled("{name: alice}")}.input(t)
	bob, alice := item.GranteeOf("acme", "bob"), item.GranteeOf("acme", "alice")
	assert.True(t, model.GrantsByRule(in.Desired, alice))
	assert.False(t, model.GrantsByRule(in.Desired, bob))
}

func TestWhereAUsersRoleIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		edit
		read bool
	}{
		"not for a grant that is only reported": {edit{byHand: bobReadsWeb}, false},
		"not for the operator's own":            {edit{byHand: repoWeb, after: underRemove}, false},
		"not where any grant satisfies a rule":  {edit{byHand: bobReadsWeb, after: ruled(reads)}, false},
		"for a declared grant":                  {edit{byHand: bobReadsWeb, after: bobReadsWeb}, true},
		"under Remove":                          {edit{byHand: bobReadsWeb, after: underRemove}, true},
		"for a rule above read":                 {edit{byHand: bobReadsWeb, after: ruled(writes)}, true},
		"before a rule makes a grant":           {edit{byHand: repoWeb, after: ruled(reads)}, true},
		"beside a default permission":           {edit{byHand: bobReadsWeb, after: byDefault(reads)}, true},
		"for a dropped rule":                    {edit{before: repoWeb + ruled(reads), after: repoWeb}, true},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input(t)
			assert.Equal(t, c.read, len(needs.RepositoriesWithUserRoles(in.Desired, in.Observed, in.Inventory)) == 1)
		})
	}
}

func TestDefaultPermissions(t *testing.T) {
	const bob = "default permission user/bob"
	namesake := request("POST", "organization/acme/prototypes", `{"role": "admin", "delegate": {"kind": "user", "name": "bob"}}`)
	checkEdits(t, map[string]edit{
		"a new one": {after: robotCI + byDefault("{name: ci, type: robot, creator: alice}"), want: lines{
			"add robot ci", "add default permission robot/ci when created by alice (read) after robot ci",
		}},
		"another role": {before: byDefault(writes), after: byDefault(reads), want: lines{"change " + bob + " (write to read)"}},
		"of namesakes, the one that fits": {
			before: byDefault(reads), given: steps{namesake}, after: byDefault("{name: bob, role: admin}"), want: lines{"unmanaged: " + bob + ": read"},
		},
		"or else the recorded one": {
			before: byDefault(reads), given: steps{namesake}, after: byDefault(writes), want: lines{"change " + bob + " (read to write)", "unmanaged: " + bob + ": admin"},
		},
		"only the recorded one is removed": {before: byDefault(reads), given: steps{namesake}, want: lines{"remove " + bob + " (read)", "unmanaged: " + bob + ": admin"}},
		"Remove takes the namesake":        {before: byDefault(reads), given: steps{namesake}, after: underRemove + byDefault(reads), want: lines{"remove " + bob + " (admin)"}},
		"a team takes its own along":       {before: teamDevs + byDefault("{name: devs, type: team}"), want: lines{"remove team devs"}},
	})
}

func TestARepositoryIsCreatedAfterTheDefaultsThatItCopies(t *testing.T) {
	changes := plan.Build(edit{before: byDefault("{name: alice}"), after: repoWeb + byDefault(reads)}.input(t)).Changes
	assertLines(t, lines{"default permission user/alice", "default permission user/bob"}, linesOf(changes[len(changes)-1].Prefers))
}

func TestARoleCoversThoseBelowIt(t *testing.T) {
	roles := []api.Role{"", api.RoleRead, api.RoleWrite, api.RoleAdmin}
	for i, role := range roles {
		for j, other := range roles {
			assert.Equal(t, i > 0 && i >= j, item.Covers(role, other), "%q covers %q", role, other)
		}
	}
}
