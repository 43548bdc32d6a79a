package spelling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

func TestAFederationThatNoTokenMatchesIsDoubted(t *testing.T) {
	const github, branch = "https://token.actions.githubusercontent.com", "repo:acme/web:ref:refs/heads/main"
	for _, c := range []struct{ issuer, subject, says string }{
		{github, "repo:acme/*", "no wildcard"},
		{github, branch + "\n", "white space"},
		{github + "/", branch, "ends with a slash"},
		{github + "/.well-known/openid-configuration", branch, "exactly"},
		{"https://sso.example.test//realms/acme", branch, "exactly"},
	} {
		assert.Contains(t, spelling.FederationDoubt(c.issuer, c.subject), c.says)
	}
	for _, issuer := range []string{github, "https://sso.example.test/realms/acme", "https://acme.eu.auth0.com/", "https://westeurope.oic.prod-aks.azure.com/1/2/"} {
		assert.Empty(t, spelling.FederationDoubt(issuer, branch), issuer)
	}
}
