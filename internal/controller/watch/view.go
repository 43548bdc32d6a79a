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

// Cached costs no request, and may be behind.
func Cached(c *cluster.Client) View { return View{reader: c} }

// Live asks the API server, a page at a time.
func Live(c *cluster.Client) View { return View{reader: c.Live, pageSize: snapshot.PageSize} }

// Connections returns those that keep accepts. They must not be changed.
func (v View) Connections(ctx context.Context, keep func(*api.QuayConnection) bool) ([]*api.QuayConnection, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayConnectionList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy)
}

// Organizations returns those that keep accepts, from all namespaces if none is named. They must not be changed.
func (v View) Organizations(ctx context.Context, namespace string, keep func(*api.QuayOrganization) bool) ([]*api.QuayOrganization, error) {
	return snapshot.Select(ctx, v.reader, []client.ObjectList{&api.QuayOrganizationList{}}, keep, v.pageSize, client.UnsafeDisableDeepCopy, client.InNamespace(namespace))
}

// Loader gathers an organization's resources from a cluster.
func Loader(c *cluster.Client) snapshot.Loader {
	return snapshot.Loader{Cached: c, Live: c.Live}
}
