package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	copyCount = 500
	// copyName is that of each namespace's QuayPullSecret.
	copyName = "shared-images"
)

// copies shares one robot with many namespaces, and times a rotation from the annotation to the last Secret.
func (b *bench) copies(ctx context.Context) error {
	return b.trial(ctx, onRequestOnly, func(t *trial) (err error) {
		orgs, err := t.draft(ctx, 1, teamRepositories)
		if err != nil {
			return err
		}
		org, labels := orgs[0], map[string]string{"quay": t.prefix}
		robot := &org.Spec.QuayRobots[0]
		robot.ShareWith = &metav1.LabelSelector{MatchLabels: labels}
		if _, err := t.converge(ctx, org); err != nil {
			return err
		}
		consumers := make([]*api.QuayPullSecret, copyCount)
		for i := range consumers {
			consumers[i] = &api.QuayPullSecret{ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprint(org.Name, "-consumer-", i), Name: copyName}}
			consumers[i].Spec.OrganizationRef.Namespace, consumers[i].Spec.OrganizationRef.Name, consumers[i].Spec.Robot = org.Namespace, org.Name, api.ShortRobotName(robot.Name)
		}
		secrets, err := t.watchCopies(ctx)
		if err != nil {
			return err
		}
		defer secrets.Stop()
		defer func() {
			err = errors.Join(err, forEach(ctx, consumers, func(ctx context.Context, consumer *api.QuayPullSecret) error {
				if err := t.cluster.Client.Delete(ctx, consumer); err != nil {
					return client.IgnoreNotFound(err)
				}
				// The next trial's manager would otherwise spend its measured CPU on the finalizer.
				return client.IgnoreNotFound(wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, false, func(ctx context.Context) (bool, error) {
					return false, t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(consumer), consumer)
				}))
			}))
		}()

		arrival, err := t.costOf(ctx, func() error {
			// The API server ends a watch that is not read.
			group, ctx := errgroup.WithContext(ctx)
			group.Go(func() error { return secrets.awaitNewData(ctx) })
			group.Go(func() error {
				return forEach(ctx, consumers, func(ctx context.Context, consumer *api.QuayPullSecret) error {
					return errors.Join(t.cluster.CreateNamespace(ctx, consumer.Namespace, labels), t.cluster.Client.Create(ctx, consumer))
				})
			})
			return group.Wait()
		})
		if err != nil {
			return err
		}
		t.report.add(atMost(fmt.Sprintf("Requests for %d new QuayPullSecrets", copyCount), arrival.requests, 0, "%.0f"))

		var took time.Duration
		rotation, err := t.costOf(ctx, func() error {
			start := time.Now()
			defer func() { took = time.Since(start) }()
			rotate := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, api.RotateAnnotation, consumers[0].Spec.Robot)
			if err := t.cluster.Client.Patch(ctx, org, client.RawPatch(types.MergePatchType, rotate)); err != nil {
				return err
			}
			return secrets.awaitNewData(ctx)
		})
		if err != nil {
			return err
		}
		t.report.add(atMost(fmt.Sprintf("A rotation reaches %d copies", copyCount), took.Seconds(), 10, "%.1f s").noting("%.0f requests, %.1f s of CPU", rotation.requests, rotation.cpu))
		return nil
	})
}

// copyWatch follows the Secrets of the QuayPullSecrets.
type copyWatch struct {
	watch.Interface
	// contents holds what each namespace's Secret last held.
	contents map[string]string
}

func (t *trial) watchCopies(ctx context.Context) (copyWatch, error) {
	watcher, err := client.NewWithWatch(t.cluster.Config, client.Options{Scheme: t.cluster.Client.Scheme()})
	if err != nil {
		return copyWatch{}, err
	}
	// Any version will do as the start, since none of the Secrets exists yet.
	start := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	events, err := watcher.Watch(ctx, &corev1.SecretList{}, start, client.MatchingFields{"metadata.name": copyName})
	return copyWatch{events, map[string]string{}}, err
}

// awaitNewData waits until every namespace's Secret holds something else than before.
func (w copyWatch) awaitNewData(ctx context.Context) error {
	for done := map[string]bool{}; len(done) < copyCount; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-w.ResultChan():
			secret, is := event.Object.(*corev1.Secret)
			if !is {
				return fmt.Errorf("the watch on Secrets ended after %d of %d: %v", len(done), copyCount, event.Object)
			}
			if data := string(secret.Data[corev1.DockerConfigJsonKey]); data != w.contents[secret.Namespace] {
				w.contents[secret.Namespace], done[secret.Namespace] = data, true
			}
		}
	}
	return nil
}
