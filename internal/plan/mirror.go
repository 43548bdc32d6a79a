package plan

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// The sync statuses of a new mirror, of one that was asked to sync, and of one that is at work.
const (
	neverRun = "NEVER_RUN"
	syncNow  = "SYNC_NOW"
	syncing  = "SYNCING"
)

var newMirror = quayclient.MirrorSettings{IntervalSeconds: 24 * 60 * 60}

func (p *planner) repositoryMirror(repo *api.Repository, observed *model.Repository) {
	key, want, have := item.Scope(api.KindMirror, repo.Name), repo.Mirror, observed.Mirror
	reset := repo.RepoState == "" && observed.State == string(api.StateMirror)
	if !p.single(Change{Key: key, Detail: "switch off", Stage: StageDissolve}, want != nil, have != nil && (have.Enabled || reset), retireMirror(repo.Name, reset)) {
		return
	}
	if have != nil {
		p.known.Mirrors[repo.Name] = have.Status.SyncStatus
	}
	start, recordStart := p.startTime(repo.Name, want.StartAt, have == nil)
	p.syncRequest(repo.Name, want.MirrorSettings, call1((*quay).SyncRepositoryMirror, repo.Name))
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
	dropped := onlyDropped(mirror.Tags, want.Tags)
	if dropped == nil {
		manageSet(&changed, "tags", &mirror.Tags, want.Tags)
	}
	manageSet(&changed, "architectures", &mirror.Architectures, want.Architectures)
	manage(&changed, "startAt", &mirror.StartAt, &start)
	change := Change{Key: key, Stage: StageMirrors, Needs: p.created(item.Repository(repo.Name), item.Robot(want.Robot))}
	credentials := p.credentialsToSend(key, secret, mirror.Status, moved)
	p.changeMirror(change, have == nil, changed, credentials != nil, secret, recordStart(func(ctx context.Context, run *Run) error {
		if have != nil {
			return run.Quay.UpdateRepositoryMirror(ctx, run.Org, repo.Name, mirror, credentials)
		}
		return run.mirrorIs(repo.Name, neverRun, run.Quay.CreateRepositoryMirror(ctx, run.Org, repo.Name, mirror, ptr.Deref(credentials, quayclient.RegistryCredentials{})))
	}))
	if dropped != nil {
		// A list that is cut short has Quay delete images at the next sync, so that is a removal of its own.
		narrowed := mirror
		narrowed.Tags, narrowed.StartAt, narrowed.Architectures = want.Tags, time.Time{}, nil
		p.remove(proposal{Change: Change{Key: item.Key{Kind: item.KindMirroredTags, Of: repo.Name, Name: strings.Join(dropped, ",")}, Stage: StageLast, Needs: []item.Key{key}}, on: unlisted},
			call3((*quay).UpdateRepositoryMirror, repo.Name, narrowed, nil))
	}
}

// onlyDropped returns what a list has lost, or nil if it has lost nothing or has gained something too.
func onlyDropped(have, want []string) []string {
	if had := sets.New(have...); had.HasAll(want...) && had.Delete(want...).Len() > 0 {
		return sets.List(had)
	}
	return nil
}

// retireMirror switches a mirror off, since Quay cannot delete one. resetState also lets others push again.
func retireMirror(repo string, resetState bool) Op {
	return func(ctx context.Context, run *Run) error {
		if err := run.Quay.DisableRepositoryMirror(ctx, run.Org, repo); err != nil || !resetState {
			return err
		}
		return run.Quay.SetRepositoryState(ctx, run.Org, repo, string(api.StateNormal))
	}
}

// mirrorIs records the sync status that a request has led to, unless it failed. It returns err.
func (r *Run) mirrorIs(repo, syncStatus string, err error) error {
	if err == nil {
		r.Update(func(o *Outcome) { o.Mirrors[repo] = syncStatus })
	}
	return err
}

func (p *planner) organizationMirror() {
	key, want, have := item.Key{Kind: api.KindMirror}, p.Desired.QuayMirror, p.Observed.Mirror
	if !p.single(Change{Key: key}, want != nil, have != nil, deleteOrganizationMirror) {
		return
	}
	if have != nil {
		p.known.Mirrors[""] = have.Status.SyncStatus
	}
	start, recordStart := p.startTime("", want.StartAt, have == nil || have.RegistryType != want.Type)
	p.syncRequest("", want.MirrorSettings, syncOrganizationMirror)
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
	change := Change{Key: key, Stage: StageMembers, Needs: p.created(item.Robot(want.Robot))}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if create && p.deleting[item.Repository(name)] == nil {
			p.raise(key, problem.Stall(api.ReasonConflict, "Quay sets up a mirror, or changes its type, only in an organization without repositories, and this one has %q", name))
			return
		} else if create {
			change.Needs = append(change.Needs, item.Repository(name))
		}
	}
	credentials := p.credentialsToSend(key, secret, mirror.Status, moved)
	op := call2((*quay).UpdateOrganizationMirror, mirror, credentials)
	if create {
		op = func(ctx context.Context, run *Run) error {
			return run.mirrorIs("", neverRun, run.Quay.CreateOrganizationMirror(ctx, run.Org, mirror, secret.Credentials()))
		}
	}
	if create && have != nil {
		op = replace(deleteOrganizationMirror, op, p.putBack(key, secret, have.RegistryURL == mirror.RegistryURL, func(credentials quayclient.RegistryCredentials) Op {
			return call2((*quay).CreateOrganizationMirror, *have, credentials)
		}))
	}
	p.changeMirror(change, have == nil, changed, credentials != nil, secret, recordStart(op))
}

func deleteOrganizationMirror(ctx context.Context, run *Run) error {
	return run.Quay.DeleteOrganizationMirror(ctx, run.Org)
}

// mirrorOf returns the organization's declared mirror, if it made the repository.
func (p *planner) mirrorOf(repo *model.Repository) *api.OrganizationMirror {
	if repo.State != "ORG_MIRROR" {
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

func (p *planner) changeMirror(change Change, isNew bool, changed differences, withCredentials bool, secret model.WriteOnly, op Op) {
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
