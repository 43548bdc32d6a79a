package plan

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// creatorField, in a robot's metadata, names the owner that it was created for. Quay never changes metadata.
const creatorField = "createdFor"

func robotsWithFederations(contents *api.Contents) (names []string) {
	for _, robot := range contents.QuayRobots {
		if robot.Federations != nil {
			names = append(names, robot.Name)
		}
	}
	return names
}

func (p *planner) robots() {
	for _, robot := range p.Desired.QuayRobots {
		p.robot(robot)
	}
	mirrors := p.mirrorsByRobot()
	for _, name := range sortedKeys(p.Observed.Robots) {
		if key := RobotKey(name); !p.declared[key] && !p.Desired.frozen(key) {
			p.removeRobot(key, mirrors[api.RobotUsername(p.Desired.Name, name)])
			p.federations(name, nil, p.Observed.Robots[name].Federations)
		}
	}
}

func (p *planner) robot(robot api.Robot) {
	key, have := RobotKey(robot.Name), p.Observed.Robots[robot.Name]
	p.declare(key)
	if have == nil {
		p.adding[key] = true
		p.change(Change{Verb: Add, Key: key, Stage: StagePrincipals}, func(ctx context.Context, run *Run) error {
			created, err := run.Quay.CreateRobot(ctx, run.Org, robot.Name, ptr.Deref(robot.Description, ""), map[string]string{creatorField: p.Marker.Owner})
			return p.keepToken(run, created, true, err)
		})
		p.federations(robot.Name, robot.Federations, nil)
		return
	}
	if robot.Description != nil && *robot.Description != have.Description {
		p.warn(key, "Quay cannot change a robot's description; the robot and its token are kept")
	}
	p.token(robot, have)
	p.federations(robot.Name, robot.Federations, have.Federations)
}

// federations makes a given list exact, and takes from an omitted one what the spec had added.
func (p *planner) federations(robot string, want []api.Federation, have []quayclient.Federation) {
	scope := Scope(api.KindFederation, robot)
	if !p.available(scope, len(want) > 0) {
		return
	}
	keyOf := func(f quayclient.Federation) Key { return Key{scope.Kind, robot, f.Issuer + " " + f.Subject} }
	var next []quayclient.Federation
	var dropped []Key
	added, on := 0, leftSpec
	if want != nil {
		on = unlisted
	}
	for _, declared := range want {
		if federation := quayclient.Federation(declared); p.declare(keyOf(federation)) {
			next = append(next, federation)
			if !slices.Contains(have, federation) {
				added++
			}
		}
	}
	for _, federation := range have {
		switch key := keyOf(federation); {
		case p.declared[key]:
		case p.removable(key, on):
			p.retain(key)
			dropped = append(dropped, key)
		default:
			next = append(next, federation)
		}
	}
	if added+len(dropped) == 0 {
		return
	}
	slices.SortFunc(next, func(a, b quayclient.Federation) int { return keyOf(a).Compare(keyOf(b)) })
	change := Change{
		Verb: Update, Key: scope, Detail: fmt.Sprintf("%d added, %d removed", added, len(dropped)),
		Stage: StageMembers, Needs: p.created(RobotKey(robot)), Forgets: dropped,
	}
	if len(dropped) > 0 {
		change.Stage = StageRevoke
	}
	p.change(change, func(ctx context.Context, run *Run) error {
		return run.Quay.SetRobotFederations(ctx, run.Org, robot, next)
	})
}
