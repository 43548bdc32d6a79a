package quaytest_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const putDevs = "PUT " + acme + `/team/devs {"role":"member"}`

var transports = map[string]func(*testing.T, *quaytest.Quay) client{
	"in memory": func(_ *testing.T, quay *quaytest.Quay) client { return withToken(quay, quay.AdminToken()) },
	"over TLS": func(t *testing.T, quay *quaytest.Quay) client {
		server := quay.StartTLS()
		t.Cleanup(server.Close)
		c := withToken(quay, quay.AdminToken())
		c.url, c.http.Transport = server.URL, server.Client().Transport
		return c
	},
}

func TestFaultsLookTheSameInMemoryAndOverASocket(t *testing.T) {
	tests := []struct {
		fault     quaytest.Fault
		status    int
		body      string
		broken    bool
		committed bool
	}{
		{fault: quaytest.Fault{Kind: quaytest.FailBefore, Status: 503}, status: 503, body: "<html"},
		{fault: quaytest.Fault{Kind: quaytest.DropBefore}, broken: true},
		{fault: quaytest.Fault{Kind: quaytest.Unauthorized}, status: 401, body: "invalid_token"},
		{fault: quaytest.Fault{Kind: quaytest.Forbidden}, status: 403, body: "insufficient_scope"},
		{fault: quaytest.Fault{Kind: quaytest.TooManyRequests}, status: 429},
		{fault: quaytest.Fault{Kind: quaytest.ServerError}, status: 500},
		{fault: quaytest.Fault{Kind: quaytest.HTMLPage}, status: 200, body: "<html"},
		{fault: quaytest.Fault{Kind: quaytest.Redirect}, status: 302},
		{fault: quaytest.Fault{Kind: quaytest.DeadToken}, status: 403, body: "CSRF"},
		{fault: quaytest.Fault{Kind: quaytest.FailAfter}, status: 500, committed: true},
		{fault: quaytest.Fault{Kind: quaytest.DropAfter}, broken: true, committed: true},
		{fault: quaytest.Fault{Kind: quaytest.CutOff}, status: 200, body: `{"name":"devs"`, broken: true, committed: true},
		{fault: quaytest.Fault{Kind: quaytest.Oversized, Size: 100_000}, status: 200, body: `    {"name":"devs"`, committed: true},
	}
	for name, connect := range transports {
		for _, test := range tests {
			t.Run(string(test.fault.Kind)+" "+name, func(t *testing.T) {
				quay := withAcme(t, quaytest.Options{})
				c := connect(t, quay)
				quay.Inject(test.fault)

				got, err := c.try(t.Context(), putDevs)

				assert.Equal(t, test.broken, err != nil, "error: %v", err)
				assert.Equal(t, test.status, got.status)
				assert.Contains(t, got.body, test.body)
				assert.GreaterOrEqual(t, int64(len(got.body)), test.fault.Size)
				_, committed := snapshot(t, quay).Teams["devs"]
				assert.Equal(t, test.committed, committed)
				assert.Equal(t, test.status, quay.Requests()[0].Status)
				assert.Contains(t, c.send(t, putDevs).body, "new_team", "a fault strikes once")
			})
		}
	}
}

func TestStallLastsUntilTheContextEndsOrTheFaultIsRemoved(t *testing.T) {
	for name, connect := range transports {
		t.Run(name, func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{})
			c := connect(t, quay)
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			quay.Inject(quaytest.Fault{Kind: quaytest.Stall, Times: quaytest.Always})
			_, err := c.try(ctx, putDevs)
			require.ErrorIs(t, err, context.DeadlineExceeded)

			quay.Inject(quaytest.Fault{Before: func(quaytest.Request) { quay.ClearFaults() }})
			_, err = c.try(t.Context(), putDevs)
			require.Error(t, err)
			assert.NotContains(t, snapshot(t, quay).Teams, "devs")
		})
	}
}

