package v1alpha1

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// GranteeType says what kind of thing a grant is for.
// +kubebuilder:validation:Enum=user;team;robot
type GranteeType string

// The kinds of grantee.
const (
	GranteeUser  GranteeType = "user"
	GranteeTeam  GranteeType = "team"
	GranteeRobot GranteeType = "robot"
)

// Role is what a grantee may do with a repository.
// +kubebuilder:validation:Enum=read;write;admin
type Role string

// The roles on a repository.
const (
	RoleRead  Role = "read"
	RoleWrite Role = "write"
	RoleAdmin Role = "admin"
)

// Permission grants a role on a repository.
type Permission struct {
	// The user, team or robot. A robot may also be given as "<organization>+<name>" with type user.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name or e-mail address, without spaces or commas; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$`
	Name string `json:"name"`

	// The default is user. It must be given if the name is also that of a robot or team.
	// +optional
	Type GranteeType `json:"type,omitempty"`

	// The default is read.
	// +optional
	Role Role `json:"role,omitempty"`

	Expiry `json:",inline"`
}

// DefaultPermission is a grant that Quay copies onto each new repository.
type DefaultPermission struct {
	Permission `json:",inline"`

	// Limits the grant to repositories that this user creates. A user with the name of a robot or team is written "user/<name>".
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name or e-mail address, without spaces or commas ^|^((user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)?$`
	Creator string `json:"creator,omitempty"`
}

// RepositoryPermission is a rule that grants a role on many repositories, whether they are declared or created by a push.
// It only raises a role, and a repository's own perms win over it.
type RepositoryPermission struct {
	Permission `json:",inline"`

	// Limits the rule to the repositories that match this glob, such as "release-*", or one of several, with commas.
	// "*" also matches "/". The default is every repository.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`a glob that is not blank, such as release-* ^|\S`
	Repositories string `json:"repositories,omitempty"`
}

// permission fills in the defaults and gives robots their type and short name.
func (c *canonicalizer) permission(grant *Permission, path *field.Path) {
	c.items++
	c.expiry(grant.Expiry, path)
	grant.Type, grant.Role = cmp.Or(grant.Type, GranteeUser), cmp.Or(grant.Role, RoleRead)
	switch {
	case grant.Type == GranteeTeam && grant.Name == MarkerTeam:
		c.refuse(path.Child("name"), "team %q holds the operator's ownership marker", MarkerTeam)
	case grant.Type == GranteeTeam:
		c.name(grant.Name, path.Child("name"))
	case grant.Type == GranteeRobot || IsRobot(grant.Name):
		grant.Type, grant.Name = GranteeRobot, c.robotName(grant.Name, path.Child("name"))
	}
}

func (c *canonicalizer) defaultPermission(grant *DefaultPermission, path *field.Path) {
	c.permission(&grant.Permission, path)
	c.unique("default permission with creator "+grant.Creator+" of "+string(grant.Type), grant.Name, path)
}

func (c *canonicalizer) repositoryPermission(rule *RepositoryPermission, path *field.Path) {
	c.permission(&rule.Permission, path)
	rule.Repositories = c.repositoryGlobs(rule.Repositories, path.Child("repositories"))
}

// repositoryGlobs returns them sorted, with commas between them.
func (c *canonicalizer) repositoryGlobs(written string, path *field.Path) string {
	globs := c.globs([]string{strings.ToLower(cmp.Or(written, "*"))}, false, path)
	for _, glob := range globs {
		if !spelling.ValidGlob(glob) {
			c.refuse(path, `%q has a faulty class; write one such as [a-c0-9], with any "-" only inside a range`, glob)
		}
	}
	return strings.Join(slices.Sorted(slices.Values(globs)), ",")
}
