package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/damage"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// The tags are in the order of their pushes. The old ones are two days old.
var oldTags, newTags = strings.Fields("v1 pr-1 prod V2 pr-2 v2-rc"), strings.Fields("v3 pr-3 latest")

func keep(count int, pattern string) string {
	return fmt.Sprintf("{method: tags, value: %d%s}", count, selecting(pattern))
}

func keepADay(pattern string) string { return "{method: date, value: 1d" + selecting(pattern) + "}" }

// selecting takes a leading "!" for the tags that do not match.
func selecting(pattern string) string {
	if pattern == "" {
		return ""
	}
	pattern, negated := strings.CutPrefix(pattern, "!")
	return fmt.Sprintf(", tagPattern: '%s', tagPatternMatches: %t", pattern, !negated)
}

func web(fields string) string { return "quayRepositories: [{name: web, " + fields + "}]" }

func ownPolicies(policies ...string) string {
	return web("prune: [" + strings.Join(policies, ", ") + "]")
}

// pruneCase has what the pruner of Quay 3.18.0 deletes, newest first. No spec knows of what byHand puts in force.
type pruneCase struct{ byHand, spec, deleted, uncertain string }

var pruneCases = map[string]pruneCase{
	"a count":                        {spec: ownPolicies(keep(6, "")), deleted: "prod pr-1 v1"},
	"a count that keeps all":         {spec: ownPolicies(keep(9, ""))},
	"a pattern matches anywhere":     {spec: ownPolicies(keep(1, "r")), deleted: "v2-rc pr-2 prod pr-1"},
	"case matters":                   {spec: ownPolicies(keep(1, "^v")), deleted: "v2-rc v1"},
	"case does not matter":           {spec: ownPolicies(keep(1, "(?i)^v")), deleted: "v2-rc V2 v1"},
	"the tags that do not match":     {spec: ownPolicies(keep(2, "!^pr")), deleted: "v2-rc V2 v1"},
	"a lookahead":                    {spec: ownPolicies(keep(1, "^(?!pr|latest)")), deleted: "v2-rc V2 v1"},
	"a lookbehind":                   {spec: ownPolicies(keep(1, `(?<!-)\d$`)), deleted: "V2 v1"},
	"a class":                        {spec: ownPolicies(keepADay("^[[:lower:]]+[[:digit:]]{1,2}$")), deleted: "v1"},
	"the end of a word":              {spec: ownPolicies(keepADay(`pr\M`)), deleted: "pr-2 pr-1"},
	"the start of a word":            {spec: ownPolicies(keepADay(`\m\d\y`)), deleted: "pr-2 pr-1"},
	"an age":                         {spec: ownPolicies(keepADay("!^v1$")), deleted: "v2-rc pr-2 V2 prod pr-1"},
	"the age comes first":            {spec: ownPolicies(keep(6, ""), keepADay("^pr-")), deleted: "pr-2 pr-1 v1"},
	"counts of different tags":       {spec: ownPolicies(keep(1, "^pr-"), keep(2, "^v")), deleted: "pr-2 pr-1 v1"},
	"counts of the same tags":        {spec: ownPolicies(keep(7, ""), keep(5, "")), deleted: "V2 prod pr-1 v1"},
	"counts whose order matters":     {spec: ownPolicies(keep(6, ""), keep(1, "^pr-")), deleted: "pr-2 pr-1 v1", uncertain: "prod"},
	"the organization's":             {spec: "quayPrune: [" + keep(7, "") + "]", deleted: "pr-1 v1"},
	"the organization's count first": {spec: "quayPrune: [" + keep(1, "^pr-") + "], " + ownPolicies(keep(6, "")), deleted: "pr-2 pr-1 v1"},
	"the repository's count last":    {spec: "quayPrune: [" + keep(6, "") + "], " + ownPolicies(keep(1, "^pr-")), deleted: "pr-2 prod pr-1 v1"},
	"the repository's age first":     {spec: "quayPrune: [" + keep(6, "") + "], " + ownPolicies(keepADay("^pr-")), deleted: "pr-2 pr-1 v1"},
	"beside the organization's":      {byHand: "quayPrune: [" + keep(1, "^pr-") + "]", spec: ownPolicies(keep(5, "")), deleted: "pr-2 prod pr-1 v1"},
	"beside the repository's":        {byHand: ownPolicies(keep(1, "^v")), spec: "quayPrune: [" + keep(1, "^pr-") + "]", deleted: "v2-rc pr-2 pr-1 v1"},
	"in place of a harsher one":      {byHand: ownPolicies(keep(1, "")), spec: ownPolicies(keep(8, "")), deleted: "v1"},
	"immutable tags do not count":    {byHand: web("immutability: [{tagPattern: 'v.*'}]"), spec: ownPolicies(keep(4, "")), deleted: "prod pr-1"},
	"tags that become immutable":     {spec: "quayImmutability: [{tagPattern: 'v\\d|prod'}], " + ownPolicies(keepADay("")), deleted: "v2-rc pr-2 V2 pr-1"},
	"all others become immutable":    {spec: web("immutability: [{tagPattern: 'pr-.*', tagPatternMatches: false}], prune: [" + keep(1, "") + "]"), deleted: "pr-2 pr-1"},
	"a read-only repository":         {byHand: web("repoState: READ_ONLY"), spec: "quayPrune: [" + keep(1, "") + "]"},
	"one that has its own policy":    {byHand: web("repoState: READ_ONLY"), spec: ownPolicies(keep(1, ""))},
	"one that becomes read-only":     {spec: "quayPrune: [" + keep(1, "") + "], " + web("repoState: READ_ONLY")},
	"one that takes pushes again":    {byHand: "quayPrune: [" + keep(8, "") + "], " + web("repoState: READ_ONLY"), spec: web("repoState: NORMAL"), deleted: "v1"},
	"one whose own policy wakes":     {byHand: web("repoState: READ_ONLY, prune: [" + keep(8, "") + "]"), spec: web("repoState: NORMAL"), deleted: "v1"},
}

