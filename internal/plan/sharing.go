package plan

import api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"

// GivenUp reports whether a robot has been removed, and is in the inventory only because it is kept, or Quay would not delete it.
func (i Inventory) GivenUp(robot string) bool {
	return i.Has(Scope(kindKept, robot)) || i.Has(Key{Kind: kindRefusal, Name: robot})
}

// AboutRobots reports whether an entry says who holds a robot, or that it has been given up.
func AboutRobots(entry api.InventoryEntry) bool {
	return entry.Kind == api.KindRobot || entry.Kind == kindKept || entry.Kind == kindRefusal
}
