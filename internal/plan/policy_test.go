package plan_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const keep5 = "quayPrune: [{method: tags, value: 5}]\n"

func pruning(fields string) string { return "quayPrune: [{method: tags, " + fields + "}]\n" }

func TestPrunePolicies(t *testing.T) {
	const patterned, removed = "prune policy keep 5 matching ^pr-", "remove prune policy keep 5"
	pr, tag, old := pruning("value: 5, tagPattern: ^pr-"), pushed("v1"), quaytest.Options{Version: quaytest.Version314}
	checkEdits(t, map[string]edit{
		"a repository's": {
			after: web("prune: [{method: date, value: 2w}]"), want: lines{"add repository web (private)", "add prune policy older than 2w of repository web after repository web"},
		},
		"the old one goes first":        {before: keep5, after: pr, want: lines{removed, "add " + patterned + " after prune policy keep 5"}},
		"a given list is exact":         {byHand: keep5, after: "quayPrune: []", want: lines{removed}},
		"one that Quay has never waits": {byHand: repoWeb + keep5, given: steps{tag}, after: keep5},
		"nor does a milder one": {
			before: repoWeb + keep5, given: steps{tag}, after: repoWeb + pruning("value: 6"), want: lines{removed, "add prune policy keep 6 after..."},
		},
		"a harsher one does": {before: repoWeb + pr, given: steps{tag}, after: repoWeb + keep5, want: lines{"remove " + patterned, "waits: add prune policy keep 5"}},
		"and in every later plan": {
			before: repoWeb, given: steps{tag, applied(repoWeb + keep5), later(2 * week)}, after: repoWeb + keep5, want: lines{"waits: add prune policy keep 5"},
		},
		"its revert does not": {before: repoWeb + pr, given: steps{tag, applied(repoWeb + keep5)}, after: repoWeb + pr, want: lines{"add " + patterned}},
		"a second try needs no other approval": {
			before: repoWeb, given: steps{tag, approved(repoWeb + keep5), refusing("POST", "*/autoprunepolicy/", 400, 1), tried(repoWeb + keep5)}, after: repoWeb + keep5, want: lines{"add prune policy keep 5"},
		},
		"a misread pattern leaves the list as it is": {
			before: keep5, after: teamDevs + pruning("value: 5, tagPattern: 'pr-*'"), want: lines{"add team devs (member)", "InvalidSpec: prune policy keep 5 matching pr-*: tagPattern: ..."},
		},
		"one that Quay has is a warning": {
			given: steps{request("POST", "organization/acme/autoprunepolicy/", `{"method": "number_of_tags", "value": 5, "tagPattern": "pr-*", "tagPatternMatches": true}`)},
			after: pruning("value: 5, tagPattern: 'pr-*'"), want: lines{"warning: prune policy keep 5 matching pr-*: tagPattern: ..."},
		},
		"a Quay that hides its version": {quay: old, after: pr, want: lines{"add " + patterned}},
		"its trial may fail": {
			quay: old, given: steps{refusing("POST", "*/autoprunepolicy/", 400, 1)}, after: pr, want: lines{"add " + patterned, "fails: ..."}, then: lines{"add " + patterned},
		},
		"a policy that cannot be read is forgotten with its repository": {
			before: web("prune: [{method: tags, value: 5}]"), given: steps{turnedOff("AUTO_PRUNE"), applied(""), func(w *world) { assert.Empty(w.t, w.managed.Items) }},
		},
		"a policy outlasts its feature's outage": {
			before: keep5, given: steps{turnedOff("AUTO_PRUNE"), applied(""), func(w *world) { w.quay.SetFeature("AUTO_PRUNE", true) }}, want: lines{removed},
		},
	})
}

func TestAQuayThatDropsPatternsKeepsNoPolicyThatPrunes(t *testing.T) {
	w, sent := edit{quay: quaytest.Options{Version: quaytest.Version314}}.world(t), []string{}
	w.connectThrough(func(r *http.Request) (*http.Response, error) {
		if r.Method == http.MethodPost {
			body := strings.ReplaceAll(string(must(io.ReadAll(r.Body))), "tagPattern", "oldPattern")
			sent, r.Body = append(sent, body), io.NopCloser(strings.NewReader(body))
		}
		return w.quay.RoundTrip(r)
	})
	_, unmade := w.apply(plan.Build(w.input(pruning("value: 5, tagPattern: ^pr-"))))
	assertLines(t, lines{"fails: prune policy keep 5 matching ^pr-: Quay accepted it, but reads it back differently..."}, unmade)
	require.Len(t, sent, 1)
	assert.Contains(t, sent[0], "999999999")
	assert.Empty(t, must(w.client.ListPrunePolicies(t.Context(), "acme", "")))
}

func TestAPatternThatCannotBeReadBackIsDeletedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		given step
		want  string
	}{
		"the read fails":         {refusing("GET", "*/autoprunepolicy/", 400, 1), "GET..."},
		"a replica never has it": {stale("/autoprunepolicy/", `{"policies": []}`), "Quay does not list the policy that was just created..."},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := edit{}.world(t)
				planned := plan.Build(w.input(pruning("value: 5, tagPattern: ^pr-")))
				c.given(w)
				_, unmade := w.apply(planned)
				assertLines(t, lines{"fails: prune policy keep 5 matching ^pr-: " + c.want}, unmade)
				acme, _ := w.quay.Snapshot("acme")
				assert.Empty(t, acme.Prune)
			})
		})
	}
}