// withTags returns a world whose repository web has the old and the new tags, and has had a spec that is now forgotten.
func withTags(t tester, spec string) *world {
	w := newWorld(t, quaytest.Options{Now: func() time.Time { return time.Now().Add(-48 * time.Hour) }})
	w.apply(organization(spec))
	if !strings.Contains(spec, "web") {
		require.NoError(t, w.byHand.CreateRepository(t.Context(), "acme", "web", "", false))
	}
	w.push("web", oldTags...)
	w.quay.Advance(48 * time.Hour)
	w.push("web", newTags...)
	return w
}

func (w *world) push(repo string, tags ...string) {
	for _, tag := range tags {
		require.NoError(w.t, w.quay.PushTag("acme", repo, tag))
	}
}

func (w *world) planTags(spec string, args ...string) outcome {
	return w.run(organization(spec), append([]string{"plan", "-f", "-", "-n", "team", "--owner-id", "prod"}, args...)...)
}

// lossOfWeb is the zero Loss if the plan does not mention the repository's tags.
func (w *world) lossOfWeb(spec string) (loss damage.Loss) {
	_, report := w.planJSON(organization(spec), "-n", "team", "--owner-id", "prod")
	require.Empty(w.t, report.Errors)
	if len(report.Tags) > 0 {
		require.Len(w.t, report.Tags, 1)
		loss = report.Tags[0]
	}
	return loss
}

func TestPlanNamesTheTagsThatThePrunerWouldDelete(t *testing.T) {
	for name, c := range pruneCases {
		t.Run(name, func(t *testing.T) {
			loss := withTags(t, c.byHand).lossOfWeb(c.spec)
			assert.Equal(t, c.deleted, strings.Join(loss.Deleted.First, " "))
			assert.Equal(t, len(strings.Fields(c.deleted)), loss.Deleted.Count)
			assert.Equal(t, c.uncertain, strings.Join(loss.Uncertain.First, " "))
			assert.Equal(t, c.uncertain != "", loss.Unknown != "", loss.Unknown)
		})
	}
}

