package quaytest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

const longestSync = 12 * time.Hour

// runningSync is what Quay's worker knows between claiming a repository's mirror and releasing it.
type runningSync struct {
	// tags holds the source's matching tags, if the source was found.
	tags  []string
	found bool
	// claimLost means that the worker cannot release the mirror, because someone has written to it.
	claimLost bool
}

func (m *mirror) dropClaim() {
	if m.sync != nil {
		m.sync.claimLost = true
	}
}

// SetMirrorSource sets the tags of another registry's repository, named host/path as in a mirror. A sync from any other source fails.
func (q *Quay) SetMirrorSource(reference string, tags ...string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sources[reference] = sorted(tags)
}

// RunMirrors syncs, from start to end, each repository mirror that is due. [Quay.Advance] makes one due again.
// It leaves out the mirrors of organizations, which delete nothing.
func (q *Quay) RunMirrors() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, name := range sortedKeys(q.orgs) {
		org := q.orgs[name]
		for _, repo := range org.oldestFirst {
			if repo.syncIsDue(q.now()) {
				q.beginSync(org, repo)
				q.finishSync(org, repo)
			}
		}
	}
}

// BeginSync has the worker claim a repository's mirror and list the source's tags. It fails unless the mirror is due.
func (q *Quay) BeginSync(org, repo string) error {
	return q.inRepository(org, repo, func(o *organization, r *repository) error {
		if !r.syncIsDue(q.now()) {
			return fmt.Errorf("no sync is due at %s/%s", org, repo)
		}
		q.beginSync(o, r)
		return nil
	})
}

// FinishSync copies the tags that [Quay.BeginSync] listed and deletes all others, whatever has become of the mirror
// and of the repository's state. A mirror that has had a PUT meanwhile stays SYNCING.
func (q *Quay) FinishSync(org, repo string) error {
	return q.inRepository(org, repo, func(o *organization, r *repository) error {
		if r.mirror == nil || r.mirror.sync == nil {
			return fmt.Errorf("no sync is running at %s/%s", org, repo)
		}
		q.finishSync(o, r)
		return nil
	})
}

// syncIsDue is never true of a mirror that is SYNCING, however long ago that expired.
func (r *repository) syncIsDue(now time.Time) bool {
	m := r.mirror
	if m == nil || r.state != stateMirror || m.Status == syncing || m.Status == cancelled {
		return false
	}
	start, _ := time.Parse(time.RFC3339, m.StartDate) // It was checked on its way in.
	return m.Status == syncNow || m.Enabled && !start.After(now)
}

func (q *Quay) beginSync(org *organization, repo *repository) {
	m := repo.mirror
	tags, found := q.sources[m.Reference]
	m.sync = &runningSync{tags: slices.DeleteFunc(slices.Clone(tags), func(name string) bool { return !m.Rule.matches(name) }), found: found}
	m.Status, m.ExpirationDate = syncing, new(q.now().Add(longestSync).Format(workerDateLayout))
	q.logIn(org, "", "repo_mirror_sync_started", "repo", repo.name)
}

func (r tagRule) matches(tagName string) bool {
	return slices.ContainsFunc(r.Value, func(glob string) bool {
		matches, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), tagName)
		return matches
	})
}

func (q *Quay) finishSync(org *organization, repo *repository) {
	m, sync := repo.mirror, repo.mirror.sync
	m.sync = nil
	copied := sync.found && repo.takesPushesFrom(m.Robot)
	for _, name := range sync.tags {
		if copied && repo.tags[name] == nil {
			q.push(org, repo, m.Robot, name)
		}
	}
	for _, name := range sortedKeys(repo.tags) {
		// A sync that has found no matching tag ends before it deletes any.
		if len(sync.tags) > 0 && !slices.Contains(sync.tags, name) && !repo.tags[name].immutable {
			repo.retire(name, q.now())
		}
	}
	status, logged := "SUCCESS", "repo_mirror_sync_success"
	if !copied {
		status, logged = "FAIL", "repo_mirror_sync_failed"
	}
	q.logIn(org, "", logged, "repo", repo.name)
	if !sync.claimLost {
		m.release(status, q.now())
	}
}

// release leaves a failed mirror due until it has used up its retries.
func (m *mirror) release(status string, now time.Time) {
	m.Status, m.ExpirationDate = status, nil
	if status == "FAIL" && m.Retries > 1 {
		m.Retries--
		return
	}
	m.Retries = syncRetries
	m.reschedule(status, m.nextRun(now))
}
