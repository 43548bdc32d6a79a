package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

func TestResourcesThatNameEachOtherInTakeOverFromDoNotTakeTurns(t *testing.T) {
	s := newSpace(t)
	heir := s.neighbour()
	s.converge(``)
	first := s.marker().Owner
	second := strings.ReplaceAll(first, s.name, heir.name)
	s.converge(`takeOverFrom: ` + second)

	heir.converge(`quayOrgName: ` + s.name + `, takeOverFrom: ` + first)

	s.requireNoWrite(func() {
		for range 2 {
			s.resync(api.ReasonOwnedElsewhere)
			heir.resync(api.ReasonConverged)
		}
	})
	assert.Equal(t, second, s.marker().Owner)
}
