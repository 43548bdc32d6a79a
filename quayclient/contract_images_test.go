package quayclient

import (
	"context"
	"time"
)

const (
	getAnyTag   = "GET /api/v1/repository/o/app/tag/?limit=1"
	getLiveTags = "GET /api/v1/repository/o/app/tag/?limit=100&onlyActiveTags=true&page="
	listWithTag = "GET /api/v1/repository?last_modified=true&namespace=o"
	// anyNumber is what the tests decode in place of a recorded time or size.
	anyNumber = 7
)

func imagesIn(repo Repository) func(context.Context, *Client) (any, error) {
	return func(ctx context.Context, c *Client) (any, error) { return c.ImagesIn(ctx, "o", repo) }
}

func listTags(ctx context.Context, c *Client) (any, error) { return c.ListTags(ctx, "o", "app") }

var imageContracts = []contract{
	{
		name:   "ListTags",
		call:   listTags,
		script: []exchange{{getLiveTags + "1", "", recorded("pruner", 10)}},
		want:   []Tag{{Name: "pr-2", Written: time.Unix(anyNumber, 0)}, {Name: "v2", Written: time.Unix(anyNumber, 0)}},
	},
	{
		name: "ListTags names a tag once that a push has moved to the next page",
		call: listTags,
		script: []exchange{
			{getLiveTags + "1", "", literal(200, `{"tags": [{"name": "v2", "start_ts": 2, "immutable": true}], "has_additional": true}`)},
			{getLiveTags + "2", "", literal(200, `{"tags": [{"name": "v2", "start_ts": 2, "immutable": true}, {"name": "v1", "start_ts": 1}]}`)},
		},
		want: []Tag{{Name: "v2", Written: time.Unix(2, 0), Immutable: true}, {Name: "v1", Written: time.Unix(1, 0)}},
	},
	{
		name:   "HasRestorableTags",
		call:   func(ctx context.Context, c *Client) (any, error) { return c.HasRestorableTags(ctx, "o", "app") },
		script: []exchange{{getAnyTag, "", recorded("images", 10)}},
		want:   true,
	},
	{
		name:   "ImagesIn an empty repository",
		call:   imagesIn(Repository{Name: "app"}),
		script: []exchange{{getAnyTag, "", recorded("images", 2)}, {listWithTag, "", recorded("images", 3)}},
		want:   Images{},
	},
	{
		name:   "ImagesIn sees an image without a tag",
		call:   imagesIn(Repository{Name: "app"}),
		script: []exchange{{getAnyTag, "", recorded("images", 4)}, {listWithTag, "", recorded("images", 5)}},
		want:   Images{Bytes: anyNumber},
	},
	{
		name:   "ImagesIn sees a deleted tag",
		call:   imagesIn(Repository{Name: "app"}),
		script: []exchange{{getAnyTag, "", recorded("images", 10)}, {listWithTag, "", recorded("images", 11)}},
		want:   Images{HasRestorableTags: true, Bytes: anyNumber},
	},
	{
		name:   "ImagesIn sees a tag that only the list's page has",
		call:   imagesIn(Repository{Name: "app", page: "third"}),
		script: []exchange{{getAnyTag, "", recorded("images", 2)}, {listWithTag + "&next_page=third", "", recorded("images", 7)}},
		want:   Images{HasTags: true, HasRestorableTags: true, LastPush: anyNumber, Bytes: anyNumber},
	},
}
