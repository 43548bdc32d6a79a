// Package archive plans what leaves an organization readable, and takes away every right to write. It does no I/O.
package archive

import (
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/lapse"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Plan is what remains to be done before an organization is archived.
type Plan struct {
	plan.Plan
	// HandMade holds the changes to what no spec has put there, so that none brings it back.
	HandMade map[*action.Change]bool
}

type planner struct {
	Plan
	desired   *model.Desired
	observed  *model.Observed
	inventory inventory.Inventory
	// rules include the baseline's.
	rules, baselineRules map[item.Grantee][]model.Rule
}

// Build needs an observation of all access, prune policies and mirrors.
func Build(in plan.Input) *Plan {
	p := &planner{Plan: Plan{HandMade: map[*action.Change]bool{}}, desired: in.Desired, observed: in.Observed, inventory: in.Inventory}
	p.rules, p.baselineRules = model.ByGrantee(model.Rules(in.Desired)), model.ByGrantee(model.Rules(&model.Desired{Baseline: in.Desired.Baseline}))
	demotions := p.teams()
	p.grants(demotions)
	p.defaultPermissions()
	p.endTemporary(demotions)
	p.prunePolicies("")
	p.organizationMirror()
	for _, repo := range p.observed.Repositories {
		p.prunePolicies(repo.Name)
		p.mirror(repo)
	}
	slices.SortStableFunc(p.Changes, action.CompareChanges)
	slices.SortFunc(p.Problems, item.Problem.Compare)
	p.Unknown = p.observed.Unknown.Problems()
	return &p.Plan
}

// lower adds a change that takes something away.
func (p *planner) lower(verb item.Verb, key item.Key, detail string, op action.Op) *action.Change {
	change := &action.Change{Verb: verb, Key: key, Detail: detail, Stage: action.StageRevoke, Op: op}
	if kind := key.Kind; kind != api.KindPrunePolicy && kind != api.KindMirror {
		change.Loss = item.LossAccess
	}
	p.Changes, p.HandMade[change] = append(p.Changes, change), !p.inventory.Has(key) && !p.inventory.Orphans[key]
	return change
}

// endOfTime is later than any expiresAt.
var endOfTime = time.Date(10000, time.January, 2, 0, 0, 0, 0, time.UTC)

// endTemporary ends all that would end later, since nobody would see to that. It replaces the other changes to those items.
func (p *planner) endTemporary(demotions []demotion) {
	withOrphans := p.inventory.Clone()
	for key := range p.inventory.Orphans {
		withOrphans.Items[key] = inventory.Record{}
	}
	endings, gone := lapse.Changes(p.desired.Name, p.observed, withOrphans, endOfTime)
	endings = slices.DeleteFunc(endings, func(change *action.Change) bool {
		grantee := item.GranteeAt(change.Key)
		keepsRead := !gone[grantee.Key()] && slices.ContainsFunc(demotions, func(demoted demotion) bool { return demoted.grantee == grantee })
		// What is only lowered goes lower still.
		return keepsRead || change.Verb != item.Remove && change.Key.Kind != api.KindToken
	})
	for _, change := range endings {
		gone[change.Key] = true
	}
	p.Changes = append(slices.DeleteFunc(p.Changes, func(change *action.Change) bool {
		return gone[change.Key] || gone[change.Key.Root()] || gone[item.GranteeAt(change.Key).Key()]
	}), endings...)
}

func (p *planner) prunePolicies(repo string) {
	for _, policy := range p.observed.PoliciesOf(repo).Prune {
		p.lower(item.Remove, item.PrunePolicy(repo, policy), "", action.Call2((*quayclient.Client).DeletePrunePolicy, repo, policy.ID))
	}
}

func (p *planner) mirror(repo *model.Repository) {
	if repo.Mirror != nil && repo.Mirror.Enabled {
		p.lower(item.Update, item.Scope(api.KindMirror, repo.Name), "switch off", action.Call1((*quayclient.Client).DisableRepositoryMirror, repo.Name))
	}
}

func (p *planner) organizationMirror() {
	if mirror := p.observed.Mirror; mirror != nil && mirror.Enabled {
		off := *mirror
		off.Enabled = false
		p.lower(item.Update, item.Scope(api.KindMirror, ""), "switch off", action.Call2((*quayclient.Client).UpdateOrganizationMirror, off, nil))
	}
}
