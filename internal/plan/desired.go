package plan

import api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"

// Desired is an organization as all its resources together declare it.
type Desired struct {
	// Name is the organization's name in Quay.
	Name string
	// Contents is in canonical form.
	api.Contents

	// RemoveUnmanaged removes undeclared access, where it would otherwise be reported.
	RemoveUnmanaged bool
	// AdoptUsers allows setting the e-mail and password of users that already exist.
	AdoptUsers bool
	// OwnUsersOnly is set when a user that was taken on earlier, under other credentials, is no longer managed.
	OwnUsersOnly bool
	// OwnTokensOnly is set when only the tokens of robots created for this owner may be handed out.
	OwnTokensOnly bool

	// Sources names the attached resource that declares an item.
	Sources map[Key]string
	// Fates holds the exceptions for items that are no longer declared.
	Fates map[Key]Fate
	// WriteOnly holds the passwords, upstream credentials and notification URLs, by what they belong to.
	WriteOnly map[Key]WriteOnly
	// RotationRequests identifies, by robot, the request for a new token that stands now.
	RotationRequests map[string]string
	// RotateAnnotated is set while the organization itself has a rotate annotation.
	RotateAnnotated bool
}

// Fate says what becomes of a team, robot or repository that is not declared.
type Fate int

const (
	// FateUsual removes the item if the inventory lists it; a repository that holds tags is kept.
	FateUsual Fate = iota
	// FateFrozen leaves the item and its parts as they are, in Quay and in the inventory.
	FateFrozen
	// FateOrphaned leaves the item in Quay and forgets it.
	FateOrphaned
	// FateDeleteIfEmpty is the usual fate, but tags in the repository are a problem.
	FateDeleteIfEmpty
	// FateDelete deletes a repository with its images.
	FateDelete
)

// WriteOnly is a secret value that the spec holds or refers to.
type WriteOnly struct {
	Username, Value string
	// Fingerprint changes with the value, and gives no way to guess it.
	Fingerprint string
	// Problem is set when the value could not be read.
	Problem *Problem
}

// Scopes returns the scopes, beyond an organization's core, that must be observed to plan for it.
func (d *Desired) Scopes(inventory Inventory) map[Key]bool {
	scopes := map[Key]bool{}
	want := func(kind api.ItemKind, of string, declared bool) {
		if declared {
			scopes[Scope(kind, of)] = true
		}
	}
	for key := range inventory.Items {
		want(key.Kind, key.Of, !d.leftAlone(key))
	}
	want(api.KindPrunePolicy, "", true)
	want(api.KindApplication, "", len(d.QuayApplications) > 0)
	want(api.KindImmutabilityPolicy, "", len(d.QuayImmutability) > 0)
	want(api.KindQuota, "", d.QuayQuota != nil)
	want(api.KindProxyCache, "", d.QuayProxyCache != nil)
	want(api.KindMirror, "", d.QuayMirror != nil)
	for _, robot := range d.QuayRobots {
		want(api.KindFederation, robot.Name, robot.Federations != nil)
	}
	for _, team := range d.QuayTeams {
		want(api.KindTeamSync, team.Name, team.Sync != nil)
	}
	for i := range d.QuayRepositories {
		repo := &d.QuayRepositories[i]
		want(api.KindPrunePolicy, repo.Name, repo.Prune != nil)
		want(api.KindImmutabilityPolicy, repo.Name, len(repo.Immutability) > 0)
		want(api.KindNotification, repo.Name, len(repo.Notifications) > 0)
		want(api.KindMirror, repo.Name, repo.Mirror != nil)
	}
	return scopes
}

// Items returns the robots, teams and repositories that are declared.
func (d *Desired) Items() map[Key]bool {
	items := map[Key]bool{}
	for _, robot := range d.QuayRobots {
		items[RobotKey(robot.Name)] = true
	}
	for _, team := range d.QuayTeams {
		items[TeamKey(team.Name)] = true
	}
	for i := range d.QuayRepositories {
		items[RepositoryKey(d.QuayRepositories[i].Name)] = true
	}
	return items
}

func (d *Desired) leftAlone(key Key) bool {
	fate := d.Fates[key.Item()]
	return fate == FateFrozen || fate == FateOrphaned
}
