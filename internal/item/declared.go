package item

import (
	"fmt"
	"net/url"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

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

// ValueSource says where a spec keeps a secret value. The zero value stands for none.
type ValueSource struct {
	// Literal is the value, if it stands in the spec itself.
	Literal string
	// Secret names the Secret that holds it otherwise. Without a Key, the value is a username and password.
	Secret api.SecretKeyReference
	// Valid checks the value under a Key, and Rule says what it demands.
	Valid func(string) bool
	Rule  string
	// Registry is where a username and password are for, as [scheme://]host[/path]. It picks the entry of a pull Secret.
	Registry string
}

func credentialsIn(secret *api.LocalReference, registry string) ValueSource {
	return ValueSource{Secret: api.SecretKeyReference{LocalReference: ptr.Deref(secret, api.LocalReference{})}, Registry: registry}
}

// EachDeclared visits what contents declare, canonical or not.
func EachDeclared(contents *api.Contents, visit func(Declared)) {
	for _, kind := range kinds {
		if kind.declared != nil {
			kind.declared(contents, visit)
		}
	}
}

// Roots returns the robots, teams and repositories that contents declare, canonical or not.
func Roots(contents *api.Contents) map[Key]bool {
	roots := map[Key]bool{}
	for _, robot := range contents.QuayRobots {
		roots[Robot(api.ShortRobotName(robot.Name))] = true
	}
	for _, team := range contents.QuayTeams {
		roots[Team(team.Name)] = true
	}
	for i := range contents.QuayRepositories {
		roots[Repository(contents.QuayRepositories[i].Name)] = true
	}
	return roots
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
		add(Declared{Scope(api.KindMirror, repo.Name), Grantee{api.GranteeRobot, mirror.Robot}, credentialsIn(mirror.CredentialsSecretRef, mirror.Source), "mirror"})
	}
}

func declaredOrganizationMirror(contents *api.Contents, add func(Declared)) {
	if mirror := contents.QuayMirror; mirror != nil {
		add(Declared{Key{Kind: api.KindMirror}, Grantee{api.GranteeRobot, mirror.Robot}, credentialsIn(mirror.CredentialsSecretRef, mirror.URL+"/"+mirror.Namespace), "quayMirror"})
	}
}
