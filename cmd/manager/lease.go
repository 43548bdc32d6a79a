package main

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
)

// These are OpenShift's timings, which let a leader ride out a restart of the API server.
const (
	leaseDuration = 137 * time.Second
	renewDeadline = 107 * time.Second
	renewPeriod   = 26 * time.Second
)

// pollPeriod is how often the elector tries the lease. It has one period for leader and standby, and at renewPeriod
// a standby would take up to a minute to see that the leader has stopped. So the lease spaces out the renewals itself.
const pollPeriod = 2 * time.Second

var errLeaseOver = errors.New("not sent: this manager's lease has run out, so another may be the leader")

// lease is the elector's lock, and knows when it was last renewed. The elector alone is not enough:
// after a freeze it tries for a whole renewDeadline before it stops the controllers.
type lease struct {
	resourcelock.Interface
	// last is nil until this manager has led.
	last atomic.Pointer[renewal]
}

// renewal is a write to the lease that succeeded.
type renewal struct {
	sent time.Time
	// term counts the changes of leader.
	term     int
	released bool
}

// age also goes by the wall clock, because the monotonic one stands still while a machine is suspended.
func (r *renewal) age() time.Duration {
	return max(time.Since(r.sent), time.Since(r.sent.Round(0)))
}

// isOver leaves the rest of leaseDuration to the requests that are under way. A standby has no lease that could be over.
func (l *lease) isOver() bool {
	last := l.last.Load()
	return last != nil && (last.released || last.age() >= renewDeadline)
}

// electionOptions returns the options of a manager that is elected through this lease.
func (l *lease) electionOptions(elect bool) ctrl.Options {
	return ctrl.Options{
		LeaderElection: elect, LeaderElectionID: cluster.Name, LeaderElectionResourceLockInterface: l, LeaderElectionReleaseOnCancel: true,
		LeaseDuration: new(leaseDuration), RenewDeadline: new(renewDeadline), RetryPeriod: new(pollPeriod),
	}
}

// Create takes a lease that nobody has held.
func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

// Update takes, renews or releases the lease.
func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	last, releases := l.last.Load(), record.HolderIdentity == ""
	switch {
	case last == nil:
	case releases && l.isOver():
		// The elector would release whoever holds the lease now.
		return errLeaseOver
	case releases:
	case record.LeaderTransitions != last.term:
		// Another has led in between, so what this process remembers is out of date.
		return errLeaseOver
	case last.age() < renewPeriod:
		return nil
	}
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	sent := time.Now()
	if err := send(ctx, record); err != nil {
		return err
	}
	l.last.Store(&renewal{sent: sent, term: record.LeaderTransitions, released: record.HolderIdentity == ""})
	return nil
}

// guard returns a transport that sends nothing while the lease is over.
func (l *lease) guard(next http.RoundTripper) http.RoundTripper { return guardedTransport{l, next} }

type guardedTransport struct {
	lease *lease
	next  http.RoundTripper
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.lease.isOver() {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errLeaseOver
}
