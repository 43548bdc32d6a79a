package plan

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// newToken returns the record of a token that is seen for the first time.
func newToken(robot, token, request string, now time.Time) api.RobotStatus {
	return api.RobotStatus{Name: robot, TokenIssuedAt: metav1.NewTime(now).Rfc3339Copy(), TokenFingerprint: item.Digest(token), RotationRequest: request}
}

// followed returns a robot's record once it describes the token that the robot has now.
func (p *planner) followed(robot api.Robot, earlier api.RobotStatus) api.RobotStatus {
	record, have := earlier, p.Observed.Robots[robot.Name]
	if record.TokenFingerprint != item.Digest(have.Token) {
		record = newToken(have.Name, have.Token, record.RotationRequest, p.Now)
		// The old login is in use again if somebody has deleted the twin, or taken it out of the marker's team.
		record.RotationPending = record.TokenFingerprint == earlier.Overlap.TokenFingerprint
	}
	record.Created, record.Overlap = have.CreatedFor(p.Marker.Owner, p.Inventory), p.followedOverlap(robot, earlier, record)
	return p.Observed.Twins[robot.Name].Describe(record)
}

// token plans a rotation. The wish for one is saved with the token that it is meant for, and any other
// token fulfils it, so a crash on either side of the request leads to exactly one rotation.
func (p *planner) token(robot api.Robot, have *model.Robot) {
	request := p.Desired.RotationRequests[robot.Name]
	record, known := p.Inventory.Tokens[robot.Name]
	if !known {
		// A request that is older than the record, as on a restored resource, has been dealt with.
		record = newToken(robot.Name, have.Token, request, p.Now)
	}
	record = p.followed(robot, record)
	if request != "" && request != record.RotationRequest {
		record.RotationRequest, record.RotationPending = request, true
	}
	// Once the annotation has asked for other robots, an earlier value that names this one is new again.
	if request == "" && p.Desired.RotateAnnotated && p.Desired.Sources[item.Robot(robot.Name)] == "" {
		record.RotationRequest = ""
	}
	key, rotation := item.Robot(robot.Name), rotationOf(robot.Name)
	if own := p.Desired.Namespace; p.Inventory.IsKept(key) && inventory.NamespaceIn(p.Inventory.Items[key].Source, own) != inventory.NamespaceIn(p.Desired.Sources[key], own) {
		record.RotationPending, record.Reassigned = true, true
	}
	if record.Reassigned {
		// Whoever had the robot before still has its token, which must be dead before the robot gets access or is delivered.
		rotation.Key, rotation.Detail, p.adding[key] = key, "a new token, since another namespace had the robot", true
		delete(p.known.Tokens, robot.Name)
	}
	p.Intent.Tokens[robot.Name] = record
	switch {
	case !p.rotationIsDue(robot, record), switches(robot, record):
	case record.Twin != "":
		p.change(rotation, p.replaceBothTokens(robot.Name, record))
	default:
		p.change(rotation, func(ctx context.Context, run *action.Run) error {
			rotated, err := run.Quay.RegenerateRobotToken(ctx, run.Org, robot.Name)
			return p.keepToken(run, rotated, record.Created, err)
		})
	}
}

func rotationOf(robot string) action.Change {
	return action.Change{Verb: item.Update, Key: item.Scope(api.KindToken, robot), Detail: "rotation", Loss: item.LossCredential, Stage: action.StageRotate, Routine: true}
}

func (p *planner) rotationIsDue(robot api.Robot, record api.RobotStatus) bool {
	due, scheduled := model.RotationDue(robot, record)
	return record.RotationPending || scheduled && !p.Now.Before(due)
}

// keepToken records the token that a request has made, unless it failed. It returns err.
func (p *planner) keepToken(run *action.Run, robot quayclient.Robot, created bool, err error) error {
	if err != nil {
		return err
	}
	run.Update(func(o *action.Outcome) {
		record := newToken(robot.Name, robot.Token, cmp.Or(p.Desired.RotationRequests[robot.Name], o.Inventory.Tokens[robot.Name].RotationRequest), p.Now)
		record.Created = created
		o.Tokens[robot.Name], o.Inventory.Tokens[robot.Name] = robot.Token, record
	})
	return nil
}
