// Package tenancy decides what each resource may ask for. It merges a QuayOrganization and the
// resources attached to it into one desired organization, under the rules of its QuayConnection.
package tenancy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/naming"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Union is the merged declaration. It is never changed: Review and Refuse return another.
type Union struct {
	*snapshot.Snapshot
	// Problem says why the organization as a whole cannot be applied. Its attachments are then not merged.
	Problem *problem.Problem
	// Verdicts has an entry for each attachment, in order of precedence.
	Verdicts []Verdict
	// Desired and Managed are what the planner takes: the declaration, and the inventory without what is being orphaned.
	Desired *model.Desired
	Managed inventory.Inventory
	// Policy is the connection's.
	Policy Policy

	assignment *api.Assignment
	reserved   map[string]*problem.Problem
	own        declaration
	accounts   item.Accounts
	attached   map[item.Key]api.Resource
	resumed    bool
}

// declaration is what one resource declares.
type declaration struct {
	api.Declaration
	// rotations identifies, by robot, the resource's request for a new token.
	rotations map[string]string
	// unclear holds the entries that were left out for their names.
	unclear []naming.Refusal
}

// Merge checks each resource and merges those that pass. A fault in an attachment is kept in its Verdict.
func Merge(s *snapshot.Snapshot) *Union {
	u := Union{Snapshot: s, Policy: PolicyOf(s.Connection), accounts: s.Inventory.Accounts}
	u.assignment, u.reserved = u.ownAssignment(), u.reservedTeams()
	u.own, u.Problem = u.checkOrganization()
	for _, attachment := range s.Attachments {
		u.Verdicts = append(u.Verdicts, u.checkAttachment(attachment))
	}
	slices.SortFunc(u.Verdicts, comparePrecedence)
	if s.Organization != nil {
		u.refuseUnclearNames()
	}
	return u.resolved()
}

// refuseUnclearNames counts refused resources and the inventory too, so that a slip in one line does not hand another to a user.
func (u *Union) refuseUnclearNames() {
	declarations := []*declaration{&u.own}
	for i := range u.Verdicts {
		if attachment := u.Verdicts[i].Attachment; u.MayAttach(attachment.GetNamespace()) && attachment.GetDeletionTimestamp() == nil {
			declarations = append(declarations, &u.Verdicts[i].declaration)
		}
	}
	all := []*api.Contents{&u.Policy.Baseline}
	for _, d := range declarations {
		all = append(all, &d.Contents)
	}
	taken := naming.TakenBy(all...)
	for key := range u.Inventory.Items {
		taken.Add(key)
	}
	for _, d := range declarations {
		d.unclear = taken.Refuse(u.Organization.OrganizationName(), &d.Declaration)
	}
}

// CheckStored runs the CRD's rules on a resource that has never passed. It may be from the Ansible operator, whose CRD checked nothing.
func CheckStored(org *api.QuayOrganization) *problem.Problem {
	if org.Status.Ownership != "" || org.Spec.Malformed != "" || org.Spec.Suspend {
		return nil
	}
	return problem.OfFields(api.ReasonInvalidSpec, schema.Check(org))
}

// Refuse returns the union with these items frozen, and each problem shown on the item's attachment.
func (u *Union) Refuse(problems map[item.Key]*problem.Problem) *Union {
	if len(problems) == 0 {
		return u
	}
	next := *u
	next.Verdicts = slices.Clone(u.Verdicts)
	for i, verdict := range next.Verdicts {
		if refusal := problems[verdict.Item]; refusal != nil && verdict.Active {
			next.Verdicts[i].refusal, next.Verdicts[i].holds = refusal, true
		}
	}
	return next.resolved()
}

// With returns the union as it would be merged with another inventory.
func (u *Union) With(inventory inventory.Inventory) *Union {
	later := *u.Snapshot
	later.Inventory = inventory
	return Merge(&later)
}

// WithAccounts returns the union with other accounts for its people than the inventory knows.
func (u *Union) WithAccounts(accounts item.Accounts) *Union {
	next := *u
	next.Verdicts, next.accounts = slices.Clone(u.Verdicts), accounts
	return next.resolved()
}

// Resumed returns the union of a resource that has lost its inventory. What has expired counts as managed, since no plan will declare it again.
func (u *Union) Resumed() *Union {
	next := *u
	next.Verdicts, next.resumed = slices.Clone(u.Verdicts), true
	return next.resolved()
}

