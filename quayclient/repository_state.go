package quayclient

import (
	"context"
	"errors"
)

const (
	stateNormal   = "NORMAL"
	stateReadOnly = "READ_ONLY"
	stateMirror   = "MIRROR"
)

// SetRepositoryState sets the state "NORMAL", "READ_ONLY" or "MIRROR". It needs FEATURE_REPO_MIRROR. The first two
// fail with ErrSyncInProgress during a sync, as RetireRepositoryMirror does, but leave the mirror switched as it is.
func (c *Client) SetRepositoryState(ctx context.Context, org, repo, state string) error {
	if state == stateMirror {
		return c.changeState(ctx, org, repo, state)
	}
	mirror, err := c.idleMirror(ctx, org, repo)
	if ignoreNotFound(err) != nil {
		return err
	}
	if hasMirror := err == nil; hasMirror && state == stateNormal {
		if err := c.shutOutWorker(ctx, org, repo, mirror, mirror.Enabled); err != nil {
			return err
		}
	}
	return c.changeState(ctx, org, repo, state)
}

// RetireRepositoryMirror switches a mirror off, since Quay cannot delete one, and sets the state "NORMAL".
//
// A sync ends by deleting every tag that the source lacks, whatever has become of the mirror. So while one may be running,
// the call fails with ErrSyncInProgress and the repository takes no pushes. A later call finishes the job, as it does after
// any other error, which may leave the state "READ_ONLY".
func (c *Client) RetireRepositoryMirror(ctx context.Context, org, repo string) error {
	mirror, err := c.idleMirror(ctx, org, repo)
	if err != nil {
		return err
	}
	if err := c.shutOutWorker(ctx, org, repo, mirror, false); err != nil {
		return err
	}
	return c.changeState(ctx, org, repo, stateNormal)
}

// shutOutWorker switches a mirror that was idle on or off, and succeeds only if no sync is running and none can begin.
//
// Quay's worker first picks the mirrors in the state "MIRROR" that are on or asked to sync, and claims each of them later,
// unless it has had a PUT since. So this ends the picking, voids an earlier pick with a PUT, and looks for a claim that came first.
func (c *Client) shutOutWorker(ctx context.Context, org, repo string, mirror repoMirrorReply, leaveOn bool) error {
	requested := mirror.SyncStatus == syncNow
	if !mirror.Enabled && !requested {
		return nil
	}
	pickedDespiteSwitch := leaveOn || requested
	if pickedDespiteSwitch {
		if err := c.changeState(ctx, org, repo, stateReadOnly); err != nil {
			return err
		}
	}
	if err := c.switchRepositoryMirror(ctx, org, repo, leaveOn); err != nil {
		return err
	}
	_, err := c.idleMirror(ctx, org, repo)
	if pickedDespiteSwitch && errors.Is(err, ErrSyncInProgress) {
		// The sync needs its state back to push.
		if err := c.changeState(ctx, org, repo, stateMirror); err != nil {
			return err
		}
	}
	return err
}

func (c *Client) changeState(ctx context.Context, org, repo, state string) error {
	_, err := fetch[successReply](ctx, c, put(repoRoute+"/changestate", org, repo).withBody(struct {
		State string `json:"state"`
	}{state}))
	return err
}
