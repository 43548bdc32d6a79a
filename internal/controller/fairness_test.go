package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func credentialsFor(namespace, name, host, token string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       map[string][]byte{connection.KeyHost: []byte(host), connection.KeyToken: []byte(token)},
	}
}

// tenant returns an organization that uses the Secret of its own name.
func tenant(namespace, name string) *api.QuayOrganization {
	org := specs.Organization(name, "{}")
	org.Namespace, org.Spec.QuaySecret = namespace, &api.LocalReference{Name: name}
	return org
}

func connectionTo(secret *corev1.Secret) *api.QuayConnection {
	return &api.QuayConnection{
		ObjectMeta: metav1.ObjectMeta{Name: secret.Name},
		Spec: api.QuayConnectionSpec{
			SecretRef: api.SecretReference{Namespace: secret.Namespace, LocalReference: api.LocalReference{Name: secret.Name}}, NamespaceSelector: &metav1.LabelSelector{},
		},
	}
}

// describe gives the organization's first team a description, as a new spec.
func (r *running) describe(text string) {
	edit(r, r.org(), func(org *api.QuayOrganization) {
		org.Generation++
		org.Spec.QuayTeams[0].Description = &text
	})
}

func (r *running) answered() bool {
	r.cluster.Lock()
	defer r.cluster.Unlock()
	return r.org().Status.ObservedGeneration == r.org().Generation && r.ready().Reason == api.ReasonConverged
}

func TestMoreResourcesOnHangingHostsThanThereAreWorkersHoldUpNobodyElse(t *testing.T) {
	created := func(secret *corev1.Secret) client.Object { return tenant(secret.Namespace, secret.Name) }
	deleted := func(secret *corev1.Secret) client.Object {
		org := tenant(secret.Namespace, secret.Name)
		org.Finalizers, org.DeletionTimestamp, org.Status.Ownership = []string{api.Finalizer}, new(metav1.Now()), api.OwnershipCreated
		return org
	}
	for name, test := range map[string]struct {
		host     string
		resource func(*corev1.Secret) client.Object
		hanging  int64
	}{
		"one name with many paths": {"hangs.test/%d", created, 8},
		"many names":               {"%d.hangs.test", created, 16},
		"deletions":                {"%d.hangs.test", deleted, 16},
		"connections":              {"%d.hangs.test", func(secret *corev1.Secret) client.Object { return connectionTo(secret) }, 16},
	} {
		run(t, name, func(w *world) {
			var hanging atomic.Int64
			w.relay = func(request *http.Request) (*http.Response, error) {
				if !strings.HasSuffix(request.URL.Host, "hangs.test") {
					return w.quay.RoundTrip(request)
				}
				hanging.Add(1)
				select {
				case <-request.Context().Done():
				case <-w.Context().Done():
				}
				return nil, errCrashed
			}
			w.declare("quayTeams: [{name: devs}]").converge()
			w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "greedy"}})
			var crowd []client.Object
			for i := range 300 {
				secret := credentialsFor("greedy", fmt.Sprint("org", i), fmt.Sprintf(test.host, i), "token")
				w.add(secret)
				crowd = append(crowd, test.resource(secret))
			}
			// The guard of Secrets would go through all of them for each.
			w.intercept = func(c call, carryOut func() error) error {
				if c.verb == "list" && (c.kind == "QuayOrganization" || c.kind == "QuayConnection") {
					return nil
				}
				return carryOut()
			}
			r := w.start()
			r.arrive(crowd...)
			assert.Equal(w, test.hanging, hanging.Load())

			r.describe("Changed")
			assert.True(w, r.answered())
			healthy := connectionTo(w.secret("quay"))
			r.arrive(healthy)
			assert.Equal(w, api.ReasonConverged, w.objects[idOf(healthy)].(api.Resource).Progress().Condition(api.ConditionReady).Reason)
		})
	}
}

// roundTrip is the time of a request. The clock is simulated, so rounds count how many requests had to follow one another.
const roundTrip = 20 * time.Millisecond

func roundsUntil(done func() bool) (rounds int) {
	for ; !done(); rounds++ {
		letPass(roundTrip)
	}
	return rounds
}

// newTenants returns organizations with so many repositories, each with a namespace and a Secret of its own.
func (r *running) newTenants(prefix string, count, repositories int) (orgs []client.Object) {
	r.cluster.Lock()
	defer r.cluster.Unlock()
	for i := range count {
		org := tenant(fmt.Sprint(prefix, i), fmt.Sprint(prefix, i))
		for j := range repositories {
			org.Spec.QuayRepositories = append(org.Spec.QuayRepositories, api.Repository{Name: fmt.Sprint("repo", j)})
		}
		r.add(credentialsFor(org.Namespace, org.Name, quaytest.URL, r.quay.AdminToken()))
		orgs = append(orgs, org)
	}
	return orgs
}

func (r *running) converged(orgs []client.Object) (count int) {
	r.cluster.Lock()
	defer r.cluster.Unlock()
	for _, org := range orgs {
		if r.objects[idOf(org)].(api.Resource).Progress().Condition(api.ConditionReady).Reason == api.ReasonConverged {
			count++
		}
	}
	return count
}

