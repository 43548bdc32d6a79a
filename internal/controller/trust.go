package controller

import (
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/converge"
)

// Quay refuses to count more than a month of its log. These leave room for its time zone, and for February.
const (
	// searchedDays is how far back the operator looks for a sign of life in the log of a dormant organization.
	searchedDays = 21
	longestDays  = 26
)

// trust says whether the silence of an organization's log means that nothing has happened. A log that Quay does not
// write reads like an idle one, so it is believed only once it has been seen to work.
type trust struct {
	believed bool
	// Until it is believed, the log has to show more than so many entries from the day of since on.
	since   time.Time
	entries int64
	// pausedUntil is when the log may be asked again.
	pausedUntil time.Time
}

// countable reports whether Quay still counts its log from this day on.
func countable(since, now time.Time) bool {
	return !since.Before(converge.DaysBefore(now, longestDays))
}

// window returns the day that a full read counts the log from.
func (t trust) window(now time.Time) time.Time {
	if t.believed || !countable(t.since, now) {
		return converge.DaysBefore(now, 1)
	}
	return t.since
}

// after returns the trust that follows from a reading of the window.
func (t trust) after(log converge.LogReading, now time.Time) trust {
	first := t.since.IsZero()
	if !log.Since.Equal(t.since) {
		t.since, t.entries = log.Since, 0
	}
	if t.believed = t.believed || log.Entries > t.entries; first && !t.believed {
		t.since = converge.DaysBefore(now, searchedDays)
	}
	return t
}

// doubted returns a trust that comes back only when the log has grown past a reading.
func (t trust) doubted(log converge.LogReading) trust {
	return trust{since: log.Since, entries: log.Entries, pausedUntil: t.pausedUntil}
}
