package quayclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-resty/resty/v2"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// The kinds of failure, for errors.Is. An error of none of these kinds means that the input was refused.
var (
	// ErrUnauthorized means that the token, the session or the password is not accepted.
	ErrUnauthorized = errors.New("credentials not accepted")
	// ErrForbidden means a missing role or scope. Quay also answers so below a missing organization.
	ErrForbidden = errors.New("forbidden")
	// ErrNotFound means that Quay itself said that the addressed thing is missing.
	ErrNotFound = errors.New("not found")
	// ErrAlreadyExists means that the thing to create is there, or that its name is taken.
	ErrAlreadyExists = errors.New("already exists")
	// ErrUnknownUser means that a member, grant or default permission names a user that Quay does not know.
	ErrUnknownUser = errors.New("unknown user")
	// ErrUnknownGroup means that LDAP has no such group below its base DN, or an empty one.
	ErrUnknownGroup = errors.New("unknown group")
	// ErrMailFailed means that the request took effect, but Quay's mail server did not take the mail.
	ErrMailFailed = errors.New("mail failed")
	// ErrNoRoute means that the endpoint is absent: its feature is off, or newer than this Quay.
	ErrNoRoute = errors.New("no such route")
	// ErrInUse means that a robot cannot be deleted, because a repository's mirror names it.
	ErrInUse = errors.New("in use")
	// ErrSyncInProgress means that a mirror is syncing, and that the call must be made again when it has finished.
	ErrSyncInProgress = errors.New("sync in progress")
	// ErrRateLimited means that the request was turned away, without effect, for coming too fast.
	ErrRateLimited = errors.New("rate limited")
	// ErrUnavailable means that no trustworthy reply came. A write may or may not have taken effect.
	ErrUnavailable = errors.New("unavailable")
)

// APIError is a failed call. It holds no credentials and no reply body.
type APIError struct {
	// Method and Route name the request. Route is a template, without the names that filled it.
	Method, Route string
	// Path is Route with those names, on one line of bounded length. It has no query.
	Path string
	// Status is the HTTP status, or 0 if no whole reply came.
	Status int
	// Type is Quay's error_type, where it sent one.
	Type string
	// Message is one line of bounded length.
	Message string

	kind   error
	reason Cause
	cause  error
}

func (e *APIError) Error() string {
	request := e.Method + " " + cmp.Or(e.Path, e.Route)
	if e.Status == 0 {
		return fmt.Sprintf("%s: %s", request, e.Message)
	}
	return fmt.Sprintf("%s: HTTP %d: %s", request, e.Status, e.Message)
}

// Is matches the error's kind.
func (e *APIError) Is(target error) bool { return e.kind != nil && target == e.kind }

// Unwrap returns the error of the transport or the context, if there was one.
func (e *APIError) Unwrap() error { return e.cause }

const maxMessageRunes = 300

func oneLine(s string) string {
	s, _, _ = strings.Cut(strings.TrimSpace(s), "\n")
	if cut := fmt.Sprintf("%.*s", maxMessageRunes, s); len(cut) < len(s) {
		s = cut + "..."
	}
	// The copy keeps a short line from holding on to a long reply.
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.Clone(s)))
}

func redact(s string, secrets []string) string {
	// Longest first, so that a secret inside another does not leave the rest of that one standing.
	var pairs []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			pairs = append(pairs, secret, "***")
		}
	}
	// In one pass, since a host chooses the cookies, and each "*" among them would triple the text.
	return strings.NewReplacer(pairs...).Replace(s)
}

// transportError describes a request that got no whole reply. The message is the same each time the same
// fault occurs, so it has no local port and no clock time.
func transportError(r request, err error, secrets []string) *APIError {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if errors.Is(err, ErrRateLimited) {
		return r.fail(0, ErrRateLimited, err.Error())
	}
	failure := r.fail(0, ErrUnavailable, redact(describeTransport(err), secrets))
	failure.cause = err
	return failure
}

func describeTransport(err error) string {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "TLS: x509: certificate has expired or is not yet valid"
	}
	if verification, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "TLS: " + verification.Err.Error()
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "TLS: the server does not speak HTTPS; for plain HTTP, start the address with http://"
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok && !dns.IsNotFound {
		return "lookup " + dns.Name + ": the name server failed or did not answer"
	}
	switch _, silent := errors.AsType[noReply](err); {
	case silent, meter.IsTooLarge(err):
		return err.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "timeout: no whole reply in time"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "the connection closed before the reply was whole"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return (&net.OpError{Op: op.Op, Net: op.Net, Addr: op.Addr, Err: op.Err}).Error()
	}
	return err.Error()
}

// errorBody is the union of the shapes in which Quay reports errors.
type errorBody struct {
	Type    string `json:"error_type"`
	Detail  string `json:"detail"`
	Message string `json:"message"`
	Error   string `json:"error"`
	causeFlags
}

