// Bench measures the manager, as a process of its own on a real control plane, against its targets.
// Run it with `make bench`; docs/performance.md has the method. It reads /proc, so it needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// scenario measures some rows of the report.
type scenario struct {
	name string
	run  func(*bench, context.Context) error
}

var scenarios = []scenario{
	{"plugin", (*bench).plugin},
	{"commands", (*bench).commands},
	{"requests", (*bench).countRequests},
	{"idle", (*bench).idle},
	{"repositories", (*bench).growRepositories},
	{"edits", (*bench).edits},
	{"rotation", (*bench).rotation},
	{"ratelimit", (*bench).rateLimit},
	{"handover", (*bench).handover},
	{"failover", (*bench).failover},
	{"hanging", (*bench).hangingHosts},
	{"rollouts", (*bench).largeRollouts},
	{"baseline", (*bench).changedBaseline},
	{"denial", (*bench).denial},
	{"churn", (*bench).churn},
	{"copies", (*bench).copies},
	{"replies", (*bench).wastefulReplies},
	{"quaycpu", (*bench).quayCPU},
	// Last, since they leave many RoleBindings, large Secrets and a whole fleet in the cluster.
	{"bindings", (*bench).bindings},
	{"fleet", (*bench).fleet},
	{"overload", (*bench).overload},
	{"large", (*bench).large},
}

// bench is what the scenarios share.
type bench struct {
	settings
	cluster *rig.Cluster
	// kubeconfig is the manager's.
	kubeconfig string
	tracker    *tracker
	report     report

	hasUnrelatedSecrets bool
}

func main() {
	s, err := parseSettings(os.Args[1:], os.Getenv)
	if err == nil {
		err = run(s)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(s settings) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("--timeout=%s has passed", s.timeout))
	defer cancel()

	b := &bench{settings: s}
	if b.report.machine, err = describeMachine(); err != nil {
		return err
	}
	progress("Starting a control plane, and building the manager")
	if b.cluster, err = rig.StartCluster(ctx, rig.ClusterOptions{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	if err := b.prepare(ctx); err != nil {
		return err
	}

	var failures []error
	for _, scenario := range s.scenarios {
		load, err := loadAverage()
		if err == nil {
			progress("Scenario %s, at a load average of %.2f", scenario.name, load)
			start := time.Now()
			err = scenario.run(b, ctx)
			b.report.loads = append(b.report.loads, fmt.Sprintf("%s %.2f, %.0f s", scenario.name, load, time.Since(start).Seconds()))
		}
		if err != nil {
			progress("Scenario %s did not finish: %v", scenario.name, err)
			failures = append(failures, fmt.Errorf("%s: %w", scenario.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	fmt.Print("\n", b.report.markdown())
	if s.chart != "" && len(b.report.requests) > 0 && len(b.report.rollout.samples) > 0 {
		failures = append(failures, os.WriteFile(s.chart, b.report.svg(), 0o644))
	}
	if missed := b.report.missed(); missed > 0 {
		failures = append(failures, fmt.Errorf("targets missed: %d", missed))
	}
	return errors.Join(failures...)
}

func (b *bench) prepare(ctx context.Context) (err error) {
	if _, err := b.cluster.ManagerBinary(ctx); err != nil {
		return err
	}
	// The service account's name gives its rights. Without its group, the rig's audit log, which costs CPU, stays empty.
	if b.kubeconfig, err = b.cluster.UserKubeconfig("system:serviceaccount:" + rig.OperatorNamespace + ":" + rig.OperatorServiceAccount); err != nil {
		return err
	}
	b.tracker, err = startTracker(ctx, b.cluster)
	return err
}

var started = time.Now()

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%5.0f s  %s\n", time.Since(started).Seconds(), fmt.Sprintf(format, args...))
}
