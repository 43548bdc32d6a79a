package plan

import (
	"context"
	"slices"
)

// Creation returns the change that creates the organization, or nil.
func (p *Plan) Creation() *Change {
	if len(p.Changes) == 0 || p.Changes[0].Stage != StageCreate {
		return nil
	}
	return p.Changes[0]
}

// AfterCreation returns a copy of a plan with a Creation, in which a step follows that before anything else is done.
func (p Plan) AfterCreation(step func(context.Context) error) *Plan {
	creation := *p.Creation()
	create := creation.Op
	creation.Op = func(ctx context.Context, run *Run) error {
		if err := create(ctx, run); err != nil {
			return err
		}
		return step(ctx)
	}
	p.Changes = slices.Concat([]*Change{&creation}, p.Changes[1:])
	return &p
}

// WithoutIntent returns a copy of the plan whose intent lacks the items of some changes.
func (p Plan) WithoutIntent(chosen func(*Change) bool) *Plan {
	if !slices.ContainsFunc(p.Changes, chosen) {
		return &p
	}
	p.Intent = p.Intent.Clone()
	for _, change := range p.Changes {
		if chosen(change) {
			delete(p.Intent.Items, change.Key)
		}
	}
	return &p
}
