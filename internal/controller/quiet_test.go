package controller_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

const (
	privateWeb            = "quayRepositories: [{name: web, visibility: private}]"
	makePublic specs.Edit = `POST /repository/acme/web/changevisibility {"visibility":"public"}`
)

// metric returns the value of the first series of this name that has this label value, if one is given.
func (w *world) metric(name, label string) float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(w.operator.Metrics)
	families, err := registry.Gather()
	require.NoError(w, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "quay_operator_"+name && (label == "" || series.GetLabel()[0].GetValue() == label) {
				return series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	require.FailNow(w, "no such series", name)
	return 0
}

func (w *world) quietResyncs() float64 { return w.metric("resyncs_total", "quiet") }

// resync lets a period pass, makes one pass, and reports whether that was quiet.
func (w *world) resync() (quiet bool) {
	time.Sleep(resyncPeriod)
	before := w.quietResyncs()
	w.forgetRequests().reconcile()
	return w.quietResyncs() > before
}

// quietWithin resyncs until one is quiet, and reports whether one of so many was.
func (w *world) quietWithin(resyncs int) bool {
	for range resyncs {
		if w.resync() {
			return true
		}
	}
	return false
}

// quieten converges, and resyncs until that is quiet.
func (w *world) quieten() *world {
	w.Helper()
	w.converge()
	require.True(w, w.quietWithin(2), "a resync is quiet")
	return w
}

// requests are those about the organization. The credentials and /config are read once a period for a whole fleet.
func (w *world) requests() []string { return w.quay.Requests().For(orgName).Strings() }

func (w *world) logRequests() int {
	return len(w.quay.Requests().Where(func(r quaytest.Request) bool { return strings.HasSuffix(r.Path, "logs") }))
}

func (w *world) lastNote() string {
	events := all[*eventsv1.Event](w.store)
	return events[len(events)-1].Note
}

func (w *world) webIsPublic() bool { return w.inQuay().Repositories["web"].Public }

func teamOrg(t *testing.T) *api.QuayOrganization {
	org := &api.QuayOrganization{}
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(schematest.TeamOrg, "teamorg", orgName)), org))
	return org
}

func TestTheRequestsOfEachKindOfResync(t *testing.T) {
	idle := []string{"GET " + orgPath + "/aggregatelogs", "GET " + orgPath}
	run(t, "the team organization", func(w *world) {
		w.use(teamOrg(t)).reconcile()
		assert.LessOrEqual(w, w.quay.Counts().Requests, 116, "a first run")
		assert.False(w, w.resync())
		assert.Len(w, w.requests(), 19, "a full read")
		assert.True(w, w.resync())
		assert.Equal(w, idle, w.requests())

		for _, want := range []int{4, 3} {
			require.NoError(w, w.quay.Pull("acme+r1", orgName, "app01"))
			assert.True(w, w.resync())
			assert.Len(w, w.requests(), want, "with pulls, it is asked once whether the organization is a cache; they are its tenth kind of entry")
		}
		require.NoError(w, w.quay.PushTag(orgName, "app01", "v1"))
		assert.True(w, w.resync())
		assert.Len(w, w.requests(), 3, "with a push")
		assert.True(w, w.resync())
		assert.Equal(w, idle, w.requests())

		w.byHand(`PUT /repository/acme/app01 {"description":"Application 1"}`)
		assert.False(w, w.resync())
		assert.Len(w, w.requests(), 19, "a full read after an entry")
	})
	run(t, "201 repositories with a policy on each", func(w *world) {
		small := specs.Organization(orgName, "quayRepositories: [{name: app, prune: [{method: tags, value: 5}]}]")
		w.use(specs.WithRepositories(small, 201)).reconcile()
		assert.False(w, w.resync())
		assert.True(w, w.resync())
		assert.Equal(w, idle, w.requests())
		require.NoError(w, w.quay.PushTag(orgName, "app0001", "v1"))
		assert.True(w, w.resync())
		assert.Len(w, w.requests(), 2+3, "with a push, each page of repositories")
	})
	run(t, "a grant to a person", func(w *world) {
		w.declare("quayRepositories: [{name: web, perms: [{name: alice}]}]").quieten()
		assert.Equal(w, []string{idle[0], "GET " + orgPath + "/collaborators", idle[1]}, w.requests())
	})
}