// urgentRounds times a change, and then a new organization.
func (r *running) urgentRounds(name string) (change, arrival int) {
	r.describe(name)
	change = roundsUntil(r.answered)
	orgs := r.newTenants(name, 1, 20)
	r.arrive(orgs...)
	return change, roundsUntil(func() bool { return r.converged(orgs) == 1 })
}

func TestRolloutsOnTheSameQuayHoldUpNothingElse(t *testing.T) {
	for name, test := range map[string]struct{ organizations, repositories, mostReads int }{
		"a few long plans, which read Quay once": {9, 300, 1},
		"more long plans than may be paused":     {20, 201, 2},
		"many new organizations":                 {150, 20, 1},
	} {
		run(t, name, func(w *world) {
			w.declare("quayTeams: [{name: devs}]").converge().quay.SetLatency(roundTrip)
			r := w.start()
			idleChange, idleArrival := r.urgentRounds("idle")

			orgs := r.newTenants("team", test.organizations, test.repositories)
			r.arrive(orgs...)
			r.describe("As they arrive")
			assert.LessOrEqual(w, roundsUntil(r.answered), 3*idleChange)
			letPass(40 * roundTrip)
			change, arrival := r.urgentRounds("busy")
			assert.LessOrEqual(w, change, 2*idleChange)
			assert.LessOrEqual(w, arrival, 2*idleArrival)

			w.byHand("DELETE /organization/acme/team/devs")
			writes := func() int {
				return len(w.quay.Requests().Writes().Where(func(r quaytest.Request) bool { return strings.HasPrefix(r.Path, orgPath) }))
			}
			before := writes()
			_, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, orgName))
			require.NoError(w, err)
			roundsUntil(func() bool { return writes() > before })
			assert.Less(w, r.converged(orgs), len(orgs)/2, "a resync does not wait for them")

			letPass(time.Minute)
			assert.Equal(w, len(orgs), r.converged(orgs))
			for _, org := range orgs {
				reads := w.quay.Requests().Where(func(r quaytest.Request) bool {
					return r.Method == http.MethodGet && r.Path == "/api/v1/organization/"+org.GetName()
				})
				assert.LessOrEqual(w, len(reads), test.mostReads, org.GetName())
			}
		})
	}
}

func TestALongPlanRevokesAtOnce(t *testing.T) {
	run(t, "and adds at its turn", func(w *world) {
		w.declare("quayTeams: [{name: devs}, {name: leavers}]").converge().quay.SetLatency(roundTrip)
		r := w.start()
		r.arrive(r.newTenants("team", 8, 400)...)
		letPass(40 * roundTrip)
		for _, wave := range []string{"second", "third"} {
			r.arrive(r.newTenants(wave, 4, 400)...)
			letPass(20 * roundTrip)
		}
		edit(r, r.org(), func(org *api.QuayOrganization) {
			org.Generation++
			org.Spec.QuayTeams, org.Spec.QuayRepositories = org.Spec.QuayTeams[:1], nil
			for i := range 201 {
				org.Spec.QuayRepositories = append(org.Spec.QuayRepositories, api.Repository{Name: fmt.Sprint("repo", i)})
			}
		})
		letPass(40 * roundTrip)
		inQuay, _ := w.quay.Snapshot(orgName)
		assert.NotContains(w, inQuay.Teams, "leavers")
		assert.Empty(w, inQuay.Repositories)

		letPass(time.Minute)
		assert.True(w, r.answered())
	})
}

func TestARetryKeepsItsUrgency(t *testing.T) {
	const spec = "quayRobots: [{name: ci}]"
	failOnce := func(w *world) {
		w.quay.Inject(quaytest.Fault{Method: "GET", Path: "*/robots", Kind: quaytest.ServerError, Times: 1})
	}
	for name, test := range map[string]struct {
		prepare func(*world)
		urgent  bool
	}{
		"a change that fails":              {func(w *world) { failOnce(w.declare(spec)) }, true},
		"a change that meets a hard reply": {func(w *world) { w.declare(spec).byHand("DELETE /organization/acme") }, true},
		"a resync that fails":              {func(w *world) { failOnce(w.byHand("PUT /organization/acme/robots/stray {}")) }, false},
	} {
		run(t, name, func(w *world) {
			var urgent atomic.Bool
			w.relay = func(request *http.Request) (*http.Response, error) {
				if request.URL.Path == orgPath {
					urgent.Store(connection.IsUrgent(request.Context()))
				}
				return w.quay.RoundTrip(request)
			}
			test.prepare(w.declare(spec).converge())
			failed := w.reconcile()
			require.Less(w, failed.RequeueAfter, soonestResync)
			assert.Equal(w, test.urgent, *failed.Priority > handler.LowPriority)

			time.Sleep(failed.RequeueAfter)
			w.reconcile()
			assert.Equal(w, test.urgent, urgent.Load())
			w.converge()
			assert.False(w, urgent.Load(), "the next resync is routine again")
		})
	}
}
