//go:build cluster

package cluster

import (
	"fmt"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

// deployment always asks the registry, or an image on the node would hide a login that fails.
func deployment(name, account, image string, pullSecrets ...string) string {
	var references []string
	for _, secret := range pullSecrets {
		references = append(references, "{name: "+secret+"}")
	}
	return fmt.Sprintf(`
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      serviceAccountName: %[2]s
      imagePullSecrets: [%[4]s]
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: idle
          image: %[3]s
          imagePullPolicy: Always
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`, name, account, image, strings.Join(references, ", "))
}

// push stores the program idle in the private repository, with a layer that no node has yet.
func (s *site) push() (image string) {
	built, err := layout.ImageIndexFromPath(rig.Path("bin", "cluster", "idle"))
	require.NoError(s, err)
	built, err = built.ImageIndex(s.manifests(built)[0].Digest)
	require.NoError(s, err)
	layer, err := random.Layer(64, types.OCILayer)
	require.NoError(s, err)

	var index v1.ImageIndex = empty.Index
	for _, manifest := range s.manifests(built) {
		idle, err := built.Image(manifest.Digest)
		require.NoError(s, err)
		idle, err = mutate.AppendLayers(idle, layer)
		require.NoError(s, err)
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: idle, Descriptor: v1.Descriptor{Platform: manifest.Platform}})
	}
	robot, err := s.quay.Client.GetRobot(s.ctx, s.name, "ci")
	require.NoError(s, err)
	reference, err := s.quay.PushIndex(s.ctx, authn.Basic{Username: s.name + "+ci", Password: robot.Token}, index, s.name, "web", rig.UniqueName("build"))
	require.NoError(s, err)
	return reference.String()
}

func (s *site) manifests(index v1.ImageIndex) []v1.Descriptor {
	manifest, err := index.IndexManifest()
	require.NoError(s, err)
	return manifest.Manifests
}

// requirePulls runs the image under each of the service accounts.
func (s *site) requirePulls(image string, accounts ...string) {
	s.Helper()
	var manifests strings.Builder
	args := []string{"--for=condition=Available"}
	for _, account := range accounts {
		name := rig.UniqueName(account)
		manifests.WriteString(deployment(name, account, image))
		args = append(args, "deployment/"+name)
	}
	s.apply(manifests.String())
	s.wait(args...)
}

// awaitRefusal requires that the Deployment's pod cannot pull, and that the reason is its login.
func (s *site) awaitRefusal(deployment string) {
	s.Helper()
	var failure string
	s.await("a failed pull of "+deployment, func() bool {
		var events corev1.EventList
		require.NoError(s, s.cluster.Client.List(s.ctx, &events, client.InNamespace(s.name)))
		for _, event := range events.Items {
			if strings.HasPrefix(event.InvolvedObject.Name, deployment+"-") && strings.HasPrefix(event.Message, "Failed to pull image") {
				failure = event.Message
			}
		}
		return failure != ""
	})
	require.Regexp(s, `(?i)unauthorized|authorization failed|invalid username`, failure)
}

func (s *site) createAccount(name string, pullSecrets ...corev1.LocalObjectReference) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name}, ImagePullSecrets: pullSecrets}
	require.NoError(s, s.cluster.Client.Create(s.ctx, account))
}

// login returns the content of a pull Secret.
func (s *site) login(secretName string) string {
	var secret corev1.Secret
	require.NoError(s, s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: s.name, Name: secretName}, &secret))
	return string(secret.Data[corev1.DockerConfigJsonKey])
}

// createAccountWithLogin gives a new account a pull Secret that the operator does not know.
func (s *site) createAccountWithLogin(name, login string) {
	require.NoError(s, s.cluster.Client.Create(s.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name},
		Type:       corev1.SecretTypeDockerConfigJson,
		StringData: map[string]string{corev1.DockerConfigJsonKey: login},
	}))
	s.createAccount(name, corev1.LocalObjectReference{Name: name})
}
