package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestDriftRepairedNamesWhoAndWhen(t *testing.T) {
	const repaired = `Repaired drift with 1 change: change visibility of repository "web" (public to private)`
	for name, test := range map[string]struct {
		by           string
		pulls, pages int
		named        bool
	}{
		"a colleague":            {"alice", 0, 1, true},
		"the operator's account": {"admin", 0, 1, true},
		"before 59 pulls":        {"alice", 59, 3, true},
		"before 60 pulls":        {"alice", 60, 3, false},
	} {
		run(t, name, func(w *world) {
			w.declare("quayRepositories: [{name: web, visibility: private, perms: [{name: alice, role: admin}]}]").quieten()
			require.NoError(w, makePublic.ApplyAs(w.quay, test.by))
			want := repaired
			if test.named {
				want += fmt.Sprintf(`. By Quay's log and clock, %q changed visibility of repository "web" at %s`, test.by, time.Now().UTC().Format(time.DateTime))
			}
			for range test.pulls {
				require.NoError(w, w.quay.Pull("bob", orgName, "web"))
			}
			w.resync()
			assert.Equal(w, want, w.lastNote())
			assert.Equal(w, 1+test.pages, w.logRequests())
		})
	}
}

func TestDriftRepairedDoesNotNameWhoChangedSomethingElse(t *testing.T) {
	run(t, "another setting", func(w *world) {
		w.declare("{quayTagExpiration: 1d, quayTeams: [{name: leads, role: admin, members: [alice, bob]}]}").quieten()
		require.NoError(w, specs.Edit(`PUT /organization/acme {"tag_expiration_s":604800}`).ApplyAs(w.quay, "bob"))
		require.NoError(w, specs.Edit(`PUT /organization/acme {"email":"new@example.test"}`).ApplyAs(w.quay, "alice"))
		w.resync()
		assert.Contains(w, w.lastNote(), `"bob" changed`)
	})
}
