package converge

import (
	"context"
	"sync"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// recheckLifetime is how long one look at the repositories serves a run of deletions.
const recheckLifetime = 2 * time.Second

// repositoryCheck is the last look at the repositories before some are deleted.
type repositoryCheck struct {
	sync.Mutex
	taken time.Time
	// hasTags has an entry for each repository.
	hasTags map[string]bool
}

// deleteRepository looks again first, since someone may have pushed while the plan's earlier changes were made.
func (a *applier) deleteRepository(ctx context.Context, op plan.DeleteRepository) error {
	a.recheck.Lock()
	defer a.recheck.Unlock()
	if time.Since(a.recheck.taken) > recheckLifetime {
		var listed []quayclient.Repository
		observed, problem := observe(ctx, a.conn, a.org, func(o *observer) (err error) {
			if listed, err = o.client.ListRepositories(ctx, a.org, quayclient.ListOptions{LastModified: true}); err == nil && len(listed) == 0 {
				// This tells dead credentials from an empty organization, and renews a session.
				_, err = o.client.CurrentUser(ctx)
			}
			return err
		})
		if problem != nil {
			return problem
		}
		if marker, _ := observed.Marker(); marker != a.Marker {
			return plan.Retry("not deleted, because the organization's marker has just changed")
		}
		a.recheck.hasTags, a.recheck.taken = make(map[string]bool, len(listed)), time.Now()
		for _, repo := range listed {
			a.recheck.hasTags[repo.Name] = repo.HasTags
		}
	}
	// Only live credentials list a repository together with its tags, so finding it there proves them.
	if hasTags, listed := a.recheck.hasTags[op.Name]; !listed || hasTags && !op.WithImages {
		return plan.Retry("not deleted, because it has just changed; the operator reads it again")
	}
	return a.client.DeleteRepository(ctx, a.org, op.Name)
}
