package removal

import (
	"maps"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// RobotInUse is the warning about a robot that Quay refuses to delete.
const RobotInUse = "Quay keeps it while a repository's mirror names it, even one that is off, or deleted and not yet purged"

// inUseLasts is the time between tries at deleting such a robot. No read shows that Quay has purged a deleted repository.
const inUseLasts = time.Hour

var organizationMirror = item.Key{Kind: api.KindMirror}

func mirrorUnread(p *Policy, r Proposal) Decision {
	_, noRoute := p.observed.Unreadable[organizationMirror]
	unread := p.observed.IsUnknown(organizationMirror) || noRoute && item.QuayIsAtLeast(p.observed.Config, item.FeatureOrgMirror.Since)
	if r.Key.Kind != api.KindRobot || !unread {
		return Decision{}
	}
	return failing(problem.Retry("not deleted, because Quay did not say whether the organization's mirror uses it"))
}

func pushesOrganizationMirror(p *Policy, r Proposal) Decision {
	if r.Key.Kind != api.KindRobot || !p.observed.PushesMirror(p.desired.Name, r.Key.Name) {
		return Decision{}
	}
	stays := !p.Asked(organizationMirror, LeftSpec) || p.Waits(organizationMirror)
	if want := p.desired.QuayMirror; want != nil {
		stays = want.Robot == r.Key.Name
	}
	if !stays {
		return Decision{}
	}
	return Decision{Verdict: Blocked, Why: "kept, because deleting it would delete the organization's mirror", Unmanaged: true}
}

// keptForARevert fixes the date once, so that no later edit brings it forward.
func keptForARevert(p *Policy, r Proposal) Decision {
	// One that Quay would not delete has had its time.
	if _, overdue := p.inventory.InUse[r.Key.Name]; r.Key.Kind != api.KindRobot || overdue {
		return Decision{}
	}
	until, kept := p.inventory.Kept[r.Key.Name]
	if !kept {
		until = p.now.Add(time.Duration(KeepRobotsFor(p.desired, p.inventory).Seconds()) * time.Second)
	}
	if !p.now.Before(until) {
		return Decision{}
	}
	return Decision{Verdict: Keep, Until: until.UTC().Truncate(time.Second)}
}

func namedByMirror(p *Policy, r Proposal) Decision {
	if r.Key.Kind != api.KindRobot {
		return Decision{}
	}
	if use := p.MirrorUse(r.Key.Name); use.lasting || len(use.Moving) == 0 && p.now.Before(p.inventory.InUse[r.Key.Name].Add(inUseLasts)) {
		return Decision{Verdict: InUse, Why: RobotInUse}
	}
	return Decision{}
}

// MirrorUse is how the observed mirrors of repositories use one robot.
type MirrorUse struct {
	// Moving are those that the spec points at another robot.
	Moving []item.Key
	// lasting is set if any other names it.
	lasting bool
}

// MirrorUse takes a robot's short name.
func (p *Policy) MirrorUse(robot string) MirrorUse {
	return p.mirrored[api.RobotUsername(p.desired.Name, robot)]
}

func (p *Policy) mirrorsByRobot() map[string]MirrorUse {
	next := map[string]string{}
	for i := range p.desired.QuayRepositories {
		if repo := &p.desired.QuayRepositories[i]; repo.Mirror != nil {
			next[repo.Name] = api.RobotUsername(p.desired.Name, repo.Mirror.Robot)
		}
	}
	uses := map[string]MirrorUse{}
	for _, name := range slices.Sorted(maps.Keys(p.observed.Repositories)) {
		if mirror := p.observed.Repositories[name].Mirror; mirror != nil {
			use := uses[mirror.Robot]
			if robot, declared := next[name]; declared && robot != mirror.Robot {
				use.Moving = append(use.Moving, item.Scope(api.KindMirror, name))
			} else {
				use.lasting = true
			}
			uses[mirror.Robot] = use
		}
	}
	return uses
}
