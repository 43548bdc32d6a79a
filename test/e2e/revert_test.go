package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// No test here writes safeguards.

func TestARevertBringsBackAllThatACutOffFileDropped(t *testing.T) {
	s := newSpace(t)
	const whole = `quayRobots: [{name: ci, secret: {name: pull}}], quayApplications: [{name: portal}], quayTeams: [{name: devs, members: [alice]}],
		quayRepositories: [{name: web, perms: [{name: ci, type: robot, role: write}, {name: devs, type: team}], prune: [{method: tags, value: 5}]}]`
	s.converge(whole)
	login, applications := s.deliveredLogin("pull"), s.applications()
	pushed := s.push(login, "web")

	s.declare(``)
	assert.Equal(t, []string{`remove application "portal"`}, await(s, s.org(), api.ReasonApprovalRequired).Status.PendingChanges)
	assert.False(t, s.pulls(login, pushed))
	assert.NotContains(t, s.teams(), "devs")
	assert.Empty(t, s.prunePolicies("web"))

	s.converge(whole)
	assert.Equal(t, login, s.deliveredLogin("pull"))
	assert.True(t, s.pulls(login, pushed))
	assert.Equal(t, applications, s.applications())
	assert.Equal(t, map[string]string{"devs": "read"}, s.teamGrants("web"))
	assert.Len(t, s.prunePolicies("web"), 1)
	s.requireIdle()
}

// deletesTags reports whether Quay has a prune policy or a working mirror for the repository web.
func (s *space) deletesTags() bool {
	s.Helper()
	mirror := got(s.quay.Client.GetRepositoryMirror(s.Context(), s.name, "web"))(s)
	return len(s.prunePolicies("web")) > 0 || mirror != nil && mirror.Enabled
}

func TestAnEditThatMakesQuayDeleteTagsWaits(t *testing.T) {
	const (
		mirror = `mirror: {source: ` + upstreamRegistry + `/web, tags: [latest], robot: sync, startAt: "2099-01-01T00:00:00Z"`
		prune  = `prune: [{method: date, value: `
	)
	for name, c := range map[string]struct{ good, bad, says string }{
		"a new mirror":                        {``, mirror + `}`, "every tag there that is not among latest"},
		"a mirror that loses enabled: false":  {mirror + `, enabled: false}`, mirror + `}`, "every tag there that is not among latest"},
		"a policy that loses its last line":   {prune + `1w, tagPattern: ^v, tagPatternMatches: false}]`, prune + `1w, tagPattern: ^v}]`, `"older than 1w matching ^v"`},
		"a policy whose weeks become seconds": {prune + `1w}]`, prune + `1s}]`, `"older than 1s"`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpaceIf(t, quay.Config.Features["REPO_MIRROR"], quaytest.Options{})
			web := func(fields string) string {
				return `quayRobots: [{name: sync}], quayRepositories: [{name: web, ` + fields + `}]`
			}
			s.converge(web(``))
			s.byHand(s.quay.PushTag(t.Context(), s.name, "web", imageTag))
			s.declare(web(c.good))
			if strings.HasPrefix(c.good, prune) {
				s.approveWhatWaits()
			}
			await(s, s.org(), api.ReasonConverged)
			policies := s.prunePolicies("web")

			s.declare(web(c.bad))
			org := await(s, s.org(), api.ReasonApprovalRequired)
			assert.Contains(t, ready(org).Message, c.says)
			assert.False(t, s.deletesTags())

			s.converge(web(c.good))
			assert.Equal(t, policies, s.prunePolicies("web"), "the revert needs no approval")

			s.declare(web(c.bad))
			s.approveWhatWaits()
			assert.True(t, s.deletesTags())
		})
	}
}

func TestATagPatternThatQuayWouldMisreadIsRefusedWithTheOneToWrite(t *testing.T) {
	for _, c := range []struct{ list, pattern, write string }{
		{"prune", "stable,trunk", "^(stable|trunk)$"}, {"prune", "pr-*", "^pr-"}, {"prune", "*-tmp", "-tmp$"}, {"immutability", "v*", "v.*"},
	} {
		t.Run(c.pattern, func(t *testing.T) {
			s := newSpaceIf(t, c.list == "prune" || quay.Config.Features["IMMUTABLE_TAGS"], quaytest.Options{})
			web := func(pattern string) string {
				others := map[string]string{"prune": "method: tags, value: 1, "}[c.list]
				return fmt.Sprintf(`quayRepositories: [{name: web, %s: [{%stagPattern: %q}]}]`, c.list, others, pattern)
			}
			s.converge(`quayRepositories: [{name: web}]`)

			s.requireNoWrite(func() {
				s.declare(web(c.pattern))
				assert.Contains(t, ready(await(s, s.org(), api.ReasonInvalidSpec)).Message, c.write)
			})

			assert.Empty(t, s.converge(web(c.write)).Status.Warnings)
		})
	}
}

func TestAMisreadPatternThatQuayHasAlreadyStays(t *testing.T) {
	s := newSpace(t)
	s.converge(`quayRepositories: [{name: web}]`)
	s.byHand(s.quay.PushTag(t.Context(), s.name, "web", imageTag))
	byHand := quayclient.PrunePolicy{Method: quayclient.PruneByTagCount, Value: "9", TagPattern: "pr-*", TagPatternMatches: true}
	got(s.quay.Client.CreatePrunePolicy(t.Context(), s.name, "web", byHand))(s)

	s.requireNoWrite(func() {
		warnings := s.converge(`quayRepositories: [{name: web, prune: [{method: tags, value: 9, tagPattern: "pr-*"}]}]`).Status.Warnings
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], "^pr-")
	})
}

func TestDroppingAQuotaWaitsForTheNotificationsThatWereMadeByHand(t *testing.T) {
	s := newSpaceIf(t, quay.Config.Features["QUOTA_NOTIFICATIONS"], quaytest.Options{})
	s.converge(`quayQuota: {limit: 1Gi}`)
	got(s.quay.Client.CreateOrganizationNotification(t.Context(), s.name, quayclient.Notification{
		Title: "by hand", Event: "quota_error", Method: "quay_notification", Config: quayclient.NotificationConfig{Target: quayclient.NotificationTarget{Kind: "team", Name: "owners"}},
	}))(s)

	s.requireNoWrite(func() {
		s.declare(``)
		assert.Contains(t, ready(await(s, s.org(), api.ReasonApprovalRequired)).Message, `"by hand"`)
	})

	s.approveWhatWaits()
	assert.Nil(t, got(s.quay.Client.GetQuota(t.Context(), s.name))(s))
}
