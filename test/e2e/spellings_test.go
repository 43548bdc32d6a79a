package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

func TestOtherToolsSpellingsMeanTheSameAsTheCleanOnes(t *testing.T) {
	s := newSpace(t)
	const spec = `quayTagExpiration: %s, quayRobots: [{name: sync}], quayPrune: [{method: date, value: %s, tagPattern: %s}], quayRepositories: [{name: web,
		mirror: {source: ` + upstreamRegistry + `/web, robot: sync, tags: %s, interval: %s},
		notifications: [{title: CVEs, event: vulnerability_found, level: %s, method: quay_notification, target: {kind: team, name: owners}}]}]`

	s.converge(fmt.Sprintf(spec, "604800", "2 Weeks", `"\u00a0^pr-\x1f"`, `["v17, v18"]`, "43200", "high"))
	s.requireIdle()

	mirror := got(s.quay.Client.GetRepositoryMirror(t.Context(), s.name, "web"))(s)
	assert.Equal(t, []string{"v17", "v18"}, mirror.Tags)
	assert.EqualValues(t, 43200, mirror.IntervalSeconds)
	assert.Empty(t, s.during(func() { s.converge(fmt.Sprintf(spec, "1w", "2w", "^pr-", "[v17, v18]", "12h", "1")) }).Writes().Strings())
}

func TestTextThatQuayMightNormalizeCausesNoIdleWrite(t *testing.T) {
	s := newSpaceIf(t, quay.Config.Features["IMMUTABLE_TAGS"], quaytest.Options{})
	const text = `"\x1f\u00a0 Cafe\u0301 <b>&amp;\r\n\U0001F600\u2028\t\x1c "`
	const pattern = `"\x1f\u00a0 v1(Cafe\u0301<b>&amp\U0001F600)?\u2028\t\x1c "`
	const notify = `method: quay_notification, target: {kind: team, name: owners}`
	s.converge(strings.NewReplacer("TEXT", text, "PATTERN", pattern).Replace(`quayOrgEmail: " $org@Example.TEST\u00a0", quayTeams: [{name: devs, description: TEXT}],
		quayRobots: [{name: sync, description: TEXT, federations: [{issuer: "https://Issuer.example.test/", subject: TEXT}]}],
		quayApplications: [{name: TEXT, description: TEXT, applicationUri: TEXT, redirectUri: TEXT, avatarEmail: TEXT}],
		quayPrune: [{method: tags, value: 5, tagPattern: PATTERN}], quayImmutability: [{tagPattern: PATTERN}],
		quayRepositories: [{name: docs, description: TEXT, prune: [{method: tags, value: 5, tagPattern: PATTERN}], immutability: [{tagPattern: PATTERN}],
			notifications: [{title: TEXT, event: build_failure, refRegex: TEXT, ` + notify + `}]},
		{name: web, mirror: {source: ` + upstreamRegistry + `/web, robot: sync, tags: ["\x1fv1\x1f"], proxy: {noProxy: TEXT}}}]`))
	s.requireIdle()
	warnings := await(s, s.org(), api.ReasonConverged).Status.Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "the subject starts or ends with white space")
}

// One resource that did not decode would stop the manager's list of all of them.
func TestEveryNumberThatTheAPIServerAdmitsDecodes(t *testing.T) {
	t.Parallel()
	namespace := admissionNamespace(t)
	const hook = "notifications: [{title: t, method: email, email: a@b, "
	connection := func(fields string) string {
		return schematest.Manifest("QuayConnection", namespace, "secretRef: {namespace: quay, name: quay}, "+fields)
	}
	for _, manifest := range []string{
		schematest.Attachment("QuayRepository", "prune: [{method: tags, value: NUMBER}]"),
		schematest.Attachment("QuayRepository", "autoPruneValue: NUMBER"),
		schematest.Attachment("QuayRepository", "auto_prune_value: NUMBER"),
		schematest.Attachment("QuayRepository", "mirror: {source: a.test/b, tags: [v1], robot: ci, timeout: NUMBER}"),
		schematest.Attachment("QuayRepository", hook+"event: repo_image_expiry, days: NUMBER}]"),
		schematest.Attachment("QuayRepository", hook+"event: vulnerability_found, level: NUMBER}]"),
		schematest.Attachment("QuayRobot", "rotateEvery: NUMBER"),
		connection("defaultQuota: {limit: NUMBER}"),
		connection("defaultQuota: {limit: 5Gi, rejectPercent: NUMBER}"),
		connection("safeguards: {maxRemovals: NUMBER}"),
	} {
		admitted := 0
		// The API server takes a fraction that is close to a whole number for an integer.
		for _, number := range []string{"5", "-3000000000", "3000000000", "9223372036854775807", "1e30", "5.0000000001", "3000000000.5"} {
			object := admissionObject(t, namespace, strings.Replace(manifest, "NUMBER", number, 1))
			err := cluster.Client.Create(t.Context(), object, client.DryRunAll)
			if apierrors.IsInvalid(err) {
				continue
			}
			require.NoError(t, err)
			admitted++
			typed, err := cluster.Client.Scheme().New(object.GroupVersionKind())
			require.NoError(t, err)
			stored, err := object.MarshalJSON()
			require.NoError(t, err)
			assert.NoError(t, json.Unmarshal(stored, typed), "%s", stored)
		}
		assert.Positive(t, admitted, manifest)
	}
}
