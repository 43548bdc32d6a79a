package release

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/test/rig"
)

func renderChart(values string) (string, error) {
	return execute(values, "helm", "template", "quay-team", "config/onboarding/chart", "--values=-")
}

func chart(t *testing.T, values string) string {
	t.Helper()
	manifests, err := renderChart(values)
	require.NoError(t, err)
	return manifests
}

// processTemplate fills in the OpenShift Template as "oc process" does, and returns its objects.
func processTemplate(t *testing.T, values map[string]string) string {
	t.Helper()
	return process(t, read(t, "config/onboarding/template.yaml"), values)
}

func process(t *testing.T, text string, values map[string]string) string {
	t.Helper()
	type template struct {
		Parameters []struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		} `json:"parameters"`
	}
	for _, parameter := range only[template](t, text, "Template").Parameters {
		value, given := values[parameter.Name]
		if !given {
			value = parameter.Value
		}
		text = strings.NewReplacer("${{"+parameter.Name+"}}", value, "${"+parameter.Name+"}", value).Replace(text)
	}
	_, objects, _ := strings.Cut(text, "\nobjects:")
	return strings.ReplaceAll(strings.ReplaceAll(objects, "\n  - ", "\n---\n"), "\n    ", "\n")
}

func assertGoneFromQuay(t *testing.T, organization string) {
	t.Helper()
	_, err := stack.Quay.Client.GetOrganization(t.Context(), organization)
	assert.ErrorIs(t, err, quayclient.ErrNotFound)
}

// assertOnboarded checks a team whose member may push to the repository api.
func assertOnboarded(t *testing.T, team, member string) {
	t.Helper()
	ctx, quay := t.Context(), stack.Quay.Client
	awaitReason(t, "QuayOrganization", team, team, v1alpha1.ReasonConverged)

	members, err := quay.GetTeamMembers(ctx, team, "developers")
	require.NoError(t, err)
	require.Len(t, members.Members, 1)
	assert.Equal(t, member, members.Members[0].Name)
	teams, err := quay.ListRepositoryTeamPermissions(ctx, team, "api")
	require.NoError(t, err)
	assert.Equal(t, []quayclient.Permission{{Name: "developers", Role: "write"}}, teams)
	robots, err := quay.ListRepositoryUserPermissions(ctx, team, "api")
	require.NoError(t, err)
	assert.Subset(t, robots, []quayclient.Permission{
		{Name: team + "+push", Role: "write", IsRobot: true},
		{Name: team + "+pull", Role: "read", IsRobot: true},
	})
	var account corev1.ServiceAccount
	require.NoError(t, stack.Cluster.Client.Get(ctx, client.ObjectKey{Namespace: team, Name: "default"}, &account))
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "quay-pull"}}, account.ImagePullSecrets)
}

func newMember(t *testing.T) string {
	t.Helper()
	member := rig.UniqueName("member")
	require.NoError(t, stack.Quay.EnsureUsers(t.Context(), member))
	return member
}

func TestChartOnboardsThreeTeamsAndOffboardsOne(t *testing.T) {
	needOperator(t)
	t.Parallel()
	member := newMember(t)
	leaving, staying, ownSecret := rig.UniqueName("leaving"), rig.UniqueName("staying"), rig.UniqueName("own-secret")
	manifests := map[string]string{}
	for team, values := range map[string]string{
		leaving:   "repositories: [api]",
		staying:   "repositories: [{name: api, description: The API}, tools/linter]",
		ownSecret: "repositories: [api, {name: docs, visibility: public}]\nquaySecret: own",
	} {
		manifests[team] = chart(t, fmt.Sprintf("team: %s\nmembers: [%s]\n%s", team, member, values))
		apply(t, manifests[team])
	}
	require.NoError(t, stack.Cluster.CreateSecret(t.Context(), client.ObjectKey{Namespace: ownSecret, Name: "own"}, stack.Quay.Credentials()))
	for team := range manifests {
		assertOnboarded(t, team, member)
	}

	_, err := stack.Cluster.KubectlWithInput(t.Context(), manifests[leaving], "delete", "--filename=-", "--timeout=2m")
	require.NoError(t, err)
	assertGoneFromQuay(t, leaving)
	assertOnboarded(t, staying, member)
	assertOnboarded(t, ownSecret, member)
}

func TestTemplateOnboardsATeamAsTheChartDoes(t *testing.T) {
	needOperator(t)
	t.Parallel()
	team, member := rig.UniqueName("template"), newMember(t)
	spec := func(manifests string) v1alpha1.QuayOrganizationSpec {
		return only[v1alpha1.QuayOrganization](t, manifests, "QuayOrganization").Spec
	}
	want := spec(chart(t, "{team: "+team+", email: pay@example.com, membersFrom: [{role: edit}], pullNamespaces: [prod], rotateEvery: 30d, rotateOverlap: 1d}"))
	want.QuayRepositories = []v1alpha1.Repository{}
	assert.Equal(t, want, spec(processTemplate(t, map[string]string{
		"TEAM": team, "EMAIL": "pay@example.com", "MEMBERS_FROM": `[{"role":"edit"}]`, "PULL_NAMESPACES": `["prod"]`, "ROTATE_EVERY": "30d", "ROTATE_OVERLAP": "1d",
	})))

	apply(t, processTemplate(t, map[string]string{"TEAM": team, "MEMBERS": `["` + member + `"]`, "REPOSITORIES": `[{"name":"api"}]`}))
	assertOnboarded(t, team, member)
}

