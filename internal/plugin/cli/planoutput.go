package cli

import (
	"fmt"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/manifest"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// planResult is the whole output of plan, and its JSON form.
type planResult struct {
	Summary struct {
		Add    int `json:"add"`
		Change int `json:"change"`
		Remove int `json:"remove"`
		Errors int `json:"errors"`

		Tags tagTotals `json:"tags,omitzero"`
	} `json:"summary"`
	RemovalsKnown bool                        `json:"removalsKnown"`
	Faults        []manifest.Fault            `json:"faults"`
	Connections   []*preview.ConnectionReport `json:"connections"`
	Organizations []*preview.Report           `json:"organizations"`

	// detailed keeps a connection's organizations from being summed up.
	detailed bool
}

const (
	removalsUnknown   = "Removals are unknown: what has left the spec can be told only with a cluster or a valid --previous."
	invalidConnection = "a QuayConnection that is not valid removes nothing: its organizations stay as they are in Quay"
	// maxListed keeps a long list, such as the undeclared access of an old organization, from burying the changes. JSON has it all.
	maxListed = 10
	// markdownBudget keeps the output within the 65,536 characters of a comment on GitHub.
	markdownBudget = 60000
)

func (r *planResult) count() {
	r.Summary.Errors = len(r.Faults)
	for _, connection := range r.Connections {
		r.Summary.Errors += len(connection.Errors)
	}
	_, r.Summary.Tags = tagLosses(r.Organizations...)
	tallies := map[item.Verb]*int{item.Add: &r.Summary.Add, item.Update: &r.Summary.Change, item.Remove: &r.Summary.Remove}
	for _, report := range r.Organizations {
		r.Summary.Errors += len(report.Errors)
		for _, change := range report.Changes {
			*tallies[change.Action]++
		}
	}
}

func (r *planResult) hasChanges() bool { return r.Summary.Add+r.Summary.Change+r.Summary.Remove > 0 }

func (r *planResult) firstError() string {
	for _, section := range r.sections() {
		for _, line := range section.lines {
			if line.style == styleError {
				return line.text
			}
		}
	}
	return ""
}

func (r *planResult) summary() string {
	s := r.Summary
	text := fmt.Sprintf("%d to add, %d to change, %d to remove", s.Add, s.Change, s.Remove)
	if s.Errors > 0 {
		text += ", " + status.Count(s.Errors, "error")
	} else if !r.hasChanges() {
		return "No changes."
	}
	if s.Tags != (tagTotals{}) {
		text += ". " + s.Tags.String()
	}
	return text + "."
}

// lineStyle has a line's prefix on a terminal and in a diff block, and its ANSI colour.
type lineStyle struct{ text, diff, colour string }

var (
	styleError     = lineStyle{"error: ", "! error: ", "1;31"}
	styleApproval  = lineStyle{"approval required: ", "! approval required: ", "1;33"}
	styleReason    = lineStyle{"why: ", "! why: ", "33"}
	styleTags      = lineStyle{"tags: ", "- tags: ", "31"}
	styleUnmanaged = lineStyle{"unmanaged: ", "# unmanaged: ", "2"}
	styleNote      = lineStyle{"note: ", "# note: ", "2"}
	styleRemark    = lineStyle{"", "# ", "2"}
	styleOfVerb    = map[item.Verb]lineStyle{item.Add: {"+ ", "+ ", "32"}, item.Update: {"~ ", "! ", "33"}, item.Remove: {"- ", "- ", "31"}}
)

type line struct {
	style lineStyle
	text  string
}

type section struct {
	title string
	lines []line
}

// sections leaves out the organizations of which there is nothing to say.
func (r *planResult) sections() []section {
	sections := []section{{title: "Invalid files"}}
	for _, fault := range r.Faults {
		sections[0].lines = append(sections[0].lines, line{styleError, fault.String()})
	}
	if slices.ContainsFunc(r.Faults, func(fault manifest.Fault) bool { return strings.HasPrefix(fault.Resource, "QuayConnection/") }) {
		sections[0].lines = append(sections[0].lines, line{styleNote, invalidConnection})
	}
	if len(r.Faults) == 0 {
		sections = nil
	}
	shown := map[*preview.Report]bool{}
	for _, connection := range r.Connections {
		section, summed := r.connectionSection(connection)
		if len(section.lines) > 0 {
			sections = append(sections, section)
		}
		for _, report := range summed {
			shown[report] = true
		}
	}
	for _, report := range r.Organizations {
		if lines := linesOf(report); len(lines) > 0 && !shown[report] {
			sections = append(sections, section{fmt.Sprintf("%s (%s)", report.Organization, report.Resource), lines})
		}
	}
	return sections
}

func marksOf(change preview.Change) (marks string) {
	if change.Irreversible {
		marks += " [cannot be undone]"
	}
	if change.Waits {
		marks += " [waits for approval]"
	}
	return marks
}

func approvalLine(code, resource string) line {
	return line{styleApproval, fmt.Sprintf("set the annotation %s: %s on the %s", api.ApproveAnnotation, code, resource)}
}

func firstLines(style lineStyle, texts []string) (lines []line) {
	for _, text := range texts[:min(len(texts), maxListed)] {
		lines = append(lines, line{style, text})
	}
	if len(texts) > maxListed {
		lines = append(lines, line{style, fmt.Sprintf("%d more; -o json lists all", len(texts)-maxListed)})
	}
	return lines
}

func linesOf(report *preview.Report) []line {
	var lines []line
	for _, refusal := range report.Errors {
		lines = append(lines, line{styleError, refusal.String()})
	}
	if report.Claims {
		lines = append(lines, line{styleRemark, "claim: the organization exists, and gets this resource's marker"})
	}
	for _, change := range report.Changes {
		lines = append(lines, line{styleOfVerb[change.Action], change.Subject() + marksOf(change)})
	}
	lines = slices.Concat(lines, tagLines(report), firstLines(styleReason, report.ApprovalReasons))
	if report.ApprovalRequired {
		lines = append(lines, approvalLine(report.ApprovalCode, "QuayOrganization"))
	} else if report.ApprovalCode != "" {
		lines = append(lines, line{styleRemark, "approved: the annotation has the code of these changes, " + report.ApprovalCode})
	}
	for _, note := range report.Notes {
		lines = append(lines, line{styleNote, note})
	}
	return append(lines, firstLines(styleUnmanaged, report.Unmanaged)...)
}

func (r *planResult) text(colour bool) string {
	var out strings.Builder
	paint := func(code, text string) string {
		if !colour {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	for _, section := range r.sections() {
		fmt.Fprintln(&out, paint("1", section.title))
		for _, line := range section.lines {
			fmt.Fprintln(&out, " ", paint(line.style.colour, line.style.text+printable(line.text)))
		}
		fmt.Fprintln(&out)
	}
	fmt.Fprintln(&out, r.summary())
	if !r.RemovalsKnown && len(r.Faults) == 0 {
		fmt.Fprintln(&out, removalsUnknown)
	}
	return out.String()
}

// markdown keeps all text from files and from Quay inside code, one prefixed line each, where it cannot be markup.
func (r *planResult) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### Quay plan: %s\n", r.summary())
	if !r.RemovalsKnown && len(r.Faults) == 0 {
		fmt.Fprintf(&out, "\n%s\n", removalsUnknown)
	}
	omitted := 0
	for _, section := range r.sections() {
		var block strings.Builder
		for _, line := range section.lines {
			if text := line.style.diff + printable(line.text); omitted == 0 && out.Len()+block.Len()+len(text) < markdownBudget {
				fmt.Fprintln(&block, text)
			} else {
				omitted++
			}
		}
		if block.Len() > 0 {
			fmt.Fprintf(&out, "\n`%s`\n\n```diff\n%s```\n", section.title, block.String())
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "\n**%s did not fit.** The text and JSON forms have all of the plan.\n", status.Count(omitted, "more line"))
	}
	return out.String()
}
