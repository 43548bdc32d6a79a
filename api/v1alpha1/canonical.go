package v1alpha1

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxItems bounds everything that one organization declares, so that etcd can hold the resource with its inventory.
const MaxItems = 10000

const nameRule = `2 to 255 characters: runs of a-z and 0-9 joined by single ".", "_" or "-"`

var nameShape = regexp.MustCompile(`^[a-z0-9]+([._-][a-z0-9]+)*$`)

// UnmarshalJSON never fails. The Ansible operator stored specs unchecked, and one that did not
// decode would stop the list of all of them; the fault is kept in Malformed.
func (s *QuayOrganizationSpec) UnmarshalJSON(data []byte) error {
	type plain QuayOrganizationSpec
	*s = QuayOrganizationSpec{}
	if err := utiljson.Unmarshal(data, (*plain)(s)); err != nil {
		s.Malformed = strings.NewReplacer("json: ", "", "Go struct field plain.", "", "Contents.", "", "TeamSettings.", "",
			"RobotSettings.", "", "RepositorySettings.", "", "v1alpha1.", "").Replace(err.Error())
	}
	return nil
}

// Declaration is what one resource declares, in canonical form: one spelling of each field,
// grants with their type and role, robots by short name outside member lists, prune values as strings.
// +kubebuilder:object:generate=false
type Declaration struct {
	Contents
	// Items counts towards MaxItems.
	Items int
	// Attached is set for a resource whose spec is a single item.
	Attached bool
}

// Path returns where an item of a list stands in the resource that declared it.
func (d *Declaration) Path(list string, index int) *field.Path {
	if d.Attached {
		return field.NewPath("spec")
	}
	return field.NewPath("spec", list).Index(index)
}

// Canonical folds a copy of the spec, and checks what the CRD's schema cannot.
func (o *QuayOrganization) Canonical() (Declaration, field.ErrorList) {
	f := newFolder(o.OrganizationName())
	if o.Spec.Malformed != "" {
		f.refuse(field.NewPath("spec"), "%s", o.Spec.Malformed)
		return Declaration{}, f.errors
	}
	f.name(f.org, field.NewPath("spec", "quayOrgName"))
	if o.Spec.QuaySecret != nil {
		f.unique("Secret", o.Spec.QuaySecret.Name, field.NewPath("spec", "quaySecret", "name"))
	}
	return f.fold(Declaration{Contents: *o.Spec.Contents.DeepCopy()})
}

// folder brings a declaration into canonical form and collects its faults.
// +kubebuilder:object:generate=false
type folder struct {
	org    string
	items  int
	seen   map[[2]string]*field.Path
	errors field.ErrorList
}

func newFolder(org string) *folder {
	return &folder{org: org, seen: map[[2]string]*field.Path{}}
}

func (f *folder) fold(d Declaration) (Declaration, field.ErrorList) {
	spec := field.NewPath("spec")
	d.QuayOrgEmail = strings.TrimSpace(d.QuayOrgEmail)
	f.duration(d.QuayTagExpiration, 0, spec.Child("quayTagExpiration"))
	foldEach(&d, "quayUsers", d.QuayUsers, f.user)
	foldEach(&d, "quayRobots", d.QuayRobots, f.robot)
	foldEach(&d, "quayTeams", d.QuayTeams, f.team)
	foldEach(&d, "quayDefaultPerms", d.QuayDefaultPerms, f.defaultPermission)
	foldEach(&d, "quayApplications", d.QuayApplications, f.application)
	foldEach(&d, "quayRepositories", d.QuayRepositories, f.repository)
	f.prunePolicies(d.QuayPrune, spec.Child("quayPrune"))
	f.immutabilityPolicies(d.QuayImmutability, spec.Child("quayImmutability"))
	if d.QuayQuota != nil {
		f.quota(d.QuayQuota, spec.Child("quayQuota"))
	}
	if d.QuayProxyCache != nil {
		f.proxyCache(d.QuayProxyCache, spec.Child("quayProxyCache"))
	}
	if d.QuayMirror != nil {
		f.organizationMirror(d.QuayMirror, spec.Child("quayMirror"))
	}
	if d.Items = f.items; d.Items > MaxItems {
		f.refuse(spec, "declares %d items, counting members, grants and policies; the limit is %d", d.Items, MaxItems)
	}
	return d, f.errors
}

func foldEach[T any](d *Declaration, list string, items []T, fold func(*T, *field.Path)) {
	for i := range items {
		fold(&items[i], d.Path(list, i))
	}
}

// respell moves a value from the Ansible role's spelling to the field's own. The schema refuses both at once.
func respell[T comparable](own, role *T) {
	var unset T
	if *role != unset {
		*own, *role = *role, unset
	}
}

func (f *folder) refuse(path *field.Path, format string, args ...any) {
	f.errors = append(f.errors, field.Invalid(path, field.OmitValueType{}, fmt.Sprintf(format, args...)))
}

func (f *folder) unique(scope, name string, path *field.Path) {
	if first, taken := f.seen[[2]string{scope, name}]; taken {
		f.refuse(path, "%q duplicates %s", name, first)
		return
	}
	f.seen[[2]string{scope, name}] = path
}

func (f *folder) name(name string, path *field.Path) {
	if len(name) < 2 || len(name) > 255 || !nameShape.MatchString(name) {
		f.refuse(path, "%q must be %s", name, nameRule)
	}
}

func (f *folder) duration(d Duration, least time.Duration, path *field.Path) {
	if d == "" {
		return
	}
	if length, err := d.Parse(); err != nil {
		f.refuse(path, "%v", err)
	} else if length < least {
		f.refuse(path, "must be %s or more", DurationOf(int64(least/time.Second)))
	}
}
