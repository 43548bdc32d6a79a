package controller_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/ownership"
	"github.com/conclusionxforce/quay-config-operator/quayclient/quaytest"
)

const tenantWithRobot = "connectionRef: {name: central}\nquayRobots: [{name: ci, secret: {name: pull}}]\n"

// replaceNamespace loses the resource and its Secret without a word to Quay, and gives the namespace a new UID.
func (w *world) replaceNamespace() *world {
	delete(w.objects, idOf(w.org()))
	delete(w.objects, idOf(w.secret("pull")))
	fresh := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	delete(w.objects, idOf(fresh))
	w.add(fresh)
	w.restart()
	return w.forgetRequests()
}

func TestANamesakeThroughAConnectionNeedsAdoption(t *testing.T) {
	for name, c := range map[string]struct{ clusterUID, mode string }{
		"in the same cluster":  {clusterUID: "uid-cluster"},
		"as a reference":       {clusterUID: "uid-cluster", mode: "mode: Reference"},
		"in a rebuilt cluster": {clusterUID: "uid-rebuilt"},
	} {
		run(t, name, func(w *world) {
			w.connect("allow: [Reference]")
			token := w.declare(tenantWithRobot).converge().token("ci")
			w.identity.UID = c.clusterUID

			w.replaceNamespace().declare(tenantWithRobot + c.mode).settle().requireReason(api.ReasonAlreadyExists)
			require.Empty(w, w.quay.Requests().Writes())
			require.Nil(w, w.secret("pull"))

			w.connect("allow: [Reference, Adoption]")
			w.converge().requireDelivered("pull", "ci")
			require.Equal(w, token, w.token("ci"))
			if c.mode == "" {
				w.connect("")
				require.Equal(w, api.OwnershipAdopted, w.converge().org().Status.Ownership)
			}
		})
	}
}

func TestAStatusRestoredInARebuiltClusterNeedsNoAdoption(t *testing.T) {
	run(t, "even if the first write of the marker fails", func(w *world) {
		w.connect("")
		backup := w.declare(tenantWithRobot).converge().org()
		w.identity.UID = "uid-rebuilt"
		w.replaceNamespace().add(backup)

		fault := w.quay.Inject(quaytest.Fault{Method: http.MethodPut, Path: orgPath + "/team/" + api.MarkerTeam, Kind: quaytest.FailBefore, Nth: 1})

		w.converge().requireDelivered("pull", "ci")
		require.Equal(w, 1, fault.Hits())
		require.Equal(w, "uid-rebuilt", w.org().Status.ClusterUID)
	})
}

func TestTwoClustersWithOneOwnerIDDoNotFight(t *testing.T) {
	twin := ownership.Marker{Owner: "cluster/shop/acme", Adopted: true, ClusterUID: "uid-twin", NamespaceUID: "uid-theirs"}
	run(t, "the first stands down for good, until it takes over", func(w *world) {
		w.declare("adoptionPolicy: Adopt").converge().byHand(markFor(twin))
		w.settle().requireReason(api.ReasonOwnedElsewhere).requireIdle().restart()
		w.settle().requireReason(api.ReasonOwnedElsewhere)
		require.Equal(w, twin, w.marker())

		w.declare("takeOverFrom: cluster/shop/acme").converge()
		require.Equal(w, w.identity.UID, w.marker().ClusterUID)
	})
	for name, clusterUID := range map[string]string{"nor does it delete": "uid-cluster", "nor with the status of an earlier release": ""} {
		run(t, name, func(w *world) {
			org := w.declare("deletionPolicy: Delete").converge().byHand(markFor(twin)).org()
			org.Status.ClusterUID = clusterUID
			w.put(org)
			w.remove(org)
			require.Nil(w, w.settle().org())
			require.Equal(w, twin, w.marker())
		})
	}
}

func TestAClusterKeepsItsOrganizationsUnderANewOwnerID(t *testing.T) {
	run(t, "with one write, and with its robots", func(w *world) {
		w.connect("")
		w.declare(tenantWithRobot).converge().identity.OwnerID = "prod"
		w.restart()

		w.forgetRequests().settle()
		require.Len(w, w.quay.Requests().Writes(), 1)
		require.Equal(w, "prod/shop/acme", w.marker().Owner)
		require.Equal(w, api.OwnershipCreated, w.org().Status.Ownership)

		w.byHand("POST /organization/acme/robots/ci/regenerate").converge().requireDelivered("pull", "ci")
	})
}
