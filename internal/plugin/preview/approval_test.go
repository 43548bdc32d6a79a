package preview_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func approve(resource api.Resource, code string) {
	resource.SetAnnotations(map[string]string{api.ApproveAnnotation: code})
}

// bothWays returns the request against the previous files, and that against the cluster.
func (w *world) bothWays(before, after []api.Resource) []preview.Request {
	return []preview.Request{{Resources: after, Previous: before}, {Resources: after, Cluster: w.cluster.Build()}}
}

func anyWaits(report *preview.Report) bool {
	return slices.ContainsFunc(report.Changes, func(change preview.Change) bool { return change.Waits })
}

func TestAPlanSaysWhyAChangeWaitsAndItsCodeApprovesIt(t *testing.T) {
	const mirrored = "quayRobots: [{name: ci}]\nquayRepositories: [{name: web, mirror: {source: registry.example.test/web, robot: ci, "
	const mirrorDeletes = `the mirror of repository "web" makes Quay delete every tag there that is not among v1 of registry.example.test/web`
	for name, c := range map[string]struct {
		before, after string
		why           []string
	}{
		"too many removals": {web + "quayRobots: [{name: ci}]", web + "safeguards: {maxRemovals: 0}", []string{"safeguards.maxRemovals is 0"}},
		"an application":    {web + "quayApplications: [{name: portal}]", web, []string{`removing application "portal" destroys its client secret and its tokens`}},
		"a new prune policy": {
			web, web + "quayPrune: [{method: tags, value: 3}]", []string{`prune policy "keep 3" makes Quay delete the tags that it does not keep`},
		},
		"a harsher prune policy": {
			"quayRepositories: [{name: web, prune: [{method: date, value: 1w}]}]", "quayRepositories: [{name: web, prune: [{method: date, value: 1s}]}]",
			[]string{`prune policy "older than 1s" of repository "web" makes Quay delete the tags that it does not keep`},
		},
		"a resumed mirror":  {mirrored + "tags: [v1], enabled: false}}]", mirrored + "tags: [v1]}}]", []string{mirrorDeletes}},
		"a narrowed mirror": {mirrored + "tags: [v1, v2]}}]", mirrored + "tags: [v1]}}]", []string{mirrorDeletes}},
		"a shorter tag expiration": {
			web, web + "quayTagExpiration: 1d", []string{"quayTagExpiration 1d makes Quay purge deleted tags that can still be restored under 2w"},
		},
		"a loss beside too many removals": {
			web + "quayApplications: [{name: portal}]\nquayTeams: [{name: devs}]", web + "safeguards: {maxRemovals: 1}",
			[]string{"safeguards.maxRemovals is 1", `removing application "portal" destroys its client secret and its tokens`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := listed(c.before), listed(c.after)
			w := applied(t, before)
			require.NoError(t, w.quay.PushTag("acme", "web", "v1"))
			requests := w.bothWays(before, after)
			code := w.plan(requests[0])[0].ApprovalCode
			for _, waits := range []bool{true, false} {
				for _, request := range requests {
					report := w.plan(request)[0]
					require.NotEmpty(t, report.Changes)
					assert.Equal(t, c.why, report.ApprovalReasons)
					assert.Equal(t, code, report.ApprovalCode)
					assert.Equal(t, waits, report.ApprovalRequired)
					assert.Equal(t, waits, anyWaits(report))
				}
				approve(after[0], code)
			}
		})
	}
}

// planConnection returns the reports of the one connection and the one organization.
func (w *world) planConnection(request preview.Request) (*preview.ConnectionReport, *preview.Report) {
	request.Connections = preview.Connections(w.Context(), request)
	return request.Connections[0], w.plan(request)[0]
}

func TestTheConnectionsCodeApprovesItsBaselinesPrunePolicy(t *testing.T) {
	before, after := connected(web, ""), connected(web, "baseline:\n"+prunes)
	w := applied(t, before)
	require.NoError(t, w.quay.PushTag("acme", "web", "v1"))
	requests := w.bothWays(before, after)
	first, _ := w.planConnection(requests[0])
	for _, request := range requests {
		connection, org := w.planConnection(request)
		assert.Equal(t, first.ApprovalCode, connection.ApprovalCode)
		assert.Equal(t, []string{"shop/acme"}, connection.Waiting)
		assert.True(t, anyWaits(org))
	}

	approve(after[1], first.ApprovalCode)
	for _, request := range requests {
		assert.Equal(t, []string{`add prune policy "keep 9", losing data for good`}, w.linesOf(request))
	}
	approvalAlone, org := w.planConnection(preview.Request{Resources: after, Previous: connected(web, "baseline:\n"+prunes)})
	assert.Equal(t, preview.ConnectionChanged, approvalAlone.State)
	assert.Empty(t, approvalAlone.Waiting)
	assert.False(t, org.ApprovalRequired)
}

func TestAnOrganizationThatIsAdoptedLaterNeedsItsOwnApproval(t *testing.T) {
	w := applied(t, nil)
	for _, edit := range []specs.Edit{
		`POST /organization/ {"name":"acme","email":"acme@example.test"}`, `POST /repository {"namespace":"acme","repository":"web","visibility":"private","description":""}`, "PUSH acme web",
	} {
		require.NoError(t, edit.Apply(w.quay))
	}
	files := connected("adoptionPolicy: Adopt", "allow: [Adoption]\nbaseline:\n"+prunes)
	unapproved, _ := w.planConnection(preview.Request{Resources: files})
	live := files[1].DeepCopyObject().(api.Resource)
	approve(live, unapproved.ApprovalCode)

	connection, org := w.planConnection(preview.Request{Resources: files, Cluster: w.cluster.WithObjects(live).Build()})
	assert.Empty(t, connection.ApprovalCode, "the live connection has its annotation already")
	assert.True(t, org.ApprovalRequired)
}
