package schedule_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/schedule"
)

func TestALongLineForAnOrganizationDoesNotKeepItsOwnerWaiting(t *testing.T) {
	var woken []types.NamespacedName
	turns := schedule.NewTurns(8, func(name types.NamespacedName) { woken = append(woken, name) })
	enter := func(name types.NamespacedName) (end func()) {
		_, end = turns.Begin(name)
		turns.Enter(name, schedule.Target{Namespace: name.Namespace, Host: "quay", Organization: "acme"}, schedule.Urgent)
		return end
	}
	endFirst := enter(types.NamespacedName{Namespace: "rival", Name: "first"})
	for i := range 100 {
		enter(types.NamespacedName{Namespace: "rival", Name: fmt.Sprint(i)})()
	}
	owner := types.NamespacedName{Namespace: "shop", Name: "acme"}
	enter(owner)()

	endFirst()

	require.Equal(t, []types.NamespacedName{owner}, woken)
}