func TestAQuietResyncReadsOnlyTheCacheAndStillCountsAsASync(t *testing.T) {
	run(t, "", func(w *world) {
		w.connect("")
		w.declare("{connectionRef: {name: central}, quayRobots: [{name: ci, secret: {name: ci}}]}").attach("quayTeams: [{name: devs}]").quieten()
		w.liveReads = 0

		require.True(w, w.resync())

		assert.Zero(w, w.liveReads)
		assert.Empty(w, w.writes)
		assert.EqualValues(w, time.Now().Unix(), w.metric("last_sync_timestamp_seconds", ""))
		assert.EqualValues(w, 1, w.metric("resyncs_total", "full"))
	})
}

// No watch runs in these worlds, so each change is one that only the cache tells of.
func TestAnyOtherChangeIsReadInFull(t *testing.T) {
	const spec = `{connectionRef: {name: central}, quayRobots: [{name: ci, secret: {name: ci, serviceAccounts: [builder]}}],
 quayRepositories: [{name: web, notifications: [{title: t, event: repo_push, method: slack, urlSecretRef: {name: first, key: url}}]}]}`
	const allow = "allow: [OutboundConnections]"
	for name, change := range map[string]func(*world){
		"the spec":                 func(w *world) { w.declare(spec) },
		"the reconcile annotation": func(w *world) { w.annotate(w.org(), api.ReconcileAnnotation, "now") },
		"the status":               func(w *world) { org := w.org(); org.Status.Inventory = nil; w.put(org) },
		"an attachment":            func(w *world) { w.attach("quayTeams: [{name: devs, role: creator}]") },
		"a new attachment":         func(w *world) { w.attach("quayTeams: [{name: ops}]") },
		"the baseline":             func(w *world) { w.connect(allow + ", baseline: {quayTeams: [{name: audit, members: [bob]}]}") },
		"the credentials": func(w *world) {
			w.setSecret("quay", connection.KeyHost, quaytest.URL, connection.KeyToken, w.quay.IssueToken("admin"))
		},
		"a Secret with a value": func(w *world) { w.setSecret("first", "url", "https://example.test/new") },
		"a delivered Secret":    func(w *world) { w.remove(w.secret("ci")) },
		"a link":                func(w *world) { w.put(&corev1.ServiceAccount{ObjectMeta: named("builder")}) },
		"the namespace":         func(w *world) { w.put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}) },
		"Quay's configuration":  func(w *world) { w.quay.SetFeature("AUTO_PRUNE", false) },
		"a revoked token":       func(w *world) { w.quay.RevokeToken(w.quay.AdminToken()) },
		"a restart":             (*world).restart,
		"an entry of a new kind": func(w *world) {
			w.relay = func(request *http.Request) (*http.Response, error) {
				response, err := w.quay.RoundTrip(request)
				if strings.HasSuffix(request.URL.Path, "/aggregatelogs") {
					body, _ := io.ReadAll(response.Body)
					response.Body, response.ContentLength = io.NopCloser(strings.NewReader(strings.Replace(string(body), "[", `[{"kind":"new","count":1},`, 1))), -1
				}
				return response, err
			}
		},
	} {
		run(t, name, func(w *world) {
			w.add(&corev1.ServiceAccount{ObjectMeta: named("builder")})
			w.connect(allow)
			w.declare(spec).attach("quayTeams: [{name: devs}]").quieten()
			change(w)
			assert.False(w, w.resync())
		})
	}
}

