package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DeletionPolicy says what happens in Quay when a resource is deleted.
type DeletionPolicy string

// The deletion policies.
const (
	DeletionDelete        DeletionPolicy = "Delete"
	DeletionDeleteIfEmpty DeletionPolicy = "DeleteIfEmpty"
	DeletionArchive       DeletionPolicy = "Archive"
	DeletionOrphan        DeletionPolicy = "Orphan"
)

// AdoptionPolicy says whether something that already exists in Quay may be taken on.
// +kubebuilder:validation:Enum=Refuse;Adopt
type AdoptionPolicy string

// The adoption policies.
const (
	AdoptionRefuse AdoptionPolicy = "Refuse"
	AdoptionAdopt  AdoptionPolicy = "Adopt"
)

// UnmanagedAccess says what happens to access that the spec does not declare.
// +kubebuilder:validation:Enum=Report;Remove
type UnmanagedAccess string

// The ways to treat undeclared access.
const (
	UnmanagedReport UnmanagedAccess = "Report"
	UnmanagedRemove UnmanagedAccess = "Remove"
)

// Mode says whether changes are made, only listed, or left to an owner elsewhere.
// +kubebuilder:validation:Enum=Apply;Plan;Reference
type Mode string

// The modes.
const (
	ModeApply     Mode = "Apply"
	ModePlan      Mode = "Plan"
	ModeReference Mode = "Reference"
)

// QuayOrganizationSpec describes an organization. Fields that start with "quay" describe Quay. The others steer the operator.
// +kubebuilder:validation:XValidation:rule="has(self.quaySecret) != has(self.connectionRef)",message="exactly one of quaySecret and connectionRef is required"
type QuayOrganizationSpec struct {
	// The Secret, in this namespace, that holds Quay's address and the credentials.
	// +optional
	QuaySecret *LocalReference `json:"quaySecret,omitempty"`

	// The QuayConnection to use in place of a Secret.
	// +optional
	ConnectionRef *LocalReference `json:"connectionRef,omitempty"`

	// What deleting this resource does in Quay. Only Delete deletes images. Archive leaves the organization read-only, and Orphan as it is.
	// The default is DeleteIfEmpty if the operator created the organization, and otherwise Orphan.
	// +optional
	// +kubebuilder:validation:Enum=Delete;DeleteIfEmpty;Archive;Orphan
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// Whether to take on an organization, and the users in quayUsers, that already exist. The default is Refuse.
	// +optional
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`

	// Claims an organization whose marker names this owner, as <owner-id>/<namespace>/<name>. A value works once.
	// +optional
	// +kubebuilder:validation:MaxLength=600
	// +kubebuilder:validation:Pattern=`the owner as its marker names it: owner-id/namespace/name ^|^\S+/[^/\s]+/[^/\s]+$`
	TakeOverFrom string `json:"takeOverFrom,omitempty"`

	// What to do with access that no spec declares. The default is Report, which lists it in status.unmanaged.
	// +optional
	UnmanagedAccess UnmanagedAccess `json:"unmanagedAccess,omitempty"`

	// Protection against a bad commit.
	// +optional
	Safeguards *Safeguards `json:"safeguards,omitempty"`

	// Plan lists the changes in status.pendingChanges and makes none. Reference only delivers the Secrets of quayRobots. The default is Apply.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// Stops all work on the organization. Deleting a suspended resource orphans it.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Lets QuayTeam, QuayRobot and QuayRepository resources attach from other namespaces.
	// +optional
	AllowAttachments *AttachmentRules `json:"allowAttachments,omitempty"`

	// The organization's name in Quay. The default is metadata.name. It cannot change.
	// +optional
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$`
	QuayOrgName string `json:"quayOrgName,omitempty"`

	Contents `json:",inline"`

	// Malformed says why a stored spec could not be decoded whole.
	Malformed string `json:"-"`
}

// AttachmentRules says which other namespaces may add to an organization.
type AttachmentRules struct {
	// The namespaces that may attach. Omitted selects none, and {} selects all.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Whether a resource in another namespace may claim an item that already exists in Quay. The default is Refuse.
	// +optional
	AdoptionPolicy AdoptionPolicy `json:"adoptionPolicy,omitempty"`
}

