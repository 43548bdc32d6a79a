package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// readCABundles returns a function that joins the files as they are at the time of the call.
func readCABundles(paths []string) func() []byte {
	complaints := &rate.Sometimes{Interval: time.Minute}
	return func() (joined []byte) {
		for _, path := range paths {
			// OpenShift injects its bundle some time after the pod starts, and other clusters never do.
			bundle, err := os.ReadFile(path)
			if len(bundle) > 0 && !bytes.Contains(bundle, []byte("-----BEGIN CERTIFICATE-----")) {
				err = fmt.Errorf("%s holds no PEM certificate", path)
			}
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				complaints.Do(func() { log.Log.Error(err, "--ca-bundle cannot be read, so its CAs are not trusted") })
			}
			if len(joined) > 0 && len(bundle) > 0 {
				joined = append(joined, '\n')
			}
			joined = append(joined, bundle...)
		}
		return joined
	}
}
