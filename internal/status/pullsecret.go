package status

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/problem"
)

// ReasonConsentWithdrawn is that of the Event which tells a robot's owner that a copy was taken away.
const ReasonConsentWithdrawn = "ConsentWithdrawn"

// Copy is what one reconcile of a QuayPullSecret found and did.
type Copy struct {
	Problem *problem.Problem
	// Delivered is set if the namespace has been given the token of the robot that it asks for.
	Delivered bool
	// Undecided is set if the Secret stays only because its owner's resources give no answer now.
	Undecided bool
}

// PullSecret returns a QuayPullSecret with its new status.
func PullSecret(stored *api.QuayPullSecret, result Copy) *api.QuayPullSecret {
	next := *stored
	message := fmt.Sprintf("Secret %q holds the token of robot %q", stored.Name, stored.RobotName())
	if result.Undecided {
		message += ", but is not updated: the robot's resource is suspended, in Plan mode, invalid or missing, or the robot's removal waits for approval"
	}
	next.Status = api.QuayPullSecretStatus{Progress: Progress(stored, result.Problem, message)}
	if result.Delivered {
		next.Status.DeliveredRobot = stored.RobotName()
	}
	return &next
}

// NotShared is the same for a robot that does not exist as for one that is not shared.
func NotShared(pullSecret *api.QuayPullSecret) *problem.Problem {
	return problem.Stall(api.ReasonNotAllowed, "spec.robot: QuayOrganization %s shares no robot %q with namespace %q", pullSecret.Organization(), pullSecret.Spec.Robot, pullSecret.Namespace).
		Advise("check the name, or ask the robot's owner to select this namespace in its shareWith")
}

// AwaitsToken is for a QuayPullSecret whose token is not at hand. It passes on the reason that the robot's resource
// shows, and never the message, which is for the owner.
func AwaitsToken(pullSecret *api.QuayPullSecret, org *api.QuayOrganization, holder api.Resource) *problem.Problem {
	waiting := &problem.Problem{
		Reason: api.ReasonTokenPending, Transient: true,
		Cause: fmt.Sprintf("QuayOrganization %s has yet to hand out the token of robot %q", pullSecret.Organization(), pullSecret.RobotName()),
	}
	switch ready := holder.Progress().Condition(api.ConditionReady); {
	case org.Spec.Suspend:
		waiting.Reason, waiting.Transient = api.ReasonSuspended, false
	case org.Spec.Mode == api.ModePlan:
		waiting.Reason, waiting.Transient = api.ReasonChangesPending, false
	case ready.Status == metav1.ConditionFalse && ready.ObservedGeneration == holder.GetGeneration():
		waiting.Reason, waiting.Transient = ready.Reason, holder.Progress().Condition(api.ConditionStalled).Type == ""
	default:
		return waiting
	}
	return waiting.Advise("ask the robot's owner to check the Ready condition of its resource")
}

// ConsentWithdrawn returns the Event for the owner of a robot whose token a namespace may no longer have. rotateAt is zero if no rotation follows.
func ConsentWithdrawn(pullSecret *api.QuayPullSecret, org *api.QuayOrganization, rotateAt time.Time, kept bool) Event {
	advice := "regenerate it in Quay, since the operator does not manage the robot"
	switch {
	case org.IsReference():
		advice = "rotate it in the cluster that owns the organization"
	case kept:
		advice = "the robot has no access now, and gets a new token if it is declared again without this consent"
	case !rotateAt.IsZero():
		advice = "the operator rotates it at " + rotateAt.UTC().Format(time.RFC3339) + ", unless consent returns"
	}
	return Event{corev1.EventTypeWarning, ReasonConsentWithdrawn, Clip(fmt.Sprintf(
		"Robot %q is no longer shared with namespace %q, whose Secret %q is deleted. Whoever read it still knows the token: %s",
		pullSecret.RobotName(), pullSecret.Namespace, pullSecret.Name, advice), maxNoteBytes)}
}
