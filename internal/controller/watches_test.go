package controller_test

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// watchRig runs the operator's real watches and queues, and only notes what they would reconcile.
type watchRig struct {
	*running

	noting sync.Mutex
	// enqueued holds the requests by controller.
	enqueued map[string][]string
}

// startWatches replaces the reconcilers by reflection, since the type of a controller is internal to controller-runtime.
func startWatches(w *world) *watchRig {
	r := &watchRig{enqueued: map[string][]string{}}
	r.running = w.startWith(func(controller manager.Runnable) {
		fields := reflect.ValueOf(controller).Elem()
		name := fields.FieldByName("Name").String()
		fields.FieldByName("MaxConcurrentReconciles").SetInt(1)
		if name == "secretchange" {
			return // It is part of the watch on Secrets.
		}
		fields.FieldByName("Do").Set(reflect.ValueOf(reconcile.Func(func(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
			r.noting.Lock()
			defer r.noting.Unlock()
			r.enqueued[name] = append(r.enqueued[name], strings.TrimPrefix(request.String(), "/"))
			return reconcile.Result{}, nil
		})))
	})
	return r
}

// watchEvent makes a change to a stored object, and returns how an informer tells a handler of it.
type watchEvent func(*world, client.Object) func(toolscache.ResourceEventHandler)

func asCached(object client.Object) client.Object { return storeClient{cached: true}.read(object) }

func isAdded(atStart bool) watchEvent {
	return func(_ *world, object client.Object) func(toolscache.ResourceEventHandler) {
		return func(h toolscache.ResourceEventHandler) { h.OnAdd(asCached(object), atStart) }
	}
}

func isGone(w *world, object client.Object) func(toolscache.ResourceEventHandler) {
	delete(w.objects, idOf(object))
	return func(h toolscache.ResourceEventHandler) { h.OnDelete(asCached(object)) }
}

func isResynced(_ *world, object client.Object) func(toolscache.ResourceEventHandler) {
	return func(h toolscache.ResourceEventHandler) { h.OnUpdate(asCached(object), asCached(object)) }
}

func isUpdated(edit func(client.Object)) watchEvent {
	return func(w *world, before client.Object) func(toolscache.ResourceEventHandler) {
		after := clone(before)
		edit(after)
		w.put(after)
		return func(h toolscache.ResourceEventHandler) { h.OnUpdate(asCached(before), asCached(after)) }
	}
}

// send passes on an event of "Kind namespace/name", and returns what one controller has been asked to reconcile.
func (r *watchRig) send(object string, event watchEvent, controller string) []string {
	kind, path, _ := strings.Cut(object, " ")
	id := objectID{kind, types.NamespacedName{Name: path}}
	if namespace, name, namespaced := strings.Cut(path, "/"); namespaced {
		id.NamespacedName = types.NamespacedName{Namespace: namespace, Name: name}
	}
	require.Contains(r.world, r.objects, id)
	clear(r.enqueued)
	tell := event(r.world, r.objects[id])
	for _, handler := range r.handlers[kind] {
		tell(handler)
	}
	synctest.Wait()
	return slices.Compact(slices.Sorted(slices.Values(r.enqueued[controller])))
}

// addWatched adds shop/acme with its own credentials and attachments in the namespace app, and lab/beta, which is held through a connection.
func addWatched(w *world) {
	in := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name}
	}
	w.declare(`
quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]
quayProxyCache: {registry: registry.example.test, credentialsSecretRef: {name: first}}`)
	ref := api.OrganizationReference{LocalReference: api.LocalReference{Name: orgName}, Namespace: namespace}
	attached := specs.Organization(orgName, `
quayRobots: [{name: deploy, secret: {name: deploy, serviceAccounts: [default]}}]
quayRepositories: [{name: web, notifications: [{title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: hook, key: url}}]}]`).Spec
	beta := specs.Organization("beta", "connectionRef: {name: central}")
	beta.Namespace, beta.Finalizers, beta.Status.Ownership = "lab", []string{api.Finalizer}, api.OwnershipCreated
	gold, acme := &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}, w.org()
	acme.Spec.AllowAttachments = &api.AttachmentRules{NamespaceSelector: gold}
	w.put(acme)
	objects := []client.Object{
		beta,
		&api.QuayConnection{ObjectMeta: in("", "central"), Spec: api.QuayConnectionSpec{NamespaceSelector: gold, SecretRef: api.SecretReference{Namespace: "platform", LocalReference: api.LocalReference{Name: "root"}}}},
		&api.QuayTeam{ObjectMeta: in("app", "devs"), Spec: api.QuayTeamSpec{OrganizationRef: ref}},
		&api.QuayRobot{ObjectMeta: in("app", "deploy"), Spec: api.QuayRobotSpec{OrganizationRef: ref, RobotSettings: attached.QuayRobots[0].RobotSettings}},
		&api.QuayRepository{ObjectMeta: in("app", "web"), Spec: api.QuayRepositorySpec{OrganizationRef: ref, RepositorySettings: attached.QuayRepositories[0].RepositorySettings}},
		&corev1.Namespace{ObjectMeta: in("", "app")}, &corev1.Namespace{ObjectMeta: in("", "lab")}, &corev1.Namespace{ObjectMeta: in("", "platform")},
		&corev1.ServiceAccount{ObjectMeta: in("shop", "builder")}, &corev1.ServiceAccount{ObjectMeta: in("shop", "default")}, &corev1.ServiceAccount{ObjectMeta: in("app", "default")},
		&corev1.Secret{ObjectMeta: in("platform", "root")}, &corev1.Secret{ObjectMeta: in("shop", "pull")},
		&corev1.Secret{ObjectMeta: in("app", "hook")}, &corev1.Secret{ObjectMeta: in("app", "quay")},
	}
	for _, object := range objects {
		w.add(object)
	}
}

