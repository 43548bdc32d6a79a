package tenancy

import (
	"slices"
	"strings"
	"unicode"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// robotsToRotate returns the short names in a QuayOrganization's rotate annotation.
func robotsToRotate(org *api.QuayOrganization) []string {
	list, _, _ := strings.Cut(org.Annotations[api.RotateAnnotation], "@")
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, org.OrganizationName()+"+")
	}
	return names
}

// rotationRequests gives a resource's rotate annotation to those of the named robots that the resource declares.
func rotationRequests(resource api.Resource, d api.Declaration, named ...string) map[string]string {
	requests, annotation := map[string]string{}, resource.GetAnnotations()[api.RotateAnnotation]
	for _, robot := range d.QuayRobots {
		if annotation != "" && slices.Contains(named, robot.Name) {
			requests[robot.Name] = plan.Digest(annotation)
		}
	}
	return requests
}

// Warnings returns what is wrong with the organization's annotations.
func (u *Union) Warnings() []plan.Finding {
	var warnings []plan.Finding
	named := robotsToRotate(u.Organization)
	if len(named) == 0 && u.Desired.RotateAnnotated {
		warnings = append(warnings, plan.Finding{
			Key: plan.Key{Kind: api.KindToken}, Detail: `the rotate annotation names no robot; write it as "robot[,robot...][@anything]"`,
		})
	}
	for _, name := range named {
		if u.Desired.RotationRequests[name] == "" {
			warnings = append(warnings, plan.Finding{Key: plan.RobotKey(name), Detail: "the rotate annotation names it, but quayRobots does not"})
		}
	}
	return warnings
}
