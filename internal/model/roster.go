package model

import (
	"k8s.io/apimachinery/pkg/util/sets"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// Roster is what has come of a team's membersFrom.
type Roster struct {
	// People are the users that it has added to the team's members, as the cluster spells them.
	People sets.Set[string]
	// Incomplete is set if one of its sources is unknown. The team then loses no user.
	Incomplete bool
	Warnings   []string
	Problems   []*problem.Problem
}

// FollowsCluster reports whether an item is a user's place in a team with membersFrom.
func (d *Desired) FollowsCluster(key item.Key) bool {
	return key.Kind == api.KindMember && d.Rosters[key.Of] != nil && !api.IsRobot(key.Name)
}

// FromCluster reports whether only membersFrom asks for an item, under this name for its user.
func (d *Desired) FromCluster(key item.Key, name string) bool {
	return d.FollowsCluster(key) && d.Rosters[key.Of].People.Has(name)
}

// MayBeListed reports whether a member may be in a source that is unknown.
func (d *Desired) MayBeListed(member item.Key) bool {
	return d.FollowsCluster(member) && d.Rosters[member.Of].Incomplete
}
