package controller_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// mishap is what goes wrong at a fault point.
type mishap string

const (
	failBefore mishap = "fails before it commits"
	failAfter  mishap = "fails after it commits"
	crash      mishap = "commits and the operator crashes"
)

// point is a request to Quay or a write to Kubernetes. Requests run side by side, so it is known by what it
// says and not by its position.
type point struct {
	toQuay     bool
	request    string
	occurrence int
}

func (p point) String() string { return fmt.Sprintf("%s (occurrence %d)", p.request, p.occurrence) }

// generated matches the ids, times and approval codes that differ from run to run.
var generated = regexp.MustCompile(`[0-9a-f]{8}-[-0-9a-f]{27}|[0-9A-Z]{20}|/\d+\b|\d{4}-\d\d-\d\dT[\d:]+Z|approve=\w+`)

func identify(r quaytest.Request) string {
	return generated.ReplaceAllString(r.Method+" "+r.Path+"?"+r.Query+" "+r.Body, "*")
}

// points returns those of the requests since they were last forgotten.
func (w *world) points() []point {
	var points []point
	seen := map[string]int{}
	add := func(toQuay bool, requests []string) {
		for _, request := range slices.Sorted(slices.Values(requests)) {
			seen[request]++
			points = append(points, point{toQuay: toQuay, request: request, occurrence: seen[request]})
		}
	}
	var requests []string
	for _, request := range w.quay.Requests() {
		requests = append(requests, identify(request))
	}
	add(true, requests)
	add(false, w.writes)
	return points
}

// settleThrough settles with a mishap at one point.
func (w *world) settleThrough(what mishap, at point) {
	crashed := w.crashed
	var struck func() bool
	if at.toQuay {
		line, _, _ := strings.Cut(at.request, "?")
		method, path, _ := strings.Cut(line, " ")
		fault := quaytest.Fault{
			Method: method, Path: path, Match: func(r quaytest.Request) bool { return identify(r) == at.request }, Nth: at.occurrence,
			Kind: map[mishap]quaytest.FaultKind{failBefore: quaytest.FailBefore, failAfter: quaytest.FailAfter, crash: quaytest.DropAfter}[what],
		}
		if what == crash {
			fault.After = func(quaytest.Request) { crashed.Store(true) }
		}
		injection := w.quay.Inject(fault)
		defer injection.Remove()
		struck = func() bool { return injection.Hits() == 1 }
	} else {
		seen := 0
		w.intercept = func(c call, carryOut func() error) error {
			if !c.isWrite() || c.String() != at.request {
				return carryOut()
			}
			if seen++; seen != at.occurrence {
				return carryOut()
			}
			if what != failBefore {
				require.NoError(w, carryOut())
			}
			crashed.Store(what == crash)
			return errRefused
		}
		defer func() { w.intercept = nil }()
		struck = func() bool { return seen >= at.occurrence }
	}
	w.settle()
	require.True(w, struck(), "the fault point is reached")
}

// outcome is all that must be the same after a step, whatever went wrong on the way.
type outcome struct {
	Organizations []string
	Quay          quaytest.Organization
	Users         map[string]quaytest.User
	// NewTokens names the robots whose token the step has set, and Rotations counts its rotations.
	NewTokens []string
	Rotations map[string]int
	Inventory map[string]string
	Objects   map[string]objectOutcome
}

type objectOutcome struct {
	Finalizers, Links []string
	Ready             string
}

// take makes a step with a new operator, and checks and returns where it has led.
func (w *world) take(s step, settle func()) outcome {
	earlierTokens := w.quay.RobotTokens(orgName)
	w.rotations = map[string]int{}
	s.change(w)
	w.restart()
	w.forgetRequests()
	settle()

	got := outcome{
		Organizations: w.quay.Organizations(), Users: w.quay.Users(), Rotations: maps.Clone(w.rotations),
		Inventory: map[string]string{}, Objects: map[string]objectOutcome{},
	}
	got.Quay, _ = w.quay.Snapshot(orgName)
	for robot, token := range w.quay.RobotTokens(orgName) {
		if token != earlierTokens[robot] {
			got.NewTokens = append(got.NewTokens, robot)
		}
	}
	slices.Sort(got.NewTokens)
	for id, object := range w.objects {
		if _, isEvent := object.(*eventsv1.Event); !isEvent {
			got.Objects[id.String()] = w.outcomeOf(object)
		}
	}
	require.Equal(w, s.rotates, strings.Join(slices.Collect(maps.Keys(w.rotations)), ","))
	if s.mayRepeat {
		got.Rotations[s.rotates] = 1
	}
	if s.assignedAway {
		require.Empty(w, w.requireReason(api.ReasonNotAllowed).delivered())
		return got
	}
	if org := w.org(); org != nil {
		for key, record := range inventory.Load(&org.Status).Items {
			got.Inventory[key.String()] = record.Source
		}
		w.requireHeld(org, got.Quay, s)
		w.requireSecrets(org)
	} else {
		require.Empty(w, got.Organizations)
		require.Empty(w, w.secret("quay").Finalizers, "the credentials are free")
		require.Empty(w, w.delivered(), "no dead Secret or link is left")
	}
	w.requireCopies()
	w.requireIdle()
	return got
}

