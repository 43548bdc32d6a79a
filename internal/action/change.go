// Package action has the steps of a plan: each change with its requests to Quay, and the outcome of making them.
package action

import (
	"cmp"
	"fmt"

	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// Stage orders changes. Those of one stage are independent of each other.
type Stage int8

const (
	// StageCreate makes the organization.
	StageCreate Stage = iota
	// StageMark claims it. Nothing later is tried if this stage or the one before fails.
	StageMark
	// StageRevoke takes access away, ahead of anything that could fail or take long.
	StageRevoke
	// StageRotate replaces tokens.
	StageRotate
	// StageDissolve removes what had to be stripped or unlinked first.
	StageDissolve
	// StageTwins gives each of a robot's two accounts what only the other has, before a new repository copies default permissions.
	StageTwins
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

// Change is one step of a plan.
type Change struct {
	Verb item.Verb
	Key  item.Key
	// Detail says more about the change, and never holds a secret.
	Detail string
	Loss   item.Loss
	Op     Op
	// Needs are the items whose failure holds this change back.
	Needs []item.Key
	// Prefers are the items whose failure holds it back only if another try may succeed.
	Prefers []item.Key
	// Forgets leave the inventory once the change is made.
	Forgets []item.Key
	// Sent, if set, goes into the item's record once the change is made.
	Sent  *string
	Stage Stage
	// Routine marks a change that repairs no drift, such as a rotation.
	Routine bool
	// SparesImages marks a change whose last look must find no image in its repository that the plan has not allowed for.
	SparesImages bool
	// Attempt identifies the change, together with the spec that asks for it.
	Attempt string

	// Request has the zero Key if the change never needs approval.
	Request removal.Request
}

func (c *Change) String() string {
	if c.Detail == "" {
		return fmt.Sprintf("%s %s", c.Verb, c.Key)
	}
	return fmt.Sprintf("%s %s (%s)", c.Verb, c.Key, c.Detail)
}

// Destroys reports whether the change's own request does what cannot be undone, so that it takes a last look first.
func (c *Change) Destroys() bool {
	return c.Stage == StageRotate || c.SparesImages || c.Verb == item.Remove && c.Loss.Irreversible()
}

// Revokes reports whether the change only ends some access, or the use of a token.
func (c *Change) Revokes() bool {
	return c.Stage == StageRotate || !c.Destroys() && (c.Verb == item.Remove || c.Stage == StageRevoke)
}

// CompareChanges orders changes as they are made.
func CompareChanges(a, b *Change) int {
	return cmp.Or(cmp.Compare(a.Stage, b.Stage), a.Key.Compare(b.Key))
}

// Each setting has a stage of its own: Quay saves the whole row, so two at once could undo each other.
const (
	StageEmail         = StagePrincipals
	StageTagExpiration = StageMembers
)

// Transition is the detail of a change from one value to another.
func Transition[T ~string](from, to T) string { return fmt.Sprintf("%s to %s", from, to) }
