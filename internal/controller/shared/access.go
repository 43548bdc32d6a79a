// Package shared has what several reconcilers do alike.
package shared

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/delivery"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Services is what the two reconcilers that talk to Quay have in common.
type Services struct {
	Cluster  *cluster.Client
	Pool     *connection.Pool
	Budget   *budget.Budget
	Timer    *schedule.Timer
	Prompter *watch.Prompter
	Metrics  *metrics.Metrics
	// Period is the time between resyncs.
	Period time.Duration
}

// Access is a connection to Quay, with the Secret that it came from.
type Access struct {
	*connection.Connection
	Secret *corev1.Secret
	// Registries are the names that pull Secrets give the registry.
	Registries connection.Registries
}

// Warnings says what is wrong with the credentials, as far as that concerns an organization.
func (a Access) Warnings(union *tenancy.Union, config quayclient.Config) (found []item.Finding) {
	key := item.Key{Kind: "Secret", Name: a.Secret.Name}
	if a.Secret.DeletionTimestamp != nil {
		found = append(found, item.Finding{Key: key, Detail: "it is being deleted, and is held until no organization's deletion would need it"})
	}
	if warning := a.Registries.Warning(config.ServerHostname); warning != "" && delivery.HasPullSecrets(union) {
		found = append(found, item.Finding{Key: key, Detail: warning})
	}
	return found
}

// Connect turns a credentials Secret into a connection. It sends nothing to Quay.
func (s Services) Connect(ctx context.Context, name types.NamespacedName) (Access, error) {
	secret, err := snapshot.ReadSecret(ctx, s.Cluster.Live, name)
	if err != nil {
		return Access{}, err
	}
	credentials, err := connection.ParseSecret(secret.Data)
	quay := Access{Secret: secret, Registries: credentials.Registries()}
	if err == nil {
		quay.Connection, err = s.Pool.Get(credentials)
	}
	if errors.Is(err, connection.ErrExtraCAs) {
		return Access{}, problem.Retry("the operator's own --ca-bundle is at fault, not this resource: %v", err).
			Advise("ask whoever runs the operator to give it a file of PEM certificates; it needs no restart")
	} else if err != nil {
		return Access{}, problem.Stall(api.ReasonInvalidSecret, "Secret %q in namespace %q: %v", name.Name, name.Namespace, err)
	}
	return quay, nil
}

// Target counts all paths on a server as one host, and as different Quays.
func Target(namespace, host, organization string) schedule.Target {
	server, path := connection.SplitHost(host)
	return schedule.Target{Namespace: namespace, Host: server, Organization: path + "/" + organization}
}

// SecretOfConnection names the Secret that holds its credentials.
func SecretOfConnection(conn *api.QuayConnection) types.NamespacedName {
	secret, _ := snapshot.Credentials(nil, conn)
	return secret
}
