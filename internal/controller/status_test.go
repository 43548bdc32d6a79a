package controller_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func (w *world) requireVerdict(want kstatus.Status, resource api.Resource) {
	w.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(resource)
	require.NoError(w, err)
	verdict, err := kstatus.Compute(&unstructured.Unstructured{Object: fields})
	require.NoError(w, err)
	require.Equal(w, want, verdict.Status, "%s: %+v", kindOf(resource), resource.Progress())
	for _, condition := range resource.Progress().Conditions {
		require.True(w, condition.Type == api.ConditionReady || condition.Status == metav1.ConditionTrue, "%s is only there while true", condition.Type)
	}
}

func (w *world) central() *api.QuayConnection { return all[*api.QuayConnection](w.store)[0] }

func always(kind quaytest.FaultKind) func(*world) {
	return func(w *world) { w.quay.Inject(quaytest.Fault{Kind: kind, Times: quaytest.Always}) }
}

func TestEachStateReadsRightInKstatus(t *testing.T) {
	const failed, inProgress = kstatus.FailedStatus, kstatus.InProgressStatus
	declare := func(spec string) func(*world) { return func(w *world) { w.declare(spec) } }
	for _, test := range []struct {
		reason string
		setUp  func(*world)
		want   kstatus.Status
	}{
		{api.ReasonConverged, func(*world) {}, kstatus.CurrentStatus},
		{api.ReasonChangesPending, declare("mode: Plan"), inProgress},
		{api.ReasonSuspended, declare("suspend: true"), inProgress},
		{api.ReasonQuayUnavailable, always(quaytest.ServerError), inProgress},
		{api.ReasonInvalidCredentials, always(quaytest.DeadToken), failed},
		{api.ReasonForbidden, always(quaytest.Forbidden), failed},
		{api.ReasonInvalidSpec, declare("quayRobots: [{name: CI}]"), failed},
		{api.ReasonSecretMissing, func(w *world) { w.remove(w.secret("quay")) }, failed},
		{api.ReasonInvalidSecret, func(w *world) { w.setSecret("quay") }, failed},
		{api.ReasonAlreadyExists, func(w *world) { w.byHand(createByHand) }, failed},
		{api.ReasonConnectionMissing, declare("connectionRef: {name: central}"), failed},
		{api.ReasonOwnedElsewhere, func(w *world) {
			w.byHand(createByHand, specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, ownership.Marker{Owner: "a/b/c"})))
		}, failed},
		{api.ReasonHostChanged, func(w *world) {
			w.converge().setSecret("quay", connection.KeyHost, "other.example.test", connection.KeyToken, w.quay.AdminToken())
		}, failed},
		{api.ReasonNotAllowed, func(w *world) {
			w.connect("")
			w.declare("{connectionRef: {name: central}, quayQuota: {limit: 1Gi}}")
		}, failed},
	} {
		run(t, test.reason, func(w *world) {
			w.declare("{}").attach("{quayTeams: [{name: devs}], quayRobots: [{name: ci}], quayRepositories: [{name: web}]}")
			w.requireVerdict(inProgress, w.org())
			test.setUp(w)
			w.round()
			for _, resource := range all[api.Resource](w.store) {
				if kindOf(resource) != "QuayConnection" {
					require.Equal(w, test.reason, resource.Progress().Condition(api.ConditionReady).Reason, kindOf(resource))
					w.requireVerdict(test.want, resource)
				}
			}
			w.requireIdle()
		})
	}
	run(t, "an item's problem shows on its own resource alone", func(w *world) {
		w.declare("quayRobots: [{name: ci}]").attach("{quayRobots: [{name: ci}], quayTeams: [{name: devs, members: [nobody]}], quayRepositories: [{name: web}]}").settle()
		w.requireVerdict(kstatus.CurrentStatus, w.org())
		w.requireVerdict(kstatus.CurrentStatus, find[*api.QuayRepository](w, "acme-web"))
		w.requireVerdict(failed, find[*api.QuayRobot](w, "acme-ci"))
		w.requireVerdict(failed, find[*api.QuayTeam](w, "acme-devs"))
	})
	run(t, "an attachment waits for its organization", func(w *world) {
		require.GreaterOrEqual(w, w.attach("quayTeams: [{name: devs}]").reconcile().RequeueAfter, soonestResync)
		w.requireVerdict(inProgress, find[*api.QuayTeam](w, "acme-devs"))
		w.declare("{}").converge().requireVerdict(kstatus.CurrentStatus, find[*api.QuayTeam](w, "acme-devs"))
	})
	run(t, "a new spec is in progress until it is acted on", func(w *world) {
		w.declare("{}").converge().declare("quayRobots: [{name: ci}]").requireVerdict(inProgress, w.org())
		w.crashAfter("PUT", orgPath+"/robots/ci").requireVerdict(inProgress, w.org())
		w.converge().requireVerdict(kstatus.CurrentStatus, w.org())
	})
	run(t, "suspending a Ready resource keeps nobody waiting", func(w *world) {
		before := w.declare("{}").converge().org().Status.Conditions
		w.declare("suspend: true").round()
		w.requireVerdict(kstatus.CurrentStatus, w.org())
		require.Equal(w, before, w.org().Status.Conditions)
		w.requireIdle()
	})
	run(t, "a connection", func(w *world) {
		w.requireVerdict(inProgress, w.connect(""))
		always(quaytest.ServerError)(w)
		require.InEpsilon(w, time.Second, w.round(), 0.1)
		w.requireVerdict(inProgress, w.central())
		w.quay.ClearFaults()
		w.settle().requireIdle().requireVerdict(kstatus.CurrentStatus, w.central())
		require.Equal(w, []string{"admin", quaytest.Version318}, []string{w.central().Status.Identity, w.central().Status.Version})
		w.setSecret("quay")
		w.settle().requireIdle().requireVerdict(failed, w.central())
	})
}

