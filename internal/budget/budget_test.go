package budget_test

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
)

// job holds memory as a reconcile that waits for its host does.
type job struct {
	requests context.Context
	end      func()
}

func begin(t *testing.T, b *budget.Budget, tenant string, mebibytes int64) job {
	ctx, end := b.Begin(t.Context(), tenant)
	require.NoError(t, budget.Of(ctx).Take(ctx, mebibytes*budget.MiB))
	requests, _ := budget.Bind(ctx)
	t.Cleanup(end)
	return job{requests: requests, end: end}
}

// endsOnceEvicted is what a reconcile does, since its requests fail.
func (j job) endsOnceEvicted() job {
	context.AfterFunc(j.requests, j.end)
	return j
}

func evicted(jobs ...job) (count int) {
	synctest.Wait()
	for _, j := range jobs {
		if budget.Exceeded(context.Cause(j.requests)) {
			count++
		}
	}
	return count
}

func TestTheTenantThatHoldsMostMakesRoomHoweverItSplitsItsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(64 * budget.MiB)
		neighbour := begin(t, b, "neighbour", 14)
		var greedy []job
		for range 50 {
			greedy = append(greedy, begin(t, b, "greedy", 1).endsOnceEvicted())
		}
		newcomer := begin(t, b, "newcomer", 10)
		assert.Equal(t, 10, evicted(greedy...), "no more than needed")
		assert.Zero(t, evicted(neighbour, newcomer))

		ctx, end := b.Begin(t.Context(), "greedy")
		defer end()
		require.ErrorContains(t, budget.Of(ctx).Take(ctx, 5*budget.MiB), "the limit of 64 MiB, and this namespace held the most")
		assert.Zero(t, evicted(neighbour, newcomer))
	})
}

func TestJobsThatLingerMakeRoomForALargerOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := budget.New(64 * budget.MiB)
		var slow []job
		for _, tenant := range "abcdefghijklmnop" {
			slow = append(slow, begin(t, b, string(tenant), 4).endsOnceEvicted())
		}
		time.Sleep(3 * time.Minute)
		large := begin(t, b, "large", 12)
		assert.Equal(t, 3, evicted(slow...))
		assert.Zero(t, evicted(large))
	})
}

func TestOnlyALargeJobWaitsForAnEvictedOneToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, start := budget.New(64*budget.MiB), time.Now()
		first, second := begin(t, b, "greedy", 32), begin(t, b, "greedy", 32)
		time.AfterFunc(time.Minute, func() { first.end(); second.end() })
		begin(t, b, "small", 1)
		assert.Zero(t, time.Since(start))
		assert.Equal(t, 1, evicted(first, second))
		begin(t, b, "large", 10)
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestAnAccountHasLimitsOfItsOwnAboveWhatIsDeclared(t *testing.T) {
	ctx, end := budget.New(64*budget.MiB).Begin(t.Context(), "shop")
	defer end()
	account := budget.Of(budget.Open(ctx, budget.Declared{Text: 100 * budget.MiB, Items: 4}))
	for range 3 {
		require.NoError(t, account.Take(ctx, 132*budget.MiB))
		require.ErrorContains(t, account.Take(ctx, 1), "the limit of 32 MiB")
		require.NoError(t, account.Receive(259*budget.MiB))
		require.ErrorContains(t, account.Receive(1), "the limit of 259 MiB")
		account.Clear()
	}
}

func TestDetachedWorkOutlastsItsJob(t *testing.T) {
	ctx, end := budget.New(64*budget.MiB).Begin(t.Context(), "shop")
	detached, endDetached := budget.Detach(ctx)
	defer endDetached()
	end()
	require.Error(t, budget.Of(ctx).Take(ctx, 1))
	require.NoError(t, budget.Of(detached).Take(detached, 1))
}

func TestTheCollectorWorksHarderOnlyWhileMuchIsHeld(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(150))
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	b := budget.New(64 * budget.MiB).TuneCollector()
	begin(t, b, "small", 2)
	assert.EqualValues(t, 150, percent())
	large := begin(t, b, "large", 20)
	assert.EqualValues(t, 25, percent())
	large.end()
	assert.EqualValues(t, 150, percent())
}

func TestSizeOfCountsEntriesAndTextAtAnyDepth(t *testing.T) {
	type item struct {
		name   string
		raw    []byte
		labels map[string]string
		next   *item
	}
	value := []item{{name: "ab", raw: []byte("cde"), next: &item{labels: map[string]string{"f": "gh"}}}, {}}
	assert.Equal(t, budget.Size{Entries: 3, Text: 8}, budget.SizeOf(value))
}
