package controller

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// CacheOptions keeps in memory only what the watches need.
func CacheOptions(scheme *runtime.Scheme) cache.Options {
	trim := func(item any) (any, error) {
		object, ok := item.(client.Object)
		if !ok {
			return item, nil
		}
		object.SetManagedFields(nil)
		// kubectl's last-applied annotation can hold a whole Secret. A patch of a service account needs all of its own.
		if _, isAccount := object.(*corev1.ServiceAccount); !isAccount {
			maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool { return !strings.HasPrefix(key, api.Group+"/") })
		}
		if org, isOrg := object.(*api.QuayOrganization); isOrg {
			org.Status = api.QuayOrganizationStatus{Progress: org.Status.Progress, Host: org.Status.Host, Organization: org.Status.Organization, Ownership: org.Status.Ownership}
			org.Spec.Contents = withSecretsOnly(org.Spec.Contents)
		}
		// Decoding drops the kind, which operator-lib's metric takes its labels from.
		if _, ours := object.(api.Resource); ours {
			kind, err := apiutil.GVKForObject(object, scheme)
			object.GetObjectKind().SetGroupVersionKind(kind)
			return object, err
		}
		return object, nil
	}
	return cache.Options{DefaultTransform: trim, NewInformer: pagingInformers(trim)}
}

// withSecretsOnly drops the repositories, teams and grants that name no Secret, which no watch needs. They are most of a fleet's memory.
func withSecretsOnly(contents api.Contents) api.Contents {
	var repositories []api.Repository
	for i, repository := range contents.QuayRepositories {
		if len(tenancy.SecretNames(&api.Contents{QuayRepositories: contents.QuayRepositories[i : i+1]})) > 0 {
			repositories = append(repositories, repository)
		}
	}
	contents.QuayRepositories, contents.QuayTeams, contents.QuayDefaultPerms = repositories, nil, nil
	return contents
}

const (
	// indexOrganization finds what belongs to a QuayOrganization, by its <namespace>/<name>.
	indexOrganization = "organization"
	// indexUses finds the resources that depend on an object; see use.
	indexUses = "uses"
)

// Index is a way to look objects up in the cache.
type Index struct {
	Object  client.Object
	Field   string
	Extract client.IndexerFunc
}

// Indexes returns those that the Operator's cached client must have.
func Indexes() []Index {
	indexes := []Index{
		{&api.QuayOrganization{}, indexUses, uses},
		{&api.QuayConnection{}, indexUses, uses},
		{metadataOf(secretKind, types.NamespacedName{}), indexOrganization, func(secret client.Object) []string {
			return slices.DeleteFunc([]string{deliveredFor(secret)}, func(org string) bool { return org == "" })
		}},
		{&corev1.ServiceAccount{}, indexOrganization, func(account client.Object) []string { return slices.Collect(maps.Values(linksOf(account))) }},
	}
	for _, kind := range attachmentKinds() {
		indexes = append(indexes, Index{kind, indexUses, uses}, Index{kind, indexOrganization, func(attachment client.Object) []string {
			return []string{attachment.(api.Attachment).Organization().String()}
		}})
	}
	return indexes
}

func attachmentKinds() []client.Object {
	return []client.Object{&api.QuayTeam{}, &api.QuayRobot{}, &api.QuayRepository{}}
}

type usedKind string

const (
	usedSecret     usedKind = "Secret"
	usedAccount    usedKind = "ServiceAccount"
	usedConnection usedKind = "QuayConnection"
	usedNamespace  usedKind = "Namespace"
)

func use(kind usedKind, namespace, name string) string {
	return string(kind) + "/" + namespace + "/" + name
}

// uses lists the objects whose change concerns a resource.
func uses(object client.Object) []string {
	namespace := object.GetNamespace()
	used := []string{use(usedNamespace, "", namespace)}
	var contents api.Contents
	switch resource := object.(type) {
	case *api.QuayConnection:
		return []string{use(usedSecret, resource.Spec.SecretRef.Namespace, resource.Spec.SecretRef.Name)}
	case *api.QuayOrganization:
		contents = resource.Spec.Contents
		if ref := resource.Spec.QuaySecret; ref != nil {
			used = append(used, use(usedSecret, namespace, ref.Name))
		}
		if ref := resource.Spec.ConnectionRef; ref != nil {
			used = append(used, use(usedConnection, "", ref.Name))
		}
	case *api.QuayRobot:
		contents.QuayRobots = []api.Robot{{RobotSettings: resource.Spec.RobotSettings}}
	case *api.QuayRepository:
		contents.QuayRepositories = []api.Repository{{RepositorySettings: resource.Spec.RepositorySettings}}
	}
	for _, name := range tenancy.SecretNames(&contents) {
		used = append(used, use(usedSecret, namespace, name))
	}
	for _, app := range contents.QuayApplications {
		if app.Secret != nil {
			used = append(used, use(usedSecret, namespace, app.Secret.Name))
		}
	}
	for _, robot := range contents.QuayRobots {
		if robot.Secret != nil {
			used = append(used, use(usedSecret, namespace, robot.Secret.Name))
			for _, account := range robot.Secret.ServiceAccounts {
				used = append(used, use(usedAccount, namespace, account))
			}
		}
	}
	return used
}
