package compat

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// sampleModule is a txtar archive.
const sampleModule = `-- go.mod --
module example.test/operator
go 1.26
-- api/v1/api.go --
package v1
const ReasonReady = "Ready"
type Robot struct{ Name string }
-- quayclient/client.go --
package quayclient
type Client struct{ retries int }
func (*Client) Get(name string) error { return nil }
type Doer interface{ Do() }
-- quayclient/quaytest/quay.go --
package quaytest
func New() {}
`

func TestBreaksOfTheGoAPIAreFound(t *testing.T) {
	t.Parallel()
	load := func(t *testing.T, files string) *apidiff.Module {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, must(txtar.FS(txtar.Parse([]byte(files))))(t)))
		return must(loadGoAPI(rig.Tree(dir)))(t)
	}
	released := load(t, sampleModule)
	tryEdits(t, sampleModule, []edit{
		{"a reason's value", `"Ready"`, `"Done"`, "ReasonReady: value changed"},
		{"a field renamed", "Name string", "Title string", "Robot.Name: removed"},
		{"a further parameter", "name string", "org, name string", "Get: changed"},
		{"a further method in an interface", "Do()", "Do(); Undo()", "Undo: added"},
		{"a package moved", "quayclient/quaytest/", "internal/quaytest/", "quaytest: removed"},
		{"the module renamed", "example.test/operator", "example.test/other", "module path"},
		{"a further field", "Name string", "Name, Title string", ""},
		{"an unexported field renamed", "retries", "tries", ""},
	}, func(t *testing.T, _, current string) []string { return goAPIBreaks(released, load(t, current)) })
}
