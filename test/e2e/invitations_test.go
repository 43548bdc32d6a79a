package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// newMailingSpace needs a Quay that invites an outsider instead of adding them.
func newMailingSpace(t *testing.T) *space {
	return newSpaceIf(t, quay.Invites(), quaytest.Options{Invitations: true, Undeliverable: []string{"bounce@example.test"}})
}

// withEmail is what Quay before 3.18 demands of an organization when mailing is on.
const withEmail = `quayOrgEmail: $org@example.test, `

func TestAnInvitationIsReportedSentOnceAndWithdrawnWithItsMember(t *testing.T) {
	s := newMailingSpace(t)
	devs := func() []quayclient.TeamMember {
		return got(s.quay.Client.GetTeamMembers(t.Context(), s.name, "devs"))(s).Members
	}

	org := s.converge(withEmail + `quayTeams: [{name: devs, members: [alice, bob]}]`)
	assert.Equal(t, []string{
		`member "alice" of team "devs": invited, and has not accepted yet`,
		`member "bob" of team "devs": invited, and has not accepted yet`,
	}, org.Status.Warnings)
	s.requireIdle()
	assert.ElementsMatch(t, []quayclient.TeamMember{{Name: "alice", Invited: true}, {Name: "bob", Invited: true}}, devs())

	assert.Empty(t, s.converge(withEmail+`quayTeams: [{name: devs}]`).Status.Warnings)
	assert.Empty(t, devs())
}

func TestInvitationsMadeByHandAreReportedOrWithdrawn(t *testing.T) {
	s := newMailingSpace(t)
	const leads = withEmail + `quayTeams: [{name: leads, role: admin}]`
	s.converge(leads)
	for range 2 {
		assert.True(t, got(s.quay.Client.AddTeamMember(t.Context(), s.name, "leads", "bob"))(s))
		s.byHand(s.quay.Client.InviteAddress(t.Context(), s.name, "leads", "Eve+ci@example.test"))
	}

	assert.Empty(t, s.resync(api.ReasonConverged).Writes())
	assert.Equal(t, []string{`invitation "Eve+ci@example.test" of team "leads"`, `member "bob" of team "leads": invited`},
		await(s, s.org(), api.ReasonConverged).Status.Unmanaged)

	assert.Empty(t, s.converge(`unmanagedAccess: Remove, `+leads).Status.Unmanaged)
	assert.Zero(t, got(s.quay.Client.GetTeamMembers(t.Context(), s.name, "leads"))(s).InvitedAddresses)
	assert.Empty(t, s.members("leads"))
	s.requireIdle()
}

func TestAnInvitationWhoseMailFailedSaysSo(t *testing.T) {
	s := newMailingSpace(t)
	s.byHand(s.quay.EnsureUsers(t.Context(), "bounce"))

	warnings := s.converge(withEmail + `quayTeams: [{name: devs, members: [bounce]}]`).Status.Warnings

	if assert.Len(t, warnings, 1) {
		assert.Contains(t, warnings[0], `member "bounce" of team "devs": invited, but the mail may not have gone out`)
	}
	assert.Equal(t, []string{"bounce"}, s.members("devs"))
	s.requireIdle()
}