// replyError describes a reply whose status is not a success.
func replyError(r request, path string, resp *resty.Response, secrets []string) *APIError {
	status := resp.StatusCode()
	if status >= http.StatusMultipleChoices && status < http.StatusBadRequest {
		return redirectError(r, path, resp)
	}
	var body errorBody
	_ = json.Unmarshal(resp.Body(), &body) // HTML, or JSON of another shape, leaves the fields empty.
	text := cmp.Or(body.Detail, body.Message, body.Error)
	firstLine, _, _ := strings.Cut(text, "\n")
	kind, cause := classify(r, status, body.Type, firstLine), findCause(r, status, body.causeFlags, firstLine)
	if cause == CauseReadOnly {
		kind = ErrUnavailable
	}
	if errors.Is(kind, ErrNoRoute) {
		return r.fail(status, kind, noRoute)
	}
	failure := r.fail(status, kind, cmp.Or(redact(text, secrets), http.StatusText(status), "unknown status"))
	failure.Type, failure.reason = oneLine(redact(body.Type, secrets)), cause
	return failure
}

const noRoute = "no such route: the feature is off, this Quay is too old for it, or this is not Quay"

func redirectError(r request, path string, resp *resty.Response) *APIError {
	status := resp.StatusCode()
	target, err := url.Parse(resp.Header().Get("Location"))
	if err != nil {
		target = &url.URL{}
	}
	// Quay sends an unknown GET on to its web pages, whose routes end in a slash.
	if plain, _ := url.PathUnescape(path); status == http.StatusPermanentRedirect && strings.HasSuffix(target.Path, plain+"/") {
		return r.fail(status, ErrNoRoute, noRoute)
	}
	if target.Host == "" {
		return r.doubtful(status, "a redirect, which is not followed")
	}
	return r.doubtful(status, fmt.Sprintf("a redirect to %s://%s, which is not followed", target.Scheme, target.Host))
}

func classify(r request, status int, errorType, text string) error {
	switch status {
	case http.StatusBadRequest, http.StatusConflict:
		return classifyByText(r, text)
	case http.StatusUnauthorized:
		return ErrUnauthorized
	case http.StatusForbidden:
		// A write with a dead token is taken for one from a browser, and fails the CSRF check.
		if strings.HasPrefix(text, "CSRF token") {
			return ErrUnauthorized
		}
		return ErrForbidden
	case http.StatusNotFound:
		// Gateways send JSON 404s too. Only the public user route lacks Quay's error_type.
		if errorType == "not_found" || r.route == publicUserRoute && strings.HasPrefix(text, "The requested URL was not found") {
			return ErrNotFound
		}
		return ErrNoRoute
	case http.StatusMethodNotAllowed:
		return ErrNoRoute
	case http.StatusTooManyRequests:
		return ErrRateLimited
	case http.StatusRequestTimeout, http.StatusProxyAuthRequired:
		return ErrUnavailable
	}
	if status >= http.StatusInternalServerError {
		return ErrUnavailable
	}
	return nil
}

// Quay answers 400 to most conflicts and to many missing things, so only the text tells them apart.
var (
	alreadyThere = regexp.MustCompile(`^(Existing (robot with name|policy with same values)|Username has already been taken|` +
		`User \S+ is already a member of team|Mirror configuration already exi)|already exists$`)
	alreadyGone = regexp.MustCompile(`^(Team '\S+' is not a team in org|User \S+ does not belong to team|` +
		`(User|Team) does not have permission for repo)`)
	unknownUser = regexp.MustCompile(`^(Unknown (activating )?user|Invalid username|Missing delegate user)`)
)

func classifyByText(r request, text string) error {
	switch {
	case alreadyThere.MatchString(text):
		return ErrAlreadyExists
	case r.method == http.MethodDelete && alreadyGone.MatchString(text),
		strings.HasPrefix(r.route, robotRoute) && strings.HasPrefix(text, "Could not find robot"),
		strings.HasPrefix(text, "No repository notification found"):
		return ErrNotFound
	case r.route == repositoriesRoute && strings.HasSuffix(text, "must be logged in."):
		// The one write that does not answer 401 to a session that was ended.
		return ErrUnauthorized
	case strings.HasPrefix(text, "Cannot trigger sync:"):
		return ErrSyncInProgress
	case r.method == http.MethodDelete && strings.Contains(text, "used by a mirror"):
		return ErrInUse
	case strings.HasSuffix(text, "Group does not exist or is empty"):
		return ErrUnknownGroup
	case strings.HasPrefix(text, "Could not send email"):
		return ErrMailFailed
	case unknownUser.MatchString(text):
		return ErrUnknownUser
	case r.method == http.MethodPut && strings.HasPrefix(r.route, repoRoute+"/") && text == "'description' is a required property":
		// Without the route, Quay reads the whole path as the name of a nested repository.
		return ErrNoRoute
	}
	return nil
}
