package removal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Organization decides on deleting the organization under a policy other than Orphan. The problem says why that has to wait, if it does.
func (p *Policy) Organization(policy api.DeletionPolicy) (Admission, *problem.Problem) {
	if foreign := p.observed.ForeignRobots; len(foreign) > 0 {
		return Admission{}, problem.Stall(api.ReasonConflict, `Quay takes the "_" in %q for a wildcard, and would delete robots of other organizations with it, such as %s`,
			p.desired.Name, slices.Min(foreign)).Advise("set deletionPolicy to Orphan")
	}
	if policy == api.DeletionDelete {
		return Admission{}, nil
	}
	var requests []Request
	for _, key := range p.Contents() {
		requests = append(requests, Request{Key: key, Counted: true, Loses: p.lostWithOrganization(key)})
	}
	admission := p.Admit(requests, nil)
	if images := ImagesIn(slices.Collect(maps.Values(p.observed.Repositories))); images != nil {
		return admission, images
	}
	return admission, admission.Problem()
}

// lostWithOrganization says why an item keeps an organization without images from counting as empty, if it does.
func (p *Policy) lostWithOrganization(key item.Key) string {
	switch {
	case key.Kind == api.KindRepository && (p.inventory.Spared[key.Name] || p.desired.Spared[key.Name]):
		return fmt.Sprintf("deleting the organization deletes %s, which has deletionPolicy: Orphan", key)
	case key.Kind == api.KindRobot && p.robotIsHandMade(key):
		return fmt.Sprintf("deleting the organization destroys the token of %s, which was made by hand", key)
	case key.Kind == api.KindApplication && p.applicationIsHandMade(key):
		return fmt.Sprintf("deleting the organization destroys the client secret of %s, which was made by hand", key)
	default:
		return ""
	}
}

func (p *Policy) robotIsHandMade(key item.Key) bool {
	declared := slices.ContainsFunc(p.desired.QuayRobots, func(robot api.Robot) bool { return robot.Name == key.Name })
	return !declared && !p.inventory.Has(key) && !p.inventory.Orphans[key] && !p.inventory.IsKept(key)
}

// applicationIsHandMade allows for namesakes, of which a spec accounts for one.
func (p *Policy) applicationIsHandMade(key item.Key) bool {
	ids := p.clientIDs(key.Name)
	declared := slices.ContainsFunc(p.desired.QuayApplications, func(app api.Application) bool { return app.Name == key.Name })
	record, recorded := p.inventory.Items[key]
	// Without a client id, the operator stopped right after creating it.
	recorded = recorded && (record.ClientID == "" || slices.Contains(ids, record.ClientID))
	return len(ids) > 1 || !declared && !recorded
}

// Contents lists, in order, what somebody has put in the organization and maxRemovals counts, as far as it was observed.
func (p *Policy) Contents() []item.Key {
	contents := sets.New[item.Key]()
	for name := range p.observed.Teams {
		if name != api.OwnersTeam && name != api.MarkerTeam {
			contents.Insert(item.Team(name))
		}
	}
	for name := range p.observed.Robots {
		contents.Insert(item.Robot(name))
	}
	for name := range p.observed.Repositories {
		contents.Insert(item.Repository(name))
	}
	for _, app := range p.observed.Applications {
		contents.Insert(item.Application(app.Name))
	}
	for key, record := range p.inventory.Items {
		switch grantee, _ := item.DefaultPermissionIn(key); {
		case record.Baseline:
			// The baseline would make its items anew, so nothing is lost with them.
			contents.Delete(key)
		case key.Of != "":
		case key.Kind == api.KindProxyCache, key.Kind == api.KindMirror, key.Kind == api.KindNotification,
			// A default permission of a team or robot goes with it.
			key.Kind == api.KindDefaultPermission && grantee.Type == api.GranteeUser:
			contents.Insert(key)
		}
	}
	return slices.SortedFunc(maps.Keys(contents), item.Key.Compare)
}

// ImagesIn returns the obstacle to deleting an organization with these repositories under DeleteIfEmpty, if there is one.
func ImagesIn(repositories []*model.Repository) *problem.Problem {
	repositories = slices.DeleteFunc(slices.Clone(repositories), func(repo *model.Repository) bool { return !repo.HoldsImages() })
	if len(repositories) == 0 {
		return nil
	}
	first, others := slices.MinFunc(repositories, func(a, b *model.Repository) int { return cmp.Compare(a.Name, b.Name) }), ""
	if len(repositories) > 1 {
		others = fmt.Sprintf(" and %d more", len(repositories)-1)
	}
	return problem.Stall(api.ReasonHasImages, "there are %s in repository %q%s", contentOf(first), first.Name, others).
		Advise("set deletionPolicy to Delete to delete the organization with its images, to Archive to leave it readable, or to Orphan to leave it as it is")
}
