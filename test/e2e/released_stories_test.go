package e2e

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// prepareStory runs the release's own version of a story, since the current one may have newer fields.
// The stories need Quays with special settings, so they always run on simulators.
func (u *upgrade) prepareStory(story specs.Story) {
	text, err := os.ReadFile(u.release.Path("test", "specs", "testdata", story.Name+".yaml"))
	if errors.Is(err, fs.ErrNotExist) {
		return // newer than the release
	}
	require.NoError(u, err)
	steps := strings.Split(string(text), "\n---\n")
	everything, changed, removed := steps[0], steps[1], steps[2]
	begin := func() *space {
		simulated, err := rig.StartSimulator(u.Context(), story.Quay)
		require.NoError(u, err)
		u.Cleanup(simulated.Close)
		s := newSpaceIn(u.T, u.cluster, simulated, simulated.Proxy)
		for _, secret := range specs.Secrets(s.name) {
			require.NoError(u, u.cluster.Client.Create(u.Context(), secret))
		}
		await(s, s.specifyStep(everything), api.ReasonConverged)
		return s
	}

	// Each later step of such a story drops an application.
	settleDown := func(s *space) { await(s, s.org(), api.ReasonConverged) }
	if strings.Contains(everything, "quayApplications:") {
		settleDown = (*space).approveWhatWaits
	}

	kept := begin()
	u.expectNoChange(story.Name+" story", kept)
	u.expect(story.Name+" story/it can be edited and deleted", kept, func(s *space) {
		s.specifyStep(changed)
		settleDown(s)
		s.requireIdle()
		s.remove(s.org())
		assert.False(s, s.existsInQuay())
	})

	// The current manager never sees the full spec of this one, so only the release's inventory says what to remove.
	trimmed, trimmedByRelease := begin(), begin()
	await(trimmedByRelease, trimmedByRelease.specifyStep(removed), api.ReasonConverged)
	want := trimmedByRelease.contentInQuay()
	u.whileStopped = append(u.whileStopped, func() { trimmed.specifyStep(removed) })
	u.expectNoChange(story.Name+" story after its removals", trimmedByRelease)
	u.expect(story.Name+" story/what left the spec during the upgrade is removed", trimmed, func(s *space) {
		settleDown(s)
		assert.JSONEq(s, want, s.contentInQuay())
		for name := range s.robots() {
			if !strings.Contains(removed, "{name: "+name+"}") {
				s.assertKept(name)
			}
		}
		assert.ElementsMatch(s, []string{secretName, "first", "second"}, s.secretNames())
	})
}

func (s *space) specifyStep(spec string) *api.QuayOrganization {
	s.Helper()
	inBraces := got(yaml.YAMLToJSON([]byte(spec)))(s)
	return specify(s, s.org(), ownSecret+string(inBraces[1:len(inBraces)-1]))
}

// contentInQuay returns the simulator's organization as JSON, without the space's name, the marker and the removed robots, which a release did not keep.
func (s *space) contentInQuay() string {
	org, exists := s.quay.Simulator.Snapshot(s.name)
	require.True(s, exists)
	delete(org.Teams, api.MarkerTeam)
	declared := map[string]quaytest.Robot{}
	for _, robot := range await(s, s.org(), api.ReasonConverged).Spec.QuayRobots {
		declared[robot.Name] = org.Robots[robot.Name]
	}
	org.Robots = declared
	for _, repo := range org.Repositories {
		// The releases left its credentials with a mirror that they switched off.
		if repo.Mirror != nil && !repo.Mirror.Enabled {
			repo.Mirror.Username, repo.Mirror.Password = "", ""
		}
	}
	return strings.ReplaceAll(string(got(json.Marshal(org))(s)), s.name, "$org")
}

// requireEveryKindOfItem keeps the stories from covering less than they seem to.
func (u *upgrade) requireEveryKindOfItem() {
	var list api.QuayOrganizationList
	require.NoError(u, u.cluster.Client.List(u.Context(), &list))
	kinds, withNote := map[api.ItemKind]bool{}, map[api.ItemKind]bool{}
	for _, org := range list.Items {
		for _, entry := range org.Status.Inventory {
			kinds[entry.Kind] = true
			if entry.Note != "" {
				withNote[entry.Kind] = true
			}
		}
	}
	require.Subset(u, slices.Collect(maps.Keys(kinds)), []api.ItemKind{
		api.KindRobot, api.KindFederation, api.KindTeam, api.KindMember, api.KindTeamSync, api.KindPrunePolicy,
		api.KindImmutabilityPolicy, api.KindQuota, api.KindQuotaLimit, api.KindRepository, api.KindGrant, api.KindNotification,
	})
	require.Subset(u, slices.Collect(maps.Keys(withNote)), []api.ItemKind{
		api.KindUser, api.KindPassword, api.KindDefaultPermission, api.KindApplication, api.KindProxyCache,
		api.KindMirror, "refused deletion",
	})
}
