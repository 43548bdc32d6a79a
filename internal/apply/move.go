package apply

import (
	"context"
	"errors"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Move ends the tokens that an organization's former namespace may know, and returns their robots: those of its inventory,
// and, since that may be gone, all that an operator has created. The marker comes last, so a move that is cut short starts again.
func Move(ctx context.Context, conn *connection.Connection, seen observe.Observation, former inventory.Inventory) (rotated []string, _ error) {
	ctx, org := observe.WithAccount(ctx, seen.Declared), seen.Union.Desired.Name
	robots, _, err := conn.Client.ListRobots(ctx, org)
	if err != nil {
		return nil, err
	}
	for _, robot := range robots {
		if !former.Has(item.Robot(robot.Name)) {
			if detailed, err := conn.Client.GetRobot(ctx, org, robot.Name); err != nil {
				return nil, err
			} else if detailed.Metadata[model.CreatorField] == "" && detailed.Metadata[model.TwinField] == "" {
				continue
			}
		}
		// A federation is a way to new tokens. The next plan makes those that the new resource declares.
		if err := conn.Client.SetRobotFederations(ctx, org, robot.Name, nil); err != nil && !errors.Is(err, quayclient.ErrNoRoute) {
			return nil, err
		}
		if _, err := conn.Client.RegenerateRobotToken(ctx, org, robot.Name); err != nil {
			return nil, err
		}
		rotated = append(rotated, robot.Name)
	}
	return rotated, action.Mark(seen.Marker)(ctx, &action.Run{Quay: conn.Client, Org: org})
}
