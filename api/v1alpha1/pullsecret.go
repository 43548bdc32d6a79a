package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// EveryServiceAccount stands, in a list of service accounts, for all those of the namespace.
const EveryServiceAccount = "*"

// SharingOrganization names the QuayOrganization that has a shared robot.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="organizationRef cannot change"
type SharingOrganization struct {
	LocalReference `json:",inline"`

	// Its namespace, if it is not this one.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
}

// QuayPullSecretSpec asks for a robot's token.
type QuayPullSecretSpec struct {
	// The organization that the robot belongs to.
	OrganizationRef SharingOrganization `json:"organizationRef"`

	// The robot's name in Quay, as "pull" or "<organization>+pull". Its shareWith must select this namespace,
	// unless the resource that declares it is in this namespace.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside; a robot may be organization+name ^|^([a-z0-9]+([._-][a-z0-9]+)*\+)?[a-z0-9]+([._-][a-z0-9]+)*$`
	Robot string `json:"robot"`

	// Service accounts to link the Secret to, now or whenever they appear. "*" is every account in the namespace.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`one name of a-z and 0-9, with dots or - inside, or "*" for every account ^|^(\*|[a-z0-9]([-.a-z0-9]*[a-z0-9])?)$`
	ServiceAccounts []string `json:"serviceAccounts,omitempty"`

	// Makes the Secret's entries <host>/<organization>, so that they do not collide with those of other Secrets for the same registry.
	// +optional
	Scoped bool `json:"scoped,omitempty"`

	SecretExtras `json:",inline"`
}

// QuayPullSecretStatus is what the operator knows about a copy of a robot's token.
type QuayPullSecretStatus struct {
	Progress `json:",inline"`

	// The robot whose token this namespace has been given; empty until then, and once the robot's owner knows that consent is withdrawn.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	DeliveredRobot string `json:"deliveredRobot,omitempty"`
}

// QuayPullSecret keeps a robot's token in a pull Secret of the same name and namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=qpull,categories=quay;quay-tenant
// +kubebuilder:printcolumn:name="Organization",type=string,JSONPath=`.spec.organizationRef.name`
// +kubebuilder:printcolumn:name="Robot",type=string,JSONPath=`.spec.robot`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type QuayPullSecret struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuayPullSecretSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayPullSecretStatus `json:"status,omitzero"`
}

// QuayPullSecretList is a list of QuayPullSecret.
// +kubebuilder:object:root=true
type QuayPullSecretList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayPullSecret `json:"items"`
}

// Progress implements Resource.
func (p *QuayPullSecret) Progress() *Progress { return &p.Status.Progress }

// Organization names the QuayOrganization that it asks.
func (p *QuayPullSecret) Organization() types.NamespacedName {
	return OrganizationReference(p.Spec.OrganizationRef).from(p.Namespace)
}

// RobotName returns the short name of the robot that it asks for.
func (p *QuayPullSecret) RobotName() string { return ShortRobotName(p.Spec.Robot) }

// Validate checks what the CRD's schema cannot.
func (p *QuayPullSecret) Validate() field.ErrorList { return p.Spec.Validate(field.NewPath("spec")) }
