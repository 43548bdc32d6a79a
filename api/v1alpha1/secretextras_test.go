package v1alpha1_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestFaultyExtrasAreRefusedByName(t *testing.T) {
	for fields, want := range map[string]string{
		`labels: {"a b": c}`:         `labels[a b]: Invalid value: is not a valid key`,
		`labels: {a: "$(password)"}`: `labels[a]: Invalid value: is not a valid value`,
		`annotations: {"a/b/c": d}`:  `annotations[a/b/c]: Invalid value: is not a valid key`,

		`labels: {quay.conclusionxforce.cloud/held-by: me}`:          `are the operator's own`,
		`annotations: {Quay.conclusionxforce.cloud/copy-of: shop/a}`: `are the operator's own`,

		`data: {.dockerconfigjson: "{}"}`: `data[.dockerconfigjson]: Invalid value: the operator writes this key itself`,
		`data: {a/b: c}`:                  `data[a/b]: Invalid value: is not a valid key`,
		`data: {a: "x $(token) y"}`:       `data[a]: Invalid value: "$(token)" is none of the variables`,
		`data: {a: "$(PASSWORD)"}`:        `"$(PASSWORD)" is none of the variables`,
		`data: {a: "$(password"}`:         `"$(password" is none of the variables`,

		`data: {a: ` + strings.Repeat("x", 64<<10) + `}`: `the limit is 65536`,
	} {
		var org v1alpha1.QuayOrganization
		require.NoError(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: acme}, spec: {quayRobots: [{name: ci, secret: {name: push, `+fields+`}}]}}`), &org))
		_, faults := org.Canonical()
		require.Len(t, faults, 1, want)
		assert.Contains(t, faults[0].Field, "spec.quayRobots[0].secret")
		assert.Contains(t, faults[0].Error(), want)

		var copied v1alpha1.QuayPullSecret
		require.NoError(t, yaml.UnmarshalStrict([]byte(`spec: {`+fields+`}`), &copied))
		assert.ErrorContains(t, copied.Validate().ToAggregate(), want)
	}
}
