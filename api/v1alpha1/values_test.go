package v1alpha1_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

const (
	day        = 24 * 60 * 60
	fiftyYears = 50 * 365 * day
)

var (
	durations = map[v1alpha1.Duration]int64{"0": 0, "0s": 0, "90s": 90, "1d12h": day * 3 / 2, "2 w": 14 * day, "010m": 600, "1y": 365 * day, "50y": fiftyYears,
		"86400": day, " 5 ": 5, "2W": 14 * day, "2 weeks": 14 * day, "1 Day 12 hours": day * 3 / 2, "10 Min 5 secs": 605, "24h0m0s": day}
	badDurations = []v1alpha1.Duration{"", "-5", "d", "-1d", "1.5h", "1M", "1 month", "500ms", "1h30", "1 2", "1d\n", "50y1s", "99999999999999999999s", "9223372036854775807w"}
	sizes        = map[v1alpha1.ByteSize]int64{"1": 1, "010": 10, "1.9B": 1, "1k": 1000, "1Ki": 1024, "50Gi": 50 << 30, "1.5 TiB": 3 << 39, " 500 GB ": 500e9, "9223372036854775807": math.MaxInt64,
		"5Gb": 5e9, "500mb": 500e6, "1.5 tib": 3 << 39, "2 GIB": 2 << 30, "1pi": 1 << 50, "7b": 7}
	badSizes = []v1alpha1.ByteSize{"", "0", "0.5", "Gi", "-1Gi", "5g", "5m", "1,5Gi", "1e3", "8192Pi"}
)

func TestDurationsAreParsedOrRefused(t *testing.T) {
	for text, seconds := range durations {
		length, err := text.Parse()
		require.NoError(t, err)
		assert.Equal(t, time.Duration(seconds)*time.Second, length, text)
	}
	for _, text := range badDurations {
		_, err := text.Parse()
		assert.Error(t, err, text)
	}
}

func TestSizesAreParsedOrRefused(t *testing.T) {
	for text, bytes := range sizes {
		assert.Equal(t, bytes, text.Bytes(), text)
	}
	for _, text := range badSizes {
		_, err := text.Parse()
		assert.Error(t, err, text)
	}
}

func TestValuesAreSpeltInTheirLargestExactUnit(t *testing.T) {
	for seconds, text := range map[int64]v1alpha1.Duration{0: "0s", 61: "61s", 7200: "2h", 14 * day: "2w", 30 * day: "30d"} {
		assert.Equal(t, text, v1alpha1.DurationOf(seconds))
	}
	for bytes, text := range map[int64]v1alpha1.ByteSize{1023: "1023", 50 << 30: "50Gi", 500e9: "500GB", 3 << 39: "1536Gi"} {
		assert.Equal(t, text, v1alpha1.ByteSizeOf(bytes))
	}
}

func FuzzDuration(f *testing.F) {
	for text, seconds := range durations {
		f.Add(string(text), seconds)
	}
	for _, text := range badDurations {
		f.Add(string(text), int64(fiftyYears-1))
	}
	f.Fuzz(func(t *testing.T, text string, seconds int64) {
		parsed := v1alpha1.Duration(text).Seconds()
		require.True(t, 0 <= parsed && parsed <= fiftyYears, "%q is %d seconds", text, parsed)
		for _, want := range []int64{parsed, int64(uint64(seconds) % (fiftyYears + 1))} {
			length, err := v1alpha1.DurationOf(want).Parse()
			require.NoError(t, err)
			require.Equal(t, time.Duration(want)*time.Second, length)
		}
	})
}

func FuzzByteSize(f *testing.F) {
	for text, bytes := range sizes {
		f.Add(string(text), bytes)
	}
	for _, text := range badSizes {
		f.Add(string(text), int64(1024e6))
	}
	f.Fuzz(func(t *testing.T, text string, bytes int64) {
		parsed, err := v1alpha1.ByteSize(text).Parse()
		require.Equal(t, err == nil, parsed > 0, "%q is %d bytes", text, parsed)
		for _, want := range []int64{parsed, bytes} {
			if want > 0 {
				require.Equal(t, want, v1alpha1.ByteSizeOf(want).Bytes())
			}
		}
	})
}

func TestTimestampsAreParsedOrRefused(t *testing.T) {
	for _, text := range []v1alpha1.Timestamp{
		"2030-01-31T02:00:00Z", " 2030-01-31t02:00:00z ", "2030-01-31T02:00Z", "2030-01-31 02:00:00 UTC", "2030-01-31T02:00:00.900Z",
		"2030-01-31T03:00:00+01:00", "2030-01-31 03:00 +0100", "2030-01-30T21:00:00-05:00",
	} {
		parsed, err := text.Parse()
		require.NoError(t, err)
		assert.Equal(t, time.Date(2030, 1, 31, 2, 0, 0, 0, time.UTC), parsed.UTC(), text)
	}
	midnight, err := v1alpha1.Timestamp(" 2030-01-31").Parse()
	require.NoError(t, err)
	assert.Equal(t, time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC), midnight)
	for _, text := range []v1alpha1.Timestamp{"", "02:00", "31-01-2030", "2030-01-31T02:00:00", "2030-02-30T02:00:00Z", "2030-01-31 02:00 CET", "0001-01-01T00:00:00Z"} {
		_, err := text.Parse()
		assert.ErrorContains(t, err, "with a zone", text)
	}
}
