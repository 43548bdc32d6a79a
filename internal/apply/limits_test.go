package apply_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/observe"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

// observeWithin returns the fault, of the whole or of a list, in observing under a budget so small that the test needs little data to pass it.
// Call it in a synctest bubble. There, the latency has each round of replies decoded before the next arrives.
// Otherwise the scheduler decides how many are held at once, and they alone could pass so small a limit.
func (w *world) observeWithin(t *testing.T, accountLimit int64) *problem.Problem {
	w.quay.SetLatency(time.Millisecond)
	ctx, end := budget.New(2*accountLimit).Begin(t.Context(), namespace)
	defer end()
	seen, failure := observe.ForPlan(ctx, w.conn, w.merge(), w.claim(), observe.Settled{})
	if failure == nil {
		for _, fault := range seen.Observed.Unknown {
			failure = cmp.Or(failure, fault)
		}
	}
	return failure
}

func TestLongDescriptionsTakeNoMemoryAndAreStillCompared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, long := newWorld(t, specs.Database()), strings.Repeat("😀", 4000)
		for i := range 22 {
			name := fmt.Sprint("item", i)
			w.org.Spec.QuayRepositories = append(w.org.Spec.QuayRepositories, api.Repository{Name: name, RepositorySettings: api.RepositorySettings{Description: &long}})
			w.org.Spec.QuayTeams = append(w.org.Spec.QuayTeams, api.Team{Name: name, TeamSettings: api.TeamSettings{Description: &long}})
		}
		w.converge()
		w.org.Spec.QuayRepositories[3].Description, w.org.Spec.QuayTeams[4].Description = new(long+"!"), new(long+"?")
		assert.ElementsMatch(t, []string{`change repository "item3" (description)`, `change team "item4" (description)`}, w.converge().changes())
		assert.Equal(t, long+"!", w.state().Repositories["item3"].Description)

		assert.Nil(t, w.declare("{}").observeWithin(t, budget.MiB), "also once no spec holds them")
	})
}

func TestTheSpecsOwnTextIsAllowedOnTopOfTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, specs.Database())
		hook := api.Notification{Title: "hook", Event: "repo_push", Method: "webhook", URL: "https://hooks.example.test", Template: `"` + strings.Repeat("x", 16000) + `"`}
		for i := range 100 {
			w.org.Spec.QuayRepositories = append(w.org.Spec.QuayRepositories,
				api.Repository{Name: fmt.Sprint("r", i), RepositorySettings: api.RepositorySettings{Notifications: []api.Notification{hook}}})
		}
		requireProblems(t, w.reconcile())
		assert.Nil(t, w.observeWithin(t, 3*budget.MiB/2))
		assert.ErrorContains(t, w.declare("{}").observeWithin(t, 3*budget.MiB/2), "more memory than the limit")
	})
}

