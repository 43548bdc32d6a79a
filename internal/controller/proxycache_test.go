package controller_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestALoginThatWasEnteredByHandGoesWithItsCacheOnlyIfApproved(t *testing.T) {
	const adopting = "adoptionPolicy: Adopt\n"
	imported := func(w *world) *world {
		w.byHand(createByHand, `POST /organization/acme/proxycache {"org_name":"acme","upstream_registry":"docker.io","upstream_registry_username":"me","upstream_registry_password":"pw"}`)
		return w.declare(adopting + "quayProxyCache: {registry: docker.io}").converge()
	}
	for name, edit := range map[string]string{"a change": "quayProxyCache: {registry: docker.io, expiration: 2d}", "a removal": ""} {
		run(t, name, func(w *world) {
			before := imported(w).inQuay().ProxyCache
			w.declare(adopting + edit).settle().requireReason(api.ReasonApprovalRequired)
			assert.Equal(w, before, w.inQuay().ProxyCache)
			assert.NotEqual(w, before, w.approve().converge().inQuay().ProxyCache)
		})
	}
	run(t, "or if the spec gives another", func(w *world) {
		imported(w).declare(adopting + "quayProxyCache: {registry: docker.io, credentialsSecretRef: {name: first}}").converge()
		assert.NotEqual(w, "pw", w.inQuay().ProxyCache.Password)
	})
}
