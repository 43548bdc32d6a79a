package shared

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// Record writes Events on a resource.
func Record(ctx context.Context, c *cluster.Client, resource client.Object, events ...status.Event) {
	for _, event := range events {
		c.RecordEvent(ctx, resource, event.Type, event.Reason, event.Note)
	}
}

// LetGo lets a resource go, and leaves the Secrets that it still has. They are those delivered for the given name.
func LetGo(ctx context.Context, c *cluster.Client, name types.NamespacedName, resource api.Resource) error {
	if err := delivery.Disown(ctx, c, name, func(owner types.UID) bool { return owner == resource.GetUID() }); err != nil {
		return err
	}
	return c.RemoveFinalizers(ctx, resource, api.Finalizer, api.AnsibleFinalizer)
}

// AsError keeps a nil problem from becoming an error that is not nil.
func AsError(failure *problem.Problem) error {
	if failure == nil {
		return nil
	}
	return failure
}
