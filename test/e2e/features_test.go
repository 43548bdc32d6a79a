package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// upstreamRegistry is never contacted, but from 3.18 a real Quay must be able to resolve it.
const upstreamRegistry = "registry.example.test"

// lifecycle describes an optional feature, whose state in Quay reads as a T.
type lifecycle[T any] struct {
	// flag is the setting that it needs, without FEATURE_.
	flag string
	// without, first and second are the spec before it is declared, with it, and with other values.
	without, first, second string
	read                   func() T
	// absent is what is read before it is declared and after it is removed.
	absent, wantFirst, wantSecond T
	drift                         func()
	// mirrors is what the status lists while it is declared.
	mirrors []api.MirrorStatus
}

func (s *space) quayConfig() quayclient.Config {
	s.Helper()
	return got(s.quay.Client.GetConfig(s.Context()))(s)
}

// refusesQuotaLimits is true from Quay 3.16, the first to tell its version, unless superusers have full access.
func (s *space) refusesQuotaLimits() bool {
	config := s.quayConfig()
	return config.Version != "" && !config.Features["SUPERUSERS_FULL_ACCESS"]
}

// run takes the feature through Plan mode, creation, drift, a change and removal. Where Quay lacks it, the spec must say so.
func (l lifecycle[T]) run(s *space) {
	plans := func(fields string) {
		s.requireNoWrite(func() {
			s.declare("mode: Plan, " + fields)
			assert.NotEmpty(s, await(s, s.org(), api.ReasonChangesPending).Status.PendingChanges)
		})
	}
	s.converge(l.without)
	plain := s.resync(api.ReasonConverged).Strings()
	if l.flag != "" && !s.quayConfig().Features[l.flag] {
		s.declare(l.first + `, quayTeams: [{name: rest}]`)
		assert.Contains(s, ready(await(s, s.org(), api.ReasonUnsupported)).Message, "FEATURE_"+l.flag)
		assert.Contains(s, s.teams(), "rest", "the rest converges")
		assert.Empty(s, s.resync(api.ReasonUnsupported).Writes())
		return
	}
	plans(l.first)
	require.Equal(s, l.absent, l.read())

	assert.Equal(s, l.mirrors, s.converge(l.first).Status.Mirrors)
	require.Equal(s, l.wantFirst, l.read())
	s.requireIdle()

	l.drift()
	require.NotEqual(s, l.wantFirst, l.read())
	s.resync(api.ReasonConverged)
	require.Equal(s, l.wantFirst, l.read(), "after drift")

	s.converge(l.second)
	require.Equal(s, l.wantSecond, l.read())
	s.requireIdle()

	plans(l.without)
	assert.Empty(s, s.converge(l.without).Status.Mirrors)
	require.Equal(s, l.absent, l.read(), "after removal")
	assert.ElementsMatch(s, plain, s.resync(api.ReasonConverged).Strings(), "a feature that is gone costs no request")
}

// storage is a quota without its ids. The zero value is none.
type storage struct {
	bytes           int64
	warning, reject int
}

// plainQuota is what comes of a new quota without percentages.
func (s *space) plainQuota(bytes int64) storage {
	if s.refusesQuotaLimits() {
		return storage{bytes: bytes}
	}
	return storage{bytes: bytes, reject: 100}
}

func (s *space) storage() storage {
	s.Helper()
	quota := got(s.quay.Client.GetQuota(s.Context(), s.name))(s)
	if quota == nil {
		return storage{}
	}
	percent := map[string]int{}
	for _, limit := range quota.Limits {
		percent[limit.Type] += limit.Percent
	}
	return storage{quota.LimitBytes, percent[quayclient.QuotaWarning], percent[quayclient.QuotaReject]}
}

func TestAQuotaIsKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	lifecycle[storage]{
		flag:  "QUOTA_MANAGEMENT",
		first: `quayQuota: {limit: 50Gi}`, wantFirst: s.plainQuota(50 << 30),
		second: `quayQuota: {limit: 1.5 TiB}`, wantSecond: s.plainQuota(3 << 39),
		read: s.storage,
		drift: func() {
			s.byHand(s.quay.Client.UpdateQuota(t.Context(), s.name, got(s.quay.Client.GetQuota(t.Context(), s.name))(s).ID, 1<<20))
		},
	}.run(s)
}

