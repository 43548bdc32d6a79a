package preview_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	shared    = "quayRobots: [{name: pull, shareWith: {matchLabels: {quay: enabled}}}]\n"
	unshared  = "quayRobots: [{name: pull}]\n"
	lostCopy  = `remove Secret of QuayPullSecret "dev/images" (robot "pull"), losing access`
	unshares  = `change sharing of robot "pull" (quay=enabled to no namespace)`
	rotation  = `change token of robot "pull" (rotation ten minutes later, unless consent returns), losing credential for good`
	mayRotate = `note: if a namespace loses its copy of robot "pull", the operator rotates the token ten minutes later`
)

func pullSecretIn(namespace string) []api.Resource {
	resource := &api.QuayPullSecret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "images"}, Spec: api.QuayPullSecretSpec{Robot: "pull"}}
	resource.Spec.OrganizationRef.Name, resource.Spec.OrganizationRef.Namespace = "acme", "shop"
	return []api.Resource{resource}
}

// withConsumer adds the selected namespace "dev", which has its copy, and the namespace "other".
func (w *world) withConsumer() *world {
	served := pullSecretIn("dev")[0].(*api.QuayPullSecret)
	served.Status.DeliveredRobot = "pull"
	w.cluster.WithObjects(served, pullSecretIn("other")[0],
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev", Labels: map[string]string{"quay": "enabled"}}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "other"}})
	return w
}

func TestAPlanAgainstTheClusterShowsWhoGetsAndLosesACopy(t *testing.T) {
	for name, c := range map[string]struct {
		files []api.Resource
		want  []string
	}{
		"no edit":               {listed(shared), nil},
		"a move":                {attached(shared), nil},
		"a wider selector":      {listed("quayRobots: [{name: pull, shareWith: {}}]"), []string{`change sharing of robot "pull" (quay=enabled to every namespace)`}},
		"a withdrawal":          {listed(unshared), []string{unshares, lostCopy, rotation}},
		"a removed robot":       {listed(""), []string{`remove robot "pull" (loses its access now, and is deleted after 7d), losing access`, lostCopy}},
		"a consumer's own file": {pullSecretIn("dev"), nil},
		"a refused consumer":    {pullSecretIn("other"), []string{"error: NotAllowed"}},
		"one beside the owner":  {slices.Concat(listed(shared), pullSecretIn("other")), []string{"error: NotAllowed"}},
		"a withdrawal in a reference": {listed("mode: Reference\n" + unshared), []string{
			unshares, lostCopy, "note: the resource has mode: Reference, so the operator would change nothing in Quay, and only deliver the Secrets of quayRobots",
		}},
		"a removal that waits": {listed("safeguards: {maxRemovals: 0}"), []string{
			`remove robot "pull" (loses its access now, and is deleted after 7d), losing access, once approved`, lostCopy + ", once approved", `withheld: robot "pull": it waits for approval`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := applied(t, listed(shared)).withConsumer()
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: c.files, Cluster: w.cluster.Build()}))
		})
	}
}

func TestAPlanSaysWhatItCannotKnowAboutCopies(t *testing.T) {
	w := applied(t, listed(shared)).withConsumer()
	noLists := w.cluster.WithInterceptorFuncs(interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		if _, is := list.(*api.QuayPullSecretList); is {
			return errors.New("forbidden")
		}
		return c.List(ctx, list, options...)
	}}).Build()
	both := slices.Concat(listed(shared), pullSecretIn("dev"))

	assert.Equal(t, []string{unshares, mayRotate, "note: the cluster's QuayPullSecrets were not read (forbidden), so those that lose their Secret are not shown"},
		w.linesOf(preview.Request{Resources: listed(unshared), Cluster: noLists}))
	assert.Equal(t, []string{`note: namespace "dev" was not read (no cluster), so it is taken to be selected`}, w.linesOf(preview.Request{Resources: both, Previous: both}))
	assert.Equal(t, []string{lostCopy}, w.linesOf(preview.Request{Resources: listed(shared), Previous: both}))
	assert.Equal(t, []string{unshares, "error: NotAllowed", mayRotate}, w.linesOf(preview.Request{Resources: slices.Concat(listed(unshared), pullSecretIn("dev")), Previous: both}))

	lines := w.linesOf(preview.Request{Resources: pullSecretIn("dev")})
	require.Len(t, lines, 1)
	assert.Contains(t, lines[0], "note: QuayOrganization shop/acme was not read")
	assert.Empty(t, w.quay.Requests(), "a consumer needs no access to Quay")
}

func TestAPlanRefusesTheCopyOfARobotThatWasFound(t *testing.T) {
	central := &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: "central"}, Spec: api.QuayConnectionSpec{NamespaceSelector: &metav1.LabelSelector{}, OrganizationNames: api.NamesAny}}
	org := organization("connectionRef: {name: central}\n" + unshared)
	org.Spec.QuaySecret = nil
	files := slices.Concat([]api.Resource{org, central}, pullSecretIn("shop"))

	assert.Empty(t, applied(t, listed(unshared)).linesOf(preview.Request{Resources: files}))

	w := applied(t, listed(""))
	require.NoError(t, specs.Edit("PUT /organization/acme/robots/pull {}").Apply(w.quay))
	assert.Equal(t, []string{"error: NotAllowed"}, w.linesOf(preview.Request{Resources: files}))
}
