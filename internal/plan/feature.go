package plan

import (
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// single starts on an item of which its parent has at most one, and reports whether the spec declares it and Quay offers it.
func (p *planner) single(removing action.Change, declared, exists bool, remove action.Op) bool {
	switch {
	case !p.available(removing.Key, declared):
	case declared:
		return p.declare(removing.Key)
	case exists:
		p.remove(proposal{Change: removing, on: removal.LeftSpec}, remove)
	}
	return false
}

// available reports whether this Quay offers a scope, and has said what it holds. If not, the inventory keeps what it has there.
// A spec that declares something which Quay does not offer has a problem.
func (p *planner) available(scope item.Key, declared bool) bool {
	if p.Observed.IsUnknown(scope) {
		p.unavailable[scope] = true
		return false
	}
	feature := item.FeatureOf(scope)
	if _, noRoute := p.Observed.Unreadable[scope]; !noRoute && feature.Enabled(p.Observed.Config) {
		return true
	}
	p.unavailable[scope] = true
	if declared {
		p.raise(scope, feature.Unsupported(p.Observed.Config))
	}
	return false
}
