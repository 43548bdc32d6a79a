package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const trackedFile = "organization.yaml"

// gitRepository is the directory of a repository that holds one file, as a team's GitOps repository would.
type gitRepository string

func newGitRepository(ctx context.Context, parent string) (gitRepository, error) {
	dir, err := os.MkdirTemp(parent, "git-")
	if err != nil {
		return "", err
	}
	_, err = gitRepository(dir).run(ctx, "init")
	return gitRepository(dir), err
}

func (g gitRepository) commit(ctx context.Context, content, message string) error {
	if err := os.WriteFile(filepath.Join(string(g), trackedFile), []byte(content), 0o600); err != nil {
		return err
	}
	_, addErr := g.run(ctx, "add", trackedFile)
	_, commitErr := g.run(ctx, "commit", "--message", message)
	return errors.Join(addErr, commitErr)
}

// head returns the file as the last commit has it.
func (g gitRepository) head(ctx context.Context) (string, error) {
	return g.run(ctx, "show", "HEAD:"+trackedFile)
}

// show shows a command and its output.
func (g gitRepository) show(ctx context.Context, args ...string) error {
	showCommand("git", args)
	output, err := g.run(ctx, args...)
	fmt.Print(output)
	return err
}

func (g gitRepository) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=Demo", "-c", "user.email=demo@example.test"}, args...)...)
	cmd.Dir = string(g)
	// The user's own settings could sign commits or run hooks, and GIT_DIR could point at another repository.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return string(output), nil
}
