package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func (s *space) awaitSecret(name string, check func(*assert.CollectT, *corev1.Secret)) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		secret := &corev1.Secret{}
		require.NoError(c, s.cluster.Client.Get(s.Context(), s.key(name), secret))
		check(c, secret)
	})
}

func TestASecretAndACopyHoldWhatArgoCDNeedsOverARotation(t *testing.T) {
	const (
		label  = "argocd.argoproj.io/secret-type"
		extras = `labels: {` + label + `: repository}, annotations: {note: charts}, data: {url: "$(registry)/$org", username: "$(username)", password: "$(password)"}`
	)
	s := newSpace(t)
	n := s.tenant("edit")
	s.converge(`quayRobots: [{name: pull, ` + shareWithCustomers + `, secret: {name: images, ` + extras + `}}]`)
	n.asks(s, `robot: pull, `+strings.ReplaceAll(extras, "$org", s.name), api.ReasonConverged)

	for _, home := range []*space{s, n.space} {
		before := home.deliveredLogin("images")
		// No resync comes, so only the watch can repair this.
		home.patch(home.storedSecret("images"), `{"metadata": {"labels": {"`+label+`": "cluster", "theirs": "kept"}, "annotations": {"note": null}}}`)
		home.awaitSecret("images", func(c *assert.CollectT, secret *corev1.Secret) {
			assert.Equal(c, []string{"repository", "charts"}, []string{secret.Labels[label], secret.Annotations["note"]})
		})

		s.patch(s.org(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "pull@%s"}}}`, api.RotateAnnotation, home.name))
		home.awaitLogin("images", func(login registryLogin) bool { return login != before })
		data := home.storedSecret("images").Data
		assert.True(t, s.signsIn(registryLogin{Username: string(data["username"]), Password: string(data["password"])}))
		assert.Equal(t, hostOf(s.proxy)+"/"+s.name, string(data["url"]))
	}

	const unknown = `robot: pull, data: {token: "$(token)"}`
	assert.Contains(t, n.asks(s, unknown, api.ReasonInvalidSpec), `spec.data[token]: "$(token)"`)
	status, stdout, stderr := s.plugin(pluginManifest("QuayPullSecret", "images", s.ref()+unknown), "plan", "-f", "-")
	assert.Equal(t, 2, status)
	assert.Contains(t, stdout+stderr, `spec.data[token]: "$(token)"`)

	n.asks(s, `robot: pull`, api.ReasonConverged)
	s.converge(`quayRobots: [{name: pull, ` + shareWithCustomers + `, secret: {name: images}}]`)
	for _, home := range []*space{s, n.space} {
		secret := home.storedSecret("images")
		assert.Len(t, secret.Data, 1)
		assert.NotContains(t, secret.Labels, label)
		assert.NotContains(t, secret.Annotations, "note")
		assert.Equal(t, "kept", secret.Labels["theirs"])
	}
}
