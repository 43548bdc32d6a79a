package plan

import (
	"context"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ValueSource says where a spec keeps a secret value. The zero value stands for none.
type ValueSource struct {
	// Literal is the value, if it stands in the spec itself.
	Literal string
	// Secret names the Secret that holds it otherwise. Without a Key, the value is a username and password.
	Secret api.SecretKeyReference
	// Valid checks the value under a Key, and Rule says what it demands.
	Valid func(string) bool
	Rule  string
	// Registry is where a username and password are for, as [scheme://]host[/path]. It picks the entry of a pull Secret.
	Registry string
}

func credentialsIn(secret *api.LocalReference, registry string) ValueSource {
	return ValueSource{Secret: api.SecretKeyReference{LocalReference: ptr.Deref(secret, api.LocalReference{})}, Registry: registry}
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

// putBack restores something whose credentials Quay does not show. It gets the spec's, unless they are new ones for another registry.
func (p *planner) putBack(key Key, value WriteOnly, sameRegistry bool, add func(quayclient.RegistryCredentials) Op) Op {
	if p.unsent(key, value) && !sameRegistry {
		value = WriteOnly{}
	}
	return func(ctx context.Context, run *Run) error {
		err := add(value.credentials())(ctx, run)
		if err == nil {
			run.Update(func(o *Outcome) { o.Inventory.Note(key, value.Fingerprint) })
		}
		return err
	}
}

func (w WriteOnly) credentials() quayclient.RegistryCredentials {
	return quayclient.RegistryCredentials{Username: w.Username, Password: w.Value}
}
