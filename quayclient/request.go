package quayclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// request describes one call. args fill the placeholders of route, in order.
type request struct {
	method, route string
	args          []string
	query         url.Values
	body          any
	// secrets are the values in body that Quay might echo in an error.
	secrets []string
	// anonymous requests carry no credentials.
	anonymous bool
	// abridgeable replies hold descriptions that are never written back.
	abridgeable bool
	// timeout, if set, replaces Timeout.
	timeout time.Duration
	// sent is the length of body, once it has been encoded.
	sent int64
}

func get(route string, args ...string) request {
	return request{method: http.MethodGet, route: route, args: args}
}

func post(route string, args ...string) request {
	return request{method: http.MethodPost, route: route, args: args}
}

func put(route string, args ...string) request {
	return request{method: http.MethodPut, route: route, args: args}
}

func del(route string, args ...string) request {
	return request{method: http.MethodDelete, route: route, args: args}
}

func (r request) withBody(body any, secrets ...string) request {
	r.body, r.secrets = body, secrets
	return r
}

func (r request) withQuery(query url.Values) request {
	r.query = query
	return r
}

func (r request) within(timeout time.Duration) request {
	r.timeout = timeout
	return r
}

func (r request) abridged() request {
	r.abridgeable = true
	return r
}

func (r request) fail(status int, kind error, message string) *APIError {
	return &APIError{Method: r.method, Route: r.route, Path: oneLine(fill(r.route, r.args)), Status: status, Message: oneLine(message), kind: kind}
}

// doubtful is the error for a successful status whose body is not what Quay sends.
func (r request) doubtful(status int, what string) *APIError {
	return r.fail(status, ErrUnavailable, "doubtful reply: "+what)
}

// do is the path of every API call. It returns only replies with a successful status, which the caller releases.
func (c *Client) do(ctx context.Context, r request) (*response, error) {
	path, err := expand(r.route, r.args)
	if err != nil {
		return nil, r.fail(0, nil, err.Error())
	}
	if c.session == nil || r.anonymous {
		return c.send(ctx, r, path, nil)
	}
	return c.session.do(ctx, r, path)
}

// send makes one exchange, in the given session if there is one.
func (c *Client) send(ctx context.Context, r request, path string, in *login) (*response, error) {
	if r.timeout > 0 {
		ctx = context.WithValue(ctx, timeoutKey{}, r.timeout)
	}
	req := c.rest.R().SetContext(context.WithValue(ctx, routeKey{}, r.route)).SetQueryParamsFromValues(r.query)
	// Otherwise resty gives a write without a body one of unknown length, which some front ends refuse.
	req.SetContentLength(r.method != http.MethodGet)
	secrets := append([]string{c.token}, r.secrets...)
	if in != nil {
		req.SetCookies(in.cookies).SetHeader("X-CSRF-Token", in.csrf)
		secrets = append(secrets, in.secrets()...)
	} else if c.token != "" && !r.anonymous {
		req.SetHeader("Authorization", "Bearer "+c.token)
	}
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return nil, r.fail(0, nil, fmt.Sprintf("encode the request: %v", err))
		}
		req.SetHeader("Content-Type", "application/json").SetBody(body)
		r.sent = int64(len(body))
	}
	resp, err := roundTrip(ctx, r, req, c.url+path)
	if err != nil {
		return nil, transportError(r, err, secrets)
	}
	if !resp.IsSuccess() {
		defer resp.release()
		return nil, replyError(r, path, resp.Response, secrets)
	}
	return resp, nil
}

// write sends a request whose reply is of no interest, and checks that it was Quay that answered.
func (c *Client) write(ctx context.Context, r request) error {
	resp, err := c.do(ctx, r)
	if err != nil {
		return err
	}
	defer resp.release()
	body := bytes.TrimSpace(resp.Body())
	if len(body) == 0 && (resp.StatusCode() != http.StatusOK || strings.Contains(resp.Header().Get("Content-Type"), "json")) {
		return nil
	}
	if !json.Valid(body) || string(body) == "null" {
		return r.doubtful(resp.StatusCode(), notJSON)
	}
	return nil
}

const (
	notJSON       = "not the JSON that Quay sends; a proxy or a login page may have answered"
	missingFields = "it lacks fields that Quay always sends"
)

// reply is a decoded body, or an item of one, that can tell whether its identifying fields were there.
type reply interface{ complete() bool }

// fetch sends a request and decodes its reply.
func fetch[T reply](ctx context.Context, c *Client, r request) (T, error) {
	resp, err := c.do(ctx, r)
	if err != nil {
		var none T
		return none, err
	}
	return decode[T](ctx, r, resp)
}

// decode releases the response. What it returns stays charged to the context's meter.
func decode[T reply](ctx context.Context, r request, resp *response) (T, error) {
	defer resp.release()
	var out, none T
	// The decoder's own error is left out, because it can quote the body.
	if !unmarshal(resp.Body(), &out) {
		return none, r.doubtful(resp.StatusCode(), notJSON)
	}
	if !out.complete() {
		return none, r.doubtful(resp.StatusCode(), missingFields)
	}
	return keep(ctx, r, resp, out)
}

// list is a JSON array that must be present, of items that must be complete.
type list[T reply] []T

func (l list[T]) complete() bool {
	for _, item := range l {
		if !item.complete() {
			return false
		}
	}
	return l != nil
}

// fetchList sends a request and decodes the list under key in its reply.
func fetchList[T reply](ctx context.Context, c *Client, r request, key string) ([]T, error) {
	resp, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	defer resp.release()
	var outer map[string]json.RawMessage
	if !unmarshal(resp.Body(), &outer) {
		return nil, r.doubtful(resp.StatusCode(), notJSON)
	}
	var items list[T]
	if json.Unmarshal(outer[key], &items) != nil || !items.complete() {
		return nil, r.doubtful(http.StatusOK, fmt.Sprintf("the list %q is missing or incomplete", key))
	}
	return keep(ctx, r, resp, items)
}

// convert maps items as Quay sends them to the package's own types.
func convert[From, To any](items []From, to func(From) To) []To {
	if items == nil {
		return nil
	}
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = to(item)
	}
	return out
}

// named is how Quay refers to one thing from another.
type named struct {
	Name string `json:"name"`
}

func (n named) complete() bool { return n.Name != "" }

func (n named) name() string { return n.Name }

// looseString decodes a value that Quay stores unchecked: a string as itself, null as "", and anything
// else as its JSON text.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = looseString(data)
	}
	return nil
}

// looseObject decodes an object that Quay stores unchecked. Any other value reads as an empty one.
type looseObject map[string]looseString

func (o *looseObject) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	return json.Unmarshal(data, (*map[string]looseString)(o))
}

// nullable makes an empty string a JSON null.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
