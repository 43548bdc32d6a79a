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
		"a new one over tags":                {change: keep5, given: facts{tagged}, waits: true},
		"where the tags are unknown":         {change: keep5, given: facts{unread(model.RepositoryList)}, waits: true},
		"a repository's over its tags":       {change: prune("web", "keep 5"), given: facts{tagged}, waits: true},
		"not without a live tag":             {change: keep5, given: facts{restorable, untagged}, waits: false},
		"not beside another's tags":          {change: prune("api", "keep 5"), given: facts{tagged}, waits: false},
		"not a higher count":                 {change: prune("", "keep 10"), given: facts{tagged, prunedBy("keep 9")}, waits: false},
		"a lower count":                      {change: prune("", "keep 9"), given: facts{tagged, prunedBy("keep 10")}, waits: true},
		"not a longer age":                   {change: prune("", "older than 1w"), given: facts{tagged, prunedBy("older than 6d")}, waits: false},
		"a shorter age":                      {change: prune("", "older than 1s"), given: facts{tagged, prunedBy("older than 1w")}, waits: true},
		"beside an age that cannot be read":  {change: prune("", "older than 9w"), given: facts{tagged, prunedBy("older than soon")}, waits: true},
		"another method":                     {change: prune("", "older than 1w"), given: facts{tagged, prunedBy("keep 5")}, waits: true},
		"a lost pattern":                     {change: keep5, given: facts{tagged, prunedBy("keep 5 matching ^pr-")}, waits: true},
		"a lost negation":                    {change: prune("", "keep 5 matching ^v"), given: facts{tagged, prunedBy("keep 5 not matching ^v")}, waits: true},
		"not the repair of drift":            {change: keep5, given: facts{tagged, managed(keep5)}, waits: false},
		"not a revert":                       {change: keep5, given: facts{tagged, former(keep5), later(week - time.Second)}, waits: false},
		"not a revert to something milder":   {change: prune("", "keep 6"), given: facts{tagged, former(keep5)}, waits: false},
		"a revert after seven days":          {change: keep5, given: facts{tagged, former(keep5), later(week)}, waits: true},
		"one that only a repository had had": {change: keep5, given: facts{tagged, former(prune("web", "keep 5"))}, waits: true},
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
		"nobody, until it is given":               {change: true, given: facts{tagged, offered, followed}, waits: true},
		"those without a policy when it is given": {change: true, given: facts{tagged, offered, followed, approved}, waits: false},
		"not one that is adopted later":           {change: true, given: facts{tagged, offered, approved}, waits: true},
		"nor in its next reconcile":               {change: true, given: facts{tagged, offered, approved, followed}, waits: true},
		"not one from another connection":         {change: true, given: facts{tagged, offered, followed, renamed, approved}, waits: true},
		"not for another baseline":                {change: true, given: facts{tagged, baseline("quayPrune: [{method: tags, value: 50}]"), followed, approved, offered}, waits: true},
		"not for an organization's own policy":    {change: false, given: facts{tagged, offered, followed, approved}, waits: true},
	})
}

