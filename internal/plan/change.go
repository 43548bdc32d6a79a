package plan

import (
	"cmp"
	"fmt"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Plan is what it takes to bring an organization to its spec. Each list is in a stable order.
type Plan struct {
	// Changes is ordered by stage.
	Changes []*Change
	// Problems are the parts of the spec that cannot be applied.
	Problems []Problem
	// Warnings are differences from the spec that stay on purpose.
	Warnings []Finding
	// Unmanaged is the undeclared access that stays.
	Unmanaged []Finding
	// Intent is the inventory to save before the first change is made.
	Intent Inventory
}

// Verb says what a change does to its item.
type Verb string

// The verbs.
const (
	Add    Verb = "add"
	Update Verb = "change"
	Remove Verb = "remove"
)

// Stage orders changes. Those of one stage are independent of each other.
type Stage int

const (
	// StageCreate makes the organization.
	StageCreate Stage = iota
	// StageMark claims it. Nothing later is tried if this stage or the one before fails.
	StageMark
	// StageRevoke takes access away, ahead of anything that could fail or take long.
	StageRevoke
	// StageDissolve removes what had to be stripped or unlinked first.
	StageDissolve
	// StagePrincipals makes users, robots and teams.
	StagePrincipals
	// StageMembers fills teams, and makes the default permissions that repositories copy.
	StageMembers
	// StageHandover takes admin rights from the operator's own user, once others have replaced them.
	StageHandover
	// StageRepositories makes repositories.
	StageRepositories
	// StageParts makes what belongs to a repository.
	StageParts
	// StageMirrors follows the grants, since Quay adds one of its own for a mirror's robot that has none.
	StageMirrors
	// StageLast holds what would get in the way of other changes.
	StageLast
)

// Op is the request that makes a change; one of this package's operation types.
type Op interface{ isOp() }

// op makes a struct an Op.
type op struct{}

func (op) isOp() {}

// Change is one step of a plan.
type Change struct {
	Verb Verb
	Key  Key
	// Detail says more about the change, and never holds a secret.
	Detail string
	Op     Op
	Stage  Stage
	// Needs are the items whose failure holds this change back.
	Needs []Key
	// Prefers are the items whose failure holds it back only if another try may succeed.
	Prefers []Key
	// Forgets leave the inventory once the change is made.
	Forgets []Key
	// Note, if set, becomes the item's note once the change is made.
	Note *string
	// Routine marks a change that repairs no drift, such as a rotation.
	Routine bool
}

func (c *Change) String() string {
	if c.Detail == "" {
		return fmt.Sprintf("%s %s", c.Verb, c.Key)
	}
	return fmt.Sprintf("%s %s (%s)", c.Verb, c.Key, c.Detail)
}

// Finding is a remark about an item.
type Finding struct {
	Key    Key
	Detail string
}

func (f Finding) String() string {
	if f.Detail == "" {
		return f.Key.String()
	}
	return f.Key.String() + ": " + f.Detail
}

// Compare orders findings.
func (f Finding) Compare(other Finding) int {
	return cmp.Or(f.Key.Compare(other.Key), cmp.Compare(f.Detail, other.Detail))
}

// Problem is a reason why an item, or with the zero Key a whole resource, is not as declared.
type Problem struct {
	Key Key
	// Reason is one of the API's reasons.
	Reason string
	// Message says what failed and what to do.
	Message string
	// Transient is set when trying again may be enough.
	Transient bool
}

// Stall returns a problem with a whole resource that needs a person.
func Stall(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Retry returns a problem with a whole resource that may pass.
func Retry(format string, args ...any) *Problem {
	return &Problem{Reason: api.ReasonQuayUnavailable, Message: fmt.Sprintf(format, args...), Transient: true}
}

func (p *Problem) Error() string {
	if p.Key == (Key{}) {
		return p.Message
	}
	return p.Key.String() + ": " + p.Message
}

// CompareProblems orders problems.
func CompareProblems(a, b Problem) int {
	return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.Message, b.Message))
}

// CompareChanges orders changes as they are made.
func CompareChanges(a, b *Change) int {
	return cmp.Or(cmp.Compare(a.Stage, b.Stage), a.Key.Compare(b.Key))
}
