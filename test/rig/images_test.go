package rig

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestImagesWithoutALiveTagShowInTheClient(t *testing.T) {
	ctx, org := t.Context(), UniqueName("images")
	quay, err := StartQuay(ctx, quaytest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, quay.Stop(context.WithoutCancel(ctx))) })
	require.NoError(t, quay.Client.CreateOrganization(ctx, org, org+"@example.test"))
	require.NoError(t, quay.Client.CreateRepository(ctx, org, "web", "", false))
	look := func() quayclient.Images {
		images, err := quay.Client.ImagesIn(ctx, org, quayclient.Repository{Name: "web"})
		require.NoError(t, err)
		return images
	}

	require.NoError(t, quay.PushByDigest(ctx, org, "web"))
	assert.False(t, look().HasRestorableTags)
	assert.Equal(t, quay.Config.Features["QUOTA_MANAGEMENT"], look().Any())

	require.NoError(t, quay.PushTag(ctx, org, "web", "v1"))
	require.NoError(t, quay.DeleteTag(ctx, org, "web", "v1"))
	assert.False(t, look().HasTags)
	assert.True(t, look().HasRestorableTags)
}
