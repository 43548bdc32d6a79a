package action

import (
	"cmp"
	"context"
	"errors"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// A change that names a robot is made to its twin too.

// accountsOf returns a username and, if it is that of a robot with a twin, the twin's.
func (r *Run) accountsOf(username string) []string {
	accounts := []string{username}
	if grantee := item.GranteeOf(r.Org, username); grantee.Type == api.GranteeRobot {
		r.Update(func(*Outcome) {
			if twin := r.Twins[grantee.Name]; twin != "" {
				accounts = append(accounts, api.RobotUsername(r.Org, twin))
			}
		})
	}
	return accounts
}

// each goes on after a failure, so that a revocation gets as far as it can. It returns the first.
func each[T any](all []T, send func(T) error) (err error) {
	for _, one := range all {
		err = cmp.Or(err, send(one))
	}
	return err
}

// unlessGone is for a removal, since only one of two accounts may have had the item.
func unlessGone(err error) error {
	if errors.Is(err, quayclient.ErrNotFound) {
		return nil
	}
	return err
}

// SetFederations replaces those of a robot.
func SetFederations(robot string, federations []quayclient.Federation) Op {
	return func(ctx context.Context, run *Run) error {
		return each(run.accountsOf(api.RobotUsername(run.Org, robot)), func(account string) error {
			return run.Quay.SetRobotFederations(ctx, run.Org, api.ShortRobotName(account), federations)
		})
	}
}

// CreateDefaultPermission adds one.
func CreateDefaultPermission(permission quayclient.DefaultPermission) Op {
	return func(ctx context.Context, run *Run) error {
		return each(run.accountsOf(permission.Name), func(account string) error {
			permission := permission
			permission.Name = account
			return DropID(run.Quay.CreateDefaultPermission(ctx, run.Org, permission))
		})
	}
}

// SetDefaultRole changes the role of an observed default permission.
func SetDefaultRole(observed *model.Observed, permission quayclient.DefaultPermission, role api.Role) Op {
	return func(ctx context.Context, run *Run) error {
		return each(observed.CopiesOf(permission), func(entry quayclient.DefaultPermission) error {
			return run.Quay.SetDefaultPermissionRole(ctx, run.Org, entry.ID, string(role))
		})
	}
}

// DeleteDefaultPermission removes an observed one.
func DeleteDefaultPermission(observed *model.Observed, permission quayclient.DefaultPermission) Op {
	return func(ctx context.Context, run *Run) error {
		return each(observed.CopiesOf(permission), func(entry quayclient.DefaultPermission) error {
			return unlessGone(run.Quay.DeleteDefaultPermission(ctx, run.Org, entry.ID))
		})
	}
}

// DeleteTwin deletes that of a robot, if it has one.
func DeleteTwin(robot string) Op {
	return func(ctx context.Context, run *Run) error {
		return each(run.accountsOf(api.RobotUsername(run.Org, robot))[1:], func(twin string) error {
			return unlessGone(run.Quay.DeleteRobot(ctx, run.Org, api.ShortRobotName(twin)))
		})
	}
}
