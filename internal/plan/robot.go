package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) robots() {
	for _, robot := range p.Desired.QuayRobots {
		p.robot(robot)
	}
	mirrors := p.mirrorsByRobot()
	for _, name := range sortedKeys(p.Observed.Robots) {
		if key := item.Robot(name); !p.declared[key] && !p.Desired.IsFrozen(key) {
			p.removeRobot(key, mirrors[api.RobotUsername(p.Desired.Name, name)])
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
	p.declare(key)
	if have == nil {
		p.adding[key] = true
		p.change(Change{Verb: item.Add, Key: key, Stage: StagePrincipals}, func(ctx context.Context, run *Run) error {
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

// federations makes a given list exact, and takes from an omitted one what the spec had added.
func (p *planner) federations(robot string, want []api.Federation, have []quayclient.Federation) {
	scope := item.Scope(api.KindFederation, robot)
	if !p.available(scope, len(want) > 0) {
		return
	}
	keyOf := func(f quayclient.Federation) item.Key {
		return item.Key{Kind: scope.Kind, Of: robot, Name: f.Issuer + " " + f.Subject}
	}
	var next []quayclient.Federation
	var dropped []item.Key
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
			// The entry keeps the list in view until it is gone.
			p.Intent.Items[key] = inventory.Record{}
			dropped = append(dropped, key)
		default:
			p.retain(key)
			next = append(next, federation)
		}
	}
	if added+len(dropped) == 0 {
		return
	}
	slices.SortFunc(next, func(a, b quayclient.Federation) int { return keyOf(a).Compare(keyOf(b)) })
	change := Change{
		Verb: item.Update, Key: scope, Detail: fmt.Sprintf("%d added, %d removed", added, len(dropped)),
		Stage: StageMembers, Needs: p.created(item.Robot(robot)), Forgets: dropped,
	}
	if len(dropped) > 0 {
		change.Stage, change.Destroys, change.Counts = StageRevoke, true, p.countedAs(scope, item.Key{})
	}
	p.change(change, call2((*quay).SetRobotFederations, robot, next))
}

// RobotInUse is the warning about a robot that Quay refuses to delete.
const RobotInUse = "Quay keeps it while a repository's mirror names it, even one that is off, or deleted and not yet purged"

// mirrorUse is how the observed mirrors of repositories use one robot.
type mirrorUse struct {
	// moving are those that the spec points at another robot.
	moving []item.Key
	// lasting is set if any other names it.
	lasting bool
}

// mirrorsByRobot is keyed by the robots' usernames.
func (p *planner) mirrorsByRobot() map[string]mirrorUse {
	next := map[string]string{}
	for i := range p.Desired.QuayRepositories {
		if repo := &p.Desired.QuayRepositories[i]; repo.Mirror != nil {
			next[repo.Name] = api.RobotUsername(p.Desired.Name, repo.Mirror.Robot)
		}
	}
	uses := map[string]mirrorUse{}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if mirror := p.Observed.Repositories[name].Mirror; mirror != nil {
			use := uses[mirror.Robot]
			if robot, declared := next[name]; declared && robot != mirror.Robot {
				use.moving = append(use.moving, item.Scope(api.KindMirror, name))
			} else {
				use.lasting = true
			}
			uses[mirror.Robot] = use
		}
	}
	return uses
}

func (p *planner) removeRobot(key item.Key, use mirrorUse) {
	mirrorKey, mirror, want := item.Key{Kind: api.KindMirror}, p.Observed.Mirror, p.Desired.QuayMirror
	_, noRoute := p.Observed.Unreadable[mirrorKey]
	pushesMirror := mirror != nil && mirror.Robot == api.RobotUsername(p.Desired.Name, key.Name)
	refusal := item.Key{Kind: inventory.KindRefusal, Name: key.Name}
	refusedAt, _ := time.Parse(time.RFC3339, p.Inventory.Items[refusal].Note)

	r := proposal{Change: Change{Key: key, Stage: StageDissolve, Needs: use.moving}, on: leftSpec | undeclared}
	if pushesMirror {
		r.Needs = append(r.Needs, mirrorKey)
	}
	if len(r.Needs) > 0 {
		r.Stage = StageLast
	}
	verdict, _ := p.judge(key, r.on)
	switch {
	// An obstacle would hand the robot over to the organization, and a revert could not take it back.
	case verdict != goes, p.waiting[key]:
	case noRoute && item.QuayIsAtLeast(p.Observed.Config, item.FeatureOrgMirror.Since):
		r.obstacle = failing(problem.Retry("not deleted, because Quay did not say whether the organization's mirror uses it"))
	case pushesMirror && (want == nil && !p.removable(mirrorKey, leftSpec) || want != nil && want.Robot == key.Name):
		r.obstacle = &obstacle{why: "kept, because deleting it would delete the organization's mirror", unmanaged: true}
	case p.keepRobot(r):
		return
	case use.lasting, len(use.moving) == 0 && p.Now.Before(refusedAt.Add(inventory.RefusalLasts)):
		r.obstacle = &obstacle{why: RobotInUse}
		if p.Inventory.Has(key) && !p.Inventory.GivenUp(key.Name) {
			p.givingUp[key] = true
		}
		p.Intent.NoteRefusal(key.Name, p.Now)
		p.retain(refusal)
	}
	if p.kept[key] {
		r.Forgets = []item.Key{item.Scope(item.KindKept, key.Name)}
	}
	p.remove(r, func(ctx context.Context, run *Run) error {
		err := run.Quay.DeleteRobot(ctx, run.Org, key.Name)
		if !errors.Is(err, quayclient.ErrInUse) {
			return err
		}
		run.Update(func(o *Outcome) {
			o.Inventory.NoteRefusal(key.Name, p.Now)
			o.Inventory.Inherit(key)
			o.Warnings = append(o.Warnings, item.Finding{Key: key, Detail: RobotInUse})
		})
		return ErrKept
	})
}
