// Package quiet tells from Quay's log, in a few requests, that an organization has not changed, or who has changed it.
package quiet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

type digest [sha256.Size]byte

func digestOf[T any](value T) digest {
	text, _ := json.Marshal(value) // It is made of what was decoded from JSON.
	return sha256.Sum256(text)
}

// digestOfSet is for a list that Quay gives in no fixed order.
func digestOfSet[T any](items []T) digest {
	digests := make([]digest, len(items))
	for i, item := range items {
		digests[i] = digestOf(item)
	}
	slices.SortFunc(digests, func(a, b digest) int { return slices.Compare(a[:], b[:]) })
	hash := sha256.New()
	for _, item := range digests {
		hash.Write(item[:])
	}
	return digest(hash.Sum(nil))
}

// digestOfRepositories leaves out what each push changes.
func digestOfRepositories(repositories []quayclient.Repository) digest {
	repositories = slices.Clone(repositories)
	for i := range repositories {
		repo := repositories[i]
		repositories[i] = quayclient.Repository{Name: repo.Name, Description: repo.Description, Public: repo.Public, State: repo.State}
	}
	return digestOfSet(repositories)
}

// Fingerprint is enough of an observation to tell, in a few requests, that another would find the same.
type Fingerprint struct {
	org      string
	declared budget.Declared
	// log is from before the observation, so that an edit in the middle of it shows.
	log             LogReading
	config, summary digest
	// unlogged reads what can change without a log entry, and does not show in the organization's summary.
	unlogged     []probe
	repositories probe
	// bytes is the organization's size, from before its repositories were last listed. A push by digest changes nothing else.
	bytes int64
	// bare is set if it has no repository.
	bare bool
	// growsUnlogged is set if a cache or a mirror may create repositories. Of a cache that no spec declares, that is not known at first.
	growsUnlogged, mayBeCache bool
}

// FingerprintOf takes an observation of an organization that exists, and the reading of the log before it.
func FingerprintOf(seen observe.Observation, log LogReading) *Fingerprint {
	observed, desired := seen.Observed, seen.Union.Desired
	summary := quayclient.Organization{
		Name: desired.Name, IsAdmin: true, Email: observed.Email, TagExpirationSeconds: observed.TagExpirationSeconds, Quotas: observed.Listed.Quotas,
	}
	for _, name := range slices.Sorted(maps.Keys(observed.Teams)) {
		summary.Teams = append(summary.Teams, observed.Teams[name].Team)
	}
	var repositories []quayclient.Repository
	for _, repo := range observed.Repositories {
		repositories = append(repositories, repo.Repository)
	}
	return &Fingerprint{
		org: desired.Name, declared: seen.Declared, log: log, config: digestOf(observed.Config), summary: digestOf(summary),
		unlogged: slices.Concat(probesOfPeople(desired, observed), probesOfUsers(observed), probesOfAwaited(seen), probesOfMirrors(desired.Name, observed), probesOfMirrorReaders(desired, observed)),
		repositories: probeOf(repositories, digestOfRepositories, func(client *quayclient.Client, ctx context.Context, org string) ([]quayclient.Repository, error) {
			ctx, cancel := context.WithTimeout(ctx, observe.ListingTime)
			defer cancel()
			return client.ListRepositories(ctx, org, quayclient.ListOptions{})
		}),
		bytes: observed.Listed.Bytes, bare: len(repositories) == 0,
		growsUnlogged: observed.ProxyCache != nil || observed.Mirror != nil, mayBeCache: observed.Config.Features["PROXY_CACHE"],
	}
}

// Since is the day that the log must be read from for Holds.
func (f *Fingerprint) Since() time.Time { return f.log.Since }

// Holds reports whether the organization is as it was, given a fresh reading of its log. Any doubt or fault makes it false.
// It remembers the pulls and pushes that it has found to have changed nothing.
func (f *Fingerprint) Holds(ctx context.Context, conn *connection.Connection, log LogReading) bool {
	if log.changes != f.log.changes || !log.countsAllSince(f.log) {
		return false
	}
	// The user's name needs no check: where it can change, the list of members is among the probes.
	config, err := conn.Config(ctx)
	if err != nil || digestOf(config) != f.config {
		return false
	}
	ctx = observe.WithAccount(ctx, f.declared)
	defer budget.Of(ctx).Clear()
	client, signIns, pushed := conn.Client, conn.Client.SignIns(), log.images != f.log.images
	if log.pulls != f.log.pulls && f.mayBeCache && !f.growsUnlogged && !pushed {
		cache, err := client.GetProxyCache(ctx, f.org)
		if err != nil {
			return false
		}
		f.growsUnlogged, f.mayBeCache = cache != nil, false
	}
	if slices.ContainsFunc(f.unlogged, func(same probe) bool { return !same(ctx, client, f.org) }) {
		return false
	}
	// The summary proves the credentials, so it comes after the lists that dead ones would find empty.
	summary, err := client.GetOrganization(ctx, f.org)
	bytes := summary.Bytes
	if summary.Bytes = 0; err != nil || digestOf(summary) != f.summary {
		return false
	}
	// Nothing would prove an empty list of repositories now, but a push has surely created one.
	if pushed = pushed || bytes != f.bytes; pushed && f.bare {
		return false
	}
	if (pushed || f.growsUnlogged) && !f.repositories(ctx, client, f.org) || client.SignIns() != signIns {
		return false
	}
	f.log, f.bytes = log, bytes
	return true
}
