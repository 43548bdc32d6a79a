package release

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

// metricsCertDir stands in for the pod's volume, which is empty when the shared operator starts.
func metricsCertDir() string { return filepath.Join(stack.Cluster.Dir, "metrics-tls") }

func TestAMetricsCertificateMayComeLaterAndBeRenewed(t *testing.T) {
	needOperator(t)
	t.Parallel()
	const service = "quay-config-operator-metrics.operators.svc"
	require.NoError(t, os.MkdirAll(metricsCertDir(), 0o700))
	write := func(name string, content []byte) {
		require.NoError(t, os.WriteFile(filepath.Join(metricsCertDir(), name), content, 0o600))
	}
	verify := func(cert []byte) error {
		roots := x509.NewCertPool()
		require.True(t, roots.AppendCertsFromPEM(cert))
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots, ServerName: service}}
		conn, err := dialer.DialContext(t.Context(), "tcp", stack.Manager.MetricsAddress)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	first, firstKey, err := certutil.GenerateSelfSignedCertKey(service, nil, nil)
	require.NoError(t, err)
	second, secondKey, err := certutil.GenerateSelfSignedCertKey(service, nil, nil)
	require.NoError(t, err)

	eventually(t, func(c *assert.CollectT) { assert.ErrorContains(c, verify(first), "certificate is valid for localhost") })
	write(corev1.TLSCertKey, first)
	write(corev1.TLSPrivateKeyKey, firstKey)
	require.NoError(t, verify(first))
	write(corev1.TLSCertKey, second)
	require.NoError(t, verify(first), "half of a renewal leaves the previous certificate")
	write(corev1.TLSPrivateKeyKey, secondKey)
	require.NoError(t, verify(second))
}
