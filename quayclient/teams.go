package quayclient

import (
	"context"
	"net/url"
)

const teamRoute = orgRoute + "/team/{team}"

// Team is a team as GetOrganization shows it.
type Team struct {
	Name string `json:"name"`
	// Role is "member", "creator" or "admin".
	Role        string `json:"role"`
	Description string `json:"description"`
	// MemberCount counts people and robots, but not invitations.
	MemberCount int `json:"member_count"`
	// RepoCount counts grants, including those on recently deleted repositories.
	RepoCount int  `json:"repo_count"`
	IsSynced  bool `json:"is_synced"`
}

// PutTeam creates or updates a team. A nil description is left as it is.
func (c *Client) PutTeam(ctx context.Context, org, team, role string, description *string) error {
	return c.write(ctx, put(teamRoute, org, team).withBody(struct {
		Role        string  `json:"role"`
		Description *string `json:"description,omitempty"`
	}{role, description}))
}

// DeleteTeam deletes a team with its grants and default permissions.
func (c *Client) DeleteTeam(ctx context.Context, org, team string) error {
	return c.write(ctx, del(teamRoute, org, team))
}

// TeamMembers is who is in a team, and where they come from.
type TeamMembers struct {
	// Members has one entry for each pending invitation too, so a name can occur more than once.
	Members []TeamMember
	// InvitedAddresses has an e-mail address for each pending invitation that names no user.
	InvitedAddresses []string
	// Sync is nil unless the team follows a directory group. It is empty if the caller may not see which.
	Sync *TeamSync
	// BaseDN is what an LDAP group's DN is relative to. Quay tells only a caller who may set up a sync.
	BaseDN string
}

// TeamMember is a person or robot in a team, or invited to it.
type TeamMember struct {
	// Name is "org+name" for a robot.
	Name    string `json:"name"`
	IsRobot bool   `json:"is_robot"`
	Invited bool   `json:"invited"`
}

// TeamSync names a directory group by one of its fields.
type TeamSync struct {
	// GroupDN is an LDAP group, relative to the base DN.
	GroupDN string `json:"group_dn,omitempty"`
	// GroupName is an OIDC group.
	GroupName string `json:"group_name,omitempty"`
}

type teamMemberReply struct {
	TeamMember
	Email string `json:"email"`
}

func (r teamMemberReply) complete() bool { return r.Name != "" || r.Email != "" }

type teamMembersReply struct {
	Members list[teamMemberReply] `json:"members"`
	Synced  *struct {
		Config looseObject `json:"config"`
	} `json:"synced"`
	CanSync struct {
		BaseDN string `json:"base_dn"`
	} `json:"can_sync"`
}

func (r teamMembersReply) complete() bool { return r.Members.complete() }

// GetTeamMembers reads a team's members, pending invitations and directory group.
func (c *Client) GetTeamMembers(ctx context.Context, org, team string) (TeamMembers, error) {
	got, err := fetch[teamMembersReply](ctx, c, get(teamRoute+"/members", org, team).withQuery(url.Values{"includePending": {"true"}}))
	out := TeamMembers{BaseDN: got.CanSync.BaseDN}
	for _, member := range got.Members {
		if member.Name != "" {
			out.Members = append(out.Members, member.TeamMember)
		} else {
			out.InvitedAddresses = append(out.InvitedAddresses, member.Email)
		}
	}
	if got.Synced != nil {
		out.Sync = &TeamSync{GroupDN: string(got.Synced.Config["group_dn"]), GroupName: string(got.Synced.Config["group_name"])}
	}
	return out, err
}

// AddTeamMember adds a person, or a robot as "org+name", and tells whether Quay only sent an invitation.
// Each repeat for an invited person sends another. The invitation stands even if the error is ErrMailFailed.
func (c *Client) AddTeamMember(ctx context.Context, org, team, member string) (invited bool, err error) {
	got, err := fetch[teamMemberReply](ctx, c, put(teamRoute+"/members/{member}", org, team, member))
	return got.Invited, err
}

// RemoveTeamMember removes a member, or withdraws one invitation.
func (c *Client) RemoveTeamMember(ctx context.Context, org, team, member string) error {
	return c.write(ctx, del(teamRoute+"/members/{member}", org, team, member))
}

// RemoveOrganizationMember takes a person out of all teams, synced ones too, and deletes their grants on all repositories.
// Quay does not log it.
func (c *Client) RemoveOrganizationMember(ctx context.Context, org, user string) error {
	return c.write(ctx, del(orgRoute+"/members/{member}", org, user))
}

// InviteAddress invites whoever has an e-mail address. Without mailing the error is ErrNoRoute.
func (c *Client) InviteAddress(ctx context.Context, org, team, email string) error {
	return c.write(ctx, put(teamRoute+"/invite/{email}", org, team, email))
}

// WithdrawInvitation withdraws one invitation that was sent to an e-mail address.
func (c *Client) WithdrawInvitation(ctx context.Context, org, team, email string) error {
	return c.write(ctx, del(teamRoute+"/invite/{email}", org, team, email))
}

// ListTeamPermissions lists a team's grants on repositories.
func (c *Client) ListTeamPermissions(ctx context.Context, org, team string) ([]RepositoryRole, error) {
	return c.listRepositoryRoles(ctx, get(teamRoute+"/permissions", org, team))
}

// SyncTeam makes a team that follows no group follow one. With OIDC it removes the team's people, who
// return at their next sign-in.
func (c *Client) SyncTeam(ctx context.Context, org, team string, group TeamSync) error {
	return c.write(ctx, post(teamRoute+"/syncing", org, team).withBody(group))
}

// UnsyncTeam stops a team from following its group, if it has one.
func (c *Client) UnsyncTeam(ctx context.Context, org, team string) error {
	return c.write(ctx, del(teamRoute+"/syncing", org, team))
}
