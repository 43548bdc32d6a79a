package removal_test

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/removal"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

func TestWhatHoldsUpAnOrganizationsDeletion(t *testing.T) {
	const images, approval = api.ReasonHasImages, api.ReasonApprovalRequired
	ours, ourRobot, ourApp := managed(ci, portal), managed(ci), managed(portal)
	namesake := func(in *input) {
		in.observed.Applications = append(in.observed.Applications, quayclient.Application{Name: "portal", ClientID: "SECOND"})
	}
	approved := func(in *input) {
		admission, _ := in.policy().Organization(api.DeletionDeleteIfEmpty)
		in.desired.Approval = admission.Code
	}
	for name, c := range map[string]struct {
		policy       api.DeletionPolicy
		given        facts
		reason, says string
	}{
		"not hand-made teams and repositories": {given: facts{ours}},
		"a tag":                                {given: facts{ours, tagged}, reason: images, says: `there are tags in repository "web"`},
		"a tag in the time machine":            {given: facts{ours, restorable}, reason: images},
		"an image without a tag":               {given: facts{ours, untagged}, reason: images},
		"images, whatever is approved":         {given: facts{tagged, approved}, reason: images},
		"a hand-made robot":                    {given: facts{ourApp}, reason: approval, says: `the token of robot "ci"`},
		"not a kept robot":                     {given: facts{ourApp, keptUntil(noon.Add(week))}},
		"not an orphaned attachment's robot":   {given: facts{ourApp, orphaned(ci)}},
		"not what is only declared":            {given: facts{spec("{quayRobots: [{name: ci}], quayApplications: [{name: portal}]}")}},
		"a hand-made application":              {given: facts{ourRobot}, reason: approval, says: `the client secret of application "portal"`},
		"one beside the spec's":                {given: facts{ours, namesake}, reason: approval},
		"one in place of the spec's":           {given: facts{ourRobot, recorded(portal, inventory.Record{ClientID: "GONE"})}, reason: approval},
		"not the spec's, by its client id":     {given: facts{ourRobot, recorded(portal, inventory.Record{ClientID: "FIRST"})}},
		"a QuayRepository with Orphan":         {given: facts{ours, func(in *input) { in.desired.Spared = map[string]bool{"web": true} }}, reason: approval, says: "Orphan"},
		"one that is deleted already":          {given: facts{ours, func(in *input) { in.managed.Spared["web"] = true }}, reason: approval},
		"not as many items as the limit":       {given: facts{ours, atMost(4)}},
		"more items than that":                 {given: facts{ours, atMost(3)}, reason: approval, says: "maxRemovals is 3"},
		"none of those, once approved":         {given: facts{atMost(0), approved}},
		"none of those, under Delete":          {policy: api.DeletionDelete, given: facts{atMost(0), tagged}},
		"robots of others, even under Delete": {
			policy: api.DeletionDelete, given: facts{func(in *input) { in.observed.ForeignRobots = []string{"a-b+ci"} }}, reason: api.ReasonConflict, says: "a-b+ci",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, obstacle := given(t, c.given...).policy().Organization(cmp.Or(c.policy, api.DeletionDeleteIfEmpty))
			obstacle = cmp.Or(obstacle, &problem.Problem{})
			assert.Equal(t, c.reason, obstacle.Reason)
			assert.Contains(t, obstacle.Cause, c.says)
		})
	}
}

func TestWhatCountsAsAnOrganizationsContents(t *testing.T) {
	cache, full := item.Key{Kind: api.KindProxyCache}, item.Notification("", "full")
	ofBob, ofDevs := item.DefaultPermission(item.GranteeOf("acme", "bob"), ""), item.DefaultPermission(item.Grantee{Type: api.GranteeTeam, Name: "devs"}, "")
	for name, c := range map[string]struct {
		given fact
		want  []item.Key
	}{
		"all but the owners and the marker": {managed(), []item.Key{portal, web, ci, devs}},
		"not the baseline's":                {recorded(devs, inventory.Record{Baseline: true}), []item.Key{portal, web, ci}},
		"not what goes with another item":   {managed(alice, webMirror, ofDevs, quota), []item.Key{portal, web, ci, devs}},
		"the spec's other counted items":    {managed(cache, full, ofBob, orgMirror), []item.Key{portal, ofBob, orgMirror, full, cache, web, ci, devs}},
	} {
		assert.Equal(t, c.want, given(t, c.given).policy().Contents(), name)
	}
}

func TestImagesAreNamedByTheirFirstRepository(t *testing.T) {
	repository := func(name string, tagged bool) *model.Repository {
		return &model.Repository{Repository: quayclient.Repository{Name: name, HasTags: tagged}}
	}
	images := removal.ImagesIn([]*model.Repository{repository("web", true), repository("api", false), repository("db", true)})
	assert.Equal(t, `there are tags in repository "db" and 1 more`, images.Cause)
}
