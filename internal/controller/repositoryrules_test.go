package controller_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// pushedBy makes repositories as a first push does, which gives that user admin on them.
func (w *world) pushedBy(user string, repositories ...string) *world {
	w.Helper()
	for _, name := range repositories {
		_, err := w.quay.Do(user, http.MethodPost, "/api/v1/repository", fmt.Sprintf(`{"namespace":"acme","repository":%q,"visibility":"private","description":""}`, name))
		require.NoError(w, err)
		require.NoError(w, w.quay.PushTag(orgName, name, "v1"))
	}
	return w
}

// rolesOf returns, by repository, the role of a team, a user or a robot by its full name.
func (w *world) rolesOf(name string) map[string]string {
	roles := map[string]string{}
	for repo, have := range w.inQuay().Repositories {
		roles[repo] = have.TeamGrants[name] + have.UserGrants[name]
	}
	maps.DeleteFunc(roles, func(_, role string) bool { return role == "" })
	return roles
}

type roles = map[string]string

const devs = "quayTeams: [{name: devs}]\n"

func rule(fields string) string {
	return "quayRepositoryPerms: [{name: devs, type: team, " + fields + "}]\n"
}

func grantDevs(repo, role string) specs.Edit {
	return specs.Edit(fmt.Sprintf(`PUT /repository/acme/%s/permissions/team/devs {"role":%q}`, repo, role))
}

func TestARuleReachesDeclaredAndPushedRepositories(t *testing.T) {
	run(t, "and a pushed one is no drift", func(w *world) {
		w.declare(devs + `quayRobots: [{name: deploy}]
quayRepositories: [{name: web}]
quayRepositoryPerms: [{name: devs, type: team, role: write}, {name: acme+deploy, repositories: "release-*"}, {name: bob}]`).converge()
		w.pushedBy("admin", "release-1/api", "other").converge()
		assert.Equal(w, roles{"web": "write", "release-1/api": "write", "other": "write"}, w.rolesOf("devs"))
		assert.Equal(w, roles{"release-1/api": "read"}, w.rolesOf("acme+deploy"))
		assert.Len(w, w.rolesOf("bob"), 3)
		assert.Empty(w, w.org().Status.Unmanaged)
		assert.NotContains(w, w.events(), "DriftRepaired")

		w.byHand(grantDevs("other", "read")).converge()
		assert.Equal(w, "write", w.rolesOf("devs")["other"])
		assert.Contains(w, w.events(), "DriftRepaired")
	})
	run(t, "beside a proxy cache", func(w *world) {
		w.declare(devs+rule("role: read")+"quayProxyCache: {registry: docker.io}").converge().pushedBy("admin", "copied").converge()
		assert.Equal(w, roles{"copied": "read"}, w.rolesOf("devs"))
	})
}

func TestARuleOnlyRaises(t *testing.T) {
	run(t, "a higher grant is undeclared, and Remove lowers it to the rule's", func(w *world) {
		spec := devs + rule("role: read")
		w.declare(spec).converge().pushedBy("admin", "web").byHand(grantDevs("web", "admin")).converge()
		assert.Equal(w, []string{`grant "team/devs" of repository "web": admin`}, w.org().Status.Unmanaged)
		w.declare(spec + "unmanagedAccess: Remove").converge()
		assert.Equal(w, roles{"web": "read"}, w.rolesOf("devs"))
	})
	run(t, "a repository's own perms win, and the rule's role is left when they go", func(w *world) {
		const own = "quayRepositories: [{name: low, perms: [{name: devs, type: team}]}, {name: high, perms: [{name: devs, type: team, role: admin}]}]"
		w.declare(devs + rule("role: write") + own).converge()
		assert.Equal(w, roles{"low": "read", "high": "admin"}, w.rolesOf("devs"))
		w.declare(devs + rule("role: write") + "quayRepositories: [{name: low}, {name: high}]").converge()
		assert.Equal(w, roles{"low": "write", "high": "write"}, w.rolesOf("devs"))
	})
	run(t, "a new repository keeps the higher role of a default permission", func(w *world) {
		w.declare(devs + rule("role: read") + "quayDefaultPerms: [{name: devs, type: team, role: write}]\nquayRepositories: [{name: web}]").converge()
		assert.Equal(w, roles{"web": "write"}, w.rolesOf("devs"))
	})
	run(t, "a push between two reads leaves its creator admin", func(w *world) {
		w.declare("quayTeams: [{name: devs, role: creator, members: [bob]}]\nquayRepositoryPerms: [{name: bob}]").converge()
		people, err := w.quay.Do("admin", http.MethodGet, orgPath+"/members", "")
		require.NoError(w, err)
		w.pushedBy("bob", "web").relay = func(request *http.Request) (*http.Response, error) {
			if request.URL.Path == orgPath+"/members" {
				return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(people))}, nil
			}
			return w.quay.RoundTrip(request)
		}
		assert.Equal(w, roles{"web": "admin"}, w.settle().rolesOf("bob"))
	})
	run(t, "moving from perms to a rule changes nothing", func(w *world) {
		w.declare(limit(0) + devs + "quayRepositories: [{name: web, perms: [{name: devs, type: team, role: write}, {name: bob}]}]").converge().forgetRequests()
		w.declare(limit(0) + devs + "quayRepositories: [{name: web}]\nquayRepositoryPerms: [{name: devs, type: team, role: write}, {name: bob}]").round()
		assert.Empty(w, w.requireReason(api.ReasonConverged).quay.Requests().Writes())
	})
}

