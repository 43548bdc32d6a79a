package snapshot

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Unchanged fails if the organization, its connection or its attachments are no longer as in a snapshot.
// The cache may be behind, so the API server is asked about all that decides the fate of the given item.
func (l Loader) Unchanged(ctx context.Context, s *Snapshot, key item.Key) error {
	deciding := []api.Resource{s.Organization}
	if s.Connection != nil {
		deciding = append(deciding, s.Connection)
	}
	known := map[types.UID]int64{}
	for _, attachment := range s.Attachments {
		known[attachment.GetUID()] = attachment.GetGeneration()
		kind, name := attachment.Item()
		if (item.Key{Kind: kind, Name: name}) == key.Root() && slices.Contains(attachment.GetFinalizers(), api.Finalizer) {
			deciding = append(deciding, attachment)
		}
	}
	for _, then := range deciding {
		now, err := l.liveMetadata(ctx, then)
		if err != nil {
			return err
		}
		if VersionOf(now) != VersionOf(then) || now.Annotations[api.ApproveAnnotation] != then.GetAnnotations()[api.ApproveAnnotation] {
			return changed(then)
		}
	}
	attachments, err := List[api.Attachment](ctx, l.Cached, AttachmentLists(), client.MatchingFields{IndexOrganization: s.Name.String()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	// A namespace that may not attach has no say, or it could hold up every removal.
	edited := &Snapshot{
		Name: s.Name, Organization: s.Organization, Labels: map[string]map[string]string{},
		Attachments: slices.DeleteFunc(attachments, func(attachment api.Attachment) bool { return attachment.GetGeneration() <= known[attachment.GetUID()] }),
	}
	if err := l.labels(ctx, edited); err != nil {
		return err
	}
	for _, attachment := range edited.Attachments {
		if edited.MayAttach(attachment.GetNamespace()) {
			return changed(attachment)
		}
	}
	return nil
}

// Edited reports whether the cache shows a later spec of a resource than this one. The resource may be nil.
func (l Loader) Edited(ctx context.Context, then api.Resource) bool {
	if then == nil || reflect.ValueOf(then).IsNil() {
		return false
	}
	now := reflect.New(reflect.TypeOf(then).Elem()).Interface().(api.Resource)
	err := l.Cached.Get(ctx, client.ObjectKeyFromObject(then), now, client.UnsafeDisableDeepCopy)
	return err == nil && (now.GetUID() != then.GetUID() || now.GetGeneration() > then.GetGeneration())
}

func (l Loader) liveMetadata(ctx context.Context, resource api.Resource) (*metav1.PartialObjectMetadata, error) {
	key := client.ObjectKeyFromObject(resource)
	now := cluster.Metadata(api.GroupVersion.WithKind(cluster.KindName(resource)), key)
	return now, l.Live.Get(ctx, key, now)
}

func changed(resource api.Resource) error {
	return fmt.Errorf("%s %s has changed", cluster.KindName(resource), resource.GetName())
}
