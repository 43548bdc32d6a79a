package tenancy

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/setting"
)

// Verdict is what the rules make of one attachment.
type Verdict struct {
	Attachment api.Attachment
	Item       item.Key
	// Active is set when its item is part of Desired.
	Active bool
	// Leaving is set when it is being deleted and its item is to go too.
	Leaving bool
	// Problem says why an attachment that is not being deleted is not active, unless the organization's problem does.
	Problem *problem.Problem

	source      string
	declaration declaration
	// incumbent is set when the inventory has the item from this resource.
	incumbent bool
	// holds is set when the item stays this resource's even while it is refused.
	holds bool
	// shields is set when the item is at least left alone then.
	shields bool
	// foreign is set for a resource outside the organization's namespace.
	foreign bool
	// mayAdopt is set when it may claim an item that exists.
	mayAdopt bool
	// refusal is a fault of its own, whoever else wants the name.
	refusal *problem.Problem
}

func (u *Union) checkAttachment(attachment api.Attachment) Verdict {
	org, namespace := u.Organization, attachment.GetNamespace()
	kind, name := attachment.Item()
	v := Verdict{Attachment: attachment, Item: item.Key{Kind: kind, Name: name}, source: namespace + "/" + attachment.GetName()}
	if org == nil || org.DeletionTimestamp != nil {
		return v
	}
	record := u.Inventory.Items[v.Item]
	namesake := record.DepartedFrom != "" && u.Attaching[namespace] != "" && record.DepartedFrom != u.Attaching[namespace]
	v.foreign, v.incumbent = namespace != org.Namespace, record.HeldBy(v.source) && !namesake
	v.holds = v.incumbent
	canonical, faults := attachment.Canonical(org.OrganizationName())
	setting.Restore(&canonical.Contents, u.Inventory)
	v.declaration = declaration{Declaration: canonical, rotations: rotationRequests(attachment, canonical, name)}
	if !u.MayAttach(namespace) {
		v.refusal = problem.Stall(api.ReasonNotAllowed, "spec.organizationRef: allowAttachments.namespaceSelector of QuayOrganization %s does not select namespace %q", u.Name, namespace)
		return v
	}
	if holder, waits := u.Inventory.WaitsFor(v.Item); waits && v.foreign && inventory.NamespaceIn(holder, u.Name.Namespace) != namespace {
		v.refusal = problem.Stall(api.ReasonConflict, "%s belonged to the resource %s, and its removal waits for approval", v.Item, holder).Advise("wait for that, or choose another name")
		return v
	}
	v.mayAdopt = !v.foreign || org.Spec.AllowAttachments.AdoptionPolicy == api.AdoptionAdopt
	// The finalizer shows that it has held its item, even if the organization's status has since been lost.
	v.shields = v.mayAdopt || slices.Contains(attachment.GetFinalizers(), api.Finalizer)
	// The item is also left alone if the attachment was created during a restore, and the inventory lacks the item.
	v.shields = v.shields || u.Inventory.Restoring(attachment.GetCreationTimestamp().Time) && !u.Inventory.Has(v.Item)
	if u.Problem != nil || org.IsReference() {
		return v
	}
	if kind == api.KindTeam && u.reserved[name] != nil {
		v.refusal = u.reserved[name].About("%s", v.Item)
		return v
	}
	v.refusal = cmp.Or(problem.OfFields(api.ReasonInvalidSpec, faults), notAllowed(append(u.in(namespace).exceeds(canonical), v.overreaches(nil)...)))
	if v.refusal == nil && kind == api.KindRepository && u.own.QuayMirror != nil {
		v.refusal = problem.Stall(api.ReasonConflict, "the organization has quayMirror, and Quay allows no other repositories beside it")
	}
	return v
}

