package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// unread has the read of a list fail. forget takes out of the observation what the list had put there.
func unread(list item.Key, forget func(*model.Observed)) step {
	return pretending(func(in *plan.Input) {
		forget(in.Observed)
		in.Observed.Unknown[list] = problem.Retry("no answer")
		in.Observed.Assume(in.Inventory)
	})
}

var (
	membersUnread      = unread(item.Scope(api.KindMember, "devs"), func(o *model.Observed) { clear(o.Teams["devs"].Members) })
	robotsUnread       = unread(model.RobotList, func(o *model.Observed) { clear(o.Robots) })
	repositoriesUnread = unread(model.RepositoryList, func(o *model.Observed) { clear(o.Repositories) })
	pruneUnread        = unread(item.Scope(api.KindPrunePolicy, ""), func(o *model.Observed) { o.Prune = nil })
)

func TestWhatIsUnknownIsLeftAloneAndTheRestGoesOn(t *testing.T) {
	const members, inDevs = "unknown: member of team devs", "quayTeams: [{name: owners, members: [alice]}, {name: devs, role: admin, members: [admin]}]"
	const cache = "quayProxyCache: {registry: registry.example.test, expiration: "
	checkEdits(t, map[string]edit{
		"a policy waits, a revocation does not": {
			before: keep5 + teamDevs, given: steps{pruneUnread}, after: pruning("value: 9"), want: lines{"remove team devs", "unknown: prune policy"},
		},
		"a member that has left the spec is removed unseen": {
			before: devs("members: [alice]"), given: steps{membersUnread}, after: devs("members: [bob]"), want: lines{"remove member alice of team devs", members},
		},
		"so is a grant, and its repository stays": {before: bobReadsWeb, given: steps{repositoriesUnread}, want: lines{"remove " + bobsGrant, "unknown: repository"}},
		"unless that goes with its images": {
			before: repoWeb, given: steps{fated(webKey, item.FateDelete), repositoriesUnread}, want: lines{"remove repository web (with its images)", "unknown: repository"},
		},
		"what names an unknown robot has no problem": {before: robotCI, given: steps{robotsUnread}, after: byDefault("{name: acme+ci}"), want: lines{"unknown: robot"}},
		"nobody is asked about unknown images":       {given: steps{repositoriesUnread}, after: keep5, want: lines{"unknown: repository"}},
		"the operator does not leave for an unknown team": {
			before: inDevs, byHand: "quayTeams: [{name: owners, members: [admin]}]", given: steps{membersUnread}, after: inDevs, want: lines{members},
		},
		"another admin team goes beside an unknown one": {
			before: "quayTeams: [{name: devs, role: admin}, {name: ops, role: admin}]", given: steps{membersUnread}, after: devs("role: admin"), want: lines{"remove team ops", members},
		},
		"the organization's policy stays beside unknown repositories": {before: keep5, given: steps{repositoriesUnread}, want: lines{"unknown: repository"}},
		"a baseline's team gets nothing new": {
			before: baseline + teamDevs, given: steps{membersUnread}, after: baseline + teamDevs + byDefault("{name: devs, type: team}"), want: lines{members, "warning: team devs: it gets no further access..."},
		},
		"a cache is not replaced beside unknown policies": {
			before: cache + "1d}", given: steps{unread(item.Scope(api.KindImmutabilityPolicy, ""), func(*model.Observed) {})}, after: cache + "2d}", want: lines{"unknown: immutability policy"},
		},
		"a new repository waits for the default permissions": {
			given: steps{unread(item.Scope(api.KindDefaultPermission, ""), func(*model.Observed) {})}, after: repoWeb, want: lines{"unknown: default permission"},
		},
		"a role that was not read is not set in the name of lowering it": {
			before: bobReadsWeb + teamDevs + "quayRepositoryPerms: [{name: bob}]", after: repoWeb + teamDevs + ruled("{name: bob, role: write}"),
			given: steps{unread(model.UserGrantsOn("web"), func(o *model.Observed) {
				o.Repositories["web"].Grants[item.Grantee{Type: api.GranteeUser, Name: "bob"}] = ""
			})},
			want: lines{`unknown: grant of users of repository web`},
		},
		"earlier findings stand": {before: teamDevs, after: teamDevs, want: lines{members, "unmanaged: member bob of team devs"}, given: steps{
			membersUnread, pretending(func(in *plan.Input) {
				in.Earlier.Unmanaged = []item.Finding{{Key: item.Member("devs", "bob")}, {Key: ciKey}}
			}),
		}},
		"an attachment shows the fault": {
			given: steps{attached(devsKey, "shop/devs"), applied(devs("members: [bob]")), membersUnread}, after: devs("members: [bob]"), want: lines{"unknown: team devs"},
		},
		"and so does one that depends on it": {
			before: robotCI + teamDevs, given: steps{attached(devsKey, "shop/devs"), robotsUnread}, after: devs("members: [acme+ci]"), want: lines{"unknown: robot", "unknown: team devs"},
		},
	})
}

