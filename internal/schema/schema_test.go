package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

func TestNoFaultQuotesASecret(t *testing.T) {
	hooks := func(items string) string { return "quayRepositories: [{name: a, notifications: [" + items + "]}]" }
	const hook = "{title: t, event: repo_push, method: webhook, url: 'https://a.test/hunter2'}"
	for name, spec := range map[string]string{
		"a URL without its scheme":      hooks("{title: t, event: repo_push, method: slack, url: a.test/hunter2}"),
		"a URL with the wrong method":   hooks("{title: t, event: repo_push, method: email, url: 'https://a.test/hunter2'}"),
		"a URL in a repeated item":      hooks(hook + ", " + hook),
		"a URL for an item":             hooks("'https://a.test/hunter2'"),
		"a password of the wrong type":  "quayUsers: [{username: bob, password: [hunter2]}]",
		"a password beside its Secret":  "quayUsers: [{username: bob, password: hunter2, passwordSecretRef: {name: a, key: b}}]",
		"a password in a nameless user": "quayUsers: [{password: hunter2}, {password: hunter2}]",
		"a password in an address":      "quayProxyCache: {registry: 'bob:hunter2@docker.io'}",
	} {
		t.Run(name, func(t *testing.T) {
			object, err := schematest.Case{Manifest: schematest.Organization(spec)}.Object()
			require.NoError(t, err)
			faults := schema.Admit(object)
			require.NotEmpty(t, faults)
			assert.NotContains(t, faults.ToAggregate().Error(), "hunter2")
		})
	}
}

func TestCheckLooksAtTheNameAndSpecOnly(t *testing.T) {
	var org v1alpha1.QuayOrganization
	require.NoError(t, yaml.Unmarshal([]byte(schematest.BlogStyle), &org))
	org.Kind, org.APIVersion = "", ""
	org.Labels = map[string]string{"not a key": ""}
	org.Status.Ownership = "Bogus"
	assert.Empty(t, schema.Check(&org))

	org.Spec.QuayTeams[1].Role = "owner"
	faults := schema.Check(&org)
	require.Len(t, faults, 1)
	assert.Equal(t, "spec.quayTeams[1].role", faults[0].Field)
}

func BenchmarkCheck(b *testing.B) {
	var org v1alpha1.QuayOrganization
	require.NoError(b, yaml.Unmarshal([]byte(schematest.TeamOrg), &org))
	require.Empty(b, schema.Check(&org))
	for b.Loop() {
		schema.Check(&org)
	}
}
