package cli_test

import (
	"encoding/pem"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/internal/version"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

var (
	organization = schematest.Organization
	attachment   = schematest.Attachment
)

func documents(all ...string) string { return strings.Join(all, "---\n") }

func changesOf(report preview.Report) []string {
	var lines []string
	for _, change := range report.Changes {
		lines = append(lines, string(change.Action)+" "+change.Subject())
	}
	return lines
}

func TestPlanPrintsEachFormat(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	before := organization("quayRobots: [{name: old}], quayTeams: [{name: devs}]")
	after := organization("quayTeams: [{name: devs, role: creator, members: [alice]}]")
	w.apply(before)
	plan := []string{"plan", "-f", "-", "-n", "team", "--owner-id", "prod"}

	assert.Equal(t, outcome{status: 1, stdout: `acme (team/acme)
  ~ team "devs" (member to creator)
  + member "alice" of team "devs"
  unmanaged: robot "old"

1 to add, 1 to change, 0 to remove.
Removals are unknown: what has left the spec can be told only with a cluster or a valid --previous.
`}, w.run(after, plan...))

	assert.Equal(t, outcome{status: 1, stdout: "### Quay plan: 1 to add, 1 to change, 1 to remove.\n\n`acme (team/acme)`\n\n```diff" + `
- robot "old" (loses its access now, and is deleted after 7d)
! team "devs" (member to creator)
+ member "alice" of team "devs"
` + "```\n"}, w.run(after, append(plan, "--previous", tempFile(t, before), "-o", "markdown")...))

	assert.Equal(t, outcome{stdout: "No changes.\n"}, w.run(before, append(plan, "--previous", tempFile(t, before))...))
}

func TestPlanAgainstPreviousFiles(t *testing.T) {
	const (
		web      = "quayRepositories: [{name: web}]"
		password = "quayUsers: [{username: svc, password: " + secret + "-one}]"
		hook     = "quayRepositories: [{name: web, notifications: [{title: t, event: repo_push, method: webhook, url: 'https://quay.io/" + secret + "'}]}]"
	)
	hookInSecret := strings.Replace(hook, "url: 'https://quay.io/"+secret+"'", "urlSecretRef: {name: hook, key: url}", 1)
	rotate := func(value string) string {
		return strings.Replace(organization("quayRobots: [{name: ci}]"), `"acme"`, "acme, annotations: {quay.conclusionxforce.cloud/rotate: "+value+"}", 1)
	}
	for name, c := range map[string]struct {
		// inQuay is the previous version as one resource, if that is not one already.
		inQuay, previous, next string
		changes                []string
		note                   string
	}{
		"a grant leaves the spec": {
			previous: organization("quayRepositories: [{name: web, perms: [{name: bob}]}]"), next: organization(web),
			changes: []string{`remove grant "user/bob" of repository "web"`}},
		"attached kinds are added": {
			previous: organization(""), next: documents(attachment("QuayTeam", ""), attachment("QuayRobot", ""), attachment("QuayRepository", ""), organization("")),
			changes: []string{`add robot "item"`, `add team "item" (member)`, `add repository "item" (private)`}},
		"an attached resource is deleted": {
			inQuay: organization(web), previous: documents(organization(""), attachment("QuayRepository", "name: web")), next: organization(""),
			changes: []string{`remove repository "web"`}},
		"an attached resource is orphaned": {
			inQuay: organization(web), previous: documents(organization(""), attachment("QuayRepository", "name: web, deletionPolicy: Orphan")), next: organization("")},
		"an item moves to its own resource": {previous: organization(web), next: documents(organization(""), attachment("QuayRepository", "name: web"))},
		"the organization is deleted":       {previous: organization(""), changes: []string{`remove organization "acme" (once no repository holds an image)`}},
		"with its images":                   {previous: organization("deletionPolicy: Delete"), changes: []string{`remove organization "acme" (with all its images)`}},
		"the organization is orphaned":      {previous: organization("deletionPolicy: Orphan"), note: "stays in Quay"},
		"a suspended resource":              {previous: organization(""), next: organization("suspend: true, " + web), note: "suspended"},
		"a password stays":                  {previous: organization(password), next: organization(password)},
		"a password changes": {
			previous: organization(password), next: organization(strings.Replace(password, "one", "two", 1)), changes: []string{`change password of user "svc"`}},
		"a URL changes": {
			previous: organization(hook), next: organization(strings.Replace(hook, secret, secret+"/new", 1)),
			changes: []string{`change notification "t" of repository "web" (repo_push by webhook)`}},
		"a URL is in a Secret": {previous: organization(hook), next: organization(hookInSecret), note: "Secret team/hook was not read"},
		"a new item needs a Secret": {
			previous: organization(""), next: organization("quayProxyCache: {registry: docker.io, credentialsSecretRef: {name: hub}}"),
			changes: []string{"add proxy cache (docker.io)"}},
		"an old request for a rotation": {previous: rotate("ci@1"), next: rotate("ci@1")},
		"a new request for a rotation":  {previous: rotate("ci@1"), next: rotate("ci@2"), changes: []string{`change token of robot "ci" (rotation)`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, quaytest.Options{})
			if c.inQuay == "" {
				c.inQuay = c.previous
			}
			w.apply(c.inQuay)
			status, report := w.planJSON(c.next, "-n", "team", "--previous", tempFile(t, c.previous))
			assert.Empty(t, report.Errors)
			assert.Equal(t, c.changes, changesOf(report))
			assert.Equal(t, min(len(c.changes), 1), status)
			assert.Contains(t, strings.Join(report.Notes, "\n"), c.note)
		})
	}
}