// The team has a repository that no resource declares, too.
func TestUpgradingATeamFromEachReleaseRevokesNothing(t *testing.T) {
	needOperator(t)
	t.Parallel()
	member := newMember(t)
	releases, err := rig.Releases()
	require.NoError(t, err)
	for name, render := range map[string]func(tree rig.Tree, team string) string{
		"chart": func(tree rig.Tree, team string) string {
			return run(t, "helm", "template", "quay-team", tree.Path("config/onboarding/chart"), "--set=team="+team+",members={"+member+"},repositories={api}")
		},
		"template": func(tree rig.Tree, team string) string {
			text, err := os.ReadFile(tree.Path("config/onboarding/template.yaml"))
			require.NoError(t, err)
			return process(t, string(text), map[string]string{"TEAM": team, "MEMBERS": `["` + member + `"]`, "REPOSITORIES": `[{"name":"api"}]`})
		},
	} {
		for _, release := range releases {
			t.Run(name+" "+release.Commit, func(t *testing.T) {
				t.Parallel()
				ctx, quay, team := t.Context(), stack.Quay.Client, rig.UniqueName(name)
				apply(t, render(release.Tree, team))
				assertOnboarded(t, team, member)
				require.NoError(t, quay.CreateRepository(ctx, team, "pushed", "", false))
				before := grantsOf(t, team)
				require.Len(t, before, 6)

				// Any removal would now wait, and keep the resource from being Ready.
				kubectl(t, "patch", "quayorganization/"+team, "--namespace="+team, "--type=merge", `--patch={"spec": {"safeguards": {"maxRemovals": 0}}}`)
				apply(t, render(rig.Checkout(), team))
				assertOnboarded(t, team, member)
				assert.Equal(t, before, grantsOf(t, team))

				require.NoError(t, quay.DeleteTeamPermission(ctx, team, "pushed", "developers"))
				kubectl(t, "annotate", "quayorganization/"+team, "--namespace="+team, v1alpha1.ReconcileAnnotation+"=now")
				eventually(t, func(c *assert.CollectT) { assert.Equal(c, before, grantsOf(c, team)) })
			})
		}
	}
}

func TestChartGivesOtherNamespacesAPullSecret(t *testing.T) {
	needOperator(t)
	t.Parallel()
	team, production := rig.UniqueName("team"), newNamespace(t, stack.Quay.Credentials())
	apply(t, chart(t, fmt.Sprintf("{team: %s, pullNamespaces: [%s]}", team, production)))
	awaitReason(t, "QuayPullSecret", production, "quay-pull-"+team, v1alpha1.ReasonConverged)
	var account corev1.ServiceAccount
	require.NoError(t, stack.Cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: production, Name: "default"}, &account))
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "quay-pull-" + team}}, account.ImagePullSecrets)
}

// grantsOf returns the roles of a team's three grantees, by grantee and repository.
func grantsOf(t require.TestingT, team string) map[string]string {
	roles, quay := map[string]string{}, stack.Quay.Client
	for grantee, list := range map[string]func(context.Context, string, string) ([]quayclient.RepositoryRole, error){
		"developers": quay.ListTeamPermissions, "push": quay.ListRobotPermissions, "pull": quay.ListRobotPermissions,
	} {
		grants, err := list(context.Background(), team, grantee)
		require.NoError(t, err)
		for _, grant := range grants {
			roles[grantee+" on "+grant.Repository] = grant.Role
		}
	}
	return roles
}

func TestATeamCreatesByPushUnderTheWholeSampleConnection(t *testing.T) {
	needOperator(t)
	t.Parallel()
	ctx, team, member := t.Context(), rig.UniqueName("pusher"), newMember(t)
	sample := regexp.MustCompile(`(?m)^  # ( *\w+:)`).ReplaceAllString(read(t, "config/samples/quay_v1alpha1_quayconnection.yaml"), "  $1")
	apply(t, strings.NewReplacer("name: central", "name: "+team, "carol", member, "deniedUsers: []", "deniedUsers: ["+team+"-nobody]").Replace(sample))
	apply(t, chart(t, fmt.Sprintf("{team: %s, connection: %[1]s, members: [%s], createByPush: true}", team, member)))
	awaitReason(t, "QuayOrganization", team, team, v1alpha1.ReasonConverged)

	if quay := stack.Quay; quay.Simulator != nil {
		reply, err := quay.Simulator.Do(member, "POST", "/api/v1/repository", `{"namespace": "`+team+`", "repository": "pushed", "visibility": "private", "description": ""}`)
		require.NoError(t, err, reply)
	} else {
		robot, err := quay.Client.GetRobot(ctx, team, "push")
		require.NoError(t, err)
		_, err = quay.Push(ctx, authn.Basic{Username: team + "+push", Password: robot.Token}, team, "pushed", "v1")
		require.NoError(t, err)
	}
	grants := grantsOf(t, team)
	assert.Equal(t, []string{"write", "read"}, []string{grants["developers on pushed"], grants["pull on pushed"]})
	assert.Contains(t, []string{"write", "admin"}, grants["push on pushed"])
	security, err := stack.Quay.Client.ListTeamPermissions(ctx, team, "security")
	require.NoError(t, err)
	assert.Len(t, security, 1)

	t.Run("and the connection's Events are where the manual says", func(t *testing.T) {
		eventually(t, func(c *assert.CollectT) {
			events := kubectl(t, "events", "--namespace=default", "--for=quayconnection/"+team)
			assert.Contains(c, events, "PolicyChanged")
			assert.Contains(c, events, "UnknownUser")
		})
	})
}

