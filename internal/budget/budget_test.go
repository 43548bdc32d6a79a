package budget_test

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/quayclient/meter"
)

const allowance = budget.MiB / 2

func begin(t *testing.T, b *budget.Budget, tenant string) context.Context {
	ctx, end := b.Begin(t.Context(), tenant)
	t.Cleanup(end)
	return ctx
}

// hold keeps memory, as a reconcile that waits for its host does.
func hold(t *testing.T, b *budget.Budget, tenant string, mebibytes int64) (end func()) {
	ctx, end := b.Begin(t.Context(), tenant)
	require.NoError(t, meter.Of(ctx).Take(mebibytes*budget.MiB))
	t.Cleanup(end)
	return end
}

// fill takes all that the context's account can get, and returns how much that was.
func fill(ctx context.Context) (bytes int64) {
	const step = 64 << 10
	for meter.Of(ctx).Take(step) == nil {
		bytes += step
	}
	return bytes
}

func TestWhatIsLeftBesideGreedyTenants(t *testing.T) {
	for greedy, want := range map[int]int64{
		0: 32 * budget.MiB, 1: 16*budget.MiB + allowance, 2: 8*budget.MiB + allowance, 3: 8*budget.MiB + allowance, 4: allowance, 20: allowance,
	} {
		b := budget.New(budget.DefaultSize)
		for tenant := range greedy {
			for range 32 {
				fill(begin(t, b, fmt.Sprint(tenant)))
			}
		}
		assert.Equal(t, want, fill(begin(t, b, "shop")), "beside %d", greedy)
	}
}

func TestWhatIsDeclaredNeedsNoSharedMemory(t *testing.T) {
	b := budget.New(budget.DefaultSize)
	fill(begin(t, b, "shop"))
	ctx := begin(t, b, "shop")
	fill(ctx)
	err := meter.Of(ctx).Take(budget.MiB)
	require.ErrorContains(t, err, "this namespace has reached the limit of 32 MiB")
	assert.True(t, budget.Exceeded(err))

	declared := meter.Size{Entries: 8000, Text: budget.MiB}
	assert.Greater(t, fill(budget.Open(ctx, budget.Declared{Size: declared})), 2*declared.Cost())
}

func TestAJobGivesBackAllOfItsAccountsOnce(t *testing.T) {
	b := budget.New(budget.DefaultSize)
	ctx, end := b.Begin(t.Context(), "shop")
	require.NoError(t, meter.Of(ctx).Take(10*budget.MiB))
	other := budget.Open(ctx, budget.Declared{})
	fill(other)
	end()
	meter.Of(other).Give(budget.MiB)
	require.Error(t, meter.Of(other).Take(1))
	assert.EqualValues(t, 32*budget.MiB+2*allowance, fill(begin(t, b, "shop"))+fill(begin(t, b, "shop")))
}

func TestAnAccountHasLimitsOfItsOwnAboveWhatIsDeclared(t *testing.T) {
	ctx := begin(t, budget.New(budget.DefaultSize), "shop")
	account := budget.Of(budget.Open(ctx, budget.Declared{Size: meter.Size{Text: 100 * budget.MiB}, Items: 4}))
	for range 3 {
		require.NoError(t, account.Take(132*budget.MiB))
		require.ErrorContains(t, account.Take(1), "the limit of 32 MiB")
		require.NoError(t, account.Receive(259*budget.MiB))
		require.ErrorContains(t, account.Receive(1), "the limit of 259 MiB")
		account.Clear()
	}
}

func TestAPartGivesBackOnlyWhatItHolds(t *testing.T) {
	ctx := begin(t, budget.New(budget.DefaultSize), "shop")
	kept, _ := budget.Part(ctx)
	require.NoError(t, meter.Of(kept).Take(10*budget.MiB))
	failed, giveBack := budget.Part(ctx)
	assert.EqualValues(t, 22*budget.MiB, fill(failed))
	meter.Of(failed).Give(budget.MiB)
	giveBack()
	giveBack()
	assert.EqualValues(t, 22*budget.MiB, fill(ctx))
}

func TestOnlyTheFirstEndlessPartLeavesOthersBytesToReceive(t *testing.T) {
	ctx := begin(t, budget.New(budget.DefaultSize), "shop")
	for _, leavesRoom := range []bool{true, false} {
		endless, giveBack := budget.Part(ctx)
		require.ErrorContains(t, meter.Of(endless).Receive(257*budget.MiB), "the limit of 256 MiB")
		giveBack()
		assert.Equal(t, leavesRoom, meter.Of(ctx).Receive(budget.MiB) == nil)
	}
}

func TestDetachedWorkOutlastsItsJob(t *testing.T) {
	ctx, end := budget.New(budget.DefaultSize).Begin(t.Context(), "shop")
	detached, endDetached := meter.Detach(ctx)
	defer endDetached()
	end()
	assert.EqualValues(t, 32*budget.MiB, fill(detached))
}

func TestTheCollectorWorksHarderOnlyWhileMuchIsHeld(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(150))
	percent := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	b := budget.New(64 * budget.MiB).TuneCollector()
	hold(t, b, "small", 2)
	assert.EqualValues(t, 75, percent())
	endLarge := hold(t, b, "large", 20)
	assert.EqualValues(t, 25, percent())
	endLarge()
	assert.EqualValues(t, 75, percent())
}
