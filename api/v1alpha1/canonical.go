package v1alpha1

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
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
		// A fault can end the decoding, and fields after it, such as suspend, decide what a deletion does.
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(data, &fields)
		for name, value := range fields {
			alone, _ := json.Marshal(map[string]json.RawMessage{name: value})
			_ = utiljson.Unmarshal(alone, (*plain)(s))
		}
	}
	return nil
}

// Declaration is what one resource declares, in canonical form: one spelling of each field,
// grants with their type and role, robots by short name outside member lists, prune values as strings.
// +kubebuilder:object:generate=false
type Declaration struct {
	Contents
	// Items counts towards MaxItems, and AccessEntries towards MaxAccess.
	Items, AccessEntries int
	// Attached is set for a resource whose spec is a single item.
	Attached bool
	// BareNames have become users in Contents.
	BareNames []BareName
}

// Path returns where an item of a list stands in the resource that declared it.
func (d *Declaration) Path(list string, index int) *field.Path {
	if d.Attached {
		return field.NewPath("spec")
	}
	return field.NewPath("spec", list).Index(index)
}

// Canonical returns a copy of the spec in canonical form, and checks what the CRD's schema cannot.
func (o *QuayOrganization) Canonical() (Declaration, field.ErrorList) {
	c := newCanonicalizer(o.OrganizationName())
	if o.Spec.Malformed != "" {
		c.refuse(field.NewPath("spec"), "%s", o.Spec.Malformed)
		return Declaration{}, c.errors
	}
	c.name(c.org, field.NewPath("spec", "quayOrgName"))
	if !o.IsReference() {
		c.safeguards(o.Spec.Safeguards)
	}
	if o.Spec.QuaySecret != nil {
		c.unique("Secret", o.Spec.QuaySecret.Name, field.NewPath("spec", "quaySecret", "name"))
	}
	contents := o.ContentsInForce()
	return c.canonicalize(Declaration{Contents: *contents.DeepCopy()})
}

// canonicalizer brings a declaration into canonical form and collects its faults.
// +kubebuilder:object:generate=false
type canonicalizer struct {
	org                  string
	items, accessEntries int
	seen                 map[[2]string]*field.Path
	errors               field.ErrorList
}

func newCanonicalizer(org string) *canonicalizer {
	return &canonicalizer{org: org, seen: map[[2]string]*field.Path{}}
}

func (c *canonicalizer) canonicalize(d Declaration) (Declaration, field.ErrorList) {
	spec := field.NewPath("spec")
	d.BareNames = d.takeBareNames()
	d.QuayOrgEmail = strings.TrimSpace(d.QuayOrgEmail)
	c.duration(d.QuayTagExpiration, 0, spec.Child("quayTagExpiration"))
	forEachItem(&d, "quayUsers", d.QuayUsers, c.user)
	forEachItem(&d, "quayRobots", d.QuayRobots, c.robot)
	forEachItem(&d, "quayTeams", d.QuayTeams, c.team)
	forEachItem(&d, "quayDefaultPerms", d.QuayDefaultPerms, c.defaultPermission)
	forEachItem(&d, "quayRepositoryPerms", d.QuayRepositoryPerms, c.repositoryPermission)
	forEachItem(&d, "quayApplications", d.QuayApplications, c.application)
	forEachItem(&d, "quayRepositories", d.QuayRepositories, c.repository)
	c.prunePolicies(d.QuayPrune, spec.Child("quayPrune"))
	c.immutabilityPolicies(d.QuayImmutability, spec.Child("quayImmutability"))
	if d.QuayQuota != nil {
		c.quota(d.QuayQuota, spec.Child("quayQuota"))
	}
	for i, notification := range d.QuayQuotaNotifications {
		c.items++
		d.QuayQuotaNotifications[i].Event = strings.ToLower(notification.Event)
		c.target(notification.Target, spec.Child("quayQuotaNotifications").Index(i))
	}
	if d.QuayProxyCache != nil {
		c.proxyCache(d.QuayProxyCache, spec.Child("quayProxyCache"))
	}
	if d.QuayMirror != nil {
		c.organizationMirror(d.QuayMirror, spec.Child("quayMirror"))
	}
	d.Items, d.AccessEntries = c.items, c.accessEntries
	if d.AccessEntries > MaxAccess {
		c.refuse(spec, "has %d entries of access; the limit is %d", d.AccessEntries, MaxAccess)
	}
	if d.Items > MaxItems {
		c.refuse(spec, "declares %d items, counting members, grants and policies; the limit is %d", d.Items, MaxItems)
	}
	return d, c.errors
}

func forEachItem[T any](d *Declaration, list string, items []T, visit func(*T, *field.Path)) {
	for i := range items {
		visit(&items[i], d.Path(list, i))
	}
}

// respell moves a value from the Ansible role's spelling to the field's own. The schema refuses both at once.
func respell[T comparable](own, role *T) {
	var unset T
	if *role != unset {
		*own, *role = *role, unset
	}
}

func (c *canonicalizer) refuse(path *field.Path, format string, args ...any) {
	c.errors = append(c.errors, field.Invalid(path, field.OmitValueType{}, fmt.Sprintf(format, args...)))
}

func (c *canonicalizer) unique(scope, name string, path *field.Path) {
	if first, taken := c.seen[[2]string{scope, name}]; taken {
		c.refuse(path, "%q duplicates %s", name, first)
		return
	}
	c.seen[[2]string{scope, name}] = path
}

func (c *canonicalizer) name(name string, path *field.Path) {
	if len(name) < 2 || len(name) > 255 || !nameShape.MatchString(name) {
		c.refuse(path, "%q must be %s", name, nameRule)
	}
}

func (c *canonicalizer) duration(d Duration, least time.Duration, path *field.Path) {
	if d == "" {
		return
	}
	if length, err := d.Parse(); err != nil {
		c.refuse(path, "%v", err)
	} else if length < least {
		c.refuse(path, "must be %s or more, and is %s", DurationOf(int64(least/time.Second)), DurationOf(d.Seconds()))
	}
}

// longDuration is for a period that people count in days. It refuses a number below 3600 without a unit, which is unlikely to mean seconds.
func (c *canonicalizer) longDuration(d Duration, least time.Duration, path *field.Path) {
	if count, err := strconv.Atoi(strings.TrimSpace(string(d))); err == nil && 0 < count && count < 3600 {
		c.refuse(path, "%[1]d has no unit: write %[1]dd for days, %[1]dh for hours or %[1]ds for seconds", count)
		return
	}
	c.duration(d, least, path)
}
