package compat

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// loadGoAPI returns the packages that other modules may import.
func loadGoAPI(tree rig.Tree) (*apidiff.Module, error) {
	// Without NeedDeps the types come from the build cache, and not from the source of all of Kubernetes.
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule,
		Dir:  tree.Path(),
		Env:  append(os.Environ(), "GOWORK=off"),
	}, "./api/...", "./quayclient/...")
	if err != nil {
		return nil, err
	}
	module := &apidiff.Module{}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("loading %s: %w", pkg.ID, pkg.Errors[0])
		}
		module.Path = pkg.Module.Path
		module.Packages = append(module.Packages, pkg.Types)
	}
	return module, nil
}

// goAPIBreaks includes changed values of constants, and so the spelling of condition reasons, finalizers and inventory kinds.
func goAPIBreaks(released, current *apidiff.Module) []string {
	breaks := Breaks(Surface{"module path": released.Path}, Surface{"module path": current.Path})
	for _, change := range apidiff.ModuleChanges(released, current).Changes {
		if !change.Compatible {
			breaks = append(breaks, change.Message)
		}
	}
	slices.Sort(breaks)
	return breaks
}
