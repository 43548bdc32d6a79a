package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// withUsers makes an operation that names users. If Quay knows one of them only from its directory,
// it is given an account and the request is sent again.
func (p *planner) withUsers(send Op, usernames ...string) Op {
	if p.Observed.Config.AuthenticationType == databaseAuthentication {
		return send
	}
	return func(ctx context.Context, run *Run) error {
		err := send(ctx, run)
		if !errors.Is(err, quayclient.ErrUnknownUser) {
			return err
		}
		for _, username := range usernames {
			if username == "" || api.IsRobot(username) {
				continue
			}
			if known, linkErr := run.link(ctx, username); !known {
				return cmp.Or(linkErr, err)
			}
		}
		return send(ctx, run)
	}
}

// link reports whether a user has an account by now. The search is by prefix, so only the exact name counts.
func (r *Run) link(ctx context.Context, username string) (bool, error) {
	r.linking.Lock()
	defer r.linking.Unlock()
	if exists, err := r.Quay.UserExists(ctx, username); exists || err != nil {
		return exists, err
	}
	found, err := r.Quay.SearchUsers(ctx, username)
	if err != nil || !slices.Contains(found, quayclient.Entity{Name: username, Kind: quayclient.EntityExternal}) {
		return false, err
	}
	linked, err := r.Quay.LinkUser(ctx, username)
	if err == nil && linked != username {
		return false, problem.Stall(api.ReasonPartiallyApplied, "Quay gave the directory's user the name %q", linked).Advise("use that name")
	}
	return err == nil, err
}
