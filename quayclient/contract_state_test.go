package quayclient

import "context"

var (
	readIdleMirror      = exchange{getMirror, "", recorded("mirror-worker", 12)}
	readMirrorOff       = exchange{getMirror, "", recorded("mirror-worker", 29)}
	switchMirrorOff     = exchange{putMirror, `{"is_enabled": false}`, recorded("mirror-worker", 15)}
	readRequestedMirror = exchange{getMirror, "", recorded("mirror-worker", 10)}
)

func stateBecomes(state string) exchange {
	return exchange{"PUT /api/v1/repository/o/app/changestate", `{"state": "` + state + `"}`, recorded("mirror-worker", 16)}
}

func setState(state string) func(context.Context, *Client) (any, error) {
	return func(ctx context.Context, c *Client) (any, error) {
		return nil, c.SetRepositoryState(ctx, "o", "app", state)
	}
}

func retireMirror(ctx context.Context, c *Client) (any, error) {
	return nil, c.RetireRepositoryMirror(ctx, "o", "app")
}

var stateContracts = []contract{
	{name: "SetRepositoryState", call: setState("MIRROR"), script: []exchange{stateBecomes("MIRROR")}},
	{
		name:   "SetRepositoryState without a mirror",
		call:   setState("NORMAL"),
		script: []exchange{{getMirror, "", recorded("repository-mirror", 3)}, stateBecomes("NORMAL")},
	},
	{name: "SetRepositoryState that takes no pushes", call: setState("READ_ONLY"), script: []exchange{readIdleMirror, stateBecomes("READ_ONLY")}},
	{
		name: "SetRepositoryState leaves a mirror switched on",
		call: setState("NORMAL"),
		script: []exchange{
			readIdleMirror, stateBecomes("READ_ONLY"), {putMirror, `{"is_enabled": true}`, recorded("mirror-worker", 15)}, readIdleMirror, stateBecomes("NORMAL"),
		},
	},
	{name: "RetireRepositoryMirror", call: retireMirror, script: []exchange{readIdleMirror, switchMirrorOff, readMirrorOff, stateBecomes("NORMAL")}},
	{name: "RetireRepositoryMirror that is switched off", call: retireMirror, script: []exchange{readMirrorOff, stateBecomes("NORMAL")}},
	{
		name: "RetireRepositoryMirror that was asked to sync",
		call: retireMirror,
		script: []exchange{
			readRequestedMirror, stateBecomes("READ_ONLY"), switchMirrorOff, {getMirror, "", recorded("mirror-worker", 27)}, stateBecomes("NORMAL"),
		},
	},
	{
		name: "SyncRepositoryMirror frees a mirror that is stuck",
		call: syncRepositoryMirror,
		script: []exchange{
			{getMirror, "", literal(200, `{"sync_status": "SYNCING", "root_rule": {"rule_kind": "tag_glob_csv"},
				"sync_start_date": "1999-01-01T00:00:00Z", "sync_expiration_date": "1999-01-01T12:00:00.177106Z"}`)},
			{"POST /api/v1/repository/o/app/mirror/sync-cancel", "", recorded("mirror-worker", 22)},
			{"POST /api/v1/repository/o/app/mirror/sync-now", "", recorded("mirror-worker", 25)},
		},
	},
}
