package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestALogWithManyKindsOfEntryHidesNoRareOne(t *testing.T) {
	for name, test := range map[string]struct {
		elasticsearch bool
		// pulls follow the rare entry, and requests are those of an idle resync.
		pulls, requests int
	}{
		"in the database":                      {requests: 2},
		"in Elasticsearch":                     {elasticsearch: true, requests: 3},
		"in Elasticsearch, behind a few pulls": {elasticsearch: true, pulls: 5, requests: 3},
		"in Elasticsearch, behind many pulls":  {elasticsearch: true, pulls: 30, requests: 3},
	} {
		run(t, name, func(w *world) {
			pull := func(times int) {
				for range times {
					require.NoError(w, w.quay.Pull("admin", orgName, "web"))
				}
			}
			w.quay.SetLog(quaytest.LogOptions{Elasticsearch: test.elasticsearch})
			w.declare(privateWeb).quieten()
			for range 2 {
				w.byHand(`PUT /organization/acme/robots/busy {}`, `POST /organization/acme/robots/busy/regenerate`, `DELETE /organization/acme/robots/busy`,
					`PUT /organization/acme/team/busy {"role":"member"}`, `PUT /organization/acme/team/busy/members/bob`, `DELETE /organization/acme/team/busy/members/bob`,
					`DELETE /organization/acme/team/busy`, `POST /organization/acme/applications {"name":"busy"}`, `DELETE /organization/acme/applications/*`)
			}
			pull(20)
			require.True(w, w.quietWithin(3))
			assert.Len(w, w.requests(), test.requests)

			w.byHand(makePublic)
			pull(test.pulls)
			w.resync()

			assert.False(w, w.webIsPublic())
		})
	}
}

func TestAPushByDigestCostsOneListingOfTheRepositories(t *testing.T) {
	run(t, "", func(w *world) {
		w.use(teamOrg(t)).quieten()
		require.NoError(w, w.quay.PushByDigest("admin", orgName, "app01"))
		for _, requests := range []int{3, 2} {
			assert.True(w, w.resync())
			assert.Len(w, w.requests(), requests)
		}
	})
}
