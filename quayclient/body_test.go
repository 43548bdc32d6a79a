package quayclient

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
)

func toLength(team, description string) string { return fmt.Sprint(team, len(description)) }

func TestScannerAbridgesOnlyDescriptionsHoweverTheTextArrives(t *testing.T) {
	const text = `{"teams": {"devs": {"avatar": {"name": "description"}, "description" : "a\\\"\ud83d\ude00\\", "name": "[{,\""}},
		"list": ["description", "kept", {"description": "\u00e9"}, {"description": null, "x": "kept"}]}`
	const want = `{"teams": {"devs": {"avatar": {"name": "description"}, "description": "devs8", "name": "[{,\""}},
		"list": ["description", "kept", {"description": "2"}, {"description": null, "x": "kept"}]}`
	for size := 1; size <= len(text); size++ {
		s := scanner{abridge: toLength}
		for chunk := range slices.Chunk([]byte(text), size) {
			s.write(chunk)
		}
		require.JSONEq(t, want, string(s.text))
		require.EqualValues(t, 4*budget.EntryCost+10*fieldCost, s.cost)
	}
}

func FuzzScannerKeepsATextValidOrInvalid(f *testing.F) {
	for _, seed := range []string{`{"description":"a\x"}`, `]},:"description":"a"`, `{"a":{"description":"b"},"description":"c"}`, `[:"a"]`, `{"description":"a""b"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		s := scanner{abridge: toLength}
		s.write(text)
		require.Equal(t, json.Valid(text), json.Valid(s.text))
	})
}

func TestAPageOfTheLongestDescriptionsIsReadOnlyAbridged(t *testing.T) {
	items := make([]string, 22)
	for i := range items {
		items[i] = fmt.Sprintf(`{"namespace": "o", "name": "r%d", "is_public": false, "description": "%s"}`, i, strings.Repeat(`\ud83d\ude00`, 65535))
	}
	page := exchange{answer: literal(200, `{"repositories": [`+strings.Join(items, ",")+`]}`)}
	client := scripted(t, page, page)
	_, err := client.ListRepositories(t.Context(), "o", ListOptions{})
	require.ErrorContains(t, err, "larger than the limit of 16 MiB")

	listed, err := client.ListRepositories(WithAbridger(t.Context(), toLength), "o", ListOptions{})
	require.NoError(t, err)
	assert.Equal(t, Repository{Name: "r21", Description: "262140"}, listed[21])
}

func TestTheMostTeamsThatResourcesCanDeclareFitTheDefaultBudget(t *testing.T) {
	// The status that lists them must fit etcd, which keeps their names about this short.
	const team = `"%080d": {"name": "%080d", "description": "%071d", "role": "member", "can_view": true, "repo_count": 0, "member_count": 0, ` +
		`"is_synced": false, "avatar": {"name": "%080d", "hash": "%064d", "color": "#1f77b4", "kind": "team"}}`
	teams, names := make([]string, 10_000), make([]string, 10_000)
	for i := range teams {
		teams[i], names[i] = fmt.Sprintf(team, i, i, i, i, i), fmt.Sprintf(`"%080d"`, i)
	}
	body := `{"name": "o", "is_admin": true, "teams": {` + strings.Join(teams, ", ") + `}, "ordered_teams": [` + strings.Join(names, ", ") + `]}`
	ctx, end := budget.New(budget.DefaultSize).Begin(t.Context(), "shop")
	defer end()
	got, err := scripted(t, exchange{answer: literal(200, body)}).GetOrganization(ctx, "o")
	require.NoError(t, err)
	assert.Len(t, got.Teams, len(teams))
}

func TestADescriptionThatIsWrittenBackIsNeverAbridged(t *testing.T) {
	client := scripted(t, exchange{answer: literal(200, `{"applications": [{"client_id": "1", "description": "whole"}]}`)})
	listed, err := client.ListApplications(WithAbridger(t.Context(), toLength), "o")
	require.NoError(t, err)
	assert.Equal(t, "whole", listed[0].Description)
}

func TestHeadersAndCompressedBodiesAreBounded(t *testing.T) {
	for says, serve := range map[string]http.HandlerFunc{
		"headers exceeded 32768 bytes": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Long", strings.Repeat("x", maxHeaderBytes))
		},
		"the limit of 1 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, strings.Repeat(" ", budget.MiB)+`"Updated"`)
			_ = packed.Close()
		},
	} {
		server := httptest.NewServer(serve)
		defer server.Close()
		client, err := New(Options{URL: server.URL})
		require.NoError(t, err)
		ctx, end := budget.New(2*budget.MiB).Begin(t.Context(), "shop")
		defer end()
		err = client.DeleteTeam(ctx, "o", "devs")
		assertKind(t, ErrUnavailable, err)
		assert.ErrorContains(t, err, says)
	}
}

func TestATimeoutNamesItsLimit(t *testing.T) {
	silent := func(*testing.T) httpmock.Responder {
		return func(req *http.Request) (*http.Response, error) {
			<-req.Context().Done()
			return nil, req.Context().Err()
		}
	}
	for says, reply := range map[string]answer{
		"no reply within the limit of 30s":    silent,
		"did not end within the limit of 30s": bodyFrom(func(req *http.Request) io.Reader { return stalled{req.Context()} }),
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := mockClient(t, Options{}, reply(t))
			_, err := client.GetOrganization(t.Context(), "o")
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.ErrorContains(t, err, says)
		})
	}
}

func TestEvictionEndsARequestThatItsHostHoldsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := budget.New(2 * budget.MiB)
		client := scripted(t, exchange{answer: bodyFrom(func(req *http.Request) io.Reader {
			return io.MultiReader(strings.NewReader(strings.Repeat(" ", 300<<10)), stalled{req.Context()})
		})})
		failed := make(chan error, 1)
		go func() {
			ctx, end := shared.Begin(context.WithoutCancel(t.Context()), "greedy")
			defer end()
			failed <- client.DeleteTeam(ctx, "o", "devs")
		}()
		synctest.Wait()
		for _, tenant := range []string{"one", "two"} {
			ctx, end := shared.Begin(t.Context(), tenant)
			defer end()
			require.NoError(t, budget.Of(ctx).Take(ctx, 700<<10))
		}
		assert.ErrorContains(t, <-failed, "this namespace held the most")
	})
}

func TestEveryCallGivesBackAllButWhatItDecoded(t *testing.T) {
	for _, tt := range contracts {
		synctest.Test(t, func(t *testing.T) {
			ctx, end := budget.New(2*budget.MiB).Begin(t.Context(), "shop")
			defer end()
			_, err := tt.call(ctx, scripted(t, tt.script...))
			require.NoError(t, err, tt.name)
			require.NoError(t, budget.Of(ctx).Take(ctx, budget.MiB-exchangeCost), tt.name)
		})
	}
}

func TestCookiesOfAHostsChoosingCannotBlowUpAMessage(t *testing.T) {
	assert.Equal(t, "a***", redact("a*", slices.Repeat([]string{"*"}, 8)))
}
