package removal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// deleting is a change that has Quay delete images, and whether it needs approval.
type deleting[T any] struct {
	change T
	given  facts
	waits  bool
}

func checkDeleters[T any](t *testing.T, decide func(*input, *removal.Policy, T) removal.Decision, cases map[string]deleting[T]) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			in := given(t, c.given...)
			decision := decide(in, in.policy().After(removal.Admission{}), c.change)
			assert.Equal(t, map[bool]removal.Verdict{true: removal.Wait, false: removal.Now}[c.waits], decision.Verdict)
			assert.Equal(t, c.waits, decision.Loses != "", "it says what would be lost")
		})
	}
}

// former has an item's last day in force be noon. The mirror's newest tag is then the one that tagged makes.
func former(key item.Key) fact {
	return func(in *input) { in.managed.Former[key] = inventory.Former{Until: noon.Add(week), LastPush: 100} }
}

func pushedSince(in *input) { in.web().LastPush++ }

func TestWhenAPrunePolicyWaits(t *testing.T) {
	keep5 := prune("", "keep 5")
	checkDeleters(t, func(in *input, p *removal.Policy, key item.Key) removal.Decision {
		return p.PrunePolicy(key, in.observed.Prune, false)
	}, map[string]deleting[item.Key]{
		"a new one over tags":                {keep5, facts{tagged}, true},
		"where the tags are unknown":         {keep5, facts{unread(model.RepositoryList)}, true},
		"a repository's over its tags":       {prune("web", "keep 5"), facts{tagged}, true},
		"not without a live tag":             {keep5, facts{restorable, untagged}, false},
		"not beside another's tags":          {prune("api", "keep 5"), facts{tagged}, false},
		"not a higher count":                 {prune("", "keep 10"), facts{tagged, prunedBy("keep 9")}, false},
		"a lower count":                      {prune("", "keep 9"), facts{tagged, prunedBy("keep 10")}, true},
		"not a longer age":                   {prune("", "older than 1w"), facts{tagged, prunedBy("older than 6d")}, false},
		"a shorter age":                      {prune("", "older than 1s"), facts{tagged, prunedBy("older than 1w")}, true},
		"beside an age that cannot be read":  {prune("", "older than 9w"), facts{tagged, prunedBy("older than soon")}, true},
		"another method":                     {prune("", "older than 1w"), facts{tagged, prunedBy("keep 5")}, true},
		"a lost pattern":                     {keep5, facts{tagged, prunedBy("keep 5 matching ^pr-")}, true},
		"a lost negation":                    {prune("", "keep 5 matching ^v"), facts{tagged, prunedBy("keep 5 not matching ^v")}, true},
		"not the repair of drift":            {keep5, facts{tagged, managed(keep5)}, false},
		"not a revert":                       {keep5, facts{tagged, former(keep5), later(week - time.Second)}, false},
		"not a revert to something milder":   {prune("", "keep 6"), facts{tagged, former(keep5)}, false},
		"a revert after seven days":          {keep5, facts{tagged, former(keep5), later(week)}, true},
		"one that only a repository had had": {keep5, facts{tagged, former(prune("web", "keep 5"))}, true},
	})
}

func TestWhomAConnectionsApprovalCovers(t *testing.T) {
	offered := baseline("quayPrune: [{method: tags, value: 5}]")
	followed := func(in *input) { in.managed.Following = in.policy().Following() }
	approved := func(in *input) { in.desired.Connection.Approval = in.policy().ConnectionCode() }
	renamed := func(in *input) { in.desired.Connection.Name = "other" }
	checkDeleters(t, func(_ *input, p *removal.Policy, ofBaseline bool) removal.Decision {
		return p.PrunePolicy(prune("", "keep 5"), nil, ofBaseline)
	}, map[string]deleting[bool]{
		"nobody, until it is given":               {true, facts{tagged, offered, followed}, true},
		"those without a policy when it is given": {true, facts{tagged, offered, followed, approved}, false},
		"not one that is adopted later":           {true, facts{tagged, offered, approved}, true},
		"nor in its next reconcile":               {true, facts{tagged, offered, approved, followed}, true},
		"not one from another connection":         {true, facts{tagged, offered, followed, renamed, approved}, true},
		"not for another baseline":                {true, facts{tagged, baseline("quayPrune: [{method: tags, value: 50}]"), followed, approved, offered}, true},
		"not for an organization's own policy":    {false, facts{tagged, offered, followed, approved}, true},
	})
}

