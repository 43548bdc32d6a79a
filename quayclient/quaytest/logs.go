package quaytest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

const (
	logPageSize = 20
	topKinds    = 10
	logToken    = "entries-below-%d"
	// longestCount is the longest range that Quay counts, including the day that it adds at the end.
	longestCount     = 31 * day * time.Second
	unsearchableText = "Audit log viewing requires a search_token to be configured for Splunk HEC. Logs are still being forwarded to Splunk."
)

// LogOptions say how Quay's own log of actions behaves. The zero value is a log in Quay's database.
// To turn its counts off, turn off the feature AGGREGATED_LOG_COUNT_RETRIEVAL.
type LogOptions struct {
	// Silenced is DISABLED_FOR_AUDIT_LOGS: nothing is logged for these organizations.
	Silenced []string
	// Unsearchable is a store that Quay writes to and cannot search.
	Unsearchable bool
	// Elasticsearch counts only the ten most frequent kinds of the range.
	Elasticsearch bool
	// Delay is how long a new entry takes to show, as in Elasticsearch or Splunk.
	Delay time.Duration
	// UTCOffset is the server's time zone. Quay stamps entries and reads dates in it.
	UTCOffset time.Duration
}

// SetLog changes the log's behaviour, as a restart with a new configuration would. The entries stay.
func (q *Quay) SetLog(options LogOptions) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.options.Log = options
}

type logEntry struct {
	kind, performer string
	// stamped is by the server's clock, and shown by the true one.
	stamped, shown time.Time
	// metadata holds keys and values in turn. Of Quay's many keys, only those that name an item are kept.
	metadata []string
}

// wallClock is the server's local time, which Quay treats as if it were UTC.
func (q *Quay) wallClock() time.Time { return q.now().Add(q.options.Log.UTCOffset) }

func (q *Quay) logIn(org *organization, performer, kind string, metadata ...string) {
	if !slices.Contains(q.options.Log.Silenced, org.name) {
		org.log = append(org.log, logEntry{kind, performer, q.wallClock(), q.now().Add(q.options.Log.Delay), metadata})
	}
}

// log notes what the caller has done in the path's organization, to the repository, team and robot that it names.
func (c *call) log(kind string, metadata ...string) {
	for _, key := range []string{"repo", "team", "robot", "member"} {
		if name := c.params[key]; name != "" {
			metadata = append(metadata, key, name)
		}
	}
	c.logIn(c.org, c.user.name, kind, metadata...)
}

func logRoutes() []route {
	reader := func(c *call) *reply {
		if c.org == nil && c.hasFullAccess() {
			return dataError("Invalid namespace requested: %s", c.params["org"])
		}
		return orgAdmin(c)
	}
	counts := behind(featureLogCounts, on(get, orgPath+"/aggregatelogs", reader, countLog), on(get, repoPath+"/aggregatelogs", all(repoAdmin, repoExists), countLog))
	return append(counts, on(get, orgPath+"/logs", reader, listLog))
}

// logRange is the last 24 hours unless the query gives days. Quay ignores a date that it cannot read.
func (c *call) logRange() (start, end time.Time) {
	date := func(name string, fallback time.Time) time.Time {
		given, _ := time.Parse("1/2/2006", c.query.Get(name))
		return cmp.Or(given, fallback)
	}
	return date("starttime", c.wallClock().AddDate(0, 0, -1)), date("endtime", c.wallClock()).AddDate(0, 0, 1)
}

func (e logEntry) within(start, end, now time.Time) bool {
	return !e.stamped.Before(start) && e.stamped.Before(end) && !e.shown.After(now)
}

func badLogRange() *reply {
	return message(http.StatusBadRequest, "The browser (or proxy) sent a request that this server could not understand.")
}

type unsearchableView struct {
	Unsearchable bool   `json:"search_unavailable,omitempty"`
	Message      string `json:"message,omitempty"`
}

type logCountView struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	Day   string `json:"datetime"`
}

type logCountsView struct {
	Aggregated []logCountView `json:"aggregated"`
	unsearchableView
}

func countLog(c *call) *reply {
	start, end := c.logRange()
	view := logCountsView{Aggregated: []logCountView{}}
	switch {
	case end.Before(start):
		return badLogRange()
	case c.options.Log.Unsearchable:
		view.unsearchableView = unsearchableView{true, unsearchableText}
		return ok(view)
	case end.Sub(start) > longestCount:
		return message(http.StatusBadRequest, "Invalid date range for logs")
	}
	type group struct {
		kind string
		day  time.Time
	}
	counts, totals, now := map[group]int{}, map[string]int{}, c.now()
	for _, entry := range c.org.log {
		if entry.within(start, end, now) && (c.repo == nil || entry.view().Metadata["repo"] == c.repo.name) {
			counts[group{entry.kind, entry.stamped.Truncate(day * time.Second)}]++
			totals[entry.kind]++
		}
	}
	if c.options.Log.Elasticsearch && len(totals) > topKinds {
		kinds := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) })
		maps.DeleteFunc(counts, func(of group, _ int) bool { return slices.Contains(kinds[topKinds:], of.kind) })
	}
	for of, count := range counts {
		view.Aggregated = append(view.Aggregated, logCountView{of.kind, count, *mailDate(of.day.Add(-c.options.Log.UTCOffset))})
	}
	slices.SortFunc(view.Aggregated, func(a, b logCountView) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Day, b.Day)) })
	return ok(view)
}

type logEntryView struct {
	Kind      string            `json:"kind"`
	Metadata  map[string]string `json:"metadata"`
	IP        string            `json:"ip"`
	Time      *string           `json:"datetime"`
	Performer entityView        `json:"performer,omitzero"`
}

func (e logEntry) view() logEntryView {
	view := logEntryView{Kind: e.kind, Metadata: map[string]string{}, IP: "127.0.0.1", Time: mailDate(e.stamped)}
	for pair := range slices.Chunk(e.metadata, 2) {
		view.Metadata[pair[0]] = pair[1]
	}
	if e.performer != "" {
		view.Performer = accountView(e.performer, nil)
	}
	return view
}

type logPageView struct {
	Start    *string        `json:"start_time"`
	End      *string        `json:"end_time"`
	Logs     []logEntryView `json:"logs"`
	NextPage string         `json:"next_page,omitempty"`
	unsearchableView
}

// listLog gives every page with entries a successor, because Quay goes on to look in its older tables.
func listLog(c *call) *reply {
	start, end := c.logRange()
	view := logPageView{Start: mailDate(start), End: mailDate(end), Logs: []logEntryView{}}
	switch {
	case end.Before(start):
		return badLogRange()
	case c.options.Log.Unsearchable:
		view.unsearchableView = unsearchableView{true, unsearchableText}
		return ok(view)
	}
	below := len(c.org.log)
	_, _ = fmt.Sscanf(c.query.Get("next_page"), logToken, &below)
	for at := min(below, len(c.org.log)) - 1; at >= 0 && len(view.Logs) < logPageSize; at-- {
		if entry := c.org.log[at]; entry.within(start, end, c.now()) {
			view.Logs, view.NextPage = append(view.Logs, entry.view()), fmt.Sprintf(logToken, at)
		}
	}
	return ok(view)
}
