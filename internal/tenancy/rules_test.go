package tenancy_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/inventory"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const owner = "cluster/shop/shop"

var privileges = []api.Privilege{
	api.AllowPublicRepositories, api.AllowAdminAccess, api.AllowAdoption, api.AllowUsers, api.AllowQuota, api.AllowTeamSync, api.AllowOutboundConnections,
}

// input is the organization shop in the namespace shop. Each namespace has the label name.
func input(spec string, attachments ...api.Attachment) *snapshot.Snapshot {
	org := specs.Organization("shop", spec)
	org.Namespace = "shop"
	return &snapshot.Snapshot{
		Name: types.NamespacedName{Namespace: "shop", Name: "shop"}, Organization: org, Attachments: attachments, Inventory: inventory.New(),
		Labels: map[string]map[string]string{"shop": {"name": "shop"}, "app": {"name": "app"}, "bank": {"name": "bank"}},
	}
}

func through(in *snapshot.Snapshot, allow ...api.Privilege) *snapshot.Snapshot {
	in.Connection = &api.QuayConnection{
		ObjectMeta: metav1.ObjectMeta{Name: "central"}, Spec: api.QuayConnectionSpec{NamespaceSelector: &metav1.LabelSelector{}, Allow: allow},
	}
	return in
}

func merge(t *testing.T, in *snapshot.Snapshot) *tenancy.Union {
	union := tenancy.Merge(in)
	require.Nil(t, union.Problem)
	return union
}

func assertRefusal(t *testing.T, refusal *problem.Problem, reason, says string) {
	t.Helper()
	if says == "" {
		assert.Nil(t, refusal)
	} else if assert.NotNil(t, refusal) {
		assert.Equal(t, reason, refusal.Reason)
		assert.Contains(t, refusal.Error(), says)
	}
}

func TestEachPrivilegeIsNeededAndEnough(t *testing.T) {
	const mirror = `quayMirror: {type: quay, url: "https://quay.io", namespace: one, robot: ci`
	for _, c := range []struct {
		privilege   api.Privilege
		spec, field string
	}{
		{api.AllowPublicRepositories, `quayRepositories: [{name: web, visibility: public}]`, "spec.quayRepositories[0].visibility"},
		{api.AllowPublicRepositories, mirror + `, visibility: public}`, "spec.quayMirror.visibility"},
		{api.AllowAdminAccess, `quayTeams: [{name: devs, role: admin}]`, "spec.quayTeams[0].role"},
		{api.AllowAdminAccess, `quayTeams: [{name: devs, role: creator}]`, "spec.quayTeams[0].role"},
		{api.AllowAdminAccess, `quayTeams: [{name: owners, role: member}]`, "spec.quayTeams[0].role"},
		{api.AllowAdminAccess, `quayDefaultPerms: [{name: bob, role: admin}]`, "spec.quayDefaultPerms[0].role"},
		{api.AllowAdminAccess, `quayRepositories: [{name: web, perms: [{name: bob, role: admin}]}]`, "spec.quayRepositories[0].perms[0].role"},
		{api.AllowAdminAccess, `quayRepositoryPerms: [{name: bob, role: admin}]`, "spec.quayRepositoryPerms[0].role"},
		{api.AllowAdoption, `adoptionPolicy: Adopt`, "spec.adoptionPolicy"},
		{api.AllowAdoption, `takeOverFrom: a/b/c`, "spec.takeOverFrom"},
		{api.AllowUsers, `quayUsers: [{username: svc}]`, "spec.quayUsers"},
		{api.AllowQuota, `quayQuota: {limit: 1Gi}`, "spec.quayQuota"},
		{api.AllowTeamSync, `quayTeams: [{name: devs, sync: {groupDN: cn=one}}]`, "spec.quayTeams[0].sync"},
		{api.AllowOutboundConnections, `quayProxyCache: {registry: quay.io}`, "spec.quayProxyCache"},
		{api.AllowOutboundConnections, `quayQuotaNotifications: [{title: a, method: quay_notification}, {title: b, method: email}]`, "spec.quayQuotaNotifications[1].method"},
		{api.AllowOutboundConnections, mirror + `}`, "spec.quayMirror"},
		{api.AllowOutboundConnections, `quayRepositories: [{name: web, mirror: {source: quay.io/a, tags: [a], robot: ci}}]`, "spec.quayRepositories[0].mirror"},
		{api.AllowOutboundConnections, `quayRepositories: [{name: web, notifications: [{title: a, method: slack}]}]`, "spec.quayRepositories[0].notifications[0].method"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			others := slices.DeleteFunc(slices.Clone(privileges), func(p api.Privilege) bool { return p == c.privilege })
			refusal := tenancy.Merge(through(input(c.spec), others...)).Problem
			assertRefusal(t, refusal, api.ReasonNotAllowed, c.field+": needs "+string(c.privilege)+` in spec.allow of QuayConnection "central"`)
			merge(t, through(input(c.spec), privileges...))
			merge(t, input(c.spec))

			if _, parts := specs.Split(input(c.spec).Organization); len(parts) > 0 {
				union := merge(t, through(input(`{}`, parts...), others...))
				assertRefusal(t, union.Verdicts[0].Problem, api.ReasonNotAllowed, "needs "+string(c.privilege))
				assert.Empty(t, item.Roots(&union.Desired.Contents))
			}
		})
	}
}

