package quayclient

import (
	"context"
	"net/http"
	"net/url"
)

// Images is what one repository holds.
type Images struct {
	// HasTags, LastPush and Bytes are as in Repository.
	HasTags  bool
	LastPush int64
	Bytes    int64
	// HasRestorableTags is true of a live tag, and of one that the time machine holds.
	HasRestorableTags bool
}

// Any reports whether deleting the repository would lose an image.
func (i Images) Any() bool { return i.HasTags || i.HasRestorableTags || i.Bytes > 0 }

// HasRestorableTags reports whether a repository holds a live tag, or a deleted or expired one that the time machine holds.
// Quay lists and restores one until it has collected it, which may be some time after the organization's tag expiration.
// The answer may come from a read replica, and a public repository gives it to dead credentials too.
func (c *Client) HasRestorableTags(ctx context.Context, org, repo string) (bool, error) {
	tags, err := fetchList[named](ctx, c, get(repoRoute+"/tag/", org, repo).withQuery(url.Values{"limit": {"1"}}), "tags")
	return len(tags) > 0, err
}

// ImagesIn is the look to take just before something destroys a repository's images. It fails for dead credentials
// and for a missing repository.
//
// Only the list of repositories reads live tags from Quay's primary database, so that comes last. For a repo that
// ListRepositories returned, it asks for that page alone, and takes two requests. With only a Name,
// it reads from the first page on. Deleted tags and bytes can only be had from a read replica, if Quay has one.
func (c *Client) ImagesIn(ctx context.Context, org string, repo Repository) (Images, error) {
	restorable, err := c.HasRestorableTags(ctx, org, repo.Name)
	if err != nil {
		return Images{}, err
	}
	for listed, err := range c.repositoriesFrom(ctx, org, ListOptions{LastModified: true}, repo.page) {
		if err != nil {
			return Images{}, err
		}
		if listed.Name == repo.Name {
			return Images{HasTags: listed.HasTags, LastPush: listed.LastPush, Bytes: listed.Bytes, HasRestorableTags: restorable || listed.HasTags}, nil
		}
	}
	return Images{}, get(repositoriesRoute).doubtful(http.StatusOK, "the list lacks the repository: it has just been deleted, or the credentials have died")
}
