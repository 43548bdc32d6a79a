// Package damage says which tags Quay would delete once a plan has been approved and applied.
package damage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	maxNamed = 5
	// repositoriesAtOnce bounds memory. The connection's limiter bounds the requests.
	repositoriesAtOnce = 8
)

// Loss is what Quay's pruner and mirrors would do to one repository, if they ran now.
type Loss struct {
	Repository string `json:"repository"`
	// Live counts all its tags.
	Live      int  `json:"live"`
	Deleted   Tags `json:"deleted"`
	Uncertain Tags `json:"uncertain"`
	// Unknown says why tags are uncertain or, if none is, why there is no count at all.
	Unknown string `json:"unknown,omitempty"`
}

// Uncounted reports whether the plan can tell nothing of the repository.
func (l Loss) Uncounted() bool { return l.Unknown != "" && l.Uncertain.Count == 0 }

// Tags counts some, and names the newest few.
type Tags struct {
	Count int      `json:"count"`
	First []string `json:"first,omitempty"`
}

// Assess returns a loss for each repository with tags that the plan lets a prune policy or a mirror reach, by name.
// It reads the tags of no other. The organization's and the repository's other policies count too, since Quay runs all together.
func Assess(ctx context.Context, conn *connection.Connection, in plan.Input, planned *plan.Plan) []Loss {
	a := newAssessor(conn, in, planned)
	a.ofOrganization = sync.OnceValues(func() ([]quayclient.PrunePolicy, error) { return a.prunePolicies(ctx, "") })
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(in.Observed.Repositories)), func(name string) bool { return !a.reaches(name) })
	losses := make([]Loss, len(names))
	var reading errgroup.Group
	reading.SetLimit(repositoriesAtOnce)
	for i, name := range names {
		reading.Go(func() error {
			if list, err := a.tagsOf(budget.Open(ctx, budget.Declared{}), name); err != nil {
				losses[i] = Loss{Repository: name, Unknown: err.Error()}
			} else if list != nil {
				losses[i] = list.loss(name)
			}
			return nil
		})
	}
	_ = reading.Wait() // Each loss holds its own failure.
	return slices.DeleteFunc(losses, func(loss Loss) bool { return loss.Repository == "" })
}

type assessor struct {
	plan.Input
	conn *connection.Connection
	// changes holds those that wait too, by their scope.
	changes  map[item.Key][]*action.Change
	declared map[string]*api.Repository
	// strict remembers nothing, so it finds a loss wherever a change is not milder than what Quay has, even in a revert.
	strict         *removal.Policy
	ofOrganization func() ([]quayclient.PrunePolicy, error)
}

func newAssessor(conn *connection.Connection, in plan.Input, planned *plan.Plan) *assessor {
	a := &assessor{Input: in, conn: conn, declared: map[string]*api.Repository{}, strict: removal.New(in.Desired, in.Observed, inventory.New(), in.Now)}
	a.changes = item.GroupBy(slices.Concat(planned.Changes, planned.Waiting), func(change *action.Change) item.Key {
		if change.Key.Kind == api.KindRepository {
			return change.Key
		}
		return item.Scope(change.Key.Kind, change.Key.Of)
	})
	for i := range in.Desired.QuayRepositories {
		a.declared[in.Desired.QuayRepositories[i].Name] = &in.Desired.QuayRepositories[i]
	}
	return a
}

// does reports whether the plan has a change with one of these verbs in a scope.
func (a *assessor) does(scope item.Key, verbs ...item.Verb) bool {
	return slices.ContainsFunc(a.changes[scope], func(change *action.Change) bool { return slices.Contains(verbs, change.Verb) })
}

func (a *assessor) reaches(repo string) bool {
	if !a.Observed.Repositories[repo].HasTags || a.does(item.Repository(repo), item.Remove) {
		return false
	}
	return a.prunesAnew(repo) || a.newMirror(repo) != nil || a.newSource(repo) != ""
}

// prunesAnew reports whether a repository gets a prune policy, or comes into the only state in which the pruner works on it.
func (a *assessor) prunesAnew(repo string) bool {
	opens := a.Observed.Repositories[repo].State != string(api.StateNormal) && item.FeaturePrune.Enabled(a.Observed.Config)
	gets := a.does(item.Scope(api.KindPrunePolicy, repo), item.Add) || a.does(item.Scope(api.KindPrunePolicy, ""), item.Add)
	return a.isNormal(repo) && (gets || opens)
}

