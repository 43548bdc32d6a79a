package quaytest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// reply is what a handler answers. Its body is encoded as JSON, unless it is nil or a page.
type reply struct {
	status int
	body   any
	header http.Header
}

// page is an HTML body.
type page string

// problem is the most common shape of error.
type problem struct {
	SessionRequired *bool  `json:"session_required,omitempty"`
	Username        string `json:"username,omitempty"`
	Detail          string `json:"detail"`
	ErrorMessage    string `json:"error_message"`
	ErrorType       string `json:"error_type"`
	Title           string `json:"title"`
	Type            string `json:"type"`
	Status          int    `json:"status"`
}

type successView struct {
	Success bool `json:"success"`
}

func answer(status int, body any) *reply { return &reply{status: status, body: body} }
func ok(body any) *reply                 { return answer(http.StatusOK, body) }
func created(body any) *reply            { return answer(http.StatusCreated, body) }
func noContent() *reply                  { return answer(http.StatusNoContent, nil) }
func succeeded() *reply                  { return ok(successView{true}) }

// keyed wraps a value in an object with one key.
func keyed[T any](key string, value T) map[string]T { return map[string]T{key: value} }

func failure(status int, errorType, detail string) *reply {
	return answer(status, &problem{Detail: detail, ErrorMessage: detail, ErrorType: errorType, Title: errorType, Status: status})
}

func invalid(format string, args ...any) *reply {
	return failure(http.StatusBadRequest, "invalid_request", fmt.Sprintf(format, args...))
}

func notFound() *reply  { return failure(http.StatusNotFound, "not_found", "Not Found") }
func forbidden() *reply { return failure(http.StatusForbidden, "insufficient_scope", "Unauthorized") }

func unauthenticated() *reply {
	return failure(http.StatusUnauthorized, "invalid_token", "Requires authentication")
}

// message is the error of Quay's web framework and data layer.
func message(status int, text string) *reply { return answer(status, keyed("message", text)) }

// dataError is a refusal by the data layer.
func dataError(format string, args ...any) *reply {
	return message(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

// bareDetail is the error of the repository mirror's routes.
func bareDetail(status int, text string) *reply { return answer(status, keyed("detail", text)) }

func noSuchURL() *reply {
	return message(http.StatusNotFound,
		"The requested URL was not found on the server. If you entered the URL manually please check your spelling and try again.")
}

func htmlPage(status int) *reply {
	return answer(status, page(fmt.Sprintf("<!doctype html>\n<html lang=en>\n<title>%d %s</title>\n</html>\n", status, http.StatusText(status))))
}

// crash is an exception that Quay does not catch.
func crash() *reply { return htmlPage(http.StatusInternalServerError) }

func (r *reply) with(name, value string) *reply {
	if r.header == nil {
		r.header = http.Header{}
	}
	r.header.Set(name, value)
	return r
}

// response is an encoded reply. Its body is shorter than its length when it is cut off.
type response struct {
	status int
	header http.Header
	body   io.Reader
	length int64
}

// encode must run under the lock, since a reply may point into the state.
func (r *reply) encode(origin string) *response {
	if p, isProblem := r.body.(*problem); isProblem {
		p.Type = origin + "/api/v1/error/" + p.ErrorType
	}
	var body bytes.Buffer
	r.with("Content-Type", "application/json")
	switch content := r.body.(type) {
	case nil:
	case page:
		r.with("Content-Type", "text/html; charset=utf-8")
		body.WriteString(string(content))
	default:
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(content); err != nil {
			panic(fmt.Sprintf("quaytest: cannot encode a %T: %v", content, err))
		}
	}
	encoded := &response{status: r.status, header: r.header, body: &body}
	encoded.setLength(int64(body.Len()))
	return encoded
}

func (r *response) setLength(length int64) {
	r.length = length
	if r.status != http.StatusNoContent {
		r.header.Set("Content-Length", strconv.FormatInt(length, 10))
	}
}
