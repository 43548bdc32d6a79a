package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/setting"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The sync statuses of a new mirror, and of one that was asked to sync.
const (
	neverRun = "NEVER_RUN"
	syncNow  = "SYNC_NOW"
)

// orgMirrorState is that of a repository which the organization's mirror has made.
const orgMirrorState = "ORG_MIRROR"

var newMirror = quayclient.MirrorSettings{IntervalSeconds: 24 * 60 * 60}

// repositoryMirror reports whether the mirror waits for approval. It is then left whole as it is.
func (p *planner) repositoryMirror(repo *api.Repository, observed *model.Repository) (waits bool) {
	key, want, have := item.Scope(api.KindMirror, repo.Name), repo.Mirror, observed.Mirror
	// Quay cannot delete a mirror, so it is switched off. Unless the spec gives a state, others may then push again.
	retire, reset := action.Call1((*quay).DisableRepositoryMirror, repo.Name), repo.RepoState == "" && observed.State != string(api.StateNormal)
	if !p.declared[key.Root()] && p.removals.Shelters(repo.Name) {
		reset = false // No spec wants pushes there, and the pruner would follow them.
	}
	if reset {
		retire = action.Call1((*quay).RetireRepositoryMirror, repo.Name)
	}
	retire, risky := p.withoutRisks(retire, repo.Name, have)
	if !p.single(action.Change{Key: key, Detail: "switch off", Stage: action.StageDissolve}, want != nil, have != nil && (have.Enabled || reset || risky), retire) {
		return false
	}
	if have != nil {
		p.known.Mirrors[repo.Name] = have.Status.SyncStatus
	}
	change := action.Change{
		Key: key, Stage: action.StageMirrors, Needs: p.created(item.Repository(repo.Name), item.Robot(want.Robot)),
		// Once the state is MIRROR, no push can come between the plan and the first sync.
		SparesImages: have == nil && ptr.Deref(want.Enabled, true) && !p.adding[key.Root()],
	}
	if ptr.Deref(want.Enabled, true) {
		if !p.admitsMirror(&change, observed, want) {
			p.leaveMirror(repo.Name)
			return true
		}
		if have != nil && have.Status.Stuck(p.Now) {
			p.freeMirror(repo.Name)
		}
	}
	p.syncRequest(repo.Name, want.MirrorSettings, have != nil && have.Status.Running(p.Now), action.Call1((*quay).SyncRepositoryMirror, repo.Name))
	p.configureMirror(change, want, have)
	return false
}

// withoutRisks has the retirement of a mirror also take back the credentials and the unsafe settings that a spec gave it, and reports whether there are any.
func (p *planner) withoutRisks(retire action.Op, repo string, have *quayclient.RepositoryMirror) (_ action.Op, risky bool) {
	if have == nil {
		return retire, false
	}
	safe, risky := setting.Retired(repo, *have, p.Inventory)
	var credentials *quayclient.RegistryCredentials
	if p.Inventory.Items[item.Scope(api.KindMirror, repo)].Sent != "" && have.Status.Username != "" {
		credentials = &quayclient.RegistryCredentials{}
	} else if !risky {
		return retire, false
	}
	return retire.Then(action.Call3((*quay).SetRepositoryMirrorConnection, repo, safe, credentials)), true
}

// admitsMirror is admits for a change that has a mirror work on a repository.
func (p *planner) admitsMirror(change *action.Change, repo *model.Repository, mirror *api.RepositoryMirror) bool {
	mirroring := item.Mirroring(repo.Name, mirror.Source, mirror.Tags)
	if !p.admits(change, mirroring, p.removals.Mirror(repo.Name, mirror.Source, mirror.Tags)) {
		return false
	}
	p.Intent.Edit(mirroring, func(r *inventory.Record) { r.LastPush = repo.LastPush })
	return true
}

