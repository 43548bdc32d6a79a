package quayclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/go-resty/resty/v2"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const (
	chunkBytes = 8 << 10
	// largeReply is the cost from which a reply waits for other large ones of its meter.
	largeReply = 256 << 10
	// A write has had its effect by the time of its reply, which therefore must not fail for lack of memory. Besides
	// an echo of the request, smallReply is not charged while it is read, nor smallResult once it is decoded.
	smallReply, smallResult = 64 << 10, 2 << 10
	// echoCost covers a byte of a request that Quay escapes to three in its reply.
	echoCost = 3 * byteCost
	// byteCost covers a byte in the body, in the copy of a list that is cut from it, and in a decoded string.
	byteCost = 3
)

// response is a reply that has been read, and is charged to a meter until it is released.
type response struct {
	*resty.Response
	meter meter.Meter
	// cost is what has been charged. freeReply and freeResult are not, and are zero for a read.
	cost, freeReply, freeResult int64
	endTurn                     func()
}

// roundTrip sends a request and reads its reply, within the limits.
func roundTrip(ctx context.Context, r request, req *resty.Request, address string) (*response, error) {
	begun, err := req.Execute(r.method, address)
	if err != nil {
		return nil, nameLimit(ctx, err, false)
	}
	var abridge meter.Abridger
	if r.abridgeable {
		abridge = meter.AbridgerOf(ctx)
	}
	resp := &response{Response: begun, meter: meter.Of(ctx)}
	if r.method != http.MethodGet {
		resp.freeReply, resp.freeResult = smallReply+echoCost*r.sent, smallResult+r.sent
	}
	if err := resp.read(ctx, abridge); err != nil {
		resp.release()
		return nil, nameLimit(ctx, err, true)
	}
	return resp, nil
}

// nameLimit replaces the error of a request that a limit has ended with one that names the limit.
func nameLimit(ctx context.Context, err error, replyBegan bool) error {
	switch timedOut := ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return context.Cause(ctx)
	case timedOut && replyBegan:
		return &meter.TooLarge{Limit: fmt.Sprintf("timeout: the reply did not end within the limit of %s", timeoutOf(ctx)), Cause: err}
	case timedOut && !meter.IsTooLarge(err):
		return noReply{timeoutOf(ctx)}
	default:
		return err
	}
}

// noReply is the error of a request that timed out before its reply began.
type noReply struct{ limit time.Duration }

func (e noReply) Error() string {
	return fmt.Sprintf("timeout: no reply within the limit of %s", e.limit)
}
func (noReply) Unwrap() error { return context.DeadlineExceeded }

// read reads the body. It pays for decoding as it goes, since three bytes of JSON can decode to a hundred.
func (r *response) read(ctx context.Context, abridge meter.Abridger) error {
	defer func() { _ = r.RawBody().Close() }()
	body, chunk := meter.Scanner{Abridge: abridge, Cost: meter.SizeOf(r.Header()).Cost()}, make([]byte, chunkBytes)
	for {
		if err := r.pay(ctx, body.Cost+byteCost*int64(len(body.Text))-r.freeReply); err != nil {
			return err
		}
		n, err := r.RawBody().Read(chunk)
		if body.Add(chunk[:n]); len(body.Text) > MaxReplyBytes {
			return &meter.TooLarge{Limit: fmt.Sprintf("the reply is larger than the limit of %d MiB", MaxReplyBytes>>20)}
		}
		if tooLong := r.meter.Receive(n); tooLong != nil && r.cost > 0 {
			return tooLong
		}
		if errors.Is(err, io.EOF) && n == 0 {
			r.SetBody(body.Text)
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
}

// pay raises the reply's cost.
func (r *response) pay(ctx context.Context, cost int64) (err error) {
	if cost > largeReply && r.endTurn == nil {
		r.endTurn, err = r.meter.TakeTurn(ctx)
	}
	if err != nil || cost <= r.cost {
		return err
	}
	if err = r.meter.Take(cost - r.cost); err == nil {
		r.cost = cost
	}
	return err
}

// keep leaves the meter charged with what was decoded from a response, for as long as the meter's owner holds that.
func keep[T any](ctx context.Context, r request, resp *response, decoded T) (none T, _ error) {
	cost := max(0, meter.SizeOf(decoded).Cost()-resp.freeResult)
	if err := resp.pay(ctx, cost); err != nil {
		return none, transportError(r, err, nil)
	}
	resp.cost -= cost
	return decoded, nil
}

// release is called once the body is no longer needed.
func (r *response) release() {
	r.meter.Give(r.cost)
	if r.endTurn != nil {
		r.endTurn()
	}
}

// unmarshal refuses broken UTF-8, which Quay never sends, and which would decode to three times its size.
func unmarshal[T any](data []byte, into *T) bool {
	return utf8.Valid(data) && json.Unmarshal(data, into) == nil
}
