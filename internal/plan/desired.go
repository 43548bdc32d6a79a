package plan

import api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"

// Desired is an organization as all its resources together declare it.
type Desired struct {
	// Name is the organization's name in Quay.
	Name string
	// Contents is in canonical form.
	api.Contents
	// Accounts holds the names in Contents that the resources spell otherwise, and written the contents as they do.
	Accounts Accounts
	written  []*api.Contents
	// Frozen is what refused resources declare. It is not applied, and may be invalid.
	Frozen api.Contents

	// Baseline is what the connection puts in the organization, in canonical form. Its teams are in Contents too.
	Baseline api.Contents
	// Denied holds, in lower case, the users and e-mail addresses that may have no access.
	Denied map[string]bool
	// Refusals are the organization's own entries that were left out of Contents for the baseline's.
	Refusals []ItemProblem

	// RemoveUnmanaged removes undeclared access, where it would otherwise be reported.
	RemoveUnmanaged bool
	// Dismantling is set while the organization's namespace or one of the CRDs is being deleted.
	Dismantling bool
	// Safeguards is the stricter of the organization's and its connection's, and Approval the code in the annotation.
	Safeguards api.Safeguards
	Approval   string
	// AdoptUsers allows setting the e-mail and password of users that already exist.
	AdoptUsers bool
	// OwnUsersOnly is set when a user that was taken on earlier, under other credentials, is no longer managed.
	OwnUsersOnly bool

	// Sources names the attached resource that declares an item.
	Sources map[Key]string
	// Fates holds the exceptions for items that are no longer declared.
	Fates map[Key]Fate
	// Terminating holds the items of deleted attachments whose namespace is being deleted too.
	Terminating map[Key]bool
	// Revisions changes, for an attached item, with its resource. The zero Key has the organization's.
	Revisions map[Key]string
	// WriteOnly holds the secret values, by what they belong to.
	WriteOnly map[Key]WriteOnly
	// RotationRequests identifies, by robot, the request for a new token that stands now.
	RotationRequests map[string]string
	// RotateAnnotated is set while the organization itself has a rotate annotation.
	RotateAnnotated bool
	// SyncRequests identifies, by repository, the request to sync its mirror that stands now; "" is the organization's.
	SyncRequests map[string]string
}

// Roots returns the robots, teams and repositories that contents declare, canonical or not.
func Roots(contents *api.Contents) map[Key]bool {
	roots := map[Key]bool{}
	for _, robot := range contents.QuayRobots {
		roots[RobotKey(api.ShortRobotName(robot.Name))] = true
	}
	for _, team := range contents.QuayTeams {
		roots[TeamKey(team.Name)] = true
	}
	for i := range contents.QuayRepositories {
		roots[RepositoryKey(contents.QuayRepositories[i].Name)] = true
	}
	return roots
}

func (d *Desired) frozen(key Key) bool { return len(d.Fates) > 0 && d.Fates[key.Root()] == FateFrozen }
