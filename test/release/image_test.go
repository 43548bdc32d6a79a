package release

import (
	"archive/tar"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const (
	imageVersion = "9.8.7-test"
	rootsPath    = "etc/ssl/certs/ca-certificates.crt"
)

// builtImage is "make image" for this machine. Its directory stays, so that the next run need not link.
var builtImage = sync.OnceValues(func() (v1.Image, error) {
	const dist = "bin/test-image"
	_, err := execute("", "make", "image", "DIST="+dist, "BASE_IMAGE=scratch", "VERSION="+imageVersion,
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	index, err := layout.ImageIndexFromPath(rig.Path(dist, "image"))
	if err != nil {
		return nil, err
	}
	outer, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	if index, err = index.ImageIndex(outer.Manifests[0].Digest); err != nil {
		return nil, err
	}
	inner, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	return index.Image(inner.Manifests[0].Digest)
})

// unpack writes one of the image's files into dir, with its mode, and returns its path.
func unpack(image v1.Image, file, dir string) (string, error) {
	content := mutate.Extract(image)
	defer content.Close()
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if err != nil {
			return "", fmt.Errorf("looking for %s in the image: %w", file, err)
		}
		if header.Name != strings.TrimPrefix(file, "/") {
			continue
		}
		out, err := os.OpenFile(filepath.Join(dir, filepath.Base(file)), os.O_CREATE|os.O_WRONLY, header.FileInfo().Mode())
		if err != nil {
			return "", err
		}
		_, err = io.Copy(out, archive)
		return out.Name(), errors.Join(err, out.Close())
	}
}

// managerFromImage unpacks the built image's entry point into dir.
func managerFromImage(dir string) (string, error) {
	image, err := builtImage()
	if err != nil {
		return "", err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return "", err
	}
	return unpack(image, file.Config.Entrypoint[0], dir)
}

func TestImageHoldsAStaticManagerThatKnowsItsVersion(t *testing.T) {
	binary, err := managerFromImage(t.TempDir())
	require.NoError(t, err)

	assert.Contains(t, run(t, binary, "--version"), imageVersion)
	build, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	assert.Contains(t, build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"})
}

func TestImageHasTheDockerfilesSettings(t *testing.T) {
	image, err := builtImage()
	require.NoError(t, err)
	file, err := image.ConfigFile()
	require.NoError(t, err)
	config := file.Config
	dockerfile := strings.NewReplacer(
		`="$VERSION"`, `="`+imageVersion+`"`,
		`="$REVISION"`, `="`+config.Labels["org.opencontainers.image.revision"]+`"`,
	).Replace(read(t, "Dockerfile"))

	assert.Equal(t, "65532:65532", config.User)
	assert.Contains(t, dockerfile, "USER "+config.User+"\n")
	assert.Contains(t, dockerfile, fmt.Sprintf("ENTRYPOINT %q\n", config.Entrypoint))
	assert.Len(t, config.Labels, strings.Count(dockerfile, "\nLABEL "))
	for label, value := range config.Labels {
		assert.Contains(t, dockerfile, fmt.Sprintf("LABEL %s=%q\n", label, value))
	}
}

// standIns writes a small file in place of each platform's program, since cross-compiling takes minutes.
func standIns(t *testing.T, program string, platforms ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, platform := range platforms {
		require.NoError(t, os.MkdirAll(filepath.Join(dir, platform), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, platform, program), []byte(program+" for "+platform), 0o600))
	}
	return dir
}

func TestPushedImagePutsEachPlatformsManagerOnItsOwnBase(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag := func(repository string) name.Tag {
		reference, err := name.NewTag(server.Listener.Addr().String() + "/" + repository)
		require.NoError(t, err)
		return reference
	}
	architectures := []string{"amd64", "arm64"}
	var bases v1.ImageIndex = empty.Index
	for _, arch := range architectures {
		base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch})
		require.NoError(t, err)
		roots, err := crane.Layer(map[string][]byte{rootsPath: []byte("roots for " + arch)})
		require.NoError(t, err)
		base, err = mutate.AppendLayers(base, roots)
		require.NoError(t, err)
		require.NoError(t, remote.Write(tag("base:"+arch), base))
		bases = mutate.AppendManifests(bases, mutate.IndexAddendum{
			Add: base, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	require.NoError(t, remote.WriteIndex(tag("base:both"), bases))
	binaries := standIns(t, "manager", "linux/amd64", "linux/arm64")
	push := func(base string) (string, error) {
		return execute("", "go", "run", "./hack/image", "--base="+tag(base).String(), "--binaries="+binaries,
			"--push="+tag("operator:v1").String(), "linux/amd64", "linux/arm64")
	}

	first, err := push("base:both")
	require.NoError(t, err)
	for _, arch := range architectures {
		image, err := remote.Image(tag("operator:v1"), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"manager": "manager for linux/" + arch, rootsPath: "roots for " + arch}, files(t, mutate.Extract(image)))
	}
	second, err := push("base:both")
	require.NoError(t, err)
	assert.Equal(t, first, second, "the digest is reproducible")
	_, err = push("base:amd64")
	require.ErrorContains(t, err, "is for amd64 only")
}

// files returns the content of a small tar stream, by name.
func files(t *testing.T, stream io.ReadCloser) map[string]string {
	t.Helper()
	defer stream.Close()
	found := map[string]string{}
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return found
		}
		require.NoError(t, err)
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		found[header.Name] = string(content)
	}
}
