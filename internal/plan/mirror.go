package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// In these operations, nil Credentials are left as they are and empty ones are cleared.
type (
	// SetRepositoryMirror creates or changes a repository's mirror.
	SetRepositoryMirror struct {
		op
		Repository  string
		Mirror      quayclient.RepositoryMirror
		Credentials *quayclient.RegistryCredentials
		Create      bool
	}
	// RetireRepositoryMirror switches a mirror off, since Quay cannot delete one. ResetState also lets others push again.
	RetireRepositoryMirror struct {
		op
		Repository string
		ResetState bool
	}
	// SetOrganizationMirror creates or changes the organization's mirror. Replace first deletes the one there is.
	SetOrganizationMirror struct {
		op
		Mirror          quayclient.OrganizationMirror
		Credentials     *quayclient.RegistryCredentials
		Create, Replace bool
	}
	// DeleteOrganizationMirror deletes it. The mirrored repositories stay.
	DeleteOrganizationMirror struct{ op }
)

var newMirror = quayclient.MirrorSettings{IntervalSeconds: 24 * 60 * 60}

func (p *planner) repositoryMirror(repo *api.Repository, observed *Repository) {
	key, want, have := Scope(api.KindMirror, repo.Name), repo.Mirror, observed.Mirror
	if !p.available(key, want != nil) {
		return
	}
	if want == nil {
		if reset := repo.RepoState == "" && observed.State == string(api.StateMirror); have != nil && (have.Enabled || reset) {
			p.leftover(Change{Key: key, Detail: "switch off", Op: RetireRepositoryMirror{Repository: repo.Name, ResetState: reset}, Stage: StageDissolve})
		}
		return
	}
	secret, ok := p.declareMirror(key, want.MirrorSettings)
	if !ok {
		return
	}
	mirror, settings := ptr.Deref(have, quayclient.RepositoryMirror{MirrorSettings: newMirror}), want.MirrorSettings
	if have != nil && have.TimeoutSeconds == 0 && settings.Timeout != "" {
		p.problem(key, api.ReasonUnsupported, "timeout needs Quay 3.15 or later; upgrade Quay, or drop it from the spec")
		settings.Timeout = ""
	}
	host := func(source string) string { return strings.Split(source, "/")[0] }
	moved := host(mirror.ExternalReference) != host(want.Source)
	changed := p.mirrorSettings(&mirror.MirrorSettings, settings)
	manage(&changed, "source", &mirror.ExternalReference, &want.Source)
	manage(&changed, "unsignedImages", &mirror.UnsignedImages, want.UnsignedImages)
	manageSet(&changed, "tags", &mirror.Tags, want.Tags)
	change := Change{Key: key, Stage: StageMirrors, Needs: p.created(RepositoryKey(repo.Name), RobotKey(want.Robot))}
	credentials := p.mirrorCredentials(key, secret, mirror.Status, moved)
	change.Op = SetRepositoryMirror{Repository: repo.Name, Mirror: mirror, Credentials: credentials, Create: have == nil}
	p.changeMirror(change, have == nil, changed, credentials != nil, secret)
}

func (p *planner) organizationMirror() {
	key, want, have := Key{Kind: api.KindMirror}, p.Desired.QuayMirror, p.Observed.Mirror
	if !p.available(key, want != nil) {
		return
	}
	if want == nil {
		if have != nil {
			p.leftover(Change{Key: key, Op: DeleteOrganizationMirror{}})
		}
		return
	}
	secret, ok := p.declareMirror(key, want.MirrorSettings)
	if !ok {
		return
	}
	mirror := ptr.Deref(have, quayclient.OrganizationMirror{MirrorSettings: newMirror})
	create := mirror.RegistryType != want.Type
	moved := create || strings.TrimRight(mirror.RegistryURL, "/") != want.URL
	changed := p.mirrorSettings(&mirror.MirrorSettings, want.MirrorSettings)
	manage(&changed, "type", &mirror.RegistryType, &want.Type)
	manage(&changed, "url", &mirror.RegistryURL, given(moved, want.URL))
	manage(&changed, "namespace", &mirror.Namespace, &want.Namespace)
	manage(&changed, "visibility", &mirror.Public, given(want.Visibility, want.Visibility == api.VisibilityPublic))
	manageSet(&changed, "repositories", &mirror.RepositoryFilters, want.Repositories)
	change := Change{Key: key, Stage: StageMembers, Needs: p.created(RobotKey(want.Robot))}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if create && p.deleting[RepositoryKey(name)] == nil {
			p.problem(key, api.ReasonConflict, "Quay sets up a mirror, or changes its type, only in an organization without repositories, and this one has %q", name)
			return
		} else if create {
			change.Needs = append(change.Needs, RepositoryKey(name))
		}
	}
	credentials := p.mirrorCredentials(key, secret, mirror.Status, moved)
	change.Op = SetOrganizationMirror{Mirror: mirror, Credentials: credentials, Create: create, Replace: create && have != nil}
	p.changeMirror(change, have == nil, changed, credentials != nil, secret)
}

// mirrorOf returns the organization's declared mirror, if it made the repository.
func (p *planner) mirrorOf(repo *Repository) *api.OrganizationMirror {
	if repo.State != "ORG_MIRROR" {
		return nil
	}
	return p.Desired.QuayMirror
}

// declareMirror returns a mirror's credentials, and whether it has all that it needs.
func (p *planner) declareMirror(key Key, want api.MirrorSettings) (WriteOnly, bool) {
	p.declare(key)
	secret, ok := p.writeOnly(key)
	return secret, ok && p.present(Grantee{api.GranteeRobot, want.Robot}, key)
}

func (p *planner) mirrorSettings(have *quayclient.MirrorSettings, want api.MirrorSettings) differences {
	var changed differences
	manage(&changed, "robot", &have.Robot, new(api.RobotUsername(p.Desired.Name, want.Robot)))
	manage(&changed, "enabled", &have.Enabled, new(ptr.Deref(want.Enabled, true)))
	manage(&changed, "interval", &have.IntervalSeconds, given(want.Interval, want.Interval.Seconds()))
	manage(&changed, "timeout", &have.TimeoutSeconds, given(want.Timeout, want.Timeout.Seconds()))
	manage(&changed, "verifyTLS", &have.Insecure, given(want.VerifyTLS, !ptr.Deref(want.VerifyTLS, true)))
	manage(&changed, "proxy", &have.Proxy, (*quayclient.MirrorProxy)(want.Proxy))
	return changed
}

// mirrorCredentials returns the credentials to send, if any. Those that Quay holds never follow a mirror to another registry.
func (p *planner) mirrorCredentials(key Key, secret WriteOnly, have quayclient.MirrorStatus, moved bool) *quayclient.RegistryCredentials {
	if moved || p.unsent(key, secret) || secret.Fingerprint != "" && secret.Username != have.Username {
		return new(secret.credentials())
	}
	return nil
}

func (p *planner) changeMirror(change Change, isNew bool, changed differences, withCredentials bool, secret WriteOnly) {
	change.Verb, change.Routine = Update, len(changed) == 0
	if withCredentials {
		changed = append(changed, "credentials")
	}
	if change.Detail = changed.String(); isNew {
		change.Verb, change.Detail = Add, ""
	}
	if withCredentials {
		p.sends(p.change(change), secret)
	} else if len(changed) > 0 {
		p.change(change)
	}
}

// manageSet is manage for a list whose order does not matter.
func manageSet(d *differences, field string, have *[]string, want []string) {
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	if want != nil && !slices.Equal(set(*have), set(want)) {
		*have = set(want)
		*d = append(*d, field)
	}
}
