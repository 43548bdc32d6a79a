package tenancy

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// pullLogin is one entry of a pull Secret.
type pullLogin struct{ Username, Password, Auth string }

// credentials goes by auth where there is one, as the kubelet does.
func (l pullLogin) credentials() (username, password string) {
	if l.Auth == "" {
		return l.Username, l.Password
	}
	both, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(l.Auth, "=\r\n"))
	if err != nil {
		return "", ""
	}
	username, password, _ = strings.Cut(string(both), ":")
	return username, password
}

// pullCredentials reads the entry of a pull Secret that fits a source best. Quay sends it to that source, so the
// entry for any other registry is never taken in its place.
func pullCredentials(secret *corev1.Secret, source string) model.WriteOnly {
	invalid := func(fault string, advice problem.Advice) model.WriteOnly {
		return model.WriteOnly{Problem: problem.Stall(api.ReasonInvalidSecret, "pull Secret %q %s", secret.Name, fault).Advise(advice)}
	}
	var config struct{ Auths map[string]pullLogin }
	if json.Unmarshal([]byte(text(secret.Data[corev1.DockerConfigJsonKey])), &config) != nil {
		return invalid("does not hold JSON with auths in "+corev1.DockerConfigJsonKey, "")
	}
	want, best, bestLength := locationOf(source), "", 0
	// Of equals, the last one wins, which a wildcard is not.
	for _, name := range slices.Sorted(maps.Keys(config.Auths)) {
		if entry := locationOf(name); entry.covers(want) && len(entry.path) >= bestLength {
			best, bestLength = name, len(entry.path)
		}
	}
	if best == "" {
		return invalid("has no entry for "+want.String(), "add one; a delivered Secret gets further names from quayRegistryHosts")
	}
	username, password := config.Auths[best].credentials()
	if username, password = strings.TrimSpace(username), strings.TrimRight(password, "\r\n"); username == "" || password == "" {
		return invalid("has no user and password in its entry for "+want.String(), "give that entry auth, or username and password")
	}
	return sealed(secret.UID, username, password)
}

// location is a registry and a path in it, in one spelling.
type location struct{ host, path string }

func locationOf(name string) location {
	name = strings.ToLower(strings.TrimSpace(name))
	_, rest, isURL := strings.Cut(name, "://")
	if !isURL {
		rest = name
	}
	host, within, _ := strings.Cut(strings.TrimRight(rest, "/"), "/")
	// docker login writes the registry's API as its address.
	if isURL && (within == "v1" || within == "v2") {
		within = ""
	}
	if host = strings.TrimSuffix(host, ":443"); host == "index.docker.io" || host == "registry-1.docker.io" {
		host = "docker.io"
	}
	return location{host, within}
}

func (l location) String() string { return path.Join(l.host, l.path) }

// covers takes "*" for one label of a host's name, as the kubelet does.
func (l location) covers(other location) bool {
	matches, _ := path.Match(strings.ReplaceAll(l.host, ".", "/"), strings.ReplaceAll(other.host, ".", "/"))
	// As a pattern, an IPv6 address in its brackets does not match itself.
	return (matches || l.host == other.host) && (l.path == "" || strings.HasPrefix(other.path+"/", l.path+"/"))
}
