package removal_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

func atMost(removals int) fact { return spec(fmt.Sprintf("safeguards: {maxRemovals: %d}", removals)) }

// requestsFor reads a list such as "aa portal!". A name is that of a team, unless it is listed here. With "!" its request loses something.
func requestsFor(names string) (requests []removal.Request) {
	others := map[string]item.Key{"ci": ci, "portal": portal, "mirror": webMirror, "prune": prune("", "keep 5")}
	for word := range strings.FieldsSeq(names) {
		name, loses := strings.CutSuffix(word, "!")
		key := cmp.Or(others[name], item.Team(name))
		request := removal.Request{Key: key, Counted: item.KindOf(key).Counted, Deleter: name == "prune"}
		if loses {
			request.Loses = name + " is lost"
		}
		requests = append(requests, request)
	}
	return requests
}

// step is one reconcile.
type step struct {
	given facts
	// asks and waits are as in requestsFor. blocked is to go, and makes no request.
	asks, blocked, waits string
	// approve sets the annotation to the code that the step before showed. It then stays.
	approve bool
	// crash saves the admission, and makes none of the changes.
	crash bool
}

func checkSteps(t *testing.T, usual fact, cases map[string][]step) {
	t.Helper()
	for name, steps := range cases {
		t.Run(name, func(t *testing.T) {
			in, shown := given(t, usual), ""
			for i, step := range steps {
				if in.with(step.given...); step.approve {
					in.desired.Approval = shown
				}
				leaving := map[item.Key]bool{}
				for _, request := range requestsFor(step.blocked) {
					leaving[request.Key] = true
				}
				policy := in.policy()
				admission := policy.Admit(requestsFor(step.asks), leaving)
				require.ElementsMatch(t, requestsFor(step.waits), admission.Waiting, "step %d", i)
				shown, in.managed.Safeguards = admission.Code, admission.Next
				for _, request := range requestsFor(step.asks) {
					if !step.crash && !policy.After(admission).Waits(request.Key) {
						policy.Done(&in.managed, request.Key)
					}
				}
			}
		})
	}
}

func after(wait time.Duration) facts { return facts{later(wait)} }

func TestRemovalsWaitUntilTheyAreFewOrApproved(t *testing.T) {
	two, approved := step{asks: "aa bb", waits: "aa bb"}, step{asks: "aa bb", approve: true}
	crashed, faulty := step{asks: "aa bb", approve: true, crash: true}, unread(item.Scope(api.KindMember, "devs"))
	checkSteps(t, atMost(1), map[string][]step{
		"as many as the limit go ahead":          {{asks: "aa"}},
		"one more makes all of them wait":        {two},
		"those of the last ten minutes count":    {{asks: "aa"}, {given: after(9 * time.Minute), asks: "bb", waits: "bb"}},
		"earlier ones do not":                    {{asks: "aa"}, {given: after(10 * time.Minute), asks: "bb"}},
		"a second try does not count again":      {{asks: "aa", crash: true}, {given: after(time.Hour), asks: "aa bb"}},
		"time alone approves nothing":            {{asks: "aa"}, {asks: "bb", waits: "bb"}, {given: after(week), asks: "bb", waits: "bb"}},
		"a revert ends the wait":                 {two, {}, {asks: "aa"}},
		"half a revert gives the rest some time": {two, {asks: "aa", waits: "aa"}, {given: after(29 * time.Second), asks: "aa", waits: "aa"}, {given: after(time.Second), asks: "aa"}},
		"the code approves, however late":        {two, {given: after(week), asks: "aa bb", approve: true}},
		"it does not cover a longer list":        {two, {asks: "aa bb cc", approve: true, waits: "aa bb cc"}},
		"it works once":                          {two, approved, {given: after(time.Hour), asks: "aa bb", waits: "aa bb"}, approved},
		"an approval survives a crash":           {two, crashed, {given: after(time.Hour), asks: "aa bb"}},
		"it does not cover what comes after":     {two, crashed, {asks: "aa bb cc", waits: "cc"}},
		"it lasts while something holds it up":   {two, crashed, {blocked: "aa bb"}, {asks: "aa bb"}},
		"it ends with a revert":                  {two, crashed, {}, two},
		"it ends once a robot is kept": {
			{asks: "aa ci", waits: "aa ci"}, {asks: "aa ci", approve: true, crash: true}, {given: facts{keptUntil(noon.Add(week))}, blocked: "ci"}, {asks: "ci", waits: "ci"},
		},
		"a fault starts no wait":       {{given: facts{faulty}, asks: "aa"}},
		"nor does it end one":          {two, {given: facts{faulty}, asks: "aa", waits: "aa"}, {given: after(time.Hour), asks: "aa", waits: "aa"}},
		"an approval outlasts a fault": {two, crashed, {given: facts{faulty}}, {asks: "aa bb"}},
	})
}

