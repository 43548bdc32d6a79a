// Package schematest holds one table of the API's rules, for tests that run it with and without an API server.
package schematest

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Resources as they were written for the Ansible operator.
var (
	//go:embed testdata/blog-style.yaml
	BlogStyle string
	//go:embed testdata/team-org.yaml
	TeamOrg string
)

// Case is a resource and the verdict on its creation.
type Case struct {
	Name     string
	Manifest string
	// Field is what the refusal names. It is empty for a resource that is admitted.
	Field string
	// Says is part of the refusal's text.
	Says string
}

// Object decodes the manifest.
func (c Case) Object() (*unstructured.Unstructured, error) {
	encoded, err := yaml.YAMLToJSON([]byte(c.Manifest))
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(encoded)
}

// Manifest returns a resource whose spec has these fields, in YAML's flow style.
func Manifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %q}\nspec: {%s}\n", v1alpha1.GroupVersion, kind, name, spec)
}

// Organization returns the QuayOrganization acme, with a quaySecret and these fields.
func Organization(spec string) string {
	return Manifest("QuayOrganization", "acme", "quaySecret: {name: quay-secret}, "+spec)
}

// Attachment returns a resource of that kind, called item, that attaches to acme.
func Attachment(kind, spec string) string {
	return Manifest(kind, "item", "organizationRef: {name: acme}, "+spec)
}

func connection(spec string) string {
	return Manifest("QuayConnection", "central", "secretRef: {namespace: quay, name: quay-secret}, "+spec)
}

func repository(fields string) string {
	return Organization("quayRepositories: [{name: web, " + fields + "}]")
}

func notification(fields string) string {
	return repository("notifications: [{title: hook, " + fields + "}]")
}

const (
	orgMirror  = "quayMirror: {type: quay, url: 'https://quay.example.test', namespace: up, robot: ci}"
	repoMirror = "mirror: {source: quay.example.test/up/web, tags: ['*'], robot: ci}"
	repoPath   = "spec.quayRepositories[0]"
	hookPath   = repoPath + ".notifications[0]"
)

// Cases returns the whole table.
func Cases() []Case {
	return slices.Concat(shapes(), names(), pruning(), values(), spellings(), exclusions(), quotaNotifications(), limits())
}

