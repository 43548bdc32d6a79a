package quaytest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

const (
	// ImageBytes is the size of every image.
	ImageBytes = 1024
	// untaggedLifetime is how long Quay's hidden tag keeps an image that was pushed by digest.
	untaggedLifetime = time.Hour
	defaultTagLimit  = 50
	maxTagLimit      = 100
)

// images is what a repository holds. No two tags share an image.
type images struct {
	tags map[string]*tag
	// deletedTags is the time machine.
	deletedTags []*tag
	// untagged holds when each image without a tag was pushed.
	untagged []time.Time
}

type tag struct {
	name string
	// id orders the tags that were pushed while the clock stood still.
	id              int
	pushed, deleted time.Time
	immutable       bool
}

func (i *images) bytes() int64 {
	return ImageBytes * int64(len(i.tags)+len(i.deletedTags)+len(i.untagged))
}

// retire moves a live tag, if there is one of that name, to the time machine.
func (i *images) retire(name string, now time.Time) {
	if live := i.tags[name]; live != nil {
		deleted := *live // The replica may share the live one.
		deleted.deleted = now
		i.deletedTags = append(i.deletedTags, &deleted)
		delete(i.tags, name)
	}
}

// collect purges what was deleted, or lost its hidden tag, up to that time.
func (i *images) collect(until time.Time) {
	i.deletedTags = slices.DeleteFunc(i.deletedTags, func(t *tag) bool { return !t.deleted.After(until) })
	i.untagged = slices.DeleteFunc(i.untagged, func(pushed time.Time) bool { return !pushed.Add(untaggedLifetime).After(until) })
}

func (i *images) newestFirst(withDeleted bool) []*tag {
	tags := slices.Collect(maps.Values(i.tags))
	if withDeleted {
		tags = append(tags, i.deletedTags...)
	}
	slices.SortFunc(tags, func(a, b *tag) int { return b.id - a.id })
	return tags
}

// PushTag puts a tag into an existing repository as admin, in whatever state that is.
func (q *Quay) PushTag(org, repo, name string) error {
	return q.inRepository(org, repo, func(o *organization, r *repository) error {
		q.push(o, r, "admin", name)
		return nil
	})
}

// Push puts a tag into a repository as a user or robot. Their rights are not checked, but the repository's state is.
// It creates a missing repository, which the log does not mention.
func (q *Quay) Push(account, org, repo, name string) error {
	return q.receive(account, org, repo, func(o *organization, r *repository) { q.push(o, r, account, name) })
}

// PushByDigest is like [Quay.Push] for an image without a tag, such as a referrer. It shows only in the repository's bytes, and not in the log.
func (q *Quay) PushByDigest(account, org, repo string) error {
	return q.receive(account, org, repo, func(_ *organization, r *repository) { r.untagged = append(r.untagged, q.now()) })
}

func (q *Quay) receive(account, org, repo string, store func(*organization, *repository)) error {
	return q.inOrganization(org, func(o *organization) error {
		if o.repos[repo] == nil {
			q.addRepository(o, repo, account, roleAdmin)
		}
		r := o.repos[repo]
		if !r.takesPushesFrom(account) {
			return fmt.Errorf("%s/%s is in the state %s, and refuses a push by %s", org, repo, r.state, account)
		}
		store(o, r)
		return nil
	})
}

func (r *repository) takesPushesFrom(account string) bool {
	return r.state == stateNormal || r.state == stateMirror && r.mirror != nil && r.mirror.Robot == account
}

func (q *Quay) push(org *organization, repo *repository, account, name string) {
	if repo.tags == nil {
		repo.tags = map[string]*tag{}
	}
	covers := func(it *item[ImmutabilityPolicy]) bool { return it.value.covers(name) }
	immutable := slices.ContainsFunc(slices.Concat(org.immutability, repo.immutability), covers)
	repo.retire(name, q.now())
	repo.tags[name] = &tag{name: name, id: q.nextID(), pushed: q.now(), immutable: immutable}
	q.logIn(org, account, "push_repo", "repo", repo.name, "username", account)
}

// SetReplicaLag stops Quay's read replica where it is, or lets it catch up. While it lags, a repository's own routes show
// the tags as they were, and so do its bytes in the list of repositories. That list's last_modified comes from the primary.
func (q *Quay) SetReplicaLag(lags bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.replica = nil
	if !lags {
		return
	}
	q.replica = map[int]images{}
	for _, org := range q.orgs {
		for _, r := range org.repos {
			q.replica[r.id] = images{maps.Clone(r.tags), slices.Clone(r.deletedTags), slices.Clone(r.untagged)}
		}
	}
}

func (q *Quay) onReplica(repo *repository) *images {
	if q.replica == nil {
		return &repo.images
	}
	return new(q.replica[repo.id])
}

type tagView struct {
	Name         string  `json:"name"`
	LastModified *string `json:"last_modified"`
	Start        int64   `json:"start_ts"`
	End          int64   `json:"end_ts,omitempty"`
	Immutable    bool    `json:"immutable,omitempty"`
}

func (t *tag) view() tagView {
	view := tagView{Name: t.name, LastModified: mailDate(t.pushed), Start: t.pushed.Unix(), Immutable: t.immutable}
	if !t.deleted.IsZero() {
		view.End = t.deleted.Unix()
	}
	return view
}

type tagPage struct {
	Tags          []tagView `json:"tags"`
	Page          int       `json:"page"`
	HasAdditional bool      `json:"has_additional"`
}

func listTags(c *call) *reply {
	tags := c.onReplica(c.repo).newestFirst(!c.flag("onlyActiveTags", false))
	limit, _ := strconv.Atoi(c.query.Get("limit"))
	limit = min(max(cmp.Or(limit, defaultTagLimit), 1), maxTagLimit)
	page, _ := strconv.Atoi(c.query.Get("page"))
	page = max(page, 1)
	tags = tags[min((page-1)*limit, len(tags)):]
	return ok(tagPage{Tags: each(tags[:min(limit, len(tags))], (*tag).view), Page: page, HasAdditional: len(tags) > limit})
}

func deleteTag(c *call) *reply {
	if c.repo.tags[c.params["tag"]] == nil {
		return notFound()
	}
	c.repo.retire(c.params["tag"], c.now())
	c.log("delete_tag", "username", c.user.name)
	return noContent()
}
