package tenancy

import (
	"slices"
	"strings"
	"unicode"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/item"
)

// approvalOn returns the code in a resource's approve annotation.
func approvalOn(resource api.Resource) string {
	return strings.ToLower(strings.TrimSpace(resource.GetAnnotations()[api.ApproveAnnotation]))
}

// namesIn returns the list in an annotation of the form "name[,name...][@anything]".
func namesIn(annotation string) []string {
	list, _, _ := strings.Cut(annotation, "@")
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// robotsToRotate returns the short names in a QuayOrganization's rotate annotation.
func robotsToRotate(org *api.QuayOrganization) []string {
	names := namesIn(org.Annotations[api.RotateAnnotation])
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
			requests[robot.Name] = item.Digest(annotation)
		}
	}
	return requests
}

// mirrorsToSync returns the repositories that a QuayOrganization's sync annotation is limited to, or nil for no limit.
// Without an "@", a value that names none of its repositories is any text, such as a date.
func mirrorsToSync(resource api.Resource) []string {
	org, isOrg := resource.(*api.QuayOrganization)
	if !isOrg {
		return nil
	}
	annotation := org.Annotations[api.SyncAnnotation]
	names, declared := namesIn(annotation), item.Roots(&org.Spec.Contents)
	for i, name := range names {
		if !declared[item.Repository(name)] {
			names[i] = strings.TrimPrefix(name, org.OrganizationName()+"/")
		}
	}
	if strings.Contains(annotation, "@") || slices.ContainsFunc(names, func(name string) bool { return declared[item.Repository(name)] }) {
		return names
	}
	return nil
}

// syncRequests gives a resource's sync annotation to the mirrors that the resource declares.
func syncRequests(resource api.Resource, contents *api.Contents) map[string]string {
	annotation := resource.GetAnnotations()[api.SyncAnnotation]
	if annotation == "" {
		return nil
	}
	requests, named := map[string]string{}, mirrorsToSync(resource)
	item.EachDeclared(contents, func(declared item.Declared) {
		if declared.Key.Kind == api.KindMirror && (len(named) == 0 || slices.Contains(named, declared.Key.Of)) {
			requests[declared.Key.Of] = item.Digest(annotation)
		}
	})
	return requests
}

// Warnings returns the expired entries, and what is wrong with the organization's annotations.
func (u *Union) Warnings() []item.Finding {
	warnings := u.expiryWarnings()
	named := robotsToRotate(u.Organization)
	if len(named) == 0 && u.Desired.RotateAnnotated {
		warnings = append(warnings, item.Finding{
			Key: item.Key{Kind: api.KindToken}, Detail: `the rotate annotation names no robot; write it as "robot[,robot...][@anything]"`,
		})
	}
	for _, name := range named {
		if u.Desired.RotationRequests[name] == "" {
			warnings = append(warnings, item.Finding{Key: item.Robot(name), Detail: "the rotate annotation names it, but quayRobots does not"})
		}
	}
	syncs := syncRequests(u.Organization, &u.own.Contents)
	for _, name := range mirrorsToSync(u.Organization) {
		if syncs[name] == "" {
			warnings = append(warnings, item.Finding{Key: item.Repository(name), Detail: "the sync annotation names it, but quayRepositories has no mirror of that name"})
		}
	}
	return warnings
}
