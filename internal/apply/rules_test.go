package apply_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	makeWeb    specs.Edit = `POST /repository {"namespace":"acme","repository":"web","visibility":"private","description":""}`
	makeRobot  specs.Edit = `PUT /organization/acme/robots/ci {}`
	makeMirror specs.Edit = `POST /organization/acme/mirror {"external_registry_type":"quay","external_registry_url":"https://quay.io",` +
		`"external_namespace":"one","robot_username":"acme+ci","visibility":"private","sync_interval":60,"sync_start_date":"2099-01-01T00:00:00Z"}`
	mirrored   = `quayRepositories: [{name: web, mirror: {source: quay.io/one/web, tags: [v1], robot: ci}}]`
	robotHeld  = `robot "ci": ` + removal.RobotInUse
	keepsRobot = `remove robot "ci" (loses its access now, and is deleted after 7d)`
	lastAdmin  = "left as it is, because the operator's own user would lose its last admin team"
)

// rule is a spec that converges, some edits by hand, and what the next spec then does.
type rule struct {
	name, before string
	byHand       []specs.Edit
	// after defaults to before.
	after                        string
	changes, warnings, unmanaged []string
}

func (r rule) test(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.declare(r.before).converge()
	if w.byHand(r.byHand...); r.after != "" {
		w.declare(r.after)
	}
	done := w.converge()
	assert.Equal(t, r.changes, done.changes())
	assert.Equal(t, r.warnings, done.warnings())
	assert.Equal(t, r.unmanaged, texts(done.Unmanaged))
}