func shapes() []Case {
	return []Case{
		{"every key of the Ansible operator", BlogStyle, "", ""},
		{"a team's organization", TeamOrg, "", ""},
		{"a connection in place of a Secret", Manifest("QuayOrganization", "acme", "connectionRef: {name: central}"), "", ""},
		{"no credentials", Manifest("QuayOrganization", "acme", ""), "spec", "exactly one of quaySecret and connectionRef"},
		{"both kinds of credentials", Organization("connectionRef: {name: central}"), "spec", "exactly one of quaySecret and connectionRef"},
		{"no spec", strings.Replace(Manifest("QuayOrganization", "acme", ""), "spec: {}", "", 1), "spec", "spec is required"},
		{"a null list is an omitted one", Organization("quayTeams: null"), "", ""},
		{"a status is ignored", Organization("") + "status: {ownership: Bogus}", "", ""},
		{"a misspelt field", Organization("quayTeam: []"), "spec.quayTeam", "unknown field"},
		{"a misspelt field of an item", repository("visibilty: public"), repoPath + ".visibilty", "unknown field"},
		{"a misspelt field of metadata", strings.Replace(Organization(""), `"acme"`, "acme, label: {a: b}", 1), "metadata.label", "unknown field"},
		{"a name for a list", Organization("quayTeams: [{name: devs, members: alice}]"), "spec.quayTeams[0].members", "must be of type array"},
		{"YAML's no for a name", Organization("quayTeams: [{name: no}]"), "spec.quayTeams[0].name", "must be of type string"},
		{"an unknown policy", Organization("deletionPolicy: Remove"), "spec.deletionPolicy", "one of Delete, DeleteIfEmpty"},
		{"an unknown role", repository("perms: [{name: alice, role: owner}]"), repoPath + ".perms[0].role", "one of read, write, admin"},
		{"an owner without its cluster", Organization("takeOverFrom: team/acme"), "spec.takeOverFrom", "owner-id/namespace/name"},
		{"no e-mail address", Organization("quayOrgEmail: acme"), "spec.quayOrgEmail", "one e-mail address"},
		{"durations and sizes", Organization("quayTagExpiration: 1w 2d, quayQuota: {limit: 1.5 TiB}"), "", ""},
		{"more than the whole quota", Organization("quayQuota: {limit: 5Gi, rejectPercent: 101}"), "spec.quayQuota.rejectPercent", "100"},
		{"a proxy cache with a scheme", Organization("quayProxyCache: {registry: 'https://docker.io'}"), "spec.quayProxyCache.registry", "without its scheme"},
		{"a mirror without tags", repository("mirror: {source: a.test/b, tags: [], robot: ci}"), repoPath + ".mirror.tags", "at least 1"},
		{"a connection", connection("allow: [Quota], defaultQuota: {limit: 50Gi}, namespaceSelector: {}"), "", ""},
		{"an unknown privilege", connection("allow: [Everything]"), "spec.allow[0]", "AdminAccess"},
		{"a connection's Secret without its namespace", Manifest("QuayConnection", "central", "secretRef: {name: quay}"), "spec.secretRef.namespace", "Required"},
		{"a team", Attachment("QuayTeam", "members: [alice, acme+ci]"), "", ""},
		{"a shared robot", Attachment("QuayRobot", `shareWith: {matchLabels: {quay: enabled}}, secret: {name: pull, scoped: true, serviceAccounts: ["*"]}`), "", ""},
		{"a copy", Attachment("QuayPullSecret", `robot: acme+pull, scoped: true, serviceAccounts: ["*"]`), "", ""},
		{"a copy of no robot", Attachment("QuayPullSecret", "scoped: true"), "spec.robot", "Required"},
		{"a glob of service accounts", Attachment("QuayPullSecret", `robot: pull, serviceAccounts: ["build-*"]`), "spec.serviceAccounts[0]", `"*" for every account`},
		{"a robot", Attachment("QuayRobot", "secret: {name: pull}, rotateEvery: 30d"), "", ""},
		{"an archived repository", Attachment("QuayRepository", "deletionPolicy: Archive"), "spec.deletionPolicy", "one of Delete, DeleteIfEmpty, Orphan"},
		{"a repository", Attachment("QuayRepository", "name: tools/linter, deletionPolicy: Orphan"), "", ""},
		{"an attachment without its organization", Manifest("QuayTeam", "devs", ""), "spec.organizationRef", "Required"},
	}
}

