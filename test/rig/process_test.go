package rig

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The kernel closes the pipe in the same way when the parent is killed.
func TestChildrenDieWithTheLeash(t *testing.T) {
	dir := t.TempDir()
	leash, err := newLeash(dir)
	require.NoError(t, err)
	shell, err := exec.LookPath("sh")
	require.NoError(t, err)
	started := filepath.Join(dir, "started")
	child, err := leash.start(shell, []string{"-c", `: >"$0"; exec sleep 60`, started}, nil, filepath.Join(dir, "log"))
	require.NoError(t, err)
	require.NoError(t, child.await(t.Context(), func(context.Context) error {
		_, err := os.Stat(started)
		return err
	}))

	require.NoError(t, leash.release())
	<-child.exited
	assert.EqualError(t, child.exitErr, "signal: killed")
}
