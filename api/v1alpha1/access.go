package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxAccess bounds the entries of access in one organization, since each may make a grant on every repository.
const MaxAccess = 500

// Access gives its team or robot a role on many repositories, now and as they are created. A repository's own perms win over it.
type Access struct {
	// The default is read.
	// +optional
	Role Role `json:"role,omitempty"`

	// A glob such as "release-*", or several with commas. "*" also matches "/". The default is every repository.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:Pattern=`a glob that is not blank, such as release-* ^|\S`
	Repositories string `json:"repositories,omitempty"`

	Expiry `json:",inline"`
}

func (c *canonicalizer) access(entries []Access, path *field.Path) {
	c.items += 2 * len(entries) // A rule and a default permission.
	c.accessEntries += len(entries)
	for i := range entries {
		entry := &entries[i]
		entry.Role = cmp.Or(entry.Role, RoleRead)
		entry.Repositories = c.repositoryGlobs(entry.Repositories, path.Index(i).Child("repositories"))
		c.expiry(entry.Expiry, path.Index(i))
	}
}
