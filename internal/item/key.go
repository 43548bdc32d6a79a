// Package item names the things in an organization, and has the table of their kinds.
package item

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Key identifies an item: one thing in an organization.
type Key struct {
	Kind api.ItemKind
	// Of names the user, robot, team or repository that it belongs to; empty for the organization.
	Of   string
	Name string
}

// User identifies a user.
func User(name string) Key { return Key{Kind: api.KindUser, Name: name} }

// Robot identifies a robot by its short name.
func Robot(name string) Key { return Key{Kind: api.KindRobot, Name: name} }

// Team identifies a team.
func Team(name string) Key { return Key{Kind: api.KindTeam, Name: name} }

// Repository identifies a repository.
func Repository(name string) Key { return Key{Kind: api.KindRepository, Name: name} }

// Application identifies an application. Names are not unique in Quay, so its record holds its client id.
func Application(name string) Key { return Key{Kind: api.KindApplication, Name: name} }

// Member identifies a member of a team.
func Member(team, username string) Key { return Key{api.KindMember, team, username} }

// Grant identifies a grant on a repository.
func Grant(repo string, grantee Grantee) Key { return Key{api.KindGrant, repo, grantee.String()} }

// Notification identifies a notification by its title, in a repository or, if parent is empty, in the organization.
func Notification(parent, title string) Key { return Key{api.KindNotification, parent, title} }

// Scope identifies all items of one kind that belong to one parent.
func Scope(kind api.ItemKind, of string) Key { return Key{Kind: kind, Of: of} }

// Root returns the user, robot, team or repository that an item belongs to, or else the item itself.
func (k Key) Root() Key {
	if k.Of == "" {
		return k
	}
	return Key{Kind: KindOf(k).Parent, Name: k.Of}
}

// String reads as, for example, `member "alice" of team "devs"`.
func (k Key) String() string { return k.Stored() }

// Stored is the spelling in the annotations of Secrets and in the digests of approvals, so it never changes.
func (k Key) Stored() string {
	text := string(k.Kind)
	if k.Name != "" {
		text += fmt.Sprintf(" %q", k.Name)
	}
	if k.Of != "" {
		text += " of " + k.Root().Stored()
	}
	return text
}

// Compare orders keys by kind, parent and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Of, other.Of), cmp.Compare(k.Name, other.Name))
}

// IsSecret reports whether an item is a delivered Secret.
func (k Key) IsSecret() bool { return k.Kind == KindPullSecret || k.Kind == KindClientSecret }

// InCluster reports whether an item is in Kubernetes, and not in Quay.
func (k Key) InCluster() bool { return k.IsSecret() || k.Kind == KindLink }

// Digest tells texts apart. It hides only a text that cannot be guessed, such as a token.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// GroupBy sorts items into lists by a key, and keeps their order.
func GroupBy[K comparable, T any](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}