func (w *world) outcomeOf(object client.Object) objectOutcome {
	got := objectOutcome{Finalizers: slices.Concat(object.GetFinalizers())}
	switch object := object.(type) {
	case *corev1.ServiceAccount:
		got.Links = slices.Sorted(slices.Values(w.linksOf(object)))
	case api.Resource:
		ready := object.Progress().Condition(api.ConditionReady)
		got.Ready = ready.Reason + ": " + generated.ReplaceAllString(ready.Message, "*")
	}
	return got
}

// requireHeld checks that the organization is owned and guarded, and that every resource is Ready unless it waits.
func (w *world) requireHeld(org *api.QuayOrganization, inQuay quaytest.Organization, s step) {
	want := ownership.Marker{Owner: "cluster/shop/acme", Adopted: s.adopted, ClusterUID: w.identity.UID, NamespaceUID: string(w.namespaceUID())}
	marker, _ := ownership.ParseMarker(inQuay.Teams[api.MarkerTeam].Description)
	require.Equal(w, want, marker)
	require.Equal(w, want.Ownership(), org.Status.Ownership)
	require.Equal(w, []string{api.InUseFinalizer}, w.secret("quay").Finalizers)
	for _, resource := range all[api.Resource](w.store) {
		if _, isCopy := resource.(*api.QuayPullSecret); isCopy {
			continue
		}
		ready := resource.Progress().Condition(api.ConditionReady)
		require.Equal(w, s.waits, ready.Reason == api.ReasonApprovalRequired, "%s: %s", resource.GetName(), ready.Message)
		require.Equal(w, !s.waits, ready.Status == metav1.ConditionTrue, "%s: %s", resource.GetName(), ready.Message)
		require.Equal(w, resource.GetGeneration(), resource.Progress().ObservedGeneration)
		require.Equal(w, []string{api.Finalizer}, resource.GetFinalizers())
	}
}

// requireSecrets checks that each Secret that is asked for matches Quay and is linked.
func (w *world) requireSecrets(org *api.QuayOrganization) {
	robots := org.Spec.QuayRobots
	for _, robot := range all[*api.QuayRobot](w.store) {
		robots = append(robots, api.Robot{Name: robot.Spec.Name, RobotSettings: robot.Spec.RobotSettings})
	}
	for _, robot := range robots {
		if robot.Secret != nil {
			w.requireDelivered(robot.Secret.Name, robot.Name)
			w.requireExtras(w.secret(robot.Secret.Name), robot.Secret.SecretExtras)
			for _, account := range robot.Secret.ServiceAccounts {
				require.Contains(w, w.linked(account), robot.Secret.Name)
			}
		}
	}
	for _, app := range org.Spec.QuayApplications {
		if app.Secret != nil {
			id, secret := w.quay.ApplicationCredentials(orgName, app.Name)
			require.Equal(w, map[string][]byte{"clientId": []byte(id), "clientSecret": []byte(secret)}, w.secret(app.Secret.Name).Data)
		}
	}
}

// requireCopies checks that each selected namespace has the current token, and that any other has nothing.
func (w *world) requireCopies() {
	for _, resource := range all[*api.QuayPullSecret](w.store) {
		c := consumer{w: w, name: resource.Namespace}
		if w.org() != nil && c.ownNamespace().GetLabels()["quay"] == "enabled" {
			c.isServed()
			w.requireExtras(c.secret(), resource.Spec.SecretExtras)
		} else {
			c.hasNothing()
		}
	}
}

// TestCrashSweep has each mishap happen at each fault point of each step. Run number n strikes every step at its
// own nth point, so that no time goes into merely setting a step up, and a step also meets what earlier faults left.
func TestCrashSweep(t *testing.T) {
	var quayPoints, kubernetesPoints atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d fault points, each with 3 mishaps: %d requests to Quay and %d writes to Kubernetes",
			quayPoints.Load()+kubernetesPoints.Load(), quayPoints.Load(), kubernetesPoints.Load())
	})
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			want, points, runs := make([]outcome, len(s.steps)), make([][]point, len(s.steps)), 0
			inWorld(t, s.quay, func(w *world) {
				for i, step := range s.steps {
					want[i] = w.take(step, func() { points[i] = w.settle().points() })
					runs = max(runs, len(points[i]))
					for robot, count := range want[i].Rotations {
						require.Equal(w, 1, count, "rotations of %s", robot)
					}
				}
			})
			for _, at := range slices.Concat(points...) {
				if at.toQuay {
					quayPoints.Add(1)
				} else {
					kubernetesPoints.Add(1)
				}
			}
			for _, what := range []mishap{failBefore, failAfter, crash} {
				t.Run(string(what), func(t *testing.T) {
					t.Parallel()
					for n := range runs {
						t.Run(fmt.Sprint(n), func(t *testing.T) { s.disturb(t, what, n, points, want) })
					}
				})
			}
		})
	}
}

func (s scenario) disturb(t *testing.T, what mishap, n int, points [][]point, want []outcome) {
	inWorld(t, s.quay, func(w *world) {
		var story []string
		defer func() {
			if w.Failed() {
				w.Log("fault points so far:\n" + strings.Join(story, "\n"))
			}
		}()
		for i, step := range s.steps {
			if !slices.ContainsFunc(points[i:], func(later []point) bool { return n < len(later) }) {
				return
			}
			got := w.take(step, func() {
				if n >= len(points[i]) {
					w.settle()
					return
				}
				story = append(story, fmt.Sprintf("%s: %s", step.name, points[i][n]))
				w.settleThrough(what, points[i][n])
			})
			require.Equal(w, want[i], got, step.name)
		}
	})
}
