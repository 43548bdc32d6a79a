package preview_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/apply"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	ownerID     = "prod"
	robotIsKept = `remove robot "ci" (loses its access now, and is deleted after 7d), losing access`
)

func organization(spec string) *api.QuayOrganization {
	org := specs.Organization("acme", spec)
	org.Namespace, org.Spec.QuaySecret = "shop", &api.LocalReference{Name: "quay"}
	return org
}

// listed declares a spec in one resource.
func listed(spec string) []api.Resource { return []api.Resource{organization(spec)} }

// attached gives each team, robot and repository of a spec a resource of its own, after the organization's.
func attached(spec string) []api.Resource {
	org, attachments := specs.Split(organization(spec))
	resources := []api.Resource{org}
	for _, attachment := range attachments {
		resources = append(resources, attachment)
	}
	return resources
}

func attachedRepository(policy api.DeletionPolicy) []api.Resource {
	resources := attached("quayRepositories: [{name: web}]")
	resources[1].(*api.QuayRepository).Spec.DeletionPolicy = policy
	return resources
}

// world is a Quay and a cluster that hold what the operator makes of some resources.
type world struct {
	*testing.T
	quay    *quaytest.Quay
	conn    *connection.Connection
	cluster *fake.ClientBuilder
}

func applied(t *testing.T, resources []api.Resource) *world {
	t.Helper()
	scheme := runtime.NewScheme()
	require.NoError(t, errors.Join(corev1.AddToScheme(scheme), api.AddToScheme(scheme)))
	w := &world{T: t, quay: quaytest.New(specs.Database()), cluster: fake.NewClientBuilder().WithScheme(scheme)}
	credentials, err := connection.ParseSecret(map[string][]byte{connection.KeyHost: []byte(quaytest.URL), connection.KeyToken: []byte(w.quay.AdminToken())})
	require.NoError(t, err)
	w.conn, err = connection.NewPool(connection.Options{Transport: w.quay}).Get(credentials)
	require.NoError(t, err)
	if len(resources) == 0 {
		return w
	}
	org := resources[0].(*api.QuayOrganization).DeepCopy()
	live := &snapshot.Snapshot{Organization: org}
	for _, resource := range resources[1:] {
		if connection, is := resource.(*api.QuayConnection); is {
			live.Connection = connection
			w.cluster.WithObjects(connection.DeepCopy())
		} else {
			live.Attachments = append(live.Attachments, resource.DeepCopyObject().(api.Attachment))
		}
	}
	seen, refusal := observe.ForPlan(t.Context(), w.conn, tenancy.Merge(live), ownership.ClaimOf(org, ownership.Home{Cluster: ownership.Cluster{OwnerID: ownerID}}), observe.Settled{})
	require.Nil(t, refusal)
	outcome := apply.Apply(t.Context(), w.conn, seen, plan.Build(seen.Input(seen.Union, time.Now())), apply.Steering{})
	require.Empty(t, outcome.Problems)
	org.Status.Ownership = outcome.Ownership
	outcome.Inventory.Store(&org.Status)
	for _, resource := range live.Resources() {
		resource.SetFinalizers([]string{api.Finalizer})
		w.cluster.WithObjects(resource)
	}
	return w
}

func (w *world) plan(request preview.Request) []*preview.Report {
	w.Helper()
	request.OwnerID, request.Progress = ownerID, func(int, int) {}
	request.Connect = func(context.Context, *api.QuayOrganization) (*connection.Connection, connection.Registries, error) {
		return w.conn, connection.Registries{w.conn.Host}, nil
	}
	w.quay.ResetRequests()
	if request.Connections == nil {
		request.Connections = preview.Connections(w.Context(), request)
	}
	reports := preview.Plan(w.Context(), request)
	require.Empty(w, w.quay.Requests().Writes().Strings())
	return reports
}

// linesOf returns all that one report says, a line for each entry.
func (w *world) linesOf(request preview.Request) (lines []string) {
	w.Helper()
	reports := w.plan(request)
	require.Len(w, reports, 1)
	for _, change := range reports[0].Changes {
		line := fmt.Sprint(change.Action, " ", change.Subject())
		if change.Loss != "" {
			line += ", losing " + string(change.Loss)
		}
		if change.Irreversible {
			line += " for good"
		}
		if change.Waits {
			line += ", once approved"
		}
		lines = append(lines, line)
	}
	for _, failure := range reports[0].Errors {
		lines = append(lines, "error: "+failure.Reason)
	}
	for i, texts := range [][]string{reports[0].Notes, reports[0].Unmanaged, reports[0].Withheld} {
		for _, text := range texts {
			lines = append(lines, []string{"note: ", "unmanaged: ", "withheld: "}[i]+text)
		}
	}
	return lines
}

