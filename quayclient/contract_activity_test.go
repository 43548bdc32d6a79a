package quayclient

import (
	"context"
	"time"
)

func lastTagged(ctx context.Context, c *Client) (any, error) { return c.LastTagged(ctx, "o", "app") }

var activityContracts = []contract{
	{
		name: "LastTagged sees a deleted tag", call: lastTagged,
		script: []exchange{{getAnyTag, "", recorded("images", 10)}},
		want:   time.Unix(anyNumber, 0).UTC(),
	},
	{
		name: "LastTagged without a tag", call: lastTagged,
		script: []exchange{{getAnyTag, "", recorded("images", 2)}},
		want:   time.Time{},
	},
	{
		name: "CountRepositoryLogEntries",
		call: func(ctx context.Context, c *Client) (any, error) {
			return c.CountRepositoryLogEntries(ctx, "o", "app", logSince, logSince.AddDate(0, 0, 1))
		},
		script: []exchange{{
			"GET /api/v1/repository/o/app/aggregatelogs?endtime=12%2F06%2F2098&starttime=12%2F05%2F2098", "",
			literal(200, `{"aggregated": [{"kind": "push_repo", "count": 2}, {"kind": "push_repo", "count": 1}]}`),
		}},
		want: map[string]int64{"push_repo": 3},
	},
}
