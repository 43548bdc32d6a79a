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
    inventory:
      - {kind: team, names: [devs, ops], source: app/teams}
      - {kind: password, of: dana, note: f2}
      - {kind: team, names: [security], baseline: true}
      - {kind: own prune policy}
      - {kind: widening prune policy, names: [all]}
    approvalCode: bcd
    pendingChanges: [remove team]
    safeguards: {maxRemovals: 3, keepRobotsFor: 7d, usedApprovals: [fgh], recent: [{at: "2028-01-01T00:00:00Z", items: [d1]}]}
    keptRobots: [{name: old, deleteAfter: "2029-01-01T00:00:00Z"}]
    policy: {connection: central, digest: d2}
copy:
  metadata: {name: images}
  status: {deliveredRobot: acme+pull}
robot:
  metadata: {name: ci}
  status: {tokenIssuedAt: "2030-01-01T00:00:00Z"}
secret:
  metadata: {name: oauth, uid: u1, labels: {team: a}, annotations: {item: portal, quay.conclusionxforce.cloud/outlives-owner: "true"}, ownerReferences: [{name: acme, controller: true}]}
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
		{"an item taken from the baseline", "baseline: true", "baseline: false", `inventory team "security" of "": was`},
		{"a wait ended", "approvalCode: bcd", "", "wait for approval: gone"},
		{"the limit in force", "maxRemovals: 3, ", "", "maxRemovals: gone"},
		{"the time to keep robots", "7d", "1d", "keepRobotsFor: was"},
		{"a used approval", "[fgh]", "[]", "used approval fgh: gone"},
		{"recent removals", "2028", "2027", "removals of 2028-01-01 00:00:00 +0000 UTC: gone"},
		{"a kept robot's end", "2029", "2028", "kept robot old: was"},
		{"a policy that is no longer met", "digest: d2", "lacks: a team", "is now [of central, complete false]"},
		{"a copy's robot", "acme+pull", "acme+push", "deliveredRobot: was"},
		{"a Secret made again", "u1", "u2", "Secret oauth: was"},
		{"a Secret's type", "Opaque", "other", "Secret oauth type: was"},
		{"a Secret's key", "clientId", "id", "key clientId: gone"},
		{"a Secret's value", "b25l", "dHdv", "key clientId: was [digest"},
		{"a further key in a Secret", "clientId:", "more: b25l, clientId:", "Secret oauth keys: was"},
		{"a label", "team: a", "team: b", "label team: was"},
		{"an annotation", "item:", "holder:", "annotation item: gone"},
		{"a link", "[{name: pull}]", "[]", "ServiceAccount builder links: was"},
		{"a message", "All is well", "Fine", ""},
		{"a further annotation", "item:", "new: x, item:", ""},
		{"items grouped in another way", "[devs, ops]", "[ops], source: app/teams}\n      - {kind: team, names: [devs]", ""},
		{"a further item", "[devs, ops]", "[devs, ops, temps]", ""},
		{"the note of an own prune policy dropped", "- {kind: own prune policy}", "", ""},
		{"the note of a widening prune policy dropped", "- {kind: widening prune policy, names: [all]}", "", ""},
		{"another approval code", "bcd", "xyz", ""},
		{"other words for what waits", "remove team", "delete the team", ""},
		{"a policy's digest", "d2", "d9", ""},
		{"a Secret without its owner", ", ownerReferences: [{name: acme, controller: true}]", "", ""},
		{"a Secret without the note that it outlives its owner", `, quay.conclusionxforce.cloud/outlives-owner: "true"`, "", ""},
	}, bySurface(func(t *testing.T, text string) Surface {
		var stored struct {
			Organization api.QuayOrganization
			Robot        api.QuayRobot
			Copy         api.QuayPullSecret
			Secret       corev1.Secret
			Account      corev1.ServiceAccount
		}
		require.NoError(t, yaml.Unmarshal([]byte(text), &stored))
		return Stored(&stored.Organization, &stored.Robot, &stored.Copy, &stored.Secret, &stored.Account)
	}))
}
