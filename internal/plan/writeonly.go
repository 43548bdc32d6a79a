package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ValueSource says where a spec keeps a secret value.
type ValueSource struct {
	Item Key
	// Literal is the value, if it stands in the spec itself.
	Literal string
	// Secret names the Secret that holds it otherwise. Without a SecretKey, the value is a username and password.
	Secret, SecretKey string
	// Valid checks the value of a SecretKey, and Rule says what it demands.
	Valid func(string) bool
	Rule  string
}

// ValueSources lists the secret values of contents, canonical or not.
func ValueSources(contents *api.Contents) (sources []ValueSource) {
	for _, kind := range kinds {
		if kind.values != nil {
			sources = append(sources, kind.values(contents)...)
		}
	}
	return sources
}

func credentialsIn(item Key, secret *api.LocalReference) []ValueSource {
	if secret == nil {
		return nil
	}
	return []ValueSource{{Item: item, Secret: secret.Name}}
}

// WriteOnly is a secret value that the spec holds or refers to.
type WriteOnly struct {
	Username, Value string
	// Fingerprint changes with the value, and gives no way to guess it.
	Fingerprint string
	// Problem is set when the value could not be read.
	Problem *problem.Problem
	// Unknown is set when it was not asked for, as in a preview. It is then taken to be unchanged.
	Unknown bool
}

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
	return !value.Unknown && p.Inventory.Items[key].Note != value.Fingerprint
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
