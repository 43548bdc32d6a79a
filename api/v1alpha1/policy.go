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
)

// PruneMethod says how a prune policy picks the tags to delete.
type PruneMethod string

// The prune methods. PruneNone is only for a repository's autoPruneMethod.
const (
	PruneByTags PruneMethod = "tags"
	PruneByDate PruneMethod = "date"
	PruneNone   PruneMethod = "none"
)

// PrunePolicy has Quay delete old tags. Unknown and null keys are kept and reported, since dropping a pattern would widen the policy to every tag.
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="!has(self.method) || !has(self.value) || (self.method == 'date') == (type(self.value) == string && ['s','m','h','d','w','y'].exists(u, self.value.endsWith(u)))",message="method tags takes a number, and method date a period such as 2w",fieldPath=".value"
// +kubebuilder:validation:XValidation:rule="!has(self.value) || type(self.value) == string || self.value > 0",message="must keep at least one tag",fieldPath=".value"
// +kubebuilder:validation:XValidation:rule="!has(self.tagPattern) || !has(self.tag_pattern)",message="tagPattern and tag_pattern are one field: give one"
// +kubebuilder:validation:XValidation:rule="!has(self.tagPatternMatches) || !has(self.tag_pattern_matches)",message="tagPatternMatches and tag_pattern_matches are one field: give one"
type PrunePolicy struct {
	// tags keeps the newest tags; date deletes tags older than a period.
	// +kubebuilder:validation:Enum=tags;date
	Method PruneMethod `json:"method"`

	// For tags, how many to keep. For date, a number and one of s, m, h, d, w and y.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^ *[1-9][0-9]{0,8} *[smhdwy]?$`
	Value intstr.IntOrString `json:"value"`

	// Limits the policy to tags in which this regular expression is found.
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
	pruneKeys   = []string{"method", "value", "tagPattern", "tagPatternMatches", "tag_pattern", "tag_pattern_matches"}
	pruneValues = map[PruneMethod]*regexp.Regexp{
		PruneByTags: regexp.MustCompile(`^[1-9][0-9]{0,8}$`),
		PruneByDate: regexp.MustCompile(`^[1-9][0-9]{0,8}[smhdwy]$`),
	}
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
	// A regular expression, in Python's syntax, that must match the whole tag. It is required.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`\S`
	TagPattern string `json:"tagPattern,omitempty"`

	// false protects the tags that do not match. The default is true.
	// +optional
	TagPatternMatches *bool `json:"tagPatternMatches,omitempty"`

	// The Ansible role's spelling of tagPattern.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`\S`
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
		*policy.TagPattern = strings.TrimSpace(*policy.TagPattern)
		if *policy.TagPattern == "" {
			c.refuse(path.Child("tagPattern"), "is empty; leave the key out to prune every tag")
		}
	}
	policy.Value = intstr.FromString(strings.ReplaceAll(policy.Value.String(), " ", ""))
	if shape := pruneValues[policy.Method]; shape == nil || !shape.MatchString(policy.Value.StrVal) {
		c.refuse(valuePath, "%q does not suit method %q: tags takes a number above 0, and date a period such as 2w", policy.Value.StrVal, policy.Method)
	}
}

func (c *canonicalizer) immutabilityPolicies(policies []ImmutabilityPolicy, path *field.Path) {
	for i := range policies {
		c.items++
		policy := &policies[i]
		respell(&policy.TagPattern, &policy.RoleTagPattern)
		if policy.RoleBehavior != "" {
			policy.TagPatternMatches, policy.RoleBehavior = new(policy.RoleBehavior == "matching_immutable"), ""
		}
		policy.TagPattern = strings.TrimSpace(policy.TagPattern)
		c.unique(path.String(), policy.TagPattern, path.Index(i).Child("tagPattern"))
	}
}
