package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/denial"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// round is one check of every organization of a host. Its later sweeps look only where something may have changed unseen.
type round struct {
	version string
	began   time.Time
	// urgent is set while somebody waits for the round.
	urgent bool
	// listings says, by connection, whether its user's organizations are in adminOf, which gives a connection for each.
	listings map[string]verdict
	adminOf  map[string]string
	// verdicts goes by the organization's name in Quay.
	verdicts map[string]verdict
}

// verdict is the result of one check.
type verdict struct {
	// subject and gap are for status.lackingPolicy. gap is empty if nothing is lacking.
	subject, gap string
	// retry is set after a failure. Even a refusal may pass, as when the organization was deleted during the check.
	retry bool
	// ours is set if the organization has been found to be this cluster's.
	ours bool
}

func (v verdict) failed(failure *problem.Problem) verdict {
	v.gap, v.retry = "a denied user may have access: "+failure.Error(), true
	return v
}

func (r *round) all() []verdict {
	return slices.AppendSeq(slices.Collect(maps.Values(r.listings)), maps.Values(r.verdicts))
}

func (r *round) retries() bool {
	return slices.ContainsFunc(r.all(), func(v verdict) bool { return v.retry })
}

func (r *round) summary() status.Denials {
	summary := status.Denials{Gaps: map[string]string{}}
	for _, v := range r.all() {
		if v.gap != "" {
			summary.Gaps[v.subject] = v.gap
		} else if v.ours {
			summary.Checked++
		}
	}
	return summary
}

// sweep is one reconcile of a host.
type sweep struct {
	*Denials
	*round
	order order
	host  string
	// logins holds, by Secret, a function that connects once.
	logins sync.Map
}

