package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// startTimeout and stopTimeout are generous, for a machine that is busy compiling.
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
	pollInterval = 50 * time.Millisecond
)

// Path returns the absolute path of a file in the repository.
func Path(elem ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(thisFile), "..", ".."}, elem...)...)
}

// FreeAddress returns a loopback address on which nothing listens. Its port lies below those that the kernel hands out,
// since any connection could take one of those before the server has started.
func FreeAddress() (_ string, err error) {
	const first, count, tries = 12000, 20000, 100
	for range tries {
		var listener net.Listener
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+rand.IntN(count))); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", err
}

// leash keeps children from outliving this process. It works through a script,
// because envtest does not let its caller set process attributes.
type leash struct {
	dir  string
	pipe *os.File
}

func newLeash(dir string) (*leash, error) {
	path := filepath.Join(dir, "leash")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, fmt.Errorf("making the pipe %s: %w", path, err)
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &leash{dir: dir, pipe: pipe}, nil
}

// tie returns a path that runs program on the leash. It must be started in a process group of its own.
func (l *leash) tie(program string) (string, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(l.dir, "run-")
	if err != nil {
		return "", err
	}
	link := filepath.Join(dir, filepath.Base(program))
	if err := os.Symlink(program, link); err != nil {
		return "", err
	}
	return link + ".leashed", os.Symlink(Path("test", "rig", "leash.sh"), link+".leashed")
}

// release kills whatever still runs on the leash.
func (l *leash) release() error { return l.pipe.Close() }

// process is a running child whose output goes to a file.
type process struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error // set before exited is closed
}

func (l *leash) start(program string, args, env []string, logPath string) (*process, error) {
	tied, err := l.tie(program)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p := &process{cmd: exec.Command(tied, args...), exited: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.exitErr = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// stop asks the process to end, and returns an error unless it exits with status 0.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only when it has already ended
	select {
	case <-p.exited:
		return p.exitErr
	case <-time.After(stopTimeout):
		p.kill()
		return fmt.Errorf("still running %s after SIGTERM", stopTimeout)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only when it has already ended
	<-p.exited
}

// await polls until ready returns nil, and gives up when the process ends.
func (p *process) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("it ended with %s", p.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

// logTail returns the end of a log file, for an error message.
func logTail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-80):], "\n")
}
