package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func federatedBy(subjects ...string) string {
	var federations []string
	for _, subject := range subjects {
		federations = append(federations, "{issuer: 'https://id.example.test', subject: "+subject+"}")
	}
	return "quayRobots: [{name: ci, federations: [" + strings.Join(federations, ", ") + "]}]\n"
}

func TestRobotsAndTheirFederations(t *testing.T) {
	const change = "change federation of robot ci "
	checkEdits(t, map[string]edit{
		"a new robot": {after: federatedBy("main"), want: lines{"add robot ci", change + "(1 added, 0 removed) after robot ci"}},
		"a description cannot change": {
			before: robotCI, after: "quayRobots: [{name: ci, description: new}]", want: lines{"warning: robot ci: Quay cannot change a robot's description..."},
		},
		"a given list is exact": {before: robotCI, byHand: federatedBy("own"), after: federatedBy("main", "next"), want: lines{change + "(2 added, 1 removed; adds ..."}},
		"an omitted one reports the rest": {
			before: federatedBy("main"), byHand: federatedBy("main", "own"), after: robotCI,
			want: lines{change + "(0 added, 1 removed)", "unmanaged: federation https://id.example.test own of robot ci"},
		},
		"which Remove takes too": {before: federatedBy("main"), byHand: federatedBy("main", "own"), after: robotCI + underRemove, want: lines{change + "(0 added, 2 removed)"}},
		"a Quay without federation": {
			before: robotCI, given: steps{pretending(func(in *plan.Input) { in.Observed.Config.Version = "3.12.0" })}, after: federatedBy("main"),
			want: lines{"Unsupported: federation of robot ci: needs Quay 3.13 or later..."},
		},
	})
}

func TestAKeptRobot(t *testing.T) {
	const granted = "quayRepositories: [{name: web, perms: [{name: acme+ci}]}]\n"
	kept, frozen := applied(""), fated(ciKey, item.FateFrozen)
	checkEdits(t, map[string]edit{
		"it loses all its access at once": {
			before: "quayRobots: [{name: ci, secret: {name: pull}}]\nquayTeams: [{name: devs, members: [acme+ci]}]",
			byHand: federatedBy("own") + granted + "quayDefaultPerms: [{name: acme+ci}]", after: teamDevs,
			want: lines{
				"remove default permission robot/ci", "change federation of robot ci (0 added, 1 removed)", "remove grant robot/ci of repository web",
				"remove member acme+ci of team devs", "remove robot ci (loses its access now, and is deleted after 7d; with access that no spec declares, 2 in all: read on web, read by default)",
				"remove Secret pull of robot ci",
			},
		},
		"even what the spec still declares": {
			before: robotCI + granted, after: granted, want: lines{"remove grant robot/ci of repository web", keepsCI, "PartiallyApplied: grant robot/ci of repository web: there is no robot ci..."},
		},
		"and what it is given later": {before: robotCI, given: steps{kept, byHand(granted)}, want: lines{"remove grant robot/ci of repository web"}},
		"a revert gives the access back": {
			before: robotCI + granted, given: steps{applied(repoWeb)}, after: robotCI + granted, want: lines{"add grant robot/ci of repository web (read)"},
		},
		"it stays until its date": {before: robotCI, given: steps{kept, later(week - time.Second)}, after: keepNoRobots},
		"it is deleted then":      {before: robotCI, given: steps{kept, later(week)}, want: lines{"remove robot ci"}},
		"a refused resource holds the date": {
			before: robotCI, given: steps{kept, frozen, kept, fated(ciKey, item.FateUsual), later(week)}, want: lines{"remove robot ci"},
		},
	})
}

func TestWhoGetsAKeptRobotsToken(t *testing.T) {
	for source, same := range map[string]bool{"": true, "shop/ci": true, "other/ci": false} {
		t.Run(source, func(t *testing.T) {
			w := edit{before: robotCI, given: steps{applied(""), attached(ciKey, source)}}.world(t)
			token := w.quay.RobotTokens("acme")["ci"]
			planned := plan.Build(w.input(robotCI + "quayDefaultPerms: [{name: acme+ci}]"))
			assert.Equal(t, same, planned.Unapplied().Tokens["ci"] == token, "the old token may be delivered")
			assert.Equal(t, same, len(planned.Changes[len(planned.Changes)-1].Needs) == 0, "access waits for a new token")
			outcome, _ := w.apply(planned)
			assert.Equal(t, same, outcome.Tokens["ci"] == token)
			assert.Equal(t, w.quay.RobotTokens("acme")["ci"], outcome.Tokens["ci"])
			assert.Empty(t, outcome.Inventory.KeptRobots())
		})
	}
}

