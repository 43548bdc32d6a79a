package organization

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// stamp changes with anything in the cluster that a reconcile of an organization reads, except the organization's status
// and its reconcile annotation, neither of which changes what is declared.
// It is taken from the cache before the reconcile reads, so a cache that lags can only cause one more full read.
type stamp [sha256.Size]byte

// stamper collects a line for each object. It reads the cache's own objects, and changes none.
type stamper struct {
	cached  client.Reader
	lines   []string
	seen    map[string]bool
	sources snapshot.Sources
	err     error
}

func (r *Reconciler) stampOf(ctx context.Context, org *api.QuayOrganization) (stamp, error) {
	annotations := maps.Clone(org.Annotations)
	delete(annotations, api.ReconcileAnnotation)
	s := &stamper{cached: r.Cluster, seen: map[string]bool{}, sources: snapshot.Sources{}, lines: []string{fmt.Sprint(org.UID, org.Generation, annotations, org.Finalizers)}}
	s.follow(ctx, org)

	ofOrganization := []client.ListOption{client.MatchingFields{snapshot.IndexOrganization: client.ObjectKeyFromObject(org).String()}, client.UnsafeDisableDeepCopy}
	attachments, err := snapshot.List[api.Attachment](ctx, r.Cluster, snapshot.AttachmentLists(), ofOrganization...)
	for _, attachment := range attachments {
		s.add(attachment)
		s.follow(ctx, attachment)
	}
	delivered, linked := &metav1.PartialObjectMetadataList{}, &corev1.ServiceAccountList{}
	delivered.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err = errors.Join(err, s.err, r.Cluster.List(ctx, delivered, ofOrganization...), r.Cluster.List(ctx, linked, ofOrganization...))
	for i := range delivered.Items {
		s.add(&delivered.Items[i])
	}
	for i := range linked.Items {
		s.add(&linked.Items[i])
	}
	for ref, subjects := range s.sources {
		s.lines = append(s.lines, fmt.Sprintf("%q %q %q %t %t", ref, subjects.Users, subjects.Groups, subjects.Missing, subjects.Err != nil))
	}
	slices.Sort(s.lines)
	return sha256.Sum256([]byte(strings.Join(s.lines, "\n"))), err
}

func (s *stamper) add(object client.Object) {
	s.lines = append(s.lines, string(object.GetUID())+" "+object.GetResourceVersion())
}

// follow adds what a resource refers to. What is missing adds no line.
func (s *stamper) follow(ctx context.Context, resource api.Resource) {
	for _, text := range watch.References(resource) {
		if s.seen[text] {
			continue
		}
		s.seen[text] = true
		ref := snapshot.ParseReference(text)
		name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		var object client.Object
		switch ref.Kind {
		case snapshot.KindSecret:
			object = cluster.Metadata(cluster.SecretKind, name)
		case snapshot.KindNamespace:
			object = cluster.Metadata(cluster.NamespaceKind, name)
		case snapshot.KindServiceAccount:
			object = &corev1.ServiceAccount{}
		case snapshot.KindConnection:
			object = &api.QuayConnection{}
		case snapshot.KindRole, snapshot.KindGroup:
			s.sources.Read(ctx, s.cached, ref)
			continue
		case watch.KindValueSecret, snapshot.KindLink:
			continue // Its objects are listed by their own kinds too.
		default:
			s.err = fmt.Errorf("the cache holds no %s", ref.Kind)
			continue
		}
		if err := s.cached.Get(ctx, name, object, client.UnsafeDisableDeepCopy); err != nil {
			s.err = errors.Join(s.err, client.IgnoreNotFound(err))
		} else if conn, is := object.(*api.QuayConnection); is {
			// Its status changes with each organization that comes or goes, and a new denial is the connection's own work.
			spec := conn.Spec
			spec.DeniedUsers = nil
			text, _ := json.Marshal(spec) // It was decoded from JSON.
			s.lines = append(s.lines, fmt.Sprint(conn.UID, string(text), conn.Annotations))
			s.follow(ctx, conn)
		} else {
			s.add(object)
		}
	}
}

// stillDenied reports whether the connections of an organization's Quay deny all these users.
func (r *Reconciler) stillDenied(ctx context.Context, org *api.QuayOrganization, names []string) bool {
	if len(names) == 0 {
		return true
	}
	connections, err := snapshot.ConnectionsOf(ctx, r.Cluster, org, nil)
	denied := tenancy.DeniedBy(connections)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool { return !denied.Has(name) })
}