func TestWhenARepositorysMirrorWaits(t *testing.T) {
	v1, both := []string{"v1"}, []string{"v1", "v2"}
	mirroring := item.Mirroring("web", source, v1)
	off, moved := func(in *input) { in.web().Mirror.Enabled = false }, func(in *input) { in.web().Mirror.ExternalReference += "10" }
	checkDeleters(t, func(_ *input, p *removal.Policy, tags []string) removal.Decision {
		return p.Mirror("web", source, tags)
	}, map[string]deleting[[]string]{
		"a new one over tags":          {change: v1, given: facts{tagged}, waits: true},
		"not without a live tag":       {change: v1, given: facts{restorable}, waits: false},
		"not the one that Quay has":    {change: v1, given: facts{tagged, mirrored("v1")}, waits: false},
		"not more tags":                {change: both, given: facts{tagged, mirrored("v1")}, waits: false},
		"fewer tags":                   {change: v1, given: facts{tagged, mirrored(both...)}, waits: true},
		"another source":               {change: v1, given: facts{tagged, mirrored("v1"), moved}, waits: true},
		"one that is switched on":      {change: v1, given: facts{tagged, mirrored("v1"), off}, waits: true},
		"one that its state resumes":   {change: v1, given: facts{tagged, mirrored("v1"), inState(api.StateNormal)}, waits: true},
		"not a revert":                 {change: v1, given: facts{tagged, former(mirroring)}, waits: false},
		"a revert after a push":        {change: v1, given: facts{tagged, former(mirroring), pushedSince}, waits: true},
		"if a wider mirror has pushed": {change: v1, given: facts{tagged, former(mirroring), mirrored(both...), pushedSince}, waits: true},
		"not before it has":            {change: v1, given: facts{tagged, former(mirroring), mirrored(both...)}, waits: false},
		"not the repair of drift":      {change: v1, given: facts{tagged, recorded(mirroring, inventory.Record{LastPush: 100})}, waits: false},
		"that repair after a push":     {change: v1, given: facts{tagged, recorded(mirroring, inventory.Record{LastPush: 100}), pushedSince}, waits: true},
	})
}

func TestWhenTheOrganizationsMirrorWaits(t *testing.T) {
	const same, other = "https://registry.example.test/upstream", "https://registry.example.test/elsewhere"
	checkDeleters(t, func(_ *input, p *removal.Policy, source string) removal.Decision { return p.OrganizationMirror(source) }, map[string]deleting[string]{
		"another source over tags":                 {change: other, given: facts{tagged, organizationMirrored}, waits: true},
		"not the same source":                      {change: same, given: facts{tagged, organizationMirrored}, waits: false},
		"not without tags":                         {change: other, given: facts{organizationMirrored}, waits: false},
		"not a revert":                             {change: other, given: facts{tagged, organizationMirrored, former(item.Mirroring("", other, nil)), pushedSince}, waits: false},
		"not a new one, which Quay refuses anyway": {change: other, given: facts{tagged}, waits: false},
	})
}

func TestWhenATagExpirationWaits(t *testing.T) {
	checkDeleters(t, func(_ *input, p *removal.Policy, want api.Duration) removal.Decision {
		return p.TagExpiration(want.Seconds())
	}, map[string]deleting[api.Duration]{
		"a shorter one over tags":       {change: "1w", given: facts{tagged}, waits: true},
		"over deleted tags":             {change: "1w", given: facts{restorable}, waits: true},
		"over images without a tag":     {change: "0s", given: facts{untagged}, waits: true},
		"not without images":            {change: "1s", given: nil, waits: false},
		"not a longer one":              {change: "4w", given: facts{tagged}, waits: false},
		"not a revert":                  {change: "1h", given: facts{tagged, former(item.TagExpiration(3600))}, waits: false},
		"one below what was there then": {change: "1s", given: facts{tagged, former(item.TagExpiration(3600))}, waits: true},
	})
}

func TestWhenTheNormalStateWaits(t *testing.T) {
	checkDeleters(t, func(_ *input, p *removal.Policy, repo string) removal.Decision { return p.NormalState(repo) }, map[string]deleting[string]{
		"over tags that would be pruned": {change: "web", given: facts{tagged, prunedBy("keep 5")}, waits: true},
		"not without a policy":           {change: "web", given: facts{tagged}, waits: false},
		"not without tags":               {change: "web", given: facts{prunedBy("keep 5")}, waits: false},
		"not a revert":                   {change: "web", given: facts{tagged, prunedBy("keep 5"), former(item.NormalState("web"))}, waits: false},
		"another repository's revert":    {change: "web", given: facts{tagged, prunedBy("keep 5"), former(item.NormalState("api"))}, waits: true},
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
