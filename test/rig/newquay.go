package rig

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// StartEmptyQuay connects to the Quay at QUAY_EMPTY_URL, which must have FEATURE_USER_INITIALIZE and no user, and serves
// for one run. Without that variable it starts a simulator. Its credentials are those of a user admin who is yet to be created.
func StartEmptyQuay(ctx context.Context) (*Quay, error) {
	q, address := &Quay{Username: "admin", login: login{username: "admin", password: rand.Text()}}, env("QUAY_EMPTY_URL")
	if address == "" {
		address = q.simulate(quaytest.Options{NoUsers: true, Features: map[string]bool{"USER_INITIALIZE": true}})
	}
	return q, q.reach(ctx, address)
}

// BootstrappedQuay is a Quay that has issued a token by itself.
type BootstrappedQuay struct {
	*Quay
	// TokenFile is what Quay last wrote.
	TokenFile string
}

// StartBootstrappedQuay connects to the Quay at QUAY_BOOTSTRAP_URL, which must have FEATURE_PROGRAMMATIC_BOOTSTRAP
// and write a live token to the file QUAY_BOOTSTRAP_FILE. Without those variables it starts a simulator.
func StartBootstrappedQuay(ctx context.Context) (*BootstrappedQuay, error) {
	q, address := &BootstrappedQuay{Quay: &Quay{}}, env("QUAY_BOOTSTRAP_URL")
	if address == "" {
		address = q.simulate(quaytest.Options{})
	}
	if err := q.readTokenFile(); err != nil {
		return nil, err
	}
	return q, q.connect(ctx, address)
}

func (q *BootstrappedQuay) readTokenFile() error {
	if q.Simulator != nil {
		q.TokenFile = fmt.Sprintf(`{"access_token": %q}`, q.Simulator.IssueToken("admin"))
	} else if text, err := os.ReadFile(env("QUAY_BOOTSTRAP_FILE")); err != nil {
		return fmt.Errorf("QUAY_BOOTSTRAP_FILE: %w", err)
	} else {
		q.TokenFile = string(text)
	}
	var file struct {
		Token string `json:"access_token"`
	}
	err := json.Unmarshal([]byte(q.TokenFile), &file)
	q.login.token = file.Token
	return err
}

// Renew has Quay replace its token, which ends the old one. TokenFile and Client follow.
func (q *BootstrappedQuay) Renew(ctx context.Context) error {
	if q.Simulator != nil {
		q.Simulator.RevokeToken(q.login.token)
	} else if err := q.askForRenewal(ctx); err != nil {
		return err
	}
	if err := q.readTokenFile(); err != nil {
		return err
	}
	return q.newClient()
}

func (q *BootstrappedQuay) askForRenewal(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.target.JoinPath("api/v1/bootstrap/renew").String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+q.login.token)
	reply, err := q.ledger.RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("renewing the bootstrap token: %s", reply.Status)
	}
	return nil
}
