package snapshot_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	goldOnly = "allowAttachments: {namespaceSelector: {matchLabels: {tier: gold}}}\n"
	hooked   = "quayRepositories: [{name: web, notifications: [{title: pushes, event: repo_push, method: webhook, urlSecretRef: {name: hook, key: url}}]}]\n"
)

var (
	acme      = types.NamespacedName{Namespace: "shop", Name: "acme"}
	errUnwell = errors.New("the API server is unwell")
)

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + "-" + name), Generation: 1, Finalizers: []string{api.Finalizer}}
}

func organization(spec string) *api.QuayOrganization {
	org := specs.Organization(acme.Name, spec)
	org.ObjectMeta, org.Status.ObservedGeneration = meta(acme.Namespace, acme.Name), 1
	return org
}

// attachment returns a resource for the first item of a spec.
func attachment(namespace, spec string) api.Attachment {
	_, attachments := specs.Split(organization(spec))
	first := attachments[0]
	ref := api.OrganizationReference{LocalReference: api.LocalReference{Name: acme.Name}, Namespace: acme.Namespace}
	switch first := first.(type) {
	case *api.QuayRobot:
		first.ObjectMeta, first.Spec.OrganizationRef = meta(namespace, first.Spec.Name), ref
	case *api.QuayRepository:
		first.ObjectMeta, first.Spec.OrganizationRef = meta(namespace, first.Spec.Name), ref
	}
	return first
}

func robot(namespace, name string) api.Attachment {
	return attachment(namespace, "quayRobots: [{name: "+name+"}]")
}

func central() *api.QuayConnection { return &api.QuayConnection{ObjectMeta: meta("", "central")} }

func with[T client.Object](object T, edit func(T)) T {
	edit(object)
	return object
}

func deleted[T client.Object](object T) T {
	object.SetDeletionTimestamp(new(metav1.Now()))
	return object
}

func newSpec[T client.Object](object T) T {
	object.SetGeneration(2)
	return object
}

func crd(plural string) client.Object {
	return with(cluster.Metadata(cluster.CRDKind, types.NamespacedName{Name: plural + "." + api.Group}), func(o *metav1.PartialObjectMetadata) { o.Finalizers = []string{api.Finalizer} })
}

// holding returns a cluster with the CRDs, the namespaces shop, gold and plain, and these objects. A later object replaces its namesake.
func holding(t *testing.T, objects ...client.Object) client.Reader {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), api.AddToScheme(scheme)))
	builder := fake.NewClientBuilder().WithScheme(scheme)
	for _, kind := range []client.Object{&api.QuayTeam{}, &api.QuayRobot{}, &api.QuayRepository{}} {
		builder.WithIndex(kind, snapshot.IndexOrganization, func(o client.Object) []string { return []string{o.(api.Attachment).Organization().String()} })
	}
	builder.WithIndex(&api.QuayPullSecret{}, snapshot.IndexOrganization, func(o client.Object) []string { return []string{o.(*api.QuayPullSecret).Organization().String()} })
	byName := map[types.NamespacedName]client.Object{}
	for _, object := range append([]client.Object{
		crd("quayorganizations"), crd("quayteams"), crd("quayrobots"), crd("quayrepositories"),
		&corev1.Namespace{ObjectMeta: meta("", "shop")}, &corev1.Namespace{ObjectMeta: meta("", "plain")},
		with(&corev1.Namespace{ObjectMeta: meta("", "gold")}, func(n *corev1.Namespace) { n.Labels = map[string]string{"tier": "gold"} }),
	}, objects...) {
		byName[client.ObjectKeyFromObject(object)] = object.DeepCopyObject().(client.Object)
	}
	return builder.WithObjects(slices.Collect(maps.Values(byName))...).Build()
}

// failing cannot read the objects of one name.
type failing struct {
	client.Reader
	name string
}

func (f failing) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if key.Name == f.name {
		return errUnwell
	}
	return f.Reader.Get(ctx, key, into, options...)
}

// factsOf lists what a snapshot holds beside the organization.
func factsOf(s *snapshot.Snapshot) (facts []string) {
	add := func(holds bool, fact string) {
		if holds {
			facts = append(facts, fact)
		}
	}
	add(s.Organization == nil, "no organization")
	add(s.Connection != nil, "a connection")
	add(!s.Inventory.RestoredAt.IsZero(), "restored")
	if s.ConnectionProblem != nil {
		add(true, s.ConnectionProblem.Reason)
	}
	for _, attachment := range s.Attachments {
		add(true, client.ObjectKeyFromObject(attachment).String())
		add(s.Organization != nil && !s.MayAttach(attachment.GetNamespace()), attachment.GetNamespace()+" may not attach")
	}
	for name, secret := range s.Secrets {
		if secret.Problem != nil {
			add(true, "Secret "+name.String()+": "+secret.Problem.Reason)
		}
		add(secret.Problem == nil, "Secret "+name.String())
	}
	for name, terminating := range s.Terminating {
		add(terminating, name+" is terminating")
	}
	for kind, uninstalling := range s.Uninstalling {
		add(uninstalling, string(kind)+" is being uninstalled")
	}
	for ref := range s.Skipped {
		add(true, "skipped "+ref.String())
	}
	return facts
}

