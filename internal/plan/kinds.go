package plan

import (
	"context"
	"iter"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// kind is what the operator knows about one kind of item at one level. Only name is required.
type kind struct {
	name api.ItemKind
	// parent is the kind that the item belongs to; empty for the organization.
	parent api.ItemKind
	// feature is what Quay needs to offer it.
	feature *Feature
	// loss is what its removal takes away.
	loss Loss
	// counted is set if the safeguards count its removal. Otherwise it waits only as a part of another removal.
	counted bool
	// declared lists what a spec holds of it. That decides what is read, what Remove spares and which Secrets are watched.
	declared func(contents *api.Contents, add func(Declared))
	// read is set for a kind that takes a request of its own for each parent.
	read Read
}

// Declared is an item of a spec, or only its scope, with what it refers to.
type Declared struct {
	Key Key
	// Names is the user, team or robot that the item depends on, if any.
	Names Grantee
	Value ValueSource
	// Outbound names the field that has Quay contact a host of the spec's choosing, if one does. It is a path from
	// the item's repository, or else from the spec.
	Outbound string
}

// kinds has an entry for each kind of item that has anything to say.
var kinds = []kind{
	{name: api.KindPassword, parent: api.KindUser, declared: declaredPasswords},
	{name: api.KindRobot, loss: LossCredential, counted: true},
	{name: kindKept, parent: api.KindRobot},
	{name: KindPullSecret, parent: api.KindRobot, loss: LossAccess, counted: true},
	{name: kindScoped, parent: api.KindRobot},
	{name: kindLink, parent: api.KindRobot, loss: LossAccess},
	{name: api.KindToken, parent: api.KindRobot},
	{name: api.KindFederation, parent: api.KindRobot, feature: &featureFederation, loss: LossAccess, declared: declaredFederations,
		read: reads((*quay).GetRobotFederations, func(o *Observed, robot string) *[]quayclient.Federation { return &o.Robots[robot].Federations })},
	{name: api.KindTeam, counted: true, loss: LossAccess},
	{name: api.KindMember, counted: true, parent: api.KindTeam, loss: LossAccess, declared: declaredMembers},
	{name: KindInvitation, counted: true, parent: api.KindTeam, loss: LossAccess},
	{name: api.KindTeamSync, parent: api.KindTeam, feature: &featureTeamSync},
	{name: api.KindDefaultPermission, counted: true, loss: LossAccess, declared: declaredDefaultPermissions},
	{name: api.KindRepositoryRule, declared: declaredRules},
	{name: api.KindApplication, counted: true, loss: LossCredential,
		declared: organizationHas(api.KindApplication, func(c *api.Contents) bool { return len(c.QuayApplications) > 0 }),
		read:     readsOnce((*quay).ListApplications, func(o *Observed) *[]quayclient.Application { return &o.Applications })},
	{name: KindClientSecret, parent: api.KindApplication, loss: LossAccess, counted: true},
	// Undeclared ones are reported, so they are always read.
	{name: api.KindPrunePolicy, feature: &featurePrune, read: readPrunePolicies,
		declared: organizationHas(api.KindPrunePolicy, func(*api.Contents) bool { return true })},
	{name: api.KindImmutabilityPolicy, feature: &featureImmutability, read: readImmutabilityPolicies,
		declared: organizationHas(api.KindImmutabilityPolicy, func(c *api.Contents) bool { return len(c.QuayImmutability) > 0 })},
	{name: api.KindQuota, feature: &featureQuota,
		declared: organizationHas(api.KindQuota, func(c *api.Contents) bool { return c.QuayQuota != nil }),
		read:     readsOnce((*quay).GetQuota, func(o *Observed) **quayclient.Quota { return &o.Quota })},
	{name: api.KindQuotaLimit, feature: &featureQuota},
	{name: api.KindNotification, counted: true, feature: &featureQuotaNotifications, declared: declaredQuotaNotifications,
		read: readsOnce((*quay).ListOrganizationNotifications, func(o *Observed) *[]quayclient.Notification { return &o.QuotaNotifications })},
	{name: api.KindProxyCache, counted: true, feature: &featureProxyCache, declared: declaredProxyCache,
		read: readsOnce((*quay).GetProxyCache, func(o *Observed) **quayclient.ProxyCache { return &o.ProxyCache })},
	// Quay sets one up only in an organization without repositories, so a removal cannot be undone.
	{name: api.KindMirror, counted: true, feature: &featureOrgMirror, loss: LossData, declared: declaredOrganizationMirror,
		read: readsOnce((*quay).GetOrganizationMirror, func(o *Observed) **quayclient.OrganizationMirror { return &o.Mirror })},
	{name: api.KindRepository, counted: true, loss: LossData},
	{name: api.KindState, parent: api.KindRepository, feature: &featureRepoMirror},
	{name: api.KindGrant, counted: true, parent: api.KindRepository, loss: LossAccess, declared: inRepositories(declaredGrants)},
	{name: api.KindPrunePolicy, parent: api.KindRepository, feature: &featurePrune, read: readPrunePolicies,
		declared: repositoryHas(api.KindPrunePolicy, func(r *api.Repository) bool { return r.Prune != nil })},
	{name: api.KindImmutabilityPolicy, parent: api.KindRepository, feature: &featureImmutability, read: readImmutabilityPolicies,
		declared: repositoryHas(api.KindImmutabilityPolicy, func(r *api.Repository) bool { return len(r.Immutability) > 0 })},
	{name: api.KindNotification, counted: true, parent: api.KindRepository, declared: inRepositories(declaredNotifications),
		read: reads((*quay).ListNotifications, func(o *Observed, repo string) *[]quayclient.Notification { return &o.Repositories[repo].Notifications })},
	{name: api.KindMirror, counted: true, parent: api.KindRepository, feature: &featureRepoMirror, declared: inRepositories(declaredRepositoryMirror),
		read: reads((*quay).GetRepositoryMirror, func(o *Observed, repo string) **quayclient.RepositoryMirror { return &o.Repositories[repo].Mirror })},
	{name: kindMirroredTags, counted: true, parent: api.KindRepository, loss: LossData},
}

// kindOf returns the entry for an item. A kind without one belongs to the organization or to a repository.
func kindOf(key Key) *kind {
	for i := range kinds {
		if kinds[i].name == key.Kind && (kinds[i].parent == "") == (key.Of == "") {
			return &kinds[i]
		}
	}
	return &kind{name: key.Kind, parent: api.KindRepository}
}

// EachDeclared visits what contents declare, canonical or not.
func EachDeclared(contents *api.Contents, visit func(Declared)) {
	for _, kind := range kinds {
		if kind.declared != nil {
			kind.declared(contents, visit)
		}
	}
}

func inRepositories(declared func(*api.Repository, func(Declared))) func(*api.Contents, func(Declared)) {
	return func(contents *api.Contents, add func(Declared)) {
		for i := range contents.QuayRepositories {
			declared(&contents.QuayRepositories[i], add)
		}
	}
}

// organizationHas and repositoryHas are for kinds that refer to nothing.
func organizationHas(name api.ItemKind, has func(*api.Contents) bool) func(*api.Contents, func(Declared)) {
	return func(contents *api.Contents, add func(Declared)) {
		if has(contents) {
			add(Declared{Key: Key{Kind: name}})
		}
	}
}

func repositoryHas(name api.ItemKind, has func(*api.Repository) bool) func(*api.Contents, func(Declared)) {
	return inRepositories(func(repo *api.Repository, add func(Declared)) {
		if has(repo) {
			add(Declared{Key: Scope(name, repo.Name)})
		}
	})
}

type quay = quayclient.Client

// Read asks Quay for one scope, and stores the reply. Reads of different scopes can run side by side.
type Read func(ctx context.Context, client *quay, org, parent string, into *Observed) error

func reads[T any](request func(*quay, context.Context, string, string) (T, error), field func(*Observed, string) *T) Read {
	return func(ctx context.Context, client *quay, org, parent string, into *Observed) (err error) {
		*field(into, parent), err = request(client, ctx, org, parent)
		return err
	}
}

// readsOnce is reads for what only the organization has.
func readsOnce[T any](request func(*quay, context.Context, string) (T, error), field func(*Observed) *T) Read {
	return func(ctx context.Context, client *quay, org, _ string, into *Observed) (err error) {
		*field(into), err = request(client, ctx, org)
		return err
	}
}

// Scopes returns the scopes, beyond an organization's core, that must be observed to plan for it.
func (d *Desired) Scopes(inventory Inventory) map[Key]bool {
	scopes := map[Key]bool{}
	for key := range inventory.Items {
		// A frozen item is read only to learn which teams and robots Remove must spare for it.
		if !d.frozen(key) || d.RemoveUnmanaged {
			scopes[Scope(key.Kind, key.Of)] = true
		}
	}
	for key := range inventory.Orphans {
		if key.Kind == api.KindNotification && d.RemoveUnmanaged {
			scopes[Scope(key.Kind, key.Of)] = true
		}
	}
	EachDeclared(&d.Contents, func(item Declared) { scopes[Scope(item.Key.Kind, item.Key.Of)] = true })
	return scopes
}

// Readable returns each scope that this Quay offers in the observed core, with its read.
func (o *Observed) Readable() iter.Seq2[Key, Read] {
	parents := map[api.ItemKind][]string{
		"": {""}, api.KindRobot: sortedKeys(o.Robots),
		api.KindRepository: slices.DeleteFunc(sortedKeys(o.Repositories), func(name string) bool { return !quayclient.RoutableRepository(name) }),
	}
	return func(yield func(Key, Read) bool) {
		for _, kind := range kinds {
			for _, parent := range parents[kind.parent] {
				if kind.read != nil && (kind.feature == nil || kind.feature.Enabled(o.Config)) && !yield(Scope(kind.name, parent), kind.read) {
					return
				}
			}
		}
	}
}
