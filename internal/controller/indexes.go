package controller

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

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
