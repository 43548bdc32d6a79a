package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const yardstickInterval = 50 * time.Millisecond

// withYardstick runs work, and meanwhile repeats a fixed task. It returns the task's mean CPU time.
// The speed of a virtual core drifts with the load on its host, so two CPU times compare only in units of that task.
func withYardstick(ctx context.Context, work func() error) (mean time.Duration, err error) {
	ctx, done := context.WithCancel(ctx)
	var group errgroup.Group
	group.Go(func() error {
		defer done()
		return work()
	})
	group.Go(func() error {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		// The task allocates nothing, so that this program's garbage collector does not count.
		var indented bytes.Buffer
		document := []byte("[" + strings.Repeat(`{"name":"web","public":false,"roles":[1,2,3]},`, 300) + "null]")
		for total, rounds := time.Duration(0), time.Duration(1); ; rounds++ {
			indented.Reset()
			took, err := threadCPUOf(func() error { return json.Indent(&indented, document, "", " ") })
			total += took
			if mean = total / rounds; err != nil || sleep(ctx, yardstickInterval) != nil {
				return err
			}
		}
	})
	err = group.Wait()
	return mean, err
}

func threadCPUOf(task func() error) (time.Duration, error) {
	var before, after unix.Timespec
	err := errors.Join(unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before), task(), unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after))
	return time.Duration(after.Nano() - before.Nano()), err
}
