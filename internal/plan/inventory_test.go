package plan_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// The file is what clusters hold in status. If a release spelt an entry otherwise, it would lose track of the item.
func TestTheInventorysStoredForm(t *testing.T) {
	stored, err := os.ReadFile("testdata/inventory.yaml")
	require.NoError(t, err)

	org := specs.Stories()[0].Steps("acme")[0]
	declaration, faults := org.Canonical()
	require.Empty(t, faults)
	observed := observedOf(t)
	observed.Robots["ci"] = &model.Robot{Robot: quayclient.Robot{Name: "ci", Token: "TOKEN"}}
	observed.Applications = []quayclient.Application{{Name: "portal", ClientID: "CLIENT"}}
	observed.Config = quayclient.Config{AuthenticationType: "Database", Features: map[string]bool{
		"AUTO_PRUNE": true, "IMMUTABLE_TAGS": true, "QUOTA_MANAGEMENT": true, "PROXY_CACHE": true, "REPO_MIRROR": true,
		"QUOTA_NOTIFICATIONS": true,
	}}
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	intent := plan.Build(plan.Input{Observed: observed, Now: now, Desired: &model.Desired{
		Name: "acme", Contents: declaration.Contents, Sources: map[item.Key]string{item.Robot("old"): "app/old"},
		WriteOnly: map[item.Key]model.WriteOnly{item.Scope(api.KindPassword, "acme-dana"): {Fingerprint: "f"}},
	}}).Intent
	intent.InUse["gone"] = now

	var status api.QuayOrganizationStatus
	intent.Store(&status)
	written, err := yaml.Marshal(status)
	require.NoError(t, err)
	assert.Equal(t, string(stored), string(written))

	status = api.QuayOrganizationStatus{}
	require.NoError(t, yaml.UnmarshalStrict(stored, &status))
	loaded := inventory.Load(&status)
	assert.Equal(t, intent.Items, loaded.Items)
	assert.Equal(t, item.Digest("TOKEN"), loaded.Tokens["ci"].TokenFingerprint)
}
