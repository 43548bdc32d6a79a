package apply_test

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/action"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// sweepReads spoils each read that an operation makes, in each way. The operation must leave Quay as it is.
// An oversized reply is slow to make, so sweeps that share oversized send one to each read only once.
func sweepReads(t *testing.T, w *world, oversized *sync.Map, operation func(), check func(fault string)) {
	_, err := w.conn.Profile(t.Context())
	require.NoError(t, err)
	w.conn.Forget()
	operation()
	seen, combinations := map[string]int{}, 0
	for _, read := range w.quay.Requests().Where(func(r quaytest.Request) bool { return r.Method == http.MethodGet }) {
		seen[read.Path]++
		for _, kind := range quaytest.ReadFaults() {
			fault := quaytest.Fault{Method: "GET", Path: read.Path, Nth: seen[read.Path], Kind: kind, Size: quayclient.MaxReplyBytes}
			switch kind {
			case quaytest.TooManyRequests:
				fault.Times = quaytest.Always
			case quaytest.Oversized:
				if _, done := oversized.LoadOrStore(fmt.Sprint(read.Path, fault.Nth), true); done {
					continue
				}
			}
			injection := w.quay.Inject(fault)
			w.conn.Forget()
			check(fmt.Sprintf("%s on %s", kind, read))
			require.Positive(t, injection.Hits(), "%s on %s", kind, read)
			injection.Remove()
			combinations++
			time.Sleep(time.Hour) // The host cools down after a 429.
		}
	}
	t.Logf("%d combinations of read and fault", combinations)
}

// anonymous reports whether Quay answers a read alike with and without credentials.
func anonymous(fault string) bool {
	return strings.HasPrefix(fault, string(quaytest.DeadToken)) && (strings.Contains(fault, "/config") || strings.Contains(fault, "/api/v1/users/"))
}

// userReadAgain reports whether the fault made the operator doubt its user's name, which it then read anew.
func (w *world) userReadAgain(fault string) bool {
	return strings.HasSuffix(fault, "/organization/admin/robots") && slices.Contains(w.quay.Requests().Strings(), "GET /api/v1/user/")
}

