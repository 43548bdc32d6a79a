package plan

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/ptr"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// Quay shows neither the start time that a mirror was given nor who asked for a sync, so the inventory notes what was sent.

// startTime returns the time to send with a mirror, or zero if Quay has been given it already. record follows the
// operation that sends it. repo is empty for the organization's mirror.
func (p *planner) startTime(repo string, want api.Timestamp, isNew bool) (start time.Time, record action.Op) {
	key := item.Scope(item.KindStartTime, repo)
	start, _ = want.Parse()
	note := start.UTC().Format(time.RFC3339)
	if want == "" || !p.declare(key) || !isNew && p.Inventory.Items[key].Sent == note {
		return time.Time{}, action.NoRequest
	}
	return start, action.Note(func(o *action.Outcome) { o.Inventory.SetSent(key, note) })
}

// syncRequest plans one sync for each value of the sync annotation.
func (p *planner) syncRequest(repo string, want api.MirrorSettings, running bool, sync action.Op) {
	key, mirror, request := item.Scope(item.KindSyncRequest, repo), item.Scope(api.KindMirror, repo), p.Desired.SyncRequests[repo]
	if request == "" {
		return
	}
	p.declare(key)
	switch {
	case p.Inventory.Items[key].Sent == request:
	case !p.Inventory.Has(mirror):
		// A request that is older than the record, as on a restored resource, has been dealt with.
		p.Intent.SetSent(key, request)
	case !ptr.Deref(want.Enabled, true):
		p.warn(key, "it waits until the mirror is enabled")
	case running:
		p.warn(key, waitsForSync)
	default:
		change := action.Change{Verb: item.Add, Key: key, Detail: "asked for by the annotation", Stage: action.StageLast, Needs: []item.Key{mirror}, Sent: &request, Routine: true}
		p.change(change, func(ctx context.Context, run *action.Run) error {
			err := sync.Then(action.MirrorIs(repo, syncNow))(ctx, run)
			if errors.Is(err, quayclient.ErrSyncInProgress) {
				run.Update(func(o *action.Outcome) { o.Warnings = append(o.Warnings, item.Finding{Key: key, Detail: waitsForSync}) })
				return action.ErrKept
			}
			return err
		})
	}
}

// freeMirror asks for a sync, which is the only way to end one that Quay has given up on. Quay starts no other by itself.
func (p *planner) freeMirror(repo string) {
	change := action.Change{
		Verb: item.Add, Key: item.Scope(item.KindSyncRequest, repo), Detail: "the last one never ended", Stage: action.StageLast,
		Needs: []item.Key{item.Scope(api.KindMirror, repo)}, Routine: true,
	}
	p.change(change, action.Call1((*quay).SyncRepositoryMirror, repo).Then(action.MirrorIs(repo, syncNow)))
}

const waitsForSync = "it waits until the sync that is running has ended"
