package removal_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ruling is a proposal, and what becomes of it.
type ruling struct {
	key item.Key
	// on is Unlisted, which always holds, unless it is set.
	on       removal.Grounds
	obstacle *removal.Decision
	given    facts
	// waiting is an item whose removal the admission has held back. Nothing is approved.
	waiting item.Key

	want removal.Verdict
	// says is a part of the explanation. reason is that of the problem, if there is one.
	says, reason string
}

func checkRulings(t *testing.T, cases map[string]ruling) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var admission removal.Admission
			if c.waiting != (item.Key{}) {
				admission.Waiting = []removal.Request{{Key: c.waiting}}
			}
			proposal := removal.Proposal{Key: c.key, Grounds: cmp.Or(c.on, removal.Unlisted), Unit: c.key.Root(), Obstacle: c.obstacle}
			policy := given(t, c.given...).policy().After(admission)
			decision := policy.Judge(proposal)
			assert.Equal(t, c.want, decision.Verdict)
			assert.Contains(t, decision.Why+decision.Loses, c.says)
			assert.Equal(t, c.reason, cmp.Or(decision.Problem, &problem.Problem{}).Reason)
			assert.Equal(t, c.want != removal.Unasked && c.want != removal.Spared, policy.Asked(c.key, proposal.Grounds))
		})
	}
}

const either = removal.LeftSpec | removal.Undeclared

var (
	underRemove  = spec("unmanagedAccess: Remove")
	keepNoRobots = spec("safeguards: {keepRobotsFor: 0}")
	retried      = problem.Retry("").Reason
	alice        = item.Member("devs", "alice")
)

func TestARemovalNeedsGrounds(t *testing.T) {
	checkRulings(t, map[string]ruling{
		"it has left the spec":             {key: devs, on: removal.LeftSpec, given: facts{managed(devs)}, want: removal.Now},
		"it was never in the spec":         {key: devs, on: either, want: removal.Unasked},
		"Remove finds it":                  {key: devs, on: either, given: facts{underRemove}, want: removal.Now},
		"Remove does not cover its kind":   {key: web, on: removal.LeftSpec, given: facts{underRemove}, want: removal.Unasked},
		"the inventory has a namesake":     {key: devs, on: removal.Undeclared, given: facts{managed(devs)}, want: removal.Unasked},
		"a given list lacks it":            {key: alice, on: removal.Unlisted, want: removal.Now},
		"the rule that gave it is dropped": {key: alice, on: removal.RuleDropped, want: removal.Now},
		"its robot is kept":                {key: alice, on: removal.RobotKept, want: removal.Now},
	})
}

func TestRemoveSparesOrphans(t *testing.T) {
	checkRulings(t, map[string]ruling{
		"an orphan":                   {key: devs, on: either, given: facts{underRemove, orphaned(devs)}, want: removal.Spared, says: "deleted without it"},
		"not a later member of it":    {key: alice, on: either, given: facts{underRemove, orphaned(devs)}, want: removal.Now},
		"not from an exact list":      {key: alice, given: facts{underRemove, orphaned(alice)}, want: removal.Now},
		"without Remove, nobody asks": {key: devs, on: either, given: facts{orphaned(devs)}, want: removal.Unasked},
	})
}

func TestRemoveSparesWhatIsReferredTo(t *testing.T) {
	const webForDevs, why = "quayRepositories: [{name: web, perms: [{name: devs, type: team}]}]", "a resource refers to it"
	team := item.Grantee{Type: api.GranteeTeam, Name: "devs"}
	named, refused := spec("unmanagedAccess: Remove\n"+webForDevs), func(in *input) { in.desired.Frozen = in.contentsOf(webForDevs) }
	granted := func(in *input) { in.web().Grants = map[item.Grantee]api.Role{team: api.RoleRead} }
	checkRulings(t, map[string]ruling{
		"a team that a grant names": {key: devs, on: either, given: facts{named}, want: removal.Spared, says: why},
		"a robot that a team lists": {
			key: ci, on: either, given: facts{spec("{unmanagedAccess: Remove, quayTeams: [{name: devs, members: [acme+ci]}]}")}, want: removal.Spared, says: why,
		},
		"a team that a refused resource names": {key: devs, on: either, given: facts{underRemove, refused}, want: removal.Spared, says: why},
		"a team on a frozen repository":        {key: devs, on: either, given: facts{underRemove, granted, fated(web, item.FateFrozen)}, want: removal.Spared, says: why},
		"a team with an orphaned grant":        {key: devs, on: either, given: facts{underRemove, granted, orphaned(item.Grant("web", team))}, want: removal.Spared, says: why},
		"not a team with any other grant":      {key: devs, on: either, given: facts{underRemove, granted}, want: removal.Now},
		"not a team that has left the spec":    {key: devs, on: either, given: facts{named, managed(devs)}, want: removal.Now},
	})
}