func TestWhenARepositorysMirrorWaits(t *testing.T) {
	v1, both := []string{"v1"}, []string{"v1", "v2"}
	mirroring := item.Mirroring("web", source, v1)
	off, moved := func(in *input) { in.web().Mirror.Enabled = false }, func(in *input) { in.web().Mirror.ExternalReference += "10" }
	checkDeleters(t, func(_ *input, p *removal.Policy, tags []string) removal.Decision {
		return p.Mirror("web", source, tags)
	}, map[string]deleting[[]string]{
		"a new one over tags":          {v1, facts{tagged}, true},
		"not without a live tag":       {v1, facts{restorable}, false},
		"not the one that Quay has":    {v1, facts{tagged, mirrored("v1")}, false},
		"not more tags":                {both, facts{tagged, mirrored("v1")}, false},
		"fewer tags":                   {v1, facts{tagged, mirrored(both...)}, true},
		"another source":               {v1, facts{tagged, mirrored("v1"), moved}, true},
		"one that is switched on":      {v1, facts{tagged, mirrored("v1"), off}, true},
		"one that its state resumes":   {v1, facts{tagged, mirrored("v1"), inState(api.StateNormal)}, true},
		"not a revert":                 {v1, facts{tagged, former(mirroring)}, false},
		"a revert after a push":        {v1, facts{tagged, former(mirroring), pushedSince}, true},
		"if a wider mirror has pushed": {v1, facts{tagged, former(mirroring), mirrored(both...), pushedSince}, true},
		"not before it has":            {v1, facts{tagged, former(mirroring), mirrored(both...)}, false},
		"not the repair of drift":      {v1, facts{tagged, recorded(mirroring, inventory.Record{LastPush: 100})}, false},
		"that repair after a push":     {v1, facts{tagged, recorded(mirroring, inventory.Record{LastPush: 100}), pushedSince}, true},
	})
}

func TestWhenTheOrganizationsMirrorWaits(t *testing.T) {
	const same, other = "https://registry.example.test/upstream", "https://registry.example.test/elsewhere"
	checkDeleters(t, func(_ *input, p *removal.Policy, source string) removal.Decision { return p.OrganizationMirror(source) }, map[string]deleting[string]{
		"another source over tags":                 {other, facts{tagged, organizationMirrored}, true},
		"not the same source":                      {same, facts{tagged, organizationMirrored}, false},
		"not without tags":                         {other, facts{organizationMirrored}, false},
		"not a revert":                             {other, facts{tagged, organizationMirrored, former(item.Mirroring("", other, nil)), pushedSince}, false},
		"not a new one, which Quay refuses anyway": {other, facts{tagged}, false},
	})
}

func TestWhenATagExpirationWaits(t *testing.T) {
	checkDeleters(t, func(_ *input, p *removal.Policy, want api.Duration) removal.Decision {
		return p.TagExpiration(want.Seconds())
	}, map[string]deleting[api.Duration]{
		"a shorter one over tags":       {"1w", facts{tagged}, true},
		"over deleted tags":             {"1w", facts{restorable}, true},
		"over images without a tag":     {"0s", facts{untagged}, true},
		"not without images":            {"1s", nil, false},
		"not a longer one":              {"4w", facts{tagged}, false},
		"not a revert":                  {"1h", facts{tagged, former(item.TagExpiration(3600))}, false},
		"one below what was there then": {"1s", facts{tagged, former(item.TagExpiration(3600))}, true},
	})
}

func TestWhenTheNormalStateWaits(t *testing.T) {
	checkDeleters(t, func(_ *input, p *removal.Policy, repo string) removal.Decision { return p.NormalState(repo) }, map[string]deleting[string]{
		"over tags that would be pruned": {"web", facts{tagged, prunedBy("keep 5")}, true},
		"not without a policy":           {"web", facts{tagged}, false},
		"not without tags":               {"web", facts{prunedBy("keep 5")}, false},
		"not a revert":                   {"web", facts{tagged, prunedBy("keep 5"), former(item.NormalState("web"))}, false},
		"another repository's revert":    {"web", facts{tagged, prunedBy("keep 5"), former(item.NormalState("api"))}, true},
	})
}

func TestWhatIsRememberedForARevert(t *testing.T) {
	keep5, mirroring := prune("", "keep 5"), item.Mirroring("web", source, nil)
	type remembered = map[item.Key]inventory.Former
	for name, c := range map[string]struct {
		given facts
		stays bool
		want  remembered
	}{
		"what deleted images, for seven days": {given: facts{managed(keep5, devs)}, want: remembered{keep5: {Until: noon.Add(week)}}},
		"not what stays in force":             {given: facts{managed(keep5), former(mirroring)}, stays: true, want: remembered{}},
		"its date does not move":              {given: facts{former(keep5), later(time.Hour)}, want: remembered{keep5: {Until: noon.Add(week), LastPush: 100}}},
		"not past that date":                  {given: facts{former(keep5), later(week)}, want: remembered{}},
		"a mirror with its newest tag":        {given: facts{managed(mirroring), mirrored("*"), tagged}, want: remembered{mirroring: {Until: noon.Add(week), LastPush: 100}}},
		"not a mirror after a push":           {given: facts{former(mirroring), tagged, pushedSince}, want: remembered{}},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, given(t, c.given...).policy().Remember(func(item.Key) bool { return c.stays }))
		})
	}
}

func TestOnlyTheNewestAreRememberedOfVeryMany(t *testing.T) {
	in := given(t, later(time.Hour), managed(prune("web", "keep 1")))
	for i := range 6000 {
		in.with(former(prune(fmt.Sprint("app", i), "keep 5")))
	}
	remembered := in.policy().Remember(func(item.Key) bool { return false })
	assert.Len(t, remembered, 5000)
	assert.NotZero(t, remembered[prune("web", "keep 1")])
}
