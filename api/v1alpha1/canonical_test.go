package v1alpha1_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
)

func decode[T any](t *testing.T, manifest string) *T {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(manifest))
	require.NoError(t, err)
	object := new(T)
	require.NoError(t, json.Unmarshal(encoded, object))
	return object
}

func organization(t *testing.T, spec string) *v1alpha1.QuayOrganization {
	t.Helper()
	return decode[v1alpha1.QuayOrganization](t, schematest.Organization(spec))
}

func assertOneFault(t *testing.T, faults field.ErrorList, path, says string) {
	t.Helper()
	require.Len(t, faults, 1)
	assert.Equal(t, path, faults[0].Field)
	assert.Contains(t, faults[0].Detail, says)
}

const mirror = "mirror: {source: a.test/b, tags: [v1], robot: ci}"

func TestCanonicalFoldsEverySpellingIntoOne(t *testing.T) {
	for name, c := range map[string]struct{ given, want string }{
		"a robot's long name":    {"quayRobots: [{name: acme+ci}]", "quayRobots: [{name: ci}]"},
		"a grant's defaults":     {"quayDefaultPerms: [{name: bob}]", "quayDefaultPerms: [{name: bob, type: user, role: read}]"},
		"a robot given as user":  {"quayDefaultPerms: [{name: acme+ci, type: user}]", "quayDefaultPerms: [{name: ci, type: robot, role: read}]"},
		"a count as a number":    {"quayPrune: [{method: tags, value: 5}]", "quayPrune: [{method: tags, value: '5'}]"},
		"a period with a space":  {"quayPrune: [{method: date, value: ' 2 w'}]", "quayPrune: [{method: date, value: 2w}]"},
		"padded text":            {"quayOrgEmail: ' a@b ', quayProxyCache: {registry: ' docker.io/ '}", "quayOrgEmail: a@b, quayProxyCache: {registry: docker.io}"},
		"empty lists stay empty": {"quayPrune: [], quayTeams: [{name: aa, members: []}, {name: bb}]", "quayPrune: [], quayTeams: [{name: aa, members: []}, {name: bb}]"},
		"the role's prune keys": {
			"quayPrune: [{method: tags, value: 5, tag_pattern: ^v, tag_pattern_matches: false}]",
			"quayPrune: [{method: tags, value: '5', tagPattern: ^v, tagPatternMatches: false}]"},
		"the role's immutability keys": {
			"quayRepositories: [{name: a, immutability: [{tag_pattern: dev.*, behavior: not_matching_immutable}, {tagPattern: v1, behavior: matching_immutable}]}]",
			"quayRepositories: [{name: a, immutability: [{tagPattern: dev.*, tagPatternMatches: false}, {tagPattern: v1, tagPatternMatches: true}]}]"},
		"the role's application keys": {
			"quayApplications: [{name: a, application_uri: x, redirect_uri: '', avatar_email: z}]",
			"quayApplications: [{name: a, applicationUri: x, redirectUri: '', avatarEmail: z}]"},
		"the role's repository keys": {
			"quayRepositories: [{name: a, repo_state: READ_ONLY, auto_prune_method: tags, auto_prune_value: 7}]",
			"quayRepositories: [{name: a, repoState: READ_ONLY, prune: [{method: tags, value: '7'}]}]"},
		"autoPruneMethod none": {"quayRepositories: [{name: a, autoPruneMethod: none}]", "quayRepositories: [{name: a, prune: []}]"},
		"a mirror's state and grant": {
			"quayRepositories: [{name: a, " + mirror + "}]",
			"quayRepositories: [{name: a, " + mirror + ", repoState: MIRROR, perms: [{name: ci, type: robot, role: write}]}]"},
		"namesakes of different types": {
			"quayDefaultPerms: [{name: ci}, {name: ci, type: team}, {name: ci, type: robot}, {name: ci, creator: bob}]",
			"quayDefaultPerms: [{name: ci, type: user, role: read}, {name: ci, type: team, role: read}, {name: ci, type: robot, role: read}, {name: ci, type: user, role: read, creator: bob}]"},
	} {
		t.Run(name, func(t *testing.T) {
			org := organization(t, c.given)
			declared, faults := org.Canonical()
			require.Empty(t, faults)
			assert.Equal(t, organization(t, c.want).Spec.Contents, declared.Contents)
			assert.Equal(t, organization(t, c.given), org, "the resource itself is unchanged")
		})
	}
}

