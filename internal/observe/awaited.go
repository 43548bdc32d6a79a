package observe

import (
	"context"
	"errors"
	"maps"
	"slices"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// awaited holds the members that wait for an account, each with the name that was looked up.
type awaited map[item.Key]string

// hasAll reports whether a person is asked for nowhere else.
func (a awaited) hasAll(name string, keys []item.Key) bool {
	return !slices.ContainsFunc(keys, func(key item.Key) bool { return a[key] != name })
}

// mayAwait reports whether an item's user may simply have yet to sign in. Otherwise a name without an account is a slip.
func (o Observation) mayAwait(key item.Key, name string) bool {
	return o.Union.Desired.FromCluster(key, name) || key.Kind == api.KindMember && o.Observed.Config.HasExternalSignIn()
}

// excuses reports whether a failed lookup is only a warning. Nobody can correct the spelling of a name that the cluster gives.
func (o Observation) excuses(key item.Key, name string, err error) bool {
	return o.mayAwait(key, name) && (errors.Is(err, quayclient.ErrUnknownUser) || o.Union.Desired.FromCluster(key, name) && isAboutTheName(err))
}

// Awaited returns, sorted, the people who are to join a team once they have an account.
func (o Observation) Awaited() []string { return slices.Compact(slices.Sorted(maps.Values(o.awaited))) }

// Appeared reports whether Quay, or the directory that it searches, now knows a person. It only reads.
func Appeared(ctx context.Context, client *quayclient.Client, authentication, name string) (bool, error) {
	if !slices.Contains(searchableDirectories, authentication) {
		return client.UserExists(ctx, name)
	}
	found, err := client.SearchUsers(ctx, name)
	isAccount, people := exactMatches(name, found)
	return isAccount || len(people) > 0, err
}
