// Package setting knows the settings that give access or lower protection, and their safe values.
// The inventory lists each one that a spec has moved from its safe value, until it is back there. Any other setting that a spec omits is left alone.
package setting

import (
	"slices"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// MirrorVisibility identifies that of an organization mirror's copies.
var MirrorVisibility = ofMirror("", visibility)

// These name a mirror's settings in the inventory, so they never change.
const (
	verifyTLS      = "verifyTLS"
	unsignedImages = "unsignedImages"
	proxy          = "proxy"
	visibility     = "visibility"
)

func ofMirror(repo, name string) item.Key {
	return item.Key{Kind: item.KindMirrorSetting, Of: repo, Name: name}
}

// written is one setting as a spec has it.
type written struct {
	key            item.Key
	omitted, risky bool
	makeSafe       func()
}

func plain[T ~string](key item.Key, field *T, safe T) written {
	return written{key, *field == "", *field != "" && *field != safe, func() { *field = safe }}
}

func optional[T comparable](key item.Key, field **T, safe T) written {
	return written{key, *field == nil, ptr.Deref(*field, safe) != safe, func() { *field = &safe }}
}

func all(contents *api.Contents) (settings []written) {
	ofAnyMirror := func(repo string, mirror *api.MirrorSettings) {
		settings = append(settings, optional(ofMirror(repo, verifyTLS), &mirror.VerifyTLS, true), optional(ofMirror(repo, proxy), &mirror.Proxy, api.MirrorProxy{}))
	}
	for i := range contents.QuayTeams {
		// Quay itself makes owners an admin team.
		if team := &contents.QuayTeams[i]; team.Name != api.OwnersTeam {
			settings = append(settings, plain(item.Scope(item.KindRole, team.Name), &team.Role, api.TeamMember))
		}
	}
	for i := range contents.QuayApplications {
		app := &contents.QuayApplications[i]
		settings = append(settings, optional(item.Scope(item.KindRedirectURI, app.Name), &app.RedirectURI, ""))
	}
	for i := range contents.QuayRepositories {
		repo := &contents.QuayRepositories[i]
		settings = append(settings, plain(item.Scope(api.KindVisibility, repo.Name), &repo.Visibility, api.VisibilityPrivate))
		if repo.Mirror != nil {
			settings = append(settings, optional(ofMirror(repo.Name, unsignedImages), &repo.Mirror.UnsignedImages, false))
			ofAnyMirror(repo.Name, &repo.Mirror.MirrorSettings)
		}
	}
	if mirror := contents.QuayMirror; mirror != nil {
		settings = append(settings, plain(MirrorVisibility, &mirror.Visibility, api.VisibilityPrivate))
		ofAnyMirror("", &mirror.MirrorSettings)
	}
	if cache := contents.QuayProxyCache; cache != nil {
		settings = append(settings, optional(item.Key{Kind: item.KindInsecureCache}, &cache.Insecure, false))
	}
	return settings
}

// Risky returns the settings that canonical contents move from their safe values.
func Risky(contents *api.Contents) (keys []item.Key) {
	for _, setting := range all(contents) {
		if setting.risky {
			keys = append(keys, setting.key)
		}
	}
	return keys
}

// Restore gives canonical contents the safe value of each setting that they have dropped.
func Restore(contents *api.Contents, managed inventory.Inventory) {
	for _, setting := range all(contents) {
		if setting.omitted && managed.Has(setting.key) {
			setting.makeSafe()
		}
	}
}

// InQuay reports whether an item is a setting that Quay has at another value than its safe one. Part is the item whose change sets it.
func InQuay(key item.Key, observed *model.Observed) (part item.Key, risky bool) {
	repo := ptr.Deref(observed.Repositories[key.Of], model.Repository{})
	switch key.Kind {
	case api.KindVisibility:
		return key, repo.Public
	case item.KindRole:
		return key.Root(), observed.Teams[key.Of] != nil && observed.Teams[key.Of].Role != string(api.TeamMember)
	case item.KindRedirectURI:
		return key.Root(), slices.ContainsFunc(observed.Applications, func(app quayclient.Application) bool { return app.Name == key.Of && app.RedirectURI != "" })
	case item.KindInsecureCache:
		return item.Key{Kind: api.KindProxyCache}, observed.ProxyCache != nil && observed.ProxyCache.Insecure
	case item.KindMirrorSetting:
		if mirror := observed.Mirror; key.Of == "" && mirror != nil {
			risky = key.Name == visibility && mirror.Public || riskyInMirror(key.Name, mirror.MirrorSettings)
		} else if mirror := repo.Mirror; mirror != nil {
			risky = key.Name == unsignedImages && mirror.UnsignedImages || riskyInMirror(key.Name, mirror.MirrorSettings)
		}
		return item.Scope(api.KindMirror, key.Of), risky
	default:
		return item.Key{}, false
	}
}

func riskyInMirror(name string, mirror quayclient.MirrorSettings) bool {
	return name == verifyTLS && mirror.Insecure || name == proxy && mirror.Proxy != quayclient.MirrorProxy{}
}

// Retired returns a repository's mirror without the risks that a spec gave it, and reports whether it had any.
// Quay cannot delete a mirror, so they would be in force again once someone switched it on.
func Retired(repo string, mirror quayclient.RepositoryMirror, managed inventory.Inventory) (safe quayclient.RepositoryMirror, differs bool) {
	safe = mirror
	safe.Insecure = mirror.Insecure && !managed.Has(ofMirror(repo, verifyTLS))
	safe.UnsignedImages = mirror.UnsignedImages && !managed.Has(ofMirror(repo, unsignedImages))
	if managed.Has(ofMirror(repo, proxy)) {
		safe.Proxy = quayclient.MirrorProxy{}
	}
	return safe, safe.MirrorSettings != mirror.MirrorSettings || safe.UnsignedImages != mirror.UnsignedImages
}

// usualTagExpiration is Quay's default. A registry may have another, but does not tell it.
const usualTagExpiration api.Duration = "2w"

// TagExpiration returns the value to go back to if a spec has dropped quayTagExpiration, and had made it shorter than usual. Otherwise it is empty.
func TagExpiration(observed *model.Observed, managed inventory.Inventory) (safe api.Duration) {
	if !managed.Has(item.TagExpiration(observed.TagExpirationSeconds)) {
		return ""
	}
	options, longest := observed.Config.TagExpirationOptions, observed.TagExpirationSeconds
	if len(options) == 0 {
		options = []string{string(usualTagExpiration)}
	}
	for _, option := range options {
		if seconds := api.Duration(option).Seconds(); longest < seconds && seconds <= usualTagExpiration.Seconds() {
			safe, longest = api.Duration(option), seconds
		}
	}
	return safe
}
