package item

import (
	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// Verb says what a change does to its item.
type Verb string

// The verbs.
const (
	Add    Verb = "add"
	Update Verb = "change"
	Remove Verb = "remove"
)

// Loss says what a change takes away; it is empty for nothing.
type Loss string

// The losses. Reverting the spec brings access back, but neither a credential nor data.
const (
	LossAccess     Loss = "access"
	LossCredential Loss = "credential"
	LossData       Loss = "data"
)

// Irreversible reports whether reverting the spec leaves the loss as it is.
func (l Loss) Irreversible() bool { return l == LossCredential || l == LossData }

// The kinds of what is delivered to the cluster. The note of a Secret's entry is its namespace, if an attachment asked for it.
const (
	KindPullSecret   api.ItemKind = "Secret"
	KindClientSecret api.ItemKind = "client Secret"
	KindLink         api.ItemKind = "link to service account"
	// KindScoped marks a Secret as scoped, which it must stay while its removal waits.
	KindScoped api.ItemKind = "scoped Secret"
)

// KindInvitation is the kind of an invitation that names only an e-mail address. One that names a user counts as a member.
const KindInvitation api.ItemKind = "invitation"

// KindKept is the kind of the inventory entry whose note says when a kept robot is to be deleted.
const KindKept api.ItemKind = "kept until"

// KindMirroredTags is the kind of the globs that leave a mirror's list.
const KindMirroredTags api.ItemKind = "mirrored tags"

// kind is what the operator knows about one kind of item at one level. Only name is required.
type kind struct {
	name api.ItemKind
	// parent is the kind that the item belongs to; empty for the organization.
	parent api.ItemKind
	// feature is what Quay needs to offer it.
	feature *Feature
	// Loss is what its removal takes away.
	Loss Loss
	// Counted is set if the safeguards count its removal. Otherwise it waits only as a part of another removal.
	Counted bool
	// declared lists what a spec holds of it. That decides what is read, what Remove spares and which Secrets are watched.
	declared func(contents *api.Contents, add func(Declared))
}

// kinds has an entry for each kind of item that has anything to say.
var kinds = []kind{
	{name: api.KindPassword, parent: api.KindUser, declared: declaredPasswords},
	{name: api.KindRobot, Loss: LossCredential, Counted: true},
	{name: KindKept, parent: api.KindRobot},
	{name: KindPullSecret, parent: api.KindRobot, Loss: LossAccess, Counted: true},
	{name: KindScoped, parent: api.KindRobot},
	{name: KindLink, parent: api.KindRobot, Loss: LossAccess},
	{name: api.KindToken, parent: api.KindRobot},
	{name: api.KindFederation, parent: api.KindRobot, feature: &featureFederation, Loss: LossAccess, declared: declaredFederations},
	{name: api.KindTeam, Counted: true, Loss: LossAccess},
	{name: api.KindMember, Counted: true, parent: api.KindTeam, Loss: LossAccess, declared: declaredMembers},
	{name: KindInvitation, Counted: true, parent: api.KindTeam, Loss: LossAccess},
	{name: api.KindTeamSync, parent: api.KindTeam, feature: &featureTeamSync},
	{name: api.KindDefaultPermission, Counted: true, Loss: LossAccess, declared: declaredDefaultPermissions},
	{name: api.KindRepositoryRule, declared: declaredRules},
	{name: api.KindApplication, Counted: true, Loss: LossCredential,
		declared: organizationHas(api.KindApplication, func(c *api.Contents) bool { return len(c.QuayApplications) > 0 })},
	{name: KindClientSecret, parent: api.KindApplication, Loss: LossAccess, Counted: true},
	// Undeclared ones are reported, so they are always read.
	{name: api.KindPrunePolicy, feature: &FeaturePrune,
		declared: organizationHas(api.KindPrunePolicy, func(*api.Contents) bool { return true })},
	{name: api.KindImmutabilityPolicy, feature: &featureImmutability,
		declared: organizationHas(api.KindImmutabilityPolicy, func(c *api.Contents) bool { return len(c.QuayImmutability) > 0 })},
	{name: api.KindQuota, feature: &FeatureQuota,
		declared: organizationHas(api.KindQuota, func(c *api.Contents) bool { return c.QuayQuota != nil })},
	{name: api.KindQuotaLimit, feature: &FeatureQuota},
	{name: api.KindNotification, Counted: true, feature: &featureQuotaNotifications, declared: declaredQuotaNotifications},
	{name: api.KindProxyCache, Counted: true, feature: &featureProxyCache, declared: declaredProxyCache},
	// Quay sets one up only in an organization without repositories, so a removal cannot be undone.
	{name: api.KindMirror, Counted: true, feature: &FeatureOrgMirror, Loss: LossData, declared: declaredOrganizationMirror},
	{name: api.KindRepository, Counted: true, Loss: LossData},
	{name: api.KindState, parent: api.KindRepository, feature: &featureRepoMirror},
	{name: api.KindGrant, Counted: true, parent: api.KindRepository, Loss: LossAccess, declared: inRepositories(declaredGrants)},
	{name: api.KindPrunePolicy, parent: api.KindRepository, feature: &FeaturePrune,
		declared: repositoryHas(api.KindPrunePolicy, func(r *api.Repository) bool { return r.Prune != nil })},
	{name: api.KindImmutabilityPolicy, parent: api.KindRepository, feature: &featureImmutability,
		declared: repositoryHas(api.KindImmutabilityPolicy, func(r *api.Repository) bool { return len(r.Immutability) > 0 })},
	{name: api.KindNotification, Counted: true, parent: api.KindRepository, declared: inRepositories(declaredNotifications)},
	{name: api.KindMirror, Counted: true, parent: api.KindRepository, feature: &featureRepoMirror, declared: inRepositories(declaredRepositoryMirror)},
	{name: KindMirroredTags, Counted: true, parent: api.KindRepository, Loss: LossData},
}

// KindOf returns the entry for an item. A kind without one belongs to the organization or to a repository.
func KindOf(key Key) *kind {
	for i := range kinds {
		if kinds[i].name == key.Kind && (kinds[i].parent == "") == (key.Of == "") {
			return &kinds[i]
		}
	}
	return &kind{name: key.Kind, parent: api.KindRepository}
}
