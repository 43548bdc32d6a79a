package item

import (
	"fmt"
	"net/url"
	"strings"

	"k8s.io/utils/ptr"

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
	// These, like a repository's visibility, are recorded while a spec moves them from their safe values.
	KindRole          api.ItemKind = "role"
	KindRedirectURI   api.ItemKind = "redirect URI"
	KindInsecureCache api.ItemKind = "insecure proxy cache"
	KindMirrorSetting api.ItemKind = "mirror's setting"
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
	// Setting is set if the item is a setting that has a safe value.
	Setting bool
	// Orphanable is set if unmanagedAccess: Remove could take the item or a team that it names, or if archiving must know of it.
	Orphanable bool
	// GoesWith is the kind whose removal has Quay delete it too, other than its parent.
	GoesWith api.ItemKind
	Logged   Logged
	// declared lists what a spec holds of it. That decides what is read, what Remove spares and which Secrets are watched.
	declared func(contents *api.Contents, add func(Declared))
}

// Logged lists the kinds of entry that Quay's log gets for each verb. Quay logs a new grant as a changed one.
type Logged map[Verb][]string

var immutabilityLogged = Logged{Add: {"create_immutability_policy"}, Update: {"update_immutability_policy"}, Remove: {"delete_immutability_policy"}}

var kinds = []Kind{
	{name: api.KindOrganization,
		Logged: Logged{Update: {"org_change_email", "org_change_tag_expiration"}}},
	{name: api.KindMarker},
	{name: KindTagExpiration, DeletesImages: true},
	{name: KindNormalState, DeletesImages: true},
	{name: api.KindUser},
	{name: api.KindPassword, Parent: api.KindUser, declared: declaredPasswords},

	{name: api.KindRobot, Loss: LossCredential, Counted: true, Orphanable: true,
		Logged: Logged{Add: {"create_robot"}, Remove: {"delete_robot"}}},
	{name: api.KindToken, Parent: api.KindRobot},
	{name: api.KindFederation, Parent: api.KindRobot, Feature: &Feature{Since: "3.13", onByDefault: true}, Loss: LossAccess, declared: declaredFederations,
		Logged: Logged{Update: {"create_robot_federation"}, Remove: {"delete_robot_federation"}}},
	{name: KindPullSecret, Parent: api.KindRobot, Loss: LossAccess, Counted: true},
	{name: KindLink, Parent: api.KindRobot, Loss: LossAccess},

	{name: api.KindTeam, Loss: LossAccess, Counted: true, Orphanable: true,
		Logged: Logged{Add: {"org_create_team"}, Update: {"org_set_team_description", "org_set_team_role"}, Remove: {"org_delete_team"}}},
	{name: api.KindMember, Parent: api.KindTeam, Loss: LossAccess, Counted: true, Orphanable: true, declared: declaredMembers,
		Logged: Logged{Add: {"org_add_team_member", "org_invite_team_member"}, Remove: {"org_remove_team_member", "org_delete_team_member_invite"}}},
	{name: KindRole, Parent: api.KindTeam, Setting: true},
	{name: KindInvitation, Parent: api.KindTeam, ReadWith: api.KindMember, Loss: LossAccess, Counted: true},
	{name: api.KindTeamSync, Parent: api.KindTeam, ReadWith: api.KindMember, Feature: &Feature{Flag: "TEAM_SYNCING", Since: "3.5"},
		Logged: Logged{Add: {"enable_team_sync"}, Remove: {"disable_team_sync"}}},

	{name: api.KindDefaultPermission, Loss: LossAccess, Counted: true, Orphanable: true, declared: declaredDefaultPermissions,
		Logged: Logged{Add: {"create_prototype_permission"}, Update: {"modify_prototype_permission"}, Remove: {"delete_prototype_permission"}}},
	{name: api.KindRepositoryRule, Orphanable: true, declared: declaredRules},
	// Undeclared applications and prune policies are reported, so they are always read.
	{name: api.KindApplication, Loss: LossCredential, Counted: true,
		declared: organizationHas(api.KindApplication, func(*api.Contents) bool { return true }),
		Logged:   Logged{Add: {"create_application"}, Update: {"update_application"}, Remove: {"delete_application"}}},
	{name: KindRedirectURI, Parent: api.KindApplication, Setting: true},
	{name: KindClientSecret, Parent: api.KindApplication, Loss: LossAccess, Counted: true},
	{name: api.KindPrunePolicy, Feature: &FeaturePrune, DeletesImages: true,
		declared: organizationHas(api.KindPrunePolicy, func(*api.Contents) bool { return true }),
		Logged:   Logged{Add: {"create_namespace_autoprune_policy"}, Update: {"update_namespace_autoprune_policy"}, Remove: {"delete_namespace_autoprune_policy"}}},
	{name: api.KindImmutabilityPolicy, Feature: &featureImmutability,
		declared: organizationHas(api.KindImmutabilityPolicy, func(c *api.Contents) bool { return len(c.QuayImmutability) > 0 }),
		Logged:   immutabilityLogged},
	{name: api.KindQuota, Feature: &FeatureQuota,
		declared: organizationHas(api.KindQuota, func(c *api.Contents) bool { return c.QuayQuota != nil })},
	{name: api.KindQuotaLimit, ReadWith: api.KindQuota, Feature: &FeatureQuota},
	{name: api.KindNotification, Feature: &Feature{Flag: "QUOTA_NOTIFICATIONS", Since: "3.18"}, GoesWith: api.KindQuota, Counted: true, declared: declaredQuotaNotifications,
		Logged: Logged{Add: {"create_namespace_notification"}, Remove: {"delete_namespace_notification"}}},
	{name: api.KindProxyCache, Feature: &Feature{Flag: "PROXY_CACHE", Since: "3.7"}, Counted: true, declared: declaredProxyCache,
		Logged: Logged{Add: {"create_proxy_cache_config"}, Remove: {"delete_proxy_cache_config"}}},
	{name: KindInsecureCache, ReadWith: api.KindProxyCache, Setting: true},
	// Quay sets one up only in an organization without repositories, so a removal cannot be undone.
	{name: api.KindMirror, Feature: &FeatureOrgMirror, Loss: LossData, Counted: true, declared: declaredOrganizationMirror,
		Logged: Logged{Add: {"org_mirror_enabled"}, Update: {"org_mirror_config_changed"}, Remove: {"org_mirror_disabled"}}},
	{name: KindMirroring, ReadWith: api.KindMirror, Feature: &FeatureOrgMirror, DeletesImages: true},
	{name: KindMirrorSetting, ReadWith: api.KindMirror, Setting: true},
	{name: KindStartTime, ReadWith: api.KindMirror},
	{name: KindSyncRequest, ReadWith: api.KindMirror},

	{name: api.KindRepository, Loss: LossData, Counted: true,
		Logged: Logged{Add: {"create_repo"}, Update: {"set_repo_description"}, Remove: {"delete_repo"}}},
	{name: api.KindVisibility, Parent: api.KindRepository, Setting: true,
		Logged: Logged{Update: {"change_repo_visibility"}}},
	{name: api.KindState, Parent: api.KindRepository, Feature: &featureRepoMirror,
		Logged: Logged{Update: {"change_repo_state"}}},
	{name: api.KindGrant, Parent: api.KindRepository, Loss: LossAccess, Counted: true, Orphanable: true, declared: inRepositories(declaredGrants),
		Logged: Logged{Update: {"change_repo_permission"}, Remove: {"delete_repo_permission"}}},
	{name: api.KindPrunePolicy, Parent: api.KindRepository, Feature: &FeaturePrune, DeletesImages: true,
		declared: repositoryHas(api.KindPrunePolicy, func(r *api.Repository) bool { return r.Prune != nil }),
		Logged:   Logged{Add: {"create_repository_autoprune_policy"}, Update: {"update_repository_autoprune_policy"}, Remove: {"delete_repository_autoprune_policy"}}},
	{name: api.KindImmutabilityPolicy, Parent: api.KindRepository, Feature: &featureImmutability,
		declared: repositoryHas(api.KindImmutabilityPolicy, func(r *api.Repository) bool { return len(r.Immutability) > 0 }),
		Logged:   immutabilityLogged},
	{name: api.KindNotification, Parent: api.KindRepository, Counted: true, Orphanable: true, declared: inRepositories(declaredNotifications),
		Logged: Logged{Add: {"add_repo_notification"}, Remove: {"delete_repo_notification"}}},
	{name: api.KindMirror, Parent: api.KindRepository, Feature: &featureRepoMirror, Counted: true, declared: inRepositories(declaredRepositoryMirror),
		Logged: Logged{Update: {"repo_mirror_config_changed"}}},
	{name: KindMirroring, Parent: api.KindRepository, ReadWith: api.KindMirror, Feature: &featureRepoMirror, DeletesImages: true},
	{name: KindMirrorSetting, Parent: api.KindRepository, ReadWith: api.KindMirror, Setting: true},
	{name: KindStartTime, Parent: api.KindRepository, ReadWith: api.KindMirror},
	{name: KindSyncRequest, Parent: api.KindRepository, ReadWith: api.KindMirror},
}

