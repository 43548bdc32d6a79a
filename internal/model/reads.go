package model

import (
	"context"
	"iter"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Read asks Quay for one scope, and stores the reply. Reads of different scopes can run side by side.
type Read func(ctx context.Context, client *quayclient.Client, org, parent string, into *Observed) error

func reads[T any](request func(*quayclient.Client, context.Context, string, string) (T, error), field func(*Observed, string) *T) Read {
	return func(ctx context.Context, client *quayclient.Client, org, parent string, into *Observed) (err error) {
		*field(into, parent), err = request(client, ctx, org, parent)
		return err
	}
}

// readsOnce is reads for what only the organization has.
func readsOnce[T any](request func(*quayclient.Client, context.Context, string) (T, error), field func(*Observed) *T) Read {
	return func(ctx context.Context, client *quayclient.Client, org, _ string, into *Observed) (err error) {
		*field(into), err = request(client, ctx, org)
		return err
	}
}

var readPrunePolicies = reads((*quayclient.Client).ListPrunePolicies, func(o *Observed, repo string) *[]quayclient.PrunePolicy { return &o.PoliciesOf(repo).Prune })

var readImmutabilityPolicies = reads((*quayclient.Client).ListImmutabilityPolicies, func(o *Observed, repo string) *[]quayclient.ImmutabilityPolicy {
	return &o.PoliciesOf(repo).Immutability
})

// scopeRead is the request for one kind of item, which is sent once for each parent.
type scopeRead struct {
	kind, parent api.ItemKind
	read         Read
}

// IsRead reports whether an item's kind takes a request of its own.
func IsRead(key item.Key) bool {
	return slices.ContainsFunc(scopeReads, func(r scopeRead) bool { return r.kind == key.Kind })
}

// Readable returns each scope that this Quay offers in the observed core, with its read.
func (o *Observed) Readable() iter.Seq2[item.Key, Read] {
	parents := map[api.ItemKind][]string{
		"": {""}, api.KindRobot: slices.Sorted(maps.Keys(o.Robots)),
		api.KindRepository: slices.DeleteFunc(slices.Sorted(maps.Keys(o.Repositories)), func(name string) bool { return !quayclient.RoutableRepository(name) }),
	}
	return func(yield func(item.Key, Read) bool) {
		for _, r := range scopeReads {
			for _, parent := range parents[r.parent] {
				scope := item.Scope(r.kind, parent)
				if feature := item.FeatureOf(scope); (feature == nil || feature.Enabled(o.Config)) && !yield(scope, r.read) {
					return
				}
			}
		}
	}
}
