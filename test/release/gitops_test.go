package release

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/operator-framework/api/crds"
	operators "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

func TestBootstrapFitsOLMsOwnSchemas(t *testing.T) {
	needCluster(t)
	t.Parallel()
	_, err := envtest.InstallCRDs(stack.Cluster.Config, envtest.CRDInstallOptions{
		CRDs: []*apiextensionsv1.CustomResourceDefinition{crds.CatalogSource(), crds.OperatorGroup(), crds.Subscription()},
	})
	require.NoError(t, err)
	apply(t, kustomize(t, "gitops/cluster"), "--dry-run=server", "--validate=strict")
}

func TestSubscriptionsNameTheBundleAndSetTheOwnerID(t *testing.T) {
	t.Parallel()
	bundle := shippedBundle(t)
	catalog := only[operators.CatalogSource](t, kustomize(t, "gitops/olm"), "CatalogSource")
	fleetCatalog, fleetSubscription := fleetObjects(t, "edge-7")
	assert.Equal(t, catalog.Spec, fleetCatalog.Spec)

	for ownerID, subscription := range map[string]*operators.SubscriptionSpec{
		"":                only[operators.Subscription](t, kustomize(t, "gitops/olm"), "Subscription").Spec,
		"example-cluster": only[operators.Subscription](t, kustomize(t, "gitops/cluster"), "Subscription").Spec,
		"edge-7":          fleetSubscription,
	} {
		assert.Equal(t, []corev1.EnvVar{{Name: "OWNER_ID", Value: ownerID}}, subscription.Config.Env)
		assert.Equal(t, bundle.Package, subscription.Package)
		assert.Contains(t, bundle.Channels, subscription.Channel)
		assert.Equal(t, catalog.Namespace+"/"+catalog.Name, subscription.CatalogSourceNamespace+"/"+subscription.CatalogSource)
	}
}

// fleetObjects returns what the ACM policy puts on one cluster.
func fleetObjects(t *testing.T, cluster string) (operators.CatalogSource, *operators.SubscriptionSpec) {
	t.Helper()
	type definition struct {
		Object json.RawMessage `json:"objectDefinition"`
	}
	type policy struct {
		Spec struct {
			Policies     []definition                `json:"policy-templates"`
			Objects      []definition                `json:"object-templates"`
			Subscription *operators.SubscriptionSpec `json:"subscription"`
		} `json:"spec"`
	}
	join := func(definitions []definition) (manifests string) {
		for _, d := range definitions {
			manifests += string(d.Object) + "\n"
		}
		return manifests
	}
	resolved := strings.ReplaceAll(kustomize(t, "gitops/acm"), "{{hub .ManagedClusterName hub}}", cluster)
	policies := join(only[policy](t, resolved, "Policy").Spec.Policies)
	objects := join(only[policy](t, policies, "ConfigurationPolicy").Spec.Objects)
	return only[operators.CatalogSource](t, objects, "CatalogSource"), only[policy](t, policies, "OperatorPolicy").Spec.Subscription
}

func TestApplicationsRetryWithTheNewestCommitAndTakeOverNoOtherFields(t *testing.T) {
	t.Parallel()
	type application struct {
		Spec struct {
			SyncPolicy struct {
				SyncOptions []string `json:"syncOptions"`
				Retry       struct {
					Refresh bool `json:"refresh"`
				} `json:"retry"`
			} `json:"syncPolicy"`
		} `json:"spec"`
	}
	type applicationSet struct {
		Spec struct {
			Template application `json:"template"`
		} `json:"spec"`
	}
	for _, app := range []application{
		only[application](t, kustomize(t, "gitops/argocd"), "Application"),
		only[applicationSet](t, read(t, "config/onboarding/applicationset.yaml"), "ApplicationSet").Spec.Template,
	} {
		assert.True(t, app.Spec.SyncPolicy.Retry.Refresh)
		assert.Subset(t, app.Spec.SyncPolicy.SyncOptions, []string{"ServerSideApply=true", "ClientSideApplyMigration=false"})
	}
}
