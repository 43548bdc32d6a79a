package plan

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ReasonImagesLeftBehind is that of the Event for what looks like the renaming of a repository.
const ReasonImagesLeftBehind = "ImagesLeftBehind"

const notRenamed = "it has left the spec, and its images stay behind without the access that the spec gave there. " +
	"Quay cannot rename a repository, so a new name starts empty: copy the images there, or revert"

func (p *planner) repositories(defaults defaults) {
	for i := range p.Desired.QuayRepositories {
		want := &p.Desired.QuayRepositories[i]
		have := p.Observed.Repositories[want.Name]
		if have == nil {
			if have = p.createRepository(want, defaults); have == nil {
				continue
			}
		}
		p.declare(item.Repository(want.Name))
		if p.Desired.Spared[want.Name] {
			p.Intent.Spared[want.Name] = true
		}
		p.repositorySettings(want, have)
		p.repositoryChildren(want, have, defaults)
	}
	// Nothing tells a rename from a removal, but for a declared repository that is still empty.
	mayBeRenamed := slices.ContainsFunc(p.Desired.QuayRepositories, func(want api.Repository) bool {
		return p.Observed.Repositories[want.Name] == nil || !p.Observed.Repositories[want.Name].HoldsImages()
	})
	for _, name := range sortedKeys(p.Observed.Repositories) {
		if key, have := item.Repository(name), p.Observed.Repositories[name]; p.Desired.IsFrozen(key) {
			p.frozenGrants(have, defaults)
		} else if !p.declared[key] {
			fate := p.Desired.Fates[key]
			deletion := action.Change{Key: key, Stage: action.StageDissolve, SparesImages: fate != item.FateDelete}
			if fate == item.FateDelete {
				deletion.Detail = "with its images"
			}
			verdict := p.remove(proposal{Change: deletion, on: removal.LeftSpec}, action.Call1((*quay).DeleteRepository, name))
			if verdict == withheld && deletion.SparesImages && have.HoldsImages() && mayBeRenamed {
				p.Warnings = append(p.Warnings, item.Finding{Key: key, Detail: notRenamed, Event: ReasonImagesLeftBehind})
			}
			p.repositoryChildren(&api.Repository{Name: name}, have, defaults)
		}
		if p.Desired.Spared[name] || p.Inventory.Spared[name] && !p.declared[item.Repository(name)] {
			p.Intent.Spared[name] = true
		}
	}
}

// createRepository returns the repository as it will be once created, or nil if it cannot be.
func (p *planner) createRepository(want *api.Repository, defaults defaults) *model.Repository {
	key := item.Repository(want.Name)
	if short, doubled := spelling.WithinOrganization(p.Desired.Name, want.Name); doubled && !p.Inventory.Has(key) {
		p.raise(key, problem.Stall(api.ReasonInvalidSpec, "the name repeats the organization's, and would give %s/%s", p.Desired.Name, want.Name).
			Advise(problem.Advice("write "+short+"; if the long name is meant, first create the repository in Quay")))
		return nil
	}
	if strings.Contains(want.Name, "/") && !item.FeatureNestedNames.Enabled(p.Observed.Config) {
		p.raise(key, item.FeatureNestedNames.Unsupported(p.Observed.Config))
		return nil
	}
	created := quayclient.Repository{Name: want.Name, Description: ptr.Deref(want.Description, ""), Public: want.Visibility == api.VisibilityPublic, State: string(api.StateNormal)}
	p.adding[key] = true
	p.change(action.Change{Verb: item.Add, Key: key, Detail: string(visibilityOf(created.Public)), Stage: action.StageRepositories, Prefers: defaults.changing},
		action.Call3((*quay).CreateRepository, created.Name, created.Description, created.Public))
	return &model.Repository{Repository: created}
}

// repositorySettings gives each setting a stage of its own: Quay saves the whole row, so two at once could undo each other.
func (p *planner) repositorySettings(want *api.Repository, have *model.Repository) {
	if model.DescriptionDiffers(want.Description, have.Description) {
		p.change(action.Change{Verb: item.Update, Key: item.Repository(want.Name), Detail: "description", Stage: action.StageMembers}, action.Call2((*quay).SetRepositoryDescription, want.Name, *want.Description))
	}
	if want.Visibility != "" && want.Visibility != visibilityOf(have.Public) {
		p.setVisibility(want.Name, want.Visibility, action.StageRepositories)
	}
}

