package controller_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

type reply struct {
	status int
	body   string
}

// replica remembers each reply that a read has had, and can give an earlier one again.
type replica struct {
	mu      sync.Mutex
	history map[string][]reply
	// stale, if set, is served in place of one read's reply.
	stale *staleRead
	// reads counts them since the step began.
	reads map[string]int
}

type staleRead struct {
	uri                 string
	occurrence, version int
}

func (r *replica) serve(quay *quaytest.Quay, request *http.Request) (*http.Response, error) {
	response, err := quay.RoundTrip(request)
	if err != nil || request.Method != http.MethodGet {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.mu.Lock()
	defer r.mu.Unlock()
	uri, given := request.URL.RequestURI(), reply{status: response.StatusCode, body: string(body)}
	if !slices.Contains(r.history[uri], given) {
		r.history[uri] = append(r.history[uri], given)
	}
	r.reads[uri]++
	if r.stale != nil && r.stale.uri == uri && r.stale.occurrence == r.reads[uri] {
		given = r.history[uri][min(r.stale.version, len(r.history[uri])-1)]
	}
	return &http.Response{StatusCode: given.status, Header: response.Header, Body: io.NopCloser(strings.NewReader(given.body)), Request: request}, err
}

// staleReads lists each read of the present step with each reply that it has had before the latest.
func (r *replica) staleReads() (all []staleRead) {
	for _, uri := range slices.Sorted(maps.Keys(r.reads)) {
		for occurrence := range r.reads[uri] {
			for version := range len(r.history[uri]) - 1 {
				all = append(all, staleRead{uri: uri, occurrence: occurrence + 1, version: version})
			}
		}
	}
	return all
}

// tell runs steps, the last with a stale read if one is given. It returns where they led, and the stale reads that the last could have had.
func (w *world) tell(steps []step, stale *staleRead) (outcome, []staleRead) {
	lagging := &replica{history: map[string][]reply{}}
	w.relay = func(request *http.Request) (*http.Response, error) { return lagging.serve(w.quay, request) }
	var got outcome
	var possible []staleRead
	for i, s := range steps {
		lagging.reads = map[string]int{}
		if i == len(steps)-1 {
			lagging.stale = stale
		}
		got = w.take(s, func() {
			w.settleWithLiveSecrets()
			possible, lagging.stale = lagging.staleReads(), nil
			// What a stale reply hid is seen at the next resync.
			w.settleWithLiveSecrets()
		})
	}
	return got, possible
}

// settleWithLiveSecrets checks that the operator never writes a token that is already dead.
func (w *world) settleWithLiveSecrets() {
	w.intercept = func(c call, carryOut func() error) error {
		err := carryOut()
		if written := w.secret(c.Name); c.kind == "Secret" && c.isWrite() && written != nil && written.Type == corev1.SecretTypeDockerConfigJson {
			w.requireDelivered(c.Name, strings.Split(written.Annotations[api.Group+"/item"], `"`)[1])
		}
		return err
	}
	w.settle()
}

func TestOneStaleReplyCausesNoLossAndNoLastingDuplicate(t *testing.T) {
	t.Run("each read with each of its earlier replies", func(t *testing.T) {
		const (
			robot = "quayRobots: [{name: ci, secret: {name: push}}%s]\n"
			rest  = `quayApplications: [{name: portal, secret: {name: portal}}]
quayDefaultPerms: [{name: bob}]
quayTeams: [{name: devs, members: [alice%s]}]
quayRepositories: [{name: web, prune: [{method: tags, value: 5}], notifications: [{title: a, event: repo_push, method: slack, url: "https://example.test"}]}%s]`
		)
		steps := []step{
			{name: "begin", change: func(w *world) { w.declare("quayRepositories: [{name: web}]") }},
			{name: "grow", change: func(w *world) {
				w.declare(fmt.Sprintf(robot+rest, ", {name: old}", ", bob", ", {name: tagged}, {name: empty, perms: [{name: bob}]}"))
			}},
			{name: "rotate and push", rotates: "ci", change: func(w *world) { w.byHand("PUSH acme tagged").annotate(w.org(), api.RotateAnnotation, "ci") }},
			{name: "resync", change: func(*world) {}},
			{name: "shrink", change: func(w *world) { w.declare(fmt.Sprintf(robot+rest, "", "", "")) }},
		}
		for last := 2; last <= len(steps); last++ {
			var want outcome
			var possible []staleRead
			inWorld(t, specs.Database(), func(w *world) { want, possible = w.tell(steps[:last], nil) })
			t.Logf("%s: %d stale replies", steps[last-1].name, len(possible))
			for _, stale := range possible {
				t.Run(fmt.Sprint(steps[last-1].name, " ", stale), func(t *testing.T) {
					t.Parallel()
					inWorld(t, specs.Database(), func(w *world) {
						got, _ := w.tell(steps[:last], &stale)
						require.Equal(w, want, got)
					})
				})
			}
		}
	})
	t.Run("a deletion, with images", func(t *testing.T) {
		history := func(w *world, stale *staleRead) []staleRead {
			lagging := &replica{history: map[string][]reply{}, reads: map[string]int{}}
			w.relay = func(request *http.Request) (*http.Response, error) { return lagging.serve(w.quay, request) }
			w.declare("quayRepositories: [{name: old}]").converge().declare("quayRepositories: [{name: web}]").converge().byHand("PUSH acme web").remove(w.org())
			lagging.reads, lagging.stale = map[string]int{}, stale
			require.NotEmpty(w, w.settle().settle().requireReason(api.ReasonHasImages).inQuay().Repositories["web"].Tags)
			return lagging.staleReads()
		}
		var possible []staleRead
		inWorld(t, specs.Database(), func(w *world) { possible = history(w, nil) })
		for _, stale := range possible {
			inWorld(t, specs.Database(), func(w *world) { history(w, &stale) })
		}
	})
	t.Run("random specs", func(t *testing.T) {
		check(t, func(t *rapid.T) func(*world) {
			first, second, choice := delivering(t), delivering(t), rapid.IntRange(0, 1<<20).Draw(t, "stale reply")
			return func(w *world) {
				lagging := &replica{history: map[string][]reply{}, reads: map[string]int{}}
				w.relay = func(request *http.Request) (*http.Response, error) { return lagging.serve(w.quay, request) }
				before := w.addAccounts("builder").declare("{}").converge().use(first).rounds().use(second).elapse(time.Minute).pushEverywhere().rounds().holdings()
				lagging.reads = map[string]int{}
				inventory := w.rounds().org().Status.Inventory
				possible := lagging.staleReads()
				lagging.reads, lagging.stale = map[string]int{}, &possible[choice%len(possible)]
				require.Equal(w, before, w.rounds().elapse(time.Minute).rounds().holdings(), lagging.stale)
				require.Equal(w, inventory, w.org().Status.Inventory, lagging.stale)
			}
		})
	})
}

func TestAContradictionIsBelievedTenSecondsLater(t *testing.T) {
	for name, edit := range map[string]specs.Edit{
		"the organization is gone":     "DELETE /organization/acme",
		"the marker is gone":           "DELETE /organization/acme/team/" + api.MarkerTeam,
		"a token is another":           "POST /organization/acme/robots/ci/regenerate",
		"a default permission is gone": "DELETE /organization/acme/prototypes/*",
	} {
		run(t, name, func(w *world) {
			w.declare(robots("ci") + "quayDefaultPerms: [{name: bob}]").converge().byHand(edit).forgetRequests()
			require.Equal(w, 10*time.Second, w.reconcile().RequeueAfter)
			time.Sleep(9 * time.Second)
			require.Equal(w, time.Second, w.reconcile().RequeueAfter)
			require.Empty(w, w.quay.Requests().Writes().Strings())
			require.Equal(w, []string{"status QuayOrganization shop/acme"}, w.writes)
			w.requireReason(api.ReasonProgressing)
			time.Sleep(time.Second)
			w.round()
			w.requireReason(api.ReasonConverged).requireIdle().requireDelivered("ci", "ci")
		})
	}
	run(t, "but a member that could not be added is known to be missing", func(w *world) {
		w.declare("quayTeams: [{name: devs, members: [alcie]}]").settle().declare("quayTeams: [{name: devs, members: [alice]}]").reconcile()
		w.requireReason(api.ReasonConverged)
	})
}

// replaying records the next reply to a GET whose path holds part. arm has it served once more.
func (w *world) replaying(part string) (arm func()) {
	var mu sync.Mutex
	var first *reply
	armed := false
	w.relay = func(request *http.Request) (*http.Response, error) {
		response, err := w.quay.RoundTrip(request)
		if err != nil || request.Method != http.MethodGet || !strings.Contains(request.URL.Path, part) {
			return response, err
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		mu.Lock()
		defer mu.Unlock()
		if first == nil {
			first = &reply{status: response.StatusCode, body: string(body)}
		} else if armed {
			armed, body, response.StatusCode = false, []byte(first.body), first.status
		}
		return &http.Response{StatusCode: response.StatusCode, Header: response.Header, Body: io.NopCloser(strings.NewReader(string(body))), Request: request}, nil
	}
	return func() { armed = true }
}

func TestALaggingReplica(t *testing.T) {
	run(t, "does not hide a prune policy from its revert", func(w *world) {
		w.declare("quayRepositories: [{name: web}]").converge()
		arm := w.replaying("/acme/web/autoprunepolicy")
		w.declare("quayRepositories: [{name: web, prune: [{method: tags, value: 1}]}]").converge()
		arm()
		w.declare("quayRepositories: [{name: web}]").settle().elapse(time.Hour).converge()
		require.Empty(w, w.inQuay().Repositories["web"].Prune, "unmanaged: %v", w.org().Status.Unmanaged)
	})
	run(t, "nor a mirror", func(w *world) {
		const plain = mirrorRobot + "quayRepositories: [{name: web}]"
		w.declare(plain).converge()
		arm := w.replaying("/acme/web/mirror")
		w.declare(fmt.Sprintf(repositoryMirror, "")).converge()
		arm()
		w.declare(plain).settle().elapse(time.Hour).converge()
		require.False(w, w.inQuay().Repositories["web"].Mirror.Enabled)
	})
	run(t, "nor a federation", func(w *world) {
		w.declare("quayRobots: [{name: ci}]").converge()
		arm := w.replaying("/federation")
		w.declare(`quayRobots: [{name: ci, federations: [{issuer: "https://a", subject: b}]}]`).converge()
		arm()
		w.declare("quayRobots: [{name: ci}]").settle().elapse(time.Hour).converge()
		require.Empty(w, w.inQuay().Robots["ci"].Federations)
	})
	run(t, "is doubted again after a repair", func(w *world) {
		w.declare("quayApplications: [{name: portal, secret: {name: portal}}]").converge().byHand("DELETE /organization/acme/applications/*")
		arm := w.replaying("/applications")
		secrets := w.settle().secretData()
		require.Len(w, w.inQuay().Applications, 1)
		arm()
		w.elapse(time.Hour).converge()
		require.Len(w, w.inQuay().Applications, 1)
		require.Equal(w, secrets, w.secretData())
	})
	run(t, "is doubted although the application's Secret has a lasting problem", func(w *world) {
		w.setSecret("portal", "of", "someone else")
		w.declare("quayApplications: [{name: other}]").converge()
		arm := w.replaying("/applications")
		w.declare("quayApplications: [{name: other}, {name: portal, secret: {name: portal}}]").settle()
		arm()
		require.Len(w, w.elapse(time.Hour).inQuay().Applications, 2)
	})
	run(t, "has time to show a new prune policy", func(w *world) {
		w.declare("{}").converge()
		var wrote time.Time
		w.relay = func(request *http.Request) (*http.Response, error) {
			response, err := w.quay.RoundTrip(request)
			if strings.Contains(request.URL.Path, "autoprunepolicy") && request.Method == http.MethodPost {
				wrote = time.Now()
			} else if strings.Contains(request.URL.Path, "autoprunepolicy") && request.Method == http.MethodGet && time.Since(wrote) < time.Second {
				_ = response.Body.Close()
				return &http.Response{StatusCode: http.StatusOK, Header: response.Header, Body: io.NopCloser(strings.NewReader(`{"policies":[]}`)), Request: request}, nil
			}
			return response, err
		}
		w.declare("quayPrune: [{method: date, value: 2w, tagPattern: pr}]").forgetRequests().elapse(time.Hour)
		require.Len(w, w.inQuay().Prune, 1, "%d writes; %s", len(w.quay.Requests().Writes()), w.ready().Message)
	})
}
