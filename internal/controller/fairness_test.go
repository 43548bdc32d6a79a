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

func TestRolloutsOnTheSameQuayHoldUpNoChange(t *testing.T) {
	const rollouts, repositories, latency = 9, 201, 20 * time.Millisecond
	options := specs.Database()
	options.Latency = latency
	inWorld(t, options, func(w *world) {
		w.declare("quayTeams: [{name: devs}]").converge()
		r := w.start()
		// The clock is simulated, so this counts how many requests had to follow one another.
		roundsOfChange := func(text string) (rounds int) {
			for r.describe(text); !r.answered(); rounds++ {
				letPass(latency)
			}
			return rounds
		}
		idle := roundsOfChange("First")

		var orgs []client.Object
		for i := range rollouts {
			org := tenant(fmt.Sprint("team", i), fmt.Sprint("large", i))
			for j := range repositories {
				org.Spec.QuayRepositories = append(org.Spec.QuayRepositories, api.Repository{Name: fmt.Sprint("repo", j)})
			}
			w.add(credentialsFor(org.Namespace, org.Name, quaytest.URL, w.quay.AdminToken()))
			orgs = append(orgs, org)
		}
		held := func() (organizations, repositories int) {
			for _, org := range orgs {
				if inQuay, exists := w.quay.Snapshot(org.GetName()); exists {
					organizations, repositories = organizations+1, repositories+len(inQuay.Repositories)
				}
			}
			return organizations, repositories
		}
		r.arrive(orgs...)
		letPass(40 * latency)
		assert.LessOrEqual(w, roundsOfChange("Second"), 2*idle)
		begun, _ := held()
		assert.Equal(w, 8, begun, "the ninth waits its turn, and has written nothing")

		letPass(time.Minute)
		_, made := held()
		assert.Equal(w, rollouts*repositories, made)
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
