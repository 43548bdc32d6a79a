package quaytest

import (
	"encoding/json"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	pruneByCount     = "number_of_tags"
	pruneByAge       = "creation_date"
	maxPatternLength = 256
)

var (
	validCount = regexp.MustCompile(`^[1-9][0-9]*$`)
	validAge   = regexp.MustCompile(`^"[0-9]+[smhdwy]"$`)
)

// policies are those of an organization or of a repository.
type policies struct {
	prune        items[PrunePolicy]
	immutability items[ImmutabilityPolicy]
}

func (c *call) policies() *policies {
	if c.repo != nil {
		return &c.repo.policies
	}
	return &c.org.policies
}

// policyAPI serves one kind of policy P, which is sent as an R and read as a V.
type policyAPI[P, R, V any] struct {
	list func(*policies) *items[P]
	view func(*item[P]) V
	// accept checks a request. The id is empty for a new policy.
	accept func(c *call, in R, id string) (P, *reply)
	// ofOrganization and ofRepository end the kinds of its log entries.
	ofOrganization, ofRepository string
}

func policyRoutes() []route {
	prune := policyAPI[PrunePolicy, pruneRequest, pruneView]{
		list: func(p *policies) *items[PrunePolicy] { return &p.prune }, view: viewPrunePolicy, accept: acceptPrunePolicy,
		ofOrganization: "_namespace_autoprune_policy", ofRepository: "_repository_autoprune_policy",
	}
	immutability := policyAPI[ImmutabilityPolicy, immutabilityRequest, immutabilityView]{
		list: func(p *policies) *items[ImmutabilityPolicy] { return &p.immutability }, view: viewImmutabilityPolicy, accept: acceptImmutabilityPolicy,
		ofOrganization: "_immutability_policy", ofRepository: "_immutability_policy",
	}
	return slices.Concat(
		behind(featureAutoPrune, prune.routes("/autoprunepolicy/")...),
		behind(featureImmutableTags, immutability.routes("/immutabilitypolicy/")...),
	)
}

func (p policyAPI[P, R, V]) routes(subRoute string) []route {
	var table []route
	for path, guard := range map[string]handler{orgPath + subRoute: orgAdmin, repoPath + subRoute: all(repoAdmin, repoExists)} {
		existing := all(guard, func(c *call) *reply { return found(p.addressed(c) != nil) })
		table = append(table,
			on(get, path, guard, func(c *call) *reply { return ok(keyed("policies", each(*p.list(c.policies()), p.view))) }),
			onJSON(post, path, guard, p.create),
			on(get, path+"{id}", existing, func(c *call) *reply { return ok(p.view(p.addressed(c))) }),
			onJSON(put, path+"{id}", existing, p.update),
			on(del, path+"{id}", existing, p.remove),
		)
	}
	return table
}

func (p policyAPI[P, R, V]) addressed(c *call) *item[P] {
	return p.list(c.policies()).find(c.params["id"])
}

func (p policyAPI[P, R, V]) log(c *call, verb string) {
	if c.repo != nil {
		c.log(verb + p.ofRepository)
	} else {
		c.log(verb + p.ofOrganization)
	}
}

func (p policyAPI[P, R, V]) create(c *call, in R) *reply {
	policy, refusal := p.accept(c, in, "")
	if refusal != nil {
		return refusal
	}
	p.log(c, "create")
	return created(keyed("uuid", p.list(c.policies()).add(c.uuid(), policy).id))
}

func (p policyAPI[P, R, V]) update(c *call, in R) *reply {
	policy, refusal := p.accept(c, in, c.params["id"])
	if refusal != nil {
		return refusal
	}
	p.addressed(c).value = policy
	p.log(c, "update")
	return noContent()
}

func (p policyAPI[P, R, V]) remove(c *call) *reply {
	p.list(c.policies()).remove(c.params["id"])
	p.log(c, "delete")
	return ok(keyed("uuid", c.params["id"]))
}

type pruneRequest struct {
	Method            string          `json:"method" required:"true"`
	Value             json.RawMessage `json:"value" required:"true"`
	TagPattern        *string         `json:"tagPattern"`
	TagPatternMatches *bool           `json:"tagPatternMatches"`
}

type pruneView struct {
	UUID              string          `json:"uuid"`
	Method            string          `json:"method"`
	Value             json.RawMessage `json:"value"`
	TagPattern        *string         `json:"tagPattern"`
	TagPatternMatches bool            `json:"tagPatternMatches"`
}