func names() []Case {
	named := func(name, spec string) string {
		return Manifest("QuayOrganization", name, "quaySecret: {name: quay-secret}, "+spec)
	}
	cases := []Case{
		{"a resource's name in upper case", named("Acme", ""), "metadata.name", "lowercase"},
		{"a one-letter default name", named("a", ""), "spec.quayOrgName", "set quayOrgName"},
		{"a default name with two dashes", named("a--b", ""), "spec.quayOrgName", "set quayOrgName"},
		{"such a name with quayOrgName", named("a--b", "quayOrgName: a_b"), "", ""},
		{"an organization in upper case", Organization("quayOrgName: Acme"), "spec.quayOrgName", "a-z and 0-9"},
		{"a robot with two underscores", Organization("quayRobots: [{name: ci__bot}]"), "spec.quayRobots[0].name", "single dots, _ or -"},
		{"a robot in upper case", Organization("quayRobots: [{name: CI}]"), "spec.quayRobots[0].name", "a-z and 0-9"},
		{"a member with a slash", Organization("quayTeams: [{name: devs, members: [a/b]}]"), "spec.quayTeams[0].members[0]", "one name or e-mail address"},
		{"two members without a comma", Organization("quayTeams: [{name: devs, members: [alice bob]}]"), "spec.quayTeams[0].members[0]", "without spaces"},
		{"people as a directory spells them", Organization("quayTeams: [{name: devs, members: [Erin.Smith, zoë, o'neil@corp.test]}], quayDefaultPerms: [{name: Erin.Smith, creator: Frank}]"), "", ""},
		{"a one-letter team", Organization("quayTeams: [{name: a}]"), "spec.quayTeams[0].name", "at least 2"},
		{"a one-letter repository", Organization("quayRepositories: [{name: a}]"), "", ""},
		{"a repository that climbs", Organization("quayRepositories: [{name: a/../b}]"), repoPath + ".name", "such as tools/linter"},
		{"a name of 256 characters", Organization("quayTeams: [{name: " + strings.Repeat("a", 256) + "}]"), "spec.quayTeams[0].name", "255"},
		{"the marker team", Organization("quayTeams: [{name: managed-by-kubernetes}]"), "spec.quayTeams[0].name", "ownership marker"},
		{"the marker team, attached", Attachment("QuayTeam", "name: managed-by-kubernetes"), "spec.name", "ownership marker"},
		{"a user twice", Organization("quayUsers: [{username: aa}, {username: aa}]"), "spec.quayUsers[1]", "Duplicate"},
		{"a notification twice", repository("notifications: [&n {title: t, event: repo_push, method: email, email: a@b}, *n]"), repoPath + ".notifications[1]", "Duplicate"},
	}
	for _, list := range []string{"quayRobots", "quayTeams", "quayApplications", "quayRepositories"} {
		cases = append(cases, Case{"a name twice in " + list, Organization(list + ": [{name: aa}, {name: aa}]"), "spec." + list + "[1]", "Duplicate"})
	}
	for _, name := range []string{"a/tag", "a/logs", "a/mirror", "a/authorizedemail", "a/permissions/user", "a/tag/v1", "a/autoprunepolicy/1", "a/trigger/b/fields"} {
		cases = append(cases,
			Case{"the route " + name, Organization("quayRepositories: [{name: " + name + "}]"), repoPath + ".name", "Quay reads"},
			Case{"the route " + name + ", attached", Attachment("QuayRepository", "name: "+name), "spec.name", "Quay reads"})
	}
	return append(cases, Case{"names that only look like routes", Organization("quayRepositories: [{name: tag/y}, {name: mirror}, {name: a/permissions}, {name: a/tags}, {name: a/tag/b/c}]"), "", ""})
}

func pruning() []Case {
	const value = "spec.quayPrune[0].value"
	prune := func(fields string) string { return Organization("quayPrune: [{" + fields + "}]") }
	return []Case{
		{"a count as a number", prune("method: tags, value: 20"), "", ""},
		{"a count as a string", prune("method: tags, value: '20'"), "", ""},
		{"a period", prune("method: date, value: 2w"), "", ""},
		{"unknown and null prune keys are left to the operator", prune("method: tags, value: 5, tagPatern: x, tagPattern: null"), "", ""},
		{"no tag kept", prune("method: tags, value: 0"), value, "at least one tag"},
		{"no tag kept, as a string", prune("method: tags, value: '0'"), value, "above 0"},
		{"a negative count", prune("method: tags, value: -1"), value, "at least one tag"},
		{"no time", prune("method: date, value: 0d"), value, "above 0"},
		{"a period for a count", prune("method: tags, value: 2w"), value, "method tags takes a number"},
		{"a count for a period", prune("method: date, value: 5"), value, "a period with its unit"},
		{"no value", prune("method: date"), value, "Required"},
		{"none as a policy", prune("method: none, value: 5"), "spec.quayPrune[0].method", "one of tags, date"},
		{"no time, in the older spelling", repository("autoPruneMethod: date, autoPruneValue: 0d"), repoPath + ".autoPruneValue", "above 0"},
	}
}

func spellings() []Case {
	var cases []Case
	for _, s := range []struct{ item, path, own, role, value string }{
		{"quayPrune: [{method: tags, value: 5, %s}]", "spec.quayPrune[0]", "tagPattern", "tag_pattern", "x"},
		{"quayPrune: [{method: tags, value: 5, %s}]", "spec.quayPrune[0]", "tagPatternMatches", "tag_pattern_matches", "false"},
		{"quayApplications: [{name: a, %s}]", "spec.quayApplications[0]", "applicationUri", "application_uri", "x"},
		{"quayApplications: [{name: a, %s}]", "spec.quayApplications[0]", "redirectUri", "redirect_uri", "x"},
		{"quayApplications: [{name: a, %s}]", "spec.quayApplications[0]", "avatarEmail", "avatar_email", "x"},
		{"quayRepositories: [{name: a, %s}]", repoPath, "repoState", "repo_state", "NORMAL"},
		{"quayRepositories: [{name: a, %s}]", repoPath, "autoPruneMethod", "auto_prune_method", "none"},
		{"quayRepositories: [{name: a, %s}]", repoPath, "autoPruneValue", "auto_prune_value", "5"},
	} {
		role := s.role + ": " + s.value
		cases = append(cases,
			Case{"the role's " + s.role, Organization(fmt.Sprintf(s.item, role)), "", ""},
			Case{s.role + " beside " + s.own, Organization(fmt.Sprintf(s.item, role+", "+s.own+": "+s.value)), s.path, s.own + " and " + s.role})
	}
	return cases
}

