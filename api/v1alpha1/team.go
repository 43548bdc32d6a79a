package v1alpha1

import "k8s.io/apimachinery/pkg/util/validation/field"

// TeamRole is what a team may do in its organization.
// +kubebuilder:validation:Enum=member;creator;admin
type TeamRole string

// The roles of a team.
const (
	TeamMember  TeamRole = "member"
	TeamCreator TeamRole = "creator"
	TeamAdmin   TeamRole = "admin"
)

// Team is a group of users and robots.
type Team struct {
	// The team's name.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$`
	// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || self != 'managed-by-kubernetes'",optionalOldSelf=true,message="this team holds the operator's ownership marker"
	Name string `json:"name"`

	TeamSettings `json:",inline"`
}

// TeamSettings is all of a team but its name.
type TeamSettings struct {
	// A creator may create repositories, and an admin may do anything. A team is created as member, and becomes one again when its role is dropped.
	// +optional
	Role TeamRole `json:"role,omitempty"`

	// A description, in Markdown.
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	Description *string `json:"description,omitempty"`

	// Users, and robots as "<organization>+<name>". A user with the name of a robot or team is written "user/<name>". With LDAP, a user may be named as the directory does. A given list is exact, and [] empties the team.
	// When it is omitted, only members that the spec had added are removed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	// +kubebuilder:validation:items:MinLength=2
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`one name or e-mail address, without spaces or commas; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+[a-z0-9]+([._-][a-z0-9]+)*|(user/)?([A-Za-z0-9._@'-]|[^\x00-\x7f])+)$`
	Members []string `json:"members,omitzero"`

	// Adds people whom the cluster knows to members, and makes that list exact.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	MembersFrom []MemberSource `json:"membersFrom,omitempty"`

	// Takes the team's users from a directory group; members may then list only robots.
	// +optional
	Sync *TeamSync `json:"sync,omitempty"`

	// Its roles on the organization's repositories.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	Access []Access `json:"access,omitempty"`

	Expiry `json:",inline"`
}

// MemberSource names people in the cluster.
// +kubebuilder:validation:XValidation:rule="has(self.role) != has(self.group)",message="exactly one of role and group is required"
type MemberSource struct {
	// The users and groups that a RoleBinding in this resource's namespace binds to the role of this name, such as edit.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Role string `json:"role,omitempty"`
	// An OpenShift Group.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Group string `json:"group,omitempty"`
}

// TeamSync names a group in the registry's directory.
// +kubebuilder:validation:XValidation:rule="has(self.groupDN) != has(self.groupName)",message="exactly one of groupDN and groupName is required"
type TeamSync struct {
	// An LDAP group, relative to the base DN, such as "cn=devs,ou=groups".
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	GroupDN string `json:"groupDN,omitempty"`
	// An OIDC group. Setting it removes the team's users until they next sign in.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	GroupName string `json:"groupName,omitempty"`
}

func (c *canonicalizer) team(team *Team, path *field.Path) {
	c.items += 1 + len(team.Members)
	c.unique("team", team.Name, path.Child("name"))
	c.name(team.Name, path.Child("name"))
	c.access(team.Access, path.Child("access"))
	c.expiry(team.Expiry, path)
	if team.Name == MarkerTeam {
		c.refuse(path.Child("name"), "team %q holds the operator's ownership marker", MarkerTeam)
	}
	if team.Sync != nil && len(team.MembersFrom) > 0 {
		c.refuse(path.Child("membersFrom"), "a team with sync takes its users from the directory; drop one of the two")
	}
	for i, member := range team.Members {
		if team.Sync != nil && !IsRobot(member) {
			c.refuse(path.Child("members").Index(i), "%q is a user, and a team with sync takes its users from the directory", member)
		}
	}
}
