package rig

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// PushTag pushes a tiny image to an existing repository, with the operator's credentials.
func (q *Quay) PushTag(ctx context.Context, org, repo, tag string) error {
	if q.Simulator != nil {
		return q.Simulator.PushTag(org, repo, tag)
	}
	_, err := q.Push(ctx, q.login.basic(), org, repo, tag)
	return err
}

// PushByDigest is like PushTag, but gives the image no tag.
func (q *Quay) PushByDigest(ctx context.Context, org, repo string) error {
	if q.Simulator != nil {
		return q.Simulator.PushByDigest(q.Username, org, repo)
	}
	_, err := q.Push(ctx, q.login.basic(), org, repo, "")
	return err
}

// DeleteTag moves a tag to the time machine, with the operator's credentials.
func (q *Quay) DeleteTag(ctx context.Context, org, repo, tag string) error {
	hand, err := q.NewHand(ctx)
	if err != nil {
		return err
	}
	_, err = hand.Do(ctx, http.MethodDelete, fmt.Sprintf("/api/v1/repository/%s/%s/tag/%s", org, repo, tag), "")
	return err
}

func (l login) basic() authn.Basic {
	if l.token != "" {
		return authn.Basic{Username: "$oauthtoken", Password: l.token}
	}
	return authn.Basic{Username: l.username, Password: l.password}
}

// Push pushes a tiny image as a container client does, and returns its digest. With an empty tag, it pushes by digest.
func (q *Quay) Push(ctx context.Context, as authn.Basic, org, repo, tag string) (string, error) {
	image, err := random.Image(64, 1)
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	reference, err := q.reference(org, repo, cmp.Or(tag, digest.String()))
	if err != nil {
		return "", err
	}
	return digest.String(), remote.Write(reference, image, remote.WithAuth(&as), remote.WithContext(ctx))
}

// PushIndex pushes an image for several platforms, and returns the name that pulls it.
func (q *Quay) PushIndex(ctx context.Context, as authn.Basic, index v1.ImageIndex, org, repo, tag string) (name.Reference, error) {
	reference, err := q.reference(org, repo, tag)
	if err != nil {
		return nil, err
	}
	return reference, remote.WriteIndex(reference, index, remote.WithAuth(&as), remote.WithContext(ctx))
}

// Pull unpacks an image that Push has stored, and returns its digest.
func (q *Quay) Pull(ctx context.Context, as authn.Basic, org, repo, tag string) (string, error) {
	reference, err := q.reference(org, repo, tag)
	if err != nil {
		return "", err
	}
	image, err := remote.Image(reference, remote.WithAuth(&as), remote.WithContext(ctx))
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	files := mutate.Extract(image)
	defer files.Close()
	_, err = io.Copy(io.Discard, files)
	return digest.String(), err
}

// RegistryHost is the host in the names of the images that are pushed here.
func (q *Quay) RegistryHost() string { return q.target.Host }

func (q *Quay) reference(org, repo, tagOrDigest string) (name.Reference, error) {
	var options []name.Option
	if q.target.Scheme == "http" {
		options = append(options, name.Insecure)
	}
	separator := ":"
	if strings.Contains(tagOrDigest, ":") {
		separator = "@"
	}
	return name.ParseReference(fmt.Sprintf("%s/%s/%s%s%s", q.target.Host, org, repo, separator, tagOrDigest), options...)
}