// comparePrecedence puts incumbents first, then the oldest.
func comparePrecedence(a, b Verdict) int {
	if a.incumbent != b.incumbent {
		if a.incumbent {
			return -1
		}
		return 1
	}
	return cmp.Or(a.Attachment.GetCreationTimestamp().Compare(b.Attachment.GetCreationTimestamp().Time), cmp.Compare(a.source, b.source), a.Item.Compare(b.Item))
}

// capacity is what an organization may yet declare.
type capacity struct{ items, access int }

func (c capacity) less(d declaration) capacity {
	return capacity{c.items - d.Items, c.access - d.AccessEntries}
}

func (c capacity) exceeded() bool { return c.items < 0 || c.access < 0 }

// contend settles a verdict, given who holds which name so far. A fate that it sets counts only if nobody declares the item.
func (u *Union) contend(v *Verdict, holders map[item.Key]string, room capacity) {
	holder, taken := holders[v.Item]
	v.Active, v.Leaving, v.Problem = false, false, v.refusal
	if v.Problem == nil && u.Problem == nil && room.less(v.declaration).exceeded() {
		v.Problem = problem.Stall(api.ReasonInvalidSpec, "with this resource, the organization would declare more than %d items, or %d entries of access", api.MaxItems, api.MaxAccess)
	}
	switch {
	case v.Attachment.GetDeletionTimestamp() != nil:
		v.Problem = nil
		letGo := u.Inventory.Items[v.Item].Departed && !slices.Contains(v.Attachment.GetFinalizers(), api.Finalizer)
		if v.incumbent && !letGo {
			namespace := v.Attachment.GetNamespace()
			u.Desired.Departures[v.Item] = model.Departure{Namespace: u.Attaching[namespace], Terminating: u.Terminating[namespace]}
			circumstances := removal.Circumstances{NotAllowed: isNotAllowed(v.refusal) || isNotAllowed(u.Problem), Dismantling: u.Dismantling(v.Item.Kind)}
			u.Desired.Fates[v.Item] = circumstances.FateOf(v.Attachment, u.Organization)
			v.Leaving = u.Desired.Fates[v.Item] != item.FateOrphaned
		}
	case v.Problem != nil:
		// A typo, also in a resource that is about to take an item over, must not cost the item or what it refers to.
		if v.holds || v.shields {
			u.Desired.Fates[v.Item] = item.FateFrozen
		}
		if v.holds && !taken {
			holders[v.Item] = "the resource " + v.source
		}
	case u.Problem != nil, u.Organization.DeletionTimestamp != nil, u.Organization.IsReference():
	case taken:
		v.Problem = problem.Stall(api.ReasonConflict, "%s is declared by %s", v.Item, holder).Advise("remove it there, or choose another name")
	default:
		v.Active, holders[v.Item] = true, "the resource "+v.source
	}
	// A namespace that may no longer attach keeps what it has in Quay, but cannot have more spared by naming it.
	if v.Problem != nil && (v.holds || v.shields) && u.MayAttach(v.Attachment.GetNamespace()) {
		appendItems(&u.Desired.Frozen, &v.declaration.Contents)
	}
}

// overreaches returns what an attachment asks for that only the organization's own namespace may. Observed may be nil.
func (v *Verdict) overreaches(observed *model.Observed) field.ErrorList {
	var faults field.ErrorList
	if !v.foreign {
		return nil
	}
	for _, team := range v.declaration.QuayTeams {
		if role := roleAtStake(team, observed, v.incumbent); role == api.TeamAdmin {
			faults = append(faults, field.Forbidden(field.NewPath("spec", "role"), "an admin team can only be declared in the organization's own namespace"))
		}
	}
	if v.declaration.AccessEntries > 0 && !v.mayAdopt {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "access"),
			"reaches the repositories of other namespaces, and the organization's allowAttachments.adoptionPolicy is not Adopt"))
	}
	if observed != nil && observed.Has(v.Item) && !v.incumbent && !v.mayAdopt {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "name"),
			v.Item.String()+" already exists, and the organization's allowAttachments.adoptionPolicy is not Adopt"))
	}
	return faults
}
