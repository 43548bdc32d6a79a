package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// kindKept is the kind of the inventory entry whose note says when a kept robot is to be deleted.
const kindKept api.ItemKind = "kept until"

// keptUntil returns when a removed robot is to be deleted, if it is being kept.
func (i Inventory) keptUntil(robot string) (time.Time, bool) {
	until, err := time.Parse(time.RFC3339, i.Items[Scope(kindKept, robot)].Note)
	return until, err == nil
}

// WaitsFor returns the deleted attachment that can resume an item whose removal waits for approval, if there is one.
func (i Inventory) WaitsFor(key Key) (source string, waits bool) {
	_, kept := i.keptUntil(key.Name)
	return i.Items[key].Source, i.Items[key].Departed() && (key.Kind != api.KindRobot || !kept)
}

// KeptRobots lists them by name.
func (i Inventory) KeptRobots() (robots []api.KeptRobot) {
	for key := range i.Items {
		if key.Kind == kindKept {
			until, _ := i.keptUntil(key.Of)
			robots = append(robots, api.KeptRobot{Name: key.Of, DeleteAfter: metav1.NewTime(until)})
		}
	}
	slices.SortFunc(robots, func(a, b api.KeptRobot) int { return cmp.Compare(a.Name, b.Name) })
	return robots
}

// keepRobot deals with a robot whose removal nothing forbids, and reports whether its deletion is yet to come.
func (p *planner) keepRobot(r removal) bool {
	until, kept := p.Inventory.keptUntil(r.Key.Name)
	if keepFor := p.Desired.inForce(p.Inventory).KeepRobotsFor; !kept && keepFor != "" {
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
	p.Intent.Note(Scope(kindKept, r.Key.Name), until.UTC().Format(time.RFC3339))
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
	revoke := func(key Key, robot Grantee, op Op) {
		if p.kept[robot.key()] && p.deleting[key.Root()] == nil {
			change := p.change(Change{Verb: Remove, Key: key, Stage: StageRevoke, Loss: LossAccess, Destroys: true, Counts: p.countedAs(robot.key(), Key{})}, op)
			if !p.declared[key] {
				change.Forgets = []Key{key}
			}
		}
	}
	p.Observed.eachReference(p.Desired.Name, func(item Key, named Grantee) {
		if item.Kind == api.KindMember {
			revoke(item, named, removeMember(item, p.Observed.Teams[item.Of].Members[item.Name]))
		} else {
			revoke(item, named, call2((*quay).DeleteUserPermission, item.Of, named.QuayName(p.Desired.Name)))
		}
	})
	for _, have := range p.Observed.DefaultPermissions {
		named := DefaultGrantee(p.Desired.Name, have)
		revoke(defaultPermissionKey(named, have.Creator), named, call1((*quay).DeleteDefaultPermission, have.ID))
	}
}

// RobotsToKeep returns the robots that a plan may begin to keep, whose federations must then be known.
func (d *Desired) RobotsToKeep(observed *Observed, inventory Inventory) (names []string) {
	if d.inForce(inventory).KeepRobotsFor == "" {
		return nil
	}
	declared := Roots(&d.Contents)
	for name := range observed.Robots {
		_, kept := inventory.keptUntil(name)
		if key := RobotKey(name); !kept && !declared[key] && !d.frozen(key) && (d.RemoveUnmanaged || inventory.Has(key)) {
			names = append(names, name)
		}
	}
	return names
}