func TestWhichChangeEnqueuesWhat(t *testing.T) {
	annotated := func(key string) watchEvent {
		return isUpdated(func(o client.Object) { o.SetAnnotations(map[string]string{key: "now"}) })
	}
	var (
		created, foundAtStart = isAdded(false), isAdded(true)
		written               = isUpdated(func(client.Object) {})
		newSpec               = isUpdated(func(o client.Object) { o.SetGeneration(o.GetGeneration() + 1) })
		replaced              = isUpdated(func(o client.Object) { o.SetUID("another") })
		relabelled            = isUpdated(func(o client.Object) { o.SetLabels(map[string]string{"tier": "gold"}) })
		newStatus             = isUpdated(func(o client.Object) { o.(api.Resource).Progress().ObservedGeneration = 1 })
		held                  = isUpdated(func(o client.Object) { o.SetFinalizers([]string{api.InUseFinalizer}) })
		terminating           = isUpdated(func(o client.Object) {
			o.SetFinalizers([]string{"kubernetes"})
			o.SetDeletionTimestamp(new(metav1.Now()))
		})
		claimed = isUpdated(func(o client.Object) {
			o.SetFinalizers([]string{api.Finalizer})
			o.(*api.QuayOrganization).Status.Ownership = api.OwnershipCreated
		})
	)
	const acme, beta = "shop/acme", "lab/beta"
	type watchCase struct {
		object string
		event  watchEvent
		want   string
	}
	for controller, cases := range map[string]map[string]watchCase{
		"quayorganization": {
			"an organization found at start":  {"QuayOrganization shop/acme", foundAtStart, acme},
			"its new spec":                    {"QuayOrganization shop/acme", newSpec, acme},
			"its reconcile annotation":        {"QuayOrganization shop/acme", annotated(api.ReconcileAnnotation), acme},
			"its successor of the same name":  {"QuayOrganization shop/acme", replaced, acme},
			"its end":                         {"QuayOrganization shop/acme", isGone, acme},
			"not its status":                  {"QuayOrganization shop/acme", newStatus, ""},
			"not its finalizer and claim":     {"QuayOrganization shop/acme", claimed, ""},
			"not its labels":                  {"QuayOrganization shop/acme", relabelled, ""},
			"not another tool's annotation":   {"QuayOrganization shop/acme", annotated("example.test/note"), ""},
			"a new QuayTeam":                  {"QuayTeam app/devs", created, acme},
			"a QuayTeam found at start":       {"QuayTeam app/devs", foundAtStart, acme},
			"a QuayRobot's rotate annotation": {"QuayRobot app/deploy", annotated(api.RotateAnnotation), acme},
			"a QuayRepository's new spec":     {"QuayRepository app/web", newSpec, acme},
			"an attachment's end":             {"QuayRepository app/web", isGone, acme},
			"not an attachment's status":      {"QuayRobot app/deploy", newStatus, ""},

			"a connection's new spec":           {"QuayConnection central", newSpec, beta},
			"a new connection":                  {"QuayConnection central", created, beta},
			"a connection's end":                {"QuayConnection central", isGone, beta},
			"not a connection's status":         {"QuayConnection central", newStatus, ""},
			"not a connection found at start":   {"QuayConnection central", foundAtStart, ""},
			"its credentials":                   {"Secret shop/quay", written, acme},
			"its connection's credentials":      {"Secret platform/root", written, beta},
			"a Secret that holds a value":       {"Secret shop/first", created, acme},
			"an attachment's Secret":            {"Secret app/hook", written, acme},
			"a delivered Secret's end":          {"Secret shop/pull", isGone, acme},
			"not a Secret that nothing names":   {"Secret shop/second", written, ""},
			"not a namesake Secret elsewhere":   {"Secret app/quay", written, ""},
			"not a Secret found at start":       {"Secret shop/quay", foundAtStart, ""},
			"not the cache's own resync":        {"Secret shop/quay", isResynced, ""},
			"a service account to link":         {"ServiceAccount shop/builder", created, acme},
			"an attachment's service account":   {"ServiceAccount app/default", replaced, acme},
			"not another service account":       {"ServiceAccount shop/default", replaced, ""},
			"its namespace's labels":            {"Namespace lab", relabelled, beta},
			"an attachment's namespace's label": {"Namespace app", relabelled, acme},
			"its namespace's deletion":          {"Namespace shop", terminating, acme},
			"not another change to that":        {"Namespace shop", annotated(api.ReconcileAnnotation), ""},
			"not labels that nothing selects":   {"Namespace shop", relabelled, ""},
			"not another namespace's labels":    {"Namespace platform", relabelled, ""},
		},
		"quayconnection": {
			"its new spec":                         {"QuayConnection central", newSpec, "central"},
			"not its status":                       {"QuayConnection central", newStatus, ""},
			"its credentials":                      {"Secret platform/root", written, "central"},
			"not other credentials":                {"Secret shop/quay", written, ""},
			"not its user's end, while it is kept": {"QuayOrganization lab/beta", isGone, ""},
			"its user's end, once it is deleted": {"QuayOrganization lab/beta", func(w *world, org client.Object) func(toolscache.ResourceEventHandler) {
				terminating(w, w.objects[idOf(&api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: "central"}})])
				return isGone(w, org)
			}, "central"},
		},
		"secretguard": {
			"a held Secret":           {"Secret shop/second", held, "shop/second"},
			"not any other Secret":    {"Secret shop/quay", written, ""},
			"an organization's claim": {"QuayOrganization shop/acme", claimed, "shop/quay"},
			"not a claim, once that is held": {"QuayOrganization shop/acme", func(w *world, org client.Object) func(toolscache.ResourceEventHandler) {
				held(w, w.objects[idOf(&corev1.Secret{ObjectMeta: named("quay")})])
				return claimed(w, org)
			}, ""},
			"not a new organization":           {"QuayOrganization shop/acme", created, ""},
			"one with a claim, found at start": {"QuayOrganization lab/beta", foundAtStart, "platform/root"},
			"the end of a claim":               {"QuayOrganization lab/beta", isUpdated(func(o client.Object) { o.SetFinalizers(nil) }), "platform/root"},
			"both Secrets of a change of credentials": {"QuayOrganization lab/beta", isUpdated(func(o client.Object) {
				spec := &o.(*api.QuayOrganization).Spec
				spec.ConnectionRef, spec.QuaySecret = nil, &api.LocalReference{Name: "own"}
			}), "lab/own platform/root"},
			"not the rest of its status":       {"QuayOrganization shop/acme", newStatus, ""},
			"the end of a connection's user":   {"QuayOrganization lab/beta", isGone, "platform/root"},
			"a connection's new spec":          {"QuayConnection central", newSpec, "platform/root"},
			"not a connection found at start":  {"QuayConnection central", foundAtStart, ""},
			"not the status of the connection": {"QuayConnection central", newStatus, ""},
		},
	} {
		for name, c := range cases {
			run(t, controller+"/"+name, func(w *world) {
				addWatched(w)
				assert.Equal(w, c.want, strings.Join(startWatches(w).send(c.object, c.event, controller), " "))
			})
		}
	}
}

func TestTheOperatorsOwnWritesEnqueueNoOrganization(t *testing.T) {
	for _, object := range []string{"Secret shop/pull", "Secret shop/quay", "ServiceAccount shop/builder"} {
		run(t, object, func(w *world) {
			w.add(&corev1.ServiceAccount{ObjectMeta: named("builder")})
			w.declare("quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]").converge()
			watches := startWatches(w)
			assert.Empty(w, watches.send(object, isAdded(false), "quayorganization"))
			assert.Equal(w, []string{"shop/acme"}, watches.send(object, isUpdated(func(o client.Object) { o.SetUID("another") }), "quayorganization"), "the next write is somebody else's")
		})
	}
}
