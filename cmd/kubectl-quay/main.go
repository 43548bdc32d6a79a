// Command kubectl-quay exports, plans, audits and validates Quay organizations. It only reads from Quay.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/conclusionxforce/quay-config-operator/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := cli.Run(ctx, os.Args[1:], cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv})
	stop()
	os.Exit(code)
}
