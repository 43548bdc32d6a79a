package v1alpha1

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Some types take a number or a string. None of them fails to decode, because one resource that did would
// stop the list of all of them. A value that makes no sense is kept, and Canonical refuses it.
// Their CEL rules say "type(self) in [string]", because the API server prices "==" there as if it compared 3 MB.

// Percent is a whole percentage from 1 to 100, written as 80 or "80%".
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Format=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`a whole percentage from 1 to 100, such as 80 or 80% ^|^ *(100|[1-9][0-9]?) *%? *$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1 && self <= 100",message="write a whole percentage from 1 to 100, or leave the field out for no limit"
type Percent int32

// Days is a number of days, written as 7 or 7d.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Format=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`a number of days, such as 7 or 7d ^|^ *[1-9][0-9]{0,3} *([Dd](ays?)?)? *$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1 && self <= 36500",message="write a number of days from 1 to 36500"
type Days int32

// Severity is that of a vulnerability, written as critical, high, medium, low, negligible or unknown, or as 0 to 5 for these.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Format=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`critical, high, medium, low, negligible or unknown, or 0 to 5 for these ^|^([0-5]|[Cc]ritical|[Hh]igh|[Mm]edium|[Ll]ow|[Nn]egligible|[Uu]nknown|CRITICAL|HIGH|MEDIUM|LOW|NEGLIGIBLE|UNKNOWN)$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 5",message="write critical, high, medium, low, negligible or unknown, or 0 to 5 for these"
type Severity int32

// Count is a whole number up to a million, written with or without quotes.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Format=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`a whole number up to 1000000 ^|^ *(1000000|[0-9]{1,6}) *$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 1000000",message="write a whole number up to 1000000, or leave the field out for no limit"
type Count int32

// PruneValue is a number of tags, or an age with one unit.
// +kubebuilder:validation:Type=""
type PruneValue struct {
	intstr.IntOrString `json:",inline"`
}

// PruneValueOf reads a number of tags or an age.
func PruneValueOf(text string) PruneValue { return PruneValue{intstr.Parse(text)} }

// notANumber stands for a value that cannot be read. It lies below every type's range.
const notANumber = -1

var (
	percentShape  = regexp.MustCompile(`^ *([0-9]+) *%? *$`)
	daysShape     = regexp.MustCompile(`^ *([0-9]+) *([Dd](ays?)?)? *$`)
	severityShape = regexp.MustCompile(`^([0-9])$`)
	countShape    = regexp.MustCompile(`^ *([0-9]+) *$`)
	// severityNames are in the order of Quay's numbers for them.
	severityNames = []string{"critical", "high", "medium", "low", "negligible", "unknown"}
)

// UnmarshalJSON also takes a percent sign.
func (p *Percent) UnmarshalJSON(data []byte) error {
	*p = Percent(numberIn(data, percentShape))
	return nil
}

// UnmarshalJSON also takes the unit.
func (d *Days) UnmarshalJSON(data []byte) error {
	*d = Days(numberIn(data, daysShape))
	return nil
}

// UnmarshalJSON also takes quotes.
func (c *Count) UnmarshalJSON(data []byte) error {
	*c = Count(numberIn(data, countShape))
	return nil
}

// UnmarshalJSON also takes a name.
func (s *Severity) UnmarshalJSON(data []byte) error {
	if named := slices.Index(severityNames, strings.ToLower(textOf(data))); named >= 0 {
		*s = Severity(named)
	} else {
		*s = Severity(numberIn(data, severityShape))
	}
	return nil
}

// UnmarshalJSON keeps as text what an IntOrString cannot hold, such as a number above 32 bits.
func (v *PruneValue) UnmarshalJSON(data []byte) error {
	if v.IntOrString.UnmarshalJSON(data) != nil {
		v.IntOrString = intstr.FromString(string(data))
	}
	return nil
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

// textOf returns a JSON string's text, and any other value as it is written. null is empty.
func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// numberIn returns the first group of a shape, or 0 for null.
func numberIn(value json.RawMessage, shape *regexp.Regexp) int32 {
	if string(value) == "null" {
		return 0
	}
	if parts := shape.FindStringSubmatch(textOf(value)); parts != nil {
		if number, err := strconv.ParseInt(parts[1], 10, 32); err == nil {
			return int32(number)
		}
	}
	return notANumber
}

// number checks what numberIn has read. The schema has the upper bounds.
func (c *canonicalizer) number(number int32, path *field.Path, advice string) {
	if number < 0 {
		c.refuse(path, "write %s", advice)
	}
}
