package status

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// referred reports whether Quay was read in Reference mode. A claim and an inventory from earlier stay as they are.
func (r Result) referred() bool { return r.Outcome != nil && r.Organization.IsReference() }

func (r Result) readyMessage(warnings []item.Finding) string {
	org := item.Key{Kind: api.KindOrganization, Name: r.Organization.OrganizationName()}
	if r.referred() {
		return except(fmt.Sprintf("%s on %s is only referred to, and the Secrets of quayRobots match Quay", org, r.Host), warnings)
	}
	return readyMessage(org, warnings)
}

// ignored is the progress of an attachment of a reference. It is Ready, or a second cluster's sync of the same files would never end.
func ignored(attachment api.Attachment, org types.NamespacedName) api.Progress {
	message := fmt.Sprintf("QuayOrganization %s has mode: Reference, so this resource does nothing here", org)
	if _, isRobot := attachment.(*api.QuayRobot); isRobot {
		message += "; for a Secret, list the robot in that resource's quayRobots"
	}
	progress := Progress(attachment, nil, message)
	progress.Conditions[0].Reason = api.ReasonIgnored
	return progress
}
