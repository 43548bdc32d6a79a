package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// schemaComparison collects the ways in which a schema refuses, or stores differently, what the released one took.
type schemaComparison struct {
	accepted *loosenings
	breaks   []string
}

func (c *schemaComparison) report(path, problem string) {
	c.breaks = append(c.breaks, path+": "+problem)
}

func (c *schemaComparison) compare(path string, was, now *schema) {
	if now.XIntOrString && (was.Type == "string" || was.Type == "integer") {
		was = widened(*was, now)
	}
	if len(was.Enum) > 0 && len(now.Enum) == 0 {
		was = c.withoutEnum(path, *was, now)
	}
	c.compareFixedKeywords(path, was, now)
	c.compareLimits(path, was, now)
	c.compareEnums(path, was.Enum, now.Enum)
	c.comparePatterns(path, was.Pattern, now.Pattern)
	c.compareRules(path, ruleTexts(was), ruleTexts(now))
	for _, name := range now.Required {
		if !slices.Contains(was.Required, name) {
			c.report(path+"."+name, "is now required")
		}
	}
	currentParts := partsOf(now)
	for step, part := range partsOf(was) {
		if currentPart, exists := currentParts[step]; exists {
			c.compare(path+step, part, currentPart)
		} else {
			c.report(path+step, "gone")
		}
	}
}

// widened returns a released string or integer as a field that takes either.
func widened(was schema, now *schema) *schema {
	if was.Type == "integer" {
		// A pattern judges only strings, and the format only bounded the number.
		was.Pattern, was.Format = now.Pattern, ""
	}
	was.Type, was.XIntOrString = "", true
	return &was
}

// withoutEnum tries each value of a released enum on the pattern and the length that replace it, which need no further comparison.
func (c *schemaComparison) withoutEnum(path string, was schema, now *schema) *schema {
	for _, value := range was.Enum {
		text := strings.Trim(string(value.Raw), `"`)
		if matches, _ := regexp.MatchString(now.Pattern, text); !matches || now.MaxLength != nil && int64(len(text)) > *now.MaxLength {
			c.report(path, fmt.Sprintf("enum value %s is gone", value.Raw))
		}
	}
	was.Pattern, was.MaxLength = now.Pattern, now.MaxLength
	return &was
}

// partsOf returns the schemas of fields, list items and map values, by their step in a path.
func partsOf(s *schema) map[string]*schema {
	parts := map[string]*schema{}
	for name, field := range s.Properties {
		parts["."+name] = &field
	}
	if s.Items != nil {
		parts["[]"] = s.Items.Schema
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		parts[".*"] = s.AdditionalProperties.Schema
	}
	return parts
}

func (c *schemaComparison) compareFixedKeywords(path string, was, now *schema) {
	before, after := fixedKeywords(*was), fixedKeywords(*now)
	all := maps.Clone(before)
	maps.Copy(all, after)
	for keyword := range all {
		if string(before[keyword]) != string(after[keyword]) {
			c.report(path, fmt.Sprintf("%s was [%s], is now [%s]", keyword, before[keyword], after[keyword]))
		}
	}
}

// fixedKeywords returns those that must not change at all, such as type, default and list type. It leaves
// out what may change, so that a keyword that nobody thought of is fixed too.
func fixedKeywords(s schema) map[string]json.RawMessage {
	s.Description, s.Title, s.Example, s.ExternalDocs = "", "", nil, nil
	s.Properties, s.Items, s.Required = nil, nil, nil
	s.Enum, s.Pattern, s.XValidations = nil, "", nil
	s.Minimum, s.MinLength, s.MinItems, s.MinProperties = nil, nil, nil, nil
	s.Maximum, s.MaxLength, s.MaxItems, s.MaxProperties = nil, nil, nil, nil
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties = nil
	}
	// Neither call can fail: the schema was read from JSON.
	var keywords map[string]json.RawMessage
	encoded, _ := json.Marshal(s)
	_ = json.Unmarshal(encoded, &keywords)
	return keywords
}

func (c *schemaComparison) compareLimits(path string, was, now *schema) {
	for keyword, tightened := range map[string]bool{
		"minimum":       raised(was.Minimum, now.Minimum),
		"minLength":     raised(was.MinLength, now.MinLength),
		"minItems":      raised(was.MinItems, now.MinItems),
		"minProperties": raised(was.MinProperties, now.MinProperties),
		"maximum":       lowered(was.Maximum, now.Maximum),
		"maxLength":     lowered(was.MaxLength, now.MaxLength),
		"maxItems":      lowered(was.MaxItems, now.MaxItems),
		"maxProperties": lowered(was.MaxProperties, now.MaxProperties),
	} {
		if tightened {
			c.report(path, keyword+" is tighter")
		}
	}
}

func raised[T int64 | float64](was, now *T) bool  { return now != nil && (was == nil || *now > *was) }
func lowered[T int64 | float64](was, now *T) bool { return now != nil && (was == nil || *now < *was) }

func (c *schemaComparison) compareEnums(path string, was, now []apiextensionsv1.JSON) {
	if len(now) == 0 {
		return
	}
	if len(was) == 0 {
		c.report(path, "is now an enum")
	}
	for _, value := range was {
		if !slices.ContainsFunc(now, func(kept apiextensionsv1.JSON) bool { return slices.Equal(kept.Raw, value.Raw) }) {
			c.report(path, fmt.Sprintf("enum value %s is gone", value.Raw))
		}
	}
}

func (c *schemaComparison) comparePatterns(path, was, now string) {
	was, now = withoutAdvice(was), withoutAdvice(now)
	if now != "" && now != was && !c.accepted.allow(was, now) {
		c.report(path, fmt.Sprintf("pattern was `%s`, is now `%s`", was, now))
	}
}

// withoutAdvice drops a pattern's first branch, which is a message and matches nothing.
func withoutAdvice(pattern string) string {
	if _, rest, found := strings.Cut(pattern, " ^|"); found {
		return rest
	}
	return pattern
}

// compareRules lets a rule go, since that only loosens the schema.
func (c *schemaComparison) compareRules(path string, was, now []string) {
	for _, rule := range now {
		replaces := func(released string) bool { return c.accepted.allow(released, rule) }
		if !slices.Contains(was, rule) && !slices.ContainsFunc(was, replaces) && !c.accepted.allow("", rule) {
			c.report(path, fmt.Sprintf("rule `%s` is new or changed", rule))
		}
	}
}

// ruleTexts leaves out the messages, which are free to change.
func ruleTexts(s *schema) []string {
	var texts []string
	for _, rule := range s.XValidations {
		text := rule.Rule
		// With this option, a rule about changes also judges new resources.
		if rule.OptionalOldSelf != nil && *rule.OptionalOldSelf {
			text += " (optionalOldSelf)"
		}
		texts = append(texts, text)
	}
	return texts
}
