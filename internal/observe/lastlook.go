package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// ErrSuperseded is the error of a change that is not made, because the resources or the organization's owner have changed since it was planned.
var ErrSuperseded = errors.New("the resources or the marker have changed since the reconcile began")

// ErrMarkerChanged ends a whole plan.
var ErrMarkerChanged = fmt.Errorf("%w: the marker is no longer this resource's", ErrSuperseded)

// lastLook checks, just before a request that cannot be undone, that Quay still shows the reasons for it.
// Quay has no conditional delete, so what changes after that look goes unnoticed.
type lastLook struct {
	conn *connection.Connection
	seen Observation
}

// LastLook fails unless Quay still shows the reasons for a change that was planned from this observation.
func (o Observation) LastLook(ctx context.Context, conn *connection.Connection, change *action.Change) error {
	look := lastLook{conn, o}
	if change.SparesImages {
		return look.atQuay(ctx, look.noNewImages(change))
	}
	return look.atQuay(ctx, nil)
}

// LastLookAtDeletion is LastLook for deleting the organization.
func (o Observation) LastLookAtDeletion(ctx context.Context, conn *connection.Connection, deletion *plan.Deletion) error {
	look := lastLook{conn, o}
	if deletion.Policy != api.DeletionDelete {
		return look.atQuay(ctx, look.organizationIsEmpty)
	}
	return look.atQuay(ctx, nil)
}

// atQuay reads the marker, and then images if that is set.
func (l lastLook) atQuay(ctx context.Context, images func(context.Context) error) error {
	ctx = WithAccount(ctx, l.seen.Declared)
	defer budget.Of(ctx).Clear()
	ours := false
	_, err := observeAs(ctx, l.conn, l.seen.Observed.Self, l.seen.Observed.Config, l.seen.Union.Desired.Name, func(o *observer) error {
		marker, proven := l.seen.Claim.Proven(o.seen)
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
		return ErrMarkerChanged
	default:
		return nil
	}
}

var errJustChanged = problem.Retry("left as it is, because it has just changed; the operator reads it again")

// noNewImages is for a repository that is about to be deleted as empty, or handed to a mirror.
func (l lastLook) noNewImages(change *action.Change) func(context.Context) error {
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
func (l lastLook) organizationIsEmpty(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, ListingTime, errListingTime)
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
