package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateUser creates an account.
	CreateUser struct {
		op
		Name, Email string
	}
	// UpdateUser sets an account's e-mail or password.
	UpdateUser struct {
		op
		Name   string
		Update quayclient.UserUpdate
	}
)

// DatabaseAuthentication is the only kind under which Quay has no directory and accounts can be created.
const DatabaseAuthentication = "Database"

// ManagesUser reports whether an existing user's e-mail and password are this resource's to set.
func (d *Desired) ManagesUser(name string, inventory Inventory) bool {
	record, has := inventory.Items[UserKey(name)]
	return d.AdoptUsers || has && (record.Note != takenOn || !d.OwnUsersOnly)
}

// takenOn is the note of a user that existed before the spec named it.
const takenOn = "adopted"

// users never removes one: a user that leaves the spec is only forgotten.
func (p *planner) users() {
	for _, user := range p.Desired.QuayUsers {
		key, password := UserKey(user.Username), Scope(api.KindPassword, user.Username)
		have, exists := p.Observed.Users[user.Username]
		_, hasPassword := p.Desired.WriteOnly[password]
		problem, unreadable := p.Observed.Unreadable[key]
		switch {
		case unreadable:
			p.retain(key)
			p.retain(password)
			p.raise(key, &problem)
			continue
		case !exists && p.Observed.Config.AuthenticationType != DatabaseAuthentication:
			p.problem(key, api.ReasonUnsupported, "Quay creates users only with AUTHENTICATION_TYPE Database, and this one has %s; drop it from quayUsers",
				p.Observed.Config.AuthenticationType)
			continue
		case !exists:
			p.adding[key] = true
			p.change(Change{Verb: Add, Key: key, Op: CreateUser{Name: user.Username, Email: user.Email}, Stage: StagePrincipals})
		case !p.Desired.ManagesUser(user.Username, p.Inventory):
			if user.Email != "" || hasPassword {
				p.warn(key, "it was not created by this resource, so its e-mail and password are left as they are")
			}
			continue
		case user.Email != "" && user.Email != have.Email:
			update := quayclient.UserUpdate{Email: user.Email}
			p.change(Change{Verb: Update, Key: key, Detail: "e-mail " + user.Email, Op: UpdateUser{Name: user.Username, Update: update}, Stage: StagePrincipals})
		}
		if p.declare(key); !exists {
			p.Intent.Note(key, "")
		} else if !p.Inventory.Has(key) {
			p.Intent.Note(key, takenOn)
		}
		if hasPassword {
			p.password(password)
		}
	}
}

func (p *planner) password(key Key) {
	p.declare(key)
	if value, ok := p.writeOnly(key); ok && (p.adding[key.Item()] || p.unsent(key, value)) {
		p.sends(p.change(Change{
			Verb: Update, Key: key, Op: UpdateUser{Name: key.Of, Update: quayclient.UserUpdate{Password: value.Value}},
			Stage: StageMembers, Needs: p.created(key.Item()), Routine: true,
		}), value)
	}
}