func TestALossWaitsWhateverTheLimit(t *testing.T) {
	app, approvedApp := step{asks: "portal!", waits: "portal!"}, step{asks: "portal!", approve: true, crash: true}
	remade := func(in *input) { in.observed.Applications[0].ClientID = "SECOND" }
	checkSteps(t, spec(""), map[string][]step{
		"the rest goes ahead":                   {{asks: "aa bb portal! prune!", waits: "portal! prune!"}},
		"one code approves all":                 {{asks: "portal! prune!", waits: "portal! prune!"}, {asks: "portal! prune!", approve: true}},
		"what does not wait is not in the code": {app, {asks: "aa portal!", approve: true}},
		"the approval survives a crash":         {app, approvedApp, {asks: "portal!"}},
		"it ends with the removal":              {app, {asks: "portal!", approve: true}, app},
		"it ends with a revert":                 {app, approvedApp, {}, app},
		"a code is for the very application":    {app, {given: facts{remade}, asks: "portal!", approve: true, waits: "portal!"}},
		"and so is an approval":                 {app, approvedApp, {given: facts{remade}, asks: "portal!", waits: "portal!"}},
		"a deleter is left to the inventory":    {{asks: "prune!", waits: "prune!"}, {asks: "prune!", approve: true, crash: true}, {asks: "prune!", waits: "prune!"}},
		"a prune policy does not count":         {{given: facts{atMost(1)}, asks: "aa prune!", waits: "prune!"}},
		"an application does":                   {{given: facts{atMost(1)}, asks: "aa portal!", waits: "aa portal!"}},
		"being few enough approves no loss":     {{given: facts{atMost(1)}, asks: "mirror", crash: true}, {asks: "mirror!", waits: "mirror!"}},
		"nor does a code that showed none":      {{given: facts{atMost(0)}, asks: "mirror", waits: "mirror"}, {asks: "mirror!", approve: true, waits: "mirror!"}},
		"a loss that has gone is not asked again": {
			{given: facts{atMost(0)}, asks: "mirror!", waits: "mirror!"}, {asks: "mirror!", approve: true, crash: true}, {asks: "mirror"},
		},
	})
}

func TestLooserSafeguardsApplyAfterTenQuietMinutes(t *testing.T) {
	dropped, minutes := step{given: facts{spec("")}}, func(n time.Duration) step { return step{given: after(n * time.Minute)} }
	waits, goes := step{asks: "aa bb", waits: "aa bb"}, step{asks: "aa bb"}
	checkSteps(t, atMost(1), map[string][]step{
		"not at once":                     {{}, dropped, minutes(9), waits},
		"but then":                        {{}, dropped, minutes(10), goes},
		"not while something waits":       {waits, {given: facts{spec(""), later(time.Hour)}, asks: "aa bb", waits: "aa bb"}, waits},
		"a removal starts the time again": {{}, dropped, {given: after(9 * time.Minute), asks: "cc"}, minutes(9), waits},
		"stricter ones apply at once":     {{}, {given: facts{atMost(0)}, asks: "aa", waits: "aa"}},
	})
}

func TestACodeIsForTheVeryRobot(t *testing.T) {
	remade := func(in *input) { in.observed.Robots["ci"].Created = noon }
	checkSteps(t, atMost(0), map[string][]step{
		"the same one": {{asks: "ci", waits: "ci"}, {asks: "ci", approve: true}},
		"a namesake":   {{asks: "ci", waits: "ci"}, {given: facts{remade}, asks: "ci", approve: true, waits: "ci"}},
	})
}

func TestAnApprovalThatAnEarlierReleaseStoredHolds(t *testing.T) {
	stored := func(in *input) { in.managed.Safeguards.Approved = []string{item.Digest(`robot "ci"`)[:12]} }
	checkSteps(t, atMost(0), map[string][]step{
		"until its removal is made": {{given: facts{stored}, asks: "ci", crash: true}, {asks: "ci"}, {asks: "ci", waits: "ci"}},
	})
}

func TestTheCodeIsTheSameHoweverACommitIsSplit(t *testing.T) {
	whole, split := given(t, atMost(1)), given(t, atMost(1))
	split.managed.Safeguards = split.policy().Admit(requestsFor("aa"), nil).Next
	code := whole.policy().Admit(requestsFor("aa bb portal!"), nil).Code
	assert.Regexp(t, "^[a-z]{10}$", code)
	assert.Equal(t, code, split.policy().Admit(requestsFor("portal! bb"), nil).Code)
}

