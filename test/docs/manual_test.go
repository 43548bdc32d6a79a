package docs

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var checkout = os.DirFS("../..")

// manual returns the README, the guide for contributors, the changelog and every page in docs.
func manual(t *testing.T, repository fs.FS) []*Page {
	t.Helper()
	paths := []string{"README.md", "CONTRIBUTING.md", "CHANGELOG.md"}
	require.NoError(t, fs.WalkDir(repository, "docs", func(file string, _ fs.DirEntry, err error) error {
		if path.Ext(file) == ".md" {
			paths = append(paths, file)
		}
		return err
	}))
	pages := make([]*Page, len(paths))
	for i, file := range paths {
		var err error
		pages[i], err = ReadPage(repository, file)
		require.NoError(t, err)
	}
	return pages
}

// repositoryOf returns a repository with these files. In their text, ' stands for a backtick.
func repositoryOf(files map[string]string) fs.FS {
	repository := fstest.MapFS{"README.md": {}, "CONTRIBUTING.md": {}, "CHANGELOG.md": {}, "docs": {Mode: fs.ModeDir}}
	for file, content := range files {
		repository[file] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(content, "'", "`"))}
	}
	return repository
}

func report(t *testing.T, faults []string) {
	t.Helper()
	if len(faults) > 0 {
		t.Error("\n" + strings.Join(faults, "\n"))
	}
}

// assertFault wants one fault that matches the pattern, or none if the pattern is empty.
func assertFault(t *testing.T, pattern string, faults []string) {
	t.Helper()
	if pattern == "" {
		assert.Empty(t, faults)
	} else if assert.Len(t, faults, 1) {
		assert.Regexp(t, pattern, faults[0])
	}
}
