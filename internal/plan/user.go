package plan

import (
	"context"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// users never removes one: a user that leaves the spec is only forgotten.
func (p *planner) users() {
	for _, user := range p.Desired.QuayUsers {
		key, password := item.User(user.Username), item.Scope(api.KindPassword, user.Username)
		have, exists := p.Observed.Users[user.Username]
		_, hasPassword := p.Desired.WriteOnly[password]
		refusal, unreadable := p.Observed.Unreadable[key]
		switch {
		case unreadable:
			p.retain(key)
			p.retain(password)
			p.raise(key, refusal)
			continue
		case !exists && p.Observed.Config.HasDirectory():
			p.raise(key, problem.Stall(api.ReasonUnsupported, "Quay creates users only with AUTHENTICATION_TYPE Database, and this one has %s",
				p.Observed.Config.AuthenticationType).Advise("drop it from quayUsers"))
			continue
		case !exists:
			p.adding[key] = true
			p.change(action.Change{Verb: item.Add, Key: key, Stage: action.StagePrincipals}, func(ctx context.Context, run *action.Run) error {
				return run.Quay.CreateUser(ctx, user.Username, user.Email)
			})
		case !model.ManagesUser(p.Desired, user.Username, p.Inventory):
			if user.Email != "" || hasPassword {
				p.warn(key, "it was not created by this resource, so its e-mail and password are left as they are")
			}
			continue
		case user.Email != "" && user.Email != have.Email:
			p.change(action.Change{Verb: item.Update, Key: key, Detail: "e-mail " + user.Email, Stage: action.StagePrincipals}, action.UpdateUser(user.Username, quayclient.UserUpdate{Email: user.Email}))
		}
		p.declare(key)
		if !exists || !p.Inventory.Has(key) {
			p.Intent.Edit(key, func(r *inventory.Record) { r.Adopted = exists })
		}
		if hasPassword {
			p.password(password)
		}
	}
}

func (p *planner) password(key item.Key) {
	p.declare(key)
	if value, ok := p.writeOnly(key); ok && (p.adding[key.Root()] || p.unsent(key, value)) {
		change := action.Change{Verb: item.Update, Key: key, Stage: action.StageMembers, Needs: p.created(key.Root()), Routine: true}
		p.sends(p.change(change, action.UpdateUser(key.Of, quayclient.UserUpdate{Password: value.Value})), value)
	}
}

// denies reports whether the plan passes a grantee over. Taking away what a denied user has needs no plan.
func (p *planner) denies(grantee item.Grantee) bool {
	return p.Desired.Denied.Bars(grantee, p.Observed.Self)
}

func (p *planner) warnOfDeniedNames() {
	for _, name := range p.Desired.NamedButDenied() {
		if name != p.Observed.Self {
			p.warn(item.User(name), "a spec names this user, who is in the connection's deniedUsers and gets no access")
		}
	}
}
