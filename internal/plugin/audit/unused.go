package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Disuse is what one organization has not used for a period.
type Disuse struct {
	Organization string   `json:"organization"`
	Unused       []Unused `json:"unused"`
	// Doubts say what Quay cannot tell.
	Doubts []string `json:"doubts"`
}

// Unused is a robot or a repository.
type Unused struct {
	Type api.ItemKind `json:"type"`
	Name string       `json:"name"`
	// LastUsed is a robot's last sign-in, or the time of a repository's newest tag. It is zero if Quay shows none.
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

// FindUnused lists the robots that have not signed in, and the repositories that have had no push, since a time.
// What was created since then is not unused.
func FindUnused(ctx context.Context, client *quayclient.Client, org string, observed *model.Observed, since time.Time) (Disuse, error) {
	found := Disuse{Organization: org, Unused: []Unused{}, Doubts: []string{}}
	found.addRobots(observed, since)

	names := slices.Sorted(maps.Keys(observed.Repositories))
	histories, reader := make([]history, len(names)), historyReader{client, org, observed, since}
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(observe.Parallelism)
	for i, name := range names {
		running.Go(func() (err error) {
			histories[i], err = reader.read(ctx, observed.Repositories[name])
			return err
		})
	}
	if err := running.Wait(); err != nil {
		return found, err
	}
	found.addRepositories(names, histories)
	return found, nil
}

func (d *Disuse) addRobots(observed *model.Observed, since time.Time) {
	if !observed.Config.Features["USER_LAST_ACCESSED"] && len(observed.Robots) > 0 {
		d.Doubts = append(d.Doubts, "cannot tell which robots are unused, because this Quay does not record sign-ins (FEATURE_USER_LAST_ACCESSED)")
		return
	}
	for _, name := range slices.Sorted(maps.Keys(observed.Robots)) {
		if robot := observed.Robots[name]; robot.Created.Before(since) && robot.LastAccessed.Before(since) {
			d.Unused = append(d.Unused, Unused{api.KindRobot, api.RobotUsername(d.Organization, name), robot.LastAccessed})
		}
	}
}

func (d *Disuse) addRepositories(names []string, histories []history) {
	byTagsAlone := 0
	for i, name := range names {
		switch h := histories[i]; {
		case h.used:
		case h.hasGap && h.lastTagged.IsZero():
			d.Doubts = append(d.Doubts, fmt.Sprintf("cannot tell whether repository %q is unused or new: it has no tag, and Quay's log does not settle it", name))
		default:
			d.Unused = append(d.Unused, Unused{api.KindRepository, name, h.lastTagged})
			if h.hasGap {
				byTagsAlone++
			}
		}
	}
	if byTagsAlone > 0 {
		d.Doubts = append(d.Doubts, fmt.Sprintf("Quay's log may not cover the period, so a push whose tag is gone would not show in %d of the listed repositories", byTagsAlone))
	}
}

// history is what Quay shows of a repository's pushes.
type history struct {
	lastTagged time.Time
	// used is set by a push in the period, or by the repository's creation.
	used bool
	// hasGap is set if one of those could have gone unseen.
	hasGap bool
}

type historyReader struct {
	client   *quayclient.Client
	org      string
	observed *model.Observed
	since    time.Time
}

// read asks the live tags, the time machine and the log in turn, and stops at the first sign of use.
func (r historyReader) read(ctx context.Context, repo *model.Repository) (h history, err error) {
	if repo.HasTags {
		h.lastTagged = time.Unix(repo.LastPush, 0).UTC()
	}
	routable := quayclient.RoutableRepository(repo.Name)
	if h.lastTagged.Before(r.since) && routable {
		if h.lastTagged, err = r.client.LastTagged(ctx, r.org, repo.Name); err != nil {
			return h, err
		}
	}
	h.used, h.hasGap = !h.lastTagged.Before(r.since), !routable
	if h.used || h.hasGap {
		return h, nil
	}
	err = r.askLog(ctx, repo, &h)
	if errors.Is(err, quayclient.ErrNoRoute) {
		h.hasGap, err = true, nil
	}
	return h, err
}

const (
	day = 24 * time.Hour
	// anyZone widens a range, since Quay counts whole days in a time zone that it does not tell.
	anyZone = 14 * time.Hour
	// ageSearch is how far before the period the log is searched for a sign that a repository existed.
	ageSearch = 365 * day
)

func (r historyReader) askLog(ctx context.Context, repo *model.Repository, h *history) (err error) {
	until := time.Now()
	if !h.lastTagged.IsZero() {
		// A later push would be in the time machine.
		if until = until.Add(-time.Duration(r.observed.TagExpirationSeconds) * time.Second); until.Before(r.since) {
			return nil
		}
	}
	h.hasGap = r.observed.Config.Features["ACTION_LOG_ROTATION"]
	h.used, err = r.logShows(ctx, repo.Name, r.since.Add(-anyZone), until.Add(anyZone), func(counts map[string]int64) bool {
		h.hasGap = h.hasGap || len(counts) == quayclient.TopLogKinds
		return counts["push_repo"]+counts["create_repo"] > 0
	})
	if err != nil || h.used || h.hasGap || !h.lastTagged.IsZero() {
		return err
	}
	// Quay tells no repository's age. It logs neither a push by digest nor one that fails, and both can create a repository.
	old, err := r.logShows(ctx, repo.Name, r.since.Add(-ageSearch), r.since.Add(-anyZone-day), func(counts map[string]int64) bool { return len(counts) > 0 })
	h.hasGap = !old || repo.Bytes > 0
	return err
}

// logShows goes back through the days of a range until a repository's counts show something.
func (r historyReader) logShows(ctx context.Context, repo string, from, until time.Time, shows func(counts map[string]int64) bool) (bool, error) {
	if !r.observed.Config.Features["AGGREGATED_LOG_COUNT_RETRIEVAL"] {
		return false, quayclient.ErrNoRoute
	}
	start := from.UTC().Truncate(day)
	for last := until.UTC(); !last.Before(start); last = last.Add(-quayclient.CountedDays * day) {
		first := slices.MaxFunc([]time.Time{start, last.Add(day - quayclient.CountedDays*day)}, time.Time.Compare)
		if counts, err := r.client.CountRepositoryLogEntries(ctx, r.org, repo, first, last); err != nil || shows(counts) {
			return err == nil, err
		}
	}
	return false, nil
}
