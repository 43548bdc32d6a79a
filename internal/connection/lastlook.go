package connection

import (
	"context"
	"net/http"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	lastLookKey struct{}
	lookingKey  struct{}
)

// lastLook serves the writes of one operation, which sends them one after the other.
type lastLook struct {
	look  func(context.Context) error
	begun bool
}

// WithLastLook has look run just before each try at a write that is made with the returned context, once all waiting in
// the limiter is over. If it fails, the write is not sent. It may read from the same Quay, one request at a time.
// Once Quay has accepted a write, the later ones take no look, so that no operation is left half done.
func WithLastLook(ctx context.Context, look func(context.Context) error) context.Context {
	return context.WithValue(ctx, lastLookKey{}, &lastLook{look: look})
}

// sendAfterLastLook sends one try at a request.
func sendAfterLastLook(req *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	last, _ := req.Context().Value(lastLookKey{}).(*lastLook)
	if last == nil || req.Method == http.MethodGet || quayclient.IsSignIn(req) || last.begun {
		return send(req)
	}
	if err := last.look(context.WithValue(req.Context(), lookingKey{}, true)); err != nil {
		return nil, err
	}
	resp, err := send(req)
	last.begun = err == nil && resp.StatusCode < http.StatusBadRequest
	return resp, err
}
