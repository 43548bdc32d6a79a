package watch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// View lists resources from the cache, or page by page from the API server. Callers must not change them.
type View struct {
	reader   client.Reader
	pageSize client.Limit
}

func Cached(c *cluster.Client) View { return View{reader: c} }

func Live(c *cluster.Client) View { return View{reader: c.Live, pageSize: snapshot.PageSize} }

func (v View) Connections(ctx context.Context, keep func(*api.QuayConnection) bool) ([]*api.QuayConnection, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayConnectionList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy)
}

func (v View) Organizations(ctx context.Context, namespace string, keep func(*api.QuayOrganization) bool) ([]*api.QuayOrganization, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayOrganizationList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy, client.InNamespace(namespace))
}

func Loader(c *cluster.Client) snapshot.Loader {
	return snapshot.Loader{Cached: c, Live: c.Live}
}
