package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// ClusterOptions says what StartCluster installs.
type ClusterOptions struct {
	// Tree has the CRDs and the RBAC to install. It defaults to Checkout; see Upgrade.
	Tree Tree
	// WithoutCRDs leaves the CRDs to the caller; see InstallCRDs.
	WithoutCRDs bool
	// WithoutRBAC leaves the operator's namespace, service account and roles to the caller.
	WithoutRBAC bool
}

// Cluster is a Kubernetes cluster. That of StartCluster is etcd, kube-apiserver and kube-controller-manager: it has no nodes, so no pod runs.
type Cluster struct {
	// Client and Config are a cluster administrator's. The client has no cache.
	Client client.WithWatch
	Config *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// Dir holds the cluster's files and logs until Stop.
	Dir string

	assets      string
	env         *envtest.Environment
	leash       *leash
	controllers *process

	mu            sync.Mutex // guards managerBinary and the signing of user certificates
	managerBinary string
}

var silenceLibraryLog = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// StartCluster starts a control plane from the programs in KUBEBUILDER_ASSETS, and
// installs the CRDs and the RBAC that the operator ships with.
func StartCluster(ctx context.Context, options ClusterOptions) (*Cluster, error) {
	silenceLibraryLog()
	assets, err := findAssets()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "quay-operator-rig-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, assets: assets}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// CurrentCluster connects to the cluster of the current context, with the kubectl on the path. Stop leaves that cluster running.
func CurrentCluster(ctx context.Context) (_ *Cluster, err error) {
	silenceLibraryLog()
	c := &Cluster{Kubeconfig: os.Getenv("KUBECONFIG")}
	if c.Dir, err = os.MkdirTemp("", "quay-operator-rig-"); err != nil {
		return nil, err
	}
	if err := c.pinContext(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// pinContext works from a copy of the context, so that a switch to another one during the run does not lead there.
func (c *Cluster) pinContext(ctx context.Context) error {
	kubeconfig, err := c.Kubectl(ctx, "config", "view", "--minify", "--flatten")
	if err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "kubeconfig")
	if err := os.WriteFile(c.Kubeconfig, []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	return c.connect()
}

func findAssets() (string, error) {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	if assets == "" {
		return "", errors.New(`KUBEBUILDER_ASSETS is not set: go through make, or first run: eval "$(make -s env)"`)
	}
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"} {
		if _, err := exec.LookPath(filepath.Join(assets, program)); err != nil {
			return "", fmt.Errorf("KUBEBUILDER_ASSETS has no %s; add it, or unset the variable so that make provides a control plane: %w", program, err)
		}
	}
	return assets, nil
}

func (c *Cluster) start(ctx context.Context, options ClusterOptions) (err error) {
	if c.leash, err = newLeash(c.Dir); err != nil {
		return err
	}
	if err := c.startAPIServer(); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	if c.Kubeconfig, err = c.writeKubeconfig(c.Config); err != nil {
		return err
	}
	tree := cmp.Or(options.Tree, Checkout())
	// The garbage collector looks for new kinds only every 30 seconds, so the CRDs come before it.
	if !options.WithoutCRDs {
		if err := c.installCRDs(tree); err != nil {
			return err
		}
	}
	if !options.WithoutRBAC {
		if err := c.installRBAC(ctx, tree); err != nil {
			return err
		}
	}
	return c.startControllers(ctx)
}

func (c *Cluster) startAPIServer() error {
	logPath := filepath.Join(c.Dir, "control-plane.log")
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	// envtest would choose ports that a connection can take, and keep them for all its tries.
	var addresses [3]string
	for i := range addresses {
		if addresses[i], err = FreeAddress(); err != nil {
			return err
		}
	}
	etcd := &envtest.Etcd{URL: &url.URL{Scheme: "http", Host: addresses[0]}, DataDir: filepath.Join(c.Dir, "etcd"), Out: log, Err: log}
	if etcd.Path, err = c.leash.tie(filepath.Join(c.assets, "etcd")); err != nil {
		return err
	}
	etcd.Configure().Set("unsafe-no-fsync", "true").Set("listen-peer-urls", "http://"+addresses[1])

	apiServer := &envtest.APIServer{CertDir: c.Dir, Out: log, Err: log}
	if apiServer.Address, apiServer.Port, err = net.SplitHostPort(addresses[2]); err != nil {
		return err
	}
	if apiServer.Path, err = c.leash.tie(filepath.Join(c.assets, "kube-apiserver")); err != nil {
		return err
	}
	apiServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// OpenShift has this plugin on: owner references need rights of their own there.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("audit-policy-file", Path("test", "rig", "audit-policy.yaml")).
		Set("audit-log-path", c.auditLogPath()).
		Set("audit-log-maxsize", "10000")

	c.env = &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer},
		UseExistingCluster:       new(false), // whatever USE_EXISTING_CLUSTER says
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  stopTimeout,
	}
	if c.Config, err = c.env.Start(); err != nil {
		return fmt.Errorf("%w\n%s", err, logTail(logPath))
	}
	return nil
}

func (c *Cluster) connect() (err error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	return err
}

func (c *Cluster) startControllers(ctx context.Context) (err error) {
	logPath := filepath.Join(c.Dir, "kube-controller-manager.log")
	c.controllers, err = c.leash.start(filepath.Join(c.assets, "kube-controller-manager"), []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=garbagecollector,namespace,serviceaccount,clusterrole-aggregation",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}, nil, logPath)
	if err != nil {
		return err
	}
	err = c.controllers.await(ctx, func(ctx context.Context) error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
	if err != nil {
		return fmt.Errorf("starting kube-controller-manager: %w\n%s", err, logTail(logPath))
	}
	return nil
}

// Stop ends the control plane and any manager that still runs, and removes Dir.
func (c *Cluster) Stop() error {
	var errs []error
	if c.controllers != nil {
		c.controllers.kill()
	}
	if c.leash != nil {
		// Nothing here is worth a graceful end, which takes kube-apiserver up to a minute.
		errs = append(errs, c.leash.release())
	}
	if c.env != nil && c.Config != nil {
		_ = c.env.Stop() // only waits: its signal may find the process already gone
	}
	return errors.Join(append(errs, os.RemoveAll(c.Dir))...)
}
