package item

// Fate says what becomes of a team, robot or repository that no resource declares now.
type Fate int

const (
	// FateUsual removes the item if the inventory lists it; a repository that holds images is kept.
	FateUsual Fate = iota
	// FateFrozen leaves the item and its children as they are, because its resource is invalid or refused.
	FateFrozen
	// FateOrphaned leaves the item in Quay, no longer managed.
	FateOrphaned
	// FateDelete deletes a repository with its images.
	FateDelete
)
