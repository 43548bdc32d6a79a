package quaytest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	pageSize    = 100
	stateNormal = "NORMAL"
	stateMirror = "MIRROR"
	kindImage   = "image"
	public      = "public"
	pageToken   = "repositories from %010d"
)

var validRepositoryName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*$`)

type repository struct {
	id                       int
	name, description, state string
	public                   bool
	images
	grants map[grantee]string
	policies
	notifications   items[notification]
	confirmedEmails []string
	mirror          *repositoryMirror
	// strayRules counts the tag rules that failed attempts to create a mirror left behind.
	strayRules int
}

func repositoryRoutes() []route {
	table := []route{
		onJSON(post, api+"/repository", signedIn, createRepository),
		on(get, api+"/repository", anyone, listRepositories),
		on(get, repoPath, all(repoReader, repoExists), getRepository),
		onJSON(put, repoPath, repoWriter, describeRepository),
		on(del, repoPath, repoAdmin, deleteRepository),
		onJSON(post, repoPath+"/changevisibility", repoAdmin, changeVisibility),
		on(get, repoPath+"/tag/", all(repoReader, repoExists), listTags),
		on(del, repoPath+"/tag/{tag}", all(repoWriter, repoExists), deleteTag),
	}
	// These routes are not simulated. They are here because they capture nested repository names.
	for subRoute, methods := range map[string][]string{
		"/tag/{tag}": {put}, "/logs": {get},
		"/build/": {get, post}, "/build/{id}": {get, del},
		"/trigger/": {get}, "/trigger/{id}": {get, put, del},
		"/tokens/": {get, post}, "/tokens/{id}": {get, put, del},
	} {
		for _, method := range methods {
			table = append(table, on(method, repoPath+subRoute, repoAdmin, func(*call) *reply { return notFound() }))
		}
	}
	return append(table, behind(featureRepoMirror, onJSON(put, repoPath+"/changestate", all(repoAdmin, repoExists), changeState))...)
}

type newRepositoryRequest struct {
	Repository  string `json:"repository" required:"true"`
	Visibility  string `json:"visibility" required:"true" enum:"public private"`
	Description string `json:"description" required:"true"`
	Namespace   string `json:"namespace"`
}

type repositoryName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Kind      string `json:"kind"`
}

func createRepository(c *call, in newRepositoryRequest) *reply {
	org, name := c.namespace(cmp.Or(in.Namespace, c.user.name)), in.Repository
	switch {
	case org == nil || c.orgLevel(org) < creator && !c.hasFullAccess():
		return forbidden()
	case org.repos[name] != nil:
		return invalid("Repository already exists")
	case c.exceedsPlan(in.Visibility):
		return paymentRequired()
	case !validRepositoryName.MatchString(name) || len(name) > maxNameLength || strings.Contains(name, "/") && !c.has(featureNestedNames):
		return invalid("Invalid repository name")
	case org.mirror != nil:
		return mirroredOrganization("create repository")
	}
	repo := c.addRepository(org, name, c.user.name, roleAdmin)
	repo.description, repo.public = in.Description, in.Visibility == public
	c.logIn(org, c.user.name, "create_repo", "repo", name)
	return created(repositoryName{org.name, name, kindImage})
}

// addRepository makes a private one, with the default permissions, and a role for its creator.
func (q *Quay) addRepository(org *organization, name, creator, role string) *repository {
	repo := &repository{id: q.nextID(), name: name, state: stateNormal, grants: map[grantee]string{}}
	org.repos[name] = repo
	org.oldestFirst = append(org.oldestFirst, repo)
	q.applyDefaults(org, repo, creator)
	q.grant(org, repo, grantee{name: creator}, role)
	return repo
}

type repositorySummary struct {
	repositoryName
	Description string `json:"description"`
	IsPublic    bool   `json:"is_public"`
	State       string `json:"state"`
}

func (o *organization) summarize(repo *repository) repositorySummary {
	return repositorySummary{repositoryName{o.name, repo.name, kindImage}, repo.description, repo.public, repo.state}
}

type listedRepository struct {
	repositorySummary
	// LastModified is absent unless asked for, and null without a tag.
	LastModified json.RawMessage `json:"last_modified,omitempty"`
	Popularity   json.Number     `json:"popularity,omitempty"`
	IsStarred    *bool           `json:"is_starred,omitempty"`
	QuotaReport  *quotaReport    `json:"quota_report,omitempty"`
}

type repositoryPage struct {
	Repositories []listedRepository `json:"repositories"`
	NextPage     string             `json:"next_page,omitempty"`
}

// listRepositories lists one namespace. It ignores scopes and never refuses: what the caller may not see is left out.
func listRepositories(c *call) *reply {
	withPublic := c.flag(public, false)
	if c.query.Get("namespace") == "" && !withPublic && !c.flag("starred", false) {
		return invalid("namespace, starred or public are required for this API call")
	}
	list := repositoryPage{Repositories: []listedRepository{}}
	org := c.namespace(c.query.Get("namespace"))
	if org == nil {
		return ok(list)
	}
	isAdmin := c.user != nil && org.levelOf(c.user.name) == administrator || c.hasFullAccess()
	start, _ := slices.BinarySearchFunc(org.oldestFirst, firstID(c.query.Get("next_page")), func(r *repository, id int) int { return r.id - id })
	for _, repo := range org.oldestFirst[start:] {
		visible := isAdmin || withPublic && repo.public || c.user != nil && org.levelOn(repo, c.user.name) >= reader
		if !visible {
			continue
		}
		if len(list.Repositories) == pageSize {
			list.NextPage = base64.URLEncoding.EncodeToString(fmt.Appendf(nil, pageToken, repo.id))
			break
		}
		list.Repositories = append(list.Repositories, c.listed(org, repo))
	}
	return ok(list)
}

// firstID reads a page token. A bad one means the first page.
func firstID(token string) (id int) {
	text, _ := base64.URLEncoding.DecodeString(token)
	_, _ = fmt.Sscanf(string(text), pageToken, &id)
	return id
}

func (c *call) listed(org *organization, repo *repository) listedRepository {
	view := listedRepository{repositorySummary: org.summarize(repo)}
	if c.flag("last_modified", false) {
		var latest int64
		view.LastModified = json.RawMessage("null")
		for _, t := range repo.tags {
			latest = max(latest, t.pushed.Unix())
			view.LastModified = fmt.Append(nil, latest)
		}
	}
	if c.flag("popularity", false) {
		view.Popularity = "0.0"
	}
	if c.user != nil {
		view.IsStarred = new(false)
	}
	if c.has(featureQuota) && c.has(featureEditQuota) {
		view.QuotaReport = &quotaReport{QuotaBytes: c.onReplica(repo).bytes(), ConfiguredQuota: org.quota.configured()}
	}
	return view
}

type repositoryView struct {
	repositorySummary
	IsOrganization bool               `json:"is_organization"`
	IsStarred      bool               `json:"is_starred"`
	StatusToken    string             `json:"status_token"`
	TrustEnabled   bool               `json:"trust_enabled"`
	TagExpiration  int                `json:"tag_expiration_s"`
	IsFreeAccount  bool               `json:"is_free_account"`
	CanWrite       bool               `json:"can_write"`
	CanAdmin       bool               `json:"can_admin"`
	Tags           map[string]tagView `json:"tags,omitzero"`
}

func getRepository(c *call) *reply {
	view := repositoryView{
		repositorySummary: c.org.summarize(c.repo), IsOrganization: c.orgs[c.org.name] != nil,
		TagExpiration: c.org.tagExpiration, IsFreeAccount: true,
		CanWrite: c.repoLevel() >= writer && c.repo.state == stateNormal, CanAdmin: c.repoLevel() == administrator,
	}
	if c.flag("includeTags", true) {
		view.Tags = map[string]tagView{}
		for name, t := range c.onReplica(c.repo).tags {
			view.Tags[name] = t.view()
		}
	}
	return ok(view)
}

type descriptionRequest struct {
	Description string `json:"description" required:"true"`
}

func describeRepository(c *call, in descriptionRequest) *reply {
	if c.repo == nil {
		return notFound()
	}
	c.repo.description = in.Description
	c.log("set_repo_description")
	return succeeded()
}

type visibilityRequest struct {
	Visibility string `json:"visibility" required:"true" enum:"public private"`
}

func changeVisibility(c *call, in visibilityRequest) *reply {
	if c.repo == nil {
		return ok(json.RawMessage("null"))
	}
	if c.exceedsPlan(in.Visibility) {
		return paymentRequired()
	}
	c.repo.public = in.Visibility == public
	c.log("change_repo_visibility", "visibility", in.Visibility)
	return succeeded()
}

type stateRequest struct {
	State string `json:"state" required:"true" enum:"NORMAL READ_ONLY MIRROR"`
}

func changeState(c *call, in stateRequest) *reply {
	if c.org.mirror != nil {
		return bareDetail(http.StatusBadRequest, "Repository state changes are not allowed in an organization managed by organization-level mirroring")
	}
	c.repo.state = in.State
	c.log("change_repo_state")
	return succeeded()
}

// deleteRepository only renames it to a UUID and hides it. Its grants stay until garbage collection.
func deleteRepository(c *call) *reply {
	if repo := c.repo; repo != nil {
		delete(c.org.repos, repo.name)
		c.org.oldestFirst = slices.DeleteFunc(c.org.oldestFirst, func(other *repository) bool { return other == repo })
		c.org.deleted = append(c.org.deleted, repo)
		repo.name = c.uuid()
	}
	c.log("delete_repo")
	return noContent()
}
