package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
)

// shareWithCustomers selects the namespaces that customer and tenant return.
const shareWithCustomers = `shareWith: {matchLabels: {quay: $org}}`

// asks has the tenant ask an owner for a robot, and returns the message that comes with this reason.
func (n tenant) asks(owner *space, fields, reason string) string {
	n.Helper()
	return n.gets(n.quayPullSecret("images"), owner.ref()+fields, reason)
}

func TestACopyPullsInAnotherNamespaceUntilConsentIsWithdrawn(t *testing.T) {
	s := newSpace(t)
	n := s.tenant("edit")
	n.asks(s, `robot: pull, serviceAccounts: ["*"]`, api.ReasonOrganizationMissing)
	s.converge(`quayRobots: [{name: ci, secret: {name: push}}, {name: pull, ` + shareWithCustomers + `}],
		quayRepositories: [{name: base, perms: [{name: ci, type: robot, role: write}, {name: pull, type: robot}]}]`)
	pushed := s.push(s.deliveredLogin("push"), "base")

	first := n.deliveredLogin("images")
	assert.True(t, s.pulls(first, pushed))
	n.createAccount("later", "theirs")
	n.awaitLinks("later", "theirs", "images")

	s.patch(s.org(), fmt.Sprintf(`{"metadata": {"annotations": {%q: "pull"}}}`, api.RotateAnnotation))
	second := n.awaitLogin("images", func(login registryLogin) bool { return login != first })
	assert.True(t, s.pulls(second, pushed))
	require.NoError(t, n.user.Delete(t.Context(), n.storedSecret("images")))
	assert.Equal(t, second, n.deliveredLogin("images"))

	n.asks(s, `robot: pull, serviceAccounts: ["*"], scoped: true`, api.ReasonConverged)
	var config struct{ Auths map[string]registryLogin }
	require.NoError(t, json.Unmarshal(n.storedSecret("images").Data[corev1.DockerConfigJsonKey], &config))
	assert.Equal(t, map[string]registryLogin{strings.TrimPrefix(s.proxy.URL, "http://") + "/" + s.name: second}, config.Auths)

	n.setQuayLabel("")
	await(s, n.quayPullSecret("images"), api.ReasonNotAllowed)
	assert.Empty(t, n.secretNames())
	n.awaitLinks("later", "theirs")
	s.eventually(func(c *assert.CollectT) { assert.NotEmpty(c, s.events(status.ReasonConsentWithdrawn)) })
	assert.Contains(t, s.events(status.ReasonConsentWithdrawn)[0], n.name)
	require.Equal(t, []string{n.name}, await(s, s.org(), api.ReasonConverged).Status.Robots[1].WithdrawnFrom)
	assert.True(t, s.pulls(second, pushed), "for ten more minutes")
	s.eventually(func(c *assert.CollectT) {
		assert.Empty(c, await(s, n.quayPullSecret("images"), api.ReasonNotAllowed).Status.DeliveredRobot)
	})
	due := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/status/robots/1/rotateAt", "value": "2020-01-01T00:00:00Z"}]`))
	require.NoError(t, s.cluster.Client.Status().Patch(t.Context(), s.org(), due))
	s.resync(api.ReasonConverged)
	assert.False(t, s.pulls(second, pushed))

	n.setQuayLabel(s.name)
	n.awaitLinks("later", "theirs", "images")
	s.patch(s.org(), `{"spec": {"deletionPolicy": "Delete"}}`)
	s.remove(s.org())
	assert.Empty(t, n.secretNames(), "the copy goes before the organization's resource does")
	n.awaitLinks("later", "theirs")
}

func TestATenantGetsNoTokenWithoutItsOwnersConsent(t *testing.T) {
	s := newSpace(t)
	n, ctx := s.tenant("edit"), t.Context()
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	refused := func(robot string) string {
		t.Helper()
		message := n.asks(s, "robot: "+robot, api.ReasonNotAllowed)
		assert.Empty(t, n.secretNames())
		return strings.ReplaceAll(message, robot, "ROBOT")
	}

	// It asks, and claims the robot with a consent of its own, before the owner has declared anything.
	require.NoError(t, n.submit(n.user, n.quayRobot("private"), s.ref()+`shareWith: {}`))
	n.asks(s, "robot: private", api.ReasonOrganizationMissing)
	s.converge(guestsAllowed + `quayRobots: [{name: private}, {name: shared, ` + shareWithCustomers + `}, {name: elite, shareWith: {matchLabels: {tier: gold}}}]`)
	assert.Equal(t, refused("private"), refused("absent"), "a refusal does not tell whether the robot exists")
	assert.Equal(t, refused("elite"), refused("other+shared"))

	// Labels count only on the namespace, which it cannot edit, and neither can it write status or turn to another organization.
	refused("elite")
	const gold = `{"metadata": {"labels": {"tier": "gold"}}}`
	assert.True(t, apierrors.IsForbidden(n.user.Patch(ctx, n.ownNamespace(), merge(gold))))
	assert.True(t, apierrors.IsForbidden(n.user.Status().Patch(ctx, n.quayPullSecret("images"), merge(`{"status": {"deliveredRobot": "elite"}}`))))
	require.NoError(t, n.user.Patch(ctx, n.quayPullSecret("images"), merge(gold)))
	require.ErrorContains(t, n.submit(n.user, n.quayPullSecret("images"), n.ref()+"robot: elite"), "organizationRef cannot change")
	refused("private")

	// A copy that it may have does not carry over to another robot, by an edit or by making the resource anew.
	n.asks(s, "robot: shared", api.ReasonConverged)
	refused("private")
	n.asks(s, "robot: shared", api.ReasonConverged)
	n.deletes(n.quayPullSecret("images"))
	refused("private")

	// Someone else's Secret is neither overwritten nor deleted.
	require.NoError(t, n.user.Create(ctx, named(n.space, "images", &corev1.Secret{StringData: map[string]string{"username": "theirs"}})))
	theirs := n.storedSecret("images")
	n.asks(s, "robot: shared", api.ReasonConflict)
	n.asks(s, "robot: private", api.ReasonNotAllowed)
	assert.Equal(t, theirs, n.storedSecret("images"))

	assert.Empty(t, s.events(status.ReasonConsentWithdrawn))
	s.requireIdle()
	n.asks(s, "robot: shared", api.ReasonConflict)
	require.NoError(t, n.user.Delete(ctx, theirs))
	assert.Equal(t, s.name+"+shared", n.deliveredLogin("images").Username)
	await(s, n.quayPullSecret("images"), api.ReasonConverged)
	n.remove(n.ownNamespace())
}

func TestATenantCannotCopyTheTokenOfARobotThatItDidNotCreate(t *testing.T) {
	s := newSpace(t)
	s.offer(``)
	n := s.tenant("edit")
	n.gets(n.org(), s.through(), api.ReasonConverged)
	got(s.quay.Client.CreateRobot(t.Context(), n.name, "scanner", "", nil))(s)
	n.gets(n.org(), s.through()+`quayRobots: [{name: own}, {name: scanner}]`, api.ReasonConverged)

	n.isRefused(n.quayPullSecret("loot"), n.ref()+`robot: scanner`, "spec.robot", "Adoption")
	n.gets(n.org(), s.through()+`quayRobots: [{name: own}, {name: scanner, shareWith: {}}]`, api.ReasonConverged)
	n.asks(n.space, "robot: own", api.ReasonConverged)

	await(s, n.quayPullSecret("loot"), api.ReasonNotAllowed)
	assert.Equal(t, []string{"images"}, n.secretNames())
}