func TestTheClusterAndThePreviousFilesGiveTheSameReport(t *testing.T) {
	const robot, withSecret = "quayRobots: [{name: ci}]\n", "quayRobots: [{name: ci, secret: {name: pull, serviceAccounts: [default]}}]\n"
	const keptForTags = `repository "web": it has left the spec, and is kept while it holds tags`
	for name, c := range map[string]struct {
		before, after []api.Resource
		byHand        specs.Edit
		want          []string
	}{
		"a new organization": {after: listed(robot), want: []string{`add organization "acme"`, `add robot "ci"`}},
		"no edit":            {before: listed(withSecret), after: listed(withSecret)},
		"changed roles": {
			before: listed("quayTeams: [{name: devs, role: creator}, {name: ops}]"), after: listed("quayTeams: [{name: devs, role: member}, {name: ops, role: creator}]"),
			want: []string{`change team "devs" (creator to member), losing access`, `change team "ops" (member to creator)`},
		},
		"removals": {
			before: listed(robot + "quayTeams: [{name: devs}]\nquayRepositories: [{name: web}]"), after: listed(""),
			want: []string{robotIsKept, `remove team "devs", losing access`, `remove repository "web", losing data for good`},
		},
		"a removal that tags withhold": {
			before: listed("quayRepositories: [{name: web}]"), byHand: "PUSH acme web", after: listed(""), want: []string{"unmanaged: " + keptForTags, "withheld: " + keptForTags},
		},
		"a removal that waits": {
			before: listed(robot), after: listed("safeguards: {maxRemovals: 0}"),
			want: []string{robotIsKept + ", once approved", `withheld: robot "ci": it waits for approval`},
		},
		"access made by hand": {before: listed(""), byHand: "PUT /organization/acme/robots/manual {}", after: listed(""), want: []string{`unmanaged: robot "manual"`}},
		"a dropped Secret":    {before: listed(withSecret), after: listed(robot), want: []string{`remove Secret "pull" of robot "ci", losing access`}},
		"a resized quota": {
			before: listed("quayQuota: {limit: 1Gi, warningPercent: 80}"), after: listed("quayQuota: {limit: 2Gi}"),
			want: []string{"change quota (1Gi to 2Gi)", `remove quota limit "Warning" (80%)`, `add quota limit "Reject" (100%)`},
		},
		"dropped settings": {
			before: listed("{quayTagExpiration: 1d, quayTeams: [{name: ops, role: admin}], quayRepositories: [{name: web, visibility: public}]}"),
			after:  listed("{quayTeams: [{name: ops}], quayRepositories: [{name: web}]}"),
			want: []string{
				`change team "ops" (admin to member), losing access`, `change visibility of repository "web" (public to private), losing access`, `change organization "acme" (tag expiration 2w)`,
			},
		},
		"a dropped link": {
			before: listed(withSecret), after: listed("quayRobots: [{name: ci, secret: {name: pull}}]"), want: []string{`remove link to service account "default" of robot "ci", losing access`},
		},
		"an application with its Secret": {
			before: listed("quayApplications: [{name: portal, secret: {name: login}}]"), after: listed(""),
			want: []string{
				`remove application "portal", losing credential for good, once approved`, `remove client Secret "login" of application "portal", losing access, once approved`,
				`withheld: application "portal": it waits for approval`, `withheld: client Secret "login" of application "portal": it waits for approval`,
			},
		},
		"a deletion policy that takes images": {
			before: listed(""), after: listed("deletionPolicy: Delete"), want: []string{"change deletion policy (DeleteIfEmpty to Delete: deleting the resource will delete images)"},
		},
		"the default policy spelled out": {before: listed(""), after: listed("deletionPolicy: DeleteIfEmpty")},
		"a QuayRepository's deletion policy": {
			before: attachedRepository(""), after: attachedRepository(api.DeletionOrphan), want: []string{`change deletion policy of repository "web" (DeleteIfEmpty to Orphan)`},
		},
		"looser safeguards": {
			before: listed("safeguards: {maxRemovals: 1}"), after: listed(""), want: []string{"change safeguards (looser, after ten minutes in which nothing is removed or waits)"},
		},
		"a shorter time than the default": {
			before: listed(robot), after: listed("safeguards: {keepRobotsFor: 0}"), want: []string{"change safeguards (looser)", `remove robot "ci", losing credential for good`},
		},
		"that time in place of a limit": {
			before: listed("safeguards: {maxRemovals: 1}"), after: listed("safeguards: {keepRobotsFor: 0}"), want: []string{"change safeguards (looser)"},
		},
		"a new attachment":                    {before: listed(""), after: attached(robot), want: []string{`add robot "ci"`}},
		"an item that moves to an attachment": {before: listed(withSecret), after: attached(withSecret)},
		"an attachment that turns invalid": {
			before: attached("quayRepositories: [{name: web, perms: [{name: bob}]}]"), after: attached("quayRepositories: [{name: web, perms: [{name: carol}, {name: carol}]}]"),
			want: []string{"error: InvalidSpec"},
		},
		"an attachment for a listed item": {before: listed(robot), after: append(listed(robot), attached(robot)[1]), want: []string{"error: Conflict"}},
		"a renamed organization":          {before: listed(""), after: listed("quayOrgName: other"), want: []string{"error: InvalidSpec"}},
		"a suspended organization": {
			before: listed(robot), after: listed("suspend: true"), want: []string{"note: the resource is suspended or being deleted, so the operator would not apply it"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := applied(t, c.before)
			if c.byHand != "" {
				require.NoError(t, c.byHand.Apply(w.quay))
			}
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: c.after, Previous: c.before}), "against the previous files")
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: c.after, Cluster: w.cluster.Build()}), "against the cluster")
		})
	}
}