func TestTheAnsibleOperatorsFinalizerCountsAsAdoption(t *testing.T) {
	in := through(input(`{}`))
	in.Organization.Finalizers = []string{api.AnsibleFinalizer}
	refusal := tenancy.Merge(in).Problem
	assertRefusal(t, refusal, api.ReasonNotAllowed, "metadata.finalizers")
}

func TestNamesAndNamespaces(t *testing.T) {
	for name, allowed := range map[string]bool{"shop": true, "shop.dev": true, "shop.a-b": true, "shop.a_b": false, "shop-dev": false, "shops": false, "bank": false} {
		in := through(input("quayOrgName: " + name))
		refusal := tenancy.Merge(in).Problem
		assert.Equal(t, allowed, refusal == nil, name)
		in.Connection.Spec.OrganizationNames = api.NamesAny
		merge(t, in)
	}
	for _, selector := range []*metav1.LabelSelector{
		nil, {MatchLabels: map[string]string{"name": "bank"}}, {MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "name", Operator: "Is"}}},
	} {
		in := through(input(`{}`))
		in.Connection.Spec.NamespaceSelector = selector
		refusal := tenancy.Merge(in).Problem
		assertRefusal(t, refusal, api.ReasonNotAllowed, `does not select namespace "shop"`)
	}
}

func TestAConnectionSetsTheDefaultQuotaAndNeverTakesOnUsers(t *testing.T) {
	for spec, limit := range map[string]api.ByteSize{`adoptionPolicy: Adopt`: "1Gi", `quayQuota: {limit: 2Gi}`: "2Gi"} {
		in := through(input(spec), privileges...)
		in.Connection.Spec.DefaultQuota = &api.Quota{Limit: "1Gi"}
		desired := merge(t, in).Desired
		assert.Equal(t, limit, desired.QuayQuota.Limit)
		assert.False(t, desired.AdoptUsers)
	}
	assert.True(t, merge(t, input(`adoptionPolicy: Adopt`)).Desired.AdoptUsers)
}

// existing is an organization with the admin team leads, a robot made by hand and one made for the resource.
func existing() *model.Observed {
	observed := model.NewObserved("admin", quayclient.Config{})
	observed.Teams["leads"] = &model.Team{Team: quayclient.Team{Name: "leads", Role: "admin"}}
	observed.Robots["theirs"] = &model.Robot{Robot: quayclient.Robot{Name: "theirs", Token: "A"}}
	observed.Robots["ours"] = &model.Robot{Robot: quayclient.Robot{Name: "ours", Token: "B", Metadata: map[string]string{"createdFor": owner}}}
	return observed
}

func TestWhatIsInQuayCanNeedAPrivilege(t *testing.T) {
	for spec, says := range map[string]string{
		`quayRobots: [{name: theirs}]`: "",
		`quayRobots: [{name: ours, secret: {name: a}}, {name: new, secret: {name: b}}]`:  "",
		`quayRobots: [{name: theirs, secret: {name: a}}]`:                                "Adoption",
		`quayRobots: [{name: theirs, rotateEvery: 1d}]`:                                  "Adoption",
		`quayRobots: [{name: theirs, federations: [{issuer: "https://a", subject: b}]}]`: "Adoption",
		`quayTeams: [{name: leads, members: [bob]}]`:                                     "AdminAccess",
		`quayTeams: [{name: leads, role: member}]`:                                       "AdminAccess",
	} {
		t.Run(spec, func(t *testing.T) {
			refusal := reviewed(merge(t, through(input(spec)))).Problem
			assertRefusal(t, refusal, api.ReasonNotAllowed, says)
			refusal = reviewed(merge(t, through(input(spec), privileges...))).Problem
			assert.Nil(t, refusal)

			_, parts := specs.Split(input(spec).Organization)
			union := merge(t, through(input(`{}`, parts...)))
			union = reviewed(union)
			refusal = union.Problem
			assert.Nil(t, refusal, "an attachment's fault is its own")
			assertRefusal(t, union.Verdicts[0].Problem, api.ReasonNotAllowed, says)
			assert.Equal(t, says == "", item.Roots(&union.Desired.Contents)[union.Verdicts[0].Item])
		})
	}
}

func reviewed(union *tenancy.Union) *tenancy.Union {
	union, _ = union.Review(existing(), owner)
	return union
}
