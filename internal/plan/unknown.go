package plan

import (
	"cmp"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// unknown reports whether the observation cannot tell about an item, or about something that its change depends on.
func (p *planner) unknown(key item.Key) bool {
	return p.awaitsUnknown[key] || p.Observed.IsUnknown(key)
}

// leaveUnknown takes back what the draft has concluded about unknown items. Each keeps its record and its findings, and gets no change but a revocation.
func (p *planner) leaveUnknown() {
	if len(p.Observed.Unknown) == 0 {
		return
	}
	// What a change needs lies in an earlier stage.
	slices.SortStableFunc(p.Changes, action.CompareChanges)
	p.Changes = slices.DeleteFunc(p.Changes, func(change *action.Change) bool {
		dropped := p.unknown(change.Key) && !p.harmlessIfUnknown(change) || slices.ContainsFunc(slices.Concat(change.Needs, change.Prefers), p.unknown) || p.couldLockOut(change.Key)
		if dropped {
			p.awaitsUnknown[change.Key] = true
		}
		return dropped
	})
	p.keepRecords()
	p.Problems = slices.DeleteFunc(p.Problems, func(failure item.Problem) bool { return p.Observed.IsUnknown(failure.Key) })
	p.Withheld, p.Warnings, p.Unmanaged = p.carry(p.Withheld, nil), p.carry(p.Warnings, p.Earlier.Warnings), p.carry(p.Unmanaged, p.Earlier.Unmanaged)
	p.reportUnknown()
}

// harmlessIfUnknown reports whether a change only takes access away, so that it does no harm if the item is gone already.
func (p *planner) harmlessIfUnknown(change *action.Change) bool {
	switch change.Key.Kind {
	case api.KindGrant:
		// Setting a role lowers it only if the present one has been read.
		repo := p.Observed.Repositories[change.Key.Of]
		lowers := repo != nil && repo.Grants[item.ParseGrantee(change.Key.Name)] != ""
		return (change.Verb == item.Remove || lowers) && change.Stage == action.StageRevoke
	case api.KindMember, api.KindVisibility:
		return change.Stage == action.StageRevoke
	case api.KindRepository:
		return change.Verb == item.Remove && !change.SparesImages
	default:
		return false
	}
}

// couldLockOut reports whether an item may be what keeps the operator's user an admin, while some admin team's members are unknown.
func (p *planner) couldLockOut(key item.Key) bool {
	team := p.Observed.Teams[key.Root().Name]
	ofSelf := key.Kind == api.KindTeam || key.Kind == api.KindTeamSync || key.Kind == api.KindMember && key.Name == p.Observed.Self
	anchored := p.anchor.lasting != "" && !p.unknown(item.Scope(api.KindMember, p.anchor.lasting))
	return ofSelf && !anchored && team != nil && team.IsAdmin() && p.Observed.AdminsUnknown()
}

func (p *planner) keepRecords() {
	intent, before := &p.Intent, p.Inventory
	keep(intent.Items, before.Items, p.unknown)
	keep(intent.Orphans, before.Orphans, p.unknown)
	keep(intent.Former, before.Former, p.unknown)
	keep(intent.Spared, before.Spared, func(repo string) bool { return p.unknown(item.Repository(repo)) })
	keep(intent.Tokens, before.Tokens, func(robot string) bool { return p.unknown(item.Scope(api.KindToken, robot)) })
	// An earlier record may name the wrong account for a token.
	maps.DeleteFunc(p.known.Tokens, func(robot, _ string) bool {
		return p.Observed.Twins[robot] != nil && p.unknown(item.Scope(api.KindToken, robot))
	})
	keep(intent.Kept, before.Kept, func(robot string) bool { return p.unknown(item.Robot(robot)) })
	keep(intent.InUse, before.InUse, func(robot string) bool { return p.unknown(item.Robot(robot)) })
	if p.unknown(item.Scope(api.KindPrunePolicy, "")) {
		intent.Following = before.Following
	}
	maps.DeleteFunc(p.known.Applications, func(name string, _ quayclient.Application) bool { return p.unknown(item.Application(name)) })
	for key := range intent.Items {
		if key.Kind == api.KindMirror && p.unknown(key) {
			p.known.Mirrors[key.Of] = p.EarlierMirrors[key.Of]
		}
	}
	// A dropped rule's grants may be among those that are unknown.
	hidden := p.Observed.Faulted(api.KindGrant, api.KindRobot, api.KindRepository)
	maps.DeleteFunc(p.retiring, func(rule item.Key, _ []item.Key) bool { return hidden || p.unknown(rule) })
	maps.DeleteFunc(p.untraced, func(item.Key, bool) bool { return hidden })
}

// keep gives the chosen keys the values that they had before.
func keep[K comparable, V any](now, before map[K]V, chosen func(K) bool) {
	maps.DeleteFunc(now, func(key K, _ V) bool { return chosen(key) })
	for key, value := range before {
		if chosen(key) {
			now[key] = value
		}
	}
}

// carry replaces the findings about unknown items with the earlier ones.
func (p *planner) carry(findings, earlier []item.Finding) []item.Finding {
	findings = slices.DeleteFunc(findings, func(finding item.Finding) bool { return p.Observed.IsUnknown(finding.Key) })
	for _, finding := range earlier {
		if p.Observed.IsUnknown(finding.Key) {
			findings = append(findings, finding)
		}
	}
	return findings
}

// reportUnknown lists each fault, and each attached item that one touches, so that its resource shows it too.
func (p *planner) reportUnknown() {
	faults := model.Unknown{}
	for _, key := range slices.SortedFunc(maps.Keys(p.Intent.Items), item.Key.Compare) {
		if root := key.Root(); p.Intent.Items[root].Source != "" {
			faults[root] = cmp.Or(faults[root], p.Observed.Fault(key))
		}
	}
	for root := range p.Desired.Sources {
		faults[root] = cmp.Or(faults[root], p.Observed.Fault(root))
	}
	for key := range p.awaitsUnknown {
		if root := key.Root(); p.Desired.Sources[root] != "" && p.Observed.Faulted() {
			faults[root] = cmp.Or(faults[root], p.Observed.Fault(key), awaitsRead)
		}
	}
	for list, fault := range p.Observed.Unknown {
		if faults[list.Root()] != fault {
			faults[list] = cmp.Or(fault, faults[list])
		}
	}
	for key, fault := range faults {
		if fault != nil {
			p.Unknown = append(p.Unknown, item.Problem{Key: key, Problem: fault})
		}
	}
	slices.SortFunc(p.Unknown, item.Problem.Compare)
}

var awaitsRead = &problem.Problem{Reason: api.ReasonProgressing, Transient: true, Cause: "a change waits until something that it depends on has been read"}
