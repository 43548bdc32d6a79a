package rig

import (
	"net/http"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestTheSimulatorStoresImagesForThoseWhoHaveAGrant(t *testing.T) {
	ctx := t.Context()
	quay, err := StartSimulator(ctx, quaytest.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, quay.Stop(ctx)) }()
	byHand := func(method, path, body string) {
		_, err := quay.Simulator.Do("admin", method, "/api/v1/"+path, body)
		require.NoError(t, err)
	}
	robot := func(name string) authn.Basic {
		created, err := quay.Client.CreateRobot(ctx, "acme", name, "", nil)
		require.NoError(t, err)
		return authn.Basic{Username: "acme+" + name, Password: created.Token}
	}
	pull := func(as authn.Basic) error {
		_, err := quay.Pull(ctx, as, "acme", "apps/web", "v1")
		return err
	}
	push := func(as authn.Basic) error {
		_, err := quay.Push(ctx, as, "acme", "apps/web", "v1")
		return err
	}
	failsWith := func(status int, err error, why string) {
		t.Helper()
		var refusal *transport.Error
		require.ErrorAs(t, err, &refusal, why)
		assert.Equal(t, status, refusal.StatusCode, why)
	}
	require.NoError(t, quay.Client.CreateOrganization(ctx, "acme", ""))
	require.NoError(t, quay.Client.CreateRepository(ctx, "acme", "apps/web", "", false))
	writer, reader, outsider := robot("writer"), robot("reader"), robot("outsider")
	byHand(http.MethodPut, "organization/acme/team/devs", `{"role": "member"}`)
	byHand(http.MethodPut, "organization/acme/team/devs/members/acme+writer", "")
	byHand(http.MethodPut, "repository/acme/apps/web/permissions/team/devs", `{"role": "write"}`)
	byHand(http.MethodPut, "repository/acme/apps/web/permissions/user/acme+reader", `{"role": "read"}`)

	pushed, err := quay.Push(ctx, writer, "acme", "apps/web", "v1")
	require.NoError(t, err)
	pulled, err := quay.Pull(ctx, reader, "acme", "apps/web", "v1")
	require.NoError(t, err)
	assert.Equal(t, pushed, pulled)
	tagged, err := quay.Client.HasRestorableTags(ctx, "acme", "apps/web")
	require.NoError(t, err)
	assert.True(t, tagged, "the API shows the pushed tag")

	failsWith(http.StatusUnauthorized, push(reader), "a reader pushes")
	failsWith(http.StatusUnauthorized, pull(outsider), "no grant")
	failsWith(http.StatusUnauthorized, pull(authn.Basic{}), "no login")
	failsWith(http.StatusUnauthorized, pull(authn.Basic{Username: writer.Username, Password: reader.Password}), "a wrong token")

	require.NoError(t, quay.Client.SetRepositoryVisibility(ctx, "acme", "apps/web", true))
	require.NoError(t, pull(authn.Basic{}))
	failsWith(http.StatusUnauthorized, push(outsider), "a push to a public repository")

	byHand(http.MethodPut, "repository/acme/apps/web/changestate", `{"state": "READ_ONLY"}`)
	failsWith(http.StatusUnauthorized, push(writer), "a read-only repository")

	byHand(http.MethodDelete, "repository/acme/apps/web", "")
	require.NoError(t, quay.Client.CreateRepository(ctx, "acme", "apps/web", "", true))
	failsWith(http.StatusNotFound, pull(reader), "the image went with its repository")
}
