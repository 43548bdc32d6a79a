package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // for kubeconfigs that kubectl accepts
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/connection"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
	"github.com/conclusionxforce/quay-config-operator/internal/version"
)

var errNoCredentials = errors.New("no credentials for Quay: set QUAY_HOST and QUAY_TOKEN (or QUAY_USERNAME and QUAY_PASSWORD), or name a --secret or --connection")

// source is how a command reaches Quay and the cluster. Both are reached for reading only.
type source struct {
	secret, connection string
	concurrency        int
	qps                float64

	getenv     func(string) string
	progress   *progress
	kubeconfig clientcmd.ClientConfig
	cluster    func() (client.Reader, error)
	pool       func() *connection.Pool
}

func addSourceFlags(command *cobra.Command, process Process) *source {
	s := &source{getenv: process.Getenv, progress: newProgress(process.Stderr)}
	s.cluster, s.pool = sync.OnceValues(s.newClusterReader), sync.OnceValue(s.newPool)

	flags := command.Flags()
	flags.StringVar(&s.secret, "secret", "", "Take Quay's credentials from this Secret in the cluster")
	flags.StringVar(&s.connection, "connection", "", "Take Quay's credentials from this QuayConnection's Secret")
	command.MarkFlagsMutuallyExclusive("secret", "connection")
	flags.IntVar(&s.concurrency, "quay-concurrency", connection.DefaultConcurrency, "The most requests in flight to Quay")
	flags.Float64Var(&s.qps, "quay-qps", 0, "The most requests a second to Quay; 0 is no limit")

	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	rules.MigrationRules = nil
	flags.StringVar(&rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// Anybody would take these two for Quay's, and send its password to the cluster.
	names.AuthOverrideFlags.Username.LongName, names.AuthOverrideFlags.Password.LongName = "", ""
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	if flags.Lookup(clientcmd.FlagAuthInfoName) != nil {
		names.ContextOverrideFlags.AuthInfoName.LongName = "kubeconfig-user"
	}
	clientcmd.BindOverrideFlags(overrides, flags, names)
	s.kubeconfig = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	return s
}

func (s *source) newPool() *connection.Pool {
	return connection.NewPool(connection.Options{
		ReadOnly: true, KeepOrganizations: true, Concurrency: s.concurrency, QPS: s.qps, TTL: time.Hour, UserAgent: "kubectl-quay/" + version.Version,
		ObserveRequest: func(string, string, int, time.Duration) { s.progress.add(0, 0, 1) },
	})
}

// hasCluster reports whether a cluster is configured, reachable or not.
func (s *source) hasCluster() bool {
	_, err := s.kubeconfig.ClientConfig()
	return !clientcmd.IsEmptyConfig(err)
}

func (s *source) newClusterReader() (client.Reader, error) {
	config, err := s.kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Timeout = 30 * time.Second
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), rbacv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// namespace is that of --namespace or of the current context.
func (s *source) namespace() (string, error) {
	namespace, _, err := s.kubeconfig.Namespace()
	if clientcmd.IsEmptyConfig(err) {
		return corev1.NamespaceDefault, nil
	}
	return namespace, err
}

// given reports whether the flags or the environment name credentials.
func (s *source) given() bool { return s.secret != "" || s.connection != "" || s.inEnvironment() }

func (s *source) inEnvironment() bool {
	return s.getenv("QUAY_HOST")+s.getenv("QUAY_TOKEN")+s.getenv("QUAY_USERNAME") != ""
}

// advice replaces the operator's own, which speaks of retries and of a Secret.
func (s *source) advice() map[problem.Advice]problem.Advice {
	if s.secret != "" || s.connection != "" || !s.inEnvironment() {
		return map[problem.Advice]problem.Advice{problem.CheckHost: "check quayHost and the registry"}
	}
	return map[problem.Advice]problem.Advice{
		problem.CheckHost:  "check QUAY_HOST and the registry",
		problem.TrustCA:    "name its CA's file in QUAY_CA_FILE, or set QUAY_VALIDATE_CERTS to false",
		problem.RenewToken: "use a live token with the scopes org:admin, repo:admin and user:admin, or a user and password",
	}
}

func (s *source) connect(ctx context.Context) (*connection.Connection, error) {
	credentials, err := s.credentials(ctx, nil)
	if err != nil {
		return nil, err
	}
	return s.pool().Get(credentials)
}

// credentials uses the flags or the environment; failing those, the reference in org, which may be nil.
func (s *source) credentials(ctx context.Context, org *v1alpha1.QuayOrganization) (connection.Credentials, error) {
	switch {
	case s.secret != "":
		namespace, err := s.namespace()
		if err != nil {
			return connection.Credentials{}, err
		}
		return s.fromSecret(ctx, client.ObjectKey{Namespace: namespace, Name: s.secret})
	case s.connection != "":
		return s.fromConnection(ctx, s.connection)
	case s.inEnvironment():
		return s.fromEnvironment()
	case org == nil:
		return connection.Credentials{}, errNoCredentials
	case org.Spec.ConnectionRef != nil:
		return s.fromConnection(ctx, org.Spec.ConnectionRef.Name)
	case org.Spec.QuaySecret != nil:
		return s.fromSecret(ctx, client.ObjectKey{Namespace: org.Namespace, Name: org.Spec.QuaySecret.Name})
	default:
		return connection.Credentials{}, errNoCredentials
	}
}

func (s *source) fromEnvironment() (connection.Credentials, error) {
	if s.getenv("QUAY_HOST") == "" {
		return connection.Credentials{}, errors.New("QUAY_HOST is missing beside QUAY_TOKEN or QUAY_USERNAME: set it, or unset those to take the credentials from the cluster")
	}
	names := connection.Names{Host: "QUAY_HOST", Token: "QUAY_TOKEN", User: "QUAY_USERNAME", Password: "QUAY_PASSWORD", ValidateCerts: "QUAY_VALIDATE_CERTS", CA: "QUAY_CA_FILE"}
	data := map[string][]byte{}
	for _, variable := range []string{names.Host, names.Token, names.User, names.Password, names.ValidateCerts} {
		data[variable] = []byte(s.getenv(variable))
	}
	if file := s.getenv(names.CA); file != "" {
		var err error
		if data[names.CA], err = os.ReadFile(file); err != nil {
			return connection.Credentials{}, fmt.Errorf("%s: %w", names.CA, err)
		}
	}
	return names.Parse(data)
}

func (s *source) fromConnection(ctx context.Context, name string) (connection.Credentials, error) {
	var found v1alpha1.QuayConnection
	if err := s.get(ctx, client.ObjectKey{Name: name}, &found); err != nil {
		return connection.Credentials{}, fmt.Errorf("QuayConnection %s: %w", name, err)
	}
	return s.fromSecret(ctx, client.ObjectKey{Namespace: found.Spec.SecretRef.Namespace, Name: found.Spec.SecretRef.Name})
}

func (s *source) fromSecret(ctx context.Context, key client.ObjectKey) (credentials connection.Credentials, err error) {
	var secret corev1.Secret
	if err = s.get(ctx, key, &secret); err == nil {
		credentials, err = connection.ParseSecret(secret.Data)
	}
	if err != nil {
		return credentials, fmt.Errorf("credentials from Secret %s: %w", key, err)
	}
	return credentials, nil
}

func (s *source) get(ctx context.Context, key client.ObjectKey, into client.Object) error {
	cluster, err := s.cluster()
	if err != nil {
		return err
	}
	return cluster.Get(ctx, key, into)
}
