package quaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// Organization is a copy of all that Quay holds for an organization, secrets included.
//
// It has no generated id, token or date, its lists are sorted, and empty lists and maps are nil. So two
// organizations that were set up alike, in whatever order, are equal under [reflect.DeepEqual]. Duplicates show twice.
type Organization struct {
	Name                 string
	Email                string
	TagExpirationSeconds int
	Teams                map[string]Team
	// Robots is keyed by short name.
	Robots             map[string]Robot
	Repositories       map[string]Repository
	DefaultPermissions []DefaultPermission
	Applications       []Application
	Prune              []PrunePolicy
	Immutability       []ImmutabilityPolicy
	Quota              *Quota
	ProxyCache         *ProxyCache
	Mirror             *OrganizationMirror
	Notifications      []Notification
}

// Team is a team. Its members are users, and robots under their full names.
type Team struct {
	Role        string
	Description string
	Members     []string
	// Invited has a name or an e-mail address once for each pending invitation.
	Invited []string
	// SyncGroup is the DN of an LDAP group or the name of an OIDC group.
	SyncGroup string
}

// Robot is a robot account. [Quay.RobotTokens] has its token.
type Robot struct {
	Description string
	Federations []Federation
}

// Federation lets an OIDC identity act as a robot.
type Federation struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Repository is a repository that has not been deleted.
type Repository struct {
	Description string
	Public      bool
	State       string
	// Tags holds the live tags, and DeletedTags the deleted or overwritten ones that are yet to be collected.
	Tags, DeletedTags []string
	// UntaggedImages counts those that were pushed by digest.
	UntaggedImages int
	// UserGrants gives the roles of users, and of robots under their full names.
	UserGrants    map[string]string
	TeamGrants    map[string]string
	Prune         []PrunePolicy
	Immutability  []ImmutabilityPolicy
	Notifications []Notification
	Mirror        *RepositoryMirror
	// StrayMirrorRules counts the tag rules left by failed attempts to create a mirror. With one, its tags can never change.
	StrayMirrorRules int
}

// DefaultPermission is a grant that new repositories get. Kind is "team", or "user" for users and robots.
type DefaultPermission struct {
	Kind, Name, Role, Creator string
}

// Application is an OAuth application. [Quay.ApplicationCredentials] has its id and secret.
type Application struct {
	Name, Description, RedirectURI, ApplicationURI, AvatarEmail string
}

// PrunePolicy is an auto-prune policy. Method is "number_of_tags" or "creation_date".
type PrunePolicy struct {
	Method, Value, TagPattern string
	TagPatternMatches         bool
}

// ImmutabilityPolicy protects tags.
type ImmutabilityPolicy struct {
	TagPattern        string
	TagPatternMatches bool
}

// Quota is an organization's own storage quota.
type Quota struct {
	Bytes  int64
	Limits []QuotaLimit
}

// QuotaLimit is a threshold of a quota. Type is "Warning" or "Reject".
type QuotaLimit struct {
	Type    string
	Percent int
}

// ProxyCache is the upstream registry that an organization caches.
type ProxyCache struct {
	Registry, Username, Password string
	ExpirationSeconds            int
	Insecure                     bool
}

// Mirror is what both kinds of mirror have. VerifyTLS is true where it was never set.
type Mirror struct {
	Enabled                         bool
	Robot, Username, Password       string
	IntervalSeconds, TimeoutSeconds int
	VerifyTLS, UnsignedImages       bool
	HTTPProxy, HTTPSProxy, NoProxy  string
	SyncStatus                      string
}

// RepositoryMirror is a repository's mirror, retired or not.
type RepositoryMirror struct {
	Mirror
	Reference           string
	Tags, Architectures []string
}

// OrganizationMirror is an organization's mirror.
type OrganizationMirror struct {
	Mirror
	RegistryType, URL, Namespace, Visibility string
	Filters                                  []string
}

// Notification belongs to a repository or to an organization. Its two configurations are compact JSON with sorted keys.
type Notification struct {
	Title, Event, Method, Config, EventConfig string
	Failures                                  int
}

// User is a user's account. Email and Password are empty while they are the ones that Quay made up.
type User struct {
	Email, Password    string
	Enabled, Superuser bool
}

// Snapshot copies an organization, and reports whether it exists.
func (q *Quay) Snapshot(name string) (Organization, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	org := q.orgs[name]
	if org == nil {
		return Organization{}, false
	}
	return org.snapshot(), true
}

// Organizations returns the names of all organizations, sorted.
func (q *Quay) Organizations() []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	return sortedKeys(q.orgs)
}

// Users copies all users, by name.
func (q *Quay) Users() map[string]User {
	q.mu.Lock()
	defer q.mu.Unlock()
	return eachValue(q.users, func(u *user) User {
		copied := User{Email: u.email, Enabled: !u.disabled, Superuser: u.superuser}
		if !u.generatedPassword {
			copied.Password = u.password
		}
		return copied
	})
}

// RobotTokens returns the tokens of an organization's robots, by short name.
func (q *Quay) RobotTokens(org string) map[string]string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.orgs[org] == nil {
		return nil
	}
	return eachValue(q.orgs[org].robots, func(r *robot) string { return r.token })
}

