package export

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const defaultMirrorTimeout = 300

const whySplit = "one of its globs holds a comma or white space, and so matches nothing; the operator would split or trim it"

func splits(globs []string) bool { return !sets.New(spelling.List(globs)...).Equal(sets.New(globs...)) }

func (e *exporter) proxyCache() *api.ProxyCache {
	key, have := item.Key{Kind: api.KindProxyCache}, e.observed.ProxyCache
	switch {
	case have == nil:
		return nil
	case padded(have.Registry) || strings.HasSuffix(have.Registry, "/"):
		e.leaveOut(key, "the operator would trim its address, and set it up again")
		return nil
	}
	e.note("Quay does not show whether the proxy cache has credentials; if it has, add credentialsSecretRef before you change it")
	return &api.ProxyCache{Registry: have.Registry, Insecure: unlessZero(have.Insecure), Expiration: durationUnless(have.ExpirationSeconds, day)}
}

func (e *exporter) repositoryMirror(repo *model.Repository) *api.RepositoryMirror {
	key, have := item.Scope(api.KindMirror, repo.Name), repo.Mirror
	if have == nil {
		return nil
	}
	switch role := repo.Grants[item.GranteeOf(e.org, have.Robot)]; {
	case repo.State != string(api.StateMirror):
		e.leaveOut(key, "the repository is not in the state MIRROR")
	case role != api.RoleWrite && role != api.RoleAdmin:
		e.leaveOut(key, "its robot cannot write to the repository")
	case padded(have.ExternalReference):
		e.leaveOut(key, "the operator would trim its source")
	case splits(have.Tags):
		e.leaveOut(key, whySplit)
	default:
		return &api.RepositoryMirror{
			Source: have.ExternalReference, Tags: slices.Clone(have.Tags), UnsignedImages: unlessZero(have.UnsignedImages),
			Architectures: slices.Compact(slices.Sorted(slices.Values(have.Architectures))), MirrorSettings: e.mirrorSettings(key, have.MirrorSettings, have.Status),
		}
	}
	return nil
}

func (e *exporter) organizationMirror() *api.OrganizationMirror {
	key, have := item.Key{Kind: api.KindMirror}, e.observed.Mirror
	switch {
	case have == nil:
		return nil
	case padded(have.RegistryURL):
		e.leaveOut(key, "the operator would trim its URL")
		return nil
	case splits(have.RepositoryFilters):
		e.leaveOut(key, whySplit)
		return nil
	}
	return &api.OrganizationMirror{
		Type: have.RegistryType, URL: have.RegistryURL, Namespace: have.Namespace, Visibility: publicOrOmitted(have.Public),
		Repositories: append([]string(nil), have.RepositoryFilters...), MirrorSettings: e.mirrorSettings(key, have.MirrorSettings, have.Status),
	}
}

func (e *exporter) mirrorSettings(key item.Key, have quayclient.MirrorSettings, status quayclient.MirrorStatus) api.MirrorSettings {
	settings := api.MirrorSettings{
		Robot: item.GranteeOf(e.org, have.Robot).Name, Interval: durationUnless(have.IntervalSeconds, day),
		Enabled: unlessTrue(have.Enabled), VerifyTLS: unlessTrue(!have.Insecure), Proxy: unlessZero(api.MirrorProxy(have.Proxy)),
	}
	if have.TimeoutSeconds != 0 {
		settings.Timeout = durationUnless(have.TimeoutSeconds, defaultMirrorTimeout)
	}
	if hasUserInfo(have.Proxy.HTTPProxy) || hasUserInfo(have.Proxy.HTTPSProxy) {
		e.note("left out the proxy of %s: its address holds credentials", key)
		settings.Proxy = nil
	}
	if status.Username != "" {
		e.note("the credentials of %s cannot be read back; they stay in Quay, and credentialsSecretRef would manage them", key)
	}
	return settings
}
