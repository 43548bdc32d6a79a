package apply_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	mailWhenFull = `quayQuotaNotifications: [{title: full, event: quota_error, method: email}]`
	postWhenFull = `quayQuotaNotifications: [{title: full, event: quota_error, method: webhook, urlSecretRef: {name: first, key: url}}]`
	withQuota    = "quayQuota: {limit: 1Gi}\n"
)

func mailByHand(title string) specs.Edit {
	return specs.Edit(`POST /organization/acme/notifications {"title":"` + title + `","event":"quota_warning","method":"email","config":{},"eventConfig":{}}`)
}

func TestQuotaNotificationsCostOneReadAndOnlyWhileDeclared(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.converge()
	plain := w.requireIdle().requests.Strings()

	assert.Equal(t, []string{"POST " + orgPath + "/notifications"}, w.declare(mailWhenFull).converge().writes())
	assert.ElementsMatch(t, append([]string{"GET " + orgPath + "/notifications"}, plain...), w.requireIdle().requests.Strings())

	replaced := w.declare(postWhenFull).converge()
	assert.Equal(t, []string{`change notification "full" (quota_error by webhook)`}, replaced.changes())
	assert.Len(t, replaced.writes(), 2)

	removed := w.byHand(mailByHand("theirs")).declare(`{}`).converge()
	assert.Equal(t, []string{`remove notification "full"`}, removed.changes())
	assert.Len(t, removed.writes(), 1)
	require.Len(t, w.state().Notifications, 1)
	assert.Equal(t, "theirs", w.state().Notifications[0].Title)
	assert.ElementsMatch(t, plain, w.requireIdle().requests.Strings())
}

func TestAQuotaNotificationIsSwitchedOnAgainAndLosesItsNamesakes(t *testing.T) {
	w := newWorld(t, specs.Database()).declare(mailWhenFull)
	w.converge()
	declared := w.state().Notifications
	require.NoError(t, w.quay.FailNotification("acme", "", "full", 3))
	done := w.byHand(mailByHand("full")).converge()
	assert.Equal(t, []string{`remove notification "full" (a second one with this title)`, `change notification "full" (switch on after failed deliveries)`}, done.changes())
	assert.Len(t, done.writes(), 2)
	assert.Equal(t, declared, w.state().Notifications)
}

func TestQuotaNotificationsOutliveTheQuota(t *testing.T) {
	start := func(t *testing.T) (*world, []quaytest.Notification) {
		w := newWorld(t, specs.Database()).declare(withQuota + postWhenFull)
		w.converge()
		return w.declare(postWhenFull), w.state().Notifications
	}
	t.Run("in the same reconcile", func(t *testing.T) {
		w, declared := start(t)
		done := w.converge()
		assert.Equal(t, []string{"remove quota", `add notification "full" (again, since Quay deletes it with the quota)`}, done.changes())
		assert.Len(t, done.writes(), 2)
		assert.Equal(t, declared, w.state().Notifications)
	})
	t.Run("while the Secret is missing", func(t *testing.T) {
		w, declared := start(t)
		w.secrets = nil
		requireProblems(t, w.reconcile(), api.ReasonSecretMissing)
		assert.Nil(t, w.state().Quota)
		assert.Equal(t, declared, w.state().Notifications)
		w.requireIdle()
	})
	t.Run("and are not doubled while the quota stays", func(t *testing.T) {
		w, declared := start(t)
		w.quay.Inject(quaytest.Fault{Method: http.MethodDelete, Kind: quaytest.FailBefore})
		requireProblems(t, w.reconcile(), "QuayUnavailable: quota", `QuayUnavailable: notification "full": waits for quota`)
		assert.Equal(t, declared, w.state().Notifications)
		w.converge()
		assert.Equal(t, declared, w.state().Notifications)
	})
}

func TestRemoveSparesTheTeamThatAQuotaNotificationTargets(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.converge()
	w.byHand(`PUT /organization/acme/team/ops {"role":"member"}`, `PUT /organization/acme/team/stray {"role":"member"}`)
	w.declare(`{unmanagedAccess: Remove, quayQuotaNotifications: [{title: full, event: quota_error, method: quay_notification, target: {kind: team, name: ops}}]}`)
	assert.Equal(t, []string{`remove team "stray"`, `add notification "full" (quota_error by quay_notification)`}, w.converge().changes())
}

func TestQuotaNotificationsCountAsItems(t *testing.T) {
	declared, faults := specs.Organization("acme", mailWhenFull).Canonical()
	require.Empty(t, faults)
	assert.Equal(t, 1, declared.Items)
}
