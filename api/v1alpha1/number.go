package v1alpha1

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Some fields take a number or a string. None of them fails to decode, because one resource that did would
// stop the list of all of them. A value that makes no sense is kept, and Canonical refuses it.
// Their CEL rules say "type(self) in [string]", because the API server prices "==" there as if it compared 3 MB.

// textOf returns a JSON string's text, and any other value as it is written. null is empty.
func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// notANumber stands for a value that cannot be read. It lies below every field's range.
const notANumber = -1

var (
	percentShape = regexp.MustCompile(`^ *([0-9]+) *%? *$`)
	daysShape    = regexp.MustCompile(`^ *([0-9]+) *([Dd](ays?)?)? *$`)
	levelShape   = regexp.MustCompile(`^([0-9])$`)
	// levelNames are in the order of Quay's numbers for them.
	levelNames = []string{"critical", "high", "medium", "low", "negligible", "unknown"}
)

// numberIn returns the first group of a shape, or 0 for an omitted value.
func numberIn(value json.RawMessage, shape *regexp.Regexp) int32 {
	text := textOf(value)
	if text == "" {
		return 0
	}
	if parts := shape.FindStringSubmatch(text); parts != nil {
		if number, err := strconv.ParseInt(parts[1], 10, 32); err == nil {
			return int32(number)
		}
	}
	return notANumber
}

func levelIn(value json.RawMessage) *int32 {
	text := textOf(value)
	if text == "" {
		return nil
	}
	if level := slices.Index(levelNames, strings.ToLower(text)); level >= 0 {
		return new(int32(level))
	}
	return new(numberIn(value, levelShape))
}

// pruneValueIn keeps a number that is too large for an IntOrString as text.
func pruneValueIn(value json.RawMessage) *intstr.IntOrString {
	if value == nil {
		return nil
	}
	var decoded *intstr.IntOrString
	if json.Unmarshal(value, &decoded) != nil {
		return new(intstr.FromString(string(value)))
	}
	return decoded
}

// UnmarshalJSON also takes a number of seconds.
func (d *Duration) UnmarshalJSON(data []byte) error {
	*d = Duration(textOf(data))
	return nil
}

// UnmarshalJSON also takes a number of bytes.
func (s *ByteSize) UnmarshalJSON(data []byte) error {
	*s = ByteSize(textOf(data))
	return nil
}

// UnmarshalJSON also takes percentages such as "80%".
func (q *Quota) UnmarshalJSON(data []byte) error {
	type plain Quota
	given := struct {
		*plain
		WarningPercent json.RawMessage `json:"warningPercent"`
		RejectPercent  json.RawMessage `json:"rejectPercent"`
	}{plain: (*plain)(q)}
	err := utiljson.Unmarshal(data, &given)
	q.WarningPercent, q.RejectPercent = numberIn(given.WarningPercent, percentShape), numberIn(given.RejectPercent, percentShape)
	return err
}

// UnmarshalJSON also takes a level by its name, and days such as "7d".
func (n *Notification) UnmarshalJSON(data []byte) error {
	type plain Notification
	given := struct {
		*plain
		Level json.RawMessage `json:"level"`
		Days  json.RawMessage `json:"days"`
	}{plain: (*plain)(n)}
	err := utiljson.Unmarshal(data, &given)
	n.Level, n.Days = levelIn(given.Level), numberIn(given.Days, daysShape)
	return err
}

// UnmarshalJSON takes an autoPruneValue of any size.
func (s *QuayRepositorySpec) UnmarshalJSON(data []byte) error {
	type plain QuayRepositorySpec
	given := struct {
		*plain
		AutoPruneValue     json.RawMessage `json:"autoPruneValue"`
		RoleAutoPruneValue json.RawMessage `json:"auto_prune_value"`
	}{plain: (*plain)(s)}
	err := utiljson.Unmarshal(data, &given)
	s.AutoPruneValue, s.RoleAutoPruneValue = pruneValueIn(given.AutoPruneValue), pruneValueIn(given.RoleAutoPruneValue)
	return err
}

// number checks what numberIn has read. The schema has the upper bounds.
func (c *canonicalizer) number(number int32, path *field.Path, advice string) {
	if number < 0 {
		c.refuse(path, "write %s", advice)
	}
}