func (s *sweep) run(ctx context.Context) error {
	for _, conn := range s.order.connections {
		if last, listed := s.listings[conn.Name]; !listed || last.gap != "" {
			s.listings[conn.Name] = s.list(ctx, conn)
		}
	}
	holders, err := s.holders(ctx)
	if err != nil {
		return err
	}
	due := s.due(holders)
	verdicts := make([]verdict, len(due))
	var checks errgroup.Group
	checks.SetLimit(s.options.Parallelism)
	for i, name := range due {
		checks.Go(func() error {
			if s.superseded(ctx) {
				return observe.ErrSuperseded
			}
			verdicts[i] = s.check(ctx, name, holders[name])
			return nil
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	s.urgent = false
	for i, name := range due {
		s.verdicts[name] = verdicts[i]
	}
	return nil
}

// superseded goes by the cache, so that a new denial does not wait for the rest of this sweep.
func (s *sweep) superseded(ctx context.Context) bool {
	now, err := s.orderAt(ctx, s.host, nil)
	return cmp.Or(err, ctx.Err()) != nil || now.version != s.order.version
}

// job gives some requests their place at the host's limiter, and their memory.
func (s *sweep) job(ctx context.Context) (_ context.Context, end func()) {
	if s.urgent {
		ctx = connection.Urgent(ctx)
	}
	return s.Budget.Begin(ctx, s.host)
}

// login accepts a Secret that names the sweep's host, or the one that a holder has its claim on. holder may be nil.
func (s *sweep) login(ctx context.Context, secret types.NamespacedName, holder *api.QuayOrganization) (shared.Access, error) {
	connect, _ := s.logins.LoadOrStore(secret, sync.OnceValues(func() (shared.Access, error) { return s.Connect(ctx, secret) }))
	quay, err := connect.(func() (shared.Access, error))()
	if err == nil && snapshot.QuayAt(quay.Host) != s.host && !claimsOn(holder, quay) {
		return shared.Access{}, problem.Stall(api.ReasonHostChanged, "Secret %s now names another Quay", secret)
	}
	return quay, err
}

func claimsOn(holder *api.QuayOrganization, quay shared.Access) bool {
	return holder != nil && snapshot.QuayAt(holder.Status.Host) == snapshot.QuayAt(quay.Host)
}

// list notes the organizations that a connection's user administers.
func (s *sweep) list(ctx context.Context, conn *api.QuayConnection) verdict {
	ctx, end := s.job(ctx)
	defer end()
	var names []string
	quay, err := s.login(ctx, shared.SecretOfConnection(conn), nil)
	if err == nil {
		names, err = denial.Administered(ctx, quay.Connection)
	}
	for _, name := range names {
		s.adminOf[name] = cmp.Or(s.adminOf[name], conn.Name)
	}
	if err != nil {
		return verdict{subject: fmt.Sprintf("the organizations of QuayConnection %q", conn.Name)}.failed(denial.Explain(err, quay.Connection))
	}
	return verdict{}
}

// holders returns the resources that have claimed an organization of the host, by its name in Quay.
func (s *sweep) holders(ctx context.Context) (map[string]*api.QuayOrganization, error) {
	hosts := snapshot.HostsOf(s.order.connections...)
	orgs, err := watch.Cached(s.Cluster).Organizations(ctx, metav1.NamespaceAll, func(org *api.QuayOrganization) bool {
		return org.Status.Ownership != "" && snapshot.SameQuay([]string{org.Status.Host, org.Status.FormerHost}, hosts)
	})
	holders := map[string]*api.QuayOrganization{}
	for _, org := range orgs {
		if name := org.OrganizationName(); !watched(holders[name]) {
			holders[name] = org
		}
	}
	return holders, err
}

// watched reports whether a resource's own resyncs would find a denied user.
func watched(org *api.QuayOrganization) bool { return removal.Applies(org) && status.Settled(org) }

func (s *sweep) due(holders map[string]*api.QuayOrganization) []string {
	maps.DeleteFunc(s.verdicts, func(name string, _ verdict) bool { return holders[name] == nil && s.adminOf[name] == "" })
	names := slices.Sorted(maps.Keys(holders))
	for _, name := range slices.Sorted(maps.Keys(s.adminOf)) {
		if holders[name] == nil {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		last, checked := s.verdicts[name]
		return checked && last.gap == "" && (holders[name] == nil || watched(holders[name]))
	})
}

// check enforces the denials in one organization, if it is this cluster's. holder may be nil.
func (s *sweep) check(ctx context.Context, name string, holder *api.QuayOrganization) verdict {
	ctx, end := s.job(ctx)
	defer end()
	result, denied := verdict{subject: fmt.Sprintf("organization %q", name)}, s.order.denied
	if holder != nil {
		result.subject, denied = client.ObjectKeyFromObject(holder).String(), denied.With(inventory.Load(&holder.Status).Accounts)
	}
	org, quay, err := s.open(ctx, name, holder)
	if errors.Is(err, quayclient.ErrNotFound) || errors.Is(err, denial.ErrNotAdmin) && holder == nil {
		return result
	} else if err != nil {
		return result.failed(denial.Explain(err, quay.Connection))
	}
	// A resource puts back a marker that was deleted by hand, so its claim counts meanwhile.
	marker, marked := org.Marker()
	if result.ours = marked && s.options.Cluster.Marked(marker) || !marked && claimsOn(holder, quay) && holder.Status.Ownership != api.OwnershipCreating; !result.ours {
		return result
	}
	outcome, err := org.Enforce(ctx, denied)
	s.announce(ctx, name, holder, outcome)
	if err != nil {
		return result.failed(denial.Explain(err, quay.Connection))
	}
	result.gap = status.Enumerate(outcome.Lacking)
	return result
}

// open tries each Secret that may administer an organization, the likeliest first.
func (s *sweep) open(ctx context.Context, name string, holder *api.QuayOrganization) (org *denial.Organization, quay shared.Access, err error) {
	var listing, others []types.NamespacedName
	for _, conn := range s.order.connections {
		if conn.Name == s.adminOf[name] {
			listing = append(listing, shared.SecretOfConnection(conn))
		} else {
			others = append(others, shared.SecretOfConnection(conn))
		}
	}
	// A resource's own credentials are used only while it lets the operator write.
	if own, named := snapshot.Credentials(holder, nil); named && removal.Applies(holder) {
		listing = append(listing, own)
	}
	var first shared.Access
	var failure error
	for _, secret := range append(listing, others...) {
		if quay, err = s.login(ctx, secret, holder); err == nil {
			org, err = denial.Open(ctx, quay.Connection, name)
		}
		if err == nil || errors.Is(err, quayclient.ErrNotFound) {
			return org, quay, err
		} else if failure == nil {
			first, failure = quay, err
		}
	}
	return nil, first, failure
}

// announce tells the resource, whose plan may depend on the removals. Without one, it tells the connections that deny somebody.
func (s *sweep) announce(ctx context.Context, name string, holder *api.QuayOrganization, outcome denial.Outcome) {
	events := status.UserDenied(name, outcome)
	if holder != nil && len(events) > 0 {
		shared.Record(ctx, s.Cluster, holder, events...)
		s.Prompter.WakeForOutsider(client.ObjectKeyFromObject(holder))
		return
	}
	for _, conn := range s.order.connections {
		if len(conn.Spec.DeniedUsers) > 0 {
			shared.Record(ctx, s.Cluster, conn, events...)
		}
	}
}
