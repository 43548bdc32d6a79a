package inventory_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

func TestAnOrphanedItemLeavesOnlyWhatRemoveCouldTake(t *testing.T) {
	grant := key(api.KindGrant, "web", "team/devs")
	managed := inventory.Inventory{Items: items{ci: {}, devs: {}, web: {}, grant: {}, key(api.KindMirror, "web", ""): {}}, Kept: map[string]time.Time{"ci": noon}}
	rest := managed.Without(map[item.Key]item.Fate{ci: item.FateOrphaned, web: item.FateOrphaned, devs: item.FateFrozen})
	assert.Equal(t, inventory.Inventory{Items: items{devs: {}}, Orphans: map[item.Key]bool{ci: true, grant: true}}.Clone(), rest)
	assert.Len(t, managed.Items, 5, "the original is as it was")
}

func TestWhatBecomesOfAnItemWithoutItsResource(t *testing.T) {
	for name, c := range map[string]struct {
		record   record
		restored time.Duration
		want     item.Fate
	}{
		"it was let go":                {record{Departed: true}, time.Minute, item.FateUsual},
		"it was let go under Delete":   {record{Departed: true, WithImages: true}, time.Minute, item.FateDelete},
		"it may yet be restored":       {record{}, inventory.RestoreWindow - time.Second, item.FateFrozen},
		"its finalizer was taken away": {record{}, inventory.RestoreWindow, item.FateOrphaned},
	} {
		managed := inventory.Inventory{RestoredAt: metav1.NewTime(noon.Add(-c.restored))}
		assert.Equal(t, c.want, c.record.FateWithoutResource(managed.Restoring(noon)), name)
	}
}

func TestWhoHoldsAnItem(t *testing.T) {
	for name, c := range map[string]struct {
		record record
		want   bool
	}{
		"its source":                          {record{Source: "shop/devs"}, true},
		"not another":                         {record{Source: "other/devs"}, false},
		"the one that a baseline took it off": {record{Baseline: true, TakenOver: true, TakenFrom: "shop/devs"}, true},
		"not once it has left the baseline":   {record{TakenOver: true, TakenFrom: "shop/devs"}, false},
	} {
		assert.Equal(t, c.want, c.record.HeldBy("shop/devs"), name)
	}
}

func TestARobotThatIsGivenUpWaitsForNoApproval(t *testing.T) {
	departed := record{Source: "shop/robot", Departed: true}
	managed := inventory.Inventory{
		Items: items{item.Robot("waiting"): departed, item.Robot("kept"): departed, item.Robot("mirror"): departed, ci: {Source: "shop/ci"}},
		Kept:  map[string]time.Time{"kept": noon}, InUse: map[string]time.Time{"mirror": noon},
	}
	managed.Inherit(item.Robot("mirror"))
	for robot, want := range map[string]struct{ waits, givenUp bool }{"waiting": {waits: true}, "kept": {givenUp: true}, "mirror": {givenUp: true}, "ci": {}} {
		_, waits := managed.WaitsFor(item.Robot(robot))
		assert.Equal(t, want.waits, waits, robot)
		assert.Equal(t, want.givenUp, managed.GivenUp(robot), robot)
	}
	assert.False(t, managed.IsKept(item.Team("kept")))
}

func TestTheTeamsToWhichABaselineGaveAdmin(t *testing.T) {
	managed := inventory.Load(statusOf(t, `
inventory:
  - {kind: repository rule, names: [team/sre admin on *, team/devs write on *, user/bob admin on *], baseline: true}
  - {kind: repository rule, names: [team/own admin on *]}
  - {kind: default permission, names: [team/ops], note: admin, baseline: true}
  - {kind: default permission, names: [team/qa], note: read, baseline: true}`))
	assert.ElementsMatch(t, []string{"sre", "ops"}, managed.TeamsWithBaselineAdmin())
}
