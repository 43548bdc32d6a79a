package controller

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The operator writes its resources only by JSON patch: it never sends a spec, an edit of the spec causes
// no conflict, and a test of the UID keeps a patch from landing on a successor of the same name.

type patchStep[T any] struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value T      `json:"value"`
}

func patchOf[T any](object client.Object, steps ...patchStep[T]) (client.Patch, error) {
	all := []any{patchStep[types.UID]{"test", "/metadata/uid", object.GetUID()}}
	for _, step := range steps {
		all = append(all, step)
	}
	data, err := json.Marshal(all)
	return client.RawPatch(types.JSONPatchType, data), err
}

// writeStatus replaces an object's whole status.
func writeStatus[T any](ctx context.Context, o *Operator, object client.Object, status T) error {
	patch, err := patchOf(object, patchStep[T]{"add", "/status", status})
	if err != nil {
		return err
	}
	reply := metadataOf(o.kindOf(object), client.ObjectKeyFromObject(object))
	if err := o.cached.Status().Patch(ctx, reply, patch); err != nil {
		return err
	}
	object.SetResourceVersion(reply.ResourceVersion)
	return nil
}

func (o *Operator) addFinalizer(ctx context.Context, object client.Object, finalizer string) error {
	if slices.Contains(object.GetFinalizers(), finalizer) {
		return nil
	}
	return o.setFinalizers(ctx, object, append(slices.Clone(object.GetFinalizers()), finalizer))
}

func (o *Operator) removeFinalizers(ctx context.Context, object client.Object, finalizers ...string) error {
	rest := slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(held string) bool { return slices.Contains(finalizers, held) })
	if len(rest) == len(object.GetFinalizers()) {
		return nil
	}
	return client.IgnoreNotFound(o.setFinalizers(ctx, object, rest))
}

// setFinalizers fails if someone else has changed the finalizers since the object was read.
func (o *Operator) setFinalizers(ctx context.Context, object client.Object, finalizers []string) error {
	const path = "/metadata/finalizers"
	var held []string
	if len(object.GetFinalizers()) > 0 {
		held = object.GetFinalizers()
	}
	patch, err := patchOf(object, patchStep[[]string]{"test", path, held}, patchStep[[]string]{"add", path, finalizers})
	if err != nil {
		return err
	}
	reply := metadataOf(o.kindOf(object), client.ObjectKeyFromObject(object))
	send := func() error { return o.cached.Patch(ctx, reply, patch) }
	if reply.GroupVersionKind() == secretKind {
		err = o.echoes.write(reply, send)
	} else {
		err = send()
	}
	if err == nil {
		object.SetFinalizers(finalizers)
	}
	return err
}
