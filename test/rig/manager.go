package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
)

// ManagerOptions says how to run the manager. The zero value is a plain manager.
type ManagerOptions struct {
	// Flags come after the rig's own (kubeconfig, probes and plain HTTP metrics on free ports), and so win.
	Flags []string
	// Env holds further variables, as NAME=value.
	Env []string
	// Binary defaults to Cluster.ManagerBinary.
	Binary string
	// Kubeconfig defaults to one for the operator's service account.
	Kubeconfig string
}

// Manager is the operator, running as a process of its own.
type Manager struct {
	// MetricsAddress and ProbeAddress are host:port, and stay the same across restarts.
	MetricsAddress, ProbeAddress string
	// LogPath is the file that holds the output of all its runs.
	LogPath string

	cluster *Cluster
	options ManagerOptions
	running atomic.Pointer[process]
}

// ManagerBinary returns the program that MANAGER_BINARY names, or else builds cmd/manager, once for this cluster.
func (c *Cluster) ManagerBinary(ctx context.Context) (string, error) {
	if prebuilt := os.Getenv("MANAGER_BINARY"); prebuilt != "" {
		return prebuilt, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.managerBinary == "" {
		binary := filepath.Join(c.Dir, "manager")
		// Leaving out the debug information halves the time to link.
		build := exec.CommandContext(ctx, "go", "build", "-race="+strconv.FormatBool(raceDetector), "-ldflags=-w", "-o", binary, "./cmd/manager")
		build.Dir = Path()
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building the manager: %w\n%s", err, output)
		}
		c.managerBinary = binary
	}
	return c.managerBinary, nil
}

// StartManager runs the operator and waits until it is ready. Every manager watches
// the whole cluster, so two of them need --leader-elect or a cluster each.
func (c *Cluster) StartManager(ctx context.Context, options ManagerOptions) (_ *Manager, err error) {
	if options.Binary == "" {
		if options.Binary, err = c.ManagerBinary(ctx); err != nil {
			return nil, err
		}
	}
	if options.Kubeconfig == "" {
		if options.Kubeconfig, err = c.ServiceAccountKubeconfig(ctx, OperatorNamespace, OperatorServiceAccount); err != nil {
			return nil, err
		}
	}
	log, err := os.CreateTemp(c.Dir, "manager-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	m := &Manager{LogPath: log.Name(), cluster: c, options: options}
	if m.MetricsAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	if m.ProbeAddress, err = FreeAddress(); err != nil {
		return nil, err
	}
	if err := m.Start(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

// Start runs the manager again after Stop or Kill, with further flags for this run, and waits until it is ready.
func (m *Manager) Start(ctx context.Context, flags ...string) error {
	if m.running.Load() != nil {
		return errors.New("the manager is already running")
	}
	args := slices.Concat([]string{
		"--kubeconfig=" + m.options.Kubeconfig,
		"--health-probe-bind-address=" + m.ProbeAddress,
		"--metrics-bind-address=" + m.MetricsAddress,
		"--metrics-secure=false",
		"--leader-election-namespace=" + OperatorNamespace,
	}, m.options.Flags, flags)
	p, err := m.cluster.leash.start(m.options.Binary, args, m.options.Env, m.LogPath)
	if err != nil {
		return err
	}
	err = p.await(ctx, func(ctx context.Context) error {
		_, err := get(ctx, "http://"+m.ProbeAddress+"/readyz")
		return err
	})
	if err != nil {
		p.kill()
		return fmt.Errorf("starting the manager: %w\n%s", err, logTail(m.LogPath))
	}
	m.running.Store(p)
	return nil
}

// Stop ends the manager as the kubelet would, and returns an error unless it exits with status 0.
// It does nothing after an earlier Stop or Kill.
func (m *Manager) Stop() error {
	if p := m.running.Swap(nil); p != nil {
		if err := p.stop(); err != nil {
			return fmt.Errorf("stopping the manager: %w\n%s", err, logTail(m.LogPath))
		}
	}
	return nil
}

// Kill ends the manager at once, as a crash would.
func (m *Manager) Kill() {
	if p := m.running.Swap(nil); p != nil {
		p.kill()
	}
}

// Restart is Kill and then Start.
func (m *Manager) Restart(ctx context.Context, flags ...string) error {
	m.Kill()
	return m.Start(ctx, flags...)
}

// PID returns the manager's process id, or 0 after Stop or Kill.
func (m *Manager) PID() int {
	if p := m.running.Load(); p != nil {
		return p.cmd.Process.Pid
	}
	return 0
}

// Log returns all that the manager has written, across restarts.
func (m *Manager) Log() (string, error) {
	log, err := os.ReadFile(m.LogPath)
	return string(log), err
}

// crashReport matches the start of a panic, recovered or not, or of a race report.
var crashReport = regexp.MustCompile(`(?m)^(?:panic: |fatal error: |WARNING: DATA RACE|.*Observed a panic)`)

// Check returns an error if the manager has logged a panic or a data race, or the API server has denied it anything.
func (m *Manager) Check() error {
	log, err := m.Log()
	if err != nil {
		return err
	}
	var faults []error
	if at := crashReport.FindStringIndex(log); at != nil {
		faults = append(faults, fmt.Errorf("the manager logged a panic or a data race:\n%.8000s", log[at[0]:]))
	}
	requests, err := m.cluster.OperatorRequests()
	if err != nil {
		return errors.Join(append(faults, err)...)
	}
	reported := map[string]bool{}
	for _, request := range requests {
		if right := request.Verb + " " + request.Resource + "/" + request.Subresource; request.Denied && !reported[right] {
			reported[right] = true
			faults = append(faults, fmt.Errorf("the operator's RBAC does not allow %s", request))
		}
	}
	return errors.Join(faults...)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return send(request)
}

func send(request *http.Request) ([]byte, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s", request.Method, request.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}
