package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestEachChangeToTheSecretIsActedOnAndNoBadOneCausesAWrite(t *testing.T) {
	s := newSpace(t)
	s.remove(named(s, secretName, &corev1.Secret{}))
	down := quay.NewProxy()
	down.Close()

	s.declare(`quayTeams: [{name: devs}]`)
	assert.Contains(t, ready(await(s, s.org(), api.ReasonSecretMissing)).Message, secretName)

	require.NoError(t, cluster.CreateSecret(t.Context(), s.key(secretName), map[string]string{"quayToken": "x"}))
	assert.Contains(t, ready(await(s, s.org(), api.ReasonInvalidSecret)).Message, "quayHost")

	secret := named(s, secretName, &corev1.Secret{})
	s.patch(secret, `{"stringData": {"quayHost": "`+down.URL+`"}}`)
	org := await(s, s.org(), api.ReasonQuayUnavailable)
	assert.Equal(t, "True", string(org.Status.Condition(api.ConditionReconciling).Status))
	assert.Empty(t, org.Finalizers)
	assert.Empty(t, s.proxy.Requests())

	// As `echo` and a browser's address bar leave them.
	secret.Data, secret.StringData = nil, s.proxy.Credentials()
	for key, value := range secret.StringData {
		secret.StringData[key] = value + "\n"
	}
	secret.StringData["quayHost"] = " " + s.proxy.URL + "/api/v1/\r\n"
	require.NoError(t, cluster.Client.Update(t.Context(), secret))
	assert.Len(t, await(s, s.org(), api.ReasonConverged).Status.Conditions, 1)
}
