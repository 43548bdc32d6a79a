package plan

import (
	"context"
	"errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// InvitationPending is the warning about a member who has yet to accept.
const InvitationPending = "invited, and has not accepted yet"

const unmailedAdvice = "check Quay's mail settings; to have it sent again, withdraw the invitation in Quay"

func (p *planner) pendingInvitation(member item.Key) {
	if p.Inventory.Items[member].Unmailed {
		p.warn(member, "invited, but the mail may not have gone out; "+unmailedAdvice)
	} else {
		p.warn(member, InvitationPending)
	}
}

// addMember notes a failure, because Quay stores an invitation before it mails it, and later shows no difference.
func (p *planner) addMember(member item.Key) Op {
	mayInvite := p.Observed.Invites() && p.Observed.Config.Features["REQUIRE_TEAM_INVITE"] && !api.IsRobot(member.Name)
	return func(ctx context.Context, run *Run) error {
		invited, err := run.Quay.AddTeamMember(ctx, run.Org, member.Of, member.Name)
		switch {
		case invited:
			run.Update(func(o *Outcome) {
				o.Warnings = append(o.Warnings, item.Finding{Key: member, Detail: InvitationPending})
			})
		case mayInvite && (errors.Is(err, quayclient.ErrMailFailed) || errors.Is(err, quayclient.ErrUnavailable) && quayclient.CauseOf(err) == ""):
			run.Update(func(o *Outcome) { o.Inventory.Edit(member, func(r *inventory.Record) { r.Unmailed = true }) })
			return problem.Retry("Quay failed (%v); if it has stored an invitation, the mail may not have gone out", err).Advise(unmailedAdvice)
		}
		return err
	}
}

// invitedAddresses deals with invitations by e-mail, which no spec can declare.
func (p *planner) invitedAddresses(team api.Team, have *model.Team) {
	for _, email := range sortedKeys(have.InvitedAddresses) {
		r := proposal{Change: Change{Key: item.Key{Kind: item.KindInvitation, Of: team.Name, Name: email}}, on: removal.Undeclared}
		if team.Members != nil {
			r.on = removal.Unlisted
		}
		if !p.Observed.Invites() {
			r.obstacle = &removal.Decision{Verdict: removal.Blocked, Why: "Quay withdraws it only while FEATURE_MAILING is on", Unmanaged: true}
		}
		if !p.Desired.Denied.Has(email) {
			p.remove(r, Repeat(have.InvitedAddresses[email], call2((*quay).WithdrawInvitation, team.Name, email)))
		}
	}
}

// Repeat is for withdrawing invitations, since Quay takes away one with each request.
func Repeat(times int, op Op) Op {
	return func(ctx context.Context, run *Run) (err error) {
		for i := 0; i < times && err == nil; i++ {
			err = op(ctx, run)
		}
		return err
	}
}
