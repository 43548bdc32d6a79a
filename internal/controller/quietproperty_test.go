package controller_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// eves are shortly before a midnight, the end of a leap February, of a short month, and of a year.
var eves = []string{"2000-03-14", "2000-02-29", "2001-02-28", "2000-04-30", "2000-12-31"}

// period is what happens between two resyncs, and in the second of them.
type period struct {
	wait time.Duration
	// edits come before the resync, unless midway is the number of its request that they come just before.
	edits        []specs.Edit
	midway       int
	pull, pushTo string
}

func drawPeriods(t *rapid.T) (periods []period) {
	edits := slices.Concat(specs.RandomEdits(t, orgName), specs.RandomEdits(t, orgName),
		specs.EditsOf(`DELETE $ORG/members/alice; DELETE $ORG/members/bob; PUT /superuser$ORG/quota/* {"limit_bytes":1024}; `+
			`PUT $REPOS/web/mirror {"robot_username":"$org+ci"}; PUT /superuser/users/$org-dana {"email":"other@example.test"}`, orgName))
	repositories := rapid.SampledFrom([]string{"new", "newer", "", "web", "newest", "api"})
	for range 24 {
		next := period{wait: rapid.SampledFrom([]time.Duration{time.Second, resyncPeriod, resyncPeriod, 20 * time.Minute}).Draw(t, "wait")}
		switch rapid.IntRange(0, 5).Draw(t, "activity") {
		case 1, 4:
			next.pull, next.pushTo = repositories.Draw(t, "pull"), repositories.Draw(t, "push")
		case 2:
			next.midway = rapid.IntRange(1, 12).Draw(t, "midway")
			fallthrough
		case 3:
			next.edits = []specs.Edit{rapid.SampledFrom(edits).Draw(t, "edit")}
		}
		periods = append(periods, next)
	}
	return periods
}

// The judge of each quiet resync is an operator that has just started, and so reads in full.
func TestAQuietResyncNeverPassesWhatAFullReadWouldActOn(t *testing.T) {
	const seeds = 8
	var quiet, full int
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			options := specs.Database()
			options.Log.UTCOffset = []time.Duration{0, -11 * time.Hour, 13 * time.Hour, 5*time.Hour + 30*time.Minute}[seed%4]
			inWorld(t, options, func(w *world) {
				eve, _ := time.Parse(time.DateOnly, eves[seed%len(eves)])
				// Midnight comes in the middle of the run: in UTC, or else for the server.
				time.Sleep(time.Until(eve.Add(23*time.Hour - time.Duration(seed/4%2)*options.Log.UTCOffset)))
				w.use(rapid.Custom(delivering).Example(seed)).settle()
				for _, next := range rapid.Custom(drawPeriods).Example(seed) {
					if w.live(next) {
						quiet++
						w.requireNothingToDo()
					} else {
						full++
					}
				}
				assert.Zero(w, w.metric("hidden_drift_total", ""))
			})
		})
	}
	assert.Greater(t, quiet, full/2, "enough resyncs are quiet for this to prove something")
}

// live reports whether the period has ended with a quiet resync that began after all its edits.
func (w *world) live(p period) (quiet bool) {
	// Quay refuses many of the edits and pushes, and pulls of what is not there. Whoever creates a repository gets a grant, which is reported.
	edit := func() {
		for _, edit := range p.edits {
			_ = edit.Apply(w.quay)
		}
	}
	if p.pull != "" {
		_ = w.quay.Pull("carol", orgName, p.pull)
	}
	if p.pushTo != "" && w.inQuay().Mirror == nil {
		_ = w.quay.Push("carol", orgName, p.pushTo, "latest")
	}
	var requests atomic.Int64
	w.relay = func(request *http.Request) (*http.Response, error) {
		if requests.Add(1) == int64(p.midway) {
			edit()
		}
		return w.quay.RoundTrip(request)
	}
	defer func() { w.relay = nil }()
	if p.midway == 0 {
		edit()
	} else {
		// An entry that changes nothing has this resync read in full.
		w.byHand(`PUT /organization/acme/robots/passing {}`, `DELETE /organization/acme/robots/passing`)
	}
	time.Sleep(p.wait)
	before := w.quietResyncs()
	w.reconcile()
	return w.quietResyncs() > before
}

func (w *world) requireNothingToDo() {
	w.Helper()
	operator := w.operator
	w.restart()
	w.forgetRequests().reconcile()
	require.Empty(w, w.quay.Requests().Writes().Strings())
	require.Empty(w, w.writes)
	require.EqualValues(w, time.Now().Unix(), w.metric("last_sync_timestamp_seconds", ""), "the full read doubts nothing")
	w.operator = operator
}
