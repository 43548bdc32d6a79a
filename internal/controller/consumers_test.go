package controller_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	// copyName is that of each consumer's QuayPullSecret.
	copyName = "images"
	// sharedRobot is shared with the namespaces that consumer labels.
	sharedRobot   = "quayRobots: [{name: pull, shareWith: {matchLabels: {quay: enabled}}}]\n"
	unsharedRobot = "quayRobots: [{name: pull}]\n"
)

var registryHost = strings.TrimPrefix(quaytest.URL, "https://")

// pullSecretNames returns all that the watches would have reconciled: the resources, and what is left of deleted ones.
func (w *world) pullSecretNames() []types.NamespacedName {
	var names []types.NamespacedName
	for id, object := range w.objects {
		switch id.kind {
		case "QuayPullSecret":
			names = append(names, id.NamespacedName)
		case "ServiceAccount":
			names = append(names, delivery.CopiesLinkedTo(object)...)
		}
	}
	slices.SortFunc(names, func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(names)
}

// consumer is a namespace that asks for the robot "pull".
type consumer struct {
	w    *world
	name string
}

// consumer adds a selected namespace, with the service account "default".
func (w *world) consumer(name string) consumer {
	c := consumer{w: w, name: name}
	w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"quay": "enabled"}}})
	w.add(&corev1.ServiceAccount{ObjectMeta: c.named("default")})
	return c
}

// owner is the organization's own namespace.
func (w *world) owner() consumer { return consumer{w: w, name: namespace} }

func (c consumer) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.name, Name: name}
}

// draft returns a QuayPullSecret for the robot "pull" and the account "default", unless the fields say otherwise.
func (c consumer) draft(name, fields string) *api.QuayPullSecret {
	resource := &api.QuayPullSecret{ObjectMeta: c.named(name), Spec: api.QuayPullSecretSpec{Robot: "pull", ServiceAccounts: []string{"default"}}}
	resource.Spec.OrganizationRef.Name, resource.Spec.OrganizationRef.Namespace = orgName, namespace
	require.NoError(c.w, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &resource.Spec))
	return resource
}

func (c consumer) asks(fields string) consumer {
	c.w.apply(c.draft(copyName, fields))
	return c
}

func (c consumer) ownNamespace() client.Object {
	return clone(c.w.objects[objectID{kind: "Namespace", NamespacedName: types.NamespacedName{Name: c.name}}])
}

func (c consumer) label(value string) {
	stored := c.ownNamespace()
	stored.SetLabels(map[string]string{"quay": value})
	c.w.put(stored)
}

func in[T client.Object](c consumer, kind, name string) (found T) {
	if stored, exists := c.w.objects[objectID{kind: kind, NamespacedName: types.NamespacedName{Namespace: c.name, Name: name}}]; exists {
		found = clone(stored).(T)
	}
	return found
}

func (c consumer) resource() *api.QuayPullSecret {
	return in[*api.QuayPullSecret](c, "QuayPullSecret", copyName)
}
func (c consumer) secret() *corev1.Secret { return in[*corev1.Secret](c, "Secret", copyName) }
func (c consumer) ready() api.Condition   { return c.resource().Status.Condition(api.ConditionReady) }

func (c consumer) links(account string) []string {
	return c.w.linksOf(in[*corev1.ServiceAccount](c, "ServiceAccount", account))
}

// logins returns the entries of a pull Secret, each as user:password.
func (w *world) logins(secret *corev1.Secret) map[string]string {
	w.Helper()
	require.NotNil(w, secret, "the Secret exists")
	var config struct {
		Auths map[string]struct{ Auth []byte }
	}
	require.NoError(w, json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config))
	logins := map[string]string{}
	for entry, login := range config.Auths {
		logins[entry] = string(login.Auth)
	}
	return logins
}

func (c consumer) shows(reason string) consumer {
	c.w.Helper()
	require.Equal(c.w, reason, c.ready().Reason, c.ready().Message)
	return c
}

// holds checks that the copy has this token of the robot "pull", and is linked.
func (c consumer) holds(token string) {
	c.w.Helper()
	require.Equal(c.w, []string{orgName + "+pull:" + token}, slices.Compact(slices.Collect(maps.Values(c.w.logins(c.secret())))))
	require.Contains(c.w, c.links("default"), copyName)
}

func (c consumer) isServed() {
	c.w.Helper()
	c.shows(api.ReasonConverged).holds(c.w.token("pull"))
}

func (c consumer) hasNothing() {
	c.w.Helper()
	require.Nil(c.w, c.secret())
	require.Empty(c.w, c.links("default"))
}

func (c consumer) hasOnlyTheLink() {
	c.w.Helper()
	require.Nil(c.w, c.secret())
	require.Equal(c.w, []string{copyName}, c.links("default"))
}

// withdrawals returns the Events that tell an owner to rotate.
func (w *world) withdrawals() []*eventsv1.Event {
	return slices.DeleteFunc(all[*eventsv1.Event](w.store), func(event *eventsv1.Event) bool { return event.Reason != status.ReasonConsentWithdrawn })
}

// kindsInMetrics returns the kind of each resource whose readiness is exported.
func (w *world) kindsInMetrics() (kinds []string) {
	registry := prometheus.NewRegistry()
	require.NoError(w, registry.Register(w.operator.Metrics))
	families, err := registry.Gather()
	require.NoError(w, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "quay_operator_resource_ready" {
				kinds = append(kinds, series.GetLabel()[0].GetValue())
			}
		}
	}
	return kinds
}

// serveCopies runs only the controller of the QuayPullSecrets.
func (w *world) serveCopies() {
	w.Helper()
	for _, name := range w.pullSecretNames() {
		_, err := w.operator.PullSecrets.Reconcile(w.Context(), request(name.Namespace, name.Name))
		require.NoError(w, err)
	}
}
