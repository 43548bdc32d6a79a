// Package snapshot gathers from Kubernetes all that one organization's plan depends on, for the operator and the plugin alike.
package snapshot

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Snapshot is an organization's resources, and what they refer to.
type Snapshot struct {
	Name types.NamespacedName
	Time time.Time
	// Organization is nil if the resource does not exist.
	Organization *api.QuayOrganization
	// Namespace is the organization's. Only Load reads it.
	Namespace   *metav1.PartialObjectMetadata
	Inventory   inventory.Inventory
	Attachments []api.Attachment
	// Asks holds what the organization's QuayPullSecrets ask for, whether or not they may have it.
	Asks map[Ask]bool
	// Connection is nil if the organization names none, or ConnectionProblem says why it cannot be used.
	Connection        *api.QuayConnection
	ConnectionProblem *problem.Problem
	// HostConnections are all connections of the organization's Quay, whose deniedUsers apply to it.
	HostConnections []*api.QuayConnection
	// Labels holds those of each namespace that a selector is asked about.
	Labels map[string]map[string]string
	// Attaching holds the UID of each other namespace in which an attachment is being deleted, or may resume an item.
	Attaching map[string]types.UID
	// Secrets holds those that the specs take values from.
	Secrets map[types.NamespacedName]Secret
	// Sources holds the people of each role and Group that a team takes its members from.
	Sources Sources

	// Terminating and Uninstalling hold the namespaces, and the kinds whose CRD, are being deleted.
	// They are read only where a removal could depend on them.
	Terminating  map[string]bool
	Uninstalling map[api.ItemKind]bool

	// Skipped holds what the Loader was told to do without.
	Skipped map[Reference]error
}

// Secret is a Secret, or why it could not be read.
type Secret struct {
	*corev1.Secret
	Problem *problem.Problem
}

// Resources returns the organization, which must exist, and its attachments.
func (s *Snapshot) Resources() []api.Resource {
	resources := []api.Resource{s.Organization}
	for _, attachment := range s.Attachments {
		resources = append(resources, attachment)
	}
	return resources
}

// Selects is false for a nil selector, and for one that is not valid. A namespace that was skipped counts as selected.
func (s *Snapshot) Selects(selector *metav1.LabelSelector, namespace string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && selector != nil && (parsed.Matches(labels.Set(s.Labels[namespace])) || s.Skipped[Reference{Kind: KindNamespace, Name: namespace}] != nil)
}

// MayAttach reports whether resources in a namespace may attach to the organization.
func (s *Snapshot) MayAttach(namespace string) bool {
	return namespace == s.Organization.Namespace || s.Selects(attachmentSelector(s.Organization), namespace)
}

func attachmentSelector(org *api.QuayOrganization) *metav1.LabelSelector {
	return cmp.Or(org.Spec.AllowAttachments, &api.AttachmentRules{}).NamespaceSelector
}

// Dismantling reports whether the organization's namespace or CRD is being deleted, or the CRD of one of the given kinds.
// A namespace's kinds are deleted in no fixed order, so the organization may then be about to be orphaned.
func (s *Snapshot) Dismantling(kinds ...api.ItemKind) bool {
	return s.Terminating[s.Name.Namespace] || slices.ContainsFunc(append(kinds, api.KindOrganization), func(kind api.ItemKind) bool { return s.Uninstalling[kind] })
}
