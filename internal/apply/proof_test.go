package apply_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// Quay takes seconds to read a user who has thousands of organizations.
func TestUserIsReadOnceHoweverOftenTheCredentialsAreProved(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(`quayRobots: [{name: ci}]`)
	sent := map[string]int{}
	count := func(requests quaytest.Requests) {
		for _, request := range requests {
			sent[request.Path]++
		}
	}
	for i := range 3 {
		w.org.Spec.QuayOrgName, w.org.Status = fmt.Sprint("org", i), api.QuayOrganizationStatus{}
		done := w.reconcile()
		requireProblems(t, done)
		count(done.requests)
		w.conn.Forget()
	}
	assert.Equal(t, 1, sent["/api/v1/user/"])
	assert.Equal(t, 3, sent["/api/v1/user/robots"], "a proof before each creation")
	assert.Equal(t, 2, sent["/api/v1/organization/admin/robots"], "a check of the name for each later profile")
}
