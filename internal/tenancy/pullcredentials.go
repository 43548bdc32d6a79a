package tenancy

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	corev1 "k8s.io/api/core/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/model"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// apiPath is the registry's API, which docker login writes as part of its address.
var apiPath = regexp.MustCompile(`^((?:\w+://)?[^/]+)/v[12](?:/|$)`)

// pullCredentials reads the entry of a pull Secret that fits a source best. Quay sends it to that source, so the
// entry for any other registry is never taken in its place.
func pullCredentials(secret *corev1.Secret, source string) model.WriteOnly {
	invalid := func(fault string, advice problem.Advice) model.WriteOnly {
		return model.WriteOnly{Problem: problem.Stall(api.ReasonInvalidSecret, "pull Secret %q %s", secret.Name, fault).Advise(advice)}
	}
	// Only the entry that fits is decoded, so a fault in another does no harm.
	var config struct{ Auths map[string]json.RawMessage }
	if current := secret.Data[corev1.DockerConfigJsonKey]; len(current) > 0 {
		if json.Unmarshal([]byte(text(current)), &config) != nil {
			return invalid("does not hold JSON with auths in "+corev1.DockerConfigJsonKey, "")
		}
	} else if json.Unmarshal([]byte(text(secret.Data[corev1.DockerConfigKey])), &config.Auths) != nil {
		return invalid("does not hold JSON with an entry for each registry in "+corev1.DockerConfigKey, "")
	}
	want, best, bestLength := locationOf(source), "", 0
	// Of equals, the last one wins, which a wildcard is not.
	for _, name := range slices.Sorted(maps.Keys(config.Auths)) {
		if entry := locationOf(apiPath.ReplaceAllString(name, "$1/")); entry.covers(want) && len(entry.path) >= bestLength {
			best, bestLength = name, len(entry.path)
		}
	}
	if best == "" {
		return invalid("has no entry for "+want.String(), "add one; a delivered Secret gets further names from quayRegistryHosts")
	}
	var login authn.AuthConfig
	err := json.Unmarshal(config.Auths[best], &login)
	username, password := strings.TrimSpace(login.Username), strings.TrimRight(login.Password, "\r\n")
	if err != nil || username == "" || password == "" {
		return invalid("has no user and password in its entry for "+want.String(), "give that entry auth, or username and password")
	}
	return sealed(secret.UID, username, password)
}

// location is a registry and a path in it, in one spelling.
type location struct{ host, path string }

func locationOf(name string) location {
	name = strings.ToLower(strings.TrimSpace(name))
	if _, rest, isURL := strings.Cut(name, "://"); isURL {
		name = rest
	}
	host, within, _ := strings.Cut(strings.TrimRight(name, "/"), "/")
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