func TestWhatIsUnknownKeepsItsRecords(t *testing.T) {
	const app = "quayApplications: [{name: portal, secret: {name: portal}}]\n"
	applicationsUnread := unread(item.Application(""), func(o *model.Observed) { o.Applications = nil })
	for name, c := range map[string]edit{
		"robots and their tokens": {before: robotCI, given: steps{robotsUnread}},
		"a kept robot":            {before: robotCI, given: steps{applied(""), robotsUnread}},
		"a mirror":                {before: mirrorOf("v1"), given: steps{repositoriesUnread}, after: mirrorOf("v2")},
		"a dropped rule":          {before: repoWeb + ruled(reads), given: steps{repositoriesUnread}, after: repoWeb},
		"a baseline's policy":     {before: baseline + keep5, given: steps{pruneUnread}, after: baseline},
		"an application":          {before: app, given: steps{applicationsUnread}, after: app},
		"the Secret of one that has left the spec": {before: app, given: steps{applicationsUnread}},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input(t)
			outcome := plan.Build(in).Unapplied()
			outcome.ForgetRetiredRules()
			assert.Equal(t, in.Inventory, throughStatus(outcome.Inventory))
			assert.False(t, outcome.Idle())
		})
	}
}

func TestWhichRepliesContradictStatus(t *testing.T) {
	const app = "quayApplications: [{name: portal}]"
	deleted := func(path string) steps { return steps{request("DELETE", path, "")} }
	regenerated := request("POST", "organization/acme/robots/ci/regenerate", "")
	for name, c := range map[string]struct {
		edit
		want lines
	}{
		"a missing robot":               {edit{before: robotCI, given: deleted("organization/acme/robots/ci"), after: robotCI}, lines{"robot ci"}},
		"another token":                 {edit{before: robotCI, given: steps{regenerated}, after: robotCI}, lines{"token of robot ci"}},
		"that of a kept robot":          {edit{before: robotCI, given: steps{applied(""), regenerated}}, lines{"robot ci", "token of robot ci"}},
		"a missing application":         {edit{before: app, given: steps{pretending(func(in *plan.Input) { in.Observed.Applications = nil })}, after: app}, lines{"application portal"}},
		"another one of its name":       {edit{before: app, given: steps{pretending(func(in *plan.Input) { in.Observed.Applications[0].ClientID = "NEW" })}, after: app}, lines{"application portal"}},
		"a removal that seems made":     {edit{before: teamDevs, given: deleted("organization/acme/team/devs")}, lines{"team devs"}},
		"that of a default permission":  {edit{before: byDefault(reads), given: steps{pretending(func(in *plan.Input) { in.Observed.DefaultPermissions = nil })}}, lines{"default permission user/bob"}},
		"a dropped rule without grants": {edit{before: repoWeb + ruled(reads), given: deleted("repository/acme/web/permissions/user/bob"), after: repoWeb}, lines{"repository rule user/bob read on *"}},
		"that of a member":              {edit{before: devs("members: [bob]"), given: deleted("organization/acme/team/devs/members/bob"), after: teamDevs}, lines{"member bob of team devs"}},
		"that of a grant":               {edit{before: bobReadsWeb, given: deleted("repository/acme/web/permissions/user/bob"), after: repoWeb}, lines{bobsGrant}},
		"a missing orphan, under Remove": {
			edit{before: teamDevs, given: append(deleted("organization/acme/team/devs"), fated(devsKey, item.FateOrphaned)), after: underRemove}, lines{"team devs"},
		},
		"not what is simply made again": {edit{before: teamDevs, given: deleted("organization/acme/team/devs"), after: teamDevs}, nil},
		"not what is unknown":           {edit{before: robotCI, given: steps{robotsUnread}, after: robotCI}, nil},
	} {
		t.Run(name, func(t *testing.T) { assertLines(t, c.want, linesOf(plan.Build(c.input(t)).Contradictions)) })
	}
}
