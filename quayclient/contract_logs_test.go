package quayclient

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	countsRequest = "GET /api/v1/organization/o/aggregatelogs?starttime=12%2F05%2F2098"
	// unsearchable is what Quay's source answers for a Splunk without a search token.
	unsearchable = `{"aggregated": [], "logs": [], "search_unavailable": true, "message": "Audit log viewing requires a search_token"}`
)

var logSince = time.Date(2098, 12, 5, 0, 0, 0, 0, time.UTC)

func countLogEntries(ctx context.Context, c *Client) (any, error) {
	return c.CountLogEntries(ctx, "o", logSince)
}

// logEntriesAt keeps some entries of the recorded page.
func logEntriesAt(places ...int) func(context.Context, *Client) (any, error) {
	return func(ctx context.Context, c *Client) (any, error) {
		page, err := c.GetLogPage(ctx, "o", logSince, "")
		if err != nil {
			return nil, err
		}
		return LogPage{convert(places, func(at int) LogEntry { return page.Entries[at] }), page.Next}, nil
	}
}

var logContracts = []contract{
	{
		name: "CountLogEntries", call: countLogEntries,
		script: []exchange{{countsRequest, "", recorded("logs", 2)}},
		want:   map[string]int64{"org_create": 1},
	},
	{
		name: "CountLogEntries over two days", call: countLogEntries,
		script: []exchange{{countsRequest, "", literal(200, `{"aggregated": [{"kind": "pull_repo", "count": 2}, {"kind": "create_repo", "count": 1}, {"kind": "pull_repo", "count": 3}]}`)}},
		want:   map[string]int64{"pull_repo": 5, "create_repo": 1},
	},
	{
		name: "GetLogPage", call: logEntriesAt(0, 1, 2, 6, 10, 13, 19),
		script: []exchange{{"GET /api/v1/organization/o/logs?starttime=12%2F05%2F2098", "", recorded("logs", 31)}},
		want: LogPage{Next: anyString, Entries: []LogEntry{
			{Kind: "change_repo_visibility", Performer: "other", Repository: "app", Visibility: "public"},
			{Kind: "change_repo_permission", Performer: "admin", Repository: "app", User: "other"},
			{Kind: "delete_repo_permission", Performer: "admin", Repository: "app", Team: "devs"},
			{Kind: "delete_application", Performer: "admin", Application: "portal"},
			{Kind: "delete_prototype_permission", Performer: "admin", Team: "devs"},
			{Kind: "org_remove_team_member", Performer: "admin", Team: "devs", User: "alice"},
			{Kind: "create_robot_federation", Performer: "admin", Robot: "bot"},
		}},
	},
	{
		name: "GetLogPage after the first",
		call: func(ctx context.Context, c *Client) (any, error) { return c.GetLogPage(ctx, "o", logSince, "a=") },
		script: []exchange{{"GET /api/v1/organization/o/logs?next_page=a%3D&starttime=12%2F05%2F2098", "",
			literal(200, `{"logs": [{"kind": "pull_repo", "datetime": "Fri, 05 Dec 2098 09:30:01 -0000", "metadata": {"repo": 7}}]}`)}},
		want: LogPage{Entries: []LogEntry{{Kind: "pull_repo", Time: logSince.Add(9*time.Hour + 30*time.Minute + time.Second), Repository: "7"}}},
	},
}

func TestALogThatCannotBeSearchedIsNotAnEmptyOne(t *testing.T) {
	for _, name := range []string{"CountLogEntries", "GetLogPage"} {
		_, err := callOf(t, name)(t.Context(), scripted(t, exchange{answer: literal(200, unsearchable)}))
		assertKind(t, ErrNoRoute, err)
	}
}

func TestTheLogHasAShorterTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := countLogEntries(t.Context(), scripted(t, exchange{answer: bodyFrom(func(req *http.Request) io.Reader { return stalled{req.Context()} })}))
		require.ErrorContains(t, err, "limit of 5s")
		require.Equal(t, LogTimeout, time.Since(began))
	})
}
