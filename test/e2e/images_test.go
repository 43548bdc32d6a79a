package e2e

import (
	"errors"
	"net/http"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// These push and pull as a workload does. The simulator stores no images, so there they check the login, its grant and the tag.

const imageTag = "v1"

// image is one that a test has pushed. It has a digest only in a real Quay.
type image struct{ repository, digest string }

func (l registryLogin) basic() authn.Basic {
	return authn.Basic{Username: l.Username, Password: l.Password}
}

func (s *space) push(as registryLogin, repository string) image {
	s.Helper()
	if s.quay.Simulator == nil {
		return image{repository, got(s.quay.Push(s.Context(), as.basic(), s.name, repository, imageTag))(s)}
	}
	require.True(s, s.signsIn(as))
	require.Equal(s, "write", s.userGrants(repository)[as.Username])
	s.byHand(s.quay.PushTag(s.Context(), s.name, repository, imageTag))
	return image{repository: repository}
}

// pulls reports whether a login gets the image. Any failure but a refusal fails the test.
func (s *space) pulls(as registryLogin, pushed image) bool {
	s.Helper()
	require.True(s, got(s.quay.Client.ImagesIn(s.Context(), s.name, quayclient.Repository{Name: pushed.repository}))(s).HasTags, "the image is lost")
	if s.quay.Simulator != nil {
		return s.signsIn(as) && s.isGranted(as.Username, pushed.repository)
	}
	digest, err := s.quay.Pull(s.Context(), as.basic(), s.name, pushed.repository, imageTag)
	if refusal, is := errors.AsType[*transport.Error](err); is && refusal.StatusCode == http.StatusUnauthorized {
		return false
	}
	require.NoError(s, err)
	require.Equal(s, pushed.digest, digest)
	return true
}

// isGranted reports whether a user or a robot has a grant on a repository, itself or through a team.
func (s *space) isGranted(username, repository string) bool {
	s.Helper()
	grants := got(s.quay.Client.ListRepositoryTeamPermissions(s.Context(), s.name, repository))(s)
	return s.userGrants(repository)[username] != "" ||
		slices.ContainsFunc(grants, func(team quayclient.Permission) bool { return slices.Contains(s.members(team.Name), username) })
}
