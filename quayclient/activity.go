package quayclient

import (
	"context"
	"net/url"
	"time"
)

// CountedDays is the most days that Quay counts at once whatever the month. It fails on an entry whose day the first month lacks.
const CountedDays = 28

type tagStart struct {
	Start int64 `json:"start_ts"`
}

func (t tagStart) complete() bool { return t.Start > 0 }

// LastTagged returns when a repository's newest tag was written, even if only the time machine holds it. It is zero without one.
func (c *Client) LastTagged(ctx context.Context, org, repo string) (time.Time, error) {
	tags, err := fetchList[tagStart](ctx, c, get(repoRoute+"/tag/", org, repo).withQuery(url.Values{"limit": {"1"}}), "tags")
	if len(tags) == 0 {
		return time.Time{}, err
	}
	return time.Unix(tags[0].Start, 0).UTC(), err
}

// CountRepositoryLogEntries is [Client.CountLogEntries] for one repository, over [CountedDays] days at most. Both days are included.
func (c *Client) CountRepositoryLogEntries(ctx context.Context, org, repo string, first, last time.Time) (map[string]int64, error) {
	return c.countLog(ctx, get(repoRoute+"/aggregatelogs", org, repo).withQuery(url.Values{"starttime": {first.Format(logDay)}, "endtime": {last.Format(logDay)}}))
}