func declaredPasswords(contents *api.Contents, add func(Declared)) {
	for _, user := range contents.QuayUsers {
		value := ValueSource{Literal: user.Password, Secret: ptr.Deref(user.PasswordSecretRef, api.SecretKeyReference{}), Valid: api.ValidPassword, Rule: api.PasswordRule}
		add(Declared{Key: Scope(api.KindPassword, user.Username), Value: value})
	}
}

func declaredFederations(contents *api.Contents, add func(Declared)) {
	for _, robot := range contents.QuayRobots {
		if robot.Federations != nil {
			add(Declared{Key: Scope(api.KindFederation, robot.Name)})
		}
	}
}

func declaredMembers(contents *api.Contents, add func(Declared)) {
	for _, team := range contents.QuayTeams {
		for _, username := range team.Members {
			org, _, _ := strings.Cut(username, "+")
			add(Declared{Key: Member(team.Name, username), Names: GranteeOf(org, username)})
		}
		if team.Sync != nil {
			add(Declared{Key: Scope(api.KindTeamSync, team.Name)})
		}
	}
}

func declaredDefaultPermissions(contents *api.Contents, add func(Declared)) {
	for _, grant := range contents.QuayDefaultPerms {
		add(Declared{Key: Key{Kind: api.KindDefaultPermission}, Names: Grantee{grant.Type, grant.Name}})
	}
}

