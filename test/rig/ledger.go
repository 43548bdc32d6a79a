package rig

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

// ledger is the transport to Quay. It knows which accounts were created through it and still exist,
// so that cleaning up never goes by a name's looks.
type ledger struct {
	transport *http.Transport

	mu   sync.Mutex
	made map[account]bool
}

func newLedger() *ledger {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return &ledger{transport: transport, made: map[account]bool{}}
}

func (l *ledger) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	about, err := subject(r)
	if err != nil {
		return nil, err
	}
	creates := r.Method == http.MethodPost &&
		(r.URL.Path == "/api/v1/organization/" || r.URL.Path == "/api/v1/superuser/users/")
	deletes := r.Method == http.MethodDelete &&
		(r.URL.Path == "/api/v1/organization/"+about.organization || r.URL.Path == "/api/v1/superuser/users/"+about.user)
	if creates {
		// Quay finishes the request even if its sender is killed, so wait to hear the outcome.
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		giveUp := time.AfterFunc(stopTimeout, cancel)
		defer giveUp.Stop()
		r = r.WithContext(ctx)
	}

	response, err := l.transport.RoundTrip(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return response, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case creates:
		l.made[about] = true
	case deletes:
		delete(l.made, about)
	}
	return response, nil
}

func (l *ledger) accounts() []account {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.made))
}
