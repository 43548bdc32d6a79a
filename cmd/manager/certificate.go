package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// metricsCertificate reads tls.crt and tls.key at each handshake. controller-runtime looks for them only at the start,
// but OpenShift's service CA and cert-manager often write their Secret after the pod has started.
type metricsCertificate struct {
	dir string
	// current is the last pair that could be read. Until there is one, it is self-signed.
	current    atomic.Pointer[tls.Certificate]
	complaints rate.Sometimes
}

func newMetricsCertificate(dir string) (*metricsCertificate, error) {
	cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", []net.IP{{127, 0, 0, 1}}, nil)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate for the metrics: %w", err)
	}
	selfSigned, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, err
	}
	c := &metricsCertificate{dir: dir, complaints: rate.Sometimes{Interval: time.Minute}}
	c.current.Store(&selfSigned)
	return c, nil
}

func (c *metricsCertificate) configure(config *tls.Config) { config.GetCertificate = c.get }

func (c *metricsCertificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(c.dir, corev1.TLSCertKey), filepath.Join(c.dir, corev1.TLSPrivateKeyKey))
	if err == nil {
		c.current.Store(&pair)
	} else if !errors.Is(err, os.ErrNotExist) {
		c.complaints.Do(func() {
			log.Log.Error(err, "The certificate in --metrics-cert-dir cannot be used, so the previous one is still served")
		})
	}
	return c.current.Load(), nil
}
