package quayclient

import (
	"context"
	"maps"
	"slices"
	"strings"
)

const (
	userPermissionsRoute = repoRoute + "/permissions/user/"
	teamPermissionsRoute = repoRoute + "/permissions/team/"
)

// Permission is one grant on a repository.
type Permission struct {
	// Name is a team, a person, or a robot as "org+name".
	Name string `json:"name"`
	// Role is "read", "write" or "admin".
	Role    string `json:"role"`
	IsRobot bool   `json:"is_robot"`
}

type permissionsReply struct {
	Permissions map[string]Permission `json:"permissions"`
}

func (r permissionsReply) complete() bool {
	for _, permission := range r.Permissions {
		if permission.Name == "" || permission.Role == "" {
			return false
		}
	}
	return r.Permissions != nil
}

func (c *Client) listPermissions(ctx context.Context, r request) ([]Permission, error) {
	got, err := fetch[permissionsReply](ctx, c, r)
	return slices.SortedFunc(maps.Values(got.Permissions), func(a, b Permission) int { return strings.Compare(a.Name, b.Name) }), err
}

type roleBody struct {
	Role string `json:"role"`
}

// ListRepositoryUserPermissions lists the grants to people and robots, by name. A missing repository has none.
func (c *Client) ListRepositoryUserPermissions(ctx context.Context, org, repo string) ([]Permission, error) {
	return c.listPermissions(ctx, get(userPermissionsRoute, org, repo))
}

// ListRepositoryTeamPermissions lists the grants to teams, by name. A missing repository has none.
func (c *Client) ListRepositoryTeamPermissions(ctx context.Context, org, repo string) ([]Permission, error) {
	return c.listPermissions(ctx, get(teamPermissionsRoute, org, repo))
}

// SetUserPermission gives a person, or a robot as "org+name", a role on a repository.
func (c *Client) SetUserPermission(ctx context.Context, org, repo, user, role string) error {
	return c.write(ctx, put(userPermissionsRoute+"{user}", org, repo, user).withBody(roleBody{role}))
}

// SetTeamPermission gives a team a role on a repository.
func (c *Client) SetTeamPermission(ctx context.Context, org, repo, team, role string) error {
	return c.write(ctx, put(teamPermissionsRoute+"{team}", org, repo, team).withBody(roleBody{role}))
}

// DeleteUserPermission revokes the grant of a person, or of a robot as "org+name".
func (c *Client) DeleteUserPermission(ctx context.Context, org, repo, user string) error {
	return c.write(ctx, del(userPermissionsRoute+"{user}", org, repo, user))
}

// DeleteTeamPermission revokes a team's grant.
func (c *Client) DeleteTeamPermission(ctx context.Context, org, repo, team string) error {
	return c.write(ctx, del(teamPermissionsRoute+"{team}", org, repo, team))
}

// RepositoryRole is one grant of a team or robot. The grant on a deleted repository stays for a while,
// with a UUID for the repository's name.
type RepositoryRole struct {
	Repository string
	Role       string
}

type repositoryRoleReply struct {
	Repository named  `json:"repository"`
	Role       string `json:"role"`
}

func (r repositoryRoleReply) complete() bool { return r.Repository.complete() && r.Role != "" }

func (c *Client) listRepositoryRoles(ctx context.Context, r request) ([]RepositoryRole, error) {
	got, err := fetchList[repositoryRoleReply](ctx, c, r, "permissions")
	return convert(got, func(item repositoryRoleReply) RepositoryRole {
		return RepositoryRole{Repository: item.Repository.Name, Role: item.Role}
	}), err
}
