// Command image puts compiled managers on a base image, as the Dockerfile does, without a container engine.
//
//	image --base=REF --version=V --binaries=DIR [--program=NAME] [--layout=DIR] [--push=REF] OS/ARCH...
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

type options struct {
	base, version, revision, binaries, program, layout, push string
}

// credentials are those that "docker login" or "podman login" saved.
var credentials = remote.WithAuthFromKeychain(authn.DefaultKeychain)

func main() {
	var o options
	flag.StringVar(&o.base, "base", "", "base image, or scratch for none (and so no CA roots)")
	flag.StringVar(&o.version, "version", "", "version for the image's label")
	flag.StringVar(&o.revision, "revision", "", "commit for the image's label")
	flag.StringVar(&o.binaries, "binaries", "", "directory that holds OS/ARCH/PROGRAM")
	flag.StringVar(&o.program, "program", "manager", "name of the binary that the image runs")
	flag.StringVar(&o.layout, "layout", "", "directory to write an OCI layout to")
	flag.StringVar(&o.push, "push", "", "reference to push to")
	flag.Parse()
	if err := o.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func (o options) run(platforms []string) error {
	if len(platforms) == 0 || o.layout == "" && o.push == "" {
		return errors.New("give --layout or --push, and at least one platform such as linux/amd64")
	}
	var index v1.ImageIndex = empty.Index
	for _, text := range platforms {
		platform, err := v1.ParsePlatform(text)
		if err != nil {
			return err
		}
		image, err := o.assemble(*platform)
		if err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return o.write(index)
}

func (o options) assemble(platform v1.Platform) (v1.Image, error) {
	base, err := o.baseImage(platform)
	if err != nil {
		return nil, fmt.Errorf("reading the base image %s: %w", o.base, err)
	}
	format, err := base.MediaType()
	if err != nil {
		return nil, err
	}
	layer, err := programLayer(filepath.Join(o.binaries, platform.String(), o.program), format)
	if err != nil {
		return nil, err
	}
	image, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return nil, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if file.Architecture != "" && file.Architecture != platform.Architecture {
		return nil, fmt.Errorf("the base image %s is for %s only; choose another BASE_IMAGE or fewer PLATFORMS", o.base, file.Architecture)
	}
	file = file.DeepCopy()
	file.OS, file.Architecture = platform.OS, platform.Architecture
	// A number, because the kubelet cannot tell whether a user name is root.
	file.Config.User = "65532:65532"
	file.Config.Entrypoint, file.Config.Cmd = []string{"/" + o.program}, nil
	file.Config.Labels = o.labels(file.Config.Labels)
	return mutate.ConfigFile(image, file)
}

func (o options) baseImage(platform v1.Platform) (v1.Image, error) {
	if o.base == "scratch" {
		return mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), nil
	}
	reference, err := name.ParseReference(o.base)
	if err != nil {
		return nil, err
	}
	return remote.Image(reference, remote.WithPlatform(platform), credentials)
}

func (o options) labels(inherited map[string]string) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, inherited)
	maps.Copy(labels, map[string]string{
		"org.opencontainers.image.title":    "Quay Configuration Operator",
		"org.opencontainers.image.source":   "https://github.com/conclusionxforce/quay-config-operator",
		"org.opencontainers.image.licenses": "Apache-2.0",
		"org.opencontainers.image.version":  o.version,
		"org.opencontainers.image.revision": o.revision,
	})
	return labels
}

// programLayer holds the binary with no time or owner, so that equal binaries give equal digests.
func programLayer(path string, imageFormat types.MediaType) (v1.Layer, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := writer.WriteHeader(&tar.Header{Name: filepath.Base(path), Mode: 0o755, Size: int64(len(binary))}); err != nil {
		return nil, err
	}
	if _, err := writer.Write(binary); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	// Registries and runtimes refuse an image that mixes Docker's and OCI's media types.
	format := types.OCILayer
	if imageFormat == types.DockerManifestSchema2 {
		format = types.DockerLayer
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(format), tarball.WithCompressedCaching)
}

func (o options) write(index v1.ImageIndex) error {
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	if o.layout != "" {
		// Nested, so that tools see one image for several platforms rather than several images.
		if _, err := layout.Write(o.layout, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: index})); err != nil {
			return err
		}
		fmt.Printf("Wrote %s to %s\n", digest, o.layout)
	}
	if o.push != "" {
		reference, err := name.ParseReference(o.push)
		if err != nil {
			return err
		}
		if err := remote.WriteIndex(reference, index, credentials); err != nil {
			return err
		}
		fmt.Printf("Pushed %s@%s\n", reference.Context(), digest)
	}
	return nil
}
