package quayclient

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const (
	repositoriesRoute = "/api/v1/repository"
	// maxPages holds 200,000 repositories.
	maxPages = 2000
)

// Repository is an image repository.
type Repository struct {
	// Name is without the organization, and may hold slashes.
	Name        string
	Description string
	Public      bool
	// State is "NORMAL", "READ_ONLY", "MIRROR" or, under an organization mirror, "ORG_MIRROR".
	State string
	// HasTags, LastPush and Bytes are set only with ListOptions.LastModified.
	HasTags bool
	// LastPush is when the newest live tag was written, in Unix seconds, or 0 without one. Deleting that tag lowers it.
	LastPush int64
	// Bytes counts all images, with or without a tag. It is 0 without Quay's quota management, and may come from a read replica.
	Bytes int64

	// page is the token of the list's page that held the repository.
	page string
}

// ListOptions chooses what a list of repositories tells.
type ListOptions struct {
	// LastModified has Quay look for each repository's newest tag, which fills Repository.HasTags, LastPush and Bytes.
	LastModified bool
}

type repositoryReply struct {
	Namespace    string          `json:"namespace"`
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	Public       *bool           `json:"is_public"`
	State        string          `json:"state"`
	LastModified json.RawMessage `json:"last_modified"`
	Quota        usageReply      `json:"quota_report"`
}

type usageReply struct {
	Bytes int64 `json:"quota_bytes"`
}

func (r repositoryReply) complete() bool { return r.Name != "" && r.Public != nil }

func (r repositoryReply) repository(opts ListOptions) Repository {
	out := Repository{Name: r.Name, Description: r.Description, Public: *r.Public, State: r.State}
	if opts.LastModified {
		out.HasTags, out.Bytes = string(r.LastModified) != "null", r.Quota.Bytes
		out.LastPush, _ = strconv.ParseInt(string(r.LastModified), 10, 64) // It is null without a tag.
	}
	return out
}

type repositoryPage struct {
	Repositories list[repositoryReply] `json:"repositories"`
	NextPage     string                `json:"next_page"`
}

func (p repositoryPage) complete() bool { return p.Repositories.complete() }

// repositoriesFrom reads pages of 100 as needed, from the one with this token on. An error ends the sequence.
// A token names the page's first repository by its ever-growing id.
func (c *Client) repositoriesFrom(ctx context.Context, org string, opts ListOptions, token string) iter.Seq2[Repository, error] {
	return func(yield func(Repository, error) bool) {
		r := get(repositoriesRoute).withQuery(url.Values{"namespace": {org}}).abridged()
		if opts.LastModified {
			r.query.Set("last_modified", "true")
		}
		if token != "" {
			r.query.Set("next_page", token)
		}
		seen := map[string]bool{}
		for range maxPages {
			page, err := fetch[repositoryPage](ctx, c, r)
			if err == nil {
				err = page.check(r, org, opts, seen)
			}
			if err != nil {
				yield(Repository{}, err)
				return
			}
			for _, item := range page.Repositories {
				repository := item.repository(opts)
				repository.page = r.query.Get("next_page")
				if !yield(repository, nil) {
					return
				}
			}
			if page.NextPage == "" {
				return
			}
			r.query.Set("next_page", page.NextPage)
		}
		yield(Repository{}, transportError(r, &meter.TooLarge{Limit: fmt.Sprintf("the list is longer than the limit of %d pages", maxPages)}, nil))
	}
}

// check refuses a page that does not continue the list, and adds its names to seen.
func (p repositoryPage) check(r request, org string, opts ListOptions, seen map[string]bool) error {
	if len(p.Repositories) == 0 && p.NextPage != "" {
		return r.doubtful(http.StatusOK, "an empty page that is not the last")
	}
	// Quay gives a page token only when more follows, but lists nothing once the credentials have died.
	if len(p.Repositories) == 0 && len(seen) > 0 {
		return r.doubtful(http.StatusOK, "the list broke off after a full page")
	}
	for _, item := range p.Repositories {
		switch {
		case item.Namespace != org:
			return r.doubtful(http.StatusOK, "it lists a repository of another organization")
		case seen[item.Name]:
			// Quay starts again at page one when it cannot read a page token.
			return r.doubtful(http.StatusOK, "a page repeats an earlier one")
		case opts.LastModified && item.LastModified == nil:
			return r.doubtful(http.StatusOK, "it does not say which repositories hold tags")
		}
		seen[item.Name] = true
	}
	return nil
}

// ListRepositories lists an organization's repositories, oldest first. With dead credentials, or for a missing organization, there are none.
func (c *Client) ListRepositories(ctx context.Context, org string, opts ListOptions) ([]Repository, error) {
	var all []Repository
	for repository, err := range c.repositoriesFrom(ctx, org, opts, "") {
		if err != nil {
			return nil, err
		}
		all = append(all, repository)
	}
	return all, nil
}

// GetRepository reads one repository. It does not set HasTags, LastPush or Bytes.
func (c *Client) GetRepository(ctx context.Context, org, repo string) (Repository, error) {
	got, err := fetch[repositoryReply](ctx, c, get(repoRoute, org, repo).withQuery(url.Values{"includeTags": {"false"}}).abridged())
	if err != nil {
		return Repository{}, err
	}
	return got.repository(ListOptions{}), nil
}

func visibility(public bool) string {
	if public {
		return "public"
	}
	return "private"
}

// CreateRepository creates a repository. Quay gives it the default permissions, and the caller an admin grant.
func (c *Client) CreateRepository(ctx context.Context, org, repo, description string, public bool) error {
	r := post(repositoriesRoute).withBody(struct {
		Namespace   string `json:"namespace"`
		Repository  string `json:"repository"`
		Visibility  string `json:"visibility"`
		Description string `json:"description"`
	}{org, repo, visibility(public), description})
	// Quay would create one that could never be addressed, or put it in the caller's own namespace.
	if _, err := expand(repoRoute, []string{org, repo}); err != nil {
		return r.fail(0, nil, err.Error())
	}
	_, err := fetch[named](ctx, c, r)
	return err
}

type successReply struct {
	Success bool `json:"success"`
}

func (r successReply) complete() bool { return r.Success }

// SetRepositoryDescription changes a repository's description.
func (c *Client) SetRepositoryDescription(ctx context.Context, org, repo, description string) error {
	_, err := fetch[successReply](ctx, c, put(repoRoute, org, repo).withBody(struct {
		Description string `json:"description"`
	}{description}))
	return err
}

// SetRepositoryVisibility makes a repository public or private. For a missing repository Quay answers
// null, which is a doubtful reply like any other.
func (c *Client) SetRepositoryVisibility(ctx context.Context, org, repo string, public bool) error {
	_, err := fetch[successReply](ctx, c, post(repoRoute+"/changevisibility", org, repo).withBody(struct {
		Visibility string `json:"visibility"`
	}{visibility(public)}))
	return err
}

// DeleteRepository deletes a repository with its images. A missing one is no error.
func (c *Client) DeleteRepository(ctx context.Context, org, repo string) error {
	return c.write(ctx, del(repoRoute, org, repo))
}
