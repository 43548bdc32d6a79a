package organization

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

const (
	// The API server is asked before each of a plan's first askedEach irreversible changes, and then once in askInterval.
	// Each answer costs it as much as the resource is long.
	askedEach   = 20
	askInterval = time.Second
	// pausePoll is how often a plan that waits for its turn looks for a change.
	pausePoll = 100 * time.Millisecond
)

// steering follows the cluster while a plan is applied. Once a resource has changed, it plans again from the same
// observation, and lets through only what that plan wants too. The next pass does the rest.
type steering struct {
	*Reconciler
	seen    observe.Observation
	planned *plan.Plan
	// latest is the newest state of the resources that has been read. Delivering a new token reads it without waiting for asking.
	latest atomic.Pointer[tenancy.Union]

	// asking guards the rest. A context can end the wait for it, which may last as long as a request.
	asking *semaphore.Weighted
	// holders are those of latest, and prompts is how many changes the watches had told of when that was read.
	holders map[item.Key]api.Resource
	prompts int
	// confirmedAt is when the API server was last asked about latest, and replannedAt when latest was last replaced.
	confirmedAt, replannedAt time.Time
	confirmations            int
	// newest is nil until it has been.
	newest *wishes
}

// wishes is what a later plan has in common with the running one.
type wishes struct {
	// revocations go by what they do. Any other change goes by its attempt, which differs once its resource has been edited.
	revocations, attempts sets.Set[string]
}

// apply makes a plan's changes under steering. It also returns the newest resources that it has seen.
func (r *Reconciler) apply(ctx context.Context, seen observe.Observation, planned *plan.Plan, quay shared.Access) (*action.Outcome, *tenancy.Union) {
	s := &steering{Reconciler: r, seen: seen, planned: planned, asking: semaphore.NewWeighted(1)}
	s.follow(seen.Union)
	rotated := func(ctx context.Context, token string, record api.RobotStatus) {
		r.refresh(ctx, s.latest.Load(), quay, map[string]string{record.Name: token}, map[string]api.RobotStatus{record.Name: record})
	}
	outcome := apply.Apply(ctx, quay.Connection, seen, planned, apply.Steering{Wanted: s.wanted, Confirmed: s.confirmed, Pause: s.pause, Rotated: rotated})
	return outcome, s.latest.Load()
}

func (s *steering) follow(union *tenancy.Union) {
	s.latest.Store(union)
	s.holders = map[item.Key]api.Resource{}
	for _, verdict := range union.Verdicts {
		if verdict.Active || verdict.Leaving {
			s.holders[verdict.Item] = verdict.Attachment
		}
	}
}

func (s *steering) wanted(ctx context.Context, change *action.Change) error {
	if err := s.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.asking.Release(1)
	edited := s.unedited(ctx, s.latest.Load()) != nil || watch.Loader(s.Cluster).Edited(ctx, s.holders[change.Key.Root()])
	switch changed := edited || s.Timer.Prompts(s.seen.Union.Name) != s.prompts; {
	case s.newest != nil && len(s.newest.revocations)+len(s.newest.attempts) == 0:
	case changed && (change.Destroys() || time.Since(s.replannedAt) >= askInterval):
		s.replan(ctx)
	case edited && (!change.Revokes() || !s.stillApplies(ctx)):
		return observe.ErrSuperseded
	}
	return s.inNewestPlan(change)
}

// confirmed is wanted with a last look at the API server, since the cache may be behind.
func (s *steering) confirmed(ctx context.Context, change *action.Change) error {
	if err := s.wanted(ctx, change); err != nil {
		return err
	}
	if err := s.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.asking.Release(1)
	if s.confirmations++; s.confirmations <= askedEach || time.Since(s.confirmedAt) >= askInterval {
		if s.confirmedAt = time.Now(); s.unchanged(ctx, s.latest.Load(), change.Key) != nil {
			// The new plan takes the attachments from that cache too, so it is trusted only with revocations.
			s.replan(ctx)
			s.newest.attempts.Clear()
		}
	}
	return s.inNewestPlan(change)
}