func viewPrunePolicy(it *item[PrunePolicy]) pruneView {
	p := it.value
	if p.Method == pruneByAge {
		p.Value = `"` + p.Value + `"`
	}
	return pruneView{it.id, p.Method, json.RawMessage(p.Value), nullIfEmpty(p.TagPattern), p.TagPatternMatches}
}

// strip is Python's, which takes four control characters for white space too.
func strip(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\x1c\x1d\x1e\x1f", r) })
}

// acceptPrunePolicy does not compile the pattern, and looks for duplicates of new policies only.
func acceptPrunePolicy(c *call, in pruneRequest, id string) (PrunePolicy, *reply) {
	policy := PrunePolicy{
		Method: in.Method, Value: strings.Trim(string(in.Value), `"`),
		TagPattern: strip(valueOr(in.TagPattern, "")), TagPatternMatches: valueOr(in.TagPatternMatches, true),
	}
	switch {
	case in.Method != pruneByCount && in.Method != pruneByAge:
		return policy, invalid("Invalid method provided")
	case in.Method == pruneByCount && !validCount.Match(in.Value), in.Method == pruneByAge && !validAge.Match(in.Value):
		return policy, invalid("Invalid value given for method type")
	case in.TagPattern != nil && policy.TagPattern == "":
		return policy, invalid("tag_pattern cannot be empty")
	case id == "" && slices.ContainsFunc(c.policies().prune, func(it *item[PrunePolicy]) bool { return it.value == policy }):
		scope := "namespace"
		if c.repo != nil {
			scope = "repository"
		}
		return policy, invalid("Existing policy with same values for this %s, duplicate policies are not permitted", scope)
	}
	return policy, nil
}

type immutabilityRequest struct {
	TagPattern        string `json:"tagPattern" required:"true"`
	TagPatternMatches *bool  `json:"tagPatternMatches"`
}

type immutabilityView struct {
	UUID              string `json:"uuid"`
	TagPattern        string `json:"tagPattern"`
	TagPatternMatches bool   `json:"tagPatternMatches"`
}

func viewImmutabilityPolicy(it *item[ImmutabilityPolicy]) immutabilityView {
	return immutabilityView{it.id, it.value.TagPattern, it.value.TagPatternMatches}
}

// acceptImmutabilityPolicy also marks the existing tags, for good.
func acceptImmutabilityPolicy(c *call, in immutabilityRequest, id string) (ImmutabilityPolicy, *reply) {
	policy := ImmutabilityPolicy{strip(in.TagPattern), valueOr(in.TagPatternMatches, true)}
	duplicate := func(it *item[ImmutabilityPolicy]) bool {
		return it.id != id && it.value.TagPattern == policy.TagPattern
	}
	switch fault := patternFault(policy.TagPattern); {
	case c.repo == nil && c.org.mirror != nil:
		return policy, mirroredOrganization("create immutability policy")
	case policy.TagPattern == "":
		return policy, invalid("tag_pattern is required and must be a non-empty string")
	case utf8.RuneCountInString(policy.TagPattern) > maxPatternLength:
		return policy, invalid("tag_pattern must be %d characters or less", maxPatternLength)
	case fault != "":
		return policy, invalid("Invalid regex pattern: %s at position %d", fault, len(policy.TagPattern))
	case slices.ContainsFunc(c.policies().immutability, duplicate):
		return policy, invalid("A policy with the same tag_pattern already exists")
	}
	repos := c.org.oldestFirst
	if c.repo != nil {
		repos = []*repository{c.repo}
	}
	for _, repo := range repos {
		for name, t := range repo.tags {
			t.immutable = t.immutable || policy.covers(name)
		}
	}
	return policy, nil
}

// sharedSyntaxErrors are errors in Python too. What only Go refuses, such as a look-ahead, is accepted.
var sharedSyntaxErrors = map[syntax.ErrorCode]string{
	syntax.ErrMissingParen:          "missing )",
	syntax.ErrUnexpectedParen:       "unbalanced parenthesis",
	syntax.ErrMissingBracket:        "unterminated character set",
	syntax.ErrMissingRepeatArgument: "nothing to repeat",
}

func patternFault(pattern string) string {
	_, err := syntax.Parse(pattern, syntax.Perl)
	if fault, isSyntax := errors.AsType[*syntax.Error](err); isSyntax {
		return sharedSyntaxErrors[fault.Code]
	}
	return ""
}

func (p ImmutabilityPolicy) covers(tagName string) bool {
	matches, err := regexp.MatchString("^(?:"+p.TagPattern+")$", tagName)
	return err == nil && matches == p.TagPatternMatches
}
