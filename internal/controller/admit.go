package controller

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// admit takes a turn before anything is read. A periodic resync goes straight to its host's line, so that a restart does
// not read every resource twice. Other work may turn out not to need that host.
func (o *Operator) admit(ctx context.Context, name types.NamespacedName, cause schedule.Cause) bool {
	known := &api.QuayOrganization{}
	if cause == schedule.Awaited || o.cluster.Get(ctx, name, known, client.UnsafeDisableDeepCopy) != nil || awaited(known) || known.Status.Host == "" {
		return o.turns.Enter(name, schedule.Target{Namespace: name.Namespace}, schedule.Urgent)
	}
	return o.turns.Enter(name, target(name.Namespace, known.Status.Host, known.OrganizationName()), schedule.Routine)
}

// enter asks for the organization's turn at its host.
func (o *Operator) enter(ctx context.Context, org *api.QuayOrganization, host string) bool {
	name, at := client.ObjectKeyFromObject(org), target(org.Namespace, host, org.OrganizationName())
	if !connection.IsUrgent(ctx) {
		return o.turns.Enter(name, at, schedule.Routine)
	}
	if org.Status.Ownership != "" {
		return o.turns.Enter(name, at, schedule.Urgent)
	}
	lane, granted := o.turns.EnterNew(name, at)
	if lane == schedule.Routine {
		connection.GiveWay(ctx)
	}
	return granted
}

// target counts all paths on a server as one host, and as different Quays.
func target(namespace, host, organization string) schedule.Target {
	server, path := connection.SplitHost(host)
	return schedule.Target{Namespace: namespace, Host: server, Organization: path + "/" + organization}
}

// awaited reports whether somebody has asked something of a resource that the operator has yet to answer.
func awaited(resource api.Resource) bool {
	return resource.GetGeneration() != resource.Progress().ObservedGeneration || reconcileAsked(resource) || resource.GetDeletionTimestamp() != nil
}

func reconcileAsked(resource api.Resource) bool {
	return status.ReconcileRequest(resource) != resource.Progress().LastHandledReconcile
}

// access is a connection to Quay, with the Secret that it came from.
type access struct {
	*connection.Connection
	secret *corev1.Secret
	// registries are the names that pull Secrets give the registry.
	registries connection.Registries
}

// warnings says what is wrong with the credentials, as far as that concerns an organization.
func (a access) warnings(union *tenancy.Union, config quayclient.Config) (found []item.Finding) {
	key := item.Key{Kind: "Secret", Name: a.secret.Name}
	if a.secret.DeletionTimestamp != nil {
		found = append(found, item.Finding{Key: key, Detail: "it is being deleted, and is held until no organization's deletion would need it"})
	}
	if warning := a.registries.Warning(config.ServerHostname); warning != "" && delivery.HasPullSecrets(union) {
		found = append(found, item.Finding{Key: key, Detail: warning})
	}
	return found
}

// connect turns a credentials Secret into a connection. It sends nothing to Quay.
func (o *Operator) connect(ctx context.Context, name types.NamespacedName) (access, error) {
	secret, err := snapshot.ReadSecret(ctx, o.cluster.Live, name)
	if err != nil {
		return access{}, err
	}
	credentials, err := connection.ParseSecret(secret.Data)
	quay := access{secret: secret, registries: credentials.Registries()}
	if err == nil {
		quay.Connection, err = o.pool.Get(credentials)
	}
	if errors.Is(err, connection.ErrExtraCAs) {
		return access{}, problem.Retry("the operator's own --ca-bundle is at fault, not this resource: %v", err).
			Advise("ask whoever runs the operator to give it a file of PEM certificates; it needs no restart")
	} else if err != nil {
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
	if !o.enter(ctx, org, quay.Host) {
		return access{}, schedule.ErrNoTurn
	}
	if urgent && o.memories.of(union.Name).failures.Unsupported {
		quay.Forget()
	}
	return quay, awaitFirstUser(ctx, union.Connection, quay.Connection)
}
