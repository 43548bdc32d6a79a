package plan

import (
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
	// read is set for a kind that takes a request of its own for each parent. It is sent for the parents
	// that declaredIn names, and for those with such items in the inventory.
	read       Read
	declaredIn func(*api.Contents) []string
	// grantees lists the teams and robots that the spec's items of this kind refer to.
	grantees func(org string, contents *api.Contents) []Grantee
	// values lists their secret values.
	values func(*api.Contents) []ValueSource
}

// kinds has an entry for each kind of item. A function that covers a kind at both levels stands in one of its entries.
var kinds = []kind{
	{name: api.KindPassword, parent: api.KindUser, values: passwords},
	{name: api.KindRobot, loss: LossCredential},
	{name: api.KindToken, parent: api.KindRobot},
	{
		name: api.KindFederation, parent: api.KindRobot, feature: &featureFederation, loss: LossAccess, declaredIn: robotsWithFederations,
		read: reads((*quay).GetRobotFederations, func(o *Observed, robot string) *[]quayclient.Federation { return &o.Robots[robot].Federations }),
	},
	{name: api.KindTeam, loss: LossAccess},
	{name: api.KindMember, parent: api.KindTeam, loss: LossAccess, grantees: teamMembers},
	{name: api.KindTeamSync, parent: api.KindTeam, feature: &featureTeamSync, declaredIn: syncedTeams},
	{name: api.KindDefaultPermission, loss: LossAccess, grantees: defaultGrantees},
	{
		name: api.KindApplication, loss: LossCredential, declaredIn: organizationIf(func(c *api.Contents) bool { return len(c.QuayApplications) > 0 }),
		read: readsOnce((*quay).ListApplications, func(o *Observed) *[]quayclient.Application { return &o.Applications }),
	},
	{name: api.KindPrunePolicy, feature: &featurePrune, read: readPrunePolicies, declaredIn: organizationIf(func(*api.Contents) bool { return true })},
	{
		name: api.KindImmutabilityPolicy, feature: &featureImmutability, read: readImmutabilityPolicies,
		declaredIn: organizationIf(func(c *api.Contents) bool { return len(c.QuayImmutability) > 0 }),
	},
	{
		name: api.KindQuota, feature: &featureQuota, declaredIn: organizationIf(func(c *api.Contents) bool { return c.QuayQuota != nil }),
		read: readsOnce((*quay).GetQuota, func(o *Observed) **quayclient.Quota { return &o.Quota }),
	},
	{name: api.KindQuotaLimit, feature: &featureQuota},
	{
		name: api.KindProxyCache, feature: &featureProxyCache, values: proxyCacheCredentials,
		declaredIn: organizationIf(func(c *api.Contents) bool { return c.QuayProxyCache != nil }),
		read:       readsOnce((*quay).GetProxyCache, func(o *Observed) **quayclient.ProxyCache { return &o.ProxyCache }),
	},
	{
		// Quay sets one up only in an organization without repositories, so a removal cannot be undone.
		name: api.KindMirror, feature: &featureOrgMirror, loss: LossData, grantees: mirrorRobot, values: mirrorCredentials,
		declaredIn: organizationIf(func(c *api.Contents) bool { return c.QuayMirror != nil }),
		read:       readsOnce((*quay).GetOrganizationMirror, func(o *Observed) **quayclient.OrganizationMirror { return &o.Mirror }),
	},
	{name: api.KindRepository, loss: LossData},
	{name: api.KindVisibility, parent: api.KindRepository},
	{name: api.KindState, parent: api.KindRepository, feature: &featureRepoMirror},
	{name: api.KindGrant, parent: api.KindRepository, loss: LossAccess, grantees: repositoryGrantees},
	{
		name: api.KindPrunePolicy, parent: api.KindRepository, feature: &featurePrune, read: readPrunePolicies,
		declaredIn: repositoriesIf(func(r *api.Repository) bool { return r.Prune != nil }),
	},
	{
		name: api.KindImmutabilityPolicy, parent: api.KindRepository, feature: &featureImmutability, read: readImmutabilityPolicies,
		declaredIn: repositoriesIf(func(r *api.Repository) bool { return len(r.Immutability) > 0 }),
	},
	{
		name: api.KindNotification, parent: api.KindRepository, grantees: notifiedTeams, values: notificationURLs,
		declaredIn: repositoriesIf(func(r *api.Repository) bool { return len(r.Notifications) > 0 }),
		read:       reads((*quay).ListNotifications, func(o *Observed, repo string) *[]quayclient.Notification { return &o.Repositories[repo].Notifications }),
	},
	{
		name: api.KindMirror, parent: api.KindRepository, feature: &featureRepoMirror,
		declaredIn: repositoriesIf(func(r *api.Repository) bool { return r.Mirror != nil }),
		read:       reads((*quay).GetRepositoryMirror, func(o *Observed, repo string) **quayclient.RepositoryMirror { return &o.Repositories[repo].Mirror }),
	},
}

// kindOf returns the entry for an item. A kind without one has nothing special about it.
func kindOf(key Key) *kind {
	for i := range kinds {
		if kinds[i].name == key.Kind && (kinds[i].parent == "") == (key.Of == "") {
			return &kinds[i]
		}
	}
	return &kind{name: key.Kind, parent: api.KindRepository}
}

func (k kind) refersTo(org string, contents *api.Contents) []Grantee {
	if k.grantees == nil {
		return nil
	}
	return k.grantees(org, contents)
}

func organizationIf(declares func(*api.Contents) bool) func(*api.Contents) []string {
	return func(contents *api.Contents) []string {
		if declares(contents) {
			return []string{""}
		}
		return nil
	}
}

func repositoriesIf(declares func(*api.Repository) bool) func(*api.Contents) []string {
	return func(contents *api.Contents) (names []string) {
		for i := range contents.QuayRepositories {
			if declares(&contents.QuayRepositories[i]) {
				names = append(names, contents.QuayRepositories[i].Name)
			}
		}
		return names
	}
}
