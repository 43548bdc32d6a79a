package connection

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const maxHeaderBytes = 32 << 10

// newTransport trusts the PEM certificates in extraCAs besides the system's. It holds no credentials, so clients may share it.
func newTransport(extraCAs []byte, insecure bool, idleConnections int) (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: insecure}
	if len(extraCAs) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("load the system's CA certificates: %w", err)
		}
		if !roots.AppendCertsFromPEM(extraCAs) {
			return nil, errors.New("the CA bundle holds no PEM certificate")
		}
		config.RootCAs = roots
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: quayclient.Timeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		// Go's defaults let a host fill megabytes for each request, before any of the body is read.
		MaxResponseHeaderBytes: maxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxReceiveBufferPerStream: 128 << 10, MaxReadFrameSize: 16 << 10,
			// Without pings, every later request would be sent into an HTTP/2 connection that died silently.
			SendPingTimeout: 30 * time.Second,
		},
	}, nil
}
