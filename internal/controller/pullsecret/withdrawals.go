package pullsecret

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/conclusionxforce/quay-config-operator/internal/tenancy"
)

// handover passes withdrawals to the organization's reconcile, which alone writes the status that schedules a rotation.
// A QuayPullSecret keeps its deliveredRobot until the answer has come, so a restart forgets none.
type handover struct {
	mu sync.Mutex
	// pending goes by organization, and then by QuayPullSecret.
	pending map[types.NamespacedName]map[types.NamespacedName]tenancy.Withdrawal
	// scheduled holds the time of the rotation, by QuayPullSecret, until that is next reconciled.
	scheduled sync.Map
}

func (h *handover) add(org, name types.NamespacedName, withdrawal tenancy.Withdrawal) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, answered := h.scheduled.Load(name); answered {
		return // It came during this reconcile, and the next one takes it.
	}
	if h.pending[org] == nil {
		h.pending[org] = map[types.NamespacedName]tenancy.Withdrawal{}
	}
	h.pending[org][name] = withdrawal
}

// takeAnswer returns the zero time if there is none.
func (h *handover) takeAnswer(name types.NamespacedName) time.Time {
	stored, _ := h.scheduled.LoadAndDelete(name)
	rotateAt, _ := stored.(time.Time)
	return rotateAt
}

// Withdrawals returns those that an organization has yet to answer, by QuayPullSecret.
func (r *Reconciler) Withdrawals(org types.NamespacedName) map[types.NamespacedName]tenancy.Withdrawal {
	r.handover.mu.Lock()
	defer r.handover.mu.Unlock()
	return maps.Clone(r.handover.pending[org])
}

// Answer says when the token of a withdrawn copy is rotated. With the zero time, the copy asks again at its next reconcile.
func (r *Reconciler) Answer(org, name types.NamespacedName, rotateAt time.Time) {
	r.handover.mu.Lock()
	defer r.handover.mu.Unlock()
	if delete(r.handover.pending[org], name); len(r.handover.pending[org]) == 0 {
		delete(r.handover.pending, org)
	}
	if !rotateAt.IsZero() {
		r.handover.scheduled.Store(name, rotateAt)
		r.waker.Wake(name)
	}
}
