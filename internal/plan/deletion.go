package plan

import (
	"maps"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// Deletion is what deleting a QuayOrganization does to an organization that is its own.
type Deletion struct {
	Policy api.DeletionPolicy
	// Lost lists what goes with the organization, as far as it was observed.
	Lost      []*action.Change
	Admission removal.Admission
	// Obstacle says why it has to wait, if it does.
	Obstacle *problem.Problem
	// Outcome is the state of the organization for as long as it does.
	Outcome *action.Outcome
}

// BuildDeletion plans the deletion of an organization under a policy other than Orphan.
func BuildDeletion(in Input, policy api.DeletionPolicy, held api.Ownership) *Deletion {
	removals := removal.New(in.Desired, in.Observed, in.Inventory, in.Now)
	d := &Deletion{Policy: policy, Outcome: &action.Outcome{Ownership: held, Inventory: in.Inventory.Clone(), Known: model.KnownOf(in.Observed, in.Inventory)}}
	for _, key := range removals.Contents() {
		d.Lost = append(d.Lost, &action.Change{Verb: item.Remove, Key: key, Loss: item.KindOf(key).Loss})
	}
	// The resources that spare a repository may be gone before the wait ends.
	maps.Copy(d.Outcome.Inventory.Spared, in.Desired.Spared)
	// An approval is not used up, since nothing is left to use it on again.
	if d.Admission, d.Obstacle = removals.Organization(policy); d.Obstacle != nil && d.Obstacle.Reason == api.ReasonApprovalRequired {
		d.Outcome.Admission, d.Outcome.Inventory.Safeguards = d.Admission, d.Admission.Next
		d.Outcome.Waiting = (&Plan{Admission: d.Admission}).awaited()
	}
	return d
}