func TestDeletingARobot(t *testing.T) {
	const inUse, robot = "robot ci: Quay keeps it while a repository's mirror names it...", keepNoRobots + robotCI
	const both = keepNoRobots + "quayRobots: [{name: ci}, {name: next}]\n"
	purgedLater := steps{byHand(mirrorOf("v1")), request("DELETE", "repository/acme/web", "")}
	checkEdits(t, map[string]edit{
		"it loses its grants first, since Quay may refuse": {
			before: robot + "quayRepositories: [{name: web, perms: [{name: acme+ci}]}]", after: keepNoRobots + repoWeb,
			want: lines{"remove grant robot/ci of repository web (read)", "remove robot ci"},
		},
		"a mirror that is switched off still names it": {
			before: keepNoRobots + mirrorOf("v1"), after: keepNoRobots + repoWeb,
			want: lines{"remove grant robot/ci of repository web (write)", "remove mirror of repository web (switch off)", "withheld: " + inUse, "warning: " + inUse},
		},
		"it goes once the mirror has another robot": {
			before: both + "quayRepositories: [{name: web, mirror: {source: " + upstream + ", tags: [v1], robot: ci}}]",
			after:  keepNoRobots + "quayRobots: [{name: next}]\nquayRepositories: [{name: web, mirror: {source: " + upstream + ", tags: [v1], robot: next}}]",
			want:   lines{"remove grant robot/ci...", "add grant robot/next...", "change mirror of repository web (robot)", "remove robot ci after mirror of repository web"},
		},
		"it goes after the organization's mirror": {
			before: keepNoRobots + organizationMirror(""), after: keepNoRobots, want: lines{"remove mirror", "remove robot ci after mirror"},
		},
		"it stays beside one that was made by hand": {
			before: robot, byHand: organizationMirror(""), want: lines{"withheld: robot ci: kept, because deleting it...", "unmanaged: robot ci: kept, because deleting it..."},
		},
		"Quay refuses for a deleted repository": {
			before: robot, given: purgedLater, after: keepNoRobots, want: lines{"remove robot ci", "fails: robot ci: kept"}, then: lines{},
		},
		"it is asked again an hour later": {
			before: robot, given: append(purgedLater, tried(keepNoRobots), func(w *world) { w.quay.CollectGarbage() }, later(time.Hour)), after: keepNoRobots, want: lines{"remove robot ci"},
		},
	})
}

func TestTheOrganizationInheritsARemovalThatQuayRefuses(t *testing.T) {
	w := edit{given: steps{attached(ciKey, "shop/ci"), applied(keepNoRobots + robotCI), byHand(mirrorOf("v1")), tried(keepNoRobots)}}.world(t)
	assert.True(t, w.managed.Has(ciKey))
	assert.Empty(t, w.managed.Items[ciKey].Source)
}

// rotating sets the organization's annotation to a value that names the robot ci, or, if it is empty, another.
func rotating(value string) step {
	return desiring(func(d *model.Desired) { d.RotateAnnotated, d.RotationRequests = true, map[string]string{"ci": value} })
}

func TestWhenATokenIsRotated(t *testing.T) {
	const daily = "quayRobots: [{name: ci, rotateEvery: 1d}]"
	rotation, regenerated := lines{"change token of robot ci (rotation)"}, request("POST", "organization/acme/robots/ci/regenerate", "")
	failing := refusing("POST", "*/regenerate", 400, 1)
	checkEdits(t, map[string]edit{
		"once for each request":               {before: robotCI, given: steps{rotating("a")}, after: robotCI, want: rotation},
		"not for a new robot":                 {given: steps{rotating("a")}, after: robotCI, want: lines{"add robot ci"}},
		"not for a request older than status": {before: robotCI, given: steps{statusLost, rotating("a")}, after: robotCI},
		"again after a failure":               {before: robotCI, given: steps{rotating("a"), failing, tried(robotCI)}, after: robotCI, want: rotation},
		"not if its reply was only lost":      {before: robotCI, given: steps{rotating("a"), failing, tried(robotCI), regenerated}, after: robotCI},
		"again after a request for others": {
			before: robotCI, given: steps{rotating("a"), applied(robotCI), rotating(""), applied(robotCI), rotating("a")}, after: robotCI, want: rotation,
		},
		"a request made while it is frozen": {
			before: robotCI, given: steps{fated(ciKey, item.FateFrozen), applied(""), fated(ciKey, item.FateUsual), rotating("a")}, after: robotCI, want: rotation,
		},
		"not before its time":               {before: daily, given: steps{later(23 * time.Hour)}, after: daily},
		"at its time":                       {before: daily, given: steps{later(24 * time.Hour)}, after: daily, want: rotation},
		"a new token starts the time again": {before: daily, given: steps{later(24 * time.Hour), regenerated}, after: daily},
		"being kept does not":               {before: daily, given: steps{applied(""), later(24 * time.Hour)}, after: daily, want: rotation},
	})
}

