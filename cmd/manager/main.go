// Command manager is the Quay Configuration Operator.
package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/cluster"
	"github.com/conclusionxforce/quay-config-operator/internal/controller"
	"github.com/conclusionxforce/quay-config-operator/internal/controller/watch"
	"github.com/conclusionxforce/quay-config-operator/internal/schema"
	"github.com/conclusionxforce/quay-config-operator/internal/version"
)

func main() {
	var s settings
	var logging zap.Options
	s.bind(flag.CommandLine)
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	if s.showVersion {
		fmt.Println(cluster.Name, version.Version)
		return
	}
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))
	klog.SetLogger(ctrl.Log)
	if err := run(ctrl.SetupSignalHandler(), &s); err != nil {
		fmt.Fprintln(os.Stderr, cluster.Name+":", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s *settings) error {
	if err := s.complete(flag.CommandLine); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster (see --kubeconfig): %w", err)
	}
	mgr, err := newManager(config, s, &lease{})
	if err != nil {
		return err
	}
	system := &corev1.Namespace{}
	if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, system); err != nil {
		return fmt.Errorf("reading the cluster's UID: %w", err)
	}
	s.operator.Cluster.UID = string(system.UID)
	s.operator.Cluster.OwnerID = cmp.Or(s.operator.Cluster.OwnerID, s.operator.Cluster.UID)
	operator := controller.New(mgr.GetClient(), mgr.GetAPIReader(), s.operator)
	if err := operator.Register(ctx, mgr); err != nil {
		return fmt.Errorf("watching the cluster (are all six CRDs installed?): %w", err)
	}
	if err := errors.Join(metrics.Registry.Register(operator.Metrics), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", cacheSynced(mgr))); err != nil {
		return err
	}
	ctrl.Log.Info("Starting", "version", version.Version, "ownerID", s.operator.Cluster.OwnerID, "resyncPeriod", s.operator.ResyncPeriod.String())
	// The CRD's rules compile and the CAs load while the cache fills, so that the first change does not wait for that.
	go x509.SystemCertPool() //nolint:errcheck // The first request reports a failure.
	go schema.Check(&api.QuayOrganization{})
	return mgr.Start(ctx)
}

// newManager puts all requests to Kubernetes and Quay under the lease, except the elector's own.
func newManager(config *rest.Config, s *settings, held *lease) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), eventsv1.AddToScheme(scheme), rbacv1.AddToScheme(scheme), api.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metricsServer, err := metricsOptions(s)
	if err != nil {
		return nil, err
	}
	guarded := rest.CopyConfig(config)
	guarded.Wrap(held.guard)
	s.operator.Quay.WrapTransport = held.guard
	options := held.electionOptions(s.leaderElect)
	options.Scheme, options.Cache, options.Client = scheme, watch.CacheOptions(scheme), client.Options{FieldOwner: cluster.Name}
	options.Client.Cache = &client.CacheOptions{Unstructured: true} // For Groups.
	options.Metrics, options.HealthProbeBindAddress, options.PprofBindAddress = metricsServer, s.probeAddress, s.pprofAddress
	mgr, err := ctrl.NewManager(guarded, options)
	if err != nil {
		return nil, err
	}
	// The lock comes last, because it announces the leader through the manager.
	held.Interface, err = leaderelection.NewResourceLock(config, mgr, leaderelection.Options{
		LeaderElection: s.leaderElect, LeaderElectionID: cluster.Name, LeaderElectionNamespace: s.leaderElectionNamespace, RenewDeadline: renewDeadline,
	})
	return mgr, err
}

func metricsOptions(s *settings) (metricsserver.Options, error) {
	options := metricsserver.Options{BindAddress: s.metricsAddress, SecureServing: s.metricsSecure}
	if s.metricsSecure {
		options.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	if s.metricsSecure && s.metricsCertDir != "" {
		certificate, err := newMetricsCertificate(s.metricsCertDir)
		if err != nil {
			return options, err
		}
		options.TLSOpts = append(options.TLSOpts, certificate.configure)
	}
	return options, nil
}

func cacheSynced(mgr ctrl.Manager) healthz.Checker {
	return func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return errors.New("the cache is still filling")
		}
		return nil
	}
}
