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
			if expression, _, _ := strings.Cut(advice, " "); expression != "" {
				assert.NoError(t, check(expression))
			}
		})
	}
}

func TestSoundExpressionsPassAsEitherKindOfPattern(t *testing.T) {
	for _, pattern := range []string{
		`.*`, `^.*$`, `(.*)`, `.+`, `nightly`, `stable|trunk`, `1.2.3`, `v1.*`, `release-.*`, `.*?-rc`,
		`^v[0-9]*$`, `\d+`, `^\d{1,3}$`, `^[0-9a-f]{40}$`, `^.{0,7}$`, `^a{255}$`, `\Av1\Z`,
		`(?i)^dev.*`, `^(?:a|b)$`, `^(?!latest$).*`, `(?!^latest$)(^.*$)`, `^(?=.*rc)v.*`, `.*(?<!-rc)$`,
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
		{`stable,trunk`, "no list", `^(stable|trunk)$`},
		{`stable trunk`, "no list", `^(stable|trunk)$`},
		{`stable; trunk`, "no list", `^(stable|trunk)$`},
		{"stable\ntrunk", "no list", `^(stable|trunk)$`},
		{`stable | trunk`, "no list", `^(stable|trunk)$`},
		{`^(stable, trunk)$`, "no list", `^(stable|trunk)$`},
		{`["stable", "trunk"]`, "no list", `^(stable|trunk)$`},
		{`[v1,v2]`, "no list", `^(v1|v2)$`},
		{`^stable,trunk$`, "no list", `^(stable|trunk)$`},
		{`1.0, 1.1,`, "no list", `^(1\.0|1\.1)$`},
		{`^pr-,latest`, "no list", `^pr-|^latest$`},
		{`pr-*,dev.*`, "no list", `^(pr-.*|dev.*)$`},
		{`{dev,test}-*`, "no list", `^(dev|test)-`},
		{`^[dev|test]-`, "any one of", `^(dev|test)-`},
	})
	assertRefused(t, tagpattern.CheckImmutability, []refusal{{`stable,v*`, "no list", `stable|v.*`}})
}

func TestGlobsAreRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{`pr-*`, "no glob", `^pr-`},
		{`*-tmp`, "pruner fails", `-tmp$`},
		{`*tmp*`, "pruner fails", `tmp`},
		{`*.sig`, "pruner fails", `\.sig$`},
		{`*`, "pruner fails", `.*`},
		{`v*`, "no glob", `^v`},
		{`v*.*.*`, "no glob", `^v.*\..*\.`},
		{`v[0-9]*`, "no glob", `^v[0-9]`},
		{`feature-*-tmp`, "no glob", `^feature-.*-tmp$`},
		{`nightly|pr-*`, "no glob", `^(nightly|pr-.*)$`},
		{`^pr-*`, "no glob", `^pr-`},
		{`^pr-*$`, "no glob", `^pr-`},
		{`(pr|mr)-*`, "no glob", `^(pr|mr)-`},
		{`(?i)pr-*`, "no glob", `(?i)^pr-`},
		{`v1.?`, "optional", `^v1\..$`},
		{`build-????`, "optional", `^build-....$`},
		{`[!v]*`, `"!"`, `^[^v]`},
	})
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{`v*`, "no glob", `v.*`},
		{`v?.?.?`, "no glob", `v.\..\..`},
		{`*-final`, "nothing to repeat", `.*-final`},
	})
}

func TestWhatPostgreSQLRefusesOrMisreadsIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{`\bdev\b`, "backspace", `\ydev\y`},
		{`\Bdev`, "backslash", `\Ydev`},
		{`^v\d+\z`, "pruner fails", `^v\d+$`},
		{`^[\w-.]+$`, "needs a backslash", `^[\w\-.]+$`},
		{`^[a-z0-9-_]+$`, "needs a backslash", `^[a-z0-9\-_]+$`},
		{`^[[:^alpha:]]`, "has the set", ``},
		{`^[:digit:]+$`, "any one of", `^[[:digit:]]+$`},
		{`^(?P<kind>pr|mr)-`, "pruner fails", `^(pr|mr)-`},
		{`^(?i)dev`, "pruner fails", `(?i)^dev`},
		{`(?i:dev)`, "only (?i)", ``},
		{`^v\d{,3}$`, "plain text", `^v\d{0,3}$`},
		{`^v\d{1, 3}$`, "the space", `^v\d{1,3}$`},
		{`a{256}`, "up to 255", ``},
		{`v(\d{1)?`, "starts no count", ``},
		{`\p{L}`, "its own way", ``},
		{`\x2dab`, "its own way", ``},
		{`v\d++`, "pruner fails", ``},
		{`dev$?`, "pruner fails", ``},
		{`v(?=1)+`, "pruner fails", ``},
		{`(dev`, "missing closing )", ``},
	})
}

func TestWhatPythonRefusesIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{`.*\yga\y.*`, "refuses the policy", `.*\bga\b.*`},
		{`\Q1.0\E`, "refuses the policy", ``},
		{`(v1`, "refuses the policy", ``},
	})
}

func TestWhatCanMatchNoTagIsRefused(t *testing.T) {
	for _, check := range []func(string) error{tagpattern.CheckPrune, tagpattern.CheckImmutability} {
		assertRefused(t, check, []refusal{
			{`"^pr-.*"`, "quotes", `^pr-.*`},
			{`/^v\d+/i`, "slashes", `(?i)^v\d+`},
			{`!^v.*`, `"!"`, `^v.* with tagPatternMatches: false`},
			{`feature/.*`, "no tag has", ``},
			{`^(feature/.*|main)$`, "no tag has", ``},
			{`^(?!release/).*`, "no tag has", ``},
			{`sha256:.*`, "no tag has", ``},
			{`v\*`, "no tag has", ``},
			{`pr-%`, "no tag has", ``},
			{"pr\u2011.*", "no tag has", ``},
			{`$TAG`, "variables", ``},
			{`^$`, "no tag has", ``},
		})
	}
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{`'pr-*'`, "quotes", `^pr-`},
		{`!latest`, `"!"`, `^latest$ with tagPatternMatches: false`},
		{`[^latest]`, "excludes no word", `^latest$ with tagPatternMatches: false`},
		{`web:latest`, "no tag has", ``},
		{`^-tmp`, "which none does", `-tmp`},
	})
}

func TestAPrunePatternThatMatchesEveryTagByAccidentIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckPrune, []refusal{
		{`dev|`, "every tag", `dev`},
		{`|dev`, "every tag", `dev`},
		{`dev||test`, "every tag", `dev|test`},
		{`^(dev|test|).*$`, "every tag", `^(dev|test).*$`},
		{`(-rc)?$`, "every tag", ``},
		{`\d*`, "every tag", ``},
		{`^`, "every tag", ``},
		{`.*(?<!-rc)`, "every tag", ``},
		{`(?!latest$).+`, "middle of the tag", `^(?!latest$).+`},
	})
}

func TestAnImmutabilityPatternForPartOfATagIsRefused(t *testing.T) {
	assertRefused(t, tagpattern.CheckImmutability, []refusal{
		{`^v`, "whole tag", `^v.*`},
		{`^v[0-9]`, "whole tag", `^v[0-9].*`},
		{`release-`, "whole tag", `release-.*`},
		{`-final`, "whole tag", `.*-final`},
		{`final$`, "whole tag", `.*final$`},
	})
}
