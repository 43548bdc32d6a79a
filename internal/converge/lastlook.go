package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// markerLifetime is how long one read of the marker serves removals that a revert can undo.
const markerLifetime = 2 * time.Second

// ErrSuperseded stops a reconcile whose resources, or whose organization's owner, have changed since it began.
var ErrSuperseded = errors.New("the resources or the marker have changed since the reconcile began")

// StillWanted fails unless the resources are as the reconcile found them. item is what is about to be destroyed.
type StillWanted func(ctx context.Context, item item.Key) error

// lastLook checks, just before a request that destroys something, that the reasons for it still hold.
// Quay has no conditional delete, so what changes after that look goes unnoticed.
type lastLook struct {
	conn        *connection.Connection
	seen        Observation
	stillWanted StillWanted

	// reading guards markerRead.
	reading    *semaphore.Weighted
	markerRead time.Time
}

func newLastLook(conn *connection.Connection, seen Observation, stillWanted StillWanted) *lastLook {
	return &lastLook{conn: conn, seen: seen, stillWanted: stillWanted, reading: semaphore.NewWeighted(1)}
}

// before returns a context whose writes first take the look for a change. images, if set, is the last read from Quay.
func (l *lastLook) before(ctx context.Context, change *plan.Change, images func(context.Context) error) context.Context {
	return connection.WithLastLook(ctx, func(ctx context.Context) error {
		if err := l.atQuay(ctx, change.Loss.Irreversible() || images != nil, images); err != nil {
			return err
		}
		return l.atCluster(ctx, change.Key)
	})
}

func (l *lastLook) atCluster(ctx context.Context, item item.Key) error {
	if err := l.stillWanted(ctx, item); err != nil {
		return fmt.Errorf("%w: %s", ErrSuperseded, err.Error())
	}
	return nil
}

func (l *lastLook) atQuay(ctx context.Context, irreversible bool, images func(context.Context) error) error {
	if err := l.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.reading.Release(1)
	if !irreversible && time.Since(l.markerRead) < markerLifetime {
		return nil
	}
	ctx = withAccount(ctx, l.seen.declared)
	defer budget.Of(ctx).Clear()
	ours := false
	_, err := observeAs(ctx, l.conn, l.seen.Observed.Self, l.seen.Observed.Config, l.seen.Union.Desired.Name, func(o *observer) error {
		marker, proven := l.seen.claim.Proven(o.seen)
		ours = proven && marker == l.seen.Marker
		if !ours || images == nil {
			return nil
		}
		return images(ctx)
	})
	switch {
	case err != nil:
		return Explain(err, l.conn)
	case !ours:
		return ErrSuperseded
	}
	if !irreversible {
		// Otherwise the number of reads would depend on which change came first.
		l.markerRead = time.Now()
	}
	return nil
}

var errJustChanged = problem.Retry("left as it is, because it has just changed; the operator reads it again")

// noNewImages is for a repository that is about to be deleted as empty, or handed to a mirror.
func (l *lastLook) noNewImages(change *plan.Change) func(context.Context) error {
	return func(ctx context.Context) error {
		seen := l.seen.Observed.Repositories[change.Key.Root().Name]
		now, err := l.conn.Client.ImagesIn(ctx, l.seen.Union.Desired.Name, seen.Repository)
		if errors.Is(err, quayclient.ErrNotFound) || now.LastPush > seen.LastPush || now.Any() && change.Verb == item.Remove {
			return errJustChanged
		} else if err != nil {
			// A session that has ended gets an empty list. The proof renews it, and the look is then taken again.
			return cmp.Or(l.conn.Client.Prove(ctx), err)
		}
		return nil
	}
}

// organizationIsEmpty takes a list that has lost a repository for one that Quay gave to dead credentials.
func (l *lastLook) organizationIsEmpty(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, listingTime, errListingTime)
	defer cancel()
	listed, err := l.conn.Client.ListRepositories(ctx, l.seen.Union.Desired.Name, quayclient.ListOptions{LastModified: true})
	if err != nil {
		return err
	}
	repositories := make([]*model.Repository, len(listed))
	for i, repo := range listed {
		repositories[i] = &model.Repository{Repository: repo}
	}
	if images := removal.ImagesIn(repositories); images != nil {
		return images
	} else if len(listed) != len(l.seen.Observed.Repositories) {
		return errJustChanged
	}
	return nil
}
