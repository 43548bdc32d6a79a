package tagpattern_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
)

// The cases agree with PostgreSQL 15, and with the Python module regex, which Quay uses.

// A refusal is a pattern, words from the explanation, and what the error says to write, if anything.
type refusal struct{ pattern, because, write string }

func assertRefused(t *testing.T, check func(string) error, refusals []refusal) {
	t.Helper()
	for _, want := range refusals {
		t.Run(want.pattern, func(t *testing.T) {
			err := check(want.pattern)
			require.ErrorContains(t, err, want.because)
			_, advice, _ := strings.Cut(err.Error(), "; write ")
			assert.Equal(t, want.write, advice)
			if advice != "" {
				assert.NoError(t, check(advice))
			}
		})
	}
}

func TestSoundExpressionsPassAsEitherKindOfPattern(t *testing.T) {
	for _, pattern := range []string{
		`.*`, `^.*$`, `(.*)`, `.+`, `nightly`, `stable|trunk`, `1.2.3`, `v1.*`, `release-.*`, `.*?-rc`,
		`^v[0-9]*$`, `\d+`, `^\d{1,3}$`, `^[0-9a-f]{40}$`, `^.{0,7}$`, `^a{255}$`, `\Av1\Z`,
		`(?i)^dev.*`, `^(?:a|b)$`, `^(?!latest$).*`, `(?!^latest$)(^.*$)`, `^(?=.*rc)v.*`, `.*(?<!-rc)$`, `^((?!rc).)*$`,
		`snapshots?`, `v?[0-9]+`, `^rc-?\d+$`, `^0*[1-9]$`, `^ab*c$`, `^v1(|-rc)$`,
		`^v?\d+\.\d+(\+.*)?$`, `^sha256[:-].*`, `^[^-]*$`, `^[\w.-]+$`, `^[-a-z]+$`, `^[a-z,0-9]+$`, `^[[:digit:]]+$`,
	} {
		assert.NoError(t, tagpattern.CheckPrune(pattern))
		assert.NoError(t, tagpattern.CheckImmutability(pattern))
	}
}

func TestAPrunePatternMayMatchPartOfATag(t *testing.T) {
	for _, pattern := range []string{`^pr-`, `-tmp$`, `-rc`, `^v[0-9]`, `\.sig$`, `\ydev\y`} {
		assert.NoError(t, tagpattern.CheckPrune(pattern))
	}
}

func TestAnImmutabilityPatternMayUseAllOfPython(t *testing.T) {
	for _, pattern := range []string{
		`.*\bga\b.*`, `(?P<major>\d+)\.\d+`, `v\d{,3}`, `(\d)\.\1`, `v\d++`, `(?i:v)\d`, `[a-z0-9-_]+`, `v[0-9]*`, `^v\d+\.\d+`, `stable|`,
	} {
		assert.NoError(t, tagpattern.CheckImmutability(pattern))
	}
}

func TestTheErrorSaysHowQuayReadsThePatternAndWhatToWrite(t *testing.T) {
	assert.EqualError(t, tagpattern.CheckPrune("pr-*"), "`pr-*` is no glob to Quay, but a regular expression, "+
		"in which * means any number of the character before it, even none, and a match anywhere in the tag counts; write ^pr-")
}

func TestListsAreRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{pattern: `stable,trunk`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `stable trunk`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `stable; trunk`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: "stable\ntrunk", because: "no list", write: `^(stable|trunk)$`},
		{pattern: `stable | trunk`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `^(stable, trunk)$`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `["stable", "trunk"]`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `[v1,v2]`, because: "no list", write: `^(v1|v2)$`},
		{pattern: `^stable,trunk$`, because: "no list", write: `^(stable|trunk)$`},
		{pattern: `1.0, 1.1,`, because: "no list", write: `^(1\.0|1\.1)$`},
		{pattern: `^pr-,latest`, because: "put | between", write: ``},
		{pattern: `pr-*,dev.*`, because: "put | between", write: ``},
		{pattern: `{dev,test}-*`, because: "no list", write: `^(dev-.*|test-.*)$`},
		{pattern: `app-{dev,test},latest`, because: "no list", write: `^(app-dev|app-test|latest)$`},
		{pattern: `{dev,test}-{eu,us}`, because: "put | between", write: ``},
		{pattern: `v[0-9]-{dev,test}`, because: "put | between", write: ``},
		{pattern: `^{dev,test}-.*`, because: "put | between", write: ``},
		{pattern: `^[dev|test]-`, because: "any one of", write: `^(dev|test)-`},
	})
	assertRefused(t, tagpattern.CheckImmutability, []refusal{{pattern: `stable,v*`, because: "no list", write: `stable|v.*`}})
}

func TestGlobsAreRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{pattern: `pr-*`, because: "no glob", write: `^pr-`},
		{pattern: `*-tmp`, because: "pruner fails", write: `-tmp$`},
		{pattern: `*tmp*`, because: "pruner fails", write: `tmp`},
		{pattern: `*.sig`, because: "pruner fails", write: `\.sig$`},
		{pattern: `*`, because: "pruner fails", write: `.*`},
		{pattern: `v*`, because: "no glob", write: `^v`},
		{pattern: `v*.*.*`, because: "no glob", write: `^v.*\..*\.`},
		{pattern: `v[0-9]*`, because: "no glob", write: `^v[0-9]`},
		{pattern: `feature-*-tmp`, because: "no glob", write: `^feature-.*-tmp$`},
		{pattern: `nightly|pr-*`, because: "no glob", write: `^(nightly|pr-.*)$`},
		{pattern: `^pr-*`, because: "no glob", write: `^pr-`},
		{pattern: `^pr-*$`, because: "no glob", write: `^pr-`},
		{pattern: `(pr|mr)-*`, because: "no glob", write: `^(pr-.*|mr-.*)$`},
		{pattern: `(?i)pr-*`, because: "no glob", write: `(?i)^pr-`},
		{pattern: `v1.?`, because: "optional", write: `^v1\..$`},
		{pattern: `build-????`, because: "optional", write: `^build-....$`},
		{pattern: `[!v]*`, because: `"!"`, write: ``},
	})
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{pattern: `v*`, because: "no glob", write: `v.*`},
		{pattern: `v?.?.?`, because: "no glob", write: `v.\..\..`},
		{pattern: `*-final`, because: "nothing to repeat", write: `.*-final`},
	})
}

