package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Tree is the directory that holds one version of the repository.
type Tree string

// Checkout returns the version that is being tested.
func Checkout() Tree { return Tree(Path()) }

// Path returns the path of a file in the tree.
func (t Tree) Path(elem ...string) string {
	return filepath.Join(append([]string{string(t)}, elem...)...)
}

// Release is a released commit, which make has unpacked and built.
type Release struct {
	Tree
	// Commit is the short form of its id.
	Commit string
}

// Manager returns the path of the release's manager.
func (r Release) Manager() string { return r.Path("bin", "manager") }

// Releases returns the releases that hack/compat.mk lists.
func Releases() ([]Release, error) {
	var releases []Release
	for _, dir := range filepath.SplitList(os.Getenv("RELEASES_PATH")) {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("a release in RELEASES_PATH is not built; run make test-tools: %w", err)
		}
		releases = append(releases, Release{Tree: Tree(dir), Commit: fmt.Sprintf("%.7s", filepath.Base(dir))})
	}
	if len(releases) == 0 {
		return nil, errors.New(`RELEASES_PATH is not set: go through make, or first run: eval "$(make -s env)"`)
	}
	return releases, nil
}