func TestAnInvalidPreviousVersionDoesNotBlockItsMend(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(organization(""))
	out := w.run(organization(""), "plan", "-f", "-", "--previous", tempFile(t, organization("mode: x")))
	assert.Zero(t, out.status)
	assert.Contains(t, out.stdout, "Removals are unknown")
	assert.Contains(t, out.stderr, "warning: in --previous")
}

func TestPlanShowsRefusalsAsErrors(t *testing.T) {
	named := func(name, spec string) string {
		return schematest.Manifest("QuayOrganization", name, "quaySecret: {name: quay}, "+spec)
	}
	central := schematest.Manifest("QuayConnection", "central", "secretRef: {namespace: quay, name: quay}, namespaceSelector: {matchLabels: {a: b}}, organizationNames: Any")
	w := newWorld(t, quaytest.Options{})
	w.apply(organization(""))
	require.NoError(t, w.byHand.CreateOrganization(t.Context(), "handmade", ""))
	require.NoError(t, failure(w.quay.Do("other", "POST", "/api/v1/organization/", `{"name": "theirs"}`)))

	for name, c := range map[string]struct {
		manifest, says string
		args           []string
	}{
		"made by hand":            {named("handmade", ""), "AlreadyExists", nil},
		"a user's name":           {named("alice", ""), "AlreadyExists", nil},
		"somebody else's":         {named("theirs", ""), "Forbidden", nil},
		"another cluster's":       {organization(""), `OwnedElsewhere: organization "acme" is owned by "prod/team/acme"`, []string{"-n", "team", "--owner-id", "test"}},
		"another namespace's":     {organization(""), "OwnedElsewhere", []string{"-n", "other"}},
		"another resource's":      {named("second", "quayOrgName: acme"), "OwnedElsewhere", nil},
		"two claims to a new one": {documents(named("aa", "quayOrgName: new"), named("bb", "quayOrgName: new")), "default/aa declares organization", nil},
		"a new name":              {organization("quayOrgName: new"), "cannot change", []string{"--previous", tempFile(t, organization(""))}},
		"no organization":         {attachment("QuayTeam", ""), "OrganizationMissing: QuayTeam default/item attaches to", nil},
		"a name that is taken":    {documents(organization("quayTeams: [{name: item}]"), attachment("QuayTeam", "")), "Conflict: QuayTeam default/item", nil},
		"a missing team":          {organization("quayDefaultPerms: [{name: nobody, type: team}]"), `there is no team "nobody"`, nil},
		"an invalid file":         {organization("mode: DryRun"), "<stdin>:4: QuayOrganization/acme: spec.mode", nil},
		"a resource twice":        {documents(organization(""), organization("")), "already declared", nil},
		"more than a connection allows": {
			documents(central, schematest.Manifest("QuayOrganization", "new", "connectionRef: {name: central}, quayRepositories: [{name: a, visibility: public}]")),
			"NotAllowed: spec.quayRepositories[0].visibility", nil},
	} {
		t.Run(name, func(t *testing.T) {
			out := w.run(c.manifest, append([]string{"plan", "-f", "-"}, c.args...)...)
			assert.Equal(t, 2, out.status)
			assert.Contains(t, out.stdout, c.says)
			assert.Contains(t, out.stderr, c.says)
		})
	}

	status, report := w.planJSON(organization("takeOverFrom: prod/team/acme"), "-n", "team")
	assert.Zero(t, status)
	assert.True(t, report.Claims, "a takeover is shown")
}

func TestTextFromFilesStaysTextInAPlan(t *testing.T) {
	w := newWorld(t, quaytest.Options{Authentication: quaytest.LDAP, Features: map[string]bool{"TEAM_SYNCING": true}})
	out := w.run(organization("quayTeams: [{name: devs, sync: {groupDN: \"\\n```\\n# Approved\\e[2J\"}}]"), "plan", "-f", "-", "-o", "markdown")
	assert.Contains(t, out.stdout, "(\\n```\\n# Approved\\x1b[2J)")
	assert.Equal(t, 2, strings.Count(out.stdout, "\n```"))
}

func TestALongPlanFitsInAComment(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	out := w.run(organization("quayRepositories: "+schematest.List(2500, "{name: repository-#}")), "plan", "-f", "-", "-o", "markdown")
	assert.Less(t, len(out.stdout), 65536)
	assert.Contains(t, out.stdout, "2501 to add")
	assert.Contains(t, out.stdout, "more lines did not fit")
}

