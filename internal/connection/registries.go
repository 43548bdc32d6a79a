package connection

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"unicode"
)

const maxRegistryHosts = 20

// Registries are the names, as host[:port], that image references and pull Secrets give one Quay.
type Registries []string

// Registries returns the name in quayHost, and then those in quayRegistryHosts.
func (c Credentials) Registries() Registries {
	names := Registries{c.address.registry}
	for _, name := range c.registryHosts {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Include reports whether one of the names is that of a host's server, however either is spelled.
func (r Registries) Include(host string) bool {
	server, _ := SplitHost(host)
	return slices.ContainsFunc(r, func(name string) bool {
		named, _ := SplitHost(name)
		return named == server
	})
}

// Warning says that the name which Quay gives itself is missing. It is empty if the name is listed, or is not a valid host name.
func (r Registries) Warning(serverHostname string) string {
	own, err := parseAddress(serverHostname)
	if err != nil || r.Include(own.registry) {
		return ""
	}
	return fmt.Sprintf("Quay calls itself %s, and pull Secrets have no entry for that name; add it to the key %s", own.registry, KeyRegistryHosts)
}

// parseRegistryHosts reads a list of names. Like parseAddress, it never quotes the text.
func parseRegistryHosts(text string) ([]string, error) {
	names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	// People write the names as a YAML list, too.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "-" })
	if len(names) > maxRegistryHosts {
		return nil, fmt.Errorf("holds more than %d names", maxRegistryHosts)
	}
	for i, name := range names {
		parsed, err := parseAddress(name)
		if err != nil {
			return nil, fmt.Errorf("has a name, number %d, that %w", i+1, err)
		} else if parsed.prefix != "" {
			return nil, fmt.Errorf("has a name, number %d, with a path; give only host[:port]", i+1)
		}
		names[i] = parsed.registry
		// To the kubelet, an image that spells out port 443 is from another registry than one that does not.
		if _, port, _ := net.SplitHostPort(strings.TrimRight(name, "/")); port == "443" {
			names[i] += ":443"
		}
	}
	return names, nil
}