func TestWhatLeavesTheSpecAndWhatWasMadeByHand(t *testing.T) {
	strays := []specs.Edit{
		makeWeb, makeRobot, `PUT /organization/acme/team/ops {"role":"member"}`, `PUT /organization/acme/team/owners/members/bob`,
		`PUT /repository/acme/web/permissions/user/alice {"role":"admin"}`, `PUT /repository/acme/web/permissions/user/carol {"role":"read"}`,
		`POST /organization/acme/prototypes {"role":"read","delegate":{"kind":"user","name":"bob"}}`,
		`POST /organization/acme/autoprunepolicy/ {"method":"number_of_tags","value":7}`, `POST /repository/acme/web/changevisibility {"visibility":"public"}`,
	}
	for _, r := range []rule{{
		name: "Report lists undeclared access", byHand: strays,
		unmanaged: []string{
			`default permission "user/bob": read`, `grant "user/alice" of repository "web"`, `grant "user/carol" of repository "web"`,
			`member "bob" of team "owners"`, `prune policy "keep 7"`, `repository "web": public`, `robot "ci"`, `team "ops"`,
		},
	}, {
		name: "Remove spares repositories, their creators and policies", byHand: strays, after: `unmanagedAccess: Remove`,
		changes: []string{
			`remove default permission "user/bob" (read)`, `remove grant "user/carol" of repository "web" (read)`,
			`remove member "bob" of team "owners"`, keepsRobot, `remove team "ops"`,
		},
		unmanaged: []string{`grant "user/alice" of repository "web": admin`, `prune policy "keep 7"`, `repository "web": public`},
	}, {
		name: "Remove spares a team that a notification names", byHand: []specs.Edit{makeWeb, `PUT /organization/acme/team/ops {"role":"member"}`},
		after: `{unmanagedAccess: Remove, quayRepositories: [{name: web, notifications: [
			{title: news, event: repo_push, method: quay_notification, target: {kind: team, name: ops}}]}]}`,
		changes: []string{`add notification "news" of repository "web" (repo_push by quay_notification)`}, unmanaged: []string{`team "ops"`},
	}, {
		name:   "Remove lowers a grant to what a default permission explains",
		before: `{unmanagedAccess: Remove, quayDefaultPerms: [{name: bob}], quayRepositories: [{name: web}]}`,
		byHand: []specs.Edit{`PUT /repository/acme/web/permissions/user/bob {"role":"write"}`}, changes: []string{`change grant "user/bob" of repository "web" (write to read)`},
	}, {
		name:   "a repository with tags stays, without its grants and policies",
		before: `quayRepositories: [{name: web, perms: [{name: bob}], prune: [{method: tags, value: 5}]}]`, byHand: []specs.Edit{`PUSH acme web`}, after: `{}`,
		changes:   []string{`remove grant "user/bob" of repository "web"`, `remove prune policy "keep 5" of repository "web"`},
		unmanaged: []string{`repository "web": it has left the spec, and is kept while it holds tags`},
	}, {
		name: "users and owners stay", before: `{quayUsers: [{username: svc}], quayTeams: [{name: owners, members: [admin]}]}`, after: `{}`,
	}, {
		name: "omitted members loses only those that the spec added", before: `quayTeams: [{name: devs, members: [alice]}]`,
		byHand: []specs.Edit{`PUT /organization/acme/team/devs/members/bob`}, after: `quayTeams: [{name: devs}]`,
		changes: []string{`remove member "alice" of team "devs"`}, unmanaged: []string{`member "bob" of team "devs"`},
	}, {
		name: "[] empties a team", before: `quayTeams: [{name: devs}]`, byHand: []specs.Edit{`PUT /organization/acme/team/devs/members/bob`},
		after: `quayTeams: [{name: devs, members: []}]`, changes: []string{`remove member "bob" of team "devs"`},
	}, {
		name: "a hand-made namesake of an application stays", before: `quayApplications: [{name: portal}]`,
		byHand: []specs.Edit{`DELETE /organization/acme/applications/*`, `POST /organization/acme/applications {"name":"portal"}`}, after: `{}`,
		unmanaged: []string{`application "portal"`},
	}, {
		name: "a robot's description is only reported", before: `quayRobots: [{name: ci, description: One}]`, after: `quayRobots: [{name: ci, description: Two}]`,
		warnings: []string{`robot "ci": Quay cannot change a robot's description; the robot and its token are kept`},
	}, {
		name: "someone else's user is left alone", after: `quayUsers: [{username: bob, email: new@example.test, password: hush-hush}]`,
		warnings: []string{`user "bob": it was not created by this resource, so its e-mail and password are left as they are`},
	}, {
		name: "Adopt takes a user on", after: `{adoptionPolicy: Adopt, quayUsers: [{username: bob, email: new@example.test, password: hush-hush}]}`,
		changes: []string{`change user "bob" (e-mail new@example.test)`, `change password of user "bob"`},
	}, {
		name: "other spellings of the same values change nothing",
		before: `{quayTagExpiration: 1w, quayPrune: [{method: tags, value: 5}], quayQuota: {limit: 1024Gi}, quayRobots: [{name: ci}],
			quayProxyCache: {registry: quay.io, expiration: 36h}, quayRepositories: [{name: web, mirror: {source: quay.io/a, tags: [a, b], robot: ci, interval: 1h, timeout: 10m}}]}`,
		after: `{quayTagExpiration: 7d, quayPrune: [{method: tags, value: "5"}], quayQuota: {limit: 1 TiB}, quayRobots: [{name: acme+ci}],
			quayProxyCache: {registry: quay.io/, expiration: 1d 12h}, quayRepositories: [{name: web, mirror: {source: quay.io/a, tags: [b, a], robot: acme+ci, interval: 60m, timeout: 600s}}]}`,
	}} {
		t.Run(r.name, r.test)
	}
}

