package connection

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/quayclient"
)

// counter is a host with one slot, which answers a request only when told to.
type counter struct {
	*testing.T
	client  *quayclient.Client
	arrived chan string
	group   sync.WaitGroup
}

func atCounter(t *testing.T, test func(*counter)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &counter{T: t, arrived: make(chan string)}
		c.client = limitedClient(t, newLimiter(1, 0), quayclient.Options{}, func(req *http.Request) (*http.Response, error) {
			c.arrived <- strings.TrimPrefix(req.URL.Path, "/api/v1/organization/")
			return accept(req)
		})
		test(c)
		go func() {
			c.group.Wait()
			close(c.arrived)
		}()
		for range c.arrived {
			continue
		}
	})
}

// ask has a job send several requests at once.
func (c *counter) ask(job context.Context, name string, requests int) {
	for range requests {
		c.group.Go(func() { assert.NoError(c, c.client.DeleteOrganization(job, name)) })
	}
	synctest.Wait()
}

// answer returns whose requests came next.
func (c *counter) answer(requests int) string {
	var order strings.Builder
	for range requests {
		order.WriteString(<-c.arrived)
	}
	synctest.Wait()
	return order.String()
}

func TestJobsShareAHostWhateverTheirNumberOfRequests(t *testing.T) {
	atCounter(t, func(c *counter) {
		c.ask(Routine(c.Context()), "a", 32)
		c.ask(Routine(c.Context()), "b", 32)
		c.ask(Routine(c.Context()), "c", 2)
		assert.Equal(c, "abcabcabab", c.answer(10))
	})
}

func TestASmallChangeOvertakesRolloutsThatHaveBegun(t *testing.T) {
	atCounter(t, func(c *counter) {
		for i := range 8 {
			c.ask(Urgent(c.Context()), fmt.Sprint(i), 32)
		}
		assert.Equal(c, strings.Repeat("01234567", 20), c.answer(8*20))
		c.ask(Urgent(c.Context()), "x", 19)
		assert.Equal(c, strings.Repeat("x", 19)+"01234567", c.answer(19+8))
	})
}

func TestARolloutPastItsHeadStartSharesWithResyncs(t *testing.T) {
	atCounter(t, func(c *counter) {
		c.ask(Urgent(c.Context()), "u", headStart+32)
		c.answer(headStart - 8)
		c.ask(Routine(c.Context()), "r", 32)
		assert.Equal(c, "uuuur"+"uuuur"+"ururur", c.answer(16))
	})
}

func TestAllSpellingsOfAnAddressShareOneLimiter(t *testing.T) {
	pool := NewPool(Options{})
	for i, spellings := range []string{
		"quay.example quay.example/a quay.example/b/c QUAY.example. http://quay.example http://quay.example:443 https://quay.example.:080/a",
		"quay.example:8443 http://quay.example.:08443/a",
		"192.0.2.1 [::ffff:192.0.2.1] [::FFFF:c000:201]:443/a 192.0.2.1.",
		"[2001:db8::1] [2001:DB8:0:0::1]:80/a",
	} {
		for host := range strings.FieldsSeq(spellings) {
			connect(t, pool, host)
			assert.Len(t, pool.limiters, i+1, host)
		}
	}
}

func TestAWriteWithoutABodyStatesItsLength(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		var lengths []string
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			assert.Empty(t, body)
			assert.Empty(t, r.TransferEncoding)
			assert.Zero(t, r.ContentLength, "the length is not unknown")
			if lengths = append(lengths, r.Method+" "+r.Header.Get("Content-Length")); len(lengths) == 1 {
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			noContent(w, r)
		}))
		server.EnableHTTP2 = http2
		server.StartTLS()
		client := connect(t, NewPool(Options{}), server.URL, KeyValidateCerts, "false").Client

		_, _ = client.AddTeamMember(t.Context(), "o", "devs", "alice")
		_, _ = client.RegenerateRobotToken(t.Context(), "o", "ci")
		require.NoError(t, client.DeleteTeam(t.Context(), "o", "devs"))
		_, _ = client.GetConfig(t.Context())
		server.Close()
		assert.Equal(t, []string{"PUT 0", "PUT 0", "POST 0", "DELETE ", "GET "}, lengths, "HTTP/2: %t", http2)
	}
}
