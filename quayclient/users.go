package quayclient

import (
	"context"
	"errors"
)

const (
	publicUserRoute = "/api/v1/users/{user}"
	firstUserRoute  = "/api/v1/user/initialize"
	superUsersRoute = "/api/v1/superuser/users/"
)

// User is a person's account.
type User struct {
	Username string `json:"username"`
	// Email reads as a UUID if none was given.
	Email     string `json:"email"`
	Enabled   bool   `json:"enabled"`
	SuperUser bool   `json:"super_user"`
}

func (u User) complete() bool { return u.Username != "" }

// UserExists reports whether a person has this name. It needs no superuser.
func (c *Client) UserExists(ctx context.Context, username string) (bool, error) {
	_, err := fetch[User](ctx, c, get(publicUserRoute, username))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// GetUser reads an account, as a superuser.
func (c *Client) GetUser(ctx context.Context, username string) (User, error) {
	return fetch[User](ctx, c, get(superUsersRoute+"{user}", username))
}

// CreateUser creates an account, as a superuser, with a random password that UpdateUser can replace.
// email may be empty.
func (c *Client) CreateUser(ctx context.Context, username, email string) error {
	_, err := fetch[User](ctx, c, post(superUsersRoute).withBody(struct {
		Username string `json:"username"`
		Email    string `json:"email,omitempty"`
	}{username, email}))
	return err
}

// CreateFirstUser creates the first account of a Quay that has none, and needs no credentials. Without
// FEATURE_USER_INITIALIZE the error is ErrNoRoute. email may be empty, unless Quay sends mail.
// If it may have worked, a session that was refused signs in again at its next request.
func (c *Client) CreateFirstUser(ctx context.Context, username, email, password string) error {
	r := post(firstUserRoute).withBody(struct {
		Username string `json:"username"`
		Email    string `json:"email,omitempty"`
		Password string `json:"password"`
	}{username, email, password}, password)
	r.anonymous = true
	_, err := fetch[User](ctx, c, r)
	if c.session != nil && (err == nil || errors.Is(err, ErrUnavailable)) {
		c.session.forgetRefusal()
	}
	return err
}

// UserUpdate holds what to change in an account. An empty field is left as it is.
type UserUpdate struct {
	Email    string `json:"email,omitempty"`
	Password string `json:"password,omitempty"`
}

// UpdateUser changes an account, as a superuser. A new password ends the user's sessions.
func (c *Client) UpdateUser(ctx context.Context, username string, update UserUpdate) error {
	return c.write(ctx, put(superUsersRoute+"{user}", username).withBody(update, update.Password))
}

// DeleteUser deletes an account, as a superuser. For a disabled one, Quay reports success and does nothing.
func (c *Client) DeleteUser(ctx context.Context, username string) error {
	return c.write(ctx, del(superUsersRoute+"{user}", username))
}

// EntityExternal is the Kind of a person whom the directory knows, and who has no account among the same results.
const EntityExternal = "external"

// Entity is a result of SearchUsers.
type Entity struct {
	Name string `json:"name"`
	// Kind is "user" or EntityExternal.
	Kind string `json:"kind"`
	// Email is given only for EntityExternal.
	Email string `json:"title"`
	// Avatar is the same for a person and for that person's account, if the directory has an e-mail address.
	Avatar Avatar `json:"avatar"`
}

// Avatar stands for an e-mail address without telling it.
type Avatar struct {
	Hash string `json:"hash"`
}

func (e Entity) complete() bool { return e.Name != "" && e.Kind != "" }

// SearchUsers finds up to ten of Quay's users, and ten of its directory's, whose names start with prefix.
// In LDAP, e-mail addresses match too.
func (c *Client) SearchUsers(ctx context.Context, prefix string) ([]Entity, error) {
	return fetchList[Entity](ctx, c, get("/api/v1/entities/{prefix}", prefix), "results")
}

type linkReply struct {
	Entity named `json:"entity"`
}

func (r linkReply) complete() bool { return r.Entity.complete() }

// LinkUser gives a directory user an account and returns its name, which differs from the directory's if
// that is taken, or has other characters than a-z, 0-9, "-" and "_". A repeat returns the same account.
// LDAP finds the person by name or by e-mail address. Without a directory the error is ErrNoRoute.
func (c *Client) LinkUser(ctx context.Context, username string) (string, error) {
	got, err := fetch[linkReply](ctx, c, post("/api/v1/entities/link/{user}", username))
	return got.Entity.Name, err
}
