package observe

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/needs"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// A host decides how many repositories and findings there are, so only so many are remembered.
const (
	maxSettled          = api.MaxItems
	maxFindings         = 1000
	maxFindingLength    = api.MaxLineLength
	maxSyncStatusLength = 64
)

// Settled is what one pass leaves for the next, so that only the repositories whose declaration has changed are read one by one.
// The zero value has every repository read.
type Settled struct {
	// declarations holds those that Quay was last seen, or made, to match.
	declarations map[string]bool
	findings     action.Findings
	// mirrors holds their sync status, which the stored status lacks if a pass was stopped or could not save it.
	mirrors map[string]string
	// readsMirrors is set by ForResync.
	readsMirrors bool
	federations  federations
	// awaited are not looked up again for an edit, so that a group's absentees hold up no revocation.
	awaited awaited
}

// ForResync has the mirrors read all the same, since Quay does not log every change of one.
func (s Settled) ForResync() Settled {
	s.readsMirrors, s.federations, s.awaited = true, federations{}, nil
	return s
}

// ReadingAll keeps only what stands for an item whose read fails.
func (s Settled) ReadingAll() Settled { return Settled{findings: s.findings, mirrors: s.mirrors} }

// skips returns a function that says whether a list of one repository need not be read.
func (s Settled) skips(union *tenancy.Union, observed *model.Observed) func(list item.Key) bool {
	if len(s.declarations) == 0 {
		return func(item.Key) bool { return false }
	}
	declarationOf := needs.Declarations(union.Desired, observed, union.Managed)
	needed := map[api.ItemKind]bool{
		// A mirror keeps its robot from being deleted, and a policy keeps a cache from being replaced.
		api.KindMirror:             s.readsMirrors || len(needs.RemovableRobots(union.Desired, observed, union.Managed)) > 0,
		api.KindPrunePolicy:        needs.MayDropPrunePolicy(union.Desired, union.Managed),
		api.KindImmutabilityPolicy: union.Desired.QuayProxyCache != nil || union.Managed.Has(item.Key{Kind: api.KindProxyCache}),
	}
	// The list of repositories shows a state that has drifted, and its repair depends on the mirror.
	drifted := map[string]bool{}
	for i := range union.Desired.QuayRepositories {
		want := &union.Desired.QuayRepositories[i]
		have := observed.Repositories[want.Name]
		drifted[want.Name] = have != nil && want.RepoState != "" && have.State != string(want.RepoState)
	}
	return func(list item.Key) bool {
		return list.Root().Kind == api.KindRepository && !needed[list.Kind] && !drifted[list.Of] && s.declarations[declarationOf(list.Of)]
	}
}

// Skipped reports whether the observation has left anything unread for being settled.
func (o Observation) Skipped() bool {
	return o.presumesAbsent || o.settled.federations.presumed() || slices.Contains(slices.Collect(maps.Values(o.Observed.Unknown)), nil)
}

// Settle returns what a plan's outcome leaves for the next pass.
func Settle(seen Observation, planned *plan.Plan, outcome *action.Outcome) Settled {
	unsettled, made := map[item.Key]bool{}, sets.New(outcome.Made...)
	for _, change := range slices.Concat(planned.Changes, planned.Waiting) {
		unsettled[change.Key.Root()] = unsettled[change.Key.Root()] || !made.Has(change)
	}
	for _, failure := range slices.Concat(outcome.Problems, outcome.Refusals, outcome.Unknown) {
		unsettled[failure.Key.Root()] = true
	}
	for _, finding := range planned.Withheld {
		unsettled[finding.Key.Root()] = true
	}
	remember := func(findings []item.Finding) (kept []item.Finding) {
		for _, finding := range findings {
			if len(kept) < maxFindings && len(finding.String()) <= maxFindingLength {
				kept = append(kept, finding)
			} else {
				unsettled[finding.Key.Root()] = true
			}
		}
		return kept
	}
	settled := Settled{declarations: map[string]bool{}, findings: action.Findings{Warnings: remember(outcome.Warnings), Unmanaged: remember(outcome.Unmanaged)}}
	settled.mirrors, settled.federations, settled.awaited = maps.Clone(outcome.Mirrors), seen.federations(), seen.awaited
	maps.DeleteFunc(settled.mirrors, func(_, syncStatus string) bool { return len(syncStatus) > maxSyncStatusLength })
	if seen.Observed.Faulted(api.KindRepository, api.KindRobot) || seen.Observed.IsUnknown(model.PeopleList) {
		return settled
	}
	desired := seen.Union.Desired
	declarationOf := needs.Declarations(desired, seen.Observed, outcome.Inventory)
	// Only a repository with a list of its own has anything to skip.
	for _, name := range seen.withOwnLists() {
		if key := item.Repository(name); !unsettled[key] && !desired.IsFrozen(key) && len(settled.declarations) < maxSettled {
			settled.declarations[declarationOf(name)] = true
		}
	}
	return settled
}

func (o Observation) withOwnLists() []string {
	names := sets.KeySet(needs.RepositoriesWithUserRoles(o.Union.Desired, o.Observed, o.Union.Managed))
	item.EachDeclared(&o.Union.Desired.Contents, func(declared item.Declared) {
		if declared.Key.Root().Kind == api.KindRepository && (model.IsRead(declared.Key) || declared.Names.Type == api.GranteeUser) {
			names.Insert(declared.Key.Of)
		}
	})
	return sets.List(names)
}
