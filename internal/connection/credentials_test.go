package connection

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// secret makes the data of a Secret from keys and values. A later value replaces an earlier one.
func secret(pairs ...string) map[string][]byte {
	data := map[string][]byte{}
	for i := 0; i < len(pairs); i += 2 {
		data[pairs[i]] = []byte(pairs[i+1])
	}
	return data
}

var goodHosts = []struct{ text, url, host, registry string }{
	{"quay.example", "https://quay.example", "quay.example", "quay.example"},
	{"\ufeff HTTPS://Quay.Example:443/\r\n", "https://quay.example", "quay.example", "quay.example"},
	{"quay.example/api/v1/", "https://quay.example", "quay.example", "quay.example"},
	{"http://quay.example:80/api/v1", "http://quay.example", "quay.example", "quay.example"},
	{"http://quay.example:443", "http://quay.example:443", "quay.example:443", "quay.example:443"},
	{"quay.example:08443", "https://quay.example:8443", "quay.example:8443", "quay.example:8443"},
	{"quay.example:8443//Reg/api/v1//", "https://quay.example:8443/Reg", "quay.example:8443/Reg", "quay.example:8443"},
	{"quay.example/myapi/v1", "https://quay.example/myapi/v1", "quay.example/myapi/v1", "quay.example"},
	{"http://[2001:DB8:0::1]:8080", "http://[2001:db8::1]:8080", "[2001:db8::1]:8080", "[2001:db8::1]:8080"},
	{"192.0.2.1", "https://192.0.2.1", "192.0.2.1", "192.0.2.1"},
}

var badHosts = map[string]string{
	" \n":                            "missing or empty",
	"https://u:hunter2@quay.example": "user or password",
	"quay.example?hunter2":           "query or fragment",
	"quay.example#":                  "query or fragment",
	"quay.example\nhunter2":          "control characters",
	"quay .example":                  "white space",
	"quäy.example":                   "xn--",
	"docker://quay.example":          "must start with",
	"https://":                       "must have the form",
	"https:/quay.example":            "must have the form",
	"https//quay.example:x":          "must have a path",
	`"quay.example"`:                 "without quotes",
	"quay..example":                  "must have the form",
	"quay.example:hunter2":           "must have the form",
	"quay.example:0":                 "port",
	"quay.example:65536":             "port",
	"[192.0.2.1]":                    "IPv6",
	"quay.example/../x":              "must have a path",
	"quay.example/%2e":               "must have a path",
	strings.Repeat("a", 513):         "longer than 512",
}

func TestHostSpellings(t *testing.T) {
	for _, tt := range goodHosts {
		got, err := ParseSecret(secret(KeyHost, tt.text, KeyToken, "t"))
		require.NoError(t, err, tt.text)
		assert.Equal(t, []string{tt.url, tt.host, tt.registry}, []string{got.address.url(), got.Host(), got.Registries()[0]})
	}
}

func TestBadHostNamesTheKeyAndTheCause(t *testing.T) {
	for text, cause := range badHosts {
		_, err := ParseSecret(secret(KeyHost, text, KeyToken, "t"))
		require.ErrorContains(t, err, cause, text)
		require.ErrorContains(t, err, KeyHost)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzParseAddress(f *testing.F) {
	for _, tt := range goodHosts {
		f.Add(tt.text)
	}
	for text := range badHosts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseAddress(text)
		if err != nil {
			return
		}
		// net/url decides where the token goes, so it must see the same host, and nothing else.
		parsed, err := url.Parse(got.url())
		require.NoError(t, err)
		assert.Equal(t, &url.URL{Scheme: got.scheme, Host: got.registry, Path: got.prefix}, parsed)

		if len(got.url()) <= maxAddressLength {
			again, err := parseAddress(got.url())
			require.NoError(t, err)
			assert.Equal(t, got, again)
		}
	})
}

