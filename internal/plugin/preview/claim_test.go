package preview_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/internal/plugin/preview"
)

func TestThePlanTellsAnOwnerFromANamesake(t *testing.T) {
	const exists = "error: " + api.ReasonAlreadyExists
	for name, c := range map[string]struct {
		spec, connection string
		// uids are those of the namespaces that can be read.
		uids    map[string]types.UID
		refused bool
	}{
		"the same namespace":       {uids: map[string]types.UID{"kube-system": "c1", "shop": "n1"}},
		"a later namespace":        {uids: map[string]types.UID{"shop": "n2"}, refused: true},
		"a later one's reference":  {spec: "mode: Reference", connection: "allow: [Reference]", uids: map[string]types.UID{"shop": "n2"}, refused: true},
		"a rebuilt cluster":        {uids: map[string]types.UID{"kube-system": "c2", "shop": "n2"}, refused: true},
		"with Adoption":            {connection: "allow: [Adoption]", uids: map[string]types.UID{"kube-system": "c2", "shop": "n2"}},
		"UIDs that cannot be read": {},
	} {
		t.Run(name, func(t *testing.T) {
			w := applied(t, nil)
			marker := ownership.Marker{Owner: ownerID + "/shop/acme", ClusterUID: "c1", NamespaceUID: "n1"}
			require.NoError(t, w.conn.Client.CreateOrganization(t.Context(), "acme", ""))
			require.NoError(t, w.conn.Client.PutTeam(t.Context(), "acme", api.MarkerTeam, "member", new(marker.String())))
			for namespace, uid := range c.uids {
				w.cluster.WithObjects(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, UID: uid}})
			}

			lines := w.linesOf(preview.Request{Resources: connected(c.spec, c.connection), Cluster: w.cluster.Build()})

			if c.refused {
				assert.Contains(t, lines, exists)
			} else {
				assert.Empty(t, lines)
			}
		})
	}
}
