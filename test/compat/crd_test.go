package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const sampleCRD = `
metadata: {name: robots.example.test}
spec:
  scope: Namespaced
  names: {kind: Robot, plural: robots, shortNames: [bot], categories: [quay]}
  versions:
    - name: v1
      served: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Role, type: string, jsonPath: .role}]
      selectableFields: [{jsonPath: .name}]
      schema:
        openAPIV3Schema:
          type: object
          required: [name]
          x-kubernetes-validations: [{rule: self.name == oldSelf.name, message: fixed}]
          properties:
            name: {type: string, description: Its name, minLength: 2, maxLength: 64, pattern: '^[a-z]+$'}
            role: {type: string, enum: [read, write], default: read}
            note: {type: string}
            days: {type: integer, minimum: 1, maximum: 30}
            labels: {type: object, minProperties: 1, maxProperties: 8, additionalProperties: {type: string, maxLength: 63}}
            teams:
              type: array
              minItems: 1
              maxItems: 10
              x-kubernetes-list-type: map
              x-kubernetes-list-map-keys: [id]
              items: {type: object, properties: {id: {type: string}}}
`

func sampleCRDBreaks(t *testing.T, released, current string, accepted *loosenings) []string {
	parse := func(text string) []definition {
		var crd definition
		require.NoError(t, yaml.UnmarshalStrict([]byte(text), &crd))
		return []definition{crd}
	}
	return crdBreaks(parse(released), parse(current), accepted)
}

func TestBreaksOfACRDAreFound(t *testing.T) {
	const note = "note: {type: string"
	tryEdits(t, sampleCRD, []edit{
		{"a kind lost", "kind: Robot", "kind: Bot", "Robot: gone"},
		{"the scope", "Namespaced", "Cluster", "Robot: was"},
		{"a short name lost", "[bot]", "[rob]", "short name bot: gone"},
		{"a category lost", "[quay]", "[]", "category quay: gone"},
		{"a version lost", "name: v1", "name: v2", "Robot v1: gone"},
		{"a version not served", "served: true", "served: false", "served false"},
		{"a subresource lost", "{status: {}}", "null", "subresource status: gone"},
		{"a column lost", "name: Role", "name: Rights", "column Role: gone"},
		{"a column's content", "jsonPath: .role", "jsonPath: .note", "column Role: was"},
		{"a field selector lost", "[{jsonPath: .name}]", "[]", "field selector .name: gone"},
		{"a field lost", "note:", "remark:", ".note: gone"},
		{"a field of an item lost", "{id:", "{key:", ".teams[].id: gone"},
		{"a type", "type: integer", "type: string", `.days: type was ["integer"], is now ["string"]`},
		{"a format added", note, note + ", format: date", ".note: format"},
		{"a default changed", "default: read", "default: write", ".role: default"},
		{"a default added", note, note + ", default: x", ".note: default"},
		{"a default lost", ", default: read", "", ".role: default"},
		{"a list type", "list-type: map", "list-type: atomic", ".teams: x-kubernetes-list-type"},
		{"a list's keys", "[id]", "[id, role]", ".teams: x-kubernetes-list-map-keys"},
		{"minLength", "minLength: 2", "minLength: 3", ".name: minLength is tighter"},
		{"maxLength", "maxLength: 64", "maxLength: 60", ".name: maxLength is tighter"},
		{"minimum", "minimum: 1", "minimum: 2", "minimum is tighter"},
		{"maximum", "maximum: 30", "maximum: 29", "maximum is tighter"},
		{"a bound made exclusive", "maximum: 30", "maximum: 30, exclusiveMaximum: true", "exclusiveMaximum"},
		{"minItems", "minItems: 1", "minItems: 2", "minItems is tighter"},
		{"maxItems", "maxItems: 10", "maxItems: 9", "maxItems is tighter"},
		{"minProperties", "minProperties: 1", "minProperties: 2", "minProperties is tighter"},
		{"maxProperties", "maxProperties: 8", "maxProperties: 7", "maxProperties is tighter"},
		{"a limit on a map's values", "maxLength: 63", "maxLength: 62", ".labels.*: maxLength is tighter"},
		{"an upper limit added", note, note + ", maxLength: 9999", ".note: maxLength is tighter"},
		{"a lower limit added", note, note + ", minLength: 1", ".note: minLength is tighter"},
		{"a required field", "[name]", "[name, note]", ".note: is now required"},
		{"an enum value lost", "[read, write]", "[read]", `enum value "write" is gone`},
		{"an enum value that its pattern lacks", "enum: [read, write]", "pattern: '^[Rr]ead$'", `enum value "write" is gone`},
		{"an enum value that is too long", "enum: [read, write]", "maxLength: 4", `enum value "write" is gone`},
		{"an enum added", note, note + ", enum: [x]", ".note: is now an enum"},
		{"a pattern changed", "[a-z]", "[a-z0-9]", ".name: pattern was"},
		{"a pattern added", note, note + ", pattern: x", ".note: pattern was"},
		{"a rule changed", "== oldSelf", "!= oldSelf", "is new or changed"},
		{"a rule added", note, note + ", x-kubernetes-validations: [{rule: self != 'x'}]", ".note: rule"},
		{"a rule extended to new resources", "message: fixed", "optionalOldSelf: true", "(optionalOldSelf)"},

		{"a new field with rules of its own", "note:", "owner: {type: object, required: [id], x-kubernetes-validations: [{rule: 'true'}]}\n            note:", ""},
		{"a description", "Its name", "The name", ""},
		{"a rule's message", "message: fixed", "message: cannot change", ""},
		{"wider limits", "minLength: 2, maxLength: 64", "minLength: 1, maxLength: 65", ""},
		{"limits and a pattern dropped", ", minLength: 2, maxLength: 64, pattern: '^[a-z]+$'", "", ""},
		{"a rule dropped", "[{rule: self.name == oldSelf.name, message: fixed}]", "[]", ""},
		{"a string that may be a number", note, "note: {x-kubernetes-int-or-string: true", ""},
		{"a number that may be a string", "days: {type: integer", "days: {x-kubernetes-int-or-string: true, pattern: d$", ""},
		{"a string that may be a number, with a pattern", note, "note: {x-kubernetes-int-or-string: true, pattern: d$", ".note: pattern was"},
		{"advice in a pattern", "'^[a-z]", "'letters ^|^[a-z]", ""},
		{"advice in a tighter pattern", "'^[a-z]", "'letters ^|^[a-c]", ".name: pattern was"},
		{"a further enum value", "[read, write]", "[admin, read, write]", ""},
		{"an enum as a pattern", "enum: [read, write]", "maxLength: 5, pattern: '^([Rr]ead|[Ww]rite)$'", ""},
		{"an enum dropped", "enum: [read, write], ", "", ""},
		{"a field made optional", "[name]", "[]", ""},
		{"a further short name", "[bot]", "[bot, rob]", ""},
	}, func(t *testing.T, released, current string) []string {
		return sampleCRDBreaks(t, released, current, &loosenings{})
	})
}

