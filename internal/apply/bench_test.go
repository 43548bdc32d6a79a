package apply_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/plan"
	"github.com/conclusionxforce/quay-config-operator/internal/schema/schematest"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
	"github.com/conclusionxforce/quay-config-operator/test/specs"
)

func bySize(b *testing.B, benchmark func(*testing.B, *world)) {
	for _, repositories := range []int{200, 2000} {
		b.Run(fmt.Sprint(repositories), func(b *testing.B) {
			b.ReportAllocs()
			org := specs.WithRepositories(example(b, schematest.TeamOrg), repositories)
			benchmark(b, newWorld(b, quaytest.Options{DisableLog: true}).use(org))
		})
	}
}

func benchmarkBuild(b *testing.B, w *world) {
	prepared, problem := w.prepare()
	require.Nil(b, problem)
	for b.Loop() {
		plan.Build(prepared.Input)
	}
}

func BenchmarkBuildFirst(b *testing.B) { bySize(b, benchmarkBuild) }

func BenchmarkBuildIdle(b *testing.B) {
	bySize(b, func(b *testing.B, w *world) {
		w.converge()
		benchmarkBuild(b, w)
	})
}

// The figures of an idle Prepare include loading the inventory, merging, and the simulator's own work.
func benchmarkIdlePrepare(b *testing.B, w *world) {
	w.converge()
	for b.Loop() {
		_, problem := w.prepare()
		require.Nil(b, problem)
	}
}

func BenchmarkIdlePrepare(b *testing.B) { bySize(b, benchmarkIdlePrepare) }

func BenchmarkIdlePrepareWithAttachments(b *testing.B) {
	bySize(b, func(b *testing.B, w *world) {
		w.org, w.attachments = specs.Split(w.org)
		benchmarkIdlePrepare(b, w)
	})
}