func TestWhatLoadGathers(t *testing.T) {
	type objects = []client.Object
	const connected = "connectionRef: {name: central}"
	hook := func(namespace string) client.Object { return &corev1.Secret{ObjectMeta: meta(namespace, "hook")} }
	dismantled := objects{deleted(&corev1.Namespace{ObjectMeta: meta("", "shop")}), deleted(crd("quayrobots"))}
	hadRobot := func() *api.QuayOrganization {
		return with(organization(""), func(o *api.QuayOrganization) {
			o.Status.Inventory = []api.InventoryEntry{{Kind: api.KindRobot, Names: []string{"ci"}}}
		})
	}
	for name, c := range map[string]struct {
		// uncached is only in the API server.
		cluster, uncached objects
		unreadable        string
		skip              bool
		want              []string
		err               error
	}{
		"the attachments of a missing organization": {cluster: objects{robot("shop", "ci")}, want: []string{"no organization", "shop/ci"}},
		"the organization from the API server":      {uncached: objects{organization("")}},
		"only its own attachments": {
			cluster: objects{organization(""), robot("shop", "ci"), &api.QuayTeam{ObjectMeta: meta("shop", "devs")}}, want: []string{"shop/ci"},
		},
		"the labels that a selector asks about": {
			cluster: objects{organization(goldOnly), robot("gold", "ci"), robot("plain", "cd")}, want: []string{"gold/ci", "plain/cd", "plain may not attach"},
		},
		"an uncached attachment that takes over a dropped item": {cluster: objects{newSpec(hadRobot())}, uncached: objects{robot("shop", "ci")}, want: []string{"shop/ci"}},
		"no uncached attachment on a resync":                    {cluster: objects{hadRobot()}, uncached: objects{robot("shop", "ci")}},

		"the connection":                  {cluster: objects{organization(connected), central()}, want: []string{"a connection"}},
		"a missing connection":            {cluster: objects{organization(connected)}, want: []string{api.ReasonConnectionMissing}},
		"no deleted one for a newcomer":   {cluster: objects{organization(connected), deleted(central())}, want: []string{api.ReasonConnectionMissing}},
		"nothing if it cannot be read":    {cluster: objects{organization(connected)}, unreadable: "central", err: errUnwell},
		"the rest if it is to be skipped": {cluster: objects{organization(connected)}, unreadable: "central", skip: true, want: []string{"skipped QuayConnection//central"}},

		"a Secret that holds a value":         {cluster: objects{organization(hooked), hook("shop")}, want: []string{"Secret shop/hook"}},
		"a missing Secret as a problem":       {cluster: objects{organization(hooked), hook("gold")}, want: []string{"Secret shop/hook: SecretMissing"}},
		"an unreadable Secret as a problem":   {cluster: objects{organization(hooked)}, unreadable: "hook", want: []string{"Secret shop/hook: QuayUnavailable"}},
		"no Secret while suspended":           {cluster: objects{organization(hooked + "suspend: true"), hook("shop")}},
		"no credentials or delivered Secrets": {cluster: objects{organization("{quaySecret: {name: hook}, quayRobots: [{name: ci, secret: {name: pull}}]}"), hook("shop")}},
		"Secrets only of namespaces that may attach": {
			cluster: objects{organization(goldOnly), attachment("gold", hooked), attachment("plain", hooked), hook("gold"), hook("plain")},
			want:    []string{"gold/web", "Secret gold/hook", "plain/web", "plain may not attach"},
		},

		"no lifecycle where nothing depends on it": {cluster: append(objects{organization("")}, dismantled...)},
		"the lifecycle under Remove": {
			cluster: append(objects{organization("unmanagedAccess: Remove")}, dismantled...), want: []string{"shop is terminating", "robot is being uninstalled"},
		},
		"the lifecycle of a deleted attachment's namespace": {
			cluster: objects{organization(goldOnly), deleted(robot("plain", "ci")), deleted(&corev1.Namespace{ObjectMeta: meta("", "plain")})},
			want:    []string{"plain/ci", "plain may not attach", "plain is terminating"},
		},
		"nothing if a deletion's lifecycle is unknown": {cluster: objects{deleted(organization(""))}, unreadable: "shop", err: errUnwell},
		"that the status is an earlier resource's": {
			cluster: objects{with(organization(""), func(o *api.QuayOrganization) { o.Status.ResourceUID = "earlier" })}, want: []string{"restored"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			loader := snapshot.Loader{
				Cached: holding(t, c.cluster...), Live: failing{Reader: holding(t, slices.Concat(c.cluster, c.uncached)...), name: c.unreadable},
				Skip: func(snapshot.Reference, error) bool { return c.skip },
			}
			loaded, err := loader.Load(t.Context(), acme)
			require.ErrorIs(t, err, c.err)
			if err == nil {
				assert.ElementsMatch(t, c.want, factsOf(loaded))
			}
		})
	}
}

