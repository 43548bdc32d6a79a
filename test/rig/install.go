package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// The identity under which the shipped manifests run the operator.
const (
	OperatorNamespace      = "quay-config-operator"
	OperatorServiceAccount = "quay-config-operator"
)

// InstallCRDs creates or replaces the CRDs of config/crd/bases, and waits until they are served.
func (c *Cluster) InstallCRDs() error { return c.installCRDs(Checkout()) }

// Upgrade applies the checkout's CRDs and RBAC over those of a release.
func (c *Cluster) Upgrade(ctx context.Context) error {
	if err := c.InstallCRDs(); err != nil {
		return err
	}
	return c.installRBAC(ctx, Checkout())
}

func (c *Cluster) installCRDs(tree Tree) error {
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		Paths:              []string{tree.Path("config", "crd", "bases")},
		ErrorIfPathMissing: true,
		MaxTime:            startTimeout,
	})
	return err
}

// installRBAC applies the identity and the rights that config/default gives the operator.
func (c *Cluster) installRBAC(ctx context.Context, tree Tree) error {
	manifests, err := c.Kubectl(ctx, "kustomize", tree.Path("config", "default"))
	if err != nil {
		return err
	}
	objects, err := DecodeManifests(manifests)
	if err != nil {
		return err
	}
	kinds := []string{"Namespace", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"}
	for _, object := range objects {
		if !slices.Contains(kinds, object.GetKind()) {
			continue
		}
		if err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("rig")); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// DecodeManifests returns the objects of a YAML or JSON stream.
func DecodeManifests(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096)
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("decoding manifests: %w", err)
		case object != nil:
			objects = append(objects, object)
		}
	}
}

// CreateNamespace creates a namespace with the given labels, which may be nil.
func (c *Cluster) CreateNamespace(ctx context.Context, name string, labels map[string]string) error {
	return c.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
}

// CreateSecret creates an opaque Secret, such as one that holds Quay.Credentials.
func (c *Cluster) CreateSecret(ctx context.Context, key client.ObjectKey, data map[string]string) error {
	return c.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		StringData: data,
	})
}
