package model

import (
	"cmp"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Unknown holds the lists, and the single items, that an observation cannot tell about: the read failed, its reply was
// too large or is doubted, or it was skipped. The problem is nil for the last, which is no fault.
// A list has the key of its scope, or one of those below.
type Unknown map[item.Key]*problem.Problem

// The lists of the organization's core that are no scope of a parent.
var (
	RobotList      = item.Scope(api.KindRobot, "")
	RepositoryList = item.Scope(api.KindRepository, "")
	// PeopleList says on which repositories each user has a grant, and not what its role is.
	PeopleList = UserGrantsOn("")
)

// GrantsOf is the list of a team's or a robot's grants.
func GrantsOf(grantee item.Grantee) item.Key { return item.Grant("", grantee) }

// UserGrantsOn is the list of the users' roles on a repository.
func UserGrantsOn(repo string) item.Key {
	return item.Key{Kind: api.KindGrant, Of: repo, Name: "of users"}
}

// Doubt is the problem of an item whose reply contradicts status. A lagging replica can cause that.
var Doubt = &problem.Problem{
	Reason: api.ReasonProgressing, Transient: true,
	Cause: "Quay contradicts the status, so the operator reads it again before it acts on that",
}

// IsUnknown reports whether the observation cannot tell how an item stands in Quay.
func (o *Observed) IsUnknown(key item.Key) bool {
	return len(o.Unknown) > 0 && slices.ContainsFunc(o.listsOf(key, make([]item.Key, 0, maxLists)), func(list item.Key) bool {
		_, unknown := o.Unknown[list]
		return unknown
	})
}

// Fault returns what makes an item unknown, unless it is known or was only skipped.
func (o *Observed) Fault(key item.Key) (fault *problem.Problem) {
	if len(o.Unknown) > 0 {
		for _, list := range o.listsOf(key, make([]item.Key, 0, maxLists)) {
			fault = cmp.Or(fault, o.Unknown[list])
		}
	}
	return fault
}

// Faulted reports whether a fault keeps any item of these kinds unknown. Without kinds, it asks of all.
func (o *Observed) Faulted(kinds ...api.ItemKind) bool {
	for list, fault := range o.Unknown {
		if fault != nil && (len(kinds) == 0 || slices.Contains(kinds, list.Kind)) {
			return true
		}
	}
	return false
}

// AdminsUnknown reports whether that holds for the members of any admin team.
func (o *Observed) AdminsUnknown() bool {
	for name, team := range o.Teams {
		if team.IsAdmin() && o.IsUnknown(item.Scope(api.KindMember, name)) {
			return true
		}
	}
	return false
}

// maxLists is room enough for listsOf, which is asked several times for each item of a plan.
const maxLists = 8

// listsOf appends all that must be known for an item to be.
func (o *Observed) listsOf(key item.Key, lists []item.Key) []item.Key {
	if key.Kind == api.KindRobot {
		return o.existenceOf(key, lists)
	}
	lists = append(o.existenceOf(key.Root(), lists), key, item.Scope(key.Kind, key.Of))
	if kind := item.KindOf(key); kind != nil && kind.ReadWith != "" {
		lists = append(lists, item.Scope(kind.ReadWith, key.Of))
	}
	if key.Kind != api.KindGrant {
		return lists
	}
	grantee := item.ParseGrantee(key.Name)
	if grantee.Type != api.GranteeUser {
		return append(o.existenceOf(grantee.Key(), lists), GrantsOf(grantee))
	}
	if repo := o.Repositories[key.Of]; repo != nil {
		if role, granted := repo.Grants[grantee]; granted && role == "" {
			lists = append(lists, UserGrantsOn(key.Of))
		}
	}
	return append(lists, PeopleList)
}

// existenceOf is listsOf for an item that others belong to. A robot that was read by itself needs no list.
func (o *Observed) existenceOf(root item.Key, lists []item.Key) []item.Key {
	switch {
	case root.Kind == api.KindRepository:
		return append(lists, root, RepositoryList)
	case root.Kind == api.KindApplication:
		return append(lists, root, item.Scope(api.KindApplication, ""))
	case root.Kind == api.KindRobot && !o.Has(root):
		return append(lists, root, RobotList)
	default:
		return append(lists, root)
	}
}

// Assume takes the inventory's repositories, members and grants to be there wherever that is unknown, so that one
// which has left the spec can be revoked. Removing what is not there does no harm.
func (o *Observed) Assume(managed inventory.Inventory) {
	if !o.Faulted() {
		return
	}
	for key := range managed.Items {
		if key.Root().Kind == api.KindRepository {
			o.AssumeRepository(key.Root().Name)
		}
		if team := o.Teams[key.Of]; key.Kind == api.KindMember && team != nil && o.IsUnknown(key) {
			team.Members[key.Name] = Membership{Joined: true}
		} else if repo, grantee := o.Repositories[key.Of], item.ParseGrantee(key.Name); key.Kind == api.KindGrant && repo != nil && repo.Grants[grantee] == "" && o.Fault(key) != nil {
			repo.Grants[grantee] = ""
		}
	}
}

// AssumeRepository adds a repository that the list might have shown, had it been read. It is taken to hold images.
func (o *Observed) AssumeRepository(name string) {
	if name != "" && o.Repositories[name] == nil && o.IsUnknown(RepositoryList) {
		o.Repositories[name] = &Repository{Repository: quayclient.Repository{Name: name, HasTags: true}, Grants: map[item.Grantee]api.Role{}}
	}
}

// Problems lists the faults, in a stable order.
func (u Unknown) Problems() (faults []item.Problem) {
	for _, list := range slices.SortedFunc(maps.Keys(u), item.Key.Compare) {
		faults = append(faults, item.Problem{Key: list, Problem: u[list]})
	}
	return faults
}