func TestWhatPostgreSQLRefusesOrMisreadsIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{pattern: `\bdev\b`, because: "backspace", write: `\ydev\y`},
		{pattern: `\Bdev`, because: "its own way", write: ``},
		{pattern: `^v\d+\z`, because: "pruner fails", write: `^v\d+$`},
		{pattern: `^[\w-.]+$`, because: "needs a backslash", write: `^[\w\-.]+$`},
		{pattern: `^[a-z0-9-_]+$`, because: "needs a backslash", write: `^[a-z0-9\-_]+$`},
		{pattern: `^[[:^alpha:]]`, because: "its own way", write: ``},
		{pattern: `^[:digit:]+$`, because: "any one of", write: `^[[:digit:]]+$`},
		{pattern: `^(?P<kind>pr|mr)-`, because: "pruner fails", write: `^(pr|mr)-`},
		{pattern: `^(?i)dev`, because: "pruner fails", write: `(?i)^dev`},
		{pattern: `(?i:dev)`, because: "only (?i)", write: ``},
		{pattern: `^v\d{,3}$`, because: "plain text", write: `^v\d{0,3}$`},
		{pattern: `^v\d{1, 3}$`, because: "the space", write: `^v\d{1,3}$`},
		{pattern: `a{256}`, because: "up to 255", write: ``},
		{pattern: `v(\d{1)?`, because: "starts no count", write: ``},
		{pattern: `\p{L}`, because: "its own way", write: ``},
		{pattern: `\x2dab`, because: "its own way", write: ``},
		{pattern: `v\d++`, because: "pruner fails", write: ``},
		{pattern: `(dev`, because: "missing closing )", write: ``},
	})
}

func TestWhatPythonRefusesIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{pattern: `.*\yga\y.*`, because: "refuses the policy", write: `.*\bga\b.*`},
		{pattern: `\Q1.0\E`, because: "refuses the policy", write: ``},
		{pattern: `(v1`, because: "refuses the policy", write: ``},
	})
}

func TestWhatCanMatchNoTagIsRefused(t *testing.T) {
	for _, check := range []func(string) error{tagpattern.CheckPrune, tagpattern.CheckImmutability} {
		assertRefused(t, check, []refusal{
			{pattern: `"^pr-.*"`, because: "quotes", write: `^pr-.*`},
			{pattern: `/^v\d+/i`, because: "slashes", write: ``},
			{pattern: `!^v.*`, because: "tagPatternMatches: false", write: `^v.*`},
			{pattern: `feature/.*`, because: "no tag has", write: ``},
			{pattern: `^(feature/.*|main)$`, because: "no tag has", write: ``},
			{pattern: `^(?!release/).*`, because: "no tag has", write: ``},
			{pattern: `sha256:.*`, because: "no tag has", write: ``},
			{pattern: `v\*`, because: "no tag has", write: ``},
			{pattern: `pr-%`, because: "no tag has", write: ``},
			{pattern: "pr\u2011.*", because: "no tag has", write: ``},
			{pattern: `$TAG`, because: "variables", write: ``},
			{pattern: `^$`, because: "no tag has", write: ``},
		})
	}
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{pattern: `'pr-*'`, because: "quotes", write: ``},
		{pattern: `!latest`, because: "tagPatternMatches: false", write: `^latest$`},
		{pattern: `[^latest]`, because: "tagPatternMatches: false", write: `^latest$`},
		{pattern: `web:latest`, because: "no tag has", write: ``},
		{pattern: `^-tmp`, because: "which none does", write: `-tmp`},
	})
}

func TestAPrunePatternThatMatchesEveryTagByAccidentIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{pattern: `dev|`, because: "every tag", write: `dev`},
		{pattern: `|dev`, because: "every tag", write: `dev`},
		{pattern: `dev||test`, because: "empty alternative", write: ``},
		{pattern: `^(dev|test|).*$`, because: "empty alternative", write: ``},
		{pattern: `(-rc)?$`, because: "every tag", write: ``},
		{pattern: `\d*`, because: "every tag", write: ``},
		{pattern: `^`, because: "every tag", write: ``},
		{pattern: `.*(?<!-rc)`, because: "every tag", write: ``},
		{pattern: `^.*(?!-rc)$`, because: "every tag", write: ``},
		{pattern: `(?!latest$).+`, because: "middle of the tag", write: `^(?!latest$).+`},
	})
}

func TestAnImmutabilityPatternForPartOfATagIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{pattern: `^v`, because: "whole tag", write: `^v.*`},
		{pattern: `^v[0-9]`, because: "whole tag", write: `^v[0-9].*`},
		{pattern: `release-`, because: "whole tag", write: `release-.*`},
		{pattern: `-final`, because: "whole tag", write: `.*-final`},
		{pattern: `final$`, because: "whole tag", write: `.*final$`},
	})
}
