package item_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The names in these tables are stored in clusters. A release that spelt one otherwise would lose track of the item.

var devs, ci = item.Grantee{Type: api.GranteeTeam, Name: "devs"}, item.Grantee{Type: api.GranteeRobot, Name: "ci"}

func TestAPrunePolicyIsReadBackFromItsName(t *testing.T) {
	const count, age = quayclient.PruneByTagCount, quayclient.PruneByAge
	for name, policy := range map[string]quayclient.PrunePolicy{
		"keep 5":                             {Method: count, Value: "5", TagPatternMatches: true},
		"older than 2w":                      {Method: age, Value: "2w", TagPatternMatches: true},
		"keep 5 matching ^pr-":               {Method: count, Value: "5", TagPattern: "^pr-", TagPatternMatches: true},
		"older than 2w not matching ^v":      {Method: age, Value: "2w", TagPattern: "^v"},
		"keep 5 matching not matching a b":   {Method: count, Value: "5", TagPattern: "not matching a b", TagPatternMatches: true},
		"keep 5 not matching matching keep ": {Method: count, Value: "5", TagPattern: "matching keep "},
	} {
		key := item.PrunePolicy("web", policy)
		assert.Equal(t, item.Key{Kind: api.KindPrunePolicy, Of: "web", Name: name}, key)
		assert.Equal(t, policy, item.PrunePolicyIn(key))
	}
}

func TestADefaultPermissionIsReadBackFromItsName(t *testing.T) {
	for name, c := range map[string]struct {
		grantee item.Grantee
		creator string
	}{
		"team/devs":                        {grantee: devs},
		"robot/ci when created by alice":   {ci, "alice"},
		"user/bob when created by acme+ci": {item.GranteeOf("acme", "bob"), "acme+ci"},
	} {
		key := item.DefaultPermission(c.grantee, c.creator)
		assert.Equal(t, name, key.Name)
		grantee, creator := item.DefaultPermissionIn(key)
		assert.Equal(t, c.grantee, grantee)
		assert.Equal(t, c.creator, creator)
	}
}

func TestARuleIsReadBackFromItsName(t *testing.T) {
	for name, rule := range map[string]api.RepositoryPermission{
		"team/devs write on *":           {Permission: api.Permission{Name: "devs", Type: api.GranteeTeam, Role: api.RoleWrite}, Repositories: "*"},
		"robot/on read on base/*,app-on": {Permission: api.Permission{Name: "on", Type: api.GranteeRobot, Role: api.RoleRead}, Repositories: "base/*,app-on"},
	} {
		key := item.Rule(item.Grantee{Type: rule.Type, Name: rule.Name}, rule.Role, rule.Repositories)
		assert.Equal(t, name, key.Name)
		assert.Equal(t, rule, item.RuleIn(key))
	}
}

func TestAGranteeIsReadBackFromItsNames(t *testing.T) {
	for username, text := range map[string]string{"alice": "user/alice", "acme+ci": "robot/ci", "other+ci": "user/other+ci"} {
		grantee := item.GranteeOf("acme", username)
		assert.Equal(t, text, grantee.String())
		assert.Equal(t, grantee, item.ParseGrantee(text))
		assert.Equal(t, username, grantee.QuayName("acme"))
	}
}

func TestAMirroringIsNamedByWhatItCopies(t *testing.T) {
	const source = "registry.example.test/ubi"
	key := item.Mirroring("base/ubi", source, []string{"9.*", "latest"})
	assert.Equal(t, "32bc5c52986a9d39", key.Name)
	assert.Equal(t, key, item.Mirroring("base/ubi", source, []string{"latest", "9.*", "latest"}))
	assert.NotEqual(t, key, item.Mirroring("base/ubi", source, []string{"9.*"}))
	assert.NotEqual(t, key, item.Mirroring("base/ubi", source+"10", []string{"9.*", "latest"}))
}

func TestAKeysStoredSpellingAndRoot(t *testing.T) {
	for text, c := range map[string]struct{ key, root item.Key }{
		`robot "ci"`:                                {item.Robot("ci"), item.Robot("ci")},
		`member "alice" of team "devs"`:             {item.Member("devs", "alice"), item.Team("devs")},
		`grant "robot/ci" of repository "base/ubi"`: {item.Grant("base/ubi", ci), item.Repository("base/ubi")},
		`password of user "dana"`:                   {item.Scope(api.KindPassword, "dana"), item.User("dana")},
		`notification "full"`:                       {item.Notification("", "full"), item.Notification("", "full")},
		`client Secret "id" of application "app"`:   {item.Key{Kind: item.KindClientSecret, Of: "app", Name: "id"}, item.Application("app")},
	} {
		assert.Equal(t, text, c.key.Stored())
		assert.Equal(t, c.root, c.key.Root())
	}
}

func TestAPersonsUsualAccount(t *testing.T) {
	for person, account := range map[string]string{"alice": "alice", "Frank.Jones": "frank_jones", "erin@example.test": "erin_example_test", ".a--b..c_": "a--b_c"} {
		assert.Equal(t, account, item.UsualAccount(person))
	}
}
