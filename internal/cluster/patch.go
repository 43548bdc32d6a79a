package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// The operator writes its resources only by JSON patch: it never sends a spec, an edit of the spec causes
// no conflict, and a test of the UID keeps a patch from landing on a successor of the same name.

type patchStep struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func patchOf(object client.Object, steps ...patchStep) (client.Patch, error) {
	data, err := json.Marshal(append([]patchStep{{"test", "/metadata/uid", object.GetUID()}}, steps...))
	return client.RawPatch(types.JSONPatchType, data), err
}

// SaveStatus gives a resource the whole status of next, its changed copy, unless they are equal. Like the changes of
// finalizers, it keeps the stored resource equal to what the API server holds.
func (c *Client) SaveStatus(ctx context.Context, stored, next api.Resource) error {
	have, want := reflect.ValueOf(stored).Elem().FieldByName("Status"), reflect.ValueOf(next).Elem().FieldByName("Status")
	if equality.Semantic.DeepEqual(have.Interface(), want.Interface()) {
		return nil
	}
	patch, err := patchOf(stored, patchStep{"add", "/status", want.Interface()})
	if err != nil {
		return err
	}
	reply := Metadata(c.KindOf(stored), client.ObjectKeyFromObject(stored))
	if err := c.Status().Patch(ctx, reply, patch); err != nil {
		return fmt.Errorf("saving the status: %w", err)
	}
	have.Set(want)
	stored.SetResourceVersion(reply.ResourceVersion)
	switch cached := stored.(type) {
	case api.Attachment:
		c.noteWrite(cached.Organization(), stored)
	case *api.QuayPullSecret:
		c.noteWrite(PullSecretKey(client.ObjectKeyFromObject(cached)), stored)
	}
	return nil
}

// AddFinalizer adds one that the object lacks.
func (c *Client) AddFinalizer(ctx context.Context, object client.Object, finalizer string) error {
	if slices.Contains(object.GetFinalizers(), finalizer) {
		return nil
	}
	return c.setFinalizers(ctx, object, append(slices.Clone(object.GetFinalizers()), finalizer))
}

// RemoveFinalizers does not mind an object that is gone.
func (c *Client) RemoveFinalizers(ctx context.Context, object client.Object, finalizers ...string) error {
	rest := slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(held string) bool { return slices.Contains(finalizers, held) })
	if len(rest) == len(object.GetFinalizers()) {
		return nil
	}
	return client.IgnoreNotFound(c.setFinalizers(ctx, object, rest))
}

// setFinalizers fails if someone else has changed the finalizers since the object was read.
func (c *Client) setFinalizers(ctx context.Context, object client.Object, finalizers []string) error {
	const path = "/metadata/finalizers"
	var held []string
	if len(object.GetFinalizers()) > 0 {
		held = object.GetFinalizers()
	}
	patch, err := patchOf(object, patchStep{"test", path, held}, patchStep{"add", path, finalizers})
	if err != nil {
		return err
	}
	reply := Metadata(c.KindOf(object), client.ObjectKeyFromObject(object))
	send := func() error { return c.Patch(ctx, reply, patch) }
	if reply.GroupVersionKind() == SecretKind {
		err = c.expectEcho(reply, send)
	} else {
		err = send()
	}
	if err != nil {
		return err
	}
	object.SetFinalizers(finalizers)
	if _, isCached := object.(*api.QuayPullSecret); isCached {
		object.SetResourceVersion(reply.ResourceVersion)
		c.noteWrite(PullSecretKey(client.ObjectKeyFromObject(object)), object)
	}
	return nil
}
