package release

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAlertsFireWhenTheManualSays(t *testing.T) {
	t.Parallel()
	type prometheusRule struct {
		Spec json.RawMessage `json:"spec"`
	}
	// promtool reads a plain rule file, which is the spec of a PrometheusRule.
	rules := only[prometheusRule](t, kustomize(t, "monitoring"), "PrometheusRule").Spec
	cases := read(t, "test/release/testdata/alerts.yaml")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rules.json"), rules, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(cases), 0o600))

	output, err := execute("", "promtool", "test", "rules", filepath.Join(dir, "cases.yaml"))
	require.NoError(t, err, output)

	alerts := regexp.MustCompile(`"alert":"(\w+)"`).FindAllStringSubmatch(string(rules), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.Regexp(t, `alertname: `+alert[1]+`\n +exp_alerts:\n`, cases, "no case in which it fires")
		assert.Contains(t, cases, "alertname: "+alert[1]+", exp_alerts: []", "no case in which it is silent")
		assert.Contains(t, read(t, "docs/operating.md"), "`"+alert[1]+"`")
	}
}
