package plan

import "github.com/conclusionxforce/quay-config-operator/quayclient"

// unconfirmed is the note of a write-only value while it is being sent. After a crash it matches no
// fingerprint, so the value is sent again, even if the spec has gone back to the previous one.
const unconfirmed = "unconfirmed"

// writeOnly returns the secret value of an item, or raises the problem that keeps it from being read.
func (p *planner) writeOnly(key Key) (WriteOnly, bool) {
	value := p.Desired.WriteOnly[key]
	if value.Problem != nil {
		p.raise(key, value.Problem)
	}
	return value, value.Problem == nil
}

// unsent reports whether Quay may hold another value than this one.
func (p *planner) unsent(key Key, value WriteOnly) bool {
	return p.Inventory.Items[key].Note != value.Fingerprint
}

// sends makes a change remember the value that it carries.
func (p *planner) sends(c *Change, value WriteOnly) {
	if value.Fingerprint != "" || p.unsent(c.Key, value) {
		p.Intent.Note(c.Key, unconfirmed)
		c.Note = &value.Fingerprint
	}
}

func (w WriteOnly) credentials() quayclient.RegistryCredentials {
	return quayclient.RegistryCredentials{Username: w.Username, Password: w.Value}
}
