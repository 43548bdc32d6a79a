package controller_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/status"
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

func TestSecretDeletedIsRecordedWhenTheSecretGoes(t *testing.T) {
	const pull = "quayRobots: [{name: ci, secret: {name: pull}}]"
	run(t, "not while its new name is taken", func(w *world) {
		w.declare(pull).converge().setSecret("theirs", "key", "value")
		w.declare("quayRobots: [{name: ci, secret: {name: theirs}}]").settle().requireDelivered("pull", "ci")
		require.Zero(w, w.countEvents(status.ReasonSecretDeleted))

		w.remove(w.secret("theirs"))
		require.Nil(w, w.converge().secret("pull"))
		require.Equal(w, 1, w.countEvents(status.ReasonSecretDeleted))
	})
	run(t, "not when it passes to another robot", func(w *world) {
		uid := w.declare(pull).converge().secret("pull").UID
		w.declare("quayRobots: [{name: ci}, {name: cd, secret: {name: pull}}]").converge().requireDelivered("pull", "cd")
		require.Equal(w, uid, w.secret("pull").UID)
		require.Zero(w, w.countEvents(status.ReasonSecretDeleted))
	})
}
