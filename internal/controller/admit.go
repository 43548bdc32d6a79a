package controller

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// admit puts a periodic resync in line before anything is read for it, so that a restart does not read every resource twice.
func (o *Operator) admit(ctx context.Context, name types.NamespacedName) bool {
	known := &api.QuayOrganization{}
	if err := o.cluster.Get(ctx, name, known, client.UnsafeDisableDeepCopy); err != nil || awaited(known) || known.Status.Host == "" {
		return true
	}
	return o.turns.Enter(name, schedule.Target{Host: known.Status.Host, Organization: known.OrganizationName()}, false)
}

// awaited reports whether somebody has asked something of a resource that the operator has yet to answer.
func awaited(org *api.QuayOrganization) bool {
	return org.Generation != org.Status.ObservedGeneration || status.ReconcileRequest(org) != org.Status.LastHandledReconcile || org.DeletionTimestamp != nil
}

// access is a connection to Quay, with the Secret that it came from.
type access struct {
	*connection.Connection
	secret *corev1.Secret
}

func (a access) warnings() []plan.Finding {
	if a.secret.DeletionTimestamp == nil {
		return nil
	}
	return []plan.Finding{{Key: plan.Key{Kind: "Secret", Name: a.secret.Name}, Detail: "it is being deleted, and is held until no organization's deletion would need it"}}
}

// connect turns a credentials Secret into a connection. It sends nothing to Quay.
func (o *Operator) connect(ctx context.Context, name types.NamespacedName) (access, error) {
	secret, err := snapshot.ReadSecret(ctx, o.cluster.Live, name)
	if err != nil {
		return access{}, err
	}
	quay := access{secret: secret}
	credentials, err := connection.ParseSecret(secret.Data)
	if err == nil {
		quay.Connection, err = o.pool.Get(credentials)
	}
	if err != nil {
		return access{}, problem.Stall(api.ReasonInvalidSecret, "Secret %q in namespace %q: %v", name.Name, name.Namespace, err)
	}
	return quay, nil
}

// takeTurn connects to the host that the organization is pinned to, if there is no refusal and it is the organization's turn there.
func (o *Operator) takeTurn(ctx context.Context, union *tenancy.Union, refusal *problem.Problem) (access, error) {
	org, urgent := union.Organization, connection.IsUrgent(ctx)
	secret, named := snapshot.Credentials(org, union.Connection)
	if refusal != nil || !named {
		return access{}, cmp.Or(refusal, problem.Stall(api.ReasonInvalidSpec, "spec: exactly one of quaySecret and connectionRef is required"))
	}
	quay, err := o.connect(ctx, secret)
	if err != nil {
		return access{}, err
	}
	if pinned := org.Status.Host; pinned != "" && pinned != quay.Host {
		return access{}, problem.Stall(api.ReasonHostChanged, "the organization was claimed on %s, and quayHost now names %s", pinned, quay.Host).
			Advise("change it back, or move: set deletionPolicy to Orphan, delete this resource and apply it again")
	}
	if !o.turns.Enter(union.Name, schedule.Target{Host: quay.Host, Organization: org.OrganizationName()}, urgent) {
		return access{}, errNotOurTurn
	}
	if urgent && o.memories.of(union.Name).failures.Unsupported {
		quay.Forget()
	}
	return quay, nil
}
