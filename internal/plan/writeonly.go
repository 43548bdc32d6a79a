package plan

import (
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// unconfirmed is the note of a write-only value while it is being sent. After a crash it matches no
// fingerprint, so the value is sent again, even if the spec has gone back to the previous one.
const unconfirmed = "unconfirmed"

// writeOnly returns the secret value of an item, or raises the problem that keeps it from being read.
func (p *planner) writeOnly(key item.Key) (model.WriteOnly, bool) {
	value := p.Desired.WriteOnly[key]
	if value.Problem != nil {
		p.raise(key, value.Problem)
	}
	return value, value.Problem == nil
}

// unsent reports whether Quay may hold another value than this one.
func (p *planner) unsent(key item.Key, value model.WriteOnly) bool {
	return !value.Unknown && p.Inventory.Items[key].Sent != value.Fingerprint
}

// sends makes a change remember the value that it carries.
func (p *planner) sends(c *action.Change, value model.WriteOnly) {
	if value.Fingerprint != "" || p.unsent(c.Key, value) {
		p.Intent.SetSent(c.Key, unconfirmed)
		c.Sent = &value.Fingerprint
	}
}

// putBack restores something whose credentials Quay does not show. It gets the spec's, unless they are new ones for another registry.
func (p *planner) putBack(key item.Key, value model.WriteOnly, sameRegistry bool, add func(quayclient.RegistryCredentials) action.Op) action.Op {
	if p.unsent(key, value) && !sameRegistry {
		value = model.WriteOnly{}
	}
	return add(value.Credentials()).Then(action.Note(func(o *action.Outcome) { o.Inventory.SetSent(key, value.Fingerprint) }))
}