// Contents is what an organization holds in Quay.
// +kubebuilder:validation:XValidation:rule="!has(self.quayMirror) || !has(self.quayProxyCache)",message="quayMirror and quayProxyCache exclude each other"
// +kubebuilder:validation:XValidation:rule="!has(self.quayMirror) || !has(self.quayRepositories) || size(self.quayRepositories) == 0",message="quayMirror and quayRepositories exclude each other: the mirror makes the repositories"
// +kubebuilder:validation:XValidation:rule="!has(self.quayMirror) || !has(self.quayImmutability) || size(self.quayImmutability) == 0",message="quayMirror and quayImmutability exclude each other"
type Contents struct {
	// The organization's e-mail address.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one e-mail address, such as team@example.com ^|^\s*([^@\s]+@[^@\s]+)?\s*$`
	QuayOrgEmail string `json:"quayOrgEmail,omitempty"`

	// How long a deleted tag can be restored. It must be one of the registry's options: by default 0s, 1d, 1w, 2w and 4w.
	// +optional
	QuayTagExpiration Duration `json:"quayTagExpiration,omitempty"`

	// User accounts to create. This needs a superuser. Users are never deleted.
	// +optional
	// +listType=map
	// +listMapKey=username
	// +kubebuilder:validation:MaxItems=1000
	QuayUsers []User `json:"quayUsers,omitempty"`

	// Robot accounts.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1000
	QuayRobots []Robot `json:"quayRobots,omitempty"`

	// Teams.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1000
	QuayTeams []Team `json:"quayTeams,omitempty"`

	// Grants that Quay copies onto each new repository, once, when it is created.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	QuayDefaultPerms []DefaultPermission `json:"quayDefaultPerms,omitempty"`

	// Grants on many repositories. For a team or robot, prefer its own access field.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	QuayRepositoryPerms []RepositoryPermission `json:"quayRepositoryPerms,omitempty"`

	// OAuth applications.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=200
	QuayApplications []Application `json:"quayApplications,omitempty"`

	// Auto-prune policies for every repository. A given list is exact: [] removes all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	QuayPrune []PrunePolicy `json:"quayPrune,omitzero"`

	// Immutability policies for every repository.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	QuayImmutability []ImmutabilityPolicy `json:"quayImmutability,omitempty"`

	// The storage quota. This needs a superuser.
	// +optional
	QuayQuota *Quota `json:"quayQuota,omitempty"`

	// Notifications of the quota's events.
	// +optional
	// +listType=map
	// +listMapKey=title
	// +kubebuilder:validation:MaxItems=20
	QuayQuotaNotifications []QuotaNotification `json:"quayQuotaNotifications,omitempty"`

	// Makes the organization a pull-through cache of another registry.
	// +optional
	QuayProxyCache *ProxyCache `json:"quayProxyCache,omitempty"`

	// Mirrors a whole namespace of another registry.
	// +optional
	QuayMirror *OrganizationMirror `json:"quayMirror,omitempty"`

	// Repositories. One that leaves the list is deleted only if it holds no image.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=2500
	QuayRepositories []Repository `json:"quayRepositories,omitempty"`
}

// QuayOrganization keeps an organization in Quay as declared.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=qorg,categories=quay;quay-tenant
// +kubebuilder:printcolumn:name="Organization",type=string,JSONPath=`.status.organization`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Unmanaged",type=integer,JSONPath=`.status.unmanagedCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.status.host`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec) || !has(self.spec) || (has(self.spec.quayOrgName) ? self.spec.quayOrgName : self.metadata.name) == (has(oldSelf.spec.quayOrgName) ? oldSelf.spec.quayOrgName : self.metadata.name)",message="quayOrgName cannot change",fieldPath=".spec.quayOrgName"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || has(self.spec)",optionalOldSelf=true,message="spec is required",fieldPath=".spec"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !has(self.spec) || has(self.spec.quayOrgName) || (size(self.metadata.name) > 1 && !self.metadata.name.contains('--'))",optionalOldSelf=true,message="Quay refuses metadata.name as an organization's name (one character, or \"--\"): set quayOrgName",fieldPath=".spec.quayOrgName"
type QuayOrganization struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec QuayOrganizationSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayOrganizationStatus `json:"status,omitzero"`
}

// QuayOrganizationList is a list of QuayOrganization.
// +kubebuilder:object:root=true
type QuayOrganizationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayOrganization `json:"items"`
}

// OrganizationName returns the organization's name in Quay.
func (o *QuayOrganization) OrganizationName() string {
	return cmp.Or(o.Status.Organization, o.Spec.QuayOrgName, o.Name)
}

// Progress returns the part of the status that all kinds share.
func (o *QuayOrganization) Progress() *Progress { return &o.Status.Progress }

// EffectiveDeletionPolicy returns what deleting the resource would do to an organization held in the given way.
func (o *QuayOrganization) EffectiveDeletionPolicy(held Ownership) DeletionPolicy {
	switch {
	case held == "", o.Spec.Suspend, o.Spec.Mode != "" && o.Spec.Mode != ModeApply:
		return DeletionOrphan
	case o.Spec.DeletionPolicy == DeletionDelete, o.Spec.DeletionPolicy == DeletionDeleteIfEmpty, o.Spec.DeletionPolicy == DeletionArchive:
		return o.Spec.DeletionPolicy
	case o.Spec.DeletionPolicy == "" && held != OwnershipAdopted:
		return DeletionDeleteIfEmpty
	default:
		return DeletionOrphan
	}
}
