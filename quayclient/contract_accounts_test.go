package quayclient

import (
	"context"
	"time"
)

type robotList struct {
	own     []Robot
	foreign []string
}

var accountContracts = []contract{
	{
		name: "CurrentUser",
		call: func(ctx context.Context, c *Client) (any, error) { return c.CurrentUser(ctx) },
		script: []exchange{
			{"GET /api/v1/user/", "", literal(200, `{"anonymous": false, "username": "admin", "super_user": true,
				"organizations": [{"name": "o", "is_org_admin": true}, {"name": "p", "is_org_admin": false}]}`)},
		},
		want: Identity{Username: "admin", SuperUser: true, Organizations: []Membership{{"o", true}, {"p", false}}},
	},
	{
		name:   "Prove",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.Prove(ctx) },
		script: []exchange{{"GET /api/v1/user/robots?limit=1&token=false", "", recorded("identity", 0)}},
	},
	{
		name:   "IsCalled",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.IsCalled(ctx, "admin") },
		script: []exchange{{"GET /api/v1/organization/admin/robots?limit=1&token=false", "", recorded("identity", 2)}},
		want:   true,
	},
	{
		name:   "IsCalled with a former name",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.IsCalled(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/robots?limit=1&token=false", "", recorded("identity", 4)}},
		want:   false,
	},
	{
		name: "GetConfig",
		call: func(ctx context.Context, c *Client) (any, error) { return c.GetConfig(ctx) },
		script: []exchange{
			{"GET /config", "", literal(200, `{"version_number": "Quay v3.18.0", "registry_state": "normal", "features": {"AUTO_PRUNE": true, "MAILING": false, "ODD": null},
				"config": {"AUTHENTICATION_TYPE": "LDAP", "SERVER_HOSTNAME": "quay.example:8443", "TAG_EXPIRATION_OPTIONS": ["0s", "2w"]}}`)},
		},
		want: Config{
			Version: "3.18.0", Features: map[string]bool{"AUTO_PRUNE": true, "MAILING": false, "ODD": false},
			AuthenticationType: "LDAP", TagExpirationOptions: []string{"0s", "2w"}, ServerHostname: "quay.example:8443",
		},
	},
	{
		name:   "GetOrganization",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetOrganization(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o", "", recorded("permissions", 28)}},
		want: Organization{Name: "o", IsAdmin: true, Email: "a@example.com", TagExpirationSeconds: 1209600, Teams: []Team{
			{Name: "devs", Role: "member", RepoCount: 1}, {Name: "owners", Role: "admin", MemberCount: 1},
		}},
	},
	{
		name:   "GetOrganization with a dead token",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetOrganization(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o", "", recorded("auth", 5)}},
		want:   Organization{Name: "o"},
	},
	{
		name: "CreateOrganization",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateOrganization(ctx, "o", "a@example.com")
		},
		script: []exchange{{"POST /api/v1/organization/", `{"name": "o", "email": "a@example.com"}`, recorded("organizations", 0)}},
	},
	{
		name:   "CreateOrganization without an e-mail address",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.CreateOrganization(ctx, "o", "") },
		script: []exchange{{"POST /api/v1/organization/", `{"name": "o"}`, recorded("auth", 0)}},
	},
	{
		name: "UpdateOrganization",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateOrganization(ctx, "o", OrganizationUpdate{TagExpirationSeconds: new(int64(0))})
		},
		script: []exchange{{"PUT /api/v1/organization/o", `{"tag_expiration_s": 0}`, recorded("organizations", 22)}},
	},
	{
		name:   "DeleteOrganization",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteOrganization(ctx, "o") },
		script: []exchange{{"DELETE /api/v1/organization/o", "", recorded("organizations", 28)}},
	},
	{
		name:   "ListMembers",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListMembers(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/members", "", recorded("permissions", 27)}},
		want:   []Member{{Name: "admin", Teams: []string{"owners"}, Repositories: []string{"app"}}},
	},
	{
		name:   "ListCollaborators",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListCollaborators(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/collaborators", "", recorded("permissions", 24)}},
		want:   []Member{{Name: "bob", Repositories: []string{"app"}}},
	},
	{
		name: "PutTeam clears a description",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.PutTeam(ctx, "o", "devs", "member", new(""))
		},
		script: []exchange{{"PUT /api/v1/organization/o/team/devs", `{"role": "member", "description": ""}`, recorded("teams", 1)}},
	},
	{
		name: "PutTeam keeps a description",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.PutTeam(ctx, "o", "devs", "creator", nil)
		},
		script: []exchange{{"PUT /api/v1/organization/o/team/devs", `{"role": "creator"}`, recorded("teams", 2)}},
	},
	{
		name:   "DeleteTeam",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteTeam(ctx, "o", "devs") },
		script: []exchange{{"DELETE /api/v1/organization/o/team/devs", "", recorded("teams", 26)}},
	},
	{
		name:   "GetTeamMembers",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetTeamMembers(ctx, "o", "devs") },
		script: []exchange{{"GET /api/v1/organization/o/team/devs/members?includePending=true", "", recorded("teams", 15)}},
		want:   TeamMembers{Members: []TeamMember{{Name: "alice"}}},
	},
	{
		name:   "GetTeamMembers with invitations",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetTeamMembers(ctx, "o", "devs") },
		script: []exchange{{"GET /api/v1/organization/o/team/devs/members?includePending=true", "", recorded("invitations", 15)}},
		want:   TeamMembers{Members: []TeamMember{{Name: "admin"}, {Name: "bob", Invited: true}}, InvitedAddresses: []string{"Eve+ci@example.test", "alice@example.test"}},
	},
	{
		name:   "GetTeamMembers with a group",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetTeamMembers(ctx, "o", "devs") },
		script: []exchange{{"GET /api/v1/organization/o/team/devs/members?includePending=true", "", recorded("team-sync-ldap", 13)}},
		want:   TeamMembers{Members: []TeamMember{{Name: "alice"}}, Sync: &TeamSync{GroupDN: "cn=devs,ou=groups"}, BaseDN: "dc=example,dc=test"},
	},
	{
		name: "InviteAddress",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.InviteAddress(ctx, "o", "devs", "Eve+ci@example.test")
		},
		script: []exchange{{"PUT /api/v1/organization/o/team/devs/invite/Eve+ci@example.test", "", recorded("invitations", 5)}},
	},
	{
		name: "WithdrawInvitation",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.WithdrawInvitation(ctx, "o", "devs", "Eve+ci@example.test")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/team/devs/invite/Eve+ci@example.test", "", recorded("invitations", 13)}},
	},
	{
		name:   "AddTeamMember",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.AddTeamMember(ctx, "o", "devs", "o+ci") },
		script: []exchange{{"PUT /api/v1/organization/o/team/devs/members/o+ci", "", recorded("robots", 15)}},
		want:   false,
	},
	{
		name:   "AddTeamMember only invites",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.AddTeamMember(ctx, "o", "devs", "bob") },
		script: []exchange{{"PUT /api/v1/organization/o/team/devs/members/bob", "", recorded("invitations", 2)}},
		want:   true,
	},
	{
		name: "RemoveTeamMember escapes the name",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.RemoveTeamMember(ctx, "o", "devs", "a b?#%2F{x}")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/team/devs/members/a%20b%3F%23%252F%7Bx%7D", "", recorded("permissions", 25)}},
	},
	{
		name: "RemoveOrganizationMember",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.RemoveOrganizationMember(ctx, "o", "alice")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/members/alice", "", recorded("teams", 28)}},
	},
	{
		name:   "ListTeamPermissions",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListTeamPermissions(ctx, "o", "devs") },
		script: []exchange{{"GET /api/v1/organization/o/team/devs/permissions", "", recorded("permissions", 22)}},
		want:   []RepositoryRole{{"app", "write"}},
	},
	{
		name: "SyncTeam",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SyncTeam(ctx, "o", "devs", TeamSync{GroupDN: "cn=devs,ou=groups"})
		},
		script: []exchange{{"POST /api/v1/organization/o/team/devs/syncing", `{"group_dn": "cn=devs,ou=groups"}`, recorded("team-sync-ldap", 8)}},
	},
	{
		name:   "UnsyncTeam",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.UnsyncTeam(ctx, "o", "devs") },
		script: []exchange{{"DELETE /api/v1/organization/o/team/devs/syncing", "", recorded("team-sync", 8)}},
	},
	{
		name: "ListRobots",
		call: func(ctx context.Context, c *Client) (any, error) {
			robots, foreign, err := c.ListRobots(ctx, "o")
			return robotList{robots, foreign}, err
		},
		script: []exchange{{"GET /api/v1/organization/o/robots?permissions=true&token=true", "", recorded("robots", 17)}},
		want:   robotList{own: []Robot{{Name: "ci", Description: "first", Teams: []string{"devs"}, Repositories: []string{"app"}}}},
	},
	{
		name: "ListRobots sets foreign robots apart",
		call: func(ctx context.Context, c *Client) (any, error) {
			robots, foreign, err := c.ListRobots(ctx, "o_x")
			return robotList{robots, foreign}, err
		},
		script: []exchange{
			{"GET /api/v1/organization/o_x/robots?permissions=true&token=true", "", literal(200, `{"robots": [{"name": "o-x+bot", "teams": [], "repositories": []},
				{"name": "o_x+ci", "token": "t", "created": "Tue, 03 Mar 2026 04:05:06 -0000", "teams": [], "repositories": []}]}`)},
		},
		want: robotList{foreign: []string{"o-x+bot"}, own: []Robot{
			{Name: "ci", Token: "t", Created: time.Date(2026, 3, 3, 4, 5, 6, 0, time.UTC), Teams: []string{}, Repositories: []string{}},
		}},
	},
	{
		name:   "GetRobot",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRobot(ctx, "o", "ci") },
		script: []exchange{{"GET /api/v1/organization/o/robots/ci", "", recorded("robots", 3)}},
		want:   Robot{Name: "ci", Description: "first", Token: anyString, Metadata: map[string]string{"owner": "x", "n": "[1, 2]"}},
	},
	{
		name:   "GetRobot with metadata that is no object",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRobot(ctx, "o", "ci") },
		script: []exchange{{"GET /api/v1/organization/o/robots/ci", "", literal(200, `{"name": "o+ci", "token": "t", "unstructured_metadata": [1]}`)}},
		want:   Robot{Name: "ci", Token: "t"},
	},
	{
		name: "CreateRobot",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateRobot(ctx, "o", "ci", "d", map[string]string{"k": "v"})
		},
		script: []exchange{
			{"PUT /api/v1/organization/o/robots/ci", `{"description": "d", "unstructured_metadata": {"k": "v"}}`, recorded("robots", 24)},
		},
		want: Robot{Name: "ci", Token: anyString},
	},
	{
		name:   "DeleteRobot",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteRobot(ctx, "o", "ci") },
		script: []exchange{{"DELETE /api/v1/organization/o/robots/ci", "", recorded("robots", 20)}},
	},
	{
		name:   "RegenerateRobotToken",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.RegenerateRobotToken(ctx, "o", "ci") },
		script: []exchange{{"POST /api/v1/organization/o/robots/ci/regenerate", "", recorded("robots", 10)}},
		want:   Robot{Name: "ci", Description: "first", Token: anyString},
	},
	{
		name:   "ListRobotPermissions",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListRobotPermissions(ctx, "o", "ci") },
		script: []exchange{{"GET /api/v1/organization/o/robots/ci/permissions", "", recorded("robots", 18)}},
		want:   []RepositoryRole{{"app", "write"}},
	},
	{
		name:   "GetRobotFederations",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRobotFederations(ctx, "o", "ci") },
		script: []exchange{{"GET /api/v1/organization/o/robots/ci/federation", "", recorded("robot-federation", 13)}},
		want:   []Federation{{testURL + "/issuer/", " c "}},
	},
	{
		name: "SetRobotFederations",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetRobotFederations(ctx, "o", "ci", []Federation{{"https://i", "s"}})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/robots/ci/federation", `[{"issuer": "https://i", "subject": "s"}]`, recorded("robot-federation", 16)},
		},
	},
	{
		name: "SetRobotFederations to none",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetRobotFederations(ctx, "o", "ci", nil)
		},
		script: []exchange{{"POST /api/v1/organization/o/robots/ci/federation", `[]`, recorded("robot-federation", 15)}},
	},
	{
		name:   "UserExists",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.UserExists(ctx, "u") },
		script: []exchange{{"GET /api/v1/users/u", "", recorded("users", 2)}},
		want:   true,
	},
	{
		name:   "UserExists for a free name",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.UserExists(ctx, "u") },
		script: []exchange{{"GET /api/v1/users/u", "", recorded("users", 3)}},
		want:   false,
	},
	{
		name:   "GetUser",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetUser(ctx, "u") },
		script: []exchange{{"GET /api/v1/superuser/users/u", "", recorded("users", 1)}},
		want:   User{Username: "u", Email: "u@example.com", Enabled: true},
	},
	{
		name: "CreateFirstUser",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateFirstUser(ctx, "admin", "admin@example.com", "first-password")
		},
		script: []exchange{
			{"POST /api/v1/user/initialize", `{"username": "admin", "email": "admin@example.com", "password": "first-password"}`, recorded("first-user", 4)},
		},
	},
	{
		name:   "CreateUser",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.CreateUser(ctx, "u", "u@example.com") },
		script: []exchange{{"POST /api/v1/superuser/users/", `{"username": "u", "email": "u@example.com"}`, recorded("users", 0)}},
	},
	{
		name: "UpdateUser",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateUser(ctx, "u", UserUpdate{Password: "long-enough"})
		},
		script: []exchange{{"PUT /api/v1/superuser/users/u", `{"password": "long-enough"}`, recorded("users", 11)}},
	},
	{
		name:   "DeleteUser",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteUser(ctx, "u") },
		script: []exchange{{"DELETE /api/v1/superuser/users/u", "", recorded("users", 23)}},
	},
	{
		name: "SearchUsers",
		call: func(ctx context.Context, c *Client) (any, error) { return c.SearchUsers(ctx, "user9") },
		script: []exchange{
			{"GET /api/v1/entities/user9", "", recorded("directory-users", 10)},
		},
		want: []Entity{
			{"user9", "user", "", Avatar{"a605cffa2aea96711fa8f9b5a9e5ee087f6b9e7280649c48eeb2330c0d633c4a"}},
			{"user911", EntityExternal, "user911@example.test", Avatar{"6becd22885f1a79e6860de5e5b40c76aab1cf506c4ba1365a47fc36fc063aade"}},
		},
	},
	{
		name:   "LinkUser",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.LinkUser(ctx, "erin.smith") },
		script: []exchange{{"POST /api/v1/entities/link/erin.smith", "", recorded("directory-users", 11)}},
		want:   "erin_smith",
	},
}
