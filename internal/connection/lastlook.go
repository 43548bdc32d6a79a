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

// WithLastLook has look run just before each try at a write that is made with the returned context, once all waiting in
// the limiter is over. If it fails, the write is not sent. It may read from the same Quay, one request at a time.
func WithLastLook(ctx context.Context, look func(context.Context) error) context.Context {
	return context.WithValue(ctx, lastLookKey{}, look)
}

func takeLastLook(req *http.Request) error {
	look, _ := req.Context().Value(lastLookKey{}).(func(context.Context) error)
	if look == nil || req.Method == http.MethodGet || quayclient.IsSignIn(req) {
		return nil
	}
	return look(context.WithValue(req.Context(), lookingKey{}, true))
}
