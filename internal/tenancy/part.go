package tenancy

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// Part is an attached resource's place in its organization.
type Part struct {
	Resource api.Attachment
	Key      plan.Key
	// Active is set when its item is part of Desired.
	Active bool
	// Leaving is set when it is being deleted and its item is to go too.
	Leaving bool
	// Problem says why a resource that is not being deleted is not active.
	Problem *plan.Problem

	source      string
	declaration api.Declaration
	// incumbent is set when the inventory has the item from this resource.
	incumbent bool
	// foreign is set for a resource outside the organization's namespace.
	foreign bool
	// mayAdopt is set when it may claim an item that exists.
	mayAdopt bool
	// shields is set when its item is left alone while it is refused.
	shields bool
	// refusal is a fault of its own, whoever else wants the name.
	refusal *plan.Problem
}

func (u *Union) newPart(resource api.Attachment) *Part {
	kind, name := resource.Item()
	org := u.Organization
	rules := cmp.Or(org.Spec.AllowAttachments, &api.AttachmentRules{})
	part := &Part{
		Resource: resource, Key: plan.Key{Kind: kind, Name: name}, source: resource.GetNamespace() + "/" + resource.GetName(),
		foreign: resource.GetNamespace() != org.Namespace,
	}
	part.incumbent = u.Inventory.Items[part.Key].Source == part.source
	if part.refusal = CheckAttachment(org, resource.GetNamespace(), u.NamespaceLabels); part.refusal != nil {
		return part
	}
	part.mayAdopt = !part.foreign || rules.AdoptionPolicy == api.AdoptionAdopt
	// The finalizer shows that it has held its item, even if the organization's status has since been lost.
	part.shields = part.mayAdopt || slices.Contains(resource.GetFinalizers(), api.Finalizer)
	var faults field.ErrorList
	if part.declaration, faults = resource.Canonical(org.OrganizationName()); len(faults) > 0 {
		part.refusal = InvalidSpec(faults)
	} else if faults = append(u.exceeds(part.declaration), part.overreaches(nil)...); len(faults) > 0 {
		part.refusal = notAllowed(faults)
	} else if kind == api.KindRepository && u.own.QuayMirror != nil {
		part.refusal = plan.Stall(api.ReasonConflict, "the organization has quayMirror, and Quay allows no other repositories beside it")
	}
	return part
}

// CheckAttachment returns why resources in a namespace may not attach to an organization, if they may not.
func CheckAttachment(org *api.QuayOrganization, namespace string, labelsOf func(string) map[string]string) *plan.Problem {
	if rules := org.Spec.AllowAttachments; namespace == org.Namespace || rules != nil && selects(rules.NamespaceSelector, labelsOf(namespace)) {
		return nil
	}
	return plan.Stall(api.ReasonNotAllowed, "spec.organizationRef: allowAttachments.namespaceSelector of QuayOrganization %s/%s does not select namespace %q",
		org.Namespace, org.Name, namespace)
}

// selects is false for a nil selector, and for one that is not valid.
func selects(selector *metav1.LabelSelector, namespaceLabels map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(namespaceLabels))
}

// comparePrecedence puts incumbents first, then the oldest.
func comparePrecedence(a, b *Part) int {
	if a.incumbent != b.incumbent {
		if a.incumbent {
			return -1
		}
		return 1
	}
	return cmp.Or(a.Resource.GetCreationTimestamp().Compare(b.Resource.GetCreationTimestamp().Time), cmp.Compare(a.source, b.source), a.Key.Compare(b.Key))
}

// contend settles a part, given who holds which name so far. A fate that it sets counts only if nobody declares the item.
func (p *Part) contend(desired *plan.Desired, holders map[plan.Key]string, itemsSoFar int) {
	holder, taken := holders[p.Key]
	p.Active, p.Leaving, p.Problem = false, false, p.refusal
	if p.Problem == nil && itemsSoFar+p.declaration.Items > api.MaxItems {
		p.Problem = plan.Stall(api.ReasonInvalidSpec, "with this resource, the organization would declare more than %d items", api.MaxItems)
	}
	switch _, decided := desired.Fates[p.Key]; {
	case p.Resource.GetDeletionTimestamp() != nil:
		if p.incumbent {
			desired.Fates[p.Key] = p.fateOnDeletion()
			p.Leaving = desired.Fates[p.Key] != plan.FateOrphaned
		}
		p.Problem = nil
	case p.Problem != nil:
		// A typo, also in a resource that is about to take an item over, must not cost the item.
		if p.incumbent || p.shields && !decided {
			desired.Fates[p.Key] = plan.FateFrozen
		}
		if p.incumbent && !taken {
			holders[p.Key] = "the resource " + p.source
		}
	case taken:
		p.Problem = plan.Stall(api.ReasonConflict, "%s is declared by %s; remove it there, or choose another name", p.Key, holder)
	default:
		p.Active, holders[p.Key] = true, "the resource "+p.source
	}
}

// OrphansOnDeletion reports whether deleting an attachment leaves its item in Quay, whatever its organization says.
func OrphansOnDeletion(attachment api.Attachment) bool {
	repository, isRepository := attachment.(*api.QuayRepository)
	return isRepository && repository.Spec.DeletionPolicy == api.DeletionOrphan || !slices.Contains(attachment.GetFinalizers(), api.Finalizer) ||
		attachment.Progress().Condition(api.ConditionReady).Reason == api.ReasonNotAllowed
}

func (p *Part) fateOnDeletion() plan.Fate {
	repository, isRepository := p.Resource.(*api.QuayRepository)
	switch {
	case p.refusal != nil && p.refusal.Reason == api.ReasonNotAllowed, OrphansOnDeletion(p.Resource):
		return plan.FateOrphaned
	case !isRepository:
		return plan.FateUsual
	case repository.Spec.DeletionPolicy == api.DeletionDelete:
		return plan.FateDelete
	default:
		return plan.FateDeleteIfEmpty
	}
}

// overreaches returns what a part asks for that only the organization's own namespace may. Observed may be nil.
func (p *Part) overreaches(observed *plan.Observed) field.ErrorList {
	var faults field.ErrorList
	if !p.foreign {
		return nil
	}
	for _, team := range p.declaration.QuayTeams {
		if role := roleAtStake(team, observed, p.incumbent); role == api.TeamAdmin {
			faults = append(faults, field.Forbidden(field.NewPath("spec", "role"), "an admin team can only be declared in the organization's own namespace"))
		}
	}
	if observed != nil && observed.Has(p.Key) && !p.incumbent && !p.mayAdopt {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "name"),
			p.Key.String()+" already exists, and the organization's allowAttachments.adoptionPolicy is not Adopt"))
	}
	return faults
}
