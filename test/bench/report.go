package main

import (
	"fmt"
	"strings"
	"time"
)

type verdict string

const (
	met    verdict = "met"
	missed verdict = "MISSED"
)

func verdictOf(holds bool) verdict {
	if holds {
		return met
	}
	return missed
}

// row is a line of the report. One that only informs has no target and no verdict.
type row struct {
	measure, figure, target string
	verdict                 verdict
}

func observed(measure, format string, figure float64) row {
	return row{measure: measure, figure: fmt.Sprintf(format, figure)}
}

func atMost(measure string, figure, limit float64, format string) row {
	return row{measure, fmt.Sprintf(format, figure), "at most " + fmt.Sprintf(format, limit), verdictOf(figure <= limit)}
}

func (r row) noting(format string, args ...any) row {
	r.figure += " (" + fmt.Sprintf(format, args...) + ")"
	return r
}

// noise is how far two runs of the same work may lie apart. A cost that is exactly linear would fail half the time without it.
const noise = 1.1

// linear holds the growth of a cost against that of the size.
func linear(cost, items string, sizes [2]int, grown, noise float64) row {
	return atMost(fmt.Sprintf("%s from %d to %d %s", cost, sizes[0], sizes[1], items), grown, noise*float64(sizes[1])/float64(sizes[0]), "%.1f×")
}

func linearMemory(items string, sizes [2]int, small, large reading) row {
	return linear("Added memory", items, sizes, large.added/small.added, noise).noting("%.1f MiB to %.1f MiB", small.added, large.added)
}

func slowdown(measure string, took, alone time.Duration) row {
	return atMost(measure+", over its time on an idle operator", took.Seconds()/alone.Seconds(), 3, "%.2f×").noting("%.2f s over %.2f s", took.Seconds(), alone.Seconds())
}

// userReads holds a manager with one set of credentials to one reading of its user. The simulator answers that as fast as
// any request, but Quay takes seconds for a large fleet's.
func userReads(total reading) row {
	return atMost("Requests for `GET /user/` since the manager's start", total.userReads, 1, "%.0f")
}

// requestCount is the requests that one step took, beside its target and what the Ansible role took for it.
type requestCount struct {
	name                string
	sent, most, ansible float64
}

type report struct {
	machine, quay string
	loads         []string
	rows          []row
	// requests and rollout are for the chart.
	requests []requestCount
	rollout  rollout
}

func (r *report) add(rows ...row) {
	for _, row := range rows {
		progress("  %s: %s %s", row.measure, row.figure, row.verdict)
	}
	r.rows = append(r.rows, rows...)
}

func (r *report) missed() (count int) {
	for _, row := range r.rows {
		if row.verdict == missed {
			count++
		}
	}
	return count
}

func (r *report) markdown() string {
	var text strings.Builder
	text.WriteString("| Measure | Figure | Target | Verdict |\n|---|---|---|---|\n")
	for _, row := range r.rows {
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", row.measure, row.figure, row.target, row.verdict)
	}
	fmt.Fprintf(&text, "\nMachine: %s\nQuay: %s\nEach scenario, with the load average before it and its time: %s\n", r.machine, r.quay, strings.Join(r.loads, "; "))
	return text.String()
}
