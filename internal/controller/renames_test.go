package controller_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

func (w *world) countEvents(reason string) int {
	return len(slices.DeleteFunc(w.events(), func(other string) bool { return other != reason }))
}

func TestRenamingARepositoryWarnsThatItsImagesStayBehind(t *testing.T) {
	const before, after = "quayRepositories: [{name: web, perms: [{name: alice}]}]", "quayRepositories: [{name: site, perms: [{name: alice}]}]"
	requireWarned := func(w *world) {
		w.Helper()
		require.Len(w, w.org().Status.Warnings, 1)
		require.Regexp(w, `repository "web": .*images stay behind.*Quay cannot rename`, w.ready().Message)
		require.Equal(w, 1, w.countEvents(plan.ReasonImagesLeftBehind))
	}
	run(t, "once, and until the new one has images", func(w *world) {
		requireWarned(w.declare(before).converge().byHand("PUSH acme web").declare(after).converge())
		w.restart()
		requireWarned(w.converge())
		w.byHand("PUSH acme site").restart()
		require.Empty(w, w.converge().org().Status.Warnings)
	})
	run(t, "also if the new one comes first", func(w *world) {
		w.declare("quayRepositories: [{name: web}, {name: site}]").converge().byHand("PUSH acme web")
		requireWarned(w.declare(after).converge())
	})
	run(t, "also for a QuayRepository", func(w *world) {
		w.declare("{}").attach(before).converge().byHand("PUSH acme web")
		w.remove(all[*api.QuayRepository](w.store)[0])
		requireWarned(w.attach(after).converge())
	})
	run(t, "not for an empty one", func(w *world) {
		require.Empty(w, w.declare(before).converge().declare(after).converge().org().Status.Warnings)
	})
	run(t, "not for a mere removal", func(w *world) {
		require.Empty(w, w.declare(before).converge().byHand("PUSH acme web").declare("{}").converge().org().Status.Warnings)
	})
}
