// Package controller runs the steps of a reconcile in order, and decides when one is due.
package controller

import (
	"cmp"
	"time"

	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/metrics"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
)

// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations;quayconnections;quayteams;quayrobots;quayrepositories;quaypullsecrets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=quay.conclusionxforce.cloud,resources=quayorganizations/status;quayconnections/status;quayteams/status;quayrobots/status;quayrepositories/status;quaypullsecrets/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=quayorganizations.quay.conclusionxforce.cloud;quayconnections.quay.conclusionxforce.cloud;quayteams.quay.conclusionxforce.cloud;quayrobots.quay.conclusionxforce.cloud;quayrepositories.quay.conclusionxforce.cloud;quaypullsecrets.quay.conclusionxforce.cloud

// Options configures an Operator.
type Options struct {
	// OwnerID is this cluster's part of every marker.
	OwnerID      string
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

// Operator is the state that the reconcilers share. Losing it loses nothing but time.
type Operator struct {
	// Metrics is for the caller to register.
	Metrics *metrics.Metrics

	options  Options
	cluster  *cluster.Client
	pool     *connection.Pool
	budget   *budget.Budget
	timer    *schedule.Timer
	memories memories
	// turns are those of the organizations, and probes those of the connections, which have workers of their own.
	turns, probes              *schedule.Turns
	organizations, connections waker

	offers      offers
	pullSecrets waker
	copying     keymutex.KeyMutex
}

// New returns an Operator, which Register has a manager run. The cached client must be set up with CacheOptions and Indexes.
func New(cached client.Client, live client.Reader, options Options) *Operator {
	o := &Operator{options: options, cluster: cluster.New(cached, live), timer: schedule.NewTimer(options.ResyncPeriod)}
	perHost := max(options.Quay.Concurrency, connection.DefaultConcurrency)
	o.turns, o.probes = schedule.NewTurns(perHost, o.organizations.wake), schedule.NewTurns(perHost, o.connections.wake)
	o.Metrics = metrics.New(options.ResyncPeriod, o.turns.LongestWait)
	options.Quay.TTL, options.Quay.ObserveRequest = options.ResyncPeriod, o.Metrics.ObserveRequest
	o.budget = cmp.Or(options.Budget, budget.New(budget.DefaultSize))
	o.copying = keymutex.NewHashed(1024)
	o.pool = connection.NewPool(options.Quay)
	return o
}
