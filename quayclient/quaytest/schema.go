package quaytest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// nullable is a field of a request that may be absent, null or set. Any other field refuses null.
type nullable[T any] struct {
	sent  bool
	value *T
}

func (n *nullable[T]) UnmarshalJSON(data []byte) error {
	n.sent = true
	return json.Unmarshal(data, &n.value)
}

// decode fills a request struct as strictly as Quay's JSON schemas do: keys match by exact case, and unknown ones are ignored.
// The tags required, enum, min, max and maxLength hold the schema's rules.
func (c *call) decode(target any) *reply {
	if !strings.HasPrefix(c.header.Get("Content-Type"), "application/json") {
		return message(http.StatusUnsupportedMediaType, "Did not attempt to load JSON data because the request Content-Type was not 'application/json'.")
	}
	if !json.Valid(c.body) {
		return dataError("The browser (or proxy) sent a request that this server could not understand.")
	}
	return decodeValue(bytes.TrimSpace(c.body), reflect.ValueOf(target).Elem())
}

func decodeValue(raw json.RawMessage, target reflect.Value) *reply {
	_, custom := target.Addr().Interface().(json.Unmarshaler)
	switch {
	case custom:
	case string(raw) == "null":
		return wrongType(raw, target.Type())
	case target.Kind() == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return decodeValue(raw, target.Elem())
	case target.Kind() == reflect.Struct:
		return decodeObject(raw, target)
	}
	if json.Unmarshal(raw, target.Addr().Interface()) != nil {
		return wrongType(raw, target.Type())
	}
	return nil
}

func decodeObject(raw json.RawMessage, target reflect.Value) *reply {
	var properties map[string]json.RawMessage
	if json.Unmarshal(raw, &properties) != nil {
		return wrongType(raw, target.Type())
	}
	for field, value := range target.Fields() {
		property, sent := properties[jsonKey(field)]
		if !sent {
			if field.Tag.Get("required") != "" {
				return missing(jsonKey(field))
			}
			continue
		}
		if refusal := decodeValue(property, value); refusal != nil {
			return refusal
		}
		if refusal := checkRules(field.Tag, reflect.Indirect(value)); refusal != nil {
			return refusal
		}
	}
	return nil
}

func checkRules(tag reflect.StructTag, value reflect.Value) *reply {
	if enum := strings.Fields(tag.Get("enum")); len(enum) > 0 && !slices.Contains(enum, value.String()) {
		return invalid("'%s' is not one of ['%s']", value.String(), strings.Join(enum, "', '"))
	}
	if least, err := strconv.ParseInt(tag.Get("min"), 10, 64); err == nil && value.Int() < least {
		return invalid("%d is less than the minimum of %d", value.Int(), least)
	}
	if most, err := strconv.ParseInt(tag.Get("max"), 10, 64); err == nil && value.Int() > most {
		return invalid("%d is greater than the maximum of %d", value.Int(), most)
	}
	if most, err := strconv.Atoi(tag.Get("maxLength")); err == nil && utf8.RuneCountInString(value.String()) > most {
		return invalid("'%s' is too long", value.String())
	}
	return nil
}

func jsonKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// hasUnknownKey reports whether a valid body has a key that T lacks. A few routes crash on one.
func hasUnknownKey[T any](body []byte) bool {
	var properties map[string]json.RawMessage
	_ = json.Unmarshal(body, &properties)
	for field := range reflect.TypeFor[T]().Fields() {
		delete(properties, jsonKey(field))
	}
	return len(properties) > 0
}

func missing(key string) *reply { return invalid("'%s' is a required property", key) }

var schemaTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
	reflect.Slice: "array", reflect.Struct: "object", reflect.Map: "object",
}

func wrongType(raw json.RawMessage, wanted reflect.Type) *reply {
	if wanted.Kind() == reflect.Pointer {
		wanted = wanted.Elem()
	}
	python := strings.NewReplacer(`"`, "'", "null", "None", "true", "True", "false", "False")
	return invalid("%s is not of type '%s'", python.Replace(string(raw)), schemaTypes[wanted.Kind()])
}
