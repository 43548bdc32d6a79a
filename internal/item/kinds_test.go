package item

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// kindsIn returns the constants of the type ItemKind in a package's source, since Go cannot list them at run time.
func kindsIn(t *testing.T, dir string) (names []api.ItemKind) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	require.NoError(t, err)
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if spec, is := node.(*ast.ValueSpec); is && len(spec.Values) == 1 && slices.Contains([]string{"ItemKind", "api.ItemKind"}, types.ExprString(spec.Type)) {
				value, err := strconv.Unquote(types.ExprString(spec.Values[0]))
				require.NoError(t, err)
				names = append(names, api.ItemKind(value))
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestEveryKindHasAnEntry(t *testing.T) {
	for _, name := range slices.Concat(kindsIn(t, "../../api/v1alpha1"), kindsIn(t, ".")) {
		assert.True(t, Known(Key{Kind: name}) || Known(Scope(name, "parent")), name)
	}
}

func TestTheTableOfKindsIsCoherent(t *testing.T) {
	declared := map[*Kind]bool{}
	for _, story := range specs.Stories() {
		for _, org := range story.Steps("acme") {
			EachDeclared(&org.Spec.Contents, func(item Declared) { declared[KindOf(item.Key)] = true })
		}
	}
	assert.NotContains(t, declared, (*Kind)(nil), "all that a spec declares is known")
	for i := range kinds {
		entry := &kinds[i]
		key := Scope(entry.name, string(entry.Parent))
		t.Run(key.String(), func(t *testing.T) {
			assert.Same(t, entry, KindOf(key), "no other entry hides it")
			assert.Contains(t, []api.ItemKind{"", api.KindUser, api.KindRobot, api.KindTeam, api.KindRepository, api.KindApplication}, entry.Parent)
			assert.True(t, entry.declared == nil || declared[entry], "some story declares it, under its own key")
			assert.True(t, entry.Counted || !entry.Loss.Irreversible(), "maxRemovals counts what cannot be undone")
			assert.False(t, entry.Counted && entry.DeletesImages, "dropping what deletes images is the safe side")
			if entry.Feature != nil {
				assert.Regexp(t, `^3\.\d+$`, entry.Feature.Since)
			}
		})
	}
}

func TestAnUnknownKindGetsNoDefault(t *testing.T) {
	for _, key := range []Key{{Kind: "teapot"}, Scope("teapot", "web"), Scope(api.KindQuota, "web"), {Kind: api.KindGrant}} {
		assert.False(t, Known(key), "%#v", key)
		assert.Nil(t, KindOf(key), "%#v", key)
	}
}