func TestARobotThatAMirrorUses(t *testing.T) {
	const atOnce = "safeguards: {keepRobotsFor: 0}, "
	for _, r := range []rule{{
		name: "stays for an organization mirror made by hand", before: `quayRobots: [{name: ci}]`, byHand: []specs.Edit{makeMirror}, after: `{}`,
		unmanaged: []string{`robot "ci": kept, because deleting it would delete the organization's mirror`},
	}, {
		name: "is kept like any other", before: `{quayRobots: [{name: ci}], ` + mirrored + `}`, after: `quayRepositories: [{name: web}]`,
		changes: []string{`remove grant "robot/ci" of repository "web"`, keepsRobot, `remove mirror of repository "web" (switch off)`},
	}, {
		name: "stays for a retired mirror, without its grant", before: `{quayRobots: [{name: ci}], ` + mirrored + `}`, after: `{` + atOnce + `quayRepositories: [{name: web}]}`,
		changes: []string{`remove grant "robot/ci" of repository "web" (write)`, `remove mirror of repository "web" (switch off)`}, warnings: []string{robotHeld},
	}, {
		name: "stays for a mirror that still names it", before: `{quayRobots: [{name: ci}], ` + mirrored + `}`, after: `{` + atOnce + mirrored + `}`, warnings: []string{robotHeld},
	}, {
		name: "goes once the mirror has another", before: `{quayRobots: [{name: ci}], ` + mirrored + `}`,
		after: `{` + atOnce + `quayRobots: [{name: cd}], ` + strings.Replace(mirrored, "robot: ci", "robot: cd", 1) + `}`,
		changes: []string{
			`remove grant "robot/ci" of repository "web" (write)`, `add robot "cd"`, `add grant "robot/cd" of repository "web" (write)`,
			`change mirror of repository "web" (robot)`, `remove robot "ci"`,
		},
	}} {
		t.Run(r.name, r.test)
	}
	t.Run("is tried once an hour until the deleted repository is purged", func(t *testing.T) {
		w := newWorld(t, specs.Database())
		w.declare(`{quayRobots: [{name: ci}], ` + mirrored + `}`).converge()
		w.declare(`{}`).converge()
		w.now = w.now.AddDate(0, 0, 7)
		w.converge()
		w.now = w.now.Add(time.Hour)
		done := w.converge()
		assert.Equal(t, []string{"DELETE " + orgPath + "/robots/ci"}, done.writes())
		assert.Equal(t, []string{robotHeld}, done.warnings())

		w.quay.CollectGarbage()
		w.now = w.now.Add(time.Hour)
		assert.Empty(t, w.converge().warnings())
		assert.Empty(t, w.state().Robots)
		assert.Empty(t, w.org.Status.Inventory)
	})
}

func TestTheOperatorKeepsItsLastAdminTeam(t *testing.T) {
	const handover = `quayTeams: [{name: owners, role: member, members: [alice]}, {name: leads, role: admin, members: [admin]}]`
	for _, r := range []rule{{
		name: "it is not removed", after: `quayTeams: [{name: owners, members: [alice]}]`,
		changes: []string{`add member "alice" of team "owners"`}, warnings: []string{`member "admin" of team "owners": ` + lastAdmin},
	}, {
		name: "the team is not demoted, so nobody joins it", after: `quayTeams: [{name: owners, role: member, members: [admin, alice]}]`,
		warnings: []string{`member "alice" of team "owners": not added, because the team has to stay an admin team`, `team "owners": ` + lastAdmin},
	}, {
		name: "the team is not deleted", before: handover, after: `quayTeams: [{name: owners, members: [alice]}]`, warnings: []string{`team "leads": ` + lastAdmin},
	}, {
		name: "a team that it is in takes over once promoted", before: `quayTeams: [{name: leads}]`, byHand: []specs.Edit{`PUT /organization/acme/team/leads/members/admin`},
		after:   `quayTeams: [{name: leads, role: admin}, {name: owners, members: []}]`,
		changes: []string{`change team "leads" (member to admin)`, `remove member "admin" of team "owners"`},
	}, {
		name: "another team takes over first, and newcomers join last", after: handover,
		changes: []string{
			`add team "leads" (admin)`, `add member "admin" of team "leads"`, `remove member "admin" of team "owners"`,
			`change team "owners" (admin to member)`, `add member "alice" of team "owners"`,
		},
	}} {
		t.Run(r.name, r.test)
	}
	t.Run("a failed handover changes nothing", func(t *testing.T) {
		w := newWorld(t, specs.Database()).declare(handover)
		w.quay.Inject(quaytest.Fault{Path: "*/leads/members/admin", Kind: quaytest.ServerError})
		assert.Len(t, w.reconcile().problems(), 4)
		assert.Equal(t, quaytest.Team{Role: "admin", Members: []string{"admin"}}, w.state().Teams["owners"])
		w.converge()
	})
}

