package apply_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	orgPath   = "/api/v1/organization/acme"
	namespace = "shop"
)

// TestMain gives the property tests defaults that the command line can override; -rapid.seed=0 picks a random seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// world is a simulated Quay and the resources of one organization, driven as the controller drives them.
type world struct {
	t           require.TestingT
	quay        *quaytest.Quay
	conn        *connection.Connection
	org         *api.QuayOrganization
	connection  *api.QuayConnection
	attachments []api.Attachment
	secrets     []*corev1.Secret
	now         time.Time
}

func newWorld(t require.TestingT, options quaytest.Options) *world {
	w := &world{t: t, quay: quaytest.New(options), secrets: specs.Secrets(namespace), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	w.connect(map[string]string{connection.KeyToken: w.quay.AdminToken()})
	return w.declare("{}")
}

func (w *world) connect(access map[string]string) {
	data := map[string][]byte{connection.KeyHost: []byte(quaytest.URL)}
	for key, value := range access {
		data[key] = []byte(value)
	}
	credentials, err := connection.ParseSecret(data)
	require.NoError(w.t, err)
	w.conn, err = connection.NewPool(connection.Options{Transport: w.quay}).Get(credentials)
	require.NoError(w.t, err)
}

// declare gives the organization acme a new spec.
func (w *world) declare(spec string) *world { return w.use(specs.Organization("acme", spec)) }

// use replaces the resource, and keeps its status.
func (w *world) use(org *api.QuayOrganization) *world {
	org = org.DeepCopy()
	if org.Namespace = namespace; w.org != nil {
		org.Status = w.org.Status
	}
	w.org = org
	return w
}

// attach replaces the attachments with the items of a spec, as resources in a namespace.
func (w *world) attach(in, spec string) *world {
	whole := specs.Organization("acme", spec)
	whole.Namespace = in
	_, w.attachments = specs.Split(whole)
	for _, part := range w.attachments {
		part.SetFinalizers([]string{api.Finalizer})
	}
	return w
}

func (w *world) deleteAttachments() *world {
	for _, part := range w.attachments {
		part.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	}
	return w
}

func (w *world) byHand(edits ...specs.Edit) *world {
	for _, edit := range edits {
		require.NoError(w.t, edit.Apply(w.quay), edit)
	}
	return w
}

func (w *world) state() quaytest.Organization {
	org, exists := w.quay.Snapshot(w.org.Name)
	require.True(w.t, exists, "the organization exists")
	return org
}

func (w *world) claim() ownership.Claim {
	return ownership.ClaimOf(w.org, ownership.Home{Cluster: ownership.Cluster{OwnerID: "cluster"}})
}

func (w *world) merge() *tenancy.Union {
	gathered := &snapshot.Snapshot{
		Name: client.ObjectKeyFromObject(w.org), Organization: w.org, Connection: w.connection, Attachments: w.attachments,
		Inventory: inventory.Load(&w.org.Status), Secrets: map[types.NamespacedName]snapshot.Secret{},
	}
	gathered.Sources = snapshot.Sources{}
	for from, users := range specs.PeopleFrom {
		team := api.Team{TeamSettings: api.TeamSettings{MembersFrom: []api.MemberSource{from}}}
		gathered.Sources[snapshot.SourcesOf(namespace, team)[0]] = snapshot.Subjects{Users: users}
	}
	for _, resource := range gathered.Resources() {
		for _, ref := range snapshot.References(resource) {
			found := snapshot.Secret{Problem: problem.Stall(api.ReasonSecretMissing, "there is no Secret %s", ref.Name)}
			if at := slices.IndexFunc(w.secrets, func(s *corev1.Secret) bool { return s.Name == ref.Name }); at >= 0 {
				found = snapshot.Secret{Secret: w.secrets[at]}
			}
			gathered.Secrets[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] = found
		}
	}
	union := tenancy.Merge(gathered)
	require.Nil(w.t, union.Problem)
	return union
}

// run is what one reconcile did. It has either a refusal, or a plan and its outcome.
type run struct {
	refusal *problem.Problem
	*plan.Plan
	outcome  *action.Outcome
	requests quaytest.Requests
}

// prepared is a plan that has yet to be applied.
type prepared struct {
	plan.Input
	Plan  *plan.Plan
	Apply func(context.Context) *action.Outcome
}

// prepare plans, and leaves the request log with its requests alone.
func (w *world) prepare() (prepared, *problem.Problem) {
	w.quay.ResetRequests()
	seen, refusal := observe.ForPlan(context.Background(), w.conn, w.merge(), w.claim(), observe.Settled{})
	if refusal == nil {
		seen, refusal = observe.Identify(context.Background(), w.conn, seen, removal.Applies(w.org))
	}
	if refusal != nil {
		return prepared{}, refusal
	}
	in := seen.Input(seen.Union, w.now)
	planned := plan.Build(in)
	return prepared{Input: in, Plan: planned, Apply: func(ctx context.Context) *action.Outcome {
		return apply.Apply(ctx, w.conn, seen, planned, apply.Steering{})
	}}, nil
}

func (w *world) reconcile() run {
	ready, refusal := w.prepare()
	if refusal != nil {
		return run{refusal: refusal, requests: w.quay.Requests()}
	}
	require.Empty(w.t, w.quay.Requests().Writes().Where(func(r quaytest.Request) bool { return !isLink(r) }), "planning only reads, and links people")
	outcome := ready.Apply(context.Background())
	outcome.Inventory.Store(&w.org.Status)
	w.org.Status.Ownership = outcome.Ownership
	done := run{Plan: ready.Plan, outcome: outcome, requests: w.quay.Requests()}
	w.requireNoSecret(done)
	return done
}

func (w *world) requireNoSecret(r run) {
	status, err := json.Marshal(w.org.Status)
	require.NoError(w.t, err)
	shown := fmt.Sprint(string(status), r.changes(), r.problems(), r.warnings(), texts(r.Unmanaged))
	require.NotContains(w.t, shown, specs.SecretMark)
	require.NotContains(w.t, shown, w.quay.AdminToken())
	for _, token := range w.quay.RobotTokens(w.org.Name) {
		require.NotContains(w.t, shown, token)
	}
}

// converge reconciles without a problem, and then shows that a resync has nothing to do.
func (w *world) converge() run {
	done := w.reconcile()
	require.Nil(w.t, done.refusal)
	require.Empty(w.t, done.problems())
	w.requireIdle()
	return done
}

// approveAll annotates the organization with the code that its plan shows.
func (w *world) approveAll() *world {
	ready, refusal := w.prepare()
	require.Nil(w.t, refusal)
	w.org.Annotations = map[string]string{api.ApproveAnnotation: ready.Plan.Admission.Code}
	return w
}

// finishRemovals converges with approval, and again once the kept robots are due.
func (w *world) finishRemovals() run {
	w.approveAll().converge()
	w.quay.CollectGarbage()
	w.now = w.now.AddDate(0, 0, 7)
	return w.converge()
}

func (w *world) requireIdle() run {
	before := w.org.Status.DeepCopy()
	idle := w.reconcile()
	require.Nil(w.t, idle.refusal)
	require.Empty(w.t, idle.changes(), "a second plan is empty")
	require.Equal(w.t, before, &w.org.Status, "a resync leaves the status alone")
	return idle
}

func (w *world) delete() (bool, *problem.Problem) {
	w.quay.ResetRequests()
	seen, deletion, failure := observe.ForDeletion(context.Background(), w.conn, w.merge(), w.claim(), false)
	if deletion == nil {
		return false, failure
	} else if deletion.Obstacle != nil {
		return false, deletion.Obstacle
	}
	err := apply.DeleteOrganization(context.Background(), w.conn, seen, deletion, alwaysWanted)
	failure, _ = errors.AsType[*problem.Problem](err)
	return err == nil, failure
}

func isLink(r quaytest.Request) bool { return strings.HasPrefix(r.Path, "/api/v1/entities/link/") }

func alwaysWanted(context.Context) error { return nil }

func (r run) changes() []string  { return texts(r.Changes) }
func (r run) warnings() []string { return texts(r.outcome.Warnings) }
func (r run) writes() []string   { return r.requests.Writes().Strings() }

// problems gives each as its reason and its item.
func (r run) problems() []string {
	var all []string
	for _, failure := range r.outcome.Problems {
		all = append(all, failure.Reason+": "+failure.Error())
	}
	return all
}

func texts[T fmt.Stringer](items []T) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}

// requireProblems checks that there is one problem for each text, in order, that starts with it.
func requireProblems(t require.TestingT, r run, starts ...string) {
	require.Nil(t, r.refusal)
	problems := r.problems()
	require.Len(t, problems, len(starts))
	for i, start := range starts {
		require.Equal(t, start, problems[i][:min(len(start), len(problems[i]))], problems[i])
	}
}

func (w *world) release() error {
	return apply.ReleaseOrganization(context.Background(), w.conn, w.org.Name, w.claim())
}

func markAs(marker ownership.Marker) specs.Edit {
	return specs.Edit(fmt.Sprintf(`PUT /organization/acme/team/%s {"role":"member","description":%q}`, api.MarkerTeam, marker))
}
