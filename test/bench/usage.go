package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"

	"github.com/prometheus/procfs"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const mebibyte = 1 << 20

// usage is what a process has taken of the machine.
type usage struct {
	// cpu is in seconds, user and system together.
	cpu float64
	// resident and peak are in MiB, and include the pages of the program itself.
	resident, peak float64
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return usage{cpu: stat.CPUTime(), resident: float64(status.VmRSS) / mebibyte, peak: float64(status.VmHWM) / mebibyte}, errors.Join(statErr, statusErr)
}

// traffic is what a manager has sent, by its own metrics.
type traffic struct {
	requests, quayWrites, kubernetesWrites float64
	// waited is the seconds that all requests to Quay took.
	waited float64
	// resyncs counts readings of an organization.
	resyncs float64
	// quietResyncs and fullResyncs count the periodic ones, by the manager's own word.
	quietResyncs, fullResyncs float64
	// userReads counts GET /user/.
	userReads float64
}

func trafficOf(metrics rig.Metrics) (traffic, error) {
	const quay, kubernetes = "quay_operator_quay_requests_total", "rest_client_requests_total"
	// A metric that was renamed must not pass for a count of zero.
	if metrics.Families[quay] == nil || metrics.Families[kubernetes] == nil {
		return traffic{}, fmt.Errorf("the manager lacks the metric %s or %s", quay, kubernetes)
	}
	sum := func(name string, labels map[string]string) float64 {
		total, _ := metrics.Sum(name, labels)
		return total
	}
	reads := map[string]string{"method": http.MethodGet}
	t := traffic{
		requests: sum(quay, nil), quayWrites: sum(quay, nil) - sum(quay, reads),
		kubernetesWrites: sum(kubernetes, nil) - sum(kubernetes, reads),
		resyncs:          sum(quay, map[string]string{"method": http.MethodGet, "route": "/api/v1/organization/{org}"}),
		userReads:        sum(quay, map[string]string{"route": "/api/v1/user/"}),
		quietResyncs:     sum("quay_operator_resyncs_total", map[string]string{"read": "quiet"}),
		fullResyncs:      sum("quay_operator_resyncs_total", map[string]string{"read": "full"}),
	}
	for _, series := range metrics.Families["quay_operator_quay_request_duration_seconds"].GetMetric() {
		t.waited += series.GetHistogram().GetSampleSum()
	}
	return t, nil
}

// reading is a manager's totals, or what they grew by.
type reading struct {
	usage
	traffic
	// added is how far the peak lies above the memory of the manager when it had no organization, in MiB.
	added float64
}

func (r reading) since(start reading) reading {
	return reading{
		usage: usage{cpu: r.cpu - start.cpu, resident: r.resident, peak: r.peak}, added: r.added,
		traffic: traffic{
			requests: r.requests - start.requests, quayWrites: r.quayWrites - start.quayWrites,
			kubernetesWrites: r.kubernetesWrites - start.kubernetesWrites, waited: r.waited - start.waited, resyncs: r.resyncs - start.resyncs,
			quietResyncs: r.quietResyncs - start.quietResyncs, fullResyncs: r.fullResyncs - start.fullResyncs, userReads: r.userReads - start.userReads,
		},
	}
}

func (t *trial) read(ctx context.Context) (r reading, err error) {
	metrics, err := t.manager.Metrics(ctx)
	if err != nil {
		return r, err
	}
	if r.traffic, err = trafficOf(metrics); err != nil {
		return r, err
	}
	r.usage, err = usageOf(t.manager.PID())
	r.added = r.peak - t.empty.resident
	return r, err
}

// costOf returns what the manager spends while work runs.
func (t *trial) costOf(ctx context.Context, work func() error) (reading, error) {
	before, err := t.read(ctx)
	if err != nil {
		return reading{}, err
	}
	if err := work(); err != nil {
		return reading{}, err
	}
	after, err := t.read(ctx)
	return after.since(before), err
}

func describeMachine() (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	cpus, err := proc.CPUInfo()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d cores (%s), %s/%s, %s", runtime.NumCPU(), cpus[0].ModelName, runtime.GOOS, runtime.GOARCH, runtime.Version()), nil
}

func loadAverage() (float64, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	load, err := proc.LoadAvg()
	if err != nil {
		return 0, err
	}
	return load.Load1, nil
}
