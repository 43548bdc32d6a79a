package observe

import (
	"context"
	"errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Lists reads an organization's teams, robots and repositories, and nothing that takes a request for each of them.
func Lists(ctx context.Context, conn *connection.Connection, name string) (*model.Observed, *problem.Problem) {
	return ifItExists(ctx, conn, name, func(o *observer) error { return (&batch{observer: o}).runWithCore(ctx, nil) })
}

// AccessTo is Access for some repositories, at a cost that does not depend on the others. One that does not exist is left out.
// Only the admin teams, and those with a grant, have their members.
func AccessTo(ctx context.Context, conn *connection.Connection, name string, repositories []string) (*model.Observed, *problem.Problem) {
	return ifItExists(ctx, conn, name, func(o *observer) error {
		grants := &batch{observer: o}
		for _, name := range repositories {
			repo, err := o.client.GetRepository(ctx, o.org, name)
			if errors.Is(err, quayclient.ErrNotFound) {
				continue
			} else if err != nil {
				return err
			}
			o.seen.Repositories[name] = &model.Repository{Repository: repo, Grants: map[item.Grantee]api.Role{}}
			grants.userRoles(name)
			grants.teamRoles(name)
		}
		if err := grants.run(ctx); err != nil {
			return err
		}
		members := &batch{observer: o}
		for _, team := range o.seen.Teams {
			reaches := team.IsAdmin()
			for _, repo := range o.seen.Repositories {
				reaches = reaches || repo.Grants[item.Grantee{Type: api.GranteeTeam, Name: team.Name}] != ""
			}
			if reaches {
				members.membersOf(team)
			}
		}
		if err := members.run(ctx); err != nil {
			return err
		}
		if err := o.checkSelfIsAdmin(); err != nil {
			return err
		}
		return o.pairNamedTwins(ctx)
	})
}

func ifItExists(ctx context.Context, conn *connection.Connection, name string, read func(*observer) error) (*model.Observed, *problem.Problem) {
	observed, err := observeWith(ctx, conn, name, func(o *observer) error {
		if !o.seen.Exists {
			return nil
		}
		return read(o)
	})
	if err != nil {
		return nil, Explain(err, conn)
	}
	return observed, nil
}
