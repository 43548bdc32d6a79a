package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
	"github.com/conclusionxforce/quay-config-operator/internal/version"
)

func parse(t *testing.T, args ...string) (settings, error) {
	t.Helper()
	var s settings
	flags := flag.NewFlagSet("manager", flag.ContinueOnError)
	s.bind(flags)
	require.NoError(t, flags.Parse(args))
	err := s.complete(flags)
	return s, err
}

func TestDefaults(t *testing.T) {
	got, err := parse(t)
	require.NoError(t, err)
	require.Equal(t, settings{
		operator: controller.Options{
			ResyncPeriod: 5 * time.Minute, FullReadPeriod: time.Hour, OrphanAfter: 5 * time.Minute, Budget: budget.New(64 * budget.MiB).TuneCollector(),
			Quay: connection.Options{Concurrency: 8, UserAgent: "quay-config-operator/" + version.Version},
		},
		probeAddress: ":8081", metricsAddress: "0", pprofAddress: "0", metricsSecure: true, quayMemoryMiB: 64,
	}, got)
}

func TestBadFlagsAreRefusedByName(t *testing.T) {
	for _, arg := range []string{
		"--owner-id=two words", "--owner-id=prod]", "--owner-id=prüfung", "--owner-id=" + strings.Repeat("x", 254),
		"--resync-period=0", "--resync-period=999ms", "--full-read-period=-1s", "--orphan-after=-1s", "--quay-concurrency=0", "--quay-qps=-1", "--quay-qps=NaN", "--quay-memory-mib=0",
	} {
		name, _, _ := strings.Cut(arg, "=")
		_, err := parse(t, arg)
		require.ErrorContains(t, err, name, arg)
	}
}

func TestValuesAtTheLimitsAreAccepted(t *testing.T) {
	_, err := parse(t, "--owner-id="+strings.Repeat("x", 253), "--resync-period=1s", "--full-read-period=0", "--orphan-after=0", "--quay-concurrency=1", "--quay-qps=0.5")
	require.NoError(t, err)
}

func TestAStrayWordDoesNotHideTheFlagsAfterIt(t *testing.T) {
	_, err := parse(t, "--leader-elect", "true", "--owner-id", "prod")
	require.ErrorContains(t, err, `"true"`)
}

func TestAnOwnerIDFromAFileLosesItsNewline(t *testing.T) {
	got, err := parse(t, "--owner-id", " arn:aws:eks/prod_1.eu@corp\r\n")
	require.NoError(t, err)
	require.Equal(t, "arn:aws:eks/prod_1.eu@corp", got.operator.Cluster.OwnerID)
}

func TestTheCABundleMayComeLater(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ca.crt")
	got, err := parse(t, "--ca-bundle", path)
	require.NoError(t, err)
	require.Empty(t, got.operator.Quay.ExtraCAs())
	require.NoError(t, os.WriteFile(path, []byte("bundle"), 0o600))
	require.Equal(t, "bundle", string(got.operator.Quay.ExtraCAs()))
}

func TestEveryCABundleIsTrusted(t *testing.T) {
	dir := t.TempDir()
	var args []string
	for _, name := range []string{"own", "absent", "injected"} {
		args = append(args, "--ca-bundle="+filepath.Join(dir, name))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "own"), []byte("no newline at the end"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "injected"), []byte("second"), 0o600))
	got, err := parse(t, args...)
	require.NoError(t, err)
	require.Equal(t, "no newline at the end\nsecond", string(got.operator.Quay.ExtraCAs()))
}

func TestAVariableSetsWhatItsFlagSetsAndAnEmptyOneNothing(t *testing.T) {
	defaults, err := parse(t)
	require.NoError(t, err)
	for variable, arg := range map[string]string{
		"OWNER_ID": "--owner-id=prod-eu", "RESYNC_PERIOD": "--resync-period=2m", "FULL_READ_PERIOD": "--full-read-period=0",
		"QUAY_CONCURRENCY": "--quay-concurrency=3", "QUAY_QPS": "--quay-qps=0.5", "QUAY_MEMORY_MIB": "--quay-memory-mib=32",
	} {
		t.Run(variable, func(t *testing.T) {
			want, err := parse(t, arg)
			require.NoError(t, err)
			_, value, _ := strings.Cut(arg, "=")
			for text, want := range map[string]settings{value: want, " " + value + "\n": want, "": defaults} {
				t.Setenv(variable, text)
				got, err := parse(t)
				require.NoError(t, err)
				require.Equal(t, want, got, "%q", text)
			}
		})
	}
}

func TestABadVariableIsRefusedByNameUnlessAFlagOverridesIt(t *testing.T) {
	t.Setenv("RESYNC_PERIOD", "soon")
	_, err := parse(t)
	require.EqualError(t, err, `RESYNC_PERIOD="soon" is not valid; write it like the default, 5m0s, or remove it`)
	got, err := parse(t, "--resync-period=1m")
	require.NoError(t, err)
	require.Equal(t, time.Minute, got.operator.ResyncPeriod)
}
