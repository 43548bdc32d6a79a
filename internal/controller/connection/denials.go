package connection

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// DenialOptions are the settings of Denials.
type DenialOptions struct {
	Cluster ownership.Cluster
	// FullReadPeriod is the time between two checks of every organization.
	FullReadPeriod time.Duration
	// Parallelism is how many organizations of a host are checked at a time, with one request each.
	Parallelism int
}

// Denials keeps the deniedUsers of a Quay host's connections out of its organizations. It takes no turn, and no spec has a say in it.
type Denials struct {
	shared.Services
	options DenialOptions
	// rounds holds a *round for each host, which only that host's reconcile uses.
	rounds sync.Map
	// reports holds a report for each host.
	reports sync.Map
}

// NewDenials returns one that has checked nothing yet.
func NewDenials(shared shared.Services, options DenialOptions) *Denials {
	return &Denials{Services: shared, options: options}
}

// order is what the connections of a host ask for.
type order struct {
	connections []*api.QuayConnection
	denied      model.Denied
	// version changes when every organization is to be checked anew.
	version string
}

// report is the result of the last sweep, for the order of this version.
type report struct {
	version string
	status.Denials
}

// orderAt takes own as snapshot.ConnectionsAt does.
func (d *Denials) orderAt(ctx context.Context, host string, own *api.QuayConnection) (order, error) {
	connections, err := snapshot.ConnectionsAt(ctx, d.Cluster, host, own)
	denied := tenancy.DeniedBy(connections)
	text := fmt.Sprint(slices.Sorted(maps.Keys(denied)))
	for _, conn := range connections {
		text += fmt.Sprint(conn.UID, conn.Spec.SecretRef, status.ReconcileRequest(conn))
	}
	return order{connections: connections, denied: denied, version: item.Digest(text)}, err
}

// Reconcile checks those organizations of a host that are due. The request's name is the host.
func (d *Denials) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	host := snapshot.QuayAt(request.Name)
	key := types.NamespacedName{Name: host}
	wanted, err := d.orderAt(ctx, host, nil)
	if err != nil {
		return reconcile.Result{}, err
	}
	if len(wanted.denied) == 0 {
		d.rounds.Delete(host)
		d.reports.Delete(host)
		return reconcile.Result{}, nil
	}
	s := &sweep{Denials: d, order: wanted, host: host, round: d.roundFor(host, wanted)}
	if err := s.run(ctx); errors.Is(err, observe.ErrSuperseded) {
		return reconcile.Result{RequeueAfter: d.Timer.Retry(key)}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	d.reports.Store(host, report{wanted.version, s.summary()})
	for _, conn := range wanted.connections {
		d.Prompter.Connections.Wake(client.ObjectKeyFromObject(conn))
	}
	if s.retries() {
		return reconcile.Result{RequeueAfter: d.Timer.Retry(key)}, nil
	}
	return reconcile.Result{RequeueAfter: d.Timer.Resync(key)}, nil
}

// roundFor begins a new round for a new order, and at the last resync within the full-read period.
func (d *Denials) roundFor(host string, wanted order) *round {
	stored, _ := d.rounds.Load(host)
	last, _ := stored.(*round)
	changed := last == nil || last.version != wanted.version
	if !changed && time.Since(last.began) < max(d.options.FullReadPeriod-d.Period/10*11, d.Period/2) {
		return last
	}
	next := &round{
		version: wanted.version, began: time.Now(), urgent: changed,
		listings: map[string]verdict{}, adminOf: map[string]string{}, verdicts: map[string]verdict{},
	}
	d.rounds.Store(host, next)
	return next
}

// standing returns what has been checked of a connection's deniedUsers, for the status that it is about to get.
func (d *Denials) standing(ctx context.Context, resource *api.QuayConnection, next api.QuayConnectionStatus) (status.Denials, error) {
	own := *resource
	own.Status = next
	wanted, err := d.orderAt(ctx, next.Host, &own)
	stored, _ := d.reports.Load(snapshot.QuayAt(next.Host))
	switch last, reported := stored.(report); {
	case len(resource.Spec.DeniedUsers) == 0 || len(wanted.denied) == 0:
		return status.Denials{}, err
	case last.version == wanted.version:
		return last.Denials, err
	case !reported && resource.Status.ObservedGeneration == resource.Generation && resource.Status.LackingPolicyCount == 0:
		// The check from before a restart stands until the new one ends.
		return status.Denials{}, err
	default:
		return status.Denials{Pending: true}, err
	}
}
