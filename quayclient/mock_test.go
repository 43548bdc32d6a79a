package quayclient

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	testURL   = "https://quay.example"
	testToken = "T0KEN-0123456789"
	loginPage = "<!DOCTYPE html><html><body>Sign in</body></html>"
	// anyString is what the recordings hold in place of ids, tokens and times.
	anyString = "<string>"
)

// answer makes the reply to one request.
type answer func(t *testing.T) httpmock.Responder

func literal(status int, body string, header ...string) answer {
	return func(*testing.T) httpmock.Responder {
		return func(*http.Request) (*http.Response, error) {
			resp := httpmock.NewStringResponse(status, body)
			resp.Header.Set("Content-Type", "application/json")
			for i := 0; i < len(header); i += 2 {
				resp.Header.Set(header[i], header[i+1])
			}
			return resp, nil
		}
	}
}

func html(status int) answer { return literal(status, loginPage, "Content-Type", "text/html") }

// recorded is what Quay 3.18.0 replied at a step of a recorded scenario, and recorded314 what 3.14.1 did.
func recorded(scenario string, step int) answer    { return replay(scenario, step, "") }
func recorded314(scenario string, step int) answer { return replay(scenario, step, "3.14.1") }

func replay(scenario string, index int, version string) answer {
	type recordedReply struct {
		Status int
		Body   json.RawMessage
	}
	return func(t *testing.T) httpmock.Responder {
		data, err := os.ReadFile("testdata/recordings/" + scenario + ".json")
		require.NoError(t, err)
		text := strings.NewReplacer("${run}", "", "${host}", testURL, `"<number>"`, "7").Replace(string(data))
		var recording struct {
			Steps []struct {
				Path  string
				Reply recordedReply
				Older map[string]recordedReply
			}
		}
		require.NoError(t, json.Unmarshal([]byte(text), &recording))
		step := recording.Steps[index]
		reply := step.Reply
		if version != "" {
			require.Contains(t, step.Older, version)
			reply = step.Older[version]
		}
		switch {
		case reply.Status == http.StatusPermanentRedirect:
			return literal(reply.Status, loginPage, "Location", testURL+step.Path+"/")(t)
		case reply.Status == http.StatusNoContent:
			return literal(reply.Status, "")(t)
		case string(reply.Body) == `"<html>"`:
			return html(reply.Status)(t)
		}
		return literal(reply.Status, string(reply.Body))(t)
	}
}

// exchange is a request that must come, as "METHOD target" and a JSON body or none, and the answer to it.
type exchange struct {
	request, body string
	answer        answer
}

func mockClient(t *testing.T, opts Options, responder httpmock.Responder) (*Client, *httpmock.MockTransport) {
	t.Helper()
	transport := httpmock.NewMockTransport()
	transport.RegisterNoResponder(responder)
	opts.URL, opts.Transport = testURL, transport
	client, err := New(opts)
	require.NoError(t, err)
	return client, transport
}

// scripted returns a client that must make exactly these exchanges, in order. An exchange that names no
// request takes any.
func scripted(t *testing.T, script ...exchange) *Client {
	t.Helper()
	responders := convert(script, func(e exchange) httpmock.Responder { return e.answer(t) })
	sent := 0
	client, _ := mockClient(t, Options{Token: testToken}, func(req *http.Request) (*http.Response, error) {
		if sent++; sent > len(script) {
			return nil, errors.New("unexpected request")
		}
		if want := script[sent-1]; want.request != "" {
			assertRequest(t, want, req)
		}
		return responders[sent-1](req)
	})
	t.Cleanup(func() { assert.Equal(t, len(script), sent, "requests sent") })
	return client
}

func assertRequest(t *testing.T, want exchange, req *http.Request) {
	t.Helper()
	assert.Equal(t, want.request, req.Method+" "+req.URL.RequestURI())
	if req.URL.Path == "/config" || req.URL.Path == firstUserRoute {
		assert.Empty(t, req.Header.Get("Authorization"))
	} else {
		assert.Equal(t, "Bearer "+testToken, req.Header.Get("Authorization"))
	}
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	if want.body == "" {
		assert.Empty(t, body)
		return
	}
	assert.JSONEq(t, want.body, string(body))
	assert.Equal(t, "application/json", req.Header.Get("Content-Type"))
}

// assertKind checks that err is an *APIError of the given kind and no other; nil stands for refused input.
func assertKind(t *testing.T, want, err error) {
	t.Helper()
	var failure *APIError
	require.ErrorAs(t, err, &failure)
	for _, kind := range []error{
		ErrUnauthorized, ErrForbidden, ErrNotFound, ErrAlreadyExists, ErrUnknownUser, ErrNoRoute, ErrRateLimited, ErrUnavailable,
		ErrInUse, ErrSyncInProgress, ErrUnknownGroup, ErrMailFailed,
	} {
		assert.Equal(t, errors.Is(kind, want), errors.Is(err, kind), "is %q of the kind %q?", err, kind)
	}
}