func (s *steering) inNewestPlan(change *action.Change) error {
	if s.newest == nil || s.newest.attempts.Has(change.Attempt) || change.Revokes() && s.newest.revocations.Has(change.String()) {
		return nil
	}
	return observe.ErrSuperseded
}

// pause gives up the turn until the next batch. A change ends the wait and the plan, since it may be a revocation.
func (s *steering) pause(ctx context.Context) error {
	name := s.seen.Union.Name
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	prompts := s.Timer.Prompts(name)
	go wait.UntilWithContext(waiting, func(context.Context) {
		if s.Timer.Prompts(name) != prompts || s.unedited(waiting, s.seen.Union) != nil {
			stop()
		}
	}, pausePoll)
	if err := s.turns.Yield(waiting, name); !errors.Is(err, context.Canceled) {
		return err
	}
	return observe.ErrSuperseded
}

// stillApplies goes by the cache, so that a suspension need not wait for the next plan.
func (s *steering) stillApplies(ctx context.Context) bool {
	now := &api.QuayOrganization{}
	return s.Cluster.Get(ctx, s.seen.Union.Name, now, client.UnsafeDisableDeepCopy) == nil && removal.Applies(now)
}

// replan wants nothing if the resources cannot be read or applied, or name other credentials.
func (s *steering) replan(ctx context.Context) {
	s.prompts, s.replannedAt, s.newest = s.Timer.Prompts(s.seen.Union.Name), time.Now(), &wishes{sets.New[string](), sets.New[string]()}
	gathered, err := watch.Loader(s.Cluster).Load(ctx, s.seen.Union.Name)
	if err != nil || !removal.Applies(gathered.Organization) || !sameTarget(s.seen.Union.Snapshot, gathered) {
		return
	}
	union := tenancy.Merge(gathered)
	if union.Problem == nil {
		union, _ = union.Review(s.seen.Observed, s.seen.Marker.Owner)
	}
	if union.Problem != nil {
		return
	}
	s.follow(union)
	running, urgent := sets.New[string](), false
	for _, change := range s.planned.Changes {
		running.Insert(change.String())
	}
	for _, change := range plan.Build(s.seen.Input(union, time.Now())).Changes {
		if change.Revokes() {
			s.newest.revocations.Insert(change.String())
			urgent = urgent || !running.Has(change.String())
		} else {
			s.newest.attempts.Insert(change.Attempt)
		}
	}
	if urgent {
		// A new revocation must not wait behind the rest of this plan.
		s.newest.attempts.Clear()
	}
}

// sameTarget reports whether two snapshots are of one resource, with the same credentials.
func sameTarget(a, b *snapshot.Snapshot) bool {
	secretOfA, _ := snapshot.Credentials(a.Organization, a.Connection)
	secretOfB, _ := snapshot.Credentials(b.Organization, b.Connection)
	return a.Organization.UID == b.Organization.UID && secretOfA == secretOfB
}

// unedited fails if the cache shows a later organization, connection or denial than a union has.
func (r *Reconciler) unedited(ctx context.Context, union *tenancy.Union) error {
	if cache := watch.Loader(r.Cluster); cache.Edited(ctx, union.Organization) || cache.Edited(ctx, union.Connection) || cache.MayDenyMore(ctx, union.Snapshot) {
		return observe.ErrSuperseded
	}
	return nil
}

// whileUnedited steers a plan that is simply given up after an edit.
func (r *Reconciler) whileUnedited(union *tenancy.Union) apply.Steering {
	return apply.Steering{Wanted: func(ctx context.Context, _ *action.Change) error { return r.unedited(ctx, union) }}
}

// unchanged is unedited by the API server, and also for what decides the fate of one item.
func (r *Reconciler) unchanged(ctx context.Context, union *tenancy.Union, key item.Key) error {
	if err := watch.Loader(r.Cluster).Unchanged(ctx, union.Snapshot, key); err != nil {
		return fmt.Errorf("%w: %s", observe.ErrSuperseded, err.Error())
	}
	return nil
}