func TestAPrunePolicyIsNeverWiderThanItsOldOrNewForm(t *testing.T) {
	for name, failing := range map[string]string{"undisturbed": "PATCH", "the removal fails": "DELETE", "the creation fails": "POST"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, specs.Database())
			w.declare(`{quayPrune: &p [{method: tags, value: 5, tagPattern: pr}], quayRepositories: [{name: web, prune: *p}]}`).converge()
			w.quay.Inject(quaytest.Fault{Times: quaytest.Always, After: func(quaytest.Request) {
				org, _ := w.quay.Snapshot("acme")
				assert.LessOrEqual(t, len(org.Prune), 1)
				assert.LessOrEqual(t, len(org.Repositories["web"].Prune), 1)
			}})
			fault := w.quay.Inject(quaytest.Fault{Method: failing, Kind: quaytest.ServerError, Times: quaytest.Always})
			w.declare(`{quayPrune: &p [{method: tags, value: 50}], quayRepositories: [{name: web, prune: *p}]}`).reconcile()
			fault.Remove()
			w.converge()
			assert.Equal(t, []quaytest.PrunePolicy{{Method: "number_of_tags", Value: "50", TagPatternMatches: true}}, w.state().Prune)
		})
	}
}

func TestRevocationsComeFirstAndWaitForNothingUnrelated(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.declare(`{quayTeams: [{name: devs, members: [alice]}], quayRepositories: [{name: web, visibility: public, perms: [{name: bob, role: admin}, {name: carol}]}]}`).converge()
	w.quay.Inject(quaytest.Fault{Path: "*/robots/ci", Kind: quaytest.ServerError})
	done := w.declare(`{quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [acme+ci, bob, nobody]}],
		quayRepositories: [{name: web, visibility: private, perms: [{name: bob}]}, {name: api}]}`).reconcile()

	requireProblems(t, done, `PartiallyApplied: member "nobody" of team "devs": Quay knows no such user`, `QuayUnavailable: robot "ci"`,
		`QuayUnavailable: member "acme+ci" of team "devs": waits for robot "ci"`)
	assert.Equal(t, 4, slices.Index(done.writes(), "PUT "+orgPath+"/robots/ci"), "the four revocations are sent first")
	state := w.state()
	assert.Equal(t, []string{"bob"}, state.Teams["devs"].Members)
	assert.False(t, state.Repositories["web"].Public)
	assert.Equal(t, map[string]string{"admin": "admin", "bob": "read"}, state.Repositories["web"].UserGrants)
	assert.Contains(t, state.Repositories, "api")
}

