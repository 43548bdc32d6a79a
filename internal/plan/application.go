package plan

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) applications() {
	namesakes := item.GroupBy(p.Observed.Applications, func(have quayclient.Application) string { return have.Name })
	for _, want := range p.Desired.QuayApplications {
		p.application(want, namesakes[want.Name])
	}
	for name, all := range namesakes {
		key := item.Application(name)
		record, managed := p.Inventory.Items[key]
		if p.declared[key] {
			record, managed = p.Intent.Items[key], true
		}
		for _, have := range all {
			switch {
			// Without a client id, the operator stopped right after creating it.
			case !managed || have.ClientID != record.ClientID && (record.ClientID != "" || len(all) > 1):
				// Not even Remove takes it: that cannot be undone, and the operator's own token may come from it.
				p.report(key, "")
			case !p.declared[key]:
				p.remove(proposal{Change: action.Change{Key: key}, on: removal.LeftSpec}, action.Call1((*quay).DeleteApplication, have.ClientID))
			}
		}
	}
}

func (p *planner) application(want api.Application, namesakes []quayclient.Application) {
	key := item.Application(want.Name)
	if len(namesakes) == 0 && p.removals.CutShort(want.Name) {
		p.withhold(key, awaitsApproval)
		return
	}
	p.declare(key)
	settle := func(app quayclient.Application) (quayclient.Application, differences) {
		var changed differences
		manage(&changed, "description", &app.Description, want.Description)
		manage(&changed, "applicationUri", &app.ApplicationURI, want.ApplicationURI)
		manage(&changed, "redirectUri", &app.RedirectURI, want.RedirectURI)
		manage(&changed, "avatarEmail", &app.AvatarEmail, want.AvatarEmail)
		app.ClientSecret = ""
		return app, changed
	}
	if len(namesakes) == 0 {
		app, _ := settle(quayclient.Application{Name: want.Name})
		p.Intent.Edit(key, func(r *inventory.Record) { r.ClientID = "" })
		p.change(action.Change{Verb: item.Add, Key: key, Stage: action.StagePrincipals}, action.CreateApplication(app))
		return
	}
	at := slices.IndexFunc(namesakes, func(have quayclient.Application) bool { return have.ClientID == p.Inventory.Items[key].ClientID })
	if at < 0 {
		at = max(0, slices.IndexFunc(namesakes, func(have quayclient.Application) bool {
			_, changed := settle(have)
			return len(changed) == 0
		}))
	}
	app, changed := settle(namesakes[at])
	p.Intent.Edit(key, func(r *inventory.Record) { r.ClientID = app.ClientID })
	p.known.Applications[want.Name] = namesakes[at]
	if len(changed) > 0 {
		p.change(action.Change{Verb: item.Update, Key: key, Detail: changed.String(), Stage: action.StagePrincipals}, action.Call1((*quay).UpdateApplication, app))
	}
}
