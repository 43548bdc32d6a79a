package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

const (
	// recountDelay lets one write of a connection's status serve many organizations.
	recountDelay = 2 * time.Second
	// denialRetry is the wait after a denial has failed in an organization that is otherwise stalled until its resync.
	denialRetry = 30 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// deny removes the connection's denied users from an organization that has stalled, so that no spec can keep them in.
// ending is the reconcile's error so far, and is returned unless the denial must wait for a turn.
func (o *Operator) deny(ctx context.Context, result status.Result, ending error) (status.Result, error) {
	union, org := result.Union, result.Organization
	stopped, _ := errors.AsType[*problem.Problem](ending)
	if stopped == nil || !union.EnforcesDenials() {
		return result, ending
	}
	// Any other problem either left the plan's own denials to go ahead, or would stop these too.
	ofResources := []string{api.ReasonInvalidSpec, api.ReasonNotAllowed, api.ReasonPartiallyApplied}
	if org.DeletionTimestamp == nil && (result.Outcome != nil || !slices.Contains(ofResources, stopped.Reason)) {
		return result, ending
	}
	quay, err := o.takeTurn(ctx, union, nil)
	if errors.Is(err, schedule.ErrNoTurn) {
		return result, err
	} else if err == nil {
		var failure *problem.Problem
		result.Denial, failure = converge.Deny(ctx, quay.Connection, union, ownership.ClaimOf(org, o.options.OwnerID), converge.Steering{Wanted: func(ctx context.Context, _ *plan.Change) error { return o.unedited(ctx, union) }})
		err = asError(failure)
	}
	if err != nil {
		log.FromContext(ctx).Info("The denied users were not looked for", "message", err.Error())
	}
	if result.DenialFailed(err) {
		result.Due = append(result.Due, time.Now().Add(denialRetry))
	}
	return result, ending
}

// onConnection reconciles the organizations of a connection that has changed. Nobody there is waiting for a change of
// policy alone, so it rolls out like a resync, behind their own changes.
func (o *Operator) onConnection() handler.EventHandler {
	prompt := o.promptUsers(snapshot.KindConnection)
	return handler.Funcs{
		CreateFunc: prompt.Create, DeleteFunc: prompt.Delete,
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			prioritized, can := q.(priorityqueue.PriorityQueue[reconcile.Request])
			if !can || !sameButForPolicy(e.ObjectOld.(*api.QuayConnection), e.ObjectNew.(*api.QuayConnection)) {
				prompt.Update(ctx, e, q)
				return
			}
			for _, org := range o.usersOf(ctx, snapshot.KindConnection, e.ObjectNew) {
				prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(handler.LowPriority)}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(org)})
			}
		},
	}
}

func sameButForPolicy(before, after *api.QuayConnection) bool {
	rest := after.Spec
	rest.Baseline, rest.DeniedUsers = before.Spec.Baseline, before.Spec.DeniedUsers
	return before.UID == after.UID && equality.Semantic.DeepEqual(before.Spec, rest)
}

// connectionsOf names those that count an organization: the one that it is held through, and the one whose policy it last met.
func connectionsOf(org *api.QuayOrganization) []string {
	return slices.DeleteFunc([]string{heldThrough(org), org.Status.Policy.Connection}, func(name string) bool { return name == "" })
}

// recount reconciles a connection when one of its organizations is created or deleted, or changes its status.policy.
var recount = handler.Funcs{
	CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { recountFor(q, e.Object) },
	DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { recountFor(q, e.Object) },
	UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
		if before, after := e.ObjectOld.(*api.QuayOrganization), e.ObjectNew.(*api.QuayOrganization); heldThrough(before) != heldThrough(after) || before.Status.Policy != after.Status.Policy {
			recountFor(q, before)
			recountFor(q, after)
		}
	},
}

func recountFor(q queue, org client.Object) {
	for _, name := range connectionsOf(org.(*api.QuayOrganization)) {
		q.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}, recountDelay)
	}
}

func (o *Operator) fleetOf(ctx context.Context, resource *api.QuayConnection) (status.Fleet, error) {
	orgs, err := o.cached().organizations(ctx, "", func(org *api.QuayOrganization) bool { return slices.Contains(connectionsOf(org), resource.Name) })
	return status.FleetOf(resource.Name, tenancy.PolicyOf(resource).Digest, orgs), err
}

// unknownDeniedUsers returns the recent entries of deniedUsers that have no account. It asks Quay only after an edit or a reconcile annotation.
func unknownDeniedUsers(ctx context.Context, quay access, resource *api.QuayConnection) ([]string, error) {
	ready := resource.Status.Condition(api.ConditionReady)
	if ready.ObservedGeneration == resource.Generation && resource.Status.Condition(api.ConditionReconciling).Type == "" &&
		resource.Status.Identity != "" && !reconcileAsked(resource) {
		return resource.Status.UnknownDeniedUsers, nil
	}
	// The list only grows, and each name costs a request, so only the latest entries are checked.
	names := slices.Clone(resource.Spec.DeniedUsers[max(len(resource.Spec.DeniedUsers)-api.MaxListed, 0):])
	var lookups errgroup.Group
	lookups.SetLimit(2)
	for i, name := range names {
		lookups.Go(func() (err error) {
			exists := false
			if lower := strings.ToLower(name); converge.CouldBeAccount(lower) {
				exists, err = quay.Client.UserExists(ctx, lower)
			}
			if exists {
				names[i] = ""
			}
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return resource.Status.UnknownDeniedUsers, converge.Explain(err, quay.Connection)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}
