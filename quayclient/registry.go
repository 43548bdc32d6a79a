package quayclient

import (
	"context"
	"errors"
	"regexp"
	"strings"
)

// Config is what a registry says about itself.
type Config struct {
	// Version is a release such as "3.18.0". Quay before 3.16 does not tell, and it is empty.
	Version string
	// Features holds the flags without their FEATURE_ prefix. It repeats any configured flag, even one
	// that this version does not implement.
	Features map[string]bool
	// AuthenticationType is "Database", "LDAP", "OIDC" or another of Quay's user sources.
	AuthenticationType string
	// ExternalLogin is set if the sign-in page offers another provider, such as OIDC, which it may do beside any of those.
	ExternalLogin bool
	// TagExpirationOptions are the values that an organization may choose from, such as "2w".
	TagExpirationOptions []string
	// ServerHostname is the host[:port] that the registry gives itself, and shows in image references.
	ServerHostname string
}

// HasDirectory reports whether users come from outside Quay's database, so that no account can be created.
func (c Config) HasDirectory() bool { return c.AuthenticationType != "Database" }

// HasExternalSignIn reports whether people can get an account just by signing in.
func (c Config) HasExternalSignIn() bool { return c.HasDirectory() || c.ExternalLogin }

type configReply struct {
	ExternalLogin []struct{}  `json:"external_login"`
	Version       string      `json:"version_number"`
	Features      looseObject `json:"features"`
	Config        struct {
		AuthenticationType   string   `json:"AUTHENTICATION_TYPE"`
		ServerHostname       string   `json:"SERVER_HOSTNAME"`
		TagExpirationOptions []string `json:"TAG_EXPIRATION_OPTIONS"`
	} `json:"config"`
}

func (r configReply) complete() bool { return r.Features != nil }

var release = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

// GetConfig reads the registry's public configuration, without credentials.
func (c *Client) GetConfig(ctx context.Context) (Config, error) {
	r := get("/config")
	r.anonymous = true
	got, err := fetch[configReply](ctx, c, r)
	if err != nil {
		return Config{}, err
	}
	features := make(map[string]bool, len(got.Features))
	for name, value := range got.Features {
		features[name] = value == "true"
	}
	return Config{
		Version: strings.Clone(release.FindString(got.Version)), Features: features, ExternalLogin: len(got.ExternalLogin) > 0,
		AuthenticationType: got.Config.AuthenticationType, TagExpirationOptions: got.Config.TagExpirationOptions, ServerHostname: got.Config.ServerHostname,
	}, nil
}

// Identity is the user that the credentials stand for.
type Identity struct {
	Username string `json:"username"`
	// SuperUser is false for a superuser's token that lacks the super:user scope.
	SuperUser     bool         `json:"super_user"`
	Organizations []Membership `json:"organizations"`
	// ReadOnlySuperUser is set for one of Quay's GLOBAL_READONLY_SUPER_USERS.
	ReadOnlySuperUser bool `json:"global_readonly_super_user"`
	// UserAdmin is false for a token that lacks the user:admin scope.
	UserAdmin bool `json:"is_me"`
}

func (i Identity) complete() bool {
	return i.Username != "" && list[Membership](i.Organizations).complete()
}

// Membership is an organization that the caller belongs to.
type Membership struct {
	Name string `json:"name"`
	// IsAdmin is false for a token that lacks the user:admin scope.
	IsAdmin bool `json:"is_org_admin"`
}

func (m Membership) complete() bool { return m.Name != "" }

const currentUserRoute = "/api/v1/user/"

// CurrentUser proves the credentials, renewing a dead session, and tells whose they are.
// A live token that may not tell gives CauseNoUserScope. Quay takes about a millisecond for each of the user's organizations.
func (c *Client) CurrentUser(ctx context.Context) (Identity, error) {
	r := get(currentUserRoute)
	user, err := fetch[Identity](ctx, c, r)
	if c.token == "" || !errors.Is(err, ErrUnauthorized) {
		return user, err
	}
	// That route answers such a token as it does a dead one. The routes below it tell them apart.
	second := c.write(ctx, get(currentUserRoute+"notifications"))
	if refusal, ok := errors.AsType[*APIError](second); ok && refusal.Type == "insufficient_scope" {
		err := r.fail(refusal.Status, ErrForbidden, "the token is alive, but may not read its user")
		err.Type, err.reason = refusal.Type, CauseNoUserScope
		return user, err
	}
	return user, err
}
