package schematest

import (
	"fmt"
	"strings"
)

// value is one field, with what the schema admits in it and what it refuses. Each refusal says what to write.
type value struct {
	// manifest has %s in the place of the value.
	manifest, path string
	admitted       []string
	refused        map[string]string
}

func values() []Case {
	mirror := func(fields string) string {
		return Attachment("QuayRepository", strings.Replace(repoMirror, "robot:", fields+", robot:", 1))
	}
	const (
		hook   = "method: email, email: a@b, "
		period = "such as 90m, 1d12h or 2 weeks"
		age    = "an age with one unit"
	)
	var cases []Case
	for _, v := range []value{
		{mirror("interval: %s"), "spec.mirror.interval", []string{"86400", "'86400'", "24H", "1 day", "24h0m0s"},
			map[string]string{"-1": "not negative", "1M": period, "1 month": period, "500ms": period, "1.5h": period, "1h30": period, "P1D": period}},
		{Organization("quayTagExpiration: %s"), "spec.quayTagExpiration", []string{"0", "1209600", "2 weeks"}, map[string]string{"fortnight": period}},
		{Attachment("QuayRobot", "rotateEvery: %s"), "spec.rotateEvery", []string{"2592000", "30 days"}, map[string]string{"30": "needs its unit"}},
		{connection("safeguards: {keepRobotsFor: %s}"), "spec.safeguards.keepRobotsFor", []string{"0", "604800", "1 week"}, map[string]string{"7": "needs its unit"}},
		{Organization("safeguards: {maxRemovals: %s}"), "spec.safeguards.maxRemovals", []string{"0", "'5'", "1000000"},
			map[string]string{"-1": "a whole number", "'-1'": "a whole number", "1000001": "a whole number", "five": "a whole number"}},
		{repository("perms: [{name: alice, role: %s}]"), repoPath + ".perms[0].role", []string{"Write", "ADMIN"}, map[string]string{"readwrite": "one of read"}},
		{Organization("quayPrune: [{method: Date, value: %s}]"), "spec.quayPrune[0].value", []string{"7d"}, map[string]string{"7": "with its unit"}},
		{notification("event: Repo_Push, method: %s, email: a@b"), hookPath, []string{"EMAIL"}, map[string]string{"Quay_Notification, target: {kind: User, name: bob}": "takes email"}},
		{Organization("quayQuota: {limit: %s}"), "spec.quayQuota.limit", []string{"53687091200", "'53687091200'", "1.5 tib", "500gb", "5Gb"},
			map[string]string{"50": "write the unit", "-1": "write the unit", "5g": "such as 50Gi", "'1,5 GB'": "such as 50Gi"}},
		{connection("defaultQuota: {limit: 5Gi, warningPercent: %s}"), "spec.defaultQuota.warningPercent", []string{"80", "'80'", "80%", "100 %"},
			map[string]string{"0": "leave the field out", "101": "from 1 to 100", "101%": "from 1 to 100", "80.5%": "a whole percentage"}},
		{notification(hook + "event: vulnerability_found, level: %s"), hookPath + ".level", []string{"5", "'1'", "high", "Critical", "LOW"},
			map[string]string{"6": "critical, high", "severe": "critical, high"}},
		{notification(hook + "event: repo_image_expiry, days: %s"), hookPath + ".days", []string{"36500", "'7'", "7d", "7 days"},
			map[string]string{"0": "a number of days", "1w": "a number of days"}},
		{Organization("quayPrune: [{method: date, value: %s}]"), "spec.quayPrune[0].value", []string{"30D", "1 week", "2 weeks", "1 year", "90 min", "1 minute", "5 sec", "1 Day"},
			map[string]string{"86400": "with its unit", "'30'": "with its unit", "6M": age, "6 months": age, "1d12h": age, "1.5d": age}},
		{mirror("architectures: [%s]"), "spec.mirror.architectures[0]", []string{"'amd64, arm64'", "linux/arm64", "x86_64"},
			map[string]string{"riscv64": "amd64, arm64, ppc64le or s390x", "amd64arm64": "several with commas", "','": "several with commas"}},
		{Organization("quayTeams: [{name: devs, members: [%s]}]"), "spec.quayTeams[0].members[0]", nil, map[string]string{"'alice,bob'": "one name"}},
	} {
		for _, text := range v.admitted {
			cases = append(cases, Case{v.path + " as " + text, fmt.Sprintf(v.manifest, text), "", ""})
		}
		for text, says := range v.refused {
			cases = append(cases, Case{v.path + " as " + text, fmt.Sprintf(v.manifest, text), v.path, says})
		}
	}
	return cases
}
