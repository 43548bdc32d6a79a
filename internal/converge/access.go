package converge

import (
	"context"
	"errors"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (a *applier) addMember(ctx context.Context, op plan.AddMember) error {
	return a.withUsers(ctx, []string{op.Username}, func() error {
		invited, err := a.client.AddTeamMember(ctx, a.org, op.Team, op.Username)
		if invited {
			a.record(func(o *Outcome) {
				o.Warnings = append(o.Warnings, plan.Finding{Key: plan.MemberKey(op.Team, op.Username), Detail: plan.InvitationPending})
			})
		}
		return err
	})
}

func (a *applier) removeMember(ctx context.Context, op plan.RemoveMember) error {
	for range op.Requests {
		if err := a.client.RemoveTeamMember(ctx, a.org, op.Team, op.Username); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) createDefaultPermission(ctx context.Context, op plan.CreateDefaultPermission) error {
	users := []string{op.Permission.Creator}
	if op.Permission.Kind == string(api.GranteeUser) {
		users = append(users, op.Permission.Name)
	}
	return a.withUsers(ctx, users, func() error { return dropID(a.client.CreateDefaultPermission(ctx, a.org, op.Permission)) })
}

func (a *applier) setGrant(ctx context.Context, op plan.SetGrant) error {
	name := op.Grantee.QuayName(a.org)
	if op.Grantee.Type == api.GranteeTeam {
		return a.client.SetTeamPermission(ctx, a.org, op.Repository, name, string(op.Role))
	}
	return a.withUsers(ctx, []string{name}, func() error { return a.client.SetUserPermission(ctx, a.org, op.Repository, name, string(op.Role)) })
}

func (a *applier) deleteGrant(ctx context.Context, op plan.DeleteGrant) error {
	if op.Grantee.Type == api.GranteeTeam {
		return a.client.DeleteTeamPermission(ctx, a.org, op.Repository, op.Grantee.Name)
	}
	return a.client.DeleteUserPermission(ctx, a.org, op.Repository, op.Grantee.QuayName(a.org))
}

// withUsers sends a request that names users. If Quay knows one of them only from its directory,
// it is given an account and the request is sent again.
func (a *applier) withUsers(ctx context.Context, usernames []string, send func() error) error {
	err := send()
	if !errors.Is(err, quayclient.ErrUnknownUser) || a.Observed.Config.AuthenticationType == plan.DatabaseAuthentication {
		return err
	}
	for _, username := range usernames {
		if username == "" || api.IsRobot(username) {
			continue
		}
		if known, linkErr := a.link(ctx, username); linkErr != nil {
			return linkErr
		} else if !known {
			return err
		}
	}
	return send()
}

// link reports whether a user has an account by now. The search is by prefix, so only the exact name counts.
func (a *applier) link(ctx context.Context, username string) (bool, error) {
	a.linking.Lock()
	defer a.linking.Unlock()
	if exists, err := a.client.UserExists(ctx, username); exists || err != nil {
		return exists, err
	}
	found, err := a.client.SearchUsers(ctx, username)
	if err != nil || !slices.Contains(found, quayclient.Entity{Name: username, Kind: quayclient.EntityExternal}) {
		return false, err
	}
	linked, err := a.client.LinkUser(ctx, username)
	if err == nil && linked != username {
		return false, plan.Stall(api.ReasonPartiallyApplied, "Quay gave the directory's user the name %q; use that name", linked)
	}
	return err == nil, err
}
