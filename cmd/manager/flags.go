package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/conclusionxforce/quay-config-operator/internal/budget"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
	"github.com/conclusionxforce/quay-config-operator/internal/version"
)

type settings struct {
	operator controller.Options

	leaderElect             bool
	leaderElectionNamespace string
	probeAddress            string
	pprofAddress            string
	metricsAddress          string
	metricsSecure           bool
	metricsCertDir          string
	caBundles               []string
	quayMemoryMiB           int64
	showVersion             bool
}

func (s *settings) bind(flags *flag.FlagSet) {
	flags.DurationVar(&s.operator.ResyncPeriod, "resync-period", 5*time.Minute, "The time between two comparisons of an organization with Quay.")
	flags.DurationVar(&s.operator.FullReadPeriod, "full-read-period", time.Hour, "The longest time between two full reads of an organization whose log shows no change; 0 reads in full at each resync.")
	flags.StringVar(&s.operator.Cluster.OwnerID, "owner-id", "", "This cluster's name in ownership markers. The default is the UID of the namespace kube-system.")
	flags.DurationVar(&s.operator.OrphanAfter, "orphan-after", 5*time.Minute, "How long a deletion that cannot finish may hold up a namespace that is being deleted.")
	flags.IntVar(&s.operator.Quay.Concurrency, "quay-concurrency", connection.DefaultConcurrency, "The most requests in flight to one Quay.")
	flags.Float64Var(&s.operator.Quay.QPS, "quay-qps", 0, "The most requests a second to one Quay; 0 is no limit.")
	flags.Int64Var(&s.quayMemoryMiB, "quay-memory-mib", budget.DefaultSize/budget.MiB, "The memory for replies from all Quays together. One organization may take half.")
	flags.Func("ca-bundle", "A `string` that names a PEM file of CAs to trust besides the system's. The file may be absent, and may change. The flag may be repeated.", func(path string) error {
		s.caBundles = append(s.caBundles, path)
		return nil
	})
	flags.BoolVar(&s.leaderElect, "leader-elect", false, "Work only while holding a Lease, so that replicas can stand by.")
	flags.StringVar(&s.leaderElectionNamespace, "leader-election-namespace", "", "The namespace of the Lease. The default is the pod's.")
	flags.StringVar(&s.probeAddress, "health-probe-bind-address", ":8081", "Where to serve /healthz and /readyz; 0 turns them off.")
	flags.StringVar(&s.metricsAddress, "metrics-bind-address", "0", "Where to serve /metrics; 0 turns it off.")
	flags.BoolVar(&s.metricsSecure, "metrics-secure", true, "Serve metrics over HTTPS, and only to callers that RBAC allows.")
	flags.StringVar(&s.metricsCertDir, "metrics-cert-dir", "", "A directory with tls.crt and tls.key for the metrics. Until they appear, the certificate is self-signed.")
	flags.StringVar(&s.pprofAddress, "pprof-bind-address", "0", "Where to serve Go's profiles, with no authentication; 0 turns them off.")
	flags.BoolVar(&s.showVersion, "version", false, "Print the version and exit.")
}

// settingFlags are the flags that also have an environment variable, since an OLM Subscription can set those, but not arguments.
var settingFlags = []string{"owner-id", "resync-period", "full-read-period", "quay-concurrency", "quay-qps", "quay-memory-mib"}

// readEnvironment gives each setting without a flag its variable's value. One that is absent or empty keeps its default.
func readEnvironment(flags *flag.FlagSet) error {
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for _, name := range settingFlags {
		variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" && !given[name] && flags.Set(name, value) != nil {
			return fmt.Errorf("%s=%q is not valid; write it like the default, %s, or remove it", variable, value, flags.Lookup(name).DefValue)
		}
	}
	return nil
}

var ownerIDShape = regexp.MustCompile(`^[-._:@/a-zA-Z0-9]{0,253}$`)

// complete adds the environment to the parsed flags, checks them and the arguments left over, and fills in what follows from them.
func (s *settings) complete(flags *flag.FlagSet) error {
	if err := readEnvironment(flags); err != nil {
		return err
	}
	args, quay := flags.Args(), &s.operator.Quay
	s.operator.Cluster.OwnerID = strings.TrimSpace(s.operator.Cluster.OwnerID)
	switch {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q, after which no flag is read; give a switch its value as in --leader-elect=true", args[0])
	case !ownerIDShape.MatchString(s.operator.Cluster.OwnerID):
		return fmt.Errorf(`--owner-id %q must be at most 253 letters, digits and "-._:@/"`, s.operator.Cluster.OwnerID)
	case s.operator.ResyncPeriod < time.Second:
		return errors.New("--resync-period must be 1s or more")
	case s.operator.FullReadPeriod < 0:
		return errors.New("--full-read-period must not be negative; 0 reads in full at each resync")
	case s.operator.OrphanAfter < 0:
		return errors.New("--orphan-after must not be negative")
	case quay.Concurrency < 1:
		return errors.New("--quay-concurrency must be 1 or more")
	case quay.QPS < 0, math.IsNaN(quay.QPS):
		return errors.New("--quay-qps must be 0 or more")
	case s.quayMemoryMiB < 16, s.quayMemoryMiB > 1<<20:
		return errors.New("--quay-memory-mib must be from 16 to 1048576")
	}
	s.operator.Budget = budget.New(s.quayMemoryMiB * budget.MiB).TuneCollector()
	quay.UserAgent = cluster.Name + "/" + version.Version
	if len(s.caBundles) > 0 {
		quay.ExtraCAs = readCABundles(s.caBundles)
	}
	return nil
}