func TestFaultsChooseTheirRequests(t *testing.T) {
	calls := []string{"GET " + acme, putDevs, "GET " + acme + "/robots", "GET " + acme + "/robots/ci?x=1"}
	tests := map[string]struct {
		fault quaytest.Fault
		want  []int
	}{
		"the nth":         {quaytest.Fault{Nth: 3}, []int{2}},
		"two from nth":    {quaytest.Fault{Nth: 2, Times: 2}, []int{1, 2}},
		"by method":       {quaytest.Fault{Method: "GET", Nth: 2, Times: quaytest.Always}, []int{2, 3}},
		"by exact path":   {quaytest.Fault{Path: acme, Times: quaytest.Always}, []int{0}},
		"by path pattern": {quaytest.Fault{Path: "*/robots*", Times: quaytest.Always}, []int{2, 3}},
		"by function":     {quaytest.Fault{Match: quaytest.Request.IsWrite, Times: quaytest.Always}, []int{1}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			quay := withAcme(t, quaytest.Options{})
			c := withToken(quay, quay.AdminToken())
			test.fault.Kind = quaytest.ServerError
			injection := quay.Inject(test.fault)
			var failed []int
			for i, call := range calls {
				if c.send(t, call).status == http.StatusInternalServerError {
					failed = append(failed, i)
				}
			}
			assert.Equal(t, test.want, failed)
			assert.Equal(t, len(test.want), injection.Hits())

			injection.Remove()
			assert.Equal(t, http.StatusOK, c.send(t, calls[0]).status)
		})
	}
}

func TestCancellingInACallbackStopsBeforeOrAfterTheCommit(t *testing.T) {
	for _, committed := range []bool{false, true} {
		quay := withAcme(t, quaytest.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		fault := quaytest.Fault{Before: func(quaytest.Request) { cancel() }}
		if committed {
			fault.Before, fault.After = nil, fault.Before
		}
		quay.Inject(fault)

		_, err := withToken(quay, quay.AdminToken()).try(ctx, putDevs)

		require.ErrorIs(t, err, context.Canceled)
		_, exists := snapshot(t, quay).Teams["devs"]
		assert.Equal(t, committed, exists)
	}
}

func TestRetryAfterIsSentOnlyWhenAskedFor(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	c := withToken(quay, quay.AdminToken())
	quay.Inject(quaytest.Fault{Kind: quaytest.TooManyRequests, RetryAfter: 7 * time.Second})
	quay.Inject(quaytest.Fault{Kind: quaytest.TooManyRequests, Nth: 2})
	assert.Equal(t, "7", c.send(t, "GET "+acme).header.Get("Retry-After"))
	assert.Empty(t, c.send(t, "GET "+acme).header.Get("Retry-After"))
	assert.Equal(t, 2, quay.Counts().Throttled)
}

func TestRateLimitAcceptsABurstAndThenItsRate(t *testing.T) {
	quay := withAcme(t, quaytest.Options{RateLimit: 5, RateBurst: 25})
	c := withToken(quay, quay.AdminToken())
	refused := func() int {
		quay.ResetRequests()
		for range 30 {
			c.send(t, "GET "+acme)
		}
		return quay.Counts().Throttled
	}
	assert.Equal(t, 5, refused())
	quay.Advance(2 * time.Second)
	assert.Equal(t, 20, refused())
	assert.Equal(t, http.StatusOK, c.send(t, "GET /config").status)
}

func TestRequestsWaitSideBySideAndAreCountedWithoutTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quay := withAcme(t, quaytest.Options{Latency: time.Second, DisableLog: true})
		c, start := withToken(quay, quay.AdminToken()), time.Now()
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				_, err := c.try(t.Context(), putDevs)
				assert.NoError(t, err)
			})
		}
		group.Wait()
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, 8, quay.PeakInFlight())
		assert.Equal(t, quaytest.Counts{Requests: 8, Writes: 8}, quay.CountsFor("acme"))
		assert.Empty(t, quay.Requests())
	})
}

func TestLogTellsWhoAskedWhatOfWhichOrganization(t *testing.T) {
	quay := withAcme(t, quaytest.Options{})
	c, _ := signIn(t, quay, "admin", quaytest.Password("admin"))
	for _, call := range []string{`POST /api/v1/organization/ {"name":"beta"}`, newRepository("acme", "api"), "GET /api/v1/repository?namespace=acme"} {
		c.send(t, call)
	}

	assert.Equal(t, []string{"POST /api/v1/repository", "GET /api/v1/repository"}, quay.Requests().For("acme").Strings())
	assert.Equal(t, quaytest.Request{
		Method: "POST", Path: "/api/v1/organization/", Body: `{"name":"beta"}`, Status: 201, User: "admin", Organization: "beta",
	}, quay.Requests().Writes()[0])
	assert.Equal(t, quaytest.Counts{Requests: 5, Writes: 2, SignIns: 1}, quay.Counts())
}
