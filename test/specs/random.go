package specs

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// The names are few, so that successive specs and hand edits meet.
var (
	people       = []string{"admin", "alice", "bob"}
	robots       = []string{"ci", "cd", "sync"}
	teams        = []string{"devs", "ops", api.OwnersTeam}
	repositories = []string{"web", "api", "base/ubi"}
	applications = []string{"portal", "release board"}
	patterns     = []string{"v.*", "stable"}
	titles       = []string{"pushes", "flaws"}
	groups       = []string{"cn=one", "cn=two"}
	sources      = []api.MemberSource{{Role: "push"}, {Group: "leads"}}
	subjects     = []string{"main", "release"}
	texts        = []string{"", "One", "Twö *2*"}
	roles        = []api.Role{"", api.RoleRead, api.RoleWrite, api.RoleAdmin}
)

const issuer = "https://issuer.example.test"

func oneOf[T any](t *rapid.T, values ...T) T {
	return values[rapid.IntRange(0, len(values)-1).Draw(t, "")]
}

func chance(t *rapid.T) bool { return rapid.Bool().Draw(t, "") }

// maybe returns nil or one of the values.
func maybe[T any](t *rapid.T, values ...T) *T {
	if chance(t) {
		return new(oneOf(t, values...))
	}
	return nil
}

// some builds an item for each of a random choice of the keys. The result is never nil.
func some[K, T any](t *rapid.T, keys []K, build func(K) T) []T {
	items := []T{}
	for _, key := range keys {
		if chance(t) {
			items = append(items, build(key))
		}
	}
	return items
}

func itself(name string) string { return name }

// orOmitted is for the lists in which [] differs from nothing.
func orOmitted[T any](t *rapid.T, list []T) []T { return oneOf(t, list, list, nil) }

// generator draws one organization, whose references are all to things that it declares or that exist.
type generator struct {
	t   *rapid.T
	org string
	// grantees is filled as users, robots and teams are drawn.
	grantees []api.Permission
	robots   []string
	members  []string
}

// Random draws a valid organization for a Quay that was set up with [Database] or [Directory].
func Random(t *rapid.T, name string, quay quaytest.Options) *api.QuayOrganization {
	g := &generator{t: t, org: name}
	c := api.Contents{
		QuayOrgEmail:      oneOf(t, "", name+"@example.test", name+"-new@example.test"),
		QuayTagExpiration: oneOf[api.Duration](t, "", "0s", "24h", "4w"),
	}
	for _, person := range people {
		g.know(api.GranteeUser, person)
	}
	directory := quay.Authentication == quaytest.LDAP
	if directory {
		g.know(api.GranteeUser, "dora")
	} else {
		c.QuayUsers = some(t, []string{name + "-dana"}, g.user)
	}
	c.QuayRobots = some(t, robots, g.robot)
	c.QuayTeams = some(t, teams, func(name string) api.Team { return g.team(name, directory) })
	c.QuayDefaultPerms = some(t, g.grantees[1:], func(grant api.Permission) api.DefaultPermission {
		grant.Role = oneOf(t, roles...)
		return api.DefaultPermission{Permission: grant, Creator: oneOf(t, "", "admin", "bob")}
	})
	c.QuayApplications = some(t, applications, func(name string) api.Application {
		return api.Application{Name: name, Description: maybe(t, texts...), RedirectURI: maybe(t, "", issuer), AvatarEmail: maybe(t, "", "app@example.test")}
	})
	c.QuayPrune = g.prune()
	c.QuayQuota = maybe(t, api.Quota{Limit: oneOf[api.ByteSize](t, "50Gi", "500 GB"), WarningPercent: oneOf[api.Percent](t, 0, 70, 80), RejectPercent: oneOf[api.Percent](t, 0, 100)})
	c.QuayQuotaNotifications = some(t, titles, g.quotaNotification)
	if len(g.robots) > 0 && oneOf(t, false, false, false, false, true) {
		c.QuayMirror = &api.OrganizationMirror{
			Type: oneOf(t, "quay", "harbor"), URL: oneOf(t, "https://registry.example.test", "https://quay.io/"), Namespace: oneOf(t, "one", "two"),
			Repositories: orOmitted(t, some(t, patterns, itself)), Visibility: g.visibility(), MirrorSettings: g.mirrorSettings(),
		}
	} else {
		c.QuayImmutability, c.QuayRepositories = g.immutability(), some(t, repositories, g.repository)
		c.QuayProxyCache = maybe(t, api.ProxyCache{
			Registry: oneOf(t, "docker.io", "quay.io/one"), Insecure: maybe(t, true, false),
			Expiration: oneOf[api.Duration](t, "", "1d", "90m"), CredentialsSecretRef: g.secret(),
		})
	}
	return &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: api.QuayOrganizationSpec{Contents: c}}
}

