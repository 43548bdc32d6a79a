package plan

import (
	"context"
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// keepRobot deals with a robot whose removal nothing forbids, and reports whether its deletion is yet to come.
func (p *planner) keepRobot(r proposal) bool {
	until, kept := p.Inventory.KeptUntil(r.Key.Name)
	if keepFor := inForce(p.Desired, p.Inventory).KeepRobotsFor; !kept && keepFor != "" {
		until = p.Now.Add(time.Duration(keepFor.Seconds()) * time.Second)
		r.Stage, r.Needs, r.Detail, r.deferred = StageRevoke, nil, "loses its access now, and is deleted after "+strings.TrimSpace(string(keepFor)), true
		if p.remove(r, func(context.Context, *Run) error { return nil }) != goes {
			return true
		}
	} else if !kept {
		return false
	}
	p.kept[r.Key], p.leaving[r.Key] = true, true
	p.retain(r.Key)
	p.Intent.Note(item.Scope(item.KindKept, r.Key.Name), until.UTC().Format(time.RFC3339))
	if p.Now.Before(until) {
		p.hold(r.Key)
	}
	return p.Now.Before(until)
}

// revokeKeptRobots takes from them every membership, grant and default permission, whoever made or declares it.
func (p *planner) revokeKeptRobots() {
	if len(p.kept) == 0 {
		return
	}
	revoke := func(key item.Key, robot item.Grantee, op Op) {
		if p.kept[robot.Key()] && p.deleting[key.Root()] == nil {
			change := p.change(Change{Verb: item.Remove, Key: key, Stage: StageRevoke, Loss: item.LossAccess, Destroys: true, Counts: p.countedAs(robot.Key(), item.Key{})}, op)
			if !p.declared[key] {
				change.Forgets = []item.Key{key}
			}
		}
	}
	p.Observed.EachReference(p.Desired.Name, func(item item.Key, named item.Grantee) {
		if item.Kind == api.KindMember {
			revoke(item, named, removeMember(item, p.Observed.Teams[item.Of].Members[item.Name]))
		} else {
			revoke(item, named, call2((*quay).DeleteUserPermission, item.Of, named.QuayName(p.Desired.Name)))
		}
	})
	for _, have := range p.Observed.DefaultPermissions {
		named := item.DefaultGrantee(p.Desired.Name, have)
		revoke(item.DefaultPermission(named, have.Creator), named, call1((*quay).DeleteDefaultPermission, have.ID))
	}
}

// RobotsToKeep returns the robots that a plan may begin to keep, whose federations must then be known.
func RobotsToKeep(d *model.Desired, observed *model.Observed, inventory inventory.Inventory) (names []string) {
	if inForce(d, inventory).KeepRobotsFor == "" {
		return nil
	}
	declared := item.Roots(&d.Contents)
	for name := range observed.Robots {
		_, kept := inventory.KeptUntil(name)
		if key := item.Robot(name); !kept && !declared[key] && !d.IsFrozen(key) && (d.RemoveUnmanaged || inventory.Has(key)) {
			names = append(names, name)
		}
	}
	return names
}