func TestRemoveSparesWhatSomethingUnknownMayNeed(t *testing.T) {
	members, notifications := item.Scope(api.KindMember, "devs"), item.Scope(api.KindNotification, "web")
	grant := item.Grant("web", item.GranteeOf("acme", "acme+ci"))
	checkRulings(t, map[string]ruling{
		"an item that is unknown itself":     {key: alice, on: either, given: facts{underRemove, unread(members)}, want: removal.Spared, says: "until all that may need it can be read"},
		"a team, beside unread repositories": {key: devs, on: either, given: facts{underRemove, unread(model.RepositoryList)}, want: removal.Spared},
		"a robot, beside an unread team":     {key: ci, on: either, given: facts{underRemove, unread(members)}, want: removal.Spared},
		"a grant, beside an unread mirror":   {key: grant, on: either, given: facts{underRemove, unread(orgMirror)}, want: removal.Spared},
		"not beside a read that was skipped": {key: devs, on: either, given: facts{underRemove, skipped(notifications)}, want: removal.Now},
		"not a member of a known team":       {key: alice, on: either, given: facts{underRemove, unread(model.RepositoryList)}, want: removal.Now},
		"not what has left the spec":         {key: alice, on: either, given: facts{underRemove, unread(members), managed(alice)}, want: removal.Now},
	})
}

func TestRemoveSparesAllWhileThingsAreDismantled(t *testing.T) {
	dismantling := func(in *input) { in.desired.Dismantling = true }
	checkRulings(t, map[string]ruling{
		"what is undeclared":         {key: devs, on: either, given: facts{underRemove, dismantling}, want: removal.Spared, says: "being deleted"},
		"not what has left the spec": {key: devs, on: either, given: facts{underRemove, dismantling, managed(devs)}, want: removal.Now},
	})
}

func TestRemoveSparesAllJustAfterARestore(t *testing.T) {
	restored := func(in *input) { in.managed.RestoredAt = metav1.NewTime(noon) }
	checkRulings(t, map[string]ruling{
		"for ten minutes": {key: devs, on: either, given: facts{underRemove, restored, later(9 * time.Minute)}, want: removal.Spared, says: "after a restore"},
		"and no longer":   {key: devs, on: either, given: facts{underRemove, restored, later(10 * time.Minute)}, want: removal.Now},
	})
}

func TestWhatQuayForbidsIsBlocked(t *testing.T) {
	obstacle := removal.Forbidden("Quay refuses")
	checkRulings(t, map[string]ruling{
		"with its reason":       {key: devs, obstacle: obstacle, want: removal.Blocked, says: "Quay refuses"},
		"whatever the limit":    {key: devs, obstacle: obstacle, waiting: devs, want: removal.Blocked},
		"only if somebody asks": {key: devs, on: either, obstacle: obstacle, want: removal.Unasked},
	})
}

func TestARepositoryWithImagesStays(t *testing.T) {
	checkRulings(t, map[string]ruling{
		"an empty one goes":         {key: web, want: removal.Now},
		"a tag":                     {key: web, given: facts{tagged}, want: removal.Blocked, says: "kept while it holds tags"},
		"a tag in the time machine": {key: web, given: facts{restorable}, want: removal.Blocked, says: "deleted tags that can be restored"},
		"an image without a tag":    {key: web, given: facts{untagged}, want: removal.Blocked, says: "images without a live tag"},
		"Delete takes the images":   {key: web, given: facts{tagged, fated(web, item.FateDelete)}, want: removal.Now},
	})
}

