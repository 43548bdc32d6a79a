package removal

import (
	"fmt"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Problem is nil unless something waits.
func (a Admission) Problem() *problem.Problem {
	if len(a.Waiting) == 0 {
		return nil
	}
	var causes []string
	if losing, _ := partition(a.Waiting, Request.loses); len(losing) > 0 {
		causes = append(causes, "a revert could not undo this, so it waits: "+describeLosses(losing))
	}
	if a.tally.waits {
		causes = append(causes, a.describeCount())
	}
	advice := fmt.Sprintf("status.pendingChanges lists all that waits. Revert the change, or approve it with the annotation %s=%s on the QuayOrganization", api.ApproveAnnotation, a.Code)
	if a.ConnectionCode != "" {
		advice += ". The QuayConnection shows a code that approves its baseline for all organizations"
	}
	return problem.Stall(api.ReasonApprovalRequired, "%s", strings.Join(causes, ". Also, ")).Advise(problem.Advice(advice))
}

func (a Admission) describeCount() string {
	switch {
	case !a.tally.fewSince.IsZero():
		return fmt.Sprintf("%d removals still wait, and go ahead within %s unless they are reverted too", a.tally.fresh, revertGrace)
	default:
		return fmt.Sprintf("%d of the %d removals of the last ten minutes wait, since safeguards.maxRemovals is %d", a.tally.fresh, a.tally.total, *a.Next.MaxRemovals)
	}
}

// describeLosses is short enough for an Event to have room for the advice too.
func describeLosses(losing []Request) string {
	const maxLength = 450
	text := fmt.Sprintf("%.*s", maxLength, losing[0].Loses)
	for i := 1; i < len(losing); i++ {
		if len(text)+len(losing[i].Loses) > maxLength {
			return fmt.Sprintf("%s; and %d more", text, len(losing)-i)
		}
		text += "; " + losing[i].Loses
	}
	return text
}
