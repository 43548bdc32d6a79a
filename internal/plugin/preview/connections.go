package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// ReasonOrganizationsUnknown is the plugin's own: the operator has no such condition.
const ReasonOrganizationsUnknown = "OrganizationsUnknown"

// ConnectionState says how a connection in the files compares with the live or previous one.
type ConnectionState string

// The states. Without an earlier version to compare with, the state is unknown.
const (
	ConnectionNew       ConnectionState = "new"
	ConnectionChanged   ConnectionState = "changed"
	ConnectionUnchanged ConnectionState = "unchanged"
	ConnectionDeleted   ConnectionState = "deleted"
	ConnectionUnknown   ConnectionState = "unknown"
)

// ConnectionReport is what a plan says about a QuayConnection itself. Its effects are in the reports of its organizations.
type ConnectionReport struct {
	Name  string          `json:"name"`
	State ConnectionState `json:"state"`
	// Organizations are those that the plan covers, as <namespace>/<name>. Nothing but a denial reaches those
	// that are Suspended, and those InPlanMode only list the rest.
	Organizations []string `json:"organizations"`
	Suspended     []string `json:"suspended"`
	InPlanMode    []string `json:"inPlanMode"`
	// ApprovalCode is the value of the approve annotation on the connection that lets the baseline's prune policies go ahead in Waiting.
	ApprovalCode string   `json:"approvalCode,omitempty"`
	Waiting      []string `json:"waiting,omitempty"`
	Errors       []Error  `json:"errors"`
	Notes        []string `json:"notes"`

	// affected are the organizations that are planned for the connection's sake.
	affected []types.NamespacedName
}

// Connections compares each connection in the files with its earlier version, and finds the organizations that a change
// reaches. Plan covers those if it gets the result in Request.Connections.
func Connections(ctx context.Context, request Request) []*ConnectionReport {
	s := survey{Request: request, current: sortOut(request.Resources), previous: sortOut(request.Previous)}
	reports := []*ConnectionReport{}
	for _, name := range sets.List(sets.KeySet(s.current.connections).Union(sets.KeySet(s.previous.connections))) {
		reports = append(reports, s.connection(ctx, name))
	}
	return reports
}

// gatherApprovals tells each connection in which organizations its baseline waits.
func gatherApprovals(connections []*ConnectionReport, reports []*Report) {
	for _, report := range reports {
		at := slices.IndexFunc(connections, func(c *ConnectionReport) bool { return c.Name == report.Connection && c.State != ConnectionDeleted })
		if at < 0 {
			report.ConnectionCode = ""
		} else if report.ConnectionCode != "" {
			connections[at].ApprovalCode, connections[at].Waiting = report.ConnectionCode, append(connections[at].Waiting, report.Resource)
		}
	}
}

type survey struct {
	Request
	current, previous resources
}

func (s survey) connection(ctx context.Context, name string) *ConnectionReport {
	now := s.current.connections[name]
	before, known := s.earlier(ctx, name)
	report := &ConnectionReport{Name: name, Organizations: []string{}, Suspended: []string{}, InPlanMode: []string{}, Errors: []Error{}, Notes: []string{}}
	report.compare(before, now, known)
	orgs := s.organizationsInFiles(name)
	if report.State == ConnectionUnchanged || report.State == ConnectionDeleted {
		report.list(orgs)
		return report
	}
	policy := tenancy.PolicyOf(now).Digest
	live, gap := s.organizationsInCluster(ctx, name)
	// A connection may be among the files only to give its rules to the organizations there, which needs no list of the others.
	switch policyChanged := known && policy != tenancy.PolicyOf(before).Digest; {
	case gap == nil:
	case len(s.current.groups)+len(s.previous.groups) == 0, s.Cluster != nil && policyChanged:
		report.Errors = append(report.Errors, Error{Reason: gap.Reason, Message: gap.Error()})
	default:
		report.Notes = append(report.Notes, gap.Error())
	}
	orgs = append(orgs, live...)
	report.list(orgs)
	if known || policy != "" || len(live) > 0 {
		for _, org := range orgs {
			report.affected = append(report.affected, client.ObjectKeyFromObject(org))
		}
	}
	return report
}

// earlier returns the live or previous version of a connection, or nil. known is false if there may be one all the same.
func (s survey) earlier(ctx context.Context, name string) (_ *api.QuayConnection, known bool) {
	if s.Cluster == nil {
		return s.previous.connections[name], s.Previous != nil
	}
	live := &api.QuayConnection{}
	if err := s.Cluster.Get(ctx, client.ObjectKey{Name: name}, live); err != nil {
		return nil, snapshot.Absent(err)
	}
	return live, true
}

