package status_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

var (
	longAgo    = metav1.NewTime(time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC))
	devs, ci   = item.Team("devs"), item.Robot("ci")
	forbidden  = problem.Stall(api.ReasonForbidden, "Quay refused")
	unanswered = problem.Retry("no answer")
)

type edit = func(*status.Result)

// result is that of a resync with nothing to do, after some edits. The organization lists the team devs, and a QuayRobot holds ci.
func result(edits ...edit) status.Result {
	ready := func() api.Progress {
		return api.Progress{ObservedGeneration: 1, Conditions: []api.Condition{
			{Type: api.ConditionReady, Status: metav1.ConditionTrue, Reason: api.ReasonConverged, ObservedGeneration: 1, LastTransitionTime: longAgo},
		}}
	}
	org := &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "acme", Generation: 1}}
	org.Spec.QuayTeams = []api.Team{{Name: devs.Name}}
	org.Status = api.QuayOrganizationStatus{Progress: ready(), Ownership: api.OwnershipCreated, Inventory: []api.InventoryEntry{
		{Kind: api.KindRobot, Names: []string{ci.Name}, Source: "shop/ci"}, {Kind: api.KindTeam, Names: []string{devs.Name}},
	}}
	robot := &api.QuayRobot{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: ci.Name, Generation: 1}, Status: api.QuayRobotStatus{Progress: ready()}}
	r := status.Result{
		Union: tenancy.Merge(&snapshot.Snapshot{
			Name: types.NamespacedName{Namespace: "shop", Name: "acme"}, Organization: org, Inventory: inventory.Load(&org.Status), Attachments: []api.Attachment{robot},
		}),
		Outcome: &action.Outcome{Marked: true, Ownership: api.OwnershipCreated, Inventory: inventory.Load(&org.Status)},
	}
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func stopped(cause *problem.Problem) edit {
	return func(r *status.Result) { r.Stopped, r.Outcome = cause, nil }
}

func failed(key item.Key, cause *problem.Problem) edit {
	return func(r *status.Result) {
		r.Outcome.Problems = append(r.Outcome.Problems, item.Problem{Key: key, Problem: cause})
	}
}

func made(change action.Change) edit {
	return func(r *status.Result) { r.Outcome.Made = append(r.Outcome.Made, &change) }
}

func planned(key item.Key) edit {
	return func(r *status.Result) {
		r.Organization.Spec.Mode, r.Outcome.Pending = api.ModePlan, []*action.Change{{Verb: item.Add, Key: key}}
	}
}

func waits(key item.Key) edit {
	return func(r *status.Result) {
		r.Outcome.Admission = removal.Admission{Waiting: []removal.Request{{Key: key, Loses: "it is lost"}}, Code: "code"}
		r.Outcome.Waiting = []*action.Change{{Verb: item.Remove, Key: key}}
	}
}

func newSpec(r *status.Result) { r.Organization.Generation++ }

// suspended follows a reconcile of the same spec.
func suspended(r *status.Result) {
	compared, _ := status.Organization(*r)
	r.Organization.Status.SpecDigest, r.Organization.Spec.Suspend = compared.Status.SpecDigest, true
	newSpec(r)
	stopped(problem.Stall(api.ReasonSuspended, "suspended"))(r)
}

// trueConditions reads as, for example, "Stalled/Forbidden". Without a true one, it has Ready's reason alone.
func trueConditions(resource api.Resource) (text string) {
	for _, condition := range resource.Progress().Conditions {
		if condition.Status == metav1.ConditionTrue {
			text += condition.Type + "/"
		}
	}
	return text + resource.Progress().Condition(api.ConditionReady).Reason
}

func TestWhichResourceShowsAProblem(t *testing.T) {
	const ready = "Ready/Converged"
	undelivered := func(r *status.Result) { r.Undelivered = []item.Problem{{Key: ci, Problem: unanswered}} }
	for name, c := range map[string]struct {
		edits               []edit
		organization, robot string
		warns               bool
	}{
		"nothing is wrong":           {nil, ready, ready, false},
		"Quay refuses":               {[]edit{stopped(forbidden)}, "Stalled/Forbidden", "Stalled/Forbidden", true},
		"Quay does not answer":       {[]edit{stopped(unanswered)}, "Reconciling/QuayUnavailable", "Reconciling/QuayUnavailable", true},
		"a listed item fails":        {[]edit{failed(devs, forbidden)}, "Stalled/Forbidden", ready, true},
		"items fail in two ways":     {[]edit{failed(devs, forbidden), failed(item.Member("devs", "bob"), unanswered)}, "Reconciling/PartiallyApplied", ready, true},
		"an attached item fails":     {[]edit{failed(item.Scope(api.KindFederation, "ci"), forbidden)}, ready, "Stalled/Forbidden", false},
		"its Secret is not written":  {[]edit{undelivered}, ready, "Reconciling/PartiallyApplied", false},
		"a listed item is planned":   {[]edit{planned(devs)}, "ChangesPending", ready, false},
		"an attached one is planned": {[]edit{planned(ci)}, "ChangesPending", "ChangesPending", false},
		"a removal waits":            {[]edit{waits(devs)}, "Stalled/ApprovalRequired", ready, true},
		"an attachment's removal waits": {
			[]edit{waits(item.Key{Kind: item.KindPullSecret, Of: "ci", Name: "pull"})}, "Stalled/ApprovalRequired", "Stalled/ApprovalRequired", true,
		},
		"a suspension keeps the conditions": {[]edit{suspended}, ready, ready, false},
		"unless the spec has changed too":   {[]edit{suspended, func(r *status.Result) { r.Organization.Spec.QuayTeams = nil }}, "Suspended", ready, false},
		"a deletion waits": {
			[]edit{stopped(forbidden), func(r *status.Result) { r.Organization.DeletionTimestamp = &longAgo }}, "Stalled/Forbidden", "Reconciling/OrganizationMissing", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := result(c.edits...)
			org, shown := status.Organization(r)
			attachments := status.OfAttachments(r)
			assert.Equal(t, c.organization, trueConditions(org))
			assert.Equal(t, c.robot, trueConditions(attachments.Showing(r.Verdicts[0], attachments.Problem(r.Verdicts[0]))))
			assert.Equal(t, org.Generation, org.Status.ObservedGeneration)
			assert.Equal(t, org.Status.Condition(api.ConditionReady).Status == metav1.ConditionTrue, org.Status.Condition(api.ConditionReady).LastTransitionTime == longAgo)
			assert.Equal(t, c.warns, len(status.Warnings(r.Organization, org, shown)) == 1, "a warning Event")
			assert.Empty(t, status.Warnings(org, org, shown), "the same warning again")
			assert.Equal(t, result(c.edits...).Resources(), r.Resources(), "the input is as it was")
		})
	}
}

