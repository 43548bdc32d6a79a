// Command kubectl-quay exports, plans, audits and validates Quay organizations. It only reads from Quay.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conclusionxforce/quay-config-operator/internal/plugin/cli"
)

// softMemoryLimit has garbage collected early when a large file is read. It stops nothing that needs more.
const softMemoryLimit = 384 << 20

func main() {
	debug.SetMemoryLimit(min(softMemoryLimit, debug.SetMemoryLimit(-1)))
	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running a program of this name, which may be a link to this one.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := cli.Run(ctx, args, cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
	stop()
	os.Exit(code)
}
