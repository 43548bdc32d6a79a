package plan

import (
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func (p *planner) repositories(defaults defaults) {
	for i := range p.Desired.QuayRepositories {
		want := &p.Desired.QuayRepositories[i]
		have := p.Observed.Repositories[want.Name]
		if have == nil {
			if have = p.createRepository(want, defaults); have == nil {
				continue
			}
		}
		p.declare(RepositoryKey(want.Name))
		p.repositorySettings(want, have)
		p.repositoryChildren(want, have, defaults)
	}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if key, have := RepositoryKey(name), p.Observed.Repositories[name]; p.Desired.frozen(key) {
			p.frozenGrants(have, defaults)
		} else if !p.declared[key] {
			fate := p.Desired.Fates[key]
			deletion := Change{Key: key, Stage: StageDissolve, SparesImages: fate != FateDelete}
			if fate == FateDelete {
				deletion.Detail = "with its images"
			}
			p.remove(removal{Change: deletion, on: leftSpec, obstacle: imagesInTheWay(have, fate)}, call1((*quay).DeleteRepository, name))
			p.repositoryChildren(&api.Repository{Name: name}, have, defaults)
		}
	}
}

// createRepository returns the repository as it will be once created, or nil if it cannot be.
func (p *planner) createRepository(want *api.Repository, defaults defaults) *Repository {
	key := RepositoryKey(want.Name)
	if strings.Contains(want.Name, "/") && !featureNestedNames.Enabled(p.Observed.Config) {
		p.raise(key, featureNestedNames.Unsupported(p.Observed.Config))
		return nil
	}
	created := quayclient.Repository{Name: want.Name, Description: ptr.Deref(want.Description, ""), Public: want.Visibility == api.VisibilityPublic, State: string(api.StateNormal)}
	p.adding[key] = true
	p.change(Change{Verb: Add, Key: key, Detail: string(visibilityOf(created.Public)), Stage: StageRepositories, Prefers: defaults.changing},
		call3((*quay).CreateRepository, created.Name, created.Description, created.Public))
	return &Repository{Repository: created}
}

// repositorySettings gives each setting a stage of its own: Quay saves the whole row, so two at once could undo each other.
func (p *planner) repositorySettings(want *api.Repository, have *Repository) {
	if descriptionDiffers(want.Description, have.Description) {
		p.change(Change{Verb: Update, Key: RepositoryKey(want.Name), Detail: "description", Stage: StageMembers}, call2((*quay).SetRepositoryDescription, want.Name, *want.Description))
	}
	if was := visibilityOf(have.Public); want.Visibility != "" && want.Visibility != was {
		change := Change{Verb: Update, Key: Scope(api.KindVisibility, want.Name), Detail: transition(was, want.Visibility), Stage: StageRepositories}
		if have.Public {
			change.Stage = StageRevoke
		}
		p.change(change, call2((*quay).SetRepositoryVisibility, want.Name, !have.Public))
	}
	// Creating a mirror sets the state.
	key, was := Scope(api.KindState, want.Name), api.RepositoryState(have.State)
	if want.RepoState != "" && want.RepoState != was && (want.Mirror == nil || have.Mirror != nil) && p.available(key, true) {
		p.change(Change{Verb: Update, Key: key, Detail: transition(was, want.RepoState), Stage: StageLast, Needs: p.created(RepositoryKey(want.Name))},
			call2((*quay).SetRepositoryState, want.Name, string(want.RepoState)))
	}
}

func (p *planner) repositoryChildren(want *api.Repository, have *Repository, defaults defaults) {
	mirror := p.mirrorOf(have)
	mirrored := mirror != nil && mirror.Visibility == api.VisibilityPublic
	if have.Public && want.Visibility == "" && !mirrored && p.deleting[RepositoryKey(want.Name)] == nil {
		p.report(RepositoryKey(want.Name), "public")
	}
	p.grants(want, have, defaults)
	p.policies(want.Name, want.Prune, want.Immutability, have.Policies)
	p.notifications(repositoryNotifier(want.Name), want.Notifications, have.Notifications)
	p.repositoryMirror(want, have)
}

func visibilityOf(public bool) api.Visibility {
	if public {
		return api.VisibilityPublic
	}
	return api.VisibilityPrivate
}
