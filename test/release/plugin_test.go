package release

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type krewPlugin struct {
	Spec struct {
		Version   string `json:"version"`
		Platforms []struct {
			Selector metav1.LabelSelector `json:"selector"`
			URI      string               `json:"uri"`
			SHA256   string               `json:"sha256"`
			Bin      string               `json:"bin"`
		} `json:"platforms"`
	} `json:"spec"`
}

func TestKrewManifestDescribesTheArchives(t *testing.T) {
	t.Parallel()
	output := t.TempDir()
	binaries := standIns(t, "kubectl-quay", "darwin/arm64", "windows/amd64")
	run(t, "hack/plugin-archives.sh", "1.2.3", binaries, output, "darwin/arm64", "windows/amd64")
	made := func(file string) []byte {
		content, err := os.ReadFile(filepath.Join(output, file))
		require.NoError(t, err)
		return content
	}

	plugin := only[krewPlugin](t, string(made("quay.yaml")), "Plugin").Spec
	assert.Equal(t, "v1.2.3", plugin.Version)
	require.Len(t, plugin.Platforms, 2)
	assert.Equal(t, "kubectl-quay.exe", plugin.Platforms[1].Bin)
	for _, platform := range plugin.Platforms {
		file, labels := path.Base(platform.URI), platform.Selector.MatchLabels
		assert.Contains(t, platform.URI, "/releases/download/v1.2.3/")
		assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(made(file))), platform.SHA256)
		assert.Contains(t, string(made("checksums.txt")), platform.SHA256+"  "+file+"\n")
		archive, err := gzip.NewReader(bytes.NewReader(made(file)))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{
			platform.Bin: "kubectl-quay for " + labels["os"] + "/" + labels["arch"],
			"LICENSE":    read(t, "LICENSE"),
		}, files(t, archive))
	}
}
