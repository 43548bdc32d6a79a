package preview_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	web          = "quayRepositories: [{name: web, perms: [{name: bob}]}]\n"
	securityTeam = "baseline:\n  quayTeams: [{name: security, members: [carol]}]\n"
	securityRule = "  quayRepositoryPerms: [{name: security, type: team}]\n"
	prunes       = "  quayPrune: [{method: tags, value: 9}]\n"
	everything   = securityTeam + prunes + "  quayRepositoryPerms: [{name: security, type: team}, {name: alice, role: write, repositories: 'w*'}]\n" +
		"  quayDefaultPerms: [{name: security, type: team}, {name: carol, creator: bob}]\n"
)

var forbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("not yours"))

func central(spec string) *api.QuayConnection {
	connection := &api.QuayConnection{ObjectMeta: metav1.ObjectMeta{Name: "central"}}
	if err := yaml.UnmarshalStrict([]byte(spec), &connection.Spec); err != nil {
		panic(err)
	}
	connection.Spec.NamespaceSelector, connection.Spec.OrganizationNames = &metav1.LabelSelector{}, api.NamesAny
	return connection
}

// connected declares an organization, and then its connection.
func connected(spec, connection string) []api.Resource {
	org := organization(spec)
	org.Spec.QuaySecret, org.Spec.ConnectionRef = nil, &api.LocalReference{Name: "central"}
	return []api.Resource{org, central(connection)}
}

func TestAChangedConnectionIsPlannedForItsOrganizations(t *testing.T) {
	const notEnforced = "note: until the resource can be applied, the connection's baseline is not enforced"
	for name, c := range map[string]struct {
		spec, before, after string
		want                []string
	}{
		"a new baseline": {spec: web, after: securityTeam + securityRule, want: []string{
			`add team "security" (member)`, `add member "carol" of team "security"`, `add grant "team/security" of repository "web" (read)`,
		}},
		"another field, under Remove": {spec: web + "unmanagedAccess: Remove", before: everything, after: everything + "allow: [Quota]"},
		"a dropped rule": {
			spec: web, before: securityTeam + securityRule, after: securityTeam, want: []string{`remove grant "team/security" of repository "web" (read), losing access`},
		},
		"a dropped baseline, under safeguards": {spec: web, before: securityTeam + securityRule + prunes, after: "safeguards: {maxRemovals: 0}", want: []string{
			`remove prune policy "keep 9"`, `remove team "security", losing access, once approved`,
			`withheld: grant "team/security" of repository "web": it waits for approval`, `withheld: member "carol" of team "security": it waits for approval`,
			`withheld: team "security": it waits for approval`,
		}},
		"a denied user": {spec: web, after: "{deniedUsers: [Bob], safeguards: {maxRemovals: 0}}", want: []string{
			`remove grant "user/bob" of repository "web" (denied), losing access`,
			`note: user "bob": a spec names this user, who is in the connection's deniedUsers and gets no access`,
		}},
		"a denied user where the spec is no longer allowed": {
			spec: "quayTeams: [{name: devs, role: creator, members: [bob]}]", before: "allow: [CreateRepositories]", after: securityTeam + "deniedUsers: [bob]",
			want: []string{`remove member "bob" of team "devs" (denied), losing access`, "error: NotAllowed", notEnforced},
		},
		"an invalid baseline": {spec: web + "unmanagedAccess: Remove", before: everything, after: "baseline:\n" + securityRule, want: []string{
			"error: NotAllowed", "note: a QuayConnection that is missing or not valid removes nothing of its baseline",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := connected(c.spec, c.before), connected(c.spec, c.after)
			w := applied(t, before)
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: after, Previous: before}), "against the previous files")
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: after[1:], Cluster: w.cluster.Build()}), "against the cluster")
		})
	}
}

func TestAnOrganizationThatIsBrokenAlreadyDoesNotFailItsConnectionsPlan(t *testing.T) {
	w := applied(t, connected(web, ""))
	cluster, org := w.cluster.Build(), organization("")
	require.NoError(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(org), org))
	org.Spec.QuayRepositories[0].Perms = []api.Permission{{Name: "carol"}, {Name: "carol"}}
	org.Status.Conditions = []api.Condition{{Type: api.ConditionReady, Reason: api.ReasonInvalidSpec}}
	require.NoError(t, cluster.Update(t.Context(), org))

	report := w.plan(preview.Request{Resources: []api.Resource{central("deniedUsers: [bob]")}, Cluster: cluster})[0]
	assert.Empty(t, report.Errors)
	assert.Contains(t, report.Notes[0], "it shows InvalidSpec already")
	require.Len(t, report.Changes, 1)
	assert.Equal(t, `grant "user/bob" of repository "web" (denied)`, report.Changes[0].Subject())
}

