package quaytest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// notSimulated lists the recorded routes that the simulator lacks. The client calls none of them.
var notSimulated = regexp.MustCompile(strings.Join([]string{
	`^/api/v1/app/`,
	`/transitive$`,
	`/validateproxycache$`,
	`/mirror/repositories$`,
}, "|"))

// The recordings were made on loopback, which matters to the steps on webhooks.
const recordedHost = "http://127.0.0.1:8318"

const recordedErrorLength = 200

type recordedReply struct {
	Status  int
	Body    json.RawMessage
	Skipped bool
}

// workerEffect is what a push, or one of Quay's background workers, would have left in the database before a step.
type workerEffect struct {
	Title      string
	Failures   int
	Repository string
	SyncStatus string `json:"sync_status"`
	TeamSync   bool   `json:"team_sync"`

	Push         []string
	PushByDigest bool `json:"push_by_digest"`
	// Source is the name under which a mirror finds the pushed tags.
	Source      string
	Sync, Prune string
}

type step struct {
	Method, Path, As, Count, Note string
	Body                          json.RawMessage
	Save                          map[string]string
	Repeat                        int
	Worker                        *workerEffect
	Reply                         recordedReply
	Older                         map[string]recordedReply
}

type scenario struct {
	Versions  []string
	Features  map[string]bool
	Directory *struct {
		Users  []string
		Groups map[string][]string
	}
	Undeliverable []string
	Empty         bool
	Steps         []step
}

func (s scenario) start(version string) *quaytest.Quay {
	options := quaytest.Options{Version: version, Features: s.Features, Undeliverable: s.Undeliverable, NoUsers: s.Empty}
	if s.Directory != nil {
		options.Authentication, options.DirectoryUsers, options.DirectoryGroups = quaytest.LDAP, s.Directory.Users, s.Directory.Groups
	}
	quay := quaytest.New(options)
	for _, address := range s.Undeliverable {
		name, _, _ := strings.Cut(address, "@")
		quay.AddUser(name)
	}
	return quay
}

func TestRepliesMatchTheRecordings(t *testing.T) {
	files, err := filepath.Glob("../testdata/recordings/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		scenario := scenario{Versions: []string{quaytest.Version318, quaytest.Version314}}
		require.NoError(t, json.Unmarshal(text, &scenario))
		require.NotEmpty(t, scenario.Steps)

		for _, version := range scenario.Versions {
			t.Run(filepath.Base(file)+"/"+version, func(t *testing.T) {
				r := replay{t: t, quay: scenario.start(version), variables: map[string]string{
					"run": "0a1b2c3d", "host": recordedHost, "yesterday": inDays(-1), "long_ago": inDays(-40), "next_week": inDays(7),
				}}
				for i, s := range scenario.Steps {
					want, differs := s.Older[version]
					if !differs {
						want = s.Reply
					}
					if s.Worker != nil {
						// An older version may lack what the worker acts on. Its replies then show that.
						if err := r.work(*s.Worker); version == quaytest.Version318 {
							require.NoError(t, err)
						}
					}
					if !want.Skipped && !notSimulated.MatchString(s.Path) {
						r.check(s, want, fmt.Sprintf("step %d: %s %s (%s)", i, s.Method, s.Path, s.Note))
					}
				}
			})
		}
	}
}

func inDays(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format("01/02/2006") }

type replay struct {
	t         *testing.T
	quay      *quaytest.Quay
	variables map[string]string
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

func (r replay) expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string { return r.variables[name[2:len(name)-1]] })
}

func (r replay) work(effect workerEffect) error {
	org := r.expand("o${run}")
	switch {
	case effect.TeamSync:
		r.quay.SyncTeams()
	case effect.SyncStatus != "":
		return r.quay.SetMirrorStatus(org, effect.Repository, effect.SyncStatus)
	case effect.Sync == "all":
		r.quay.RunMirrors()
	case effect.Sync == "begin":
		return r.quay.BeginSync(org, effect.Repository)
	case effect.Sync == "finish":
		return r.quay.FinishSync(org, effect.Repository)
	case effect.Prune == "aborts":
		require.Error(r.t, r.quay.RunPruner(org))
	case effect.Prune == "succeeds":
		return r.quay.RunPruner(org)
	case effect.PushByDigest:
		return r.quay.PushByDigest("admin", org, effect.Repository)
	case effect.Push != nil:
		for _, tag := range effect.Push {
			require.NoError(r.t, r.quay.Push("admin", org, effect.Repository, tag))
		}
		if effect.Source != "" {
			r.quay.SetMirrorSource(r.expand(effect.Source), effect.Push...)
		}
	default:
		return r.quay.FailNotification(org, "", effect.Title, effect.Failures)
	}
	return nil
}

func (r replay) check(s step, want recordedReply, where string) {
	var status int
	var got any
	for n := range max(s.Repeat, 1) {
		r.variables["n"] = fmt.Sprintf("%03d", n)
		status, got = r.send(s)
	}
	for name, path := range s.Save {
		r.variables[name] = lookUp(got, strings.Split(path, "."))
	}
	if object, isObject := got.(map[string]any); isObject && s.Count != "" {
		list, _ := object[s.Count].([]any)
		object[s.Count] = fmt.Sprintf("<%d items>", len(list))
	}
	wantBody := r.parse(r.expand(string(want.Body)))
	assert.Equal(r.t, want.Status, status, where)
	assert.Equal(r.t, wantBody, blur(got, wantBody), where)
}

func (r replay) send(s step) (status int, body any) {
	request, err := http.NewRequestWithContext(r.t.Context(), s.Method, recordedHost+r.expand(s.Path), strings.NewReader(r.expand(string(s.Body))))
	require.NoError(r.t, err)
	if s.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	switch s.As {
	case "anonymous":
	case "invalid":
		request.Header.Set("Authorization", "Bearer unknown")
	default:
		request.Header.Set("Authorization", "Bearer "+r.quay.Token(cmp.Or(s.As, "admin")))
	}
	response, err := r.quay.Client().Do(request)
	require.NoError(r.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	switch {
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return response.StatusCode, "<html>"
	case len(text) == 0:
		return response.StatusCode, ""
	default:
		return response.StatusCode, r.parse(string(text))
	}
}

// parse keeps numbers as written, since a client must tell 1.0 from 1.
func (r replay) parse(text string) (tree any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	require.NoError(r.t, decoder.Decode(&tree), text)
	return tree
}

func lookUp(tree any, path []string) string {
	if len(path) == 0 {
		return fmt.Sprint(tree)
	}
	if object, isObject := tree.(map[string]any); isObject {
		return lookUp(object[path[0]], path[1:])
	}
	list, _ := tree.([]any)
	if index, err := strconv.Atoi(path[0]); err == nil && index < len(list) {
		return lookUp(list[index], path[1:])
	}
	return ""
}

// blur replaces the values of got for which want has a placeholder of the right type, and shortens long texts alike.
func blur(got, want any) any {
	switch value := got.(type) {
	case map[string]any:
		if want == "<object>" {
			return want
		}
		wanted, _ := want.(map[string]any)
		if wanted["avatar"] == nil {
			delete(value, "avatar")
		}
		for key := range value {
			value[key] = blur(value[key], wanted[key])
		}
	case []any:
		wanted, _ := want.([]any)
		for i := range min(len(value), len(wanted)) {
			value[i] = blur(value[i], wanted[i])
		}
	case json.Number:
		if want == "<number>" {
			return want
		}
	case string:
		if want == "<string>" {
			return want
		}
		return value[:min(len(value), recordedErrorLength)]
	}
	return got
}
