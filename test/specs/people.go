package specs

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// PeopleFrom says whom each source of this package's teams stands for, in a cluster that has [People].
var PeopleFrom = map[api.MemberSource][]string{{Role: "push"}: {"bob"}, {Group: "leads"}: {"alice"}}

// People returns the RoleBindings and Groups that this package's organizations refer to.
func People(namespace string) []client.Object {
	return []client.Object{Binding(namespace, "push", "push", Users("bob")...), Group("leads", "alice")}
}

// Users returns subjects for a Binding.
func Users(names ...string) (subjects []rbacv1.Subject) {
	for _, name := range names {
		subjects = append(subjects, rbacv1.Subject{Kind: rbacv1.UserKind, Name: name})
	}
	return subjects
}

// Binding binds subjects to a ClusterRole.
func Binding(namespace, name, role string, subjects ...rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role}, Subjects: subjects,
	}
}

// Group returns one of OpenShift's. As there, users is null if it has none.
func Group(name string, users ...string) *unstructured.Unstructured {
	group := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "user.openshift.io/v1", "kind": "Group", "metadata": map[string]any{"name": name}, "users": nil}}
	if len(users) > 0 {
		_ = unstructured.SetNestedStringSlice(group.Object, users, "users") // It fails only below a field that is no object.
	}
	return group
}
