package status

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/denial"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// The reasons of the Events about a connection's baseline and denied users. The first is an organization's if it has a resource.
const (
	ReasonUserDenied    = "UserDenied"
	ReasonPolicyChanged = "PolicyChanged"
	ReasonPolicyApplied = "PolicyApplied"
	ReasonPolicyLacking = "PolicyLacking"
	ReasonUnknownUser   = "UnknownUser"
)

// policyOf says how far an organization, which holds its claim as given, follows its connection's baseline.
func policyOf(r Result, held api.Ownership) api.PolicyStatus {
	stored, planned := r.Organization.Status.Policy, r.Outcome != nil && r.Stopped == nil && !r.Organization.IsReference()
	switch {
	case held == "" && !planned:
		return api.PolicyStatus{}
	case stored.Connection != "" && (!planned || !r.applied()) && (r.Connection == nil || r.Connection.Name != stored.Connection):
		// Pointing the resource elsewhere must not hide the organization from the connection that it was held through.
		stored.Lacks = "the resource does not use this connection now, and has not moved to other credentials"
		return stored
	case r.Connection == nil, r.Policy.BaselineDigest == "" && stored.Connection == "":
		return api.PolicyStatus{}
	}
	next := api.PolicyStatus{Connection: r.Connection.Name, Digest: r.Policy.BaselineDigest}
	if r.Organization.IsReference() {
		next.Lacks = "not enforced, because its owner has switched to Reference mode"
	} else if !planned {
		next.Lacks = "not enforced, because the organization shows " + r.Stopped.Reason
	} else if gaps := r.Outcome.PolicyGaps(); len(gaps) > 0 {
		next.Lacks, next.ApprovalCode = enumerate(lines(gaps), maxLineBytes), r.Outcome.Admission.ConnectionCode
	} else if next.Digest == "" {
		// The last of a dropped policy has gone.
		return api.PolicyStatus{}
	}
	return next
}

// UserDenied returns the Event for what denied users have lost in an organization, if anything.
func UserDenied(organization string, outcome denial.Outcome) []Event {
	if len(outcome.Removed) == 0 {
		return nil
	}
	summary := fmt.Sprintf("Removed from organization %q, as denied: ", organization)
	return []Event{{corev1.EventTypeNormal, ReasonUserDenied, summary + enumerate(lines(outcome.Removed), maxNoteBytes-len(summary))}}
}

// Enumerate returns findings as one line of status, or "" for none.
func Enumerate(findings []item.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	return enumerate(lines(findings), maxLineBytes)
}

// Denials is what has been checked of a connection's deniedUsers.
type Denials struct {
	// Checked counts the organizations in which no denied user has access.
	Checked int
	// Gaps says, by organization, why one has or may have.
	Gaps map[string]string
	// Pending is set until the present list has been checked.
	Pending bool
}

// Fleet is how a connection's organizations stand towards its policy.
type Fleet struct {
	policy        tenancy.Policy
	organizations int
	denials       Denials
	// behind have yet to be reconciled under this policy. lacking have been, and lack something.
	behind, lacking []string
	// awaiting counts those in which the baseline's prune policies wait for approvalCode.
	awaiting     int
	approvalCode string
}

// FleetOf counts the organizations of a connection.
func FleetOf(connection string, imposed tenancy.Policy, orgs []*api.QuayOrganization, denials Denials) Fleet {
	fleet, digest := Fleet{policy: imposed, organizations: len(orgs), denials: denials}, imposed.BaselineDigest
	for subject, gap := range denials.Gaps {
		fleet.lacking = append(fleet.lacking, Clip(subject+": "+gap, api.MaxLineLength))
	}
	if denials.Pending {
		fleet.behind = append(fleet.behind, "deniedUsers: the organizations have yet to be checked")
	}
	for _, org := range orgs {
		switch name, policy := org.Namespace+"/"+org.Name, org.Status.Policy; {
		case digest == "" && policy.Connection != connection:
		case policy.Connection == connection && policy.Lacks != "" && (policy.Digest == digest || org.Spec.ConnectionRef == nil || org.Spec.ConnectionRef.Name != connection):
			fleet.lacking = append(fleet.lacking, Clip(name+": "+policy.Lacks, api.MaxLineLength))
			if policy.ApprovalCode != "" && policy.Digest == digest {
				fleet.awaiting, fleet.approvalCode = fleet.awaiting+1, policy.ApprovalCode
			}
		case policy.Connection != connection || policy.Digest != digest:
			fleet.behind = append(fleet.behind, name+": the latest change has yet to reach it")
		}
	}
	slices.Sort(fleet.behind)
	slices.Sort(fleet.lacking)
	return fleet
}