func TestADroppedRuleTakesBackOnlyWhatNothingElseExplains(t *testing.T) {
	const rest = devs + "quayRepositories: [{name: own, perms: [{name: devs, type: team, role: write}]}]\n"
	begin := func(w *world, more string) *world {
		return w.declare(more+rest+rule("role: write")).converge().pushedBy("admin", "plain", "raised", "release").converge().byHand(grantDevs("raised", "admin"))
	}
	for name, c := range map[string]struct {
		after string
		want  roles
	}{
		"nothing":              {"", roles{"own": "write", "raised": "admin"}},
		"a narrower rule":      {rule("role: write, repositories: rel*"), roles{"own": "write", "raised": "admin", "release": "write"}},
		"a lower role":         {rule("role: read"), roles{"own": "write", "raised": "admin", "release": "read", "plain": "read"}},
		"a default permission": {"quayDefaultPerms: [{name: devs, type: team}]", roles{"own": "write", "raised": "admin", "release": "read", "plain": "read"}},
	} {
		run(t, name, func(w *world) {
			assert.Equal(w, c.want, begin(w, "").declare(rest+c.after).converge().rolesOf("devs"))
			// The rule is forgotten, so a later grant of its role is somebody else's.
			assert.Equal(w, "write", w.byHand(grantDevs("plain", "write")).converge().rolesOf("devs")["plain"])
		})
	}
	run(t, "each grant counts for the safeguards", func(w *world) {
		begin(w, limit(1)).declare(limit(1)+rest).requireWaiting(`grant "team/devs" of repository "plain"`, `grant "team/devs" of repository "release"`)
		assert.Len(w, w.approve().converge().rolesOf("devs"), 2)
	})
	run(t, "one that fails is taken back later", func(w *world) {
		refusal := begin(w, "").refuseInQuay(writeTo("/api/v1/repository/acme/plain/permissions/team/devs"))
		w.declare(rest).rounds().requireReason(api.ReasonPartiallyApplied)
		refusal.Remove()
		assert.Len(w, w.converge().rolesOf("devs"), 2)
	})
	run(t, "a refused resource keeps its grant until it is mended", func(w *world) {
		const web = "quayRepositories: [{name: web, perms: [%s]}]"
		w.declare(devs + rule("role: write")).attach(fmt.Sprintf(web, "")).converge()
		w.attach(fmt.Sprintf(web, "{name: bob}, {name: bob}")).declare(devs).converge()
		assert.Equal(w, roles{"web": "write"}, w.rolesOf("devs"))
		assert.Empty(w, w.attach(fmt.Sprintf(web, "")).converge().rolesOf("devs"))
	})
	run(t, "a user's", func(w *world) {
		w.declare("quayRepositoryPerms: [{name: bob}]").converge().pushedBy("admin", "one", "two").converge()
		w.byHand(`PUT /repository/acme/two/permissions/user/bob {"role":"write"}`).declare("{}").settle().converge()
		assert.Equal(w, roles{"two": "write"}, w.rolesOf("bob"))
	})
	run(t, "even when the list of repositories is too large to read", func(w *world) {
		begin(w, "").overflow(repositoryList).declare(rest).round()
		assert.Equal(w, roles{"own": "write", "raised": "admin"}, w.requireTooLarge().rolesOf("devs"))
	})
}

