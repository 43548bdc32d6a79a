package item

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// The kinds that no spec names. Like the API's, they are stored in status.inventory, so they never change.
const (
	KindPullSecret   api.ItemKind = "Secret"
	KindClientSecret api.ItemKind = "client Secret"
	KindLink         api.ItemKind = "link to service account"
	// KindInvitation names only an e-mail address. An invitation that names a user counts as a member.
	KindInvitation api.ItemKind = "invitation"
	// KindMirroring is a mirror at work, and is named by a digest of what it copies.
	KindMirroring api.ItemKind = "mirroring"
	// KindTagExpiration is named by its number of seconds.
	KindTagExpiration api.ItemKind = "tag expiration"
	// KindNormalState is a repository that its spec opens to the organization's prune policies, and is named after it.
	KindNormalState api.ItemKind = "normal state"
	KindStartTime   api.ItemKind = "mirror's start time"
	KindSyncRequest api.ItemKind = "mirror's sync"
)

// Kind is what the operator knows about one kind of item at one level.
type Kind struct {
	name api.ItemKind
	// Parent is the kind that the item belongs to; empty for the organization.
	Parent api.ItemKind
	// Feature is what Quay needs to offer it, if anything.
	Feature *Feature
	// ReadWith is the kind whose list tells about it, if it has none of its own.
	ReadWith api.ItemKind
	// Loss is what its removal takes away.
	Loss Loss
	// Counted is set if maxRemovals counts its removal. Otherwise it waits only as a part of another removal.
	Counted bool
	// DeletesImages is set if Quay deletes images for as long as the item is in force.
	DeletesImages bool
	// Orphanable is set if unmanagedAccess: Remove could take the item, or a team that it names.
	Orphanable bool
	// declared lists what a spec holds of it. That decides what is read, what Remove spares and which Secrets are watched.
	declared func(contents *api.Contents, add func(Declared))
}

var kinds = []Kind{
	{name: api.KindOrganization},
	{name: api.KindMarker},
	{name: KindTagExpiration, DeletesImages: true},
	{name: KindNormalState, DeletesImages: true},
	{name: api.KindUser},
	{name: api.KindPassword, Parent: api.KindUser, declared: declaredPasswords},

	{name: api.KindRobot, Loss: LossCredential, Counted: true, Orphanable: true},
	{name: api.KindToken, Parent: api.KindRobot},
	{name: api.KindFederation, Parent: api.KindRobot, Feature: &featureFederation, Loss: LossAccess, declared: declaredFederations},
	{name: KindPullSecret, Parent: api.KindRobot, Loss: LossAccess, Counted: true},
	{name: KindLink, Parent: api.KindRobot, Loss: LossAccess},

	{name: api.KindTeam, Loss: LossAccess, Counted: true, Orphanable: true},
	{name: api.KindMember, Parent: api.KindTeam, Loss: LossAccess, Counted: true, Orphanable: true, declared: declaredMembers},
	{name: KindInvitation, Parent: api.KindTeam, ReadWith: api.KindMember, Loss: LossAccess, Counted: true},
	{name: api.KindTeamSync, Parent: api.KindTeam, ReadWith: api.KindMember, Feature: &featureTeamSync},

	{name: api.KindDefaultPermission, Loss: LossAccess, Counted: true, declared: declaredDefaultPermissions},
	{name: api.KindRepositoryRule, declared: declaredRules},
	{name: api.KindApplication, Loss: LossCredential, Counted: true,
		declared: organizationHas(api.KindApplication, func(c *api.Contents) bool { return len(c.QuayApplications) > 0 })},
	{name: KindClientSecret, Parent: api.KindApplication, Loss: LossAccess, Counted: true},
	// Undeclared ones are reported, so they are always read.
	{name: api.KindPrunePolicy, Feature: &FeaturePrune, DeletesImages: true,
		declared: organizationHas(api.KindPrunePolicy, func(*api.Contents) bool { return true })},
	{name: api.KindImmutabilityPolicy, Feature: &featureImmutability,
		declared: organizationHas(api.KindImmutabilityPolicy, func(c *api.Contents) bool { return len(c.QuayImmutability) > 0 })},
	{name: api.KindQuota, Feature: &FeatureQuota,
		declared: organizationHas(api.KindQuota, func(c *api.Contents) bool { return c.QuayQuota != nil })},
	{name: api.KindQuotaLimit, ReadWith: api.KindQuota, Feature: &FeatureQuota},
	{name: api.KindNotification, Feature: &featureQuotaNotifications, Counted: true, declared: declaredQuotaNotifications},
	{name: api.KindProxyCache, Feature: &featureProxyCache, Counted: true, declared: declaredProxyCache},
	// Quay sets one up only in an organization without repositories, so a removal cannot be undone.
	{name: api.KindMirror, Feature: &FeatureOrgMirror, Loss: LossData, Counted: true, declared: declaredOrganizationMirror},
	{name: KindMirroring, ReadWith: api.KindMirror, Feature: &FeatureOrgMirror, DeletesImages: true},
	{name: KindStartTime, ReadWith: api.KindMirror},
	{name: KindSyncRequest, ReadWith: api.KindMirror},

	{name: api.KindRepository, Loss: LossData, Counted: true},
	{name: api.KindVisibility, Parent: api.KindRepository},
	{name: api.KindState, Parent: api.KindRepository, Feature: &featureRepoMirror},
	{name: api.KindGrant, Parent: api.KindRepository, Loss: LossAccess, Counted: true, Orphanable: true, declared: inRepositories(declaredGrants)},
	{name: api.KindPrunePolicy, Parent: api.KindRepository, Feature: &FeaturePrune, DeletesImages: true,
		declared: repositoryHas(api.KindPrunePolicy, func(r *api.Repository) bool { return r.Prune != nil })},
	{name: api.KindImmutabilityPolicy, Parent: api.KindRepository, Feature: &featureImmutability,
		declared: repositoryHas(api.KindImmutabilityPolicy, func(r *api.Repository) bool { return len(r.Immutability) > 0 })},
	{name: api.KindNotification, Parent: api.KindRepository, Counted: true, Orphanable: true, declared: inRepositories(declaredNotifications)},
	{name: api.KindMirror, Parent: api.KindRepository, Feature: &featureRepoMirror, Counted: true, declared: inRepositories(declaredRepositoryMirror)},
	{name: KindMirroring, Parent: api.KindRepository, ReadWith: api.KindMirror, Feature: &featureRepoMirror, DeletesImages: true},
	{name: KindStartTime, Parent: api.KindRepository, ReadWith: api.KindMirror},
	{name: KindSyncRequest, Parent: api.KindRepository, ReadWith: api.KindMirror},
}

// level tells apart the entries of a kind that both the organization and its repositories have.
type level struct {
	name      api.ItemKind
	hasParent bool
}

var kindsByLevel = func() map[level]*Kind {
	index := map[level]*Kind{}
	for i, kind := range kinds {
		index[level{kind.name, kind.Parent != ""}] = &kinds[i]
	}
	return index
}()

// Known reports whether the table has an entry for an item. Only a stored inventory can hold one that it has not.
func Known(key Key) bool { return kindsByLevel[level{key.Kind, key.Of != ""}] != nil }

// KindOf returns the entry for an item, and nil for one that is not Known: no default is right for every kind.
func KindOf(key Key) *Kind { return kindsByLevel[level{key.Kind, key.Of != ""}] }
