package cli_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAllNamesWhatItSkips(t *testing.T) {
	const foreign = 101 // more than a page
	w := newWorld(t, quaytest.Options{Features: map[string]bool{"SUPERUSERS_FULL_ACCESS": true}, ReadOnlySuperusers: []string{"carol"}})
	for _, user := range []string{"admin", "carol", "bob"} {
		require.NoError(t, failure(w.quay.Do(user, "POST", "/api/v1/organization/", `{"name": "of-`+user+`"}`)))
	}
	for i := range foreign {
		require.NoError(t, failure(w.quay.Do("other", "POST", "/api/v1/organization/", fmt.Sprintf(`{"name": "theirs%d"}`, i))))
	}
	for _, command := range []string{"audit", "export"} {
		for user, want := range map[string]struct {
			skipped int
			ending  string
		}{
			"admin": {foreign + 2, `add user "admin" to one of its admin teams, for example with Take Ownership in Quay's superuser panel\n$`},
			"carol": {foreign + 2, `add user "carol" to one of its admin teams\n$`},
			"bob":   {0, "^$"},
		} {
			w.env["QUAY_TOKEN"] = w.quay.Token(user)
			out := w.run("", command, "--all")
			assert.Zero(t, out.status, out.stderr)
			assert.Contains(t, out.stdout, "of-"+user)
			assert.Equal(t, want.skipped, strings.Count(out.stderr, ": skipped, because"), user)
			assert.Regexp(t, want.ending, out.stderr)
		}
	}

	w.env["QUAY_TOKEN"] = w.quay.AdminToken()
	w.quay.Inject(quaytest.Fault{Path: "/api/v1/superuser/*", Kind: quaytest.Forbidden})
	out := w.run("", "audit", "--all")
	assert.Contains(t, out.stdout, "of-admin")
	assert.Contains(t, out.stderr, "warning: any organization that the user is not in is skipped")

	for _, scopes := range [][]string{{"org:admin"}, {"org:admin", "user:read"}} {
		w.env["QUAY_TOKEN"] = w.quay.IssueToken("bob", scopes...)
		out = w.run("", "audit", "--all")
		assert.Equal(t, 2, out.status)
		assert.Contains(t, out.stderr, "lacks the scope user:admin")
		assert.NotContains(t, out.stderr, "skipped")
	}
}

func TestAnExportSaysWhatItsConnectionMustAllow(t *testing.T) {
	const connection = `apiVersion: quay.conclusionxforce.cloud/v1alpha1
kind: QuayConnection
metadata: {name: central}
spec: {secretRef: {namespace: quay, name: quay}, namespaceSelector: {}, allow: [%s]}
`
	for spec, want := range map[string]string{
		"quayRobots: [{name: ci}]":                           "Adoption",
		"quayTeams: [{name: owners, members: [admin, bob]}]": "AdminAccess, Adoption",
		"quayQuota: {limit: 1Gi}, quayProxyCache: {registry: quay.io}, quayRepositories: [{name: web, visibility: public}]": "Adoption, OutboundConnections, PublicRepositories, Quota",
	} {
		w := newWorld(t, quaytest.Options{})
		w.apply(schematest.Organization(spec))
		require.NoError(t, w.byHand.DeleteTeam(t.Context(), "acme", "managed-by-kubernetes"))
		out := w.run("", "export", "acme", "--connection-ref", "central", "-n", "acme")
		require.Contains(t, out.stderr, `acme: QuayConnection "central" needs allow: [`+want+"]\n")

		// The entries are enough, and each is needed.
		entries := regexp.MustCompile(`\w+`).FindAllString(want, -1)
		status := func(allow []string) int {
			return w.run(fmt.Sprintf(connection, strings.Join(allow, ", "))+out.stdout, "plan", "-f", "-").status
		}
		assert.Zero(t, status(entries), spec)
		for i, entry := range entries {
			assert.Equal(t, 2, status(slices.Delete(slices.Clone(entries), i, i+1)), entry)
		}

		assert.Contains(t, w.run("", "export", "acme", "--connection-ref", "central", "-n", "shop").stderr, "] in an entry of assignments, or else for all its namespaces with organizationNames: Any\n")
		assert.Contains(t, w.run("", "export", "acme", "--connection-ref", "central").stderr, "organizationNames: Any unless")
		assert.NotContains(t, w.run("", "export", "acme").stderr, "QuayConnection")
	}
}
