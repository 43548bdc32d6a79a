package connection

import (
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

const (
	maxAttempts = 8
	// maxDrainBytes is how much of a 429's body is read to keep its connection open.
	maxDrainBytes = 16 << 10
)

// limiter is shared by all identities at one host.
type limiter struct {
	slots    semaphore
	throttle throttle
}

func newLimiter(concurrency int, qps float64) *limiter {
	l := &limiter{slots: semaphore{capacity: concurrency}, throttle: throttle{head: semaphore{capacity: 1}}}
	if qps > 0 {
		l.throttle.interval = time.Duration(float64(time.Second) / qps)
	}
	return l
}

// limitedTransport sends one identity's requests through its host's limiter.
type limitedTransport struct {
	*limiter
	next http.RoundTripper
}

func (t *limitedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer func() { _ = req.Body.Close() }() // Each attempt sends a copy.
	}
	// A last look sends its reads in the slot of its write. A sign-in takes no slot, since last looks that wait for it may hold them all.
	if req.Context().Value(lookingKey{}) != nil || quayclient.IsSignIn(req) {
		return t.sendUntilAccepted(req, true)
	}
	asking := jobOf(req.Context())
	if err := t.slots.acquire(req.Context(), asking); err != nil {
		return nil, err
	}
	resp, err := t.sendUntilAccepted(req, asking.urgent)
	if err != nil {
		t.slots.release()
		return nil, err
	}
	quayclient.OnBodyClose(resp, t.slots.release)
	return resp, nil
}

// sendUntilAccepted repeats a request after a 429, which is safe because it had no effect.
func (t *limitedTransport) sendUntilAccepted(req *http.Request, urgent bool) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		round, err := t.throttle.wait(req.Context(), urgent || attempt > 1)
		if err != nil {
			return nil, err
		}
		resp, err := sendAfterLastLook(req, t.sendCopy)
		switch {
		case err != nil:
			return nil, err
		case resp.StatusCode != http.StatusTooManyRequests:
			t.throttle.accepted()
			return resp, nil
		case quayclient.IsSignIn(req) && req.Method == http.MethodPost:
			// This is how Quay slows down one user's wrong passwords; the host's other users go on.
			return resp, nil
		}
		t.throttle.refused(round, retryAfter(resp.Header.Get("Retry-After")))
		if attempt == maxAttempts {
			return resp, nil
		}
		_, _ = io.CopyN(io.Discard, resp.Body, maxDrainBytes)
		_ = resp.Body.Close()
	}
}

func (t *limitedTransport) sendCopy(req *http.Request) (*http.Response, error) {
	fresh := *req
	if req.Body != nil && req.GetBody != nil {
		var err error
		if fresh.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.next.RoundTrip(&fresh)
}

// retryAfter reads a number of seconds or a date. Anything else asks for no wait.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
