package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWriteWhoseEventNeverComesIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(nil, nil)
		write := func(version string) *corev1.Secret {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "quay", UID: "uid", ResourceVersion: version}}
			require.NoError(t, c.expectEcho(secret, func() error { return nil }))
			return secret
		}
		seen, unseen := write("1"), write("2")
		time.Sleep(echoLifetime - time.Second)
		require.True(t, c.IsEcho(seen))
		time.Sleep(2 * time.Second)
		require.False(t, c.IsEcho(unseen))
	})
}
