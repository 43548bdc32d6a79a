package v1alpha1

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// UserPrefix marks a member or a creator as a user, since those have no type.
const UserPrefix = "user/"

// BareName is a name that stands for a user only because nothing says otherwise.
// +kubebuilder:object:generate=false
type BareName struct {
	Name string
	Path *field.Path
	// The entry is at Index in the list of this Kind that belongs to the team or repository Of, or else to the organization.
	Kind  ItemKind
	Of    string
	Index int
	// IsCreator is set if it is not the name of the entry's grantee.
	IsCreator bool
}

// takeBareNames lists them, and drops UserPrefix from the others. It must come before the defaults are filled in.
func (d *Declaration) takeBareNames() (names []BareName) {
	untyped := func(name *string, at BareName) {
		var marked bool
		if *name, marked = strings.CutPrefix(*name, UserPrefix); !marked && *name != "" && !IsRobot(*name) {
			at.Name = *name
			names = append(names, at)
		}
	}
	grantee := func(grant *Permission, kind ItemKind, of string, index int, entry *field.Path) {
		if grant.Type == "" {
			untyped(&grant.Name, BareName{Path: entry.Child("name"), Kind: kind, Of: of, Index: index})
		}
	}
	for i, team := range d.QuayTeams {
		members := d.Path("quayTeams", i).Child("members")
		for j := range team.Members {
			untyped(&team.Members[j], BareName{Path: members.Index(j), Kind: KindMember, Of: team.Name, Index: j})
		}
	}
	for i := range d.QuayDefaultPerms {
		grant, path := &d.QuayDefaultPerms[i], d.Path("quayDefaultPerms", i)
		grantee(&grant.Permission, KindDefaultPermission, "", i, path)
		untyped(&grant.Creator, BareName{Path: path.Child("creator"), Kind: KindDefaultPermission, Index: i, IsCreator: true})
	}
	for i := range d.QuayRepositoryPerms {
		grantee(&d.QuayRepositoryPerms[i].Permission, KindRepositoryRule, "", i, d.Path("quayRepositoryPerms", i))
	}
	for i := range d.QuayRepositories {
		repo, perms := &d.QuayRepositories[i], d.Path("quayRepositories", i).Child("perms")
		for j := range repo.Perms {
			grantee(&repo.Perms[j], KindGrant, repo.Name, j, perms.Index(j))
		}
	}
	return names
}