func TestALooseningAcceptsOnlyTheChangeThatItNames(t *testing.T) {
	accepted := must(parseLoosenings([]byte(`
- {released: '^[a-z]+$', current: '^[a-z0-9]+$', why: Digits}
- {released: self.name == oldSelf.name, current: self.name >= oldSelf.name, why: Renaming}
- {current: '!has(self.owner)', why: Only about a new field}
- {released: '^x$', current: '^y$', why: Left behind}`)))(t)
	tryEdits(t, sampleCRD, []edit{
		{"the pattern", "[a-z]", "[a-z0-9]", ""},
		{"the rule", "== oldSelf", ">= oldSelf", ""},
		{"the further rule", "message: fixed}", "message: fixed}, {rule: '!has(self.owner)'}", ""},
		{"another pattern", "[a-z]", "[0-9]", ".name: pattern was"},
		{"the pattern on another field", "note: {", "note: {pattern: '^[a-z0-9]+$', ", ".note: pattern was"},
		{"the rule on another field", "note: {", "note: {x-kubernetes-validations: [{rule: self.name >= oldSelf.name}], ", ".note: rule"},
	}, func(t *testing.T, released, current string) []string {
		return sampleCRDBreaks(t, released, current, accepted)
	})
	assert.Equal(t, []string{"^y$"}, accepted.unused())
}

func TestALooseningMustSayWhy(t *testing.T) {
	_, err := parseLoosenings([]byte(`[{released: a, current: b}]`))
	assert.ErrorContains(t, err, "why")
}
