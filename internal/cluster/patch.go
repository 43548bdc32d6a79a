package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// ErrOutdated is no fault. The reconcile must end, and the next one starts from what the API server holds now.
var ErrOutdated = errors.New("the API server holds something newer than was read")

// swap is a patch that replaces one field if that is still as it was, and the object is no successor of the same name.
// Otherwise the API server calls it invalid. A test of the resource's version would let endless edits of the spec starve it.
func swap[T any](object client.Object, path string, was, next T) client.Patch {
	type step struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	data, _ := json.Marshal([]step{{"test", "/metadata/uid", object.GetUID()}, {"test", path, was}, {"add", path, next}})
	return client.RawPatch(types.JSONPatchType, data)
}

func statusOf(resource api.Resource) reflect.Value {
	return reflect.ValueOf(resource).Elem().FieldByName("Status")
}

// SaveStatus gives a stored resource the whole status of next, unless they are equal. The error is ErrOutdated
// if someone else has changed the status since it was read.
func (c *Client) SaveStatus(ctx context.Context, stored, next api.Resource) error {
	have, want := statusOf(stored).Interface(), statusOf(next).Interface()
	if equality.Semantic.DeepEqual(have, want) {
		return nil
	}
	reply := Metadata(c.KindOf(stored), client.ObjectKeyFromObject(stored))
	err := c.Status().Patch(ctx, reply, swap(stored, "/status", have, want))
	for try := 0; try < 2 && apierrors.IsInvalid(err); try++ {
		if have, err = c.rereadStatus(ctx, stored); err == nil {
			err = c.Status().Patch(ctx, reply, swap(stored, "/status", have, want))
		}
	}
	if err != nil {
		return fmt.Errorf("saving the status: %w", err)
	}
	statusOf(stored).Set(statusOf(next))
	stored.SetResourceVersion(reply.ResourceVersion)
	c.noteOwnResource(stored, reply.ResourceVersion)
	return nil
}

// rereadStatus returns an unchanged status as the API server spells it. That can hold what decoding drops, as the Ansible operator's does.
func (c *Client) rereadStatus(ctx context.Context, stored api.Resource) (any, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(c.KindOf(stored))
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(stored), live); err != nil {
		return nil, err
	}
	decoded := reflect.New(statusOf(stored).Type()).Interface()
	spelled, _ := json.Marshal(live.Object["status"])
	err := json.Unmarshal(spelled, decoded)
	now, _ := json.Marshal(decoded)
	was, _ := json.Marshal(statusOf(stored).Interface())
	if live.GetUID() != stored.GetUID() || live.GetResourceVersion() != stored.GetResourceVersion() && !bytes.Equal(now, was) {
		return nil, cmp.Or(err, ErrOutdated)
	}
	return live.Object["status"], nil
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

// setFinalizers fails if someone else has changed the finalizers since the object was read. The object keeps its
// version, since the new one may hold someone else's status.
func (c *Client) setFinalizers(ctx context.Context, object client.Object, finalizers []string) error {
	held := append([]string(nil), object.GetFinalizers()...) // An empty list is stored as none.
	reply := Metadata(c.KindOf(object), client.ObjectKeyFromObject(object))
	if err := c.Patch(ctx, reply, swap(object, "/metadata/finalizers", held, finalizers)); err != nil {
		return err
	}
	object.SetFinalizers(finalizers)
	c.noteOwnResource(object, reply.ResourceVersion)
	return nil
}