// isNormal asks of a repository's state afterwards.
func (a *assessor) isNormal(repo string) bool {
	state := api.RepositoryState(a.Observed.Repositories[repo].State)
	if want := a.declared[repo]; want != nil && a.does(item.Scope(api.KindMirror, repo), item.Remove) {
		state = cmp.Or(want.RepoState, api.StateNormal)
	} else if want != nil {
		state = cmp.Or(want.RepoState, state)
	}
	return state == api.StateNormal
}

// newMirror returns the repository's mirror, if the plan starts it, or makes it copy less or from elsewhere.
func (a *assessor) newMirror(repo string) *api.RepositoryMirror {
	key, want := item.Scope(api.KindMirror, repo), a.declared[repo]
	if want == nil || want.RepoState != api.StateMirror || !a.does(key, item.Add, item.Update) && !a.does(item.Scope(api.KindState, repo), item.Update) {
		return nil
	}
	mirror := plan.MirrorAfterwards(want, a.Observed.Repositories[repo], a.Inventory.Has(key))
	if mirror == nil || a.strict.Mirror(repo, mirror.Source, mirror.Tags).Loses == "" {
		return nil
	}
	return mirror
}

// newSource returns where the organization's mirror copies a repository from, if the plan changes that.
func (a *assessor) newSource(repo string) string {
	if !a.does(item.Scope(api.KindMirror, ""), item.Update) {
		return ""
	}
	source := a.Desired.QuayMirror.URL + "/" + a.Desired.QuayMirror.Namespace
	if a.strict.OrganizationMirror(source).Loses == "" {
		return ""
	}
	return source + "/" + repo
}

// tagsOf reads a repository's tags, and gives each its fate. It returns nil if nothing turns out to reach them.
func (a *assessor) tagsOf(ctx context.Context, repo string) (*tagList, error) {
	var ofOrganization, own []quayclient.PrunePolicy
	if a.isNormal(repo) {
		var errOrganization, errOwn error
		ofOrganization, errOrganization = a.ofOrganization()
		own, errOwn = a.prunePolicies(ctx, repo)
		if err := cmp.Or(errOrganization, errOwn); err != nil {
			return nil, err
		}
	}
	mirror, source := a.newMirror(repo), a.newSource(repo)
	if len(ofOrganization)+len(own) == 0 && mirror == nil && source == "" {
		return nil, nil
	}
	tags, err := a.conn.Client.ListTags(ctx, a.Desired.Name, repo)
	if err != nil {
		return nil, a.unread("its tags", err)
	}
	list := newTagList(tags)
	if err := cmp.Or(a.protect(list, "", a.Desired.QuayImmutability), a.protect(list, repo, ptr.Deref(a.declared[repo], api.Repository{}).Immutability)); err != nil {
		return nil, err
	}
	if mirror != nil {
		list.mirror(mirror)
	}
	if source != "" {
		list.replace(source)
	}
	return list, list.prune(ofOrganization, own, a.Now)
}

// protect applies the immutability policies that the plan makes. Those that are there have marked their tags already.
func (a *assessor) protect(list *tagList, repo string, declared []api.ImmutabilityPolicy) error {
	for _, policy := range declared {
		made := func(change *action.Change) bool { return change.Key.Name == policy.TagPattern }
		if slices.ContainsFunc(a.changes[item.Scope(api.KindImmutabilityPolicy, repo)], made) {
			if err := list.protect(policy.TagPattern, ptr.Deref(policy.TagPatternMatches, true)); err != nil {
				return err
			}
		}
	}
	return nil
}

// prunePolicies returns those that a repository or the organization has afterwards. The plan has not read those that no spec mentions.
func (a *assessor) prunePolicies(ctx context.Context, repo string) ([]quayclient.PrunePolicy, error) {
	policies, err := a.conn.Client.ListPrunePolicies(ctx, a.Desired.Name, repo)
	if err != nil {
		return nil, a.unread("the prune policies", err)
	}
	for _, change := range a.changes[item.Scope(api.KindPrunePolicy, repo)] {
		policies = slices.DeleteFunc(policies, func(have quayclient.PrunePolicy) bool { return item.PrunePolicy(repo, have) == change.Key })
		if change.Verb == item.Add {
			policies = append(policies, item.PrunePolicyIn(change.Key))
		}
	}
	return policies, nil
}

func (a *assessor) unread(what string, err error) error {
	return fmt.Errorf("%s could not be read: %s", what, observe.Explain(err, a.conn).Cause)
}