func TestCanonicalRefusesWhatTheSchemaCannot(t *testing.T) {
	const repo = "spec.quayRepositories[0]"
	repository := func(fields string) string { return "quayRepositories: [{name: a, " + fields + "}]" }
	prune := func(fields string) string { return "quayPrune: [{method: tags, value: 5, " + fields + "}]" }
	for name, c := range map[string]struct{ spec, path, says string }{
		"a robot with two underscores":       {"quayRobots: [{name: ci__bot}]", "spec.quayRobots[0].name", "joined by single"},
		"a robot in upper case":              {"quayRobots: [{name: CI}]", "spec.quayRobots[0].name", "a-z"},
		"another organization's robot":       {"quayRobots: [{name: other+ci}]", "spec.quayRobots[0].name", `not a robot of organization "acme"`},
		"a robot by both names":              {"quayRobots: [{name: ci}, {name: acme+ci}]", "spec.quayRobots[1].name", "duplicates spec.quayRobots[0].name"},
		"a robot too long with its prefix":   {"quayRobots: [{name: " + strings.Repeat("a", 251) + "}]", "spec.quayRobots[0].name", "fit in 255"},
		"a grant in two spellings":           {repository("perms: [{name: ci, type: robot}, {name: acme+ci, role: write}]"), repo + ".perms[1]", "duplicates"},
		"a default permission twice":         {"quayDefaultPerms: [{name: bob}, {name: bob, role: admin}]", "spec.quayDefaultPerms[1]", "duplicates"},
		"a grant to the marker team":         {repository("perms: [{name: managed-by-kubernetes, type: team}]"), repo + ".perms[0].name", "ownership marker"},
		"a pull Secret over the credentials": {"quayRobots: [{name: ci, secret: {name: quay-secret}}]", "spec.quayRobots[0].secret.name", "spec.quaySecret.name"},
		"one Secret for two":                 {"quayRobots: [{name: ci, secret: {name: s}}], quayApplications: [{name: a, secret: {name: s}}]", "spec.quayApplications[0].secret.name", "duplicates"},
		"a misspelt prune key":               {prune("tagPatern: x"), "spec.quayPrune[0]", `unknown key "tagPatern"`},
		"a prune key in another case":        {prune("tagpattern: x"), "spec.quayPrune[0]", `unknown key "tagpattern"`},
		"a null pattern":                     {prune("tagPattern: null"), "spec.quayPrune[0].tagPattern", "is null"},
		"a null pattern of the role":         {prune("tag_pattern: null"), "spec.quayPrune[0].tag_pattern", "is null"},
		"a null tagPatternMatches":           {prune("tagPattern: x, tagPatternMatches: null"), "spec.quayPrune[0].tagPatternMatches", "is null"},
		"an empty pattern":                   {prune("tagPattern: ''"), "spec.quayPrune[0].tagPattern", "is empty"},
		"a blank pattern of a repository":    {repository("prune: [{method: tags, value: 5, tag_pattern: ' '}]"), repo + ".prune[0].tagPattern", "is empty"},
		"a method without a value":           {repository("autoPruneMethod: tags"), repo + ".autoPruneValue", "is required"},
		"a value without a method":           {repository("autoPruneValue: 5"), repo + ".autoPruneMethod", "is required"},
		"no tag kept":                        {repository("autoPruneMethod: tags, autoPruneValue: 0"), repo + ".autoPruneValue", "from 1 to"},
		"none beside policies":               {repository("autoPruneMethod: none, prune: [{method: tags, value: 5}]"), repo + ".autoPruneMethod", "prune lists some"},
		"a pattern twice but for padding":    {"quayImmutability: [{tagPattern: v1}, {tagPattern: 'v1 '}]", "spec.quayImmutability[1].tagPattern", "duplicates"},
		"a mirror's robot that cannot push":  {repository(mirror + ", perms: [{name: acme+ci}]"), repo + ".perms[0].role", "needs write"},
		"a mirror that never rests":          {repository("mirror: {source: a.test/b, tags: [v1], robot: ci, interval: 59s}"), repo + ".mirror.interval", "1m or more"},
		"a user in a synced team":            {"quayTeams: [{name: aa, sync: {groupDN: x}, members: [acme+ci, bob]}]", "spec.quayTeams[0].members[1]", "directory"},
		"a short password":                   {"quayUsers: [{username: bob, password: hunter2}]", "spec.quayUsers[0].password", "8 characters"},
		"a user named as the organization":   {"quayUsers: [{username: acme}]", "spec.quayUsers[0].username", "share one namespace"},
		"an empty quota":                     {"quayQuota: {limit: 0Gi}", "spec.quayQuota.limit", "one byte"},
		"rotation without pause":             {"quayRobots: [{name: ci, rotateEvery: 0s}]", "spec.quayRobots[0].rotateEvery", "1s or more"},
		"a stored name for a list":           {"quayTeams: [{name: devs, members: alice}]", "spec", "quayTeams.members"},
		"a stored number for a password":     {"quayUsers: [{username: bob, password: 12345678}]", "spec", "quayUsers.password"},
		"a stored word for a policy":         {"quayPrune: [tags]", "spec", "prune policy"},
		"a stored map for a list":            {"quayRobots: {name: ci}", "spec", "quayRobots"},
	} {
		t.Run(name, func(t *testing.T) {
			_, faults := organization(t, c.spec).Canonical()
			assertOneFault(t, faults, c.path, c.says)
			assert.NotRegexp(t, "hunter2|12345678", faults[0].Error())
		})
	}
}