func TestWhatIsOverTheLimitWaits(t *testing.T) {
	checkRulings(t, map[string]ruling{
		"the item":                   {key: devs, waiting: devs, want: removal.Wait},
		"what goes with it":          {key: alice, waiting: devs, want: removal.Wait},
		"a robot, before it is kept": {key: ci, waiting: ci, want: removal.Wait},
		"not another item":           {key: devs, waiting: ci, want: removal.Now},
	})
}

func TestNoRobotIsDeletedWhileTheOrganizationsMirrorIsUnread(t *testing.T) {
	noRoute, older := func(in *input) { in.observed.Unreadable[orgMirror] = problem.Retry("no route") }, func(in *input) { in.observed.Config.Version = "3.16.2" }
	checkRulings(t, map[string]ruling{
		"the read fails":                        {key: ci, given: facts{keepNoRobots, unread(orgMirror)}, want: removal.Blocked, says: "did not say", reason: retried},
		"a Quay with such mirrors has no route": {key: ci, given: facts{keepNoRobots, noRoute}, want: removal.Blocked, reason: retried},
		"an older one has no such mirror":       {key: ci, given: facts{keepNoRobots, noRoute, older}, want: removal.Now},
		"it loses its access all the same":      {key: ci, given: facts{unread(orgMirror)}, want: removal.Keep},
		"a team is not held up":                 {key: devs, given: facts{unread(orgMirror)}, want: removal.Now},
	})
}

func TestTheRobotOfTheOrganizationsMirrorStays(t *testing.T) {
	const why = "would delete the organization's mirror"
	pushedBy := func(robot string) fact {
		return spec("quayMirror: {type: quay, url: 'https://registry.example.test', namespace: upstream, robot: " + robot + "}")
	}
	checkRulings(t, map[string]ruling{
		"if the mirror was made by hand":  {key: ci, given: facts{organizationMirrored}, want: removal.Blocked, says: why},
		"if the spec still names it":      {key: ci, given: facts{organizationMirrored, managed(orgMirror), pushedBy("ci")}, want: removal.Blocked, says: why},
		"if the mirror's removal waits":   {key: ci, given: facts{organizationMirrored, managed(orgMirror)}, waiting: orgMirror, want: removal.Blocked, says: why},
		"not if the mirror goes":          {key: ci, given: facts{organizationMirrored, managed(orgMirror)}, want: removal.Keep},
		"not if the mirror gets another":  {key: ci, given: facts{organizationMirrored, pushedBy("next")}, want: removal.Keep},
		"another robot is not held by it": {key: item.Robot("old"), given: facts{organizationMirrored}, want: removal.Keep},
	})
}

func TestARobotIsKeptForARevert(t *testing.T) {
	for name, c := range map[string]struct {
		given facts
		want  removal.Decision
	}{
		"seven days by default":              {want: removal.Decision{Verdict: removal.Keep, Until: noon.Add(week)}},
		"as long as is written":              {facts{spec("safeguards: {keepRobotsFor: 1h}")}, removal.Decision{Verdict: removal.Keep, Until: noon.Add(time.Hour)}},
		"not at all with 0":                  {facts{keepNoRobots}, removal.Decision{Verdict: removal.Now}},
		"no edit brings its date forward":    {facts{keptUntil(noon.Add(time.Second)), keepNoRobots}, removal.Decision{Verdict: removal.Keep, Until: noon.Add(time.Second)}},
		"it is deleted on its date":          {facts{keptUntil(noon)}, removal.Decision{Verdict: removal.Now}},
		"a repository's mirror does not bar": {facts{mirrored("*")}, removal.Decision{Verdict: removal.Keep, Until: noon.Add(week)}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, given(t, c.given...).policy().Judge(removal.Proposal{Key: ci, Grounds: removal.Unlisted}))
		})
	}
}

