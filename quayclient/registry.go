package quayclient

import (
	"context"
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
	// TagExpirationOptions are the values that an organization may choose from, such as "2w".
	TagExpirationOptions []string
	// RegistryState is "normal" or "readonly".
	RegistryState string
}

type configReply struct {
	Version  string      `json:"version_number"`
	Features looseObject `json:"features"`
	State    string      `json:"registry_state"`
	Config   struct {
		AuthenticationType   string   `json:"AUTHENTICATION_TYPE"`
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
		Version: strings.Clone(release.FindString(got.Version)), Features: features, RegistryState: got.State,
		AuthenticationType: got.Config.AuthenticationType, TagExpirationOptions: got.Config.TagExpirationOptions,
	}, nil
}

// Identity is the user that the credentials stand for.
type Identity struct {
	Username string `json:"username"`
	// SuperUser is false for a superuser's token that lacks the super:user scope.
	SuperUser     bool         `json:"super_user"`
	Organizations []Membership `json:"organizations"`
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

// CurrentUser proves the credentials, renewing a dead session, and tells whose they are.
func (c *Client) CurrentUser(ctx context.Context) (Identity, error) {
	return fetch[Identity](ctx, c, get("/api/v1/user/"))
}