func exclusions() []Case {
	const hook = "method: webhook, url: 'https://hooks.example.test'"
	return []Case{
		{"a mirror with empty lists", Organization(orgMirror + ", quayRepositories: [], quayImmutability: []"), "", ""},
		{"a mirror and a proxy cache", Organization(orgMirror + ", quayProxyCache: {registry: docker.io}"), "spec", "quayMirror and quayProxyCache"},
		{"a mirror and repositories", Organization(orgMirror + ", quayRepositories: [{name: web}]"), "spec", "quayMirror and quayRepositories"},
		{"immutability in the role's spelling", Organization("quayImmutability: [{tag_pattern: v.*, behavior: not_matching_immutable}]"), "", ""},
		{"immutability without a pattern", Organization("quayImmutability: [{tagPatternMatches: false}]"), "spec.quayImmutability[0]", "tagPattern is required"},
		{"immutability in both spellings", Organization("quayImmutability: [{tagPattern: v.*, tagPatternMatches: true, behavior: not_matching_immutable}]"), "spec.quayImmutability[0]", "one field"},
		{"a mirror and immutability", Organization(orgMirror + ", quayImmutability: [{tagPattern: v.*}]"), "spec", "quayMirror and quayImmutability"},
		{"a mirrored repository", repository(repoMirror + ", repoState: MIRROR"), "", ""},
		{"a mirror in a normal repository", repository(repoMirror + ", repoState: NORMAL"), repoPath, "repoState MIRROR"},
		{"a mirror in a read-only one, attached", Attachment("QuayRepository", repoMirror+", repo_state: READ_ONLY"), "spec", "repoState MIRROR"},
		{"two passwords", Organization("quayUsers: [{username: aa, password: long-enough, passwordSecretRef: {name: a, key: b}}]"), "spec.quayUsers[0]", "password and passwordSecretRef"},
		{"two groups", Organization("quayTeams: [{name: aa, sync: {groupDN: a, groupName: b}}]"), "spec.quayTeams[0].sync", "groupDN and groupName"},
		{"no group", Organization("quayTeams: [{name: aa, sync: {}}]"), "spec.quayTeams[0].sync", "groupDN and groupName"},
		{"a webhook", notification("event: vulnerability_found, level: 0, template: '{}', " + hook), "", ""},
		{"a webhook without a URL", notification("event: repo_push, method: webhook"), hookPath, "url and urlSecretRef"},
		{"a webhook with two URLs", notification("event: repo_push, urlSecretRef: {name: a, key: b}, " + hook), hookPath, "url and urlSecretRef"},
		{"a mail to nobody", notification("event: repo_push, method: email"), hookPath, "takes email"},
		{"a notification to nobody", notification("event: repo_push, method: quay_notification"), hookPath, "takes target"},
		{"a mail with a template", notification("event: repo_push, method: email, email: a@b, template: x"), hookPath, "takes template"},
		{"an expiry without days", notification("event: repo_image_expiry, " + hook), hookPath, "takes days"},
		{"a push with a level", notification("event: repo_push, level: 1, " + hook), hookPath, "takes level"},
		{"a push with a git ref", notification("event: repo_push, refRegex: main, " + hook), hookPath, "take refRegex"},
	}
}

