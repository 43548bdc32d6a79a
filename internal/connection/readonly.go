package connection

import (
	"errors"
	"net/http"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ErrReadOnly is the cause of a write's failure under Options.ReadOnly.
var ErrReadOnly = errors.New("not sent: this connection only reads")

type readOnlyTransport struct{ next http.RoundTripper }

func (t readOnlyTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet || quayclient.IsSignIn(req) {
		return t.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, ErrReadOnly
}
