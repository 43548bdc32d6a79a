package connection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestAReadOnlyPoolSignsInAndReadsButSendsNoWrite(t *testing.T) {
	quay := quaytest.New(quaytest.Options{})
	server := quay.Start()
	defer server.Close()
	credentials, err := connection.ParseSecret(map[string][]byte{
		connection.KeyHost: []byte(server.URL), connection.KeyUser: []byte("admin"), connection.KeyPassword: []byte(quaytest.Password("admin")),
	})
	require.NoError(t, err)
	reader, err := connection.NewPool(connection.Options{ReadOnly: true}).Get(credentials)
	require.NoError(t, err)

	profile, err := reader.Profile(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "admin", profile.User.Username)

	require.ErrorIs(t, reader.Client.CreateOrganization(t.Context(), "acme", ""), connection.ErrReadOnly)
	require.ErrorIs(t, reader.Client.PutTeam(t.Context(), "acme", "devs", "member", nil), connection.ErrReadOnly)
	require.ErrorIs(t, reader.Client.DeleteOrganization(t.Context(), "acme"), connection.ErrReadOnly)
	assert.Empty(t, quay.Requests().Writes())
}
