package controller_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// colleague is an admin of the organization, and not the operator's user.
const colleague = "other"

// With QUAY_URL, this runs against that Quay, and leaves to the simulator what it does not offer.
func TestEveryEditByHandIsDealtWithInTheFirstResync(t *testing.T) {
	var registry *rig.Quay
	if os.Getenv("QUAY_URL") != "" {
		var err error
		registry, err = rig.StartQuay(t.Context(), quaytest.Options{})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, registry.Stop(context.WithoutCancel(t.Context()))) })
		require.NoError(t, registry.EnsureUsers(t.Context(), "alice", "bob", "carol"))
	}
	for _, drifting := range specs.Driftings() {
		if registry != nil && drifting.Suits(registry.Config) {
			t.Run("real/"+drifting.Name, func(t *testing.T) { sufferInRealQuay(t, registry, drifting) })
			continue
		}
		t.Run("simulated/"+drifting.Name, func(t *testing.T) {
			inWorld(t, drifting.Quay, func(w *world) {
				culprit := colleague
				if strings.Contains(drifting.Spec, "unmanagedAccess: Remove") {
					culprit = "admin" // The colleague would lose access.
				}
				w.suffer(drifting, orgName, culprit, func(edit specs.Edit) error {
					// Only a superuser may do some things.
					if text := string(edit); strings.Contains(text, "/superuser") || strings.Contains(text, "/quota") || strings.Contains(text, "/syncing") {
						return edit.Apply(w.quay)
					}
					return edit.ApplyAs(w.quay, culprit)
				})
			})
		})
	}
}

func sufferInRealQuay(t *testing.T, registry *rig.Quay, drifting specs.Drifting) {
	w := newWorld(t, quaytest.Options{}).connectTo(registry)
	hand, err := registry.NewHand(t.Context())
	require.NoError(t, err)
	w.suffer(drifting, rig.UniqueName("drift"), "", func(edit specs.Edit) error {
		return edit.Send(
			func(method, path, body string) ([]byte, error) { return hand.Do(t.Context(), method, path, body) },
			func(org, repo, tag string) error { return registry.PushTag(t.Context(), org, repo, tag) })
	})
}

// suffer makes each edit when resyncs have become quiet. Unless culprit is empty, the edits are that user's.
func (w *world) suffer(drifting specs.Drifting, name, culprit string, byHand func(specs.Edit) error) {
	edit := func(text string) {
		for _, edit := range specs.EditsOf(text, name) {
			require.NoError(w, byHand(edit), edit)
		}
	}
	// resync goes on at once where the operator reads again, because it doubts a reply.
	resync := func() {
		for range 2 {
			result, err := w.operator.Organizations.Reconcile(w.Context(), request(namespace, name))
			if require.NoError(w, err); result.RequeueAfter > time.Minute {
				return
			}
			time.Sleep(result.RequeueAfter)
		}
	}
	shown := func() string {
		status := find[*api.QuayOrganization](w, name).Status
		ready := status.Condition(api.ConditionReady)
		return fmt.Sprint(ready.Reason, ready.Message, status.Unmanaged, status.Warnings, status.Mirrors)
	}

	edit(drifting.Before)
	spec := specs.Organization(name, strings.ReplaceAll(drifting.Spec, "\t", " "))
	w.use(spec)
	if resync(); culprit == colleague {
		require.NoError(w, specs.Edit("PUT /organization/"+name+"/team/owners/members/"+culprit).Apply(w.quay))
		_ = w.quay.AcceptInvitation(name, api.OwnersTeam, culprit) // Most Quays send none.
	}
	for _, drift := range drifting.Drifts {
		for tries, quiet := 0, w.quietResyncs(); w.quietResyncs() == quiet; tries++ {
			require.Less(w, tries, 4, "no resync is quiet before %s: %s", drift.Edits, shown())
			resync()
		}
		before, earlier := shown(), len(w.events())
		edit(drift.Edits)
		w.writes = nil
		resync()

		var repaired, said string
		for _, event := range all[*eventsv1.Event](w.store)[earlier:] {
			if said += event.Note; event.Reason == "DriftRepaired" {
				repaired += event.Note
			}
		}
		said += fmt.Sprint(shown(), w.writes)
		switch {
		case drift.Repaired != "":
			assert.Contains(w, repaired, drift.Repaired, "%s: %s", drift.Edits, said)
			if _, blame, _ := strings.Cut(repaired, "By Quay's log"); culprit != "" {
				assert.Equal(w, !drift.Nameless, strings.Contains(blame, `"`+culprit+`"`), "%s: %s", drift.Edits, repaired)
			}
		case drift.Reported != "":
			assert.NotContains(w, before, drift.Reported, drift.Edits)
			assert.Contains(w, said, drift.Reported, drift.Edits)
		default:
			assert.Contains(w, before, drift.Dropped, drift.Edits)
			assert.NotContains(w, shown(), drift.Dropped, drift.Edits)
		}
	}
	assert.Zero(w, w.metric("hidden_drift_total", ""))
}
