package quayclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/go-resty/resty/v2"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
)

const (
	chunkBytes = 8 << 10
	// largeReply is the cost from which a reply waits for other large ones of its account.
	largeReply = 512 << 10
	// exchangeCost covers the buffers of TLS, HTTP and gzip.
	exchangeCost = 64 << 10
	// byteCost covers a byte in the body, in the copy of a list that is cut from it, and in a decoded string.
	byteCost = 3
)

// response is a reply that has been read, and is charged to an account until it is released.
type response struct {
	*resty.Response
	account *budget.Account
	cost    int64
	endTurn func()
}

// exchange sends a request and reads its reply, within the limits.
func (c *Client) exchange(ctx context.Context, r request, req *resty.Request, address string) (*response, error) {
	begun, err := req.Execute(r.method, address)
	if err != nil {
		return nil, c.nameLimit(ctx, err, false)
	}
	var abridge Abridger
	if r.abridgeable {
		abridge, _ = ctx.Value(abridgerKey{}).(Abridger)
	}
	resp := &response{Response: begun, account: budget.Of(ctx)}
	if err := resp.read(ctx, abridge); err != nil {
		resp.release()
		return nil, c.nameLimit(ctx, err, true)
	}
	return resp, nil
}

// nameLimit replaces the error of a request that a limit has ended with one that names the limit.
func (c *Client) nameLimit(ctx context.Context, err error, replyBegan bool) error {
	switch timedOut := ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded), budget.Exceeded(context.Cause(ctx)):
		return context.Cause(ctx)
	case timedOut && replyBegan:
		return &budget.TooLarge{Limit: fmt.Sprintf("timeout: the reply did not end within the limit of %s", timeoutOf(ctx, c.timeout)), Cause: err}
	case timedOut && !budget.Exceeded(err):
		return noReply{timeoutOf(ctx, c.timeout)}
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
func (r *response) read(ctx context.Context, abridge Abridger) error {
	defer func() { _ = r.RawBody().Close() }()
	body, chunk := scanner{abridge: abridge, cost: exchangeCost + budget.SizeOf(r.Header()).Cost()}, make([]byte, chunkBytes)
	for {
		if err := r.pay(ctx, body.cost+byteCost*int64(len(body.text))); err != nil {
			return err
		}
		n, err := r.RawBody().Read(chunk)
		if body.write(chunk[:n]); len(body.text) > MaxReplyBytes {
			return &budget.TooLarge{Limit: fmt.Sprintf("the reply is larger than the limit of %d MiB", MaxReplyBytes/budget.MiB)}
		}
		if tooLong := r.account.Receive(n); tooLong != nil {
			return tooLong
		}
		if errors.Is(err, io.EOF) && n == 0 {
			r.SetBody(body.text)
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
}

// pay raises the reply's cost.
func (r *response) pay(ctx context.Context, cost int64) (err error) {
	if cost > largeReply && r.endTurn == nil {
		r.endTurn, err = r.account.TakeTurn(ctx)
	}
	if err != nil || cost <= r.cost {
		return err
	}
	if err = r.account.Take(ctx, cost-r.cost); err == nil {
		r.cost = cost
	}
	return err
}

// keep leaves the account charged with what was decoded from a response, for as long as the account's owner holds that.
func keep[T any](ctx context.Context, r request, resp *response, decoded T) (none T, _ error) {
	cost := budget.SizeOf(decoded).Cost()
	if err := resp.pay(ctx, cost); err != nil {
		return none, transportError(r, err, nil)
	}
	resp.cost -= cost
	return decoded, nil
}

// release is called once the body is no longer needed.
func (r *response) release() {
	r.account.Give(r.cost)
	if r.endTurn != nil {
		r.endTurn()
	}
}

// unmarshal refuses broken UTF-8, which Quay never sends, and which would decode to three times its size.
func unmarshal[T any](data []byte, into *T) bool {
	return utf8.Valid(data) && json.Unmarshal(data, into) == nil
}
