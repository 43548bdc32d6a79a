package main

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

const (
	rotatedRobots = 100
	// deadTarget is the longest that a Secret may hold a token which Quay has replaced.
	deadTarget = time.Second
)

// rotation replaces the tokens of all robots of an organization with one annotation, at two sizes.
func (b *bench) rotation(ctx context.Context) error {
	sizes := [2]int{rotatedRobots / growth, rotatedRobots}
	var jobs [2]job
	var dead durations
	for i, size := range sizes {
		err := b.trial(ctx, trialOptions{flags: onRequestOnly.flags, simulated: true}, func(t *trial) error {
			org, robots, err := t.addRobots(ctx, size)
			if err != nil {
				return err
			}
			// One small rotation takes too little CPU to measure.
			rounds := rotatedRobots / size
			all, err := t.timed(ctx, func() (err error) {
				for round := 0; round < rounds && err == nil; round++ {
					dead, err = t.rotateAll(ctx, org, robots)
				}
				return err
			})
			jobs[i] = all.meanOf(rounds)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report.add(linearJobs("A rotation", "robots", sizes, jobs)...)
	b.report.add(atMost(fmt.Sprintf("The longest that one of %d Secrets held a dead token", len(dead)), slices.Max(dead).Seconds(), deadTarget.Seconds(), "%.2f s").
		noting("the median was %.2f s", dead.median().Seconds()))
	return nil
}

// rotateAll returns, for each robot, the time from the end of its old token until its Secret changed.
func (t *trial) rotateAll(ctx context.Context, org *api.QuayOrganization, robots []string) (dead durations, err error) {
	var mu sync.Mutex
	replacedAt := map[string]time.Time{}
	noting := t.quay.Simulator.Inject(quaytest.Fault{Method: http.MethodPost, Path: "*/regenerate", Times: quaytest.Always, Before: func(request quaytest.Request) {
		mu.Lock()
		defer mu.Unlock()
		replacedAt[path.Base(path.Dir(request.Path))] = time.Now()
	}})
	defer noting.Remove()
	secrets, err := t.watchSecrets(ctx, org.Namespace)
	if err != nil {
		return nil, err
	}
	defer secrets.Stop()

	var deliveredAt map[string]time.Time
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		deliveredAt, err = secrets.awaitChanges(ctx, len(robots))
		return err
	})
	group.Go(func() error {
		// Ready does not say when a rotation is over, but status answers a reconcile request that came with it.
		now := rig.UniqueName("now")
		return t.edit(ctx, org, func() {
			org.Annotations = map[string]string{api.RotateAnnotation: strings.Join(robots, ",") + "@" + now, api.ReconcileAnnotation: now}
		})
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	mu.Lock()
	defer mu.Unlock()
	for _, robot := range robots {
		if replacedAt[robot].IsZero() {
			return nil, fmt.Errorf("robot %s got no new token", robot)
		}
		dead = append(dead, deliveredAt[robot].Sub(replacedAt[robot]))
	}
	return dead, nil
}

// addRobots adds an organization that has only robots, each with a Secret of its own name.
func (t *trial) addRobots(ctx context.Context, count int) (org *api.QuayOrganization, robots []string, err error) {
	orgs, err := t.draft(ctx, 1, 0)
	if err != nil {
		return nil, nil, err
	}
	org = orgs[0]
	org.Spec.QuayRobots, org.Spec.QuayTeams, org.Spec.QuayDefaultPerms = make([]api.Robot, count), nil, nil
	for i := range org.Spec.QuayRobots {
		robot := &org.Spec.QuayRobots[i]
		robot.Name, robot.Secret = fmt.Sprint("robot", i), &api.PullSecret{}
		robot.Secret.Name, robots = robot.Name, append(robots, robot.Name)
	}
	_, err = t.converge(ctx, org)
	return org, robots, err
}

// secretWatch follows the Secrets of one namespace.
type secretWatch struct {
	watch.Interface
	// logins holds what each Secret held at the start.
	logins map[string]string
}

func (t *trial) watchSecrets(ctx context.Context, namespace string) (secretWatch, error) {
	watcher, err := client.NewWithWatch(t.cluster.Config, client.Options{Scheme: t.cluster.Client.Scheme()})
	if err != nil {
		return secretWatch{}, err
	}
	secrets, logins := &corev1.SecretList{}, map[string]string{}
	if err := watcher.List(ctx, secrets, client.InNamespace(namespace)); err != nil {
		return secretWatch{}, err
	}
	for _, secret := range secrets.Items {
		logins[secret.Name] = string(secret.Data[corev1.DockerConfigJsonKey])
	}
	events, err := watcher.Watch(ctx, &corev1.SecretList{}, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: secrets.ResourceVersion}})
	return secretWatch{events, logins}, err
}

// awaitChanges waits until so many Secrets hold another login, and returns when each first did.
func (w secretWatch) awaitChanges(ctx context.Context, count int) (map[string]time.Time, error) {
	changedAt := map[string]time.Time{}
	for len(changedAt) < count {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case event := <-w.ResultChan():
			secret, is := event.Object.(*corev1.Secret)
			if !is {
				return nil, fmt.Errorf("the watch on Secrets ended after %d of %d: %v", len(changedAt), count, event.Object)
			}
			if changedAt[secret.Name].IsZero() && string(secret.Data[corev1.DockerConfigJsonKey]) != w.logins[secret.Name] {
				changedAt[secret.Name] = time.Now()
			}
		}
	}
	return changedAt, nil
}
