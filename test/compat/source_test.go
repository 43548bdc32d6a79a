package compat

import (
	"testing"

	"golang.org/x/tools/txtar"
)

func TestWordsThatLeaveTheSourceAreFound(t *testing.T) {
	const files = `-- cmd/plugin/main.go --
package main
var host = os.Getenv("QUAY_HOST")
-- internal/first/secret.go --
package first
const KeyToken = "quayToken"
var problem = stall(api.ReasonForbidden)
-- internal/first/secret_test.go --
package first
var stillInATest = []string{"quayToken", "QUAY_HOST", api.ReasonForbidden}
`
	read := func(t *testing.T, text string) vocabulary {
		return must(readVocabulary(must(txtar.FS(txtar.Parse([]byte(text))))(t)))(t)
	}
	tryEdits(t, files, []edit{
		{"a variable renamed", "QUAY_HOST", "QUAY_URL", "environment variable QUAY_HOST: gone"},
		{"a Secret key renamed", `"quayToken"`, `"token"`, "Secret key quayToken: gone"},
		{"a reason no longer given", "ReasonForbidden", "ReasonNotAllowed", "use of ReasonForbidden: gone"},
		{"a constant renamed", "KeyToken", "tokenField", ""},
		{"a file moved", "first/secret.go", "second/deep/other.go", ""},
	}, func(t *testing.T, released, current string) []string {
		return Breaks(read(t, released).promised, read(t, current).present)
	})
}