// Store writes the counts to a connection's status. The organizations that need a person come first.
func (f Fleet) Store(status *api.QuayConnectionStatus) {
	status.Organizations, status.PolicyDigest, status.ApprovalCode = int32(f.organizations), f.policy.Digest, f.approvalCode
	status.LackingPolicy, status.LackingPolicyCount = capped(slices.Concat(f.lacking, f.behind))
}

// Problem is nil unless the baseline's prune policies wait for an approval on the connection.
func (f Fleet) Problem() *problem.Problem {
	if f.awaiting == 0 {
		return nil
	}
	return problem.Stall(api.ReasonApprovalRequired, "spec.baseline.quayPrune would make Quay delete tags in %s, and waits there", Count(f.awaiting, "organization")).
		Advise(problem.Advice(fmt.Sprintf("status.lackingPolicy lists them. Revert the change, or approve it with the annotation %s=%s on this QuayConnection", api.ApproveAnnotation, f.approvalCode)))
}

// Events returns those for what a connection's stored status does not show yet.
func (f Fleet) Events(stored api.QuayConnectionStatus) (events []Event) {
	changed := stored.PolicyDigest != f.policy.Digest
	if changed {
		events = append(events, Event{corev1.EventTypeNormal, ReasonPolicyChanged, "The baseline or deniedUsers has changed"})
	}
	shown, _ := capped(f.lacking)
	if fresh := slices.DeleteFunc(slices.Clone(shown), func(line string) bool { return slices.Contains(stored.LackingPolicy, line) }); len(fresh) > 0 {
		summary := fmt.Sprintf("The baseline or a denial is lacking in %s: ", Count(len(f.lacking), "case"))
		events = append(events, Event{corev1.EventTypeWarning, ReasonPolicyLacking, summary + enumerate(fresh, maxNoteBytes-len(summary))})
	}
	// A new organization is briefly behind, which is no news.
	rollingOut := changed || stored.LackingPolicyCount > 0 && int(stored.Organizations) == f.organizations
	var held []string
	if f.policy.BaselineDigest != "" && f.organizations > 0 {
		held = append(held, "The baseline holds in all of "+Count(f.organizations, "organization"))
	}
	if f.denials.Checked > 0 {
		held = append(held, "No denied user has access to any of "+Count(f.denials.Checked, "checked organization"))
	}
	if len(held) > 0 && len(f.behind)+len(f.lacking) == 0 && rollingOut {
		events = append(events, Event{corev1.EventTypeNormal, ReasonPolicyApplied, enumerate(held, maxNoteBytes)})
	}
	return events
}

// ConnectionWarnings returns an Event for a problem, or a denied user without an account, that the stored status does not show yet.
func ConnectionWarnings(stored, next api.QuayConnectionStatus) (events []Event) {
	if ready := next.Condition(api.ConditionReady); ready.Reason != api.ReasonConverged && ready.Reason != stored.Condition(api.ConditionReady).Reason {
		events = append(events, Event{corev1.EventTypeWarning, ready.Reason, Clip(ready.Message, maxNoteBytes)})
	}
	const summary = "Quay has no account for these entries of deniedUsers; check their spelling: "
	if fresh := slices.DeleteFunc(slices.Clone(next.UnknownDeniedUsers), func(name string) bool { return slices.Contains(stored.UnknownDeniedUsers, name) }); len(fresh) > 0 {
		events = append(events, Event{corev1.EventTypeWarning, ReasonUnknownUser, summary + enumerate(fresh, maxNoteBytes-len(summary))})
	}
	return events
}
