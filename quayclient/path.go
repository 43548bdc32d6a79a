package quayclient

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

const (
	orgRoute  = "/api/v1/organization/{org}"
	repoRoute = "/api/v1/repository/{org}/{repo}"
)

// subRoute matches the nested repository names whose end Quay's router takes for a route below a shorter
// name: one of its collections, an item of one, or a route of its own.
var subRoute = regexp.MustCompile(`/(` +
	`(tag|build|trigger|tokens|notification|autoprunepolicy|immutabilitypolicy|permissions/(user|team))(/[^/]+)?` +
	`|logs|aggregatelogs|mirror|changestate|authorizedemail|trigger/[^/]+/fields)$`)

// RoutableRepository reports whether requests about the repository called name reach it. Quay lets
// "app/tag/v1" be created, but takes a request to delete it for one to delete the tag v1 of "app".
// The client refuses names for which this is false.
func RoutableRepository(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if !routableSegment(part) {
			return false
		}
	}
	return !subRoute.MatchString(name)
}

// routableSegment reports whether s stays one path segment. Escaping does not protect a slash, because
// Quay routes on the decoded path.
func routableSegment(s string) bool {
	return s != "" && s != "." && s != ".." && !strings.ContainsFunc(s, func(r rune) bool { return r == '/' || unicode.IsControl(r) })
}

// fill is expand for people: it neither checks nor escapes.
func fill(route string, args []string) string {
	var path strings.Builder
	for _, arg := range args {
		before, rest, _ := strings.Cut(route, "{")
		_, route, _ = strings.Cut(rest, "}")
		path.WriteString(before + arg)
	}
	return path.String() + route
}

// expand fills the placeholders of route with args, escaped.
func expand(route string, args []string) (string, error) {
	var path strings.Builder
	for _, arg := range args {
		before, rest, _ := strings.Cut(route, "{")
		placeholder, after, _ := strings.Cut(rest, "}")
		if placeholder == "repo" && !RoutableRepository(arg) || placeholder != "repo" && !routableSegment(arg) {
			return "", fmt.Errorf("not sent: Quay would misread %.80q as {%s} in a path", arg, placeholder)
		}
		path.WriteString(before)
		path.WriteString(strings.ReplaceAll(url.PathEscape(arg), "%2F", "/"))
		route = after
	}
	path.WriteString(route)
	return path.String(), nil
}