func TestAFullQuotaRefusesPushesOrSaysThatItCannot(t *testing.T) {
	check := func(s *space) {
		const pusher = `, quayRobots: [{name: ci}], quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}]}]`
		status := s.converge(`quayQuota: {limit: 1Ki}` + pusher).Status
		ci := registryLogin{Username: s.name + "+ci", Password: got(s.quay.Client.GetRobot(s.Context(), s.name, "ci"))(s).Token}.basic()
		var refusal error
		// Each image has some hundred bytes.
		for i := 0; i < 8 && refusal == nil; i++ {
			_, refusal = s.quay.Push(s.Context(), ci, s.name, "web", fmt.Sprint("v", i))
		}
		if s.refusesQuotaLimits() {
			assert.NoError(s, refusal)
			assert.Regexp(s, "quota: it blocks no push.*FEATURE_SUPERUSERS_FULL_ACCESS", status.Warnings)
			return
		}
		assert.Empty(s, status.Warnings)
		require.Error(s, refusal)
		s.converge(`quayQuota: {limit: 1Gi}` + pusher)
		got(s.quay.Push(s.Context(), ci, s.name, "web", "roomy"))(s)
	}
	t.Run("as Quay is set up", func(t *testing.T) { check(newSpaceIf(t, quay.Config.Features["QUOTA_MANAGEMENT"], quaytest.Options{})) })
	t.Run("with full access", func(t *testing.T) { check(newSimulatedSpace(t, specs.Database())) })
}

func TestQuotaLimitsAreKeptAsDeclaredOrNameTheFlagThatTheyNeed(t *testing.T) {
	check := func(s *space) {
		const first = `quayQuota: {limit: 50Gi, warningPercent: 80, rejectPercent: 100}`
		if s.refusesQuotaLimits() {
			s.declare(first)
			assert.Contains(s, ready(await(s, s.org(), api.ReasonUnsupported)).Message, "FEATURE_SUPERUSERS_FULL_ACCESS")
			assert.Equal(s, storage{bytes: 50 << 30}, s.storage(), "the quota itself is set")
			assert.Empty(s, s.resync(api.ReasonUnsupported).Writes())
			return
		}
		lifecycle[storage]{
			flag:  "QUOTA_MANAGEMENT",
			first: first, wantFirst: storage{50 << 30, 80, 100},
			second: `quayQuota: {limit: 500 GB, rejectPercent: 95}`, wantSecond: storage{500e9, 0, 95},
			read: s.storage,
			drift: func() {
				quota := got(s.quay.Client.GetQuota(s.Context(), s.name))(s)
				s.byHand(s.quay.Client.DeleteQuotaLimit(s.Context(), s.name, quota.ID, quota.Limits[0].ID))
			},
		}.run(s)
	}
	t.Run("as Quay is set up", func(t *testing.T) { check(newSpace(t)) })
	t.Run("with full access", func(t *testing.T) {
		check(newSimulatedSpace(t, quaytest.Options{Features: map[string]bool{"SUPERUSERS_FULL_ACCESS": true}}))
	})
}

func TestAProxyCacheIsKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	lifecycle[*quayclient.ProxyCache]{
		flag:       "PROXY_CACHE",
		first:      `quayProxyCache: {registry: ` + upstreamRegistry + `, expiration: 2d}`,
		wantFirst:  &quayclient.ProxyCache{Registry: upstreamRegistry, ExpirationSeconds: 2 * 86400},
		second:     `quayProxyCache: {registry: ` + upstreamRegistry + `/library, expiration: 1h, insecure: true}`,
		wantSecond: &quayclient.ProxyCache{Registry: upstreamRegistry + "/library", ExpirationSeconds: 3600, Insecure: true},
		read:       func() *quayclient.ProxyCache { return got(s.quay.Client.GetProxyCache(t.Context(), s.name))(s) },
		drift:      func() { s.byHand(s.quay.Client.DeleteProxyCache(t.Context(), s.name)) },
	}.run(s)
}

// mirroring is what a mirror of either kind copies, and how. The zero value is no mirror, or one that is switched off.
type mirroring struct {
	source, filters, robot, username string
	intervalSeconds                  int64
}

func TestARepositoryMirrorIsKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	s.createValues("hub", map[string]string{"username": "puller", "password": "upstream-password"})
	const web = `quayRobots: [{name: sync}], quayRepositories: [{name: web, %s}]`
	lifecycle[mirroring]{
		flag: "REPO_MIRROR", without: fmt.Sprintf(web, ""),
		first:      fmt.Sprintf(web, `mirror: {source: `+upstreamRegistry+`/web, tags: [latest], robot: sync, credentialsSecretRef: {name: hub}}`),
		wantFirst:  mirroring{upstreamRegistry + "/web", "[latest]", s.name + "+sync", "puller", 86400},
		second:     fmt.Sprintf(web, `mirror: {source: `+upstreamRegistry+`/site, tags: ["v1.*"], robot: sync, interval: 1h}`),
		wantSecond: mirroring{upstreamRegistry + "/site", "[v1.*]", s.name + "+sync", "", 3600},
		mirrors:    []api.MirrorStatus{{Repository: "web", SyncStatus: "NEVER_RUN"}},
		read: func() mirroring {
			m := got(s.quay.Client.GetRepositoryMirror(t.Context(), s.name, "web"))(s)
			if (m == nil || !m.Enabled) && s.repositories()["web"].State == string(api.StateNormal) {
				return mirroring{}
			}
			require.True(t, m.Enabled)
			require.EqualValues(t, api.StateMirror, s.repositories()["web"].State)
			return mirroring{m.ExternalReference, fmt.Sprint(m.Tags), m.Robot, m.Status.Username, m.IntervalSeconds}
		},
		drift: func() {
			s.byHand(s.quay.Client.DisableRepositoryMirror(t.Context(), s.name, "web"))
			s.byHand(s.quay.Client.SetRepositoryState(t.Context(), s.name, "web", string(api.StateNormal)))
		},
	}.run(s)
}

func TestTheOrganizationMirrorIsKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	s.createValues("hub", map[string]string{"username": "puller", "password": "upstream-password"})
	const (
		robot  = `quayRobots: [{name: sync}]`
		url    = "https://" + upstreamRegistry
		mirror = robot + `, quayMirror: {type: quay, url: "` + url + `", robot: sync, %s}`
	)
	lifecycle[mirroring]{
		flag: "ORG_MIRROR", without: robot,
		first:      fmt.Sprintf(mirror, `namespace: base, repositories: ["ubi*"], credentialsSecretRef: {name: hub}`),
		wantFirst:  mirroring{url + "/base", "[ubi*]", s.name + "+sync", "puller", 86400},
		second:     fmt.Sprintf(mirror, `namespace: tools, repositories: [], interval: 1h`),
		wantSecond: mirroring{url + "/tools", "[]", s.name + "+sync", "", 3600},
		mirrors:    []api.MirrorStatus{{SyncStatus: "NEVER_RUN"}},
		read: func() mirroring {
			m := got(s.quay.Client.GetOrganizationMirror(t.Context(), s.name))(s)
			if m == nil {
				return mirroring{}
			}
			return mirroring{m.RegistryURL + "/" + m.Namespace, fmt.Sprint(m.RepositoryFilters), m.Robot, m.Status.Username, m.IntervalSeconds}
		},
		drift: func() { s.byHand(s.quay.Client.DeleteOrganizationMirror(t.Context(), s.name)) },
	}.run(s)
}

func TestAFailedSyncShowsInStatusAndCausesNoWrite(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{})
	const mirror = `mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: sync}`
	s.converge(`quayRobots: [{name: sync}], quayRepositories: [{name: api, ` + mirror + `}]`)
	web := settle(s, s.quayRepository("web"), s.ref()+mirror, api.ReasonConverged)
	assert.Equal(t, "NEVER_RUN", web.Status.MirrorSyncStatus)
	s.byHand(s.quay.Simulator.SetMirrorStatus(s.name, "api", "SUCCESS"))
	s.byHand(s.quay.Simulator.SetMirrorStatus(s.name, "web", "FAIL"))

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())

	assert.Equal(t, []api.MirrorStatus{{Repository: "web", SyncStatus: "FAIL"}, {Repository: "api", SyncStatus: "SUCCESS"}},
		await(s, s.org(), api.ReasonConverged).Status.Mirrors)
	s.eventually(func(c *assert.CollectT) {
		require.NoError(c, cluster.Client.Get(t.Context(), s.key("web"), web))
		assert.Equal(c, "FAIL", web.Status.MirrorSyncStatus)
	})
}

func TestImmutabilityPoliciesAreKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	policies := func(repo string) []quayclient.ImmutabilityPolicy {
		return got(s.quay.Client.ListImmutabilityPolicies(t.Context(), s.name, repo))(s)
	}
	lifecycle[[]string]{
		flag: "IMMUTABLE_TAGS", without: `quayRepositories: [{name: web}]`,
		first:      `quayImmutability: [{tagPattern: "v.*"}], quayRepositories: [{name: web, immutability: [{tagPattern: stable}]}]`,
		wantFirst:  []string{":v.* true", "web:stable true"},
		second:     `quayImmutability: [{tagPattern: "v.*", tagPatternMatches: false}], quayRepositories: [{name: web, immutability: [{tagPattern: lts}]}]`,
		wantSecond: []string{":v.* false", "web:lts true"},
		read: func() (all []string) {
			for _, repo := range []string{"", "web"} {
				for _, policy := range policies(repo) {
					all = append(all, fmt.Sprintf("%s:%s %t", repo, policy.TagPattern, policy.TagPatternMatches))
				}
			}
			return all
		},
		drift: func() {
			for _, repo := range []string{"", "web"} {
				s.byHand(s.quay.Client.DeleteImmutabilityPolicy(t.Context(), s.name, repo, policies(repo)[0].ID))
			}
		},
	}.run(s)
}

func TestNotificationsAreKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	const hook = "https://" + upstreamRegistry + "/hook"
	s.createValues("hook", map[string]string{"url": hook})
	list := func() []quayclient.Notification {
		return got(s.quay.Client.ListNotifications(t.Context(), s.name, "web"))(s)
	}
	lifecycle[[]quayclient.Notification]{
		without:   `quayRepositories: [{name: web}]`,
		first:     `quayRepositories: [{name: web, notifications: [{title: news, event: repo_push, method: webhook, urlSecretRef: {name: hook, key: url}}]}]`,
		wantFirst: []quayclient.Notification{{Title: "news", Event: "repo_push", Method: "webhook", Config: quayclient.NotificationConfig{URL: hook}}},
		second: `quayRepositories: [{name: web, notifications: [
			{title: news, event: vulnerability_found, level: 0, method: quay_notification, target: {kind: user, name: alice}}]}]`,
		wantSecond: []quayclient.Notification{{
			Title: "news", Event: "vulnerability_found", Method: "quay_notification", EventConfig: quayclient.NotificationEventConfig{Level: "0"},
			Config: quayclient.NotificationConfig{Target: quayclient.NotificationTarget{Kind: "user", Name: "alice"}},
		}},
		read: func() (all []quayclient.Notification) {
			for _, notification := range list() {
				notification.ID = ""
				all = append(all, notification)
			}
			return all
		},
		drift: func() { s.byHand(s.quay.Client.DeleteNotification(t.Context(), s.name, "web", list()[0].ID)) },
	}.run(s)
}

func TestFeaturesThatAQuayLacksNameWhatTheyNeed(t *testing.T) {
	s := newSimulatedSpace(t, quaytest.Options{Version: quaytest.Version314, Features: map[string]bool{"PROXY_CACHE": false}})
	s.converge(`quayRobots: [{name: sync}], quayTeams: [{name: devs}]`)
	for fields, needs := range map[string]string{
		`quayTeams: [{name: devs}], quayImmutability: [{tagPattern: stable}]`:                                                        "FEATURE_IMMUTABLE_TAGS",
		`quayTeams: [{name: devs}], quayProxyCache: {registry: ` + upstreamRegistry + `}`:                                            "FEATURE_PROXY_CACHE",
		`quayTeams: [{name: devs}], quayMirror: {type: quay, url: "https://` + upstreamRegistry + `", namespace: base, robot: sync}`: "FEATURE_ORG_MIRROR",
		`quayTeams: [{name: devs, sync: {groupDN: cn=devs}}]`:                                                                        "AUTHENTICATION_TYPE LDAP",
	} {
		s.requireNoWrite(func() {
			s.declare(`quayRobots: [{name: sync}], ` + fields)
			assert.Contains(t, ready(await(s, s.org(), api.ReasonUnsupported)).Message, needs)
		})
	}
}

func TestQuotaNotificationsAreKeptAsDeclared(t *testing.T) {
	s := newSpace(t)
	list := func() []quayclient.Notification {
		return got(s.quay.Client.ListOrganizationNotifications(t.Context(), s.name))(s)
	}
	const toOwners = `quayQuotaNotifications: [{title: full, event: quota_error, method: quay_notification, target: {kind: team, name: owners}}]`
	lifecycle[string]{
		flag:  "QUOTA_NOTIFICATIONS",
		first: toOwners, wantFirst: "full quota_error quay_notification;",
		second:     `quayQuotaNotifications: [{title: full, event: quota_warning, method: webhook, url: "https://` + upstreamRegistry + `/hook"}]`,
		wantSecond: "full quota_warning webhook;",
		read: func() (all string) {
			for _, notification := range list() {
				all += fmt.Sprintf("%s %s %s;", notification.Title, notification.Event, notification.Method)
			}
			return all
		},
		drift: func() { s.byHand(s.quay.Client.DeleteOrganizationNotification(t.Context(), s.name, list()[0].ID)) },
	}.run(s)

	if s.quayConfig().Features["QUOTA_NOTIFICATIONS"] {
		s.converge(`quayQuota: {limit: 1Gi}, ` + toOwners)
		s.converge(toOwners)
		assert.Len(t, list(), 1, "Quay deletes them with the quota, and the operator brings them back")
		s.requireIdle()
	}
}