func TestWhichSecretsAreGivenUp(t *testing.T) {
	secret := func(fields string) string { return "quayRobots: [{name: ci, secret: {" + fields + "}}]" }
	linked := secret("name: pull, serviceAccounts: [builder, default]")
	checkEdits(t, map[string]edit{
		"a new one takes no change": {before: robotCI, after: linked},
		"a renamed one":             {before: secret("name: pull"), after: secret("name: next"), want: lines{"remove Secret pull of robot ci (once next can be used)"}},
		"one that another robot takes": {
			before: linked, after: "quayRobots: [{name: ci}, {name: cd, secret: {name: pull, serviceAccounts: [default]}}]",
			want: lines{"add robot cd", "change Secret pull of robot ci (gets the credentials of robot cd)", "remove link to service account builder of robot ci"},
		},
		"a link":                          {before: linked, after: secret("name: pull, serviceAccounts: [default]"), want: lines{"remove link to service account builder of robot ci"}},
		"not a link that * covers":        {before: linked, after: secret("name: pull, serviceAccounts: ['*']")},
		"a Secret takes its links along":  {before: linked, after: robotCI, want: lines{"remove Secret pull of robot ci"}},
		"not those of a refused resource": {before: linked, given: steps{fated(ciKey, item.FateFrozen)}},
		"an application's": {
			before: "quayApplications: [{name: portal, secret: {name: login}}]", after: "quayApplications: [{name: portal}]", want: lines{"remove client Secret login of application portal"},
		},
	})
}

func TestApplications(t *testing.T) {
	const portal, described = "quayApplications: [{name: portal}]", "quayApplications: [{name: portal, description: second}]"
	namesake := request("POST", "organization/acme/applications", `{"name": "portal", "description": "second"}`)
	const handMade = "unmanaged: application portal"
	idLost := func(w *world) { w.managed.Items[item.Application("portal")] = inventory.Record{} }
	checkEdits(t, map[string]edit{
		"a new one": {after: described, want: lines{"add application portal"}},
		"its fields": {
			before: portal, after: "quayApplications: [{name: portal, description: new, redirectUri: 'https://portal.example.test'}]", want: lines{"change application portal (description, redirectUri)"},
		},
		"of namesakes, the recorded one is changed": {before: portal, given: steps{namesake}, after: described, want: lines{"change application portal (description)", handMade}},
		"without a record, the one that fits":       {byHand: portal, given: steps{namesake}, after: described, want: lines{handMade}},
		"only the recorded one is removed":          {before: portal, given: steps{namesake, approved("")}, want: lines{"remove application portal", handMade}},
		"without its id, the only one of that name": {before: portal, given: steps{idLost}, want: lines{"waits: remove application portal"}},
		"without its id, none of several":           {before: portal, given: steps{namesake, idLost}, want: lines{handMade, handMade}},
	})
}

func TestUsers(t *testing.T) {
	user := func(name, fields string) string { return "quayUsers: [{username: " + name + ", " + fields + "}]" }
	dana, alice := user("dana", "email: dana@example.test, password: first-password"), user("alice", "email: new@example.test, password: first-password")
	adopting := func(adopts, ownOnly bool) step {
		return desiring(func(d *model.Desired) { d.AdoptUsers, d.OwnUsersOnly = adopts, ownOnly })
	}
	const notOurs, password = "warning: user alice: it was not created by this resource...", "change password of user dana"
	checkEdits(t, map[string]edit{
		"a new one":      {after: dana, want: lines{"add user dana", password + " after user dana"}},
		"a new password": {before: dana, after: user("dana", "password: other-password"), want: lines{password}},
		"the old one after a crash": {
			before: dana, given: steps{refusing("PUT", "*/users/dana", 400, 1), tried(user("dana", "password: other-password"))}, after: dana, want: lines{password},
		},
		"a Secret that is missing": {
			before: dana, after: user("dana", "passwordSecretRef: {name: missing, key: password}"), want: lines{"InvalidSecret: password of user dana: no Secret"},
		},
		"a dropped one stays":    {before: dana},
		"someone else's is left": {after: alice, want: lines{notOurs}},
		"unless it is adopted": {
			given: steps{adopting(true, false)}, after: alice, want: lines{"change user alice (e-mail new@example.test)", "change password of user alice"},
		},
		"it then stays managed":        {given: steps{adopting(true, false), applied(alice), adopting(false, false)}, after: alice},
		"but not through a connection": {given: steps{adopting(true, false), applied(alice), adopting(false, true)}, after: alice, want: lines{notOurs}},
		"none is made in a directory": {
			quay: specs.Directory(), after: dana, want: lines{"Unsupported: user dana: Quay creates users only with AUTHENTICATION_TYPE Database..."},
		},
		"one that cannot be read": {before: dana, after: dana, want: lines{"Forbidden: user dana: no scope"}, given: steps{pretending(func(in *plan.Input) {
			in.Observed.Unreadable[item.User("dana")] = problem.Stall(api.ReasonForbidden, "no scope")
		})}},
	})
}
