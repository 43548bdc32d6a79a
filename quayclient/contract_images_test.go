package quayclient

import "context"

const (
	getAnyTag   = "GET /api/v1/repository/o/app/tag/?limit=1"
	listWithTag = "GET /api/v1/repository?last_modified=true&namespace=o"
	// anyNumber is what the tests decode in place of a recorded time or size.
	anyNumber = 7
)

func imagesIn(repo Repository) func(context.Context, *Client) (any, error) {
	return func(ctx context.Context, c *Client) (any, error) { return c.ImagesIn(ctx, "o", repo) }
}

var imageContracts = []contract{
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
