package controller

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/converge"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// askInterval is the least time between two questions to the API server about one running plan.
const askInterval = time.Second

// steering follows the cluster while a plan is applied. Once a resource has changed, it plans again from the same
// observation, and lets through only what that plan wants too. The next pass does the rest.
type steering struct {
	*Operator
	seen    converge.Observation
	planned *plan.Plan

	// asking guards the rest. A context can end the wait for it, which may last as long as a request.
	asking *semaphore.Weighted
	// latest is the newest state of the resources that has been read, and prompts how many changes the watches had told of by then.
	latest  *tenancy.Union
	holders map[item.Key]api.Resource
	prompts int
	// confirmedAt is when the API server last agreed with latest, and replannedAt when latest was last replaced.
	confirmedAt, replannedAt time.Time
	// newest is nil until it has been.
	newest *wishes
}

// wishes is what a later plan has in common with the running one.
type wishes struct {
	// revocations go by what they do. Any other change goes by its attempt, which differs once its resource has been edited.
	revocations, attempts sets.Set[string]
}

func (o *Operator) steer(seen converge.Observation, planned *plan.Plan, quay access) converge.Steering {
	s := &steering{Operator: o, seen: seen, planned: planned, asking: semaphore.NewWeighted(1)}
	s.follow(seen.Union)
	return converge.Steering{
		Wanted: s.wanted,
		Pause:  func(ctx context.Context) error { return o.turns.Yield(ctx, seen.Union.Name) },
		Rotated: func(ctx context.Context, token string, record api.RobotStatus) {
			o.deliverToken(ctx, seen.Union, quay, token, record)
		},
	}
}

func (s *steering) follow(union *tenancy.Union) {
	s.latest, s.holders = union, map[item.Key]api.Resource{}
	for _, verdict := range union.Verdicts {
		if verdict.Active || verdict.Leaving {
			s.holders[verdict.Item] = verdict.Attachment
		}
	}
}

func (s *steering) wanted(ctx context.Context, change *plan.Change) error {
	if err := s.asking.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.asking.Release(1)
	edited := s.unedited(ctx, s.latest) != nil || s.loader().Edited(ctx, s.holders[change.Key.Root()])
	switch changed := edited || s.timer.Prompts(s.latest.Name) != s.prompts || change.Destroys() && !s.confirm(ctx, change); {
	case s.newest != nil && len(s.newest.revocations)+len(s.newest.attempts) == 0:
	case changed && (change.Destroys() || time.Since(s.replannedAt) >= askInterval):
		s.replan(ctx)
	case edited && (!change.Revokes() || !s.stillApplies(ctx)):
		return converge.ErrSuperseded
	}
	if s.newest == nil || s.newest.attempts.Has(change.Attempt) || change.Revokes() && s.newest.revocations.Has(change.String()) {
		return nil
	}
	return converge.ErrSuperseded
}

// confirm is the last look at the cluster, whose cache may be behind.
func (s *steering) confirm(ctx context.Context, change *plan.Change) bool {
	if time.Since(s.confirmedAt) < askInterval {
		return true
	}
	s.confirmedAt = time.Now()
	return s.unchanged(ctx, s.latest, change.Key) == nil
}

// stillApplies goes by the cache, so that a suspension need not wait for the next plan.
func (s *steering) stillApplies(ctx context.Context) bool {
	now := &api.QuayOrganization{}
	return s.cluster.Get(ctx, s.latest.Name, now, client.UnsafeDisableDeepCopy) == nil && removal.Applies(now)
}

// replan wants nothing if the resources cannot be read or applied, or name other credentials.
func (s *steering) replan(ctx context.Context) {
	s.prompts, s.replannedAt, s.newest = s.timer.Prompts(s.latest.Name), time.Now(), &wishes{sets.New[string](), sets.New[string]()}
	gathered, err := s.loader().Load(ctx, s.latest.Name)
	if err != nil || !removal.Applies(gathered.Organization) || !sameTarget(s.seen.Union.Snapshot, gathered) {
		return
	}
	union := tenancy.Merge(gathered)
	if union.Problem == nil {
		union, _ = union.Review(s.seen.Observed, s.seen.Marker.Owner)
	}
	if s.follow(union); union.Problem != nil {
		return
	}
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

// unedited fails if the cache shows a later organization or connection than a union has.
func (o *Operator) unedited(ctx context.Context, union *tenancy.Union) error {
	if o.loader().Edited(ctx, union.Organization) || o.loader().Edited(ctx, union.Connection) {
		return converge.ErrSuperseded
	}
	return nil
}

// unchanged is unedited by the API server, and also for what decides the fate of one item.
func (o *Operator) unchanged(ctx context.Context, union *tenancy.Union, key item.Key) error {
	if err := o.loader().Unchanged(ctx, union.Snapshot, key); err != nil {
		return fmt.Errorf("%w: %s", converge.ErrSuperseded, err.Error())
	}
	return nil
}
