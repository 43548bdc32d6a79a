package controller_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAPassWaitsForTheCacheToShowTheLastOnesWrites(t *testing.T) {
	run(t, "an attachment's status goes back to what the cache still shows", func(w *world) {
		team := func() *api.QuayTeam { return all[*api.QuayTeam](w.store)[0] }
		reconcileWith := func(token string) {
			w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, token)
			w.reconcile()
		}
		w.declare("{}").attach("quayTeams: [{name: devs}]")
		reconcileWith("")
		stale, staleReads := clone(team()), 3
		reconcileWith(w.quay.AdminToken())
		require.Equal(w, api.ReasonConverged, team().Status.Condition(api.ConditionReady).Reason)
		w.intercept = func(c call, carryOut func() error) error {
			if c.kind == "QuayTeam" && !c.isWrite() && staleReads > 0 {
				staleReads--
				current := team()
				w.objects[idOf(stale)] = stale
				defer func() { w.objects[idOf(stale)] = current }()
			}
			return carryOut()
		}

		reconcileWith("")

		require.Equal(w, api.ReasonInvalidSecret, team().Status.Condition(api.ConditionReady).Reason)
	})
}
