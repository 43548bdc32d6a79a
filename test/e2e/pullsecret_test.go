package e2e

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// registryLogin is an entry of a .dockerconfigjson.
type registryLogin struct{ Username, Password, Auth string }

func (s *space) storedSecret(name string) *corev1.Secret {
	s.Helper()
	secret := &corev1.Secret{}
	require.NoError(s, s.cluster.Client.Get(s.Context(), s.key(name), secret))
	return secret
}

// awaitLogin waits until a pull Secret holds a login for the space's registry, and for no other, and returns it.
func (s *space) awaitLogin(name string, accept func(registryLogin) bool) registryLogin {
	s.Helper()
	var login registryLogin
	s.eventually(func(c *assert.CollectT) {
		secret := &corev1.Secret{}
		require.NoError(c, s.cluster.Client.Get(s.Context(), s.key(name), secret))
		require.Equal(c, corev1.SecretTypeDockerConfigJson, secret.Type)
		var config struct{ Auths map[string]registryLogin }
		require.NoError(c, json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config))
		require.Len(c, config.Auths, 1)
		login = config.Auths[strings.TrimPrefix(s.proxy.URL, "http://")]
		require.NotEmpty(c, login.Password, "the key is host:port")
		require.True(c, accept(login), "the Secret holds another login")
	})
	return login
}

func (s *space) deliveredLogin(name string) registryLogin {
	s.Helper()
	return s.awaitLogin(name, func(registryLogin) bool { return true })
}

// signsIn asks the registry for a bearer token, as podman login does.
func (s *space) signsIn(login registryLogin) bool {
	s.Helper()
	request := got(http.NewRequestWithContext(s.Context(), http.MethodGet, s.proxy.URL+"/v2/auth?service=e2e", nil))(s)
	request.SetBasicAuth(login.Username, login.Password)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	defer response.Body.Close()
	require.Contains(s, []int{http.StatusOK, http.StatusUnauthorized}, response.StatusCode)
	return response.StatusCode == http.StatusOK
}

func (s *space) createAccount(name string, secrets ...string) *corev1.ServiceAccount {
	s.Helper()
	account := named(s, name, &corev1.ServiceAccount{})
	for _, secret := range secrets {
		account.ImagePullSecrets = append(account.ImagePullSecrets, corev1.LocalObjectReference{Name: secret})
		account.Secrets = append(account.Secrets, corev1.ObjectReference{Name: secret})
	}
	require.NoError(s, s.cluster.Client.Create(s.Context(), account))
	return account
}

// awaitLinks waits until a service account lists exactly these Secrets, both for pulling and for pushing.
func (s *space) awaitLinks(name string, secrets ...string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		account := &corev1.ServiceAccount{}
		require.NoError(c, s.cluster.Client.Get(s.Context(), s.key(name), account))
		var pull, push []string
		for _, ref := range account.ImagePullSecrets {
			pull = append(pull, ref.Name)
		}
		for _, ref := range account.Secrets {
			push = append(push, ref.Name)
		}
		assert.Equal(c, secrets, pull)
		assert.Equal(c, secrets, push)
	})
}

func (s *space) secretNames() []string {
	s.Helper()
	var list corev1.SecretList
	require.NoError(s, s.cluster.Client.List(s.Context(), &list, client.InNamespace(s.name)))
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}

func TestADeliveredSecretSignsInAndGoesWithItsEntry(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}}]`)

	login := s.deliveredLogin("pull")
	assert.Equal(t, s.name+"+ci", login.Username)
	assert.Equal(t, s.robots()["ci"].Token, login.Password)
	assert.Equal(t, base64.StdEncoding.EncodeToString([]byte(login.Username+":"+login.Password)), login.Auth)
	assert.True(t, s.signsIn(login))
	secret := s.storedSecret("pull")
	s.requireIdle()
	assert.Equal(t, secret, s.storedSecret("pull"))

	s.converge(`quayRobots: [{name: ci, secret: {name: renamed}}]`)
	s.awaitGone(secret)
	assert.Equal(t, login, s.deliveredLogin("renamed"))

	s.converge(``)
	s.awaitGone(named(s, "renamed", &corev1.Secret{}))
	s.assertKept("ci")
}

func TestADeliveredSecretIsRestoredAtOnceAndSomeoneElsesIsLeftAlone(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}}]`)
	login := s.deliveredLogin("pull")
	same := func(now registryLogin) bool { return now == login }
	require.NoError(t, cluster.CreateSecret(t.Context(), s.key("theirs"), map[string]string{"key": "value"}))
	theirs := s.storedSecret("theirs")

	s.requireNoWrite(func() {
		s.delete(s.storedSecret("pull"))
		s.awaitLogin("pull", same)

		s.patch(s.storedSecret("pull"), `{"metadata": {"labels": {"team": "a"}}, "stringData": {".dockerconfigjson": "{}"}}`)
		s.awaitLogin("pull", same)
		assert.Equal(t, "a", s.storedSecret("pull").Labels["team"], "other people's labels stay")

		s.patch(s.storedSecret("pull"), `{"immutable": true, "stringData": {".dockerconfigjson": "{}"}}`)
		s.awaitLogin("pull", same)

		s.declare(`quayRobots: [{name: ci, secret: {name: theirs, serviceAccounts: [default]}}]`)
		assert.Contains(t, ready(await(s, s.org(), api.ReasonConflict)).Message, `Secret "theirs"`)
	})
	assert.Equal(t, theirs, s.storedSecret("theirs"))
	s.awaitLinks("default")

	s.delete(theirs)
	await(s, s.org(), api.ReasonConverged)
	s.awaitLogin("theirs", same)
}

