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

var home = ownership.Home{Cluster: ownership.Cluster{OwnerID: "cluster", UID: "c1"}, NamespaceUID: "n1"}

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
			c.claim.Owner, c.claim.OwnerID = us, "cluster"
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

func TestANamesakeInheritsNothing(t *testing.T) {
	marker := func(owner, cluster, namespace string) ownership.Marker {
		return ownership.Marker{Owner: owner, ClusterUID: cluster, NamespaceUID: namespace}
	}
	own, old, earlierNamespace, otherCluster := marker(us, "c1", "n1"), marker(us, "", ""), marker(us, "c1", "n0"), marker(us, "c0", "n0")
	tenant, trusted := ownership.Claim{Borrows: true}, ownership.Claim{Borrows: true, MayInherit: true}
	restored, holder := ownership.Claim{Borrows: true, Held: api.OwnershipCreated}, ownership.Claim{Held: api.OwnershipCreated, ClaimedHere: true}
	const created, adopted, exists, elsewhere = "Created", "Adopted", api.ReasonAlreadyExists, api.ReasonOwnedElsewhere
	for name, c := range map[string]struct {
		claim  ownership.Claim
		found  ownership.Marker
		result string
	}{
		"applied again in its namespace":     {tenant, own, created},
		"a later namespace":                  {tenant, earlierNamespace, exists},
		"a rebuilt cluster":                  {tenant, otherCluster, exists},
		"no UIDs":                            {tenant, old, exists},
		"an intent is no claim":              {ownership.Claim{Borrows: true, Held: api.OwnershipCreating}, earlierNamespace, exists},
		"Adoption, a later namespace":        {trusted, earlierNamespace, adopted},
		"Adoption, a rebuilt cluster":        {trusted, otherCluster, adopted},
		"Adoption, no UIDs":                  {trusted, old, adopted},
		"status, no UIDs":                    {restored, old, created},
		"status, a restored namespace":       {restored, earlierNamespace, created},
		"status, a rebuilt cluster":          {restored, otherCluster, adopted},
		"own credentials, a later namespace": {ownership.Claim{}, earlierNamespace, created},
		"own credentials, no UIDs":           {ownership.Claim{}, old, created},
		"own credentials, a rebuilt cluster": {ownership.Claim{}, otherCluster, adopted},
		"taken by a cluster of the same ID":  {holder, otherCluster, elsewhere},
		"taken, and stood down":              {ownership.Claim{ClaimedHere: true, Adopt: true}, otherCluster, elsewhere},
		"taken back":                         {ownership.Claim{ClaimedHere: true, TakeOverFrom: us}, otherCluster, adopted},
		"a new owner ID":                     {holder, marker("arn:eks/former/shop/acme", "c1", "n1"), created},
		"a new owner ID, no status":          {tenant, marker("former/shop/acme", "c1", "n1"), created},
		"a first owner ID, no UIDs":          {restored, marker("c1/shop/acme", "", ""), created},
		"another owner ID, no UIDs":          {restored, marker(them, "", ""), elsewhere},
		"another resource of this cluster":   {trusted, marker("cluster/shop/other", "c1", "n1"), elsewhere},
		"another namespace of this cluster":  {trusted, marker("cluster/bank/acme", "c1", "n2"), elsewhere},
	} {
		t.Run(name, func(t *testing.T) {
			c.claim.Home, c.claim.Owner = home, us
			next, refusal := ownership.Decide(c.claim, "acme", described(c.found.String()))
			if refusal != nil {
				assert.Equal(t, c.result, refusal.Reason)
				return
			}
			assert.EqualValues(t, c.result, next.Ownership())
			next.Adopted = false
			assert.Equal(t, own, next)
		})
	}
	t.Run("a reference", func(t *testing.T) {
		tenant.Home, tenant.Owner, trusted.Home, trusted.Owner = home, "cluster/shop/copy", home, us
		for found, refused := range map[ownership.Marker]bool{
			earlierNamespace: true, old: true, own: false, otherCluster: false, marker(them, "", ""): false, marker("cluster/bank/acme", "c1", "n2"): false,
		} {
			assert.Equal(t, refused, tenant.CheckReference("acme", described(found.String())) != nil, found)
			assert.Nil(t, trusted.CheckReference("acme", described(found.String())))
		}
	})
	t.Run("a cluster's markers", func(t *testing.T) {
		for found, marked := range map[ownership.Marker]bool{
			own: true, old: true, otherCluster: true, marker(them, "c1", "n1"): true, marker("c1/a/b", "", ""): true, {Owner: us, Released: true}: true,
			{}: false, marker(them, "", ""): false, marker(them, "c0", "n1"): false, marker("cluster/2/shop/acme", "", ""): false,
		} {
			assert.Equal(t, marked, home.Marked(found), found)
		}
	})
}

func TestTheAnsibleOperatorsFinalizerAdopts(t *testing.T) {
	org := &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "acme", Finalizers: []string{api.Finalizer}}}
	assert.Equal(t, ownership.Claim{Home: home, Owner: us}, ownership.ClaimOf(org, home))
	org.Finalizers = append(org.Finalizers, api.AnsibleFinalizer)
	assert.Equal(t, ownership.Claim{Home: home, Owner: us, Adopt: true}, ownership.ClaimOf(org, home))
}

// These texts are stored in people's registries: every later release must still read them.
var storedMarkers = map[string]ownership.Marker{
	"This organization is managed from Kubernetes: change it there, and keep this team. [owner=cluster/shop/acme origin=created state=held cluster=c1 namespace=n1]": {Owner: us, ClusterUID: "c1", NamespaceUID: "n1"},

	"This organization is managed from Kubernetes: change it there, and keep this team. [owner=cluster/shop/acme origin=created state=held]": {Owner: us},
	"This organization is managed from Kubernetes: change it there, and keep this team. [owner=cluster/shop/acme origin=adopted state=held]": {Owner: us, Adopted: true},
	"This organization is no longer managed from Kubernetes. Keep this team. [owner=cluster/shop/acme origin=created state=released]":        {Owner: us, Released: true},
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
