package plan

import (
	"strings"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// keepRobot has a robot lose its access now. Its deletion is yet to come.
func (p *planner) keepRobot(r proposal, until time.Time) {
	if !p.Inventory.IsKept(r.Key) {
		keepFor := strings.TrimSpace(string(removal.KeepRobotsFor(p.Desired, p.Inventory)))
		change := action.Change{Verb: item.Remove, Key: r.Key, Detail: "loses its access now, and is deleted after " + keepFor, Loss: item.LossAccess, Stage: action.StageRevoke, Request: r.Request}
		p.change(change, action.NoRequest)
	}
	p.kept[r.Key], p.Intent.Kept[r.Key.Name] = true, until
	p.hold(r.Key)
}

// revokeKeptRobots takes from them every membership, grant and default permission, whoever made or declares it.
func (p *planner) revokeKeptRobots() {
	if len(p.kept) == 0 {
		return
	}
	revoke := func(key item.Key, robot item.Grantee, op action.Op) {
		if p.kept[robot.Key()] && p.deleting[key.Root()] == nil {
			r := proposal{Change: action.Change{Key: key, Request: counted(p.countedAs(robot.Key(), item.Key{}))}, on: removal.RobotKept}
			if !p.declared[key] {
				r.Forgets = []item.Key{key}
			}
			p.carryOut(r, p.judge(r), op)
		}
	}
	p.Observed.EachReference(p.Desired.Name, func(item item.Key, named item.Grantee) {
		if item.Kind == api.KindMember {
			revoke(item, named, action.RemoveMember(item, p.Observed.Teams[item.Of].Members[item.Name]))
		} else {
			revoke(item, named, action.DeleteGrant(item.Of, named))
		}
	})
	for _, have := range p.Observed.DefaultPermissions {
		named := item.DefaultGrantee(p.Desired.Name, have)
		revoke(item.DefaultPermission(named, have.Creator), named, action.DeleteDefaultPermission(p.Observed, have))
	}
}
