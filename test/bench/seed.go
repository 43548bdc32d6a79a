package main

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// seededOnRequestOnly is onRequestOnly for a trial that seeds a fleet.
var seededOnRequestOnly = trialOptions{flags: onRequestOnly.flags, keepRequests: true}

// original is an organization that the manager has made, as Kubernetes and the simulator saw that happen.
type original struct {
	name, namespaceUID, clientID string
	// stored is the resource as JSON.
	stored string
	writes quaytest.Requests
	// secret is nil through a connection.
	secret *corev1.Secret
}

// makeOriginal needs trialOptions.keepRequests.
func (t *trial) makeOriginal(ctx context.Context, repositories int) (o original, err error) {
	made, err := t.addSized(ctx, 1, repositories)
	if err != nil {
		return o, err
	}
	org, quay := made[0], t.quay.Simulator
	if err := t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(org), org); err != nil {
		return o, err
	}
	namespace := &corev1.Namespace{}
	if err := t.cluster.Client.Get(ctx, client.ObjectKey{Name: org.Namespace}, namespace); err != nil {
		return o, err
	}
	stored, err := json.Marshal(org)
	o = original{name: org.Name, namespaceUID: string(namespace.UID), stored: string(stored)}
	o.clientID, _ = quay.ApplicationCredentials(org.Name, org.Spec.QuayApplications[0].Name)
	o.writes = quay.Requests().For(org.Name).Writes().Where(func(r quaytest.Request) bool { return r.Status < http.StatusMultipleChoices })
	if ref := org.Spec.QuaySecret; err == nil && ref != nil {
		o.secret = &corev1.Secret{}
		err = t.cluster.Client.Get(ctx, client.ObjectKey{Namespace: org.Namespace, Name: ref.Name}, o.secret)
	}
	return o, err
}

// addFleet returns Ready organizations that the manager has just read. With the simulator it seeds them, which is several times faster.
// It needs trialOptions.keepRequests.
func (t *trial) addFleet(ctx context.Context, count, repositories int) ([]*api.QuayOrganization, error) {
	if t.quay.Simulator == nil || t.ownUsers {
		return t.addSized(ctx, count, repositories)
	}
	first, err := t.makeOriginal(ctx, repositories)
	if err != nil {
		return nil, err
	}
	copies, err := t.seed(ctx, count-1, first)
	if err != nil {
		return nil, err
	}
	t.orgs = append(t.orgs, copies...)
	orgs := slices.Clone(t.orgs[len(t.orgs)-count:])
	if err := forEach(ctx, copies, func(ctx context.Context, org *api.QuayOrganization) error {
		return t.cluster.Client.Get(ctx, client.ObjectKeyFromObject(org), org)
	}); err != nil {
		return nil, err
	}
	t.quay.Simulator.SetLatency(0)
	defer t.quay.Simulator.SetLatency(t.latency)
	if err := t.manager.Start(ctx); err != nil {
		return nil, err
	}
	return orgs, t.followResyncs(ctx, orgs, 1, time.Second, &syncHistory{syncs: map[string][]float64{}})
}

// seed stops the manager, and copies the originals in turn, straight into the simulator and the API server's store.
// The copies that it returns hold only what the tracker needs.
func (t *trial) seed(ctx context.Context, count int, originals ...original) ([]*api.QuayOrganization, error) {
	t.manager.Kill()
	copies, originalOf := make([]*api.QuayOrganization, count), map[string]original{}
	for i := range copies {
		name := t.newName()
		copies[i], originalOf[name] = &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name, Generation: 1}}, originals[i%len(originals)]
	}
	var seeded atomic.Int64
	err := forEach(ctx, copies, func(ctx context.Context, org *api.QuayOrganization) error {
		if done := seeded.Add(1); done%1000 == 0 {
			progress("  %d of %d seeded", done, count)
		}
		return t.copyAs(ctx, originalOf[org.Name], org.Name)
	})
	if err != nil {
		return nil, err
	}
	return copies, t.tracker.await(ctx, copies, 0)
}

func (t *trial) copyAs(ctx context.Context, from original, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := t.cluster.Client.Create(ctx, namespace); err != nil {
		return err
	}
	org, err := t.copyInQuay(from, namespace)
	if err != nil {
		return err
	}
	if from.secret != nil {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: from.secret.Name, Finalizers: from.secret.Finalizers}, Data: from.secret.Data}
		if err := t.cluster.Client.Create(ctx, secret); err != nil {
			return err
		}
	}
	return t.cluster.Store(ctx, org)
}

// copyInQuay repeats the original's writes under a namespace's name, and returns the resource that describes the result.
func (t *trial) copyInQuay(from original, namespace *corev1.Namespace) (*api.QuayOrganization, error) {
	quay, name := t.quay.Simulator, namespace.Name
	rename := strings.NewReplacer(from.name, name, from.namespaceUID, string(namespace.UID))
	for _, write := range from.writes {
		if _, err := quay.Do(write.User, write.Method, rename.Replace(write.Path), rename.Replace(write.Body)); err != nil {
			return nil, err
		}
	}
	org := &api.QuayOrganization{}
	if err := json.Unmarshal([]byte(rename.Replace(from.stored)), org); err != nil {
		return nil, err
	}
	tokens := quay.RobotTokens(name)
	for i, robot := range org.Status.Robots {
		org.Status.Robots[i].TokenFingerprint = item.Digest(tokens[robot.Name])
	}
	for i, entry := range org.Status.Inventory {
		if entry.Note == from.clientID {
			org.Status.Inventory[i].Note, _ = quay.ApplicationCredentials(name, org.Spec.QuayApplications[0].Name)
		}
	}
	return org, nil
}
