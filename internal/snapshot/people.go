package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
)

// GroupKind is OpenShift's Group. Other clusters lack it, so it is read without a Go type.
var GroupKind = schema.GroupVersionKind{Group: "user.openshift.io", Version: "v1", Kind: "Group"}

// NewGroup returns an object to read a Group into.
func NewGroup() *unstructured.Unstructured {
	group := &unstructured.Unstructured{}
	group.SetGroupVersionKind(GroupKind)
	return group
}

// Subjects are those of a Group, or of all the bindings of a role in a namespace. Each list is sorted.
type Subjects struct {
	Users, Groups []string
	// Missing is set for a Group that does not exist.
	Missing bool
	// Err says why they are unknown.
	Err error
}

// ErrTerminating makes a namespace's bindings unknown: they go with it, which says nothing about the people.
var ErrTerminating = errors.New("the namespace is gone, or is being deleted")

// Sources holds the subjects of references of KindRole and KindGroup.
type Sources map[Reference]Subjects

// GroupNamed refers to a Group.
func GroupNamed(name string) Reference { return Reference{Kind: KindGroup, Name: name} }

// SourcesOf returns what the membersFrom of teams in a namespace refers to.
func SourcesOf(namespace string, teams ...api.Team) (refs []Reference) {
	for _, team := range teams {
		for _, from := range team.MembersFrom {
			if from.Role != "" {
				refs = append(refs, Reference{Kind: KindRole, Namespace: namespace, Name: from.Role})
			} else if !isSystem(from.Group) {
				refs = append(refs, GroupNamed(from.Group))
			}
		}
	}
	return refs
}

func isSystem(name string) bool { return strings.HasPrefix(name, "system:") }

// BoundIn returns the users and groups of bindings, without Kubernetes' own.
func BoundIn(bindings ...rbacv1.RoleBinding) (bound Subjects) {
	for _, binding := range bindings {
		for _, subject := range binding.Subjects {
			switch subject.Kind {
			case rbacv1.UserKind:
				bound.Users = append(bound.Users, subject.Name)
			case rbacv1.GroupKind:
				bound.Groups = append(bound.Groups, subject.Name)
			}
		}
	}
	return Subjects{Users: people(bound.Users), Groups: people(bound.Groups)}
}

// UsersIn returns those of a Group.
func UsersIn(group *unstructured.Unstructured) Subjects {
	users, _, _ := unstructured.NestedStringSlice(group.Object, "users") // OpenShift writes null for none.
	return Subjects{Users: people(users)}
}

func people(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, isSystem))))
}

// Read adds the subjects of a role or Group, and those of the Groups among them. It passes over any other reference.
func (s Sources) Read(ctx context.Context, reader client.Reader, ref Reference) {
	if _, read := s[ref]; read {
		return
	}
	switch ref.Kind {
	case KindRole:
		s[ref] = readRole(ctx, reader, ref)
	case KindGroup:
		s[ref] = readGroup(ctx, reader, ref.Name)
	}
	for _, group := range s[ref].Groups {
		s.Read(ctx, reader, GroupNamed(group))
	}
}

func readRole(ctx context.Context, reader client.Reader, role Reference) Subjects {
	bindings := &rbacv1.RoleBindingList{}
	if err := reader.List(ctx, bindings, client.InNamespace(role.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return Subjects{Err: err}
	}
	return BoundIn(slices.DeleteFunc(bindings.Items, func(binding rbacv1.RoleBinding) bool { return binding.RoleRef.Name != role.Name })...)
}

func readGroup(ctx context.Context, reader client.Reader, name string) Subjects {
	// A binding may name a group of an identity provider, such as "/devs", that no request can ask for.
	if len(rest.IsValidPathSegmentName(name)) > 0 {
		return Subjects{Missing: true}
	}
	group := NewGroup()
	switch err := reader.Get(ctx, client.ObjectKey{Name: name}, group); {
	case apierrors.IsNotFound(err):
		return Subjects{Missing: true}
	case err != nil:
		return Subjects{Err: err}
	default:
		return UsersIn(group)
	}
}

// sources never fails: what cannot be read is unknown only to the teams that take their members from it.
func (l Loader) sources(ctx context.Context, s *Snapshot) error {
	s.Sources = Sources{}
	refs := s.referencesInForce()
	if s.Connection != nil {
		refs = append(refs, References(s.Connection)...)
	}
	for _, ref := range refs {
		s.Sources.Read(ctx, l.Cached, ref)
	}
	for ref, found := range s.Sources {
		if ref.Kind == KindRole && found.Err == nil {
			// The cache may show that the bindings have gone before it shows why.
			terminating, err := Terminating(ctx, l.Live, cluster.NamespaceKind, ref.Namespace)
			if terminating {
				s.Sources[ref] = Subjects{Err: ErrTerminating}
			} else if err != nil && !l.skips(s, Reference{Kind: KindLifecycle, Name: ref.Namespace}, err) {
				s.Sources[ref] = Subjects{Err: err}
			}
		}
		l.skips(s, ref, found.Err)
	}
	return nil
}