func TestImmutabilityPolicies(t *testing.T) {
	const stable, negated = "quayImmutability: [{tagPattern: stable}]", "quayImmutability: [{tagPattern: stable, tagPatternMatches: false}]"
	checkEdits(t, map[string]edit{
		"a new one":                  {before: repoWeb, after: web("immutability: [{tagPattern: stable}]"), want: lines{"add immutability policy stable of repository web"}},
		"a negated one":              {before: stable, after: negated, want: lines{"change immutability policy stable (tagPatternMatches)"}},
		"only the spec's is removed": {before: stable, byHand: "quayImmutability: [{tagPattern: own}]", want: lines{"remove immutability policy stable"}},
		"a glob leaves the list alone": {
			before: stable, after: "quayImmutability: [{tagPattern: 'v*'}]", want: lines{"InvalidSpec: immutability policy v*: tagPattern: ..."},
		},
	})
}

func TestAReplacementThatQuayRefuses(t *testing.T) {
	const before, after = "quayImmutability: [{tagPattern: stable}]", "quayImmutability: [{tagPattern: stable, tagPatternMatches: false}]"
	const change, path = "change immutability policy stable (tagPatternMatches)", "*/immutabilitypolicy/*"
	refused, revised := refusing("POST", path, 400, 1), desiring(func(d *model.Desired) { d.Revisions = map[item.Key]string{{}: "2"} })
	cases := map[string]edit{
		"is not tried again at once":       {given: steps{refused, tried(after), applied(after)}, want: lines{"PartiallyApplied: immutability policy stable: ..."}},
		"but after an hour":                {given: steps{refused, tried(after), later(time.Hour)}, want: lines{change}},
		"or after an edit":                 {given: steps{refused, tried(after), revised}, want: lines{change}},
		"may lose the earlier one":         {given: steps{refusing("POST", path, 400, 2)}, want: lines{change, "fails: ..."}, then: lines{"add immutability policy stable"}},
		"adds nothing if it cannot delete": {given: steps{refusing("DELETE", path, 400, 1)}, want: lines{change, "fails: ..."}, then: lines{change}},
	}
	for name, c := range cases {
		c.before, c.after = before, after
		cases[name] = c
	}
	checkEdits(t, cases)

	t.Run("goes on if the earlier one has just gone", func(t *testing.T) {
		w := edit{before: before}.world(t)
		planned := plan.Build(w.input(after))
		applied("")(w)
		_, unmade := w.apply(planned)
		assert.Empty(t, unmade)
		assert.Len(t, must(w.client.ListImmutabilityPolicies(t.Context(), "acme", "")), 1)
	})
}

func TestRemovingTheLastPrunePolicyOverAReadOnlyRepository(t *testing.T) {
	const removed = "remove prune policy keep 5"
	frozen, tag := web("repoState: READ_ONLY, prune: [{method: tags, value: 1}]"), pushed("v1")
	checkEdits(t, map[string]edit{
		"it waits":                    {before: keep5 + frozen, given: steps{tag}, after: frozen, want: lines{"waits: " + removed}},
		"also if it was made by hand": {before: frozen, byHand: keep5, given: steps{tag}, after: frozen + "quayPrune: []", want: lines{"waits: " + removed}},
		"a second try needs no approval": {
			before: keep5 + frozen, given: steps{tag, approved(frozen), refusing("DELETE", "*/autoprunepolicy/*", 400, 1), tried(frozen)}, after: frozen, want: lines{removed},
		},
	})
}

func TestWhatElseMakesQuayDeleteImages(t *testing.T) {
	const short, long = repoWeb + "quayTagExpiration: 1d", repoWeb + "quayTagExpiration: 4w"
	const shortened, opened = "change organization acme (tag expiration 1d)", "change state of repository web (READ_ONLY to NORMAL)"
	tag, deleted := pushed("v1"), request("DELETE", "repository/acme/web/tag/v1", "")
	normal, readOnly := keep5+web("repoState: NORMAL"), keep5+web("repoState: READ_ONLY")
	checkEdits(t, map[string]edit{
		"a shorter expiration":     {before: long, given: steps{tag}, after: short, want: lines{"waits: " + shortened}},
		"over a deleted tag too":   {before: long, given: steps{tag, deleted}, after: short, want: lines{"waits: " + shortened}},
		"not without images":       {before: long, after: short, want: lines{shortened}},
		"not its revert":           {before: short, given: steps{tag, applied(long)}, after: short, want: lines{shortened}},
		"not the repair of drift":  {before: short, byHand: long, given: steps{tag}, after: short, want: lines{shortened}},
		"a state that gets pruned": {before: keep5 + repoWeb, given: steps{tag, applied(readOnly)}, after: normal, want: lines{"waits: " + opened}},
		"not a revert to it":       {before: normal, given: steps{tag, applied(readOnly)}, after: normal, want: lines{opened + " after..."}},
	})
}
