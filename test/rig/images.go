package rig

import (
	"context"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// PushTag pushes a tiny image to an existing repository, with the operator's credentials.
func (q *Quay) PushTag(ctx context.Context, org, repo, tag string) error {
	if q.Simulator != nil {
		return q.Simulator.PushTag(org, repo, tag)
	}
	as := authn.Basic{Username: q.login.username, Password: q.login.password}
	if q.login.token != "" {
		as = authn.Basic{Username: "$oauthtoken", Password: q.login.token}
	}
	_, err := q.Push(ctx, as, org, repo, tag)
	return err
}

// Push pushes a tiny image as a container client does, and returns its digest.
func (q *Quay) Push(ctx context.Context, as authn.Basic, org, repo, tag string) (string, error) {
	reference, err := q.reference(org, repo, tag)
	if err != nil {
		return "", err
	}
	image, err := random.Image(64, 1)
	if err != nil {
		return "", err
	}
	digest, err := image.Digest()
	if err != nil {
		return "", err
	}
	return digest.String(), remote.Write(reference, image, remote.WithAuth(&as), remote.WithContext(ctx))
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

func (q *Quay) reference(org, repo, tag string) (name.Tag, error) {
	var options []name.Option
	if q.target.Scheme == "http" {
		options = append(options, name.Insecure)
	}
	return name.NewTag(fmt.Sprintf("%s/%s/%s:%s", q.target.Host, org, repo, tag), options...)
}
