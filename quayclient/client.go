// Package quayclient is a client for the REST API of Quay 3.14 and later.
//
// Every method fails with an [*APIError], which errors.Is matches against at most one of the Err values of
// this package. A reply that may not be Quay's whole answer is an error, never an empty result.
//
// Quay treats a dead token or session as an anonymous caller, so [Client.GetOrganization] and
// [Client.ListRepositories] succeed with less in them. [Client.Prove] proves the credentials.
package quayclient

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"
)

const (
	// Timeout bounds one request, including the reading of its reply.
	Timeout = 30 * time.Second
	// MaxReplyBytes is the size of the largest reply that is read, after decompression.
	MaxReplyBytes = 16 << 20
)

// Observer is told about each request that was sent, once it has ended. The route is a template from a
// small fixed set, such as /api/v1/organization/{org}. The status is 0 if no reply came.
type Observer func(method, route string, status int, duration time.Duration)

// Options configures a Client. Only URL is required.
type Options struct {
	// URL is the registry's address with its scheme, without /api/v1.
	URL string
	// Token is an OAuth access token.
	Token string
	// Username and Password open a session. They are used only when Token is empty.
	Username, Password string

	// Transport replaces http.DefaultTransport, for example to trust another CA.
	Transport http.RoundTripper
	// WrapTransport adds a layer, such as a rate limiter, around the transport. Time spent in that layer
	// counts neither against Timeout nor in the duration given to Observe.
	WrapTransport func(http.RoundTripper) http.RoundTripper

	// UserAgent is sent with every request.
	UserAgent string
	// Observe may be called from several goroutines at once.
	Observe Observer
}

// Client talks to one Quay as one identity. It is safe for concurrent use.
type Client struct {
	rest    *resty.Client
	url     string
	token   string
	session *session // nil without a user name, or with a token
}

// New returns a client. It sends no request.
func New(opts Options) (*Client, error) {
	u, err := url.Parse(opts.URL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || strings.ContainsAny(opts.URL, "?#") {
		return nil, errors.New("the URL of Quay must have the form http[s]://host[:port][/prefix]")
	}
	c := &Client{url: strings.TrimRight(opts.URL, "/"), token: opts.Token}
	var transport http.RoundTripper = &timedTransport{next: cmp.Or(opts.Transport, http.DefaultTransport), observe: opts.Observe}
	if opts.WrapTransport != nil {
		transport = opts.WrapTransport(transport)
	}
	c.rest = resty.NewWithClient(&http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).
		SetDoNotParseResponse(true).
		SetHeader("Accept", "application/json").
		SetHeader("User-Agent", cmp.Or(opts.UserAgent, "quayclient"))
	if opts.Token == "" && opts.Username != "" {
		c.session = &session{client: c, username: opts.Username, password: opts.Password}
	}
	return c, nil
}

// String returns the registry's URL, so that printing a client shows no credentials.
func (c *Client) String() string { return c.url }
