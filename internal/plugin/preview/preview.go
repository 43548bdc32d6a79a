package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/damage"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// organizationsAtOnce bounds memory. The connection's limiter bounds the requests.
const organizationsAtOnce = 4

// maxLines bounds what all reports list together, since they are printed only at the end. Past it, no further organization is begun.
const maxLines = 50_000

// maxFleetLines is the same for the organizations that only their connection changes, since one rule makes a line for each repository.
const maxFleetLines = 500_000

var (
	tooLong      = problem.Stall(ReasonPlanTooLong, "the plan lists more than %d changes and remarks", maxLines).Advise("plan fewer organizations at a time")
	fleetTooLong = problem.Stall(ReasonPlanTooLong, "the connections cause more than %d changes and remarks", maxFleetLines).
			Advise("plan the connection with some of its organizations' files and --previous")
)

// ReasonPlanTooLong is the plugin's own: the operator has no such condition.
const ReasonPlanTooLong = "PlanTooLong"

// Request is what to plan, and what against. With neither Cluster nor Previous, removals are unknown.
type Request struct {
	// Resources are valid, distinct, and have their namespaces.
	Resources []api.Resource
	// Cluster gives the live inventory, the attached resources that are not among Resources, and Secrets.
	Cluster client.Reader
	// Previous is an earlier version of Resources, which stands in for the cluster. What only it holds is being deleted.
	Previous []api.Resource
	// Connections is what the function of that name returned. It adds the organizations that a changed connection reaches, and Plan fills in the approvals.
	Connections []*ConnectionReport
	// OwnerID is the operator's --owner-id, if it is known.
	OwnerID string
	// GuessedNamespace is the namespace that was filled in for want of any, if one was.
	GuessedNamespace string

	// Connect reaches the Quay of a resource. If it went by the resource's reference, own has the names in those credentials.
	Connect func(context.Context, *api.QuayOrganization) (conn *connection.Connection, own connection.Registries, err error)
	// Advice replaces the advice that only suits the operator.
	Advice map[problem.Advice]problem.Advice
	// Progress is told of organizations to plan, and of those that are done.
	Progress func(total, done int)
}