func TestStatusStaysSmallHoweverManyAreApproved(t *testing.T) {
	var requests []removal.Request
	for i := range 3000 {
		requests = append(requests, removal.Request{Key: item.Team(fmt.Sprint("team", i)), Counted: true})
	}
	for name, c := range map[string]struct {
		given   fact
		more    string
		waiting int
	}{
		"the approval survives a crash":  {given: later(time.Hour)},
		"it covers no loss":              {given: later(time.Hour), more: "portal!", waiting: 1},
		"it ends with an edit":           {given: func(in *input) { in.desired.Revisions = map[item.Key]string{{}: "2"} }, waiting: 3000},
		"or with one of the connection":  {given: func(in *input) { in.desired.Connection.Generation++ }, waiting: 3000},
		"it ends with the last removal":  {given: func(in *input) { in.policy().AllDone(&in.managed) }, waiting: 3000},
		"or when none is asked any more": {given: func(in *input) { in.managed.Safeguards = in.policy().Admit(nil, nil).Next }, waiting: 3000},
	} {
		t.Run(name, func(t *testing.T) {
			in := given(t, atMost(5))
			in.desired.Approval = in.policy().Admit(requests, nil).Code
			admission := in.policy().Admit(requests, nil)
			require.Equal(t, 3000, admission.Approved)
			require.Len(t, admission.Next.Approved, 1)
			require.Len(t, admission.Next.Recent[0].Items, 1000)
			require.EqualValues(t, 2000, admission.Next.Recent[0].More)
			in.managed.Safeguards = admission.Next
			assert.Len(t, in.with(c.given).policy().Admit(append(requestsFor(c.more), requests...), nil).Waiting, c.waiting)
		})
	}
}

func TestRemovalsThatAreNotListedStillCount(t *testing.T) {
	recent := func(in *input) {
		in.managed.Safeguards.Recent = []api.RemovalBatch{{At: metav1.NewTime(noon), More: 4}}
	}
	checkSteps(t, atMost(5), map[string][]step{"up to the limit": {{given: facts{recent}, asks: "aa"}, {asks: "bb", waits: "bb"}}})
}

func TestOnlyTheLastHundredCodesAreKept(t *testing.T) {
	var used []string
	for i := range 150 {
		used = removal.UseCode(used, fmt.Sprintf("%010d", i))
	}
	require.Len(t, used, 100)
	assert.Equal(t, "0000000050", used[0])
	assert.Equal(t, used, removal.UseCode(used, "0000000099"), "a code is listed once")
	assert.Equal(t, used, removal.UseCode(used, strings.Repeat("long", 20)), "what is no code is not listed")
}

func TestAWaitSaysWhyAndHowToApprove(t *testing.T) {
	const final, long = "a revert could not undo this, so it waits: ", 300
	waited := func(in *input) { in.managed.Safeguards.WaitingSince = metav1.NewTime(noon) }
	for name, c := range map[string]struct {
		given      facts
		asks, want string
	}{
		"losses":        {nil, "portal! prune!", final + "portal is lost; prune is lost"},
		"too many":      {facts{atMost(1)}, "aa bb", "2 of the 2 removals of the last ten minutes wait, since safeguards.maxRemovals is 1"},
		"both":          {facts{atMost(0)}, "aa prune!", final + "prune is lost. Also, 1 of the 1 removals of the last ten minutes wait, since safeguards.maxRemovals is 0"},
		"half a revert": {facts{atMost(2), waited}, "aa bb", "2 removals still wait, and go ahead within 30s unless they are reverted too"},
		"a long list":   {nil, strings.Repeat("a", long) + "! " + strings.Repeat("b", long) + "! cc!", final + strings.Repeat("a", long) + " is lost; and 2 more"},
	} {
		t.Run(name, func(t *testing.T) {
			admission := given(t, c.given...).policy().Admit(requestsFor(c.asks), nil)
			shown := admission.Problem()
			require.NotNil(t, shown)
			assert.Equal(t, api.ReasonApprovalRequired, shown.Reason)
			assert.Equal(t, c.want, shown.Cause)
			assert.Contains(t, shown.Advice, api.ApproveAnnotation+"="+admission.Code)
			assert.NotContains(t, shown.Advice, "QuayConnection")
			admission.ConnectionCode = "code"
			assert.Contains(t, admission.Problem().Advice, "QuayConnection")
		})
	}
	assert.Nil(t, given(t).policy().Admit(requestsFor("aa"), nil).Problem())
}
