// Package needs says what must be read from Quay before a plan can be made, and when a plan may next differ by itself.
package needs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
)

// Scopes returns the scopes, beyond an organization's core, that must be observed to plan for it.
func Scopes(d *model.Desired, managed inventory.Inventory) map[item.Key]bool {
	scopes := map[item.Key]bool{}
	for key := range managed.Items {
		// A frozen item is read only to learn which teams and robots Remove must spare for it.
		if !d.IsFrozen(key) || d.RemoveUnmanaged {
			scopes[item.Scope(key.Kind, key.Of)] = true
		}
	}
	for key := range managed.Orphans {
		if key.Kind == api.KindNotification && d.RemoveUnmanaged {
			scopes[item.Scope(key.Kind, key.Of)] = true
		}
	}
	item.EachDeclared(&d.Contents, func(declared item.Declared) { scopes[item.Scope(declared.Key.Kind, declared.Key.Of)] = true })
	if quota := (item.Key{Kind: api.KindQuota}); d.QuayQuota == nil && managed.Has(quota) {
		for _, scope := range item.GoingWith(quota) {
			scopes[scope] = true
		}
	}
	return scopes
}

// ScopesAfterCore returns the further scopes that the observed core shows a plan to need.
func ScopesAfterCore(d *model.Desired, observed *model.Observed, managed inventory.Inventory) map[item.Key]bool {
	scopes := map[item.Key]bool{}
	keepsRobots := removal.KeepRobotsFor(d, managed).Seconds() > 0
	for _, robot := range RemovableRobots(d, observed, managed) {
		// Quay silently deletes the organization's mirror with its robot. One that is kept must lose its federations.
		scopes[item.Scope(api.KindMirror, "")] = true
		if keepsRobots || managed.IsKept(item.Robot(robot)) || observed.IsStrayTwin(robot) {
			scopes[item.Scope(api.KindFederation, robot)] = true
		}
	}
	for _, robot := range d.QuayRobots {
		if observed.Twins[robot.Name] != nil && robot.RotateOverlap.Seconds() == 0 {
			// The same holds for a twin.
			scopes[item.Scope(api.KindMirror, "")] = true
		}
	}
	if MayDropPrunePolicy(d, managed) {
		for _, name := range removal.Sheltered(observed) {
			scopes[item.Scope(api.KindPrunePolicy, name)] = true
		}
	}
	for i := range d.QuayRepositories {
		// The state alone can resume a mirror that was made by hand.
		want := &d.QuayRepositories[i]
		if have := observed.Repositories[want.Name]; have != nil && want.RepoState == api.StateMirror && have.State != string(api.StateMirror) {
			scopes[item.Scope(api.KindMirror, want.Name)] = true
		}
	}
	return scopes
}

// RemovableRobots returns those that exist, and that a plan could keep or delete. What that would take along must be observed.
func RemovableRobots(d *model.Desired, observed *model.Observed, managed inventory.Inventory) (names []string) {
	declared := item.Roots(&d.Contents)
	for name := range observed.Robots {
		key := item.Robot(name)
		if !declared[key] && !d.IsFrozen(key) && (d.RemoveUnmanaged || managed.Has(key) || managed.IsKept(key)) || observed.IsStrayTwin(name) {
			names = append(names, name)
		}
	}
	return names
}

// MayDropPrunePolicy reports whether a plan could remove one of the organization's, which may wake those of its repositories.
func MayDropPrunePolicy(d *model.Desired, managed inventory.Inventory) bool {
	wanted := item.PrunePolicies("", d.QuayPrune)
	// A list that has not been applied yet, or is empty, may take the place of policies that were made by hand.
	if d.QuayPrune != nil && !slices.ContainsFunc(wanted, managed.Has) {
		return true
	}
	if len(wanted) == 0 {
		wanted = item.PrunePolicies("", d.Baseline.QuayPrune)
	}
	for key := range managed.Items {
		if key.Kind == api.KindPrunePolicy && key.Of == "" && !slices.Contains(wanted, key) {
			return true
		}
	}
	return false
}

// MustBeEmpty returns the repositories that the list shows no image in, and whose time machine decides a change.
func MustBeEmpty(d *model.Desired, observed *model.Observed, managed inventory.Inventory) (names []string) {
	if model.ShortensTagExpiration(d, observed) && !observed.HoldsImages() {
		return slices.Sorted(maps.Keys(observed.Repositories))
	}
	declared := item.Roots(&d.Contents)
	for name, repo := range observed.Repositories {
		if key := item.Repository(name); managed.Has(key) && !declared[key] && !d.IsFrozen(key) && d.Fates[key] != item.FateDelete && !repo.HoldsImages() {
			names = append(names, name)
		}
	}
	return names
}

// Declarations returns a function that tells one declaration of a repository from another, as far as the reads for that
// repository alone depend on it. Its records count too, since only a plan that has read an item can record it.
func Declarations(d *model.Desired, observed *model.Observed, managed inventory.Inventory) func(repo string) string {
	ofUsers := func(grant api.Permission) bool { return grant.Type == api.GranteeUser }
	shared := fmt.Sprint(d.RemoveUnmanaged, d.Undecided, d.NamedButDenied(), observed.Self, observed.Config.Version, item.EnabledFlags(observed.Config))
	for _, r := range slices.Concat(d.Baseline.QuayRepositoryPerms, d.QuayRepositoryPerms) {
		if ofUsers(r.Permission) {
			shared += fmt.Sprint(r)
		}
	}
	for _, grant := range slices.Concat(d.Baseline.QuayDefaultPerms, d.QuayDefaultPerms) {
		if ofUsers(grant.Permission) {
			shared += fmt.Sprint(grant)
		}
	}
	declared, details := map[string]*api.Repository{}, map[string][]string{}
	for i := range d.QuayRepositories {
		declared[d.QuayRepositories[i].Name] = &d.QuayRepositories[i]
	}
	for key, value := range d.WriteOnly {
		details[key.Of] = append(details[key.Of], key.Name+value.Fingerprint)
	}
	for key, record := range managed.Items {
		if key.Of != "" && key.Root().Kind == api.KindRepository {
			details[key.Of] = append(details[key.Of], string(key.Kind)+key.Name+record.Sent)
		}
	}
	shared = item.Digest(shared)
	return func(repo string) string {
		spec, _ := json.Marshal(declared[repo]) // It was decoded from JSON.
		key := item.Repository(repo)
		return item.Digest(fmt.Sprint(shared, repo, string(spec), slices.Sorted(slices.Values(details[repo])), d.Sources[key], d.Fates[key], d.SyncRequests[repo]))
	}
}

// NextDeadline returns the first time after now at which a plan may differ by itself, or the zero time.
func NextDeadline(d *model.Desired, managed inventory.Inventory, now time.Time) time.Time {
	times := append(removal.Deadlines(managed), managed.Deadlines()...)
	for _, robot := range d.QuayRobots {
		if due, scheduled := model.RotationDue(robot, managed.Tokens[robot.Name]); scheduled {
			times = append(times, due)
		}
	}
	times = slices.DeleteFunc(times, func(due time.Time) bool { return !due.After(now) })
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}
