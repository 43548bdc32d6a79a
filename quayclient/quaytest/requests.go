package quaytest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Request is an entry of the request log.
type Request struct {
	Method string
	// Path is unescaped, and Query is as it was sent.
	Path, Query, Body string
	// Status is what the client was sent: 0 if nothing, or not yet.
	Status int
	// User is empty without valid credentials.
	User string
	// Organization is the one that the path, the query or the body of a creation names.
	Organization string
}

// IsWrite reports whether the request tries to change something. A sign-in does not.
func (r Request) IsWrite() bool {
	return r.Method != get && r.Method != http.MethodHead && r.Path != signInPath
}

// String returns the method and path.
func (r Request) String() string { return fmt.Sprintf("%s %s", r.Method, r.Path) }

// Requests is a part of the request log, in the order in which the requests were answered.
type Requests []Request

// Where keeps the requests that pass a test.
func (requests Requests) Where(keep func(Request) bool) Requests {
	var kept Requests
	for _, r := range requests {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// Writes keeps the requests that try to change something, whether they succeed or not.
func (requests Requests) Writes() Requests { return requests.Where(Request.IsWrite) }

// For keeps the requests about one organization.
func (requests Requests) For(org string) Requests {
	return requests.Where(func(r Request) bool { return r.Organization == org })
}

// Strings returns the method and path of each request.
func (requests Requests) Strings() []string { return each(requests, Request.String) }

// Counts sum up the requests, whether they are logged or not.
type Counts struct {
	Requests, Writes, SignIns int
	// Throttled counts replies with status 429.
	Throttled int
}

func (c *Counts) add(r Request) {
	c.Requests++
	if r.IsWrite() {
		c.Writes++
	}
	if r.Path == signInPath {
		c.SignIns++
	}
	if r.Status == http.StatusTooManyRequests {
		c.Throttled++
	}
}

type traffic struct {
	log            Requests
	total          Counts
	byOrganization map[string]Counts
	inFlight, peak int
}

// Requests copies the log.
func (q *Quay) Requests() Requests {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.traffic.log)
}

// Counts sums up all requests.
func (q *Quay) Counts() Counts {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.traffic.total
}

// CountsFor sums up the requests about one organization.
func (q *Quay) CountsFor(org string) Counts {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.traffic.byOrganization[org]
}

// PeakInFlight returns the most requests that were under way at one time.
func (q *Quay) PeakInFlight() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.traffic.peak
}

// ResetRequests clears the log, the counts and the peak.
func (q *Quay) ResetRequests() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.traffic = traffic{inFlight: q.traffic.inFlight, peak: q.traffic.inFlight}
}

func (q *Quay) record(r Request) {
	t := &q.traffic
	if !q.options.DisableLog {
		t.log = append(t.log, r)
	}
	if t.byOrganization == nil {
		t.byOrganization = map[string]Counts{}
	}
	counts := t.byOrganization[r.Organization]
	counts.add(r)
	t.byOrganization[r.Organization] = counts
	t.total.add(r)
}

// subject finds the organization that a request is about.
func subject(r *http.Request, body []byte) string {
	path := r.URL.Path
	if r.Method == post && (path == api+"/organization/" || path == api+"/repository") {
		var creation struct{ Name, Namespace string }
		_ = json.Unmarshal(body, &creation)
		if path == api+"/repository" {
			return creation.Namespace
		}
		return creation.Name
	}
	for _, prefix := range []string{api + "/organization/", api + "/repository/", api + "/superuser/organization/"} {
		if rest, below := strings.CutPrefix(path, prefix); below {
			org, _, _ := strings.Cut(rest, "/")
			return org
		}
	}
	return r.URL.Query().Get("namespace")
}
