package quaytest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

// withSetting returns a simulator in the state in which a refusal was recorded.
func withSetting(t *testing.T, setting string) *quaytest.Quay {
	options := quaytest.Options{ReservesDeletedNames: setting == "reserved names"}
	if setting == "OIDC" {
		options.Authentication = quaytest.OIDC
	}
	quay := quaytest.New(options)
	for _, request := range [][3]string{
		{"POST", "/organization/", `{"name": "adv"}`}, {"PUT", "/organization/adv/robots/ci", `{}`},
		{"POST", "/repository", `{"namespace": "adv", "repository": "pub", "visibility": "public", "description": ""}`},
		{"POST", "/organization/", `{"name": "gone"}`}, {"DELETE", "/organization/gone", ""},
	} {
		_, err := quay.Do("admin", request[0], "/api/v1"+request[1], request[2])
		require.NoError(t, err)
	}
	for _, name := range []string{"unverified", "browser", "fresh"} {
		quay.AddUser(name)
	}
	quay.Unverify("unverified")
	quay.SignInByBrowser("browser")
	quay.SetReadOnly(setting == "read-only")
	flag, off := strings.CutSuffix(setting, " off")
	quay.SetFeature(flag, !off)
	return quay
}

func TestRefusalsMatchTheRecording(t *testing.T) {
	text, err := os.ReadFile("../testdata/recordings/settings/refusals.json")
	require.NoError(t, err)
	var recording struct {
		Steps []struct {
			step
			Setting string
			Scopes  []string
		}
	}
	require.NoError(t, json.Unmarshal(text, &recording))
	// The last step is of a Quay in one process, which the simulator does not imitate.
	for i, s := range recording.Steps[:len(recording.Steps)-1] {
		t.Run(fmt.Sprint(i, s.Setting), func(t *testing.T) {
			quay, header := withSetting(t, s.Setting), http.Header{"Content-Type": {"application/json"}}
			var signIn struct{ Username string }
			_ = json.Unmarshal(s.Body, &signIn)
			r := replay{t: t, quay: quay, variables: map[string]string{"host": recordedHost, "password": quaytest.Password(signIn.Username)}}
			client := quay.Client()
			client.Jar, _ = cookiejar.New(nil)
			send := func(method, path, body string) (int, any) {
				request, err := http.NewRequestWithContext(t.Context(), method, recordedHost+path, strings.NewReader(body))
				require.NoError(t, err)
				request.Header = header.Clone()
				response, err := client.Do(request)
				require.NoError(t, err)
				defer response.Body.Close()
				if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
					return response.StatusCode, "<html>"
				}
				text, err := io.ReadAll(response.Body)
				require.NoError(t, err)
				return response.StatusCode, r.parse(string(text))
			}
			switch s.As {
			case "invalid":
				header.Set("Authorization", "Bearer unknown")
			case "visitor":
				_, csrf := send("GET", "/csrf_token", "")
				header.Set("X-CSRF-Token", lookUp(csrf, []string{"csrf_token"}))
			default:
				header.Set("Authorization", "Bearer "+quay.IssueToken(s.As, s.Scopes...))
			}
			status, body := send(s.Method, s.Path, r.expand(string(s.Body)))
			assert.Equal(t, s.Reply.Status, status)
			assert.Equal(t, r.parse(r.expand(string(s.Reply.Body))), body)
		})
	}
}
