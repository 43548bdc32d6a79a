package controller_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// startWithDependencies runs an organization that depends on a connection, its namespace's labels, three Secrets and a service account.
func startWithDependencies(w *world) *running {
	w.connect("allow: [Users]")
	all[*api.QuayConnection](w.store)[0].Spec.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "banned", Operator: metav1.LabelSelectorOpDoesNotExist}}
	w.setSecret("dana", "password", "long-enough")
	w.addAccounts("builder").declare(`
connectionRef: {name: central}
quayTeams: [{name: devs}]
quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]
quayUsers: [{username: dana, email: dana@example.test, passwordSecretRef: {name: dana, key: password}}]`)
	return w.converge().forgetRequests().start()
}

// passes counts the readings of the organization.
func (r *running) passes() int {
	return len(slices.DeleteFunc(r.quay.Requests(), func(sent quaytest.Request) bool { return sent.Method != http.MethodGet || sent.Path != orgPath }))
}

func (r *running) account() *corev1.ServiceAccount {
	return find[*corev1.ServiceAccount](r.world, "builder")
}

func shop() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
}

func TestOtherPeoplesMetadataCausesNoRequest(t *testing.T) {
	inWorld(t, quaytest.Options{}, func(w *world) {
		r := startWithDependencies(w)
		for _, object := range []client.Object{w.secret("quay"), w.secret("dana"), w.secret("pull"), r.account(), shop(), w.org(), all[*api.QuayConnection](w.store)[0]} {
			for what, change := range map[string]func(client.Object){
				"an annotation": func(o client.Object) {
					meta := metav1.ObjectMeta{Annotations: o.GetAnnotations()}
					metav1.SetMetaDataAnnotation(&meta, "example.test/note", "now")
					o.SetAnnotations(meta.Annotations)
				},
				"a label":     func(o client.Object) { o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{"tier": "gold"})) },
				"a finalizer": func(o client.Object) { o.SetFinalizers(append(o.GetFinalizers(), "example.test/hold")) },
				"an owner": func(o client.Object) {
					o.SetOwnerReferences(append(o.GetOwnerReferences(), metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "other"}))
				},
			} {
				edit(r, object, change)
				require.Empty(w, w.quay.Requests().Strings(), "%s on %s", what, idOf(object))
			}
		}
		edit(r, r.account(), func(account *corev1.ServiceAccount) {
			account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: "builder-dockercfg"})
		})
		require.Empty(w, w.quay.Requests().Strings(), "somebody else's link")
	})
}

func TestAChangeThatMattersIsActedOnAtOnce(t *testing.T) {
	inWorld(t, quaytest.Options{}, func(w *world) {
		r := startWithDependencies(w)

		edit(r, w.secret("dana"), func(secret *corev1.Secret) {
			secret.Data["password"], secret.Annotations = []byte("another-long-one"), map[string]string{"example.test/hash": "2"}
		})
		assert.Len(w, w.quay.Requests().Writes(), 1, "a value that changes along with an annotation")

		for _, spoil := range []func(*corev1.Secret){
			func(secret *corev1.Secret) { secret.Data = nil },
			func(secret *corev1.Secret) { secret.Annotations = nil },
			func(secret *corev1.Secret) { secret.Labels = nil },
		} {
			want := w.secret("pull")
			edit(r, want, spoil)
			got := w.secret("pull")
			got.ResourceVersion, got.CreationTimestamp = want.ResourceVersion, want.CreationTimestamp
			assert.Equal(w, want, got)
		}
		for _, spoil := range []func(*corev1.ServiceAccount){
			func(account *corev1.ServiceAccount) { account.ImagePullSecrets = nil },
			func(account *corev1.ServiceAccount) { account.Secrets = nil },
			func(account *corev1.ServiceAccount) { *account = corev1.ServiceAccount{ObjectMeta: named("builder")} },
		} {
			edit(r, r.account(), spoil)
			assert.Equal(w, []string{"pull"}, w.linked("builder"))
		}

		edit(r, shop(), func(namespace *corev1.Namespace) { namespace.Labels = map[string]string{"banned": "yes"} })
		w.requireReason(api.ReasonNotAllowed)
		edit(r, shop(), func(namespace *corev1.Namespace) { namespace.Labels = nil })
		w.requireReason(api.ReasonConverged)

		edit(r, w.secret("quay"), func(secret *corev1.Secret) { secret.Data[connection.KeyToken] = []byte("dead") })
		w.requireReason(api.ReasonInvalidCredentials)
		assert.Equal(w, api.ReasonInvalidCredentials, all[*api.QuayConnection](w.store)[0].Status.Condition(api.ConditionReady).Reason)
	})
}

func TestAChangeToASecretReachesAllUsersEvenIfOneHasReadItAlready(t *testing.T) {
	inWorld(t, quaytest.Options{}, func(w *world) {
		r := startWithDependencies(w)
		dead := w.secret("quay")
		dead.Data[connection.KeyToken] = []byte("dead")
		w.put(dead)
		_, err := w.operator.Connections.Reconcile(w.Context(), request("", "central"))
		require.NoError(w, err)

		edit(r, dead, func(*corev1.Secret) {})
		w.requireReason(api.ReasonInvalidCredentials)
	})
}

// churn makes ten changes a second, for a little less than a minute. None falls on the very moment that a paced reconcile starts.
func churn(change func(n int)) {
	for n := range 600 {
		change(n)
		letPass(99 * time.Millisecond)
	}
}

func TestEndlessChangesArePacedAndTheLastOneIsServed(t *testing.T) {
	for name, change := range map[string]func(*running, int){
		"the spec": func(r *running, n int) { r.describe(fmt.Sprint(n)) },
		"the credentials": func(r *running, n int) {
			edit(r, r.secret("quay"), func(secret *corev1.Secret) { secret.Data["note"] = fmt.Append(nil, n) })
		},
		"a service account": func(r *running, _ int) {
			edit(r, r.account(), func(account *corev1.ServiceAccount) { account.ImagePullSecrets = nil })
		},
	} {
		run(t, name, func(w *world) {
			r := startWithDependencies(w)
			churn(func(n int) { change(r, n) })
			assert.Equal(w, schedule.Allowance+5, r.passes())
			letPass(schedule.Pace)
			assert.Equal(w, schedule.Allowance+6, r.passes())
			assert.True(w, r.answered())
			assert.Equal(w, []string{"pull"}, w.linked("builder"))
		})
	}
}

func TestANamespaceThatMayNotAttachCannotDelayAnOrganization(t *testing.T) {
	inWorld(t, quaytest.Options{}, func(w *world) {
		r := startWithDependencies(w)
		outsider := &api.QuayTeam{
			ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "guests"},
			Spec:       api.QuayTeamSpec{OrganizationRef: api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}},
		}
		r.arrive(outsider)
		assert.Equal(w, api.ReasonNotAllowed, all[*api.QuayTeam](w.store)[0].Status.Condition(api.ConditionReady).Reason)

		churn(func(int) { edit(r, outsider, func(team *api.QuayTeam) { team.Generation++ }) })
		assert.Equal(w, schedule.Allowance/2+5, r.passes())
		r.describe("Changed")
		assert.True(w, r.answered())
	})
}
