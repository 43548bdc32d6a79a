package controller_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	chartExtras = `labels: {type: repository}, annotations: {note: charts}, data: {url: "$(registry)/acme", login: "$(username):$(password)"}`
	chartRobot  = "quayRobots: [{name: pull, secret: {name: images, " + chartExtras + "}}]\n"
)

// extrasOf returns all in a Secret that is not the operator's own, as labels, annotations and data would write it.
func extrasOf(secret *corev1.Secret) api.SecretExtras {
	extras := api.SecretExtras{Labels: maps.Clone(secret.Labels), Annotations: maps.Clone(secret.Annotations), Data: map[string]string{}}
	for _, marks := range []map[string]string{extras.Labels, extras.Annotations} {
		maps.DeleteFunc(marks, func(key, _ string) bool { return strings.HasPrefix(key, api.Group+"/") })
	}
	for key, value := range secret.Data {
		extras.Data[key] = string(value)
	}
	delete(extras.Data, corev1.DockerConfigJsonKey)
	return extras
}

// requireExtras checks that a Secret has what a spec asks for, with the login that it pulls with, and nothing else.
func (w *world) requireExtras(secret *corev1.Secret, want api.SecretExtras) {
	w.Helper()
	have := extrasOf(secret)
	for _, login := range w.logins(secret) {
		username, password, _ := strings.Cut(login, ":")
		filled := strings.NewReplacer("$(registry)", w.registry(), "$(username)", username, "$(password)", password)
		require.True(w, maps.EqualFunc(want.Data, have.Data, func(template, value string) bool { return filled.Replace(template) == value }), "%v", have.Data)
	}
	require.True(w, maps.Equal(want.Labels, have.Labels) && maps.Equal(want.Annotations, have.Annotations), "%+v", have)
}

// registry returns the name in quayHost.
func (w *world) registry() string {
	return strings.TrimPrefix(string(w.secret("quay").Data["quayHost"]), "https://")
}

func (c consumer) hasChartExtras() {
	c.w.Helper()
	assert.Equal(c.w, api.SecretExtras{
		Labels: map[string]string{"type": "repository"}, Annotations: map[string]string{"note": "charts"},
		Data: map[string]string{"url": registryHost + "/acme", "login": "acme+pull:" + c.w.token("pull")},
	}, extrasOf(c.secret()))
}

func TestASecretsExtrasFollowItsSpec(t *testing.T) {
	listed := func(fields string) string {
		return "quayRobots: [{name: pull, secret: {name: images, " + fields + "}}]\n"
	}
	for name, ask := range map[string]func(w *world, fields string){
		"a listed robot":    func(w *world, fields string) { w.declare(listed(fields)) },
		"an attached robot": func(w *world, fields string) { w.declare("").attach(listed(fields)) },
		"a copy":            func(w *world, fields string) { w.declare(unsharedRobot).owner().asks(fields) },
		"a reference": func(w *world, fields string) {
			if w.org() == nil {
				w.byHand(createByHand, "PUT /organization/acme/robots/pull {}")
			}
			w.declare("mode: Reference\n" + listed(fields))
		},
	} {
		run(t, name, func(w *world) {
			own := w.owner()
			ask(w, "scoped: true, "+chartExtras)
			w.converge()
			own.hasChartExtras()

			edited := own.secret()
			edited.Labels["type"], edited.Data["url"] = "cluster", nil
			delete(edited.Annotations, "note")
			w.put(edited)
			w.byHand("POST /organization/acme/robots/pull/regenerate").converge()
			own.hasChartExtras()

			edited = own.secret()
			edited.Labels["theirs"], edited.Annotations["theirs"] = "label", "annotation"
			w.put(edited)
			ask(w, `labels: {other: ""}, data: {script: "$$(date) $$ $(username)"}`)
			w.converge()
			assert.Equal(w, api.SecretExtras{
				Labels: map[string]string{"theirs": "label", "other": ""}, Annotations: map[string]string{"theirs": "annotation"},
				Data: map[string]string{"script": "$(date) $$ acme+pull"},
			}, extrasOf(own.secret()))
		})
	}
}

func TestExtrasFollowARotationWithoutAValidSpec(t *testing.T) {
	const regenerate = "POST /organization/acme/robots/pull/regenerate"
	run(t, "a Secret whose removal waits, even an immutable one", func(w *world) {
		w.declare("safeguards: {maxRemovals: 0}\n" + chartRobot).converge()
		frozen := w.secret(copyName)
		frozen.Immutable = new(true)
		w.put(frozen)
		w.declare("safeguards: {maxRemovals: 0}\n" + unsharedRobot).byHand(regenerate).settle().requireReason(api.ReasonApprovalRequired)
		w.owner().hasChartExtras()
	})
	run(t, "a renamed Secret keeps its own", func(w *world) {
		w.declare(chartRobot).converge()
		w.declare("quayRobots: [{name: pull, secret: {name: first, labels: {new: one}}}]").byHand(regenerate).settle().requireReason(api.ReasonConflict)
		w.owner().hasChartExtras()
	})
	run(t, "an invalid copy is not created, follows the token, and is withdrawn", func(w *world) {
		const invalid = `data: {token: "$(token)"}`
		dev := w.consumer("dev").asks(invalid)
		w.declare(sharedRobot).converge()
		dev.shows(api.ReasonInvalidSpec).hasNothing()
		assert.Contains(w, dev.ready().Message, `spec.data[token]: "$(token)"`)

		dev.asks(chartExtras).w.converge()
		dev.asks(invalid).w.byHand(regenerate).converge()
		dev.shows(api.ReasonInvalidSpec).hasChartExtras()

		dev.label("no")
		w.settle()
		dev.hasNothing()
	})
}

func TestExtrasReachNoSecretOfAnybodyElse(t *testing.T) {
	run(t, "one that has the name", func(w *world) {
		theirs := w.secret("quay").Data
		w.declare("").attach("quayRobots: [{name: pull, secret: {name: quay, labels: {a: b}, data: {quayHost: elsewhere.test}}}]").settle()
		assert.Equal(w, theirs, w.secret("quay").Data)
		assert.Empty(w, w.secret("quay").Labels)
	})
	run(t, "the robot's own and its copies stay apart", func(w *world) {
		dev := w.consumer("dev").asks(chartExtras)
		w.declare("quayRobots: [{name: pull, shareWith: {}, secret: {name: own, labels: {a: b}}}]").converge()
		dev.hasChartExtras()
		w.requireExtras(w.secret("own"), api.SecretExtras{Labels: map[string]string{"a": "b"}})
	})
}

func TestDataHasTheUserNameOfTheLoginInUse(t *testing.T) {
	run(t, "while it alternates", func(w *world) {
		dev := w.consumer("dev").asks(chartExtras)
		w.declare("quayRobots: [{name: pull, rotateOverlap: 1h, shareWith: {}, secret: {name: own, " + chartExtras + "}}]").converge()
		w.annotate(w.org(), api.RotateAnnotation, "pull").settle()
		for _, secret := range []*corev1.Secret{w.secret("own"), dev.secret()} {
			assert.Equal(w, "acme+pull-twin:"+w.token("pull-twin"), string(secret.Data["login"]))
			w.requireExtras(secret, dev.resource().Spec.SecretExtras)
		}
	})
}
