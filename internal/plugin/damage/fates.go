package damage

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/tagpattern"
	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// This file does to a list of tags what Quay's workers would do to the repository.

type fate int

const (
	stays fate = iota
	mayGo
	goes
)

// tagList holds a repository's live tags, newest first.
type tagList struct {
	tags  []quayclient.Tag
	fates []fate
	// why says what keeps the fate of some tags open.
	why string
}

func newTagList(tags []quayclient.Tag) *tagList {
	return &tagList{tags: tags, fates: make([]fate, len(tags))}
}

func (l *tagList) doubt(at int, why string) {
	if l.fates[at] != goes {
		l.fates[at], l.why = mayGo, why
	}
}

func (l *tagList) loss(repo string) Loss {
	loss := Loss{Repository: repo, Live: len(l.tags), Deleted: l.with(goes), Uncertain: l.with(mayGo)}
	if loss.Uncertain.Count > 0 {
		loss.Unknown = l.why
	}
	return loss
}

func (l *tagList) with(wanted fate) (found Tags) {
	for at, tag := range l.tags {
		if l.fates[at] == wanted {
			if found.Count++; found.Count <= maxNamed {
				found.First = append(found.First, tag.Name)
			}
		}
	}
	return found
}

// matchTime ends the search of an expression that backtracks without end.
const matchTime = time.Second

// selected returns the positions of the mutable tags in which an expression finds a match or, if matches is false, none.
func (l *tagList) selected(expression string, matches bool) (positions []int, _ error) {
	compiled, err := regexp2.Compile(expression, regexp2.RE2)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTime
	for at, tag := range l.tags {
		if found, err := compiled.MatchString(tag.Name); err != nil {
			return nil, err
		} else if found == matches && !tag.Immutable {
			positions = append(positions, at)
		}
	}
	return positions, nil
}

// protect is for a new immutability policy, which Quay applies to the tags that are there.
func (l *tagList) protect(pattern string, matches bool) error {
	positions, err := l.selected(tagpattern.ImmutabilityInPerl(pattern), matches)
	if err != nil {
		return fmt.Errorf("only Quay can tell which tags the immutability pattern %#q selects", pattern)
	}
	for _, at := range positions {
		l.tags[at].Immutable = true
	}
	return nil
}

// mirror is one sync, which keeps only the source's tags that a glob selects.
func (l *tagList) mirror(mirror *api.RepositoryMirror) {
	why := fmt.Sprintf("the mirror deletes those that %s lacks and replaces the others, and this plan does not contact that source", mirror.Source)
	for at, tag := range l.tags {
		selects := func(glob string) bool {
			matches, _ := path.Match(pythonGlob.Replace(glob), tag.Name)
			return matches
		}
		switch {
		case tag.Immutable:
		case slices.ContainsFunc(mirror.Tags, selects):
			l.doubt(at, why)
		default:
			l.fates[at] = goes
		}
	}
}

// pythonGlob respells a glob for Go. Python negates with "[!", and takes "[^", "\" and a "-" at a set's edge for plain characters.
// No tag has the first two, nor the "/" that stands in for them.
var pythonGlob = strings.NewReplacer("[!", "[^", "[^", "[/", `\`, "/", "[-", `[\-`, "-]", `\-]`)

// replace is one sync of the organization's mirror from a new source.
func (l *tagList) replace(source string) {
	why := fmt.Sprintf("the organization's mirror deletes none but replaces those that %s has too, and this plan does not contact that source", source)
	for at := range l.tags {
		l.doubt(at, why)
	}
}

// prune is one run of the pruner: each policy by age, then the organization's by count, then the repository's.
func (l *tagList) prune(ofOrganization, ofRepository []quayclient.PrunePolicy, now time.Time) error {
	for _, policy := range slices.Concat(ofOrganization, ofRepository) {
		if policy.Method == quayclient.PruneByAge {
			if err := l.pruneByAge(policy, now); err != nil {
				return err
			}
		}
	}
	if err := l.pruneByCount(ofOrganization); err != nil {
		return err
	}
	return l.pruneByCount(ofRepository)
}

func unclear(policy quayclient.PrunePolicy) error {
	return fmt.Errorf("only Quay can tell what it makes of %s", item.PrunePolicy("", policy))
}

// covered returns the positions of the tags that a policy looks at.
func (l *tagList) covered(policy quayclient.PrunePolicy) ([]int, error) {
	expression, readable := tagpattern.PruneInPerl(policy.TagPattern)
	positions, err := l.selected(expression, policy.TagPatternMatches || policy.TagPattern == "")
	if err != nil || !readable {
		return nil, unclear(policy)
	}
	return slices.DeleteFunc(positions, func(at int) bool { return l.fates[at] == goes }), nil
}

func (l *tagList) pruneByAge(policy quayclient.PrunePolicy, now time.Time) error {
	age, err := api.Duration(policy.Value).Parse()
	if err != nil {
		return unclear(policy)
	}
	positions, err := l.covered(policy)
	for _, at := range positions {
		if now.Sub(l.tags[at].Written) > age {
			l.fates[at] = goes
		}
	}
	return err
}

// pruneByCount takes policies that Quay runs one after another, in no set order. What one deletes, the next does not count.
// So a tag may go if some policy would delete it when run first, and does go if one would even after all the others.
func (l *tagList) pruneByCount(policies []quayclient.PrunePolicy) error {
	type limit struct {
		keep    int
		covered []int
	}
	var limits []limit
	threats := make([]int, len(l.tags))
	for _, policy := range policies {
		if policy.Method != quayclient.PruneByTagCount {
			continue
		}
		keep, invalid := strconv.Atoi(policy.Value)
		covered, err := l.covered(policy)
		if err != nil || invalid != nil || keep < 0 {
			return unclear(policy)
		}
		limits = append(limits, limit{keep, covered})
		for _, at := range covered[min(keep, len(covered)):] {
			threats[at]++
		}
	}
	before := slices.Clone(l.fates)
	for _, limit := range limits {
		surelyKept := 0
		for rank, at := range limit.covered {
			own := 0
			if rank >= limit.keep {
				own = 1
			}
			if surelyKept >= limit.keep {
				l.fates[at] = goes
			} else if before[at] == stays && threats[at] == own {
				surelyKept++
			}
		}
	}
	for at, count := range threats {
		if count > 0 {
			l.doubt(at, "that depends on the order in which Quay runs the policies that count them, which is not fixed")
		}
	}
	return nil
}
