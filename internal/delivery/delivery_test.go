package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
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
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const pulls = "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]\n"

var (
	acme       = types.NamespacedName{Namespace: "shop", Name: "acme"}
	registries = []string{"quay.example.test"}
)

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
	rotated   bool
	// reapplied makes the organization a new resource of the same name, as after an orphaning.
	reapplied bool
	// ended is set when the robot ci is gone from Quay.
	ended bool
}

func (s state) wanted() delivery.Wanted {
	org := specs.Organization(acme.Name, s.spec)
	org.Namespace, org.UID = acme.Namespace, "uid-acme"
	if s.reapplied {
		org.UID = "uid-again"
	}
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
	outcome := &action.Outcome{Inventory: inventory.New()}
	if !s.noToken {
		outcome.Tokens = map[string]string{"ci": "TOKEN", "cd": "OTHER"}
		outcome.Applications = map[string]quayclient.Application{"portal": {ClientID: "ID", ClientSecret: "HUSH"}}
	}
	if s.rotated {
		outcome.Tokens["ci"] = "ROTATED"
	}
	if s.lingering {
		outcome.Inventory.Items[item.Key{Kind: item.KindPullSecret, Of: "ci", Name: "pull"}] = inventory.Record{}
	}
	return delivery.Want(tenancy.Merge(gathered), outcome, registries, func(key item.Key) bool { return s.ended && key == item.Robot("ci") })
}

// world is a cluster whose service account builder has somebody else's Secret, and which refuses to create the Secret refused
// and to link the Secret banned.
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
		}, Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, options ...client.PatchOption) error {
			if account, is := object.(*corev1.ServiceAccount); is && delivery.Linked(account).Has("banned") {
				return errors.New("against policy")
			}
			return c.Patch(ctx, object, patch, options...)
		}}).Build()
	return world{T: t, client: cluster.New(c, c)}
}

func (w world) sync(s state) (problems []string) {
	w.Helper()
	_, failures, err := delivery.Sync(w.Context(), w.client, s.wanted())
	require.NoError(w, err)
	for _, failure := range failures {
		problems = append(problems, fmt.Sprint(failure.Key, ": ", failure.Reason))
	}
	return problems
}

