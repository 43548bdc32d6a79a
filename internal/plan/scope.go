package plan

import (
	"context"
	"iter"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type quay = quayclient.Client

// Read asks Quay for one scope, and stores the reply. Reads of different scopes can run side by side.
type Read func(ctx context.Context, client *quay, org, parent string, into *Observed) error

func reads[T any](request func(*quay, context.Context, string, string) (T, error), field func(*Observed, string) *T) Read {
	return func(ctx context.Context, client *quay, org, parent string, into *Observed) (err error) {
		*field(into, parent), err = request(client, ctx, org, parent)
		return err
	}
}

// readsOnce is reads for what only the organization has.
func readsOnce[T any](request func(*quay, context.Context, string) (T, error), field func(*Observed) *T) Read {
	return func(ctx context.Context, client *quay, org, _ string, into *Observed) (err error) {
		*field(into), err = request(client, ctx, org)
		return err
	}
}

// Scopes returns the scopes, beyond an organization's core, that must be observed to plan for it.
func (d *Desired) Scopes(inventory Inventory) map[Key]bool {
	scopes := map[Key]bool{}
	for key := range inventory.Items {
		// A frozen item is read only to learn which teams and robots it needs.
		if !d.frozen(key) || d.RemoveUnmanaged && kindOf(key).grantees != nil {
			scopes[Scope(key.Kind, key.Of)] = true
		}
	}
	for _, kind := range kinds {
		if kind.declaredIn != nil {
			for _, parent := range kind.declaredIn(&d.Contents) {
				scopes[Scope(kind.name, parent)] = true
			}
		}
	}
	return scopes
}

// Readable returns each scope that this Quay offers in the observed core, with its read.
func (o *Observed) Readable() iter.Seq2[Key, Read] {
	parents := map[api.ItemKind][]string{
		"": {""}, api.KindRobot: sortedKeys(o.Robots),
		api.KindRepository: slices.DeleteFunc(sortedKeys(o.Repositories), func(name string) bool { return !quayclient.RoutableRepository(name) }),
	}
	return func(yield func(Key, Read) bool) {
		for _, kind := range kinds {
			for _, parent := range parents[kind.parent] {
				if kind.read != nil && (kind.feature == nil || kind.feature.Enabled(o.Config)) && !yield(Scope(kind.name, parent), kind.read) {
					return
				}
			}
		}
	}
}