// leaveMirror keeps all that the inventory has about a mirror whose change waits.
func (p *planner) leaveMirror(repo string) {
	for _, kind := range []api.ItemKind{api.KindMirror, item.KindStartTime, item.KindSyncRequest} {
		p.leaveAsItIs(item.Scope(kind, repo))
	}
}

func (p *planner) configureMirror(change action.Change, want *api.RepositoryMirror, have *quayclient.RepositoryMirror) {
	key, repo := change.Key, change.Key.Of
	start, recordStart := p.startTime(repo, want.StartAt, have == nil)
	if len(want.Architectures) > 0 && !item.FeatureArchitectures.Enabled(p.Observed.Config) {
		// Without the filter, it would copy every architecture.
		p.raise(key, item.FeatureArchitectures.Unsupported(p.Observed.Config).About("architectures"))
		return
	}
	secret, ok := p.writeOnly(key)
	if !ok || !p.present(item.Grantee{Type: api.GranteeRobot, Name: want.Robot}, key) {
		return
	}
	mirror, settings := ptr.Deref(have, quayclient.RepositoryMirror{MirrorSettings: newMirror}), want.MirrorSettings
	if have != nil && have.TimeoutSeconds == 0 && settings.Timeout != "" {
		p.raise(key, problem.Stall(api.ReasonUnsupported, "timeout needs Quay 3.15 or later").Advise(item.UpgradeOrDrop))
		settings.Timeout = ""
	}
	host := func(source string) string { return strings.Split(source, "/")[0] }
	moved := host(mirror.ExternalReference) != host(want.Source)
	changed := p.mirrorSettings(&mirror.MirrorSettings, settings)
	manage(&changed, "source", &mirror.ExternalReference, &want.Source)
	manage(&changed, "unsignedImages", &mirror.UnsignedImages, want.UnsignedImages)
	manageSet(&changed, "tags", &mirror.Tags, want.Tags)
	manageSet(&changed, "architectures", &mirror.Architectures, want.Architectures)
	manage(&changed, "startAt", &mirror.StartAt, &start)
	credentials := p.credentialsToSend(key, secret, mirror.Status, moved)
	op := action.Call3((*quay).UpdateRepositoryMirror, repo, mirror, credentials)
	if have == nil {
		op = action.Call3((*quay).CreateRepositoryMirror, repo, mirror, ptr.Deref(credentials, quayclient.RegistryCredentials{})).Then(action.MirrorIs(repo, neverRun))
	}
	p.changeMirror(change, have == nil, changed, credentials != nil, secret, op.Then(recordStart))
}

