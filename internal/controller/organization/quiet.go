package organization

import (
	"context"
	"errors"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/shared"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/quiet"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// logMemory is what the operator knows about one organization's log. Without it, the organization is read in full.
type logMemory struct {
	uid    types.UID
	trust  quiet.Trust
	latest quiet.LogReading
	// failing is set if the log was last paused for being down or slow, so that repairs do not wait for its pages either.
	failing bool
	// idle is nil unless the last full read found nothing to do.
	idle *idleRead
}

// idleRead is what a full read that found nothing to do leaves for the resyncs after it.
type idleRead struct {
	conn *connection.Connection
	quay *quiet.Fingerprint
	// cluster and version, which is the organization's own, are how the cache must stand.
	cluster stamp
	version string
	// denied are the users whom the specs name in vain.
	denied []string
	// expires is when the next full read must have begun, and deadline when the plan may differ by itself, if ever.
	expires, deadline time.Time
}

// logStep is the part of one reconcile that deals with Quay's log. It ends a periodic resync early if it can, and otherwise
// goes along with the full read, to leave a fingerprint of it.
type logStep struct {
	*Reconciler
	name     types.NamespacedName
	periodic bool
	began    time.Time
	memory   logMemory

	// cached is the organization in the cache, and must not be changed. It is nil unless it is Ready and has a stamp.
	cached *api.QuayOrganization
	stamp  stamp
	// previous is the last idleRead, if it would still be valid but for its age or the reconcile annotation.
	previous *idleRead
	// reading is from before the full read. It is nil if the log was not asked, or failed with logErr.
	reading *quiet.LogReading
	logErr  error
	// verified is as in settled.
	verified time.Time
	// next becomes the memory's idleRead if this reconcile finds nothing to do.
	next *idleRead
}

// longestWait is the most that the jitter makes of the resync period.
func (r *Reconciler) longestWait() time.Duration { return r.Period / 10 * 11 }

func (r *Reconciler) mayBeQuiet() bool { return r.options.FullReadPeriod > r.longestWait() }

// beginLogStep takes the organization's memory, so that a reconcile which ends early leaves no idleRead behind.
func (r *Reconciler) beginLogStep(ctx context.Context, name types.NamespacedName, cause schedule.Cause) *logStep {
	step := &logStep{Reconciler: r, name: name, periodic: cause == schedule.Periodic, began: time.Now()}
	if !r.mayBeQuiet() {
		return step
	}
	r.memories.update(name, func(last *memory) { step.memory, last.log.idle = last.log, nil })
	org := &api.QuayOrganization{}
	if r.Cluster.Get(ctx, name, org, client.UnsafeDisableDeepCopy) == nil && status.Settled(org) {
		if now, err := r.stampOf(ctx, org); err == nil {
			step.cached, step.stamp = org, now
		}
	}
	return step
}

// quietly is the whole of a resync if neither the cluster nor Quay shows a change. It reads only the cache, and writes nothing.
// It reports false if the organization must be read in full, and has no followUp if it waits for its turn.
func (s *logStep) quietly(ctx context.Context) (next *followUp, done bool) {
	idle, org := s.memory.idle, s.cached
	s.memory.idle = nil
	if idle == nil || org == nil || s.stamp != idle.cluster || !s.stillDenied(ctx, org, idle.denied) ||
		!idle.deadline.IsZero() && !s.began.Before(idle.deadline) || !quiet.Countable(idle.quay.Since(), s.began) || !s.Pool.Keeps(idle.conn) {
		return nil, false
	}
	untouched := s.periodic && org.ResourceVersion == idle.version
	if watch.ReconcileAsked(org) || untouched && s.began.Add(s.longestWait()).After(idle.expires) {
		s.previous = idle
	}
	if s.previous != nil || !untouched {
		return nil, false
	}
	if !s.turns.Enter(s.name, shared.Target(org.Namespace, org.Status.Host, org.OrganizationName()), schedule.Routine) {
		s.remember(idle)
		return nil, true
	}
	ctx = connection.Routine(ctx)
	if s.readLog(ctx, idle.conn, org.OrganizationName(), idle.quay.Since()); s.reading == nil || !idle.quay.Holds(ctx, idle.conn, *s.reading) {
		return nil, false
	}
	s.remember(idle)
	s.memories.update(s.name, func(last *memory) { last.settled.verified = s.began })
	s.Metrics.QuietResync(s.name)
	return &followUp{deadlines: []time.Time{idle.deadline}, remaining: []api.Resource{org}}, true
}

func (s *logStep) remember(idle *idleRead) {
	s.memory.idle = idle
	s.memories.update(s.name, func(last *memory) { last.log = s.memory })
}

func (s *logStep) readLog(ctx context.Context, conn *connection.Connection, org string, since time.Time) {
	reading, err := quiet.ReadLog(ctx, conn, org, since)
	if s.reading, s.logErr = nil, err; err == nil {
		s.reading, s.memory.latest = &reading, reading
	}
}

// beforeReading reads the log's counts before a full read. It skips that for an edited spec, or if no quiet resync can follow.
func (s *logStep) beforeReading(ctx context.Context, conn *connection.Connection, union *tenancy.Union) {
	org := union.Organization
	if s.periodic && !connection.IsUrgent(ctx) {
		s.Metrics.FullResync()
	}
	if s.memory.uid != org.UID {
		s.memory = logMemory{uid: org.UID}
	}
	// An adopted organization's old entries must not pass for a sign that its log works now.
	adopting := org.Status.Ownership == "" && org.Spec.AdoptionPolicy == api.AdoptionAdopt && org.Status.ObservedGeneration != org.Generation
	worthIt := adopting || s.cached != nil && status.Settled(org) && (watch.ReconcileAsked(org) || !connection.IsUrgent(ctx))
	if !s.mayBeQuiet() || !worthIt || s.logErr != nil || s.began.Before(s.memory.trust.PausedUntil) {
		return
	}
	if since := s.memory.trust.Window(s.began); s.reading == nil || !s.reading.Since.Equal(since) {
		s.readLog(ctx, conn, org.OrganizationName(), since)
	}
	if s.reading != nil {
		s.memory.trust = s.memory.trust.After(*s.reading, s.began)
	}
}

// afterPlanning judges the log by a full read whose changes are yet to be made, and returns who caused the drift among them.
func (s *logStep) afterPlanning(ctx context.Context, conn *connection.Connection, seen observe.Observation, planned *plan.Plan, result status.Result) []quiet.HandEdit {
	drift := status.Drift(result, s.memories.of(s.name).failures, planned.Changes)
	switch {
	case s.logErr != nil && s.cached != nil && !errors.Is(s.logErr, quayclient.ErrRateLimited):
		// All else could be read, so the fault is the log's own.
		log.FromContext(ctx).Info("Quay's log cannot be read, so the organization is read in full", "cause", s.logErr.Error())
		s.memory.trust.PausedUntil = time.Now().Add(s.options.FullReadPeriod)
		s.memory.failing = errors.Is(s.logErr, quayclient.ErrUnavailable)
	case (len(drift) > 0 || differsUnrepaired(result.Organization, planned)) && s.logHid(ctx, conn, seen.Union.Desired.Name):
		log.FromContext(ctx).Info("Quay's log did not show some drift, so the organization is read in full")
		s.Metrics.HiddenDrift.Inc()
		s.memory.trust = quiet.Trust{PausedUntil: time.Now().Add(s.options.FullReadPeriod)}.Doubted(s.memory.latest)
	case len(planned.Changes) == 0 && s.memory.trust.Believed && s.reading != nil && s.cached != nil && !seen.Observed.Faulted():
		s.next = &idleRead{
			conn: conn, quay: quiet.FingerprintOf(seen, *s.reading), cluster: s.stamp, denied: result.Desired.NamedButDenied(),
			expires: s.expiry(seen), deadline: needs.NextDeadline(result.Desired, planned.Intent, s.began),
		}
	}
	if !removal.Applies(result.Organization) || s.memory.failing && s.began.Before(s.memory.trust.PausedUntil) {
		return nil
	}
	return quiet.Blame(ctx, conn, seen, drift)
}

// differsUnrepaired reports whether Quay has changed in a way that takes no write now: something doubted, or other undeclared access.
func differsUnrepaired(org *api.QuayOrganization, planned *plan.Plan) bool {
	return slices.ContainsFunc(planned.Unknown, func(fault item.Problem) bool { return fault.Problem == model.Doubt }) || int(org.Status.UnmanagedCount) != len(planned.Unmanaged)
}

// logHid reports whether a quiet resync would pass even now. The reading from before cannot tell, as the edit may have come since.
func (s *logStep) logHid(ctx context.Context, conn *connection.Connection, org string) bool {
	if s.previous == nil || s.reading == nil {
		return false
	}
	now, err := quiet.ReadLog(ctx, conn, org, s.previous.quay.Since())
	return err == nil && s.previous.quay.Holds(ctx, conn, now)
}

// lifetime is the full-read period, or at first between a half and all of it. A restart or a new policy has a whole fleet
// read at once, which must not repeat in each period.
func (s *logStep) lifetime() time.Duration {
	period := s.options.FullReadPeriod
	if s.previous != nil && s.periodic {
		return period
	}
	share := float64(crc32.ChecksumIEEE([]byte(s.name.String()))) / math.MaxUint32
	return period - time.Duration(share*float64(period-s.longestWait())/2)
}

// end keeps what a full read has shown, once it has been reported.
func (s *logStep) end(result status.Result, next followUp) {
	if !s.mayBeQuiet() || !result.Exists() {
		return
	}
	if result.Outcome != nil && slices.ContainsFunc(result.Outcome.Made, quiet.Logged) {
		// The operator's own writes are a test of the log, which the next full read judges.
		s.memory.trust = s.memory.trust.Doubted(s.memory.latest)
	}
	unready := func(resource api.Resource) bool {
		return !status.Settled(resource) && result.MayAttach(resource.GetNamespace())
	}
	switch {
	case s.next == nil, next.err != nil, next.retry, result.Outcome == nil, !result.Outcome.Idle(), len(next.remaining) == 0, slices.ContainsFunc(next.remaining, unready):
		s.remember(nil)
	default:
		s.next.version = result.Organization.ResourceVersion
		if due := slices.DeleteFunc(append([]time.Time{s.next.deadline}, next.deadlines...), time.Time.IsZero); len(due) > 0 {
			s.next.deadline = slices.MinFunc(due, time.Time.Compare)
		}
		s.remember(s.next)
	}
}
