package cli_test

import (
	"context"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// seeded makes a property test repeatable, unless -rapid.seed asks for other cases.
func seeded(t *testing.T) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("7"))
	}
}

func TestThePlanOfAnExportIsEmpty(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, quaytest.Options{
			Version:         one(t, quaytest.Version318, quaytest.Version314),
			Invitations:     one(t, false, true),
			Authentication:  one(t, quaytest.Database, quaytest.LDAP, quaytest.OIDC),
			Features:        map[string]bool{"SUPERUSERS_FULL_ACCESS": one(t, true, false), "TEAM_SYNCING": true},
			DirectoryGroups: map[string][]string{"cn=devs": {"alice", "carol"}},
		})
		org := one(t, "acme", "a_b", "123", "no")
		(&hand{t: t, world: w, org: org}).build()
		w.quay.SetFeature(one(t, "NONE", "NONE", "AUTO_PRUNE", "REPO_MIRROR", "TEAM_SYNCING", "QUOTA_MANAGEMENT", "IMMUTABLE_TAGS"), false)

		exported := w.run("", "export", org)
		require.Zero(t, exported.status, exported.stderr)
		require.Equal(t, exported, w.run("", "export", org), "the output is stable")

		status, report := w.planJSON(exported.stdout)
		require.Empty(t, report.Errors, exported.stdout)
		require.Empty(t, report.Changes, exported.stdout)
		require.Zero(t, status)

		// An empty spec would pass so far, so whatever is undeclared must have been owned up to.
		if !strings.Contains(exported.stderr, "left out") {
			for _, unmanaged := range report.Unmanaged {
				require.Regexp(t, "synced with a directory group|"+api.MarkerTeam, unmanaged)
			}
		}
		w.apply(exported.stdout)
		require.Equal(t, []string{"PUT /api/v1/organization/" + org + "/team/" + api.MarkerTeam}, w.quay.Requests().Writes().Strings())
	})
}

func TestAnyTextSurvivesAnExport(t *testing.T) {
	seeded(t)
	w := newWorld(t, quaytest.Options{})
	require.NoError(t, w.byHand.CreateOrganization(t.Context(), "acme", ""))
	rapid.Check(t, func(t *rapid.T) {
		for _, team := range []string{"aa", "no", "on", "10", "1e3", "0x1f", "1_0", "null", "2001-01-01"} {
			require.NoError(t, w.byHand.PutTeam(t.Context(), "acme", team, "member", new(text(t))))
		}
		exported := w.run("", "export", "acme")
		require.Zero(t, exported.status, exported.stderr)
		require.Empty(t, exported.stderr)
		status, report := w.planJSON(exported.stdout)
		require.Zero(t, status, "%+v\n%s", report, exported.stdout)
	})
}

