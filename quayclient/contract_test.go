package quayclient

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/jarcoal/httpmock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// contract pins the requests of one call and its result. Its name starts with the method's.
type contract struct {
	name   string
	call   func(context.Context, *Client) (any, error)
	script []exchange
	want   any
}

var contracts = slices.Concat(registryContracts, accountContracts, repositoryContracts, featureContracts, scheduleContracts, architectureContracts, logContracts,
	imageContracts, stateContracts, activityContracts)

func callOf(t *testing.T, name string) func(context.Context, *Client) (any, error) {
	t.Helper()
	i := slices.IndexFunc(contracts, func(c contract) bool { return strings.HasPrefix(c.name+" ", name+" ") })
	require.GreaterOrEqual(t, i, 0, "no contract for %s", name)
	return contracts[i].call
}

func TestContracts(t *testing.T) {
	for _, tt := range contracts {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := tt.call(t.Context(), scripted(t, tt.script...))
				require.NoError(t, err)
				assert.Equal(t, tt.want, got)
			})
		})
	}
}

func TestEveryMethodHasAContract(t *testing.T) {
	for method := range reflect.TypeFor[*Client]().Methods() {
		if outputs := method.Type.NumOut(); outputs > 0 && method.Type.Out(outputs-1) == reflect.TypeFor[error]() {
			callOf(t, method.Name)
		}
	}
}

func bodyFrom(body func(*http.Request) io.Reader) answer {
	return func(*testing.T) httpmock.Responder {
		return func(req *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(body(req))}, nil
		}
	}
}

// stalled is a body that never comes.
type stalled struct{ ctx context.Context }

func (s stalled) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestDoubtfulReplyFailsEveryRequestOfEveryCall(t *testing.T) {
	everywhere := map[string]answer{
		"login page":          html(200),
		"login page as JSON":  literal(200, loginPage),
		"empty page":          literal(200, "", "Content-Type", "text/html"),
		"null":                literal(200, "null"),
		"half of the JSON":    literal(200, `{"name": "o", "robots": [`),
		"text after the JSON": literal(200, `[] <html>`),
		"redirect":            literal(302, "", "Location", "https://sso.example/login"),
		"server error":        html(500),
		"connection cut": bodyFrom(func(*http.Request) io.Reader {
			return io.MultiReader(strings.NewReader("[]"), iotest.ErrReader(io.ErrUnexpectedEOF))
		}),
		"stall": bodyFrom(func(req *http.Request) io.Reader { return stalled{req.Context()} }),
	}
	onReads := map[string]answer{
		"no content":    literal(204, ""),
		"empty body":    literal(200, ""),
		"empty object":  literal(200, "{}"),
		"other JSON":    literal(200, `{"status": "ok"}`),
		"nameless item": literal(200, "[{}]"),
		"null lists":    literal(200, listsOf("null")),
		"hollow lists":  literal(200, listsOf("[{}]")),
		"null items":    literal(200, listsOf("[null]")),
	}
	for _, tt := range contracts {
		t.Run(tt.name, func(t *testing.T) {
			for i, step := range tt.script {
				faults := []map[string]answer{everywhere}
				if strings.HasPrefix(step.request, "GET") {
					faults = append(faults, onReads)
				}
				for _, group := range faults {
					for fault, answer := range group {
						synctest.Test(t, func(t *testing.T) {
							got, err := tt.call(t.Context(), scripted(t, append(tt.script[:i:i], exchange{answer: answer})...))
							require.ErrorIs(t, err, ErrUnavailable, "%s at %s", fault, step.request)
							assert.Empty(t, got, "%s at %s", fault, step.request)
						})
					}
				}
			}
		})
	}
}

func listsOf(value string) string {
	keys := strings.Fields("organizations members collaborators permissions robots repositories prototypes applications policies notifications results tags aggregated logs")
	return `{"` + strings.Join(keys, `": `+value+`, "`) + `": ` + value + "}"
}

func TestReplyThatLacksWhatADecisionRestsOnIsDoubtful(t *testing.T) {
	const page = `{"next_page": "x", "repositories": [{"namespace": "o", "name": "a", "is_public": false, "last_modified": null}]}`
	tests := []struct {
		name, call string
		bodies     []string
	}{
		{"an admin's view without teams", "GetOrganization", []string{`{"name": "o", "is_admin": true}`}},
		{"another organization", "GetOrganization", []string{`{"name": "p", "is_admin": true, "teams": {}}`}},
		{"a user without organizations", "CurrentUser", []string{`{"username": "admin"}`}},
		{"robots without their grants", "ListRobots", []string{`{"robots": [{"name": "o+ci", "teams": []}]}`}},
		{"a rotation without a token", "RegenerateRobotToken", []string{`{"name": "o+ci"}`}},
		{"a grant without a role", "ListRepositoryUserPermissions", []string{`{"permissions": {"bob": {"name": "bob"}}}`}},
		{"no word on tags", "ListRepositories", []string{strings.Replace(page, `, "last_modified": null`, "", 1)}},
		{"no word on visibility", "ListRepositories", []string{strings.Replace(page, `, "is_public": false`, "", 1)}},
		{"a foreign repository", "ListRepositories", []string{strings.Replace(page, `"o"`, `"p"`, 1)}},
		{"paging starts again", "ListRepositories", []string{page, page}},
		{"the token dies between pages", "ListRepositories", []string{page, `{"repositories": []}`}},
		{"endless empty pages", "ListRepositories", []string{`{"repositories": [], "next_page": "x"}`}},
		{"an oversized body", "GetQuota", []string{"[]" + strings.Repeat(" ", MaxReplyBytes)}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			script := convert(tt.bodies, func(body string) exchange { return exchange{answer: literal(200, body)} })
			got, err := callOf(t, tt.call)(t.Context(), scripted(t, script...))
			assertKind(t, ErrUnavailable, err)
			assert.Empty(t, got)
		})
	}
}

func TestMirrorIsNotCreatedWithARobotThatWouldFail(t *testing.T) {
	err := scripted(t, exchange{answer: recorded("robots", 4)}).CreateRepositoryMirror(t.Context(), "o", "app", repoMirror, upstream)
	assertKind(t, nil, err)
	require.ErrorContains(t, err, "o+bot does not exist")

	err = scripted(t).CreateRepositoryMirror(t.Context(), "p", "app", repoMirror, upstream)
	assertKind(t, nil, err)
	require.ErrorContains(t, err, "must be named p+NAME")
}

func TestMirrorUpdateReportsTagsThatDidNotChange(t *testing.T) {
	client := scripted(t, exchange{answer: readIdleMirror.answer}, exchange{answer: recorded("repository-mirror", 26)}, exchange{answer: recorded("repository-mirror", 27)})
	err := client.UpdateRepositoryMirror(t.Context(), "o", "two", RepositoryMirror{Tags: []string{"updated"}}, nil)
	assertKind(t, nil, err)
	require.ErrorContains(t, err, "kept the old ones")
}