func TestAMalformedSpecDoesNotStopTheListOfItsNeighbours(t *testing.T) {
	list := decode[v1alpha1.QuayOrganizationList](t, "items: [{spec: text}, {spec: {quayTeams: 5}}, {spec: {quayOrgName: acme}}]")
	require.Len(t, list.Items, 3)
	assert.NotEmpty(t, list.Items[0].Spec.Malformed)
	assert.NotEmpty(t, list.Items[1].DeepCopy().Spec.Malformed)
	assert.Equal(t, v1alpha1.QuayOrganizationSpec{QuayOrgName: "acme"}, list.Items[2].Spec)
}

func TestCanonicalCountsItemsUpToTheLimit(t *testing.T) {
	full := "quayTeams: " + schematest.List(10, "{name: t#, members: "+strings.ReplaceAll(schematest.List(999, "u#"), " ", "")+"}")
	declared, faults := organization(t, full).Canonical()
	assert.Empty(t, faults)
	assert.Equal(t, v1alpha1.MaxItems, declared.Items)

	_, faults = organization(t, full+", quayRobots: [{name: ci}]").Canonical()
	assertOneFault(t, faults, "spec", "declares 10001 items")
}

func TestTheAnsibleOperatorsResourcesAreCanonical(t *testing.T) {
	for _, manifest := range []string{schematest.BlogStyle, schematest.TeamOrg} {
		org := decode[v1alpha1.QuayOrganization](t, manifest)
		once, faults := org.Canonical()
		require.Empty(t, faults)
		org.Spec.Contents = once.Contents
		twice, faults := org.Canonical()
		require.Empty(t, faults)
		assert.Equal(t, once.Contents, twice.Contents, "folding again changes nothing")
	}
}

func TestAnAttachmentsFaultsNameItsOwnFields(t *testing.T) {
	for name, c := range map[string]struct {
		attachment v1alpha1.Attachment
		path, says string
	}{
		"the marker as a default name": {decode[v1alpha1.QuayTeam](t, "metadata: {name: managed-by-kubernetes}"), "spec.name", "ownership marker"},
		"a default name Quay refuses":  {decode[v1alpha1.QuayRobot](t, "metadata: {name: ci--bot}"), "spec.name", "joined by single"},
		"another organization's robot": {decode[v1alpha1.QuayRepository](t, "spec: {name: a, perms: [{name: other+ci}]}"), "spec.perms[0].name", "not a robot of"},
	} {
		t.Run(name, func(t *testing.T) {
			_, faults := c.attachment.Canonical("acme")
			assertOneFault(t, faults, c.path, c.says)
		})
	}
}