func TestNoSpoiledReadLeadsToAWrongWrite(t *testing.T) {
	t.Parallel()
	var oversized sync.Map
	stories := specs.Stories()
	for name, setUp := range map[string]func(*testing.T) *world{
		"full":      func(t *testing.T) *world { return beforeUpdate(t, stories[0]) },
		"directory": func(t *testing.T) *world { return beforeUpdate(t, stories[1]) },
		"mirror":    func(t *testing.T) *world { return beforeUpdate(t, stories[2]) },
		"new organization": func(t *testing.T) *world {
			return newWorld(t, specs.Database()).declare(`quayUsers: [{username: svc}]`)
		},
		"a repository that no grant names": func(t *testing.T) *world {
			w := newWorld(t, specs.Database()).declare(`quayRepositories: [{name: web, visibility: private}]`)
			w.converge()
			return w.byHand(`DELETE /repository/acme/web/permissions/user/admin`, `POST /repository/acme/web/changevisibility {"visibility":"public"}`)
		},
		"a robot of unknown origin": func(t *testing.T) *world {
			w := newWorld(t, specs.Database()).through().declare(`quayRobots: [{name: ci, secret: {name: ci}}]`)
			w.converge()
			return w.byHand(`POST /organization/acme/robots/ci/regenerate`).declare(`{quayRobots: [{name: ci, secret: {name: ci}}], quayTeams: [{name: devs}]}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := setUp(t)
				var sound *plan.Plan
				sweepReads(t, w, &oversized, func() {
					prepared, problem := w.prepare()
					require.Nil(t, problem)
					require.NotEmpty(t, prepared.Plan.Changes, "changes are waiting")
					sound = prepared.Plan
				}, func(fault string) {
					prepared, problem := w.prepare()
					require.Empty(t, w.quay.Requests().Writes(), fault)
					switch {
					case problem != nil:
					case len(prepared.Plan.Unknown) > 0:
						for _, change := range prepared.Plan.Changes {
							same := func(other *action.Change) bool { return other.Verb == change.Verb && other.Key == change.Key }
							require.True(t, slices.ContainsFunc(sound.Changes, same), "%s leads to %s", fault, change)
						}
						for key := range prepared.Inventory.Items {
							require.True(t, prepared.Plan.Intent.Has(key) || !sound.Intent.Has(key), "%s loses the record of %s", fault, key)
						}
					case strings.HasPrefix(fault, "403 on GET /api/v1/superuser/users/"):
						require.Len(t, prepared.Plan.Problems, 1)
						others := slices.DeleteFunc(texts(sound.Changes), func(change string) bool { return strings.Contains(change, `user "acme-dana"`) })
						require.Equal(t, others, texts(prepared.Plan.Changes), "only that user is held back")
					case fault == "403 on GET /api/v1/user/robots":
						require.Equal(t, withoutOps(sound), withoutOps(prepared.Plan), "Quay answers so only to live credentials")
					default:
						// The reply was right all the same, or the next request set it right.
						harmless := anonymous(fault) || w.userReadAgain(fault) || fault == "dead token on GET /api/v1/repository" || !prepared.Observed.Exists && fault == "dead token on GET "+orgPath
						require.True(t, harmless, fault)
						require.Equal(t, withoutOps(sound), withoutOps(prepared.Plan), fault)
					}
				})
			})
		})
	}
}

// withoutOps returns a plan without its operations, which are functions.
func withoutOps(planned *plan.Plan) plan.Plan {
	strip := func(changes []*action.Change) (stripped []*action.Change) {
		for _, change := range changes {
			bare := *change
			bare.Op = nil
			stripped = append(stripped, &bare)
		}
		return stripped
	}
	data := *planned
	data.Changes, data.Waiting = strip(planned.Changes), strip(planned.Waiting)
	return data
}

func beforeUpdate(t *testing.T, story specs.Story) *world {
	w, steps := newWorld(t, story.Quay), story.Steps("acme")
	w.use(steps[0]).converge()
	return w.use(steps[1])
}

func TestNoSpoiledReadLeadsToADeletion(t *testing.T) {
	t.Parallel()
	var oversized sync.Map
	const spec = `{quayRobots: [{name: ci}], quayRepositories: [{name: web}]}`
	t.Run("of an organization with images", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, specs.Database()).declare(spec)
			w.converge()
			w.byHand(`PUSH acme web`, `DELETE /repository/acme/web/permissions/user/admin`)
			sweepReads(t, w, &oversized, func() { _, _ = w.delete() }, func(fault string) {
				_, problem := w.delete()
				require.NotNil(t, problem, "%s must not release the resource", fault)
				require.Empty(t, w.quay.Requests().Writes(), fault)
			})
		})
	})
	// Here the deletion is due, so it is made to fail, and the test sees whether it was sent.
	for name, due := range map[string]func(*world){
		"of an empty organization": func(w *world) { _, _ = w.delete() },
		"of an empty repository": func(w *world) {
			w.declare(`quayRobots: [{name: ci}]`).reconcile()
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, specs.Database()).declare(spec)
				w.converge()
				w.quay.Inject(quaytest.Fault{Method: "DELETE", Kind: quaytest.ServerError, Times: quaytest.Always})
				sweepReads(t, w, &oversized, func() {
					due(w)
					require.Len(t, w.quay.Requests().Writes(), 1)
				}, func(fault string) {
					due(w)
					lists := w.quay.Requests().Where(func(r quaytest.Request) bool { return r.Path == "/api/v1/repository" })
					listedAgain := len(lists) > 1 && lists[0].User == "" && lists[1].User == "admin"
					unrelated := name == "of an empty repository" && slices.Contains([]string{"prototypes", "members", "collaborators", "robots", "autoprunepolicy", "applications", "federation"}, path.Base(fault))
					if !anonymous(fault) && !listedAgain && !unrelated && !w.userReadAgain(fault) {
						require.Empty(t, w.quay.Requests().Writes(), fault)
					}
				})
			})
		})
	}
}

func TestCredentialsThatDieDuringAnyReadCauseNoWrite(t *testing.T) {
	w := beforeUpdate(t, specs.Stories()[0])
	_, _ = w.prepare()
	for nth := range len(w.quay.Requests()) {
		token := w.quay.IssueToken("admin")
		w.connect(map[string]string{connection.KeyToken: token})
		injection := w.quay.Inject(quaytest.Fault{Nth: nth + 1, Before: func(quaytest.Request) { w.quay.RevokeToken(token) }})
		_, problem := w.prepare()
		injection.Remove()
		require.NotNil(t, problem, "request %d", nth+1)
		assert.Equal(t, api.ReasonInvalidCredentials, problem.Reason, problem.Error())
	}
}

func TestASessionThatEndsAtAnyRequestIsRenewed(t *testing.T) {
	t.Parallel()
	const before, after = `{quayUsers: [{username: svc, email: a@example.test}], quayRepositories: [{name: web}, {name: old}]}`,
		`{quayUsers: [{username: svc, email: b@example.test}], quayQuota: {limit: 1Gi}, quayRepositories: [{name: web, perms: [{name: svc}]}, {name: new}]}`
	ways := map[string]func(*quaytest.Quay){
		"expired": (*quaytest.Quay).ExpireSessions, "stale": (*quaytest.Quay).MakeSessionsStale, "signed out": func(q *quaytest.Quay) { q.SignOut("admin") },
	}
	start := func() *world {
		w := newWorld(t, specs.Database())
		w.connect(map[string]string{connection.KeyUser: "admin", connection.KeyPassword: quaytest.Password("admin")})
		w.declare(before).reconcile()
		return w.declare(after)
	}
	undisturbed := start()
	sound := undisturbed.reconcile()
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		for nth := range len(sound.requests) {
			w := start()
			w.quay.Inject(quaytest.Fault{Nth: nth + 1, Before: func(quaytest.Request) { ways[way](w.quay) }})
			done := w.reconcile()
			requireProblems(t, done)
			assert.Equal(t, sound.changes(), done.changes(), "%s at request %d", way, nth+1)
			assert.Equal(t, undisturbed.state(), w.state())
			assert.LessOrEqual(t, w.quay.Counts().SignIns, 1)

			w.quay.MakeSessionsStale()
			deleted, problem := w.delete()
			require.Nil(t, problem)
			assert.True(t, deleted)
		}
	}
}

func TestAThrottledReadIsRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := beforeUpdate(t, specs.Stories()[0])
		w.quay.Inject(quaytest.Fault{Path: "*/robots", Kind: quaytest.TooManyRequests, Times: 3})
		w.converge()
	})
}

func TestAQuayThatGoesDownHaltsThePlan(t *testing.T) {
	w := newWorld(t, specs.Database()).use(specs.WithRepositories(specs.Organization("acme", `quayRepositories: [{name: a, perms: [{name: bob}]}]`), 200))
	var down atomic.Bool
	outage := w.quay.Inject(quaytest.Fault{Kind: quaytest.ServerError, Times: quaytest.Always, Match: func(r quaytest.Request) bool {
		down.CompareAndSwap(false, r.String() == "POST /api/v1/repository")
		return down.Load()
	}})
	done := w.reconcile()
	require.NotNil(t, done.outcome.Halted)
	assert.True(t, done.outcome.Halted.Transient)
	assert.Less(t, outage.Hits(), 60)

	outage.Remove()
	w.converge()
}
