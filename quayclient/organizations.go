package quayclient

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const organizationsRoute = "/api/v1/organization/"

// Organization is an organization's settings and teams.
type Organization struct {
	Name string
	// IsAdmin is false for a caller who is no admin, lacks the org:admin scope, or has dead credentials.
	// The fields below are then empty or partial, and say nothing about the organization.
	IsAdmin              bool
	Email                string
	TagExpirationSeconds int64
	// Teams is sorted by name.
	Teams []Team
	// Quotas holds the organization's own quota, if it has one.
	Quotas []Quota
	// Bytes is the size of its images, in which each layer counts once. It is 0 without quota management.
	Bytes int64
}

type organizationReply struct {
	Name          string          `json:"name"`
	Email         string          `json:"email"`
	IsAdmin       *bool           `json:"is_admin"`
	TagExpiration int64           `json:"tag_expiration_s"`
	Teams         map[string]Team `json:"teams"`
	Quotas        []Quota         `json:"quotas"`
	Usage         usageReply      `json:"quota_report"`
}

func (r organizationReply) complete() bool {
	for _, team := range r.Teams {
		if team.Name == "" || team.Role == "" {
			return false
		}
	}
	return r.IsAdmin != nil && (!*r.IsAdmin || r.Teams != nil)
}

// GetOrganization reads an organization. A name that is free, or held by a user, is ErrNotFound.
func (c *Client) GetOrganization(ctx context.Context, org string) (Organization, error) {
	r := get(orgRoute, org).abridged()
	got, err := fetch[organizationReply](ctx, c, r)
	if err != nil {
		return Organization{}, err
	}
	if got.Name != org {
		return Organization{}, r.doubtful(http.StatusOK, "it does not name the organization that was asked for")
	}
	teams := slices.SortedFunc(maps.Values(got.Teams), func(a, b Team) int { return strings.Compare(a.Name, b.Name) })
	return Organization{
		Name: got.Name, IsAdmin: *got.IsAdmin, Email: got.Email, TagExpirationSeconds: got.TagExpiration, Teams: teams, Quotas: append([]Quota(nil), got.Quotas...),
		Bytes: got.Usage.Bytes,
	}, nil
}

type organizationPage struct {
	Organizations list[named] `json:"organizations"`
	NextPage      string      `json:"next_page"`
}

func (p organizationPage) complete() bool { return p.Organizations.complete() }

// ListAllOrganizations returns the name of every organization in the registry, sorted, as a superuser.
func (c *Client) ListAllOrganizations(ctx context.Context) ([]string, error) {
	const maxPages = 1000
	names, r := map[string]bool{}, get("/api/v1/superuser/organizations/").withQuery(url.Values{"limit": {"100"}})
	for range maxPages {
		before := len(names)
		page, err := fetch[organizationPage](ctx, c, r)
		if err != nil {
			return nil, err
		}
		for _, org := range page.Organizations {
			names[org.Name] = true
		}
		if page.NextPage == "" {
			return slices.Sorted(maps.Keys(names)), nil
		} else if len(names) == before {
			return nil, r.doubtful(http.StatusOK, "a page adds nothing, yet another follows")
		}
		r.query.Set("next_page", page.NextPage)
	}
	return nil, r.doubtful(http.StatusOK, "the pages do not end")
}

// CreateOrganization creates an organization, with the caller in its team "owners". email may be empty.
func (c *Client) CreateOrganization(ctx context.Context, org, email string) error {
	return c.write(ctx, post(organizationsRoute).withBody(struct {
		Name  string `json:"name"`
		Email string `json:"email,omitempty"`
	}{org, email}))
}

// OrganizationUpdate holds the settings to change. An empty or nil field is left as it is.
type OrganizationUpdate struct {
	Email                string `json:"email,omitempty"`
	TagExpirationSeconds *int64 `json:"tag_expiration_s,omitempty"`
}

// UpdateOrganization changes settings. A refused expiration still leaves the new e-mail address in place.
func (c *Client) UpdateOrganization(ctx context.Context, org string, update OrganizationUpdate) error {
	return c.write(ctx, put(orgRoute, org).withBody(update))
}

// DeleteOrganization deletes an organization with all its images. A missing one is ErrForbidden.
func (c *Client) DeleteOrganization(ctx context.Context, org string) error {
	return c.write(ctx, del(orgRoute, org))
}

// Member is a person with access to an organization.
type Member struct {
	Name  string
	Teams []string
	// Repositories are those on which the person has a direct grant. A deleted repository stays in the
	// list for a while, renamed to a UUID.
	Repositories []string
}

type collaboratorReply struct {
	Name         string   `json:"name"`
	Repositories []string `json:"repositories"`
}

func (r collaboratorReply) complete() bool { return r.Name != "" && r.Repositories != nil }

func (r collaboratorReply) member() Member { return Member{Name: r.Name, Repositories: r.Repositories} }

type memberReply struct {
	collaboratorReply
	Teams list[named] `json:"teams"`
}

func (r memberReply) complete() bool { return r.collaboratorReply.complete() && r.Teams.complete() }

func (r memberReply) member() Member {
	return Member{Name: r.Name, Teams: convert(r.Teams, named.name), Repositories: r.Repositories}
}

// ListMembers lists the people who are in at least one team. It has no robots and no invitations.
func (c *Client) ListMembers(ctx context.Context, org string) ([]Member, error) {
	got, err := fetchList[memberReply](ctx, c, get(orgRoute+"/members", org), "members")
	return convert(got, memberReply.member), err
}

// ListCollaborators lists the people who are in no team but have a grant on a repository.
func (c *Client) ListCollaborators(ctx context.Context, org string) ([]Member, error) {
	got, err := fetchList[collaboratorReply](ctx, c, get(orgRoute+"/collaborators", org), "collaborators")
	return convert(got, collaboratorReply.member), err
}