func (g *generator) know(kind api.GranteeType, name string) {
	g.grantees = append(g.grantees, api.Permission{Type: kind, Name: name})
	switch kind {
	case api.GranteeUser:
		g.members = append(g.members, name)
	case api.GranteeRobot:
		g.robots, g.members = append(g.robots, name), append(g.members, api.RobotUsername(g.org, name))
	}
}

func (g *generator) secret() *api.LocalReference {
	return maybe(g.t, api.LocalReference{Name: "first"}, api.LocalReference{Name: "second"})
}

func (g *generator) secretKey(key string) *api.SecretKeyReference {
	if secret := g.secret(); secret != nil {
		return &api.SecretKeyReference{LocalReference: *secret, Key: key}
	}
	return nil
}

func (g *generator) visibility() api.Visibility {
	return oneOf(g.t, "", api.VisibilityPrivate, api.VisibilityPublic)
}

func (g *generator) user(name string) api.User {
	g.know(api.GranteeUser, name)
	user := api.User{Username: name, Email: oneOf(g.t, "", name+"@example.test", name+"-new@example.test"), PasswordSecretRef: g.secretKey("password")}
	if user.PasswordSecretRef == nil {
		user.Password = oneOf(g.t, "", "inline-"+SecretMark)
	}
	return user
}

func (g *generator) robot(name string) api.Robot {
	g.know(api.GranteeRobot, name)
	federations := some(g.t, subjects, func(subject string) api.Federation { return api.Federation{Issuer: issuer, Subject: subject} })
	return api.Robot{Name: name, RobotSettings: api.RobotSettings{
		Description: maybe(g.t, "Robot"), Federations: orOmitted(g.t, federations), RotateOverlap: oneOf[api.Duration](g.t, "", "1h", "30d"),
	}}
}

func (g *generator) team(name string, directory bool) api.Team {
	g.know(api.GranteeTeam, name)
	team := api.TeamSettings{
		Role: oneOf(g.t, "", api.TeamAdmin, api.TeamMember, api.TeamCreator), Description: maybe(g.t, texts...),
		Members: orOmitted(g.t, some(g.t, g.members, itself)),
	}
	if directory && chance(g.t) {
		team.Sync = &api.TeamSync{GroupDN: oneOf(g.t, groups...)}
		team.Members = slices.DeleteFunc(team.Members, func(member string) bool { return !api.IsRobot(member) })
	} else if chance(g.t) {
		team.MembersFrom = slices.Clone(oneOf(g.t, sources[:1], sources[1:], sources))
	}
	return api.Team{Name: name, TeamSettings: team}
}

func (g *generator) prune() []api.PrunePolicy {
	return orOmitted(g.t, some(g.t, []api.PruneMethod{api.PruneByTags, api.PruneByDate}, func(method api.PruneMethod) api.PrunePolicy {
		policy := api.PrunePolicy{Method: method, Value: api.PruneValue{IntOrString: oneOf(g.t, intstr.FromInt32(5), intstr.FromString("5"), intstr.FromString("50"))}}
		if method == api.PruneByDate {
			policy.Value = api.PruneValueOf(oneOf(g.t, "2w", "90d"))
		}
		if policy.TagPattern = maybe(g.t, patterns...); policy.TagPattern != nil {
			policy.TagPatternMatches = maybe(g.t, true, false)
		}
		return policy
	}))
}

func (g *generator) immutability() []api.ImmutabilityPolicy {
	return some(g.t, patterns, func(pattern string) api.ImmutabilityPolicy {
		return api.ImmutabilityPolicy{TagPattern: pattern, TagPatternMatches: maybe(g.t, true, false)}
	})
}

