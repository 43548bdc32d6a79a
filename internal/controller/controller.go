// Package controller puts the reconcilers together. Each has a package of its own below this one.
package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	connections "github.com/conclusionxforce/quay-config-operator/internal/controller/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/organization"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/pullsecret"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/secretguard"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
)

// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations;quayconnections;quayteams;quayrobots;quayrepositories;quaypullsecrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations/status;quayconnections/status;quayteams/status;quayrobots/status;quayrepositories/status;quaypullsecrets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=get;list;watch
// +kubebuilder:rbac:groups=user.openshift.io,resources=groups,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=quayorganizations.quay.conclusionxforce.cloud;quayconnections.quay.conclusionxforce.cloud;quayteams.quay.conclusionxforce.cloud;quayrobots.quay.conclusionxforce.cloud;quayrepositories.quay.conclusionxforce.cloud;quaypullsecrets.quay.conclusionxforce.cloud

// Options configures an Operator.
type Options struct {
	// Cluster is this cluster's part of every marker.
	Cluster      ownership.Cluster
	ResyncPeriod time.Duration
	// FullReadPeriod is the longest that quiet resyncs stand in for a full read; 0 has none.
	FullReadPeriod time.Duration
	// OrphanAfter is how long an obstacle may hold up a namespace that is being deleted.
	OrphanAfter time.Duration
	// Budget is the memory for replies from Quay; nil is one of the default size.
	Budget *budget.Budget
	// Quay configures the connections. Its TTL and ObserveRequest are set by New.
	Quay connection.Options
}

// Operator is the reconcilers, and what they share.
type Operator struct {
	// Metrics is for the caller to register.
	Metrics *metrics.Metrics

	Organizations *organization.Reconciler
	Connections   *connections.Reconciler
	Denials       *connections.Denials
	PullSecrets   *pullsecret.Reconciler
	SecretGuard   *secretguard.Reconciler
	prompter      *watch.Prompter
}

// New returns an Operator, which Register has a manager run. The cached client must be set up with watch.CacheOptions and watch.Indexes.
func New(cached client.Client, live client.Reader, options Options) *Operator {
	c, period := cluster.New(cached, live), options.ResyncPeriod
	timer, perHost := schedule.NewTimer(period), max(options.Quay.Concurrency, connection.DefaultConcurrency)
	prompter := watch.NewPrompter(c, timer, period)
	turns := schedule.NewTurns(perHost, prompter.Organizations.Wake)
	series := metrics.New(period, turns.LongestWait)
	options.Quay.TTL, options.Quay.ObserveRequest = period, series.ObserveRequest
	common := shared.Services{
		Cluster: c, Pool: connection.NewPool(options.Quay), Budget: cmp.Or(options.Budget, budget.New(budget.DefaultSize)),
		Timer: timer, Prompter: prompter, Metrics: series, Period: period,
	}
	copies := pullsecret.New(c, prompter, series, period, options.OrphanAfter)
	settings := organization.Options{Cluster: options.Cluster, FullReadPeriod: options.FullReadPeriod, OrphanAfter: options.OrphanAfter}
	// A denial's requests go ahead of others, so it leaves half of a host's slots to them.
	denials := connections.NewDenials(common, connections.DenialOptions{Cluster: options.Cluster, FullReadPeriod: options.FullReadPeriod, Parallelism: perHost / 2})
	return &Operator{
		Metrics: series, prompter: prompter, PullSecrets: copies, SecretGuard: secretguard.New(c, period),
		Organizations: organization.New(common, settings, turns, copies), Connections: connections.New(common, perHost, denials), Denials: denials,
	}
}

// Register adds the indexes and the controllers to a manager that was made with CacheOptions.
func (o *Operator) Register(ctx context.Context, mgr manager.Manager) error {
	for _, index := range watch.Indexes() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, index.Object, index.Field, index.Extract); err != nil {
			return err
		}
	}
	// The other kinds fill the cache for their indexes. Namespaces would otherwise follow them, after the operator has become ready.
	if _, err := mgr.GetCache().GetInformer(ctx, cluster.Metadata(cluster.NamespaceKind, types.NamespacedName{})); err != nil {
		return err
	}
	o.prompter.WatchPeople(ctx, mgr.GetCache())
	return errors.Join(o.Organizations.Register(mgr), o.Connections.Register(mgr), o.Denials.Register(mgr), o.prompter.Register(mgr), o.SecretGuard.Register(mgr), o.PullSecrets.Register(mgr))
}