// held returns the holder of each delivered Secret, what the operator has linked, and the versions of all objects.
func (w world) held() (holders map[string]string, linked, versions []string) {
	w.Helper()
	var secrets corev1.SecretList
	var account corev1.ServiceAccount
	require.NoError(w, errors.Join(w.client.List(w.Context(), &secrets), w.client.Get(w.Context(), types.NamespacedName{Namespace: acme.Namespace, Name: "builder"}, &account)))
	holders, versions = map[string]string{}, []string{account.ResourceVersion}
	for _, secret := range secrets.Items {
		require.Empty(w, secret.OwnerReferences)
		holders[secret.Name], versions = strings.TrimPrefix(secret.Labels[api.Group+"/held-by"], "uid-"), append(versions, secret.ResourceVersion)
	}
	require.Contains(w, holders, "theirs")
	require.Empty(w, holders["theirs"])
	delete(holders, "theirs")
	require.Len(w, account.Secrets, len(account.ImagePullSecrets))
	require.Equal(w, "theirs", account.ImagePullSecrets[0].Name)
	for _, ref := range account.ImagePullSecrets[1:] {
		linked = append(linked, ref.Name)
	}
	return holders, linked, versions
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

func renamed(secret string) state { return state{spec: strings.Replace(pulls, "pull", secret, 1)} }

func TestARenamedSecretGetsNewTokensUntilItsSuccessorIsLinked(t *testing.T) {
	for _, successor := range []string{"theirs", "refused", "banned"} {
		w, blocked := newWorld(t), renamed(successor)
		require.Empty(t, w.sync(state{spec: pulls}))
		blocked.rotated = true
		require.NotEmpty(t, w.sync(blocked))
		var old corev1.Secret
		require.NoError(t, w.client.Get(t.Context(), types.NamespacedName{Namespace: acme.Namespace, Name: "pull"}, &old))
		assert.Contains(t, string(old.Data[corev1.DockerConfigJsonKey]), "ROTATED", successor)

		require.Empty(t, w.sync(renamed("free")))
		holders, linked, _ := w.held()
		assert.Equal(t, map[string]string{"free": "acme"}, holders, successor)
		assert.Equal(t, []string{"free"}, linked, successor)
	}
}

func TestAnAccountKeepsTheEntriesThatItHadBeforeTheLink(t *testing.T) {
	pullEntry, secretEntry := []corev1.LocalObjectReference{{Name: "pull"}}, []corev1.ObjectReference{{Name: "pull"}}
	for name, own := range map[string]corev1.ServiceAccount{
		"neither": {}, "imagePullSecrets": {ImagePullSecrets: pullEntry}, "secrets": {Secrets: secretEntry}, "both": {ImagePullSecrets: pullEntry, Secrets: secretEntry},
	} {
		for ending, spec := range map[string]string{"the account is dropped": "quayRobots: [{name: ci, secret: {name: pull}}]", "the Secret is dropped": ""} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				w, account := newWorld(t), own.DeepCopy()
				account.ObjectMeta = named("own")
				require.NoError(t, w.client.Create(t.Context(), account))
				listing := state{spec: "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [own]}}]"}
				require.Empty(t, append(w.sync(listing), w.sync(listing)...))
				require.NoError(t, w.client.Get(t.Context(), client.ObjectKeyFromObject(account), account))
				require.True(t, delivery.Linked(account).Has("pull"))

				require.Empty(t, w.sync(state{spec: spec}))
				require.NoError(t, w.client.Get(t.Context(), client.ObjectKeyFromObject(account), account))
				assert.Equal(t, own.ImagePullSecrets, account.ImagePullSecrets)
				assert.Equal(t, own.Secrets, account.Secrets)
				assert.Empty(t, account.Annotations)
			})
		}
	}
}

