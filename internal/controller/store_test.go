package controller_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
)

var (
	scheme = func() *runtime.Scheme {
		s := runtime.NewScheme()
		utilruntime.Must(errors.Join(corev1.AddToScheme(s), eventsv1.AddToScheme(s), rbacv1.AddToScheme(s), api.AddToScheme(s)))
		return s
	}()
	mapper = func() meta.RESTMapper {
		m := meta.NewDefaultRESTMapper(nil)
		for kind := range scheme.KnownTypes(api.GroupVersion) {
			m.Add(api.GroupVersion.WithKind(kind), meta.RESTScopeNamespace)
		}
		return m
	}()
	indexes     = watch.Indexes()
	toCacheForm = watch.CacheOptions(scheme).DefaultTransform
)

func kindOf(object runtime.Object) string {
	kind, err := apiutil.GVKForObject(object, scheme)
	utilruntime.Must(err)
	return kind.Kind
}

type objectID struct {
	kind string
	types.NamespacedName
}

func idOf(object client.Object) objectID {
	return objectID{kind: kindOf(object), NamespacedName: client.ObjectKeyFromObject(object)}
}

func (id objectID) String() string { return id.kind + " " + id.NamespacedName.String() }

func (id objectID) notFound() error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: id.kind}, id.Name)
}

// store is what these tests need of an API server. Unlike controller-runtime's fake, it has UIDs, generations
// and garbage collection, and it reads without JSON, which the crash sweep could not afford.
type store struct {
	objects  map[objectID]client.Object
	revision int
	// maxBytes, if set, is etcd's limit on an object.
	maxBytes int
	// liveReads counts the reads that go past the cache.
	liveReads int
	// cacheShows holds the earlier versions of objects that the cache has yet to catch up with.
	cacheShows map[objectID]client.Object
	lastShared struct{ stored, cached client.Object }
}

func clone[T runtime.Object](object T) T { return object.DeepCopyObject().(T) }

func (s *store) create(object client.Object) error {
	s.revision++
	object.SetName(cmp.Or(object.GetName(), fmt.Sprintf("%s%06d", object.GetGenerateName(), s.revision)))
	id := idOf(object)
	if s.objects[id] != nil {
		return apierrors.NewAlreadyExists(schema.GroupResource{Resource: id.kind}, id.Name)
	}
	object.SetUID(types.UID("uid-" + strconv.Itoa(s.revision)))
	object.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	if resource, ours := object.(api.Resource); ours {
		object.SetGeneration(1)
		resource.Progress().ObservedGeneration = cmp.Or(resource.Progress().ObservedGeneration, -1)
	}
	s.put(object)
	return nil
}

// put stores a copy, or drops a deleted object that has no finalizer, together with what it owns.
func (s *store) put(object client.Object) {
	s.revision++
	object.SetResourceVersion(strconv.Itoa(s.revision))
	if object.GetDeletionTimestamp() == nil || len(object.GetFinalizers()) > 0 {
		s.objects[idOf(object)] = clone(object)
		return
	}
	delete(s.objects, idOf(object))
	for id, other := range s.objects {
		if metav1.IsControlledBy(other, object) {
			_ = s.delete(id)
		}
	}
}

func (s *store) delete(id objectID) error {
	object := s.objects[id]
	if object == nil {
		return id.notFound()
	}
	if object.GetDeletionTimestamp() == nil {
		object.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		object.SetGeneration(object.GetGeneration() + 1)
		s.put(object)
	}
	return nil
}

func (s *store) patch(object client.Object, patch client.Patch) error {
	id := idOf(object)
	stored := s.objects[id]
	if stored == nil {
		return id.notFound()
	}
	change, err := patch.Data(object)
	utilruntime.Must(err)
	text, err := json.Marshal(stored)
	utilruntime.Must(err)
	if patch.Type() == types.MergePatchType {
		text, err = jsonpatch.MergePatch(text, change)
	} else {
		steps, undecodable := jsonpatch.DecodePatch(change)
		utilruntime.Must(undecodable)
		text, err = steps.Apply(text)
	}
	if err != nil {
		return apierrors.NewInvalid(schema.GroupKind{Kind: id.kind}, id.Name, nil)
	}
	if s.maxBytes > 0 && len(text) > s.maxBytes {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: 500, Message: "etcdserver: request is too large"}}
	}
	patched := reflect.New(reflect.TypeOf(stored).Elem()).Interface().(client.Object)
	utilruntime.Must(json.Unmarshal(text, patched))
	if patched.GetResourceVersion() != stored.GetResourceVersion() {
		return apierrors.NewConflict(schema.GroupResource{Resource: id.kind}, id.Name, errors.New("the object has been modified"))
	}
	s.put(patched)
	assign(object, patched)
	return nil
}

