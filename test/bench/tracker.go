package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// tracker follows every organization's status through one watch, since polling would load the API server.
type tracker struct {
	mu sync.Mutex
	// statuses is keyed by name, which is unique across namespaces here.
	statuses map[string]api.QuayOrganizationStatus
}

func startTracker(ctx context.Context, cluster *rig.Cluster) (*tracker, error) {
	informers, err := cache.New(cluster.Config, cache.Options{Scheme: cluster.Client.Scheme(), DefaultTransform: func(item any) (any, error) {
		org := item.(*api.QuayOrganization)
		org.ManagedFields, org.Spec = nil, api.QuayOrganizationSpec{}
		org.Status = api.QuayOrganizationStatus{Progress: org.Status.Progress, Ownership: org.Status.Ownership}
		return org, nil
	}})
	if err != nil {
		return nil, err
	}
	informer, err := informers.GetInformer(ctx, &api.QuayOrganization{})
	if err != nil {
		return nil, err
	}
	t := &tracker{statuses: map[string]api.QuayOrganizationStatus{}}
	note := func(item any) {
		org := item.(*api.QuayOrganization)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.statuses[org.Name] = org.Status
	}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, item any) { note(item) }}); err != nil {
		return nil, err
	}
	go func() { _ = informers.Start(ctx) }() // It fails only when started twice.
	if !informers.WaitForCacheSync(ctx) {
		return nil, errors.New("the watch on organizations did not start")
	}
	return t, nil
}

func (t *tracker) status(org *api.QuayOrganization) api.QuayOrganizationStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.statuses[org.Name]
}

// ready reports whether an organization is Ready as it was last written, with its reconcile request answered.
func (t *tracker) ready(org *api.QuayOrganization) bool {
	status := t.status(org)
	return status.Condition(api.ConditionReady).Status == metav1.ConditionTrue &&
		status.ObservedGeneration == org.Generation && status.LastHandledReconcile == org.Annotations[api.ReconcileAnnotation]
}

// await returns once at most spare of the organizations are not Ready. One that stalls is an error.
func (t *tracker) await(ctx context.Context, orgs []*api.QuayOrganization, spare int) error {
	waiting, told := slices.Clone(orgs), time.Now()
	// Finely for one organization, coarsely for a fleet.
	pause := min(time.Duration(len(orgs))*2*time.Millisecond, 50*time.Millisecond)
	for {
		if waiting = slices.DeleteFunc(waiting, t.ready); len(waiting) <= spare {
			return nil
		}
		first := t.status(waiting[0])
		if stalled := first.Condition(api.ConditionStalled); stalled.Status == metav1.ConditionTrue {
			return fmt.Errorf("%s is stalled, %s: %s", waiting[0].Name, stalled.Reason, stalled.Message)
		}
		if time.Since(told) > 15*time.Second {
			progress("  %d of %d Ready", len(orgs)-len(waiting), len(orgs))
			told = time.Now()
		}
		if err := sleep(ctx, pause); err != nil {
			return fmt.Errorf("%w, with %d of %d not Ready; the first says %q", err, len(waiting), len(orgs), first.Condition(api.ConditionReady).Message)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
