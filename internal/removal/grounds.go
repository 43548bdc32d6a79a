package removal

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// onlyUndeclared reports whether nothing but unmanagedAccess: Remove could ask for a removal.
func (p *Policy) onlyUndeclared(r Proposal) bool {
	return r.Grounds&(Unlisted|RuleDropped|RobotKept) == 0 && (r.Grounds&LeftSpec == 0 || !p.inventory.Has(r.Key))
}

func nothingAsks(p *Policy, r Proposal) Decision {
	if p.onlyUndeclared(r) && (r.Grounds&Undeclared == 0 || !p.desired.RemoveUnmanaged) {
		return Decision{Verdict: Unasked}
	}
	return Decision{}
}

func (p *Policy) spareIf(holds bool, r Proposal, why string) Decision {
	if holds && p.onlyUndeclared(r) {
		return Decision{Verdict: Spared, Why: why}
	}
	return Decision{}
}

func orphaned(p *Policy, r Proposal) Decision {
	return p.spareIf(p.inventory.Orphans[r.Key], r, "kept, because its resource was deleted without it")
}

func referredTo(p *Policy, r Proposal) Decision {
	return p.spareIf(p.needed[r.Key], r, "kept, because a resource refers to it")
}

// notWhollyRead spares an item that is unknown itself, and a team, robot or grant that something unknown may need.
func notWhollyRead(p *Policy, r Proposal) Decision {
	unknown := p.observed.IsUnknown(r.Key)
	switch r.Key.Kind {
	case api.KindGrant:
		unknown = unknown || p.observed.IsUnknown(organizationMirror)
	case api.KindTeam, api.KindRobot:
		unknown = unknown || p.observed.Faulted(api.KindRepository, api.KindMember, api.KindGrant, api.KindNotification)
	}
	return p.spareIf(unknown, r, "kept until all that may need it can be read")
}

func dismantling(p *Policy, r Proposal) Decision {
	return p.spareIf(p.desired.Dismantling, r, "kept while the namespace or a CRD is being deleted")
}

func restoring(p *Policy, r Proposal) Decision {
	return p.spareIf(p.inventory.Restoring(p.now), r, "kept for ten minutes after a restore, in case its resource follows")
}

// neededGrantees returns the teams and robots whose deletion would break what is declared, frozen or orphaned.
// A refused resource may have lost its references to the same slip, so Quay's side counts too.
func (p *Policy) neededGrantees() map[item.Key]bool {
	if !p.desired.RemoveUnmanaged {
		return nil
	}
	needed := map[item.Key]bool{}
	for _, contents := range []*api.Contents{&p.desired.Contents, &p.desired.Frozen} {
		item.EachDeclared(contents, func(declared item.Declared) { needed[declared.Names.Key()] = true })
	}
	p.observed.EachReference(p.desired.Name, func(key item.Key, grantee item.Grantee) {
		if p.desired.IsFrozen(key) || p.inventory.Orphans[key] {
			needed[grantee.Key()] = true
		}
	})
	return needed
}
