package inventory

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// KeptUntil returns when a removed robot is to be deleted, if it is being kept.
func (i Inventory) KeptUntil(robot string) (time.Time, bool) {
	until, err := time.Parse(time.RFC3339, i.Items[item.Scope(item.KindKept, robot)].Note)
	return until, err == nil
}

// WaitsFor returns the deleted attachment that can resume an item whose removal waits for approval, if there is one.
func (i Inventory) WaitsFor(key item.Key) (source string, waits bool) {
	_, kept := i.KeptUntil(key.Name)
	return i.Items[key].Source, i.Items[key].Departed() && (key.Kind != api.KindRobot || !kept)
}

// KeptRobots lists them by name.
func (i Inventory) KeptRobots() (robots []api.KeptRobot) {
	for key := range i.Items {
		if key.Kind == item.KindKept {
			until, _ := i.KeptUntil(key.Of)
			robots = append(robots, api.KeptRobot{Name: key.Of, DeleteAfter: metav1.NewTime(until)})
		}
	}
	slices.SortFunc(robots, func(a, b api.KeptRobot) int { return cmp.Compare(a.Name, b.Name) })
	return robots
}

// GivenUp reports whether a robot has been removed, and is in the inventory only because it is kept, or Quay would not delete it.
func (i Inventory) GivenUp(robot string) bool {
	return i.Has(item.Scope(item.KindKept, robot)) || i.Has(item.Key{Kind: KindRefusal, Name: robot})
}

const (
	// KindRefusal is the kind of the inventory entry whose note says when a robot was last found in use.
	KindRefusal api.ItemKind = "refused deletion"
	// RefusalLasts is the time between tries. No read shows that Quay has purged a deleted repository.
	RefusalLasts = time.Hour
)

// NoteRefusal records that Quay would not delete a robot, so that not every resync asks again.
func (i Inventory) NoteRefusal(robot string, now time.Time) {
	i.Note(item.Key{Kind: KindRefusal, Name: robot}, now.UTC().Format(time.RFC3339))
}
