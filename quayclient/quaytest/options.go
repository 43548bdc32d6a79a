package quaytest

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

// The releases that the simulator is checked against.
const (
	Version318 = "3.18.0"
	Version314 = "3.14.1"
)

// Authentication is Quay's AUTHENTICATION_TYPE.
type Authentication string

// The places where Quay looks up users.
const (
	Database Authentication = "Database"
	LDAP     Authentication = "LDAP"
	OIDC     Authentication = "OIDC"
)

// Options configure a simulator. The zero value is Quay 3.18.0 as it was recorded.
type Options struct {
	// Version is the release to imitate.
	Version string
	// Features overrides flags, named with or without "FEATURE_". A feature that is off loses its routes.
	Features map[string]bool
	// AbsentRoutes removes each route that has one of these path segments, such as "federation".
	AbsentRoutes []string
	// Invitations turns on MAILING and REQUIRE_TEAM_INVITE, so that an outsider who is added to a team is only invited.
	Invitations bool
	// Undeliverable are the e-mail addresses that the mail server refuses.
	Undeliverable []string

	// NoUsers starts with an empty database. The feature USER_INITIALIZE lets a first user in, who is a superuser if named admin.
	NoUsers bool

	// Authentication defaults to Database.
	Authentication Authentication
	// ExternalLogin is the id of a provider that the sign-in page offers.
	ExternalLogin string
	// DirectoryUsers are the people whom LDAP knows, in the order in which it lists them. Quay has no account for them until they are linked.
	// A person's e-mail address is <name>@example.test, or the name itself if that is an address.
	DirectoryUsers []string
	// DirectoryGroups gives the members of each LDAP group, by its DN below [BaseDN].
	DirectoryGroups map[string][]string

	// DefaultQuotaBytes is the registry-wide quota of organizations that have none of their own.
	DefaultQuotaBytes int64

	// UnrestrictedUsers is RESTRICTED_USERS_WHITELIST, for the feature RESTRICTED_USERS.
	UnrestrictedUsers []string
	// ReadOnlySuperusers may list all organizations.
	ReadOnlySuperusers []string
	// ReservesDeletedNames imitates Quay's main branch, where a deleted organization keeps its name until [Quay.CollectGarbage].
	ReservesDeletedNames bool

	// Log configures Quay's own log of actions.
	Log LogOptions

	// Latency delays every request. Requests wait side by side.
	Latency time.Duration
	// RateLimit is the number of requests a second that /api/ accepts before it answers 429. Zero is no limit.
	RateLimit float64
	// RateBurst is the number of requests that RateLimit accepts at once.
	RateBurst int

	// DisableLog keeps requests out of [Quay.Requests], to save memory. They are still counted.
	DisableLog bool
	// Now replaces the clock.
	Now func() time.Time
}

const (
	featureAutoPrune     = "AUTO_PRUNE"
	featureBilling       = "BILLING"
	featureRestricted    = "RESTRICTED_USERS"
	featureTagExpiration = "CHANGE_TAG_EXPIRATION"
	featureDirectLogin   = "DIRECT_LOGIN"
	featureEditQuota     = "EDIT_QUOTA"
	featureFirstUser     = "USER_INITIALIZE"
	featureNestedNames   = "EXTENDED_REPOSITORY_NAMES"
	featureImmutableTags = "IMMUTABLE_TAGS"
	featureLastAccessed  = "USER_LAST_ACCESSED"
	featureLogCounts     = "AGGREGATED_LOG_COUNT_RETRIEVAL"
	featureMailing       = "MAILING"
	featureAnyoneSyncs   = "NONSUPERUSER_TEAM_SYNCING_SETUP"
	featureOrgMirror     = "ORG_MIRROR"
	featureProxyCache    = "PROXY_CACHE"
	featureQuota         = "QUOTA_MANAGEMENT"
	featureQuotaNotices  = "QUOTA_NOTIFICATIONS"
	featureRepoMirror    = "REPO_MIRROR"
	featureTeamInvite    = "REQUIRE_TEAM_INVITE"
	featureSparseIndex   = "SPARSE_INDEX"
	featureSuperusers    = "SUPER_USERS"
	featureFullAccess    = "SUPERUSERS_FULL_ACCESS"
	featureSuperuserOrgs = "SUPERUSERS_ORG_CREATION_ONLY"
	featureTeamSyncing   = "TEAM_SYNCING"
	featurePrefix        = "FEATURE_"
)

// featureSince gives the minor release that brought a feature. An older Quay lists the flag in /config, if set, and ignores it.
var featureSince = map[string]int{featureImmutableTags: 17, featureOrgMirror: 17, featureSparseIndex: 17, featureQuotaNotices: 18}

func (o Options) features(minor int) map[string]bool {
	features := map[string]bool{
		featureAutoPrune: true, featureTagExpiration: true, featureDirectLogin: true, featureEditQuota: true,
		featureNestedNames: true, featureImmutableTags: true, featureOrgMirror: true, featureProxyCache: true,
		featureQuota: true, featureRepoMirror: true, featureTeamInvite: true, featureSuperusers: true, featureTeamSyncing: true,
		featureQuotaNotices: true, featureLogCounts: true, featureLastAccessed: true,
		featureAnyoneSyncs: false, featureSparseIndex: false, featureFullAccess: false, featureSuperuserOrgs: false,
		featureMailing: o.Invitations,
	}
	maps.DeleteFunc(features, func(name string, _ bool) bool { return minor < featureSince[name] })
	for name, on := range o.Features {
		features[strings.TrimPrefix(name, featurePrefix)] = on
	}
	return features
}

func minorRelease(version string) int {
	var minor, patch int
	if _, err := fmt.Sscanf(version, "3.%d.%d", &minor, &patch); err != nil {
		panic(fmt.Sprintf("quaytest: version %q is not of the form 3.18.0", version))
	}
	return minor
}

// has reports whether a feature is on and this release implements it.
func (q *Quay) has(feature string) bool {
	return q.features[feature] && q.since(featureSince[feature])
}

func (q *Quay) since(minor int) bool { return q.minor >= minor }

type configView struct {
	Config struct {
		AuthenticationType   Authentication `json:"AUTHENTICATION_TYPE"`
		ServerHostname       string         `json:"SERVER_HOSTNAME"`
		TagExpirationOptions []string       `json:"TAG_EXPIRATION_OPTIONS"`
	} `json:"config"`
	Features      map[string]bool `json:"features"`
	RegistryState string          `json:"registry_state"`
	VersionNumber string          `json:"version_number,omitempty"`
	ExternalLogin []loginView     `json:"external_login,omitempty"`
}

type loginView struct {
	ID string `json:"id"`
}

func getConfig(c *call) *reply {
	view := configView{Features: c.features, RegistryState: "normal"}
	if c.readOnly {
		view.RegistryState = "readonly"
	}
	view.Config.AuthenticationType = c.options.Authentication
	if id := c.options.ExternalLogin; id != "" {
		view.ExternalLogin = []loginView{{id}}
	}
	view.Config.ServerHostname = c.host
	view.Config.TagExpirationOptions = []string{"0s", "1d", "1w", "2w", "4w"}
	if c.since(16) {
		view.VersionNumber = "Quay v" + c.options.Version
	}
	return ok(view)
}
