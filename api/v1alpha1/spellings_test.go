package v1alpha1_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

func canonicalRepository(t *testing.T, fields string) v1alpha1.Repository {
	t.Helper()
	declared, faults := decode[v1alpha1.QuayRepository](t, schematest.Attachment("QuayRepository", fields)).Canonical("acme")
	require.Empty(t, faults)
	return declared.QuayRepositories[0]
}

func mirrorWith(fields string) string { return "mirror: {source: a.test/b, robot: ci, " + fields + "}" }

func TestGlobsAreSplitAsQuaysFormsSplitThem(t *testing.T) {
	for given, want := range map[string][]string{
		`"v17,v18"`:              {"v17", "v18"},
		`" v17 , v18,", v17, ""`: {"v17", "v18"},
		`"v17 v18;v19\nv20\_"`:   {"v17", "v18", "v19", "v20"},
		`"v[1,2].*,latest"`:      {"v[1,2].*", "latest"},
		`"[!],]?,[], ]"`:         {"[!],]?", "[], ]"},
	} {
		assert.Equal(t, want, canonicalRepository(t, mirrorWith("tags: ["+given+"]")).Mirror.Tags, given)
		declared, faults := organization(t, "quayMirror: {robot: ci, repositories: ["+given+"]}").Canonical()
		require.Empty(t, faults)
		assert.Equal(t, want, declared.QuayMirror.Repositories, given)
	}
}

func TestArchitecturesGetQuaysNames(t *testing.T) {
	for given, want := range map[string][]string{
		"['amd64, s390x']":                        {"amd64", "s390x"},
		"[x86_64, AMD64, linux/aarch64, ppc64le]": {"amd64", "arm64", "ppc64le"},
		"[]":   {},
		"null": nil,
	} {
		assert.Equal(t, want, canonicalRepository(t, mirrorWith("tags: [v1], architectures: "+given)).Mirror.Architectures, given)
	}
}

func TestNumbersAreReadInEachSpelling(t *testing.T) {
	assert.EqualValues(t, day, canonicalRepository(t, mirrorWith("tags: [v1], interval: 86400")).Mirror.Interval.Seconds())

	quota := organization(t, "quayQuota: {limit: 9007199254740993, warningPercent: 80 %, rejectPercent: '100'}").Spec.QuayQuota
	assert.Equal(t, &v1alpha1.Quota{Limit: "9007199254740993", WarningPercent: 80, RejectPercent: 100}, quota)

	assert.Equal(t,
		[]v1alpha1.Notification{{Title: "a", Level: new(v1alpha1.Severity(0))}, {Level: new(v1alpha1.Severity(1))}, {Level: new(v1alpha1.Severity(5))}, {Level: new(v1alpha1.Severity(0))}, {Days: 7}, {Days: 30}, {}},
		canonicalRepository(t, "notifications: [{title: a, level: Critical}, {level: high}, {level: '5'}, {level: 0}, {days: 7 days}, {days: 30}, {level: null}]").Notifications)

	for given, want := range map[string]string{"2 weeks": "2w", "30D": "30d", "90 Minutes": "90m", "1 year": "1y", "36hrs": "36h"} {
		assert.Equal(t, want, canonicalRepository(t, "autoPruneMethod: date, autoPruneValue: "+given).Prune[0].Value.StrVal)
	}
}

func TestPatternsAreTrimmedAsQuayTrimsThem(t *testing.T) {
	for _, space := range "\t\n\v\f\r\x1c\x1d\x1e\x1f \u0085\u00a0\u1680\u2000\u200a\u2028\u2029\u202f\u205f\u3000" {
		pattern := fmt.Sprintf(`tagPattern: "\u%04[1]xv1\u%04[1]x"`, space)
		repo := canonicalRepository(t, "prune: [{method: tags, value: 5, "+pattern+"}], immutability: [{"+pattern+"}]")
		assert.Equal(t, []string{"v1", "v1"}, []string{*repo.Prune[0].TagPattern, repo.Immutability[0].TagPattern}, pattern)
	}
	assert.Equal(t, "v1\u200b", canonicalRepository(t, `immutability: [{tagPattern: "v1\u200b"}]`).Immutability[0].TagPattern, "Quay keeps it")
}

func TestWhatCouldBeMisreadIsRefusedWithAdvice(t *testing.T) {
	repository := func(fields string) string { return "quayRepositories: [{name: a, " + fields + "}]" }
	const repo = "spec.quayRepositories[0]."
	for _, c := range []struct{ spec, path, says string }{
		{repository(mirrorWith("tags: [',']")), repo + "mirror.tags", "holds no glob"},
		{repository(mirrorWith("tags: ['v{17,18}']")), repo + "mirror.tags", `no name holds "{"`},
		{repository(mirrorWith("tags: [latest, '^v1.*$']")), repo + "mirror.tags", `no name holds "^$"`},
		{repository(mirrorWith("tags: ['v[1']")), repo + "mirror.tags", `no name holds "["`},
		{repository(mirrorWith("tags: [v1], interval: 24")), repo + "mirror.interval", "must be 1m or more, and is 24s"},
		{"quayMirror: {robot: ci, repositories: [' ']}", "spec.quayMirror.repositories", "holds no glob"},
		{"quayRobots: [{name: ci, rotateEvery: '30'}]", "spec.quayRobots[0].rotateEvery", "write 30d for days"},
		{"safeguards: {keepRobotsFor: '7'}", "spec.safeguards.keepRobotsFor", "write 7d for days"},
		{repository("autoPruneMethod: date, autoPruneValue: 86400"), repo + "autoPruneValue", "with its unit"},
		{repository("autoPruneMethod: date, autoPruneValue: 6 months"), repo + "autoPruneValue", "with its unit"},
		{"quayPrune: [{method: tags, value: 3000000000}]", "spec.quayPrune[0].value", "from 1 to 999999999"},
		{`quayPrune: [{method: tags, value: 5, tagPattern: "\x1f"}]`, "spec.quayPrune[0].tagPattern", "is empty"},
		{`quayImmutability: [{tagPattern: "\x1f"}]`, "spec.quayImmutability[0].tagPattern", "is empty"},
		{`quayUsers: [{username: bob, password: "long\x1fenough"}]`, "spec.quayUsers[0].password", "no white space"},
		{"quayQuota: {limit: 5Gi, rejectPercent: 0.8}", "spec.quayQuota.rejectPercent", "a whole percentage"},
		{repository("notifications: [{level: severe}]"), repo + "notifications[0].level", "critical, high"},
		{repository("notifications: [{level: ''}]"), repo + "notifications[0].level", "critical, high"},
		{repository("autoPruneMethod: tags, autoPruneValue: 3000000000"), repo + "autoPruneValue", "from 1 to 999999999"},
		{repository("notifications: [{days: 3000000000}]"), repo + "notifications[0].days", "a number of days"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			_, faults := organization(t, c.spec).Canonical()
			assertOneFault(t, faults, c.path, c.says)
		})
	}
}

func TestAMalformedSpecKeepsItsOtherFields(t *testing.T) {
	spec := organization(t, "quayRepositories: [{name: a, perms: all}], suspend: true").Spec
	assert.NotEmpty(t, spec.Malformed)
	assert.True(t, spec.Suspend)
	assert.NotNil(t, spec.QuaySecret)
}
