package converge

import (
	"context"
	"sync"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// recheckLifetime is how long one look at the repositories serves a run of deletions.
const recheckLifetime = 2 * time.Second

// repositoryCheck is the last look at the repositories before some are deleted.
type repositoryCheck struct {
	conn   *connection.Connection
	org    string
	marker plan.Marker

	mu    sync.Mutex
	taken time.Time
	// tagged has an entry for each repository.
	tagged map[string]bool
}

func (c *repositoryCheck) hasTags(ctx context.Context, name string) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.taken) > recheckLifetime {
		var listed []quayclient.Repository
		observed, failure := observe(ctx, c.conn, c.org, func(o *observer) (err error) {
			if listed, err = o.client.ListRepositories(ctx, c.org, quayclient.ListOptions{LastModified: true}); err == nil && len(listed) == 0 {
				// This tells dead credentials from an empty organization, and renews a session.
				_, err = o.client.CurrentUser(ctx)
			}
			return err
		})
		if failure != nil {
			return false, failure
		}
		if marker, _ := observed.Marker(); marker != c.marker {
			return false, problem.Retry("not deleted, because the organization's marker has just changed")
		}
		c.tagged, c.taken = make(map[string]bool, len(listed)), time.Now()
		for _, repo := range listed {
			c.tagged[repo.Name] = repo.HasTags
		}
	}
	// Only live credentials list a repository together with its tags, so finding it there proves them.
	hasTags, listed := c.tagged[name]
	if !listed {
		return false, problem.Retry("not deleted, because it has just changed; the operator reads it again")
	}
	return hasTags, nil
}