func TestSecretKeys(t *testing.T) {
	tests := []struct {
		name    string
		pairs   []string
		want    access
		wantErr string
	}{
		{name: "token from a file", pairs: []string{KeyToken, "\ufeff t0ken\r\n"}, want: access{token: "t0ken"}},
		{name: "token wins", pairs: []string{KeyToken, "t", KeyUser, "u", KeyPassword, "p"}, want: access{token: "t"}},
		{name: "blank token", pairs: []string{KeyToken, "\n", KeyUser, " u\n", KeyPassword, "p"}, want: access{username: "u", password: "p"}},
		{name: "password keeps spaces", pairs: []string{KeyUser, "u", KeyPassword, " p w \n"}, want: access{username: "u", password: " p w "}},
		{name: "password from Windows", pairs: []string{KeyUser, "u", KeyPassword, "\ufeffp\r\n"}, want: access{username: "u", password: "p"}},
		{name: "token that Quay wrote", pairs: []string{KeyTokenFile, `{"access_token": "t"}`, KeyToken, "\n", KeyUser, "u"}, want: access{token: "t", bootstrap: true}},
		{name: "that token from an editor", pairs: []string{KeyTokenFile, "\ufeff{\r\n \"access_token\": \"t\", \"more\": 1\r\n}\r\n"}, want: access{token: "t", bootstrap: true}},
		{name: "token before Quay's", pairs: []string{KeyTokenFile, "{", KeyToken, "t"}, want: access{token: "t"}},
		{name: "password before Quay's token", pairs: []string{KeyTokenFile, "{", KeyUser, "u", KeyPassword, "p"}, want: access{username: "u", password: "p"}},
		{name: "bare token in token.json", pairs: []string{KeyTokenFile, "hunter2"}, wantErr: "token.json must hold"},
		{name: "other JSON in token.json", pairs: []string{KeyTokenFile, `{"token": "hunter2"}`}, wantErr: "token.json must hold"},
		{name: "two lines in token.json", pairs: []string{KeyTokenFile, `{"access_token": "hunter2\nx"}`}, wantErr: "token.json must hold"},
		{name: "no identity", wantErr: "quayToken is missing"},
		{name: "no password", pairs: []string{KeyUser, "hunter2", KeyPassword, "\n"}, wantErr: "quayPassword is missing"},
		{name: "no user", pairs: []string{KeyPassword, "hunter2"}, wantErr: "quayUser is missing"},
		{name: "token with its scheme", pairs: []string{KeyToken, "Bearer hunter2"}, wantErr: "quayToken must hold the token alone"},
		{name: "token on two lines", pairs: []string{KeyToken, "hunter2\nx"}, wantErr: "quayToken must hold the token alone"},
		{name: "user on two lines", pairs: []string{KeyUser, "u\nhunter2", KeyPassword, "p"}, wantErr: "quayUser must be one line"},
		{name: "password in Latin-1", pairs: []string{KeyUser, "u", KeyPassword, "hunter2\xe4"}, wantErr: "quayPassword must be UTF-8"},
		{name: "unknown flag", pairs: []string{KeyToken, "t", KeyValidateCerts, "hunter2"}, wantErr: "quayValidateCerts must be true"},
		{name: "CA that is not PEM", pairs: []string{KeyToken, "t", KeyCA, "hunter2"}, wantErr: "ca.crt holds no PEM"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := ParseSecret(secret(append(tt.pairs, KeyHost, "quay.example")...))
			if tt.wantErr != "" {
				require.ErrorContains(t, err, tt.wantErr)
				assert.NotContains(t, err.Error(), "hunter2")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tt.want, got.access())
		})
	}
}

func TestValidateCertsSpellings(t *testing.T) {
	for text, insecure := range map[string]bool{
		"": false, "True": false, "yes": false, "ON": false, "1\n": false, "FALSE\r\n": true, "No": true, "off": true, "0": true,
	} {
		got, err := ParseSecret(secret(KeyHost, "quay.example", KeyToken, "t", KeyValidateCerts, text))
		require.NoError(t, err, text)
		assert.Equal(t, insecure, got.access().insecure, text)
	}
}

func TestPrintedCredentialsShowNoSecret(t *testing.T) {
	for _, key := range []string{KeyToken, KeyPassword} {
		credentials, err := ParseSecret(secret(KeyHost, "quay.example", KeyUser, "u", key, "hunter2"))
		require.NoError(t, err)
		holder := struct{ hidden Credentials }{credentials}
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			printed := fmt.Sprintf(verb+verb+verb, credentials, &credentials, holder)
			assert.Contains(t, printed, "quay.example")
			assert.NotContains(t, printed, "hunter2", verb)
		}
	}
}
