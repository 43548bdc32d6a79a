package organization

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// admit takes a turn before anything is read. A periodic resync goes straight to its host's line, so that a restart does
// not read every resource twice. Other work may turn out not to need that host.
func (r *Reconciler) admit(ctx context.Context, name types.NamespacedName, cause schedule.Cause) bool {
	known := &api.QuayOrganization{}
	if cause == schedule.Awaited || r.Cluster.Get(ctx, name, known, client.UnsafeDisableDeepCopy) != nil || watch.Awaited(known) || known.Status.Host == "" {
		return r.turns.Enter(name, schedule.Target{Namespace: name.Namespace}, schedule.Urgent)
	}
	return r.turns.Enter(name, shared.Target(name.Namespace, known.Status.Host, known.OrganizationName()), schedule.Routine)
}

// enter asks for the organization's turn at its host.
func (r *Reconciler) enter(ctx context.Context, org *api.QuayOrganization, host string) bool {
	name, at := client.ObjectKeyFromObject(org), shared.Target(org.Namespace, host, org.OrganizationName())
	if !connection.IsUrgent(ctx) {
		return r.turns.Enter(name, at, schedule.Routine)
	}
	if org.Status.Ownership != "" {
		return r.turns.Enter(name, at, schedule.Urgent)
	}
	lane, granted := r.turns.EnterNew(name, at)
	if lane == schedule.Routine {
		connection.GiveWay(ctx)
	}
	return granted
}

// takeTurn connects to the host that the organization is pinned to, if there is no refusal and it is the organization's turn there.
func (r *Reconciler) takeTurn(ctx context.Context, union *tenancy.Union, refusal *problem.Problem) (shared.Access, error) {
	org, urgent := union.Organization, connection.IsUrgent(ctx)
	secret, named := snapshot.Credentials(org, union.Connection)
	if refusal != nil || !named {
		return shared.Access{}, cmp.Or(refusal, problem.Stall(api.ReasonInvalidSpec, "spec: exactly one of quaySecret and connectionRef is required"))
	}
	quay, err := r.Connect(ctx, secret)
	if err != nil {
		return shared.Access{}, err
	}
	if !r.enter(ctx, org, quay.Host) {
		return shared.Access{}, schedule.ErrNoTurn
	}
	if err := r.followHost(ctx, union, quay); err != nil {
		return shared.Access{}, err
	}
	if urgent && r.memories.of(union.Name).failures.Unsupported {
		quay.Forget()
	}
	return quay, awaitFirstUser(ctx, union.Connection, quay.Connection)
}

// awaitFirstUser has an organization wait for the user that its connection has yet to create. To call the
// credentials invalid would fail a GitOps sync that applies both at once.
func awaitFirstUser(ctx context.Context, through *api.QuayConnection, conn *connection.Connection) error {
	if through == nil || through.Spec.FirstUser == nil || through.Status.Identity != "" {
		return nil
	}
	// A connection that waited for its Secret has not been refused by Quay.
	if through.Status.Condition(api.ConditionStalled).Status == metav1.ConditionTrue && through.Status.Host != "" {
		return nil
	}
	switch _, err := conn.Profile(ctx); {
	case err == nil:
		return nil
	case observe.MayLackUser(err):
		return problem.Retry("QuayConnection %q has yet to create Quay's first user", through.Name)
	default:
		return observe.Explain(err, conn)
	}
}
