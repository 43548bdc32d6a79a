package preview

import (
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReasonChangesUnknown is the plugin's own: the operator has no such condition.
const ReasonChangesUnknown = "ChangesUnknown"

// credentialsWithheld is an error all the same, since a plan that succeeds without changes says that there are none.
func credentialsWithheld(err error) *problem.Problem {
	return problem.Stall(ReasonChangesUnknown, "only the resources were checked, since you may not read the credentials for Quay (%v)", err).
		Advise("to see the changes, give credentials of your own in QUAY_HOST and QUAY_TOKEN, or apply the resource with mode: Plan")
}

// checkWithoutQuay reports what the operator would refuse whatever is in Quay.
func (p *previewer) checkWithoutQuay(ctx context.Context, now, earlier group) {
	if now.org == nil {
		return
	}
	union, failure := p.merge(ctx, now, p.connectionsAfterwards(), inventory.Load(&now.org.Status))
	if failure != nil {
		p.fail(failure)
		return
	}
	for _, refusal := range union.Desired.Refusals {
		p.fail(refusal.About("%s", refusal.Key))
	}
	p.recordWarnings(union.Warnings())
	p.reportAttachments(union.Verdicts)
	p.recordAnswers(ctx, union.Snapshot, &plan.Plan{}, earlier)
}

// noteUnchecked says what the resources in the files ask of a connection that could not be read.
func (p *previewer) noteUnchecked(union *tenancy.Union) {
	unchecked, given := union.Unchecked(union.Name.Namespace != p.GuessedNamespace), byIdentity(p.current.groups[p.key].attachments)
	for _, resource := range union.Resources() {
		if needs := unchecked[resource]; len(needs) > 0 && (resource == union.Organization || given[label(resource)] != nil) {
			p.note("not checked: %v", problem.OfFields(api.ReasonNotAllowed, needs).About("%s", label(resource)))
		}
	}
}
