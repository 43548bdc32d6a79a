package organization

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/quiet"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// settled is what lets a pass skip the reads for single repositories.
type settled struct {
	observe.Settled
	uid  types.UID
	conn *connection.Connection
	// log is from before the last pass that read everything. It is nil if the log was not asked then.
	log *quiet.LogReading
	// verified is when that was last known to hold, and expires when everything must be read again.
	verified, expires time.Time
}

// skippable returns what this pass need not read. A resync goes by the log. An edit, or another try after a fault, relies on the last resync.
func (s *logStep) skippable(conn *connection.Connection, union *tenancy.Union) observe.Settled {
	last := s.memories.of(s.name)
	known := last.settled
	s.verified = known.verified
	if known.uid != union.Organization.UID || known.conn != conn {
		return observe.Settled{}
	}
	next, logged := known.ReadingAll(), s.reading != nil && s.memory.trust.Believed
	switch {
	case slices.ContainsFunc(union.Resources(), watch.ReconcileAsked):
	case logged:
		if known.log != nil && s.reading.SameInRepositories(*known.log) && s.began.Add(s.longestWait()).Before(known.expires) {
			s.verified, next = s.began, known.ForResync()
		}
	case (!s.periodic || watch.Awaited(union.Organization) || last.failures.Transient) && s.began.Before(known.verified.Add(s.Period)):
		return known.Settled
	}
	if logged && s.reading.ShowsNoFederationSince(known.FederationsRead()) {
		return next.WithFederationsOf(known.Settled)
	}
	return next
}

// settle keeps what a pass has shown. It returns when the next resync is due at the latest, since edits must not put that off for ever.
func (s *logStep) settle(conn *connection.Connection, seen observe.Observation, planned *plan.Plan, outcome *action.Outcome) (due time.Time) {
	next := settled{uid: seen.Union.Organization.UID, conn: conn, log: s.reading, verified: s.began, expires: s.expiry(seen)}
	s.memories.update(s.name, func(last *memory) {
		if seen.Skipped() {
			next.log, next.verified, due = last.settled.log, s.verified, s.verified.Add(s.longestWait())
		}
		next.Settled = observe.Settle(seen, planned, outcome)
		last.settled = next
	})
	return due
}

// expiry is when the next read of everything must have begun.
func (s *logStep) expiry(seen observe.Observation) time.Time {
	if seen.Skipped() {
		return s.memories.of(s.name).settled.expires
	}
	return s.began.Add(s.lifetime())
}