func TestAPlanShowsADenialWhateverTheResourceSays(t *testing.T) {
	for _, spec := range []string{"suspend: true", "mode: Plan", "mode: Reference"} {
		t.Run(spec, func(t *testing.T) {
			w := applied(t, connected(web, ""))
			report := w.plan(preview.Request{Resources: connected(web+spec, "deniedUsers: [bob]"), Cluster: w.cluster.Build()})[0]
			assert.Contains(t, report.Changes, preview.Change{Action: "remove", Kind: api.KindGrant, Of: "web", Name: "user/bob", Detail: "denied", Loss: "access"})
		})
	}
}

func TestTheBaselineOfAConnectionThatIsNotReadIsTakenAsRecorded(t *testing.T) {
	const remove = "unmanagedAccess: Remove\nquayPrune: []\n"
	before := connected(web+remove, everything)
	w := applied(t, before)
	require.NoError(t, specs.Edit("PUT /organization/acme/robots/manual {}").Apply(w.quay))
	changes := func(request preview.Request) (subjects []string) {
		report := w.plan(request)[0]
		require.Empty(t, report.Errors)
		for _, change := range report.Changes {
			subjects = append(subjects, string(change.Action)+" "+change.Subject())
		}
		return subjects
	}
	edited := connected("quayRepositories: [{name: web}]\n"+remove, "")[:1]
	want := []string{`remove grant "user/bob" of repository "web" (read)`, `remove robot "manual" (loses its access now, and is deleted after 7d)`}

	tenant := w.cluster.WithInterceptorFuncs(interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
			if _, is := into.(*api.QuayConnection); is {
				return forbidden
			}
			return c.Get(ctx, key, into, options...)
		},
	}).Build()
	assert.Equal(t, want, changes(preview.Request{Resources: edited, Cluster: tenant}), "it may not be read")
	assert.Equal(t, want, changes(preview.Request{Resources: edited, Previous: before}), "it is deleted from the files")

	unrecorded := preview.Request{Resources: edited, Previous: before[:1]}
	assert.Subset(t, changes(unrecorded), want, "without any record of it, no removal is hidden")
	assert.Contains(t, w.plan(unrecorded)[0].Notes, "the operator spares what the connection's baseline supplies, which may be among these removals")
}

func TestWhatAPlanSaysOfTheConnectionItself(t *testing.T) {
	before, after := connected("", ""), connected("", securityTeam)
	suspended := connected("suspend: true", "")[0].(*api.QuayOrganization)
	suspended.Name = "paused"
	w := applied(t, before)
	cluster := w.cluster.WithObjects(suspended, &api.QuayOrganization{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "other"}}).Build()
	noList := interceptor.NewClient(cluster, interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return forbidden
	}})

	for name, c := range map[string]struct {
		request          preview.Request
		state            preview.ConnectionState
		orgs, suspended  []string
		errorSays, notes string
	}{
		"changed":   {request: preview.Request{Resources: after[1:], Cluster: cluster}, state: "changed", orgs: []string{"shop/acme", "shop/paused"}, suspended: []string{"shop/paused"}},
		"unchanged": {request: preview.Request{Resources: before[1:], Cluster: noList}, state: "unchanged"},
		"deleted":   {request: preview.Request{Resources: before[:1], Previous: before}, state: "deleted", orgs: []string{"shop/acme"}, notes: "removes nothing"},
		"in the files": {
			request: preview.Request{Resources: after, Previous: before}, state: "changed", orgs: []string{"shop/acme"}, notes: "not in the files is unknown",
		},
		"alone in the files": {request: preview.Request{Resources: after[1:]}, state: "unknown", errorSays: "the files hold none of its organizations"},
		"no right to list":   {request: preview.Request{Resources: after, Cluster: noList}, state: "changed", orgs: []string{"shop/acme"}, errorSays: "you may not list QuayOrganizations"},
	} {
		t.Run(name, func(t *testing.T) {
			report := preview.Connections(t.Context(), c.request)[0]
			assert.Equal(t, c.state, report.State)
			assert.ElementsMatch(t, c.orgs, report.Organizations)
			assert.ElementsMatch(t, c.suspended, report.Suspended)
			var failures []string
			for _, failure := range report.Errors {
				failures = append(failures, failure.Message)
			}
			for i, texts := range [][]string{failures, report.Notes} {
				if want := []string{c.errorSays, c.notes}[i]; want == "" {
					assert.Empty(t, texts)
				} else {
					assert.Contains(t, slices.Concat(texts, []string{""})[0], want)
				}
			}
		})
	}
}
