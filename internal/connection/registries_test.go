package connection

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withRegistryHosts(text string) (Credentials, error) {
	return ParseSecret(secret(KeyHost, "http://quay.svc", KeyToken, "t", KeyRegistryHosts, text))
}

func TestRegistryHostSpellings(t *testing.T) {
	for text, further := range map[string][]string{
		" \n":                                    nil,
		"a.example,b.example:8443":               {"a.example", "b.example:8443"},
		"\ufeffA.Example ,\r\n\tb.example:8443,": {"a.example", "b.example:8443"},
		"https://a.example:443/ a.example":       {"a.example"},
		"- a.example\n- b.example\n":             {"a.example", "b.example"},
		"a.example a.example:443":                {"a.example", "a.example:443"},
		"quay.svc [2001:DB8::1]:443":             {"[2001:db8::1]:443"},
	} {
		got, err := withRegistryHosts(text)
		require.NoError(t, err, text)
		assert.Equal(t, append(Registries{"quay.svc"}, further...), got.Registries(), text)
	}
}

func TestBadRegistryHostsNameTheKeyAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"a.example u:hunter2@b.example":  "number 2, that must not hold a user",
		"a.example/hunter2":              "number 1, with a path",
		`["a.example"]`:                  "without quotes",
		strings.Repeat("a.example,", 21): "more than 20",
	} {
		_, err := withRegistryHosts(text)
		require.ErrorContains(t, err, cause, text)
		require.ErrorContains(t, err, KeyRegistryHosts)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestQuaysOwnNameIsMissed(t *testing.T) {
	names := Registries{"quay.svc", "quay.example"}
	for own, missed := range map[string]bool{
		"quay.example": false, "Quay.Example:443": false, "quay.svc:80": false, "": false, "<b>no host</b>": false,
		"quay.example:8443": true, "other.example": true,
	} {
		assert.Equal(t, missed, names.Warning(own) != "", own)
	}
}