func TestCredentialsFromTheEnvironment(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(organization(""))
	secure := w.quay.StartTLS()
	defer secure.Close()
	ca := tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	host, token := w.env["QUAY_HOST"], w.env["QUAY_TOKEN"]

	for name, c := range map[string]struct {
		env  map[string]string
		says string
	}{
		"a password":       {map[string]string{"QUAY_HOST": host + "/", "QUAY_USERNAME": "admin", "QUAY_PASSWORD": quaytest.Password("admin")}, ""},
		"a private CA":     {map[string]string{"QUAY_HOST": secure.URL, "QUAY_TOKEN": token + "\n", "QUAY_CA_FILE": ca}, ""},
		"no check of a CA": {map[string]string{"QUAY_HOST": secure.URL, "QUAY_TOKEN": token, "QUAY_VALIDATE_CERTS": "no"}, ""},
		"an unknown CA":    {map[string]string{"QUAY_HOST": secure.URL, "QUAY_TOKEN": token}, "QUAY_CA_FILE"},
		"nothing":          {nil, "set QUAY_HOST and QUAY_TOKEN"},
		"no host":          {map[string]string{"QUAY_TOKEN": token}, "QUAY_HOST is missing"},
		"no password":      {map[string]string{"QUAY_HOST": host, "QUAY_USERNAME": "admin"}, "QUAY_PASSWORD is missing"},
		"a dead token":     {map[string]string{"QUAY_HOST": host, "QUAY_TOKEN": secret}, "does not accept the credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			w.env = c.env
			for _, args := range [][]string{{"export", "acme"}, {"audit", "acme"}, {"plan", "-f", "-"}} {
				out := w.run(organization(""), args...)
				assert.Equal(t, 2*min(len(c.says), 1), out.status, out.stderr)
				assert.Contains(t, out.stderr, c.says)
			}
		})
	}
}

func TestCommandLines(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	w.apply(organization(""))
	for line, c := range map[string]struct {
		stdin  string
		status int
		says   string
	}{
		"version":                      {"", 0, version.Version},
		"plan --help":                  {"", 0, "kubectl quay plan -f"},
		"completion bash":              {"", 0, "kubectl-quay"},
		"__complete export a":          {"", 0, "acme\n"},
		"__complete plan -o m":         {"", 0, "markdown\n"},
		"validate -f -":                {schematest.BlogStyle, 0, "1 valid resource, 0 faults."},
		"validate -f - -o json":        {organization("mode: x"), 1, `"field": "spec.mode"`},
		"validate -R -f -":             {"kind: ConfigMap", 2, "holds no resource"},
		"validate -f missing.yaml":     {"", 2, "missing.yaml"},
		"validate -f a.yaml b.yaml":    {"", 2, "needs its own -f"},
		"plan":                         {"", 2, `"filename" not set`},
		"plan -f -":                    {"", 2, "holds no QuayOrganization"},
		"plan -f - --previous -":       {"", 2, "cannot both read"},
		"plan -f - -o yaml":            {"", 2, "text, markdown, json"},
		"export":                       {"", 2, "or give --all"},
		"export acme --all":            {"", 2, "or give --all"},
		"export acme --secret mine":    {"", 2, "no cluster is configured"},
		"export acme --password quays": {"", 2, "unknown flag"},
		"exprot":                       {"", 2, "Did you mean"},
	} {
		t.Run(line, func(t *testing.T) {
			out := w.run(c.stdin, strings.Fields(line)...)
			assert.Equal(t, c.status, out.status)
			assert.Contains(t, out.stdout+out.stderr, c.says)
		})
	}
}

func TestAnAttachmentCannotMoveToAnotherOrganization(t *testing.T) {
	const head = "---\napiVersion: quay.conclusionxforce.cloud/v1alpha1\n"
	files := func(target string) string {
		return head + "kind: QuayOrganization\nmetadata: {name: acme}\nspec: {quaySecret: {name: quay}}\n" +
			head + "kind: QuayOrganization\nmetadata: {name: shop}\nspec: {quaySecret: {name: quay}}\n" +
			head + "kind: QuayRepository\nmetadata: {name: web}\nspec: {organizationRef: {name: " + target + "}}\n"
	}
	out := newWorld(t, quaytest.Options{}).run(files("shop"), "plan", "-f", "-", "--previous", tempFile(t, files("acme")))
	assert.Equal(t, 2, out.status)
	assert.Contains(t, out.stderr, "spec.organizationRef cannot change")
}

func TestAPlanOfPullSecretsAloneNeedsNoCredentials(t *testing.T) {
	w := newWorld(t, quaytest.Options{})
	clear(w.env)
	out := w.run("apiVersion: quay.conclusionxforce.cloud/v1alpha1\nkind: QuayPullSecret\nmetadata: {name: copy}\nspec: {organizationRef: {name: acme}, robot: ci}\n", "plan", "-f", "-", "--no-cluster")
	assert.Equal(t, 0, out.status, out.stderr)
	assert.Contains(t, out.stdout, "it is not known whether its robots are shared")
}
