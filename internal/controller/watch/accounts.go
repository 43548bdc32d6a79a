package watch

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// OnAccount tells all users of a service account that it has come or gone, and of an update only those whom it concerns.
// Otherwise each new link would be answered by all who have one.
func OnAccount(all handler.EventHandler, concerned func(ctx context.Context, before, after *corev1.ServiceAccount) []reconcile.Request) handler.EventHandler {
	return handler.Funcs{CreateFunc: all.Create, DeleteFunc: all.Delete, UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q Queue) {
		if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
			all.Update(ctx, e, q)
			return
		}
		for _, request := range concerned(ctx, e.ObjectOld.(*corev1.ServiceAccount), e.ObjectNew.(*corev1.ServiceAccount)) {
			q.Add(request)
		}
	}}
}

// PromptUnlinked prompts the organizations that have lost a link which they ask for. The operator's own writes take no such link away.
func (p *Prompter) PromptUnlinked(ctx context.Context, before, after *corev1.ServiceAccount) (requests []reconcile.Request) {
	lists := append(snapshot.AttachmentLists(), &api.QuayOrganizationList{})
	for secret := range delivery.Linked(before).Difference(delivery.Linked(after)) {
		for _, account := range []string{after.Name, api.EveryServiceAccount} {
			requests = append(requests, p.Prompt(ctx, p.referrersTo(ctx, snapshot.Link(after.Namespace, account, secret), lists))...)
		}
	}
	return requests
}