func TestQuayKeepsARobotThatAMirrorNames(t *testing.T) {
	pushedBy := func(robot string) fact {
		return spec("{safeguards: {keepRobotsFor: 0}, quayRepositories: [{name: web, mirror: {source: " + source + ", tags: [v1], robot: " + robot + "}}]}")
	}
	refusedAtNoon := func(in *input) { in.managed.InUse["ci"] = noon }
	checkRulings(t, map[string]ruling{
		"a mirror that no spec has":      {key: ci, given: facts{mirrored("*"), keepNoRobots}, want: removal.InUse, says: removal.RobotInUse},
		"a declared mirror":              {key: ci, given: facts{mirrored("*"), pushedBy("ci")}, want: removal.InUse},
		"past the date of a kept robot":  {key: ci, given: facts{mirrored("*"), keptUntil(noon)}, want: removal.InUse},
		"not one that gets another":      {key: ci, given: facts{mirrored("*"), pushedBy("next"), refusedAtNoon}, want: removal.Now},
		"a refusal is believed an hour":  {key: ci, given: facts{keepNoRobots, refusedAtNoon, later(59 * time.Minute)}, want: removal.InUse},
		"and then it is tried once more": {key: ci, given: facts{keepNoRobots, refusedAtNoon, later(time.Hour)}, want: removal.Now},
	})
	assert.Equal(t, []item.Key{webMirror}, given(t, mirrored("*"), pushedBy("next")).policy().MirrorUse("ci").Moving)
}

func TestAnApplicationWaits(t *testing.T) {
	proposal, policy := removal.Proposal{Key: portal, Grounds: removal.Unlisted}, given(t).policy()
	request := removal.Request{Key: portal, Loses: `removing application "portal" destroys its client secret and its tokens`}
	approved := given(t, func(in *input) { in.desired.Approval = policy.Admit([]removal.Request{request}, nil).Code }).policy().Admit([]removal.Request{request}, nil)
	for name, c := range map[string]struct {
		policy *removal.Policy
		want   removal.Verdict
	}{
		"the first draft shows what would be lost": {policy, removal.Now},
		"without an approval":                      {policy.After(policy.Admit([]removal.Request{request}, nil)), removal.Wait},
		"if nobody was asked":                      {policy.After(policy.Admit(nil, nil)), removal.Wait},
		"not with an approval":                     {policy.After(approved), removal.Now},
	} {
		assert.Equal(t, removal.Decision{Verdict: c.want, Loses: request.Loses}, c.policy.Judge(proposal), name)
	}
}

func noRepositories(in *input) { clear(in.observed.Repositories) }

func TestTheOrganizationsMirrorWaitsBesideRepositories(t *testing.T) {
	checkRulings(t, map[string]ruling{
		"even empty ones":        {key: orgMirror, want: removal.Wait, says: "is final"},
		"not without any":        {key: orgMirror, given: facts{noRepositories}, want: removal.Now},
		"unless that is unknown": {key: orgMirror, given: facts{noRepositories, unread(model.RepositoryList)}, want: removal.Wait},
	})
}

func TestAQuotaWaitsBesideHandMadeNotifications(t *testing.T) {
	notified := func(in *input) { in.observed.QuotaNotifications = []quayclient.Notification{{Title: "full"}} }
	checkRulings(t, map[string]ruling{
		"one that was made by hand":            {key: quota, given: facts{notified}, want: removal.Wait, says: `such as "full"`},
		"not without any":                      {key: quota, want: removal.Now},
		"it is tried again if that is unknown": {key: quota, given: facts{unread(item.Notification("", ""))}, want: removal.Blocked, reason: retried},
		"not a declared one":                   {key: quota, given: facts{notified, spec("quayQuotaNotifications: [{title: full, event: quota_error, method: email}]")}, want: removal.Now},
		"not one that left the spec":           {key: quota, given: facts{notified, managed(item.Notification("", "full"))}, want: removal.Now},
	})
}

func TestAProxyCacheWaitsBesideImmutableTags(t *testing.T) {
	cache, stable := item.Key{Kind: api.KindProxyCache}, []quayclient.ImmutabilityPolicy{{TagPattern: "stable"}}
	ofAll, ofWeb := func(in *input) { in.observed.Immutability = stable }, func(in *input) { in.web().Immutability = stable }
	checkRulings(t, map[string]ruling{
		"by the organization's policy":         {key: cache, given: facts{tagged, ofAll}, want: removal.Wait, says: `repository "web" has immutable tags`},
		"by the repository's":                  {key: cache, given: facts{tagged, ofWeb}, want: removal.Wait},
		"by one that was not read":             {key: cache, given: facts{tagged, skipped(item.Scope(api.KindImmutabilityPolicy, "web"))}, want: removal.Wait},
		"in repositories that were not listed": {key: cache, given: facts{noRepositories, unread(model.RepositoryList), ofAll}, want: removal.Blocked, reason: api.ReasonProgressing},
		"not without a policy":                 {key: cache, given: facts{tagged}, want: removal.Now},
		"not without tags":                     {key: cache, given: facts{ofAll}, want: removal.Now},
	})
}

