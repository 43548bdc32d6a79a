package quayclient

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

var errNoMemory = errors.New("no memory left")

// memory is a meter with room for so many bytes.
type memory struct {
	meter.Meter
	room int64
	held atomic.Int64
}

func withMemory(t *testing.T, room int64) (context.Context, *memory) {
	m := &memory{Meter: meter.Of(t.Context()), room: room}
	return meter.With(t.Context(), m), m
}

func (m *memory) Take(bytes int64) error {
	if m.held.Add(bytes) > m.room {
		m.Give(bytes)
		return errNoMemory
	}
	return nil
}

func (m *memory) Give(bytes int64) { m.held.Add(-bytes) }

func toLength(team, description string) string { return fmt.Sprint(team, len(description)) }

func TestAPageOfTheLongestDescriptionsIsReadOnlyAbridged(t *testing.T) {
	items := make([]string, 22)
	for i := range items {
		items[i] = fmt.Sprintf(`{"namespace": "o", "name": "r%d", "is_public": false, "description": "%s"}`, i, strings.Repeat(`\ud83d\ude00`, 65535))
	}
	page := exchange{answer: literal(200, `{"repositories": [`+strings.Join(items, ",")+`]}`)}
	client := scripted(t, page, page)
	_, err := client.ListRepositories(t.Context(), "o", ListOptions{})
	require.ErrorContains(t, err, "larger than the limit of 16 MiB")

	listed, err := client.ListRepositories(meter.WithAbridger(t.Context(), toLength), "o", ListOptions{})
	require.NoError(t, err)
	assert.Equal(t, Repository{Name: "r21", Description: "262140"}, listed[21])
}

func TestTheMostTeamsThatResourcesCanDeclareFitIn32MiB(t *testing.T) {
	// The status that lists them must fit etcd, which keeps their names about this short.
	const team = `"%080d": {"name": "%080d", "description": "%071d", "role": "member", "can_view": true, "repo_count": 0, "member_count": 0, ` +
		`"is_synced": false, "avatar": {"name": "%080d", "hash": "%064d", "color": "#1f77b4", "kind": "team"}}`
	teams, names := make([]string, 10_000), make([]string, 10_000)
	for i := range teams {
		teams[i], names[i] = fmt.Sprintf(team, i, i, i, i, i), fmt.Sprintf(`"%080d"`, i)
	}
	body := `{"name": "o", "is_admin": true, "teams": {` + strings.Join(teams, ", ") + `}, "ordered_teams": [` + strings.Join(names, ", ") + `]}`
	ctx, _ := withMemory(t, 32<<20)
	got, err := scripted(t, exchange{answer: literal(200, body)}).GetOrganization(ctx, "o")
	require.NoError(t, err)
	assert.Len(t, got.Teams, len(teams))
}

func TestADescriptionThatIsWrittenBackIsNeverAbridged(t *testing.T) {
	client := scripted(t, exchange{answer: literal(200, `{"applications": [{"client_id": "1", "description": "whole"}]}`)})
	listed, err := client.ListApplications(meter.WithAbridger(t.Context(), toLength), "o")
	require.NoError(t, err)
	assert.Equal(t, "whole", listed[0].Description)
}

func TestACompressedBodyIsBounded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, strings.Repeat(" ", 1<<20)+`"Updated"`)
		_ = packed.Close()
	}))
	defer server.Close()
	client, err := New(Options{URL: server.URL})
	require.NoError(t, err)
	ctx, _ := withMemory(t, 1<<20)
	err = client.DeleteTeam(ctx, "o", "devs")
	assertKind(t, ErrUnavailable, err)
	assert.ErrorContains(t, err, "no memory left")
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

func TestEveryCallGivesBackAllButWhatItDecoded(t *testing.T) {
	for _, tt := range contracts {
		synctest.Test(t, func(t *testing.T) {
			ctx, charged := withMemory(t, 1<<20)
			_, err := tt.call(ctx, scripted(t, tt.script...))
			require.NoError(t, err, tt.name)
			assert.Less(t, charged.held.Load(), int64(64<<10), tt.name)
		})
	}
}

func TestOnlyTheSmallReplyOfAWriteNeedsNoMemory(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	application := func(description string) string { return `{"client_id": "1", "description": "` + description + `"}` }
	for name, tt := range map[string]struct {
		sent, reply string
		fits        bool
	}{
		"a small reply":                {"", application(""), true},
		"an echo of a long request":    {long, application(long), true},
		"a long reply":                 {"", application(long), false},
		"a reply that is kept at size": {"", application(long[:10_000]), false},
	} {
		ctx, _ := withMemory(t, 0)
		_, err := scripted(t, exchange{answer: literal(200, tt.reply)}).CreateApplication(ctx, "o", Application{Description: tt.sent})
		assert.Equal(t, tt.fits, err == nil, "%s: %v", name, err)
	}
	ctx, _ := withMemory(t, 0)
	_, err := scripted(t, exchange{answer: literal(200, `{"applications": []}`)}).ListApplications(ctx, "o")
	assert.ErrorIs(t, err, errNoMemory)
}

func TestCookiesOfAHostsChoosingCannotBlowUpAMessage(t *testing.T) {
	assert.Equal(t, "a***", redact("a*", slices.Repeat([]string{"*"}, 8)))
}