func quotaNotifications() []Case {
	const path = "spec.quayQuotaNotifications[0]"
	full := func(fields string) string {
		return Organization("quayQuotaNotifications: [{title: full, event: quota_error, " + fields + "}]")
	}
	return []Case{
		{"a quota's webhook", full("method: webhook, urlSecretRef: {name: a, key: b}, template: '{}'"), "", ""},
		{"a quota's mail without an address", full("method: email"), "", ""},
		{"a quota's mail with an address", full("method: email, email: a@b"), "", ""},
		{"a quota's notification of a team", full("method: quay_notification, target: {kind: team, name: devs}"), "", ""},
		{"a quota's Slack message without a URL", full("method: slack"), path, "url and urlSecretRef"},
		{"a quota's mail with a URL", full("method: email, url: 'https://a.test'"), path, "url and urlSecretRef"},
		{"a quota's webhook with an address", full("method: webhook, url: 'https://a.test', email: a@b"), path, "takes email"},
		{"a quota's notification of nobody", full("method: quay_notification"), path, "takes target"},
		{"a quota's mail with a template", full("method: email, template: x"), path, "takes template"},
		{"a repository's event for a quota", Organization("quayQuotaNotifications: [{title: t, event: repo_push, method: email}]"), path + ".event", "one of quota_warning"},
		{"a quota's event for a repository", notification("event: quota_error, method: email, email: a@b"), hookPath + ".event", "one of repo_push"},
		{"a quota's notification twice", Organization("quayQuotaNotifications: [&n {title: t, event: quota_error, method: email}, *n]"), "spec.quayQuotaNotifications[1]", "Duplicate"},
	}
}

// List returns a list of that many items in YAML's flow style, with each "#" in item replaced by its index.
func List(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// limits pins each list's limit, since OLM refuses an upgrade that lowers one.
func limits() []Case {
	var cases []Case
	for _, list := range []struct {
		path, manifest, item string
		limit                int
	}{
		{"spec.quayUsers", Organization("quayUsers: %s"), "{username: u#}", 1000},
		{"spec.quayRobots", Organization("quayRobots: %s"), "{name: r#}", 1000},
		{"spec.quayRobots[0].federations", Organization("quayRobots: [{name: ci, federations: %s}]"), "{issuer: 'https://a.test', subject: s#}", 100},
		{"spec.quayRobots[0].secret.serviceAccounts", Organization("quayRobots: [{name: ci, secret: {name: a, serviceAccounts: %s}}]"), "s#", 100},
		{"spec.quayTeams", Organization("quayTeams: %s"), "{name: t#}", 1000},
		{"spec.quayTeams[0].members", Organization("quayTeams: [{name: devs, members: %s}]"), "u#", 2000},
		{"spec.quayDefaultPerms", Organization("quayDefaultPerms: %s"), "{name: u#}", 500},
		{"spec.quayApplications", Organization("quayApplications: %s"), "{name: a#}", 200},
		{"spec.quayPrune", Organization("quayPrune: %s"), "{method: date, value: 1#d}", 50},
		{"spec.quayImmutability", Organization("quayImmutability: %s"), "{tagPattern: v#}", 50},
		{"spec.quayQuotaNotifications", Organization("quayQuotaNotifications: %s"), "{title: t#, event: quota_error, method: email}", 20},
		{"spec.quayMirror.repositories", Organization(strings.Replace(orgMirror, "robot:", "repositories: %s, robot:", 1)), "r#", 200},
		// Long names and a policy each make the rules cost what they can in real use.
		{"spec.quayRepositories", Organization("quayRepositories: %s"), "{name: " + strings.Repeat("part/", 20) + "r#, prune: [{method: date, value: 2w}]}", 2500},
		{repoPath + ".perms", repository("perms: %s"), "{name: u#}", 1000},
		{repoPath + ".prune", repository("prune: %s"), "{method: tags, value: 1#}", 20},
		{repoPath + ".immutability", repository("immutability: %s"), "{tagPattern: v#}", 20},
		{repoPath + ".notifications", repository("notifications: %s"), "{title: t#, event: repo_push, method: email, email: a@b}", 20},
		{repoPath + ".mirror.tags", repository("mirror: {source: a.test/b, robot: ci, tags: %s}"), "v#", 200},
	} {
		cases = append(cases,
			Case{list.path + " at its limit", fmt.Sprintf(list.manifest, List(list.limit, list.item)), "", ""},
			Case{list.path + " one past its limit", fmt.Sprintf(list.manifest, List(list.limit+1, list.item)), list.path, fmt.Sprintf("at most %d items", list.limit)})
	}
	return cases
}
