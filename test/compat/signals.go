package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	eventsv1 "k8s.io/api/events/v1"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// libraryMetric matches the metrics of Go, client-go and controller-runtime, which change with their versions.
var libraryMetric = regexp.MustCompile(`^(go|process|rest_client|workqueue|leader_election|controller_runtime|certwatcher)_`)

// Metrics holds the name, the type and the labels of each of the operator's own metrics in a scrape.
func Metrics(scrape rig.Metrics) Surface {
	surface := Surface{}
	for name, family := range scrape.Families {
		if libraryMetric.MatchString(name) {
			continue
		}
		var labels []string
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				labels = append(labels, label.GetName())
			}
		}
		slices.Sort(labels)
		surface["metric "+name] = fmt.Sprintf("%s {%s}", family.GetType(), strings.Join(slices.Compact(labels), ", "))
	}
	return surface
}

// Events holds what people select Events by.
func Events(events []eventsv1.Event) Surface {
	surface := Surface{}
	for _, event := range events {
		surface[fmt.Sprintf("Event %s on a %s", event.Reason, event.Regarding.Kind)] = event.Type + " from " + event.ReportingController
	}
	return surface
}