func TestWhatAResourceRefersTo(t *testing.T) {
	const pulls = "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]\n"
	for name, c := range map[string]struct {
		resource api.Resource
		want     []string
	}{
		"its credentials": {organization("quaySecret: {name: quay}"), []string{"Namespace//shop", "Secret/shop/quay"}},
		"its connection":  {organization("connectionRef: {name: central}"), []string{"Namespace//shop", "QuayConnection//central"}},
		"what is delivered": {
			organization(pulls + "quayApplications: [{name: portal, secret: {name: login}}]"),
			[]string{"Namespace//shop", "Secret/shop/pull", "ServiceAccount/shop/builder", "Link/shop/builder/pull", "Secret/shop/login"},
		},
		"each source of a value": {
			organization(`
quayUsers: [{username: dana, passwordSecretRef: {name: dana, key: password}}]
quayProxyCache: {credentialsSecretRef: {name: cache}}
quayMirror: {credentialsSecretRef: {name: all}}
quayQuotaNotifications: [{title: full, urlSecretRef: {name: alarm, key: url}}]
quayRepositories: [{name: ubi, mirror: {credentialsSecretRef: {name: one}}}]`),
			[]string{"Namespace//shop", "value in Secret/shop/dana", "value in Secret/shop/cache", "value in Secret/shop/all", "value in Secret/shop/alarm", "value in Secret/shop/one"},
		},
		"an attachment's own namespace": {attachment("gold", hooked), []string{"Namespace//gold", "value in Secret/gold/hook"}},
		"an invalid attachment's": {
			attachment("gold", "quayRobots: [{name: X, secret: {name: pull}}]"), []string{"Namespace//gold", "Secret/gold/pull"},
		},
		"a connection's Secret": {
			with(central(), func(c *api.QuayConnection) { c.Spec.SecretRef.Namespace, c.Spec.SecretRef.Name = "platform", "root" }), []string{"Secret/platform/root"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var refs []string
			for _, ref := range snapshot.References(c.resource) {
				refs = append(refs, map[bool]string{true: "value in "}[ref.HoldsValue]+ref.String())
			}
			assert.ElementsMatch(t, c.want, refs)
		})
	}
}

func TestWhichEditStopsTheRemovalOfARobot(t *testing.T) {
	org := func() *api.QuayOrganization { return organization(goldOnly + "connectionRef: {name: central}") }
	for name, c := range map[string]struct {
		edited   client.Object
		uncached bool
		changed  string
	}{
		"not a new status":     {edited: with(org(), func(o *api.QuayOrganization) { o.Status.Host = "quay.example.test" })},
		"a new spec":           {edited: newSpec(org()), uncached: true, changed: "QuayOrganization acme"},
		"a successor":          {edited: with(org(), func(o *api.QuayOrganization) { o.UID = "another" }), uncached: true, changed: "QuayOrganization acme"},
		"the connection's":     {edited: newSpec(central()), uncached: true, changed: "QuayConnection central"},
		"the robot's resource": {edited: newSpec(robot("shop", "ci")), uncached: true, changed: "QuayRobot ci"},
		"another attachment":   {edited: newSpec(robot("shop", "cd")), changed: "QuayRobot cd"},
		"a new attachment":     {edited: robot("gold", "late"), changed: "QuayRobot late"},
		"another approval": {
			edited: with(org(), func(o *api.QuayOrganization) { o.Annotations = map[string]string{api.ApproveAnnotation: "code"} }), uncached: true, changed: "QuayOrganization acme",
		},
		"not one in a namespace that may not attach": {edited: robot("plain", "late")},
	} {
		t.Run(name, func(t *testing.T) {
			before := []client.Object{org(), central(), robot("shop", "ci"), robot("shop", "cd")}
			loader := snapshot.Loader{Cached: holding(t, before...), Live: holding(t, before...)}
			loaded, err := loader.Load(t.Context(), acme)
			require.NoError(t, err)

			loader.Live = holding(t, append(before, c.edited)...)
			if !c.uncached {
				loader.Cached = loader.Live
			}
			if err := loader.Unchanged(t.Context(), loaded, item.Robot("ci")); c.changed == "" {
				assert.NoError(t, err)
			} else {
				assert.EqualError(t, err, c.changed+" has changed")
			}
		})
	}
}
