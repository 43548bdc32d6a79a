package apply_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// rotateAll applies what is due, with approval, and asks for new tokens with that.
func (w *world) rotateAll(request int) run {
	var names []string
	for _, robot := range w.org.Spec.QuayRobots {
		names = append(names, robot.Name)
	}
	w.approveAll().org.Annotations[api.RotateAnnotation] = fmt.Sprint(strings.Join(names, ","), "@", request)
	return w.reconcile()
}

// factsInUse has each robot as the account that is in use, apart from a mirror's, and leaves the other account out.
func (w *world) factsInUse() facts {
	all := factsOf(w.state())
	for _, record := range w.org.Status.Robots {
		if record.Twin == "" {
			continue
		}
		own, twin := "robot/"+record.Name, "robot/"+record.Twin
		delete(all, fact{kind: "member", of: "team/" + api.MarkerTeam, name: twin})
		if record.TwinInUse {
			maps.DeleteFunc(all, func(f fact, _ string) bool { return f.of == own || f.name == own })
		}
		for f, value := range maps.Clone(all) {
			if f.of == twin || f.name == twin {
				if delete(all, f); record.TwinInUse {
					all[fact{kind: f.kind, of: strings.TrimSuffix(f.of, model.TwinSuffix), name: strings.TrimSuffix(f.name, model.TwinSuffix)}] = value
				}
			}
		}
	}
	return all
}

func TestALoginAfterAnOverlapHasTheAccessOfOneWithout(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		plain, twinned := newWorld(t, specs.Database()), newWorld(t, specs.Database())
		access := rapid.SampledFrom([]api.UnmanagedAccess{api.UnmanagedReport, api.UnmanagedRemove}).Draw(t, "unmanagedAccess")
		for turn := range 3 {
			org := specs.Random(t, "acme", specs.Database())
			// Quay grants a mirror's robot by itself, after the plan that switches the login.
			org.Spec.UnmanagedAccess, org.Spec.QuayMirror = access, nil
			for i := range org.Spec.QuayRepositories {
				org.Spec.QuayRepositories[i].Mirror = nil
			}
			twinned.use(org)
			for i := range org.Spec.QuayRobots {
				org.Spec.QuayRobots[i].RotateOverlap = ""
			}
			want, got := plain.use(org).rotateAll(turn), twinned.rotateAll(turn)
			t.Logf("changes: %q", got.changes())
			require.Equal(t, want.problems(), got.problems())
			require.Equal(t, want.Unmanaged, got.Unmanaged)
			require.Empty(t, declaration{facts: plain.factsInUse()}.unmet(twinned.factsInUse()), "missing")
			require.Empty(t, declaration{facts: twinned.factsInUse()}.unmet(plain.factsInUse()), "too much")
			if len(got.problems()) == 0 {
				twinned.requireIdle()
			}
			for _, edit := range specs.RandomEdits(t, "acme") {
				// An edit to one of two accounts is not one to the robot, so these come before the first twin.
				// Each Quay has an order of its own for what was created side by side.
				if turn == 0 && !strings.Contains(string(edit), "*") && !strings.Contains(string(edit), "/applications") {
					require.Equal(t, edit.Apply(plain.quay) == nil, edit.Apply(twinned.quay) == nil, edit)
				}
			}
		}
	})
}