func one[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// text favours what YAML gives a meaning to.
func text(t *rapid.T) string {
	pieces := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"no", "y", "~", "1e3", "0o7", "1:30", "<<", "=", " ", "\n", "\n", "\r\n", "\t", "---", "# a", ": ", "- ", "*a", "{", "'", `"`, `\`, "é", "\u0085", "\u2028", "\ufeff", "word",
	}))
	return strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "text"), "")
}

// hand sets an organization up as people do over the years. Quay refuses some steps, which then change nothing.
type hand struct {
	t *rapid.T
	*world
	org string
}

func (h *hand) build() {
	ctx, c, t := h.t.Context(), h.byHand, h.t
	if c.CreateOrganization(ctx, h.org, "") != nil {
		require.NoError(t, c.CreateOrganization(ctx, h.org, "required@example.test"))
	}
	_, _ = c.CreateRobot(ctx, h.org, "ci", "", nil)
	require.NoError(t, c.CreateOrganization(ctx, "foreign", "foreign@example.test"))
	_, _ = c.CreateRobot(ctx, "foreign", "bot", "", nil)
	if one(t, false, false, false, false, true) {
		_ = c.CreateOrganizationMirror(ctx, h.org, quayclient.OrganizationMirror{
			MirrorSettings: h.mirrorSettings(), RegistryType: one(t, "quay", "harbor"), RegistryURL: one(t, "https://quay.io", "https://quay.io/"),
			Namespace: "up", Public: one(t, false, true), RepositoryFilters: one(t, nil, []string{"b*", "a*"}),
		}, h.credentials())
	}
	for range 3 {
		_ = c.PutTeam(ctx, h.org, h.team(), "member", nil)
		_ = c.CreateRepository(ctx, h.org, h.repo(), text(t), one(t, false, true))
	}
	for range one(t, 3, 2, 1, 0) {
		for _, step := range rapid.Permutation(h.steps(ctx)).Draw(t, "steps") {
			if one(t, true, true, false) {
				_ = step()
			}
		}
	}
}

func (h *hand) team() string  { return one(h.t, "devs", "ops", "owners", "yes", api.MarkerTeam) }
func (h *hand) robot() string { return one(h.t, "ci", "deploy") }
func (h *hand) repo() string  { return one(h.t, "web", "tools/linter", "007") }
func (h *hand) scope() string { return one(h.t, "", h.repo()) }
func (h *hand) role() string  { return one(h.t, "read", "write", "admin") }

func (h *hand) account() string {
	return one(h.t, "alice", h.org+"+"+h.robot(), "bob", "admin", "foreign+bot")
}

func (h *hand) credentials() quayclient.RegistryCredentials {
	return one(h.t, quayclient.RegistryCredentials{}, quayclient.RegistryCredentials{Username: "up", Password: secret})
}

func (h *hand) mirrorSettings() quayclient.MirrorSettings {
	return quayclient.MirrorSettings{
		Enabled: one(h.t, true, false), Robot: h.org + "+" + h.robot(), Insecure: one(h.t, false, true),
		IntervalSeconds: one[int64](h.t, 86400, 3601, 10), TimeoutSeconds: one[int64](h.t, 0, 300, 900),
		Proxy: quayclient.MirrorProxy{HTTPSProxy: one(h.t, "", "http://proxy:3128", "http://me:"+secret+"@proxy", "me:"+secret+"@proxy")},
	}
}

func (h *hand) notification() quayclient.Notification {
	n := one(h.t,
		quayclient.Notification{Method: "quay_notification", Config: quayclient.NotificationConfig{Target: quayclient.NotificationTarget{Kind: "user", Name: "alice"}}},
		quayclient.Notification{Method: "email", Config: quayclient.NotificationConfig{Email: "ops@example.test"}},
		quayclient.Notification{Method: "webhook", Config: quayclient.NotificationConfig{URL: "https://quay.io/" + secret}},
		quayclient.Notification{Method: "flowdock", Config: quayclient.NotificationConfig{FlowAPIToken: secret}})
	n.Title, n.Event = one(h.t, "pushes", "alerts", ""), one(h.t, "repo_push", "vulnerability_found", "repo_image_expiry", "build_failure")
	n.EventConfig = one(h.t, quayclient.NotificationEventConfig{}, quayclient.NotificationEventConfig{Level: "0"},
		quayclient.NotificationEventConfig{Level: "6"}, quayclient.NotificationEventConfig{Days: 3}, quayclient.NotificationEventConfig{RefRegex: "main"})
	return n
}

func failure[T any](_ T, err error) error { return err }

func (h *hand) steps(ctx context.Context) []func() error {
	c, t, org := h.byHand, h.t, h.org
	return []func() error{
		func() error {
			return c.UpdateOrganization(ctx, org, quayclient.OrganizationUpdate{
				Email: one(t, "a@example.test", "nobody", " a@example.test"), TagExpirationSeconds: new(one[int64](t, 0, 86400, 1209600)),
			})
		},
		func() error {
			return c.PutTeam(ctx, org, one(t, "devs", "ops", "owners"), one(t, "member", "creator", "admin"), new(text(t)))
		},
		func() error { return failure(c.AddTeamMember(ctx, org, h.team(), h.account())) },
		func() error { return failure(c.AddTeamMember(ctx, org, h.team(), h.account())) },
		func() error { return c.RemoveTeamMember(ctx, org, h.team(), h.account()) },
		func() error {
			defer h.quay.SyncTeams()
			return c.SyncTeam(ctx, org, one(t, "devs", "ops"), one(t, quayclient.TeamSync{GroupDN: "cn=devs"}, quayclient.TeamSync{GroupName: "devs"}))
		},
		func() error { return failure(c.CreateRobot(ctx, org, h.robot(), text(t), nil)) },
		func() error {
			federation := rapid.Custom(func(t *rapid.T) quayclient.Federation {
				return quayclient.Federation{Issuer: one(t, "https://a.test", "https://b.test", "https://c .test"), Subject: one(t, "a", "b:c", strings.Repeat("x", 1025))}
			})
			return c.SetRobotFederations(ctx, org, h.robot(), rapid.SliceOfN(federation, 0, 3).Draw(t, "federations"))
		},
		func() error {
			permission := one(t, quayclient.DefaultPermission{Kind: "team", Name: h.team()}, quayclient.DefaultPermission{Kind: "user", Name: h.account()})
			permission.Role, permission.Creator = h.role(), one(t, "", "", "alice")
			return failure(c.CreateDefaultPermission(ctx, org, permission))
		},
		func() error {
			return failure(c.CreateApplication(ctx, org, quayclient.Application{
				Name: one(t, "portal", "My app", text(t)), Description: text(t), RedirectURI: one(t, "", "https://a.test/cb", "https://me:"+secret+"@a.test"),
			}))
		},
		func() error {
			policy := one(t, quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: one(t, "5", "20", "9999999999")},
				quayclient.PrunePolicy{Method: quayclient.PruneByAge, Value: one(t, "2w", "30d", "07d")})
			policy.TagPattern, policy.TagPatternMatches = one(t, "", "^pr-", "[a,b]?", text(t)), one(t, true, false)
			return failure(c.CreatePrunePolicy(ctx, org, h.scope(), policy))
		},
		func() error {
			return failure(c.CreateImmutabilityPolicy(ctx, org, h.scope(), quayclient.ImmutabilityPolicy{TagPattern: one(t, "v.*", "1", " x"), TagPatternMatches: one(t, true, false)}))
		},
		func() error {
			_ = c.CreateQuota(ctx, org, one[int64](t, 50<<30, 1e9, 12345))
			quota, err := c.GetQuota(ctx, org)
			if quota == nil {
				return err
			}
			return c.CreateQuotaLimit(ctx, org, quota.ID, quayclient.QuotaLimit{Type: one(t, quayclient.QuotaWarning, quayclient.QuotaReject), Percent: one(t, 80, 100)})
		},
		func() error {
			return c.CreateProxyCache(ctx, org, quayclient.ProxyCache{
				Registry: one(t, "docker.io", "quay.io/up", "quay.io/"), Insecure: one(t, false, true), ExpirationSeconds: one[int64](t, 0, 3600),
			}, h.credentials())
		},
		func() error {
			return c.CreateRepository(ctx, org, h.repo(), text(t), one(t, false, true))
		},
		func() error { return h.createUnroutable(org) },
		func() error { return c.DeleteRepository(ctx, org, one(t, "007", "tools/linter")) },
		func() error { return c.SetRepositoryState(ctx, org, h.repo(), one(t, "NORMAL", "READ_ONLY", "MIRROR")) },
		func() error { return c.SetTeamPermission(ctx, org, h.repo(), h.team(), h.role()) },
		func() error { return c.SetUserPermission(ctx, org, h.repo(), h.account(), h.role()) },
		func() error { return c.SetUserPermission(ctx, org, h.repo(), h.account(), h.role()) },
		func() error { return c.DeleteUserPermission(ctx, org, h.repo(), h.account()) },
		func() error {
			repo := h.repo()
			_ = h.quay.ConfirmEmail(org, repo, "ops@example.test")
			return failure(c.CreateNotification(ctx, org, repo, h.notification()))
		},
		func() error {
			n := h.notification()
			n.Event, n.EventConfig = one(t, "quota_warning", "quota_error"), one(t, quayclient.NotificationEventConfig{}, n.EventConfig)
			return failure(c.CreateOrganizationNotification(ctx, org, n))
		},
		func() error { return h.quay.FailNotification(org, h.scope(), "pushes", 3) },
		func() error {
			return c.CreateRepositoryMirror(ctx, org, h.repo(), quayclient.RepositoryMirror{
				MirrorSettings: h.mirrorSettings(), ExternalReference: one(t, "quay.io/up/web", "quay.io/up/web", "quay.io/up/web:v1"),
				Tags: one(t, []string{"*"}, []string{"v2", "1.0", "v2"}), UnsignedImages: one(t, false, true),
			}, h.credentials())
		},
	}
}