func TestWhatQuayRefusedToCreateIsNotTakenForTheSpecs(t *testing.T) {
	for name, c := range map[string]struct {
		spec, path string
		kind       quaytest.FaultKind
		byHand     specs.Edit
	}{
		"a robot made a moment earlier": {`quayRobots: [{name: ci}]`, "*/robots/ci", "", makeRobot},
		"an application":                {`quayApplications: [{name: portal}]`, "*/applications", quaytest.Forbidden, `POST /organization/acme/applications {"name":"portal"}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, specs.Database())
			w.quay.Inject(quaytest.Fault{Path: c.path, Kind: c.kind, Before: func(quaytest.Request) { assert.NoError(t, c.byHand.Apply(w.quay)) }})
			assert.Len(t, w.declare(c.spec).reconcile().problems(), 1)
			assert.Empty(t, w.declare(`{}`).converge().changes())
		})
	}
}

func TestLostStatusMeansLeftoversNotDeletions(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.use(specs.Stories()[0].Steps("acme")[0]).converge()
	w.org.Status = api.QuayOrganizationStatus{}
	assert.Empty(t, w.declare(`{}`).converge().changes())
	assert.Equal(t, api.OwnershipCreated, w.org.Status.Ownership)
}

func TestAPushBetweenPlanAndDeletionSavesTheRepository(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.declare(`quayRepositories: [{name: web}, {name: api}]`).converge()
	prepared, problem := w.declare(`{}`).prepare()
	require.Nil(t, problem)
	w.byHand(`PUSH acme web`)

	requireProblems(t, run{outcome: prepared.Apply(t.Context())}, `QuayUnavailable: repository "web": left as it is`)
	assert.Equal(t, []string{"DELETE /api/v1/repository/acme/api"}, w.quay.Requests().Writes().Strings())
	w.converge()
	assert.Equal(t, []string{"latest"}, w.state().Repositories["web"].Tags)
}

func TestAnInvitationCountsAsAMember(t *testing.T) {
	w := newWorld(t, quaytest.Options{Invitations: true}).declare(`quayTeams: [{name: devs, members: [alice, bob]}]`)
	pending := []string{`member "alice" of team "devs": ` + action.InvitationPending, `member "bob" of team "devs": ` + action.InvitationPending}
	assert.Equal(t, pending, w.converge().warnings())
	assert.Equal(t, pending, w.requireIdle().warnings())
	assert.Equal(t, []string{"alice", "bob"}, w.state().Teams["devs"].Invited)

	require.NoError(t, w.quay.AcceptInvitation("acme", "devs", "alice"))
	w.byHand(`PUT /organization/acme/team/devs/members/bob`)
	assert.Empty(t, w.declare(`quayTeams: [{name: devs, members: [alice]}]`).converge().warnings())
	assert.Equal(t, quaytest.Team{Role: "member", Members: []string{"alice"}}, w.state().Teams["devs"], "both invitations are withdrawn")
}

func TestADirectoryUserIsLinkedByExactName(t *testing.T) {
	w := newWorld(t, quaytest.Options{Authentication: quaytest.LDAP, DirectoryUsers: []string{"user911", "user9", "user80"}})
	done := w.declare(`{quayTeams: [{name: devs, members: [user9, user8]}], quayRepositories: [{name: web, perms: [{name: user9}]}]}`).reconcile()

	assert.Equal(t, []string{`member "user8" of team "devs": not added yet: Quay knows no such user`}, done.warnings())
	assert.Equal(t, []string{"user9"}, w.state().Teams["devs"].Members)
	assert.NotContains(t, w.quay.Users(), "user911")
	assert.NotContains(t, w.quay.Users(), "user80")
}

func TestASyncThatIsHeldBackExcusesNoMember(t *testing.T) {
	w := newWorld(t, specs.Directory()).declare(`{unmanagedAccess: Remove, quayTeams: [{name: owners, sync: {groupDN: cn=one}}]}`)
	assert.Equal(t, []string{`sync of team "owners": ` + lastAdmin}, w.converge().warnings())
	assert.Equal(t, []string{`remove member "bob" of team "owners"`}, w.byHand(`PUT /organization/acme/team/owners/members/bob`).converge().changes())
}

func TestTheOperatorLeavesATeamBeforeItIsSynced(t *testing.T) {
	w := newWorld(t, specs.Directory())
	w.declare(`quayTeams: [{name: owners, members: [admin]}]`).converge()
	writes := w.declare(`quayTeams: [{name: owners, sync: {groupDN: cn=one}}, {name: leads, role: admin, members: [admin]}]`).converge().writes()
	assert.Equal(t, []string{"DELETE " + orgPath + "/team/owners/members/admin", "POST " + orgPath + "/team/owners/syncing"}, writes[2:])
}

func TestTheOperatorDoesNotRelyOnASyncedAdminTeam(t *testing.T) {
	w := newWorld(t, specs.Directory())
	w.declare(`quayTeams: [{name: owners, sync: {groupDN: cn=one}}, {name: leads, role: admin, members: [admin]}]`).converge()
	assert.Equal(t, []string{`team "leads": ` + lastAdmin}, w.declare(`quayTeams: [{name: owners, sync: {groupDN: cn=one}}]`).converge().warnings())
	w.quay.SyncTeams()
	w.requireIdle()
}
