package main

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func scrape(t *testing.T, lines ...string) rig.Metrics {
	t.Helper()
	var page strings.Builder
	typed := map[string]bool{}
	for _, line := range lines {
		if name := line[:strings.IndexAny(line, "{ ")]; !typed[name] {
			typed[name] = true
			page.WriteString("# TYPE " + name + " gauge\n")
		}
		page.WriteString(line + "\n")
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page.String()))
	require.NoError(t, err)
	return rig.Metrics{Families: families}
}

func TestFloorIsRequestsTimesLatencyOverConcurrency(t *testing.T) {
	assert.Equal(t, 250*time.Second, floor(100_000, 20*time.Millisecond, 8))
}

func TestReportJudgesEachFigureByItsTarget(t *testing.T) {
	var r report
	r.add(atMost("At the limit", 18, 18, "%.0f"), atMost("Just over", 1.251, 1.25, "%.3f×").noting("%d s", 5), observed("Plain", "%.1f s", 2))
	r.add(linear("CPU", "things", [2]int{10, 100}, 10, noise), linearMemory("things", [2]int{10, 100}, reading{added: 2}, reading{added: 24}))

	assert.Equal(t, 2, r.missed())
	assert.Contains(t, r.markdown(), `| At the limit | 18 | at most 18 | met |
| Just over | 1.251× (5 s) | at most 1.250× | MISSED |
| Plain | 2.0 s |  |  |
| CPU from 10 to 100 things | 10.0× | at most 11.0× | met |
| Added memory from 10 to 100 things | 12.0× (2.0 MiB to 24.0 MiB) | at most 11.0× | MISSED |
`)
}

func TestTheFleetsGrowthIsOverTheMeanOfBothSmallRollouts(t *testing.T) {
	rolled := func(size int, cpu float64) rollout {
		return rollout{orgs: make([]*api.QuayOrganization, size), cost: reading{usage: usage{cpu: cpu}}}
	}
	before, after := rolled(100, 4), rolled(100, 6)

	even := fleetGrowth(before, rolled(1000, 50), after)[0]
	assert.Equal(t, met, even.verdict)
	assert.Equal(t, "10.0× (4.00 s and 6.00 s to 50.00 s)", even.figure)

	steep := fleetGrowth(before, rolled(1000, 53), after)[0]
	assert.Equal(t, missed, steep.verdict)
	assert.Equal(t, "10.6× (4.00 s and 6.00 s to 53.00 s)", steep.figure)
}

func TestTrafficCountsAllButReadsAsWrites(t *testing.T) {
	quay := []string{
		`quay_operator_quay_requests_total{method="GET",route="/api/v1/organization/{org}",code="200"} 3`,
		`quay_operator_quay_requests_total{method="GET",route="/config",code="200"} 5`,
		`quay_operator_quay_requests_total{method="PUT",route="/api/v1/organization/{org}",code="200"} 2`,
	}
	got, err := trafficOf(scrape(t, append(quay, `rest_client_requests_total{method="GET"} 9`, `rest_client_requests_total{method="PATCH"} 4`)...))
	require.NoError(t, err)
	assert.Equal(t, traffic{requests: 10, quayWrites: 2, kubernetesWrites: 4, resyncs: 3}, got)

	_, err = trafficOf(scrape(t, quay...))
	require.ErrorContains(t, err, "rest_client_requests_total", "a missing metric is not a count of zero")
}

func TestHistoryCountsEachSyncOnce(t *testing.T) {
	history := syncHistory{syncs: map[string][]float64{}}
	for _, page := range [][3]string{{"100", "101", "2"}, {"100", "111", "9"}, {"130", "123", "4"}} {
		history.note(scrape(t,
			`quay_operator_last_sync_timestamp_seconds{namespace="x",name="a"} `+page[0],
			`quay_operator_last_sync_timestamp_seconds{namespace="x",name="b"} `+page[1],
			`quay_operator_resync_delay_seconds `+page[2]))
	}
	shortest, median, longest := history.intervals([]*api.QuayOrganization{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}})
	assert.Equal(t, []float64{10, 12, 30, 9}, []float64{shortest, median, longest, history.delay})
}

func TestChartIsWellFormedAndShowsTheFigures(t *testing.T) {
	r := report{
		requests: []requestCount{{name: "a < b", sent: 114, ansible: 280}},
		rollout:  rollout{orgs: make([]*api.QuayOrganization, 10), floor: 3 * time.Second, samples: []sample{{}, {seconds: 4, ready: 10}}},
	}
	var chart struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(r.svg(), &chart))
	assert.Subset(t, chart.Texts, []string{"a < b", "114", "280"})
	assert.NotContains(t, string(r.svg()), "NaN")
}

func TestSettings(t *testing.T) {
	parse := func(quayURL string, args ...string) (settings, error) {
		return parseSettings(args, func(name string) string { return map[string]string{"QUAY_URL": quayURL}[name] })
	}
	s, err := parse("", "--scenarios", "fleet, idle")
	require.NoError(t, err)
	require.Len(t, s.scenarios, 2)
	assert.Equal(t, "fleet", s.scenarios[1].name, "the fleet comes last")

	s, err = parse("quay.example.test")
	require.NoError(t, err)
	assert.Equal(t, 20, s.organizations, "a real Quay is spared the full size")

	s, err = parse("")
	require.NoError(t, err)
	assert.Equal(t, "fleet", s.scenarios[len(s.scenarios)-1].name, "the large fleet runs only on request")

	for arg, says := range map[string]string{
		"--scenarios=flet":        `"flet" is none of`,
		"--organizations=1000000": "--organizations must be from 10 to 10000",
		"--connection":            "--connection needs --scenarios=fleet",
		"--quay-pids=12":          "quaycpu needs",
		"--quay-pids=gunicorn":    "not a process id",
		"fleet":                   "not a flag",
	} {
		_, err := parse("", arg)
		assert.ErrorContains(t, err, says, arg)
	}
}