func TestAMirrorWaitsIfItsTagsWouldBePruned(t *testing.T) {
	const keep5, declared = "quayPrune: [{method: tags, value: 5}]\n", "quayRepositories: [{name: web}]\n"
	with := func(more ...fact) facts { return append(facts{mirrored("*"), tagged, spec(declared)}, more...) }
	checkRulings(t, map[string]ruling{
		"by a declared policy":                {key: webMirror, given: with(spec(keep5 + declared)), want: removal.Wait, says: "prune policies delete its tags"},
		"by the baseline's":                   {key: webMirror, given: with(baseline(keep5)), want: removal.Wait},
		"by one that was made by hand":        {key: webMirror, given: with(prunedBy("keep 5")), want: removal.Wait},
		"not by one that an exact list drops": {key: webMirror, given: with(prunedBy("keep 5"), spec(declared+"quayPrune: []")), want: removal.Now},
		"by one that a revert puts back":      {key: webMirror, given: with(prunedBy("keep 5"), managed(prune("", "keep 5"))), want: removal.Wait},
		"not without a policy":                {key: webMirror, given: with(), want: removal.Now},
		"not without tags":                    {key: webMirror, given: facts{mirrored("*"), spec(keep5 + declared)}, want: removal.Now},
		"not if they are pruned already":      {key: webMirror, given: with(baseline(keep5), inState(api.StateNormal)), want: removal.Now},
		"not if the spec decides the state":   {key: webMirror, given: with(spec(keep5 + "quayRepositories: [{name: web, repoState: READ_ONLY}]")), want: removal.Now},
		"not if the repository left the spec": {key: webMirror, given: with(spec(keep5)), want: removal.Now},
	})
}

func TestTheOrganizationsLastPrunePolicyWaitsIfItShelters(t *testing.T) {
	const own = "quayRepositories: [{name: web, prune: [{method: tags, value: 1}]}]\n"
	keep := func(count string) string { return "quayPrune: [{method: tags, value: " + count + "}]" }
	last, ofWeb := prune("", "keep 5"), prune("web", "keep 1")
	with := func(more ...fact) facts {
		return append(facts{prunedBy("keep 5"), managed(last), tagged, inState(api.StateReadOnly)}, more...)
	}
	inQuay := func(in *input) { in.web().Prune = []quayclient.PrunePolicy{item.PrunePolicyIn(ofWeb)} }
	checkRulings(t, map[string]ruling{
		"from a repository's declared policy":  {key: last, given: with(spec(own)), want: removal.Wait, says: `the prune policies of repository "web"`},
		"from one that was made by hand":       {key: last, given: with(inQuay), want: removal.Wait},
		"from a frozen one":                    {key: last, given: with(inQuay, managed(ofWeb), fated(web, item.FateFrozen)), want: removal.Wait},
		"not from one that goes too":           {key: last, given: with(inQuay, managed(ofWeb)), want: removal.Now},
		"not in the state NORMAL":              {key: last, given: with(spec(own), inState(api.StateNormal)), want: removal.Now},
		"while its successor waits":            {key: last, given: with(spec(own + keep("4"))), want: removal.Wait},
		"not beside one that need not":         {key: last, given: with(spec(own + keep("6"))), want: removal.Now},
		"nor beside such a baseline's":         {key: last, given: with(spec(own), baseline(keep("6"))), want: removal.Now},
		"nor beside one that was made by hand": {key: last, given: with(spec(own), prunedBy("keep 9")), want: removal.Now},
		"a repository's own never waits":       {key: ofWeb, given: with(spec(own)), want: removal.Now},
	})
}
