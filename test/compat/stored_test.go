package compat

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestBreaksOfWhatIsStoredAreFound(t *testing.T) {
	const objects = `
organization:
  metadata: {name: acme, finalizers: [hold]}
  status:
    conditions: [{type: Ready, status: "True", reason: Converged, message: All is well}]
    ownership: Created
    robots: [{name: ci, tokenFingerprint: f1, rotationRequest: r1}]
    inventory: [{kind: team, names: [devs, ops], source: app/teams}, {kind: password, of: dana, note: f2}]
robot:
  metadata: {name: ci}
  status: {tokenIssuedAt: "2030-01-01T00:00:00Z"}
secret:
  metadata: {name: oauth, uid: u1, labels: {team: a}, annotations: {item: portal}, ownerReferences: [{name: acme, controller: true}]}
  type: Opaque
  data: {clientId: b25l}
account:
  metadata: {name: builder}
  imagePullSecrets: [{name: pull}]`
	tryEdits(t, objects, []edit{
		{"a finalizer", "[hold]", "[keep]", "QuayOrganization acme finalizer hold: gone"},
		{"a condition's reason", "Converged", "Synced", "condition Ready: was"},
		{"the ownership", "Created", "Adopted", "claim: was"},
		{"a token's fingerprint", "f1", "f9", "token of ci: was"},
		{"a handled rotation", "r1", "r9", "token of ci: was"},
		{"a token's age", "2030", "2031", "QuayRobot ci tokenIssuedAt: was"},
		{"an item forgotten", "devs, ops", "devs", `inventory team "ops" of "": gone`},
		{"an item's source", "app/teams", "teams", `source "teams"`},
		{"a write-only value's fingerprint", "f2", "f9", `inventory password "" of "dana": was`},
		{"a Secret made again", "u1", "u2", "Secret oauth: was"},
		{"a Secret's type", "Opaque", "other", "Secret oauth type: was"},
		{"a Secret's key", "clientId", "id", "key clientId: gone"},
		{"a Secret's value", "b25l", "dHdv", "key clientId: was [digest"},
		{"a Secret's owner", "controller: true", "controller: false", "Secret oauth owner: gone"},
		{"a label", "team: a", "team: b", "label team: was"},
		{"an annotation", "item:", "holder:", "annotation item: gone"},
		{"a link", "[{name: pull}]", "[]", "ServiceAccount builder links: was"},
		{"a message", "All is well", "Fine", ""},
		{"a further annotation", "item:", "new: x, item:", ""},
		{"items grouped in another way", "[devs, ops]", "[ops], source: app/teams}, {kind: team, names: [devs]", ""},
	}, bySurface(func(t *testing.T, text string) Surface {
		var stored struct {
			Organization api.QuayOrganization
			Robot        api.QuayRobot
			Secret       corev1.Secret
			Account      corev1.ServiceAccount
		}
		require.NoError(t, yaml.Unmarshal([]byte(text), &stored))
		return Stored(&stored.Organization, &stored.Robot, &stored.Secret, &stored.Account)
	}))
}
