package quayclient

import "context"

const prototypesRoute = orgRoute + "/prototypes"

// DefaultPermission is a grant that Quay copies onto each new repository. Quay's API calls it a prototype.
type DefaultPermission struct {
	// ID is chosen by Quay.
	ID string
	// Kind is "team", or "user" for people and robots.
	Kind string
	// Name is a team, a person, or a robot as "org+name".
	Name string
	Role string
	// Creator limits it to the repositories that this user creates.
	Creator string
}

type prototype struct {
	ID       string `json:"id,omitempty"`
	Role     string `json:"role"`
	Delegate struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"delegate"`
	Creator named `json:"activating_user,omitzero"`
}

func (p prototype) complete() bool {
	return p.ID != "" && p.Role != "" && p.Delegate.Kind != "" && p.Delegate.Name != ""
}

func (p prototype) permission() DefaultPermission {
	return DefaultPermission{ID: p.ID, Kind: p.Delegate.Kind, Name: p.Delegate.Name, Role: p.Role, Creator: p.Creator.Name}
}

// ListDefaultPermissions lists an organization's default permissions.
func (c *Client) ListDefaultPermissions(ctx context.Context, org string) ([]DefaultPermission, error) {
	got, err := fetchList[prototype](ctx, c, get(prototypesRoute, org), "prototypes")
	return convert(got, prototype.permission), err
}

// CreateDefaultPermission adds a default permission and returns its ID. A repeat makes a duplicate.
func (c *Client) CreateDefaultPermission(ctx context.Context, org string, permission DefaultPermission) (string, error) {
	body := prototype{Role: permission.Role, Creator: named{permission.Creator}}
	body.Delegate.Kind, body.Delegate.Name = permission.Kind, permission.Name
	got, err := fetch[prototype](ctx, c, post(prototypesRoute, org).withBody(body))
	return got.ID, err
}

// SetDefaultPermissionRole changes the role, which is all that can change.
func (c *Client) SetDefaultPermissionRole(ctx context.Context, org, id, role string) error {
	return c.write(ctx, put(prototypesRoute+"/{id}", org, id).withBody(roleBody{role}))
}

// DeleteDefaultPermission deletes a default permission. The grants that it made stay.
func (c *Client) DeleteDefaultPermission(ctx context.Context, org, id string) error {
	return c.write(ctx, del(prototypesRoute+"/{id}", org, id))
}
