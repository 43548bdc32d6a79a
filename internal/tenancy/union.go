// Package tenancy decides what each resource may ask for. It merges a QuayOrganization and the
// resources attached to it into one desired organization, under the rules of its QuayConnection.
package tenancy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	api "github.com/conclusionxforce/quay-config-operator/api/v1alpha1"
	"github.com/conclusionxforce/quay-config-operator/internal/plan"
)

// Input is the resources that together declare an organization.
type Input struct {
	Organization *api.QuayOrganization
	// Connection is nil for an organization that brings its own credentials.
	Connection  *api.QuayConnection
	Attachments []api.Attachment
	Inventory   plan.Inventory
	// NamespaceLabels returns the labels of a namespace.
	NamespaceLabels func(namespace string) map[string]string
	// ReadSecret is only asked for Secrets in the namespace of the resource that refers to them.
	ReadSecret SecretReader
}

// Union is the merged declaration.
type Union struct {
	Input
	// Parts has an entry for each attachment, in order of precedence.
	Parts []*Part
	// Desired is replaced whenever Admit refuses a part.
	Desired *plan.Desired

	own     api.Declaration
	secrets *secretValues
}

// Merge checks each resource and merges those that pass. A fault in the organization itself is returned; one in
// an attachment is kept in its Part.
func Merge(in Input) (*Union, *plan.Problem) {
	own, faults := in.Organization.Canonical()
	if len(faults) > 0 {
		return nil, InvalidSpec(faults)
	}
	u := &Union{Input: in, own: own, secrets: newSecretValues(in.ReadSecret)}
	if problem := u.checkOrganization(); problem != nil {
		return nil, problem
	}
	for _, attachment := range in.Attachments {
		u.Parts = append(u.Parts, u.newPart(attachment))
	}
	slices.SortFunc(u.Parts, comparePrecedence)
	u.resolve()
	return u, nil
}

// InvalidSpec turns the faults of a spec into a problem.
func InvalidSpec(faults field.ErrorList) *plan.Problem {
	return plan.Stall(api.ReasonInvalidSpec, "%s", describe(faults))
}

func describe(faults field.ErrorList) string {
	texts := make([]string, len(faults))
	for i, fault := range faults {
		if texts[i] = fault.Error(); fault.Type == field.ErrorTypeForbidden || fault.BadValue == (field.OmitValueType{}) {
			texts[i] = fault.Field + ": " + fault.Detail
		}
	}
	return strings.Join(texts, "; ")
}

// resolve gives each name to one resource and builds Desired from the winners.
func (u *Union) resolve() {
	org := u.Organization
	desired := &plan.Desired{
		Name: org.OrganizationName(), Contents: u.own.Contents,
		RemoveUnmanaged: org.Spec.UnmanagedAccess == api.UnmanagedRemove,
		AdoptUsers:      org.Spec.AdoptionPolicy == api.AdoptionAdopt && u.Connection == nil,
		OwnUsersOnly:    u.Connection != nil,
		OwnTokensOnly:   !u.allows(api.AllowAdoption),
		Sources:         map[plan.Key]string{}, Fates: map[plan.Key]plan.Fate{},
		WriteOnly: map[plan.Key]plan.WriteOnly{}, RotationRequests: rotationRequests(org, u.own),
		RotateAnnotated: org.Annotations[api.RotateAnnotation] != "",
	}
	if u.Connection != nil {
		desired.QuayQuota = cmp.Or(desired.QuayQuota, u.Connection.Spec.DefaultQuota)
	}
	u.secrets.collect(desired, org, u.own)
	holders := map[plan.Key]string{}
	for key := range desired.Items() {
		holders[key] = "QuayOrganization " + org.Namespace + "/" + org.Name
	}
	items := u.own.Items
	for _, part := range u.Parts {
		if part.contend(desired, holders, items); part.Active {
			items += part.declaration.Items
			u.add(desired, part)
		}
	}
	declared := desired.Items()
	for key, record := range u.Inventory.Items {
		// Its resource went without the operator's leave.
		if _, decided := desired.Fates[key]; record.Source != "" && !decided {
			desired.Fates[key] = plan.FateOrphaned
		}
	}
	maps.DeleteFunc(desired.Fates, func(key plan.Key, _ plan.Fate) bool { return declared[key] })
	u.Desired = desired
}

func (u *Union) add(desired *plan.Desired, part *Part) {
	desired.QuayRobots = append(desired.QuayRobots, part.declaration.QuayRobots...)
	desired.QuayTeams = append(desired.QuayTeams, part.declaration.QuayTeams...)
	desired.QuayRepositories = append(desired.QuayRepositories, part.declaration.QuayRepositories...)
	desired.Sources[part.Key] = part.source
	u.secrets.collect(desired, part.Resource, part.declaration)
	if request := part.Resource.GetAnnotations()[api.RotateAnnotation]; request != "" && part.Key.Kind == api.KindRobot {
		desired.RotationRequests[part.Key.Name] = plan.Digest(request)
	}
}

// RobotsToRotate returns the short names in a QuayOrganization's rotate annotation.
func RobotsToRotate(org *api.QuayOrganization) []string {
	list, _, _ := strings.Cut(org.Annotations[api.RotateAnnotation], "@")
	names := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, org.OrganizationName()+"+")
	}
	return names
}

func rotationRequests(org *api.QuayOrganization, own api.Declaration) map[string]string {
	requests, named := map[string]string{}, RobotsToRotate(org)
	for _, robot := range own.QuayRobots {
		if slices.Contains(named, robot.Name) {
			requests[robot.Name] = plan.Digest(org.Annotations[api.RotateAnnotation])
		}
	}
	return requests
}
