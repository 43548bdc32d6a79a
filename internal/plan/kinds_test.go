package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func TestTheTableOfKindsIsCoherent(t *testing.T) {
	declared := map[*kind]bool{}
	for _, story := range specs.Stories() {
		for _, org := range story.Steps("acme") {
			EachDeclared(&org.Spec.Contents, func(item Declared) { declared[kindOf(item.Key)] = true })
		}
	}
	parents := []api.ItemKind{"", api.KindUser, api.KindRobot, api.KindTeam, api.KindRepository, api.KindApplication}
	for i := range kinds {
		entry := &kinds[i]
		key := Key{Kind: entry.name, Of: string(entry.parent)}
		t.Run(key.String(), func(t *testing.T) {
			assert.Same(t, entry, kindOf(key), "no earlier entry hides it")
			assert.Contains(t, parents, entry.parent)
			if entry.read != nil {
				assert.NotNil(t, entry.declared, "a kind is read only where a spec declares it")
				assert.Contains(t, []api.ItemKind{"", api.KindRobot, api.KindRepository}, entry.parent, "Readable knows its parents")
			}
			if entry.declared != nil {
				assert.True(t, declared[entry], "some story declares it, under its own key")
			}
			if entry.loss.Irreversible() {
				assert.True(t, entry.counted, "what cannot be undone can be made to wait")
			}
			if entry.feature != nil {
				assert.Regexp(t, `^3\.\d+$`, entry.feature.Since)
			}
		})
	}
}

func TestAllThatAPlanRecordsIsReadForTheNext(t *testing.T) {
	config := quayclient.Config{Features: map[string]bool{}}
	for _, entry := range kinds {
		if entry.feature != nil && entry.feature.Flag != "" {
			config.Features[entry.feature.Flag] = true
		}
	}
	for _, story := range specs.Stories() {
		for _, org := range story.Steps("acme") {
			canonical, faults := org.Canonical()
			require.Empty(t, faults)
			desired := &Desired{Name: "acme", Contents: canonical.Contents}
			scopes := desired.Scopes(NewInventory())
			for key := range Build(Input{Desired: desired, Observed: NewObserved("admin", config)}).Intent.Items {
				assert.True(t, kindOf(key).read == nil || scopes[Scope(key.Kind, key.Of)], "%s is read", key)
			}
		}
	}
}
