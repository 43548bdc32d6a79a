package compat

import (
	"testing"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func TestBreaksOfMetricsAreFound(t *testing.T) {
	const page = `# TYPE changes_total counter
changes_total{namespace="a",name="b"} 3
period_seconds 300
go_threads 8
`
	tryEdits(t, page, []edit{
		{"a metric renamed", "period_seconds", "period", "metric period_seconds: gone"},
		{"a type", "counter", "gauge", "is now [GAUGE"},
		{"a label lost", `,name="b"`, "", "was [COUNTER {name, namespace}], is now [COUNTER {namespace}]"},
		{"a label added, which splits the series", `name="b"`, `name="b",host="c"`, "{host, name, namespace}"},
		{"other values", `"b"} 3`, `"c"} 4`, ""},
		{"a library's metric renamed", "go_threads", "go_workers", ""},
	}, bySurface(func(t *testing.T, text string) Surface { return Metrics(must(rig.ParseMetrics(text))(t)) }))
}

func TestBreaksOfEventsAreFound(t *testing.T) {
	const list = `[{reason: Applied, type: Normal, note: Made 3 changes, reportingController: operator, regarding: {kind: QuayOrganization}}]`
	tryEdits(t, list, []edit{
		{"a reason renamed", "Applied", "Changed", "Event Applied on a QuayOrganization: gone"},
		{"another subject", "QuayOrganization", "QuayTeam", "Event Applied on a QuayOrganization: gone"},
		{"a type", "Normal", "Warning", "is now [Warning"},
		{"the sender", "operator", "manager", "from manager"},
		{"the text", "Made", "Did", ""},
	}, bySurface(func(t *testing.T, text string) Surface {
		var events []eventsv1.Event
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &events))
		return Events(events)
	}))
}
