// Demo shows the operator at work on a local control plane. Run it with `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func main() {
	keep := flag.Bool("keep", false, "leave the sample in place and stay up until Ctrl-C")
	flag.Parse()
	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo did not finish:", err)
		os.Exit(1)
	}
	fmt.Println("\nDone. Nothing is left running.")
}

func run(keep bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// After Ctrl-C, what the interrupted step returned is only noise.
	orInterrupt := func(err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}

	stack, err := rig.Start(ctx, rig.StackOptions{Progress: heading})
	if err != nil {
		return orInterrupt(err)
	}
	defer func() {
		heading("Cleaning up")
		err = errors.Join(err, stack.Stop())
	}()

	t := &tour{Stack: stack}
	steps := []func(context.Context) error{t.apply, t.showQuay, t.repairDrift, t.revertBadCommit}
	if !keep {
		steps = append(steps, t.delete)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return orInterrupt(err)
		}
	}
	if keep {
		t.invite()
		<-ctx.Done()
	}
	return nil
}

func heading(text string) { fmt.Printf("\n==> %s\n", text) }