func TestQuietResyncsHoldUpNothingThatIsDue(t *testing.T) {
	run(t, "a rotation", func(w *world) {
		w.declare("quayRobots: [{name: ci, rotateEvery: 1d}]").quieten()
		due := w.org().Status.Robots[0].TokenIssuedAt.Add(24 * time.Hour)
		time.Sleep(time.Until(due) - 3*resyncPeriod)
		require.False(w, w.resync())
		time.Sleep(time.Until(due) - time.Minute)
		quiet := w.quietResyncs()

		wait := w.reconcile().RequeueAfter

		assert.Greater(w, w.quietResyncs(), quiet)
		require.Equal(w, time.Minute, wait)
		time.Sleep(wait)
		w.reconcile()
		assert.Equal(w, 1, w.rotations["ci"])
	})
	run(t, "a mirror's status", func(w *world) {
		w.declare("{quayRobots: [{name: sync}], quayRepositories: [{name: ubi, mirror: {source: example.test/ubi, tags: [v1], robot: sync}}]}").quieten()
		require.NoError(w, w.quay.SetMirrorStatus(orgName, "ubi", "SYNCING"))
		assert.False(w, w.quietWithin(3), "the run ends after its last entry")
		require.NoError(w, w.quay.SetMirrorStatus(orgName, "ubi", "FAIL"))
		w.resync()
		assert.Equal(w, "FAIL", w.org().Status.Mirrors[0].SyncStatus)
	})
	run(t, "a stalled organization", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: [nobody]}]").settle().requireReason(api.ReasonPartiallyApplied)
		assert.False(w, w.quietWithin(2))
		assert.Zero(w, w.logRequests())
		w.quay.AddUser("nobody")
		w.resync()
		w.requireReason(api.ReasonConverged)
	})
	const rule = `quayTeams: [{name: devs}], quayRepositoryPerms: [{repositories: "*", name: devs, type: team}]`
	for name, test := range map[string]struct {
		spec   string
		byHand []specs.Edit
	}{
		"a declared cache":    {spec: ", quayProxyCache: {registry: example.test}"},
		"an undeclared cache": {byHand: []specs.Edit{`POST /organization/acme/proxycache {"upstream_registry":"example.test"}`}},
	} {
		run(t, "the grants of a repository in "+name, func(w *world) {
			w.declare("{" + rule + test.spec + "}").converge().byHand(test.byHand...).quieten()
			require.NoError(w, w.quay.Pull("admin", orgName, "nginx"))
			w.resync()
			assert.Equal(w, map[string]string{"devs": "read"}, w.inQuay().Repositories["nginx"].TeamGrants)
		})
	}
	t.Run("the grant of a person who is removed, and synced back", func(t *testing.T) {
		inWorld(t, specs.Directory(), func(w *world) {
			w.declare("{quayTeams: [{name: devs, sync: {groupDN: cn=one}}], quayRepositories: [{name: web, perms: [{name: alice}]}]}").converge().quay.SyncTeams()
			w.quieten().byHand(`DELETE /organization/acme/members/alice`).quay.SyncTeams()
			w.resync()
			assert.Equal(w, roles{"web": "read"}, w.rolesOf("alice"))
		})
	})
	t.Run("a denied user who takes another's place in a synced team", func(t *testing.T) {
		options := specs.Directory()
		inWorld(t, options, func(w *world) {
			w.connect("allow: [TeamSync], deniedUsers: [bob]")
			w.declare("{connectionRef: {name: central}, quayTeams: [{name: devs, sync: {groupDN: cn=one}}]}").converge()
			w.quay.SyncTeams()
			w.quieten()
			options.DirectoryGroups["cn=one"] = []string{"bob"}
			w.quay.SyncTeams()
			assert.False(w, w.resync())
		})
	})
}

func TestEachOrganizationIsReadInFullOnceInAPeriod(t *testing.T) {
	run(t, "", func(w *world) {
		w.declare(privateWeb).converge()
		var gaps []time.Duration
		for last := time.Now(); len(gaps) < 3; {
			if !w.resync() {
				gaps, last = append(gaps, time.Since(last)), time.Now()
				assert.Equal(w, 1, w.logRequests())
			}
		}
		assert.GreaterOrEqual(w, gaps[0], fullReadPeriod/2, "the first comes early, to spread a fleet")
		assert.Less(w, gaps[0], gaps[1])
		assert.Equal(w, []time.Duration{55 * time.Minute, 55 * time.Minute}, gaps[1:])
	})
	run(t, "a period of 0", func(w *world) {
		w.fullReadPeriod = 0
		w.restart()
		w.declare(privateWeb).converge()
		assert.False(w, w.quietWithin(2))
		assert.Zero(w, w.logRequests())
	})
}

func TestALogThatDoesNotWorkHidesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*world)
		// silent is set for a log that answers, and so is asked at each full read. It cannot be noticed once it is believed.
		silent bool
	}{
		"off":          {spoil: func(w *world) { w.quay.SetFeature("AGGREGATED_LOG_COUNT_RETRIEVAL", false) }},
		"unsearchable": {spoil: func(w *world) { w.quay.SetLog(quaytest.LogOptions{Unsearchable: true}) }},
		"failing": {spoil: func(w *world) {
			w.quay.Inject(quaytest.Fault{Path: "*logs", Kind: quaytest.ServerError, Times: quaytest.Always})
		}},
		"too slow": {spoil: func(w *world) {
			w.quay.Inject(quaytest.Fault{Path: "*logs", Kind: quaytest.Stall, Times: quaytest.Always})
		}},
		"silenced": {spoil: func(w *world) { w.quay.SetLog(quaytest.LogOptions{Silenced: []string{orgName}}) }, silent: true},
	} {
		check := func(w *world) {
			for range 3 {
				assert.False(w, w.resync())
			}
			assert.Equal(w, test.silent, w.logRequests() > 0, "the log is still asked")
			w.byHand(makePublic).resync()
			assert.False(w, w.webIsPublic())
			w.requireReason(api.ReasonConverged)
			if name == "too slow" {
				assert.Zero(w, w.logRequests(), "a repair does not wait for it")
			}
		}
		run(t, name+" from the start", func(w *world) {
			test.spoil(w)
			check(w.declare(privateWeb).converge())
		})
		run(t, name+" since before an adoption", func(w *world) {
			test.spoil(w.byHand(createByHand))
			check(w.declare("{adoptionPolicy: Adopt, " + privateWeb + "}").converge())
		})
		run(t, name+" later", func(w *world) {
			test.spoil(w.declare(privateWeb).quieten())
			if test.silent {
				// The operator's own write gives it away.
				w.declare("{quayRobots: [{name: ci}], " + privateWeb + "}").converge()
			}
			check(w)
		})
	}
}

