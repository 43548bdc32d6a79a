package snapshot

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Kind is a kind of object that a resource can refer to.
type Kind string

// The kinds of reference. KindLifecycle stands for the question whether a namespace or CRD is being deleted,
// and KindRole for all the RoleBindings of a role.
const (
	KindSecret         Kind = "Secret"
	KindServiceAccount Kind = "ServiceAccount"
	KindLink           Kind = "Link"
	KindConnection     Kind = "QuayConnection"
	KindNamespace      Kind = "Namespace"
	KindLifecycle      Kind = "Lifecycle"
	KindRole           Kind = "Role"
	KindGroup          Kind = "Group"
)

// Reference names an object whose change concerns a resource.
type Reference struct {
	Kind            Kind
	Namespace, Name string
	// HoldsValue is set for a Secret that the spec takes a value from.
	HoldsValue bool
}

func (r Reference) String() string { return string(r.Kind) + "/" + r.Namespace + "/" + r.Name }

// ParseReference undoes String, which leaves out HoldsValue.
func ParseReference(text string) Reference {
	kind, rest, _ := strings.Cut(text, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	return Reference{Kind: Kind(kind), Namespace: namespace, Name: name}
}

// Link stands for a Secret's link to a service account.
func Link(namespace, account, secret string) Reference {
	return Reference{Kind: KindLink, Namespace: namespace, Name: account + "/" + secret}
}

// References lists all that a resource refers to. The indexes, the cache and the Loader all go by it.
func References(resource api.Resource) []Reference {
	namespace := resource.GetNamespace()
	refs := []Reference{{Kind: KindNamespace, Name: namespace}}
	add := func(kind Kind, name string) {
		refs = append(refs, Reference{Kind: kind, Namespace: namespace, Name: name})
	}
	var contents api.Contents
	switch resource := resource.(type) {
	case *api.QuayConnection:
		groups := SourcesOf("", cmp.Or(resource.Spec.Baseline, &api.Baseline{}).QuayTeams...)
		// A role makes the baseline invalid.
		groups = slices.DeleteFunc(groups, func(ref Reference) bool { return ref.Kind != KindGroup })
		return append(groups, Reference{Kind: KindSecret, Namespace: resource.Spec.SecretRef.Namespace, Name: resource.Spec.SecretRef.Name})
	case *api.QuayOrganization:
		contents = resource.ContentsInForce()
		if ref := resource.Spec.QuaySecret; ref != nil {
			add(KindSecret, ref.Name)
		}
		if ref := resource.Spec.ConnectionRef; ref != nil {
			refs = append(refs, Reference{Kind: KindConnection, Name: ref.Name})
		}
	case *api.QuayPullSecret:
		add(KindSecret, resource.Name)
		for _, account := range resource.Spec.ServiceAccounts {
			add(KindServiceAccount, account)
		}
	case api.Attachment:
		declaration, _ := resource.Canonical("") // An invalid resource has its references too.
		contents = declaration.Contents
	}
	item.EachDeclared(&contents, func(item item.Declared) {
		if name := item.Value.Secret.Name; name != "" {
			refs = append(refs, Reference{Kind: KindSecret, Namespace: namespace, Name: name, HoldsValue: true})
		}
	})
	for _, app := range contents.QuayApplications {
		if app.Secret != nil {
			add(KindSecret, app.Secret.Name)
		}
	}
	for _, robot := range contents.QuayRobots {
		if robot.Secret != nil {
			add(KindSecret, robot.Secret.Name)
			for _, account := range robot.Secret.ServiceAccounts {
				add(KindServiceAccount, account)
				refs = append(refs, Link(namespace, account, robot.Secret.Name))
			}
		}
	}
	return append(refs, SourcesOf(namespace, contents.QuayTeams...)...)
}

// referencesInForce returns those of the resources whose specs may be applied.
func (s *Snapshot) referencesInForce() (refs []Reference) {
	for _, resource := range s.Resources() {
		if resource.GetDeletionTimestamp() == nil && !s.Organization.Spec.Suspend && !s.Organization.IsReference() && s.MayAttach(resource.GetNamespace()) {
			refs = append(refs, References(resource)...)
		}
	}
	return refs
}

// Credentials returns the Secret that holds an organization's credentials. Either argument may be nil.
func Credentials(org *api.QuayOrganization, connection *api.QuayConnection) (secret types.NamespacedName, named bool) {
	switch {
	case connection != nil:
		return types.NamespacedName{Namespace: connection.Spec.SecretRef.Namespace, Name: connection.Spec.SecretRef.Name}, true
	case org != nil && org.Spec.QuaySecret != nil:
		return types.NamespacedName{Namespace: org.Namespace, Name: org.Spec.QuaySecret.Name}, true
	default:
		return types.NamespacedName{}, false
	}
}
