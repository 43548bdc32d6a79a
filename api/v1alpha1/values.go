package v1alpha1

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// Name of the object.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`one name of a-z and 0-9, with dots or - inside ^|^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
}

// SecretKeyReference names one value of a Secret in the same namespace.
type SecretKeyReference struct {
	LocalReference `json:",inline"`

	// Key in the Secret's data.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`a key of letters, digits, dots, _ and - ^|^[-._a-zA-Z0-9]+$`
	Key string `json:"key"`
}

// Duration is a length of time such as 90s, 1d12h or 2 weeks, or a number of seconds. The units are s, m, h, d, w and y (365 days).
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0",message="write a period such as 90s, 12h or 2w, or a number of seconds that is not negative"
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`a period in whole numbers of s, m, h, d, w or y, such as 90m, 1d12h or 2 weeks, or a number of seconds ^|^ *([0-9]+ *|([0-9]+ *([Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?) *)+)$`
type Duration string

const (
	day         = 24 * time.Hour
	year        = 365 * day
	maxDuration = 50 * year

	// A unit's first letter says which it is. A lone M is none: some mean minutes by it, and some months.
	durationUnit = `(?:[Ss](ec(ond)?s?)?|m|[Mm]in(ute)?s?|[Hh]((ou)?rs?)?|[Dd](ays?)?|[Ww](eeks?)?|[Yy](ears?)?)`
)

var (
	durationShape = regexp.MustCompile(`^ *([0-9]+ *|([0-9]+ *` + durationUnit + ` *)+)$`)
	durationPart  = regexp.MustCompile(`([0-9]+) *([smhdwy]?)`)
	durationUnits = map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "y": year}
)

// Parse returns the length of time.
func (d Duration) Parse() (time.Duration, error) {
	if !durationShape.MatchString(string(d)) {
		return 0, fmt.Errorf("%q is not a period such as 90m, 1d12h or 2 weeks, or a number of seconds", string(d))
	}
	var total time.Duration
	for _, part := range durationPart.FindAllStringSubmatch(strings.ToLower(string(d)), -1) {
		count, err := strconv.ParseInt(part[1], 10, 64)
		unit := durationUnits[part[2]]
		if err != nil || count > int64((maxDuration-total)/unit) {
			return 0, fmt.Errorf("%q is longer than 50 years", string(d))
		}
		total += time.Duration(count) * unit
	}
	return total, nil
}

// Seconds returns the length of a valid Duration in seconds, and 0 for any other.
func (d Duration) Seconds() int64 {
	length, _ := d.Parse()
	return int64(length / time.Second)
}

// DurationOf spells a number of seconds in the largest unit that divides it.
func DurationOf(seconds int64) Duration {
	for _, unit := range []string{"w", "d", "h", "m"} {
		if size := int64(durationUnits[unit] / time.Second); seconds > 0 && seconds%size == 0 {
			return Duration(strconv.FormatInt(seconds/size, 10) + unit)
		}
	}
	return Duration(strconv.FormatInt(seconds, 10) + "s")
}

// Timestamp is a date and time with its zone, such as 2030-01-31T02:00:00Z or 2030-01-31 03:00+01:00. A date alone means its start in UTC.
// +kubebuilder:validation:MaxLength=64
type Timestamp string

// Parse returns the time, in whole seconds.
func (t Timestamp) Parse() (time.Time, error) {
	date, clock, _ := strings.Cut(strings.Replace(strings.ToUpper(strings.TrimSpace(string(t))), " ", "T", 1), "T")
	clock = strings.NewReplacer(" ", "", "UTC", "Z").Replace(cmp.Or(clock, "00:00Z"))
	for _, layout := range []string{"15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700", "15:04Z0700"} {
		// Quay cannot count intervals from a date near the ends of its calendar.
		if parsed, err := time.Parse(time.DateOnly+layout, date+clock); err == nil && parsed.Year() >= 1970 && parsed.Year() < 3000 {
			return parsed.Truncate(time.Second), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date, or a date and time with a zone, such as 2030-01-31, 2030-01-31T02:00:00Z or 2030-01-31T03:00:00+01:00", string(t))
}

// ByteSize is an amount of storage such as 50Gi, 1.5 TiB or 500 GB, or a number of bytes. Units with an "i" count in 1024s, the others in 1000s.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 1000000",message="a number alone counts bytes, and this is less than 1 MB: write the unit, as in 50Gi or 500 GB"
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`a size such as 50Gi, 1.5 TiB or 500 GB, or a number of bytes ^|^ *[0-9]+(\.[0-9]+)? *([kKMGTPbB]|[kKmMgGtTpP]([iI]|[iI]?[bB]))? *$`
type ByteSize string

const sizePrefixes = "KMGTP"

// A lone m, g, t or p is no unit: Kubernetes means a thousandth by m, and container tools count these in 1024s.
var byteSizeShape = regexp.MustCompile(`^ *([0-9]+(?:\.[0-9]+)?) *([kKMGTPbB]|[kKmMgGtTpP](?:[iI]|[iI]?[bB]))? *$`)

// Parse returns the number of bytes, rounded down.
func (s ByteSize) Parse() (int64, error) {
	parts := byteSizeShape.FindStringSubmatch(string(s))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a size such as 50Gi or 500 GB", string(s))
	}
	amount, _ := new(big.Rat).SetString(parts[1])
	unit, base := strings.ToUpper(parts[2]), int64(1000)
	if strings.Contains(unit, "I") {
		base = 1024
	}
	for range strings.IndexAny(sizePrefixes, unit) + 1 {
		amount.Mul(amount, big.NewRat(base, 1))
	}
	bytes := new(big.Int).Quo(amount.Num(), amount.Denom())
	if !bytes.IsInt64() || bytes.Sign() == 0 {
		return 0, fmt.Errorf("%q is not between one byte and 8 EiB", string(s))
	}
	return bytes.Int64(), nil
}

// Bytes returns the number of bytes in a valid ByteSize, and 0 for any other.
func (s ByteSize) Bytes() int64 {
	bytes, _ := s.Parse()
	return bytes
}

// ByteSizeOf spells a number of bytes exactly, as briefly as possible.
func ByteSizeOf(bytes int64) ByteSize {
	shortest := strconv.FormatInt(bytes, 10)
	binary, decimal := int64(1), int64(1)
	for _, prefix := range sizePrefixes {
		binary, decimal = binary*1024, decimal*1000
		if bytes%binary == 0 {
			shortest = fmt.Sprintf("%d%ci", bytes/binary, prefix)
		} else if bytes%decimal == 0 {
			shortest = fmt.Sprintf("%d%cB", bytes/decimal, prefix)
		}
	}
	return ByteSize(shortest)
}
