package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// Quay is a simulated or a real registry. The operator reaches it through the embedded Proxy.
type Quay struct {
	*Proxy
	// Client has the operator's credentials and goes past every proxy: for changes by hand, and for checks.
	Client *quayclient.Client
	// Username is the user whom the credentials belong to.
	Username string
	// Config is what the registry said about itself at the start.
	Config quayclient.Config
	// Simulator is nil for a real Quay.
	Simulator *quaytest.Quay

	target *url.URL
	login  login
	ledger *ledger
	server *httptest.Server // the simulator's

	mu      sync.Mutex // guards proxies and the creation of users
	proxies []*Proxy
}

// login is a token, or else a user and a password.
type login struct{ token, username, password string }

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// StartQuay connects to the Quay at QUAY_URL, with QUAY_TOKEN or else QUAY_USERNAME and QUAY_PASSWORD.
// Without QUAY_URL it starts a simulator with these options.
func StartQuay(ctx context.Context, options quaytest.Options) (*Quay, error) {
	address := env("QUAY_URL")
	login := login{env("QUAY_TOKEN"), env("QUAY_USERNAME"), os.Getenv("QUAY_PASSWORD")}
	if address == "" {
		return StartSimulator(ctx, options)
	}
	if login.token == "" && (login.username == "" || login.password == "") {
		return nil, errors.New("QUAY_URL is set, so QUAY_TOKEN, or QUAY_USERNAME and QUAY_PASSWORD, must be set too")
	}
	q := &Quay{login: login}
	if err := q.connect(ctx, address); err != nil {
		return nil, fmt.Errorf("cannot use the Quay at QUAY_URL: %w", err)
	}
	return q, nil
}

// StartSimulator starts a simulator whatever the environment says, for a test that needs its controls.
func StartSimulator(ctx context.Context, options quaytest.Options) (*Quay, error) {
	q := &Quay{}
	address := q.simulate(options)
	q.login.token = q.Simulator.AdminToken()
	if err := q.connect(ctx, address); err != nil {
		q.server.Close()
		return nil, err
	}
	return q, nil
}

func (q *Quay) simulate(options quaytest.Options) (address string) {
	q.Simulator = quaytest.New(options)
	q.server = httptest.NewServer(withImages(q.Simulator))
	return q.server.URL
}

func (q *Quay) connect(ctx context.Context, address string) error {
	if err := q.reach(ctx, address); err != nil {
		return err
	}
	identity, err := q.Client.CurrentUser(ctx)
	if err != nil {
		q.Close()
	}
	q.Username = identity.Username
	return err
}

// reach is the part of connect that needs no credentials.
func (q *Quay) reach(ctx context.Context, address string) (err error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if q.target, err = url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v1")); err != nil {
		return err
	}
	q.ledger = newLedger()
	if err := q.newClient(); err != nil {
		return err
	}
	if q.Config, err = q.Client.GetConfig(ctx); err != nil {
		return err
	}
	q.Proxy = q.NewProxy()
	return nil
}

func (q *Quay) newClient() (err error) {
	q.Client, err = quayclient.New(quayclient.Options{
		URL: q.target.String(), Token: q.login.token, Username: q.login.username, Password: q.login.password, Transport: q.ledger,
	})
	return err
}

// String says which Quay this is, and whether it is simulated.
func (q *Quay) String() string {
	if q.Simulator != nil {
		return "a Quay SIMULATOR at " + q.target.String()
	}
	return "the real Quay at " + q.target.String()
}

// DirectURL is Quay's own address, which container clients need. Stop does not delete what is created through it.
func (q *Quay) DirectURL() string { return q.target.String() }

// UniqueName returns prefix with a random ending, valid in both Kubernetes and Quay if prefix is.
func UniqueName(prefix string) string {
	return prefix + "-" + strings.ToLower(rand.Text()[:8])
}

// HasOwnUsers reports whether users can be created, as they can without a directory.
func (q *Quay) HasOwnUsers() bool { return q.Config.AuthenticationType == string(quaytest.Database) }

// Invites reports whether an outsider who is added to a team is only invited.
func (q *Quay) Invites() bool {
	return q.Config.Features["MAILING"] && q.Config.Features["REQUIRE_TEAM_INVITE"]
}

// EnsureUsers creates those of the users that do not exist, which on a real Quay takes a superuser.
// With a directory it links them, and Stop leaves those accounts.
func (q *Quay) EnsureUsers(ctx context.Context, usernames ...string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, username := range usernames {
		exists, err := q.Client.UserExists(ctx, username)
		switch {
		case err != nil, exists:
		case q.HasOwnUsers():
			err = q.Client.CreateUser(ctx, username, username+"@example.test")
		default:
			_, err = q.Client.LinkUser(ctx, username)
		}
		if err != nil {
			return fmt.Errorf("making sure that user %s exists: %w", username, err)
		}
	}
	return nil
}

// Stop closes the proxies, and deletes the organizations and users that were created through them or
// through Client, and no others. Stop the manager first, or it sees a Quay that is down.
func (q *Quay) Stop(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, proxy := range q.proxies {
		proxy.Close()
	}
	if q.Simulator != nil {
		q.server.CloseClientConnections()
		q.server.Close()
		return nil
	}

	var errs []error
	for _, made := range q.ledger.accounts() {
		remove := q.Client.DeleteOrganization
		if made.user != "" {
			remove = q.Client.DeleteUser
		}
		name := made.organization + made.user
		if err := remove(ctx, name); err != nil {
			errs = append(errs, fmt.Errorf("%s is left in Quay: %w", name, err))
		}
	}
	return errors.Join(errs...)
}
