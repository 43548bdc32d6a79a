package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const pulls = "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]\n"

var acme = types.NamespacedName{Namespace: "shop", Name: "acme"}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: acme.Namespace, Name: name}
}

// state is what one reconcile hands to delivery.
type state struct {
	spec string
	// attached gives each robot a resource of its own.
	attached bool
	// lingering keeps the Secret pull in the inventory, as when its removal waits.
	lingering bool
	deleted   bool
	noToken   bool
}

func (s state) wanted() delivery.Wanted {
	org := specs.Organization(acme.Name, s.spec)
	org.Namespace, org.UID = acme.Namespace, "uid-acme"
	gathered := &snapshot.Snapshot{Name: acme, Organization: org}
	if s.attached {
		gathered.Organization, gathered.Attachments = specs.Split(org)
		for _, attachment := range gathered.Attachments {
			attachment.SetUID(types.UID("uid-" + attachment.GetName()))
		}
	}
	if s.deleted {
		gathered.Organization.DeletionTimestamp = new(metav1.Now())
	}
	outcome := &plan.Outcome{Inventory: inventory.New()}
	if !s.noToken {
		outcome.Tokens = map[string]string{"ci": "TOKEN", "cd": "OTHER"}
		outcome.Applications = map[string]quayclient.Application{"portal": {ClientID: "ID", ClientSecret: "HUSH"}}
	}
	if s.lingering {
		outcome.Inventory.Items[item.Key{Kind: item.KindPullSecret, Of: "ci", Name: "pull"}] = inventory.Record{}
	}
	return delivery.Want(tenancy.Merge(gathered), outcome, []string{"quay.example.test"})
}

// world is a cluster whose service account builder has somebody else's Secret, and which refuses to create the Secret refused.
type world struct {
	*testing.T
	client *cluster.Client
}

func newWorld(t *testing.T) world {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), api.AddToScheme(scheme)))
	c := fake.NewClientBuilder().WithScheme(scheme).
		WithIndex(&corev1.Secret{}, snapshot.IndexOrganization, delivery.DeliveredFor).
		WithIndex(&corev1.ServiceAccount{}, snapshot.IndexOrganization, delivery.LinkedFor).
		WithObjects(&corev1.Secret{ObjectMeta: named("theirs")}, &corev1.ServiceAccount{
			ObjectMeta: named("builder"), ImagePullSecrets: []corev1.LocalObjectReference{{Name: "theirs"}}, Secrets: []corev1.ObjectReference{{Name: "theirs"}},
		}).
		WithInterceptorFuncs(interceptor.Funcs{Create: func(ctx context.Context, c client.WithWatch, object client.Object, options ...client.CreateOption) error {
			if object.GetName() == "refused" {
				return errors.New("over quota")
			}
			object.SetUID(types.UID("uid-" + object.GetName()))
			return c.Create(ctx, object, options...)
		}}).Build()
	return world{T: t, client: cluster.New(c, c)}
}

func (w world) sync(s state) (problems []string) {
	w.Helper()
	failures, err := delivery.Sync(w.Context(), w.client, s.wanted())
	require.NoError(w, err)
	for _, failure := range failures {
		problems = append(problems, fmt.Sprint(failure.Key, ": ", failure.Reason))
	}
	return problems
}

// held returns the owner of each delivered Secret, what the operator has linked, and the versions of all objects.
func (w world) held() (owners map[string]string, linked, versions []string) {
	w.Helper()
	var secrets corev1.SecretList
	var account corev1.ServiceAccount
	require.NoError(w, errors.Join(w.client.List(w.Context(), &secrets), w.client.Get(w.Context(), types.NamespacedName{Namespace: acme.Namespace, Name: "builder"}, &account)))
	owners, versions = map[string]string{}, []string{account.ResourceVersion}
	for _, secret := range secrets.Items {
		owners[secret.Name], versions = "", append(versions, secret.ResourceVersion)
		if owner := metav1.GetControllerOf(&secret); owner != nil {
			owners[secret.Name] = owner.Name
		}
	}
	require.Contains(w, owners, "theirs")
	require.Empty(w, owners["theirs"])
	delete(owners, "theirs")
	require.Len(w, account.Secrets, len(account.ImagePullSecrets))
	require.Equal(w, "theirs", account.ImagePullSecrets[0].Name)
	for _, ref := range account.ImagePullSecrets[1:] {
		linked = append(linked, ref.Name)
	}
	return owners, linked, versions
}

