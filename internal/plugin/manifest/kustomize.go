package manifest

import (
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func isKustomization(file string) bool {
	return slices.Contains(kustomizationNames, filepath.Base(file))
}

// patchesAmong returns the files that a kustomization among these uses as patches, each with that kustomization.
func patchesAmong(files []string) (map[string]string, error) {
	patches := map[string]string{}
	for _, file := range files {
		if !isKustomization(file) {
			continue
		}
		text, err := readText(file, nil)
		if err != nil {
			return nil, err
		}
		var kustomization struct {
			Patches []struct{ Path string }
			Merges  []string `yaml:"patchesStrategicMerge"`
		}
		if !sizeOf(text).exceeds(maxDocument) {
			_ = yaml.Unmarshal(text, &kustomization) // Its syntax is checked when it is read as a document.
		}
		paths := kustomization.Merges
		for _, patch := range kustomization.Patches {
			paths = append(paths, patch.Path)
		}
		for _, path := range paths {
			patches[filepath.Join(filepath.Dir(file), path)] = file
		}
	}
	return patches, nil
}

// skipPatch makes a fault of a patch in a plan, which would otherwise show what nobody applies.
func (l *loader) skipPatch(source *document, kustomization string) {
	if !l.Offline {
		l.Faults = append(l.Faults, source.fault("is a patch of "+kustomization+"; give the output of kustomize build with -f -"))
		return
	}
	l.Skipped++
	l.Notes = append(l.Notes, source.fault("skipped, as a patch of "+kustomization+"; to check its effect, give the output of kustomize build with -f -"))
}