// assign hands an object to a caller who asked for all of it, or for its metadata.
func assign(into, object client.Object) {
	if partial, ok := into.(*metav1.PartialObjectMetadata); ok {
		partial.ObjectMeta = *object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	} else if loose, ok := into.(*unstructured.Unstructured); ok {
		utilruntime.Must(scheme.Convert(object, loose, nil))
	} else {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
	}
}

// all returns the stored objects of a type, in order of name. They must not be changed.
func all[T any](s *store) []T {
	var found []T
	for _, id := range slices.SortedFunc(maps.Keys(s.objects), func(a, b objectID) int { return cmp.Compare(a.String(), b.String()) }) {
		if object, ok := s.objects[id].(T); ok {
			found = append(found, object)
		}
	}
	return found
}

// call is a request to the API server.
type call struct {
	verb string
	objectID
}

func (c call) isWrite() bool  { return c.verb != "get" && c.verb != "list" }
func (c call) String() string { return c.verb + " " + c.objectID.String() }

// storeClient has the methods that the operator uses; any other panics.
type storeClient struct {
	client.Client
	store *store
	// cached has reads go through the operator's CacheOptions, and allows its Indexes.
	cached bool
	// around gets every call, and the function that carries it out.
	around func(call, func() error) error
}

func (storeClient) RESTMapper() meta.RESTMapper { return mapper }

func (storeClient) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(object, scheme)
}

func (c storeClient) read(stored client.Object) client.Object {
	if c.cached && c.store != nil && len(c.store.cacheShows) > 0 {
		stored = cmp.Or(c.store.cacheShows[idOf(stored)], stored)
	}
	object := clone(stored)
	if c.cached {
		_, err := toCacheForm(object)
		utilruntime.Must(err)
	} else {
		c.store.liveReads++
	}
	return object
}

// shared spares a plan of thousands of changes as many copies of its organization, as a real cache does.
func (c storeClient) shared(stored client.Object) client.Object {
	if last := &c.store.lastShared; last.stored != stored {
		last.stored, last.cached = stored, c.read(stored)
	}
	return c.store.lastShared.cached
}

func (c storeClient) Get(_ context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	id := objectID{kind: kindOf(into), NamespacedName: key}
	return c.around(call{verb: "get", objectID: id}, func() error {
		if c.store.objects[id] == nil {
			return id.notFound()
		}
		if shares := new(client.GetOptions).ApplyOptions(options).UnsafeDisableDeepCopy; c.cached && shares != nil && *shares && id.kind == "QuayOrganization" {
			assign(into, c.shared(c.store.objects[id]))
		} else {
			assign(into, c.read(c.store.objects[id]))
		}
		return nil
	})
}

func (c storeClient) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	kind, where := kindOf(list), new(client.ListOptions).ApplyOptions(options)
	kind = kind[:len(kind)-len("List")]
	return c.around(call{verb: "list", objectID: objectID{kind: kind}}, func() error {
		var items []runtime.Object
		for id, stored := range c.store.objects {
			if id.kind != kind || where.Namespace != "" && where.Namespace != id.Namespace {
				continue
			}
			object := c.read(stored)
			if where.FieldSelector != nil && !c.indexed(object, where) {
				continue
			}
			if _, partial := list.(*metav1.PartialObjectMetadataList); partial {
				object = meta.AsPartialObjectMetadata(object)
			}
			items = append(items, object)
		}
		list.SetResourceVersion(strconv.Itoa(c.store.revision))
		return meta.SetList(list, items)
	})
}

func (c storeClient) indexed(object client.Object, where *client.ListOptions) bool {
	wanted := where.FieldSelector.Requirements()[0]
	for _, index := range indexes {
		if c.cached && index.Field == wanted.Field && kindOf(index.Object) == kindOf(object) {
			return slices.Contains(index.Extract(object), wanted.Value)
		}
	}
	panic("no index " + wanted.Field + " on " + kindOf(object))
}

func (c storeClient) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	return c.around(call{verb: "create", objectID: idOf(object)}, func() error { return c.store.create(object) })
}

func (c storeClient) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	return c.around(call{verb: "patch", objectID: idOf(object)}, func() error { return c.store.patch(object, patch) })
}

func (c storeClient) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	return c.around(call{verb: "delete", objectID: idOf(object)}, func() error { return c.store.delete(idOf(object)) })
}

func (c storeClient) Status() client.SubResourceWriter { return statusClient{parent: c} }

type statusClient struct {
	client.SubResourceWriter
	parent storeClient
}

func (c statusClient) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return c.parent.around(call{verb: "status", objectID: idOf(object)}, func() error { return c.parent.store.patch(object, patch) })
}
