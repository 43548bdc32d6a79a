package quayclient

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"
)

// LogTimeout bounds a request for the log, which Quay may take long to search and which a caller can do without.
const LogTimeout = 5 * time.Second

// LogPageSize is the most entries that Quay puts on a page.
const LogPageSize = 20

// TopLogKinds is how many kinds Quay counts if its log is in Elasticsearch: the most frequent of the whole range.
// Its reply says neither that others are missing, nor where the log is kept.
const TopLogKinds = 10

const logDay = "01/02/2006"

// logRequest asks for the entries from the start of a day on. Quay takes that day in its own time zone.
func logRequest(route, org string, since time.Time) request {
	return get(orgRoute+route, org).withQuery(url.Values{"starttime": {since.Format(logDay)}}).within(LogTimeout)
}

func (r request) unsearchable() *APIError {
	return r.fail(http.StatusOK, ErrNoRoute, "this Quay keeps its log where it cannot search it")
}

type logCount struct {
	Kind  string `json:"kind"`
	Count int64  `json:"count"`
}

func (c logCount) complete() bool { return c.Kind != "" && c.Count > 0 }

type logCountsReply struct {
	Aggregated   list[logCount] `json:"aggregated"`
	Unsearchable bool           `json:"search_unavailable"`
}

func (r logCountsReply) complete() bool { return r.Aggregated.complete() }

// CountLogEntries counts the entries of an organization's log by kind, from the day of since on. That must be less than
// 30 days ago. The error is ErrNoRoute if Quay does not count them, or cannot search its log.
// An organization for which Quay logs nothing reads like an idle one. Exactly [TopLogKinds] kinds may not be all.
func (c *Client) CountLogEntries(ctx context.Context, org string, since time.Time) (map[string]int64, error) {
	return c.countLog(ctx, logRequest("/aggregatelogs", org, since))
}

func (c *Client) countLog(ctx context.Context, r request) (map[string]int64, error) {
	got, err := fetch[logCountsReply](ctx, c, r)
	if err != nil {
		return nil, err
	} else if got.Unsearchable {
		return nil, r.unsearchable()
	}
	counts := map[string]int64{}
	for _, day := range got.Aggregated {
		counts[day.Kind] += day.Count
	}
	return counts, nil
}

// LogEntry is one thing that happened in an organization.
type LogEntry struct {
	// Kind is Quay's name for it, such as "change_repo_visibility".
	Kind string
	// Time is what Quay's clock showed. Quay calls that UTC, whatever its time zone. It is zero if it cannot be read.
	Time time.Time
	// Performer is the user or robot who did it; empty for Quay itself and for an anonymous pull.
	Performer string
	// These say what the entry is about, as far as its kind does. Robot is a short name, and User may be a robot's full name.
	Repository, Team, Robot, User, Application string
	// Visibility is what a repository's was changed to.
	Visibility string
	// Field is the one of a repository's mirror that was changed. It is "sync_status" for a sync that was started or cancelled.
	Field string
}

// LogPage is up to LogPageSize entries, the newest first.
type LogPage struct {
	Entries []LogEntry
	// Next asks for the page after this one, which may be empty. The last page has none.
	Next string
}

type logEntryReply struct {
	Kind      string `json:"kind"`
	Time      string `json:"datetime"`
	Performer named  `json:"performer"`
	Metadata  struct {
		Repository   looseString `json:"repo"`
		Team         looseString `json:"team"`
		Robot        looseString `json:"robot"`
		Member       looseString `json:"member"`
		Username     looseString `json:"username"`
		PrototypeID  looseString `json:"prototypeid"`
		DelegateUser looseString `json:"delegate_user"`
		DelegateTeam looseString `json:"delegate_team"`
		Application  looseString `json:"application_name"`
		Visibility   looseString `json:"visibility"`
		Changed      looseString `json:"changed"`
	} `json:"metadata"`
}

func (r logEntryReply) complete() bool { return r.Kind != "" }

func (r logEntryReply) entry() LogEntry {
	about := r.Metadata
	user, team := cmp.Or(about.Member, about.Username), about.Team
	if about.PrototypeID != "" {
		// For a default permission, username is the performer's.
		user, team = about.DelegateUser, about.DelegateTeam
	}
	at, _ := time.Parse(time.RFC1123Z, r.Time)
	return LogEntry{
		Kind: r.Kind, Time: at.UTC(), Performer: r.Performer.Name, Repository: string(about.Repository), Team: string(team),
		Robot: string(about.Robot), User: string(user), Application: string(about.Application), Visibility: string(about.Visibility),
		Field: string(about.Changed),
	}
}

type logPageReply struct {
	Logs         list[logEntryReply] `json:"logs"`
	NextPage     string              `json:"next_page"`
	Unsearchable bool                `json:"search_unavailable"`
}

func (r logPageReply) complete() bool { return r.Logs.complete() }

// GetLogPage reads a page of an organization's log from the day of since on. page is empty for the newest entries, or
// else an earlier page's Next. The error is ErrNoRoute if Quay cannot search its log.
func (c *Client) GetLogPage(ctx context.Context, org string, since time.Time, page string) (LogPage, error) {
	r := logRequest("/logs", org, since)
	if page != "" {
		r.query.Set("next_page", page)
	}
	got, err := fetch[logPageReply](ctx, c, r)
	if err != nil {
		return LogPage{}, err
	} else if got.Unsearchable {
		return LogPage{}, r.unsearchable()
	}
	return LogPage{Entries: convert(got.Logs, logEntryReply.entry), Next: got.NextPage}, nil
}
