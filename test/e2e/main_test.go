// Package e2e tests the operator from outside: as its own process, under its own RBAC,
// on a real API server, and against the simulator or the Quay at QUAY_URL.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// The tests share these, and keep apart by unique names. A test that stops the manager,
// or needs other flags or CRDs, starts a cluster of its own with Binary: managerBinary.
var (
	cluster       *rig.Cluster
	manager       *rig.Manager
	quay          *rig.Quay
	managerBinary string
)

func TestMain(m *testing.M) {
	if err := runSuite(m); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func runSuite(m *testing.M) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// No resync comes unasked, so that request counts are exact. Tests use the reconcile annotation.
	stack, err := rig.Start(ctx, rig.StackOptions{Manager: rig.ManagerOptions{Flags: []string{"--resync-period=24h"}}})
	if err != nil {
		return err
	}
	// Stop also fails the suite after a panic, a data race or a request that RBAC denied.
	defer func() { err = errors.Join(err, stack.Stop()) }()
	cluster, manager, quay = stack.Cluster, stack.Manager, stack.Quay
	if managerBinary, err = cluster.ManagerBinary(ctx); err != nil {
		return err
	}

	stopWatching, err := leaks.watch(ctx, cluster)
	if err != nil {
		return err
	}
	defer func() {
		stopWatching()
		err = errors.Join(err, leaks.readManager(ctx, manager), leaks.verdict())
	}()

	// Beside the tests, so that Ctrl-C still cleans up in Quay.
	exitCode := make(chan int, 1)
	go func() { exitCode <- m.Run() }()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case code := <-exitCode:
		if code != 0 {
			return keepManagerLog()
		}
		return nil
	}
}

// keepManagerLog saves the log from the cluster's end, and returns an error that says where.
func keepManagerLog() error {
	kept := filepath.Join(os.TempDir(), rig.UniqueName("quay-operator-e2e")+".log")
	if err := os.Link(manager.LogPath, kept); err != nil {
		return err
	}
	return fmt.Errorf("tests failed; the manager's log is in %s", kept)
}