func TestWhatStatusRemembersOfTheClaim(t *testing.T) {
	emptied := func(r *status.Result) { r.Outcome.Inventory = inventory.New() }
	for name, c := range map[string]struct {
		edits     []edit
		ownership api.Ownership
		entries   int
	}{
		"an outcome replaces the inventory":   {[]edit{emptied}, api.OwnershipCreated, 0},
		"Plan mode does not":                  {[]edit{emptied, planned(devs)}, api.OwnershipCreated, 2},
		"a fault forgets nothing":             {[]edit{stopped(forbidden)}, api.OwnershipCreated, 2},
		"another owner ends the claim":        {[]edit{stopped(problem.Stall(api.ReasonOwnedElsewhere, "taken over"))}, "", 0},
		"so does a creation that was refused": {[]edit{func(r *status.Result) { r.Outcome.Ownership = "" }}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := status.Recorded(result(c.edits...))
			assert.Equal(t, c.ownership, recorded.Status.Ownership)
			assert.Len(t, recorded.Status.Inventory, c.entries)
			assert.Equal(t, "Ready/Converged", trueConditions(recorded))
		})
	}
}

func TestWhichChangeIsDrift(t *testing.T) {
	team, robot := made(action.Change{Verb: item.Add, Key: devs}), made(action.Change{Verb: item.Add, Key: ci})
	notReady := func(r *status.Result) { r.Organization.Status.Conditions[0].Status = metav1.ConditionFalse }
	editedRobot := func(r *status.Result) { r.Attachments[0].SetGeneration(2) }
	for name, c := range map[string]struct {
		earlier, edits []edit
		events         string
		changes, drift int
	}{
		"none":                              {},
		"one under the same spec":           {edits: []edit{team}, events: "DriftRepaired", changes: 1, drift: 1},
		"not one under a new spec":          {edits: []edit{team, newSpec}, events: "Applied", changes: 1},
		"not one of an edited attachment":   {edits: []edit{team, robot, editedRobot}, events: "DriftRepaired", changes: 2, drift: 1},
		"not a rotation":                    {edits: []edit{made(action.Change{Key: ci, Routine: true})}, events: "Applied", changes: 1},
		"not a removal that was put off":    {edits: []edit{made(action.Change{Verb: item.Remove, Key: devs})}, events: "Applied", changes: 1},
		"one beside a lasting problem":      {earlier: []edit{failed(ci, forbidden)}, edits: []edit{team, notReady}, events: "DriftRepaired", changes: 1, drift: 1},
		"not the end of that problem":       {earlier: []edit{failed(devs, forbidden)}, edits: []edit{team, notReady}, events: "Applied", changes: 1},
		"not one after a transient problem": {earlier: []edit{failed(ci, unanswered)}, edits: []edit{team, notReady}, events: "Applied", changes: 1},
		"not a Secret that is given up": {
			edits: []edit{made(action.Change{Verb: item.Remove, Key: item.Key{Kind: item.KindPullSecret, Of: "ci", Name: "pull"}})}, events: "Applied",
		},
	} {
		t.Run(name, func(t *testing.T) {
			events, counts := status.Changes(result(c.edits...), status.FailuresOf(result(c.earlier...)))
			var reasons []string
			for _, event := range events {
				reasons = append(reasons, event.Reason)
			}
			assert.Equal(t, c.events, strings.Join(reasons, " "))
			assert.Equal(t, []int{c.changes, c.drift}, []int{counts.Changes, counts.DriftRepairs})
		})
	}
}

func TestLongListsAreCutAndCounted(t *testing.T) {
	const many = 3 * api.MaxListed
	r := result()
	for i := range many {
		key := item.Team(fmt.Sprint(i, strings.Repeat("é", 300)))
		failed(key, forbidden)(&r)
		made(action.Change{Key: key})(&r)
		r.Outcome.Unmanaged = append(r.Outcome.Unmanaged, item.Finding{Key: key})
	}
	org, _ := status.Organization(r)
	require.Len(t, org.Status.Unmanaged, api.MaxListed)
	assert.True(t, utf8.ValidString(org.Status.Unmanaged[0]))
	assert.Equal(t, many, status.Metrics(metrics.Report{}, org).Unmanaged)

	events, _ := status.Changes(r, status.Failures{})
	for text, maxBytes := range map[string]int{events[0].Note: 1024, org.Status.Condition(api.ConditionReady).Message: 2000} {
		assert.LessOrEqual(t, len(text), maxBytes)
		assert.Regexp(t, `And \d+ more$|and \d+ more: Quay refused$`, text)
	}
}
