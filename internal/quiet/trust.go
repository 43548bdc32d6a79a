package quiet

import (
	"time"
)

// Quay refuses to count more than a month of its log. These leave room for its time zone, and for February.
const (
	// searchedDays is how far back the operator looks for a sign of life in the log of a dormant organization.
	searchedDays = 21
	longestDays  = 26
)

// Trust says whether the silence of an organization's log means that nothing has happened. A log that Quay does not
// write reads like an idle one, so it is believed only once it has been seen to work.
type Trust struct {
	Believed bool
	// Until it is believed, the log has to show more than so many entries from the day of since on.
	since   time.Time
	entries int64
	// PausedUntil is when the log may be asked again.
	PausedUntil time.Time
}

// Countable reports whether Quay still counts its log from this day on.
func Countable(since, now time.Time) bool {
	return !since.Before(DaysBefore(now, longestDays))
}

// Window returns the day that a full read counts the log from.
func (t Trust) Window(now time.Time) time.Time {
	if t.Believed || !Countable(t.since, now) {
		return DaysBefore(now, 1)
	}
	return t.since
}

// After returns the trust that follows from a reading of the window.
func (t Trust) After(log LogReading, now time.Time) Trust {
	first := t.since.IsZero()
	if !log.Since.Equal(t.since) {
		t.since, t.entries = log.Since, 0
	}
	if t.Believed = t.Believed || log.Entries > t.entries; first && !t.Believed {
		t.since = DaysBefore(now, searchedDays)
	}
	return t
}

// Doubted returns a trust that comes back only when the log has grown past a reading.
func (t Trust) Doubted(log LogReading) Trust {
	return Trust{since: log.Since, entries: log.Entries, PausedUntil: t.PausedUntil}
}
