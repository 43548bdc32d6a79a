package plan

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

func (p *planner) pendingInvitation(member item.Key) {
	if p.Inventory.Items[member].Unmailed {
		p.warn(member, "invited, but the mail may not have gone out; "+action.UnmailedAdvice)
	} else {
		p.warn(member, action.InvitationPending)
	}
}

// invitedAddresses deals with invitations by e-mail, which no spec can declare.
func (p *planner) invitedAddresses(team api.Team, have *model.Team) {
	for _, email := range sortedKeys(have.InvitedAddresses) {
		r := proposal{Change: action.Change{Key: item.Key{Kind: item.KindInvitation, Of: team.Name, Name: email}}, on: removal.Undeclared}
		if team.Members != nil {
			r.on = removal.Unlisted
		}
		if !p.Observed.Invites() {
			r.obstacle = &removal.Decision{Verdict: removal.Blocked, Why: "Quay withdraws it only while FEATURE_MAILING is on", Unmanaged: true}
		}
		if !p.Desired.Denied.Has(email) {
			p.remove(r, action.Repeat(have.InvitedAddresses[email], action.Call2((*quay).WithdrawInvitation, team.Name, email)))
		}
	}
}
