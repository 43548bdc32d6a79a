package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestWhatIsReadBeyondTheCore(t *testing.T) {
	const notified = "quayRepositories: [{name: web, notifications: [{title: news, event: repo_push, method: email, email: a@example.test}]}]"
	confirmed := steps{applied(repoWeb), inQuay(func(q *quaytest.Quay) error { return q.ConfirmEmail("acme", "web", "a@example.test") }), applied(notified), fated(webKey, item.FateFrozen)}
	for name, c := range map[string]struct {
		edit
		want lines
	}{
		"nothing more for access":              {edit{before: robotCI, after: robotCI + teamDevs + bobReadsWeb}, nil},
		"what has left the spec":               {edit{before: "quayImmutability: [{tagPattern: v1}]"}, lines{"immutability policy"}},
		"what goes with a quota":               {edit{before: quota("limit: 1Gi")}, lines{"notification", "quota"}},
		"what a robot that is to be kept has":  {edit{before: robotCI}, lines{"federation of robot ci", "mirror"}},
		"or one that Remove finds":             {edit{byHand: robotCI, after: underRemove}, lines{"federation of robot ci", "mirror"}},
		"what goes with a deleted robot":       {edit{before: robotCI, after: keepNoRobots}, lines{"mirror"}},
		"nothing of a frozen repository":       {edit{given: confirmed}, nil},
		"except what Remove must spare for it": {edit{given: confirmed, after: underRemove}, lines{"notification of repository web"}},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input(t)
			scopes := needs.Scopes(in.Desired, in.Inventory)
			maps.Copy(scopes, needs.ScopesAfterCore(in.Desired, in.Observed, in.Inventory))
			always := []item.Key{{Kind: api.KindPrunePolicy}, {Kind: api.KindApplication}}
			require.Subset(t, slices.Collect(maps.Keys(scopes)), always)
			maps.DeleteFunc(scopes, func(scope item.Key, _ bool) bool {
				return !model.IsRead(scope) || slices.Contains(always, scope)
			})
			assertLines(t, c.want, slices.Sorted(slices.Values(linesOf(slices.Collect(maps.Keys(scopes))))))
		})
	}
}

func TestWhichEditsHaveARepositoryReadAgain(t *testing.T) {
	declaration := func(c edit) string {
		in := c.input(t)
		return needs.Declarations(in.Desired, in.Observed, in.Inventory)("web")
	}
	for name, c := range map[string]struct {
		edit
		again bool
	}{
		"not another repository": {edit{after: "quayRepositories: [{name: web}, {name: api}]"}, false},
		"not a team's access":    {edit{after: repoWeb + teamDevs + ruled("{name: devs, type: team}") + byDefault("{name: devs, type: team}")}, false},
		"its own spec":           {edit{after: bobReadsWeb}, true},
		"a user's rule":          {edit{after: repoWeb + ruled(reads)}, true},
		"a user's default":       {edit{after: repoWeb + baseline + byDefault(reads)}, true},
		"Remove":                 {edit{after: repoWeb + underRemove}, true},
		"another resource":       {edit{given: steps{attached(webKey, "shop/web")}, after: repoWeb}, true},
		"a feature of Quay":      {edit{given: steps{turnedOff("AUTO_PRUNE")}, after: repoWeb}, true},
		"its records":            {edit{before: bobReadsWeb, after: repoWeb}, true},
		"a secret value": {
			edit{given: steps{desiring(func(d *model.Desired) {
				d.WriteOnly[item.Notification("web", "news")] = model.WriteOnly{Fingerprint: "new"}
			})}, after: repoWeb}, true,
		},
	} {
		assert.Equal(t, c.again, declaration(c.edit) != declaration(edit{after: repoWeb}), name)
	}
}
