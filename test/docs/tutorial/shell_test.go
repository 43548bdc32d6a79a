package tutorial

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience ends a command that hangs. It allows for the first compilation of crane.
const patience = 10 * time.Minute

// shell is the reader's terminal. The working directory and the exported variables last from one run to the next.
type shell struct {
	// state is a script that restores both.
	state string
	dir   string
	env   []string
}

func newShell(t *testing.T, dir string, env ...string) *shell {
	s := &shell{state: filepath.Join(t.TempDir(), "state"), dir: dir, env: append(os.Environ(), env...)}
	require.NoError(t, os.WriteFile(s.state, nil, 0o600))
	return s
}

// run runs commands until one fails, and returns all that they printed.
func (s *shell) run(ctx context.Context, commands string) (string, error) {
	const prologue = `source "$0"; trap '{ export -p; printf "cd %q\n" "$PWD"; } > "$0"' EXIT; set -euo pipefail` + "\n"
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", prologue+commands, s.state)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// shows reports whether output has the lines of a sample. Column widths do not matter, and "..." stands for any text within a line.
func shows(output, sample string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(sample)), `\.\.\.`, ".*")
	return regexp.MustCompile(`(?m)^` + pattern + `$`).MatchString(squeeze(output))
}

func squeeze(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func TestTheShellKeepsItsStateAndStopsAtAFailure(t *testing.T) {
	sh := newShell(t, t.TempDir())
	_, err := sh.run(t.Context(), "mkdir work; cd work; export GREETING='a b'")
	require.NoError(t, err)

	output, err := sh.run(t.Context(), `echo "$GREETING in ${PWD##*/}"`+"\nfalse | cat\necho too far")

	require.Error(t, err)
	assert.Equal(t, "a b in work\n", output)
}

func TestASampleMatchesOnlyTheOutputThatItShows(t *testing.T) {
	const output = "created\nNAME   READY   AGE\nacme   True    5s\n"
	assert.True(t, shows(output, "NAME READY AGE\nacme True ...\n"))
	assert.False(t, shows(output, "NAME READY AGE\nacme False ...\n"))
	assert.False(t, shows(output, "NAME READY\n"))
	assert.False(t, shows(output, "created...True 5s\n"))
}