func TestALargeSpecIsReadBackWhileItsNamespaceHasNoSharedMemoryLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, quaytest.Options{})
		requireProblems(t, w.use(specs.WithRepositories(example(t, schematest.TeamOrg), 2000)).reconcile())
		shared := budget.New(budget.DefaultSize)
		ctx, end := shared.Begin(t.Context(), namespace)
		defer end()
		for range 2 {
			greedy := budget.Of(budget.Open(ctx, budget.Declared{}))
			require.NoError(t, greedy.Take(16*budget.MiB+512<<10))
		}
		require.ErrorIs(t, budget.Of(ctx).Take(512<<10+1), budget.ErrFull)
		w.quay.SetLatency(time.Millisecond)
		seen, failure := observe.ForPlan(ctx, w.conn, w.merge(), w.claim(), observe.Settled{})
		require.Nil(t, failure)
		assert.Len(t, seen.Observed.Repositories, 2000)
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestAHostThatOverdoesItFailsAndNamesTheLimit(t *testing.T) {
	const token, session = false, true
	list := func(count int, format string) string {
		items := make([]string, count)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	always := func(body string) func(int) string { return func(int) string { return body } }
	pages := func(size int, pause time.Duration) func(int) string {
		return func(page int) string {
			time.Sleep(pause)
			return `{"next_page":"x","repositories":[` + list(size, `{"namespace":"acme","is_public":false,"last_modified":null,"name":"`+fmt.Sprint(page)+`-%d"}`) + `]}`
		}
	}
	const memory = "more memory than the limit of 1 MiB"
	for name, tt := range map[string]struct {
		signIn bool
		path   string
		status int
		body   func(request int) string
		says   string
	}{
		"hollow items":       {token, "/api/v1/repository", 200, always(`{"repositories":[` + strings.Repeat("{},", 5000) + `{}]}`), memory},
		"hollow teams":       {token, orgPath, 200, always(`{"teams":{` + list(5000, `"%d":null`) + `}}`), memory},
		"endless full pages": {token, "/api/v1/repository", 200, pages(100, 0), memory},
		"endless tiny pages": {token, "/api/v1/repository", 200, pages(1, 0), "the limit of 2000 pages"},
		"endless slow pages": {token, "/api/v1/repository", 200, pages(1, 29*time.Second), "the limit of 5 minutes"},
		"a long error":       {token, orgPath + "/robots", 400, always(`{"detail":"` + strings.Repeat("x", budget.MiB) + `"}`), memory},
		"a long name in many keys": {token, orgPath + "/collaborators", 200,
			always(`{"collaborators":[{"name":"` + strings.Repeat("x", 20_000) + `","repositories":[` + list(100, `"%d"`) + `]}]}`), memory},
		"many organizations": {token, "/api/v1/user/", 200, always(`{"username":"admin","organizations":[` + list(5000, `{"name":"%d"}`) + `]}`), memory},
		"many features":      {token, "/config", 200, always(`{"features":{` + list(500, `"%d":true`) + `}}`), "the limit of 96 KiB"},
		"a long CSRF token":  {session, "/csrf_token", 200, always(`{"csrf_token":"` + strings.Repeat("x", 20_000) + `"}`), "the limit of 16 KiB"},
		"a long sign-in":     {session, "/api/v1/signin", 200, always(strings.Repeat(" ", budget.MiB)), memory},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, specs.Database())
				w.converge()
				secret := map[string][]byte{connection.KeyHost: []byte(quaytest.URL), connection.KeyToken: []byte(w.quay.AdminToken())}
				if tt.signIn {
					secret = map[string][]byte{connection.KeyHost: []byte(quaytest.URL), connection.KeyUser: []byte("admin"), connection.KeyPassword: []byte(quaytest.Password("admin"))}
				}
				credentials, err := connection.ParseSecret(secret)
				require.NoError(t, err)
				requests := 0
				w.conn, err = connection.NewPool(connection.Options{Transport: transportFunc(func(request *http.Request) (*http.Response, error) {
					if request.URL.Path != tt.path {
						return w.quay.RoundTrip(request)
					}
					requests++
					return &http.Response{StatusCode: tt.status, Body: io.NopCloser(strings.NewReader(tt.body(requests)))}, nil
				})}).Get(credentials)
				require.NoError(t, err)

				failure := w.observeWithin(t, budget.MiB)
				require.NotNil(t, failure)
				assert.Equal(t, api.ReasonQuayUnavailable, failure.Reason)
				assert.Contains(t, failure.Cause, tt.says)
			})
		})
	}
}

func TestAPlanEndsIfItsHostAnswersChangesAtGreatLength(t *testing.T) {
	w := newWorld(t, specs.Database())
	w.converge()
	w.quay.Inject(quaytest.Fault{Method: http.MethodPost, Kind: quaytest.Oversized, Size: quayclient.MaxReplyBytes, Times: quaytest.Always})
	var names []string
	for i := range 60 {
		names = append(names, fmt.Sprintf("{name: r%d}", i))
	}
	done := w.declare("quayRepositories: [" + strings.Join(names, ",") + "]").reconcile()
	require.NotNil(t, done.outcome.Halted)
	assert.Contains(t, done.outcome.Halted.Cause, "the limit of")
	assert.LessOrEqual(t, len(done.requests.Writes()), 16+observe.Parallelism)
}
