package tenancy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
	"github.com/conclusionxforce/quay-config-operator/internal/snapshot"
)

// Answer is what a robot's owner says to a QuayPullSecret.
type Answer int

const (
	// Refused takes the copy away.
	Refused Answer = iota
	// Undecided hands out nothing, and leaves a copy as it is.
	Undecided
	// Granted lets the namespace have the token that the holder offers.
	Granted
)

// Consent is the answer to one QuayPullSecret. It depends only on what Kubernetes holds, so it can be withdrawn while Quay is down.
type Consent struct {
	Answer Answer
	// Holder is the resource that declares the robot. If the inventory lists the robot and none does, it is the organization.
	// It is nil for a robot that is not managed, or does not exist.
	Holder api.Resource
	// Declared is set if the holder declares the robot.
	Declared bool
}

// ConsentTo answers a QuayPullSecret.
func ConsentTo(s *snapshot.Snapshot, pullSecret *api.QuayPullSecret) Consent {
	org := s.Organization
	if org == nil {
		// It was orphaned, or is about to come back from a backup. One that is deleted in Quay takes its copies away before it goes.
		return Consent{Answer: Undecided}
	}
	consent := consentOfSpecs(s, pullSecret)
	if consent.Answer == Refused && (org.Spec.Suspend || org.Spec.Mode == api.ModePlan || org.Spec.Malformed != "") {
		consent.Answer = Undecided
	}
	return consent
}

func consentOfSpecs(s *snapshot.Snapshot, pullSecret *api.QuayPullSecret) Consent {
	org, robot := s.Organization, pullSecret.RobotName()
	if asked := pullSecret.Spec.Robot; api.IsRobot(asked) && asked != api.RobotUsername(org.OrganizationName(), robot) {
		return Consent{Answer: Refused}
	}
	claims := claimsTo(s, robot)
	if org.IsReference() && len(claims) > 0 && claims[0].source == "" {
		// A reference goes by its own list, whatever its inventory says from its time as an owner.
		return claims[0].consent(s, pullSecret.Namespace)
	}
	if record, held := s.Inventory.Items[item.Robot(robot)]; held {
		// Only the inventory shows whose claim has passed all the rules.
		at := slices.IndexFunc(claims, func(c claim) bool { return c.source == record.Source })
		switch {
		case s.Inventory.GivenUp(robot):
			return Consent{Answer: Refused, Holder: org}
		case at < 0:
			// Its removal is yet to be made or approved, it is moving to another resource, or its own is yet to be restored.
			return Consent{Answer: Undecided, Holder: org}
		default:
			return claims[at].consent(s, pullSecret.Namespace)
		}
	}
	if org.IsReference() {
		return consentOfIgnored(s, claims, pullSecret.Namespace)
	}
	for _, c := range claims {
		// The organization's own list wins over any attachment.
		if consent := c.consent(s, pullSecret.Namespace); c.source == "" || consent.Answer == Granted && s.MayAttach(c.resource.GetNamespace()) {
			return consent
		}
	}
	for _, c := range claims {
		// A status that was lost no longer shows who holds the robot, and that must not keep a withdrawal from working.
		if consent := c.consent(s, pullSecret.Namespace); consent.Answer == Refused && c.hasHeld(s) {
			return consent
		}
	}
	// Nobody manages the robot, so the copy stays for as long as Quay has it. Only an Offer can tell.
	return Consent{Answer: Undecided}
}

// consentOfIgnored is for the attachments of a reference, which hand out nothing. One that has held its robot
// keeps the copies that it still consents to, just as it keeps its own Secret.
func consentOfIgnored(s *snapshot.Snapshot, claims []claim, namespace string) Consent {
	for _, c := range claims {
		if c.hasHeld(s) && c.answer(s, namespace) != Refused {
			return Consent{Answer: Undecided, Holder: c.resource, Declared: true}
		}
	}
	// The robot's token lives on.
	return Consent{Answer: Refused, Holder: s.Organization}
}

// claim is one resource's declaration of a robot.
type claim struct {
	resource api.Resource
	// source is as in the inventory: empty for the organization.
	source    string
	shareWith *metav1.LabelSelector
}

// claimsTo returns the organization's claim first, then the attachments' in order of name.
func claimsTo(s *snapshot.Snapshot, robot string) (claims []claim) {
	for _, listed := range s.Organization.Spec.QuayRobots {
		if api.ShortRobotName(listed.Name) == robot && !listed.Expired(s.Time) {
			claims = append(claims, claim{s.Organization, "", listed.ShareWith})
		}
	}
	for _, attachment := range s.Attachments {
		_, name := attachment.Item()
		if attached, is := attachment.(*api.QuayRobot); is && name == robot && !attached.Spec.Expired(s.Time) {
			claims = append(claims, claim{attachment, client.ObjectKeyFromObject(attachment).String(), attached.Spec.ShareWith})
		}
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return strings.Compare(a.source, b.source) })
	return claims
}

// hasHeld reports whether an attachment has held the robot, as its finalizer shows, and may still attach.
func (c claim) hasHeld(s *snapshot.Snapshot) bool {
	return slices.Contains(c.resource.GetFinalizers(), api.Finalizer) && s.MayAttach(c.resource.GetNamespace())
}

func (c claim) consent(s *snapshot.Snapshot, namespace string) Consent {
	return Consent{Answer: c.answer(s, namespace), Holder: c.resource, Declared: true}
}

func (c claim) answer(s *snapshot.Snapshot, namespace string) Answer {
	_, invalid := metav1.LabelSelectorAsSelector(c.shareWith)
	switch {
	case namespace == c.resource.GetNamespace(), s.Selects(c.shareWith, namespace):
		return Granted
	case invalid != nil:
		// A typo selects nobody, and was not meant to.
		return Undecided
	default:
		return Refused
	}
}