// Plan returns a report for each organization that the resources declare, attach to, ask, or reach through a connection, in order of namespace and name.
func Plan(ctx context.Context, request Request) []*Report {
	current, previous := sortOut(request.Resources), sortOut(request.Previous)
	affected := map[types.NamespacedName]string{}
	for _, connection := range request.Connections {
		for _, key := range connection.affected {
			affected[key] = connection.Name
		}
	}
	keys := slices.Concat(slices.Collect(maps.Keys(current.groups)), slices.Collect(maps.Keys(previous.groups)), slices.Collect(maps.Keys(affected)))
	slices.SortFunc(keys, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	keys = slices.Compact(keys)

	request.Progress(len(keys), 0)
	reports := make([]*Report, len(keys))
	var running errgroup.Group
	var lines, fleetLines atomic.Int64
	served := sync.OnceValues(func() ([]*api.QuayPullSecret, error) { return servedPullSecrets(ctx, request.Cluster) })
	running.SetLimit(organizationsAtOnce)
	for i, key := range keys {
		reports[i] = &Report{Organization: key.Name, Resource: key.String(), Changes: []Change{}, Errors: []Error{}, Notes: []string{}, Unmanaged: []string{}, Withheld: []string{}}
		reports[i].Connection, reports[i].ForConnection = affected[key], affected[key] != ""
		p := &previewer{Request: request, Report: reports[i], key: key, current: current, previous: previous, served: served}
		running.Go(func() error {
			if lines.Load() > maxLines {
				p.fail(tooLong)
			} else if p.ForConnection && fleetLines.Load() > maxFleetLines {
				p.fail(fleetTooLong)
			} else if failure := cmp.Or(p.run(ctx), p.planDenials(ctx, p.applied)); failure != nil {
				p.fail(failure.Reworded(request.Advice))
			}
			p.excuseStandingErrors()
			if count := int64(len(p.Changes) + len(p.Tags) + len(p.Errors) + len(p.Notes)); p.ForConnection {
				fleetLines.Add(count)
			} else {
				lines.Add(count)
			}
			request.Progress(0, 1)
			return nil
		})
	}
	_ = running.Wait() // Each report holds its own errors.
	refuseRivals(reports)
	gatherApprovals(request.Connections, reports)
	return reports
}

// refuseRivals finds resources that would each claim one organization, of which only the first applied can.
func refuseRivals(reports []*Report) {
	holders := map[[2]string]string{}
	for _, report := range reports {
		key := [2]string{report.Host, report.Organization}
		if holder, taken := holders[key]; taken && report.holds {
			report.fail(problem.Stall(api.ReasonOwnedElsewhere, "QuayOrganization %s declares organization %q too; only one resource can own it", holder, report.Organization))
		} else if report.holds {
			holders[key] = report.Resource
		}
	}
}

// previewer plans for one QuayOrganization.
type previewer struct {
	Request
	*Report
	key               types.NamespacedName
	current, previous resources
	// standing is the reason that the live resource shows, if the files hold nothing of the organization.
	standing string
	// applied is the organization once the files are applied, and accounts are those that its plan has found for people.
	applied  *api.QuayOrganization
	accounts item.Accounts
	// enrolled are the teams that have membersFrom in the previous files.
	enrolled []string
	// served is servedPullSecrets, read once for all organizations.
	served func() ([]*api.QuayPullSecret, error)
}

func (p *previewer) run(ctx context.Context) *problem.Problem {
	now, before := p.current.groups[p.key].clone(), p.previous.groups[p.key].clone()
	p.recordDeletedPullSecrets(before.pullSecrets, now.pullSecrets)
	if cmp.Or(now.org, before.org) == nil && len(now.attachments)+len(before.attachments) == 0 && !p.ForConnection {
		p.planConsumers(ctx, now.pullSecrets)
		return nil
	}
	earlier := before.clone()
	if p.Cluster != nil {
		var failure *problem.Problem
		if earlier, failure = p.overlayLive(ctx, &now); failure != nil {
			return failure
		}
	}
	if p.Cluster != nil || p.Previous != nil {
		p.ForConnection = p.ForConnection && !p.current.groups[p.key].edits(earlier)
	}
	org := cmp.Or(now.org, before.org)
	if org == nil && len(now.attachments) == 0 {
		return problem.Stall(api.ReasonOrganizationMissing, "resources that attached to QuayOrganization %s are gone", p.key).Advise("add that resource to -f and to --previous")
	}
	if now.org == nil && len(now.attachments) > 0 {
		return problem.Stall(api.ReasonOrganizationMissing, "%s attaches to QuayOrganization %s", label(now.attachments[0]), p.key).Advise("add that resource with -f")
	}
	p.Organization = org.OrganizationName()
	if ref := org.Spec.ConnectionRef; ref != nil {
		p.Connection = ref.Name
	}
	if p.current.connections[p.Connection] == nil && p.previous.connections[p.Connection] != nil && !uses(before.org, p.Connection) {
		return problem.Stall(api.ReasonConnectionMissing, "QuayConnection %q is being deleted, and takes no new organizations", p.Connection).Advise("if it stays, add it with -f")
	}
	if before.org != nil && before.org.OrganizationName() != p.Organization {
		return renamed(before.org)
	}
	p.applied = now.org
	if org.Spec.Suspend || org.DeletionTimestamp != nil {
		p.note("the resource is suspended or being deleted, so the operator would not apply it")
		// The edit that resumes it will not show these, since they are then in the earlier version too.
		p.recordSharing(earlier, p.current.groups[p.key])
		p.recordPolicies(earlier, now, assumedOwnership(org))
		return nil
	}
	conn, failure := p.connect(ctx, org)
	if failure != nil {
		p.checkWithoutQuay(ctx, now, earlier)
		return failure
	}
	marker, failure := observe.ReadMarker(ctx, conn, p.Organization)
	if failure != nil {
		return failure
	}
	claimOf := p.claimant(ctx, org, marker)
	if now.org.IsReference() {
		return p.planReference(ctx, conn, now, earlier, claimOf)
	}
	p.recordSharing(earlier, p.current.groups[p.key])
	if now.org == nil {
		return p.planDeletion(ctx, conn, before, now.pullSecrets, claimOf)
	}
	p.recordPolicies(earlier, now, marker.Ownership())
	return p.planChanges(ctx, conn, now, before, earlier, claimOf)
}

func (p *previewer) connect(ctx context.Context, org *api.QuayOrganization) (*connection.Connection, *problem.Problem) {
	conn, own, err := p.Connect(ctx, org)
	if apierrors.IsForbidden(err) {
		return nil, credentialsWithheld(err)
	} else if err != nil {
		return nil, problem.Stall(api.ReasonInvalidCredentials, "%v", err)
	}
	p.Host = conn.Host
	if own != nil {
		return conn, observe.CheckHost(ctx, conn, own, org, func(marker ownership.Marker) bool {
			return p.claimant(ctx, org, marker)(&tenancy.Union{Snapshot: &snapshot.Snapshot{Organization: org}}).NamedBy(marker)
		})
	}
	if org.Status.Host != "" && org.Status.Host != conn.Host {
		p.note("the operator reaches Quay as %s; this plan was made against %s", org.Status.Host, conn.Host)
	}
	return conn, nil
}

func (p *previewer) planChanges(ctx context.Context, conn *connection.Connection, now, before, earlier group, claimOf claimant) *problem.Problem {
	inventory := inventory.Load(&now.org.Status)
	// A reference has put nothing in Quay.
	if before.org != nil && !before.org.IsReference() {
		var failure *problem.Problem
		if inventory, failure = p.inventoryOf(ctx, conn, before); failure != nil {
			return failure
		}
		now.attachments = append(now.attachments, p.deleted(before.attachments)...)
	}
	union, failure := p.merge(ctx, now, p.connectionsAfterwards(), inventory)
	if union == nil {
		return failure
	}
	claim := claimOf(union)
	if failure != nil {
		return p.refuse(union, failure)
	}
	seen, failure := observe.ForPlan(ctx, conn, union, claim, observe.Settled{})
	if failure == nil {
		seen, failure = observe.Identify(ctx, conn, seen, false)
	}
	if failure != nil && failure.Reason == api.ReasonOwnedElsewhere && p.OwnerID == "" {
		return failure.Advise(failure.Advice + "; if that owner is this resource, give its --owner-id and --namespace")
	} else if failure != nil {
		return p.refuse(union, failure)
	}
	in := p.withKnownBaseline(p.withUnknownPasswords(seen.Input(seen.Union, time.Now())), seen.Union, before.org)
	// What the operator only puts off after a restore is shown too.
	in.Resumed, in.Inventory.RestoredAt = false, metav1.Time{}
	planned := plan.Build(in)
	p.recordMove(seen)
	p.record(planned, seen.Observed.Exists)
	p.recordWarnings(seen.Union.Warnings())
	p.Tags = damage.Assess(ctx, conn, in, planned)
	p.accounts = seen.Union.Desired.Accounts
	p.recordCopies(ctx, seen, planned, earlier, claim.Owner)
	p.reportAttachments(seen.Union.Verdicts)
	if now.org.Spec.Mode == api.ModePlan {
		p.note("the resource has mode: Plan, so the operator would only list these changes")
	}
	return nil
}

// reportAttachments fails only for the resources that were asked about.
func (p *previewer) reportAttachments(verdicts []tenancy.Verdict) {
	given := byIdentity(p.current.groups[p.key].attachments)
	for _, verdict := range verdicts {
		switch name := label(verdict.Attachment); {
		case verdict.Problem == nil:
		case given[name] != nil:
			p.fail(verdict.Problem.About("%s", name))
		default:
			p.note("%s in the cluster would show %s: %v", name, verdict.Problem.Reason, verdict.Problem)
		}
	}
}

func renamed(before *api.QuayOrganization) *problem.Problem {
	return problem.Stall(api.ReasonInvalidSpec, "spec.quayOrgName: cannot change from %q", before.OrganizationName())
}
