package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// calledBob has the directory say that Bob.Smith's account is bob.
var calledBob = desiring(func(d *model.Desired) { d.UseAccounts(item.Accounts{"Bob.Smith": "bob"}) })

func TestWhoIsAboutToGetAccess(t *testing.T) {
	const toBob = "{title: news, event: quota_error, method: quay_notification, target: {kind: user, name: bob}}"
	all := devs("members: [bob]") + byDefault("{name: bob, creator: alice}") + bobReadsWeb + ruled(reads) + "quayQuotaNotifications: [" + toBob + "]"
	const rule = "bob: repository rule user/bob read on *"
	for name, c := range map[string]struct {
		edit
		want lines
	}{
		"nobody who has it":           {edit{before: all, after: all}, nil},
		"a member":                    {edit{after: robotCI + devs("members: [admin, bob, acme+ci]")}, lines{"bob: member bob of team devs"}},
		"not a denied one":            {edit{given: steps{denying("bob")}, after: devs("members: [bob]")}, nil},
		"a higher role":               {edit{before: bobReadsWeb, after: bobWritesWeb}, lines{"bob: " + bobsGrant}},
		"a higher default":            {edit{before: byDefault(reads), after: byDefault(writes)}, lines{"bob: default permission user/bob"}},
		"a rule, on a new repository": {edit{before: ruled(reads), after: ruled(reads) + repoWeb}, lines{rule}},
		"or on one that a push made":  {edit{before: ruled(reads), byHand: repoWeb, after: ruled(reads)}, lines{rule}},
		"not on a frozen one":         {edit{byHand: repoWeb, given: steps{fated(webKey, item.FateFrozen)}, after: ruled(reads)}, nil},
		"by the name in the spec":     {edit{given: steps{calledBob}, after: devs("members: [Bob.Smith]")}, lines{"Bob.Smith: member bob of team devs"}},
		"one whose account another name stands for": {
			edit{before: devs("members: [bob]"), given: steps{calledBob}, after: devs("members: [bob, Bob.Smith]")}, lines{"bob: member bob of team devs"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input(t)
			var got []string
			for person, keys := range needs.Newcomers(in.Desired, in.Observed) {
				got = append(got, person+": "+strings.Join(linesOf(keys), ", "))
			}
			assertLines(t, c.want, got)
		})
	}
}

func TestPeopleFromADirectory(t *testing.T) {
	const twice = ": two entries name this user..."
	unanswered := func(key item.Key) steps {
		return steps{pretending(func(in *plan.Input) {
			in.Unidentified = plan.Unidentified{
				Problems: map[item.Key]*problem.Problem{key: problem.Stall(api.ReasonPartiallyApplied, "no answer")}, Unanswered: map[item.Key]item.Key{item.Scope(key.Kind, key.Of): key},
			}
		})}
	}
	carol := item.GranteeOf("acme", "carol")
	checkEdits(t, map[string]edit{
		"two spellings are one member": {before: teamDevs, given: steps{calledBob}, after: devs("members: [bob, Bob.Smith]"), want: lines{"add member bob of team devs"}},
		"of two grants, the first applies": {
			before: bobReadsWeb, given: steps{calledBob}, after: web("perms: [" + reads + ", {name: Bob.Smith, role: admin}]"), want: lines{"Conflict: " + bobsGrant + twice},
		},
		"of two defaults too": {
			before: byDefault(reads), given: steps{calledBob}, after: byDefault(reads + ", {name: Bob.Smith, role: admin}"), want: lines{"Conflict: default permission user/bob" + twice},
		},
		"a name in doubt gets nothing, and may be the one who leaves": {
			before: devs("members: [bob]"), given: unanswered(item.Member("devs", "carol")), after: devs("members: [carol]"),
			want: lines{"remove member bob of team devs after member carol of team devs", "PartiallyApplied: member carol of team devs: no answer"},
		},
		"the same holds for a rule": {
			before: repoWeb + ruled(reads), given: unanswered(item.Rule(carol, api.RoleRead, "*")), after: repoWeb + ruled("{name: carol}"),
			want: lines{"remove " + bobsGrant + " (read) after repository rule user/carol read on *", "PartiallyApplied: repository rule user/carol read on *: no answer"},
		},
	})
}

func TestHowLongAnAccountIsRemembered(t *testing.T) {
	named := devs("members: [Bob.Smith]")
	for name, c := range map[string]struct {
		edit
		want string
	}{
		"while a spec names the person": {edit{after: named}, "bob"},
		"while a resource is refused":   {edit{given: steps{fated(devsKey, item.FateFrozen)}}, "bob"},
		"no longer":                     {edit{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.given = append(steps{calledBob, applied(named)}, c.given...)
			assert.Equal(t, c.want, plan.Build(c.input(t)).Intent.Accounts["Bob.Smith"])
		})
	}
}
