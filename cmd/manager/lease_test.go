package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
)

type leaseRecord = resourcelock.LeaderElectionRecord

// storedLease is the Lease in the API server.
type storedLease struct {
	sync.Mutex
	record leaseRecord
	writes int
}

func (s *storedLease) read() (holder string, writes int) {
	s.Lock()
	defer s.Unlock()
	return s.record.HolderIdentity, s.writes
}

// replica is one manager's lease, with its way to the storedLease.
type replica struct {
	lease
	name   string
	stored *storedLease
	// seen is the version that it last read or wrote.
	seen   int
	cutOff atomic.Bool
	// leads is what the elector has told the controllers.
	leads atomic.Bool
}

// replicaLock is a replica's client of the API server.
type replicaLock struct{ *replica }

func (r replicaLock) Identity() string { return r.name }
func (r replicaLock) Describe() string { return r.name }
func (replicaLock) RecordEvent(string) {}

func (r replicaLock) Get(context.Context) (*leaseRecord, []byte, error) {
	r.stored.Lock()
	defer r.stored.Unlock()
	if r.cutOff.Load() {
		return nil, nil, errors.New("no route")
	}
	r.seen = r.stored.writes
	raw, err := json.Marshal(r.stored.record)
	return new(r.stored.record), raw, err
}

func (r replicaLock) Create(ctx context.Context, record leaseRecord) error {
	return r.Update(ctx, record)
}

func (r replicaLock) Update(_ context.Context, record leaseRecord) error {
	r.stored.Lock()
	defer r.stored.Unlock()
	if r.cutOff.Load() || r.seen != r.stored.writes {
		return errors.New("no route, or a conflict")
	}
	r.stored.record = record
	r.stored.writes++
	r.seen = r.stored.writes
	return nil
}

func newReplica(name string, stored *storedLease) *replica {
	r := &replica{name: name, stored: stored}
	r.Interface = replicaLock{r}
	return r
}

// campaign runs client-go's elector with the manager's options, until the test ends or stop is called.
func (r *replica) campaign(t *testing.T) (stop func()) {
	options := r.electionOptions(true)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: options.LeaderElectionResourceLockInterface, ReleaseOnCancel: options.LeaderElectionReleaseOnCancel,
		LeaseDuration: *options.LeaseDuration, RenewDeadline: *options.RenewDeadline, RetryPeriod: *options.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { r.leads.Store(true) },
			OnStoppedLeading: func() { r.leads.Store(false) },
		},
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(logr.NewContext(t.Context(), logr.Discard()))
	go elector.Run(ctx)
	synctest.Wait()
	return stop
}

// The tests run on synctest's clock, so none of them waits.

func TestALeaderRenewsEvery26SecondsAndRidesOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &storedLease{}
		leader, standby := newReplica("leader", stored), newReplica("standby", stored)
		leader.campaign(t)
		standby.campaign(t)

		time.Sleep(10*26*time.Second + 25*time.Second)
		_, writes := stored.read()
		assert.Equal(t, 1+10, writes)

		leader.cutOff.Store(true)
		time.Sleep(78 * time.Second)
		assert.False(t, leader.isOver())
		leader.cutOff.Store(false)
		time.Sleep(time.Hour)
		assert.True(t, leader.leads.Load())
		assert.False(t, leader.isOver())
		assert.False(t, standby.leads.Load())
		assert.False(t, standby.isOver(), "a standby fills its cache and checks its scrapers")
	})
}

func TestALeaderThatStopsHandsOverAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &storedLease{}
		leader, standby := newReplica("leader", stored), newReplica("standby", stored)
		stop := leader.campaign(t)
		standby.campaign(t)
		time.Sleep(time.Second)

		stop()

		time.Sleep(5 * time.Second)
		assert.True(t, standby.leads.Load())
		assert.True(t, leader.isOver())
	})
}

func TestALeaderThatIsCutOffFallsSilentBeforeTheStandbyTakesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := &storedLease{}
		leader, standby := newReplica("leader", stored), newReplica("standby", stored)
		leader.campaign(t)
		standby.campaign(t)

		leader.cutOff.Store(true)

		time.Sleep(107 * time.Second)
		assert.True(t, leader.isOver())
		time.Sleep(29 * time.Second)
		assert.False(t, standby.leads.Load())
		time.Sleep(6 * time.Second)
		assert.True(t, standby.leads.Load())
		assert.False(t, leader.leads.Load())
	})
}

func TestALeaderThatWakesFromAFreeze(t *testing.T) {
	renew := leaseRecord{HolderIdentity: "frozen"}
	for name, c := range map[string]struct {
		// meanwhile is what others have made of the Lease, and next is what the elector writes once it has read that.
		meanwhile, next leaseRecord
		goesOn          bool
	}{
		"goes on if nobody has taken over": {renew, renew, true},
		"does not release its successor":   {leaseRecord{HolderIdentity: "other", LeaderTransitions: 1}, leaseRecord{LeaderTransitions: 1}, false},
		"does not lead after a successor":  {leaseRecord{LeaderTransitions: 1}, leaseRecord{HolderIdentity: "frozen", LeaderTransitions: 2}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				stored := &storedLease{}
				frozen := newReplica("frozen", stored)
				require.NoError(t, frozen.Create(t.Context(), renew))
				time.Sleep(3 * time.Minute)
				stored.record = c.meanwhile
				require.True(t, frozen.isOver())

				err := frozen.Update(t.Context(), c.next)

				assert.Equal(t, c.goesOn, err == nil)
				assert.Equal(t, c.goesOn, !frozen.isOver())
				assert.Equal(t, c.meanwhile, stored.record)
			})
		})
	}
}

func TestAManagerPastItsLeaseSendsNothingButTheElectorsRequests(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	s, err := parse(t, "--leader-elect", "--leader-election-namespace=operators", "--health-probe-bind-address=0")
	require.NoError(t, err)
	held := &lease{}
	mgr, err := newManager(&rest.Config{Host: server.URL}, &s, held)
	require.NoError(t, err)
	credentials, err := connection.ParseSecret(map[string][]byte{"quayHost": []byte(server.URL), "quayToken": []byte("token")})
	require.NoError(t, err)
	quay, err := connection.NewPool(s.operator.Quay).Get(credentials)
	require.NoError(t, err)

	for name, c := range map[string]struct {
		send    func() error
		guarded bool
	}{
		"Quay":       {func() error { return quay.Client.DeleteTeam(t.Context(), "acme", "devs") }, true},
		"Kubernetes": {func() error { return mgr.GetClient().Delete(t.Context(), &corev1.Secret{}) }, true},
		"the Lease":  {func() error { _, _, err := held.Get(t.Context()); return err }, false},
	} {
		sends := func(sinceRenewal time.Duration) bool {
			held.last.Store(&renewal{sent: time.Now().Add(-sinceRenewal)})
			before := requests.Load()
			require.Error(t, c.send(), "the server has nothing")
			return requests.Load() > before
		}
		assert.Equal(t, !c.guarded, sends(3*time.Minute), name)
		assert.True(t, sends(0), name)
	}
}
