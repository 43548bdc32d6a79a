package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// NamingRule says which organization names a namespace may use.
// +kubebuilder:validation:Enum=Namespace;Any
type NamingRule string

// The naming rules.
const (
	NamesNamespace NamingRule = "Namespace"
	NamesAny       NamingRule = "Any"
)

// Privilege is something that a connection's users may do only if it is allowed.
// +kubebuilder:validation:Enum=PublicRepositories;AdminAccess;Adoption;Users;Quota;TeamSync;OutboundConnections;CreateRepositories;Reference
type Privilege string

// The privileges.
const (
	AllowPublicRepositories  Privilege = "PublicRepositories"
	AllowAdminAccess         Privilege = "AdminAccess"
	AllowAdoption            Privilege = "Adoption"
	AllowUsers               Privilege = "Users"
	AllowQuota               Privilege = "Quota"
	AllowTeamSync            Privilege = "TeamSync"
	AllowOutboundConnections Privilege = "OutboundConnections"
	AllowCreateRepositories  Privilege = "CreateRepositories"
	AllowReference           Privilege = "Reference"
)

// SecretReference names a Secret in any namespace.
type SecretReference struct {
	// The Secret's namespace.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	LocalReference `json:",inline"`
}

// Assignment lets one namespace, and no other, adopt and manage an organization.
type Assignment struct {
	// The organization's name in Quay.
	// +kubebuilder:validation:MinLength=2
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with single dots, _ or - inside ^|^[a-z0-9]+([._-][a-z0-9]+)*$`
	Organization string `json:"organization"`

	// The namespace. Changing it moves the organization.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with - inside ^|^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// What this organization may declare beyond the connection's allow.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	Allow []Privilege `json:"allow,omitempty"`
}

// QuayConnectionSpec says who may use a set of credentials, and for what.
type QuayConnectionSpec struct {
	// The Secret that holds Quay's address and the credentials.
	SecretRef SecretReference `json:"secretRef"`

	// Creates the Secret's quayUser, with quayPassword, on a Quay that has no user yet.
	// +optional
	FirstUser *FirstUser `json:"firstUser,omitempty"`

	// The namespaces that may use the connection. Omitted selects none, and {} selects all.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Namespace, the default, allows <namespace> and <namespace>.<suffix>, without "_". Any allows every name.
	// +optional
	OrganizationNames NamingRule `json:"organizationNames,omitempty"`

	// What organizations may declare beyond private repositories, robots and member teams.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=32
	Allow []Privilege `json:"allow,omitempty"`

	// Organizations that belong to one namespace, whatever organizationNames says.
	// +optional
	// +listType=map
	// +listMapKey=organization
	// +kubebuilder:validation:MaxItems=2000
	Assignments []Assignment `json:"assignments,omitempty"`

	// The quota of each organization that declares none.
	// +optional
	DefaultQuota *Quota `json:"defaultQuota,omitempty"`

	// The minimum safeguards of each organization.
	// +optional
	Safeguards *Safeguards `json:"safeguards,omitempty"`

	// What every organization gets.
	// +optional
	Baseline *Baseline `json:"baseline,omitempty"`

	// Accounts that lose all access in this cluster's organizations on the same Quay. An e-mail address only withdraws the invitations to it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5000
	// +kubebuilder:validation:items:MinLength=2
	// +kubebuilder:validation:items:MaxLength=255
	// +kubebuilder:validation:items:Pattern=`one user's name or e-mail address, without spaces or commas; not a robot ^|^([A-Za-z0-9._'-]|[^\x00-\x7f])+(\+?([A-Za-z0-9._'+-]|[^\x00-\x7f])*@([A-Za-z0-9.-]|[^\x00-\x7f])+)?$`
	DeniedUsers []string `json:"deniedUsers,omitempty"`
}

// QuayConnectionStatus describes the registry behind a connection.
type QuayConnectionStatus struct {
	Progress `json:",inline"`

	// The registry.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Host string `json:"host,omitempty"`
	// Its further names, from quayRegistryHosts. The denied users apply under those too.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=2048
	RegistryHosts []string `json:"registryHosts,omitempty"`
	// The user that the credentials belong to.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Identity string `json:"identity,omitempty"`
	// Quay's version, which it tells from 3.16 on.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Version string `json:"version,omitempty"`
	// The features that are on, of those that the operator uses.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=255
	Features []string `json:"features,omitempty"`

	// The number of organizations that use the connection.
	// +optional
	Organizations int32 `json:"organizations,omitempty"`
	// A digest of the baseline and the denied users; empty if there are none.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	PolicyDigest string `json:"policyDigest,omitempty"`
	// The first 100 organizations that lack the baseline or a denial, or may, each with the cause.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	LackingPolicy []string `json:"lackingPolicy,omitempty"`
	// The number of such organizations.
	// +optional
	LackingPolicyCount int32 `json:"lackingPolicyCount,omitempty"`
	// The value of the approve annotation on this resource that lets the baseline's waiting prune policies go ahead.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ApprovalCode string `json:"approvalCode,omitempty"`
	// Those of the last 100 entries of deniedUsers for which Quay had no account when the spec last changed. They may be misspelt.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	UnknownDeniedUsers []string `json:"unknownDeniedUsers,omitempty"`
}

// QuayConnection lets namespaces manage organizations with credentials that they cannot read.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=qconn,categories=quay
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.status.host`
// +kubebuilder:printcolumn:name="Identity",type=string,JSONPath=`.status.identity`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Organizations",type=integer,JSONPath=`.status.organizations`
// +kubebuilder:printcolumn:name="Lacking",type=integer,JSONPath=`.status.lackingPolicyCount`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type QuayConnection struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec QuayConnectionSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status QuayConnectionStatus `json:"status,omitzero"`
}

// QuayConnectionList is a list of QuayConnection.
// +kubebuilder:object:root=true
type QuayConnectionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []QuayConnection `json:"items"`
}

// Progress returns the part of the status that all kinds share.
func (c *QuayConnection) Progress() *Progress { return &c.Status.Progress }

// Validate checks what the CRD's schema cannot.
func (c *QuayConnection) Validate() field.ErrorList {
	checks := newCanonicalizer("")
	checks.baseline(c.Spec.Baseline)
	checks.safeguards(c.Spec.Safeguards)
	if c.Spec.DefaultQuota != nil {
		checks.quota(c.Spec.DefaultQuota, field.NewPath("spec", "defaultQuota"))
	}
	if _, err := metav1.LabelSelectorAsSelector(c.Spec.NamespaceSelector); err != nil {
		checks.refuse(field.NewPath("spec", "namespaceSelector"), "%v", err)
	}
	return checks.errors
}
