package status

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ReasonMoved is that of the Event for an organization that an assignment has taken from another namespace.
const ReasonMoved = "Moved"

// Moved returns that Event, with the robots whose tokens were replaced.
func Moved(from types.NamespacedName, rotated []string) Event {
	note := fmt.Sprintf("Took the organization from QuayOrganization %s", from)
	if len(rotated) > 0 {
		note += ". These robots have new tokens: " + strings.Join(rotated, ", ")
	}
	return Event{corev1.EventTypeNormal, ReasonMoved, Clip(note, maxNoteBytes)}
}
