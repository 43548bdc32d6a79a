package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// useConnection has organizations go through the trial's QuayConnection, which the first call creates.
func (t *trial) useConnection(ctx context.Context, orgs []*api.QuayOrganization) error {
	for _, org := range orgs {
		org.Spec.QuaySecret, org.Spec.ConnectionRef = nil, &api.LocalReference{Name: t.prefix}
	}
	if t.connection != nil {
		return nil
	}
	secret := client.ObjectKey{Namespace: t.prefix, Name: "quay"}
	if err := t.cluster.CreateNamespace(ctx, secret.Namespace, nil); err != nil {
		return err
	}
	if err := t.cluster.CreateSecret(ctx, secret, t.credentials); err != nil {
		return err
	}
	t.connection = &api.QuayConnection{
		ObjectMeta: metav1.ObjectMeta{Name: t.prefix},
		Spec: api.QuayConnectionSpec{
			SecretRef:         api.SecretReference{Namespace: secret.Namespace, LocalReference: api.LocalReference{Name: secret.Name}},
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "restricted", Operator: metav1.LabelSelectorOpDoesNotExist}}},
		},
	}
	return t.cluster.Client.Create(ctx, t.connection)
}
