package model_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var (
	alice = item.Grantee{Type: api.GranteeUser, Name: "alice"}
	bob   = item.Grantee{Type: api.GranteeUser, Name: "bob"}
	carol = item.Grantee{Type: api.GranteeUser, Name: "carol"}
	devs  = item.Grantee{Type: api.GranteeTeam, Name: "devs"}
	ci    = item.Grantee{Type: api.GranteeRobot, Name: "ci"}
	gone  = item.Grantee{Type: api.GranteeRobot, Name: "gone"}

	noAnswer = problem.Retry("no answer")
)

// observed has seen that bob has some role on web, and that alice's is write.
func observed(unknown model.Unknown) *model.Observed {
	o := model.NewObserved("admin", quayclient.Config{})
	o.Unknown, o.Robots["ci"] = unknown, &model.Robot{}
	o.Teams["owners"] = &model.Team{Team: quayclient.Team{Role: string(api.TeamAdmin)}, Members: map[string]model.Membership{}}
	o.Teams["devs"] = &model.Team{Team: quayclient.Team{Role: string(api.TeamMember)}, Members: map[string]model.Membership{}}
	o.Repositories["web"] = &model.Repository{Grants: map[item.Grantee]api.Role{alice: api.RoleWrite, bob: ""}}
	return o
}

func TestWhichItemsAListLeavesUnknown(t *testing.T) {
	type keys = []item.Key
	var (
		web, policy, mirroring = item.Repository("web"), item.Key{Kind: api.KindPrunePolicy, Of: "web", Name: "tags 5"}, item.Mirroring("web", "quay.io/a/b", nil)
		token, member          = item.Scope(api.KindToken, "ci"), item.Member("devs", "bob")
		portal, clientSecret   = item.Application("portal"), item.Key{Kind: item.KindClientSecret, Of: "portal", Name: "portal"}
		grants                 = func(grantees ...item.Grantee) (all keys) {
			for _, grantee := range grantees {
				all = append(all, item.Grant("web", grantee))
			}
			return all
		}
		everyGrant = grants(alice, bob, carol, devs, ci, gone)
		items      = append(keys{web, policy, mirroring, ci.Key(), token, gone.Key(), devs.Key(), member, portal, clientSecret}, everyGrant...)
	)
	for name, c := range map[string]struct {
		list item.Key
		want keys
	}{
		"the repositories, with all that they hold": {model.RepositoryList, append(keys{web, policy, mirroring}, everyGrant...)},
		"one repository":                           {web, append(keys{web, policy, mirroring}, everyGrant...)},
		"another repository's list":                {item.Scope(api.KindPrunePolicy, "api"), nil},
		"a repository's policies":                  {item.Scope(api.KindPrunePolicy, "web"), keys{policy}},
		"a mirror, with what is read with it":      {item.Scope(api.KindMirror, "web"), keys{mirroring}},
		"the robots, but for one read by itself":   {model.RobotList, append(grants(gone), gone.Key())},
		"one robot, with its token and its grants": {ci.Key(), append(grants(ci), ci.Key(), token)},
		"a token alone":                            {token, keys{token}},
		"the people":                               {model.PeopleList, grants(alice, bob, carol)},
		"the users' roles, where they are needed":  {model.UserGrantsOn("web"), grants(bob)},
		"a team's grants":                          {model.GrantsOf(devs), grants(devs)},
		"a team's members":                         {item.Scope(api.KindMember, "devs"), keys{member}},
		"the applications, with their Secrets":     {item.Application(""), keys{portal, clientSecret}},
	} {
		t.Run(name, func(t *testing.T) {
			failed, skipped := observed(model.Unknown{c.list: noAnswer}), observed(model.Unknown{c.list: nil})
			for _, key := range items {
				unknown := slices.Contains(c.want, key)
				assert.Equal(t, unknown, failed.IsUnknown(key), key)
				assert.Equal(t, unknown, failed.Fault(key) == noAnswer, key)
				assert.Equal(t, unknown, skipped.IsUnknown(key), key)
				assert.Nil(t, skipped.Fault(key), key)
			}
			assert.True(t, failed.Faulted())
			assert.True(t, failed.Faulted(api.KindQuota, c.list.Kind))
			assert.False(t, failed.Faulted(api.KindQuota))
			assert.False(t, skipped.Faulted())
		})
	}
}

func TestAdminsAreUnknownOnlyWithTheMembersOfAnAdminTeam(t *testing.T) {
	for team, want := range map[string]bool{"owners": true, "devs": false} {
		assert.Equal(t, want, observed(model.Unknown{item.Scope(api.KindMember, team): noAnswer}).AdminsUnknown(), team)
	}
}

func TestWhatIsAssumedOfTheInventory(t *testing.T) {
	managed := inventory.New()
	for _, key := range []item.Key{item.Repository("api"), item.Member("devs", "bob"), item.Member("ops", "bob"), item.Grant("web", alice), item.Grant("web", devs)} {
		managed.Items[key] = inventory.Record{}
	}
	for name, c := range map[string]struct {
		unknown model.Unknown
		assumed func(*model.Observed)
	}{
		"nothing that was read":    {model.Unknown{item.Application(""): noAnswer}, func(*model.Observed) {}},
		"nothing that was skipped": {model.Unknown{model.GrantsOf(devs): nil}, func(*model.Observed) {}},
		"a member": {model.Unknown{item.Scope(api.KindMember, "devs"): noAnswer}, func(o *model.Observed) {
			o.Teams["devs"].Members["bob"] = model.Membership{Joined: true}
		}},
		"a grant, without a role": {model.Unknown{model.GrantsOf(devs): noAnswer}, func(o *model.Observed) { o.Repositories["web"].Grants[devs] = "" }},
		"a repository with images, and no role in place of one that was read": {model.Unknown{model.RepositoryList: noAnswer}, func(o *model.Observed) {
			o.Repositories["web"].Grants[devs] = ""
			o.Repositories["api"] = &model.Repository{Repository: quayclient.Repository{Name: "api", HasTags: true}, Grants: map[item.Grantee]api.Role{}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := observed(c.unknown), observed(maps.Clone(c.unknown))
			got.Assume(managed)
			c.assumed(want)
			assert.Equal(t, want, got)
		})
	}
}