func TestWhatOnlyThePreviousFilesHoldIsDeleted(t *testing.T) {
	const robot, secret = "quayRobots: [{name: ci, secret: {name: pull}}]\n", `remove Secret "pull" of robot "ci", losing access`
	const robotGoes = `remove robot "ci", losing credential for good`
	for name, c := range map[string]struct {
		before, after []api.Resource
		tagged        bool
		want          []string
	}{
		"an organization": {before: listed(robot), want: []string{`remove organization "acme" (once no repository holds an image), losing data for good`, robotGoes, secret}},
		"an organization with images": {before: listed("quayRepositories: [{name: web}]"), tagged: true, want: []string{
			`remove organization "acme" (once no repository holds an image), losing data for good`, `remove repository "web", losing data for good`,
			`note: the deletion would wait with HasImages: there are tags in repository "web"; set deletionPolicy to Delete to delete the organization with its images, to Archive to leave it readable, or to Orphan to leave it as it is`,
			"note: if its namespace is deleted, the organization is archived instead",
		}},
		"an organization with its QuayRobot": {
			before: attached(robot), want: []string{`remove organization "acme" (once no repository holds an image), losing data for good`, robotGoes, secret},
		},
		"an organization under Delete": {
			before: listed("deletionPolicy: Delete"), want: []string{`remove organization "acme" (with all its images), losing data for good`},
		},
		"an organization under Orphan": {
			before: listed(robot + "deletionPolicy: Orphan"), want: []string{"note: the resource is deleted; its organization stays in Quay"},
		},
		"a QuayRobot":                   {before: attached(robot), after: listed(""), want: []string{robotIsKept, secret}},
		"a QuayRepository with tags":    {before: attachedRepository(""), after: listed(""), tagged: true, want: []string{`unmanaged: repository "web": it has left the spec, and is kept while it holds tags`, `withheld: repository "web": it has left the spec, and is kept while it holds tags`}},
		"a QuayRepository under Orphan": {before: attachedRepository(api.DeletionOrphan), after: listed("")},
		"a QuayRepository under Delete": {
			before: attachedRepository(api.DeletionDelete), after: listed(""), tagged: true, want: []string{`remove repository "web" (with its images), losing data for good`},
		},
		"an organization that an attachment still needs": {before: attached(robot), after: attached(robot)[1:], want: []string{"error: OrganizationMissing"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := applied(t, c.before)
			if c.tagged {
				require.NoError(t, w.quay.PushTag("acme", "web", "latest"))
			}
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: c.after, Previous: c.before}))
		})
	}
}

func TestTheClusterFillsInWhatTheFilesLack(t *testing.T) {
	before := attached("{unmanagedAccess: Remove, quayRobots: [{name: ci}]}")
	for name, c := range map[string]struct {
		files []api.Resource
		want  []string
	}{
		"the attachments":  {files: before[:1]},
		"the organization": {files: attached("quayTeams: [{name: devs}]")[1:], want: []string{`add team "devs" (member)`}},
	} {
		t.Run(name, func(t *testing.T) {
			w := applied(t, before)
			assert.Equal(t, c.want, w.linesOf(preview.Request{Resources: c.files, Cluster: w.cluster.Build()}))
		})
	}
}

func TestOnlyOneResourceCanClaimAnOrganization(t *testing.T) {
	rival := organization("{quayOrgName: acme, adoptionPolicy: Adopt}")
	rival.ObjectMeta = metav1.ObjectMeta{Namespace: "store", Name: "rival"}
	w := applied(t, nil)
	require.NoError(t, specs.Edit(`POST /organization/ {"name":"acme","email":"acme@example.test"}`).Apply(w.quay))

	reports := w.plan(preview.Request{Resources: slices.Concat([]api.Resource{rival}, listed("adoptionPolicy: Adopt"))})
	require.Len(t, reports, 2)
	assert.Equal(t, "shop/acme", reports[0].Resource)
	assert.True(t, reports[0].Claims)
	assert.Empty(t, reports[0].Errors)
	require.Len(t, reports[1].Errors, 1)
	assert.Equal(t, api.ReasonOwnedElsewhere, reports[1].Errors[0].Reason)
}
