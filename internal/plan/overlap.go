package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Quay has one token for a robot, so a rotation with an overlap alternates between the robot and a twin. It gives the spare
// account a new token and all the access, and then marks that account as the one in use. Only this last request
// fulfils the rotation, so a crash before it costs nobody the current login. Another new token for the spare one ends the overlap.

func overlapOf(robot api.Robot) time.Duration {
	return time.Duration(robot.RotateOverlap.Seconds()) * time.Second
}

// overlapEnd rounds up, since status holds whole seconds.
func overlapEnd(start time.Time, robot api.Robot) metav1.Time {
	if overlapOf(robot) > 0 {
		start = start.Add(overlapOf(robot) + time.Second)
	}
	return metav1.NewTime(start).Rfc3339Copy()
}

// followedOverlap returns the overlap that runs for a robot, whose record was earlier and is now as given.
func (p *planner) followedOverlap(robot api.Robot, earlier, now api.RobotStatus) api.Overlap {
	switch twin := p.Observed.Twins[robot.Name]; {
	case twin.Overlaps(earlier):
		return earlier.Overlap
	case twin != nil && (earlier.TokenFingerprint != now.TokenFingerprint || earlier.Twin != twin.Name):
		// Status has missed a rotation, so somebody may have the spare token.
		return api.Overlap{TokenFingerprint: item.Digest(twin.SpareToken), EndsAt: overlapEnd(p.Now, robot)}
	default:
		return api.Overlap{}
	}
}

// overlaps plans all that concerns twins. It comes after the changes that their robots' access gets anyway.
func (p *planner) overlaps() {
	for _, robot := range p.Desired.QuayRobots {
		if record, exists := p.Intent.Tokens[robot.Name]; exists && (overlapOf(robot) > 0 || record.Twin != "") {
			p.overlap(robot, record)
		}
	}
	for name, twin := range p.Observed.Twins {
		record, held := p.Intent.Tokens[name]
		if !held {
			record = p.Inventory.Tokens[name]
		}
		// An overlap ends in its time, whatever has become of the robot's resource.
		if key := item.Robot(name); !p.declared[key] && p.deleting[key] == nil && twin.Overlaps(record) {
			if p.Intent.Tokens[name] = record; !p.Now.Before(record.Overlap.EndsAt.Time) {
				p.renewSpare(name, endsOverlap, new(string))
			}
		}
	}
}

const endsOverlap = "the old login ends"

func (p *planner) overlap(robot api.Robot, record api.RobotStatus) {
	twin := p.Observed.Twins[robot.Name]
	if end := overlapEnd(record.TokenIssuedAt.Time, robot); end.Before(&record.Overlap.EndsAt) {
		record.Overlap.EndsAt = end
	}
	p.Intent.Tokens[robot.Name] = record
	rotates, ended := p.rotationIsDue(robot, record), twin.Overlaps(record) && !p.Now.Before(record.Overlap.EndsAt.Time)
	if rotates && switches(robot, record) {
		p.switchLogin(robot, twin, ended)
		return
	}
	if twin == nil {
		return
	}
	if ended && !rotates {
		p.renewSpare(robot.Name, endsOverlap, new(string))
	}
	inUse, spare := twin.Accounts(robot.Name)
	switch {
	case overlapOf(robot) == 0 && (!twin.InUse || rotates && !record.Reassigned):
		p.retireTwin(robot.Name, twin)
	case twin.Overlaps(record):
		// The old login may have created a repository since the rotation.
		p.share(robot.Name, twin, inUse, creatorsGrants)
		p.share(robot.Name, twin, spare, declaredAccess)
	default:
		p.share(robot.Name, twin, inUse, declaredAccess)
		p.share(robot.Name, twin, spare, declaredAccess)
	}
}

// switches reports whether a rotation leaves the old login working. That of another namespace must not.
func switches(robot api.Robot, record api.RobotStatus) bool {
	return overlapOf(robot) > 0 && !record.Reassigned
}