func TestWhatASecretHolds(t *testing.T) {
	for name, c := range map[string]struct {
		state
		kind corev1.SecretType
		data map[string][]byte
	}{
		"a robot's login": {state{spec: pulls}, corev1.SecretTypeDockerConfigJson, map[string][]byte{
			".dockerconfigjson": []byte(`{"auths":{"quay.example.test":{"username":"acme+ci","password":"TOKEN","auth":"YWNtZStjaTpUT0tFTg=="}}}`),
		}},
		"an application's credentials": {
			state{spec: "quayApplications: [{name: portal, secret: {name: login}}]"}, corev1.SecretTypeOpaque, map[string][]byte{"clientId": []byte("ID"), "clientSecret": []byte("HUSH")},
		},
		"nothing before the robot exists":                  {state{spec: pulls, noToken: true}, corev1.SecretTypeDockerConfigJson, nil},
		"no token that a removed robot was not known with": {state: state{lingering: true}},
	} {
		t.Run(name, func(t *testing.T) {
			secrets := c.wanted().Secrets
			require.Len(t, secrets, 1)
			assert.Equal(t, c.kind, secrets[0].Type)
			assert.Equal(t, c.data, secrets[0].Data)
		})
	}
}

func TestWhatSyncLeavesInTheCluster(t *testing.T) {
	type owners = map[string]string
	listed, attached, pull := state{spec: pulls}, state{spec: pulls, attached: true}, []string{"pull"}
	for name, c := range map[string]struct {
		before, after    state
		owners           owners
		linked, problems []string
	}{
		"a new Secret is linked":                 {after: listed, owners: owners{"pull": "acme"}, linked: pull},
		"none is made without a token":           {after: state{spec: pulls, noToken: true}, owners: owners{}},
		"an earlier one stays without a token":   {before: listed, after: state{spec: pulls, noToken: true}, owners: owners{"pull": "acme"}, linked: pull},
		"it follows its robot to an attachment":  {before: listed, after: attached, owners: owners{"pull": "acme-ci"}, linked: pull},
		"a dropped one goes with its link":       {before: listed, owners: owners{}},
		"one whose removal waits stays linked":   {before: listed, after: state{lingering: true}, owners: owners{"pull": "acme"}, linked: pull},
		"it outlives an owner that has to wait":  {before: listed, after: state{spec: pulls, lingering: true, deleted: true}, owners: owners{"pull": ""}, linked: pull},
		"a dropped link is undone":               {before: listed, after: state{spec: "quayRobots: [{name: ci, secret: {name: pull}}]"}, owners: owners{"pull": "acme"}},
		"a missing service account is no matter": {after: state{spec: "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [later]}}]"}, owners: owners{"pull": "acme"}},
		"a renamed one replaces the first": {
			before: listed, after: state{spec: "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]"}, owners: owners{"push": "acme"}, linked: []string{"push"},
		},
		"an invalid attachment keeps its own": {
			before: attached, after: state{spec: "quayRobots: [{name: ci, rotateEvery: never}]", attached: true}, owners: owners{"pull": "acme-ci"}, linked: pull,
		},
		"somebody else's is left alone": {
			after: state{spec: "quayRobots: [{name: ci, secret: {name: theirs}}]"}, owners: owners{}, problems: []string{`robot "ci": Conflict`},
		},
		"the first robot keeps a name that two want": {
			before: attached, after: state{spec: "quayRobots: [{name: cd, secret: {name: pull}}, {name: ci, secret: {name: pull, serviceAccounts: [builder]}}]", attached: true},
			owners: owners{"pull": "acme-ci"}, linked: pull, problems: []string{`robot "cd": Conflict`},
		},
		"a refused write fails only its item": {
			after:  state{spec: "quayRobots: [{name: cd, secret: {name: refused, serviceAccounts: [builder]}}, {name: ci, secret: {name: pull, serviceAccounts: [builder]}}]"},
			owners: owners{"pull": "acme"}, linked: pull, problems: []string{`robot "cd": QuayUnavailable`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			require.Empty(t, w.sync(c.before))
			assert.Equal(t, c.problems, w.sync(c.after))
			owners, linked, versions := w.held()
			assert.Equal(t, c.owners, owners)
			assert.Equal(t, c.linked, linked)

			w.sync(c.after)
			_, _, again := w.held()
			assert.Equal(t, versions, again, "a second sync writes nothing")
		})
	}
}

func TestWithdrawUnlinksEverySecret(t *testing.T) {
	for name, c := range map[string]struct {
		last state
		left map[string]string
	}{
		"an owned one is left to the garbage collector": {state{spec: pulls}, map[string]string{"pull": "acme"}},
		"one that outlived its owner is deleted":        {state{spec: pulls, lingering: true, deleted: true}, map[string]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			require.Empty(t, append(w.sync(state{spec: pulls}), w.sync(c.last)...))
			require.NoError(t, delivery.Withdraw(t.Context(), w.client, acme))
			owners, linked, _ := w.held()
			assert.Equal(t, c.left, owners)
			assert.Empty(t, linked)
		})
	}
}
