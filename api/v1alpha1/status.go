package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types, as kstatus reads them. Reconciling and Stalled are present only while true.
const (
	ConditionReady       = "Ready"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Reasons of the conditions. docs/troubleshooting.md explains each.
const (
	ReasonConverged           = "Converged"
	ReasonPartiallyApplied    = "PartiallyApplied"
	ReasonProgressing         = "Progressing"
	ReasonChangesPending      = "ChangesPending"
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonSecretMissing       = "SecretMissing"
	ReasonInvalidSecret       = "InvalidSecret"
	ReasonInvalidCredentials  = "InvalidCredentials"
	ReasonForbidden           = "Forbidden"
	ReasonQuayUnavailable     = "QuayUnavailable"
	ReasonAlreadyExists       = "AlreadyExists"
	ReasonOwnedElsewhere      = "OwnedElsewhere"
	ReasonHostChanged         = "HostChanged"
	ReasonHasImages           = "HasImages"
	ReasonUnsupported         = "Unsupported"
	ReasonNotAllowed          = "NotAllowed"
	ReasonConflict            = "Conflict"
	ReasonConnectionMissing   = "ConnectionMissing"
	ReasonOrganizationMissing = "OrganizationMissing"
	ReasonSuspended           = "Suspended"
	ReasonApprovalRequired    = "ApprovalRequired"
	ReasonIgnored             = "Ignored"
	ReasonInUse               = "InUse"
	ReasonTokenPending        = "TokenPending"
)

// Condition is one aspect of a resource's state. Unlike the standard type, it accepts the conditions that the Ansible operator left behind.
type Condition struct {
	// Ready, Reconciling or Stalled.
	// +kubebuilder:validation:MaxLength=316
	Type string `json:"type"`
	// True or False.
	// +kubebuilder:validation:Enum=True;False;Unknown
	Status metav1.ConditionStatus `json:"status"`
	// The generation that this condition describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// When the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// The cause, in one word.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
	// What happened, and what to do about it.
	// +optional
	// +kubebuilder:validation:MaxLength=32768
	Message string `json:"message,omitempty"`
}

// Progress is the part of the status that all kinds share.
type Progress struct {
	// The generation that the operator last acted on; -1 until it has.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Ready is always present. Reconciling and Stalled are present only while they are true.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []Condition `json:"conditions,omitempty"`

	// The value of the reconcile annotation that was last acted on.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	LastHandledReconcile string `json:"lastHandledReconcile,omitempty"`
}

// Condition returns the condition of that type, or the zero Condition.
func (p *Progress) Condition(conditionType string) Condition {
	for _, condition := range p.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// Ownership says how a resource came to hold its organization.
// +kubebuilder:validation:Enum=Creating;Created;Adopted
type Ownership string

// The ways to hold an organization. Creating records the intent, before Quay has confirmed it.
const (
	OwnershipCreating Ownership = "Creating"
	OwnershipCreated  Ownership = "Created"
	OwnershipAdopted  Ownership = "Adopted"
)

// Caps on the lists in status.
const (
	MaxListed     = 100
	MaxLineLength = 1024
)

// QuayOrganizationStatus is what the operator knows about an organization.
type QuayOrganizationStatus struct {
	Progress `json:",inline"`

	// A digest of the spec that the conditions describe, apart from suspend.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	SpecDigest string `json:"specDigest,omitempty"`

	// The registry that the organization was claimed on. Nothing is written to any other.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Host string `json:"host,omitempty"`

	// The name that this registry had before, for as long as quayRegistryHosts lists it.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	FormerHost string `json:"formerHost,omitempty"`

	// What was last read in Reference mode.
	// +optional
	Referred Referred `json:"referred,omitzero"`

	// The name of the claimed organization.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Organization string `json:"organization,omitempty"`

	// How this resource came to hold the organization; empty while it holds none.
	// +optional
	Ownership Ownership `json:"ownership,omitempty"`

	// The UID of kube-system in the cluster where this resource last held the organization.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ClusterUID string `json:"clusterUID,omitempty"`

	// The takeOverFrom under which this resource has held the organization. That value does not work again.
	// +optional
	// +kubebuilder:validation:MaxLength=600
	UsedTakeOverFrom string `json:"usedTakeOverFrom,omitempty"`

	// The UID of the resource that this status was written for. Another means that the resource was restored from a backup.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ResourceUID string `json:"resourceUID,omitempty"`

	// When the operator found the resource restored, or back without its status. Attached resources have ten minutes from then to follow.
	// +optional
	RestoredAt metav1.Time `json:"restoredAt,omitzero"`

	// The first 100 changes that wait for approval. In Plan mode, the first 100 changes that Apply would make.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	PendingChanges []string `json:"pendingChanges,omitempty"`
	// The number of pending changes.
	// +optional
	PendingChangesCount int32 `json:"pendingChangesCount,omitempty"`

	// The value of the approve annotation that lets the waiting changes go ahead.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ApprovalCode string `json:"approvalCode,omitempty"`

	// The safeguards in force. A value that nobody has written is left out, and has its default.
	// +optional
	Safeguards SafeguardsStatus `json:"safeguards,omitzero"`

	// Set if the organization's connection has a baseline.
	// +optional
	Policy PolicyStatus `json:"policy,omitzero"`

	// The robots that were removed, and are kept without access.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50000
	KeptRobots []KeptRobot `json:"keptRobots,omitempty"`

	// Changes that Quay did not keep, or that were undone when it refused them. They are not tried at each resync.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	RefusedChanges []RefusedChange `json:"refusedChanges,omitempty"`

	// The first 100 things in Quay that the spec does not declare.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	Unmanaged []string `json:"unmanaged,omitempty"`
	// The number of undeclared things.
	// +optional
	UnmanagedCount int32 `json:"unmanagedCount,omitempty"`

	// The first 100 differences from the spec that the operator leaves on purpose, such as a pending invitation.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=1024
	Warnings []string `json:"warnings,omitempty"`
	// The number of warnings.
	// +optional
	WarningsCount int32 `json:"warningsCount,omitempty"`

	// The first 100 declared mirrors, failed ones first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Mirrors []MirrorStatus `json:"mirrors,omitempty"`
	// The number of declared mirrors.
	// +optional
	MirrorsCount int32 `json:"mirrorsCount,omitempty"`

	// The token of each declared robot.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20000
	Robots []RobotStatus `json:"robots,omitempty"`

	// What the spec has put in Quay. Only what is listed here is removed when it leaves the spec.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50000
	Inventory []InventoryEntry `json:"inventory,omitempty"`
}

// RefusedChange is a change that is not tried again for an hour, unless the spec or the reconcile annotation changes.
type RefusedChange struct {
	// A digest of the change and of the spec that asked for it.
	// +kubebuilder:validation:MaxLength=64
	Attempt string `json:"attempt"`
	// When it was tried.
	At metav1.Time `json:"at"`
	// The reason that it shows under.
	// +kubebuilder:validation:MaxLength=64
	Reason string `json:"reason"`
	// What Quay did.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`
}

// MirrorStatus is the state of a mirror, as Quay reports it.
type MirrorStatus struct {
	// The mirrored repository; empty for the organization's mirror.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Repository string `json:"repository,omitempty"`
	// Such as NEVER_RUN, SYNCING, SUCCESS or FAIL.
	// +kubebuilder:validation:MaxLength=64
	SyncStatus string `json:"syncStatus"`
}

// MaxWithdrawals is the most namespaces that a RobotStatus lists.
const MaxWithdrawals = 1000

// RobotStatus follows a robot's token without holding it.
type RobotStatus struct {
	// The robot's short name.
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name"`
	// When the operator first saw the current token.
	TokenIssuedAt metav1.Time `json:"tokenIssuedAt"`
	// Tells one token from the next.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TokenFingerprint string `json:"tokenFingerprint,omitempty"`
	// Identifies the last value of the rotate annotation that named this robot.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	RotationRequest string `json:"rotationRequest,omitempty"`
	// The current token is to be replaced.
	// +optional
	RotationPending bool `json:"rotationPending,omitempty"`
	// When the current token is to be replaced, because a namespace has lost its copy.
	// +optional
	RotateAt metav1.Time `json:"rotateAt,omitzero"`
	// Those namespaces. The token stays if it is shared with all of them again in time. Empty if they are more than 1,000.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=63
	WithdrawnFrom []string `json:"withdrawnFrom,omitempty"`
	// The current token is known to the resource that had the robot before, so it gets no access until it is replaced.
	// +optional
	Reassigned bool `json:"reassigned,omitempty"`
	// The robot is known to have been created for this resource, not found in Quay.
	// +optional
	Created bool `json:"created,omitempty"`
	// The short name of the robot's second account, which it has for rotateOverlap.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Twin string `json:"twin,omitempty"`
	// The current login is the twin's.
	// +optional
	TwinInUse bool `json:"twinInUse,omitempty"`
	// Set while the login from before the last rotation still works.
	// +optional
	Overlap Overlap `json:"overlap,omitzero"`
}

// Overlap is the time for which an old login still works.
type Overlap struct {
	// When it ends.
	EndsAt metav1.Time `json:"endsAt"`
	// Tells the old token from others.
	// +kubebuilder:validation:MaxLength=64
	TokenFingerprint string `json:"tokenFingerprint"`
}

// ItemKind is a kind of thing in an organization.
// +kubebuilder:validation:MaxLength=64
type ItemKind string

// The kinds of item. The values are stored in status.inventory, so they never change.
const (
	KindOrganization       ItemKind = "organization"
	KindMarker             ItemKind = "marker"
	KindUser               ItemKind = "user"
	KindPassword           ItemKind = "password"
	KindRobot              ItemKind = "robot"
	KindToken              ItemKind = "token"
	KindFederation         ItemKind = "federation"
	KindTeam               ItemKind = "team"
	KindMember             ItemKind = "member"
	KindTeamSync           ItemKind = "sync"
	KindDefaultPermission  ItemKind = "default permission"
	KindApplication        ItemKind = "application"
	KindPrunePolicy        ItemKind = "prune policy"
	KindImmutabilityPolicy ItemKind = "immutability policy"
	KindQuota              ItemKind = "quota"
	KindQuotaLimit         ItemKind = "quota limit"
	KindProxyCache         ItemKind = "proxy cache"
	KindMirror             ItemKind = "mirror"
	KindRepository         ItemKind = "repository"
	KindVisibility         ItemKind = "visibility"
	KindState              ItemKind = "state"
	KindGrant              ItemKind = "grant"
	KindNotification       ItemKind = "notification"
	KindRepositoryRule     ItemKind = "repository rule"
)

// InventoryEntry lists items of one kind and one parent.
type InventoryEntry struct {
	// The kind of the items.
	Kind ItemKind `json:"kind"`
	// The team, robot, user or repository that they belong to; empty for the organization itself.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Of string `json:"of,omitempty"`
	// Their names; none for a kind that a parent has only one of.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20000
	// +kubebuilder:validation:items:MaxLength=4096
	Names []string `json:"names,omitempty"`
	// The attached resource that declared them, as <namespace>/<name>.
	// +optional
	// +kubebuilder:validation:MaxLength=320
	Source string `json:"source,omitempty"`
	// Set if the connection's baseline declared them.
	// +optional
	Baseline bool `json:"baseline,omitempty"`
	// What cannot be worked out from Quay: which of several namesakes is meant, that a user was adopted, or a keyed fingerprint of a write-only value.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Note string `json:"note,omitempty"`
}