func TestChartRefusesBadValuesByName(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ name, values, want string }{
		{"no team", "members: [alice]", "/team"},
		{"capitals", "team: Payments", "/team"},
		{"a name that only Kubernetes allows", "team: a--b", "/team"},
		{"a system namespace", "team: kube-system", "/team"},
		{"a misspelt key", "team: ab\nmember: [alice]", "'member'"},
		{"one member without a list", "team: ab\nmembers: alice", "/members"},
		{"a period without its unit", "team: ab\nrotateEvery: 30", "/rotateEvery"},
		{"a role and a group in one entry", "team: ab\nmembersFrom: [{role: edit, group: devs}]", "/membersFrom"},
		{"a misspelt repository key", "team: ab\nrepositories: [{name: api, visiblity: public}]", "'visiblity'"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			_, err := renderChart(tc.values)
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

// A value that only the CRD refuses makes Argo CD retry a sync that cannot succeed.
func TestChartAndCRDAgreeOnEachValue(t *testing.T) {
	t.Parallel()
	const placeholder = "stand-in"
	long := strings.Repeat("a", 256)
	for values, texts := range map[string][]string{
		"repositories: [%q]":                {"tools/linter", "a_b.c", "Web", "my api", "api/", "api/tag", "api/permissions/user/x", "api/build/x", long},
		"repositories: [other, {name: %q}]": {"tag", "Web", "api/mirror", "other"},
		"members: [%q]":                     {"Frank.Jones", "ab+ci", "josé", "user/push", "a", "alice,bob", "alice smith", long},
		"membersFrom: [{role: %q}]":         {"edit", "", long},
		"email: %q":                         {"team@example.com", "team", "a@b c@d"},
		"connection: %q":                    {"quay.eu", "Central", long},
		"quaySecret: %q":                    {"own-1", "my_secret"},
	} {
		standIn := placeholder
		if strings.HasPrefix(values, "email") {
			standIn += "@example.com"
		}
		accepted := chart(t, fmt.Sprintf("team: ab\n"+values, standIn))
		for _, text := range texts {
			_, err := renderChart(fmt.Sprintf("team: ab\n"+values, text))
			faults := schema.Admit(decode(t, strings.ReplaceAll(accepted, standIn, text))[1])
			assert.Equal(t, len(faults) == 0, err == nil, "%s: the CRD says %v, and the chart %v", fmt.Sprintf(values, text), faults, err)
		}
	}
}

func TestChartKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const description = "a: b # \"c\"\n{{ d }} <é>"
	values := fmt.Sprintf("team: \"123\"\r\nmembers: [\"no\", \"007\"]\r\nrepositories: [\"1e3\", {name: \"on\", description: %q}]\r\n", description)
	organization := only[v1alpha1.QuayOrganization](t, chart(t, values), "QuayOrganization")

	assert.Equal(t, "123", organization.Namespace)
	assert.Equal(t, []string{"no", "007"}, organization.Spec.QuayTeams[0].Members)
	repositories := organization.Spec.QuayRepositories
	require.Len(t, repositories, 2)
	assert.Equal(t, []string{"1e3", "on", description}, []string{repositories[0].Name, repositories[1].Name, *repositories[1].Description})
}

func TestExampleTeamsRender(t *testing.T) {
	t.Parallel()
	teams, err := filepath.Glob(rig.Path("config", "onboarding", "teams", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, teams)
	for _, file := range teams {
		manifests := run(t, "helm", "template", "quay-team", "config/onboarding/chart", "--values="+file)
		assert.Equal(t, "central", only[v1alpha1.QuayOrganization](t, manifests, "QuayOrganization").Spec.ConnectionRef.Name)
	}
}

// Argo CD reads this option from an Application only since 3.1, but from a resource's annotation in every version.
func TestArgoCDIsToldOnTheResourceThatItsCRDMayComeLater(t *testing.T) {
	t.Parallel()
	const option = "SkipDryRunOnMissingResource=true"
	organization := only[v1alpha1.QuayOrganization](t, chart(t, "team: ab"), "QuayOrganization")
	assert.Equal(t, option, organization.Annotations["argocd.argoproj.io/sync-options"])
	assert.NotContains(t, read(t, "config/onboarding/applicationset.yaml"), option)
	assert.NotContains(t, read(t, "config/gitops/argocd/application.yaml"), option)
}
