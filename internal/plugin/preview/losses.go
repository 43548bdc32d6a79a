package preview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/archive"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// The kinds of change that are made to a resource alone, and decide what a later one can take away.
const (
	kindDeletionPolicy api.ItemKind = "deletion policy"
	kindSafeguards     api.ItemKind = "safeguards"
)

// recordPolicies shows a changed deletion policy, and safeguards that get looser. earlier is the live or previous version.
func (p *previewer) recordPolicies(earlier, now group, held api.Ownership) {
	if earlier.org == nil || now.org == nil {
		return
	}
	declared := func(org *api.QuayOrganization) api.DeletionPolicy {
		// Plan mode and suspension come and go, so only the field is compared.
		return (&api.QuayOrganization{Spec: api.QuayOrganizationSpec{DeletionPolicy: org.Spec.DeletionPolicy}}).EffectiveDeletionPolicy(held)
	}
	p.recordPolicy("", declared(earlier.org), declared(now.org))
	before := byIdentity(earlier.attachments)
	for _, attachment := range now.attachments {
		repository, is := attachment.(*api.QuayRepository)
		if was, existed := before[label(attachment)].(*api.QuayRepository); is && existed {
			_, name := repository.Item()
			p.recordPolicy(name, cmp.Or(was.Spec.DeletionPolicy, api.DeletionDeleteIfEmpty), cmp.Or(repository.Spec.DeletionPolicy, api.DeletionDeleteIfEmpty))
		}
	}
	if how := loosening(now.org.Spec.Safeguards, earlier.org.Spec.Safeguards); how != "" {
		p.Changes = append(p.Changes, Change{Action: item.Update, Kind: kindSafeguards, Detail: how})
	}
}

// loosening says when safeguards begin to get looser, if they do. Only a value that was written outlasts its edit.
func loosening(now, earlier *api.Safeguards) string {
	switch before := earlier.Stricter(nil); {
	case removal.Looser(now.Stricter(earlier), before):
		return "looser"
	case removal.Looser(now.Stricter(nil), before):
		return "looser, after ten minutes in which nothing is removed or waits"
	default:
		return ""
	}
}

// assumedOwnership is for a plan that does not read the marker. Adopted has the mildest default policy, so no harsher one goes unshown.
func assumedOwnership(org *api.QuayOrganization) api.Ownership {
	return cmp.Or(org.Status.Ownership, api.OwnershipAdopted)
}

func (p *previewer) recordPolicy(repository string, was, is api.DeletionPolicy) {
	if was == is {
		return
	}
	detail := action.Transition(was, is)
	if is == api.DeletionDelete {
		detail += ": deleting the resource will delete images"
	}
	p.Changes = append(p.Changes, Change{Action: item.Update, Kind: kindDeletionPolicy, Of: repository, Detail: detail})
}

// planDeletion shows what goes with a QuayOrganization that only the previous files hold.
func (p *previewer) planDeletion(ctx context.Context, conn *connection.Connection, before group, copies []*api.QuayPullSecret, claimOf claimant) *problem.Problem {
	inventory, failure := p.inventoryOf(ctx, conn, before)
	if failure != nil {
		return failure
	}
	// The rules of a spec that was refused are judged again below, as the operator does.
	union, failure := p.merge(ctx, before, p.previous.connections, inventory)
	if union == nil {
		return failure
	}
	claim := claimOf(union)
	seen, deletion, failure := observe.ForDeletion(ctx, conn, union, claim, true)
	if failure != nil {
		return failure
	}
	var lost []*action.Change
	switch _, ours := claim.Proven(seen.Observed); {
	case !ours:
		p.note("the resource is deleted; it owns nothing in Quay")
	case deletion == nil || union.NotAllowed():
		p.note("the resource is deleted; its organization stays in Quay")
	case deletion.Policy == api.DeletionArchive:
		return p.planArchive(ctx, conn, union, claim)
	default:
		organization := &action.Change{Verb: item.Remove, Key: item.Key{Kind: api.KindOrganization, Name: p.Organization}, Detail: "with all its images", Loss: item.LossData}
		if deletion.Policy != api.DeletionDelete {
			organization.Detail = "once no repository holds an image"
		}
		lost = append([]*action.Change{organization}, deletion.Lost...)
		p.recordApproval(deletion.Admission)
		if obstacle := deletion.Obstacle; obstacle != nil && obstacle.Reason != api.ReasonApprovalRequired {
			p.note("the deletion would wait with %s: %v", obstacle.Reason, obstacle)
		}
		if deletion.Obstacle != nil {
			p.note("if its namespace is deleted, the organization is archived instead")
		}
		for _, key := range slices.SortedFunc(maps.Keys(inventory.Items), item.Key.Compare) {
			if key.IsSecret() {
				lost = append(lost, &action.Change{Verb: item.Remove, Key: key, Loss: item.LossAccess})
			}
		}
		for _, pullSecret := range copies {
			p.recordLostCopy(pullSecret, p.ApprovalRequired)
		}
	}
	p.recordChanges(lost, p.ApprovalRequired)
	return nil
}

func (p *previewer) planArchive(ctx context.Context, conn *connection.Connection, union *tenancy.Union, claim ownership.Claim) *problem.Problem {
	seen, err := observe.ForArchive(ctx, conn, union, claim)
	if failure, is := errors.AsType[*problem.Problem](err); is {
		return failure
	} else if err != nil {
		return problem.Retry("%v", err)
	}
	p.Changes = append(p.Changes, Change{Action: item.Update, Kind: api.KindOrganization, Name: p.Organization, Detail: "archive; its images and Secrets stay"})
	p.recordPlan(&archive.Build(seen.Input(union, time.Now())).Plan)
	return nil
}
