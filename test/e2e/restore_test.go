package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
)

// restore creates a resource from a copy, as Velero does: first the object, and then, if asked, its status.
func (s *space) restore(backup api.Resource, withStatus bool) {
	s.Helper()
	object := backup.DeepCopyObject().(api.Resource)
	object.SetUID("")
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.SetFinalizers(nil)
	require.NoError(s, s.cluster.Client.Create(s.Context(), object))
	if withStatus {
		s.restoreStatus(backup)
	}
}

func (s *space) restoreStatus(backup api.Resource) {
	s.Helper()
	require.NoError(s, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, saved := backup.DeepCopyObject().(api.Resource), backup.DeepCopyObject().(api.Resource)
		require.NoError(s, s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
		saved.SetUID(object.GetUID())
		saved.SetResourceVersion(object.GetResourceVersion())
		return s.cluster.Client.Status().Update(s.Context(), saved)
	}))
}

func TestRestoringAnOrganizationBeforeItsAttachmentsLosesNothing(t *testing.T) {
	for _, withStatus := range []bool{false, true} {
		t.Run(fmt.Sprint("with status: ", withStatus), func(t *testing.T) {
			s := newSpace(t)
			guest := s.customer()
			s.converge(guestsAllowed + `unmanagedAccess: Remove, deletionPolicy: Orphan`)
			attachments := []api.Resource{
				settle(guest, guest.quayRobot("ci"), s.ref()+`secret: {name: pull}`, api.ReasonConverged),
				settle(s, s.quayTeam("devs"), s.ref()+`members: [alice]`, api.ReasonConverged),
				settle(s, s.quayRepository("web"), s.ref()+`perms: [{name: devs, type: team}, {name: ci, type: robot}]`, api.ReasonConverged),
			}
			backup, login := await(s, s.org(), api.ReasonConverged), guest.deliveredLogin("pull")
			s.remove(s.org())
			for _, attachment := range attachments {
				s.remove(attachment.DeepCopyObject().(api.Resource))
			}
			guest.remove(named(guest, "pull", &corev1.Secret{}))

			s.requireNoWrite(func() {
				s.restore(backup, withStatus)
				s.resync(api.ReasonConverged)
				s.resync(api.ReasonConverged)
				for _, attachment := range attachments {
					s.restore(attachment, withStatus)
					s.resync(api.ReasonConverged)
				}
				if !withStatus {
					// Only the status showed that the robot belongs to the other namespace.
					await(guest, guest.quayRobot("ci"), api.ReasonNotAllowed)
					s.patch(s.org(), `{"spec": {"allowAttachments": {"adoptionPolicy": "Adopt"}}}`)
				}
				s.awaitAll(attachments, api.ReasonConverged)
			})

			assert.Equal(t, login, guest.deliveredLogin("pull"))
			assert.Equal(t, []string{"alice"}, s.members("devs"))
			assert.Equal(t, backup.Status.Inventory, await(s, s.org(), api.ReasonConverged).Status.Inventory)
		})
	}
}

func TestAStatusThatIsRestoredDuringTheFirstReconcileHolds(t *testing.T) {
	s := newSpace(t)
	const rest = `deletionPolicy: Orphan, quayRepositories: [{name: web, visibility: private}]`
	s.converge(`quayRobots: [{name: old}], quayApplications: [{name: portal}], ` + rest)
	s.declare(rest)
	backup := await(s, s.org(), api.ReasonApprovalRequired)
	require.Len(t, backup.Status.KeptRobots, 1)
	s.remove(s.org())

	// The reconcile has read the resource by its first request to Quay.
	reading, restored := make(chan struct{}, 1), make(chan struct{})
	s.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, quay http.Handler) {
		select {
		case reading <- struct{}{}:
		case <-restored:
		}
		select {
		case <-restored:
		case <-r.Context().Done():
		}
		quay.ServeHTTP(w, r)
	})
	s.requireNoWrite(func() {
		s.restore(backup, false)
		<-reading
		s.restoreStatus(backup)
		close(restored)
		s.eventually(func(c *assert.CollectT) {
			now := s.org()
			require.NoError(c, s.cluster.Client.Get(t.Context(), s.key(s.name), now))
			require.EqualValues(c, now.UID, now.Status.ResourceUID)
		})
	})

	now := await(s, s.org(), api.ReasonApprovalRequired).Status
	assert.Equal(t, backup.Status.KeptRobots, now.KeptRobots)
	assert.Equal(t, backup.Status.PendingChanges, now.PendingChanges)
	var refused int
	for _, request := range got(s.cluster.OperatorRequests())(s) {
		if request.Namespace == s.name && request.Subresource == "status" && request.Status == http.StatusUnprocessableEntity {
			refused++
		}
	}
	assert.Equal(t, 1, refused, "any other write of the status takes one request")
}