func TestThePrunerDeletesWhatThePlanSaysInWhateverOrderItRuns(t *testing.T) {
	policy := rapid.Custom(func(t *rapid.T) quayclient.PrunePolicy {
		policy := quayclient.PrunePolicy{Method: quayclient.PruneByAge, Value: "1d", TagPattern: rapid.SampledFrom([]string{"^pr", "^v", `\d$`, "-"}).Draw(t, "pattern")}
		if count := rapid.IntRange(0, 6).Draw(t, "count"); count > 0 {
			policy.Method, policy.Value = quayclient.PruneByTagCount, fmt.Sprint(count)
		}
		policy.TagPatternMatches = rapid.Bool().Draw(t, "matches")
		return policy
	})
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		w := withTags(t, "")
		for _, own := range rapid.SliceOfNDistinct(policy, 0, 3, rapid.ID).Draw(t, "own") {
			require.NoError(t, failure(w.byHand.CreatePrunePolicy(t.Context(), "acme", "web", own)))
		}
		count := rapid.IntRange(4, 9).Draw(t, "keep")
		loss := w.lossOfWeb("quayPrune: [" + keep(count, "") + "]")

		require.NoError(t, failure(w.byHand.CreatePrunePolicy(t.Context(), "acme", "", quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: fmt.Sprint(count)})))
		require.NoError(t, w.quay.RunPruner("acme"))
		left, err := w.byHand.ListTags(t.Context(), "acme", "web")
		require.NoError(t, err)
		assert.LessOrEqual(t, loss.Deleted.Count, loss.Live-len(left))
		assert.GreaterOrEqual(t, loss.Deleted.Count+loss.Uncertain.Count, loss.Live-len(left))
		assert.False(t, slices.ContainsFunc(left, func(tag quayclient.Tag) bool { return slices.Contains(loss.Deleted.First, tag.Name) }))
	})
}

func mirrored(fields string) string {
	return "quayRobots: [{name: bot}], " + web("mirror: {robot: bot, source: docker.io/library/web, "+fields+"}")
}

func TestPlanShowsWhatAMirrorWouldDeleteInEachFormat(t *testing.T) {
	w, spec := withTags(t, ""), mirrored("tags: ['v[!3]*', latest]")
	const (
		known = "tags: acme/web loses 6 of 9 tags: pr-3, v3, pr-2, V2, prod and 1 more\n"
		why   = "the mirror deletes those that docker.io/library/web lacks and replaces the others, and this plan does not contact that source"
		open  = "tags: cannot tell for 3 tags of acme/web (latest, v2-rc, v1): " + why + "\n"
		total = "Quay would delete 6 tags now, and 3 more may go.\n"
	)
	text, markdown := w.planTags(spec).stdout, w.planTags(spec, "-o", "markdown").stdout
	assert.Contains(t, text, "\n  "+known+"  "+open+"  why: ")
	assert.Contains(t, text, " to remove. "+total)
	assert.Contains(t, markdown, "\n- "+known+"- "+open)
	assert.Contains(t, markdown, " to remove. "+total)
	assert.Contains(t, strings.Join(strings.Fields(w.planTags(spec, "-o", "json").stdout), " "), `"tags": { "deleted": 6, "uncertain": 3, "uncountedRepositories": 0 }`)
	assert.Equal(t, damage.Loss{
		Repository: "web", Live: 9, Unknown: why,
		Deleted: damage.Tags{Count: 6, First: strings.Fields("pr-3 v3 pr-2 V2 prod")}, Uncertain: damage.Tags{Count: 3, First: strings.Fields("latest v2-rc v1")},
	}, w.lossOfWeb(spec))
}

func TestAnOrganizationsMirrorDeletesNoTagButMayReplaceEach(t *testing.T) {
	mirror := func(namespace string) string {
		return "quayRobots: [{name: bot}], quayMirror: {type: quay, url: 'https://quay.example.com', robot: bot, namespace: " + namespace + "}"
	}
	w := newWorld(t, quaytest.Options{})
	w.apply(organization(mirror("old")))
	require.NoError(t, w.quay.Push("admin", "acme", "web", "v1"))
	loss := w.lossOfWeb(mirror("new"))
	assert.Zero(t, loss.Deleted)
	assert.Equal(t, damage.Tags{Count: 1, First: []string{"v1"}}, loss.Uncertain)
	assert.Contains(t, loss.Unknown, "https://quay.example.com/new/web")
}

