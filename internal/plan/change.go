package plan

import (
	"cmp"
	"fmt"

	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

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
	// StageChildren makes what belongs to a repository.
	StageChildren
	// StageMirrors follows the grants, since Quay adds one of its own for a mirror's robot that has none.
	StageMirrors
	// StageLast holds what would get in the way of other changes.
	StageLast
	// StageSecrets gives up delivered Secrets, once nothing has stopped the removal of their robots.
	StageSecrets
)

// Loss says what a change takes away; it is empty for nothing.
type Loss string

// The losses. Reverting the spec brings access back, but neither a credential nor data.
const (
	LossAccess     Loss = "access"
	LossCredential Loss = "credential"
	LossData       Loss = "data"
)

// Irreversible reports whether reverting the spec leaves the loss as it is.
func (l Loss) Irreversible() bool { return l == LossCredential || l == LossData }

// Change is one step of a plan.
type Change struct {
	Verb Verb
	Key  Key
	// Detail says more about the change, and never holds a secret.
	Detail string
	Loss   Loss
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
	// Denial marks a removal of a denied user.
	Denial bool
	// Destroys marks a change that takes a last look before its request.
	Destroys bool
	// SparesImages marks a repository's deletion, whose last look must also find no tag.
	SparesImages bool
	// Counts is the item that the safeguards count a removal as; the zero Key if they do not.
	Counts Key
	// Attempt identifies any other change, together with the spec that asks for it.
	Attempt string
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

// ItemProblem is a problem of one item.
type ItemProblem struct {
	Key Key
	*problem.Problem
}

func (p ItemProblem) Error() string { return Finding{p.Key, p.Problem.Error()}.String() }

// Compare orders problems.
func (p ItemProblem) Compare(other ItemProblem) int {
	return cmp.Or(p.Key.Compare(other.Key), cmp.Compare(p.Cause, other.Cause))
}

// CompareChanges orders changes as they are made.
func CompareChanges(a, b *Change) int {
	return cmp.Or(cmp.Compare(a.Stage, b.Stage), a.Key.Compare(b.Key))
}