// setVisibility makes a repository private at once, and public in the given stage.
func (p *planner) setVisibility(repo string, to api.Visibility, opening action.Stage) {
	public := to == api.VisibilityPublic
	change := action.Change{Verb: item.Update, Key: item.Scope(api.KindVisibility, repo), Detail: action.Transition(visibilityOf(!public), to), Stage: action.StageRevoke}
	if public {
		change.Stage = opening
	}
	p.change(change, action.Call2((*quay).SetRepositoryVisibility, repo, public))
}

// repositoryState comes last, and waits for the mirror: MIRROR must not start one with its earlier settings, nor NORMAL open a repository that it still syncs.
func (p *planner) repositoryState(want *api.Repository, have *model.Repository) {
	key, was := item.Scope(api.KindState, want.Name), api.RepositoryState(have.State)
	if was == api.StateNormal && want.RepoState == was {
		p.declare(item.NormalState(want.Name)) // So that a revert, or the repair of drift, needs no approval.
	}
	// Creating a mirror sets the state.
	if want.RepoState == "" || want.RepoState == was || want.Mirror != nil && have.Mirror == nil || !p.available(key, true) {
		return
	}
	mirrorKey := item.Scope(api.KindMirror, want.Name)
	change := action.Change{Verb: item.Update, Key: key, Detail: action.Transition(was, want.RepoState), Stage: action.StageLast, Needs: append(p.created(key.Root()), mirrorKey)}
	if mirror := MirrorAfterwards(want, have, p.Inventory.Has(mirrorKey)); want.RepoState == api.StateMirror && mirror != nil {
		if !p.admitsMirror(&change, have, mirror) {
			return
		}
		change.SparesImages = true
	}
	if want.RepoState == api.StateNormal && !p.admits(&change, item.NormalState(want.Name), p.removals.NormalState(want.Name)) {
		return
	}
	p.change(change, action.Call2((*quay).SetRepositoryState, want.Name, string(want.RepoState)))
}

// MirrorAfterwards returns the mirror that is switched on once the plan is applied, if any. It may be one that was made by hand.
func MirrorAfterwards(want *api.Repository, have *model.Repository, managed bool) *api.RepositoryMirror {
	switch {
	case want.Mirror != nil && ptr.Deref(want.Mirror.Enabled, true):
		return want.Mirror
	case want.Mirror == nil && !managed && have.Mirror != nil && have.Mirror.Enabled:
		return &api.RepositoryMirror{Source: have.Mirror.ExternalReference, Tags: have.Mirror.Tags}
	default:
		return nil
	}
}

func (p *planner) repositoryChildren(want *api.Repository, have *model.Repository, defaults defaults) {
	mirror := p.mirrorOf(have)
	mirrored := mirror != nil && mirror.Visibility == api.VisibilityPublic
	if have.Public && want.Visibility == "" && !mirrored && p.deleting[item.Repository(want.Name)] == nil {
		// A repository that has left the spec may stay for its images.
		closing := proposal{Change: action.Change{Key: item.Scope(api.KindVisibility, want.Name)}, on: removal.LeftSpec, lowering: action.Transition(api.VisibilityPublic, api.VisibilityPrivate)}
		if p.remove(closing, action.Call2((*quay).SetRepositoryVisibility, want.Name, false)) != goes {
			p.report(item.Repository(want.Name), "public")
		}
	}
	p.grants(want, have, defaults)
	p.policies(want.Name, want.Prune, want.Immutability, have.Policies)
	p.notifications(repositoryNotifier(want.Name), want.Notifications, have.Notifications)
	if waits := p.repositoryMirror(want, have); !waits {
		p.repositoryState(want, have)
	}
}

func visibilityOf(public bool) api.Visibility {
	if public {
		return api.VisibilityPublic
	}
	return api.VisibilityPrivate
}
