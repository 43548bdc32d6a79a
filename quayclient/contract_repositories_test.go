package quayclient

import (
	"context"
	"slices"
)

var repositoryContracts = []contract{
	{
		name: "ListRepositories",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.ListRepositories(ctx, "o", ListOptions{LastModified: true})
		},
		script: []exchange{{"GET /api/v1/repository?last_modified=true&namespace=o", "", recorded("repositories", 11)}},
		want:   []Repository{{Name: "app", Description: "still editable", Public: true, State: "READ_ONLY"}},
	},
	{
		name: "ListRepositories follows pages",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.ListRepositories(ctx, "o", ListOptions{LastModified: true})
		},
		script: []exchange{
			{"GET /api/v1/repository?last_modified=true&namespace=o", "", literal(200, `{"next_page": "a+b=",
				"repositories": [{"namespace": "o", "name": "full", "is_public": false, "last_modified": 1700000000, "quota_report": {"quota_bytes": 5}}]}`)},
			{"GET /api/v1/repository?last_modified=true&namespace=o&next_page=a%2Bb%3D", "", recorded("repositories", 11)},
		},
		want: []Repository{
			{Name: "full", HasTags: true, LastPush: 1700000000, Bytes: 5},
			{Name: "app", Description: "still editable", Public: true, State: "READ_ONLY", page: "a+b="},
		},
	},
	{
		name:   "GetRepository",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.GetRepository(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app?includeTags=false", "", recorded("repositories", 10)}},
		want:   Repository{Name: "app", Description: "still editable", Public: true, State: "READ_ONLY"},
	},
	{
		name: "CreateRepository",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.CreateRepository(ctx, "o", "app", "", false)
		},
		script: []exchange{
			{"POST /api/v1/repository", `{"namespace": "o", "repository": "app", "visibility": "private", "description": ""}`, recorded("repositories", 1)},
		},
	},
	{
		name: "SetRepositoryDescription",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetRepositoryDescription(ctx, "o", "app", "")
		},
		script: []exchange{{"PUT /api/v1/repository/o/app", `{"description": ""}`, recorded("repositories", 6)}},
	},
	{
		name: "SetRepositoryVisibility",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetRepositoryVisibility(ctx, "o", "app", true)
		},
		script: []exchange{{"POST /api/v1/repository/o/app/changevisibility", `{"visibility": "public"}`, recorded("repositories", 7)}},
	},
	{
		name:   "HasRestorableTags of an empty repository with a nested name",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.HasRestorableTags(ctx, "o", "app/web") },
		script: []exchange{{"GET /api/v1/repository/o/app/web/tag/?limit=1", "", recorded("tags", 5)}},
		want:   false,
	},
	{
		name:   "HasRestorableTags of a public repository does not show that the token is dead",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.HasRestorableTags(ctx, "o", "open") },
		script: []exchange{{"GET /api/v1/repository/o/open/tag/?limit=1", "", recorded("tags", 8)}},
		want:   false,
	},
	{
		name:   "DeleteRepository with a nested name",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteRepository(ctx, "o", "app/web") },
		script: []exchange{{"DELETE /api/v1/repository/o/app/web", "", recorded("repositories", 14)}},
	},
	{
		name: "ListRepositoryUserPermissions",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.ListRepositoryUserPermissions(ctx, "o", "app")
		},
		script: []exchange{{"GET /api/v1/repository/o/app/permissions/user/", "", recorded("permissions", 18)}},
		want:   []Permission{{Name: "bob", Role: "read"}, {Name: "o+ci", Role: "write", IsRobot: true}},
	},
	{
		name: "ListRepositoryTeamPermissions",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.ListRepositoryTeamPermissions(ctx, "o", "app")
		},
		script: []exchange{{"GET /api/v1/repository/o/app/permissions/team/", "", recorded("permissions", 17)}},
		want:   []Permission{{Name: "devs", Role: "write"}},
	},
	{
		name: "SetUserPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetUserPermission(ctx, "o", "app", "o+ci", "write")
		},
		script: []exchange{{"PUT /api/v1/repository/o/app/permissions/user/o+ci", `{"role": "write"}`, recorded("permissions", 10)}},
	},
	{
		name: "SetTeamPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetTeamPermission(ctx, "o", "app", "devs", "read")
		},
		script: []exchange{{"PUT /api/v1/repository/o/app/permissions/team/devs", `{"role": "read"}`, recorded("permissions", 8)}},
	},
	{
		name: "DeleteUserPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteUserPermission(ctx, "o", "app", "admin")
		},
		script: []exchange{{"DELETE /api/v1/repository/o/app/permissions/user/admin", "", recorded("permissions", 6)}},
	},
	{
		name: "DeleteTeamPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteTeamPermission(ctx, "o", "app", "devs")
		},
		script: []exchange{{"DELETE /api/v1/repository/o/app/permissions/team/devs", "", recorded("permissions", 6)}},
	},
	{
		name:   "ListDefaultPermissions",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListDefaultPermissions(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/prototypes", "", recorded("default-permissions", 6)}},
		want:   slices.Repeat([]DefaultPermission{{ID: anyString, Kind: "team", Name: "devs", Role: "read"}}, 2),
	},
	{
		name: "CreateDefaultPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateDefaultPermission(ctx, "o", DefaultPermission{Kind: "team", Name: "devs", Role: "read"})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/prototypes", `{"role": "read", "delegate": {"kind": "team", "name": "devs"}}`, recorded("default-permissions", 4)},
		},
		want: anyString,
	},
	{
		name: "CreateDefaultPermission for one creator",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateDefaultPermission(ctx, "o", DefaultPermission{Kind: "user", Name: "bob", Role: "admin", Creator: "alice"})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/prototypes", `{"role": "admin", "delegate": {"kind": "user", "name": "bob"}, "activating_user": {"name": "alice"}}`, recorded("default-permissions", 13)},
		},
		want: anyString,
	},
	{
		name: "SetDefaultPermissionRole",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.SetDefaultPermissionRole(ctx, "o", "id", "write")
		},
		script: []exchange{{"PUT /api/v1/organization/o/prototypes/id", `{"role": "write"}`, recorded("default-permissions", 9)}},
	},
	{
		name: "DeleteDefaultPermission",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteDefaultPermission(ctx, "o", "id")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/prototypes/id", "", recorded("default-permissions", 7)}},
	},
	{
		name:   "ListApplications",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListApplications(ctx, "o") },
		script: []exchange{{"GET /api/v1/organization/o/applications", "", recorded("applications", 6)}},
		want: []Application{{
			ClientID: anyString, ClientSecret: anyString, Name: "My App", Description: "d",
			ApplicationURI: "https://example.com", RedirectURI: "https://example.com/cb", AvatarEmail: "a@example.com",
		}},
	},
	{
		name: "CreateApplication",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateApplication(ctx, "o", Application{Name: "My App"})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/applications", `{"name": "My App", "description": "", "application_uri": "", "redirect_uri": ""}`, recorded("applications", 2)},
		},
		want: Application{ClientID: anyString, ClientSecret: anyString, Name: "My App"},
	},
	{
		name: "UpdateApplication does not send the secret",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.UpdateApplication(ctx, "o", Application{ClientID: "id", ClientSecret: "s", Name: "My App"})
		},
		script: []exchange{
			{"PUT /api/v1/organization/o/applications/id", `{"name": "My App", "description": "", "application_uri": "", "redirect_uri": ""}`, recorded("applications", 11)},
		},
	},
	{
		name:   "DeleteApplication",
		call:   func(ctx context.Context, c *Client) (any, error) { return nil, c.DeleteApplication(ctx, "o", "id") },
		script: []exchange{{"DELETE /api/v1/organization/o/applications/id", "", recorded("applications", 4)}},
	},
	{
		name:   "ListPrunePolicies of an organization",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListPrunePolicies(ctx, "o", "") },
		script: []exchange{{"GET /api/v1/organization/o/autoprunepolicy/", "", recorded("auto-prune", 1)}},
		want:   []PrunePolicy{},
	},
	{
		name:   "ListPrunePolicies of a repository",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListPrunePolicies(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/autoprunepolicy/", "", recorded("repository-auto-prune", 6)}},
		want:   []PrunePolicy{{anyString, PruneByTagCount, "10", "", true}, {anyString, PruneByAge, "168h", "^pr-", false}},
	},
	{
		name: "CreatePrunePolicy sends a count as a number",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreatePrunePolicy(ctx, "o", "", PrunePolicy{Method: PruneByTagCount, Value: "10", TagPatternMatches: true})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/autoprunepolicy/", `{"method": "number_of_tags", "value": 10, "tagPatternMatches": true}`, recorded("auto-prune", 2)},
		},
		want: anyString,
	},
	{
		name: "CreatePrunePolicy by age",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreatePrunePolicy(ctx, "o", "app", PrunePolicy{Method: PruneByAge, Value: "7d", TagPattern: "^v"})
		},
		script: []exchange{
			{"POST /api/v1/repository/o/app/autoprunepolicy/", `{"method": "creation_date", "value": "7d", "tagPattern": "^v", "tagPatternMatches": false}`, recorded("repository-auto-prune", 5)},
		},
		want: anyString,
	},
	{
		name: "DeletePrunePolicy",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeletePrunePolicy(ctx, "o", "app", "id")
		},
		script: []exchange{{"DELETE /api/v1/repository/o/app/autoprunepolicy/id", "", recorded("auto-prune", 25)}},
	},
	{
		name:   "ListImmutabilityPolicies",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.ListImmutabilityPolicies(ctx, "o", "app") },
		script: []exchange{{"GET /api/v1/repository/o/app/immutabilitypolicy/", "", recorded("immutability", 22)}},
		want:   []ImmutabilityPolicy{{anyString, "release-.*", false}},
	},
	{
		name: "CreateImmutabilityPolicy",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CreateImmutabilityPolicy(ctx, "o", "", ImmutabilityPolicy{TagPattern: "v.*", TagPatternMatches: true})
		},
		script: []exchange{
			{"POST /api/v1/organization/o/immutabilitypolicy/", `{"tagPattern": "v.*", "tagPatternMatches": true}`, recorded("immutability", 2)},
		},
		want: anyString,
	},
	{
		name: "DeleteImmutabilityPolicy",
		call: func(ctx context.Context, c *Client) (any, error) {
			return nil, c.DeleteImmutabilityPolicy(ctx, "o", "", "id")
		},
		script: []exchange{{"DELETE /api/v1/organization/o/immutabilitypolicy/id", "", recorded("immutability", 13)}},
	},
}
