package denial

import (
	"cmp"
	"context"
	"errors"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Found is what denied users have in an organization.
type Found struct {
	// Doubts are what a removal does not settle.
	Doubts   []item.Finding
	removals []removal
}

// removal is one request, with the access that it takes away.
type removal struct {
	access []item.Key
	send   func(context.Context) error
}

// Access lists the memberships, grants, default permissions and invitations.
func (f Found) Access() (keys []item.Key) {
	for _, removal := range f.removals {
		keys = append(keys, removal.access...)
	}
	slices.SortFunc(keys, item.Key.Compare)
	return slices.Compact(keys)
}

// search fills in one Found.
type search struct {
	*Organization
	Found
	denied model.Denied
	// allowed holds the other accounts that have access.
	allowed map[string]bool
}

// Find only reads: three lists, and each team's invitations if Quay sends mail. With an error, it returns what the other lists show.
func (o *Organization) Find(ctx context.Context, denied model.Denied) (Found, error) {
	s := &search{Organization: o, denied: denied, allowed: map[string]bool{}}
	err := cmp.Or(s.people(ctx, o.client.ListMembers), s.people(ctx, o.client.ListCollaborators), s.defaultPermissions(ctx), s.invitations(ctx))
	s.lookalikes()
	return s.Found, err
}

func (s *search) bars(grantee item.Grantee) bool {
	return s.denied.Bars(grantee, s.profile.User.Username)
}

func (s *search) remove(send func(context.Context) error, access ...item.Key) {
	s.removals = append(s.removals, removal{access, send})
}

func (s *search) people(ctx context.Context, list func(context.Context, string) ([]quayclient.Member, error)) error {
	people, err := list(ctx, s.name)
	for _, person := range people {
		user := item.Grantee{Type: api.GranteeUser, Name: person.Name}
		if !s.bars(user) {
			s.allowed[person.Name] = true
			continue
		}
		var access []item.Key
		for _, team := range person.Teams {
			key := item.Member(team, person.Name)
			if access = append(access, key); s.team(team).IsSynced {
				s.Doubts = append(s.Doubts, item.Finding{Key: key, Detail: "denied, but the team takes its users from a directory group, so Quay will add the user again; remove the user there"})
			}
		}
		for _, repo := range person.Repositories {
			access = append(access, item.Grant(repo, user))
		}
		s.remove(func(ctx context.Context) error { return s.client.RemoveOrganizationMember(ctx, s.name, person.Name) }, access...)
	}
	return err
}

func (s *search) defaultPermissions(ctx context.Context) error {
	permissions, err := s.client.ListDefaultPermissions(ctx, s.name)
	for _, permission := range permissions {
		if grantee := item.DefaultGrantee(s.name, permission); s.bars(grantee) {
			s.remove(func(ctx context.Context) error { return s.client.DeleteDefaultPermission(ctx, s.name, permission.ID) }, item.DefaultPermission(grantee, permission.Creator))
		}
	}
	return err
}

// invitations gives each one a request of its own, since Quay lists and withdraws a person's one by one.
func (s *search) invitations(ctx context.Context) (failure error) {
	for _, team := range s.teams {
		if !s.profile.Config.Features["MAILING"] || team.Name == api.MarkerTeam {
			continue
		}
		listed, err := s.client.GetTeamMembers(ctx, s.name, team.Name)
		if !errors.Is(err, quayclient.ErrNotFound) {
			failure = cmp.Or(failure, err)
		}
		for _, member := range listed.Members {
			if member.Invited && s.bars(item.GranteeOf(s.name, member.Name)) {
				s.remove(func(ctx context.Context) error { return s.client.RemoveTeamMember(ctx, s.name, team.Name, member.Name) }, item.Member(team.Name, member.Name))
			}
		}
		for _, email := range listed.InvitedAddresses {
			if s.denied.Has(email) {
				s.remove(func(ctx context.Context) error { return s.client.WithdrawInvitation(ctx, s.name, team.Name, email) }, item.Key{Kind: item.KindInvitation, Of: team.Name, Name: email})
			}
		}
	}
	return failure
}

// lookalikes is for a person who is denied by the directory's name. The usual account for that name may be someone else's.
func (s *search) lookalikes() {
	if !s.profile.Config.HasDirectory() {
		return
	}
	for name := range s.denied {
		if account := item.UsualAccount(name); s.allowed[account] && account != s.profile.User.Username {
			s.Doubts = append(s.Doubts, item.Finding{Key: item.User(account), Detail: "it has access, and may be the account of the denied " + name + "; write the account's name in deniedUsers"})
		}
	}
	slices.SortFunc(s.Doubts, item.Finding.Compare)
}