func TestADeliveredSecretFollowsATokenRegeneratedInQuay(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRobots: [{name: ci, secret: {name: pull}}]`)
	regenerated := got(s.quay.Client.RegenerateRobotToken(t.Context(), s.name, "ci"))(s)

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())

	assert.Equal(t, regenerated.Token, s.deliveredLogin("pull").Password)
	s.requireIdle()
}

func TestServiceAccountsAreLinkedWheneverTheyAppearAndUnlinkedAgain(t *testing.T) {
	s := newSpace(t)
	s.createAccount("early", "own")
	s.converge(`quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [early, late]}}]`)
	s.awaitLinks("early", "own", "pull")

	late := s.createAccount("late")
	s.awaitLinks("late", "pull")
	s.patch(late, `{"imagePullSecrets": null}`)
	s.awaitLinks("late", "pull")

	s.converge(`quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [late]}}, {name: cd, secret: {name: push, serviceAccounts: [late]}}]`)
	s.awaitLinks("early", "own")
	s.awaitLinks("late", "pull", "push")

	s.converge(`quayRobots: [{name: cd, secret: {name: push, serviceAccounts: [late]}}]`)
	s.awaitLinks("late", "push")

	s.remove(s.org())
	s.awaitLinks("late")
	s.awaitGone(named(s, "push", &corev1.Secret{}))
	require.NoError(t, cluster.Client.Get(t.Context(), s.key("late"), late))
	assert.Empty(t, late.Annotations)
}

func TestAnApplicationsSecretHoldsItsClientIDAndSecret(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayApplications: [{name: portal, secret: {name: oauth}}]`)
	app := got(s.quay.Client.ListApplications(t.Context(), s.name))(s)[0]
	require.NotEmpty(t, app.ClientSecret)
	want := map[string][]byte{"clientId": []byte(app.ClientID), "clientSecret": []byte(app.ClientSecret)}
	secret := s.storedSecret("oauth")
	assert.Equal(t, want, secret.Data)

	s.delete(secret)
	s.eventually(func(c *assert.CollectT) { assert.NoError(c, cluster.Client.Get(t.Context(), s.key("oauth"), secret)) })
	assert.Equal(t, want, secret.Data)
	s.requireIdle()

	s.declare(``)
	await(s, s.org(), api.ReasonApprovalRequired)
	assert.Equal(t, want, s.storedSecret("oauth").Data)
	s.approveWhatWaits()
	s.awaitGone(secret)
}

func TestPlanModeWritesNoSecretAndNoLink(t *testing.T) {
	s := newSpace(t)
	s.createAccount("builder")
	s.converge(`quayRobots: [{name: ci}], quayApplications: [{name: portal}]`)

	s.requireNoWrite(func() {
		s.declare(`mode: Plan, quayApplications: [{name: portal, secret: {name: oauth}}],
			quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [builder]}}]`)
		robot := settle(s, s.quayRobot("cd"), s.ref()+`secret: {name: push, serviceAccounts: [builder]}`, api.ReasonChangesPending)
		assert.Contains(t, ready(robot).Message, `robot "cd"`)
		assert.Len(t, await(s, s.org(), api.ReasonChangesPending).Status.PendingChanges, 1)
		s.remove(robot)
	})

	assert.Equal(t, []string{secretName}, s.secretNames())
	s.awaitLinks("builder")
}
