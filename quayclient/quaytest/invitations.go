package quaytest

import "slices"

func invitationRoutes() []route {
	const path = teamPath + "/invite/{email}"
	return behind(featureMailing,
		on(put, path, all(orgAdmin, teamExists, notSynced), inviteAddress),
		on(del, path, all(orgAdmin, teamExists), withdrawFromAddress),
	)
}

func addressView(email string) teamMemberView {
	return teamMemberView{entityView{Kind: "invite", Email: email}, true}
}

// mail answers for an invitation that is already stored, and stays so, unlogged, if its mail fails.
func (c *call) mail(address string, invitation teamMemberView) *reply {
	if slices.Contains(c.options.Undeliverable, address) {
		return dataError("Could not send email. Please contact an administrator and report this problem.")
	}
	c.log("org_invite_team_member")
	return ok(invitation)
}

func inviteAddress(c *call) *reply {
	email, t := c.params["email"], c.team()
	t.invitedAddresses = append(t.invitedAddresses, email)
	return c.mail(email, addressView(email))
}

func withdrawFromAddress(c *call) *reply {
	t := c.team()
	at := slices.Index(t.invitedAddresses, c.params["email"])
	if at < 0 {
		return notFound()
	}
	t.invitedAddresses = slices.Delete(t.invitedAddresses, at, at+1)
	c.log("org_delete_team_member_invite")
	return noContent()
}
