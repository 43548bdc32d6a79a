package tenancy

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

func fromPullSecret(auths, source string) model.WriteOnly {
	return credentials(&corev1.Secret{Data: map[string][]byte{corev1.DockerConfigJsonKey: []byte("\ufeff{\"auths\": {" + auths + "}}\n")}}, source)
}

func entry(name, login string) string {
	return fmt.Sprintf(`%q: {"auth": %q}`, name, base64.StdEncoding.EncodeToString([]byte(login)))
}

func TestTheEntryOfAPullSecretThatFitsBestIsTaken(t *testing.T) {
	const right = "acme+pull:pass:word"
	for name, tt := range map[string]struct{ auths, source string }{
		"with user and password":   {`"quay.example": {"username": "acme+pull", "password": "pass:word"}`, "quay.example/acme/web"},
		"with auth from echo":      {entry("quay.example", right+"\n"), "quay.example/acme/web"},
		"for the organization":     {entry("quay.example", "a:b") + "," + entry("quay.example/acme", right) + "," + entry("quay.example/acme/w", "c:d"), "quay.example/acme/web"},
		"for a mirrored namespace": {entry("quay.example/acme", right), "https://Quay.example:443/acme"},
		"as docker login wrote it": {entry("https://index.docker.io/v1/", right), "docker.io/library/nginx"},
		"below the API's path":     {entry("quay.example/v2/acme", right), "quay.example/acme/web"},
		"without padding":          {`"quay.example": {"auth": "YWNtZStwdWxsOnBhc3M6d29yZAo"}`, "quay.example/acme/web"},
		"beside a faulty one":      {entry("other.example", "x") + "," + entry("quay.example", right), "quay.example/acme/web"},
		"for an IPv6 address":      {entry("[2001:db8::1]:8443", right), "https://[2001:db8::1]:8443/acme"},
		"with a wildcard":          {entry("*.example", right), "quay.example/acme/web"},
		"before a wildcard":        {entry("*.example", "a:b") + "," + entry("q.example", right), "q.example/acme/web"},
	} {
		got := fromPullSecret(tt.auths, tt.source)
		require.Nil(t, got.Problem, name)
		assert.Equal(t, right, got.Username+":"+got.Value, name)
		older := &corev1.Secret{Type: corev1.SecretTypeDockercfg, Data: map[string][]byte{corev1.DockerConfigKey: []byte("{" + tt.auths + "}")}}
		assert.Equal(t, got, credentials(older, tt.source), name)
	}
}

func TestAPullSecretGivesNothingToAnotherSource(t *testing.T) {
	for auths, cause := range map[string]string{
		entry("other.example", "a:hunter2"):       "no entry for quay.example/acme/web",
		entry("quay.example:8443", "a:hunter2"):   "no entry",
		entry("quay.example/ac", "a:hunter2"):     "no entry",
		entry("*", "a:hunter2"):                   "no entry",
		entry("quay.example", "hunter2"):          "no user and password",
		`"quay.example": {"auth": "a:hunter2"}`:   "no user and password",
		`"quay.example": {}`:                      "no user and password",
		`"quay.example": {"password": "hunter2",`: "does not hold JSON",
	} {
		got := fromPullSecret(auths, "quay.example/acme/web")
		require.NotNil(t, got.Problem, auths)
		assert.Equal(t, model.WriteOnly{Problem: got.Problem}, got)
		assert.Equal(t, api.ReasonInvalidSecret, got.Problem.Reason)
		assert.Contains(t, got.Problem.Error(), cause)
		assert.NotContains(t, got.Problem.Error(), "hunter2")
	}
}
