package quiet

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

var noon = time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)

func TestWhomARepairIsBlamedOn(t *testing.T) {
	type entry = quayclient.LogEntry
	repair := func(verb item.Verb, key item.Key) action.Change { return action.Change{Verb: verb, Key: key} }
	team := item.Grantee{Type: api.GranteeTeam, Name: "devs"}
	addTeam, private := repair(item.Add, item.Team("devs")), repair(item.Update, item.Scope(api.KindVisibility, "web"))
	deleted, policy := entry{Kind: "org_delete_team", Team: "devs"}, item.Key{Kind: api.KindPrunePolicy, Of: "web", Name: "keep 5"}
	organization := item.Key{Kind: api.KindOrganization, Name: "acme"}
	for name, c := range map[string]struct {
		repair action.Change
		// log is the newest first. An entry is bob's, unless it says otherwise.
		log  []entry
		want string
	}{
		"a deleted team":                {addTeam, []entry{{Kind: "org_delete_team", Team: "ops"}, {Kind: "push_repo"}, deleted}, "bob removed team devs"},
		"only the last word counts":     {addTeam, []entry{{Kind: "org_create_team", Team: "devs"}, deleted}, ""},
		"nothing about it":              {addTeam, nil, ""},
		"the operator's user, surely":   {addTeam, []entry{{Kind: "org_delete_team", Team: "devs", Performer: "admin"}}, "admin removed team devs"},
		"not what may be its own write": {repair(item.Update, item.Team("devs")), []entry{{Kind: "org_set_team_role", Team: "devs", Performer: "admin"}}, ""},
		"a robot":                       {repair(item.Remove, item.Robot("ci")), []entry{{Kind: "create_robot", Robot: "ci"}}, "bob added robot ci"},
		"a federation": {
			repair(item.Update, item.Scope(api.KindFederation, "ci")), []entry{{Kind: "delete_robot_federation", Robot: "ci"}}, "bob removed federation of robot ci",
		},
		"a member": {
			repair(item.Remove, item.Member("devs", "carol")), []entry{{Kind: "org_add_team_member", Team: "devs", User: "carol"}}, "bob added member carol of team devs",
		},
		"a sync": {repair(item.Add, item.Scope(api.KindTeamSync, "devs")), []entry{{Kind: "disable_team_sync", Team: "devs"}}, "bob removed sync of team devs"},
		"an application": {
			repair(item.Update, item.Application("portal")), []entry{{Kind: "update_application", Application: "portal"}}, "bob changed application portal",
		},
		"a repository": {repair(item.Add, item.Repository("web")), []entry{{Kind: "delete_repo", Repository: "web"}}, "bob removed repository web"},
		"a grant": {
			repair(item.Remove, item.Grant("web", team)), []entry{{Kind: "change_repo_permission", Repository: "web", Team: "devs"}}, "bob changed grant team/devs of repository web",
		},
		"a default for one creator": {
			repair(item.Add, item.DefaultPermission(team, "alice")), []entry{{Kind: "delete_prototype_permission", Team: "devs"}}, "bob removed default permission team/devs when created by alice",
		},
		"a policy, which has no name": {
			repair(item.Add, policy), []entry{{Kind: "update_repository_autoprune_policy", Repository: "web"}}, "bob changed prune policy of repository web",
		},
		"a visibility":                {private, []entry{{Kind: "change_repo_visibility", Repository: "web", Visibility: "public"}}, "bob changed visibility of repository web"},
		"not one that Quay lacks now": {private, []entry{{Kind: "change_repo_visibility", Repository: "web", Visibility: "private"}}, ""},
		"not a mirror's sync": {
			repair(item.Update, item.Scope(api.KindMirror, "web")), []entry{{Kind: "repo_mirror_config_changed", Repository: "web", Field: "sync_status"}}, "",
		},
		"the right setting": {
			repair(item.Update, organization), []entry{{Kind: "org_change_email", Performer: "carol"}, {Kind: "org_change_tag_expiration"}}, "bob changed organization acme",
		},
	} {
		t.Run(name, func(t *testing.T) {
			observed := model.NewObserved("admin", quayclient.Config{})
			observed.Repositories["web"] = &model.Repository{Repository: quayclient.Repository{Public: true}}
			var log []entry
			for _, logged := range c.log {
				logged.Performer, logged.Time = cmp.Or(logged.Performer, "bob"), noon
				log = append(log, logged)
			}
			var blamed string
			if edit, told := blame("acme", observed, &c.repair, log); told {
				blamed = strings.TrimSuffix(edit.String(), " at 2030-03-01 12:00:00")
			}
			assert.Equal(t, c.want, strings.ReplaceAll(blamed, `"`, ""))
		})
	}
}

func TestWhichChangesQuayLogs(t *testing.T) {
	for name, c := range map[string]struct {
		change action.Change
		logged bool
	}{
		"a team's removal":   {action.Change{Key: item.Team("devs"), Loss: item.LossAccess}, true},
		"a robot's deletion": {action.Change{Key: item.Robot("ci"), Loss: item.LossCredential}, true},
		"not keeping one":    {action.Change{Key: item.Robot("ci"), Loss: item.LossAccess}, false},
		"not a quota":        {action.Change{Key: item.Key{Kind: api.KindQuota}}, false},
	} {
		assert.Equal(t, c.logged, Logged(&c.change), name)
	}
}
