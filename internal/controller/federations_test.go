package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestARobotWithoutFederationsIsAskedForThem(t *testing.T) {
	const spec = "quayRobots: [{name: ci}]\n"
	for name, c := range map[string]struct {
		event func(*world)
		asked bool
	}{
		"not for an edit":                   {func(w *world) { w.declare(spec + "quayTeams: [{name: devs}]") }, false},
		"not while the log shows none":      {func(*world) { time.Sleep(2 * fullReadPeriod) }, false},
		"once a day all the same":           {func(w *world) { w.sleepDays(1) }, true},
		"after a restart":                   {(*world).restart, true},
		"when the log shows that one's set": {func(w *world) { w.byHand(`POST /organization/acme/robots/ci/federation []`) }, true},
		"when the log cannot be read": {func(w *world) {
			w.quay.Inject(quaytest.Fault{Method: "GET", Path: "*/aggregatelogs", Kind: quaytest.ServerError, Times: quaytest.Always})
		}, true},
	} {
		run(t, name, func(w *world) {
			c.event(w.declare(spec).converge())
			w.forgetRequests().reconcile()
			assert.Equal(w, c.asked, strings.Contains(strings.Join(w.quay.Requests().Strings(), "\n"), "/robots/ci/federation"))
		})
	}
}
