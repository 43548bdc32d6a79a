package quayclient

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// simulated returns a simulator that has the repository acme/app and the robot acme+bot, and a client of it.
func simulated(t *testing.T) (*quaytest.Quay, *Client) {
	t.Helper()
	quay := quaytest.New(quaytest.Options{})
	client, err := New(Options{URL: quaytest.URL, Token: quay.AdminToken(), Transport: quay})
	require.NoError(t, err)
	require.NoError(t, client.CreateOrganization(t.Context(), "acme", ""))
	require.NoError(t, client.CreateRepository(t.Context(), "acme", "app", "", true))
	_, err = client.CreateRobot(t.Context(), "acme", "bot", "", nil)
	require.NoError(t, err)
	return quay, client
}

// mirrored gives acme/app a mirror that is due, and whose source has the tag v1.
func mirrored(t *testing.T) (*quaytest.Quay, *Client) {
	t.Helper()
	quay, client := simulated(t)
	quay.SetMirrorSource(simulatedMirror.ExternalReference, "v1")
	require.NoError(t, client.CreateRepositoryMirror(t.Context(), "acme", "app", simulatedMirror, RegistryCredentials{}))
	return quay, client
}

var simulatedMirror = RepositoryMirror{
	MirrorSettings:    MirrorSettings{Enabled: true, Robot: "acme+bot", IntervalSeconds: 3600},
	ExternalReference: "registry.example.test/app", Tags: []string{"v*"},
}

func appIn(quay *quaytest.Quay) quaytest.Repository {
	org, _ := quay.Snapshot("acme")
	return org.Repositories["app"]
}

func TestImagesInSeesATagThatTheReplicaLacks(t *testing.T) {
	quay, client := simulated(t)
	quay.SetReplicaLag(true)
	require.NoError(t, quay.PushTag("acme", "app", "v1"))

	onReplica, err := client.HasRestorableTags(t.Context(), "acme", "app")
	require.NoError(t, err)
	require.False(t, onReplica)
	images, err := client.ImagesIn(t.Context(), "acme", Repository{Name: "app"})
	require.NoError(t, err)
	assert.True(t, images.Any())
}

func TestImagesInNeverCallsEmptyWhatItCannotSee(t *testing.T) {
	quay, client := simulated(t)
	_, err := client.ImagesIn(t.Context(), "acme", Repository{Name: "gone"})
	assertKind(t, ErrNotFound, err)

	quay.RevokeToken(quay.AdminToken())
	_, err = client.ImagesIn(t.Context(), "acme", Repository{Name: "app"})
	assertKind(t, ErrUnavailable, err)
}

func TestImagesInTakesTwoRequestsOnAnyPageWhileRepositoriesGo(t *testing.T) {
	quay, client := simulated(t)
	for i := range 250 {
		require.NoError(t, quay.PushByDigest("admin", "acme", fmt.Sprint("r", i)))
	}
	listed, err := client.ListRepositories(t.Context(), "acme", ListOptions{})
	require.NoError(t, err)
	for i, repo := range listed {
		quay.ResetRequests()
		images, err := client.ImagesIn(t.Context(), "acme", repo)
		require.NoError(t, err)
		assert.Equal(t, repo.Name != "app", images.Any())
		assert.Len(t, quay.Requests(), 2)
		if i%2 == 0 {
			require.NoError(t, client.DeleteRepository(t.Context(), "acme", repo.Name))
		}
	}
}

func retire(ctx context.Context, c *Client) error {
	return c.RetireRepositoryMirror(ctx, "acme", "app")
}

func setNormal(ctx context.Context, c *Client) error {
	return c.SetRepositoryState(ctx, "acme", "app", "NORMAL")
}

func TestNoChangeReachesAMirrorDuringASync(t *testing.T) {
	for name, change := range map[string]func(context.Context, *Client) error{
		"update": func(ctx context.Context, c *Client) error {
			return c.UpdateRepositoryMirror(ctx, "acme", "app", simulatedMirror, nil)
		},
		"disable": func(ctx context.Context, c *Client) error { return c.DisableRepositoryMirror(ctx, "acme", "app") },
		"connection": func(ctx context.Context, c *Client) error {
			return c.SetRepositoryMirrorConnection(ctx, "acme", "app", simulatedMirror, nil)
		},
		"retire": retire,
		"sync":   func(ctx context.Context, c *Client) error { return c.SyncRepositoryMirror(ctx, "acme", "app") },
		"normal": setNormal,
		"read-only": func(ctx context.Context, c *Client) error {
			return c.SetRepositoryState(ctx, "acme", "app", "READ_ONLY")
		},
	} {
		t.Run(name, func(t *testing.T) {
			quay, client := mirrored(t)
			require.NoError(t, quay.BeginSync("acme", "app"))
			quay.ResetRequests()
			assertKind(t, ErrSyncInProgress, change(t.Context(), client))
			assert.Empty(t, quay.Requests().Writes())

			require.NoError(t, quay.FinishSync("acme", "app"))
			assert.Equal(t, "SUCCESS", appIn(quay).Mirror.SyncStatus)
			assert.NoError(t, change(t.Context(), client))
		})
	}
}

func TestARepositoryTakesPushesOnlyOnceNoSyncIsRunning(t *testing.T) {
	const mostRequests = 5
	for name, tt := range map[string]struct {
		requested bool
		open      func(context.Context, *Client) error
	}{
		"a retired mirror":                        {open: retire},
		"a retired mirror that was asked to sync": {open: retire, requested: true},
		"a mirror that stays on":                  {open: setNormal},
	} {
		for request := 1; request <= mostRequests; request++ {
			t.Run(fmt.Sprintf("%s, whose worker comes before request %d", name, request), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					quay, client := mirrored(t)
					if tt.requested {
						require.NoError(t, client.SyncRepositoryMirror(t.Context(), "acme", "app"))
					}
					began := false
					quay.Inject(quaytest.Fault{Nth: request, Before: func(quaytest.Request) { began = quay.BeginSync("acme", "app") == nil }})

					err := tt.open(t.Context(), client)
					if began {
						assertKind(t, ErrSyncInProgress, err)
						err = tt.open(t.Context(), client)
						assertKind(t, ErrSyncInProgress, err)
						require.Equal(t, "MIRROR", appIn(quay).State)
						require.NoError(t, quay.FinishSync("acme", "app"))
						time.Sleep(13 * time.Hour) // A sync that has met the PUT ends only by expiring.
						err = tt.open(t.Context(), client)
					}
					require.NoError(t, err)
					require.NoError(t, quay.Push("admin", "acme", "app", "new"))
					quay.RunMirrors()
					assert.Contains(t, appIn(quay).Tags, "new")
				})
			})
		}
	}
}

func TestAStuckMirrorSyncsAgainOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quay, client := mirrored(t)
		require.NoError(t, quay.BeginSync("acme", "app"))
		require.NoError(t, client.switchRepositoryMirror(t.Context(), "acme", "app", true))
		require.NoError(t, quay.FinishSync("acme", "app"))
		time.Sleep(13 * time.Hour)
		quay.RunMirrors()
		mirror, err := client.GetRepositoryMirror(t.Context(), "acme", "app")
		require.NoError(t, err)
		require.True(t, mirror.Status.Stuck(time.Now()))

		require.NoError(t, client.SyncRepositoryMirror(t.Context(), "acme", "app"))
		quay.RunMirrors()
		assert.Equal(t, "SUCCESS", appIn(quay).Mirror.SyncStatus)
	})
}
