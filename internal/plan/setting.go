package plan

import (
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/setting"
)

// settings records those that the spec moves from their safe values. One that it no longer does stays recorded until a change has made it safe.
func (p *planner) settings() {
	for _, key := range setting.Risky(&p.Desired.Contents) {
		p.declare(key)
	}
	dropped := map[item.Key][]item.Key{}
	for key := range p.Inventory.Items {
		if part, risky := setting.InQuay(key, p.Observed); risky && !p.declared[key] {
			p.retain(key)
			if part != item.Team(p.anchor.protected) {
				dropped[part] = append(dropped[part], key)
			}
			if deletion := p.deleting[key.Root()]; deletion != nil {
				deletion.Forgets = append(deletion.Forgets, key)
			}
		}
	}
	for _, change := range p.Changes {
		change.Forgets = append(change.Forgets, dropped[change.Key]...)
	}
}
