package controller_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// latency is that of each write in an echoing world, both before and after its event.
const latency = 2 * time.Millisecond

// echoing is a running operator whose watches also hear of its own writes, each before its reply.
type echoing struct {
	*running
	// sent counts the requests to the API server by verb and kind, and conflicts those that it refused as outdated.
	sent      map[string]int
	conflicts int
	// stalls, if set, says which writes take half a minute.
	stalls func(call) bool
}

func (w *world) startEchoing() *echoing {
	e := &echoing{running: w.start(), sent: map[string]int{}}
	outside := func(do func()) {
		w.cluster.Unlock()
		defer w.cluster.Lock()
		do()
	}
	w.intercept = func(c call, carryOut func() error) error {
		if !c.isWrite() {
			live := w.liveReads
			err := carryOut()
			if w.liveReads > live {
				e.sent[c.verb+" "+c.kind]++
			}
			return err
		}
		e.sent[c.verb+" "+c.kind]++
		wait := latency
		if e.stalls != nil && e.stalls(c) {
			wait = 30 * time.Second
		}
		outside(func() { time.Sleep(wait) })
		before := w.cachedNow(c.objectID)
		err := carryOut()
		after := w.cachedNow(c.objectID)
		if apierrors.IsConflict(err) {
			e.conflicts++
		}
		outside(func() {
			e.tell(c.kind, before, after)
			time.Sleep(latency)
		})
		return err
	}
	return e
}

func (w *world) cachedNow(id objectID) client.Object {
	if stored := w.objects[id]; stored != nil {
		return asCached(stored)
	}
	return nil
}

func (e *echoing) tell(kind string, before, after client.Object) {
	for _, handler := range e.handlers[kind] {
		switch {
		case before == nil && after != nil:
			handler.OnAdd(after, false)
		case before != nil && after == nil:
			handler.OnDelete(before)
		case before != nil:
			handler.OnUpdate(before, after)
		}
	}
}

// costOf returns the requests to the API server that follow from an action.
func (e *echoing) costOf(action func()) map[string]int {
	e.forgetRequests()
	e.sent, e.conflicts = map[string]int{}, 0
	action()
	letPass(20 * time.Second)
	return maps.Clone(e.sent)
}

func (e *echoing) respecify(spec string) {
	edit(e.running, e.org(), func(org *api.QuayOrganization) {
		org.Generation, org.Spec.Contents = org.Generation+1, specs.Organization(orgName, spec).Spec.Contents
	})
}

func (e *echoing) rotate(robot string) {
	edit(e.running, e.org(), func(org *api.QuayOrganization) { org.Annotations = map[string]string{api.RotateAnnotation: robot} })
}

func TestTheOperatorsOwnWritesStartNoFurtherPass(t *testing.T) {
	run(t, "", func(w *world) {
		const spec = "quayRobots: [{name: ci, secret: {name: ci, serviceAccounts: [%s]}}, {name: cd, secret: {name: cd, serviceAccounts: [builder]}}]"
		e := w.addAccounts("builder").declare("{}").converge().startEchoing()
		for _, step := range []struct {
			name   string
			action func()
			linked []string
		}{
			{"new Secrets and links", func() { e.respecify(fmt.Sprintf(spec, "builder")) }, []string{"ci", "cd"}},
			{"a new token", func() { e.rotate("ci") }, []string{"ci", "cd"}},
			{"a dropped link beside another", func() { e.respecify(fmt.Sprintf(spec, "")) }, []string{"cd"}},
		} {
			sent := e.costOf(step.action)
			passes := w.quay.Requests().Where(func(r quaytest.Request) bool { return r.Path == orgPath+"/prototypes" })
			assert.Len(w, passes, 1, "%s: %v", step.name, sent)
			assert.ElementsMatch(w, step.linked, w.linked("builder"), step.name)
			w.requireDelivered("ci", "ci")
		}
	})
}

func TestASlowWriteHoldsUpNobodyElsesEvents(t *testing.T) {
	run(t, "", func(w *world) {
		e := w.declare(sharedRobot + "quayApplications: [{name: portal, secret: {name: login}}]").converge().startEchoing()
		e.stalls = func(c call) bool { return c.Namespace == "slow" && c.kind == "Secret" }
		e.arrive(w.consumer("slow").drafts(8)...)
		letPass(time.Second)
		var login *corev1.Secret
		// The stalled writes are still under way.
		_ = w.edit(func() {
			assert.Equal(w, 8, e.sent["create Secret"])
			login = w.secret("login")
		})
		for i := range 200 {
			e.arrive(&corev1.Secret{ObjectMeta: named(fmt.Sprint("other", i))})
		}

		edit(e.running, login, func(secret *corev1.Secret) { secret.Data = nil })
		letPass(time.Second)

		_ = w.edit(func() { assert.NotEmpty(w, w.secret("login").Data) })
		letPass(time.Minute)
	})
}
