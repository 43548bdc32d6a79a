package controller_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func names[V any](items map[string]V) []string { return slices.Sorted(maps.Keys(items)) }

// numbered returns a YAML list of items, in which %d stands for the number.
func numbered(count int, item string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(item, i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func TestTheSpecChangesWhileACrashIsPending(t *testing.T) {
	const userPath = "/api/v1/superuser/users/dana"
	run(t, "a password goes back to what it was", func(w *world) {
		const spec = "quayUsers: [{username: dana, email: dana@example.test, password: %s}]"
		w.declare(fmt.Sprintf(spec, "password-a")).converge()
		w.declare(fmt.Sprintf(spec, "password-b")).crashAfter("PUT", userPath)
		require.Equal(w, "password-b", w.quay.Users()["dana"].Password)
		w.declare(fmt.Sprintf(spec, "password-a")).converge()
		require.Equal(w, "password-a", w.quay.Users()["dana"].Password)
	})
	run(t, "a password in a Secret goes back to what it was", func(w *world) {
		w.setSecret("dana", "password", "password-a")
		w.declare("quayUsers: [{username: dana, email: dana@example.test, passwordSecretRef: {name: dana, key: password}}]").converge()
		w.setSecret("dana", "password", "password-b")
		w.crashAfter("PUT", userPath).setSecret("dana", "password", "password-a")
		require.Equal(w, "password-a", w.converge().quay.Users()["dana"].Password)
	})
	run(t, "upstream credentials go back to what they were", func(w *world) {
		const spec = "quayProxyCache: {registry: registry.example.test, credentialsSecretRef: {name: %s}}"
		w.declare(fmt.Sprintf(spec, "first")).converge()
		w.declare(fmt.Sprintf(spec, "second")).crashAfter("POST", orgPath+"/proxycache")
		require.Equal(w, "first-user", w.declare(fmt.Sprintf(spec, "first")).converge().inQuay().ProxyCache.Username)
	})
	for _, test := range []struct{ spec, method, path string }{
		{"quayRobots: [{name: ci}]", "PUT", orgPath + "/robots/ci"},
		{"quayTeams: [{name: devs, members: [alice]}]", "PUT", orgPath + "/team/devs/members/alice"},
		{"quayRepositories: [{name: web}]", "POST", "/api/v1/repository"},
		{"quayApplications: [{name: portal}]", "POST", orgPath + "/applications"},
		{"quayDefaultPerms: [{name: alice}]", "POST", orgPath + "/prototypes"},
		{"quayPrune: [{method: tags, value: 5}]", "POST", orgPath + "/autoprunepolicy*"},
		{"quayImmutability: [{tagPattern: v1}]", "POST", orgPath + "/immutabilitypolicy*"},
		{"quayQuota: {limit: 1Gi}", "POST", "*/quota"},
		{"quayProxyCache: {registry: registry.example.test}", "POST", orgPath + "/proxycache"},
	} {
		list, _, _ := strings.Cut(test.spec, ":")
		run(t, "what was just made leaves "+list, func(w *world) {
			empty := w.declare("{}").converge().inQuay()
			require.NotEqual(w, empty, w.declare(test.spec).crashAfter(test.method, test.path).inQuay())
			require.Equal(w, empty, w.declare("{}").settleApproving().aWeekLater().inQuay())
		})
	}
	run(t, "the resource is deleted before the organization is marked", func(w *world) {
		w.declare("{}").crashAfter("POST", "/api/v1/organization/").remove(w.org())
		require.Nil(w, w.settle().org())
		require.Empty(w, w.quay.Organizations())
	})
}

func TestLostStatusMeansLeftoversAndNoDeletion(t *testing.T) {
	lose := func(w *world) *world {
		w.use(specs.Stories()[0].Steps(orgName)[0]).converge()
		org := w.org()
		org.Status = api.QuayOrganizationStatus{}
		w.put(org)
		w.restart()
		return w.forgetRequests()
	}
	run(t, "what has left the spec stays, and is reported", func(w *world) {
		before, tokens := lose(w).inQuay(), w.quay.RobotTokens(orgName)
		w.declare("{}").settle().requireReason(api.ReasonConverged)
		require.Empty(w, w.quay.Requests().Writes())
		require.Equal(w, before, w.inQuay())
		require.Equal(w, tokens, w.quay.RobotTokens(orgName))
		require.Equal(w, api.OwnershipCreated, w.org().Status.Ownership)
		require.Subset(w, w.org().Status.Unmanaged, []string{`robot "old"`, `team "temps"`})
	})
	run(t, "the same spec resumes with no duplicate and no new token", func(w *world) {
		before, tokens := lose(w).inQuay(), w.quay.RobotTokens(orgName)
		w.annotate(w.org(), api.RotateAnnotation, "ci@long-ago").converge()
		require.Equal(w, before, w.inQuay())
		require.Equal(w, tokens, w.quay.RobotTokens(orgName))
	})
	run(t, "deleting the resource leaves the organization", func(w *world) {
		lose(w).remove(w.org())
		require.Nil(w, w.settle().org())
		require.Empty(w, w.quay.Requests().Writes())
	})
}

func TestAfterALostCreationReplyATouchedOrganizationIsNotClaimed(t *testing.T) {
	for name, edit := range map[string]specs.Edit{
		"a team":               `PUT /organization/acme/team/theirs {"role":"member"}`,
		"another owner":        `PUT /organization/acme/team/owners/members/alice`,
		"a robot":              `PUT /organization/acme/robots/theirs {}`,
		"a repository":         `POST /repository {"namespace":"acme","repository":"theirs","visibility":"private","description":""}`,
		"a default permission": `POST /organization/acme/prototypes {"role":"read","delegate":{"kind":"user","name":"alice"}}`,
		"an application":       `POST /organization/acme/applications {"name":"theirs"}`,
		"a prune policy":       `POST /organization/acme/autoprunepolicy/ {"method":"number_of_tags","value":7}`,
	} {
		touch := func(w *world) {
			w.declare("{deletionPolicy: Delete, quayRobots: [{name: ci}]}").crashAfter("POST", "/api/v1/organization/").byHand(edit).forgetRequests()
			require.Equal(w, api.OwnershipCreating, w.org().Status.Ownership)
		}
		run(t, name+" keeps it from being changed", func(w *world) {
			touch(w)
			w.settle().requireReason(api.ReasonAlreadyExists)
			require.Empty(w, w.quay.Requests().Writes())
			require.Empty(w, w.org().Status.Ownership)
			require.Empty(w, w.org().Status.Inventory)
			require.Empty(w, w.secret("quay").Finalizers)
		})
		run(t, name+" keeps it from being deleted", func(w *world) {
			touch(w)
			w.remove(w.org())
			require.Nil(w, w.settle().org())
			require.Empty(w, w.quay.Requests().Writes())
		})
	}
}

func TestAResourceTooLargeForEtcd(t *testing.T) {
	spec := "quayRobots: " + numbered(40, "{name: robot%d}")
	requireStalled := func(w *world) {
		require.GreaterOrEqual(w, w.reconcile().RequeueAfter, soonestResync)
		require.Contains(w, w.requireReason(api.ReasonInvalidSpec).ready().Message, "too large for etcd")
	}
	run(t, "whose intent does not fit writes nothing to Quay", func(w *world) {
		w.maxBytes = 4000
		w.declare("quayTeams: [{name: devs, members: " + numbered(100, "a-long-user-name-%d") + "}]")
		requireStalled(w)
		require.Empty(w, w.quay.Requests().Writes())
		require.Empty(w, w.org().Status.Ownership)
		w.declare("{}").converge()
	})
	run(t, "whose result does not fit says so, and forgets nothing", func(w *world) {
		w.maxBytes = 4000
		w.declare(spec)
		requireStalled(w)
		require.Len(w, w.inQuay().Robots, 40)
		requireStalled(w)
		require.Equal(w, []string{"Applied", api.ReasonInvalidSpec}, w.events())
		require.Equal(w, []string{"robot0"}, names(w.declare(keepNoRobots+"quayRobots: [{name: robot0}]").converge().inQuay().Robots))
	})
}

func TestDeletion(t *testing.T) {
	const push, spec = "PUSH acme web", "quayRepositories: [{name: web}]"
	down := quaytest.Fault{Kind: quaytest.ServerError, Times: quaytest.Always}
	run(t, "waits for images, and holds the credentials meanwhile", func(w *world) {
		w.declare(spec).converge().byHand(push).remove(w.org())
		w.remove(w.secret("quay"))
		w.settle().requireReason(api.ReasonHasImages).requireIdle()
		require.Nil(w, w.declare("deletionPolicy: Delete").settle().org())
		require.Empty(w, w.quay.Organizations())
		require.Nil(w, w.secret("quay"))
	})
	run(t, "of a namespace releases an organization with images, so that no successor inherits it", func(w *world) {
		w.declare(spec).converge().byHand(push).terminateNamespace()
		w.remove(w.org())
		require.Nil(w, w.settle().org())
		require.Equal(w, []string{"latest"}, w.inQuay().Repositories["web"].Tags)
		w.declare(spec).settle().requireReason(api.ReasonAlreadyExists)
	})
	run(t, "of a namespace waits a bounded time for Quay", func(w *world) {
		w.declare(spec).converge().terminateNamespace()
		w.quay.Inject(down)
		w.remove(w.org())
		start := time.Now()
		for wait := w.reconcile().RequeueAfter; wait > 0; wait = w.reconcile().RequeueAfter {
			time.Sleep(wait)
		}
		require.Nil(w, w.org())
		require.InDelta(w, orphanAfter.Seconds(), time.Since(start).Seconds(), 1)
	})
	for name, setUp := range map[string]func(*world){
		"under Orphan":  func(w *world) { w.declare("deletionPolicy: Orphan") },
		"under Plan":    func(w *world) { w.declare("{deletionPolicy: Delete, mode: Plan}") },
		"under suspend": func(w *world) { w.declare("{deletionPolicy: Delete, suspend: true}") },
		"of the CRD":    func(w *world) { w.remove(crd("quayorganizations")) },
	} {
		run(t, name+" asks nothing of Quay", func(w *world) {
			setUp(w.declare(spec).attach("quayRobots: [{name: ci}]").converge().forgetRequests())
			w.remove(find[*api.QuayRobot](w, "acme-ci"))
			w.remove(w.org())
			require.Empty(w, all[api.Resource](w.settle().store))
			require.Empty(w, w.quay.Requests())
			require.Empty(w, w.secret("quay").Finalizers)
		})
	}
}
