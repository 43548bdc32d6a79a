package item

import (
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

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

// GranteeIn returns whom a canonical permission is for.
func GranteeIn(grant api.Permission) Grantee { return Grantee{grant.Type, grant.Name} }

// QuayName returns the name that Quay knows the grantee by.
func (g Grantee) QuayName(org string) string {
	if g.Type == api.GranteeRobot {
		return api.RobotUsername(org, g.Name)
	}
	return g.Name
}

func (g Grantee) String() string { return string(g.Type) + "/" + g.Name }

// ParseGrantee undoes Grantee.String.
func ParseGrantee(text string) Grantee {
	granteeType, name, _ := strings.Cut(text, "/")
	return Grantee{api.GranteeType(granteeType), name}
}

// Key identifies the user, team or robot itself.
func (g Grantee) Key() Key { return Key{Kind: api.ItemKind(g.Type), Name: g.Name} }

// DefaultGrantee returns whom an observed default permission is for.
func DefaultGrantee(org string, permission quayclient.DefaultPermission) Grantee {
	if permission.Kind == string(api.GranteeTeam) {
		return Grantee{api.GranteeTeam, permission.Name}
	}
	return GranteeOf(org, permission.Name)
}

// GranteeAt returns that of a grant, a rule or a default permission, or the zero Grantee.
func GranteeAt(key Key) (grantee Grantee) {
	switch key.Kind {
	case api.KindGrant:
		grantee = ParseGrantee(key.Name)
	case api.KindRepositoryRule:
		grantee = GranteeIn(RuleIn(key).Permission)
	case api.KindDefaultPermission:
		grantee, _ = DefaultPermissionIn(key)
	}
	return grantee
}