func spareLogin(robot string) item.Key {
	return item.Key{Kind: api.KindToken, Of: robot, Name: "second login"}
}

// renewSpare gives the account that is not in use a new token, and leaves that in token.
func (p *planner) renewSpare(robot, detail string, token *string) *action.Change {
	_, spare := p.Observed.Twins[robot].Accounts(robot)
	change := action.Change{Verb: item.Update, Key: spareLogin(robot), Detail: detail, Stage: action.StageRotate, Routine: true}
	return p.change(change, func(ctx context.Context, run *action.Run) error {
		renewed, err := run.Quay.RegenerateRobotToken(ctx, run.Org, spare)
		if *token = renewed.Token; err == nil {
			editToken(run, robot, func(record *api.RobotStatus) { record.Overlap = api.Overlap{} })
		}
		return err
	})
}

// createTwin is renewSpare for a robot's first rotation. It also returns the twin as it will be.
func (p *planner) createTwin(robot string, token *string) (*action.Change, *model.Twin) {
	name, identity := p.twinName(robot), model.Identity(p.Observed.Robots[robot].Robot)
	twin := &model.Twin{Robot: quayclient.Robot{Name: name}, Holdings: map[string]*model.Holdings{name: {}}}
	p.adding[item.Robot(name)], p.adding[spareLogin(robot)] = true, true
	change := action.Change{Verb: item.Add, Key: spareLogin(robot), Detail: "a twin robot holds it", Stage: action.StageRotate, Routine: true}
	return p.change(change, func(ctx context.Context, run *action.Run) error {
		created, err := run.Quay.CreateRobot(ctx, run.Org, name, model.TwinDescription(robot), map[string]string{model.TwinField: identity})
		if *token = created.Token; err == nil {
			run.Update(func(o *action.Outcome) {
				run.Twins[robot], o.Inventory.Tokens[robot] = name, twin.Describe(o.Inventory.Tokens[robot])
			})
		}
		return err
	}), twin
}

// twinName returns the first name that fits, and that no robot has or is to get.
func (p *planner) twinName(robot string) string {
	const maxUsername = 255
	room := maxUsername - len(api.RobotUsername(p.Desired.Name, ""))
	for suffix, n := model.TwinSuffix, 2; ; suffix, n = fmt.Sprint(model.TwinSuffix, n), n+1 {
		name := strings.TrimRight(robot[:min(len(robot), max(room-len(suffix), 0))], "._-") + suffix
		name = strings.TrimLeft(name[max(len(name)-room, 0):], "-")
		if key := item.Robot(name); !p.Observed.Has(key) && !p.Observed.IsTwin(name) && !p.declared[key] && !p.adding[key] && !p.Desired.IsFrozen(key) {
			return name
		}
	}
}

// switchLogin plans a rotation with an overlap. ended is set if the last one has had its time.
func (p *planner) switchLogin(robot api.Robot, twin *model.Twin, ended bool) {
	name, token := robot.Name, new(string)
	lists := []item.Key{
		model.RobotList, model.RepositoryList, model.GrantsOf(item.Grantee{Type: api.GranteeRobot, Name: name}),
		item.Scope(api.KindDefaultPermission, ""), item.Scope(api.KindFederation, name),
	}
	var renewal *action.Change
	if twin == nil {
		renewal, twin = p.createTwin(name, token)
	} else {
		renewal = p.renewSpare(name, "a new token", token)
	}
	if !ended {
		// A rotation that cannot be finished must not end the overlap that runs.
		renewal.Prefers = lists
	}
	_, spare := twin.Accounts(name)
	change := rotationOf(name)
	change.Detail += fmt.Sprintf("; the old login works for another %s", strings.TrimSpace(string(robot.RotateOverlap)))
	change.Stage, change.Needs, change.Prefers = action.StageLast, []item.Key{renewal.Key}, slices.Concat(lists, p.share(name, twin, spare, allAccess))
	old, created := item.Digest(p.Observed.Robots[name].Token), p.Intent.Tokens[name].Created
	p.change(change, func(ctx context.Context, run *action.Run) error {
		if err := p.keepToken(run, quayclient.Robot{Name: name, Token: *token}, created, useSpare(ctx, run, twin)); err != nil {
			return err
		}
		editToken(run, name, func(record *api.RobotStatus) {
			// The plan may have taken long to get here.
			if now := metav1.Now().Rfc3339Copy(); record.TokenIssuedAt.Before(&now) {
				record.TokenIssuedAt = now
			}
			record.Twin, record.TwinInUse = twin.Name, !twin.InUse
			record.Overlap = api.Overlap{TokenFingerprint: old, EndsAt: overlapEnd(record.TokenIssuedAt.Time, robot)}
		})
		return nil
	})
}