// resolved gives each name to one resource and builds Desired from the winners.
func (u Union) resolved() *Union {
	org := u.Organization
	if org == nil {
		return &u
	}
	u.Desired = &model.Desired{
		Name: org.OrganizationName(), Namespace: org.Namespace, Contents: u.own.Contents, Denied: DeniedBy(u.HostConnections),
		RemoveUnmanaged: org.Spec.UnmanagedAccess == api.UnmanagedRemove,
		Dismantling:     u.Dismantling(api.KindTeam, api.KindRobot, api.KindRepository),
		AdoptUsers:      org.Spec.AdoptionPolicy == api.AdoptionAdopt && u.Connection == nil,
		OwnUsersOnly:    u.Connection != nil,
		RotateAnnotated: org.Annotations[api.RotateAnnotation] != "",
		Safeguards:      org.Spec.Safeguards.Stricter(cmp.Or(u.Connection, &api.QuayConnection{}).Spec.Safeguards),
		Approval:        approvalOn(org),
		Departures:      map[item.Key]model.Departure{}, Revisions: map[item.Key]string{{}: revision(org)},
		Sources: map[item.Key]string{}, Fates: map[item.Key]item.Fate{}, WriteOnly: map[item.Key]model.WriteOnly{},
		RotationRequests: map[string]string{}, SyncRequests: map[string]string{}, Undecided: map[item.Key]bool{}, Spared: map[string]bool{},
	}
	desired := u.Desired
	u.attached = map[item.Key]api.Resource{}
	desired.QuayRobots, desired.QuayTeams, desired.QuayRepositories = nil, nil, nil
	if u.Connection != nil {
		desired.QuayQuota = cmp.Or(desired.QuayQuota, u.Connection.Spec.DefaultQuota)
		desired.Connection = model.Connection{Name: u.Connection.Name, Generation: u.Connection.Generation, Approval: approvalOn(u.Connection)}
	}
	u.add(org, u.own)
	if !org.IsReference() {
		u.impose()
	}
	holders, room := map[item.Key]string{}, capacity{api.MaxItems, api.MaxAccess}.less(u.own)
	for key := range item.Roots(&desired.Contents) {
		holders[key] = "QuayOrganization " + u.Name.String()
	}
	for i := range u.Verdicts {
		verdict := &u.Verdicts[i]
		u.contend(verdict, holders, room)
		if verdict.Active {
			room, u.attached[verdict.Item] = room.less(verdict.declaration), verdict.Attachment
			desired.Sources[verdict.Item], desired.Revisions[verdict.Item] = verdict.source, revision(verdict.Attachment)
			u.add(verdict.Attachment, verdict.declaration)
		}
		if repository, is := verdict.Attachment.(*api.QuayRepository); is && repository.Spec.DeletionPolicy == api.DeletionOrphan &&
			(verdict.Active || u.Inventory.Items[verdict.Item].HeldBy(verdict.source)) {
			desired.Spared[verdict.Item.Name] = true
		}
	}
	u.enrol(room.items)
	desired.UseAccounts(u.accounts)
	desired.Expire(u.Time, u.endsOfRefused())
	desired.GrantAccess()
	for key, record := range u.Inventory.Items {
		// Its resource is gone: it was let go, someone removed the finalizer by hand, or it has yet to be restored.
		if _, decided := desired.Fates[key]; record.Source != "" && !decided && org.DeletionTimestamp == nil {
			desired.Fates[key] = record.FateWithoutResource(u.Inventory.Restoring(u.Time))
		}
	}
	declared := item.Roots(&desired.Contents)
	// A refused resource cannot keep what has left the baseline, or has expired.
	maps.DeleteFunc(desired.Fates, func(key item.Key, _ item.Fate) bool {
		return declared[key] || u.Inventory.Items[key].Baseline || desired.Expired[key] != ""
	})
	u.followOwners()
	u.Managed = u.Inventory.Without(desired.Fates)
	for key := range desired.Expired {
		if u.resumed && !u.Managed.Has(key) {
			u.Managed.Items[key] = inventory.Record{Source: desired.Sources[key]}
		}
	}
	return &u
}

// HolderOf returns the resource that declares an item of Desired.
func (u *Union) HolderOf(key item.Key) api.Resource {
	return cmp.Or[api.Resource](u.attached[key], u.Organization)
}

func revision(resource api.Resource) string {
	return fmt.Sprint(resource.GetGeneration(), " ", resource.GetAnnotations()[api.ReconcileAnnotation])
}

func (u *Union) add(resource api.Resource, d declaration) {
	appendItems(&u.Desired.Contents, &d.Contents)
	for _, refusal := range d.unclear {
		// An entry for one of the baseline's teams is refused whole, and keeps nobody in it.
		if list := refusal.Key; list.Kind != api.KindMember || u.reserved[list.Of] == nil {
			u.Desired.Refusals = append(u.Desired.Refusals, refusal.Problem)
			u.Desired.Undecided[item.Key{Kind: list.Kind, Of: list.Of, Name: refusal.Grantee}] = true
		}
	}
	maps.Copy(u.Desired.RotationRequests, d.rotations)
	maps.Copy(u.Desired.SyncRequests, syncRequests(resource, &d.Contents))
	item.EachDeclared(&d.Contents, func(item item.Declared) {
		if item.Value.Literal+item.Value.Secret.Name != "" {
			u.Desired.WriteOnly[item.Key] = u.value(resource, item.Value)
		}
	})
}

func appendItems(to, from *api.Contents) {
	to.QuayRobots = append(to.QuayRobots, from.QuayRobots...)
	to.QuayTeams = append(to.QuayTeams, from.QuayTeams...)
	to.QuayRepositories = append(to.QuayRepositories, from.QuayRepositories...)
}
