package plan

import (
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// RobotInUse is the warning about a robot that Quay refuses to delete.
const RobotInUse = "Quay keeps it while a repository's mirror names it, even one that is off, or deleted and not yet purged"

const (
	// kindRefusal is the kind of the inventory entry whose note says when a robot was last found in use.
	kindRefusal api.ItemKind = "refused deletion"
	// refusalLasts is the time between tries. No read shows that Quay has purged a deleted repository.
	refusalLasts = time.Hour
)

// NoteRefusal records that Quay would not delete a robot, so that not every resync asks again.
func (i Inventory) NoteRefusal(robot string, now time.Time) {
	i.Note(Key{Kind: kindRefusal, Name: robot}, now.UTC().Format(time.RFC3339))
}

// MayDeleteRobots reports whether a plan could delete a robot. The organization's mirror must then be
// observed, because Quay silently deletes it with its robot.
func (d *Desired) MayDeleteRobots(observed *Observed, inventory Inventory) bool {
	declared := d.Items()
	for name := range observed.Robots {
		if key := RobotKey(name); !declared[key] && (d.RemoveUnmanaged || inventory.Has(key)) {
			return true
		}
	}
	return false
}

// mirrorUse is how the observed mirrors of repositories use one robot.
type mirrorUse struct {
	// moving are those that the spec points at another robot.
	moving []Key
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
				use.moving = append(use.moving, Scope(api.KindMirror, name))
			} else {
				use.lasting = true
			}
			uses[mirror.Robot] = use
		}
	}
	return uses
}

func (p *planner) deleteRobot(key Key, use mirrorUse) {
	mirrorKey, mirror, want := Key{Kind: api.KindMirror}, p.Observed.Mirror, p.Desired.QuayMirror
	_, noRoute := p.Observed.Unreadable[mirrorKey]
	pushesMirror := mirror != nil && mirror.Robot == api.RobotUsername(p.Desired.Name, key.Name)
	refusal := Key{Kind: kindRefusal, Name: key.Name}
	refusedAt, _ := time.Parse(time.RFC3339, p.Inventory.Items[refusal].Note)

	p.retain(key)
	switch {
	case noRoute && knownToBeAtLeast(p.Observed.Config, featureOrgMirror.Since):
		p.raise(key, Retry("not deleted, because Quay did not say whether the organization's mirror uses it"))
	case pushesMirror && (want == nil && !p.Inventory.Has(mirrorKey) || want != nil && want.Robot == key.Name):
		p.report(key, "kept, because deleting it would delete the organization's mirror")
	case use.lasting, len(use.moving) == 0 && p.Now.Before(refusedAt.Add(refusalLasts)):
		p.Intent.NoteRefusal(key.Name, p.Now)
		p.retain(refusal)
		p.warn(key, RobotInUse)
	default:
		deletion := Change{Key: key, Op: DeleteRobot{Name: key.Name}, Stage: StageDissolve, Needs: use.moving}
		if pushesMirror {
			deletion.Needs = append(deletion.Needs, mirrorKey)
		}
		if len(deletion.Needs) > 0 {
			deletion.Stage = StageLast
		}
		p.deleting[key] = p.remove(deletion)
	}
}
