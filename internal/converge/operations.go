package converge

import (
	"context"
	"errors"
	"fmt"

	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// make sends the requests of one change. Those that take more than a call are in the files named after them.
func (a *applier) make(ctx context.Context, change *plan.Change) error {
	c, org := a.client, a.org
	switch op := change.Op.(type) {
	case plan.CreateOrganization:
		return c.CreateOrganization(ctx, org, op.Email)
	case plan.UpdateOrganization:
		return c.UpdateOrganization(ctx, org, op.Update)

	case plan.CreateUser:
		return c.CreateUser(ctx, op.Name, op.Email)
	case plan.UpdateUser:
		return c.UpdateUser(ctx, op.Name, op.Update)

	case plan.CreateRobot:
		return a.createRobot(ctx, op)
	case plan.RotateToken:
		return a.rotateToken(ctx, op)
	case plan.DeleteRobot:
		return a.deleteRobot(ctx, op)
	case plan.SetFederations:
		return c.SetRobotFederations(ctx, org, op.Robot, op.Federations)

	case plan.PutTeam:
		return c.PutTeam(ctx, org, op.Name, string(op.Role), op.Description)
	case plan.DeleteTeam:
		return c.DeleteTeam(ctx, org, op.Name)
	case plan.AddMember:
		return a.addMember(ctx, op)
	case plan.RemoveMember:
		return a.removeMember(ctx, op)
	case plan.SyncTeam:
		return replace(op.Replace, func() error { return c.UnsyncTeam(ctx, org, op.Team) }, func() error { return c.SyncTeam(ctx, org, op.Team, op.Group) })
	case plan.UnsyncTeam:
		return c.UnsyncTeam(ctx, org, op.Team)

	case plan.CreateDefaultPermission:
		return a.createDefaultPermission(ctx, op)
	case plan.SetDefaultPermissionRole:
		return c.SetDefaultPermissionRole(ctx, org, op.ID, string(op.Role))
	case plan.DeleteDefaultPermission:
		return c.DeleteDefaultPermission(ctx, org, op.ID)
	case plan.SetGrant:
		return a.setGrant(ctx, op)
	case plan.DeleteGrant:
		return a.deleteGrant(ctx, op)

	case plan.CreateApplication:
		return a.createApplication(ctx, op)
	case plan.UpdateApplication:
		return c.UpdateApplication(ctx, org, op.Application)
	case plan.DeleteApplication:
		return c.DeleteApplication(ctx, org, op.ClientID)

	case plan.CreatePrunePolicy:
		return dropID(c.CreatePrunePolicy(ctx, org, op.Repository, op.Policy))
	case plan.DeletePrunePolicy:
		return c.DeletePrunePolicy(ctx, org, op.Repository, op.ID)
	case plan.CreateImmutabilityPolicy:
		return replace(op.Replaces != "", func() error { return c.DeleteImmutabilityPolicy(ctx, org, op.Repository, op.Replaces) },
			func() error { return dropID(c.CreateImmutabilityPolicy(ctx, org, op.Repository, op.Policy)) })
	case plan.DeleteImmutabilityPolicy:
		return c.DeleteImmutabilityPolicy(ctx, org, op.Repository, op.ID)

	case plan.SetQuota:
		return a.setQuota(ctx, op)
	case plan.DeleteQuota:
		return c.DeleteQuota(ctx, org, op.ID)
	case plan.SetQuotaLimit:
		return a.setQuotaLimit(ctx, op)
	case plan.DeleteQuotaLimit:
		return c.DeleteQuotaLimit(ctx, org, op.QuotaID, op.ID)

	case plan.CreateProxyCache:
		return replace(op.Replace, func() error { return c.DeleteProxyCache(ctx, org) },
			func() error { return c.CreateProxyCache(ctx, org, op.Cache, op.Credentials) })
	case plan.DeleteProxyCache:
		return c.DeleteProxyCache(ctx, org)

	case plan.SetRepositoryMirror:
		return a.setRepositoryMirror(ctx, op)
	case plan.RetireRepositoryMirror:
		return a.retireRepositoryMirror(ctx, op)
	case plan.SetOrganizationMirror:
		return a.setOrganizationMirror(ctx, op)
	case plan.DeleteOrganizationMirror:
		return c.DeleteOrganizationMirror(ctx, org)

	case plan.CreateRepository:
		return c.CreateRepository(ctx, org, op.Name, op.Description, op.Public)
	case plan.DeleteRepository:
		return a.deleteRepository(ctx, op)
	case plan.SetDescription:
		return c.SetRepositoryDescription(ctx, org, op.Repository, op.Description)
	case plan.SetVisibility:
		return c.SetRepositoryVisibility(ctx, org, op.Repository, op.Public)
	case plan.SetState:
		return c.SetRepositoryState(ctx, org, op.Repository, string(op.State))

	case plan.CreateNotification:
		return replace(op.Replaces != "", func() error { return c.DeleteNotification(ctx, org, op.Repository, op.Replaces) },
			func() error { return dropID(c.CreateNotification(ctx, org, op.Repository, op.Notification)) })
	case plan.DeleteNotification:
		return c.DeleteNotification(ctx, org, op.Repository, op.ID)
	case plan.ResetNotification:
		return c.ResetNotification(ctx, org, op.Repository, op.ID)

	default:
		return fmt.Errorf("the operator has no request for %T", op)
	}
}

// replace changes something that Quay can only delete and create.
func replace(exists bool, remove, create func() error) error {
	if exists {
		if err := remove(); err != nil && !errors.Is(err, quayclient.ErrNotFound) {
			return err
		}
	}
	return create()
}

func dropID(_ string, err error) error { return err }
