package quiet

import (
	"context"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// blamePages bounds the search for who caused drift. Quay cannot leave pulls out of those pages.
const blamePages = 3

// Any kind of entry that is in none of these lists counts as a change.
var (
	harmlessKinds = []string{
		"login_success", "login_failure", "logout_success", "federated_robot_token_exchange", "pull_repo_failed", "delete_tag_failed",
		"manifest_label_add", "manifest_label_delete", "change_tag_expiration", "export_logs_success", "export_logs_failure",
	}
	// pullKinds change nothing, except in a proxy cache.
	pullKinds = []string{"pull_repo", "repo_verb"}
	// imageKinds change nothing that the list of repositories does not show.
	imageKinds = []string{
		"push_repo", "push_repo_failed", "create_tag", "move_tag", "revert_tag", "delete_tag", "permanently_delete_tag", "autoprune_tag_delete",
		"change_tag_immutability", "tag_made_immutable_by_policy", "tags_made_immutable_by_policy",
	}
)

// aboveRepositories matches the changes that show in the organization's own lists, and touch no list of a single repository.
var aboveRepositories = regexp.MustCompile(`^org_|_(robot|robot_token|robot_federation|team_sync|prototype_permission|application|application_client_secret|proxy_cache_config)$` +
	`|_namespace_|^(create_repo|set_repo_description|change_repo_visibility)$`)

// A reading keeps hashes of the kinds, since a host decides how long their names are.
var kindSeed = maphash.MakeSeed()

// LogReading is where an organization's log stood. Only those with the same Since can be compared.
type LogReading struct {
	Since time.Time
	// Entries counts those of every kind.
	Entries int64

	// inRepositories covers those of the changes that could touch a repository's own lists.
	changes, inRepositories digest
	pulls, images           int64
	// federations counts the lists of them that were set.
	federations int64
	// byKind is nil if there are more kinds than Quay would cut the counts off at.
	byKind map[uint64]int64
	// checked is, for counts that may be cut off, how many of the newest entries are known to be among them.
	checked int64
}

// DaysBefore returns the start of an earlier UTC day. Quay takes a date in its own time zone, where today's may lie in the future.
func DaysBefore(now time.Time, days int) time.Time {
	return now.UTC().Truncate(24*time.Hour).AddDate(0, 0, -days)
}

// ReadLog costs one request, and another if the counts may be cut off.
func ReadLog(ctx context.Context, conn *connection.Connection, org string, since time.Time) (LogReading, error) {
	ctx = budget.Open(ctx, budget.Declared{})
	defer budget.Of(ctx).Clear()
	counts, err := conn.Client.CountLogEntries(ctx, org, since)
	reading, changes := LogReading{Since: since, federations: counts["create_robot_federation"]}, map[string]int64{}
	for kind, count := range counts {
		reading.Entries += count
		switch {
		case slices.Contains(pullKinds, kind):
			reading.pulls += count
		case slices.Contains(imageKinds, kind):
			reading.images += count
		case !slices.Contains(harmlessKinds, kind):
			changes[kind] = count
		}
	}
	reading.changes = digestOf(changes)
	maps.DeleteFunc(changes, func(kind string, _ int64) bool { return aboveRepositories.MatchString(kind) })
	reading.inRepositories = digestOf(changes)
	if len(counts) <= quayclient.TopLogKinds {
		reading.byKind = map[uint64]int64{}
		for kind, count := range counts {
			reading.byKind[maphash.String(kindSeed, kind)] = count
		}
	}
	if err != nil || !reading.mayBeCutOff() {
		return reading, err
	}
	newest, err := conn.Client.GetLogPage(ctx, org, since, "")
	if !slices.ContainsFunc(newest.Entries, func(entry quayclient.LogEntry) bool { return counts[entry.Kind] == 0 }) {
		reading.checked = int64(len(newest.Entries))
	}
	return reading, err
}

func (r LogReading) mayBeCutOff() bool { return len(r.byKind) == quayclient.TopLogKinds }

// countsAllSince reports whether each entry since an earlier reading is in the counts. If few have been
// counted since, one that is left out would have been among the newest.
func (r LogReading) countsAllSince(earlier LogReading) bool {
	var counted int64
	for kind, count := range r.byKind {
		counted += max(count-earlier.byKind[kind], 0)
	}
	// Half is kept back for the entries that came between the two requests.
	return !r.mayBeCutOff() || counted < r.checked/2
}

// SameInRepositories reports whether nothing has been logged since an earlier reading that could touch a repository's own lists.
func (r LogReading) SameInRepositories(earlier LogReading) bool {
	return r.Since.Equal(earlier.Since) && r.inRepositories == earlier.inRepositories && r.countsAllSince(earlier)
}

// ShowsNoFederationSince reports whether no robot has been given one since a time. The log is sure to cover only the day after Since, whatever Quay's time zone.
func (r LogReading) ShowsNoFederationSince(then time.Time) bool {
	return r.federations == 0 && !r.mayBeCutOff() && !then.Before(r.Since.AddDate(0, 0, 1))
}

// Blame returns the edits that the newest entries of the log give for these repairs, which must be yet to be made.
// A log that cannot be read gives none.
func Blame(ctx context.Context, conn *connection.Connection, seen observe.Observation, repairs []*action.Change) (edits []HandEdit) {
	repairs = slices.DeleteFunc(slices.Clone(repairs), func(repair *action.Change) bool { return !traceable(repair) })
	// The repairs wait for this, so all pages together get the time of one.
	ctx, cancel := context.WithTimeout(budget.Open(ctx, budget.Declared{}), quayclient.LogTimeout)
	defer cancel()
	defer budget.Of(ctx).Clear()
	org, since, next := seen.Union.Desired.Name, DaysBefore(time.Now(), 1), ""
	var entries []quayclient.LogEntry
	for pages := 0; pages < blamePages && len(repairs) > 0; pages++ {
		page, err := conn.Client.GetLogPage(ctx, org, since, next)
		if err != nil {
			break
		}
		entries, next = append(entries, page.Entries[:min(len(page.Entries), quayclient.LogPageSize)]...), page.Next
		repairs = slices.DeleteFunc(repairs, func(repair *action.Change) bool {
			edit, told := blame(org, seen.Observed, repair, entries)
			if told && !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
			return told
		})
		// Quay offers a page after a short one too, from tables that it no longer writes to.
		if next == "" || len(page.Entries) < quayclient.LogPageSize {
			break
		}
	}
	return edits
}
