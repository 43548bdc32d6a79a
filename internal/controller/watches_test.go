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
	// held, if set, keeps each reconcile from ending until it is closed.
	held chan struct{}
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
			if r.held != nil {
				<-r.held
			}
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
	id := objectID{kind: kind, NamespacedName: types.NamespacedName{Name: path}}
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
	newDenial := isUpdated(func(object client.Object) {
		conn := object.(*api.QuayConnection)
		conn.Generation, conn.Spec.DeniedUsers = conn.Generation+1, []string{"bob"}
	})
	for controller, cases := range map[string]map[string]watchCase{
		"quayorganization": {
			"an organization found at start":  {object: "QuayOrganization shop/acme", event: foundAtStart, want: acme},
			"its new spec":                    {object: "QuayOrganization shop/acme", event: newSpec, want: acme},
			"its reconcile annotation":        {object: "QuayOrganization shop/acme", event: annotated(api.ReconcileAnnotation), want: acme},
			"its successor of the same name":  {object: "QuayOrganization shop/acme", event: replaced, want: acme},
			"its end":                         {object: "QuayOrganization shop/acme", event: isGone, want: acme},
			"not its status":                  {object: "QuayOrganization shop/acme", event: newStatus, want: ""},
			"not its finalizer and claim":     {object: "QuayOrganization shop/acme", event: claimed, want: ""},
			"not its labels":                  {object: "QuayOrganization shop/acme", event: relabelled, want: ""},
			"not another tool's annotation":   {object: "QuayOrganization shop/acme", event: annotated("example.test/note"), want: ""},
			"a new QuayTeam":                  {object: "QuayTeam app/devs", event: created, want: acme},
			"a QuayTeam found at start":       {object: "QuayTeam app/devs", event: foundAtStart, want: acme},
			"a QuayRobot's rotate annotation": {object: "QuayRobot app/deploy", event: annotated(api.RotateAnnotation), want: acme},
			"a QuayRepository's new spec":     {object: "QuayRepository app/web", event: newSpec, want: acme},
			"an attachment's end":             {object: "QuayRepository app/web", event: isGone, want: acme},
			"not an attachment's status":      {object: "QuayRobot app/deploy", event: newStatus, want: ""},

			"a connection's new spec":           {object: "QuayConnection central", event: newSpec, want: beta},
			"not a new denial":                  {object: "QuayConnection central", event: newDenial, want: ""},
			"a new connection":                  {object: "QuayConnection central", event: created, want: beta},
			"a connection's end":                {object: "QuayConnection central", event: isGone, want: beta},
			"not a connection's status":         {object: "QuayConnection central", event: newStatus, want: ""},
			"not a connection found at start":   {object: "QuayConnection central", event: foundAtStart, want: ""},
			"its credentials":                   {object: "Secret shop/quay", event: written, want: acme},
			"its connection's credentials":      {object: "Secret platform/root", event: written, want: beta},
			"a Secret that holds a value":       {object: "Secret shop/first", event: created, want: acme},
			"an attachment's Secret":            {object: "Secret app/hook", event: written, want: acme},
			"a delivered Secret's end":          {object: "Secret shop/pull", event: isGone, want: acme},
			"not a Secret that nothing names":   {object: "Secret shop/second", event: written, want: ""},
			"not a namesake Secret elsewhere":   {object: "Secret app/quay", event: written, want: ""},
			"not a Secret found at start":       {object: "Secret shop/quay", event: foundAtStart, want: ""},
			"not the cache's own resync":        {object: "Secret shop/quay", event: isResynced, want: ""},
			"a service account to link":         {object: "ServiceAccount shop/builder", event: created, want: acme},
			"an attachment's service account":   {object: "ServiceAccount app/default", event: replaced, want: acme},
			"not another service account":       {object: "ServiceAccount shop/default", event: replaced, want: ""},
			"its namespace's labels":            {object: "Namespace lab", event: relabelled, want: beta},
			"an attachment's namespace's label": {object: "Namespace app", event: relabelled, want: acme},
			"its namespace's deletion":          {object: "Namespace shop", event: terminating, want: acme},
			"not another change to that":        {object: "Namespace shop", event: annotated(api.ReconcileAnnotation), want: ""},
			"not labels that nothing selects":   {object: "Namespace shop", event: relabelled, want: ""},
			"not another namespace's labels":    {object: "Namespace platform", event: relabelled, want: ""},
		},
		"quayconnection": {
			"its new spec":                         {object: "QuayConnection central", event: newSpec, want: "central"},
			"not its status":                       {object: "QuayConnection central", event: newStatus, want: ""},
			"its credentials":                      {object: "Secret platform/root", event: written, want: "central"},
			"not other credentials":                {object: "Secret shop/quay", event: written, want: ""},
			"not its user's end, while it is kept": {object: "QuayOrganization lab/beta", event: isGone, want: ""},
			"its user's end, once it is deleted": {object: "QuayOrganization lab/beta", event: func(w *world, org client.Object) func(toolscache.ResourceEventHandler) {
				terminating(w, w.objects[idOf(&api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: "central"}})])
				return isGone(w, org)
			}, want: "central"},
		},
		"secretguard": {
			"a held Secret":           {object: "Secret shop/second", event: held, want: "shop/second"},
			"not any other Secret":    {object: "Secret shop/quay", event: written, want: ""},
			"an organization's claim": {object: "QuayOrganization shop/acme", event: claimed, want: "shop/quay"},
			"not a claim, once that is held": {object: "QuayOrganization shop/acme", event: func(w *world, org client.Object) func(toolscache.ResourceEventHandler) {
				held(w, w.objects[idOf(&corev1.Secret{ObjectMeta: named("quay")})])
				return claimed(w, org)
			}, want: ""},
			"not a new organization":           {object: "QuayOrganization shop/acme", event: created, want: ""},
			"one with a claim, found at start": {object: "QuayOrganization lab/beta", event: foundAtStart, want: "platform/root"},
			"the end of a claim":               {object: "QuayOrganization lab/beta", event: isUpdated(func(o client.Object) { o.SetFinalizers(nil) }), want: "platform/root"},
			"both Secrets of a change of credentials": {object: "QuayOrganization lab/beta", event: isUpdated(func(o client.Object) {
				spec := &o.(*api.QuayOrganization).Spec
				spec.ConnectionRef, spec.QuaySecret = nil, &api.LocalReference{Name: "own"}
			}), want: "lab/own platform/root"},
			"not the rest of its status":       {object: "QuayOrganization shop/acme", event: newStatus, want: ""},
			"the end of a connection's user":   {object: "QuayOrganization lab/beta", event: isGone, want: "platform/root"},
			"a connection's new spec":          {object: "QuayConnection central", event: newSpec, want: "platform/root"},
			"not a connection found at start":  {object: "QuayConnection central", event: foundAtStart, want: ""},
			"not the status of the connection": {object: "QuayConnection central", event: newStatus, want: ""},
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
