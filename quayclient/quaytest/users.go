package quaytest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"
)

type user struct {
	name string
	// person is the name that a directory has for the user.
	person string
	// placeholder is the UUID that a missing e-mail address reads as.
	email, placeholder string
	password           string
	generatedPassword  bool
	token              string

	superuser, disabled, unverified, cameByBrowser bool

	wrongPasswords    int
	lastWrongPassword time.Time

	// home holds the user's own repositories.
	home *organization
}

const (
	namePattern   = `^([a-z0-9]+(?:[._-][a-z0-9]+)*)$`
	maxNameLength = 255
	kindUser      = "user"
	kindTeam      = "team"
)

var (
	validName  = regexp.MustCompile(namePattern)
	validEmail = regexp.MustCompile(`^[^@]+@[^@]+\.[^@]+`)
)

// nameFault says what is wrong with the name of a user, organization, team or robot, or nothing.
func nameFault(name, noun string) string {
	switch {
	case !validName.MatchString(name):
		return "Namespace must match expression " + namePattern
	case len(name) < 2 || len(name) > maxNameLength:
		return fmt.Sprintf("%s must be between 2 and %d characters in length", noun, maxNameLength)
	default:
		return ""
	}
}

func (q *Quay) addUser(name, email string) *user {
	u := &user{name: name, placeholder: q.uuid(), password: q.secret(32), generatedPassword: true}
	q.users[name] = u
	q.setEmail(u, email)
	return u
}

// seedUser gives a person an account with a known password and a token.
func (q *Quay) seedUser(name, person string) *user {
	u := q.addUser(name, mailOf(person))
	u.password, u.generatedPassword = Password(name), false
	u.token = q.issueToken(u, allScopes)
	u.person, q.accounts[person] = person, u
	return u
}

func (q *Quay) issueToken(u *user, scopes []string) string {
	secret := q.secret(40)
	q.tokens[secret] = &token{user: u, scopes: scopes}
	return secret
}

func (q *Quay) setEmail(u *user, email string) {
	delete(q.userEmails, u.email)
	if u.email = email; email != "" {
		q.userEmails[email] = u
	}
}

// emailTaken reports whether an address is in use. From 3.18, only users' addresses count.
func (q *Quay) emailTaken(email string) bool {
	return email != "" && (q.userEmails[email] != nil || !q.since(18) && q.orgEmails[email] > 0)
}

// isAccount reports whether a user, or a robot under its full name, exists.
func (q *Quay) isAccount(name string) bool { return q.users[name] != nil || q.robotNamed(name) != nil }

func userRoutes() []route {
	const users = api + "/superuser/users/"
	guard := all(freshLogin, superuser)
	existing := all(guard, func(c *call) *reply { return found(c.users[c.params["user"]] != nil) })
	return append(behind(featureSuperusers,
		onJSON(post, users, guard, createUser),
		on(get, users+"{user}", existing, func(c *call) *reply { return ok(c.userView(c.users[c.params["user"]])) }),
		onJSON(put, users+"{user}", existing, updateUser),
		on(del, users+"{user}", existing, deleteUser),
	),
		onJSON(post, firstUserPath, anyone, createFirstUser),
		on(get, api+"/user/", anyone, getCurrentUser),
		on(get, api+"/users/{user}", anyone, getPublicUser),
	)
}

type publicUserView struct {
	Anonymous bool   `json:"anonymous"`
	Username  string `json:"username"`
}

func getPublicUser(c *call) *reply {
	if c.users[c.params["user"]] == nil {
		return noSuchURL()
	}
	return ok(publicUserView{Username: c.params["user"]})
}

type currentUserView struct {
	publicUserView
	Email         string           `json:"email,omitempty"`
	Organizations []membershipView `json:"organizations"`
	SuperUser     bool             `json:"super_user,omitempty"`
	ReadsAll      bool             `json:"global_readonly_super_user,omitempty"`
	IsMe          bool             `json:"is_me,omitempty"`
}

type membershipView struct {
	Name          string `json:"name"`
	CanCreateRepo bool   `json:"can_create_repo"`
	Public        bool   `json:"public"`
	IsOrgAdmin    *bool  `json:"is_org_admin,omitempty"`
}

