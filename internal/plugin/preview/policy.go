package preview

import (
	"context"
	"errors"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/denial"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// refuse returns the problem of an organization that cannot be applied, and says what that means for its connection's baseline.
func (p *previewer) refuse(union *tenancy.Union, refusal *problem.Problem) *problem.Problem {
	switch {
	case union.ConnectionProblem != nil, union.Connection != nil && len(union.Connection.Validate()) > 0:
		p.note("a QuayConnection that is missing or not valid removes nothing of its baseline")
	case union.Policy.BaselineDigest != "" && (refusal.Reason == api.ReasonInvalidSpec || refusal.Reason == api.ReasonNotAllowed):
		p.note("until the resource can be applied, the connection's baseline is not enforced")
	}
	return refusal
}

// planDenials shows what denied users lose in an organization, whatever becomes of its spec. The resource may be nil.
func (p *previewer) planDenials(ctx context.Context, org *api.QuayOrganization) *problem.Problem {
	if org == nil {
		return nil
	}
	gathered, _ := overlay{p.Cluster, p.connectionsAfterwards()}.forgivingLoader().Complete(ctx, org, nil)
	denied := tenancy.DeniedBy(gathered.HostConnections).With(gathered.Inventory.Accounts).With(p.accounts)
	if len(denied) == 0 {
		return nil
	}
	conn, failure := p.connect(ctx, org)
	if failure != nil {
		return failure
	}
	inQuay, err := denial.Open(ctx, conn, org.OrganizationName())
	if errors.Is(err, quayclient.ErrNotFound) {
		return nil
	} else if err != nil {
		return denial.Explain(err, conn)
	}
	if marker, _ := inQuay.Marker(); !p.holds && !p.claimant(ctx, org, marker)(tenancy.Merge(gathered)).Marked(marker) {
		return nil
	}
	found, err := inQuay.Find(ctx, denied)
	for _, key := range found.Access() {
		p.Changes = append(p.Changes, Change{Action: item.Remove, Kind: key.Kind, Of: key.Of, Name: key.Name, Detail: "denied", Loss: item.LossAccess})
	}
	for _, doubt := range found.Doubts {
		p.note("%s", doubt)
	}
	if err != nil {
		return denial.Explain(err, conn)
	}
	return nil
}

// withKnownBaseline corrects the planner's input for what files and an unread connection cannot tell. before is the previous version, if any.
func (p *previewer) withKnownBaseline(in plan.Input, union *tenancy.Union, before *api.QuayOrganization) plan.Input {
	in.Inventory = in.Inventory.Clone()
	if before != nil {
		forgetUnapplied(in)
		assumeEnrolled(in, p.enrolled)
	}
	if p.Connection != "" && union.Connection == nil {
		return p.withRecordedBaseline(in)
	}
	return in
}

// forgetUnapplied is for an inventory that comes from files. What they declare to delete images may still wait for approval, unless Quay has it.
func forgetUnapplied(in plan.Input) {
	maps.DeleteFunc(in.Inventory.Items, func(key item.Key, _ inventory.Record) bool {
		if key.Kind == api.KindQuotaLimit && in.Observed.Quota != nil {
			// A quota that was there before has not been given the limit that a new one gets.
			return !slices.ContainsFunc(in.Observed.Quota.Limits, func(have quayclient.QuotaLimit) bool { return have.Type == key.Name })
		}
		if key.Kind != api.KindPrunePolicy || key.Of != "" && !in.Observed.Has(key.Root()) {
			return item.KindOf(key).DeletesImages && key != item.TagExpiration(in.Observed.TagExpirationSeconds)
		}
		return !slices.ContainsFunc(in.Observed.PoliciesOf(key.Of).Prune, func(have quayclient.PrunePolicy) bool { return item.PrunePolicy(key.Of, have) == key })
	})
}

// assumeEnrolled is for an inventory that comes from files, which do not tell whom membersFrom gave. It made the list exact, so it gave all who are there.
func assumeEnrolled(in plan.Input, teams []string) {
	for _, name := range teams {
		if record, managed := in.Inventory.Items[item.Team(name)]; managed && in.Observed.Teams[name] != nil {
			for member := range in.Observed.Teams[name].Members {
				in.Inventory.Items[item.Member(name, member)] = inventory.Record{Source: record.Source, Baseline: record.Baseline}
			}
		}
	}
}

// withRecordedBaseline is for a connection that was not read. It takes the baseline to be as the inventory has it.
func (p *previewer) withRecordedBaseline(in plan.Input) plan.Input {
	in.Desired = new(*in.Desired)
	desired, recorded := in.Desired, in.Inventory.Items
	if p.Cluster == nil && (desired.RemoveUnmanaged || desired.QuayPrune != nil && len(desired.QuayPrune) == 0) {
		p.note("the operator spares what the connection's baseline supplies, which may be among these removals")
	}
	desired.Baseline, desired.Fates = in.Inventory.BaselineGrants(), maps.Clone(desired.Fates)
	// If the organization declares the same grant, the recorded role may be its own, so it is not used as the baseline's minimum.
	desired.Baseline.QuayDefaultPerms = slices.DeleteFunc(desired.Baseline.QuayDefaultPerms, func(grant api.DefaultPermission) bool {
		return slices.ContainsFunc(desired.QuayDefaultPerms, func(own api.DefaultPermission) bool {
			return own.Type == grant.Type && own.Name == grant.Name && own.Creator == grant.Creator
		})
	})
	for key, record := range recorded {
		if record.Baseline && key.Kind == api.KindTeam {
			desired.Fates[key] = item.FateFrozen
		}
	}
	desired.QuayTeams = slices.DeleteFunc(slices.Clone(desired.QuayTeams), func(team api.Team) bool {
		key := item.Team(team.Name)
		if recorded[key].Baseline {
			p.fail(problem.Stall(api.ReasonPartiallyApplied, "%s: the connection's baseline has this team, and an organization cannot redeclare or join it", key))
		}
		return recorded[key].Baseline
	})
	// The organization's own policies do replace the baseline's.
	if len(desired.QuayPrune) == 0 {
		observed := *in.Observed
		observed.Prune = slices.DeleteFunc(slices.Clone(observed.Prune), func(have quayclient.PrunePolicy) bool { return recorded[item.PrunePolicy("", have)].Baseline })
		in.Observed = &observed
	}
	return in
}

// excuseStandingErrors turns into notes the errors that an organization outside the files shows already, since the files do not cause them.
func (p *previewer) excuseStandingErrors() {
	p.Errors = slices.DeleteFunc(p.Errors, func(failure Error) bool {
		if failure.Reason == p.standing {
			p.note("it shows %s already: %s", failure.Reason, failure.Message)
		}
		return failure.Reason == p.standing
	})
}
