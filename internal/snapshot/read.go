package snapshot

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Absent is also true of a kind whose CRD is not installed.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// ListAttachments lists all three kinds.
func ListAttachments(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]api.Attachment, error) {
	var attachments []api.Attachment
	for _, list := range []client.ObjectList{&api.QuayTeamList{}, &api.QuayRobotList{}, &api.QuayRepositoryList{}} {
		if err := reader.List(ctx, list, options...); err != nil && !Absent(err) {
			return nil, err
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			attachments = append(attachments, item.(api.Attachment))
			return nil
		})
	}
	return attachments, nil
}

// Candidates lists the resources that could attach to an organization, and asks for no more rights than that takes.
func Candidates(ctx context.Context, reader client.Reader, org *api.QuayOrganization) ([]api.Attachment, error) {
	if attachmentSelector(org) == nil {
		return ListAttachments(ctx, reader, client.InNamespace(org.Namespace))
	}
	return ListAttachments(ctx, reader)
}

// ReadSecret returns a *problem.Problem for a Secret that does not exist.
func ReadSecret(ctx context.Context, reader client.Reader, name types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	err := reader.Get(ctx, name, secret)
	if apierrors.IsNotFound(err) {
		return nil, problem.Stall(api.ReasonSecretMissing, "Secret %q does not exist in namespace %q", name.Name, name.Namespace).Advise("create it")
	}
	return secret, err
}

// Terminating reports whether a cluster-scoped object is being deleted, or is gone.
func Terminating(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, name string) (bool, error) {
	object := cluster.Metadata(kind, types.NamespacedName{Name: name})
	if err := reader.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	return object.DeletionTimestamp != nil, nil
}