func (g *generator) mirrorSettings() api.MirrorSettings {
	return api.MirrorSettings{
		Robot: oneOf(g.t, g.robots...), Interval: oneOf[api.Duration](g.t, "", "1h", "1d12h"), Timeout: oneOf[api.Duration](g.t, "", "10m"),
		Enabled: maybe(g.t, true, false), VerifyTLS: maybe(g.t, true, false), CredentialsSecretRef: g.secret(),
		Proxy: maybe(g.t, api.MirrorProxy{}, api.MirrorProxy{HTTPProxy: "http://user:" + SecretMark + "@proxy.example.test"}),
	}
}

func (g *generator) notification(title string) api.Notification {
	n := api.Notification{Title: title, Event: oneOf(g.t, "repo_push", "vulnerability_found"), Method: oneOf(g.t, api.NotifyWebhook, api.NotifySlack, api.NotifyInQuay)}
	if n.Event == "vulnerability_found" {
		n.Level = maybe[api.Severity](g.t, 0, 3)
	}
	if n.Method == api.NotifyInQuay {
		n.Target = &api.NotificationTarget{Kind: "user", Name: oneOf(g.t, people...)}
	} else if n.URLSecretRef = g.secretKey("url"); n.URLSecretRef == nil {
		n.URL = "https://registry.example.test/inline-" + SecretMark
	}
	return n
}

func (g *generator) quotaNotification(title string) api.QuotaNotification {
	event := oneOf(g.t, "quota_warning", "quota_error")
	if oneOf(g.t, false, false, true) {
		return api.QuotaNotification{Title: title, Event: event, Method: api.NotifyEmail, Email: oneOf(g.t, "", "ops@example.test")}
	}
	n := g.notification(title)
	return api.QuotaNotification{Title: title, Event: event, Method: n.Method, URL: n.URL, URLSecretRef: n.URLSecretRef, Target: n.Target}
}

func (g *generator) repository(name string) api.Repository {
	repo := api.RepositorySettings{
		Visibility: g.visibility(), Description: maybe(g.t, texts...), Prune: g.prune(), Immutability: g.immutability(),
		Notifications: some(g.t, titles, g.notification),
	}
	if len(g.robots) > 0 && oneOf(g.t, false, false, true) {
		repo.Mirror = &api.RepositoryMirror{
			Source: oneOf(g.t, "quay.io/one/ubi", "quay.io/two/ubi", "docker.io/ubi"), Tags: append(some(g.t, patterns, itself), "latest"),
			UnsignedImages: maybe(g.t, true, false), MirrorSettings: g.mirrorSettings(),
		}
	} else {
		repo.RepoState = oneOf(g.t, "", api.StateNormal, api.StateReadOnly)
	}
	repo.Perms = some(g.t, g.grantees, func(grant api.Permission) api.Permission {
		if grant.Role = oneOf(g.t, roles...); repo.Mirror != nil && grant.Name == repo.Mirror.Robot {
			grant.Role = oneOf(g.t, api.RoleWrite, api.RoleAdmin)
		}
		return grant
	})
	return api.Repository{Name: name, RepositorySettings: repo}
}

// Shuffled returns a copy of an organization with each of its lists in a random order.
func Shuffled(t *rapid.T, original *api.QuayOrganization) *api.QuayOrganization {
	org := original.DeepCopy()
	c := &org.Spec.Contents
	shuffle(t, c.QuayUsers)
	shuffle(t, c.QuayDefaultPerms)
	shuffle(t, c.QuayApplications)
	shuffle(t, c.QuayPrune)
	shuffle(t, c.QuayImmutability)
	shuffle(t, c.QuayQuotaNotifications)
	if c.QuayMirror != nil {
		shuffle(t, c.QuayMirror.Repositories)
	}
	for _, robot := range shuffle(t, c.QuayRobots) {
		shuffle(t, robot.Federations)
	}
	for _, team := range shuffle(t, c.QuayTeams) {
		shuffle(t, team.Members)
		shuffle(t, team.MembersFrom)
	}
	for _, repo := range shuffle(t, c.QuayRepositories) {
		shuffle(t, repo.Perms)
		shuffle(t, repo.Prune)
		shuffle(t, repo.Immutability)
		shuffle(t, repo.Notifications)
		if repo.Mirror != nil {
			shuffle(t, repo.Mirror.Tags)
		}
	}
	return org
}

func shuffle[T any](t *rapid.T, list []T) []T {
	for i := range list {
		j := rapid.IntRange(0, i).Draw(t, "")
		list[i], list[j] = list[j], list[i]
	}
	return list
}
