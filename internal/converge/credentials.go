package converge

import (
	"context"
	"errors"
	"strings"

	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (a *applier) createRobot(ctx context.Context, op plan.CreateRobot) error {
	robot, err := a.client.CreateRobot(ctx, a.org, op.Name, op.Description, op.Metadata)
	if err == nil {
		a.record(func(o *Outcome) { a.keepToken(o, robot, true) })
	}
	return err
}

func (a *applier) rotateToken(ctx context.Context, op plan.RotateToken) error {
	robot, err := a.client.RegenerateRobotToken(ctx, a.org, op.Robot)
	if err == nil {
		a.record(func(o *Outcome) { a.keepToken(o, robot, o.Inventory.Tokens[op.Robot].Created) })
	}
	return err
}

func (a *applier) keepToken(outcome *Outcome, robot quayclient.Robot, created bool) {
	request, standing := a.Desired.RotationRequests[robot.Name]
	if !standing {
		request = outcome.Inventory.Tokens[robot.Name].RotationRequest
	}
	record := plan.NewToken(robot.Name, robot.Token, request, a.Now)
	record.Created = created
	outcome.Tokens[robot.Name], outcome.Inventory.Tokens[robot.Name] = robot.Token, record
}

func (a *applier) deleteRobot(ctx context.Context, op plan.DeleteRobot) error {
	err := a.client.DeleteRobot(ctx, a.org, op.Name)
	if refusal, ok := errors.AsType[*quayclient.APIError](err); ok && strings.Contains(refusal.Message, "used by a mirror") {
		a.record(func(o *Outcome) { o.Inventory.NoteRefusal(op.Name, a.Now) })
		return keptError(plan.RobotInUse)
	}
	return err
}

func (a *applier) createApplication(ctx context.Context, op plan.CreateApplication) error {
	app, err := a.client.CreateApplication(ctx, a.org, op.Application)
	if err == nil {
		a.record(func(o *Outcome) {
			o.Applications[op.Application.Name] = app
			o.Inventory.Note(plan.ApplicationKey(op.Application.Name), app.ClientID)
		})
	}
	return err
}
