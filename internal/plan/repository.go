package plan

import (
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type (
	// CreateRepository creates a repository.
	CreateRepository struct {
		op
		Name, Description string
		Public            bool
	}
	// DeleteRepository deletes a repository. Unless WithImages is set, it must first be seen again to hold no tag.
	DeleteRepository struct {
		op
		Name       string
		WithImages bool
	}
	// SetDescription changes a repository's description.
	SetDescription struct {
		op
		Repository, Description string
	}
	// SetVisibility makes a repository public or private.
	SetVisibility struct {
		op
		Repository string
		Public     bool
	}
	// SetState changes a repository's state.
	SetState struct {
		op
		Repository string
		State      api.RepositoryState
	}
)

// MayDeleteRepositories reports whether a plan could delete a repository, so that tags must be observed.
func (d *Desired) MayDeleteRepositories(inventory Inventory) bool {
	declared := d.Items()
	for key := range inventory.Items {
		if key.Kind == api.KindRepository && !declared[key] && !d.leftAlone(key) {
			return true
		}
	}
	return false
}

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
		p.repositoryParts(want, have, defaults)
	}
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if key := RepositoryKey(name); !p.declared[key] && !p.Desired.leftAlone(key) {
			have := p.Observed.Repositories[name]
			p.retireRepository(key, have)
			p.repositoryParts(&api.Repository{Name: name}, have, defaults)
		}
	}
}

// createRepository returns the repository as it will be once created, or nil if it cannot be.
func (p *planner) createRepository(want *api.Repository, defaults defaults) *Repository {
	key := RepositoryKey(want.Name)
	if strings.Contains(want.Name, "/") && !featureNestedNames.Enabled(p.Observed.Config) {
		p.raise(key, featureNestedNames.Unsupported())
		return nil
	}
	create := CreateRepository{Name: want.Name, Description: ptr.Deref(want.Description, ""), Public: want.Visibility == api.VisibilityPublic}
	p.adding[key] = true
	p.change(Change{Verb: Add, Key: key, Detail: string(visibilityOf(create.Public)), Op: create, Stage: StageRepositories, Prefers: defaults.changing})
	return &Repository{Repository: quayclient.Repository{Name: want.Name, Description: create.Description, Public: create.Public, State: string(api.StateNormal)}}
}

// repositorySettings gives each setting a stage of its own: Quay saves the whole row, so two at once could undo each other.
func (p *planner) repositorySettings(want *api.Repository, have *Repository) {
	if want.Description != nil && *want.Description != have.Description {
		p.change(Change{
			Verb: Update, Key: RepositoryKey(want.Name), Detail: "description",
			Op: SetDescription{Repository: want.Name, Description: *want.Description}, Stage: StageMembers,
		})
	}
	if was := visibilityOf(have.Public); want.Visibility != "" && want.Visibility != was {
		change := p.change(Change{
			Verb: Update, Key: Scope(api.KindVisibility, want.Name), Detail: transition(was, want.Visibility),
			Op: SetVisibility{Repository: want.Name, Public: !have.Public}, Stage: StageRepositories,
		})
		if have.Public {
			change.Stage = StageRevoke
		}
	}
	// Creating a mirror sets the state.
	key, was := Scope(api.KindState, want.Name), api.RepositoryState(have.State)
	if want.RepoState != "" && want.RepoState != was && (want.Mirror == nil || have.Mirror != nil) && p.available(key, true) {
		p.change(Change{
			Verb: Update, Key: key, Detail: transition(was, want.RepoState), Op: SetState{Repository: want.Name, State: want.RepoState},
			Stage: StageLast, Needs: p.created(RepositoryKey(want.Name)),
		})
	}
}

func (p *planner) repositoryParts(want *api.Repository, have *Repository, defaults defaults) {
	mirror := p.mirrorOf(have)
	mirrored := mirror != nil && mirror.Visibility == api.VisibilityPublic
	if have.Public && want.Visibility == "" && !mirrored && p.deleting[RepositoryKey(want.Name)] == nil {
		p.report(RepositoryKey(want.Name), "public")
	}
	p.grants(want, have, defaults)
	p.policies(want.Name, want.Prune, want.Immutability, have.Policies)
	p.notifications(want, have)
	p.repositoryMirror(want, have)
}

// retireRepository deletes a repository that has left the spec, unless images would go with it.
func (p *planner) retireRepository(key Key, have *Repository) {
	fate := p.Desired.Fates[key]
	switch {
	case !p.Inventory.Has(key):
	case fate == FateDelete || !have.HasTags:
		p.deleting[key] = p.remove(Change{Key: key, Op: DeleteRepository{Name: key.Name, WithImages: fate == FateDelete}, Stage: StageDissolve})
	case fate == FateDeleteIfEmpty:
		p.retain(key)
		p.problem(key, api.ReasonHasImages, "it holds tags; set deletionPolicy to Delete to delete it with its images, or to Orphan to leave it")
	default:
		p.retain(key)
		p.report(key, "it has left the spec, and is kept while it holds tags")
	}
}

func visibilityOf(public bool) api.Visibility {
	if public {
		return api.VisibilityPublic
	}
	return api.VisibilityPrivate
}
