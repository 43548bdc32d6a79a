package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const (
	wastefulResources = 20
	// wastefulMemoryTarget is half of the shipped limit, in MiB.
	wastefulMemoryTarget = 256
	headStart            = 12 * time.Second
	// wastefulTime outlasts the slowest reply, and several retries of the others.
	wastefulTime = 50 * time.Second
)

// wastefulReplies has the hosts of converged organizations turn wasteful, while a large organization
// rolls out on a good one.
func (b *bench) wastefulReplies(ctx context.Context) error {
	return b.trial(ctx, trialOptions{}, func(t *trial) error {
		var wasting atomic.Pointer[time.Time]
		wasteful := make([]*api.QuayOrganization, wastefulResources)
		for i := range wasteful {
			org, stop, err := t.draftWasteful(ctx, wastes[i%len(wastes)], &wasting, i < len(wastes))
			if err != nil {
				return err
			}
			defer stop()
			wasteful[i] = org
		}
		if _, err := t.converge(ctx, wasteful...); err != nil {
			return err
		}
		good, err := t.draft(ctx, 1, t.repositories)
		if err != nil {
			return err
		}
		wasting.Store(new(time.Now()))
		// A new process reads every profile again, and has a peak of its own.
		if err := t.manager.Restart(ctx); err != nil {
			return err
		}
		if err := t.create(ctx, good...); err != nil {
			return err
		}
		return t.watchWaste(ctx, good[0], wasteful)
	})
}

// draftWasteful returns an organization, in a namespace of its own, on a simulator that has one way to waste memory.
func (t *trial) draftWasteful(ctx context.Context, way waste, wasting *atomic.Pointer[time.Time], http2 bool) (_ *api.QuayOrganization, stop func(), _ error) {
	name := t.newName()
	quay, spoil := quaytest.New(quaytest.Options{DisableLog: true}), http.NewServeMux()
	spoil.Handle("/", quay)
	for pattern, handler := range way.routes(name) {
		spoil.Handle(pattern, handler)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if since := wasting.Load(); since == nil {
			quay.ServeHTTP(w, r)
		} else if way.first || sleep(r.Context(), headStart-time.Since(*since)) == nil {
			spoil.ServeHTTP(w, r)
		}
	}))
	// The operator drops these connections on purpose.
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	stop = func() {
		wasting.Store(nil)
		server.CloseClientConnections()
		server.Close()
	}
	org := &api.QuayOrganization{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name},
		Spec:       api.QuayOrganizationSpec{QuaySecret: &api.LocalReference{Name: "quay"}, UnmanagedAccess: api.UnmanagedRemove},
	}
	t.orgs = append(t.orgs, org)
	if err := t.cluster.CreateNamespace(ctx, name, nil); err != nil {
		return nil, stop, err
	}
	credentials := map[string]string{"quayHost": server.URL, "quayToken": quay.AdminToken(), "quayValidateCerts": "false"}
	return org, stop, t.cluster.CreateSecret(ctx, client.ObjectKey{Namespace: name, Name: "quay"}, credentials)
}

// watchWaste waits until the good organization is Ready and the others have failed, and reports.
func (t *trial) watchWaste(ctx context.Context, good *api.QuayOrganization, wasteful []*api.QuayOrganization) error {
	ready := func(org *api.QuayOrganization) api.Condition {
		status := t.tracker.status(org)
		return status.Condition(api.ConditionReady)
	}
	unfailed := func(org *api.QuayOrganization) bool {
		return ready(org).Status == metav1.ConditionTrue || ready(org).Reason == api.ReasonProgressing
	}
	start, failures := time.Now(), map[string]bool{}
	var took time.Duration
	for took == 0 || time.Since(start) < wastefulTime || slices.ContainsFunc(wasteful, unfailed) && time.Since(start) < 4*wastefulTime {
		if _, err := usageOf(t.manager.PID()); err != nil {
			return fmt.Errorf("the manager has ended: %w", err)
		}
		if now := ready(good); now.Status == metav1.ConditionFalse && now.Reason != api.ReasonProgressing {
			failures[now.Message] = true
		} else if took == 0 && t.tracker.ready(good) {
			took = time.Since(start)
		}
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
	unexplained := 0
	for i, org := range wasteful {
		progress("  %s: %s", wastes[i%len(wastes)].name, ready(org).Message)
		// A reply that fits is decoded, and then refused for what it lacks.
		if says := ready(org).Message; unfailed(org) || !strings.Contains(says, "the limit of") && !strings.Contains(says, "doubtful reply") {
			unexplained++
		}
	}
	for message := range failures {
		progress("  the good organization: %s", message)
	}
	cost, err := t.read(ctx)
	if err != nil {
		return err
	}
	t.report.add(
		atMost(fmt.Sprintf("Peak resident memory beside %d resources with wasteful hosts", len(wasteful)), cost.peak, wastefulMemoryTarget, "%.0f MiB"),
		atMost("Those of them that do not fail, naming a limit or a faulty reply", float64(unexplained), 0, "%.0f"),
		atMost(fmt.Sprintf("Failures of an organization of %d repositories that rolls out meanwhile", t.repositories), float64(len(failures)), 0, "%.0f").
			noting("Ready in %.0f s", took.Seconds()),
	)
	return nil
}
