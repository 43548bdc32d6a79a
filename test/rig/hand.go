package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
)

// Hand sends any request to Quay's API with the operator's credentials, for edits that the client has no method for.
type Hand struct {
	url    string
	client *http.Client
	header http.Header
}

// NewHand signs in, unless the credentials are a token.
func (q *Quay) NewHand(ctx context.Context) (*Hand, error) {
	jar, err := cookiejar.New(nil)
	h := &Hand{url: q.target.String(), client: &http.Client{Jar: jar, Transport: q.ledger}, header: http.Header{"Content-Type": {"application/json"}}}
	if err != nil || q.login.token != "" {
		h.header.Set("Authorization", "Bearer "+q.login.token)
		return h, err
	}
	if err := h.renewCSRF(ctx); err != nil {
		return nil, err
	}
	login, _ := json.Marshal(map[string]string{"username": q.login.username, "password": q.login.password})
	if _, err := h.Do(ctx, http.MethodPost, "/api/v1/signin", string(login)); err != nil {
		return nil, err
	}
	return h, h.renewCSRF(ctx)
}

func (h *Hand) renewCSRF(ctx context.Context) error {
	reply, err := h.Do(ctx, http.MethodGet, "/csrf_token", "")
	if err != nil {
		return err
	}
	var token struct {
		CSRF string `json:"csrf_token"`
	}
	err = json.Unmarshal(reply, &token)
	h.header.Set("X-CSRF-Token", token.CSRF)
	return err
}

// Do returns the reply's body, and an error unless the status is 2xx.
func (h *Hand) Do(ctx context.Context, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, h.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = h.header.Clone()
	response, err := h.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %d %s", method, path, response.StatusCode, reply)
	}
	return reply, err
}
