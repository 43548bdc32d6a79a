package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/damage"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// tagTotals sums up the losses of many repositories.
type tagTotals struct {
	Deleted   int `json:"deleted"`
	Uncertain int `json:"uncertain"`
	// Uncounted is the number of repositories for which the plan cannot tell.
	Uncounted int `json:"uncountedRepositories"`
}

// tagLosses names each repository with its organization.
func tagLosses(reports ...*preview.Report) (losses []damage.Loss, totals tagTotals) {
	for _, report := range reports {
		for _, loss := range report.Tags {
			loss.Repository = report.Organization + "/" + loss.Repository
			losses = append(losses, loss)
			totals.Deleted += loss.Deleted.Count
			totals.Uncertain += loss.Uncertain.Count
			if loss.Uncounted() {
				totals.Uncounted++
			}
		}
	}
	return losses, totals
}

func (t tagTotals) String() string {
	text := "Quay would delete " + status.Count(t.Deleted, "tag") + " now"
	if t.Uncertain > 0 {
		text += fmt.Sprintf(", and %d more may go", t.Uncertain)
	}
	if t.Uncounted > 0 {
		text += fmt.Sprintf(", not counting %d of the repositories", t.Uncounted)
	}
	return text
}

// tagLines begins with the greatest losses. It ends with the total, unless a single repository's lines have said all.
func tagLines(reports ...*preview.Report) []line {
	losses, totals := tagLosses(reports...)
	slices.SortStableFunc(losses, func(a, b damage.Loss) int { return cmp.Compare(b.Deleted.Count, a.Deleted.Count) })
	var known, open []string
	for _, loss := range losses {
		if loss.Deleted.Count > 0 {
			known = append(known, fmt.Sprintf("%s loses %d of %s: %s", loss.Repository, loss.Deleted.Count, status.Count(loss.Live, "tag"), namesOf(loss.Deleted)))
		}
		if loss.Uncounted() {
			open = append(open, fmt.Sprintf("cannot tell for %s: %s", loss.Repository, loss.Unknown))
		} else if loss.Uncertain.Count > 0 {
			open = append(open, fmt.Sprintf("cannot tell for %s of %s (%s): %s", status.Count(loss.Uncertain.Count, "tag"), loss.Repository, namesOf(loss.Uncertain), loss.Unknown))
		}
	}
	lines := slices.Concat(firstLines(styleTags, known), firstLines(styleTags, open))
	if len(losses) > 1 || len(losses) > len(lines) {
		lines = append(lines, line{styleTags, totals.String()})
	}
	return lines
}

func namesOf(tags damage.Tags) string {
	names := strings.Join(tags.First, ", ")
	if more := tags.Count - len(tags.First); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return names
}
