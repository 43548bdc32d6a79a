package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Resource is any kind of this API.
// +kubebuilder:object:generate=false
type Resource interface {
	metav1.Object
	runtime.Object
	Progress() *Progress
}

// Attachment is a QuayTeam, QuayRobot or QuayRepository: one item of an organization in a resource of its own.
// +kubebuilder:object:generate=false
type Attachment interface {
	Resource
	// Organization names the QuayOrganization that it attaches to.
	Organization() types.NamespacedName
	// Item returns the kind and canonical name of what it declares.
	Item() (ItemKind, string)
	// Canonical returns a copy of the spec in canonical form for the organization of that name in Quay, and checks what the CRD's schema cannot.
	// The name is empty if it is unknown.
	Canonical(org string) (Declaration, field.ErrorList)
}

// OrganizationReference names a QuayOrganization resource.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="organizationRef cannot change"
type OrganizationReference struct {
	LocalReference `json:",inline"`

	// Its namespace, if it is not this one. The organization's allowAttachments must then select this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
}

func (r OrganizationReference) from(namespace string) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// QuayTeamSpec describes a team.
type QuayTeamSpec struct {
	// The organization that the team belongs to.
	OrganizationRef OrganizationReference `json:"organizationRef"`

	// The team's name in Quay. The default is metadata.name. It cannot change.
	// +optional
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$`
	// +kubebuilder:validation:XValidation:rule="self != 'managed-by-kubernetes'",message="this team holds the operator's ownership marker"
	Name string `json:"name,omitempty"`

	TeamSettings `json:",inline"`
}

// QuayRobotSpec describes a robot.
type QuayRobotSpec struct {
	// The organization that the robot belongs to.
	OrganizationRef OrganizationReference `json:"organizationRef"`

	// The robot's name in Quay. The default is metadata.name. It cannot change.
	// +optional
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$`
	Name string `json:"name,omitempty"`

	RobotSettings `json:",inline"`
}

// QuayRepositorySpec describes a repository.
type QuayRepositorySpec struct {
	// The organization that the repository belongs to.
	OrganizationRef OrganizationReference `json:"organizationRef"`

	// The repository's name in Quay. The default is metadata.name. It cannot change.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`a name of a-z and 0-9, with dots, _, - or / inside, such as tools/linter ^|^[a-z0-9][._a-z0-9-]*(/[a-z0-9][._a-z0-9-]*)*$`
	// +kubebuilder:validation:XValidation:rule="!self.matches('/(tag|logs|aggregatelogs|mirror|build|trigger|tokens|notification|changestate|authorizedemail)$')",message="Quay reads the end of this name as one of its own routes"
	// +kubebuilder:validation:XValidation:rule="!self.matches('/((autoprune|immutability)policy|permissions/(user|team))(/[^/]+)?$')",message="Quay reads the end of this name as one of its own routes"
	// +kubebuilder:validation:XValidation:rule="!self.matches('/((tag|build|trigger|tokens|notification)/[^/]+|trigger/[^/]+/fields)$')",message="Quay reads this name as an item of another repository"
	Name string `json:"name,omitempty"`

	// What deleting this resource does. Delete removes the repository with its images, DeleteIfEmpty (the default)
	// leaves it in Quay, without its managed grants, while it holds an image, and Orphan leaves it as it is.
	// +optional
	// +kubebuilder:validation:Enum=Delete;DeleteIfEmpty;Orphan
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	RepositorySettings `json:",inline"`
}

// QuayTeamStatus is what the operator knows about a team.
type QuayTeamStatus struct {
	Progress `json:",inline"`
}

// QuayRobotStatus is what the operator knows about a robot.
type QuayRobotStatus struct {
	Progress `json:",inline"`

	// When the operator first saw the current token.
	// +optional
	TokenIssuedAt metav1.Time `json:"tokenIssuedAt,omitzero"`
}

// QuayRepositoryStatus is what the operator knows about a repository.
type QuayRepositoryStatus struct {
	Progress `json:",inline"`

	// The state of its mirror, such as NEVER_RUN, SYNCING, SUCCESS or FAIL.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	MirrorSyncStatus string `json:"mirrorSyncStatus,omitempty"`
}