func TestWhatSyncLeavesInTheCluster(t *testing.T) {
	type holders = map[string]string
	listed, attached, pull := state{spec: pulls}, state{spec: pulls, attached: true}, []string{"pull"}
	for name, c := range map[string]struct {
		before, after    state
		holders          holders
		linked, problems []string
	}{
		"a new Secret is linked":                                       {after: listed, holders: holders{"pull": "acme"}, linked: pull},
		"none is made without a token":                                 {after: state{spec: pulls, noToken: true}, holders: holders{}},
		"an earlier one stays without a token":                         {before: listed, after: state{spec: pulls, noToken: true}, holders: holders{"pull": "acme"}, linked: pull},
		"it follows its robot to an attachment":                        {before: listed, after: attached, holders: holders{"pull": "acme-ci"}, linked: pull},
		"a dropped one goes with its link":                             {before: listed, holders: holders{}},
		"one whose removal waits stays linked":                         {before: listed, after: state{lingering: true}, holders: holders{"pull": "acme"}, linked: pull},
		"it stays while a deletion waits":                              {before: listed, after: state{spec: pulls, lingering: true, deleted: true}, holders: holders{"pull": "acme"}, linked: pull},
		"the organization holds one that waits without its attachment": {before: attached, after: state{lingering: true}, holders: holders{"pull": "acme"}, linked: pull},
		"an orphan's stays linked":                                     {before: attached, holders: holders{"pull": "acme-ci"}, linked: pull},
		"an orphan's goes with its robot":                              {before: attached, after: state{ended: true}, holders: holders{}},
		"an orphan's is taken back":                                    {before: listed, after: state{spec: pulls, reapplied: true}, holders: holders{"pull": "again"}, linked: pull},
		"an orphan's goes if its robot is declared without it":         {before: listed, after: state{spec: "quayRobots: [{name: ci}]", reapplied: true}, holders: holders{}},
		"an orphan's is not for another robot": {
			before: attached, after: state{spec: "quayRobots: [{name: cd, secret: {name: pull}}]"}, holders: holders{"pull": "acme-ci"}, linked: pull, problems: []string{`robot "cd": Conflict`},
		},
		"one that is dropped can pass to another robot": {before: listed, after: state{spec: "quayRobots: [{name: cd, secret: {name: pull}}]"}, holders: holders{"pull": "acme"}},
		"a dropped link is undone":                      {before: listed, after: state{spec: "quayRobots: [{name: ci, secret: {name: pull}}]"}, holders: holders{"pull": "acme"}},
		"a missing service account is no matter":        {after: state{spec: "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [later]}}]"}, holders: holders{"pull": "acme"}},
		"a renamed one replaces the first": {
			before: listed, after: state{spec: "quayRobots: [{name: ci, secret: {name: push, serviceAccounts: [builder]}}]"}, holders: holders{"push": "acme"}, linked: []string{"push"},
		},
		"it stays while its new name is taken": {
			before: listed, after: renamed("theirs"), holders: holders{"pull": "acme"}, linked: pull, problems: []string{`robot "ci": Conflict`},
		},
		"it stays while its successor is refused": {
			before: listed, after: renamed("refused"), holders: holders{"pull": "acme"}, linked: pull, problems: []string{`robot "ci": QuayUnavailable`},
		},
		"it stays while its successor's link is refused": {
			before: listed, after: renamed("banned"), holders: holders{"pull": "acme", "banned": "acme"}, linked: pull, problems: []string{`robot "ci": QuayUnavailable`},
		},
		"it stays while its successor has no token": {before: listed, after: state{spec: renamed("push").spec, noToken: true}, holders: holders{"pull": "acme"}, linked: pull},
		"an application's stays while its new name is taken": {
			before: state{spec: "quayApplications: [{name: portal, secret: {name: login}}]"}, after: state{spec: "quayApplications: [{name: portal, secret: {name: theirs}}]"},
			holders: holders{"login": "acme"}, problems: []string{`application "portal": Conflict`},
		},
		"an invalid attachment keeps its own": {
			before: attached, after: state{spec: "quayRobots: [{name: ci, rotateEvery: never}]", attached: true}, holders: holders{"pull": "acme-ci"}, linked: pull,
		},
		"somebody else's is left alone": {
			after: state{spec: "quayRobots: [{name: ci, secret: {name: theirs}}]"}, holders: holders{}, problems: []string{`robot "ci": Conflict`},
		},
		"the first robot keeps a name that two want": {
			before: attached, after: state{spec: "quayRobots: [{name: cd, secret: {name: pull}}, {name: ci, secret: {name: pull, serviceAccounts: [builder]}}]", attached: true},
			holders: holders{"pull": "acme-ci"}, linked: pull, problems: []string{`robot "cd": Conflict`},
		},
		"a refused write fails only its item": {
			after:   state{spec: "quayRobots: [{name: cd, secret: {name: refused, serviceAccounts: [builder]}}, {name: ci, secret: {name: pull, serviceAccounts: [builder]}}]"},
			holders: holders{"pull": "acme"}, linked: pull, problems: []string{`robot "cd": QuayUnavailable`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			require.Empty(t, w.sync(c.before))
			assert.Equal(t, c.problems, w.sync(c.after))
			holders, linked, versions := w.held()
			assert.Equal(t, c.holders, holders)
			assert.Equal(t, c.linked, linked)

			w.sync(c.after)
			_, _, again := w.held()
			assert.Equal(t, versions, again, "a second sync writes nothing")
		})
	}
}

func TestWithdrawTakesTheSecretsOfTheDeletedOrganizationOnly(t *testing.T) {
	for name, c := range map[string]struct {
		last    state
		deleted string
		left    int
	}{
		"its own":                        {state{spec: pulls}, "acme", 0},
		"an attachment's":                {state{spec: pulls, attached: true}, "acme", 0},
		"one that an earlier owner left": {state{spec: pulls}, "other", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			require.Empty(t, w.sync(c.last))
			require.NoError(t, delivery.Withdraw(t.Context(), w.client, acme, c.deleted, registries))
			secrets, linked, _ := w.held()
			assert.Len(t, secrets, c.left)
			assert.Len(t, linked, c.left)
		})
	}
}