func (r *ConnectionReport) compare(before, now *api.QuayConnection, known bool) {
	switch {
	case !known:
		r.State = ConnectionUnknown
	case before == nil:
		r.State = ConnectionNew
	case now == nil:
		r.State = ConnectionDeleted
		r.Notes = append(r.Notes, "deleting it removes nothing from Quay; it stays in force until no organization uses it, and takes no new ones")
	case equality.Semantic.DeepEqual(before.Spec, now.Spec) && !newlyApproved(before, now):
		r.State = ConnectionUnchanged
	default:
		r.State = ConnectionChanged
		if how := loosening(now.Spec.Safeguards, before.Spec.Safeguards); how != "" {
			r.Notes = append(r.Notes, "the safeguards of each organization get "+how)
		}
		if !sets.New(before.Spec.DeniedUsers...).HasAll(now.Spec.DeniedUsers...) {
			r.Notes = append(r.Notes, "a denial also reaches this cluster's organizations that have other credentials or no resource; kubectl quay audit shows those")
		}
		if now.Spec.SecretRef != before.Spec.SecretRef {
			r.Notes = append(r.Notes, "its secretRef changes, and this plan does not try the new Secret")
		}
	}
}

// newlyApproved counts as a change, since it can have Quay delete tags in every organization.
func newlyApproved(before, now *api.QuayConnection) bool {
	code := now.Annotations[api.ApproveAnnotation]
	return code != "" && code != before.Annotations[api.ApproveAnnotation]
}

func (r *ConnectionReport) list(orgs []*api.QuayOrganization) {
	slices.SortFunc(orgs, func(a, b *api.QuayOrganization) int { return cmp.Compare(label(a), label(b)) })
	for _, org := range orgs {
		name := client.ObjectKeyFromObject(org).String()
		r.Organizations = append(r.Organizations, name)
		if org.Spec.Suspend {
			r.Suspended = append(r.Suspended, name)
		} else if org.Spec.Mode == api.ModePlan {
			r.InPlanMode = append(r.InPlanMode, name)
		}
	}
}

func uses(org *api.QuayOrganization, connection string) bool {
	return org != nil && org.Spec.ConnectionRef != nil && org.Spec.ConnectionRef.Name == connection
}

func (s survey) organizationsInFiles(connection string) (orgs []*api.QuayOrganization) {
	for _, g := range s.current.groups {
		if uses(g.org, connection) {
			orgs = append(orgs, g.org)
		}
	}
	return orgs
}

// organizationsInCluster returns those that the files lack, or says why they cannot be known.
func (s survey) organizationsInCluster(ctx context.Context, connection string) (orgs []*api.QuayOrganization, gap *problem.Problem) {
	unknown := "its effect on organizations that are not in the files is unknown"
	if len(s.organizationsInFiles(connection)) == 0 {
		unknown = "the files hold none of its organizations"
	}
	if s.Cluster == nil {
		return nil, problem.Stall(ReasonOrganizationsUnknown, "%s, and this plan does not look at a cluster", unknown).
			Advise("add their files with -f, or plan with a cluster and without --previous")
	}
	_, err := snapshot.Select(ctx, s.Cluster, []client.ObjectList{&api.QuayOrganizationList{}}, func(org *api.QuayOrganization) bool {
		if uses(org, connection) && s.current.groups[client.ObjectKeyFromObject(org)].org == nil {
			// A fleet's specs and inventories need not be in memory together.
			brief := &api.QuayOrganization{Spec: api.QuayOrganizationSpec{Suspend: org.Spec.Suspend, Mode: org.Spec.Mode}}
			brief.Namespace, brief.Name = org.Namespace, org.Name
			orgs = append(orgs, brief)
		}
		return false
	}, client.Limit(snapshot.PageSize))
	switch {
	case apierrors.IsForbidden(err):
		return nil, problem.Stall(ReasonClusterUnreadable, "%s, and you may not list QuayOrganizations in all namespaces", unknown).
			Advise("ask for that right, or give their files with -f and --previous")
	case err != nil:
		return nil, unreadable(fmt.Errorf("%s, and listing QuayOrganizations failed: %w", unknown, err))
	}
	return orgs, nil
}
