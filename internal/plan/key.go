package plan

import (
	"cmp"
	"fmt"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Key identifies an item: one thing in an organization.
type Key struct {
	Kind api.ItemKind
	// Of names the user, robot, team or repository that it belongs to; empty for the organization.
	Of   string
	Name string
}

// UserKey identifies a user.
func UserKey(name string) Key { return Key{Kind: api.KindUser, Name: name} }

// RobotKey identifies a robot by its short name.
func RobotKey(name string) Key { return Key{Kind: api.KindRobot, Name: name} }

// TeamKey identifies a team.
func TeamKey(name string) Key { return Key{Kind: api.KindTeam, Name: name} }

// RepositoryKey identifies a repository.
func RepositoryKey(name string) Key { return Key{Kind: api.KindRepository, Name: name} }

// Scope identifies all items of one kind that belong to one parent.
func Scope(kind api.ItemKind, of string) Key { return Key{Kind: kind, Of: of} }

// Root returns the user, robot, team or repository that an item belongs to, or else the item itself.
func (k Key) Root() Key {
	if k.Of == "" {
		return k
	}
	return Key{Kind: kindOf(k).parent, Name: k.Of}
}

// String reads as, for example, `member "alice" of team "devs"`.
func (k Key) String() string {
	text := string(k.Kind)
	if k.Name != "" {
		text += fmt.Sprintf(" %q", k.Name)
	}
	if k.Of != "" {
		text += " of " + k.Root().String()
	}
	return text
}

// Compare orders keys by kind, parent and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Of, other.Of), cmp.Compare(k.Name, other.Name))
}

// Grantee is a user, a team, or a robot by its short name.
type Grantee struct {
	Type api.GranteeType
	Name string
}

// GranteeOf returns the user or robot that Quay knows by a username.
func GranteeOf(org, username string) Grantee {
	if short, ours := strings.CutPrefix(username, org+"+"); ours {
		return Grantee{api.GranteeRobot, short}
	}
	return Grantee{api.GranteeUser, username}
}

// QuayName returns the name that Quay knows the grantee by.
func (g Grantee) QuayName(org string) string {
	if g.Type == api.GranteeRobot {
		return api.RobotUsername(org, g.Name)
	}
	return g.Name
}

func (g Grantee) String() string { return string(g.Type) + "/" + g.Name }

func parseGrantee(text string) Grantee {
	granteeType, name, _ := strings.Cut(text, "/")
	return Grantee{api.GranteeType(granteeType), name}
}

func (g Grantee) key() Key { return Key{Kind: api.ItemKind(g.Type), Name: g.Name} }

// GroupBy sorts items into lists by a key, and keeps their order.
func GroupBy[K comparable, T any](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		groups[key(item)] = append(groups[key(item)], item)
	}
	return groups
}
