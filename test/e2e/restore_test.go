package e2e

import (
	"fmt"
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
		require.NoError(s, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			require.NoError(s, s.cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
			saved := backup.DeepCopyObject().(api.Resource)
			saved.SetUID(object.GetUID())
			saved.SetResourceVersion(object.GetResourceVersion())
			return s.cluster.Client.Status().Update(s.Context(), saved)
		}))
	}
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