func TestARuleThatCannotBeGrantedFailsOnce(t *testing.T) {
	for name, c := range map[string]struct{ rule, message string }{
		"an unknown user": {"{name: nobody}", "no such user"},
		"an unknown team": {"{name: nobody, type: team}", `there is no team "nobody"`},
	} {
		run(t, name, func(w *world) {
			w.declare("{}").converge().pushedBy("admin", "one", "two").declare("quayRepositoryPerms: [" + c.rule + "]").forgetRequests().settle()
			assert.Contains(w, w.requireReason(api.ReasonPartiallyApplied).ready().Message, c.message)
			assert.Empty(w, w.quay.Requests().Writes())
		})
	}
	run(t, "a kept robot", func(w *world) {
		const kept = "safeguards: {keepRobotsFor: 7d}\nquayRepositoryPerms: [{name: ci, type: robot}]\n"
		w.declare(kept+robots("ci")).converge().pushedBy("admin", "one").converge().declare(kept).settle().pushedBy("admin", "two").settle()
		assert.Empty(w, w.requireReason(api.ReasonPartiallyApplied).requireIdle().rolesOf("acme+ci"))
	})
	run(t, "a glob with the organization's name", func(w *world) {
		w.declare(devs+rule("repositories: acme/*")).converge().pushedBy("admin", "one").converge()
		assert.Contains(w, w.ready().Message, "write their names without the organization's")
	})
}

func TestARuleCostsNoReadForEachRepository(t *testing.T) {
	const principals = devs + "quayRobots: [{name: ci}]\n"
	for rule, want := range map[string]struct{ fixed, each int }{
		"{name: devs, type: team, role: write}": {1, 0},
		"{name: ci, type: robot, role: admin}":  {1, 0},
		"{name: bob, role: read}":               {0, 0},
		// Only a repository tells a user's role.
		"{name: bob, role: write}": {0, 1},
	} {
		run(t, rule, func(w *world) {
			const repositories = 12
			w.declare(principals).converge()
			for i := range repositories {
				w.pushedBy("admin", fmt.Sprint("app", i))
			}
			fullRead := func() int {
				w.annotate(w.org(), api.ReconcileAnnotation, fmt.Sprint(w.org().Generation)).forgetRequests().reconcile()
				return len(w.quay.Requests())
			}
			without := fullRead()
			w.declare(principals + "quayRepositoryPerms: [" + rule + "]").converge()
			assert.Equal(w, without+want.fixed+want.each*repositories, fullRead())
		})
	}
}

func TestFiveRulesOver2500PushedRepositoriesFit(t *testing.T) {
	run(t, "also while they are taken back", func(w *world) {
		teams := limit(0) + "quayTeams: " + numbered(5, "{name: team%d}") + "\n"
		w.declare(teams).converge()
		for i := range 2500 {
			w.pushedBy("admin", fmt.Sprint("application-", i))
		}
		largest := 0
		w.intercept = func(c call, carryOut func() error) error {
			err := carryOut()
			if c.isWrite() {
				stored, _ := json.Marshal(w.org())
				largest = max(largest, len(stored))
			}
			return err
		}
		assert.Len(w, w.declare(teams+"quayRepositoryPerms: "+numbered(5, "{name: team%d, type: team}")).converge().rolesOf("team4"), 2500)
		assert.Less(w, largest, 4<<10)
		assert.EqualValues(w, 12500, w.declare(teams).settle().org().Status.PendingChangesCount)
		assert.Empty(w, w.approve().converge().rolesOf("team4"))
		assert.Less(w, largest, 32<<10, "status lists only so many of the removals, which would take 180 KiB")
		assert.Empty(w, w.org().Status.Safeguards.Approved)
		assert.Len(w, w.declare(teams+"quayRepositoryPerms: [{name: team0, type: team, repositories: application-1}]").converge().rolesOf("team0"), 1, "later edits go through")
	})
}
