package watch

import (
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// binding is what the cache keeps of a RoleBinding, and is never changed. The empty fields of the real type would take more room than all of it.
type binding struct {
	namespace, role unique.Handle[string]
	name, version   string
	users, groups   []string
}

func bindingOf(whole *rbacv1.RoleBinding) *binding {
	bound := snapshot.BoundIn(*whole)
	return &binding{
		namespace: unique.Make(whole.Namespace), role: unique.Make(whole.RoleRef.Name),
		name: whole.Name, version: whole.ResourceVersion, users: bound.Users, groups: bound.Groups,
	}
}

// These are what an informer asks of its objects.
func (*binding) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (b *binding) DeepCopyObject() runtime.Object { return b }
func (b *binding) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: b.namespace.Value(), Name: b.name, ResourceVersion: b.version}
}

// roleBinding is for a reader, who asks for the real type.
func (b *binding) roleBinding() rbacv1.RoleBinding {
	whole := rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Name: b.role.Value()}}
	for _, name := range b.users {
		whole.Subjects = append(whole.Subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: name})
	}
	for _, name := range b.groups {
		whole.Subjects = append(whole.Subjects, rbacv1.Subject{Kind: rbacv1.GroupKind, Name: name})
	}
	return whole
}

const indexGroup = "group"

var bindingsByGroup = toolscache.Indexers{indexGroup: func(cached any) ([]string, error) { return cached.(*binding).groups, nil }}