// QuayTeam declares one team of a QuayOrganization.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=qteam,categories=quay;quay-tenant
// +kubebuilder:printcolumn:name="Organization",type=string,JSONPath=`.spec.organizationRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : self.metadata.name)",message="name cannot change",fieldPath=".spec.name"
type QuayTeam struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuayTeamSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayTeamStatus `json:"status,omitzero"`
}

// QuayTeamList is a list of QuayTeam.
// +kubebuilder:object:root=true
type QuayTeamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayTeam `json:"items"`
}

// Progress implements Resource.
func (t *QuayTeam) Progress() *Progress { return &t.Status.Progress }

// Organization implements Attachment.
func (t *QuayTeam) Organization() types.NamespacedName {
	return t.Spec.OrganizationRef.from(t.Namespace)
}

// Item implements Attachment.
func (t *QuayTeam) Item() (ItemKind, string) { return KindTeam, cmp.Or(t.Spec.Name, t.Name) }

// Canonical implements Attachment.
func (t *QuayTeam) Canonical(org string) (Declaration, field.ErrorList) {
	team := Team{Name: cmp.Or(t.Spec.Name, t.Name), TeamSettings: *t.Spec.TeamSettings.DeepCopy()}
	return newCanonicalizer(org).canonicalize(Declaration{Attached: true, Contents: Contents{QuayTeams: []Team{team}}})
}

// QuayRobot declares one robot of a QuayOrganization.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=qrobot,categories=quay;quay-tenant
// +kubebuilder:printcolumn:name="Organization",type=string,JSONPath=`.spec.organizationRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : self.metadata.name)",message="name cannot change",fieldPath=".spec.name"
type QuayRobot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuayRobotSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayRobotStatus `json:"status,omitzero"`
}

// QuayRobotList is a list of QuayRobot.
// +kubebuilder:object:root=true
type QuayRobotList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayRobot `json:"items"`
}

// Progress implements Resource.
func (r *QuayRobot) Progress() *Progress { return &r.Status.Progress }

// Organization implements Attachment.
func (r *QuayRobot) Organization() types.NamespacedName {
	return r.Spec.OrganizationRef.from(r.Namespace)
}

// Item implements Attachment.
func (r *QuayRobot) Item() (ItemKind, string) {
	return KindRobot, ShortRobotName(cmp.Or(r.Spec.Name, r.Name))
}

// Canonical implements Attachment.
func (r *QuayRobot) Canonical(org string) (Declaration, field.ErrorList) {
	robot := Robot{Name: cmp.Or(r.Spec.Name, r.Name), RobotSettings: *r.Spec.RobotSettings.DeepCopy()}
	return newCanonicalizer(org).canonicalize(Declaration{Attached: true, Contents: Contents{QuayRobots: []Robot{robot}}})
}

// QuayRepository declares one repository of a QuayOrganization.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=qrepo,categories=quay;quay-tenant
// +kubebuilder:printcolumn:name="Organization",type=string,JSONPath=`.spec.organizationRef.name`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name) ? oldSelf.spec.name : self.metadata.name)",message="name cannot change",fieldPath=".spec.name"
type QuayRepository struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuayRepositorySpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayRepositoryStatus `json:"status,omitzero"`
}

// QuayRepositoryList is a list of QuayRepository.
// +kubebuilder:object:root=true
type QuayRepositoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayRepository `json:"items"`
}

// Progress implements Resource.
func (r *QuayRepository) Progress() *Progress { return &r.Status.Progress }

// Organization implements Attachment.
func (r *QuayRepository) Organization() types.NamespacedName {
	return r.Spec.OrganizationRef.from(r.Namespace)
}

// Item implements Attachment.
func (r *QuayRepository) Item() (ItemKind, string) {
	return KindRepository, cmp.Or(r.Spec.Name, r.Name)
}

// Canonical implements Attachment.
func (r *QuayRepository) Canonical(org string) (Declaration, field.ErrorList) {
	repository := Repository{Name: cmp.Or(r.Spec.Name, r.Name), RepositorySettings: *r.Spec.RepositorySettings.DeepCopy()}
	return newCanonicalizer(org).canonicalize(Declaration{Attached: true, Contents: Contents{QuayRepositories: []Repository{repository}}})
}
