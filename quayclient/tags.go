package quayclient

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

// Tag is a live tag.
type Tag struct {
	Name string
	// Written is when it was last pushed or moved, to the second.
	Written   time.Time
	Immutable bool
}

type tagReply struct {
	named
	Start     int64 `json:"start_ts"`
	Immutable bool  `json:"immutable"`
}

type tagPage struct {
	Tags list[tagReply] `json:"tags"`
	More bool           `json:"has_additional"`
}

func (p tagPage) complete() bool { return p.Tags.complete() }

// ListTags lists a repository's live tags, newest first, at one request for each hundred. Quay's hidden tags are not among them.
// The answer may come from a read replica.
func (c *Client) ListTags(ctx context.Context, org, repo string) ([]Tag, error) {
	r := get(repoRoute+"/tag/", org, repo).withQuery(url.Values{"limit": {"100"}, "onlyActiveTags": {"true"}})
	var tags []Tag
	seen := map[string]bool{}
	for number := range maxPages {
		r.query.Set("page", strconv.Itoa(number+1))
		page, err := fetch[tagPage](ctx, c, r)
		if err != nil {
			return nil, err
		}
		earlier := len(tags)
		for _, tag := range page.Tags {
			// A push between two requests moves the end of one page to the next.
			if !seen[tag.Name] {
				seen[tag.Name], tags = true, append(tags, Tag{Name: tag.Name, Written: time.Unix(tag.Start, 0), Immutable: tag.Immutable})
			}
		}
		if !page.More {
			return tags, nil
		} else if len(tags) == earlier {
			return nil, r.doubtful(http.StatusOK, "a page adds nothing, and is not the last")
		}
	}
	return nil, transportError(r, &meter.TooLarge{Limit: fmt.Sprintf("the list is longer than the limit of %d pages", maxPages)}, nil)
}
