package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Visibility says who may pull from a repository.
// +kubebuilder:validation:Enum=public;private
type Visibility string

// The visibilities.
const (
	VisibilityPublic  Visibility = "public"
	VisibilityPrivate Visibility = "private"
)

// RepositoryState says who may push to a repository.
// +kubebuilder:validation:Enum=NORMAL;READ_ONLY;MIRROR
type RepositoryState string

// The states of a repository.
const (
	StateNormal   RepositoryState = "NORMAL"
	StateReadOnly RepositoryState = "READ_ONLY"
	StateMirror   RepositoryState = "MIRROR"
)

// Repository is an image repository.
type Repository struct {
	// The repository's name, which may have several parts, as in "tools/linter".
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`a name of a-z and 0-9, with dots, _, - or / inside, such as tools/linter ^|^[a-z0-9][._a-z0-9-]*(/[a-z0-9][._a-z0-9-]*)*$`
	// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !self.matches('/(tag|logs|aggregatelogs|mirror|build|trigger|tokens|notification|changestate|authorizedemail)$')",optionalOldSelf=true,message="Quay reads the end of this name as one of its own routes"
	// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !self.matches('/((autoprune|immutability)policy|permissions/(user|team))(/[^/]+)?$')",optionalOldSelf=true,message="Quay reads the end of this name as one of its own routes"
	// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !self.matches('/((tag|build|trigger|tokens|notification)/[^/]+|trigger/[^/]+/fields)$')",optionalOldSelf=true,message="Quay reads this name as an item of another repository"
	Name string `json:"name"`

	RepositorySettings `json:",inline"`
}

// RepositorySettings is all of a repository but its name.
// +kubebuilder:validation:XValidation:rule="!has(self.repoState) || !has(self.repo_state)",message="repoState and repo_state are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.autoPruneMethod) || !has(self.auto_prune_method)",message="autoPruneMethod and auto_prune_method are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.autoPruneValue) || !has(self.auto_prune_value)",message="autoPruneValue and auto_prune_value are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.mirror) || ((!has(self.repoState) || self.repoState.lowerAscii() == 'mirror') && (!has(self.repo_state) || self.repo_state.lowerAscii() == 'mirror'))",message="a repository with a mirror must have repoState MIRROR, or none"
type RepositorySettings struct {
	// A repository is created as private, and becomes so again when public is dropped.
	// +optional
	Visibility Visibility `json:"visibility,omitempty"`

	// A description, in Markdown.
	// +optional
	// +kubebuilder:validation:MaxLength=65535
	Description *string `json:"description,omitempty"`

	// READ_ONLY refuses all pushes, and MIRROR all but the mirror's.
	// +optional
	RepoState RepositoryState `json:"repoState,omitempty"`

	// Grants on the repository.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Perms []Permission `json:"perms,omitempty"`

	// Auto-prune policies. A given list is exact: [] removes all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Prune []PrunePolicy `json:"prune,omitzero"`

	// Immutability policies.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	Immutability []ImmutabilityPolicy `json:"immutability,omitempty"`

	// Notifications of the repository's events.
	// +optional
	// +listType=map
	// +listMapKey=title
	// +kubebuilder:validation:MaxItems=20
	Notifications []Notification `json:"notifications,omitempty"`

	// Copies tags from another registry. It implies repoState MIRROR and a write grant for its robot.
	// +optional
	Mirror *RepositoryMirror `json:"mirror,omitempty"`

	// With autoPruneValue, an older spelling of one prune entry. none removes all the repository's policies.
	// +optional
	// +kubebuilder:validation:Enum=tags;date;none
	AutoPruneMethod PruneMethod `json:"autoPruneMethod,omitempty"`
	// The value for autoPruneMethod.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`a number of tags above 0, such as 20, or an age with one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^( *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$`
	AutoPruneValue *PruneValue `json:"autoPruneValue,omitempty"`

	// The Ansible role's spelling of repoState.
	// +optional
	RoleRepoState RepositoryState `json:"repo_state,omitempty"`
	// The Ansible role's spelling of autoPruneMethod.
	// +optional
	// +kubebuilder:validation:Enum=tags;date;none
	RoleAutoPruneMethod PruneMethod `json:"auto_prune_method,omitempty"`
	// The Ansible role's spelling of autoPruneValue.
	// +optional
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`a number of tags above 0, such as 20, or an age with one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^( *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?)?$`
	RoleAutoPruneValue *PruneValue `json:"auto_prune_value,omitempty"`
}

func (c *canonicalizer) repository(repo *Repository, path *field.Path) {
	c.items++
	c.unique("repository", repo.Name, path.Child("name"))
	respell(&repo.RepoState, &repo.RoleRepoState)
	for i := range repo.Perms {
		grant := &repo.Perms[i]
		c.permission(grant, path.Child("perms").Index(i))
		c.unique("grant on "+repo.Name+" of "+string(grant.Type), grant.Name, path.Child("perms").Index(i))
	}
	c.prunePolicies(repo.Prune, path.Child("prune"))
	c.autoPrune(repo, path)
	c.immutabilityPolicies(repo.Immutability, path.Child("immutability"))
	c.notifications(repo.Notifications, path.Child("notifications"))
	if repo.Mirror != nil {
		c.repositoryMirror(repo.Mirror, path.Child("mirror"))
		repo.RepoState = StateMirror
		c.mirrorGrant(repo, path)
	}
}

func (c *canonicalizer) autoPrune(repo *Repository, path *field.Path) {
	respell(&repo.AutoPruneMethod, &repo.RoleAutoPruneMethod)
	respell(&repo.AutoPruneValue, &repo.RoleAutoPruneValue)
	method, value := repo.AutoPruneMethod, repo.AutoPruneValue
	repo.AutoPruneMethod, repo.AutoPruneValue = "", nil
	switch {
	case method == "" && value == nil:
	case method == "":
		c.refuse(path.Child("autoPruneMethod"), "is required with autoPruneValue")
	case method == PruneNone && len(repo.Prune) > 0:
		c.refuse(path.Child("autoPruneMethod"), "none removes all policies, but prune lists some")
	case method == PruneNone:
		repo.Prune = []PrunePolicy{}
	case value == nil:
		c.refuse(path.Child("autoPruneValue"), "is required with autoPruneMethod %s", method)
	default:
		policy := PrunePolicy{Method: method, Value: *value}
		c.prunePolicy(&policy, path, path.Child("autoPruneValue"))
		repo.Prune = append(repo.Prune, policy)
	}
}

// mirrorGrant declares the grant that Quay gives a mirror's robot, so that it is repaired and removed like any other.
func (c *canonicalizer) mirrorGrant(repo *Repository, path *field.Path) {
	i := slices.IndexFunc(repo.Perms, func(p Permission) bool { return p.Type == GranteeRobot && p.Name == repo.Mirror.Robot })
	if i < 0 {
		repo.Perms = append(repo.Perms, Permission{Name: repo.Mirror.Robot, Type: GranteeRobot, Role: RoleWrite})
	} else if repo.Perms[i].Role == RoleRead {
		c.refuse(path.Child("perms").Index(i).Child("role"), "robot %q pushes the mirror's images, so it needs write", repo.Mirror.Robot)
	}
}
