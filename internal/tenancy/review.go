package tenancy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// Review applies the rules that depend on what is in Quay. It also reports whether a refusal has changed what must
// be known about the organization, so that it must be observed again.
func (u *Union) Review(observed *plan.Observed, owner string) (reviewed *Union, reobserve bool) {
	next := u.copied()
	next.Problem = notAllowed(u.exceedsIn(observed, owner, u.own))
	refused := next.Problem != nil
	for i, v := range u.Verdicts {
		if v.inForce() {
			next.Verdicts[i].refusal = notAllowed(append(v.overreaches(observed), u.exceedsIn(observed, owner, v.declaration)...))
			refused = refused || next.Verdicts[i].refusal != nil
		}
	}
	if !refused {
		return u, false
	}
	reviewed = next.resolved()
	for i, v := range reviewed.Verdicts {
		// An item that nobody declares any more may go, which takes a look at its tags or at the mirror first.
		// Under Remove, a frozen one is read for the teams that it needs.
		dropped := u.Verdicts[i].Active && !v.Active && (u.Desired.RemoveUnmanaged || u.Inventory.Has(v.Item) && reviewed.Desired.Fates[v.Item] != plan.FateFrozen)
		reobserve = reobserve || dropped || v.Leaving || v.Active && !u.Verdicts[i].Active
	}
	return reviewed, reobserve
}

// inForce reports whether an attachment is about to have an effect in Quay, by its spec or by its deletion.
func (v *Verdict) inForce() bool { return v.refusal == nil && (v.Active || v.Leaving) }

func (u *Union) exceedsIn(observed *plan.Observed, owner string, d declaration) field.ErrorList {
	a := audit{Union: u}
	a.teams(d.Declaration, observed)
	for i, robot := range d.QuayRobots {
		if u.unproven(robot, d, observed, owner) {
			a.faults = append(a.faults, field.Forbidden(d.Path("quayRobots", i).Child("name"), fmt.Sprintf(
				"robot %q was not created by this organization's resources, so secret, federations and rotation need %s in spec.allow of QuayConnection %q",
				robot.Name, api.AllowAdoption, u.Connection.Name)))
		}
	}
	return a.faults
}

// UnprovenRobots returns the robots that Review would refuse, unless their metadata shows that they were created for the owner.
func (u *Union) UnprovenRobots(observed *plan.Observed, owner string) (names []string) {
	declarations := []declaration{u.own}
	for _, v := range u.Verdicts {
		if v.inForce() {
			declarations = append(declarations, v.declaration)
		}
	}
	for _, d := range declarations {
		for _, robot := range d.QuayRobots {
			if u.unproven(robot, d, observed, owner) {
				names = append(names, robot.Name)
			}
		}
	}
	return names
}

// unproven reports whether a spec hands out the token of someone else's robot, gives another way to one, or replaces it.
func (u *Union) unproven(robot api.Robot, d declaration, observed *plan.Observed, owner string) bool {
	usesToken := robot.Secret != nil || len(robot.Federations) > 0 || robot.RotateEvery != "" || d.rotations[robot.Name] != ""
	have := observed.Robots[robot.Name]
	return usesToken && have != nil && !u.allows(api.AllowAdoption) && !have.CreatedFor(owner, u.Inventory)
}
