package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func directly(_ call, carryOut func() error) error { return carryOut() }

// pagingClient lists as an API server does, and notes the size of each page of organizations.
type pagingClient struct {
	storeClient
	pages []int
}

func (c *pagingClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := c.storeClient.List(ctx, list, options...); err != nil {
		return err
	}
	where := new(client.ListOptions).ApplyOptions(options)
	items, _ := meta.ExtractList(list)
	slices.SortFunc(items, func(a, b runtime.Object) int {
		return strings.Compare(a.(client.Object).GetName(), b.(client.Object).GetName())
	})
	first, _ := strconv.Atoi(where.Continue)
	if items = items[first:]; where.Limit > 0 && len(items) > int(where.Limit) {
		items = items[:where.Limit]
		list.SetContinue(strconv.Itoa(first + len(items)))
	}
	if _, ofOrganizations := list.(*api.QuayOrganizationList); ofOrganizations {
		c.pages = append(c.pages, len(items))
	}
	return meta.SetList(list, items)
}

func TestAUserOnTheLastPageHoldsItsConnectionAndSecret(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		central := w.connect("")
		w.declare("connectionRef: {name: central}").converge()
		for i := range 119 {
			w.add(tenant("others", fmt.Sprint("aa", i)))
		}
		w.remove(central)
		live := &pagingClient{storeClient: storeClient{store: w.store, around: directly}}
		withoutOrganizations := storeClient{store: w.store, cached: true, around: func(c call, carryOut func() error) error {
			if c.verb == "list" && c.kind == "QuayOrganization" {
				return nil
			}
			return carryOut()
		}}
		operator := controller.New(withoutOrganizations, live, controller.Options{ResyncPeriod: resyncPeriod})

		_, err := operator.Connections.Reconcile(w.Context(), request("", "central"))
		require.NoError(w, err)
		_, err = operator.SecretGuard.Reconcile(w.Context(), request(namespace, "quay"))
		require.NoError(w, err)

		assert.Equal(w, []int{50, 50, 20, 50, 50, 20}, live.pages)
		assert.Contains(w, w.objects, idOf(central))
		assert.Contains(w, w.secret("quay").Finalizers, api.InUseFinalizer)
	})
}

func TestAMalformedCABundleIsBlamedOnTheFlagUntilItIsMended(t *testing.T) {
	inWorld(t, specs.Database(), func(w *world) {
		bundle := []byte("-----BEGIN CERTIFICATE-----\ncut off")
		w.operator = controller.New(storeClient{store: w.store, cached: true, around: directly}, storeClient{store: w.store, around: directly},
			controller.Options{ResyncPeriod: resyncPeriod, Quay: connection.Options{ExtraCAs: func() []byte { return bundle }}})
		// A pinned host stops the reconcile just after it has connected, before any request.
		org := w.declare("{}").org()
		org.Status.Host = "elsewhere.test"
		w.put(org)

		w.requireWaits(time.Second)
		assert.Contains(w, w.requireReason(api.ReasonQuayUnavailable).ready().Message, "--ca-bundle")
		assert.NotContains(w, w.ready().Message, "Secret")

		bundle = nil
		w.reconcile()
		w.requireReason(api.ReasonHostChanged)
	})
}
