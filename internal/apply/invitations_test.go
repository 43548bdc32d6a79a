package apply_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

var invitationsByHand = []specs.Edit{
	"PUT /organization/acme/team/devs/members/bob", "PUT /organization/acme/team/devs/members/bob",
	"PUT /organization/acme/team/devs/invite/Eve+ci@example.test", "PUT /organization/acme/team/devs/invite/Eve+ci@example.test",
}

const (
	invitedAddress = `invitation "Eve+ci@example.test" of team "devs"`
	invitedUser    = `member "bob" of team "devs": invited`
)

func TestInvitationsMadeByHandAreTreatedLikeMembers(t *testing.T) {
	for spec, withdrawn := range map[string]bool{
		`quayTeams: [{name: devs, role: admin, members: [admin]}]`:            true,
		`quayTeams: [{name: devs, members: []}]`:                              true,
		`{unmanagedAccess: Remove, quayTeams: [{name: devs, role: creator}]}`: true,
		`quayTeams: [{name: devs, role: admin}]`:                              false,
	} {
		t.Run(spec, func(t *testing.T) {
			w := newWorld(t, quaytest.Options{Invitations: true})
			w.declare(spec).converge()
			done := w.byHand(invitationsByHand...).converge()
			if withdrawn {
				assert.Empty(t, w.state().Teams["devs"].Invited)
				assert.Empty(t, done.Unmanaged)
			} else {
				assert.Empty(t, done.writes())
				assert.Equal(t, []string{invitedAddress, invitedUser}, texts(done.Unmanaged))
			}
		})
	}
}

func TestWithdrawalsWaitForApprovalLikeOtherRemovals(t *testing.T) {
	w := newWorld(t, quaytest.Options{Invitations: true})
	w.declare(`{safeguards: {maxRemovals: 1}, quayTeams: [{name: devs, members: []}]}`).converge()
	done := w.byHand(invitationsByHand...).reconcile()
	assert.Len(t, done.Waiting, 2)
	assert.Empty(t, done.writes())
}

func TestMailingCostsOneRequestForEachTeam(t *testing.T) {
	resync := func(options quaytest.Options) int {
		w := newWorld(t, options)
		w.declare(`quayTeams: [{name: devs}, {name: ops}]`).converge()
		return len(w.requireIdle().requests)
	}
	assert.Equal(t, resync(quaytest.Options{})+len([]string{"owners", "devs", "ops"}), resync(quaytest.Options{Invitations: true}))
}

func TestASyncExplainsNoInvitation(t *testing.T) {
	const synced = `{unmanagedAccess: Remove, quayTeams: [{name: devs, sync: {groupDN: cn=one}}]}`
	invited := func() *world {
		options := specs.Directory()
		options.Invitations = true
		w := newWorld(t, options)
		w.declare(`quayTeams: [{name: devs}]`).converge()
		return w.byHand(invitationsByHand...)
	}

	w := invited()
	w.declare(synced).converge()
	assert.Empty(t, w.state().Teams["devs"].Invited, "they are withdrawn while Quay still allows it")

	w = invited().byHand(`POST /organization/acme/team/devs/syncing {"group_dn":"cn=one"}`)
	assert.Equal(t, []string{invitedUser + ", and Quay withdraws no such invitation from a synced team"}, texts(w.declare(synced).converge().Unmanaged))
	assert.Equal(t, []string{"bob", "bob"}, w.state().Teams["devs"].Invited)
}

func TestAnInvitationWhoseMailFailedSaysSoUntilItIsGone(t *testing.T) {
	const bob = `member "bob" of team "devs": `
	for name, fail := range map[string]func() *world{
		"the mail server refuses": func() *world {
			return newWorld(t, quaytest.Options{Invitations: true, Undeliverable: []string{"bob@example.test"}})
		},
		"Quay crashes": func() *world {
			w := newWorld(t, quaytest.Options{Invitations: true})
			w.quay.Inject(quaytest.Fault{Method: http.MethodPut, Path: "*/members/bob", Kind: quaytest.FailAfter})
			return w
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := fail().declare(devsWith("bob"))
			failed := w.reconcile().problems()
			require.Len(t, failed, 1)
			assert.Contains(t, failed[0], "the mail may not have gone out")

			assert.Equal(t, []string{bob + "invited, but the mail may not have gone out; check Quay's mail settings; to have it sent again, withdraw the invitation in Quay"}, w.converge().warnings())
			assert.Equal(t, []string{"bob"}, w.state().Teams["devs"].Invited)

			w.byHand("DELETE /organization/acme/team/devs/members/bob", `PUT /superuser/users/bob {"email":"robert@example.test"}`).converge()
			assert.Equal(t, []string{bob + action.InvitationPending}, w.requireIdle().warnings())
		})
	}
}
