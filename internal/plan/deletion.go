package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Deletion is what deleting a QuayOrganization does to an organization that is its own.
type Deletion struct {
	Policy api.DeletionPolicy
	// Lost lists what goes with the organization, as far as it was observed.
	Lost      []*Change
	Admission Admission
	// Obstacle says why it has to wait, if it does.
	Obstacle *problem.Problem
	// Outcome is the state of the organization for as long as it does.
	Outcome *Outcome
}

// CountsDeletion reports whether deleting the organization is held against a limit, so that its applications must be observed.
func CountsDeletion(d *model.Desired, inventory inventory.Inventory, policy api.DeletionPolicy) bool {
	return policy != api.DeletionDelete && inForce(d, inventory).MaxRemovals != nil
}

// BuildDeletion plans the deletion of an organization under a policy other than Orphan.
func BuildDeletion(in Input, policy api.DeletionPolicy, held api.Ownership) *Deletion {
	d := &Deletion{Policy: policy, Outcome: &Outcome{Ownership: held, Inventory: in.Inventory.Clone(), Known: model.KnownOf(in.Observed, in.Inventory)}}
	counted := roots(in.Observed)
	for key, record := range in.Inventory.Items {
		// The baseline would make its items anew, so nothing is lost with them.
		if record.Baseline {
			delete(counted, key)
			continue
		}
		// A default permission of a team or robot goes with it.
		ofUser := key.Kind == api.KindDefaultPermission && strings.HasPrefix(key.Name, item.Grantee{Type: api.GranteeUser}.String())
		if key.Of == "" && (ofUser || key.Kind == api.KindProxyCache || key.Kind == api.KindMirror || key.Kind == api.KindNotification) {
			counted[key] = true
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(counted), item.Key.Compare) {
		d.Lost = append(d.Lost, &Change{Verb: item.Remove, Key: key, Loss: item.KindOf(key).Loss, Counts: key})
	}
	if foreign := in.Observed.ForeignRobots; len(foreign) > 0 {
		d.Obstacle = problem.Stall(api.ReasonConflict, `Quay takes the "_" in %q for a wildcard, and would delete robots of other organizations with it, such as %s`,
			in.Desired.Name, slices.Min(foreign)).Advise("set deletionPolicy to Orphan")
	} else if policy != api.DeletionDelete {
		d.Obstacle = ImagesIn(slices.Collect(maps.Values(in.Observed.Repositories)))
	}
	if CountsDeletion(in.Desired, in.Inventory, policy) {
		d.Admission = admit(in.Desired, in.Inventory, counted, counted, in.Now)
	}
	if d.Obstacle != nil {
		return d
	}
	// An approval is not used up, since nothing is left to use it on again.
	if d.Obstacle = d.Admission.Problem(); d.Obstacle != nil {
		d.Outcome.Admission, d.Outcome.Inventory.Safeguards = d.Admission, d.Admission.next
	}
	return d
}

// roots returns the teams, robots, repositories and applications that somebody has put in the organization.
func roots(o *model.Observed) map[item.Key]bool {
	roots := map[item.Key]bool{}
	for name := range o.Teams {
		if name != api.OwnersTeam && name != api.MarkerTeam {
			roots[item.Team(name)] = true
		}
	}
	for name := range o.Robots {
		roots[item.Robot(name)] = true
	}
	for name := range o.Repositories {
		roots[item.Repository(name)] = true
	}
	for _, app := range o.Applications {
		roots[item.Application(app.Name)] = true
	}
	return roots
}

// ImagesIn returns the obstacle to deleting an organization with these repositories under DeleteIfEmpty, if there is one.
func ImagesIn(repositories []*model.Repository) *problem.Problem {
	var tagged []string
	for _, repo := range repositories {
		if repo.HasTags {
			tagged = append(tagged, repo.Name)
		}
	}
	if len(tagged) == 0 {
		return nil
	}
	others := ""
	if len(tagged) > 1 {
		others = fmt.Sprintf(" and %d more", len(tagged)-1)
	}
	return problem.Stall(api.ReasonHasImages, "there are tags in repository %q%s", slices.Min(tagged), others).
		Advise("set deletionPolicy to Delete to delete the organization with its images, or to Orphan to leave it")
}
