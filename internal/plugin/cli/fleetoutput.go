package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

const (
	// maxFleetSections is how many organizations a connection's change may touch before they are summed up.
	maxFleetSections = 10
	// maxNamed is how many organizations a summed-up line names.
	maxNamed = 5
	// maxRemarks bounds the different errors, and the different notes, in a summary.
	maxRemarks = 20
)

// connectionSection also returns the reports that it sums up, which need no section of their own.
func (r *planResult) connectionSection(connection *preview.ConnectionReport) (_ section, summed []*preview.Report) {
	var lines []line
	for _, failure := range connection.Errors {
		lines = append(lines, line{styleError, failure.String()})
	}
	for _, note := range connection.Notes {
		lines = append(lines, line{styleNote, note})
	}
	title := fmt.Sprintf("QuayConnection %s (%s)", connection.Name, connection.State)
	if connection.State == preview.ConnectionUnknown {
		title = "QuayConnection " + connection.Name
	}
	if connection.ApprovalCode != "" {
		lines = append(lines,
			line{styleReason, "the baseline's prune policies make Quay delete tags in " + status.Count(len(connection.Waiting), "organization")},
			approvalLine(connection.ApprovalCode, "QuayConnection"))
	}
	if connection.State == preview.ConnectionUnchanged || connection.State == preview.ConnectionDeleted {
		return section{title, lines}, nil
	}
	changing := 0
	for _, report := range r.Organizations {
		if report.Connection == connection.Name && len(report.Changes) > 0 {
			changing++
		}
		if report.Connection == connection.Name && report.ForConnection && len(linesOf(report)) > 0 {
			summed = append(summed, report)
		}
	}
	if len(connection.Organizations) > 0 {
		lines = append(lines, line{styleRemark, fmt.Sprintf("changes in %d of %s", changing, status.Count(len(connection.Organizations), "organization"))})
	} else if len(lines) == 0 {
		lines = append(lines, line{styleRemark, "no organization uses it"})
	}
	lines = slices.Concat(lines, nameAll("suspended, so only a denial reaches: ", connection.Suspended), nameAll("in Plan mode, so only a denial is applied: ", connection.InPlanMode))
	if r.detailed || len(summed) <= maxFleetSections {
		return section{title, lines}, nil
	}
	return section{title, append(lines, sumUp(summed)...)}, summed
}

func nameAll(prefix string, names []string) (lines []line) {
	for some := range slices.Chunk(names, maxNamed) {
		lines = append(lines, line{styleRemark, prefix + strings.Join(some, ", ")})
	}
	return lines
}

// sumUp gives a line to each kind of change. Approval codes differ, so each keeps its own line.
func sumUp(reports []*preview.Report) []line {
	var failures, reasons, notes []occurrence[string]
	var changes []occurrence[preview.Change]
	var approvals []line
	for _, report := range reports {
		for _, failure := range report.Errors {
			failures = append(failures, occurrence[string]{failure.String(), report.Resource})
		}
		for _, note := range report.Notes {
			notes = append(notes, occurrence[string]{note, report.Resource})
		}
		for _, change := range report.Changes {
			changes = append(changes, occurrence[preview.Change]{change, report.Resource})
		}
		for _, reason := range report.ApprovalReasons {
			reasons = append(reasons, occurrence[string]{reason, report.Resource})
		}
		// The connection's approval would change the organization's code, or make it needless.
		if report.ApprovalRequired && report.ConnectionCode == "" {
			approvals = append(approvals, approvalLine(report.ApprovalCode, "QuayOrganization "+report.Resource))
		}
	}
	closing := line{styleRemark, "--detailed lists each organization by itself"}
	return slices.Concat(remarkLines(styleError, failures), changeLines(changes), tagLines(reports...), remarkLines(styleNote, notes), remarkLines(styleReason, reasons), approvals, []line{closing})
}

// occurrence is something that a report says of the organization with this resource.
type occurrence[T any] struct {
	what     T
	resource string
}

// alike groups occurrences, in the order in which each group first occurs.
func alike[T any, K comparable](all []occurrence[T], key func(T) K) (groups [][]occurrence[T]) {
	position := map[K]int{}
	for _, one := range all {
		at, seen := position[key(one.what)]
		if !seen {
			at, groups = len(groups), append(groups, nil)
			position[key(one.what)] = at
		}
		groups[at] = append(groups[at], one)
	}
	return groups
}

func where[T any](group []occurrence[T]) string {
	var resources []string
	for _, one := range group {
		resources = append(resources, one.resource)
	}
	if resources = slices.Compact(resources); len(resources) > maxNamed {
		return status.Count(len(resources), "organization")
	}
	return strings.Join(resources, ", ")
}

func remarkLines(style lineStyle, remarks []occurrence[string]) (lines []line) {
	groups := alike(remarks, func(text string) string { return text })
	for _, group := range groups[:min(len(groups), maxRemarks)] {
		lines = append(lines, line{style, group[0].what + " (in " + where(group) + ")"})
	}
	if len(groups) > maxRemarks {
		lines = append(lines, line{style, fmt.Sprintf("and %d more", len(groups)-maxRemarks)})
	}
	return lines
}

// changeLines joins the changes that differ only in their repository or team. What is taken away comes first.
func changeLines(changes []occurrence[preview.Change]) (lines []line) {
	groups := alike(changes, func(change preview.Change) preview.Change {
		change.Of = ""
		return change
	})
	order := []item.Verb{item.Remove, item.Update, item.Add}
	slices.SortStableFunc(groups, func(a, b []occurrence[preview.Change]) int {
		return cmp.Compare(slices.Index(order, a[0].what.Action), slices.Index(order, b[0].what.Action))
	})
	for _, group := range groups {
		first := group[0].what
		byParent := alike(group, func(change preview.Change) string { return change.Of })
		if len(byParent) > maxNamed {
			parent := first.Parent().Kind
			parents := fmt.Sprintf("of %d %ss", len(group), parent)
			if parent == api.KindRepository {
				parents = fmt.Sprintf("on %d repositories", len(group))
			}
			first.Of = ""
			text := fmt.Sprintf("%s %s%s in %s", first.Subject(), parents, marksOf(first), where(group))
			lines = append(lines, line{styleOfVerb[first.Action], text})
			continue
		}
		for _, same := range byParent {
			lines = append(lines, line{styleOfVerb[first.Action], same[0].what.Subject() + marksOf(first) + " in " + where(same)})
		}
	}
	return lines
}
