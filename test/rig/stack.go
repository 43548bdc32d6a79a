package rig

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const cleanUpTimeout = 5 * time.Minute

// StackOptions configures the parts of a Stack.
type StackOptions struct {
	Manager   ManagerOptions
	Simulator quaytest.Options
	// Progress, if set, is told what Start is about to wait for.
	Progress func(step string)
}

// Stack is a Quay, a cluster, and a manager that runs in it.
type Stack struct {
	Quay    *Quay
	Cluster *Cluster
	Manager *Manager
}

// Start starts a Stack. After an error nothing is left running.
func Start(ctx context.Context, options StackOptions) (_ *Stack, err error) {
	progress := options.Progress
	if progress == nil {
		progress = func(string) {}
	}
	s := &Stack{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Stop())
		}
	}()

	if s.Quay, err = StartQuay(ctx, options.Simulator); err != nil {
		return nil, err
	}
	progress(fmt.Sprintf("Using %s, as user %s", s.Quay, s.Quay.Username))
	progress("Starting etcd, kube-apiserver and kube-controller-manager, with the operator's CRDs and RBAC")
	if s.Cluster, err = StartCluster(ctx, ClusterOptions{}); err != nil {
		return nil, err
	}
	progress("Building the operator and starting it under its own service account")
	if s.Manager, err = s.Cluster.StartManager(ctx, options.Manager); err != nil {
		return nil, err
	}
	return s, nil
}

// Stop ends everything and cleans up in Quay. Its error includes that of Manager.Check.
func (s *Stack) Stop() error {
	var errs []error
	if s.Manager != nil {
		errs = append(errs, s.Manager.Stop(), s.Manager.Check())
	}
	if s.Quay != nil {
		ctx, cancel := context.WithTimeout(context.Background(), cleanUpTimeout)
		defer cancel()
		errs = append(errs, s.Quay.Stop(ctx))
	}
	if s.Cluster != nil {
		errs = append(errs, s.Cluster.Stop())
	}
	return errors.Join(errs...)
}