func TestReadyDoesNotFlicker(t *testing.T) {
	run(t, "when drift is repaired", func(w *world) {
		before := w.declare("quayTeams: [{name: devs}]").converge().ready()
		w.byHand("DELETE /organization/acme/team/devs").forgetRequests().settle()
		require.Equal(w, before, w.ready())
		require.Equal(w, []string{"create Event shop/"}, w.writes)
		require.Equal(w, []string{"Applied", "DriftRepaired"}, w.events())
	})
	run(t, "when the operator is stopped", func(w *world) {
		before := w.declare("{}").converge().ready()
		always(quaytest.Stall)(w)
		ctx, cancel := context.WithTimeout(w.Context(), time.Second)
		defer cancel()
		_, err := w.operator.Organizations.Reconcile(ctx, request(namespace, orgName))
		require.NoError(w, err)
		require.Equal(w, before, w.ready())
	})
}

func TestAReconcileRequestIsAnswered(t *testing.T) {
	for name, value := range map[string]string{"short": "now", "longer than status allows": strings.Repeat("x", 300)} {
		run(t, name, func(w *world) {
			w.declare("{}").converge().annotate(w.org(), api.ReconcileAnnotation, value).converge()
			require.NotEmpty(w, w.org().Status.LastHandledReconcile)
			require.LessOrEqual(w, len(w.org().Status.LastHandledReconcile), 256)
		})
	}
}

func TestStatusIsBounded(t *testing.T) {
	run(t, "pending changes", func(w *world) {
		status := w.declare("mode: Plan\nquayTeams: " + numbered(120, "{name: team%d}")).settle().org().Status
		require.Len(w, status.PendingChanges, api.MaxListed)
		require.EqualValues(w, 122, status.PendingChangesCount, "the organization, its marker and the teams")
		require.Empty(w, w.quay.Requests().Writes())
		require.Empty(w, w.org().Finalizers)
	})
	run(t, "undeclared items and warnings", func(w *world) {
		w.declare("{}").converge()
		for i := range 110 {
			w.byHand(specs.Edit(fmt.Sprintf(`PUT /organization/acme/robots/robot%d {}`, i)))
		}
		status := w.settle().org().Status
		require.Len(w, status.Unmanaged, api.MaxListed)
		require.EqualValues(w, 110, status.UnmanagedCount)

		status = w.declare("quayRobots: " + numbered(110, "{name: robot%d, description: New}")).converge().org().Status
		require.Len(w, status.Warnings, api.MaxListed)
		require.EqualValues(w, 110, status.WarningsCount)
		require.Regexp(w, `And \d+ more$`, w.ready().Message)
		require.Empty(w, status.Unmanaged)
	})
	run(t, "many problems, in stable order", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: " + numbered(60, "nobody%d") + "}]").settle().requireReason(api.ReasonPartiallyApplied)
		message := w.ready().Message
		require.LessOrEqual(w, len(message), 2000)
		require.Contains(w, message, fmt.Sprintf("and %d more", 60-strings.Count(message, `member "`)))
		require.Empty(w, w.forgetRequests().settle().writes)
	})
	run(t, "a long text is cut between characters", func(w *world) {
		for _, pad := range []string{"", "x", "xx"} {
			w.declare("quayRobots: [{name: " + pad + strings.Repeat("€", 1500) + "}]")
			w.annotate(w.org(), api.RotateAnnotation, pad+strings.Repeat("€", 1500)).settle().requireIdle()
			require.LessOrEqual(w, len(w.ready().Message), 2000)
			require.True(w, utf8.ValidString(w.ready().Message))
			warning := w.declare("{}").converge().org().Status.Warnings[0]
			require.LessOrEqual(w, len(warning), api.MaxLineLength)
			require.NotContains(w, warning, string(utf8.RuneError))
		}
	})
	run(t, "one Event sums up many changes", func(w *world) {
		events := all[*eventsv1.Event](w.declare("quayTeams: " + numbered(120, "{name: team%d}")).converge().store)
		require.Len(w, events, 1)
		require.LessOrEqual(w, len(events[0].Note), 1024)
		require.Regexp(w, `^Applied 122 changes: .*And \d+ more$`, events[0].Note)
	})
}
