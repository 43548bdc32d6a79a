package connection

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxAddressLength = 512

// address is where a Quay is, in one spelling.
type address struct {
	scheme string
	// registry is host[:port], in lower case and without the scheme's default port.
	registry string
	// prefix is empty, or starts with a slash and does not end with one.
	prefix string
}

func (a address) url() string { return a.scheme + "://" + a.registry + a.prefix }

// SplitHost splits a Host into the server that answers it and the path on that server. A server has one name however
// its address is spelled, and on both of the web's default ports. Names that DNS gives the same address stay apart.
func SplitHost(host string) (server, path string) {
	server, path, _ = strings.Cut(host, "/")
	name, port, err := net.SplitHostPort(server)
	if err != nil {
		name = strings.Trim(server, "[]")
	}
	name = strings.TrimSuffix(name, ".")
	if ip, err := netip.ParseAddr(name); err == nil {
		name = ip.Unmap().String()
	}
	if port == "" || port == "80" {
		port = "443"
	}
	return net.JoinHostPort(name, port), path
}

var (
	defaultPorts = map[string]uint64{"http": 80, "https": 443}
	hostAndPort  = regexp.MustCompile(`^(?:([a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?)|\[([0-9a-f:.]+)\])(?::([0-9]+))?$`)
	pathSegment  = regexp.MustCompile(`^[A-Za-z0-9._~-]+$`)
)

// parseAddress reads a host or URL. Its errors continue a sentence about the key, and never quote the
// text, which may be a misplaced secret.
func parseAddress(text string) (address, error) {
	switch {
	case text == "":
		return address{}, errors.New("is missing or empty")
	case len(text) > maxAddressLength:
		return address{}, errors.New("is longer than " + strconv.Itoa(maxAddressLength) + " bytes")
	case strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r == unicode.MaxASCII }):
		return address{}, errors.New("must not hold white space or control characters")
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return address{}, errors.New("must be ASCII; write an international name in its xn-- form")
	case strings.Contains(text, "@"):
		return address{}, errors.New("must not hold a user or password; those have keys of their own")
	case strings.ContainsAny(text, "?#"):
		return address{}, errors.New("must not have a query or fragment")
	}
	scheme, rest, found := strings.Cut(text, "://")
	if !found {
		scheme, rest = "https", text
	}
	scheme = strings.ToLower(scheme)
	if defaultPorts[scheme] == 0 {
		return address{}, errors.New("must start with https://, http:// or the host")
	}
	authority, path, _ := strings.Cut(rest, "/")
	registry, err := parseRegistry(strings.ToLower(authority), defaultPorts[scheme])
	if err != nil {
		return address{}, err
	}
	prefix, err := parsePrefix(path)
	if err != nil {
		return address{}, err
	}
	return address{scheme: scheme, registry: registry, prefix: prefix}, nil
}

func parseRegistry(authority string, defaultPort uint64) (string, error) {
	match := hostAndPort.FindStringSubmatch(authority)
	if match == nil {
		return "", errors.New("must have the form [https://]host[:port], without quotes")
	}
	host, ipv6, digits := match[1], match[2], match[3]
	if ipv6 != "" {
		ip, err := netip.ParseAddr(ipv6)
		if err != nil || !ip.Is6() {
			return "", errors.New("has no IPv6 address between its brackets")
		}
		host = "[" + ip.String() + "]"
	}
	if digits == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("must have a port from 1 to 65535")
	}
	if port == defaultPort {
		return host, nil
	}
	return host + ":" + strconv.FormatUint(port, 10), nil
}

func parsePrefix(path string) (string, error) {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for len(segments) >= 2 && slices.Equal(segments[len(segments)-2:], []string{"api", "v1"}) {
		segments = segments[:len(segments)-2]
	}
	var prefix strings.Builder
	for _, segment := range segments {
		if !pathSegment.MatchString(segment) || segment == "." || segment == ".." {
			return "", errors.New(`must have a path of letters, digits and "._~-", without "." or ".." as a part`)
		}
		prefix.WriteString("/" + segment)
	}
	return prefix.String(), nil
}