// useSpare makes the spare login the current one, for every cluster.
func useSpare(ctx context.Context, run *action.Run, twin *model.Twin) error {
	username := api.RobotUsername(run.Org, twin.Name)
	if twin.InUse {
		return run.Quay.RemoveTeamMember(ctx, run.Org, api.MarkerTeam, username)
	}
	_, err := run.Quay.AddTeamMember(ctx, run.Org, api.MarkerTeam, username)
	return err
}

// replaceBothTokens is a rotation without an overlap, for a robot that has a twin. The spare token goes first, since a
// change of the other one fulfils the rotation.
func (p *planner) replaceBothTokens(robot string, record api.RobotStatus) action.Op {
	twin := p.Observed.Twins[robot]
	inUse, spare := twin.Accounts(robot)
	return func(ctx context.Context, run *action.Run) error {
		renewed, err := run.Quay.RegenerateRobotToken(ctx, run.Org, spare)
		if err != nil {
			return err
		}
		// The robot takes over again, and the twin can go. Another namespace's token must be dead before anything looks like a rotation.
		returns := twin.InUse && !record.Reassigned
		if returns {
			if err := useSpare(ctx, run, twin); err != nil {
				return err
			}
		}
		replaced, err := run.Quay.RegenerateRobotToken(ctx, run.Org, inUse)
		if returns {
			replaced = renewed
		}
		if err := p.keepToken(run, quayclient.Robot{Name: robot, Token: replaced.Token}, record.Created, err); err != nil {
			return err
		}
		editToken(run, robot, func(record *api.RobotStatus) { record.Twin, record.TwinInUse = twin.Name, twin.InUse && !returns })
		return nil
	}
}

// retireTwin deletes one that is no longer needed, once the robot has all its access.
func (p *planner) retireTwin(robot string, twin *model.Twin) {
	needs := append(p.share(robot, twin, robot, allAccess), item.Scope(api.KindToken, robot), spareLogin(robot), item.Key{Kind: api.KindMirror},
		model.RepositoryList, model.GrantsOf(item.Grantee{Type: api.GranteeRobot, Name: robot}), item.Scope(api.KindDefaultPermission, ""))
	// Quay would delete the mirror with it.
	if p.Observed.PushesMirror(p.Desired.Name, twin.Name) {
		return
	}
	change := action.Change{Verb: item.Update, Key: spareLogin(robot), Detail: "its twin robot is deleted", Stage: action.StageLast, Needs: needs, Routine: true}
	p.change(change, func(ctx context.Context, run *action.Run) error {
		err := action.DeleteTwin(robot)(ctx, run)
		if err == nil {
			editToken(run, robot, func(record *api.RobotStatus) { record.Twin = "" })
		}
		return err
	})
}

func editToken(run *action.Run, robot string, edit func(*api.RobotStatus)) {
	run.Update(func(o *action.Outcome) {
		record := o.Inventory.Tokens[robot]
		edit(&record)
		o.Inventory.Tokens[robot] = record
	})
}