func (p *planner) organizationMirror() {
	key, want, have := item.Key{Kind: api.KindMirror}, p.Desired.QuayMirror, p.Observed.Mirror
	removing := action.Change{Key: key, Stage: action.StageDissolve}
	if want == nil && have != nil && have.Public && p.Inventory.Has(setting.MirrorVisibility) && p.removable(key, removal.LeftSpec) {
		removing.Needs = p.copiesBecome(api.VisibilityPrivate)
	}
	if !p.single(removing, want != nil, have != nil, action.Call0((*quay).DeleteOrganizationMirror)) {
		return
	}
	if have != nil {
		p.known.Mirrors[""] = have.Status.SyncStatus
	}
	change, source := action.Change{Key: key, Stage: action.StageMembers, Needs: p.created(item.Robot(want.Robot))}, want.URL+"/"+want.Namespace
	if !p.admits(&change, item.Mirroring("", source, nil), p.removals.OrganizationMirror(source)) {
		p.leaveMirror("")
		return
	}
	start, recordStart := p.startTime("", want.StartAt, have == nil || have.RegistryType != want.Type)
	p.syncRequest("", want.MirrorSettings, have != nil && have.Status.Running(p.Now), action.Call0((*quay).SyncOrganizationMirror))
	secret, ok := p.writeOnly(key)
	if !ok || !p.present(item.Grantee{Type: api.GranteeRobot, Name: want.Robot}, key) {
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
	manage(&changed, "startAt", &mirror.StartAt, &start)
	if create {
		change.Needs = append(change.Needs, model.RepositoryList)
	} else if mirror.Public != have.Public {
		change.Needs = append(change.Needs, p.copiesBecome(want.Visibility)...)
	}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if create && !p.unknown(model.RepositoryList) && p.deleting[item.Repository(name)] == nil {
			p.raise(key, problem.Stall(api.ReasonConflict, "Quay sets up a mirror, or changes its type, only in an organization without repositories, and this one has %q", name))
			return
		} else if create {
			change.Needs = append(change.Needs, item.Repository(name))
		}
	}
	credentials := p.credentialsToSend(key, secret, mirror.Status, moved)
	op := action.Call2((*quay).UpdateOrganizationMirror, mirror, credentials)
	if create {
		op = action.Call2((*quay).CreateOrganizationMirror, mirror, secret.Credentials()).Then(action.MirrorIs("", neverRun))
	}
	if create && have != nil {
		op = action.Replace(action.Call0((*quay).DeleteOrganizationMirror), op, p.putBack(key, secret, have.RegistryURL == mirror.RegistryURL, func(credentials quayclient.RegistryCredentials) action.Op {
			return action.Call2((*quay).CreateOrganizationMirror, *have, credentials)
		}))
	}
	p.changeMirror(change, have == nil, changed, credentials != nil, secret, op.Then(recordStart))
}

// copiesBecome goes with a change of the mirror's visibility, which Quay applies only to later copies. It returns what that change must wait for.
func (p *planner) copiesBecome(visibility api.Visibility) []item.Key {
	needs := []item.Key{model.RepositoryList}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if repo := p.Observed.Repositories[name]; repo.State == orgMirrorState && visibilityOf(repo.Public) != visibility && quayclient.RoutableRepository(name) {
			p.setVisibility(name, visibility, action.StagePrincipals)
			needs = append(needs, item.Scope(api.KindVisibility, name))
		}
	}
	p.Unmanaged = slices.DeleteFunc(p.Unmanaged, func(public item.Finding) bool {
		return public.Key.Kind == api.KindRepository && p.Observed.Repositories[public.Key.Name].State == orgMirrorState
	})
	return needs
}

// mirrorOf returns the organization's declared mirror, if it made the repository.
func (p *planner) mirrorOf(repo *model.Repository) *api.OrganizationMirror {
	if repo.State != orgMirrorState {
		return nil
	}
	return p.Desired.QuayMirror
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

// credentialsToSend returns nil to leave the credentials, and empty ones to clear them.
// Those that Quay holds never follow a mirror to another registry.
func (p *planner) credentialsToSend(key item.Key, secret model.WriteOnly, have quayclient.MirrorStatus, moved bool) *quayclient.RegistryCredentials {
	if moved || p.unsent(key, secret) || secret.Fingerprint != "" && secret.Username != have.Username {
		return new(secret.Credentials())
	}
	return nil
}

func (p *planner) changeMirror(change action.Change, isNew bool, changed differences, withCredentials bool, secret model.WriteOnly, op action.Op) {
	change.Verb, change.Routine = item.Update, len(changed) == 0
	if withCredentials {
		changed = append(changed, "credentials")
	}
	change.Detail = changed.String()
	if isNew {
		change.Verb, change.Detail = item.Add, ""
	}
	if withCredentials {
		p.sends(p.change(change, op), secret)
	} else if len(changed) > 0 {
		p.change(change, op)
	}
}

// manageSet is manage for a list whose order does not matter.
func manageSet(d *differences, field string, have *[]string, want []string) {
	if wanted := sets.New(want...); want != nil && !wanted.Equal(sets.New(*have...)) {
		*have = sets.List(wanted)
		*d = append(*d, field)
	}
}