// ApplicationCredentials returns the id and secret of the oldest application of that name, or empty strings.
func (q *Quay) ApplicationCredentials(org, name string) (clientID, clientSecret string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.orgs[org] != nil {
		for _, it := range q.orgs[org].applications {
			if it.value.name == name {
				return it.id, it.value.secret
			}
		}
	}
	return "", ""
}

func (o *organization) snapshot() Organization {
	copied := Organization{
		Name: o.name, Email: o.email, TagExpirationSeconds: o.tagExpiration,
		Teams: eachValue(o.teams, func(t *team) Team {
			return Team{t.role, t.description, sortedKeys(t.members), sorted(slices.Concat(t.invited, t.invitedAddresses)), t.sync.group()}
		}),
		Robots:             eachValue(o.robots, func(r *robot) Robot { return Robot{r.description, sorted(r.federations)} }),
		Repositories:       eachValue(o.repos, (*repository).snapshot),
		DefaultPermissions: sorted(each(o.defaults.values(), defaultPermission.snapshot)),
		Applications:       sorted(each(o.applications.values(), application.snapshot)),
		Prune:              sorted(o.prune.values()),
		Immutability:       sorted(o.immutability.values()),
		Notifications:      sorted(each(o.notifications.values(), notification.snapshot)),
	}
	if o.quota != nil {
		copied.Quota = &Quota{o.quota.bytes, sorted(o.quota.limits.values())}
	}
	if p := o.proxyCache; p != nil {
		copied.ProxyCache = &ProxyCache{p.registry, p.username, p.password, valueOr(p.expiration, 0), p.insecure}
	}
	if m := o.mirror; m != nil {
		copied.Mirror = &OrganizationMirror{m.snapshot(), m.RegistryType, m.URL, m.Namespace, m.Visibility, sorted(m.Filters)}
	}
	return copied
}

func (r *repository) snapshot() Repository {
	copied := Repository{
		Description: r.description, Public: r.public, State: r.state, Tags: sortedKeys(r.tags),
		DeletedTags: sorted(each(r.deletedTags, func(t *tag) string { return t.name })), UntaggedImages: len(r.untagged),
		UserGrants: r.roles(false), TeamGrants: r.roles(true),
		Prune: sorted(r.prune.values()), Immutability: sorted(r.immutability.values()),
		Notifications:    sorted(each(r.notifications.values(), notification.snapshot)),
		StrayMirrorRules: r.strayRules,
	}
	if m := r.mirror; m != nil {
		copied.Mirror = &RepositoryMirror{m.snapshot(), m.Reference, sorted(m.Rule.Value), sorted(m.architectures)}
	}
	return copied
}

func (r *repository) roles(teams bool) (roles map[string]string) {
	for who, role := range r.grants {
		if who.team != teams {
			continue
		}
		if roles == nil {
			roles = map[string]string{}
		}
		roles[who.name] = role
	}
	return roles
}

func (a application) snapshot() Application {
	return Application{a.name, a.description, a.redirectURI, a.applicationURI, valueOr(a.avatarEmail, "")}
}

func (d defaultPermission) snapshot() DefaultPermission {
	copied := DefaultPermission{kindUser, d.delegate.name, d.role, d.creator}
	if d.delegate.team {
		copied.Kind = kindTeam
	}
	return copied
}

func (m *mirror) snapshot() Mirror {
	proxy := func(key string) string { return valueOr(m.Config.Proxy[key], "") }
	return Mirror{
		Enabled: m.Enabled, Robot: m.Robot, Username: valueOr(m.Username, ""), Password: m.password,
		IntervalSeconds: m.Interval, TimeoutSeconds: m.timeout, SyncStatus: m.Status,
		VerifyTLS: valueOr(m.Config.VerifyTLS, true), UnsignedImages: valueOr(m.Config.UnsignedImages, false),
		HTTPProxy: proxy("http_proxy"), HTTPSProxy: proxy("https_proxy"), NoProxy: proxy("no_proxy"),
	}
}

func (n notification) snapshot() Notification {
	return Notification{valueOr(n.Title, ""), n.Event, n.Method, n.Config.canonical(), n.EventConfig.canonical(), n.Failures}
}

// canonical sorts the keys at every depth. The object came from valid JSON, so no step can fail.
func (o jsonObject) canonical() string {
	var tree any
	text, _ := json.Marshal(o)
	_ = json.Unmarshal(text, &tree)
	text, _ = json.Marshal(tree)
	return string(text)
}

func (list items[T]) values() []T { return each(list, func(it *item[T]) T { return it.value }) }

// sorted copies a list in the order of its values' text, field by field.
func sorted[T comparable](list []T) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int { return cmp.Compare(fmt.Sprintf("%+v", a), fmt.Sprintf("%+v", b)) })
}

func eachValue[T, V any](values map[string]T, convert func(T) V) map[string]V {
	if len(values) == 0 {
		return nil
	}
	converted := make(map[string]V, len(values))
	for key, value := range values {
		converted[key] = convert(value)
	}
	return converted
}