func declaredRules(contents *api.Contents, add func(Declared)) {
	for _, r := range contents.QuayRepositoryPerms {
		add(Declared{Key: Key{Kind: api.KindRepositoryRule}, Names: Grantee{r.Type, r.Name}})
	}
}

func declaredGrants(repo *api.Repository, add func(Declared)) {
	for _, grant := range repo.Perms {
		add(Declared{Key: Scope(api.KindGrant, repo.Name), Names: Grantee{grant.Type, grant.Name}})
	}
}

func declaredNotifications(repo *api.Repository, add func(Declared)) {
	for i, notification := range repo.Notifications {
		add(declaredNotification(repo.Name, notification, "notifications", i))
	}
}

func declaredQuotaNotifications(contents *api.Contents, add func(Declared)) {
	for i, notification := range contents.QuayQuotaNotifications {
		add(declaredNotification("", notification.Notification(), "quayQuotaNotifications", i))
	}
}

func declaredNotification(parent string, notification api.Notification, list string, index int) Declared {
	target := ptr.Deref(notification.Target, api.NotificationTarget{})
	declared := Declared{
		Key: Notification(parent, notification.Title), Names: Grantee{api.GranteeType(target.Kind), target.Name},
		Value: ValueSource{Literal: notification.URL, Secret: ptr.Deref(notification.URLSecretRef, api.SecretKeyReference{}), Valid: isWebURL, Rule: "must be an http:// or https:// URL"},
	}
	if declared.Names.Type == api.GranteeUser {
		declared.User = &notification.Target.Name
	}
	if notification.Method != api.NotifyInQuay {
		declared.Outbound = fmt.Sprintf("%s[%d].method", list, index)
	}
	return declared
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}

func declaredProxyCache(contents *api.Contents, add func(Declared)) {
	if cache := contents.QuayProxyCache; cache != nil {
		add(Declared{Key: Key{Kind: api.KindProxyCache}, Value: credentialsIn(cache.CredentialsSecretRef, cache.Registry), Outbound: "quayProxyCache"})
	}
}

func declaredRepositoryMirror(repo *api.Repository, add func(Declared)) {
	if mirror := repo.Mirror; mirror != nil {
		add(Declared{Key: Scope(api.KindMirror, repo.Name), Names: Grantee{api.GranteeRobot, mirror.Robot}, Value: credentialsIn(mirror.CredentialsSecretRef, mirror.Source), Outbound: "mirror"})
	}
}

func declaredOrganizationMirror(contents *api.Contents, add func(Declared)) {
	if mirror := contents.QuayMirror; mirror != nil {
		credentials := credentialsIn(mirror.CredentialsSecretRef, mirror.URL+"/"+mirror.Namespace)
		add(Declared{Key: Key{Kind: api.KindMirror}, Names: Grantee{api.GranteeRobot, mirror.Robot}, Value: credentials, Outbound: "quayMirror"})
	}
}
