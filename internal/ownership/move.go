package ownership

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
)

// MovesFrom returns the resource, in another namespace of this cluster, from which an assignment takes the organization.
func (c Claim) MovesFrom(observed *model.Observed) (former types.NamespacedName, moves bool) {
	marker, _ := MarkerIn(observed)
	_, ours := splitOwner(c.Owner)
	return marker.Resource(), c.Assigned && c.wrote(marker) && marker.Resource().Namespace != ours
}

// Warnings says what a move costs, which comes before any plan.
func (c Claim) Warnings(observed *model.Observed) []item.Finding {
	former, moves := c.MovesFrom(observed)
	if !moves {
		return nil
	}
	return []item.Finding{{
		Key:    item.Key{Kind: api.KindMarker},
		Detail: fmt.Sprintf("the organization moves here from QuayOrganization %s, and the robots that were managed there get new tokens", former),
	}}
}
