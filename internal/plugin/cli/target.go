package cli

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// target is an organization that a command is about.
type target struct {
	// org is the argument as it was typed, if that has a fault.
	org string
	// repositories is nil for the whole organization.
	repositories []string
	fault        error
}

var (
	// targetShape takes ORG or ORG/REPO, with any tag, digest or query.
	targetShape = regexp.MustCompile(`^(\w[\w.-]*)(?:/(\w[\w./-]*?)(?:[:@][^/]*)?)?/?(?:\?.*)?$`)
	// pagePrefix is what comes before that in the address of one of Quay's pages.
	pagePrefix = regexp.MustCompile(`^(?:repository|organization)/`)
)

// targets gathers the arguments by organization, in order of name. hosts are the names of this Quay.
func (s *selection) targets(typed []string, hosts ...string) []target {
	byName := map[string]target{}
	for _, argument := range typed {
		next := s.parseTarget(argument, hosts)
		if earlier, again := byName[next.org]; again && earlier.repositories == nil {
			continue
		} else if next.repositories != nil {
			next.repositories = append(earlier.repositories, next.repositories...)
		}
		byName[next.org] = next
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b target) int { return strings.Compare(a.org, b.org) })
}

// parseTarget also takes a name as it is pasted from an image's reference or a browser.
func (s *selection) parseTarget(typed string, hosts []string) target {
	text := strings.ToLower(strings.TrimSpace(typed))
	_, address, isURL := strings.Cut(text, "://")
	for _, host := range hosts {
		if path, onHost := strings.CutPrefix(address, host+"/"); isURL && onHost {
			text = pagePrefix.ReplaceAllString(path, "")
		} else {
			text = strings.TrimPrefix(text, host+"/")
		}
	}
	switch parts := targetShape.FindStringSubmatch(text); {
	case parts == nil:
		return target{org: typed, fault: errors.New("this names no organization or repository of this Quay; give each name as an argument of its own")}
	case parts[2] == "":
		return target{org: parts[1]}
	case !s.takesRepositories:
		return target{org: typed, fault: errors.New("this names a repository; give a whole organization, such as " + parts[1])}
	default:
		return target{org: parts[1], repositories: []string{parts[2]}}
	}
}
