package removal

import (
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// Circumstances are the facts about a deleted resource that can overrule its deletion policy.
type Circumstances struct {
	// NotAllowed is set when the resource asks for more than it may.
	NotAllowed bool
	// Dismantling is set when it goes only because what holds it is being deleted, such as its CRD.
	Dismantling bool
}

func (c Circumstances) orphan(resource api.Resource) bool {
	return c.NotAllowed || c.Dismantling || !slices.Contains(resource.GetFinalizers(), api.Finalizer)
}

// DeletesOrganization reports whether deleting the resource calls for a look at Quay, which has the last word.
func (c Circumstances) DeletesOrganization(org *api.QuayOrganization) bool {
	return !c.orphan(org) && org.EffectiveDeletionPolicy(org.Status.Ownership) != api.DeletionOrphan
}

// FateOf returns what deleting an attachment does to the item that it holds. org may be nil.
func (c Circumstances) FateOf(attachment api.Attachment, org *api.QuayOrganization) item.Fate {
	repository, isRepository := attachment.(*api.QuayRepository)
	switch {
	case c.orphan(attachment), !Applies(org):
		return item.FateOrphaned
	case !isRepository:
		return item.FateUsual
	case repository.Spec.DeletionPolicy == api.DeletionOrphan:
		return item.FateOrphaned
	case repository.Spec.DeletionPolicy == api.DeletionDelete:
		return item.FateDelete
	default:
		return item.FateUsual
	}
}

// Applies reports whether an organization's plans are carried out. org may be nil.
func Applies(org *api.QuayOrganization) bool {
	return org != nil && org.DeletionTimestamp == nil && !org.Spec.Suspend && org.Spec.Mode != api.ModePlan && !org.IsReference()
}