func getCurrentUser(c *call) *reply {
	if !c.may(ScopeUserRead, ScopeUserAdmin) {
		refusal := unauthenticated()
		if p, isProblem := refusal.body.(*problem); isProblem {
			p.SessionRequired = new(false)
		}
		return refusal
	}
	view := currentUserView{publicUserView: publicUserView{Username: c.user.name}, Organizations: []membershipView{}, SuperUser: c.isSuperuser()}
	if view.IsMe, view.ReadsAll = c.may(ScopeUserAdmin), c.isReadOnlySuperuser(); view.IsMe {
		view.Email = cmp.Or(c.user.email, c.user.placeholder)
	}
	for _, name := range sortedKeys(c.mentions[c.user.name]) {
		org := c.orgs[name]
		if org == nil || org.levelOf(c.user.name) == outsider {
			continue
		}
		membership := membershipView{Name: name, CanCreateRepo: c.orgLevel(org) >= creator}
		if c.may(ScopeUserAdmin) {
			membership.IsOrgAdmin = new(c.orgLevel(org) == administrator)
		}
		view.Organizations = append(view.Organizations, membership)
	}
	return ok(view)
}

type userView struct {
	Kind              string `json:"kind"`
	Name              string `json:"name"`
	Username          string `json:"username"`
	Email             string `json:"email"`
	Verified          bool   `json:"verified"`
	SuperUser         bool   `json:"super_user"`
	ReadOnlySuperUser *bool  `json:"global_readonly_super_user,omitempty"`
	Enabled           bool   `json:"enabled"`
	EncryptedPassword string `json:"encrypted_password,omitempty"`
	quotaSummary
}

func (q *Quay) userView(u *user) userView {
	view := userView{
		Kind: kindUser, Name: u.name, Username: u.name, Email: cmp.Or(u.email, u.placeholder),
		Verified: !u.unverified, SuperUser: u.superuser, Enabled: !u.disabled, quotaSummary: q.quotaSummary(nil, nil),
	}
	if q.since(18) {
		view.ReadOnlySuperUser = new(false)
	}
	return view
}

type newUserRequest struct {
	Username string `json:"username" required:"true"`
	Email    string `json:"email"`
}

type newUserView struct {
	Username          string  `json:"username"`
	Email             *string `json:"email"`
	Password          string  `json:"password"`
	EncryptedPassword string  `json:"encrypted_password"`
}

func createUser(c *call, in newUserRequest) *reply {
	switch fault := nameFault(in.Username, "Namespace"); {
	case c.options.Authentication != Database:
		return invalid("Cannot create a user in a non-database auth system")
	case fault != "":
		return dataError("Invalid namespace %s: %s", in.Username, fault)
	case c.has(featureMailing) && !validEmail.MatchString(in.Email):
		return dataError("Invalid email address: %s", cmp.Or(in.Email, "None"))
	case c.users[in.Username] != nil:
		return dataError("Username has already been taken by user cannot be reused: %s", in.Username)
	case c.orgs[in.Username] != nil:
		return dataError("Username has already been taken by an organization and cannot be reused: %s", in.Username)
	case slices.Contains(c.reserved, in.Username):
		return dataError(nameReserved)
	case c.emailTaken(in.Email) && c.since(18):
		return dataError(`duplicate key value violates unique constraint "user_email_unique_non_org"`)
	case c.emailTaken(in.Email):
		return dataError("Email has already been used: %s", in.Email)
	}
	u := c.addUser(in.Username, in.Email)
	u.unverified = c.has(featureMailing)
	return ok(newUserView{Username: u.name, Email: nullIfEmpty(u.email), Password: u.password, EncryptedPassword: c.secret(64)})
}

type userUpdate struct {
	Password *string `json:"password"`
	Email    *string `json:"email"`
	Enabled  *bool   `json:"enabled"`
}

func updateUser(c *call, in userUpdate) *reply {
	u := c.users[c.params["user"]]
	if u.superuser {
		return invalid("Cannot update a superuser")
	}
	if in.Password != nil {
		if c.options.Authentication != Database {
			return invalid("Cannot change password in non-database auth")
		}
		if !validPassword(*in.Password) {
			return dataError(invalidPassword)
		}
		u.password, u.generatedPassword, u.wrongPasswords = *in.Password, false, 0
		c.endSessions(u)
	}
	if in.Email != nil {
		if c.options.Authentication != Database {
			return invalid("Cannot change e-mail in non-database auth")
		}
		if *in.Email != u.email && c.emailTaken(*in.Email) {
			return dataError("E-mail address already used")
		}
		c.setEmail(u, *in.Email)
		u.unverified = false
	}
	view := c.userView(u) // Quay reports "enabled" as it was before the change.
	u.disabled = !valueOr(in.Enabled, !u.disabled)
	if in.Password != nil {
		view.EncryptedPassword = c.secret(64)
	}
	return ok(view)
}

func deleteUser(c *call) *reply {
	u := c.users[c.params["user"]]
	if u.superuser {
		return invalid("Cannot delete a superuser")
	}
	if !u.disabled {
		c.forget(u.name)
		c.setEmail(u, "")
		delete(c.users, u.name)
		delete(c.accounts, u.person)
	}
	return noContent()
}
