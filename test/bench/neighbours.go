package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// The scenarios here measure how long a well-behaved organization's change takes beside demanding neighbours.

// changes is how many a median is taken over. They are within an organization's allowance, so none is paced.
const changes = 11

// timeChanges edits an organization several times, with a pause after each, and returns the sorted times until it was Ready.
// It stops early once one of the given rollouts has ended, since later changes would have it easier.
func (t *trial) timeChanges(ctx context.Context, org *api.QuayOrganization, pause time.Duration, rollouts ...*api.QuayOrganization) ([]time.Duration, error) {
	var times []time.Duration
	for range changes {
		start := time.Now()
		if err := t.edit(ctx, org, func() { org.Spec.QuayRepositories[0].Description = new(rig.UniqueName("change")) }); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
		if err := sleep(ctx, pause); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(rollouts, t.tracker.ready) {
			break
		}
	}
	slices.Sort(times)
	return times, nil
}

// bystanders adds well-behaved organizations, and times the changes of one more on the idle operator.
func (t *trial) bystanders(ctx context.Context, count int) (orgs []*api.QuayOrganization, idle []time.Duration, err error) {
	if orgs, err = t.add(ctx, count+1); err != nil {
		return nil, nil, err
	}
	idle, err = t.timeChanges(ctx, orgs[0], 100*time.Millisecond)
	return orgs[1:], idle, err
}

func slowdownBeside(neighbours string, busy, idle []time.Duration) row {
	median, alone := busy[len(busy)/2].Seconds(), idle[len(idle)/2].Seconds()
	return atMost("A change beside "+neighbours+", over its idle time", median/alone, 3, "%.2f×").
		noting("%.2f s over %.2f s; the slowest of %d took %.2f s", median, alone, len(busy), slices.Max(busy).Seconds())
}

func (b *bench) largeRollouts(ctx context.Context) error {
	const organizations, repositories = 8, 300
	return b.trial(ctx, onRequestOnly, func(t *trial) error {
		bystanders, idle, err := t.bystanders(ctx, 1)
		if err != nil {
			return err
		}
		large, err := t.draft(ctx, organizations, repositories)
		if err != nil {
			return err
		}
		start := time.Now()
		if err := t.create(ctx, large...); err != nil {
			return err
		}
		// The changes are spread over about the first half of the rollout, in which a repository takes four requests.
		busy, err := t.timeChanges(ctx, bystanders[0], floor(organizations*repositories*4, t.latency, t.concurrency)/(2*changes), large...)
		if err != nil {
			return err
		}
		if err := t.tracker.await(ctx, large, 0); err != nil {
			return err
		}
		t.report.add(
			slowdownBeside(fmt.Sprintf("%d rollouts of %d repositories", organizations, repositories), busy, idle),
			observed("Those rollouts, until all were Ready", "%.0f s", time.Since(start).Seconds()),
		)
		return nil
	})
}

func (b *bench) hangingHosts(ctx context.Context) error {
	return b.trial(ctx, onRequestOnly, func(t *trial) (err error) {
		bystanders, idle, err := t.bystanders(ctx, 2)
		if err != nil {
			return err
		}
		for i, variant := range []struct {
			name  string
			ports int
		}{{"one name", 1}, {"a name each", b.organizations}} {
			progress("  %d resources on hanging hosts under %s", b.organizations, variant.name)
			err := t.withHangingResources(ctx, variant.ports, func() error {
				busy, err := t.timeChanges(ctx, bystanders[i], 100*time.Millisecond)
				if err == nil {
					t.report.add(slowdownBeside(fmt.Sprintf("%d resources of one namespace on hanging hosts, under %s", b.organizations, variant.name), busy, idle))
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withHangingResources fills a namespace with organizations, each on a path of its own at one of some ports that never
// answer. It calls measure as soon as the last one has been created.
func (t *trial) withHangingResources(ctx context.Context, ports int, measure func() error) (err error) {
	hosts, reached := make([]string, ports), new(atomic.Bool)
	listening, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for i := range hosts {
		if hosts[i], err = hang(listening, reached); err != nil {
			return err
		}
	}
	namespace, c := rig.UniqueName("hanging"), t.cluster.Client
	if err := t.cluster.CreateNamespace(ctx, namespace, nil); err != nil {
		return err
	}
	// Never having reached a Quay, they have no finalizers.
	defer func() {
		err = errors.Join(err, c.DeleteAllOf(ctx, &api.QuayOrganization{}, client.InNamespace(namespace)), c.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(namespace)))
	}()
	var secrets, orgs []client.Object
	for i := range t.organizations {
		name := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(namespace, "-", i)}
		secrets = append(secrets, &corev1.Secret{ObjectMeta: name, StringData: map[string]string{"quayHost": fmt.Sprint(hosts[i%ports], "/", i), "quayToken": "unused"}})
		orgs = append(orgs, &api.QuayOrganization{ObjectMeta: name, Spec: api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: name.Name}}})
	}
	if err := forEach(ctx, append(secrets, orgs...), func(ctx context.Context, object client.Object) error { return c.Create(ctx, object) }); err != nil {
		return err
	}
	if err := measure(); err != nil || reached.Load() {
		return err
	}
	return errors.New("the manager never came to a hanging host")
}

// hang listens on a port of this machine, and answers nothing until the context ends.
func hang(ctx context.Context, reached *atomic.Bool) (address string, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			reached.Store(true)
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			go func() { _, _ = io.Copy(io.Discard, conn) }()
		}
	}()
	return listener.Addr().String(), nil
}