func TestDriftThatTheLogHidesIsFoundInTimeAndEndsTheTrust(t *testing.T) {
	for name, log := range map[string]quaytest.LogOptions{"late": {Delay: 3 * time.Hour}, "silenced later": {Silenced: []string{orgName}}} {
		run(t, name, func(w *world) {
			w.declare(privateWeb).quieten().quay.SetLog(log)
			w.byHand(makePublic)
			edited := time.Now()
			for w.resync() {
				require.Less(w, time.Since(edited), fullReadPeriod)
			}
			assert.False(w, w.webIsPublic())
			assert.NotContains(w, w.lastNote(), "Quay's log")
			assert.EqualValues(w, 1, w.metric("hidden_drift_total", ""))
			for range 2 * fullReadPeriod / resyncPeriod {
				require.False(w, w.resync())
			}

			w.quay.SetLog(quaytest.LogOptions{})
			require.NoError(w, w.quay.Pull("admin", orgName, "web"))
			assert.True(w, w.quietWithin(2), "the log has been seen to work again")
		})
	}
	for name, edit := range map[string]specs.Edit{
		"a new token":       `POST /organization/acme/robots/ci/regenerate`,
		"undeclared access": `PUT /organization/acme/robots/stray {}`,
	} {
		run(t, name+", which takes no write", func(w *world) {
			w.declare(robots("ci")).quieten().quay.SetLog(quaytest.LogOptions{Silenced: []string{orgName}})
			w.byHand(edit).elapse(fullReadPeriod)
			assert.EqualValues(w, 1, w.metric("hidden_drift_total", ""))
			assert.False(w, w.quietWithin(3))
		})
	}
	run(t, "found through the reconcile annotation", func(w *world) {
		w.declare(robots("ci")).quieten().annotate(w.org(), api.ReconcileAnnotation, "nothing is wrong").reconcile()
		require.True(w, w.resync())
		require.Zero(w, w.metric("hidden_drift_total", ""))

		w.quay.SetLog(quaytest.LogOptions{Silenced: []string{orgName}})
		w.byHand(`PUT /organization/acme/robots/stray {}`).annotate(w.org(), api.ReconcileAnnotation, "look again").reconcile()
		assert.EqualValues(w, 1, w.metric("hidden_drift_total", ""))
		assert.False(w, w.quietWithin(3))
	})
	run(t, "a little late", func(w *world) {
		w.declare(privateWeb).quieten().quay.SetLog(quaytest.LogOptions{Delay: resyncPeriod + time.Second})
		assert.True(w, w.byHand(makePublic).resync())
		w.resync()
		assert.False(w, w.webIsPublic())
	})
	run(t, "an edit in the middle of the hourly read is not the log's fault", func(w *world) {
		w.declare(privateWeb).quieten()
		w.quay.Inject(quaytest.Fault{Path: "/api/v1/repository", Before: func(quaytest.Request) { w.byHand(makePublic) }})
		for w.resync() {
			require.False(w, w.webIsPublic())
		}
		assert.Contains(w, w.lastNote(), "public to private")
		assert.Zero(w, w.metric("hidden_drift_total", ""))
	})
}

func TestADormantOrganizationBecomesQuietAfterARestart(t *testing.T) {
	for days, quiet := range map[time.Duration]bool{10: true, 30: false} {
		run(t, fmt.Sprint(int(days), " days"), func(w *world) {
			w.declare(privateWeb).quieten().sleepDays(days)
			assert.True(w, w.quietWithin(2), "trust outlasts the entries")
			w.restart()
			assert.False(w, w.quietWithin(2))
			assert.Equal(w, quiet, w.resync())
		})
	}
}
