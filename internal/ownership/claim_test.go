package ownership_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const us, them = "cluster/shop/acme", "elsewhere/shop/acme"

// fresh returns an organization as Quay creates it, after some edits.
func fresh(edits ...func(*model.Observed)) *model.Observed {
	observed := model.NewObserved("admin", quayclient.Config{})
	observed.Exists = true
	observed.Teams["owners"] = &model.Team{
		Team: quayclient.Team{Name: "owners", Role: "admin", MemberCount: 1}, Members: map[string]model.Membership{"admin": {Joined: true}},
	}
	for _, edit := range edits {
		edit(observed)
	}
	return observed
}

func described(text string) *model.Observed {
	return fresh(func(o *model.Observed) {
		o.Teams[api.MarkerTeam] = &model.Team{Team: quayclient.Team{Description: text}}
	})
}

func TestOwnershipVerdicts(t *testing.T) {
	created, adopted := ownership.Marker{Owner: us}, ownership.Marker{Owner: us, Adopted: true}
	foreign, released := described(ownership.Marker{Owner: them}.String()), described(ownership.Marker{Owner: us, Released: true}.String())
	creating := ownership.Claim{Held: api.OwnershipCreating}
	for name, c := range map[string]struct {
		claim    ownership.Claim
		observed *model.Observed
		marker   ownership.Marker
		refusal  string
		// proven is set when the organization may be deleted.
		proven bool
	}{
		"nothing":                      {observed: model.NewObserved("admin", quayclient.Config{}), marker: created},
		"nothing, with intent":         {claim: creating, observed: model.NewObserved("admin", quayclient.Config{}), marker: created},
		"our marker":                   {observed: described(created.String()), marker: created, proven: true},
		"the marker outranks status":   {claim: ownership.Claim{Held: api.OwnershipCreated}, observed: described(adopted.String()), marker: adopted, proven: true},
		"no marker":                    {observed: fresh(), refusal: api.ReasonAlreadyExists},
		"no marker, Adopt":             {claim: ownership.Claim{Adopt: true}, observed: fresh(), marker: adopted},
		"no marker, takeOverFrom":      {claim: ownership.Claim{TakeOverFrom: them}, observed: fresh(), refusal: api.ReasonAlreadyExists},
		"marker deleted by hand":       {claim: ownership.Claim{Held: api.OwnershipCreated}, observed: fresh(), marker: adopted},
		"marker overwritten by hand":   {claim: ownership.Claim{Held: api.OwnershipAdopted}, observed: described("Ours"), marker: adopted},
		"lost reply":                   {claim: creating, observed: fresh(), marker: created, proven: true},
		"lost reply, a team":           {claim: creating, observed: described(""), refusal: api.ReasonAlreadyExists},
		"lost reply, a second owner":   {claim: creating, observed: fresh(func(o *model.Observed) { o.Teams["owners"].MemberCount++ }), refusal: api.ReasonAlreadyExists},
		"lost reply, a robot":          {claim: creating, observed: fresh(func(o *model.Observed) { o.Robots["ci"] = &model.Robot{} }), refusal: api.ReasonAlreadyExists},
		"released":                     {claim: ownership.Claim{Held: api.OwnershipCreated}, observed: released, refusal: api.ReasonAlreadyExists},
		"released, Adopt":              {claim: ownership.Claim{Adopt: true}, observed: released, marker: adopted},
		"released, takeOverFrom us":    {claim: ownership.Claim{TakeOverFrom: us}, observed: released, refusal: api.ReasonAlreadyExists},
		"foreign":                      {claim: ownership.Claim{Held: api.OwnershipCreated, Adopt: true}, observed: foreign, refusal: api.ReasonOwnedElsewhere},
		"foreign, takeOverFrom":        {claim: ownership.Claim{TakeOverFrom: them}, observed: foreign, marker: adopted},
		"foreign, takeOverFrom others": {claim: ownership.Claim{TakeOverFrom: "third/shop/acme"}, observed: foreign, refusal: api.ReasonOwnedElsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			c.claim.Owner = us
			marker, refusal := ownership.Decide(c.claim, "acme", c.observed)
			assert.Equal(t, c.marker, marker)
			require.Equal(t, c.refusal != "", refusal != nil)
			if refusal != nil {
				assert.Equal(t, c.refusal, refusal.Reason)
			}
			_, proven := c.claim.Proven(c.observed)
			assert.Equal(t, c.proven, proven)
		})
	}
}

func TestTheAnsibleOperatorsFinalizerAdopts(t *testing.T) {
	org := &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "acme", Finalizers: []string{api.Finalizer}}}
	assert.Equal(t, ownership.Claim{Owner: us}, ownership.ClaimOf(org, "cluster"))
	org.Finalizers = append(org.Finalizers, api.AnsibleFinalizer)
	assert.Equal(t, ownership.Claim{Owner: us, Adopt: true}, ownership.ClaimOf(org, "cluster"))
}

// These texts are stored in people's registries: every later release must still read them.
var storedMarkers = map[string]ownership.Marker{
	"This organization is managed from Kubernetes: change it there, and keep this team. [owner=cluster/shop/acme origin=created state=held]":   {Owner: us},
	"This organization is managed from Kubernetes: change it there, and keep this team. [owner=cluster/shop/acme origin=adopted state=held]":   {Owner: us, Adopted: true},
	"This organization was managed from a Kubernetes namespace that has been deleted. [owner=cluster/shop/acme origin=created state=released]": {Owner: us, Released: true},
}

func TestTheMarkersStoredForm(t *testing.T) {
	for text, marker := range storedMarkers {
		assert.Equal(t, text, marker.String())
		for _, edited := range []string{text, "Ask us.\r\n" + text + "\n", text[:len(text)-1] + " later=field]"} {
			parsed, ok := ownership.ParseMarker(edited)
			assert.True(t, ok, edited)
			assert.Equal(t, marker, parsed)
		}
	}
	for _, text := range []string{"", "[owner= origin=created state=held]", "[owner=a/b/c origin=made state=held]", "[owner=a/b/c origin=created state=held"} {
		_, ok := ownership.ParseMarker(text)
		assert.False(t, ok, text)
	}
}

func FuzzMarker(f *testing.F) {
	for text := range storedMarkers {
		f.Add(text)
	}
	for _, text := range []string{"", us, "a]/b/c", "[owner=a/b/c", "\xff/b/c", "[owner=[owner=a origin=created state=held] origin=adopted state=released]"} {
		f.Add(text)
	}
	oneWord := regexp.MustCompile(`^\S+$`)
	f.Fuzz(func(t *testing.T, text string) {
		marker, ok := ownership.ParseMarker(text)
		if !ok && oneWord.MatchString(text) {
			marker, ok = ownership.Marker{Owner: text}, true
		}
		again, readable := ownership.ParseMarker(marker.String())
		require.Equal(t, ok, readable)
		require.Equal(t, marker, again)
	})
}
