// Package v1alpha1 holds the resources that describe a Quay organization.
//
// +kubebuilder:object:generate=true
// +groupName=quay.conclusionxforce.cloud
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of every kind in this package.
const Group = "quay.conclusionxforce.cloud"

// GroupVersion identifies this API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&QuayOrganization{}, &QuayOrganizationList{},
		&QuayConnection{}, &QuayConnectionList{},
		&QuayTeam{}, &QuayTeamList{},
		&QuayRobot{}, &QuayRobotList{},
		&QuayRepository{}, &QuayRepositoryList{},
		&QuayPullSecret{}, &QuayPullSecretList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

const (
	// Finalizer holds a resource until Quay and its Secrets have been dealt with.
	Finalizer = Group + "/finalizer"
	// AnsibleFinalizer is the Ansible operator's. It counts as this operator's own.
	AnsibleFinalizer = Group
	// InUseFinalizer holds a credentials Secret that a deletion would still need.
	InUseFinalizer = Group + "/in-use"

	// ReconcileAnnotation asks for a resync whenever its value changes.
	ReconcileAnnotation = Group + "/reconcile"
	// ApproveAnnotation holds the code that lets the waiting changes of a QuayOrganization or a QuayConnection go ahead.
	ApproveAnnotation = Group + "/approve"
	// RotateAnnotation asks for new robot tokens whenever its value changes. On a
	// QuayOrganization the value is "robot[,robot...][@anything]"; on a QuayRobot, anything.
	RotateAnnotation = Group + "/rotate"
	// SyncAnnotation asks a resource's mirrors to sync now whenever its value changes. On a QuayOrganization,
	// the value "repository[,repository...]@anything" limits that to some of them.
	SyncAnnotation = Group + "/sync"

	// MarkerTeam is the team whose description names an organization's owner.
	MarkerTeam = "managed-by-kubernetes"
	// OwnersTeam is the admin team that Quay gives every new organization.
	OwnersTeam = "owners"
)