func TestPlanReadsTagsOnlyWhereItsChangesPutThemAtRisk(t *testing.T) {
	for name, c := range map[string]struct {
		before, spec string
		pages        int
	}{
		"another change":           {ownPolicies(keep(1, "")), "quayTeams: [{name: devs}], " + ownPolicies(keep(1, "")), 0},
		"a dropped policy":         {ownPolicies(keep(1, "")), ownPolicies(), 0},
		"a repository's policy":    {"", ownPolicies(keep(1, "")), 1},
		"an organization's policy": {"", "quayPrune: [" + keep(1, "") + "]", 1 + 3},
		"a mirror's interval":      {mirrored("tags: [v1]"), mirrored("tags: [v1], interval: 1h"), 0},
		"a wider mirror":           {mirrored("tags: [v1]"), mirrored("tags: [v1, v2]"), 0},
		"a narrower mirror":        {mirrored("tags: [v1, v2]"), mirrored("tags: [v1]"), 1},
		"a resumed mirror":         {mirrored("tags: [v1], enabled: false"), mirrored("tags: [v1]"), 1},
		"a mirror that is off":     {"", mirrored("tags: [v1], enabled: false"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := withTags(t, c.before)
			require.NoError(t, w.byHand.CreateRepository(t.Context(), "acme", "empty", "", false))
			for i := range 250 {
				require.NoError(t, w.quay.Push("admin", "acme", "big", fmt.Sprint("v", i)))
			}
			out := w.planTags(c.spec)
			assert.Equal(t, 1, out.status, out.stdout)
			pages := slices.DeleteFunc(w.quay.Requests(), func(r quaytest.Request) bool { return !strings.Contains(r.Path, "/tag/") })
			assert.Len(t, pages, c.pages)
			assert.Equal(t, c.pages > 0, strings.Contains(out.stdout, "tags: "), out.stdout)
			assert.Equal(t, c.pages > 1, strings.Contains(out.stdout, "tags: acme/big loses 249 of 250 tags: v248, v247, v246, v245, v244 and 244 more\n  tags: acme/web "))
		})
	}
}

func TestPlanSaysWhereItCannotCountTags(t *testing.T) {
	w := withTags(t, "")
	require.NoError(t, failure(w.byHand.CreatePrunePolicy(t.Context(), "acme", "", quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "1", TagPattern: `v1\b`})))
	out := w.planTags(ownPolicies(keep(1, "")))
	assert.Contains(t, out.stdout, "tags: cannot tell for acme/web: only Quay can tell what it makes of prune policy")
	assert.Contains(t, out.stdout, "Quay would delete 0 tags now, not counting 1 of the repositories.")

	w = withTags(t, "")
	w.quay.Inject(quaytest.Fault{Path: "*/tag/", Kind: quaytest.FailBefore, Times: quaytest.Always})
	out = w.planTags(ownPolicies(keep(1, "")))
	assert.Equal(t, 1, out.status)
	assert.Contains(t, out.stdout, "tags: cannot tell for acme/web: its tags could not be read: ")
}

func TestTagNamesStayText(t *testing.T) {
	w := withTags(t, "")
	w.push("web", "\x1b[2J\n```\n# @all", "newest")
	const escaped = "tags: acme/web loses 10 of 11 tags: \\x1b[2J\\n```\\n# @all, latest"
	assert.Contains(t, w.planTags(ownPolicies(keep(1, ""))).stdout, "\n  "+escaped)
	assert.Contains(t, w.planTags(ownPolicies(keep(1, "")), "-o", "markdown").stdout, "\n- "+escaped)
}

func TestPlanSaysThatARenamedRepositorysImagesStayBehind(t *testing.T) {
	before := web("")
	out := withTags(t, before).planTags("quayRepositories: [{name: site}]", "--previous", tempFile(t, organization(before)))
	assert.Regexp(t, `note: repository "web": .*images stay behind.*Quay cannot rename`, out.stdout)
}
