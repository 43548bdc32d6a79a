package main

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// teamRepositories is the number of repositories in the team organization, on which every scenario builds.
const teamRepositories = 20

// trial is a fresh manager and a fresh Quay, with the organizations that were made for them.
type trial struct {
	*bench
	quay        *rig.Quay
	manager     *rig.Manager
	credentials map[string]string
	prefix      string
	named       int
	orgs        []*api.QuayOrganization
	// throughConnection has further organizations use the connection, which is nil until one does.
	throughConnection bool
	connection        *api.QuayConnection
	// empty is the manager before its first organization.
	empty usage
}

type trialOptions struct {
	flags []string
	// simulated uses the simulator, whatever QUAY_URL says.
	simulated bool
	// rateLimit and rateBurst are the simulator's.
	rateLimit float64
	rateBurst int
	// keepRequests has the simulator remember each request.
	keepRequests bool
}

// trial runs measure, and leaves no organization behind for the next manager.
func (b *bench) trial(ctx context.Context, options trialOptions, measure func(*trial) error) (err error) {
	t := &trial{bench: b, prefix: rig.UniqueName("bench"), throughConnection: b.connected}
	start := rig.StartQuay
	if options.simulated {
		start = rig.StartSimulator
	}
	if t.quay, err = start(ctx, quaytest.Options{Latency: b.latency, RateLimit: options.rateLimit, RateBurst: options.rateBurst, DisableLog: !options.keepRequests}); err != nil {
		return err
	}
	defer func() {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
		defer cancel()
		err = errors.Join(err, t.quay.Stop(cleanup))
		if ctx.Err() == nil {
			err = errors.Join(err, t.removeAll(ctx))
		}
	}()
	if err := t.quay.EnsureUsers(ctx, "alice", "bob"); err != nil {
		return err
	}

	// A real Quay stays behind the rig's proxy, which knows what to delete afterwards. The simulator is spared its cost.
	t.credentials, b.report.quay = t.quay.Credentials(), t.quay.String()
	if t.quay.Simulator != nil {
		server := t.quay.Simulator.StartTLS()
		defer server.Close()
		t.credentials["quayHost"] = server.URL
		t.credentials["ca.crt"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		b.report.quay = fmt.Sprintf("a SIMULATOR over HTTPS, at %s a request", b.latency)
	}
	return t.withManager(ctx, options.flags, func(manager *rig.Manager) (err error) {
		t.manager = manager
		if t.empty, err = usageOf(manager.PID()); err != nil {
			return err
		}
		return measure(t)
	})
}

func (t *trial) withManager(ctx context.Context, flags []string, use func(*rig.Manager) error) error {
	flags = slices.Concat([]string{"--quay-concurrency=" + strconv.Itoa(t.concurrency)}, t.managerFlags, flags)
	manager, err := t.cluster.StartManager(ctx, rig.ManagerOptions{Kubeconfig: t.kubeconfig, Flags: flags})
	if err != nil {
		return err
	}
	err = use(manager)
	manager.Kill()
	return errors.Join(err, manager.Check())
}

// draft returns team organizations that are yet to be created. Each has a namespace, and a Secret unless it goes through the connection.
func (t *trial) draft(ctx context.Context, count, repositories int) ([]*api.QuayOrganization, error) {
	orgs := make([]*api.QuayOrganization, count)
	for i := range orgs {
		name, org := t.newName(), &api.QuayOrganization{}
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(schematest.TeamOrg, "teamorg", name)), org); err != nil {
			return nil, err
		}
		org.Namespace = name
		orgs[i] = specs.WithRepositories(org, repositories)
		t.orgs = append(t.orgs, orgs[i])
	}
	if t.throughConnection {
		if err := t.useConnection(ctx, orgs); err != nil {
			return nil, err
		}
	}
	return orgs, forEach(ctx, orgs, func(ctx context.Context, org *api.QuayOrganization) error {
		if err := t.cluster.CreateNamespace(ctx, org.Namespace, nil); err != nil || t.throughConnection {
			return err
		}
		credentials := maps.Clone(t.credentials)
		if user := org.Name + "-admin"; t.ownUsers {
			t.quay.Simulator.AddUser(user)
			credentials["quayToken"] = t.quay.Simulator.Token(user)
		}
		return t.cluster.CreateSecret(ctx, client.ObjectKey{Namespace: org.Namespace, Name: org.Spec.QuaySecret.Name}, credentials)
	})
}

// newName returns one for an organization and its namespace. None is the start of another.
func (t *trial) newName() string {
	t.named++
	return fmt.Sprintf("%s-%05d", t.prefix, t.named)
}

func (t *trial) create(ctx context.Context, orgs ...*api.QuayOrganization) error {
	return forEach(ctx, orgs, func(ctx context.Context, org *api.QuayOrganization) error { return t.cluster.Client.Create(ctx, org) })
}

// converge creates organizations, and returns the time until all are Ready.
func (t *trial) converge(ctx context.Context, orgs ...*api.QuayOrganization) (time.Duration, error) {
	start := time.Now()
	if err := t.create(ctx, orgs...); err != nil {
		return 0, err
	}
	err := t.tracker.await(ctx, orgs, 0)
	return time.Since(start), err
}

// add is draft and converge for team organizations.
func (t *trial) add(ctx context.Context, count int) ([]*api.QuayOrganization, error) {
	return t.addSized(ctx, count, teamRepositories)
}

func (t *trial) addSized(ctx context.Context, count, repositories int) ([]*api.QuayOrganization, error) {
	orgs, err := t.draft(ctx, count, repositories)
	if err == nil {
		_, err = t.converge(ctx, orgs...)
	}
	return orgs, err
}

// warmUp has the manager pay what it pays once, such as reading Quay's features, before a measurement.
func (t *trial) warmUp(ctx context.Context) error {
	_, err := t.add(ctx, 1)
	return err
}

// edit changes an organization, and waits until it is Ready again.
func (t *trial) edit(ctx context.Context, org *api.QuayOrganization, change func()) error {
	before := org.DeepCopy()
	change()
	if err := t.cluster.Client.Patch(ctx, org, client.MergeFrom(before)); err != nil {
		return err
	}
	return t.tracker.await(ctx, []*api.QuayOrganization{org}, 0)
}

// resync asks for a reconcile, and waits for it.
func (t *trial) resync(ctx context.Context, org *api.QuayOrganization) error {
	return t.edit(ctx, org, func() { org.Annotations = map[string]string{api.ReconcileAnnotation: rig.UniqueName("now")} })
}

// removeAll also releases the organizations' Secrets, which the next manager would otherwise spend its measured CPU on.
func (t *trial) removeAll(ctx context.Context) error {
	err := errors.Join(t.cluster.DropOrganizations(ctx), forEach(ctx, t.orgs, func(ctx context.Context, org *api.QuayOrganization) error {
		if secret, own := snapshot.Credentials(org, nil); own {
			return t.release(ctx, cluster.Metadata(cluster.SecretKind, secret))
		}
		return nil
	}))
	if err == nil && t.connection != nil {
		err = t.remove(ctx, t.connection)
	}
	return err
}

func (t *trial) remove(ctx context.Context, resource api.Resource) error {
	if err := t.release(ctx, resource); err != nil {
		return err
	}
	return client.IgnoreNotFound(t.cluster.Client.Delete(ctx, resource))
}

func (t *trial) release(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(t.cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
}

// forEach works on a few items at a time, as a GitOps tool would.
func forEach[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(2)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
