package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) robots() {
	for _, robot := range p.Desired.QuayRobots {
		p.robot(robot)
	}
	for _, name := range sortedKeys(p.Observed.Robots) {
		if key := item.Robot(name); !p.declared[key] && !p.Desired.IsFrozen(key) {
			p.removeRobot(key)
			var none []api.Federation
			if p.kept[key] {
				none = []api.Federation{}
			}
			p.federations(name, none, p.Observed.Robots[name].Federations)
		}
	}
}

func (p *planner) robot(robot api.Robot) {
	key, have := item.Robot(robot.Name), p.Observed.Robots[robot.Name]
	if p.Observed.IsTwin(robot.Name) {
		p.raise(key, problem.Stall(api.ReasonConflict, "this is the name of another robot's twin, which rotateOverlap has made").Advise("choose another name"))
		return
	}
	p.declare(key)
	if have == nil {
		p.adding[key] = true
		p.change(action.Change{Verb: item.Add, Key: key, Stage: action.StagePrincipals}, func(ctx context.Context, run *action.Run) error {
			created, err := run.Quay.CreateRobot(ctx, run.Org, robot.Name, ptr.Deref(robot.Description, ""), map[string]string{model.CreatorField: p.Marker.Owner})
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

// federations makes a given list exact, and takes from an omitted one what the spec had added. The rest is undeclared access.
func (p *planner) federations(robot string, want []api.Federation, have []quayclient.Federation) {
	scope := item.Scope(api.KindFederation, robot)
	if !p.available(scope, len(want) > 0) {
		return
	}
	keyOf := func(f quayclient.Federation) item.Key { return federationKey(robot, f) }
	var next []quayclient.Federation
	var dropped []item.Key
	var added []string
	on := removal.LeftSpec
	if want != nil {
		on = removal.Unlisted
	} else if p.declared[item.Robot(robot)] {
		on |= removal.Undeclared
	}
	for _, declared := range want {
		if federation := quayclient.Federation(declared); p.declare(keyOf(federation)) {
			next = append(next, federation)
			if doubt := spelling.FederationDoubt(declared.Issuer, declared.Subject); doubt != "" {
				p.warn(keyOf(federation), doubt)
			}
			if !slices.Contains(have, federation) {
				added = append(added, keyOf(federation).Name)
			}
		}
	}
	for _, federation := range have {
		switch key := keyOf(federation); {
		case p.declared[key]:
		case p.removable(key, on):
			// The entry keeps the list in view until it is gone.
			p.Intent.Items[key] = inventory.Record{}
			dropped = append(dropped, key)
		default:
			p.retain(key)
			next = append(next, federation)
			if on&removal.Undeclared != 0 && !p.Inventory.Has(key) {
				p.report(key, "")
			}
		}
	}
	if len(added)+len(dropped) == 0 {
		return
	}
	slices.SortFunc(next, func(a, b quayclient.Federation) int { return keyOf(a).Compare(keyOf(b)) })
	change := action.Change{
		Verb: item.Update, Key: scope, Detail: fmt.Sprintf("%d added, %d removed", len(added), len(dropped)),
		Stage: action.StageMembers, Needs: p.created(item.Robot(robot)), Forgets: dropped,
	}
	if len(dropped) > 0 {
		change.Stage, change.Request = action.StageRevoke, counted(p.countedAs(scope, item.Key{}))
	}
	if len(dropped) > 0 && len(added) > 0 {
		// A revocation is told from a newer plan's by its text.
		change.Detail += "; adds " + strings.Join(added, ", ")
	}
	p.change(change, action.SetFederations(robot, next))
}

func federationKey(robot string, f quayclient.Federation) item.Key {
	return item.Key{Kind: api.KindFederation, Of: robot, Name: f.Issuer + " " + f.Subject}
}

func (p *planner) removeRobot(key item.Key) {
	r := proposal{Change: action.Change{Key: key, Stage: action.StageDissolve, Needs: p.removals.MirrorUse(key.Name).Moving}, on: removal.LeftSpec | removal.Undeclared}
	if p.Observed.IsStrayTwin(key.Name) {
		r.on = removal.Unlisted
	}
	if p.Observed.PushesMirror(p.Desired.Name, key.Name) {
		r.Needs = append(r.Needs, item.Key{Kind: api.KindMirror})
	}
	if len(r.Needs) > 0 {
		r.Stage = action.StageLast
	}
	// A robot stays without access past its date, for as long as anything holds its deletion up.
	if p.Inventory.IsKept(key) && p.removals.Asked(key, r.on) {
		p.kept[key], p.Intent.Kept[key.Name] = true, p.Inventory.Kept[key.Name]
	}
	p.remove(r, func(ctx context.Context, run *action.Run) error {
		err := action.DeleteTwin(key.Name).Then(action.Call1((*quay).DeleteRobot, key.Name))(ctx, run)
		if !errors.Is(err, quayclient.ErrInUse) {
			return err
		}
		run.Update(func(o *action.Outcome) {
			o.Inventory.InUse[key.Name] = p.Now.UTC().Truncate(time.Second)
			o.Inventory.Inherit(key)
			o.Warnings = append(o.Warnings, item.Finding{Key: key, Detail: removal.RobotInUse})
		})
		return action.ErrKept
	})
}

// giveUpRobot notes a robot that Quay will not delete.
func (p *planner) giveUpRobot(key item.Key) {
	if p.Inventory.Has(key) && !p.Inventory.GivenUp(key.Name) {
		p.givingUp = append(p.givingUp, key)
	}
	p.Intent.InUse[key.Name] = cmp.Or(p.Inventory.InUse[key.Name], p.Now.UTC().Truncate(time.Second))
}
