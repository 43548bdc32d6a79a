package v1alpha1

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/conclusionxforce/quay-config-operator/internal/spelling"
)

// PruneMethod says how a prune policy picks the tags to delete.
type PruneMethod string

// The prune methods. PruneNone is only for a repository's autoPruneMethod.
const (
	PruneByTags PruneMethod = "tags"
	PruneByDate PruneMethod = "date"
	PruneNone   PruneMethod = "none"
)

// PrunePolicy has Quay delete old tags. An unknown or null key is refused, because a lost pattern would widen the policy to every tag.
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="!has(self.method) || !has(self.value) || (self.method.lowerAscii() == 'date') == (type(self.value) == string && ['d','w','h','m','s','y','D','W','H','M','S','Y','k','r','n','e','c'].exists(u, self.value.endsWith(u)))",message="method tags takes a number, and method date a period with its unit, such as 30d or 2w",fieldPath=".value"
// +kubebuilder:validation:XValidation:rule="!has(self.value) || type(self.value) == string || self.value > 0",message="must keep at least one tag",fieldPath=".value"
// +kubebuilder:validation:XValidation:rule="!has(self.tagPattern) || !has(self.tag_pattern)",message="tagPattern and tag_pattern are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.tagPatternMatches) || !has(self.tag_pattern_matches)",message="tagPatternMatches and tag_pattern_matches are one field: give one"
type PrunePolicy struct {
	// tags keeps the newest tags; date deletes tags older than a period.
	// +kubebuilder:validation:Enum=tags;date
	Method PruneMethod `json:"method"`

	// For tags, how many to keep. For date, an age with one unit, such as 36h or 2 weeks.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`a number of tags above 0, such as 20, or an age with one unit of s, m, h, d, w or y, such as 36h or 2 weeks ^|^ *[1-9][0-9]{0,8} *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)?$`
	Value PruneValue `json:"value"`

	// Limits the policy to tags in which this regular expression is found anywhere, such as ^pr- or ^(dev|test)$.
	// +optional
	// +nullable
	// +kubebuilder:validation:MaxLength=1024
	TagPattern *string `json:"tagPattern,omitempty"`

	// false limits the policy to the tags that do not match. The default is true.
	// +optional
	// +nullable
	TagPatternMatches *bool `json:"tagPatternMatches,omitempty"`

	// The Ansible role's spelling of tagPattern.
	// +optional
	// +nullable
	// +kubebuilder:validation:MaxLength=1024
	RoleTagPattern *string `json:"tag_pattern,omitempty"`
	// The Ansible role's spelling of tagPatternMatches.
	// +optional
	// +nullable
	RoleTagPatternMatches *bool `json:"tag_pattern_matches,omitempty"`

	// UnknownKeys and NullKeys are what decoding would otherwise have dropped.
	UnknownKeys []string `json:"-"`
	NullKeys    []string `json:"-"`
}

var (
	pruneKeys = []string{"method", "value", "tagPattern", "tagPatternMatches", "tag_pattern", "tag_pattern_matches"}
	// An age needs its unit: 30 taken for seconds, where days were meant, would delete every tag.
	pruneValues = map[PruneMethod]*regexp.Regexp{
		PruneByTags: regexp.MustCompile(`^[1-9][0-9]{0,8}$`),
		PruneByDate: regexp.MustCompile(`^[1-9][0-9]{0,8}` + durationUnit + `$`),
	}
	// shortPruneValue ends after the first letter of a unit, which is all that Quay takes.
	shortPruneValue = regexp.MustCompile(`^[0-9]+[a-z]?`)
)

// UnmarshalJSON decodes a policy and notes its unknown and null keys.
func (p *PrunePolicy) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(data, &values); err != nil {
		return fmt.Errorf("prune policy: %w", err)
	}
	*p = PrunePolicy{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(pruneKeys, key) {
			p.UnknownKeys = append(p.UnknownKeys, key)
		} else if string(values[key]) == "null" {
			p.NullKeys = append(p.NullKeys, key)
		}
	}
	type plain PrunePolicy
	return utiljson.Unmarshal(data, (*plain)(p))
}

// ImmutabilityPolicy has Quay protect tags from change and deletion. Removing the policy does not free the tags that it has marked.
// +kubebuilder:validation:XValidation:rule="has(self.tagPattern) != has(self.tag_pattern)",message="tagPattern is required; tagPattern and tag_pattern are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.tagPatternMatches) || !has(self.behavior)",message="tagPatternMatches and behavior are one field: give one"
type ImmutabilityPolicy struct {
	// A regular expression, in Python's syntax, that must match the whole tag, such as v.* or stable|lts. It is required.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`a regular expression that is not blank, such as v.* ^|\S`
	TagPattern string `json:"tagPattern,omitempty"`

	// false protects the tags that do not match. The default is true.
	// +optional
	TagPatternMatches *bool `json:"tagPatternMatches,omitempty"`

	// The Ansible role's spelling of tagPattern.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`a regular expression that is not blank, such as v.* ^|\S`
	RoleTagPattern string `json:"tag_pattern,omitempty"`
	// The Ansible role's spelling of tagPatternMatches.
	// +optional
	// +kubebuilder:validation:Enum=matching_immutable;not_matching_immutable
	RoleBehavior string `json:"behavior,omitempty"`
}

func (c *canonicalizer) prunePolicies(policies []PrunePolicy, path *field.Path) {
	for i := range policies {
		c.prunePolicy(&policies[i], path.Index(i), path.Index(i).Child("value"))
	}
}

func (c *canonicalizer) prunePolicy(policy *PrunePolicy, path, valuePath *field.Path) {
	c.items++
	for _, key := range policy.UnknownKeys {
		c.refuse(path, "unknown key %q; the keys are method, value, tagPattern and tagPatternMatches", key)
	}
	for _, key := range policy.NullKeys {
		c.refuse(path.Child(key), "is null; give a value or leave the key out")
	}
	respell(&policy.TagPattern, &policy.RoleTagPattern)
	respell(&policy.TagPatternMatches, &policy.RoleTagPatternMatches)
	if policy.TagPattern != nil {
		*policy.TagPattern = spelling.Trim(*policy.TagPattern)
		if *policy.TagPattern == "" {
			c.refuse(path.Child("tagPattern"), "is empty; leave the key out to prune every tag")
		}
	}
	value := strings.ReplaceAll(policy.Value.String(), " ", "")
	if shape := pruneValues[policy.Method]; shape == nil || !shape.MatchString(value) {
		c.refuse(valuePath, "%q does not suit method %q: tags takes a number from 1 to 999999999, and date a period with its unit, such as 30d or 2w", value, policy.Method)
	}
	policy.Value.IntOrString = intstr.FromString(shortPruneValue.FindString(strings.ToLower(value)))
}

func (c *canonicalizer) immutabilityPolicies(policies []ImmutabilityPolicy, path *field.Path) {
	for i := range policies {
		c.items++
		policy := &policies[i]
		respell(&policy.TagPattern, &policy.RoleTagPattern)
		if policy.RoleBehavior != "" {
			policy.TagPatternMatches, policy.RoleBehavior = new(strings.EqualFold(policy.RoleBehavior, "matching_immutable")), ""
		}
		policy.TagPattern = spelling.Trim(policy.TagPattern)
		if policy.TagPattern == "" {
			c.refuse(path.Index(i).Child("tagPattern"), "is empty; write .* to protect every tag")
		}
		c.unique(path.String(), policy.TagPattern, path.Index(i).Child("tagPattern"))
	}
}
